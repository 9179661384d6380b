// What all strategies of a product share: its blocks, where sums are kept, and the epilogue.
#include "passes/tile/product_writer.h"
#include "passes/tile/stage_writers.h"

#include <numeric>

namespace mlir::plait {

using plan::Packing;
using plan::Strategy;

/// With more rows than this, fetching the next block of rhs costs more than waiting for it.
constexpr int64_t kMaxFetchingRows = 512;

ProductWriter::ProductWriter(KernelWriter &k, ArrayRef<Operation *> stage, IsProduct op,
                             const Span &span)
    : k(k), w(k.w), view(k, op, span),
      tiling(op->getAttrOfType<plan::TilingAttr>(plan::kTilingAttr)), product(op->getResult(0)),
      root(stage.back()->getResult(0)),
      rowAxis{view.rows, rowsPackedTogether(tiling.getPackLhs(), tiling.getRows())},
      columnAxis{view.columns, tiling.getColumns()},
      units{view.batch, tiling.getRowBlocks(), tiling.getColumnBlocks()} {
  if (tiling.getStrategy() == Strategy::Packed && view.pairsDepth())
    view.pairDepth();
  rhsSource = view.rhsSource();
  streamsRhs = view.streamsRhs(rhsSource);
  // Runs of the depth are made of vectors that stay within its innermost dimension, if they can.
  int64_t step = tiling.getStrategy() == Strategy::Packed ? 4 * view.lanes : tiling.getDepth();
  while (tiling.getStrategy() == Strategy::Packed && step > view.lanes &&
         view.innerDepth % step != 0)
    step /= 2;
  depthAxis = {view.depth, step};
  runs =
      std::min(llvm::divideCeilSigned(llvm::product_of(op.getProduct().depth), tiling.getDepth()),
               depthAxis.groups());
  greatestRun = llvm::divideCeilSigned(depthAxis.groups(), runs) * step;
  greatestPanels = llvm::divideCeilSigned(columnAxis.groups(), tiling.getColumnBlocks());

  IndexExpr row = k.unknown(view.rows);
  std::optional<int64_t> stride = view.resultPosition(k.unknown(view.batch), row, 0).strideIn(row);
  bool isPacked = tiling.getStrategy() == Strategy::Packed;
  // Padded sums spare a microkernel for each ragged width, and an epilogue reads them anyway.
  bool wantsPadding = isPacked && root != product && runs == 1 && view.columns % view.lanes != 0;
  if (stride && elementOf(root) == elementOf(product) &&
      registerType(elementOf(root)) == view.arithmetic && k.mayRepeat() && !wantsPadding) {
    sumsStride = *stride;
  } else {
    sumsStride = greatestPanels * columnAxis.step;
    // With one run, a strip's sums are used up before the next strip's are made.
    int64_t groups = isPacked && runs == 1
                         ? kGroupsPerPack
                         : llvm::divideCeilSigned(rowAxis.groups(), tiling.getRowBlocks());
    sums = k.scratch(view.arithmetic, groups * rowAxis.step * sumsStride);
  }
  if (tiling.getStrategy() == Strategy::Direct &&
      isLongSum(view.arithmetic, view.depth, 2 * kProductBlock))
    totals =
        k.scratch(w.getF64Type(), llvm::divideCeilSigned(rowAxis.groups(), tiling.getRowBlocks()) *
                                      rowAxis.step * greatestPanels * columnAxis.step);
  if (!isPacked)
    return;
  companions = findLargeCompanions();
  rhsPanelStride = view.rhsPanelStride(columnAxis.step);
  if (!rhsPanelStride)
    packedRhs = k.scratch(view.arithmetic, greatestPanels * (greatestRun + 1) * columnAxis.step);
  if (tiling.getPackLhs() == Packing::None)
    lhsStrides = view.lhsStrides();
  if (!lhsStrides)
    packedLhs = k.scratch(view.arithmetic,
                          (tiling.getPackLhs() == Packing::AcrossDepth ? kGroupsPerPack : 1) *
                              rowAxis.step * (greatestRun + kLhsPadding));
}

ProductWriter::Block ProductWriter::blockAt(const IndexExpr &unit, const IndexExpr &run) {
  Coordinates place = simd::unflatten(unit, units);
  return {place[0],
          Range::part(k, rowAxis, units[1], place[1]),
          Range::part(k, columnAxis, units[2], place[2]),
          Range::part(k, depthAxis, runs, run),
          k.space.within(run, 0, 1),
          k.space.within(run, runs - 1, runs)};
}

void ProductWriter::write() {
  int64_t count = llvm::product_of(units);
  k.forUnits(count, [&](const IndexExpr &unit) {
    k.space.loop(runs, [&](const IndexExpr &run) {
      if (tiling.getStrategy() != Strategy::Packed)
        return writeRun(blockAt(unit, run), run);
      std::optional<Block> next;
      if (view.rows <= kMaxFetchingRows && streamsRhs) {
        int64_t last = count * runs - 1;
        IndexExpr step =
            k.space.variable(simd::min(k.space.emit(unit * runs + run + 1), w.i64(last)), 0, last);
        next = blockAt(step / runs, step % runs);
      }
      writePackedRun(blockAt(unit, run), next);
    });
  });
}

Lanes ProductWriter::sumsAt(const Block &block, const IndexExpr &row, const IndexExpr &column) {
  if (sums)
    return at(sums->pointer, (k.space.emit(row) - block.rows.first()) * sumsStride +
                                 k.space.emit(column) - block.columns.first());
  Coordinates coordinates =
      simd::unflatten(view.resultPosition(block.b, row, column), shapeOf(root));
  return simd::addressOf(k.space, k.memoryOf(root), k.positionOf(root, coordinates));
}

void ProductWriter::writeEpilogue(const Block &block, const Range &rows) {
  if (root == product && !sums)
    return;
  w.when(block.isLast, [&] {
    rows.elements().forEach(k, [&](const IndexExpr &row, Lanes, int64_t) {
      int64_t width = std::gcd(columnAxis.step, 2 * view.lanes);
      // Blocks of narrow tiles start anywhere, unless there is only one.
      Range columns = tiling.getColumnBlocks() > 1
                          ? block.columns.finer(width)
                          : Range::part(k, {view.columns, 2 * view.lanes}, 1, 0);
      columns.forEach(k, [&](const IndexExpr &column, Lanes, int64_t count) {
        Lanes values = simd::loadAt(sumsAt(block, row, column), view.arithmetic, count);
        k.emitter.bind(product,
                       [&](const Index &) { return fromArithmetic(values, elementOf(product)); });
        Index index{simd::unflatten(
            view.resultPosition(block.b, row, column + k.space.lanes(count)), shapeOf(root))};
        k.store(root, index, k.emitter.element(root, index));
      });
    });
  });
}

void emitProduct(KernelWriter &k, ArrayRef<Operation *> stage, IsProduct op, const Span &span) {
  ProductWriter(k, stage, op, span).write();
}

} // namespace mlir::plait
