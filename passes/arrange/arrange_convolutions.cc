// Replaces convolutions by algorithms that take fewer multiplications.
#include "dialects/plan/plan.h"
#include "passes/arrange/rewrites.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_ARRANGECONVOLUTIONS
#include "passes/passes.h.inc"

namespace {

struct ArrangeConvolutions : impl::ArrangeConvolutionsBase<ArrangeConvolutions> {
  using ArrangeConvolutionsBase::ArrangeConvolutionsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, /*threads=*/1);
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([](ConvolutionOp op) {
      storeFeaturesLast(op);
      Value phases = splitIntoPhases(op);
      if (phases && op->hasAttr(plan::kStageAttr))
        markAsStored(phases);
      replaceIfAny(op, phases);
    });
    if (winograd)
      getOperation().walk(
          [&](ConvolutionOp op) { replaceIfAny(op, convolveByWinograd(op, *target)); });
    getOperation().walk(storePadding);
  }
};

} // namespace
} // namespace mlir::plait
