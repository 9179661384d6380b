// Views whose elements cross the borders of tiles: slice, reverse and the uneven reshape.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

std::vector<Halo> halosOf(const Split &split) {
  auto op = cast<SliceOp>(split.op);
  std::vector<Halo> halos;
  for (int64_t dim : llvm::seq(rankOf(op))) {
    Strip from = split.operandStrip(0, dim), to = split.resultStrip(dim);
    WindowDim window{.stride = op.getStrides()[dim],
                     .low = -op.getStarts()[dim],
                     .high = op.getLimits()[dim] - from.size};
    if (to.isSplit() && from.size != to.size)
      halos.push_back(Halo::forResult(from, window, to));
  }
  return halos;
}

bool quoteSlice(Quote &quote) {
  std::vector<Halo> halos = halosOf(quote);
  Dims shape(quote.resultType().getShape());
  for (const Halo &halo : halos)
    shape[halo.dim()] = halo.source().tileSize();
  quote.fetchHalos(quote.resultType().clone(shape), halos);
  return true;
}

Shares emitSlice(Site &site) {
  auto op = cast<SliceOp>(site.op);
  Value x = site.operands[0];
  for (int64_t dim : llvm::seq(rankOf(x)))
    if (!site.resultStrip(dim).isSplit())
      x = site.b.sliceDim(x, dim, op.getStarts()[dim], op.getLimits()[dim], op.getStrides()[dim]);
  std::vector<Halo> halos = halosOf(site);
  x = fetchHalos(site.b, x, halos);
  for (const Halo &halo : halos)
    x = site.b.sliceDim(x, halo.dim(), 0, shapeOf(x)[halo.dim()], op.getStrides()[halo.dim()]);
  return {x};
}

/// Even tiles only change places. Calls `fetch` for each other split dimension, and returns the
/// axes of the even ones.
Axes mirror(const Split &split, function_ref<void(const Strip &, const Request &)> fetch) {
  Axes mirrored;
  for (int64_t dim : cast<ReverseOp>(split.op).getDims()) {
    Strip from = split.operandStrip(0, dim), to = split.resultStrip(dim);
    auto startOf = [&](int64_t tile) { return to.size - (tile + 1) * to.tileSize(); };
    if (from.isSplit() && !from.isPadded())
      mirrored.append(from.axes);
    else if (to.isSplit())
      fetch(from, {to.axes, startOf, to.tileSize()});
  }
  return mirrored;
}

bool quoteReverse(Quote &quote) {
  RankedTensorType x = quote.operandType(0);
  Axes mirrored = mirror(
      quote, [&](const Strip &from, const Request &request) { x = quote.fetch(x, from, request); });
  if (!mirrored.empty())
    quote.send(static_cast<double>(bytesOf(x)), mirrored);
  return true;
}

Shares emitReverse(Site &site) {
  DeviceBuilder &b = site.b;
  Value &x = site.operands[0];
  Axes mirrored = mirror(
      site, [&](const Strip &from, const Request &request) { x = fetch(b, x, from, request); });
  if (!mirrored.empty()) {
    Dims pairs;
    for (const std::vector<int64_t> &group : b.groups(mirrored).listDevices())
      for (auto [source, target] : llvm::zip_equal(group, llvm::reverse(group)))
        pairs.append({source, target});
    x = b.permute(x, pairs);
  }
  return resultsOf(site.clone());
}

/// Consecutive dimensions on one side of a reshape, seen as one.
struct Run {
  int64_t size = 1, localSize = 1;
  Axes axes;
  bool isPadded = false, splitsOnlyMajor = true;

  void append(const Strip &strip) {
    splitsOnlyMajor &= size == 1 || !strip.isSplit();
    isPadded |= strip.isPadded();
    size *= strip.size;
    localSize *= strip.tileSize();
    axes = sharding::join(axes, strip.axes);
  }
};

using Runs = SmallVector<std::pair<Run, Run>>;

/// Pairs up the runs of operand and result that hold the same elements.
Runs matchRuns(const Split &split) {
  Runs runs;
  for (int64_t from = 0, to = 0; from < rankOf(split.inputs[0]);) {
    auto &[before, after] = runs.emplace_back();
    do {
      if (before.size <= after.size)
        before.append(split.operandStrip(0, from++));
      else
        after.append(split.resultStrip(to++));
    } while (before.size != after.size);
  }
  return runs;
}

bool quoteReshape(Quote &quote) {
  Runs runs = matchRuns(quote);
  RankedTensorType x = quote.operandType(0).clone(
      llvm::map_to_vector(runs, [](auto &run) { return run.first.localSize; }));
  for (int64_t dim : llvm::seq(std::ssize(runs))) {
    const auto &[before, after] = runs[dim];
    if (before.axes != after.axes ||
        ((before.isPadded || after.isPadded) && !(before.splitsOnlyMajor && after.splitsOnlyMajor)))
      return false;
    if (before.localSize != after.localSize)
      x = quote.fetch(x, {dim, before.size, before.axes},
                      Request::evenly(before.axes, after.localSize));
  }
  return true;
}

/// Where padding makes the tiles of two runs differ in length, the difference goes to the
/// neighbours.
Shares emitReshape(Site &site) {
  Runs runs = matchRuns(site);
  Value x = site.operands[0];
  if (llvm::any_of(runs, [](auto &run) { return run.first.localSize != run.second.localSize; })) {
    x = site.b.reshape(x, llvm::map_to_vector(runs, [](auto &run) { return run.first.localSize; }));
    for (int64_t dim : llvm::seq(std::ssize(runs)))
      x = retile(site.b, x, {dim, runs[dim].first.size, runs[dim].first.axes},
                 runs[dim].second.localSize);
  }
  return {site.b.reshape(x, site.resultType().getShape())};
}

} // namespace

void addViewRules(RuleTable &table) {
  addRule<TransposeOp>(table, {.isLinearIn = firstOperand});
  addRule<ReshapeOp>(table, {quoteReshape, emitReshape, firstOperand});
  addRule<SliceOp>(table, {quoteSlice, emitSlice, firstOperand, true});
  addRule<ReverseOp>(table, {quoteReverse, emitReverse, firstOperand, true});
}

} // namespace mlir::plait::partition
