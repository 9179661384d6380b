// Replaces Fourier transforms by butterflies on panels of lines, with pointwise ops between them.
// Fusion then keeps each panel in the cache, and joins the work around a transform to its ends.
#include "dialects/decompose/expression.h"
#include "dialects/decompose/matrices.h"
#include "dialects/plait/library_calls.h"
#include "dialects/plan/plan.h"
#include "passes/arrange/panels.h"
#include "passes/arrange/rewrites.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/passes.h"

#include <unsupported/Eigen/FFT>

namespace mlir::plait {
#define GEN_PASS_DEF_EXPANDFFTS
#include "passes/passes.h.inc"

namespace {

using decompose::Expr;
using Number = std::complex<double>;

/// The largest butterfly of a composite size. Its points about fill the registers.
constexpr int64_t kMaxRadix = 16;
/// The longest lines whose panel stays in the L2 cache, and the shortest that are worth cutting up
/// where there are too few to fill a vector.
constexpr int64_t kLongestPanel = 4096, kShortestCut = 64;
/// A larger table of twiddle factors is the product of two.
constexpr int64_t kMaxTable = 1 << 16;
/// Tables for longer transforms would be too large to keep in a program.
constexpr int64_t kLongestGenerated = 1 << 24;

struct Signal {
  Expr re, im;

  ArrayRef<int64_t> shape() const { return shapeOf(re); }
  Signal map(function_ref<Value(Value)> function) const {
    return {re.with(function(re)), im.with(function(im))};
  }
  /// Between two of these, a forward transform is an inverse one.
  Signal swapped() const { return {im, re}; }
  Signal operator*(const Signal &y) const { return {re * y.re - im * y.im, re * y.im + im * y.re}; }
};

/// The greatest divisor of n up to `limit`.
int64_t divisorUpTo(int64_t n, double limit) {
  auto divisor = static_cast<int64_t>(limit);
  while (n % divisor != 0)
    --divisor;
  return divisor;
}

/// The size of the first butterfly, such that there are as few as can be, of even sizes. It is n
/// for a prime.
int64_t firstRadix(int64_t n) {
  auto countPasses = [](int64_t rest) {
    int64_t passes = 0;
    for (; divisorUpTo(rest, kMaxRadix) > 1; ++passes)
      rest /= divisorUpTo(rest, kMaxRadix);
    return passes;
  };
  int64_t passes = countPasses(n);
  if (passes == 0) {
    int64_t divisor = divisorUpTo(n, std::sqrt(n));
    return divisor > 1 ? divisor : n;
  }
  int64_t best = divisorUpTo(n, kMaxRadix);
  for (int64_t radix = best; std::pow(radix, passes) >= static_cast<double>(n) && radix > 1;
       --radix)
    if (n % radix == 0 && countPasses(n / radix) < passes)
      best = radix;
  return best;
}

/// The least length from `least` on that has only small factors, and is mostly a power of two.
int64_t smoothLength(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t odd : {1, 3, 5, 9, 15})
    best = std::min(
        best, odd * static_cast<int64_t>(llvm::bit_ceil<uint64_t>(llvm::divideCeil(least, odd))));
  return best;
}

class FftWriter {
public:
  FftWriter(Operation *op, int64_t lanes) : b(op), lanes(lanes) {}

  Signal signal(Value re, Value im) { return {{b, re}, {b, im}}; }

  /// Forward, along `dim`, in any layout.
  Signal transform(Signal x, int64_t dim) {
    int64_t n = x.shape()[dim];
    if (n == 1)
      return x;
    if (suitsPanels(x.shape(), dim)) {
      Panels panels = panelsOf(x.shape(), dim);
      return butterflies(x.map([&](Value part) { return panels.pack(part); }), 1)
          .map([&](Value part) { return panels.unpack(part, x.shape()); });
    }
    // Each half of the work has as many lines as the other has points.
    int64_t radix = divisorUpTo(n, std::sqrt(n));
    return radix >= 4 ? cooleyTukey(x, dim, radix, &FftWriter::transform)
                      : bluestein(x, dim, &FftWriter::transform);
  }

  /// Along the last dimension.
  Signal fromReal(Value x) {
    int64_t last = rankOf(x) - 1, n = shapeOf(x).back();
    if (!suitsPanels(shapeOf(x), last))
      return fromReal(x, last, &FftWriter::transformAndStore);
    Panels panels = panelsOf(shapeOf(x), last);
    return fromReal(panels.pack(x), 1, &FftWriter::butterflies).map([&](Value part) {
      return panels.unpack(part, withDim(shapeOf(x), last, n / 2 + 1));
    });
  }

  /// Along the last dimension, with `scale` in place of the division by n.
  Value toReal(Signal x, int64_t n, double scale) {
    int64_t last = std::ssize(x.shape()) - 1;
    Dims shape = withDim(x.shape(), last, n);
    if (!suitsPanels(shape, last))
      return toReal(x.map(stored), last, n, scale, &FftWriter::transformAndStore);
    Panels panels = panelsOf(shape, last);
    x = x.map([&](Value part) { return panels.pack(part); });
    return panels.unpack(toReal(x, 1, n, scale, &FftWriter::butterflies), shape);
  }

private:
  using Method = Signal (FftWriter::*)(Signal, int64_t);

  static Value stored(Value x) { return markAsStored(x), x; }
  Signal transformAndStore(Signal x, int64_t dim) { return transform(x, dim).map(stored); }

  bool suitsPanels(ArrayRef<int64_t> shape, int64_t dim) const {
    int64_t n = shape[dim], lines = llvm::product_of(shape) / n;
    return n < kShortestCut || (n <= kLongestPanel && 2 * lines > lanes);
  }

  Panels panelsOf(ArrayRef<int64_t> shape, int64_t dim) {
    return {b, llvm::product_of(shape.take_front(dim)), llvm::product_of(shape.drop_front(dim + 1)),
            lanes};
  }

  Signal reshape(Signal x, ArrayRef<int64_t> shape) {
    return x.map([&](Value part) { return b.reshape(part, shape); });
  }
  Signal slice(Signal x, int64_t dim, int64_t start, int64_t limit) {
    return x.map([&](Value part) { return b.sliceDim(part, dim, start, limit); });
  }
  Signal mirror(Signal x, int64_t dim) {
    return x.map([&](Value part) { return b.reverse(part, dim); });
  }
  Signal join(Signal x, Signal y, int64_t dim) {
    return signal(b.concatenate({Value(x.re), Value(y.re)}, dim),
                  b.concatenate({Value(x.im), Value(y.im)}, dim));
  }

  /// A constant like `x` that varies along `dims`, by its row-major position in those.
  Signal table(const Signal &x, ArrayRef<int64_t> dims, function_ref<Number(int64_t)> numberAt) {
    auto type = typeOf(x.re).clone(pick(x.shape(), dims));
    auto numbers = llvm::map_to_vector(llvm::seq(type.getNumElements()), numberAt);
    auto partOf = [&](size_t part) {
      auto values =
          llvm::map_to_vector(numbers, [&](Number z) { return part ? z.imag() : z.real(); });
      auto elements =
          type.getElementType().isF64()
              ? DenseElementsAttr::get(type, ArrayRef<double>(values))
              : DenseElementsAttr::get(type, ArrayRef<float>(llvm::to_vector_of<float>(values)));
      return b.broadcast(ConstantOp::create(b, elements), x.shape(), dims);
    };
    return signal(partOf(0), partOf(1));
  }

  /// Along a dimension of panels.
  Signal butterflies(Signal x, int64_t dim) {
    int64_t n = x.shape()[dim], radix = firstRadix(n);
    if (n == 1)
      return x;
    if (radix < n)
      return cooleyTukey(x, dim, radix, &FftWriter::butterflies);
    if (n > plan::kMaxButterfly)
      return bluestein(x, dim, &FftWriter::butterflies);
    auto op = plan::ButterflyOp::create(b, x.re, x.im, dim);
    return signal(op.getResult(0), op.getResult(1));
  }

  /// Multiplies element (k, j) of dimensions `dim` and `dim` + 1 by the root number k j.
  Signal twiddle(Signal x, int64_t dim) {
    int64_t rows = x.shape()[dim], columns = x.shape()[dim + 1], n = rows * columns;
    auto rootsFor = [&](const Signal &y, ArrayRef<int64_t> dims, int64_t step) {
      return table(y, dims, [&](int64_t i) {
        return plan::rootOfUnity(i / columns * step * (i % columns), n);
      });
    };
    if (n <= kMaxTable)
      return x * rootsFor(x, {dim, dim + 1}, 1);
    int64_t fine = divisorUpTo(rows, std::sqrt(rows));
    Signal y = reshape(x, withDim(x.shape(), dim, {rows / fine, fine}));
    return reshape(y * rootsFor(y, {dim, dim + 2}, fine) * rootsFor(y, {dim + 1, dim + 2}, 1),
                   x.shape());
  }

  Signal cooleyTukey(Signal x, int64_t dim, int64_t radix, Method part) {
    Dims shape = withDim(x.shape(), dim, {radix, x.shape()[dim] / radix});
    Dims order = dimRange(0, std::ssize(shape));
    std::swap(order[dim], order[dim + 1]);
    Signal y = twiddle((this->*part)(reshape(x, shape), dim), dim);
    y = y.map([&](Value own) { return b.transpose(own, order); });
    return reshape((this->*part)(y, dim), x.shape());
  }

  /// As a convolution with a chirp, whose length may have small factors.
  Signal bluestein(Signal x, int64_t dim, Method part) {
    int64_t n = x.shape()[dim], length = smoothLength(2 * n - 1);
    auto chirpAt = [&](int64_t k) { return plan::rootOfUnity(k * k, 2 * n); };
    std::vector<Number> filter(length), spectrum(length);
    for (int64_t k : llvm::seq(n))
      filter[k] = filter[(length - k) % length] =
          std::conj(chirpAt(k)) / static_cast<double>(length);
    Eigen::FFT<double>().fwd(spectrum.data(), filter.data(), length);
    Signal chirp = table(x, dim, chirpAt);
    Signal y = (x * chirp).map([&](Value own) {
      return stored(b.padDim(own, b.constant(elementOf(own), 0), dim, 0, length - n));
    });
    y = (this->*part)(y, dim);
    y = y * table(y, dim, [&](int64_t k) { return spectrum[k]; });
    return slice((this->*part)(y.swapped(), dim).swapped(), dim, 0, n) * chirp;
  }

  /// The first term of a real signal's spectrum is real, and so is term n / 2.
  Signal withRealEnds(Signal x, int64_t dim, int64_t n) {
    Expr k(b, b.iota(b.getI32Type(), x.shape(), dim));
    return {x.re, select(equal(k, 0) | equal(k * 2, n), 0, x.im)};
  }

  /// x plus its mirror image, and their difference times `turn` and the roots of unity. That takes
  /// a real signal's spectrum to or from that of its pairs of points, as complex numbers.
  Signal untangle(Signal x, int64_t dim, function_ref<Number(Number)> turn, double scale) {
    int64_t n = 2 * (x.shape()[dim] - 1);
    Signal image = mirror(x, dim), difference{x.re - image.re, x.im + image.im};
    Signal odd = difference *
                 table(x, dim, [&](int64_t k) { return turn(plan::rootOfUnity(k, n)) * scale; });
    return {(x.re + image.re) * scale + odd.re, (x.im - image.im) * scale + odd.im};
  }

  Signal fromReal(Value x, int64_t dim, Method complex) {
    int64_t n = shapeOf(x)[dim];
    if (n % 2 != 0)
      return withRealEnds(
          slice((this->*complex)(signal(x, b.constantLike(x, 0)), dim), dim, 0, n / 2 + 1), dim, n);
    Signal z =
        (this->*complex)(signal(b.sliceDim(x, dim, 0, n, 2), b.sliceDim(x, dim, 1, n, 2)), dim);
    return untangle(
        join(z, slice(z, dim, 0, 1), dim), dim,
        [](Number root) { return Number(root.imag(), -root.real()); }, 0.5);
  }

  Value toReal(Signal x, int64_t dim, int64_t n, double scale, Method complex) {
    x = withRealEnds(x, dim, n);
    if (n % 2 != 0) {
      Signal image = mirror(slice(x, dim, 1, n / 2 + 1), dim);
      return (this->*complex)(join(x, {image.re, -image.im}, dim).map(stored).swapped(), dim).im *
             scale;
    }
    Signal z =
        untangle(x, dim, [](Number root) { return Number(root.imag(), root.real()); }, scale);
    z = (this->*complex)(slice(z, dim, 0, n / 2).map(stored).swapped(), dim).swapped();
    z = reshape(z, withDim(z.shape(), dim, {n / 2, 1}));
    return b.reshape(b.concatenate({Value(z.re), Value(z.im)}, dim + 1),
                     withDim(x.shape(), dim, n));
  }

  GraphBuilder b;
  int64_t lanes;
};

/// Nothing for a call that stays one, or that the runtime must refuse.
std::optional<FftKind> matchFft(RoutineOp op) {
  std::optional<FftKind> kind = decompose::matchFft(op);
  return kind && *llvm::max_element(op.getParameters().drop_front()) <= kLongestGenerated
             ? kind
             : std::nullopt;
}

SmallVector<Value> expandFft(RoutineOp op, FftKind kind, const simd::Cpu &cpu) {
  Value first = op.getInputs()[0];
  FftWriter writer(op, cpu.vectorBytes / elementBytes(elementOf(first)));
  bool isInverse = kind == FftKind::Inverse || kind == FftKind::ToReal;
  ArrayRef<double> lengths = op.getParameters().drop_front();
  Signal x =
      kind == FftKind::FromReal ? writer.fromReal(first) : writer.signal(first, op.getInputs()[1]);
  x = isInverse ? x.swapped() : x;
  for (int64_t i = kind >= FftKind::FromReal ? 1 : 0; i < std::ssize(lengths); ++i)
    x = writer.transform(x, rankOf(first) - 1 - i);
  x = isInverse ? x.swapped() : x;
  double scale = 1 / llvm::product_of(lengths);
  if (kind == FftKind::ToReal)
    return {writer.toReal(x, static_cast<int64_t>(lengths.back()), scale)};
  return {Value(isInverse ? x.re * scale : x.re), Value(isInverse ? x.im * scale : x.im)};
}

struct ExpandFfts : impl::ExpandFftsBase<ExpandFfts> {
  using ExpandFftsBase::ExpandFftsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, /*threads=*/1);
    if (failed(target))
      return signalPassFailure();
    expandLibraryCalls(getOperation(), [&](RoutineOp op) {
      std::optional<FftKind> kind = matchFft(op);
      return kind ? expandFft(op, *kind, *target) : SmallVector<Value>();
    });
  }
};

} // namespace
} // namespace mlir::plait
