// Special functions, as formulas.
#ifndef PLAIT_DIALECTS_DECOMPOSE_SPECIAL_MATH_H
#define PLAIT_DIALECTS_DECOMPOSE_SPECIAL_MATH_H

#include "dialects/decompose/expression.h"

namespace mlir::plait::decompose {

// These take f32 or f64.
Expr erfc(Expr x);
Expr inverseErf(Expr x);

// These take f64.
Expr logGamma(Expr x);
Expr digamma(Expr x);
Expr polygamma(Expr order, Expr x);
/// Hurwitz's: the sum of (q + k)^-s over k from 0.
Expr zeta(Expr s, Expr q);
/// I0(x) and I1(x), times exp(-|x|).
Expr scaledBesselI0(Expr x);
Expr scaledBesselI1(Expr x);

} // namespace mlir::plait::decompose

#endif
