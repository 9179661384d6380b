// Constants and iotas: each device makes its own part.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

Shares emitConstant(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<ConstantOp>(site.op);
  if (TypedAttr element = matchSplat(op))
    return {b.splat(element, site.resultType().getShape())};
  Value x = ConstantOp::create(b, op.getValue());
  for (int64_t dim : llvm::seq(rankOf(x)))
    if (Strip strip = site.resultStrip(dim); strip.isSplit()) {
      x = b.padDim(x, b.zeroLike(x), dim, 0, strip.tiles() * strip.tileSize() - strip.size);
      x = b.sliceAt(x, dim, b.offset(strip), strip.tileSize());
    }
  return {x};
}

Shares emitIota(Site &site) {
  DeviceBuilder &b = site.b;
  Strip strip = site.resultStrip(static_cast<int64_t>(cast<IotaOp>(site.op).getDim()));
  if (!strip.isSplit())
    return resultsOf(site.clone());
  RankedTensorType type = site.resultType();
  Type index = llvm::isInt<32>(strip.size) ? b.getI32Type() : b.getI64Type();
  Value first = b.convert(b.offset(strip), index);
  Value positions = b.add(b.iota(index, type.getShape(), strip.dim), first);
  return {b.convert(positions, type.getElementType())};
}

} // namespace

void addSourceRules(RuleTable &table) {
  addRule<ConstantOp>(table, {.emit = emitConstant});
  addRule<IotaOp>(table, {.emit = emitIota});
}

} // namespace mlir::plait::partition
