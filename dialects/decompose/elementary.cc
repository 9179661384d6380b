// A branch that is not selected gets the gradient 0, which an infinity in it would turn into NaN.
// So each branch is given a harmless argument where its own would overflow.
#include "dialects/decompose/elementary.h"

namespace mlir::plait::decompose {
namespace {

/// From here on, x * x + 1 rounds to x * x even in f64.
constexpr double kLarge = 0x1p28;

/// `y`, negated where `x` is negative. Unlike abs and copySign, this has a slope at 0.
Expr timesSign(Expr y, Expr x) { return select(signBit(x), -y, y); }

/// The value of sinh and cosh where exp(-x) no longer counts. exp(x) would overflow before it.
Expr halfExp(Expr x) {
  // The simplifier merges the two roots. With only one, the gradient would pass through exp(x).
  Expr first = exp(x * 0.5), second = exp(x * 0.5);
  return first * 0.5 * second;
}

/// A little below the logarithm of the largest number.
double expLimit(Expr x) { return x.width() == 64 ? 709 : 88; }

/// log(2 x) where `isLarge`, which is then asinh(x) and acosh(x), and elsewhere log1p(excess).
Expr logOfTwiceOr(Expr isLarge, Expr x, Expr excess) {
  Expr logarithm = log1p(select(isLarge, x - 1, excess));
  return select(isLarge, logarithm + std::numbers::ln2, logarithm);
}

} // namespace

Expr asin(Expr x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
Expr acos(Expr x) { return atan2(sqrt((1 - x) * (1 + x)), x); }
Expr atan(Expr x) { return atan2(x, 1); }

Expr sinh(Expr x) {
  Expr size = timesSign(x, x), isSmall = size < expLimit(x);
  Expr grown = expm1(select(isSmall, size, 0));
  return timesSign(select(isSmall, (grown + grown / (grown + 1)) * 0.5, halfExp(size)), x);
}

Expr cosh(Expr x) {
  Expr size = timesSign(x, x), isSmall = size < expLimit(x);
  Expr grown = exp(select(isSmall, size, 0));
  return select(isSmall, grown * 0.5 + 0.5 / grown, halfExp(size));
}

Expr asinh(Expr x) {
  Expr size = timesSign(x, x), isLarge = size > kLarge;
  Expr small = select(isLarge, 0, size), square = small * small;
  return timesSign(logOfTwiceOr(isLarge, size, small + square / (1 + sqrt(square + 1))), x);
}

Expr acosh(Expr x) {
  Expr isLarge = x > kLarge, small = select(isLarge, 2, x), excess = small - 1;
  return select(x < 1, kNan, logOfTwiceOr(isLarge, x, excess + sqrt(excess * (small + 1))));
}

Expr atanh(Expr x) {
  Expr size = timesSign(x, x);
  return timesSign(log1p((size + size) / (1 - size)) * 0.5, x);
}

} // namespace mlir::plait::decompose
