#include "dialects/autodiff/backward.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::plait::autodiff {

bool Backward::passesGradient(Operation *op) const {
  auto isWanted = [&](Value value) { return wanted.contains(value); };
  return !isa<StopOp>(op) &&
         (llvm::any_of(op->getOperands(), isWanted) || llvm::any_of(capturesOf(op), isWanted));
}

void Backward::spreadWants(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (!passesGradient(op))
      continue;
    for (Value result : op->getResults())
      if (isa<FloatType>(getElementTypeOrSelf(result)))
        want(result);
  }
}

LogicalResult Backward::sweep(ArrayRef<Operation *> ops) {
  spreadWants(ops);
  for (Operation *op : llvm::reverse(ops)) {
    if (llvm::none_of(op->getResults(), [&](Value x) { return hasGradient(x) && wants(x); }))
      continue;
    // A variable's own op matters only if it uses another variable.
    if (!passesGradient(op))
      continue;
    setLoc(op->getLoc());
    if (auto rule = dyn_cast<Differentiable>(op))
      rule.emitGradient(*this);
    else
      refuse(op, "it has no gradient rule");
    if (hasFailed)
      return failure();
  }
  return success();
}

Value Backward::gradientOf(Value value) {
  Value gradient = gradients.lookup(value);
  return gradient ? gradient : zerosLike(value);
}

void Backward::contribute(Value value, function_ref<Value()> term) {
  if (!wants(value))
    return;
  Value fresh = term();
  setGradient(value, hasGradient(value) ? add(gradientOf(value), fresh) : fresh);
}

void Backward::refuse(Operation *op, const Twine &reason) {
  mlir::emitError(op->getLoc()) << "cannot differentiate " << op->getName().stripDialect() << ": "
                                << reason;
  hasFailed = true;
}

SmallVector<Value> capturesOf(Operation *op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  return llvm::to_vector(captures);
}

} // namespace mlir::plait::autodiff
