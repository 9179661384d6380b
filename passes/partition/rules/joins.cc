// Pad and concatenate: each device fetches what falls into its tile of the result.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

std::vector<Halo> halosOf(const Split &split) {
  auto op = cast<PadOp>(split.op);
  std::vector<Halo> halos;
  for (int64_t dim : llvm::seq(rankOf(op))) {
    WindowDim window{.low = op.getLow()[dim],
                     .high = op.getHigh()[dim],
                     .inputDilation = op.getInterior()[dim] + 1};
    if (!window.isTrivial() && split.resultStrip(dim).isSplit())
      halos.push_back(Halo::forResult(split.operandStrip(0, dim), window, split.resultStrip(dim)));
  }
  return halos;
}

bool quotePad(Quote &quote) {
  quote.fetchHalos(quote.operandType(0), halosOf(quote));
  return true;
}

Shares emitPad(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<PadOp>(site.op);
  Dims low(op.getLow()), high(op.getHigh()), interior(op.getInterior());
  std::vector<Halo> halos = halosOf(site);
  for (const Halo &halo : halos) {
    WindowDim window = halo.localWindow();
    low[halo.dim()] = window.low;
    high[halo.dim()] = window.high;
    interior[halo.dim()] = window.inputDilation - 1;
  }
  Value x = fetchHalos(b, site.operands[0], halos), fill = site.operands[1];
  x = alignHalos(b, b.keep(maskHalos(b, shapeOf(x), halos), x, fill), fill, halos);
  return {b.pad(x, fill, low, high, interior)};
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
  /// Where it begins in the result.
  int64_t first;

  Request request(const Strip &from, const Strip &to) const {
    Request run = Request::evenly(to.axes, to.tileSize(), start - first);
    std::tie(run.low, run.high, run.wraps) =
        std::tuple(start, start + length, start + length > from.size);
    return run;
  }
};

SmallVector<Part> findParts(const Split &split, int64_t dim, bool joinsOperands) {
  SmallVector<Part> parts;
  int64_t first = 0;
  for (auto [i, operand, input] : llvm::enumerate(split.op->getOperands(), split.inputs)) {
    int64_t start = operand == input ? 0 : operand.getDefiningOp<SliceOp>().getStarts()[dim];
    if (joinsOperands && i > 0 && input == split.inputs[i - 1] &&
        (parts.back().start + parts.back().length) % shapeOf(input)[dim] == start)
      parts.back().length += shapeOf(operand)[dim];
    else
      parts.push_back({i, start, shapeOf(operand)[dim], first});
    first += shapeOf(operand)[dim];
  }
  return parts;
}

bool quoteConcatenate(Quote &quote) {
  Strip to = quote.resultStrip(static_cast<int64_t>(cast<ConcatenateOp>(quote.op).getDim()));
  if (to.isSplit())
    for (const Part &part : findParts(quote, to.dim, true)) {
      Strip from = quote.operandStrip(part.input, to.dim);
      quote.fetch(quote.operandType(part.input), from, part.request(from, to));
    }
  return true;
}

Shares emitConcatenate(Site &site) {
  DeviceBuilder &b = site.b;
  Strip to = site.resultStrip(static_cast<int64_t>(cast<ConcatenateOp>(site.op).getDim()));
  if (!to.isSplit()) {
    for (auto [i, start, length, first] : findParts(site, to.dim, false))
      site.operands[i] = b.sliceDim(site.operands[i], to.dim, start, start + length);
    return resultsOf(site.clone());
  }
  Value offset = b.offset(to), joined;
  for (const Part &part : findParts(site, to.dim, true)) {
    Strip from = site.operandStrip(part.input, to.dim);
    Value x = fetch(b, site.operands[part.input], from, part.request(from, to));
    if (joined)
      x = b.select(b.within(shapeOf(x), to.dim, b.sub(b.position(part.first), offset), {}), x,
                   joined);
    joined = x;
  }
  return {joined};
}

} // namespace

void addJoinRules(RuleTable &table) {
  addRule<PadOp>(table, {quotePad, emitPad, nullptr, true});
  addRule<ConcatenateOp>(table, {quoteConcatenate, emitConcatenate,
                                 [](OpOperand &) { return true; }, true, sourceOfSlice});
}

} // namespace mlir::plait::partition
