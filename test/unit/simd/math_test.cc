// The errors of the compiled functions, against libm in extended precision.
#include "dialects/simd/math.h"
#include "passes/interpret/scalars.h"
#include "test/unit/simd/lanes_kernel.h"

#include <gmock/gmock.h>

#include <numbers>
#include <random>

namespace mlir::plait::simd {
namespace {

struct Function {
  std::string name;
  std::function<Lanes(Lanes, Lanes)> formula;
  std::function<long double(long double, long double)> exact;
  /// In ULP, as docs/numerics.md promises.
  double bound;
};

Function unary(UnaryKind kind, Lanes (*formula)(Lanes), double bound) {
  return {stringifyEnum(kind).str(), [=](Lanes x, Lanes) { return formula(x); },
          [=](long double x, long double) { return reference::applyPrecisely(kind, x); }, bound};
}

Function binary(BinaryKind kind, Lanes (*formula)(Lanes, Lanes), double bound) {
  return {stringifyEnum(kind).str(), formula,
          [=](long double x, long double y) { return reference::applyPrecisely(kind, x, y); },
          bound};
}

std::vector<Function> functions() {
  using enum UnaryKind;
  using enum BinaryKind;
  return {unary(Exp, exp, 1.5),    unary(Expm1, expm1, 2), unary(Log, log, 2),
          unary(Log1p, log1p, 2),  unary(Tanh, tanh, 2.5), unary(Logistic, logistic, 2.5),
          unary(Sin, sin, 2),      unary(Cos, cos, 2),     unary(Tan, tan, 2),
          unary(Erf, erf, 2.5),    unary(Cbrt, cbrt, 1),   binary(Pow, pow, 1.5),
          binary(Atan2, atan2, 2), binary(Rem, fmod, 0),   unary(Log2, log2, 2),
          unary(Log10, log10, 2)};
}

template <typename Real>
struct Arguments {
  using Limits = std::numeric_limits<Real>;

  /// Every pair of special values, and `count` random pairs.
  explicit Arguments(size_t count, uint64_t seed) : random(seed) {
    std::vector<Real> special = {Limits::quiet_NaN()};
    for (Real value : std::initializer_list<Real>{
             0, Limits::denorm_min(), Limits::min(), Limits::epsilon(), 0.5, 1, 2, 2.5, 3, 27,
             1 / Limits::epsilon(), 2 / Limits::epsilon(), std::log(Limits::max()),
             std::log(Limits::denorm_min()), Limits::max(), Limits::infinity()})
      for (Real near : {std::nextafter(value, Real(0)), value, std::nextafter(value, 2 * value)})
        special.insert(special.end(), {near, -near});
    for (Real first : special)
      for (Real second : special)
        add(first, second);
    while (x.size() < count + special.size() * special.size() || x.size() % 8 != 0) {
      Real first = draw();
      // Every third power is in range, however near to 1 its base.
      add(first, x.size() % 3 ? draw() : uniform(std::log(Limits::max())) / std::log(first));
    }
  }

  void add(Real first, Real second) {
    x.push_back(first);
    y.push_back(second);
  }
  double uniform(double reach) { return std::uniform_real_distribution(-reach, reach)(random); }
  Real draw() {
    switch (random() % 8) {
    case 0: // Any magnitude.
      return std::ldexp(uniform(1),
                        static_cast<int>(uniform(Limits::digits - Limits::min_exponent)));
    case 1:
      return std::ldexp(uniform(1), static_cast<int>(uniform(24)));
    case 2: // Where sine, cosine and tangent cancel.
      return std::round(std::exp2(11 + uniform(11))) * std::numbers::pi_v<long double> / 2;
    case 3:
      return uniform(1.2 * std::log(Limits::max()));
    case 4:
      return 1 + std::ldexp(uniform(1), -static_cast<int>(random() % Limits::digits));
    case 5:
      return uniform(10);
    default:
      return uniform(2);
    }
  }

  std::mt19937_64 random;
  std::vector<Real> x, y;
};

/// Infinite for a wrong NaN, infinity or sign.
template <typename Real>
double errorInUlp(Real actual, long double exact) {
  using Limits = std::numeric_limits<Real>;
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) && std::isnan(actual) ? 0 : INFINITY;
  if (std::signbit(actual) != std::signbit(exact) || (exact == 0 && actual != 0))
    return INFINITY;
  if (std::isinf(actual) || std::isinf(Real(exact)))
    return actual == Real(exact) ? 0 : INFINITY;
  int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent);
}

template <typename Real>
void measure(const Function &function, StringRef cpu, size_t count, int rounds) {
  Builder b(&testContext());
  Type element = sizeof(Real) == 4 ? Type(b.getF32Type()) : b.getF64Type();
  LanesKernel scalar(cpu, element, 1, function.formula), vector(cpu, element, 8, function.formula);
  // Only huge angles go to libm, each function to its namesake.
  bool isCircular = llvm::is_contained({"sin", "cos", "tan"}, function.name);
  EXPECT_EQ(vector.getCallees(), ArrayRef(function.name).take_front(isCircular));

  double worst = 0;
  for (int round = 0; round < rounds; ++round) {
    Arguments<Real> in(count, round);
    std::vector<Real> inVectors(in.x.size()), alone(in.x.size());
    vector(in.x.data(), in.y.data(), inVectors.data(), std::ssize(alone));
    scalar(in.x.data(), in.y.data(), alone.data(), std::ssize(alone));
    for (auto [x, y, actual, single] : llvm::zip_equal(in.x, in.y, inVectors, alone)) {
      double error = errorInUlp(actual, function.exact(x, y));
      worst = std::max(worst, error);
      // Limits at infinity are rounded correctly.
      double bound = std::isinf(x) ? std::min(0.5, function.bound) : function.bound;
      ASSERT_TRUE(error <= bound && errorInUlp<Real>(single, actual) == 0)
          << llvm::formatv("f{0} on {1}: ", 8 * sizeof(Real), cpu).str() << std::hexfloat << "("
          << x << ", " << y << ") gives " << actual << ", or alone " << single << std::defaultfloat
          << ", which is " << error << " ULP off";
    }
  }
  std::printf("%-8s f%zu %-8s %.2f ULP\n", function.name.c_str(), 8 * sizeof(Real), cpu.data(),
              worst);
}

void measureAll(const Function &function, size_t count, int rounds) {
  for (StringRef cpu : {"host", "portable"}) {
    measure<float>(function, cpu, count, rounds);
    measure<double>(function, cpu, count, rounds);
  }
}

/// Checks every power of `base` that is a normal number, or is nearest to one.
template <typename Real>
void expectExactAtPowers(Lanes (*logarithm)(Lanes), long double base) {
  Builder b(&testContext());
  Type element = sizeof(Real) == 4 ? Type(b.getF32Type()) : b.getF64Type();
  std::vector<Real> powers, exponents;
  for (int exponent = -1100; exponent <= 1100; ++exponent)
    if (auto power = static_cast<Real>(std::pow(base, exponent)); std::isnormal(power)) {
      powers.push_back(power);
      exponents.push_back(static_cast<Real>(exponent));
    }
  for (StringRef cpu : {"host", "portable"}) {
    std::vector<Real> actual(powers.size());
    LanesKernel(cpu, element, 1, [=](Lanes x, Lanes) { return logarithm(x); })(
        powers.data(), powers.data(), actual.data(), std::ssize(actual));
    EXPECT_EQ(actual, exponents) << cpu.str();
  }
}

TEST(Logarithms, AreExactAtPowers) {
  expectExactAtPowers<float>(log2, 2);
  expectExactAtPowers<double>(log2, 2);
  expectExactAtPowers<float>(log10, 10);
  expectExactAtPowers<double>(log10, 10);
}

class Math : public testing::TestWithParam<Function> {};
TEST_P(Math, IsWithinItsBound) { measureAll(GetParam(), 20'000, 1); }
INSTANTIATE_TEST_SUITE_P(, Math, testing::ValuesIn(functions()),
                         [](const auto &info) { return info.param.name; });

class SlowMath : public Math {};
TEST_P(SlowMath, IsWithinItsBound) { measureAll(GetParam(), 1'000'000, 3); }
INSTANTIATE_TEST_SUITE_P(, SlowMath, testing::ValuesIn(functions()),
                         [](const auto &info) { return info.param.name; });

} // namespace
} // namespace mlir::plait::simd
