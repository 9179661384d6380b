// Merging sorted runs in pairs. The result of each pair is cut into parts that threads can share.
#include "passes/vectorize/vectorizers.h"

namespace mlir::plait {

void vectorizeMerge(const Computation &stage, plan::MergeRunsOp op) {
  // Long enough to hide the bisection.
  constexpr int64_t kPart = 4096;
  KernelBuilder &k = stage.k;
  simd::Writer &w = k.w;
  Dims units(shapeOf(op.getResult(0)));
  int64_t dim = op.getDimAttr().getInt(), size = units[dim], run = op.getRunAttr().getInt();
  int64_t parts = llvm::divideCeilSigned(2 * run, kPart);
  units[dim] = llvm::divideCeilSigned(size, 2 * run) * parts;
  k.forUnits(llvm::product_of(units), [&](const IndexExpr &unit) {
    Coordinates row = simd::unflatten(unit, units);
    auto at = [&](Lanes position) {
      Coordinates place = row;
      place[dim] = k.space.variable(simd::min(position, w.i64(size - 1)), 0, size - 1);
      return place;
    };
    auto elementsAt = [&](Lanes position) {
      Index index{at(position)};
      return llvm::map_to_vector<2>(op.getInputs(),
                                    [&](Value input) { return k.emitter.element(input, index); });
    };
    auto precedes = [&](const LanesList &x, const LanesList &y) {
      return lessUnsigned(emitSortKey(k, op.getBody(), x), emitSortKey(k, op.getBody(), y));
    };
    Lanes low = k.space.emit(row[dim] / parts * (2 * run)),
          middle = simd::min(low + run, w.i64(size)), high = simd::min(middle + run, w.i64(size));
    Lanes begin = simd::min(low + k.space.emit(row[dim] % parts * kPart), high);

    // If the parts before this one take the left run up to `left`, they take the right up to here.
    auto rightFor = [&](Lanes left) { return middle + begin - left; };
    Lanes left = w.loopWhile(
        {simd::max(low, begin - (high - middle)), simd::min(begin, middle)},
        [&](ArrayRef<Lanes> range) { return range[0] < range[1]; },
        [&](ArrayRef<Lanes> range) -> LanesList {
          Lanes guess = (range[0] + range[1]) >> 1;
          Lanes isEnough = precedes(elementsAt(rightFor(guess) - 1), elementsAt(guess));
          return {select(isEnough, range[0], guess + 1), select(isEnough, guess, range[1])};
        })[0];

    w.loop(begin, simd::min(begin + kPart, high), 1, {left, rightFor(left)},
           [&](Lanes out, ArrayRef<Lanes> next) -> LanesList {
             Lanes isRightFirst = precedes(elementsAt(next[1]), elementsAt(next[0]));
             // Arithmetic, since LLVM would turn a choice into a branch that is never predicted.
             Lanes takesRight = convert((next[1] < high) & ((next[0] >= middle) | isRightFirst),
                                        w.getI64Type(), /*isUnsigned=*/true);
             LanesList taken = elementsAt(next[0] + takesRight * (next[1] - next[0]));
             for (auto [result, value] : llvm::zip_equal(op.getResults(), taken))
               stage.store(result, at(out), value);
             return {next[0] + (takesRight ^ 1), next[1] + takesRight};
           });
  });
}

} // namespace mlir::plait
