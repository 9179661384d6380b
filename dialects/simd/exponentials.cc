// The functions that split their argument into n ln(2) + r.
#include "dialects/simd/coefficients.h"
#include "dialects/simd/floats.h"
#include "dialects/simd/math.h"

#include <numbers>

namespace mlir::plait::simd {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

/// x - n * ln(2) * scale, where `scale` is a power of two.
Lanes subtractLn2(Lanes x, Lanes n, double scale = 1) {
  auto [high, low] = splitLn2(x);
  return mulAdd(n, -low * scale, mulAdd(n, -high * scale, x));
}

/// The same, for where the result matters less as n grows. The f32 nearest to ln(2) happens to be
/// within a thirtieth of a unit of it, so one part is then enough.
Lanes subtractLn2Roughly(Lanes x, Lanes n, double scale = 1) {
  return isSingle(x) && hasFma(x) ? mulAdd(n, -ln2 * scale, x) : subtractLn2(x, n, scale);
}

Lanes expPolynomial(Lanes r) { return polynomial(r, byType(r, kExp32, kExp64)); }

/// scale * exp(r).
Lanes scaledExp(Lanes r, Lanes scale) {
  return mulAdd(mulAdd(r * r, expPolynomial(r), r), scale, scale);
}

/// erf(1 + u). In f32, a fourth power falls off fast enough, and costs less than an exponential.
Lanes erfPastOne(Lanes u) {
  if (isSingle(u)) {
    // The fit ends at 2.92. Beyond, it sinks low enough at 3.1 for the result to be exactly 1.
    Lanes root = polynomial(min(u, u.constant(3.1)), kErfFar32), square = root * root;
    return mulAdd(-square, square, 1);
  }
  Lanes logarithm = polynomial(min(u, u.constant(4.93)), kErfFar64);
  Nearest n(logarithm, log2e, exponentBias(u));
  return 1 - scaledExp(subtractLn2(logarithm, n.value), powerOfTwo(n.low));
}

} // namespace

// The power of two is applied in halves, so that the last product rounds into the subnormals or
// overflows. At the lower clamp both halves are 0, which spares masked scores a slow underflow.
Lanes expOf(Pair x, Type result) {
  Writer &w = x.high.writer();
  int bias = exponentBias(w.floating(result, 0));
  Lanes clamped = clamp(x.high, -2 * bias * ln2, (bias + 2) * ln2);
  Nearest n(clamped, log2e, 2 * bias);
  Lanes r = subtractLn2(clamped, n.value);
  if (x.low)
    r = r + select(clamped == x.high, x.low, r.constant(0));
  Lanes field = convert(n.low, w.getIntegerType(result.getIntOrFloatBitWidth()));
  Lanes first = powerOfTwo(shiftRightUnsigned(field, field.constant(1)));
  Lanes second = fromBits(bitsOf(powerOfTwo(field)) - bitsOf(first));
  return scaledExp(convert(r, result), first) * second;
}

Lanes liftedExp(Lanes x, int bits) {
  int bias = exponentBias(x) + bits;
  Lanes clamped = max(x.constant(-bias * ln2), x);
  Nearest n(clamped, log2e, bias);
  return scaledExp(subtractLn2(clamped, n.value), powerOfTwo(n.low));
}

Lanes exp(Lanes x) { return expOf({x}, x.elementType()); }

// Works on half the result, since 2^n itself may overflow.
Lanes expm1(Lanes x) {
  Lanes clamped = clamp(x, -(fractionBits(x) + 4) * ln2, (exponentBias(x) + 1.25) * ln2);
  Nearest n(clamped, log2e, exponentBias(x) - 1);
  Lanes r = subtractLn2(clamped, n.value), scale = powerOfTwo(n.low);
  Lanes half = mulAdd(scale * (r * r), expPolynomial(r), mulAdd(scale, r, scale - 0.5));
  return select(abs(x) < 0.25 / firstWhole(x), x, half + half);
}

// With e = exp(-|x|), this is 1 / (1 + e) or e / (1 + e). Scaling both by `one` keeps e normal, and
// leaves it to the division to round into the subnormals.
Lanes logistic(Lanes x) {
  int headroom = fractionBits(x) + 2, bias = exponentBias(x) + headroom;
  Lanes one = x.constant(std::ldexp(1.0, headroom));
  Lanes negative = max(x.constant(-bias * ln2), -abs(x));
  Nearest n(negative, log2e, bias);
  Lanes e = scaledExp(subtractLn2(negative, n.value), powerOfTwo(n.low));
  return select(bitsOf(x) < 0, e, one) / (e + one);
}

// The addition theorem, for x = n ln(2) / 2 + r: the tanh of the first term is (2^n - 1) / (2^n +
// 1). Near zero n is 0, and the quotient is exactly tanh(r).
Lanes tanh(Lanes x) {
  double saturated = (fractionBits(x) + 4) * ln2 / 2;
  Lanes clamped = clamp(x, -saturated, saturated);
  Nearest n(clamped, 2 * log2e, exponentBias(x));
  Lanes t = oddSeries(subtractLn2Roughly(clamped, n.value, 0.5), byType(x, kTanh32, kTanh64));
  Lanes power = powerOfTwo(n.low), sum = 1 + power, difference = 1 - power;
  return mulAdd(sum, t, -difference) / mulAdd(-difference, t, sum);
}

Lanes erf(Lanes x) {
  Lanes near = mulAdd(x, polynomial(x * x, byType(x, kErfNear32, kErfNear64)), x);
  Lanes u = abs(x) - 1;
  return select(u > 0, flipSign(erfPastOne(u), signOf(x)), near);
}

} // namespace mlir::plait::simd
