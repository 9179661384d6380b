// Ops with positions that are known at run time. Along a split dimension, each device reads or
// writes the positions that it holds. What it reads is a partial sum, with zeros for the others.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

/// The start of a block of `size`, clamped to the whole tensor, counted from this device's tile.
Value localStart(DeviceBuilder &b, Value start, const Strip &strip, int64_t size) {
  Value clamped = b.clamp(b.toPosition(start), 0, strip.size - size);
  return b.sub(clamped, b.offset(strip));
}

/// Makes a block at `start` readable from `table`, wherever it overlaps the tile. Returns which
/// elements of the blocks, of this `shape`, are in the tile. They run along `blockDim`.
Value reachInto(DeviceBuilder &b, Value &table, Value &start, const Strip &strip,
                ArrayRef<int64_t> shape, int64_t blockDim) {
  int64_t size = shape[blockDim];
  Value first = localStart(b, start, strip, size);
  table = b.padDim(table, b.zeroLike(table), strip.dim, size - 1, size - 1);
  start = b.add(first, b.position(size - 1));
  Dims spanned = otherDims(rankOf(first), {}), varying(shapeOf(first));
  varying.push_back(size);
  Value at = b.broadcast(first, varying, spanned);
  at = b.add(at, b.iota(b.getI64Type(), varying, rankOf(first)));
  Value above = b.compare(Comparison::Ge, at, b.position(0));
  Value below = b.compare(Comparison::Lt, at, b.position(strip.tileSize()));
  spanned.push_back(blockDim);
  return b.broadcast(b.both(above, below), shape, spanned);
}

/// The index for dimension `dim` of the table, which is added, as zeros, if there is none.
Value &indexFor(DeviceBuilder &b, SmallVector<Value> &indices, Dims &dims, int64_t dim) {
  if (!llvm::is_contained(dims, dim)) {
    dims.push_back(dim);
    indices.push_back(b.integer(b.getI64Type(), 0, shapeOf(indices[0])));
  }
  return indices[llvm::find(dims, dim) - dims.begin()];
}

/// The split dimensions of the table that a slice does not take whole.
SmallVector<Strip> slicedStrips(const Split &split) {
  SmallVector<Strip> strips = split.operandStrips(0, dimRange(0, rankOf(split.inputs[0])));
  llvm::erase_if(strips,
                 [&](const Strip &strip) { return split.resultStrip(strip.dim).isSplit(); });
  return strips;
}

bool quoteDynamicSlice(Quote &quote) {
  quote.leavePartial(slicedStrips(quote));
  return true;
}

Shares emitDynamicSlice(Site &site) {
  DeviceBuilder &b = site.b;
  ArrayRef<int64_t> shape = site.resultType().getShape();
  Value table = site.operands[0], mine;
  SmallVector<Value> starts(llvm::drop_begin(site.operands));
  for (const Strip &strip : slicedStrips(site))
    mine = b.both(mine, reachInto(b, table, starts[strip.dim], strip, shape, strip.dim));
  Value block = DynamicSliceOp::create(b, table, starts, shape);
  return {b.keep(mine, block, b.neutralLike(block))};
}

/// What each device needs of an update that is split along `dim`. Its start there is a constant, or
/// a view or a reshard of one.
Request requestUpdate(const Split &split, int64_t dim) {
  Value start = split.inputs[2 + dim];
  while (!matchSplat(start))
    start = start.getDefiningOp()->getOperand(0);
  APInt bits = cast<IntegerAttr>(matchSplat(start)).getValue();
  bool isNegative =
      elementOf(start).isSignlessInteger() && bits.getBitWidth() > 1 && bits.isNegative();
  Strip strip = split.resultStrip(dim);
  uint64_t last = strip.size - shapeOf(split.inputs[1])[dim];
  return Request::evenly(strip.axes, strip.tileSize(),
                         isNegative ? 0 : -static_cast<int64_t>(bits.getLimitedValue(last)));
}

bool quoteDynamicUpdate(Quote &quote) {
  RankedTensorType update = quote.operandType(1);
  for (const Strip &source : quote.operandStrips(1, dimRange(0, update.getRank())))
    if (source.size != quote.resultStrip(source.dim).size)
      update = quote.fetch(update, source, requestUpdate(quote, source.dim));
  return true;
}

/// Rewrites a block of the tile that covers what the update hits, so that it stays in place.
Shares emitDynamicUpdate(Site &site) {
  DeviceBuilder &b = site.b;
  Value &table = site.operands[0], &update = site.operands[1];
  MutableArrayRef<Value> starts = MutableArrayRef(site.operands).drop_front(2);
  SmallVector<std::tuple<int64_t, Value, Value>> hits;
  for (int64_t dim : llvm::seq(rankOf(table))) {
    Strip strip = site.resultStrip(dim), source = site.operandStrip(1, dim);
    int64_t tile = strip.tileSize(), length = source.isSplit() ? tile : std::min(source.size, tile);
    if (!strip.isSplit() || source.size == strip.size)
      continue;
    if (!site.operandStrip(0, dim).isSplit())
      table = b.windowAt(table, dim, b.offset(strip), tile);
    Value first = localStart(b, starts[dim], strip, source.size);
    starts[dim] = b.clamp(first, 0, tile - length);
    Value low = b.sub(first, starts[dim]);
    update = source.isSplit() ? fetch(b, update, source, requestUpdate(site, dim))
                              : b.windowAt(update, dim, b.unary(UnaryKind::Neg, low), length);
    hits.emplace_back(dim, low, b.add(low, b.position(source.size)));
  }
  Value hit;
  for (auto [dim, low, high] : hits)
    hit = b.both(hit, b.within(shapeOf(update), dim, low, high));
  if (hit)
    update = b.select(hit, update, DynamicSliceOp::create(b, table, starts, shapeOf(update)));
  return resultsOf(site.clone());
}

/// The split dimensions of the table that a block does not take whole, each with the block's own.
SmallVector<std::pair<Strip, int64_t>> gatheredStrips(const Split &split) {
  auto op = cast<GatherOp>(split.op);
  SmallVector<std::pair<Strip, int64_t>> strips;
  for (int64_t blockDim = std::ssize(op.getBatch()); int64_t dim : op.getBlockDims()) {
    if (Strip strip = split.operandStrip(0, dim);
        strip.isSplit() && !split.resultStrip(blockDim).isSplit())
      strips.emplace_back(strip, blockDim);
    ++blockDim;
  }
  return strips;
}

bool quoteGather(Quote &quote) {
  for (const auto &[strip, blockDim] : gatheredStrips(quote))
    quote.leavePartial(strip);
  return true;
}

Shares emitGather(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<GatherOp>(site.op);
  ArrayRef<int64_t> shape = site.resultType().getShape();
  Value table = site.operands[0], mine;
  SmallVector<Value> indices(llvm::drop_begin(site.operands));
  Dims dims(op.getDims());
  for (const auto &[strip, blockDim] : gatheredStrips(site))
    mine = b.both(
        mine, reachInto(b, table, indexFor(b, indices, dims, strip.dim), strip, shape, blockDim));
  Value blocks = GatherOp::create(b, table, indices, ArrayRef(dims), op.getBatch(),
                                  shape.drop_front(op.getBatch().size()));
  return {b.keep(mine, blocks, b.neutralLike(blocks))};
}

/// The split dimensions along which the updates of several devices may hit one element.
SmallVector<Strip> scatteredStrips(const Split &split) {
  ArrayRef<int64_t> batch = cast<ScatterOp>(split.op).getBatch();
  SmallVector<Strip> strips =
      split.operandStrips(split.inputs.size() - 1, dimRange(0, batch.size()));
  llvm::erase_if(strips, [&](const Strip &strip) { return batch[strip.dim] >= 0; });
  return strips;
}

bool quoteScatter(Quote &quote) {
  std::optional<BinaryKind> combiner = matchCombiner(cast<ScatterOp>(quote.op).getBody());
  if (combiner)
    quote.leavePartial(scatteredStrips(quote), *combiner);
  return combiner || scatteredStrips(quote).empty();
}

/// With split updates, each device scatters its own, and the results are combined. What belongs to
/// other tiles of the table falls out of bounds, or into padding.
Shares emitScatter(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<ScatterOp>(site.op);
  unsigned updates = site.operands.size() - 1;
  int64_t blockDim = std::ssize(op.getBatch());
  if (std::optional<BinaryKind> combiner = matchCombiner(op.getBody()))
    site.reduceOver(scatteredStrips(site), *combiner, updates, 0);
  SmallVector<Value> indices(
      ArrayRef(site.operands).slice(op.getInputs().size(), op.getIndices().size()));
  Dims dims(op.getDims()), zeros(rankOf(site.operands[0]), 0), room = zeros;
  for (int64_t dim : op.getBlockDims()) {
    Strip strip = site.resultStrip(dim), block = site.operandStrip(updates, blockDim++);
    if (strip.isSplit() && !block.isSplit()) {
      room[dim] = std::max<int64_t>(block.size - strip.tileSize(), 0);
      Value &index = indexFor(b, indices, dims, dim);
      index = b.toPosition(index);
      index = b.sub(index, b.offset(strip));
    }
  }
  // A block must be no larger than the table.
  for (Value &table : MutableArrayRef(site.operands).take_front(op.getNumResults()))
    table = b.pad(table, b.zeroLike(table), zeros, room, zeros);
  auto local = cast<ScatterOp>(site.clone());
  local.getIndicesMutable().assign(indices);
  local.setDims(dims);
  SmallVector<Value> results;
  for (auto [result, table] : llvm::zip_equal(local.getResults(), local.getInputs())) {
    result.setType(table.getType());
    results.push_back(b.slice(result, zeros, site.resultType().getShape(), Dims(zeros.size(), 1)));
  }
  return results;
}

} // namespace

void addIndexingRules(RuleTable &table) {
  addRule<DynamicSliceOp>(table, {quoteDynamicSlice, emitDynamicSlice, firstOperand});
  addRule<DynamicUpdateOp>(table, {quoteDynamicUpdate, emitDynamicUpdate, nullptr, true});
  addRule<GatherOp>(table, {quoteGather, emitGather});
  addRule<ScatterOp>(table, {quoteScatter, emitScatter});
}

} // namespace mlir::plait::partition
