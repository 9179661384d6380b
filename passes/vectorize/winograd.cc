// Winograd's transforms. Each patch is read once, and transformed in registers.
#include "passes/vectorize/loop_nest.h"

#include <numeric>

namespace mlir::plait {
namespace {

Lanes weightedSum(ArrayRef<double> weights, ArrayRef<Lanes> terms) {
  Lanes sum;
  for (auto [weight, term] : llvm::zip_equal(weights, terms)) {
    if (weight == 0)
      continue;
    Lanes scaled = std::abs(weight) == 1 ? term : term * std::abs(weight);
    if (sum)
      sum = weight > 0 ? sum + scaled : sum - scaled;
    else
      sum = weight > 0 ? scaled : -scaled;
  }
  return sum ? sum : terms[0].constant(0);
}

} // namespace

void vectorizeWinogradTransform(const Computation &stage, plan::WinogradTransformOp op) {
  KernelBuilder &k = stage.k;
  int64_t down = op.getDims()[0], across = op.getDims()[1];
  Dims patches(shapeOf(op));
  int64_t from = shapeOf(op.getOperand())[down], to = patches[down];
  patches[down] = patches[across] = 1;
  auto weightsOf = [&](int64_t i) { return op.getMatrix().slice(i * from, from); };

  int64_t run = patches.back(), width = std::min(run, k.lanesFor(elementOf(op)));
  Vectors vectors{.run = run, .width = width, .alignment = std::gcd(run, width)};
  Span span{stage.span.first / (to * to), stage.span.count / (to * to)};
  forEachVector(k, span, vectors, /*mayRepeat=*/true, [&](const IndexExpr &position) {
    Coordinates at = simd::unflatten(position, patches);
    auto placeOf = [&](int64_t i, int64_t j) {
      at[down] = i;
      at[across] = j;
      return at;
    };
    SmallVector<LanesList> rows(to);
    for (int64_t j : llvm::seq(from)) {
      LanesList column;
      for (int64_t i : llvm::seq(from))
        column.push_back(k.emitter.element(op.getOperand(), {placeOf(i, j)}));
      for (int64_t i : llvm::seq(to))
        rows[i].push_back(weightedSum(weightsOf(i), column));
    }
    for (int64_t i : llvm::seq(to))
      for (int64_t j : llvm::seq(to))
        stage.store(op, placeOf(i, j), weightedSum(weightsOf(j), rows[i]));
  });
}

} // namespace mlir::plait
