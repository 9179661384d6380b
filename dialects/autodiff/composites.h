// The functions that an autodiff.composite can name.
//
// The gradient of a complex tensor is that of its real part, plus i times that of its imaginary
// part.
#ifndef PLAIT_DIALECTS_AUTODIFF_COMPOSITES_H
#define PLAIT_DIALECTS_AUTODIFF_COMPOSITES_H

#include "dialects/autodiff/backward.h"
#include "dialects/decompose/complex_tensor.h"

namespace mlir::plait::autodiff {

using decompose::Tensor;
using decompose::Tensors;

struct Composite {
  /// Whether the operands and results are what the function takes and gives.
  std::function<bool(CompositeOp)> fits;
  /// Gives the results.
  std::function<Tensors(GraphBuilder &, CompositeOp)> expand;
  std::function<void(Backward &, CompositeOp)> differentiate;
};

using Composites = llvm::StringMap<Composite>;

/// Special functions, and those of complex numbers, whose names start with "complex.".
void addFunctionComposites(Composites &composites);
/// "solve", "solve_adjoint" and "qr".
void addMatrixComposites(Composites &composites);

/// Replaces `op` by plait ops.
void expandComposite(CompositeOp op);

/// `values` as tensors, of two parts each if they are complex.
Tensors tensorsOf(ValueRange values, bool areComplex);
Tensor gradientOf(Backward &b, Tensor x);
bool hasGradient(const Backward &b, Tensor x);
/// Adds to the gradient of each part of `x` that is wanted. `term` is called at most once.
void contribute(Backward &b, Tensor x, function_ref<Tensor()> term);

} // namespace mlir::plait::autodiff

#endif
