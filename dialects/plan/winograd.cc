#include "dialects/plan/plan.h"

namespace mlir::plait::plan {

LogicalResult WinogradTransformOp::verify() {
  ShapeRule rule(*this);
  ArrayRef<int64_t> dims = getDims(), from = shapeOf(getOperand());
  if (!rule.list("dims", dims, 2) || !rule.dims("dims", dims, std::ssize(from) - 1))
    return failure();
  int64_t columns = from[dims[0]], rows = std::ssize(getMatrix()) / std::max<int64_t>(columns, 1);
  Dims shape(from);
  shape[dims[0]] = shape[dims[1]] = rows;
  return success(rule.require(
      dims[0] < dims[1] && from[dims[1]] == columns && rows * columns == std::ssize(getMatrix()) &&
          shape == shapeOf(*this),
      "the matrix does not turn ", describeShape(from), " into ", describeShape(shapeOf(*this))));
}

sharding::FactorMap WinogradTransformOp::getFactors() {
  return sharding::FactorMap::pointwise(
      *this, [&](size_t dim) { return llvm::is_contained(getDims(), dim); });
}

// A few additions along each dimension.
double WinogradTransformOp::countInstructions() { return 4; }

} // namespace mlir::plait::plan
