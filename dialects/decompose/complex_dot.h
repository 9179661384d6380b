// The general product of tensors that may be complex.
#ifndef PLAIT_DIALECTS_DECOMPOSE_COMPLEX_DOT_H
#define PLAIT_DIALECTS_DECOMPOSE_COMPLEX_DOT_H

#include "dialects/decompose/complex_tensor.h"

namespace mlir::plait::decompose {

/// Matching dimensions of the two operands.
struct DimPairs {
  Dims lhs, rhs;
};

/// As plait.dot. The parts of both operands have one type.
Tensor dot(GraphBuilder &b, Tensor lhs, Tensor rhs, const DimPairs &batch,
           const DimPairs &contracted);

} // namespace mlir::plait::decompose

#endif
