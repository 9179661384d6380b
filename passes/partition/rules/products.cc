// Products: a split contraction leaves partial sums, and a split image needs halos.
#include "passes/partition/halo.h"
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

/// Zeroes the padding of both operands, since zero times an undefined element may be NaN.
void contract(Site &site, ArrayRef<int64_t> lhsDims, ArrayRef<int64_t> rhsDims) {
  for (auto [i, x] : llvm::enumerate(site.operands))
    if (Value real = site.b.unpadded(shapeOf(x), site.operandStrips(i, i ? rhsDims : lhsDims)))
      x = site.b.select(real, x, site.b.zeroLike(x));
  site.leavePartial(site.operandStrips(0, lhsDims));
  if (!site.placement.results[0].partial.empty())
    site.widen(BinaryKind::Add);
}

Shares emitDot(Site &site) {
  auto op = cast<DotOp>(site.op);
  contract(site, op.getLhsContracted(), op.getRhsContracted());
  return resultsOf(site.clone());
}

Shares emitConvolution(Site &site) {
  DeviceBuilder &b = site.b;
  SmallVector<WindowDim> windows = cast<ConvolutionOp>(site.op).getWindow();
  int64_t spatial = std::ssize(windows);
  std::vector<Halo> halos;
  for (int64_t i : llvm::seq(spatial)) {
    Strip image = site.operandStrip(0, i + 1), taps = site.operandStrip(1, i);
    // A zeroed tap would still meet real elements of the image, which may be infinite.
    if (taps.isPadded())
      return std::nullopt;
    if (taps.isSplit()) {
      halos.push_back(Halo::forTaps(image, windows[i], taps));
      site.leavePartial(taps);
    } else if (Strip result = site.resultStrip(i + 1);
               result.isSplit() && !windows[i].isTrivial()) {
      halos.push_back(Halo::forResult(image, windows[i], result));
    }
  }
  Value x = fetchHalos(b, site.operands[0], halos), zero = b.zeroLike(x);
  site.operands[0] = alignHalos(b, b.keep(maskHalos(b, shapeOf(x), halos), x, zero), zero, halos);
  contract(site, spatial + 2, spatial);
  auto local = cast<ConvolutionOp>(site.clone());
  setLocalWindows(local, halos, 1);
  return resultsOf(local);
}

} // namespace

void addProductRules(RuleTable &table) {
  addRule<DotOp>(table, {emitDot});
  addRule<ConvolutionOp>(table, {emitConvolution, nullptr, true});
}

} // namespace mlir::plait::partition
