// Which elements of a tensor are needed, as far as the sizes of dynamic dimensions decide that.
#ifndef PLAIT_DIALECTS_PLAN_DEMAND_H
#define PLAIT_DIALECTS_PLAN_DEMAND_H

#include "dialects/plait/dynamic.h"

namespace mlir::plait::plan {

/// Holds for the elements whose row-major position p has (p / stride) % size < extent. A reshape
/// therefore leaves it as it is.
struct Limit {
  int64_t stride, size;
  /// A formula of the dimensions' sizes. It may lie outside [0, size].
  AffineExpr extent;

  int64_t span() const { return stride * size; }
  bool operator==(const Limit &) const = default;
};

/// The elements for which all of these hold. With none, that is every element.
using Limits = SmallVector<Limit, 2>;

/// On a stage, the elements of its first result that are needed. The others may be left undefined.
/// A kernel with either attribute takes the sizes of the dimensions as its last arguments.
constexpr StringLiteral kDemandAttr = "plan.demand";
/// On a product, the elements of lhs that may be other than zero. On attention, the keys that may
/// be seen.
constexpr StringLiteral kSupportAttr = "plan.support";

Limits getLimits(Operation *op, StringRef name);
void setLimits(Operation *op, StringRef name, ArrayRef<Limit> limits, unsigned dimensions);
/// How many sizes the limits of `op` take.
unsigned countSizesOf(Operation *op);

/// The limits that hold for the elements of either.
Limits unite(ArrayRef<Limit> first, ArrayRef<Limit> second);
/// The same limits in the positions along `dim` of a tensor of `shape`. Those of other dimensions
/// are dropped.
Limits alongDimension(ArrayRef<Limit> limits, ArrayRef<int64_t> shape, int64_t dim);
/// The inverse of that.
Limits fromDimension(ArrayRef<Limit> limits, ArrayRef<int64_t> shape, int64_t dim);
/// For the tensor whose dimension i is dimension `order[i]` of this one.
Limits transposeLimits(ArrayRef<Limit> limits, ArrayRef<int64_t> shape, ArrayRef<int64_t> order);
/// The blocks of `block` consecutive elements, out of `count` elements, that hold a needed one.
Limits inBlocks(ArrayRef<Limit> limits, int64_t block, int64_t count);

} // namespace mlir::plait::plan

#endif
