// The functions that split their argument into a mantissa and an exponent.
//
// With f = mantissa - 1 and s = f / (2 + f), the mantissa's logarithm is 2 atanh(s). That division
// costs less than the five or more terms that it saves.
#include "dialects/simd/coefficients.h"
#include "dialects/simd/floats.h"
#include "dialects/simd/math.h"

#include <numbers>

namespace mlir::plait::simd {
namespace {

using std::numbers::ln2;

/// log((1 + f) * 2^exponent). Since 2s = f - s f, errors in s reach only the correction.
Lanes logOfParts(Lanes f, Lanes s, const Binade &binade) {
  auto [exponent, multiplier] = binade.exponentTimes(ln2);
  Lanes factor = mulAdd(-(s * s), polynomial(s * s, byType(f, kLog32, kLog64)), f);
  return mulAdd(exponent, multiplier, mulAdd(-s, factor, f));
}

/// `usual` where x is positive and finite, and otherwise the logarithm of x.
Lanes withLogEdges(Lanes x, Lanes usual) {
  Lanes isNonzero = convert(x != 0, bitsOf(x).elementType());
  Lanes infinityOrNaN = fromBits(isNonzero | bitsOf(x, -INFINITY));
  return select(x > 0, select(x < INFINITY, usual, x), infinityOrNaN);
}

/// The logarithm of x in the base whose natural logarithm is 1 / `scale`. The exponent's share is
/// exact and is added last, so a result that should be whole is rounded to that.
Lanes scaledLog(Lanes x, long double scale) {
  auto split = [](long double number, int bits) {
    long double high = std::ldexp(std::round(std::ldexp(number, bits)), -bits);
    return std::pair<double, double>(high, number - high);
  };
  Binade binade = Binade::of(x);
  Lanes f = binade.mantissa - 1, s = f / (binade.mantissa + 1), exponent = binade.exponent();
  Lanes factor = mulAdd(-(s * s), polynomial(s * s, byType(f, kLog32, kLog64)), f);
  auto [scaleHigh, scaleLow] = split(scale, fractionBits(x));
  Lanes correction = mulAdd(s * factor, static_cast<double>(-scale), f * scaleLow), ofMantissa;
  if (hasFma(x)) {
    ofMantissa = mulAdd(f, scaleHigh, correction);
  } else {
    Pair leading = exactProduct(f, x.constant(scaleHigh));
    ofMantissa = leading.high + (leading.low + correction);
  }
  auto [unitHigh, unitLow] = split(scale * std::numbers::ln2_v<long double>, fractionBits(x) - 11);
  Lanes rest = unitHigh == 1 ? ofMantissa : mulAdd(exponent, unitLow, ofMantissa);
  return withLogEdges(x, mulAdd(exponent, unitHigh, rest));
}

/// x^y for a nonnegative f32, whose logarithm is taken in f64.
Lanes powerOfSingle(Lanes x, Lanes y) {
  Type wide = x.writer().getF64Type();
  Binade binade = Binade::of(x);
  Lanes exponent =
      select(x == 0, x.constant(-INFINITY), select(x < INFINITY, binade.exponent(), x));
  Lanes m = convert(binade.mantissa, wide), s = (m - 1) / (m + 1);
  SmallVector<double> series = {2, 2.0 / 3};
  llvm::append_range(series, kLogForPow32);
  Lanes logarithm = mulAdd(s, polynomial(s * s, series), convert(exponent, wide) * ln2);
  return expOf({logarithm * convert(y, wide)}, x.elementType());
}

/// The logarithm of a positive, finite f64, to about 64 bits.
Pair preciseLog(Lanes x) {
  Binade binade = Binade::of(x);
  Lanes f = binade.mantissa - 1;
  Pair divisor = exactSum(x.constant(2), f);
  Lanes s = f / divisor.high;
  Pair back = exactProduct(s, divisor.high);
  Lanes sLow = mulAdd(-s, divisor.low, (f - back.high) - back.low) / divisor.high;

  Pair square = exactProduct(s, s), cube = exactProduct(square.high, s);
  Lanes z = square.high;
  Pair factor =
      exactSum(x.constant(2.0 / 3), mulAdd(z, polynomial(z, kLogForPow64), 0x1.5555555555555p-55));
  Pair tail = exactProduct(cube.high, factor.high);
  Lanes rest =
      mulAdd(mulAdd(square.low, s, cube.low), factor.high, mulAdd(cube.high, factor.low, tail.low));
  rest = mulAdd(sLow + sLow, mulAdd(z, 1 + z, 1), rest);

  auto [ln2High, ln2Low] = splitLn2(x);
  Lanes exponent = binade.exponent();
  Pair head = exactSum(exponent * ln2High, s + s), sum = exactSum(head.high, tail.high);
  return exactSum(sum.high, mulAdd(exponent, ln2Low, (rest + sum.low) + head.low));
}

Lanes powerOfDouble(Lanes x, Lanes y) {
  Pair logarithm = preciseLog(x), product = exactProduct(withLogEdges(x, logarithm.high), y);
  return expOf({product.high, mulAdd(logarithm.low, y, product.low)}, x.elementType());
}

} // namespace

Lanes log(Lanes x) {
  Binade binade = Binade::of(x);
  Lanes f = binade.mantissa - 1;
  return withLogEdges(x, logOfParts(f, f / (binade.mantissa + 1), binade));
}

Lanes log2(Lanes x) { return scaledLog(x, std::numbers::log2e_v<long double>); }
Lanes log10(Lanes x) { return scaledLog(x, std::numbers::log10e_v<long double>); }

// 1 + x gives only the exponent k. Then f = x / 2^k - (1 - 1 / 2^k) keeps the low bits of x.
Lanes log1p(Lanes x) {
  Lanes sum = 1 + x;
  Binade binade = Binade::ofNormal(sum);
  auto downscale = [&](Lanes bits) { return fromBits(bits + binade.downscale); };
  // 1 / 2^k may be subnormal, which 4 / 2^k is not.
  Lanes f = downscale(bitsOf(x)) - mulAdd(downscale(bitsOf(x, 4)), -0.25, 1);
  return withLogEdges(sum, logOfParts(f, f / (f + 2), binade));
}

Lanes pow(Lanes x, Lanes y) {
  // Past this size only the sign of y matters, and being finite makes 1 to any power 1.
  Lanes bounded = clamp(y, -0x1p70, 0x1p70);
  Lanes magnitude = isSingle(x) ? powerOfSingle(abs(x), bounded) : powerOfDouble(abs(x), bounded);

  Lanes size = min(y.constant(2 * firstWhole(y)), abs(y));
  Lanes shift = select(size < firstWhole(y), y.constant(firstWhole(y)), y.constant(0));
  Lanes shifted = size + shift, isWhole = shifted - shift == size;
  Lanes sign = signOf(x) & (bitsOf(shifted) << (y.bits() - 1));
  Lanes ofFraction = select((x < 0) & (x > -INFINITY), x.constant(NAN), magnitude);
  return select((y == 0) | (x == 1), x.constant(1),
                select(isWhole, flipSign(magnitude, sign), ofFraction));
}

Lanes cbrt(Lanes x) {
  Lanes size = abs(x);
  Binade binade = Binade::of(size);
  Lanes exponent = binade.exponent();
  Nearest third(exponent, 1.0 / 3, exponentBias(x));
  Nearest rest(mulAdd(third.value, -3, exponent), 1, exponentBias(x));
  Lanes v = binade.mantissa * powerOfTwo(rest.low);
  Lanes root = polynomial(v, byType(x, kCbrt32, kCbrt64));
  // Each of Newton's steps doubles the guess's 7.5 bits.
  for (int bits = 7; bits < fractionBits(x); bits *= 2)
    root = root + mulAdd(-(root * root), root, v) / (root * root * 3);
  return select((size > 0) & (size < INFINITY), flipSign(root * powerOfTwo(third.low), signOf(x)),
                x);
}

// Long division. Each round takes as many bits of the quotient as keep its remainder exact, so
// usually there is one round.
Lanes fmod(Lanes x, Lanes y) {
  int64_t width = std::max(x.width(), y.width());
  int bitsPerRound = (hasFma(x) ? fractionBits(x) : fractionBits(x) / 2) - 3;
  Lanes unit = abs(y), mantissa = Binade::of(unit).mantissa * std::ldexp(1.0, -bitsPerRound);
  auto round = [&](ArrayRef<Lanes> state) -> LanesList {
    Lanes r = state[0], divisor = max(unit, mantissa * fromBits(bitsOf(r) & ~fractionMask(r)));
    Lanes ratio = r / divisor, nearest = (ratio + firstWhole(r)) - firstWhole(r);
    Lanes quotient = select(nearest > ratio, nearest - 1, nearest), high = upperHalf(divisor);
    Lanes rest = hasFma(r) ? fma(-quotient, divisor, r)
                           : (r - quotient * high) - quotient * (divisor - high);
    return {select(r >= unit, select(rest < 0, rest + divisor, rest), r)};
  };
  Lanes start = select((abs(x) < INFINITY) & (unit > 0), abs(x), x.constant(NAN));
  LanesList remainder = x.writer().loopWhile(
      start.widenTo(width), [&](ArrayRef<Lanes> state) { return any(state[0] >= unit); }, round);
  return flipSign(remainder[0], signOf(x));
}

} // namespace mlir::plait::simd
