// Replaces each block op by loops of loads, arithmetic and stores on vectors.
#include "passes/cost/op_costs.h"
#include "passes/kernel/ranges.h"
#include "passes/passes.h"
#include "passes/vectorize/loop_nest.h"

namespace mlir::plait {
#define GEN_PASS_DEF_VECTORIZE
#include "passes/passes.h.inc"

namespace {

void storePart(const Computation &stage, Value part, const Coordinates &start) {
  emitElementLoops(stage, part, {0, countOf(part)}, start);
}

void vectorizeUpdate(const Computation &stage, DynamicUpdateOp op) {
  Coordinates start;
  for (auto [index, size, whole] :
       llvm::zip_equal(op.getStarts(), shapeOf(op.getUpdate()), shapeOf(op)))
    start.push_back(stage.k.emitter.position(index, {}, 0, whole - size));
  storePart(stage, op.getUpdate(), start);
}

void vectorizeParts(const Computation &stage, ConcatenateOp op) {
  Coordinates start(rankOf(op));
  for (Value input : op.getInputs()) {
    storePart(stage, input, start);
    start[op.getDim()] = start[op.getDim()] + shapeOf(input)[op.getDim()];
  }
}

/// The operand, and then a slab of the fill on each side of it.
void vectorizeParts(const Computation &stage, PadOp op) {
  Coordinates start(op.getLow().begin(), op.getLow().end());
  storePart(stage, op.getOperand(), start);
  Dims inner(shapeOf(op.getOperand()));
  for (int64_t dim : llvm::reverse(llvm::seq(rankOf(op)))) {
    int64_t low = op.getLow()[dim], end = low + inner[dim];
    for (auto [first, size] : {std::pair<int64_t, int64_t>{0, low}, {end, op.getHigh()[dim]}}) {
      inner[dim] = size;
      start[dim] = first;
      storePart(stage, stage.k.graph().broadcast(op.getFill(), inner), start);
    }
    inner[dim] = shapeOf(op)[dim];
    start[dim] = 0;
  }
}

void vectorizeComputation(const Computation &stage) {
  Operation *root = stage.ops.back();
  if (!isa<HasFormula>(root)) {
    TypeSwitch<Operation *>(root)
        .Case<SortOp, plan::SortRunsOp>([&](auto op) { vectorizeSort(stage, op); })
        .Case<ScanOp, plan::ScanRunsOp>([&](auto op) { vectorizeScan(stage, op); })
        .Case([&](ScatterOp op) { vectorizeScatter(stage, op); })
        .Case([&](plan::MergeRunsOp op) { vectorizeMerge(stage, op); })
        .Case([&](plan::TopKOp op) { vectorizeTopK(stage, op); })
        .Case([&](plan::ButterflyOp op) { vectorizeButterfly(stage, op); })
        .Case<plan::CholeskyOp, plan::LuOp, plan::TriangularSolveOp>(
            [&](auto op) { vectorizeSmallMatrices(stage, op); })
        .Case([&](plan::WinogradTransformOp op) { vectorizeWinogradTransform(stage, op); });
    return;
  }
  if (auto op = dyn_cast<DynamicUpdateOp>(root))
    return vectorizeUpdate(stage, op);
  if (isStoredByParts(root))
    return isa<PadOp>(root) ? vectorizeParts(stage, cast<PadOp>(root))
                            : vectorizeParts(stage, cast<ConcatenateOp>(root));
  if (isLongReduction(root) && vectorizeRowReduction(stage, cast<ReduceOp>(root)))
    return;
  if (auto op = dyn_cast<ReduceOp>(root); op && vectorizeSumsOfProducts(stage, op))
    return;
  if (!vectorizeDepthwise(stage))
    emitElementLoops(stage, root->getResults(), stage.span);
}

void vectorizeMap(KernelBuilder &k, tile::MapOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getValue());
  IndexExpr batch = k.space.read(op.getBatch());
  Range rows = Range::between(k.w, {shape[1], 1}, op.getRowBegin(), op.getRowEnd());
  Range columns = Range::between(k.w, {shape[2], op.getStepAttr().getInt()}, op.getColumnBegin(),
                                 op.getColumnEnd());
  rows.forEach(k.space, [&](const IndexExpr &row, Lanes, int64_t) {
    columns.forEach(k.space, [&](const IndexExpr &column, Lanes, int64_t width) {
      Coordinates at{batch, row, column + k.space.lanes(width)};
      k.store(op.getPlace(), at, k.emitter.element(op.getValue(), {at}));
    });
  });
}

struct Vectorize : impl::VectorizeBase<Vectorize> {
  using VectorizeBase::VectorizeBase;

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, threads);
    if (failed(target))
      return signalPassFailure();
    rewriteBlockOps(getOperation(), *target, tile::isBlockOp, [&](KernelBuilder &k, Operation *op) {
      if (auto compute = dyn_cast<tile::ComputeOp>(op))
        return vectorizeComputation(Computation(k, compute));
      if (auto map = dyn_cast<tile::MapOp>(op))
        return vectorizeMap(k, map);
      if (auto pack = dyn_cast<tile::PackOp>(op))
        return vectorizePack(k, pack);
      if (auto gemm = cast<tile::GemmOp>(op); !gemm.getMicrokernel())
        return vectorizeGemm(k, gemm);
      emitError(op->getLoc(), "this product is not packed yet; run plait-pack-operands first");
      signalPassFailure();
    });
  }
};

} // namespace
} // namespace mlir::plait
