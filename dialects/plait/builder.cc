#include "dialects/plait/builder.h"

namespace mlir::plait {

Value GraphBuilder::splat(TypedAttr element, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, element.getType());
  return ConstantOp::create(*this, DenseElementsAttr::get(type, Attribute(element)));
}

Value GraphBuilder::constant(Type element, double value, ArrayRef<int64_t> shape) {
  if (isa<FloatType>(element))
    return splat(getFloatAttr(element, value), shape);
  return integer(element, static_cast<int64_t>(value), shape);
}

Value GraphBuilder::integer(Type element, int64_t value, ArrayRef<int64_t> shape) {
  if (isa<FloatType>(element))
    return constant(element, static_cast<double>(value), shape);
  APInt bits = APInt(64, value).zextOrTrunc(element.getIntOrFloatBitWidth());
  return splat(getIntegerAttr(element, bits), shape);
}

Value GraphBuilder::constantLike(Value like, double value) {
  return constant(elementOf(like), value, shapeOf(like));
}

Value GraphBuilder::integerLike(Value like, int64_t value) {
  return integer(elementOf(like), value, shapeOf(like));
}

Value GraphBuilder::iota(Type element, ArrayRef<int64_t> shape, int64_t dim) {
  return IotaOp::create(*this, RankedTensorType::get(shape, element), dim);
}

SmallVector<Value, 3> GraphBuilder::matchShapes(ArrayRef<Value> operands) {
  Value widest =
      *llvm::max_element(operands, [](Value a, Value b) { return rankOf(a) < rankOf(b); });
  return llvm::map_to_vector<3>(
      operands, [&](Value x) { return rankOf(x) == 0 ? broadcast(x, shapeOf(widest)) : x; });
}

Value GraphBuilder::unary(UnaryKind kind, Value x) { return UnaryOp::create(*this, kind, x); }

Value GraphBuilder::binary(BinaryKind kind, Value x, Value y) {
  auto operands = matchShapes({x, y});
  return BinaryOp::create(*this, kind, operands[0], operands[1]);
}

Value GraphBuilder::compare(Comparison kind, Value x, Value y) {
  auto operands = matchShapes({x, y});
  return CompareOp::create(*this, kind, operands[0], operands[1]);
}

Value GraphBuilder::select(Value condition, Value onTrue, Value onFalse) {
  auto operands = matchShapes({condition, onTrue, onFalse});
  return SelectOp::create(*this, operands[0], operands[1], operands[2]);
}

Value GraphBuilder::convert(Value x, Type element) {
  return elementOf(x) == element ? x : ConvertOp::create(*this, typeOf(x).clone(element), x);
}

Value GraphBuilder::bitcast(Value x, Type element) {
  return elementOf(x) == element ? x : BitcastOp::create(*this, typeOf(x).clone(element), x);
}

Value GraphBuilder::broadcast(Value x, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims) {
  if (shapeOf(x) == shape && llvm::is_sorted(dims))
    return x;
  return BroadcastOp::create(*this, typeOf(x).clone(shape), x, dims);
}

Value GraphBuilder::transpose(Value x, ArrayRef<int64_t> dims) {
  return llvm::is_sorted(dims) ? x : TransposeOp::create(*this, x, dims);
}

Value GraphBuilder::reshape(Value x, ArrayRef<int64_t> shape) {
  return shapeOf(x) == shape ? x : ReshapeOp::create(*this, typeOf(x).clone(shape), x);
}

Value GraphBuilder::reverse(Value x, ArrayRef<int64_t> dims) {
  return dims.empty() ? x : ReverseOp::create(*this, x, dims);
}

Value GraphBuilder::slice(Value x, ArrayRef<int64_t> starts, ArrayRef<int64_t> limits,
                          ArrayRef<int64_t> strides) {
  return createOrFold<SliceOp>(x, starts, limits, strides);
}

Value GraphBuilder::sliceDim(Value x, int64_t dim, int64_t start, int64_t limit, int64_t stride) {
  Dims starts(rankOf(x), 0), limits(shapeOf(x)), strides(rankOf(x), 1);
  starts[dim] = start;
  limits[dim] = limit;
  strides[dim] = stride;
  return slice(x, starts, limits, strides);
}

Value GraphBuilder::pad(Value x, Value fill, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
                        ArrayRef<int64_t> interior) {
  return createOrFold<PadOp>(x, fill, low, high, interior);
}

Value GraphBuilder::padDim(Value x, Value fill, int64_t dim, int64_t low, int64_t high,
                           int64_t interior) {
  auto along = [&](int64_t amount) {
    Dims amounts(rankOf(x), 0);
    amounts[dim] = amount;
    return amounts;
  };
  return pad(x, fill, along(low), along(high), along(interior));
}

Value GraphBuilder::concatenate(ValueRange inputs, int64_t dim) {
  return inputs.size() == 1 ? inputs[0] : ConcatenateOp::create(*this, inputs, dim);
}

Value GraphBuilder::reduce(BinaryKind combiner, Value x, ArrayRef<int64_t> dims) {
  if (dims.empty())
    return x;
  Dims sorted(dims);
  llvm::sort(sorted);
  Value init = splat(getIdentity(combiner, elementOf(x)));
  auto op = ReduceOp::create(*this, ValueRange(x), ValueRange(init), ArrayRef(sorted));
  buildCombiner(op.getBody(), x, combiner);
  return op.getResult(0);
}

void GraphBuilder::buildBody(Region &region, ValueRange tensors, BodyBuilder body) {
  InsertionGuard guard(*this);
  Block *block = createBlock(&region);
  for (size_t i = 0; i < 2 * tensors.size(); ++i)
    block->addArgument(scalarType(elementOf(tensors[i % tensors.size()])), getLoc());
  YieldOp::create(*this, body(*this, block->getArguments()));
}

void GraphBuilder::buildCombiner(Region &region, Value tensor, BinaryKind combiner) {
  buildBody(region, tensor, [&](GraphBuilder &b, ValueRange scalars) -> SmallVector<Value> {
    return {b.binary(combiner, scalars[0], scalars[1])};
  });
}

void eraseDeadOps(Block &block, ArrayRef<Operation *> kept) {
  // Backwards, so that what only dead ops used goes too.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op) && !llvm::is_contained(kept, &op))
      op.erase();
    else
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          eraseDeadOps(inner, kept);
  }
}

} // namespace mlir::plait
