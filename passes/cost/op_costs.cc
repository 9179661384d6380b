#include "passes/cost/op_costs.h"

#include "passes/cost/cost_model.h"

#include <cmath>

namespace mlir::plait {
namespace {

double sizeOf(Value tensor) { return static_cast<double>(countOf(tensor)); }

} // namespace

bool isFree(Operation *op) { return op->hasTrait<View>() || op->getNumOperands() == 0; }

double elementCost(Operation *op) {
  auto fusible = dyn_cast<IsFusible>(op);
  return fusible ? fusible.countInstructions() : 1;
}

double readsPerElement(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (rankOf(operand.get()) == 0)
    return 1;
  if (op->hasTrait<ReadsOnce>())
    return sizeOf(operand.get()) / std::max(sizeOf(op->getResult(0)), 1.0);
  return cast<IsFusible>(op).countTerms();
}

double stageWork(ArrayRef<Operation *> stage) {
  DenseMap<Operation *, double> evaluated{{stage.back(), sizeOf(stage.back()->getResult(0))}};
  // An update in place touches only what it updates.
  bool isInPlace = stage.back()->hasTrait<Update>();
  double work = 0;
  for (Operation *op : llvm::reverse(stage)) {
    double count = evaluated.lookup(op);
    if (op != stage.back() || !isInPlace)
      work += count * (elementCost(op) + (op == stage.back() ? 2 : 0));
    // Register tiles read their operands about once.
    bool isTiled = wantsTiles(op);
    for (OpOperand &operand : op->getOpOperands()) {
      double reads = isTiled ? sizeOf(operand.get()) : count * readsPerElement(operand);
      if (op == stage.back() && isInPlace && operand.getOperandNumber() < op->getNumResults())
        continue;
      if (rankOf(operand.get()) == 0)
        reads = 1;
      double &known = evaluated[operand.get().getDefiningOp()];
      known = std::max(known, reads);
      work += isFree(op) ? 0 : reads / 2;
    }
  }
  return work;
}

bool wantsTiles(Operation *op) {
  auto productOp = dyn_cast<IsProduct>(op);
  if (!productOp || elementOf(op->getResult(0)).getIntOrFloatBitWidth() < 8)
    return false;
  Product product = productOp.getProduct();
  int64_t columns = llvm::product_of(product.columns), depth = llvm::product_of(product.depth);
  if (depth < 2 || countOf(op->getResult(0)) == 0)
    return false;
  // With one column, a convolution is depthwise: its formula is vectorized across the groups.
  if (isa<ConvolutionOp>(op))
    return columns > 2 || llvm::product_of(product.batch) == 1;
  return columns > 1 || depth >= 8;
}

bool isLongReduction(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && CostModel::generic().gainsFromFolding(reduce.countTerms());
}

// By its formula, each vector would test which input it lies in. A loop for each input costs more
// than that only if it has no whole vectors to work on.
bool isStoredByParts(Operation *op) {
  int64_t few = 2 * CostModel::generic().lanes();
  if (auto pad = dyn_cast<PadOp>(op); pad && rankOf(pad) > 0) {
    auto isPositive = [](int64_t n) { return n > 0; };
    auto edges = llvm::concat<const int64_t>(pad.getLow(), pad.getHigh());
    return shapeOf(pad.getOperand()).back() > few && countOf(pad) > few * few * few &&
           pad.getLow().back() + pad.getHigh().back() > 0 &&
           llvm::none_of(pad.getInterior(), isPositive) &&
           llvm::none_of(edges, [](int64_t n) { return n < 0; });
  }
  return isa<ConcatenateOp>(op) && (countOf(op->getResult(0)) > few || op->getNumOperands() > few);
}

} // namespace mlir::plait
