// Reductions, scatters and products that have little or nothing to combine.
#include "passes/simplify/rules.h"

namespace mlir::plait::simplify {
namespace {

Replacement reduceNothing(Operation *op, GraphBuilder &b) {
  auto window = dyn_cast<ReduceWindowOp>(op);
  if (countOf(op->getOperand(0)) > 0 && !(window && llvm::is_contained(window.getSizes(), 0)))
    return {};
  SmallVector<Value> results;
  for (Value init : op->getOperands().take_back(op->getNumResults()))
    results.push_back(b.broadcast(init, shapeOf(op->getResult(0))));
  return {results};
}

Replacement scatterNothing(ScatterOp op, GraphBuilder &) {
  return countOf(op.getUpdates()[0]) == 0 ? Replacement(op.getInputs()) : Replacement();
}

/// One block that is known to be in bounds is an update, which is simpler to fuse and to split.
Replacement scatterOneBlock(ScatterOp op, GraphBuilder &b) {
  Value table = op.getInputs()[0], update = op.getUpdates()[0];
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  bool overwrites =
      op.getBody().front().getTerminator()->getOperand(0) == op.getBody().getArgument(1);
  if (op.getNumResults() > 1 || !op.getBatch().empty() || (!combiner && !overwrites))
    return {};
  Dims starts(rankOf(table), 0);
  for (auto [index, dim] : llvm::zip_equal(op.getIndices(), op.getDims())) {
    double start = splatNumberOf(index).value_or(-1);
    if (start < 0 || start > static_cast<double>(shapeOf(table)[dim] - shapeOf(update)[dim]))
      return {};
    starts[dim] = static_cast<int64_t>(start);
  }
  SmallVector<Value> places =
      llvm::map_to_vector(starts, [&](int64_t start) { return b.integer(b.getI64Type(), start); });
  if (combiner)
    update = b.binary(*combiner, DynamicSliceOp::create(b, table, places, shapeOf(update)), update);
  return DynamicUpdateOp::create(b, table, update, places).getResult();
}

/// An empty image is different: its padding still meets the weights, which may be infinite.
Replacement multiplyNothing(Operation *op, GraphBuilder &b) {
  return countOf(op->getOperand(1)) == 0 ? splatNumber(b, op->getResult(0).getType(), 0)
                                         : Replacement();
}

Replacement outerProduct(DotOp op, GraphBuilder &b) {
  if (!op.getLhsContracted().empty())
    return {};
  auto spread = [&](Value x, ArrayRef<int64_t> batch, int64_t firstFree) {
    Dims dims(rankOf(x));
    for (auto [place, dim] : llvm::enumerate(batch))
      dims[dim] = static_cast<int64_t>(place);
    for (int64_t dim : otherDims(rankOf(x), batch))
      dims[dim] = firstFree++;
    return b.broadcast(b.convert(x, elementOf(op)), shapeOf(op), dims);
  };
  Value lhs = spread(op.getLhs(), op.getLhsBatch(), std::ssize(op.getLhsBatch()));
  return b.mul(lhs, spread(op.getRhs(), op.getRhsBatch(), rankOf(op.getLhs())));
}

} // namespace

void addReductionRules(RuleTable &table) {
  table.addForEach<ReduceOp, ReduceWindowOp>(reduceNothing);
  table.add(scatterNothing);
  table.add(scatterOneBlock);
  table.addForEach<DotOp, ConvolutionOp>(multiplyNothing);
  table.add(outerProduct);
}

} // namespace mlir::plait::simplify
