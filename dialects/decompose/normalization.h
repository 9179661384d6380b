// What layer, RMS, group and batch normalization share.
#ifndef PLAIT_DIALECTS_DECOMPOSE_NORMALIZATION_H
#define PLAIT_DIALECTS_DECOMPOSE_NORMALIZATION_H

#include "dialects/decompose/expression.h"

namespace mlir::plait::decompose {

/// Both lack the reduced dimensions.
struct SecondMoment {
  Expr meanSquare;
  /// 1 / sqrt(meanSquare + epsilon), which is right even where the squares overflow or vanish.
  Expr inverseRms;
};

/// `x` is of f32 or f64, and all arithmetic stays in that type.
SecondMoment secondMoment(Expr x, ArrayRef<int64_t> dims, double epsilon);

} // namespace mlir::plait::decompose

#endif
