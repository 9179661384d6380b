#include "dialects/plan/demand.h"

namespace mlir::plait::plan {

// The attribute is an affine map that gives the stride, the size and the extent of each limit.
Limits getLimits(Operation *op, StringRef name) {
  Limits limits;
  auto attribute = op->getAttrOfType<AffineMapAttr>(name);
  ArrayRef<AffineExpr> all = attribute ? attribute.getValue().getResults() : ArrayRef<AffineExpr>();
  for (size_t i = 0; i + 3 <= all.size(); i += 3)
    limits.push_back({cast<AffineConstantExpr>(all[i]).getValue(),
                      cast<AffineConstantExpr>(all[i + 1]).getValue(), all[i + 2]});
  return limits;
}

void setLimits(Operation *op, StringRef name, ArrayRef<Limit> limits, unsigned dimensions) {
  MLIRContext *context = op->getContext();
  Limits sorted(limits);
  llvm::sort(sorted, [](const Limit &a, const Limit &b) { return a.stride > b.stride; });
  SmallVector<AffineExpr> all;
  for (const auto &[stride, size, extent] : sorted)
    all.append(
        {getAffineConstantExpr(stride, context), getAffineConstantExpr(size, context), extent});
  if (!all.empty())
    op->setAttr(name, AffineMapAttr::get(AffineMap::get(0, dimensions, all, context)));
}

unsigned countSizesOf(Operation *op) {
  for (StringRef name : {kDemandAttr, kSupportAttr})
    if (auto attribute = op->getAttrOfType<AffineMapAttr>(name))
      return attribute.getValue().getNumSymbols();
  return 0;
}

Limits unite(ArrayRef<Limit> first, ArrayRef<Limit> second) {
  return llvm::filter_to_vector<2>(first,
                                   [&](const Limit &x) { return llvm::is_contained(second, x); });
}

Limits alongDimension(ArrayRef<Limit> limits, ArrayRef<int64_t> shape, int64_t dim) {
  int64_t unit = llvm::product_of(shape.drop_front(dim + 1)), span = unit * shape[dim];
  Limits own;
  for (const Limit &limit : limits) {
    if (span == 0 || limit.span() <= unit || span % limit.span() != 0)
      continue;
    if (limit.stride % unit == 0)
      own.push_back({limit.stride / unit, limit.size, limit.extent});
    // It reaches into later dimensions, and still bounds this one.
    else if (unit % limit.stride == 0 && limit.span() % unit == 0)
      own.push_back({1, limit.span() / unit, limit.extent.ceilDiv(unit / limit.stride)});
  }
  return own;
}

Limits fromDimension(ArrayRef<Limit> limits, ArrayRef<int64_t> shape, int64_t dim) {
  Limits whole(limits);
  for (Limit &limit : whole)
    limit.stride *= llvm::product_of(shape.drop_front(dim + 1));
  return whole;
}

Limits transposeLimits(ArrayRef<Limit> limits, ArrayRef<int64_t> shape, ArrayRef<int64_t> order) {
  Limits moved;
  Dims transposed = pick(shape, order);
  for (int64_t i : llvm::seq(std::ssize(order)))
    moved.append(fromDimension(alongDimension(limits, shape, order[i]), transposed, i));
  return moved;
}

Limits inBlocks(ArrayRef<Limit> limits, int64_t block, int64_t count) {
  Limits blocks = count % block == 0 ? alongDimension(limits, {count / block, block}, 0) : Limits();
  for (const Limit &limit : limits)
    if (blocks.empty() && limit.span() == count)
      blocks.push_back(
          {1, llvm::divideCeilSigned(count, block), (limit.extent * limit.stride).ceilDiv(block)});
  return blocks;
}

} // namespace mlir::plait::plan
