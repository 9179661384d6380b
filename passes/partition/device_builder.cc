#include "passes/partition/device_builder.h"

namespace mlir::plait::partition {

Value DeviceBuilder::toPosition(Value index) {
  if (elementOf(index).isUnsignedInteger(64))
    index = binary(BinaryKind::Min, index, integerLike(index, kMaxElements));
  return convert(index, getI64Type());
}

Value DeviceBuilder::clamp(Value x, int64_t least, int64_t most) {
  return binary(BinaryKind::Min, binary(BinaryKind::Max, x, integerLike(x, least)),
                integerLike(x, most));
}

Value DeviceBuilder::coordinate(ArrayRef<Axis> axes) {
  if (axes.empty())
    return position(0);
  Value place = convert(DeviceIndexOp::create(*this, scalarType(getI32Type())), getI64Type());
  if (!llvm::is_sorted(mesh.getDeviceIds())) {
    Value places =
        ConstantOp::create(*this, getI64TensorAttr(invertPermutation(mesh.getDeviceIds())));
    place = reshape(sliceAt(places, 0, place, 1), {});
  }
  Value sum;
  for (Axis axis : axes) {
    int64_t stride = mesh.getStride(axis);
    Value digit = stride == 1 ? place : div(place, position(stride));
    if (stride * axis.size < mesh.getDeviceCount())
      digit = binary(BinaryKind::Rem, digit, position(axis.size));
    sum = sum ? add(mul(sum, position(axis.size)), digit) : digit;
  }
  return sum;
}

Value DeviceBuilder::offset(const Strip &strip) {
  return mul(coordinate(strip.axes), position(strip.tileSize()));
}

Value DeviceBuilder::lookUp(ArrayRef<Axis> axes, ArrayRef<int64_t> table) {
  if (llvm::all_equal(table))
    return position(table.front());
  Value values = ConstantOp::create(*this, getI64TensorAttr(table));
  return reshape(sliceAt(values, 0, coordinate(axes), 1), {});
}

Value DeviceBuilder::within(ArrayRef<int64_t> shape, int64_t dim, Value low, Value high) {
  int64_t size = shape[dim];
  // Narrow indices fill more lanes of a vector.
  Value index = iota(llvm::isInt<32>(size) ? getI32Type() : getI64Type(), size, 0);
  auto test = [&](Comparison kind, Value bound) {
    return bound ? compare(kind, index, convert(clamp(bound, 0, size), elementOf(index))) : Value();
  };
  Value above = test(Comparison::Ge, low);
  return broadcast(both(above, test(Comparison::Lt, high)), shape, dim);
}

Value DeviceBuilder::unpadded(ArrayRef<int64_t> shape, ArrayRef<Strip> strips) {
  Value mask;
  for (const Strip &strip : strips)
    if (strip.isPadded()) {
      Value start = offset(strip);
      mask = both(mask, within(shape, strip.dim, {}, sub(position(strip.size), start)));
    }
  return mask;
}

Value DeviceBuilder::both(Value mask, Value other) {
  if (mask && other)
    return binary(BinaryKind::And, mask, other);
  return mask ? mask : other;
}

Value DeviceBuilder::onFirst(ArrayRef<Axis> axes, Value x, BinaryKind combiner) {
  Value place = coordinate(axes);
  Value isFirst = compare(Comparison::Eq, place, position(0));
  return select(isFirst, x, splat(getIdentity(combiner, elementOf(x))));
}

Value DeviceBuilder::sliceAt(Value x, int64_t dim, Value start, int64_t length) {
  SmallVector<Value> starts(rankOf(x), position(0));
  Dims sizes(shapeOf(x));
  starts[dim] = start;
  sizes[dim] = length;
  return createOrFold<DynamicSliceOp>(x, starts, sizes);
}

Value DeviceBuilder::windowAt(Value x, int64_t dim, Value start, int64_t length) {
  Value padded = padDim(x, zeroLike(x), dim, length - 1, length - 1);
  return sliceAt(padded, dim, add(start, position(length - 1)), length);
}

Value DeviceBuilder::windowAt(Value x, int64_t dim, ArrayRef<Axis> axes, ArrayRef<int64_t> starts,
                              int64_t length) {
  auto [least, most] = std::ranges::minmax(starts);
  int64_t size = shapeOf(x)[dim], low = std::max<int64_t>(-least, 0);
  x = padDim(x, zeroLike(x), dim, low, std::max<int64_t>(most + length - size, 0));
  if (least == most)
    return sliceDim(x, dim, least + low, least + low + length);
  Dims shifted = llvm::map_to_vector(starts, [&](int64_t start) { return start + low; });
  return sliceAt(x, dim, lookUp(axes, shifted), length);
}

sharding::GroupsAttr DeviceBuilder::groups(ArrayRef<Axis> axes) {
  return sharding::GroupsAttr::get(getContext(), mesh, axes);
}

Value DeviceBuilder::widen(Value x) {
  Type element = elementOf(x);
  unsigned bits = element.getIntOrFloatBitWidth();
  if (isa<FloatType>(element))
    return bits < 16 ? convert(x, getF32Type()) : x;
  return bits > 1 && bits < 8 ? convert(x, getI8Type()) : x;
}

Value DeviceBuilder::allReduce(Value x, ArrayRef<Axis> axes, BinaryKind combiner) {
  auto op = AllReduceOp::create(*this, widen(x), groups(sharding::unite(axes)), combiner);
  return convert(op.getResult(0), elementOf(x));
}

Value DeviceBuilder::reduceScatter(Value x, ArrayRef<Axis> axes, BinaryKind combiner, int64_t dim) {
  auto op = ReduceScatterOp::create(*this, widen(x), groups(axes), combiner, dim);
  return convert(op.getResult(0), elementOf(x));
}

SmallVector<Value> DeviceBuilder::allGather(ValueRange values, ArrayRef<Axis> axes, int64_t dim) {
  return AllGatherOp::create(*this, values, groups(axes), dim).getResults();
}

Value DeviceBuilder::allToAll(Value x, ArrayRef<Axis> axes, int64_t splitDim, int64_t joinDim) {
  return AllToAllOp::create(*this, x, groups(axes), splitDim, joinDim).getResult(0);
}

Value DeviceBuilder::permute(Value x, ArrayRef<int64_t> pairs) {
  auto type = RankedTensorType::get({std::ssize(pairs) / 2, 2}, getI64Type());
  return CollectivePermuteOp::create(*this, x, DenseIntElementsAttr::get(type, pairs)).getResult(0);
}

} // namespace mlir::plait::partition
