#include "passes/import/constants.h"

#include "passes/import/tensor.h"
#include "passes/interpret/interpreter.h"

namespace mlir::plait::importer {
namespace {

/// Far above what any computation of a shape needs.
constexpr int64_t kMaxEvaluatedElements = 1 << 12;

} // namespace

Value skipBarrier(Value value) {
  auto barrier = value.getDefiningOp<BarrierOp>();
  return barrier ? barrier.getOperand(cast<OpResult>(value).getResultNumber()) : value;
}

DenseElementsAttr ConstantEvaluator::evaluate(Value value) {
  // A body that is not yet in the function may be dropped, and its values' addresses used again.
  DenseMap<Value, reference::Literal> passing;
  auto tableOf = [&](Value x) -> auto & {
    return isInFunction(x.getParentBlock()) ? lasting : passing;
  };
  auto isKnown = [&](Value x) { return tableOf(x).contains(x); };
  for (SmallVector<Value> stack{value}; !stack.empty();) {
    if (isKnown(stack.back())) {
      stack.pop_back();
      continue;
    }
    Operation *op = stack.back().getDefiningOp();
    if (Value source = skipBarrier(stack.back()); source != stack.back()) {
      if (isKnown(source))
        tableOf(stack.back())
            .try_emplace(stack.back(), reference::Literal(tableOf(source).at(source)));
      else
        stack.push_back(source);
      continue;
    }
    if (!op || countOf(stack.back()) > kMaxEvaluatedElements || isa<ReduceWindowOp>(op) ||
        !(isa<ShardOp>(op) || (isa<PlaitDialect>(op->getDialect()) && reference::canEvaluate(op))))
      return nullptr;
    if (!llvm::all_of(op->getOperands(), isKnown)) {
      llvm::append_range(stack, op->getOperands());
      continue;
    }
    reference::Literals values =
        llvm::map_to_vector<1>(op->getOperands(), [&](Value x) { return tableOf(x).at(x); });
    if (!isa<ShardOp>(op))
      values = reference::evaluate(op, values);
    for (auto [result, literal] : llvm::zip_equal(op->getResults(), values))
      tableOf(result).try_emplace(result, literal);
  }
  return tableOf(value).at(value).toAttribute();
}

} // namespace mlir::plait::importer
