#include "dialects/plait/formula.h"
#include "dialects/plan/plan.h"

namespace mlir::plait::plan {

LogicalResult WindowsOp::verify() {
  ShapeRule rule(*this);
  ArrayRef<int64_t> image = shapeOf(getOperand()), windows = shapeOf(*this);
  int64_t spatial = std::ssize(image) - 3;
  if (!rule.list("strides", getStrides(), spatial, 1) ||
      !rule.list("dilations", getDilations(), spatial, 1))
    return failure();
  bool fits = std::ssize(windows) == 2 * spatial + 3 && windows[0] == image[0] &&
              windows.take_back(2) == image.take_back(2) &&
              elementOf(*this) == elementOf(getOperand());
  for (int64_t i = 0; fits && i < spatial; ++i)
    fits = (windows[1 + i] - 1) * getStrides()[i] +
               (windows[1 + spatial + i] - 1) * getDilations()[i] <
           image[1 + i];
  return success(
      rule.require(fits, getType(), " is not made of windows of ", getOperand().getType()));
}

void WindowsOp::visitReads(ReadVisitor &visitor, const Index &index) {
  size_t spatial = getStrides().size();
  Coordinates source{index[0]};
  for (auto [i, stride, dilation] : llvm::enumerate(getStrides(), getDilations()))
    source.push_back(index[1 + i] * stride + index[1 + spatial + i] * dilation);
  llvm::append_range(source, ArrayRef(index.coordinates).take_back(2));
  visitor.read(getOperand(), index.with(source));
}

} // namespace mlir::plait::plan
