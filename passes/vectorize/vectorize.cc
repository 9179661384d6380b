// Replaces each block op by loops of loads, arithmetic and stores on vectors.
#include "passes/cost/op_costs.h"
#include "passes/kernel/ranges.h"
#include "passes/passes.h"
#include "passes/vectorize/loop_nest.h"

namespace mlir::plait {
#define GEN_PASS_DEF_VECTORIZE
#include "passes/passes.h.inc"

namespace {

/// Stores all of `part` into `result`, starting at `start`.
void storePart(const Computation &stage, Value part, Value result, const Coordinates &start) {
  emitElementLoops(stage, part, {0, countOf(part)}, [&](Coordinates at, ArrayRef<Lanes> values) {
    for (auto [coordinate, offset] : llvm::zip_equal(at, start))
      coordinate = coordinate + offset;
    stage.store(result, at, values[0]);
  });
}

void vectorizeUpdate(const Computation &stage, DynamicUpdateOp op) {
  Coordinates start;
  for (auto [index, size, whole] :
       llvm::zip_equal(op.getStarts(), shapeOf(op.getUpdate()), shapeOf(op)))
    start.push_back(stage.k.emitter.position(index, {}, 0, whole - size));
  storePart(stage, op.getUpdate(), op, start);
}

void vectorizeParts(const Computation &stage, ConcatenateOp op) {
  Coordinates start(rankOf(op));
  for (Value input : op.getInputs()) {
    storePart(stage, input, op, start);
    start[op.getDim()] = start[op.getDim()] + shapeOf(input)[op.getDim()];
  }
}

void vectorizeComputation(const Computation &stage) {
  Operation *root = stage.ops.back();
  if (auto op = dyn_cast<SortOp>(root))
    return vectorizeSort(stage, op);
  if (auto op = dyn_cast<ScanOp>(root))
    return vectorizeScan(stage, op);
  if (auto op = dyn_cast<ScatterOp>(root))
    return vectorizeScatter(stage, op);
  if (auto op = dyn_cast<DynamicUpdateOp>(root))
    return vectorizeUpdate(stage, op);
  if (isStoredByParts(root))
    return vectorizeParts(stage, cast<ConcatenateOp>(root));
  if (isLongReduction(root) && vectorizeRowReduction(stage, cast<ReduceOp>(root)))
    return;
  emitElementLoops(stage, root->getResults(), stage.span,
                   [&](const Coordinates &at, ArrayRef<Lanes> values) {
                     for (auto [result, value] : llvm::zip_equal(root->getResults(), values))
                       stage.store(result, at, value);
                   });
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
