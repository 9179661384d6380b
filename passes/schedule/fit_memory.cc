// Makes each function fit its memory limit, or says what stands in the way.
#include "passes/passes.h"
#include "passes/schedule/eviction.h"

namespace mlir::plait {
#define GEN_PASS_DEF_FITMEMORY
#include "passes/passes.h.inc"

namespace {

/// No plan takes more than if no two tensors shared any memory, and each were copied once.
double boundMemory(func::FuncOp function) {
  double bytes = 0;
  auto add = [&](TypeRange types) {
    for (Type type : types)
      bytes += isGraphTensor(type) ? 2 * static_cast<double>(bytesOf(type) + 64) : 0;
  };
  add(function.getArgumentTypes());
  add(function.getResultTypes());
  function.getBody().walk([&](Operation *op) { add(op->getResultTypes()); });
  return bytes;
}

struct FitMemory : impl::FitMemoryBase<FitMemory> {
  using Base::Base;

  LogicalResult fit(func::FuncOp function) {
    MeshModel model(getOperation());
    int64_t limit = resolveLimit(memoryLimit, processMemory, model);
    if (boundMemory(function) <= static_cast<double>(limit))
      return success();
    if (failed(prepareForStorage(function)))
      return failure();
    SymbolTable kernels(getOperation());
    OwningOpRef<func::FuncOp> trial = function.clone();
    MemoryUse use = fitMemory(*trial, kernels, model, limit).use;
    if (use.total() <= limit)
      function.getBody().takeBody(trial->getBody());
    // A plan that is too large for this machine either way may be meant for another.
    else if (memoryLimit > 0)
      return emitError(function.getLoc()) << "the program does not fit the memory limit of "
                                          << limit << " bytes. It needs " << use.describe();
    return success();
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal() && failed(fit(function)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
