// Views whose elements cross the borders of tiles: slice, reverse and the uneven reshape.
#include "passes/partition/exchange.h"
#include "passes/partition/halo.h"
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

Shares emitSlice(Site &site) {
  auto op = cast<SliceOp>(site.op);
  Value x = site.operands[0];
  std::vector<Halo> halos;
  for (int64_t dim : llvm::seq(rankOf(x))) {
    Strip from = site.operandStrip(0, dim), to = site.resultStrip(dim);
    int64_t start = op.getStarts()[dim], limit = op.getLimits()[dim], stride = op.getStrides()[dim];
    if (!to.isSplit())
      x = site.b.sliceDim(x, dim, start, limit, stride);
    else if (from.size != to.size)
      halos.push_back(
          Halo::forResult(from, {.stride = stride, .low = -start, .high = limit - from.size}, to));
  }
  x = fetchHalos(site.b, x, halos);
  for (const Halo &halo : halos)
    x = site.b.sliceDim(x, halo.dim(), 0, shapeOf(x)[halo.dim()], op.getStrides()[halo.dim()]);
  return only(x);
}

Shares emitReverse(Site &site) {
  DeviceBuilder &b = site.b;
  Value &x = site.operands[0];
  Axes mirrored;
  for (int64_t dim : cast<ReverseOp>(site.op).getDims()) {
    Strip from = site.operandStrip(0, dim), to = site.resultStrip(dim);
    auto startOf = [&](int64_t tile) { return to.size - (tile + 1) * to.tileSize(); };
    if (from.isSplit() && !from.isPadded())
      mirrored.append(from.axes);
    else if (to.isSplit())
      x = fetch(b, x, from, {to.axes, startOf, to.tileSize()});
  }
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

/// Pairs up runs that hold the same elements. Where padding makes their tiles differ in length, the
/// difference goes to the neighbours.
Shares emitReshape(Site &site) {
  int64_t from = 0, to = 0, fromRank = rankOf(site.operands[0]);
  SmallVector<std::pair<Run, Run>> runs;
  while (from < fromRank) {
    auto &[before, after] = runs.emplace_back();
    do {
      if (before.size <= after.size)
        before.append(site.operandStrip(0, from++));
      else
        after.append(site.resultStrip(to++));
    } while (before.size != after.size);
    if (before.axes != after.axes ||
        ((before.isPadded || after.isPadded) && !(before.splitsOnlyMajor && after.splitsOnlyMajor)))
      return std::nullopt;
  }
  Value x = site.operands[0];
  if (llvm::any_of(runs, [](auto &run) { return run.first.localSize != run.second.localSize; })) {
    x = site.b.reshape(x, llvm::map_to_vector(runs, [](auto &run) { return run.first.localSize; }));
    for (int64_t dim : llvm::seq(std::ssize(runs)))
      x = retile(site.b, x, {dim, runs[dim].first.size, runs[dim].first.axes},
                 runs[dim].second.localSize);
  }
  return only(site.b.reshape(x, site.resultType().getShape()));
}

} // namespace

void addViewRules(RuleTable &table) {
  addRule<TransposeOp>(table, {.isLinearIn = firstOperand});
  addRule<ReshapeOp>(table, {emitReshape, firstOperand});
  addRule<SliceOp>(table, {emitSlice, firstOperand, true});
  addRule<ReverseOp>(table, {emitReverse, firstOperand, true});
}

} // namespace mlir::plait::partition
