// A run of a packed product: packing, then a microkernel for each strip of rows.
#include "passes/tile/product_writer.h"

#include <numeric>

namespace mlir::plait {

/// Shares the rhs of `next` between the strips of a block, each of which starts `stripBytes`
/// further.
Microkernel::Ahead ProductWriter::planFetching(const Block &next, int64_t unroll,
                                               int64_t &stripBytes) {
  ProductView::Source source = rhsSource.value_or(ProductView::Source());
  int64_t lines = greatestRun * (view.isPaired ? 2 : 1), length = greatestPanels * columnAxis.step;
  Lanes width = next.columns.length();
  if (!rhsSource) {
    // Panels, which follow each other where they span the depth. Otherwise the first is fetched.
    int64_t bytes = elementBytes(view.arithmetic);
    source = {{bytes, columnAxis.step * bytes}, bytes};
    lines *= runs == 1 ? greatestPanels : 1;
    length = columnAxis.step;
    width = w.i64(length);
  } else if (source.strides.depth < source.strides.across) {
    std::swap(lines, length);
    width = next.depth.length() * (view.isPaired ? 2 : 1);
  }
  int64_t stride = std::max(source.strides.depth, source.strides.across);
  int64_t strips = std::max<int64_t>(view.rows / tiling.getRowBlocks() / tiling.getRows(), 1);
  int64_t share = llvm::divideCeilSigned(lines, strips);
  int64_t trips = std::max<int64_t>(
      view.depth / runs / unroll * (columnAxis.wholeGroups() / tiling.getColumnBlocks()), 1);
  int64_t step =
      std::min(llvm::divideCeilSigned(share * length * source.elementBytes, trips), kCacheLine);
  stripBytes = share * stride;
  return {view.rhsAddress(next.b, k.space.variable(next.depth.first(), 0, view.depth - 1),
                          k.space.variable(next.columns.first(), 0, view.columns - 1)),
          width * source.elementBytes, w.i64(stride), w.i64(step)};
}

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
  Microkernel::Ahead ahead = next ? planFetching(*next, unroll, stripBytes) : Microkernel::Ahead();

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
      Microkernel kernel{view.arithmetic, rows,   panelWidth,    panelWidth,
                         strides.depth,   unroll, view.isPaired, next.has_value()};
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
        arguments.ahead.first =
            simd::advance(ahead.first, w.getI8Type(),
                          (k.space.emit(row) - block.rows.first()) / stripRows * stripBytes);
      if (columnAxis.wholeGroups() > 0)
        kernel.call(k, arguments);
      if (columnAxis.left() == 0)
        return;
      kernel.columns = sums ? llvm::divideCeilSigned(columnAxis.left(), view.lanes) * view.lanes
                            : columnAxis.left();
      kernel.fetchesAhead = false;
      arguments.rhs = at(arguments.rhs, wholePanels * panelStride);
      arguments.result = at(arguments.result, wholePanels * panelWidth);
      arguments.panels = block.columns.end - block.columns.wholeEnd();
      kernel.call(k, arguments);
    });
    writeEpilogue(summed, strips);
  });
}

} // namespace mlir::plait
