// Complex tensors. Nearly every op on one is recorded as ops on its parts.
#ifndef PLAIT_COMPILER_LAZY_COMPLEX_H
#define PLAIT_COMPILER_LAZY_COMPLEX_H

#include "compiler/lazy/node.h"

namespace plait::lazy {

inline DType complexOf(DType part) {
  return part == DType::F64 ? DType::Complex128 : DType::Complex64;
}

/// The parts are F32 or F64, and have one shape unless one is a scalar.
Tensor fromParts(const Tensor &re, const Tensor &im);
/// The real and the imaginary part, or a real tensor alone.
Tensors partsOf(const Tensor &x);

[[noreturn]] void refuseComplex(const char *op);

// What the functions of primitives.h record if an operand is complex, or the result.
Tensor complexUnary(const char *function, const Tensor &z);
Tensor complexBinary(const char *function, const Tensor &x, const Tensor &y);
Tensor complexCompare(const char *function, const Tensor &x, const Tensor &y);
Tensor complexConvert(const Tensor &x, DType dtype);
/// Applies a linear function to the real parts of the complex operands, and then to the imaginary
/// ones.
Tensor applyToParts(const Operands &operands, absl::FunctionRef<Tensor(Operands)> function);

} // namespace plait::lazy

#endif
