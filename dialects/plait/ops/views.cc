// Ops that only rearrange: each element of the result is one of the operand's.
#include "dialects/plait/formula.h"

#include <numeric>

namespace mlir::plait {

using sharding::FactorMap;

LogicalResult BroadcastOp::verify() {
  ShapeRule rule(*this);
  ArrayRef<int64_t> from = shapeOf(getOperand()), to = getType().getShape();
  if (!rule.list("dims", getDims(), std::ssize(from)) ||
      !rule.dims("dims", getDims(), std::ssize(to)))
    return failure();
  for (auto [i, size, dim] : llvm::enumerate(from, getDims()))
    if (size != 1 && size != to[dim])
      return rule.error("dim ", i, " of ", describeShape(from), " cannot become dim ", dim, " of ",
                        describeShape(to));
  return success();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return getOperand().getType() == getType() && llvm::is_sorted(getDims()) ? getOperand() : Value();
}

FactorMap BroadcastOp::getFactors() {
  FactorMap map(*this);
  for (auto [dim, size] : llvm::enumerate(getType().getShape()))
    map.tie(&map.results[0][dim], size);
  for (auto [i, size, dim] : llvm::enumerate(shapeOf(getOperand()), getDims()))
    if (size == getType().getDimSize(dim))
      map.operands[0][i] = map.results[0][dim];
  return map;
}

void BroadcastOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates source;
  for (auto [size, dim] : llvm::zip_equal(shapeOf(getOperand()), getDims()))
    source.push_back(size == 1 ? 0 : index[dim]);
  visitor.read(getOperand(), index.with(source));
}

LogicalResult TransposeOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                            Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "transpose");
  if (!rule.tensors(op.getOperands()) ||
      !rule.list("dims", op.getDims(), rankOf(op.getOperand())) ||
      !rule.dims("dims", op.getDims(), rankOf(op.getOperand())))
    return failure();
  results.push_back(typeOf(op.getOperand()).clone(pick(shapeOf(op.getOperand()), op.getDims())));
  return success();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  return llvm::is_sorted(getDims()) ? getOperand() : Value();
}

FactorMap TransposeOp::getFactors() {
  FactorMap map(*this);
  for (auto [i, dim, size] : llvm::enumerate(getDims(), getType().getShape()))
    map.tie({&map.operands[0][dim], &map.results[0][i]}, size);
  return map;
}

void TransposeOp::visitReads(ReadVisitor &visitor, const Index &index) {
  visitor.read(getOperand(), index.with(pick(index, invertPermutation(getDims()))));
}

LogicalResult ReshapeOp::verify() {
  return success(ShapeRule(*this).require(
      countOf(getOperand()) == getType().getNumElements(), describeShape(shapeOf(getOperand())),
      " and ", describeShape(getType().getShape()), " differ in their number of elements"));
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  return getOperand().getType() == getType() ? getOperand() : Value();
}

// Walks both shapes from the major end, sharing the greatest common divisor of the current two
// dimensions. Where that is 1, each side gets factors of its own until they line up again.
FactorMap ReshapeOp::getFactors() {
  FactorMap map(*this);
  if (getType().getNumElements() == 0)
    return map;
  struct Side {
    Dims left;
    FactorMap::Tensor &dims;
    size_t at = 0;
    int64_t consumed = 1;

    bool advance() {
      while (at < left.size() && left[at] == 1)
        ++at;
      return at < left.size();
    }
    FactorMap::Dim *take(int64_t size) {
      left[at] /= size;
      consumed *= size;
      return &dims[at];
    }
  };
  Side from{Dims(shapeOf(getOperand())), map.operands[0]};
  Side to{Dims(getType().getShape()), map.results[0]};
  while (from.advance() && to.advance()) {
    if (int64_t common = std::gcd(from.left[from.at], to.left[to.at]); common > 1) {
      map.tie({from.take(common), to.take(common)}, common);
      continue;
    }
    do {
      Side &behind = from.consumed <= to.consumed ? from : to;
      const Side &ahead = &behind == &from ? to : from;
      behind.advance();
      int64_t size = behind.left[behind.at];
      int64_t missing = ahead.consumed / behind.consumed;
      if (ahead.consumed % behind.consumed == 0 && missing > 1 && size % missing == 0)
        size = missing;
      map.tie(behind.take(size), size, sharding::FactorKind::Crossing);
    } while (from.consumed != to.consumed);
  }
  return map;
}

void ReshapeOp::visitReads(ReadVisitor &visitor, const Index &index) {
  IndexExpr position = simd::flatten(index.coordinates, getType().getShape());
  visitor.read(getOperand(), index.with(simd::unflatten(position, shapeOf(getOperand()))));
}

LogicalResult SliceOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                        SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "slice");
  if (!rule.tensors(op.getOperands()))
    return failure();
  int64_t rank = rankOf(op.getOperand());
  if (!rule.list("starts", op.getStarts(), rank, 0) ||
      !rule.list("limits", op.getLimits(), rank, 0) ||
      !rule.list("strides", op.getStrides(), rank, 1))
    return failure();
  Dims shape;
  for (auto [dim, size, start, limit, stride] :
       llvm::enumerate(shapeOf(op.getOperand()), op.getStarts(), op.getLimits(), op.getStrides())) {
    if (start > limit || limit > size)
      return rule.error(start, " to ", limit, " is no range in dim ", dim, " of ",
                        describeShape(shapeOf(op.getOperand())));
    shape.push_back(llvm::divideCeilSigned(limit - start, stride));
  }
  results.push_back(typeOf(op.getOperand()).clone(shape));
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  return getOperand().getType() == getType() ? getOperand() : Value();
}

FactorMap SliceOp::getFactors() {
  return FactorMap::pointwise(
      *this, [&](size_t dim) { return getType().getDimSize(dim) != shapeOf(getOperand())[dim]; });
}

void SliceOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates source;
  for (auto [at, start, stride] : llvm::zip_equal(index.coordinates, getStarts(), getStrides()))
    source.push_back(at * stride + start);
  visitor.read(getOperand(), index.with(source));
}

LogicalResult ReverseOp::verify() {
  return success(ShapeRule(*this).dims("dims", getDims(), getType().getRank()));
}

OpFoldResult ReverseOp::fold(FoldAdaptor) {
  bool moves = llvm::any_of(getDims(), [&](int64_t dim) { return getType().getDimSize(dim) > 1; });
  return moves ? Value() : getOperand();
}

FactorMap ReverseOp::getFactors() {
  return FactorMap::pointwise(*this,
                              [&](size_t dim) { return llvm::is_contained(getDims(), dim); });
}

void ReverseOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates source = index.coordinates;
  for (int64_t dim : getDims())
    source[dim] = getType().getDimSize(dim) - 1 - source[dim];
  visitor.read(getOperand(), index.with(source));
}

} // namespace mlir::plait
