// Lets a profile see inside native loops.
#include "dialects/plan/plan.h"
#include "passes/passes.h"
#include "plait/abi.h"

namespace mlir::plait {
#define GEN_PASS_DEF_MARKSTEPS
#include "passes/passes.h.inc"

namespace {

void markSteps(plan::ProgramOp program) {
  auto routines = llvm::to_vector(program.getOps<plan::RoutineOp>());
  uint64_t number = routines.size();
  for (auto [loopName, loop] : plan::findNativeLoops(program->getParentOp())) {
    if (!program->isAncestor(loop))
      continue;
    loop.walk([&](Operation *step) {
      StringRef name =
          TypeSwitch<Operation *, StringRef>(step)
              .Case([](plan::LaunchOp op) { return op.getKernel(); })
              .Case([&](plan::InvokeOp op) { return routines[op.getRoutine()].getCallee(); })
              .Case([](plan::CopyOp op) { return op.getMaySwap() ? "" : "copy"; })
              .Default(StringRef());
      if (name.empty())
        return;
      auto flops = step->getAttrOfType<FloatAttr>(plan::kFlopsAttr);
      double sizes[] = {flops ? flops.getValueAsDouble() : 0, 0};
      step->getAttrDictionary().walk([&](plan::BufferAttr buffer) {
        sizes[1] += static_cast<double>(bytesOf(buffer.getTensor()));
      });
      ImplicitLocOpBuilder b(step->getLoc(), step);
      plan::InvokeOp::create(b, number++, b.getArrayAttr({}), b.getArrayAttr({}));
      b.setInsertionPointToEnd(program.getBody());
      plan::RoutineOp::create(b, (PLAIT_MARK_PREFIX + name).str(), sizes,
                              b.getFunctionType({}, {}));
    });
  }
}

struct MarkSteps : impl::MarkStepsBase<MarkSteps> {
  void runOnOperation() override {
    llvm::for_each(getOperation().getOps<plan::ProgramOp>(), markSteps);
  }
};

} // namespace
} // namespace mlir::plait
