// Rewrites a function over whole tensors into the one that each device runs on its shards.
#include "passes/passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::plait {
#define GEN_PASS_DEF_PARTITION
#include "passes/passes.h.inc"

namespace {

struct Partition : impl::PartitionBase<Partition> {
  using Base::Base;

  void runOnOperation() override {
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createChoosePlacements({strict}));
    passes.addPass(createInsertReshards({recordReasons}));
    passes.addPass(createLowerShards());
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
