// Ops on panels: tensors whose last dimension holds independent problems, one for each lane.
#include "dialects/plan/plan.h"

#include <numbers>

namespace mlir::plait::plan {
namespace {

using sharding::FactorMap;

/// Only the first dimension, which counts the panels, is shared.
FactorMap factorsOfPanels(Operation *op) {
  FactorMap map(op);
  map.tieAll(0, shapeOf(op->getResult(0))[0]);
  return map;
}

/// The result has the shape of `matrices`, but for its rows and perhaps its columns.
LogicalResult verifyMatrices(Operation *op, Value matrices, int64_t moreRows, bool anyColumns) {
  ShapeRule rule(op);
  Dims shape(shapeOf(matrices));
  ArrayRef<int64_t> result = shapeOf(op->getResult(0));
  if (!rule.require(shape.size() == 4 && result.size() == 4 && shape[1] == shape[2],
                    describeShape(shape), " is not panels x n x n x lanes"))
    return failure();
  shape[1] += moreRows;
  shape[2] = anyColumns ? result[2] : shape[2];
  return success(rule.require(shape == result, "the result must be ", describeShape(shape)));
}

double sideOf(Value matrices) { return static_cast<double>(shapeOf(matrices)[1]); }

} // namespace

std::complex<double> rootOfUnity(int64_t k, int64_t n) {
  // From the nearest quarter of a turn, so that the angle is small and has all its digits.
  int64_t quarters = (8 * (k % n) + n) / (2 * n);
  double angle = std::numbers::pi / 2 * static_cast<double>(quarters * n - 4 * (k % n)) /
                 static_cast<double>(n);
  std::complex<double> root(std::cos(angle), std::sin(angle));
  for (; quarters > 0; --quarters)
    root = {root.imag(), -root.real()};
  return root;
}

LogicalResult PackedConstantOp::verify() {
  ShapeRule rule(*this);
  ArrayRef<int64_t> matrix = getValue().getShapedType().getShape(), panels = getType().getShape();
  return success(
      rule.require(isa<DenseFPElementsAttr>(getValue()) && matrix.size() == 2 && getDepthDim() < 2,
                   "the value must be a dense matrix, and depth_dim one of its dimensions") &&
      rule.require(getValue().getElementType() == getType().getElementType() &&
                       panels.size() == 3 && panels[2] > 0 && panels[1] == matrix[getDepthDim()] &&
                       panels[0] == llvm::divideCeilSigned(matrix[1 - getDepthDim()], panels[2]),
                   "the result must be panels x depth x width of ", describeShape(matrix)));
}

LogicalResult ButterflyOp::verify() {
  ShapeRule rule(*this);
  int64_t dim = getDimAttr().getInt();
  return success(rule.dims("dim", dim, rankOf(getRe()) - 1) &&
                 rule.require(shapeOf(getRe())[dim] <= kMaxButterfly, "a butterfly has at most ",
                              kMaxButterfly, " points"));
}

FactorMap ButterflyOp::getFactors() {
  return FactorMap::pointwise(*this, [&](size_t dim) { return dim == getDim(); });
}

double ButterflyOp::countInstructions() { return 4 * std::log2(shapeOf(getRe())[getDim()] + 1); }

LogicalResult CholeskyOp::verify() { return verifyMatrices(*this, getOperand(), 0, false); }
FactorMap CholeskyOp::getFactors() { return factorsOfPanels(*this); }
double CholeskyOp::countInstructions() { return 4 + sideOf(getOperand()); }

LogicalResult LuOp::verify() { return verifyMatrices(*this, getOperand(), 2, false); }
FactorMap LuOp::getFactors() { return factorsOfPanels(*this); }
double LuOp::countInstructions() { return 4 + 4 * sideOf(getOperand()); }

LogicalResult TriangularSolveOp::verify() { return verifyMatrices(*this, getA(), 0, true); }
FactorMap TriangularSolveOp::getFactors() { return factorsOfPanels(*this); }
double TriangularSolveOp::countInstructions() { return 8 + 2 * sideOf(getA()); }

} // namespace mlir::plait::plan
