// Transcendental functions on f32 and f64 lanes. docs/numerics.md gives their errors.
#ifndef PLAIT_DIALECTS_SIMD_MATH_H
#define PLAIT_DIALECTS_SIMD_MATH_H

#include "dialects/simd/lanes.h"

namespace mlir::plait::simd {

Lanes exp(Lanes x);
/// 2^`bits` * exp(x) for x <= 0, in fewer instructions. Where exp(x) is subnormal, that is normal
/// if `bits` exceeds the number of fraction bits; further down it is 0.
Lanes liftedExp(Lanes x, int bits);
Lanes expm1(Lanes x);
Lanes log(Lanes x);
/// These two are exact at the powers of their bases.
Lanes log2(Lanes x);
Lanes log10(Lanes x);
Lanes log1p(Lanes x);
Lanes logistic(Lanes x);
Lanes tanh(Lanes x);
Lanes sin(Lanes x);
Lanes cos(Lanes x);
Lanes tan(Lanes x);
Lanes erf(Lanes x);
Lanes cbrt(Lanes x);
Lanes pow(Lanes x, Lanes y);
Lanes atan2(Lanes y, Lanes x);
/// The exact remainder of x / y truncated, with the sign of x.
Lanes fmod(Lanes x, Lanes y);

} // namespace mlir::plait::simd

#endif
