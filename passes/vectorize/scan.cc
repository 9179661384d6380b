// Running reductions. Vectors run across the dimensions after the scanned one, or if there are
// none, along it.
#include "passes/vectorize/loop_nest.h"

namespace mlir::plait {
namespace {

constexpr int64_t kMostUnrolled = 16;

class ScanWriter {
public:
  /// Scans each `run` elements.
  template <typename Op>
  ScanWriter(const Computation &stage, Op op, int64_t run)
      : stage(stage), k(stage.k), w(k.w), inputs(op.getInputs()), inits(op.getInits()),
        results(op.getResults()), accumulator(k.emitter, op.getBody()),
        element(elementOf(results[0])), dim(op.getDimAttr().getInt()),
        size(shapeOf(results[0])[dim]), run(std::min(run, size)), isReverse(op.getReverse()),
        isWidened(accumulator.combiner() == BinaryKind::Add &&
                  isLongSum(element, size, kReductionBlock / 4)) {}

  void write() {
    Dims runs(shapeOf(results[0]));
    runs[dim] = llvm::divideCeilSigned(size, run);
    int64_t slab = llvm::product_of(ArrayRef(runs).drop_front(dim + 1));
    Vectors vectors{slab, std::min(slab, 2 * stage.lanes())};
    // Rows this short are loaded a few at a time, and shuffled.
    if (slab == 1 && size <= 4 && run == size)
      vectors = {llvm::product_of(runs), std::min(llvm::product_of(runs), stage.lanes())};
    forEachVector(k, {0, llvm::product_of(runs)}, vectors, /*mayRepeat=*/true,
                  [&](const IndexExpr &position) {
                    scanRun(simd::unflatten(position, runs), position.width(), vectors.run == 1);
                  });
  }

private:
  LanesList read(ValueRange tensors, const Coordinates &at) const {
    LanesList values = accumulator.read(tensors, {at});
    return isWidened ? LanesList{convert(values[0], w.getF64Type())} : values;
  }

  void store(const Coordinates &at, ArrayRef<Lanes> state) const {
    LanesList values = accumulator.finish(
        isWidened ? ArrayRef(convert(state[0], arithmeticType(element))) : state);
    for (auto [result, value] : llvm::zip_equal(results, values))
      stage.store(result, at, value);
  }

  /// Whether the terms of a vector may be combined in a tree. In f64, that rounds too little to
  /// show. LLVM cannot shuffle booleans.
  bool mayRegroup() const {
    std::optional<BinaryKind> kind = accumulator.combiner();
    return kind && element.getIntOrFloatBitWidth() >= 8 &&
           (element.isInteger() || isWidened || kind == BinaryKind::Min || kind == BinaryKind::Max);
  }

  /// Each lane, combined with those that come before it.
  Lanes scanLanes(Lanes x) const {
    int64_t width = x.width();
    Lanes identity = convert(accumulator.identity(), x.elementType()).widenTo(width);
    for (int64_t distance = 1; distance < width; distance *= 2) {
      auto sources = llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) {
        int64_t source = isReverse ? lane + distance : lane - distance;
        return source >= 0 && source < width ? source : width + lane;
      });
      x = accumulator.combine(shuffleLanes(x, identity, sources), x)[0];
    }
    return x;
  }

  void scanRun(Coordinates at, int64_t width, bool isContiguous) {
    LanesList state = read(inits, rankOf(inits[0]) == 0 ? Coordinates() : at);
    for (Lanes &value : state)
      value = value.widenTo(width);
    Lanes next = k.space.emit(at[dim] * run);
    Lanes end = size % run == 0 ? next + run : simd::min(next + run, w.i64(size));
    // The place of `count` elements, of which `step` come before the first in the scan.
    auto placeOf = [&](Lanes step, int64_t count) {
      IndexExpr done = k.space.variable(step, 0, size - count);
      at[dim] = (isReverse ? size - count - done : done) + k.space.lanes(count);
      return at;
    };
    int64_t lanes = std::min(stage.lanes(), k.lanesFor(w.getF32Type()));
    // A loop would take longer than such a row's work.
    bool isShort = isContiguous && run == size && size <= kMostUnrolled;
    if (!isShort && isContiguous && run >= 2 * lanes && mayRegroup()) {
      Lanes limit = next + ((end - next) & -lanes);
      state = w.loop(
          std::exchange(next, limit), limit, lanes, state, [&](Lanes step, ArrayRef<Lanes> before) {
            Coordinates place = placeOf(step, lanes);
            Lanes own = scanLanes(read(inputs, place)[0].widenTo(lanes));
            store(place, accumulator.combine(before, own));
            return accumulator.combine(before, extractLane(own, isReverse ? 0 : lanes - 1));
          });
    }
    auto advance = [&](Lanes step, ArrayRef<Lanes> before) {
      Coordinates place = placeOf(step, 1);
      LanesList after = accumulator.combine(before, read(inputs, place));
      store(place, after);
      return after;
    };
    if (!isShort)
      return void(w.loop(next, end, 1, state, advance));
    for (int64_t step : llvm::seq(size))
      state = advance(w.i64(step), state);
  }

  const Computation &stage;
  KernelBuilder &k;
  simd::Writer &w;
  ValueRange inputs, inits, results;
  Accumulator accumulator;
  Type element;
  int64_t dim, size, run;
  bool isReverse;
  /// Every prefix is a result, so a long sum cannot be taken in blocks. It is carried in f64.
  bool isWidened;
};

} // namespace

void vectorizeScan(const Computation &stage, ScanOp op) {
  ScanWriter(stage, op, kMaxElements).write();
}

void vectorizeScan(const Computation &stage, plan::ScanRunsOp op) {
  ScanWriter(stage, op, op.getRunAttr().getInt()).write();
}

} // namespace mlir::plait
