#include "dialects/decompose/complex_math.h"

#include "dialects/decompose/elementary.h"

namespace mlir::plait::decompose {
namespace {

using std::numbers::ln2;

/// Between this and its inverse, sums of squares neither overflow nor lose bits to underflow.
constexpr double kHuge = 0x1p500;

Complex scale(Complex z, Term factor) { return {z.re * factor, z.im * factor}; }
Complex timesI(Complex z) { return {-z.im, z.re}; }
Complex overI(Complex z) { return {z.im, -z.re}; }
Expr isZero(Complex z) { return equal(z.re, 0) & equal(z.im, 0); }
Expr isInf(Complex z) { return isInf(z.re) | isInf(z.im); }
Expr largerPart(Complex z) { return max(abs(z.re), abs(z.im)); }

/// One of three numbers, by whether `z` is huge, tiny or neither.
Expr bySize(Complex z, double ifHuge, double ifTiny, double otherwise) {
  Expr size = largerPart(z);
  return select(size > kHuge, ifHuge, select(size < 1 / kHuge, ifTiny, size.like(otherwise)));
}

/// `z` times a power of two that brings it between 1 / kHuge and kHuge.
Complex normalize(Complex z) { return scale(z, bySize(z, 0x1p-600, 0x1p600, 1)); }
Expr norm(Complex z) { return z.re * z.re + z.im * z.im; }

/// A product in which an exact zero wins over an infinity or a NaN in `factor`.
Expr keepZero(Expr x, Expr factor) {
  return select(equal(x, 0), select(isFinite(factor), x * factor, x * copySign(x.like(1), factor)),
                x * factor);
}

/// A sum that carries the rounding errors of its additions along.
class ExactSum {
public:
  explicit ExactSum(Expr first) : sum(first), error(first.like(0)) {}

  void add(Expr x) {
    Expr total = sum + x, taken = total - sum;
    error = error + ((sum - (total - taken)) + (x - taken));
    sum = total;
  }
  void addSquare(Expr x) {
    Expr high = upperHalf(x), low = x - high;
    for (Expr term : {high * high, high * low * 2, low * low})
      add(term);
  }
  Expr get() const { return sum + error; }

private:
  Expr sum, error;
};

/// start + |z|^2, without cancellation.
Expr addNorm(Expr start, Complex z) {
  ExactSum sum(start);
  sum.addSquare(z.re);
  sum.addSquare(z.im);
  return sum.get();
}

/// log |z|, given |z|^2 - 1, which is used near the unit circle.
Expr logAbs(Complex z, Expr excess) {
  Expr far = log(norm(normalize(z))) * 0.5 + bySize(z, 600 * ln2, -600 * ln2, 0);
  return select(isInf(z), kInfinity,
                select((excess > -0.5) & (excess < 3), log1p(excess) * 0.5, far));
}

/// exp(x) * factor, for a factor of at most 1, which may bring an overflow back into range.
Expr timesExp(Expr factor, Expr x) {
  Expr isLarge = x > 709, root = exp(select(isLarge, x * 0.5, x));
  return keepZero(keepZero(factor, root), select(isLarge, root, 1));
}

/// (cosh(x) * forCosh, sinh(x) * forSinh), in the same way.
std::pair<Expr, Expr> timesHyperbolic(Expr x, Expr forCosh, Expr forSinh) {
  Expr size = abs(x), isLarge = size > 709;
  return {select(isLarge, timesExp(forCosh * 0.5, size), keepZero(forCosh, cosh(x))),
          select(isLarge, timesExp(forSinh * copySign(x.like(0.5), x), size),
                 select(equal(x, 0), keepZero(x, forSinh), keepZero(forSinh, sinh(x))))};
}

/// The parts of the inverse sine and cosine of z = x + iy, by Kahan's formulas: the angle is that
/// of (x, cosine), and `height` is the imaginary part of the inverse sine.
struct Arc {
  Expr cosine, height;
};

Arc getArc(Complex z) {
  Complex below = sqrt(Complex(1 - z.re, -z.im)), above = sqrt(Complex(1 + z.re, z.im));
  Expr isHuge = (largerPart(z) > kHuge) | isInf(z);
  Expr height = asinh(below.re * above.im - below.im * above.re);
  return {select(isHuge, abs(z.im), abs(below.re * above.re - below.im * above.im)),
          copySign(select(isHuge, log(z).re + ln2, height), z.im)};
}

} // namespace

Complex select(Expr condition, Complex onTrue, Complex onFalse) {
  return {select(condition, onTrue.re, onFalse.re), select(condition, onTrue.im, onFalse.im)};
}

Complex negate(Complex z) { return {-z.re, -z.im}; }
Complex add(Complex x, Complex y) { return {x.re + y.re, x.im + y.im}; }
Complex subtract(Complex x, Complex y) { return {x.re - y.re, x.im - y.im}; }

Complex multiply(Complex x, Complex y) {
  // The first product of each sum is the one that is contracted, and XLA contracts these.
  return {x.re * y.re - x.im * y.im, x.im * y.re + x.re * y.im};
}

Expr abs(Complex z) {
  return select(isInf(z), kInfinity, sqrt(norm(normalize(z))) * bySize(z, 0x1p600, 0x1p-600, 1));
}

Complex divide(Complex x, Complex y) {
  // An infinite operand counts by its direction alone.
  auto direction = [](Complex z) -> Complex {
    auto unit = [](Expr part) { return copySign(isInf(part).to(part.element()), part); };
    return select(isInf(z), {unit(z.re), unit(z.im)}, normalize(z));
  };
  Complex top = direction(x), bottom = direction(y);
  Complex product = multiply(top, {bottom.re, -bottom.im});
  // A fused multiply-add would leave a rounding error as the imaginary part of z / z.
  product.im = select(equal(top.im * bottom.re, top.re * bottom.im), product.im * 0, product.im);
  Expr size = norm(bottom);
  // The two scales can amount to 2^1200, so each is undone in halves.
  Expr undo = select(isInf(x), kInfinity, bySize(x, 0x1p300, 0x1p-300, 1)) *
              select(isInf(y), 0, bySize(y, 0x1p-300, 0x1p300, 1));
  Complex quotient = scale(scale({product.re / size, product.im / size}, undo), undo);
  return select(isZero(y), scale(x, copySign(size.like(kInfinity), y.re)), quotient);
}

Complex pow(Complex x, Complex y) {
  Expr zero = x.re.like(0), angle = atan2(x.im, x.re), logSize = log(x).re;
  // The real power is more exact than the exponential of a rounded logarithm.
  Expr direct = pow(abs(x), y.re) * exp(-keepZero(y.im, angle));
  Expr size = select(isFinite(direct) & (direct > 0), direct,
                     exp(keepZero(y.re, logSize) - keepZero(y.im, angle)));
  Expr turn = keepZero(angle, y.re) + keepZero(y.im, logSize);
  Complex power(size * cos(turn), keepZero(sin(turn), size));
  power = select(isZero(x) & (y.re > 0), {zero, zero}, power);
  return select(isZero(y) | (equal(x.re, 1) & equal(x.im, 0)), {zero.like(1), zero}, power);
}

Complex atan2(Complex y, Complex x) {
  return overI(log(divide(add(x, timesI(y)), sqrt(add(multiply(x, x), multiply(y, y))))));
}

Complex sign(Complex z) {
  Complex scaled = normalize(z);
  Expr size = sqrt(norm(scaled));
  return select(isZero(z), z, {scaled.re / size, scaled.im / size});
}

Complex sqrt(Complex z) {
  Complex scaled = normalize(z);
  Expr larger = sqrt((abs(scaled.re) + sqrt(norm(scaled))) * 0.5) * bySize(z, 0x1p300, 0x1p-300, 1);
  Expr smaller = select(isZero(z), 0, abs(z.im) / (larger * 2));
  larger = select(isInf(z), kInfinity, larger);
  smaller = select(isInf(z.im), kInfinity, smaller);
  Expr isLeft = z.re < 0;
  return {select(isLeft, smaller, larger), copySign(select(isLeft, larger, smaller), z.im)};
}

Complex rsqrt(Complex z) {
  Complex root = sqrt(z);
  Expr size = abs(root);
  Complex inverse(root.re / size / size, -root.im / size / size);
  inverse = select(isInf(z), {size.like(0), -copySign(size.like(0), z.im)}, inverse);
  return select(isZero(z), {size.like(kInfinity), size.like(kNan)}, inverse);
}

Complex cbrt(Complex z) {
  Expr size = abs(normalize(z)).apply(UnaryKind::Cbrt) * bySize(z, 0x1p200, 0x1p-200, 1);
  Expr angle = atan2(z.im, z.re) / 3;
  return {size * cos(angle), keepZero(sin(angle), size)};
}

Complex exp(Complex z) {
  // Where the angle is undefined, a size of zero or infinity still shows.
  Expr isLost = isInf(z.re) & ~isFinite(z.im);
  Expr size = exp(z.re);
  return select(isLost, {size, size * 0}, {timesExp(cos(z.im), z.re), timesExp(sin(z.im), z.re)});
}

Complex expm1(Complex z) {
  Complex whole = exp(z);
  Expr half = sin(z.im * 0.5);
  return {select(abs(z.re) < 1, expm1(z.re) * cos(z.im) - half * half * 2, whole.re - 1), whole.im};
}

Complex log(Complex z) { return {logAbs(z, addNorm(z.re.like(-1), z)), atan2(z.im, z.re)}; }

Complex log1p(Complex z) {
  Complex shifted(z.re + 1, z.im);
  return {logAbs(shifted, addNorm(z.re * 2, z)), atan2(z.im, shifted.re)};
}

Complex logistic(Complex z) {
  // Of 1 / (1 + exp(-z)) and exp(z) / (1 + exp(z)), this takes the one that cannot overflow.
  Expr isLeft = z.re < 0;
  Complex small = exp(select(isLeft, z, negate(z))), one(z.re.like(1), z.re.like(0));
  Expr size = norm(add(one, small));
  return {(small.re + select(isLeft, norm(small), 1)) / size,
          select(isLeft, small.im, -small.im) / size};
}

Complex sinh(Complex z) {
  auto [im, re] = timesHyperbolic(z.re, sin(z.im), cos(z.im));
  return {re, im};
}

Complex cosh(Complex z) {
  auto [re, im] = timesHyperbolic(z.re, cos(z.im), sin(z.im));
  return {re, im};
}

Complex tanh(Complex z) {
  // tanh(x + iy) = (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), where nothing cancels.
  Expr grown = sinh(z.re), cosine = cos(z.im), product = sin(z.im) * cosine;
  Expr size = grown * grown + cosine * cosine;
  Complex near(grown * cosh(z.re) / size, select(equal(z.im, 0), z.im, product / size));
  Expr fading = select(isInf(z.re) & ~isFinite(z.im), 0, product * 4 * exp(abs(z.re) * -2));
  Expr isFar = (abs(z.re) > 22) & (isFinite(z.im) | isInf(z.re));
  return select(isFar, {copySign(z.re.like(1), z.re), fading}, near);
}

Complex sin(Complex z) { return overI(sinh(timesI(z))); }
Complex cos(Complex z) { return cosh(timesI(z)); }
Complex tan(Complex z) { return overI(tanh(timesI(z))); }

Complex asin(Complex z) {
  Arc arc = getArc(z);
  return {atan2(z.re, arc.cosine), arc.height};
}

Complex acos(Complex z) {
  Arc arc = getArc(z);
  return {atan2(arc.cosine, z.re), -arc.height};
}

Complex asinh(Complex z) { return overI(asin(timesI(z))); }

Complex acosh(Complex z) {
  Complex angle = acos(z);
  return {abs(angle.im), copySign(angle.re, z.im)};
}

Complex atanh(Complex z) {
  Expr x = abs(z.re), gap = 1 - x, size = abs(z), isHuge = (size > kHuge) | isInf(z);
  Expr re = log1p(x * 4 / norm({gap, z.im})) * 0.25;
  re = select(equal(gap, 0) & (abs(z.im) < 1 / kHuge), (ln2 - log(abs(z.im))) * 0.5, re);
  Expr far = select(isInf(z), 0, x * 0.5 / abs(scale(z, 0.5)) * 0.5 / abs(scale(z, 0.5)));
  Expr im = atan2(z.im * 2, 0 - addNorm(x.like(-1), z)) * 0.5;
  return {copySign(select(isHuge, far, re), z.re),
          select(isHuge & ~isNan(z.im), copySign(x.like(kPi / 2), z.im), im)};
}

Complex atan(Complex z) { return overI(atanh(timesI(z))); }

} // namespace mlir::plait::decompose
