// Pad and concatenate: each device fetches what falls into its tile of the result.
#include "passes/partition/exchange.h"
#include "passes/partition/halo.h"
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

Shares emitPad(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<PadOp>(site.op);
  Dims low(op.getLow()), high(op.getHigh()), interior(op.getInterior());
  std::vector<Halo> halos;
  for (int64_t dim : llvm::seq(rankOf(op))) {
    WindowDim window{.low = low[dim], .high = high[dim], .inputDilation = interior[dim] + 1};
    if (window.isTrivial() || !site.resultStrip(dim).isSplit())
      continue;
    halos.push_back(Halo::forResult(site.operandStrip(0, dim), window, site.resultStrip(dim)));
    window = halos.back().localWindow();
    low[dim] = window.low;
    high[dim] = window.high;
    interior[dim] = window.inputDilation - 1;
  }
  Value x = fetchHalos(b, site.operands[0], halos), fill = site.operands[1];
  x = alignHalos(b, b.keep(maskHalos(b, shapeOf(x), halos), x, fill), fill, halos);
  return only(b.pad(x, fill, low, high, interior));
}

/// A roll is slices, joined. To read their source saves spreading each slice over the devices
/// first.
Value sourceOfSlice(OpOperand &operand, const Layout &result) {
  auto op = cast<ConcatenateOp>(operand.getOwner());
  auto slice = operand.get().getDefiningOp<SliceOp>();
  uint64_t dim = op.getDim();
  if (!slice || result.dims[dim].empty() || slice.getStrides()[dim] != 1)
    return operand.get();
  Dims shape(shapeOf(slice));
  shape[dim] = std::min(shapeOf(slice.getOperand())[dim], shapeOf(op)[dim]);
  return shape == shapeOf(slice.getOperand()) ? slice.getOperand() : operand.get();
}

/// Consecutive operands that are `length` elements of one input from `start` on, round its end.
struct Part {
  size_t input;
  int64_t start, length;
};

SmallVector<Part> findParts(const Site &site, int64_t dim, bool joinsOperands) {
  SmallVector<Part> parts;
  for (auto [i, operand, input] : llvm::enumerate(site.op->getOperands(), site.inputs)) {
    int64_t start = operand == input ? 0 : operand.getDefiningOp<SliceOp>().getStarts()[dim];
    if (joinsOperands && i > 0 && input == site.inputs[i - 1] &&
        (parts.back().start + parts.back().length) % shapeOf(input)[dim] == start)
      parts.back().length += shapeOf(operand)[dim];
    else
      parts.push_back({i, start, shapeOf(operand)[dim]});
  }
  return parts;
}

Shares emitConcatenate(Site &site) {
  DeviceBuilder &b = site.b;
  Strip to = site.resultStrip(static_cast<int64_t>(cast<ConcatenateOp>(site.op).getDim()));
  if (!to.isSplit()) {
    for (auto [i, start, length] : findParts(site, to.dim, false))
      site.operands[i] = b.sliceDim(site.operands[i], to.dim, start, start + length);
    return resultsOf(site.clone());
  }
  Value offset = b.offset(to), joined;
  int64_t first = 0;
  for (const Part &part : findParts(site, to.dim, true)) {
    Strip from = site.operandStrip(part.input, to.dim);
    int64_t end = part.start + part.length;
    auto startOf = [&](int64_t tile) { return tile * to.tileSize() - first + part.start; };
    Value x = fetch(b, site.operands[part.input], from,
                    {to.axes, startOf, to.tileSize(), part.start, end, end > from.size});
    if (joined)
      x = b.select(b.within(shapeOf(x), to.dim, b.sub(b.position(first), offset), {}), x, joined);
    joined = x;
    first += part.length;
  }
  return only(joined);
}

} // namespace

void addJoinRules(RuleTable &table) {
  addRule<PadOp>(table, {emitPad, nullptr, true});
  addRule<ConcatenateOp>(table,
                         {emitConcatenate, [](OpOperand &) { return true; }, true, sourceOfSlice});
}

} // namespace mlir::plait::partition
