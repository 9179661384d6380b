#include "test/unit/runtime/plans.h"

#include <complex>
#include <numbers>
#include <random>

namespace plait::runtime {
namespace {

using Routines = RuntimeTest;
using Complex = std::complex<double>;
using Numbers = std::vector<Complex>;

/// Calls a routine on two devices, which both hold all of the operands.
absl::StatusOr<RunResult> call(Routine routine, const std::vector<Array> &operands) {
  Plan plan{.deviceCount = 2};
  CallRoutine step;
  for (const Array &operand : operands) {
    step.buffers.push_back(argument(std::ssize(plan.arguments)));
    plan.arguments.push_back(
        {operand.type(), Placement::replicated(std::ssize(operand.type().shape), 2)});
    routine.operandTypes.push_back(operand.type());
  }
  for (const ArrayType &type : routine.resultTypes) {
    step.buffers.push_back(result(std::ssize(plan.results)));
    plan.results.push_back({type, Placement::replicated(std::ssize(type.shape), 2)});
  }
  plan.steps = {{step}};
  plan.routines = {routine};
  if (absl::Status status = Executable::create(plan).status(); !status.ok())
    return status;
  return run(plan, operands);
}

/// An operand or result of a numeric routine.
struct Operand {
  Shape shape;
  bool isComplex;
  Numbers values;
};

Operand randomOperand(const Shape &shape, bool isComplex) {
  static std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Operand operand{shape, isComplex, Numbers(f32(shape).elementCount())};
  for (Complex &value : operand.values)
    value = {uniform(random), isComplex ? uniform(random) : 0};
  return operand;
}

template <typename T>
Numbers compute(const char *name, const std::vector<double> &parameters,
                const std::vector<Operand> &inputs, const Operand &like) {
  DType dtype = sizeof(T) == 4 ? DType::F32 : DType::F64;
  std::vector<Array> operands;
  for (const Operand &input : inputs) {
    for (int part = 0; part <= input.isComplex; ++part) {
      std::vector<T> values;
      for (Complex value : input.values)
        values.push_back(T(part ? value.imag() : value.real()));
      operands.push_back(must(Array::copyOf({dtype, input.shape}, values)));
    }
  }
  std::vector<ArrayType> types(1 + like.isComplex, {dtype, like.shape});
  std::vector<DeviceArray> results = must(call({name, parameters, {}, types}, operands)).results;
  std::vector<T> real = valuesOf<T>(results.front()), imaginary = valuesOf<T>(results.back());
  Numbers numbers;
  for (size_t i = 0; i < real.size(); ++i)
    numbers.emplace_back(real[i], like.isComplex ? imaginary[i] : 0);
  return numbers;
}

void expectGives(const char *name, const std::vector<double> &parameters,
                 const std::vector<Operand> &inputs, const Operand &expected) {
  Numbers single = compute<float>(name, parameters, inputs, expected);
  Numbers twice = compute<double>(name, parameters, inputs, expected);
  for (size_t i = 0; i < expected.values.size(); ++i) {
    double scale = 1 + std::abs(expected.values[i]);
    ASSERT_LE(std::abs(single[i] - expected.values[i]), 1e-6 * scale) << name << " at " << i;
    ASSERT_LE(std::abs(twice[i] - expected.values[i]), 1e-12 * scale) << name << " at " << i;
  }
}

/// The forward transform over the last `rank` dimensions, by its definition.
Operand slowTransform(Operand signal, size_t rank) {
  int64_t inner = 1;
  for (size_t d = 1; d <= rank; ++d) {
    int64_t n = signal.shape[signal.shape.size() - d];
    Numbers sums(signal.values.size());
    for (int64_t i = 0; i < std::ssize(sums); ++i)
      for (int64_t k = i / inner % n, j = 0; j < n; ++j)
        sums[i] += signal.values[i + (j - k) * inner] *
                   std::polar(1.0, -2 * std::numbers::pi * double(j * k % n) / double(n));
    signal.values = sums;
    inner *= n;
  }
  signal.isComplex = true;
  return signal;
}

Operand firstHalf(const Operand &spectrum) {
  Operand half{spectrum.shape, true};
  int64_t n = spectrum.shape.back();
  half.shape.back() = n ? n / 2 + 1 : 0;
  for (int64_t i = 0; i < std::ssize(spectrum.values); ++i)
    if (i % n <= n / 2)
      half.values.push_back(spectrum.values[i]);
  return half;
}

TEST_F(Routines, FftsFollowTheDefinition) {
  const std::pair<Shape, size_t> cases[] = {
      {{1}, 1},           {{2}, 1},    {{3, 60}, 1}, {{2, 97}, 1},   {{2, 6, 7}, 2},
      {{4, 7, 1, 10}, 3}, {{0, 8}, 1}, {{3, 0}, 1},  {{2, 0, 5}, 2}, {{150, 7, 8}, 2}};
  for (const auto &[shape, rank] : cases) {
    SCOPED_TRACE(f32(shape).toString());
    auto parameters = [&](int kind) {
      std::vector<double> list(shape.end() - ptrdiff_t(rank), shape.end());
      list.insert(list.begin(), kind);
      return list;
    };
    Operand signal = randomOperand(shape, true), real = randomOperand(shape, false);
    Operand spectrum = slowTransform(signal, rank), half = firstHalf(slowTransform(real, rank));
    expectGives("fft", parameters(0), {signal}, spectrum);
    expectGives("fft", parameters(1), {spectrum}, signal);
    expectGives("fft", parameters(2), {real}, half);
    expectGives("fft", parameters(3), {half}, real);
  }
}

/// Batches of well-conditioned triangular matrices.
Operand randomTriangles(int64_t batch, int64_t n, bool isComplex, bool lower, double diagonal) {
  Operand a = randomOperand({batch, n, n}, isComplex);
  for (int64_t i = 0; i < std::ssize(a.values); ++i) {
    int64_t row = i / n % n, column = i % n;
    a.values[i] = row == column ? diagonal : (column < row) == lower ? a.values[i] / double(n) : 0;
  }
  return a;
}

/// Sets what a routine must not read to NaN: the other triangle, and perhaps the diagonal.
Operand spoiled(Operand a, bool lower, bool diagonalToo) {
  for (int64_t i = 0, n = a.shape[1]; i < std::ssize(a.values); ++i)
    if (i / n % n == i % n ? diagonalToo : (i % n < i / n % n) != lower)
      a.values[i] = NAN;
  return a;
}

/// a times b, or times the conjugate transpose of b.
Operand product(const Operand &a, const Operand &b, bool adjoint) {
  Operand c{b.shape, b.isComplex, Numbers(b.values.size())};
  for (int64_t i = 0, n = a.shape[1], m = b.shape[2]; i < std::ssize(c.values); ++i)
    for (int64_t k = 0, first = i / (n * m) * n * m; k < n; ++k)
      c.values[i] += a.values[i / m * n + k] * (adjoint ? std::conj(b.values[first + i % m * n + k])
                                                        : b.values[first + k * m + i % m]);
  return c;
}

TEST_F(Routines, CholeskyAndSolvesRecoverTheirFactors) {
  for (auto [batch, n] : {std::pair{1, 1}, {3, 5}, {2, 40}, {0, 4}, {2, 0}}) {
    for (bool isComplex : {false, true}) {
      Operand factor = randomTriangles(batch, n, isComplex, true, 2);
      expectGives("cholesky", {}, {spoiled(product(factor, factor, true), true, false)}, factor);
      for (bool lower : {false, true}) {
        for (bool unit : {false, true}) {
          Operand a = randomTriangles(batch, n, isComplex, lower, unit ? 1 : 2);
          Operand x = randomOperand({batch, n, 3}, isComplex);
          expectGives("triangular_solve", {double(lower), double(unit)},
                      {spoiled(a, lower, unit), product(a, x, false)}, x);
        }
      }
    }
  }
}

TEST_F(Routines, CholeskyOfAnIndefiniteMatrixIsNan) {
  Operand a{{3, 2, 2}, false, {1, 2, 2, 1, 4, 0, 0, NAN, 4, 0, 0, 9}};
  Numbers factors = compute<float>("cholesky", {}, {a}, a);
  for (int i = 0; i < 8; ++i)
    EXPECT_TRUE(std::isnan(factors[i].real()));
  EXPECT_THAT(Numbers(factors.begin() + 8, factors.end()), ElementsAre(2., 0., 0., 3.));
}

/// The error, or "held". Each operand is a vector of the same type.
template <typename T>
std::string check(const char *name, DType dtype, const std::vector<std::vector<T>> &operands,
                  std::vector<double> parameters = {}) {
  std::vector<Array> arrays;
  for (const std::vector<T> &values : operands)
    arrays.push_back(must(Array::copyOf({dtype, {std::ssize(values)}}, values)));
  absl::StatusOr<RunResult> outcome = call({name, std::move(parameters)}, arrays);
  return outcome.ok() && outcome->checksPassed == 1 ? "held" : errorOf(outcome);
}

TEST_F(Routines, ExpectEqIsExact) {
  const char *eq = "check.expect_eq";
  EXPECT_EQ(check<float>(eq, DType::F32, {{0.0f, INFINITY}, {-0.0f, INFINITY}}), "held");
  EXPECT_EQ(check<uint8_t>(eq, DType::I4, {{0x0f}, {0xff}}), "held");
  EXPECT_EQ(check<float>(eq, DType::F32, {{NAN}, {NAN}}), "held");
  EXPECT_THAT(check<float>(eq, DType::F32, {{NAN}, {1}}), HasSubstr("is nan"));
  EXPECT_THAT(check<float>(eq, DType::F32, {{INFINITY}, {NAN}}), HasSubstr("but nan"));
  EXPECT_THAT(check<int64_t>(eq, DType::I64, {{1, INT64_MAX, 2}, {1, INT64_MAX - 1, 3}}),
              HasSubstr("element [1] is 9223372036854775807, but 9223372036854775806 was"));
  EXPECT_THAT(check<float>(eq, DType::F32, {{1}, {1}, {2}, {3}}),
              HasSubstr("is (1, 2), but (1, 3) was expected"));
}

TEST_F(Routines, ExpectCloseCountsUlps) {
  const char *close = "check.expect_close";
  EXPECT_EQ(check<uint16_t>(close, DType::F16, {{0x3c00, 0x8001, 0x7e00}, {0x3c03, 2, 0xffff}}),
            "held");
  EXPECT_THAT(check<uint16_t>(close, DType::BF16, {{0x3f80}, {0x3f84}}),
              HasSubstr("is 1, but 1.03125 was expected (4 ULP apart, where 0 to 3 is allowed)"));
  EXPECT_EQ(check<uint16_t>(close, DType::BF16, {{0x3f80}, {0x3f84}}, {4, 4}), "held");
  EXPECT_THAT(check<float>(close, DType::F32, {{1}, {1}}, {1, 3}), HasSubstr("0 ULP apart"));
  EXPECT_THAT(check<uint16_t>(close, DType::F16, {{0x7bff}, {0x7c00}}), HasSubstr("but inf was"));
}

TEST_F(Routines, ExpectAlmostEqIsAbsolute) {
  const char *almost = "check.expect_almost_eq";
  EXPECT_EQ(check<double>(almost, DType::F64, {{1, NAN}, {1.0009, NAN}}), "held");
  EXPECT_THAT(check<double>(almost, DType::F64, {{1}, {1.0011}}), HasSubstr("but 1.0011 was"));
  EXPECT_EQ(check<double>(almost, DType::F64, {{1}, {1.0011}}, {0.01}), "held");
  EXPECT_THAT(check<double>(almost, DType::F64, {{NAN}, {1}}), HasSubstr("is nan"));
}

TEST_F(Routines, UnknownNamesAndWrongTypesAreRefused) {
  Array x = must(Array::copyOf(f32({3}), counting<float>(3)));
  EXPECT_EQ(errorOf(call({.name = "polar", .location = "a.py:1:1"}, {})),
            "a.py:1:1: no routine is named polar");
  for (const char *name : {"fft", "cholesky", "triangular_solve", "check.expect_eq"})
    EXPECT_THAT(errorOf(call({name, {0, 3}, {}, {f32({3})}}, {x, x})),
                HasSubstr("but got (3xf32, 3xf32) -> (3xf32) with parameters (0, 3)"));
}

} // namespace
} // namespace plait::runtime
