// A run of a packed product: packing, then a microkernel for each strip of rows.
#include "passes/tile/product_writer.h"

#include <numeric>

namespace mlir::plait {

void ProductWriter::writePackedRun(const Block &block, const std::optional<Block> &next) {
  int64_t panelWidth = columnAxis.step,
          panelStride = rhsPanelStride.value_or((greatestRun + 1) * panelWidth);
  IndexExpr firstColumn = k.space.variable(block.columns.first(), 0, view.columns - 1),
            firstStep = k.space.variable(block.depth.first(), 0, view.depth - 1);
  Lanes panels =
      rhsPanelStride ? view.rhsAddress(block.b, firstStep, firstColumn) : packedRhs.pointer;
  if (!rhsPanelStride)
    packPanels(view, tiling.getPackRhs(), block.b, block.columns, block.depth, panels, panelStride);

  bool isAcross = tiling.getPackLhs() == plan::Packing::AcrossDepth;
  int64_t packedStride = greatestRun + kLhsPadding, together = isAcross ? kGroupsPerPack : 1,
          stripRows = tiling.getRows();
  ProductView::Strides strides = lhsStrides.value_or(
      isAcross ? ProductView::Strides{1, stripRows} : ProductView::Strides{packedStride, 1});
  // A tile of 24 vectors hides the loop's cost, and unrolled it makes LLVM spill.
  int64_t unroll =
      panelWidth > 2 * view.lanes ? 1 : std::gcd(view.depth, std::min<int64_t>(depthAxis.step, 4));
  int64_t stripBytes = 0;
  Microkernel::Ahead ahead = next ? fetchRhs(*next, unroll, stripBytes) : Microkernel::Ahead();

  Lanes wholePanels = block.columns.wholeEnd() - block.columns.begin;
  w.loop(block.rows.begin, block.rows.end, together, [&](Lanes first) {
    Range strips{rowAxis, first, simd::min(first + together, block.rows.end)};
    Block summed = block;
    summed.rows = runs == 1 ? strips : block.rows;
    if (isAcross)
      packStrips(view, block.b, strips, block.depth, packedLhs.pointer, stripRows,
                 stripRows * packedStride);
    else if (!lhsStrides)
      packRows(view, block.b, strips, block.depth, packedLhs.pointer, packedStride);
    strips.finer(stripRows).forEach(k, [&](const IndexExpr &row, Lanes strip, int64_t rows) {
      Lanes lhs = lhsStrides ? view.lhsAddress(block.b, row, firstStep)
                             : at(packedLhs.pointer, strip * (stripRows * packedStride));
      Microkernel kernel{view.arithmetic, rows,   panelWidth,   panelWidth,
                         strides.depth,   unroll, view.isPaired};
      Microkernel::Arguments arguments{lhs,
                                       w.i64(strides.across),
                                       panels,
                                       w.i64(panelStride),
                                       wholePanels,
                                       sumsAt(summed, row, firstColumn),
                                       w.i64(sumsStride),
                                       block.depth.length(),
                                       ~block.isFirst,
                                       ahead};
      if (next)
        arguments.ahead.firsts[0] =
            simd::advance(ahead.firsts[0], w.getI8Type(),
                          (k.space.emit(row) - block.rows.first()) / stripRows * stripBytes);
      else if (!companions.empty())
        arguments.ahead = fetchCompanions(block, row, firstColumn, unroll);
      else if (streamsLhs())
        arguments.ahead = fetchLhs(block, lhs, unroll);
      kernel.fetches = std::ssize(arguments.ahead.firsts);
      if (columnAxis.wholeGroups() > 0)
        kernel.call(k, arguments);
      if (columnAxis.left() == 0)
        return;
      kernel.columns = sums ? llvm::divideCeilSigned(columnAxis.left(), view.lanes) * view.lanes
                            : columnAxis.left();
      kernel.fetches = 0;
      arguments.rhs = at(arguments.rhs, wholePanels * panelStride);
      arguments.result = at(arguments.result, wholePanels * panelWidth);
      arguments.panels = block.columns.end - block.columns.wholeEnd();
      kernel.call(k, arguments);
    });
    writeEpilogue(summed, strips);
  });
}

} // namespace mlir::plait
