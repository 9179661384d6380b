// Special functions, as formulas.
#ifndef PLAIT_PASSES_IMPORT_SPECIAL_MATH_H
#define PLAIT_PASSES_IMPORT_SPECIAL_MATH_H

#include "dialects/decompose/expression.h"

namespace mlir::plait::importer {

using namespace decompose;

// These take f32 or f64.
Expr erfc(Expr x);
Expr inverseErf(Expr x);

// These take f64.
Expr logGamma(Expr x);
Expr digamma(Expr x);
Expr polygamma(Expr order, Expr x);
/// Hurwitz's: the sum of (q + k)^-s over k from 0.
Expr zeta(Expr s, Expr q);
/// I1(x) * exp(-|x|)
Expr scaledBesselI1(Expr x);

} // namespace mlir::plait::importer

#endif
