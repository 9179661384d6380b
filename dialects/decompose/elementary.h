// The elementary functions that are no primitives, as formulas on f32 or f64.
// Differentiating a formula gives the function's derivative, also at 0 and far from it.
#ifndef PLAIT_DIALECTS_DECOMPOSE_ELEMENTARY_H
#define PLAIT_DIALECTS_DECOMPOSE_ELEMENTARY_H

#include "dialects/decompose/expression.h"

namespace mlir::plait::decompose {

Expr asin(Expr x);
Expr acos(Expr x);
Expr atan(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);

/// Applies a function of f32 or f64 to any float, and rounds once.
template <Expr (*kFunction)(Expr)>
Expr inSingle(Expr x) {
  return kFunction(widen(x)).to(x.element());
}

} // namespace mlir::plait::decompose

#endif
