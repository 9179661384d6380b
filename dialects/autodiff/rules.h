// The gradient rules. Each family's are in dialects/plait/ops/<family>_gradient.cc.
#ifndef PLAIT_DIALECTS_AUTODIFF_RULES_H
#define PLAIT_DIALECTS_AUTODIFF_RULES_H

#include "dialects/autodiff/backward.h"

namespace mlir::plait::autodiff {

template <auto rule,
          typename Op = typename llvm::function_traits<decltype(rule)>::template arg_t<0>>
struct RuleModel : Differentiable::ExternalModel<RuleModel<rule, Op>, Op> {
  void emitGradient(Operation *op, Backward &backward) const { rule(cast<Op>(op), backward); }
  static void attach(MLIRContext &context) { Op::template attachInterface<RuleModel>(context); }
};

/// Each rule is a `void rule(SomeOp, Backward &)`.
template <auto... rules>
void attachRules(MLIRContext &context) {
  (RuleModel<rules>::attach(context), ...);
}

void attachPointwiseRules(MLIRContext &context);
void attachViewRules(MLIRContext &context);
void attachJoinRules(MLIRContext &context);
void attachIndexingRules(MLIRContext &context);
void attachReductionRules(MLIRContext &context);
void attachProductRules(MLIRContext &context);
void attachControlRules(MLIRContext &context);
void attachLibraryRules(MLIRContext &context);
void attachCompositeRules(MLIRContext &context);

/// `g` times the derivative of z = kind(x, y) by x if `side` is 0, else by y.
Value emitPartial(Backward &b, BinaryKind kind, int side, Value x, Value y, Value z, Value g);

/// Combines `updates` into `table` as plait.scatter does.
Value emitScatter(Backward &b, BinaryKind combiner, Value table, ValueRange indices, Value updates,
                  ArrayRef<int64_t> dims, ArrayRef<int64_t> batch);

/// The reversed window that slides over the results of `window`, once for each input element.
WindowDim transposeWindow(const WindowDim &window, int64_t inputSize, int64_t resultSize);

/// For each element of `factors`, the product of the others in its group. `combine` reduces a
/// tensor like `factors` over each group, and gives every element its group's result.
Value emitCofactors(Backward &b, Value factors, function_ref<Value(BinaryKind, Value)> combine);

} // namespace mlir::plait::autodiff

#endif
