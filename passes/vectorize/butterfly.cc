// Fourier transforms of a few points, as straight-line code in which each lane has its own.
#include "passes/vectorize/loop_nest.h"

#include <numeric>

namespace mlir::plait {
namespace {

struct Point {
  Lanes re, im;

  Point operator+(const Point &other) const { return {re + other.re, im + other.im}; }
  Point operator-(const Point &other) const { return {re - other.re, im - other.im}; }
  Point plusScaled(const Point &other, double factor) const {
    return {mulAdd(other.re, re.constant(factor), re), mulAdd(other.im, re.constant(factor), im)};
  }

  /// Times e^(-2 pi i k / n).
  Point rotated(int64_t k, int64_t n) const {
    std::complex<double> root = plan::rootOfUnity(k, n);
    if (root.imag() == 0)
      return root.real() > 0 ? *this : Point{-re, -im};
    if (root.real() == 0)
      return root.imag() > 0 ? Point{-im, re} : Point{im, -re};
    return Point{re * root.real(), im * root.real()}.plusScaled({-im, re}, root.imag());
  }
};

using Points = SmallVector<Point, 16>;

/// Points j and n - j have the same cosines, and opposite sines.
Points transformOddPrime(const Points &x) {
  int64_t n = std::ssize(x);
  Points sums, differences, result(n, x[0]);
  for (int64_t j = 1; 2 * j < n; ++j) {
    sums.push_back(x[j] + x[n - j]);
    differences.push_back(x[j] - x[n - j]);
    result[0] = result[0] + sums.back();
  }
  for (int64_t k = 1; 2 * k < n; ++k) {
    Point even = x[0], odd;
    for (int64_t j = 1; 2 * j < n; ++j) {
      std::complex<double> root = plan::rootOfUnity(j * k, n);
      const Point &difference = differences[j - 1];
      even = even.plusScaled(sums[j - 1], root.real());
      odd = j == 1 ? Point{difference.re * root.imag(), difference.im * root.imag()}
                   : odd.plusScaled(difference, root.imag());
    }
    result[k] = {even.re - odd.im, even.im + odd.re};
    result[n - k] = {even.re + odd.im, even.im - odd.re};
  }
  return result;
}

/// Points are asked for as late as can be, so that few are in registers at a time.
Points transform(int64_t n, function_ref<Point(int64_t)> pointAt) {
  if (n == 2) {
    Point first = pointAt(0), second = pointAt(1);
    return {first + second, first - second};
  }
  int64_t radix = n > 4 && n % 4 == 0 ? 4 : 2;
  while (radix < n && n % radix != 0)
    ++radix;
  if (radix >= n)
    return transformOddPrime(llvm::map_to_vector<16>(llvm::seq(n), pointAt));
  int64_t rest = n / radix;
  std::vector<Points> columns;
  for (int64_t j : llvm::seq(rest))
    columns.push_back(transform(radix, [&](int64_t i) { return pointAt(i * rest + j); }));
  Points result(n);
  for (int64_t k : llvm::seq(radix)) {
    Points row = transform(rest, [&](int64_t j) { return columns[j][k].rotated(j * k, n); });
    for (int64_t i : llvm::seq(rest))
      result[i * radix + k] = row[i];
  }
  return result;
}

} // namespace

void vectorizeButterfly(const Computation &stage, plan::ButterflyOp op) {
  KernelBuilder &k = stage.k;
  Dims lines(shapeOf(op.getRe()));
  int64_t dim = op.getDimAttr().getInt(), size = std::exchange(lines[dim], 1);
  int64_t run = lines.back(), width = std::min(run, k.lanesFor(elementOf(op.getRe())));
  Vectors vectors{.run = run, .width = width, .alignment = std::gcd(run, width)};
  Span span{stage.span.first / size, stage.span.count / size};
  forEachVector(k, span, vectors, /*mayRepeat=*/true, [&](const IndexExpr &position) {
    Coordinates at = simd::unflatten(position, lines);
    Points result = transform(size, [&](int64_t i) {
      at[dim] = i;
      return Point{k.emitter.element(op.getRe(), {at}), k.emitter.element(op.getIm(), {at})};
    });
    for (int64_t i : llvm::seq(size)) {
      at[dim] = i;
      stage.store(op.getResult(0), at, result[i].re);
      stage.store(op.getResult(1), at, result[i].im);
    }
  });
}

} // namespace mlir::plait
