// Running reductions: in order along their dimension, and vectorized across the ones after it.
#include "passes/vectorize/loop_nest.h"

namespace mlir::plait {

void vectorizeScan(const Computation &stage, ScanOp op) {
  KernelBuilder &k = stage.k;
  Dims others(shapeOf(op.getResult(0)));
  size_t dim = op.getDim();
  int64_t length = std::exchange(others[dim], 1),
          run = llvm::product_of(ArrayRef(others).drop_front(dim));
  Accumulator accumulator(k.emitter, op.getBody());
  // Every prefix is a result, so a long sum cannot be taken in blocks. It is carried in f64.
  bool isWidened = accumulator.combiner() == BinaryKind::Add &&
                   isLongSum(elementOf(op.getResult(0)), length, kReductionBlock / 4);
  auto read = [&](ValueRange tensors, const Index &index) {
    LanesList values = accumulator.read(tensors, index);
    return isWidened ? LanesList{convert(values[0], k.w.getF64Type())} : values;
  };
  auto finish = [&](ArrayRef<Lanes> state) {
    return accumulator.finish(
        isWidened ? ArrayRef(convert(state[0], arithmeticType(elementOf(op.getResult(0)))))
                  : state);
  };
  Vectors vectors{run, std::min(run, 2 * stage.lanes())};
  forEachVector(k, {0, llvm::product_of(others)}, vectors, /*mayRepeat=*/true,
                [&](const IndexExpr &position) {
                  Index index{simd::unflatten(position, others)};
                  LanesList inits = read(op.getInits(), {});
                  for (Lanes &init : inits)
                    init = init.widenTo(position.width());
                  k.space.loop(length, inits, [&](const IndexExpr &step, ArrayRef<Lanes> state) {
                    index.coordinates[dim] = op.getReverse() ? length - 1 - step : step;
                    LanesList next = accumulator.combine(state, read(op.getInputs(), index));
                    LanesList values = finish(next);
                    for (auto [result, value] : llvm::zip_equal(op.getResults(), values))
                      stage.store(result, index.coordinates, value);
                    return next;
                  });
                });
}

} // namespace mlir::plait
