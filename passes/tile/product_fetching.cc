// What a product fetches between its multiplications: whichever of rhs, the
// result and lhs is too large for the cache and has the least work done on each element.
#include "passes/tile/product_writer.h"

namespace mlir::plait {

/// More regions than this would leave the inner loop short of registers.
constexpr size_t kMaxRegions = 3;
/// With more steps of the depth than this for each region, asking costs more than waiting.
constexpr int64_t kDepthPerRegion = 128;
/// With more columns than this, a strip of lhs is used for long enough to hide its arrival.
constexpr int64_t kFewColumns = 512;

void ProductWriter::fetchNextRun(const Block &block, const IndexExpr &row, const IndexExpr &column,
                                 int64_t columns, const IndexExpr &depth) {
  int64_t stride = rhsSource->strides.depth, bytes = rhsSource->elementBytes;
  auto fetch = [&](const IndexExpr &from, Lanes offset, int64_t count) {
    Lanes first = simd::advance(view.rhsAddress(block.b, depth, from), w.getI8Type(), offset);
    for (int64_t byte = 0; byte < count; byte += kCacheLine)
      simd::prefetch(simd::advance(first, w.getI8Type(), w.i64(byte)),
                     /*isFar=*/!k.cpu().streamsToL1);
  };
  // With one row of lhs, collisions cost no measurable time.
  if (view.rows == 1 || !k.cpu().streamsCollide(stride))
    return fetch(column, w.i64(linesAhead() * stride), columns * bytes);
  // Each tile fetches along one row instead: `run` tiles side by side cover their square of the
  // next run, transposed. The tiles of lhs's other rows each take a piece of the same stretch.
  int64_t run = depthAxis.step, width = columnAxis.step * bytes;
  int64_t piece = llvm::divideCeilSigned(width, rowAxis.groups());
  Lanes tile = (k.space.emit(column) - block.columns.first()) / columnAxis.step;
  Lanes place = tile - tile / run * run, step = k.space.emit(depth) - block.depth.first();
  fetch(column,
        (place - step + run) * stride - place * width +
            (k.space.emit(row) / rowAxis.step * run + step) * piece,
        piece);
}

int64_t ProductWriter::fetchingStep(int64_t bytes, int64_t unroll) const {
  int64_t trips =
      view.depth / runs / unroll * (columnAxis.wholeGroups() / tiling.getColumnBlocks());
  return std::min(llvm::divideCeilSigned(bytes, std::max<int64_t>(trips, 1)), kCacheLine);
}

Microkernel::Ahead ProductWriter::fetchRhs(const Block &next, int64_t unroll, int64_t &stripBytes) {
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
  int64_t step = fetchingStep(share * length * source.elementBytes, unroll);
  stripBytes = share * stride;
  return {{view.rhsAddress(next.b, k.space.variable(next.depth.first(), 0, view.depth - 1),
                           k.space.variable(next.columns.first(), 0, view.columns - 1))},
          width * source.elementBytes,
          w.i64(stride),
          w.i64(step)};
}

SmallVector<Memory> ProductWriter::findLargeCompanions() {
  int64_t bytes = elementBytes(view.arithmetic);
  if (sums || view.batch * view.rows * view.columns * bytes <= k.cpu().l2Bytes)
    return {};
  SmallVector<Memory> found{k.memoryOf(root)};
  Index index{simd::unflatten(
      view.resultPosition(k.unknown(view.batch), k.unknown(view.rows), k.unknown(view.columns)),
      shapeOf(root))};
  KernelWriter::Trial trial = k.attempt(view.lanes, [&] {
    k.emitter.bind(product, [&](const Index &) {
      return w.constant(w.getZeroAttr(registerType(elementOf(product))));
    });
    k.emitter.element(root, index);
  });
  for (const ElementEmitter::Access &load : trial.loads)
    if (load.position == k.positionOf(root, index.coordinates) &&
        elementBytes(load.memory.element) == bytes && found.size() < kMaxRegions)
      found.push_back(load.memory);
  if (view.depth > kDepthPerRegion * std::ssize(found))
    found.clear();
  return found;
}

Microkernel::Ahead ProductWriter::fetchCompanions(const Block &block, const IndexExpr &row,
                                                  const IndexExpr &column, int64_t unroll) {
  int64_t bytes = elementBytes(view.arithmetic), rows = tiling.getRows();
  IndexExpr position =
      k.positionOf(root, simd::unflatten(view.resultPosition(block.b, row, column), shapeOf(root)));
  Microkernel::Ahead ahead{
      {},
      block.columns.length() * bytes,
      w.i64(sumsStride * bytes),
      w.i64(fetchingStep(rows * greatestPanels * columnAxis.step * bytes, unroll))};
  for (const Memory &memory : companions)
    ahead.firsts.push_back(simd::addressOf(k.space, memory, position));
  // This strip's sums are needed at once, so it is the next strip's that are fetched.
  ahead.firsts[0] = at(ahead.firsts[0], w.i64(rows * sumsStride));
  return ahead;
}

bool ProductWriter::streamsLhs() const {
  return lhsStrides && lhsStrides->depth == 1 && view.columns <= kFewColumns &&
         view.rows * view.depth * elementBytes(view.arithmetic) > k.cpu().l2Bytes;
}

Microkernel::Ahead ProductWriter::fetchLhs(const Block &block, Lanes strip, int64_t unroll) {
  int64_t bytes = elementBytes(view.arithmetic), rows = tiling.getRows();
  return {{at(strip, w.i64(rows * lhsStrides->across))},
          block.depth.length() * bytes,
          w.i64(lhsStrides->across * bytes),
          w.i64(fetchingStep(rows * greatestRun * bytes, unroll))};
}

} // namespace mlir::plait
