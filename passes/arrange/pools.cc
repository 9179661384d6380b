// Pools whose time is linear in the size of their input, however large their windows are.
#include "passes/arrange/rewrites.h"
#include "passes/cost/cost_model.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// Storing an element and loading it again, in instructions.
constexpr double kPassInstructions = 6;

/// Each method replaces `x` by a part of the work, and `window` by what is left of it.
class PoolWriter {
public:
  PoolWriter(ReduceWindowOp op, BinaryKind combiner)
      : op(op), b(op), combiner(combiner), x(op.getInputs()[0]), window(op.getWindow()),
        counts(shapeOf(op.getResult(0))), last(std::ssize(counts) - 1) {
    absorbPadding();
    given = x;
    while (last > 0 && shapeOf(x)[last] == 1)
      --last;
    // A lone window is one run, once all that lies after it is cut off.
    for (auto [along, count, size] : llvm::zip_equal(window, counts, shapeOf(x)))
      if (count == 1 && along.inputDilation == 1)
        std::tie(along.stride, along.high) = std::pair(along.size, along.size - along.low - size);
  }

  Value write() {
    for (int64_t dim : llvm::reverse(llvm::seq(std::ssize(window))))
      if (window[dim].inputDilation > 1)
        spreadAlong(dim);
    if (commonRun(last) >= CostModel::generic().lanes())
      reduceRuns();
    if (gainsFromSeparating())
      for (int64_t dim : llvm::seq(std::ssize(window)))
        if (!window[dim].isTrivial())
          poolAlong(dim);
    if (x == given)
      return {};
    if (llvm::any_of(window, [](const WindowDim &along) { return !along.isTrivial(); }))
      pool(window);
    Value init = op.getInits()[0];
    return b.convert(b.binary(combiner, b.convert(init, elementOf(x)), x), elementOf(init));
  }

private:
  Value identity() { return b.splat(getIdentity(combiner, elementOf(x))); }

  /// JAX writes the holes of a pool's gradient as a pad of zeros, which add nothing.
  void absorbPadding() {
    auto pad = x.getDefiningOp<PadOp>();
    auto fill = dyn_cast_or_null<FloatAttr>(pad ? matchSplat(pad.getFill()) : TypedAttr());
    auto isPlain = [](const WindowDim &along) {
      return along.stride == 1 && along.low == 0 && along.high == 0 && along.inputDilation == 1;
    };
    if (!fill || !fill.getValue().isZero() || combiner != BinaryKind::Add ||
        fill != matchSplat(op.getInits()[0]) || !llvm::all_of(window, isPlain) ||
        countOf(pad.getOperand()) == 0 || !llvm::isInt<31>(*llvm::max_element(pad.getInterior())))
      return;
    x = pad.getOperand();
    for (auto [along, low, high, interior] :
         llvm::zip_equal(window, pad.getLow(), pad.getHigh(), pad.getInterior()))
      std::tie(along.low, along.high, along.inputDilation) = std::tuple(low, high, interior + 1);
  }

  /// Narrow floats are rounded once, at the end.
  void widen() { x = isNarrowFloat(elementOf(x)) ? b.convert(x, b.getF32Type()) : x; }

  /// The elements that the windows of `dim` cover, padded to `size` in all.
  void padTo(int64_t dim, int64_t size) {
    int64_t low = window[dim].low;
    x = b.padDim(x, identity(), dim, low, size - low - shapeOf(x)[dim]);
  }

  void pool(ArrayRef<WindowDim> dims) {
    if (x.getDefiningOp<ReduceWindowOp>())
      markAsStored(x);
    widen();
    auto list = [&](int64_t WindowDim::*field) {
      return llvm::map_to_vector(dims, [&](const WindowDim &along) { return along.*field; });
    };
    auto pooled = ReduceWindowOp::create(
        b, ValueRange(x), ValueRange(identity()), ArrayRef<int64_t>(list(&WindowDim::size)),
        ArrayRef<int64_t>(list(&WindowDim::stride)), ArrayRef<int64_t>(list(&WindowDim::low)),
        ArrayRef<int64_t>(list(&WindowDim::high)),
        ArrayRef<int64_t>(list(&WindowDim::inputDilation)),
        ArrayRef<int64_t>(list(&WindowDim::windowDilation)));
    b.buildCombiner(pooled.getBody(), x, combiner);
    x = pooled.getResult(0);
  }

  /// The length of the runs of elements that no window's edge cuts.
  int64_t commonRun(int64_t dim) const { return std::gcd(window[dim].size, window[dim].stride); }

  /// A reduction takes such runs in vectors, where a pool would gather their elements.
  void reduceRuns() {
    widen();
    Dims reduced;
    for (int64_t dim : llvm::reverse(llvm::seq(std::ssize(window)))) {
      int64_t run = commonRun(dim);
      if (run == 1)
        continue;
      WindowDim coarse{window[dim].size / run, window[dim].stride / run};
      int64_t runs = (counts[dim] - 1) * coarse.stride + coarse.size;
      padTo(dim, runs * run);
      x = b.reshape(x, withDim(shapeOf(x), dim, {runs, run}));
      window[dim] = coarse;
      for (int64_t &later : reduced)
        ++later;
      reduced.push_back(dim + 1);
    }
    x = b.reduce(combiner, x, reduced);
  }

  /// The instructions for each element of the input, along one dimension, by each method.
  double slidingCost(int64_t dim) const {
    return static_cast<double>(counts[dim]) * static_cast<double>(window[dim].size) /
           static_cast<double>(shapeOf(x)[dim]);
  }
  double runningCost(int64_t dim) const {
    auto padded = static_cast<double>(counts[dim] * window[dim].stride + 2 * window[dim].size);
    return (2 * (dim == last ? kScanInstructions : 1) + 3 * kPassInstructions) * padded /
           static_cast<double>(shapeOf(x)[dim]);
  }

  bool gainsFromSeparating() const {
    double together = 1, apart = 0, share = 1;
    for (int64_t dim : llvm::seq(std::ssize(window))) {
      if (window[dim].isTrivial())
        continue;
      together *= slidingCost(dim);
      apart += share * std::min(slidingCost(dim), runningCost(dim));
      share *= static_cast<double>(counts[dim]) / static_cast<double>(shapeOf(x)[dim]);
      apart += share * kPassInstructions;
    }
    return apart < together;
  }

  void poolAlong(int64_t dim) {
    if (runningCost(dim) < slidingCost(dim)) {
      poolByScans(dim);
    } else {
      SmallVector<WindowDim> single(window.size());
      single[dim] = window[dim];
      pool(single);
    }
    window[dim] = {};
  }

  /// The gradient of a pool with a stride. Each window of the dilated input holds one of two
  /// numbers of elements, and windows that end at the same element and hold as many are equal.
  void spreadAlong(int64_t dim) {
    widen();
    WindowDim dilated = window[dim];
    int64_t period = dilated.inputDilation, most = llvm::divideCeilSigned(dilated.size, period);
    int64_t ends = shapeOf(x)[dim] + most - 1, wanted = std::exchange(counts[dim], ends);
    Value source = x;
    Dims shape = withDim(shapeOf(x), dim, {ends, period});
    auto holding = [&](int64_t held) {
      if (held == 0)
        return b.broadcast(identity(), shape);
      x = source;
      window[dim] = {.size = held, .low = held - 1, .high = most - 1};
      if (!window[dim].isTrivial())
        poolAlong(dim);
      return b.broadcast(x, shape, otherDims(std::ssize(shape), dim + 1));
    };
    Value spread = holding(most);
    if (int64_t fuller = dilated.size - (most - 1) * period; fuller < period) {
      Value phase = b.iota(b.getI32Type(), shape, dim + 1);
      Value isFuller = b.compare(Comparison::Lt, phase, b.integerLike(phase, fuller));
      spread = b.select(isFuller, spread, holding(most - 1));
    }
    x = b.reshape(spread, withDim(shapeOf(source), dim, ends * period));
    int64_t low = dilated.low - (dilated.size - 1);
    x = b.padDim(x, identity(), dim, low, wanted - low - ends * period);
    counts[dim] = wanted;
    window[dim] = {};
  }

  /// Van Herk's method. Cut into blocks of the window's size, each window is the end of one block
  /// and the start of the next. Nothing is subtracted, so no element affects another window.
  void poolByScans(int64_t dim) {
    widen();
    int64_t size = window[dim].size, starts = (counts[dim] - 1) * window[dim].stride + 1;
    int64_t blocks = llvm::divideCeilSigned(starts, size);
    Dims shape(shapeOf(x));
    padTo(dim, (blocks + 1) * size);
    x = b.reshape(x, withDim(shape, dim, {blocks + 1, size}));
    auto scan = [&](int64_t firstBlock, bool isReverse) {
      Value part = b.sliceDim(x, dim, firstBlock, firstBlock + blocks);
      auto running = ScanOp::create(b, part, identity(), dim + 1, isReverse);
      b.buildCombiner(running.getBody(), x, combiner);
      return running.getResult(0);
    };
    Value ends = scan(0, /*isReverse=*/true), beginnings = scan(1, /*isReverse=*/false);
    x = b.binary(combiner, ends, b.padDim(beginnings, identity(), dim + 1, 1, -1));
    // Read through the reshape, a vector would not lie within one block.
    markAsStored(x);
    x = b.sliceDim(b.reshape(x, withDim(shape, dim, blocks * size)), dim, 0, starts,
                   window[dim].stride);
  }

  ReduceWindowOp op;
  GraphBuilder b;
  BinaryKind combiner;
  Value x, given;
  SmallVector<WindowDim> window;
  Dims counts;
  /// The dimension along which elements are contiguous.
  int64_t last;
};

} // namespace

Value separatePool(ReduceWindowOp op) {
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  auto isUsual = [](const WindowDim &along) {
    return along.size > 0 && along.windowDilation == 1 &&
           (along.inputDilation == 1 ||
            (along.stride == 1 && llvm::isInt<32>(along.inputDilation)));
  };
  Value x = op.getInputs()[0];
  if (!combiner || rankOf(x) == 0 || 2 * rankOf(x) > kMaxRank || countOf(x) == 0 ||
      countOf(op.getResult(0)) == 0 || !llvm::all_of(op.getWindow(), isUsual))
    return {};
  return PoolWriter(op, *combiner).write();
}

} // namespace mlir::plait
