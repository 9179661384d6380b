// The runtime's routines, from their textbook definitions. A complex array is two real operands or
// results in a row.
#include "passes/interpret/families.h"

#include <complex>
#include <numbers>

namespace mlir::plait::reference {
namespace {

using Complex = std::complex<long double>;
using Array = std::vector<Complex>;

Array load(Operands parts) {
  Array array(parts[0].size());
  for (int64_t i : llvm::seq(parts[0].size()))
    array[i] = {parts[0].getDouble(i), parts.size() == 2 ? parts[1].getDouble(i) : 0};
  return array;
}

Literals store(const Array &array, TypeRange types) {
  Literals parts(types.begin(), types.end());
  for (auto [imaginary, part] : llvm::enumerate(parts))
    for (int64_t i : llvm::seq(part.size()))
      part.setDouble(i, static_cast<double>(imaginary ? array[i].imag() : array[i].real()));
  return parts;
}

/// Whether `values` are the one or two parts of an array of this shape.
bool isArray(ValueRange values, ArrayRef<int64_t> shape) {
  return (values.size() == 1 || values.size() == 2) && llvm::all_of(values, [&](Value part) {
           return shapeOf(part) == shape && isa<FloatType>(elementOf(part));
         });
}

LogicalResult wrongSignature(RoutineOp op) {
  return op.emitError() << op.getCallee() << ": the types or parameters do not fit this routine";
}

/// Transforms lines of `length` along `dim`, keeping their first `kept` elements. A line that is
/// stored shorter is continued as the spectrum of a real signal.
void transform(Array &array, Dims &shape, int64_t dim, int64_t length, int64_t kept, bool inverse) {
  int64_t stored = std::exchange(shape[dim], kept);
  int64_t inner = ShapedType::getNumElements(ArrayRef(shape).drop_front(dim + 1));
  Array roots, result(ShapedType::getNumElements(shape));
  for (int64_t k : llvm::seq(length))
    roots.push_back(std::polar(inverse ? 1.0L / length : 1.0L,
                               (inverse ? 2 : -2) * std::numbers::pi_v<long double> * k / length));
  for (int64_t i : llvm::seq(std::ssize(result))) {
    const Complex *line = &array[i / inner / kept * stored * inner + i % inner];
    for (int64_t k : llvm::seq(length))
      result[i] += (k < stored ? line[k * inner] : std::conj(line[(length - k) * inner])) *
                   roots[i / inner % kept * k % length];
  }
  array = std::move(result);
}

/// The parameters are the kind (fft, ifft, rfft, irfft) and the signal's trailing lengths.
FailureOr<Literals> fft(RoutineOp op, Operands operands) {
  ArrayRef<double> parameters = op.getParameters();
  if (parameters.size() < 2 || operands.empty() || op.getNumResults() == 0)
    return wrongSignature(op);
  bool inverse = parameters[0] == 1 || parameters[0] == 3, real = parameters[0] >= 2;
  ArrayRef<int64_t> signal = inverse ? shapeOf(op.getResult(0)) : operands[0].getShape();
  int64_t last = std::ssize(signal) - 1, first = last + 2 - std::ssize(parameters);
  Dims spectrum(signal);
  if (first >= 0 && real && signal.back() > 0)
    spectrum.back() = signal.back() / 2 + 1;
  if (first < 0 || !isArray(op.getInputs(), inverse ? spectrum : signal) ||
      !isArray(op.getResults(), inverse ? signal : spectrum))
    return wrongSignature(op);

  Array array = load(operands);
  Dims shape(operands[0].getShape());
  for (int64_t dim = first; dim <= last && !array.empty(); ++dim)
    transform(array, shape, dim, signal[dim], inverse ? signal[dim] : spectrum[dim], inverse);
  return store(array, op.getResultTypes());
}

/// Factors the lower triangle in place. Returns whether the matrix is positive definite.
bool factor(Complex *a, int64_t n) {
  for (int64_t i : llvm::seq(n)) {
    for (int64_t j : llvm::seq(i + 1)) {
      Complex rest = a[i * n + j];
      for (int64_t k : llvm::seq(j))
        rest -= a[i * n + k] * std::conj(a[j * n + k]);
      if (j == i && !(rest.real() > 0))
        return false;
      a[i * n + j] = j == i ? std::sqrt(rest.real()) : rest / a[j * n + j].real();
    }
    std::fill(a + i * n + i + 1, a + i * n + n, 0);
  }
  return true;
}

FailureOr<Literals> cholesky(RoutineOp op, Operands operands) {
  ArrayRef<int64_t> shape = operands.empty() ? ArrayRef<int64_t>() : operands[0].getShape();
  if (shape.size() < 2 || shape.back() != shape.end()[-2] || !isArray(op.getInputs(), shape) ||
      !isArray(op.getResults(), shape))
    return wrongSignature(op);
  Array a = load(operands);
  for (int64_t first = 0, n = shape.back(); first < std::ssize(a); first += n * n)
    if (!factor(&a[first], n))
      std::fill_n(&a[first], n * n, Complex(NAN, NAN));
  return store(a, op.getResultTypes());
}

/// Gives the factors, the pivots and the permutation.
FailureOr<Literals> lu(RoutineOp op, Operands operands) {
  ArrayRef<int64_t> shape = operands.empty() ? ArrayRef<int64_t>() : operands[0].getShape();
  size_t parts = operands.size();
  if (shape.size() < 2 || !isArray(op.getInputs(), shape) || op.getNumResults() != parts + 2 ||
      !isArray(op.getResults().take_front(parts), shape))
    return wrongSignature(op);
  int64_t m = shape.end()[-2], n = shape.back(), steps = std::min(m, n);
  auto indices = [&](int64_t count) {
    return RankedTensorType::get(concat(shape.drop_back(2), count),
                                 IntegerType::get(op.getContext(), 32));
  };
  if (op.getType(parts) != indices(steps) || op.getType(parts + 1) != indices(m))
    return wrongSignature(op);
  Array all = load(operands);
  Literal pivots(indices(steps)), permutation(indices(m));
  auto sizeOf = [](Complex x) { return std::abs(x.real()) + std::abs(x.imag()); };
  for (int64_t item : llvm::seq(llvm::product_of(shape.drop_back(2)))) {
    Complex *a = all.data() + item * m * n;
    Dims order = dimRange(0, m);
    for (int64_t j : llvm::seq(steps)) {
      int64_t pivot = j;
      for (int64_t i : llvm::seq(j, m))
        pivot = sizeOf(a[i * n + j]) > sizeOf(a[pivot * n + j]) ? i : pivot;
      pivots.set(item * steps + j, pivot);
      std::swap(order[j], order[pivot]);
      std::swap_ranges(a + j * n, a + (j + 1) * n, a + pivot * n);
      for (int64_t i = j + 1; i < m && sizeOf(a[j * n + j]) != 0; ++i) {
        a[i * n + j] /= a[j * n + j];
        for (int64_t k : llvm::seq(j + 1, n))
          a[i * n + k] -= a[i * n + j] * a[j * n + k];
      }
    }
    for (int64_t i : llvm::seq(m))
      permutation.set(item * m + i, order[i]);
  }
  Literals results = store(all, op.getResults().take_front(parts).getTypes());
  llvm::append_values(results, pivots, permutation);
  return results;
}

/// The parameters say whether `a` is lower triangular, has a unit diagonal, is transposed, and
/// stands right of x.
FailureOr<Literals> triangularSolve(RoutineOp op, Operands operands) {
  size_t parts = op.getNumResults();
  if (parts == 0 || operands.size() != 2 * parts || op.getParameters().size() > 4 ||
      operands.back().getRank() < 2)
    return wrongSignature(op);
  auto flag = [&](size_t i) { return i < op.getParameters().size() && op.getParameters()[i] != 0; };
  ArrayRef<int64_t> shape = operands.back().getShape();
  bool isOnRight = flag(3), isTransposed = flag(2) != isOnRight, lower = flag(0) != isTransposed;
  int64_t n = shape.end()[isOnRight ? -1 : -2], sides = shape.end()[isOnRight ? -2 : -1];
  if (!isArray(op.getInputs().take_front(parts), concat(shape.drop_back(2), {n, n})) ||
      !isArray(op.getInputs().drop_front(parts), shape) || !isArray(op.getResults(), shape))
    return wrongSignature(op);

  Array a = load(operands.take_front(parts)), x = load(operands.drop_front(parts));
  for (int64_t step : llvm::seq(std::ssize(x))) {
    int64_t item = step / (n * sides), side = step / n % sides,
            i = lower ? step % n : n - 1 - step % n;
    auto unknown = [&](int64_t k) -> auto & {
      return x[item * n * sides + (isOnRight ? side * n + k : k * sides + side)];
    };
    auto factor = [&](int64_t k) {
      return a[item * n * n + (isTransposed ? k * n + i : i * n + k)];
    };
    for (int64_t k : lower ? llvm::seq(i) : llvm::seq(i + 1, n))
      unknown(i) -= factor(k) * unknown(k);
    if (!flag(1))
      unknown(i) /= factor(i);
  }
  return store(x, op.getResultTypes());
}

/// The operands are the actual and the expected value of each part.
FailureOr<Literals> check(RoutineOp op, Operands operands, StringRef kind) {
  if ((operands.size() != 2 && operands.size() != 4) || op.getNumResults() != 0 ||
      !llvm::all_equal(op.getOperandTypes()))
    return wrongSignature(op);
  auto parameter = [&](size_t i, double fallback) {
    return i < op.getParameters().size() ? op.getParameters()[i] : fallback;
  };
  double least = kind == "close" ? parameter(0, 0) : 0;
  double most = kind == "eq" ? 0 : kind == "close" ? parameter(1, 3) : parameter(0, 0.001);
  auto distance = [&](const Literal &actual, const Literal &expected, int64_t i) -> double {
    double x = actual.getDouble(i), y = expected.getDouble(i);
    if (!std::isfinite(x) || !std::isfinite(y))
      return x == y || (std::isnan(x) && std::isnan(y)) ? 0 : INFINITY;
    if (kind == "almost_eq" && actual.getEncoding().isFloat())
      return std::abs(x - y);
    return actual.getEncoding().stepsBetween(actual.get(i), expected.get(i));
  };
  for (int64_t i : llvm::seq(operands[0].size())) {
    double first = distance(operands[0], operands[1], i);
    double last = distance(operands.end()[-2], operands.back(), i);
    Operands worst = first >= last ? operands.take_front(2) : operands.take_back(2);
    if (std::max(first, last) < least || std::max(first, last) > most)
      return op.emitError() << op.getCallee() << ": element "
                            << describePosition(worst[0].getShape(), i) << " is "
                            << worst[0].describe(i) << ", but " << worst[1].describe(i)
                            << " was expected";
  }
  return Literals();
}

/// The parameters are the least and the greatest value of the operand.
FailureOr<Literals> checkIndex(RoutineOp op, Operands operands) {
  ArrayRef<double> range = op.getParameters();
  if (operands.size() != 1 || operands[0].size() != 1 || range.size() != 2 ||
      op.getNumResults() != 0)
    return wrongSignature(op);
  if (double index = operands[0].getDouble(0); index < range[0] || index > range[1])
    return op.emitError() << op.getCallee() << ": " << operands[0].describe(0)
                          << " is out of range";
  return Literals();
}

} // namespace

FailureOr<Literals> callRoutine(RoutineOp op, Operands operands) {
  StringRef name = op.getCallee();
  if (name == "fft")
    return fft(op, operands);
  if (name == "seed" && op.getNumResults() == 1)
    return Literals{Literal::filled(op.getType(0), 0)};
  if (name == "cholesky")
    return cholesky(op, operands);
  if (name == "lu")
    return lu(op, operands);
  if (name == "triangular_solve")
    return triangularSolve(op, operands);
  if (name == "check.index")
    return checkIndex(op, operands);
  if (name.consume_front("check.expect_") && llvm::is_contained({"eq", "close", "almost_eq"}, name))
    return check(op, operands, name);
  return op.emitError() << "the reference interpreter has no routine named " << op.getCallee();
}

} // namespace mlir::plait::reference
