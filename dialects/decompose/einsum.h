// Einstein summation, as a sequence of contractions.
#ifndef PLAIT_DIALECTS_DECOMPOSE_EINSUM_H
#define PLAIT_DIALECTS_DECOMPOSE_EINSUM_H

#include "dialects/decompose/complex_tensor.h"

#include "llvm/Support/Error.h"

namespace mlir::plait::decompose {

/// How to compute one equation on operands of given shapes.
struct EinsumPlan {
  /// What is done to one tensor alone: diagonals are taken, and then dimensions summed.
  struct Reduction {
    SmallVector<std::pair<int64_t, int64_t>, 1> diagonals;
    Dims summed;
  };
  /// Replaces tensor number `lhs` by a dot of `shape`, and removes the later tensor `rhs`.
  struct Contraction {
    size_t lhs, rhs;
    Dims lhsBatch, rhsBatch, lhsContracted, rhsContracted, shape;
  };

  SmallVector<Reduction, 2> ofOperands;
  SmallVector<Contraction, 1> contractions;
  Reduction ofResult;
  /// The final transposition, and the shape that it gives.
  Dims order, shape;
};

/// Reads NumPy's notation, with its ellipsis, implied output and broadcasting, or says what is
/// wrong. It needs no MLIRContext. The caller must bound the shapes that the plan makes.
llvm::Expected<EinsumPlan> planEinsum(StringRef equation, ArrayRef<ArrayRef<int64_t>> shapes);

/// The operands have one element type, and the shapes that were planned for.
Tensor einsum(GraphBuilder &b, const EinsumPlan &plan, ArrayRef<Tensor> operands);

} // namespace mlir::plait::decompose

#endif
