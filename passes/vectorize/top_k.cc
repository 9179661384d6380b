// The first k elements of each row, in one pass. A heap holds the best so far, with the worst of
// them at its root, and a vector of elements that all come after that one is passed over.
#include "passes/vectorize/vectorizers.h"

namespace mlir::plait {
namespace {

/// Of equal keys, the one at the lesser position comes first.
struct Entry {
  Lanes isAfter(const Entry &other) const {
    return lessUnsigned(other.key, key) | ((key == other.key) & (position > other.position));
  }

  Lanes key, position;
};

class TopKWriter {
public:
  TopKWriter(const Computation &stage, plan::TopKOp op)
      : stage(stage), k(stage.k), w(k.w), op(op), dim(op.getDimAttr().getInt()),
        length(shapeOf(op.getInputs()[0])[dim]), kept(shapeOf(op.getResult(0))[dim]),
        keys(k.scratch(sortKeyType(op.getBody()), kept)),
        positions(k.scratch(w.getI64Type(), kept)) {}

  void write() {
    Dims rows(shapeOf(op.getResult(0)));
    rows[dim] = 1;
    k.forUnits(llvm::product_of(rows), [&](const IndexExpr &number) {
      row = simd::unflatten(number, rows);
      w.loop(w.i64(0), w.i64(kept), 1,
             [&](Lanes slot) { put(slot, {w.integer(keys.element, -1), w.i64(INT64_MAX)}); });
      fillHeap();
      emptyHeap();
    });
  }

private:
  Entry get(Lanes slot) { return {simd::loadAt({keys, slot}), simd::loadAt({positions, slot})}; }

  void put(Lanes slot, const Entry &entry) {
    simd::storeAt({keys, slot}, entry.key);
    simd::storeAt({positions, slot}, entry.position);
  }

  Coordinates at(const IndexExpr &position) const {
    Coordinates place = row;
    place[dim] = position;
    return place;
  }

  LanesList elementsAt(const IndexExpr &position) {
    return llvm::map_to_vector<2>(
        op.getInputs(), [&](Value input) { return k.emitter.element(input, {at(position)}); });
  }

  /// Puts `entry` in the place of the root, in a heap of `size` entries.
  void replaceRoot(const Entry &entry, Lanes size) {
    LanesList end = w.loopWhile(
        {w.i64(0), w.i64(1)}, [&](ArrayRef<Lanes> state) { return state[1] < size; },
        [&](ArrayRef<Lanes> state) -> LanesList {
          Lanes hole = state[0], child = state[1];
          Lanes isSecond = get(simd::min(child + 1, size - 1)).isAfter(get(child));
          child = child + convert(isSecond, w.getI64Type(), /*isUnsigned=*/true);
          Entry worse = get(child);
          put(hole, worse);
          Lanes rises = worse.isAfter(entry);
          return {select(rises, child, hole), select(rises, child * 2 + 1, size)};
        });
    put(end[0], entry);
  }

  void fillHeap() {
    int64_t width = std::min(length, 2 * k.lanesFor(w.getI32Type()));
    Memory offered = k.scratch(keys.element, width);
    w.loop(w.i64(0), w.i64(length), width, [&](Lanes fresh) {
      // The last vector steps back over elements that have had their turn.
      Lanes start = simd::min(fresh, w.i64(length - width));
      IndexExpr lanes = k.space.variable(start, 0, length - width) + k.space.lanes(width);
      Lanes vector = emitSortKey(k, op.getBody(), elementsAt(lanes)).widenTo(width);
      auto enters = [&](Lanes key, Lanes position) {
        return any(lessUnsigned(key, get(w.i64(0)).key)) | (position < kept);
      };
      w.when(enters(vector, fresh), [&] {
        simd::storeAt({offered, w.i64(0)}, vector);
        w.loop(fresh, start + width, 1, [&](Lanes position) {
          Entry entry{simd::loadAt({offered, position - start}), position};
          w.when(enters(entry.key, position), [&] { replaceRoot(entry, w.i64(kept)); });
        });
      });
    });
  }

  void emptyHeap() {
    k.space.loop(kept, [&](const IndexExpr &taken) {
      IndexExpr place = kept - 1 - taken;
      LanesList values = elementsAt(k.space.variable(get(w.i64(0)).position, 0, length - 1));
      for (auto [result, value] : llvm::zip_equal(op.getResults(), values))
        stage.store(result, at(place), value);
      Lanes left = k.space.emit(place);
      replaceRoot(get(left), left);
    });
  }

  const Computation &stage;
  KernelBuilder &k;
  simd::Writer &w;
  plan::TopKOp op;
  int64_t dim, length, kept;
  Memory keys, positions;
  Coordinates row;
};

} // namespace

void vectorizeTopK(const Computation &stage, plan::TopKOp op) { TopKWriter(stage, op).write(); }

} // namespace mlir::plait
