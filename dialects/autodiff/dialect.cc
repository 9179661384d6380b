#include "dialects/autodiff/rules.h"

#include "dialects/autodiff/dialect.cc.inc"
#include "dialects/autodiff/interfaces.cc.inc"
#define GET_OP_CLASSES
#include "dialects/autodiff/ops.cc.inc"

namespace mlir::plait::autodiff {
namespace {

template <typename Op>
void passThrough(Op op, Backward &b) {
  b.contribute(op.getOperand(), [&] { return b.gradientOf(op); });
}

// Sharding the gradient like the value keeps the backward pass split as the forward one is.
void shardGradient(ShardOp op, Backward &b) {
  b.contribute(op.getOperand(),
               [&]() -> Value { return ShardOp::create(b, b.gradientOf(op), op.getSharding()); });
}

} // namespace

void AutodiffDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/autodiff/ops.cc.inc"
      >();
  MLIRContext &context = *getContext();
  attachRules<passThrough<VariableOp>, passThrough<KnownOp>, shardGradient>(context);
  for (auto attach : {attachPointwiseRules, attachViewRules, attachJoinRules, attachIndexingRules,
                      attachReductionRules, attachProductRules, attachControlRules,
                      attachLibraryRules, attachCompositeRules})
    attach(context);
}

LogicalResult GradientOp::verify() {
  ShapeRule rule(*this);
  if (rankOf(getObjective()) != 0 || !isa<FloatType>(elementOf(getObjective())))
    return rule.error("the objective must be a float scalar, not ", getObjective().getType());
  for (Value variable : getVariables())
    if (!isa<FloatType>(elementOf(variable)) || variable.getParentBlock() != (*this)->getBlock())
      return rule.error("each variable must be a float tensor that is defined in the same block");
  return success(rule.require(llvm::equal(getVariables().getTypes(), getResultTypes()),
                              "the results must have the variables' types"));
}

} // namespace mlir::plait::autodiff
