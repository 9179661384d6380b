#include "passes/tile/gemm_tiler.h"

#include <numeric>

namespace mlir::plait {

using tile::Packing;
using tile::Strategy;

/// With more rows than this, prefetching the next block of rhs costs more than waiting for it.
constexpr int64_t kMaxPrefetchingRows = 512;
/// Groups of strips that are packed together across the depth, so that whole cache lines are used.
constexpr int64_t kGroupsPerPack = 2;

GemmTiler::GemmTiler(KernelBuilder &k, const Stage &stage, const GemmView &view,
                     tile::TilingAttr tiling)
    : k(k), w(k.w), stage(stage), view(view), tiling(tiling), kind(view.microkernel(k.cpu())),
      lhs(k.space, view.lhs, k.cpu()), rhs(k.space, view.rhs, k.cpu()),
      element(elementOf(view.lhs)), lanes(k.lanesFor(element)),
      rowAxis{view.rows, rowsPackedTogether(tiling.getPackLhs(), tiling.getRows())},
      columnAxis{view.columns, tiling.getColumns()}, depthAxis{view.depth, tiling.getDepth()},
      neededRows(view.demandAlong(stage.ops.back(), 1)),
      neededColumns(view.demandAlong(stage.ops.back(), 2)),
      units{stage.span.count / (view.rows * view.columns), tiling.getRowBlocks(),
            tiling.getColumnBlocks()},
      firstMatrix(stage.span.first / (view.rows * view.columns)) {
  if (isPacked()) {
    // K blocks are made of vectors that stay within the depth's innermost dimension, if they can.
    int64_t vector = lanes * kind.group();
    for (depthAxis.step = 4 * vector; depthAxis.step > vector && view.innerDepth % depthAxis.step;)
      depthAxis.step /= 2;
  }
  kBlocks = std::min(llvm::divideCeilSigned(view.depth, tiling.getDepth()), depthAxis.groups());
  auto extent = [](Axis axis, int64_t parts) {
    return llvm::divideCeilSigned(axis.groups(), parts) * axis.step;
  };
  extents = {extent(rowAxis, units[1]), extent(columnAxis, units[2]), extent(depthAxis, kBlocks)};
  int64_t blockRows = extents[0];
  if (isPacked())
    extents[0] = rowAxis.step * (tiling.getPackLhs() == Packing::AcrossDepth ? kGroupsPerPack : 1);

  GraphBuilder b = k.graph();
  result = view.toMatrices(b, stage.places[0]);
  IndexExpr row = k.unknown(view.rows);
  std::optional<int64_t> stride = analyzeAccesses(k.space, result, {k.unknown(view.batch), row, 0})
                                      .bulk()
                                      ->position.strideIn(row);
  // Padded sums spare a microkernel for each ragged width, and an epilogue reads them anyway.
  bool wantsPadding = isPacked() && !stage.ops.back()->hasAttr(plan::kTilingAttr) && kBlocks == 1 &&
                      view.columns % lanes != 0;
  if (stride && elementOf(result) == element && k.mayRepeat() && !stage.overlaps && !wantsPadding) {
    sumsStride = *stride;
  } else {
    sumsStride = extents[1];
    // With one K block, a strip's sums are used up before the next strip's are made.
    scratchSums =
        k.scratch(registerType(element), (kBlocks == 1 ? extents[0] : blockRows) * sumsStride);
  }
  if (tiling.getStrategy() == Strategy::Direct && isLongSum(element, view.depth, 2 * kProductBlock))
    totals = k.scratch(w.getF64Type(), blockRows * extents[1]);
  if (isPacked())
    companions = findLargeCompanions();
}

GemmTiler::Block GemmTiler::blockAt(const IndexExpr &unit, const IndexExpr &kBlock) {
  // A thread takes adjacent units. Where rows may be padding, each must get its share of the real
  // ones.
  bool takesColumns = !neededRows.empty();
  Coordinates place =
      simd::unflatten(unit, takesColumns ? Dims{units[0], units[2], units[1]} : units);
  if (takesColumns)
    std::swap(place[1], place[2]);
  return {firstMatrix + place[0],
          Range::part(k.space, rowAxis, units[1], place[1]),
          Range::part(k.space, columnAxis, units[2], place[2]),
          Range::part(k.space, depthAxis, kBlocks, kBlock),
          k.space.within(kBlock, 0, 1),
          k.space.within(kBlock, kBlocks - 1, kBlocks)};
}

GemmTiler::Ends GemmTiler::endsOf(const Block &block) {
  return {k.space.emit(block.batch).value(), block.columns.first().value(),
          block.columns.limit().value(), block.depth.first().value(), block.depth.limit().value()};
}

void GemmTiler::write() {
  plan::Limits matrices =
      units[0] == view.batch ? view.demandAlong(stage.ops.back(), 0) : plan::Limits();
  stage.limiter.forUnits(llvm::product_of(units), plan::fromDimension(matrices, units, 0),
                         [&](const IndexExpr &unit) {
                           k.space.loop(kBlocks, [&](const IndexExpr &i) { writeKBlock(unit, i); });
                         });
}

void GemmTiler::writeKBlock(const IndexExpr &unit, const IndexExpr &kBlock) {
  std::optional<Block> next;
  if (isPacked() && view.rows <= kMaxPrefetchingRows && rhs.isStreamed()) {
    IndexExpr step =
        k.space.clamp(unit * kBlocks + kBlock + 1, 0, llvm::product_of(units) * kBlocks - 1);
    next = blockAt(step / kBlocks, step % kBlocks);
  }
  const Limiter &limiter = stage.limiter;
  Block block = blockAt(unit, kBlock);
  block.rows = limiter.clip(block.rows, neededRows);
  block.columns = limiter.clip(block.columns, neededColumns);
  Lanes isNeeded =
      limiter.touches(block.rows, neededRows) & limiter.touches(block.columns, neededColumns);
  // The first K block starts the sums and the last finishes them, even if they add only zeros.
  if (!view.support.empty() && !totals)
    isNeeded =
        isNeeded & (block.isFirst | block.isLast | limiter.touches(block.depth, view.support));
  w.when(isNeeded, [&] { isPacked() ? writeStrips(block, next) : writeUnpacked(block, kBlock); });
}

Value GemmTiler::placeIn(const Memory &memory, Type type, const Block &block) {
  IndexExpr origin = block.rows.start(k.space) * extents[1] + block.columns.start(k.space);
  return k.tensorIn(memory, typeOf(result).clone(type), origin * -1, {0, extents[1], 1});
}

Value GemmTiler::sumsFor(const Block &block) {
  return scratchSums ? placeIn(*scratchSums, element, block) : result;
}

void GemmTiler::writeGemm(const Block &block, const Ends &ends, Value sums, Value stream) {
  Lanes firstRow = block.rows.first(), rowLimit = block.rows.limit();
  tile::GemmOp::create(w, view.lhs, view.rhs, sums, ends.batch, firstRow.value(), rowLimit.value(),
                       ends.firstColumn, ends.columnLimit, ends.firstStep, ends.stepLimit,
                       (~block.isFirst).value(), stream, tiling,
                       Dims{rowAxis.step, columnAxis.step, depthAxis.step}, extents,
                       isPacked() ? w.getStringAttr(kind.name) : nullptr, isPacked() && scratchSums,
                       isPacked() && view.shiftsLhs(kind));
}

void GemmTiler::writeMap(const Block &block, const Ends &ends, Value value, Value place) {
  // Blocks of narrow tiles start anywhere, unless there is only one.
  int64_t step = units[2] > 1 ? std::gcd(columnAxis.step, 2 * lanes) : 2 * lanes;
  Lanes firstRow = block.rows.first(), rowLimit = block.rows.limit();
  tile::MapOp::create(w, value, place, ends.batch, firstRow.value(), rowLimit.value(),
                      ends.firstColumn, ends.columnLimit, step);
}

Value GemmTiler::buildEpilogue(Value sums) {
  GraphBuilder b = k.graph();
  Operation *product =
      *llvm::find_if(stage.ops, [](Operation *op) { return op->hasAttr(plan::kTilingAttr); });
  Value value = b.convert(view.fromMatrices(b, sums), elementOf(product->getResult(0)));
  return view.toMatrices(b, stage.build(b, value)->getResult(0));
}

void GemmTiler::writeEpilogue(const Block &block, const Ends &ends, Value sums) {
  if (scratchSums || !stage.ops.back()->hasAttr(plan::kTilingAttr))
    w.when(block.isLast, [&] { writeMap(block, ends, buildEpilogue(sums), result); });
}

void GemmTiler::writeStrips(const Block &block, const std::optional<Block> &next) {
  Ends ends = endsOf(block);
  int64_t together = extents[0] / rowAxis.step;
  w.loop(block.rows.begin, block.rows.end, together, [&](Lanes first) {
    Block strips = block;
    strips.rows = {rowAxis, first,
                   together == 1 ? first + 1 : simd::min(first + together, block.rows.end)};
    w.when(stage.limiter.touches(strips.rows, neededRows), [&] {
      Value stream;
      if (next)
        stream = prefetchRhs(*next, (first - block.rows.begin) * (rowAxis.step / tiling.getRows()));
      else if (!companions.empty())
        stream = prefetchCompanions(strips);
      else if (streamsLhs())
        stream = prefetchLhs(strips);
      Value sums = sumsFor(kBlocks == 1 ? strips : block);
      writeGemm(strips, ends, sums, stream);
      writeEpilogue(strips, ends, sums);
    });
  });
}

void GemmTiler::writeUnpacked(Block block, const IndexExpr &kBlock) {
  Ends ends = endsOf(block);
  Value sums = sumsFor(block);
  int64_t period = std::max<int64_t>(2 * kProductBlock / extents[2], 1);
  if (totals)
    block.isFirst = k.space.within(kBlock % period, 0, 1);
  writeGemm(block, ends, sums);
  if (totals)
    w.when(k.space.within(kBlock % period, period - 1, period) | block.isLast, [&] {
      Value total = placeIn(*totals, totals->element, block);
      GraphBuilder b = k.graph();
      Value wide = b.convert(sums, totals->element), grown = b.add(total, wide),
            narrow = b.convert(total, element);
      Lanes isStart = k.space.within(kBlock, 0, period);
      w.when(isStart, [&] { writeMap(block, ends, wide, total); });
      w.when(~isStart, [&] { writeMap(block, ends, grown, total); });
      w.when(block.isLast, [&] { writeMap(block, ends, narrow, sums); });
    });
  writeEpilogue(block, ends, sums);
}

void tileGemm(KernelBuilder &k, const Stage &stage, IsProduct product) {
  GraphBuilder b = k.graph();
  GemmView view(b, k.space, product);
  GemmTiler(k, stage, view, product->getAttrOfType<tile::TilingAttr>(plan::kTilingAttr)).write();
}

} // namespace mlir::plait
