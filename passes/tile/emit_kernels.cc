// Turns each plan.kernel into a function with the runtime's kernel ABI.
#include "dialects/plan/attention.h"
#include "passes/fuse/cost.h"
#include "passes/passes.h"
#include "passes/tile/loop_nest.h"
#include "passes/tile/stage_writers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::plait {
#define GEN_PASS_DEF_EMITKERNELS
#include "passes/passes.h.inc"

namespace {

/// Stores all of `part` into `result`, starting at `start`.
void emitPart(KernelWriter &k, ArrayRef<Operation *> stage, Value part, Value result,
              const Coordinates &start) {
  emitElementLoops(k, stage, part, {0, countOf(part)}, [&](Coordinates at, ArrayRef<Lanes> values) {
    for (auto [coordinate, offset] : llvm::zip_equal(at, start))
      coordinate = coordinate + offset;
    k.store(result, {at}, values[0]);
  });
}

void emitUpdate(KernelWriter &k, ArrayRef<Operation *> stage, DynamicUpdateOp op) {
  Coordinates start;
  for (auto [index, size, whole] :
       llvm::zip_equal(op.getStarts(), shapeOf(op.getUpdate()), shapeOf(op)))
    start.push_back(k.emitter.position(index, {}, 0, whole - size));
  emitPart(k, stage, op.getUpdate(), op, start);
}

void emitParts(KernelWriter &k, ArrayRef<Operation *> stage, ConcatenateOp op) {
  Coordinates start(rankOf(op));
  for (Value input : op.getInputs()) {
    emitPart(k, stage, input, op, start);
    start[op.getDim()] = start[op.getDim()] + shapeOf(input)[op.getDim()];
  }
}

void emitStage(KernelWriter &k, ArrayRef<Operation *> stage, const Span &span) {
  Operation *root = stage.back();
  for (Operation *op : stage)
    if (op->hasAttr(plan::kTilingAttr))
      return emitProduct(k, stage, cast<IsProduct>(op), span);
  if (plan::isAttention(root))
    return emitAttention(k, root);
  if (auto op = dyn_cast<SortOp>(root))
    return emitSort(k, op);
  if (auto op = dyn_cast<ScanOp>(root))
    return emitScan(k, stage, op);
  if (auto op = dyn_cast<ScatterOp>(root))
    return emitScatter(k, stage, op);
  if (auto op = dyn_cast<DynamicUpdateOp>(root))
    return emitUpdate(k, stage, op);
  if (isStoredByParts(root))
    return emitParts(k, stage, cast<ConcatenateOp>(root));
  if (isLongReduction(root) && emitRowReduction(k, stage, cast<ReduceOp>(root), span))
    return;
  emitElementLoops(k, stage, root->getResults(), span,
                   [&](const Coordinates &at, ArrayRef<Lanes> values) {
                     for (auto [result, value] : llvm::zip_equal(root->getResults(), values))
                       k.store(result, {at}, value);
                   });
}

void emitKernel(plan::KernelOp kernel, const simd::Cpu &cpu) {
  KernelWriter k(kernel, cpu);
  k.forEachStage([&](ArrayRef<Operation *> stage, const Span &span) { emitStage(k, stage, span); });
}

struct EmitKernels : impl::EmitKernelsBase<EmitKernels> {
  using EmitKernelsBase::EmitKernelsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, threads);
    if (failed(target))
      return signalPassFailure();
    for (auto kernel : llvm::to_vector(getOperation().getOps<plan::KernelOp>())) {
      for (Operation &op : kernel.getBody().front())
        if (op.hasAttr(plan::kTilingAttr) &&
            !op.hasAttrOfType<plan::TilingAttr>(plan::kTilingAttr)) {
          emitError(op.getLoc(), "this product has no tiling; run plait-tile-products first");
          return signalPassFailure();
        }
      emitKernel(kernel, *target);
      kernel.erase();
    }
  }
};

} // namespace
} // namespace mlir::plait
