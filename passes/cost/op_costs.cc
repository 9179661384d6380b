#include "passes/cost/op_costs.h"

#include "dialects/plan/attention.h"

#include <cmath>

namespace mlir::plait {
namespace {

// Rough counts for AVX2.
constexpr double kDivision = 5, kTranscendental = 20;

double sizeOf(Value tensor) { return static_cast<double>(countOf(tensor)); }

/// How many terms one element of the result combines.
double termsOf(Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return static_cast<double>(
        llvm::product_of(pick(shapeOf(op->getOperand(0)), reduce.getDims())));
  if (auto window = dyn_cast<ReduceWindowOp>(op))
    return static_cast<double>(llvm::product_of(window.getSizes()));
  if (auto product = dyn_cast<IsProduct>(op))
    return static_cast<double>(llvm::product_of(product.getProduct().depth));
  return 1;
}

} // namespace

bool isFree(Operation *op) { return op->hasTrait<View>() || isa<ConstantOp, IotaOp>(op); }

double elementCost(Operation *op) {
  if (isFree(op))
    return 0;
  if (auto unary = dyn_cast<UnaryOp>(op))
    return unary.getKind() < UnaryKind::Sqrt   ? 1
           : unary.getKind() < UnaryKind::Cbrt ? 2 * kDivision
                                               : kTranscendental;
  if (auto binary = dyn_cast<BinaryOp>(op)) {
    if (binary.getKind() < BinaryKind::Div || binary.getKind() > BinaryKind::Atan2)
      return 1;
    return binary.getKind() == BinaryKind::Div && isa<FloatType>(elementOf(binary))
               ? kDivision
               : 2 * kTranscendental;
  }
  if (auto sort = dyn_cast<SortOp>(op)) // Scalar code, hence the factor.
    return 40 * std::log2(2 + shapeOf(sort.getResult(0))[sort.getDim()]);
  if (plan::isAttention(op))
    return plan::Attention(op).countMultiplyAdds() / sizeOf(op->getResult(0));
  if (isa<ScanOp, GatherOp>(op))
    return 4;
  return termsOf(op) *
         (op->getNumRegions() == 0
              ? 1
              : static_cast<double>(op->getRegion(0).front().getOperations().size() - 1));
}

double readsPerElement(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (rankOf(operand.get()) == 0)
    return 1;
  if (isa<ScatterOp, DynamicUpdateOp, ConcatenateOp>(op) || plan::isAttention(op))
    return sizeOf(operand.get()) / std::max(sizeOf(op->getResult(0)), 1.0);
  return termsOf(op);
}

double stageWork(ArrayRef<Operation *> stage) {
  DenseMap<Operation *, double> evaluated{{stage.back(), sizeOf(stage.back()->getResult(0))}};
  // An update in place touches only what it updates.
  bool isInPlace = isa<ScatterOp, DynamicUpdateOp>(stage.back());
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

bool isLongReduction(Operation *op) { return isa<ReduceOp>(op) && termsOf(op) > 9; }

bool isStoredByParts(Operation *op) {
  return isa<ConcatenateOp>(op) && (countOf(op->getResult(0)) > 16 || op->getNumOperands() > 16);
}

} // namespace mlir::plait
