// Reverse-mode differentiation. Each gradient is expanded where it stands, so it shares the forward
// values with the rest of the program, and a later gradient can differentiate it in turn.
#include "dialects/autodiff/composites.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_DIFFERENTIATE
#include "passes/passes.h.inc"

namespace {

using namespace autodiff;

/// The sharding that `value` was given by the user, if any.
sharding::SpecAttr givenSharding(Value value) {
  while (auto variable = value.getDefiningOp<VariableOp>())
    value = variable.getOperand();
  if (auto shard = value.getDefiningOp<ShardOp>())
    return shard.getSharding();
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  if (!function)
    return {};
  return function.getArgAttrOfType<sharding::SpecAttr>(argument.getArgNumber(), kShardingAttr);
}

LogicalResult expand(GradientOp op) {
  auto forward = llvm::to_vector(
      llvm::make_pointer_range(llvm::make_range(op->getBlock()->begin(), op->getIterator())));
  Backward b{GraphBuilder(op)};
  for (Value variable : op.getVariables())
    b.want(variable);
  b.setGradient(op.getObjective(), b.constantLike(op.getObjective(), 1));
  SmallVector<Value> variables(op.getVariables()), gradients;
  if (failed(b.sweep(forward)))
    return failure();
  b.setLoc(op.getLoc());
  // With the gradient sharded like its variable, an update keeps the variable's sharding.
  for (Value variable : variables) {
    gradients.push_back(b.gradientOf(variable));
    if (sharding::SpecAttr spec = givenSharding(variable))
      gradients.back() = ShardOp::create(b, gradients.back(), spec);
  }
  op->replaceAllUsesWith(gradients);
  op.erase();
  return success();
}

void eraseMarker(Operation *marker) {
  Value replacement = marker->getOperands().back();
  if (auto known = dyn_cast<KnownOp>(marker))
    known.getOperand().replaceUsesWithIf(replacement, [&](OpOperand &use) {
      Operation *user = marker->getBlock()->findAncestorOpInBlock(*use.getOwner());
      return user && marker->isBeforeInBlock(user);
    });
  marker->getResult(0).replaceAllUsesWith(replacement);
  marker->erase();
}

struct Differentiate : impl::DifferentiateBase<Differentiate> {
  void runOnOperation() override {
    getOperation().walk(convertFactors);
    SmallVector<GradientOp> requests;
    getOperation().walk([&](GradientOp op) { requests.push_back(op); });
    for (GradientOp op : requests)
      if (failed(expand(op)))
        return signalPassFailure();
    getOperation().walk([](Operation *op) {
      if (isa<VariableOp, StopOp, KnownOp>(op))
        eraseMarker(op);
      else if (auto composite = dyn_cast<CompositeOp>(op))
        expandComposite(composite);
    });
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function.getBody())
        eraseDeadOps(block);
  }
};

} // namespace
} // namespace mlir::plait
