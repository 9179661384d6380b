// Polynomials are not tabulated: they are fitted on the spot, to the C library's long double.
#include "dialects/decompose/special_math.h"

#include <cmath>

namespace mlir::plait::decompose {
namespace {

using Wide = long double;

/// B2, B4, ..., B20
constexpr double kBernoulli[] = {1.0 / 6,       -1.0 / 30,      1.0 / 42, -1.0 / 30,
                                 5.0 / 66,      -691.0 / 2730,  7.0 / 6,  -3617.0 / 510,
                                 43867.0 / 798, -174611.0 / 330};
/// How far an argument is shifted for the series in these to reach the precision of f64.
constexpr int kShift = 10;

/// The sum of coefficients[k] * x^k.
Expr evaluate(ArrayRef<double> coefficients, Expr x) {
  Expr sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum * x + coefficient;
  return sum;
}

/// The polynomial in x - center that meets `function` at `terms` Chebyshev points within `radius`.
Expr interpolate(function_ref<Wide(Wide)> function, double center, double radius, int terms,
                 Expr x) {
  SmallVector<Wide> nodes, values;
  for (int i : llvm::seq(terms)) {
    nodes.push_back(radius * std::cos(std::numbers::pi_v<Wide> * (i + 0.5L) / terms));
    values.push_back(function(center + nodes.back()));
  }
  // Divided differences, and then from Newton's form to powers.
  for (int level : llvm::seq(1, terms))
    for (int i = terms - 1; i >= level; --i)
      values[i] = (values[i] - values[i - 1]) / (nodes[i] - nodes[i - level]);
  for (int level = terms - 2; level >= 0; --level)
    for (int i : llvm::seq(level, terms - 1))
      values[i] -= nodes[level] * values[i + 1];
  return evaluate(SmallVector<double>(values.begin(), values.end()), center == 0 ? x : x - center);
}

/// The sum over k from 1 of B(2k) * weight(2k) / x^(2k - 2).
Expr sumBernoulli(Expr x, function_ref<double(double)> weight) {
  SmallVector<double> coefficients;
  for (auto [i, number] : llvm::enumerate(kBernoulli))
    coefficients.push_back(number * weight(2 * static_cast<double>(i + 1)));
  return evaluate(coefficients, 1 / (x * x));
}

/// The series from 1 in which term k is term k - 1 times x * ratio(k).
Expr sumByRatios(Expr x, int terms, function_ref<Wide(Wide)> ratio) {
  SmallVector<double> coefficients{1};
  Wide coefficient = 1;
  for (int k : llvm::seq(1, terms))
    coefficients.push_back(static_cast<double>(coefficient *= ratio(k)));
  return evaluate(coefficients, x);
}

/// erfinv(x) / x, for the x at which -log(1 - x^2) is w.
Wide inverseErfRatio(Wide w) {
  Wide x = std::sqrt(-std::expm1(-w)), rest = std::exp(-w) / (1 + x), y = 0;
  for (int bit = 2; bit > -80; --bit) {
    Wide next = y + std::ldexp(1.0L, bit);
    if (x < 0.5 ? std::erf(next) <= x : std::erfc(next) >= rest)
      y = next;
  }
  return y / x;
}

Expr isWhole(Expr x) { return equal(x, floor(x)); }

} // namespace

Expr erfc(Expr x) {
  bool isDouble = x.width() == 64;
  // Beyond this, the result is zero.
  Expr size = min(abs(x), isDouble ? 28 : 11);
  auto scaled = [](Wide t) {
    Wide at = 2.5 * (1 + t) / (1 - t);
    return std::erfc(at) * std::exp(at * at) * (1 + 2 * at);
  };
  Expr fit = interpolate(scaled, isDouble ? -0.078125 : -0.1875, isDouble ? 0.921875 : 0.8125,
                         isDouble ? 25 : 11, (size - 2.5) / (size + 2.5));
  // The exponential would magnify the rounding of the square, so that is taken out again.
  Expr high = upperHalf(size), rest = (size - high) * (size + high), square = high * high + rest;
  Expr lost = (high * high - square) + rest;
  Expr tail = (fit - fit * lost) / (size * 2 + 1) * exp(-square);
  return select(x < 0.5, 1 - x.apply(UnaryKind::Erf), tail);
}

Expr inverseErf(Expr x) {
  bool isDouble = x.width() == 64;
  Expr w = -log((1 - x) * (1 + x)), root = sqrt(w);
  auto ofRoot = [](Wide at) { return inverseErfRatio(at * at); };
  Expr ratio = select(w < 5, interpolate(inverseErfRatio, 2.5, 2.5, isDouble ? 23 : 10, w),
                      interpolate(ofRoot, 3.125, 0.90625, isDouble ? 24 : 11, root));
  if (isDouble)
    ratio = select(w < 16, ratio, interpolate(ofRoot, 5, 1.0625, 19, root));
  return x * select(equal(abs(x), 1), kInfinity, ratio);
}

Expr logGamma(Expr x) {
  Expr reflects = x < -0.5, y = select(reflects, -x, x), whole = round(y), t = y - whole;
  // The recurrence leads from 2 + t, where the zero is factored out, to y.
  Expr product = y.like(1);
  for (int k : llvm::seq(2, kShift))
    product = product * select(whole > k, t + k, 1);
  Expr near = t * interpolate([](Wide at) { return std::lgamma(2 + at) / at; }, 0, 0.5, 20, t) +
              select(whole < 2, -log1p(t), 0) + select(whole < 1, -log(abs(t)), log(product));
  Expr far = (y - 0.5) * (log(y) - 1) + (std::log(2 * kPi) / 2 - 0.5) +
             sumBernoulli(y, [](double n) { return 1 / (n * (n - 1)); }) / y;
  Expr direct = select(whole <= kShift, near, far);
  Expr reflected = log(kPi / abs(y * sin(t * kPi))) - direct;
  return select(isInf(x) | (reflects & isWhole(x)), kInfinity, select(reflects, reflected, direct));
}

Expr digamma(Expr x) {
  Expr reflects = x < 0, y = select(reflects, 1 - x, x), far = y + kShift;
  Expr sum = log(far) - 0.5 / far - sumBernoulli(far, [](double n) { return 1 / n; }) / (far * far);
  for (int k : llvm::reverse(llvm::seq(kShift)))
    sum = sum - 1 / (y + k);
  Expr reflected = sum - kPi / tan((x - round(x)) * kPi);
  return select((x <= 0) & isWhole(x), kNan, select(reflects, reflected, sum));
}

static Expr zetaOfPositive(Expr s, Expr q) {
  // The first terms, and the rest by Euler and Maclaurin's formula.
  Expr far = q + kShift, power = pow(far, -s), term = s / far * 0.5, series = far / (s - 1) + 0.5;
  for (auto [i, number] : llvm::enumerate(kBernoulli)) {
    auto n = static_cast<double>(2 * i + 2);
    series = series + term * number;
    term = term * ((s + (n - 1)) / far) * ((s + n) / far) / ((n + 1) * (n + 2));
  }
  Expr sum = select(equal(power, 0), 0, power * series);
  for (int k : llvm::reverse(llvm::seq(kShift)))
    sum = sum + pow(q + k, -s);
  return sum;
}

Expr zeta(Expr s, Expr q) {
  // The negative terms are those from 1 - part to -q, with the sign of the power.
  Expr part = q - floor(q), sum = zetaOfPositive(s, select(q < 0, part, q));
  Expr negative = zetaOfPositive(s, 1 - part) - zetaOfPositive(s, 1 - q);
  sum = select(q < 0, sum + select(isWhole(s * 0.5), negative, -negative), sum);
  Expr atPole = select(isWhole(s * 0.5), kInfinity, s.like(kNan));
  sum = select(q <= 0, select(isWhole(q), atPole, select(isWhole(s), sum, kNan)), sum);
  return select(equal(s, 1), kInfinity, select(s < 1, kNan, sum));
}

Expr polygamma(Expr order, Expr x) {
  Expr size = round(exp(logGamma(order + 1))) * zeta(order + 1, x);
  Expr result = select(equal(order, 0), digamma(x), select(isWhole(order * 0.5), -size, size));
  return select((order >= 0) & isWhole(order), result, kNan);
}

Expr scaledBesselI0(Expr x) {
  Expr size = abs(x);
  Expr near = sumByRatios(x * x, 38, [](Wide k) { return 1 / (4 * k * k); });
  Expr far = sumByRatios(1 / size, 26, [](Wide k) { return (2 * k - 1) * (2 * k - 1) / (8 * k); });
  return select(size <= 20, near * exp(-size), far / std::sqrt(2 * kPi) / sqrt(size));
}

Expr scaledBesselI1(Expr x) {
  Expr size = abs(x);
  Expr near = sumByRatios(x * x, 38, [](Wide k) { return 1 / (4 * k * (k + 1)); });
  Expr far =
      sumByRatios(1 / size, 26, [](Wide k) { return ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k); });
  return select(size <= 20, near * (x * 0.5) * exp(-size),
                copySign(far / std::sqrt(2 * kPi) / sqrt(size), x));
}

} // namespace mlir::plait::decompose
