// Dynamic dimensions. The graph is static: each tensor has the shape that it takes at the bounds,
// and its elements beyond the true sizes are undefined. The function takes the size of each
// dimension as one of its last arguments.
#ifndef PLAIT_DIALECTS_PLAIT_DYNAMIC_H
#define PLAIT_DIALECTS_PLAIT_DYNAMIC_H

#include "dialects/plait/ops.h"

#include "mlir/IR/AffineMap.h"

namespace mlir::plait {

/// On an argument of type tensor<i64>, the Dimension whose size that is.
constexpr StringLiteral kDimensionAttr = "plait.dimension";
/// On an argument or a result, its true shape: an affine map whose symbols are the dimensions.
constexpr StringLiteral kSizesAttr = "plait.sizes";

struct Dimension {
  /// Nothing unless `attribute` describes a valid one.
  static std::optional<Dimension> read(Attribute attribute);
  DictionaryAttr toAttribute(MLIRContext *context) const;

  std::string name;
  /// Its sizes are the multiples of `multiple` from `least` to `bound`.
  int64_t bound = 1, least = 1, multiple = 1;
};

/// The arguments that hold the sizes of the dimensions.
ArrayRef<BlockArgument> sizeArgumentsOf(func::FuncOp function);

LogicalResult verifyDynamicAttribute(func::FuncOp function, Location location, Type type,
                                     NamedAttribute attribute);

/// Computes a formula of sums, products and quotients by constants. `leaf` gives the value of a
/// symbol or a constant, and `divide` rounds down.
template <typename Number>
Number evaluateSize(AffineExpr size, function_ref<Number(AffineExpr)> leaf,
                    function_ref<Number(Number, int64_t)> divide) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(size);
  if (!binary)
    return leaf(size);
  Number x = evaluateSize(binary.getLHS(), leaf, divide);
  if (size.getKind() == AffineExprKind::Add)
    return x + evaluateSize(binary.getRHS(), leaf, divide);
  if (size.getKind() == AffineExprKind::Mul)
    return x * evaluateSize(binary.getRHS(), leaf, divide);
  int64_t divisor = cast<AffineConstantExpr>(binary.getRHS()).getValue();
  if (size.getKind() == AffineExprKind::FloorDiv)
    return divide(x, divisor);
  if (size.getKind() == AffineExprKind::CeilDiv)
    return divide(x + leaf(getAffineConstantExpr(divisor - 1, size.getContext())), divisor);
  return x + divide(x, divisor) * leaf(getAffineConstantExpr(-divisor, size.getContext()));
}

} // namespace mlir::plait

#endif
