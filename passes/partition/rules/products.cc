// Products: a split contraction leaves partial sums, and a split image needs halos.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

/// Zeroes the padding of both operands, since zero times an undefined element may be NaN.
void contract(Site &site, ArrayRef<int64_t> lhsDims, ArrayRef<int64_t> rhsDims) {
  for (auto [i, x] : llvm::enumerate(site.operands))
    if (Value real = site.b.unpadded(shapeOf(x), site.operandStrips(i, i ? rhsDims : lhsDims)))
      x = site.b.select(real, x, site.b.zeroLike(x));
  if (!site.placement.results[0].partial.empty())
    site.widen(BinaryKind::Add);
}

bool quoteDot(Quote &quote) {
  quote.leavePartial(quote.operandStrips(0, cast<DotOp>(quote.op).getLhsContracted()));
  return true;
}

Shares emitDot(Site &site) {
  auto op = cast<DotOp>(site.op);
  contract(site, op.getLhsContracted(), op.getRhsContracted());
  return resultsOf(site.clone());
}

std::vector<Halo> halosOf(const Split &split) {
  std::vector<Halo> halos;
  for (auto [number, window] : llvm::enumerate(cast<ConvolutionOp>(split.op).getWindow())) {
    auto i = static_cast<int64_t>(number);
    Strip image = split.operandStrip(0, i + 1), taps = split.operandStrip(1, i);
    if (taps.isSplit())
      halos.push_back(Halo::forTaps(image, window, taps));
    else if (Strip result = split.resultStrip(i + 1); result.isSplit() && !window.isTrivial())
      halos.push_back(Halo::forResult(image, window, result));
  }
  return halos;
}

bool quoteConvolution(Quote &quote) {
  int64_t spatial = rankOf(quote.inputs[0]) - 3;
  SmallVector<Strip> taps = quote.operandStrips(1, dimRange(0, spatial));
  quote.fetchHalos(quote.operandType(0), halosOf(quote));
  quote.leavePartial(taps);
  quote.leavePartial(quote.operandStrips(0, spatial + 2));
  return true;
}

/// A zeroed tap would still meet real elements of the image, which may be infinite. So where a
/// window is split unevenly, the taps that the last device has are convolved apart from the others,
/// and a device drops what its padding gave. Replaces `local`.
Value dropPaddedTaps(DeviceBuilder &b, ConvolutionOp local, ArrayRef<Strip> strips) {
  if (strips.empty())
    return local;
  const Strip &taps = strips.front();
  if (!taps.isPadded())
    return dropPaddedTaps(b, local, strips.drop_front());
  int64_t tile = taps.tileSize(), cut = taps.size % tile,
          dilation = local.getWindowDilation()[taps.dim];
  Value real = b.sub(b.position(taps.size), b.offset(taps)), sum;
  for (auto [first, end] : {std::pair<int64_t, int64_t>(0, cut), {cut, tile}}) {
    if (first == end)
      continue;
    Value filter = b.sliceDim(local->getOperand(1), taps.dim, first, end);
    auto some = cast<ConvolutionOp>(b.clone(*local));
    some->setOperand(1, filter);
    Dims low(some.getLow()), high(some.getHigh());
    low[taps.dim] -= first * dilation;
    high[taps.dim] -= (tile - end) * dilation;
    some.setLow(low);
    some.setHigh(high);
    Value part = dropPaddedTaps(b, some, strips.drop_front());
    part = b.select(b.compare(Comparison::Ge, real, b.position(end)), part, b.neutralLike(part));
    sum = sum ? b.add(sum, part) : part;
  }
  local.erase();
  return sum;
}

Shares emitConvolution(Site &site) {
  DeviceBuilder &b = site.b;
  int64_t spatial = rankOf(site.inputs[0]) - 3;
  std::vector<Halo> halos = halosOf(site);
  Value x = fetchHalos(b, site.operands[0], halos), zero = b.zeroLike(x);
  site.operands[0] = alignHalos(b, b.keep(maskHalos(b, shapeOf(x), halos), x, zero), zero, halos);
  contract(site, spatial + 2, spatial);
  auto local = cast<ConvolutionOp>(site.clone());
  setLocalWindows(local, halos, 1);
  return {dropPaddedTaps(b, local, site.operandStrips(1, dimRange(0, spatial)))};
}

} // namespace

void addProductRules(RuleTable &table) {
  addRule<DotOp>(table, {quoteDot, emitDot});
  addRule<ConvolutionOp>(table, {quoteConvolution, emitConvolution, nullptr, true});
}

} // namespace mlir::plait::partition
