#include "plait/ops/shapes.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/ops/checks.h"

namespace plait {

using namespace lazy;

namespace {

constexpr Primitive kReverse{
    .name = "reverse",
    .emit = [](const Emission &e) -> mlir::Value { return e.b.reverse(e[0], e.list(0)); },
    .isView = true};

constexpr Primitive kConcatenate{.name = "concatenate",
                                 .emit = [](const Emission &e) -> mlir::Value {
                                   return e.b.concatenate(e.operands, e.number(0));
                                 },
                                 .bounds = uniteOperands};

} // namespace

Tensor reshape(const Operand &x, Shape shape) {
  Shape known = shape;
  size_t unknowns = std::erase(known, -1);
  int64_t count = productOf(known);
  bool fits =
      unknowns == 0 ? count == x.size() : unknowns == 1 && count > 0 && x.size() % count == 0;
  if (!fits)
    fail("reshape: cannot turn ", describe(x.shape()), " into ", describe(shape));
  if (unknowns == 1)
    std::ranges::replace(shape, -1, x.size() / count);
  return reshaped(x, std::move(shape));
}

Tensor broadcastTo(const Operand &x, const Shape &shape) {
  if (broadcastShapes("broadcast_to", x.shape(), shape) != shape)
    fail("broadcast_to: cannot broadcast ", describe(x.shape()), " to ", describe(shape));
  return stretch(x, shape);
}

Tensor expandDims(const Operand &x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + checkAxis("expand_dims", axis, x.rank() + 1, shape), 1);
  return reshaped(x, std::move(shape));
}

Tensor squeeze(const Operand &x, const Axes &axes) {
  Shape dims = checkAxes("squeeze", axes, x);
  if (std::erase_if(dims, [&](int64_t dim) { return x.shape()[dim] != 1; }) > 0 && axes.list)
    fail("squeeze: only a size of 1 can be removed, but the shape is ", describe(x.shape()));
  return reshaped(x, pick(x.shape(), otherDims(x.rank(), dims)));
}

Tensor transpose(const Operand &x, const Axes &axes) {
  Shape dims = checkAxes("transpose", axes, x);
  if (std::ssize(dims) != x.rank())
    fail("transpose: ", dims.size(), " axes do not match the shape ", describe(x.shape()));
  if (!axes.list)
    std::reverse(dims.begin(), dims.end());
  return permute(x, std::move(dims));
}

Tensor swapaxes(const Operand &x, int64_t first, int64_t second) {
  Shape dims = sequence(x.rank());
  std::swap(dims[checkAxis("swapaxes", first, x)], dims[checkAxis("swapaxes", second, x)]);
  return permute(x, std::move(dims));
}

Tensor moveaxis(const Operand &x, int64_t source, int64_t destination) {
  source = checkAxis("moveaxis", source, x);
  Shape dims = otherDims(x.rank(), {source});
  dims.insert(dims.begin() + checkAxis("moveaxis", destination, x), source);
  return permute(x, std::move(dims));
}

Tensor flip(const Operand &x, const Axes &axes) {
  Shape dims = sortedAxes("flip", axes, x);
  return dims.empty() ? Tensor(x) : apply(kReverse, {x.node()}, x.shape(), {dims});
}

Tensor roll(const Operand &x, int64_t shift, int64_t axis) {
  axis = checkAxis("roll", axis, x);
  int64_t size = x.shape()[axis];
  if (size == 0 || shift % size == 0)
    return x;
  int64_t cut = (size - shift % size) % size;
  return concatenate({sliceDim(x, axis, cut, size), sliceDim(x, axis, 0, cut)}, axis);
}

Tensor repeat(const Operand &x, int64_t count, int64_t axis) {
  axis = checkAxis("repeat", axis, x);
  Shape apart = x.shape(), together = x.shape();
  apart.insert(apart.begin() + axis + 1, checkAmount("repeat", "count", count, 0));
  together[axis] = productOf({together[axis], count});
  return reshaped(broadcast(x, apart, otherDims(x.rank() + 1, {axis + 1})), together);
}

Tensor tile(const Operand &x, Shape counts) {
  size_t rank = std::max(counts.size(), x.shape().size());
  counts.insert(counts.begin(), rank - counts.size(), 1);
  Shape sizes = joined(Shape(rank - x.rank(), 1), x.shape()), apart, dims, together;
  for (size_t d = 0; d < rank; ++d) {
    apart.insert(apart.end(), {checkAmount("tile", "count", counts[d], 0), sizes[d]});
    dims.push_back(std::ssize(apart) - 1);
    together.push_back(productOf({counts[d], sizes[d]}));
  }
  return reshaped(broadcast(reshaped(x, sizes), apart, dims), together);
}

Tensor pad(const Operand &x, const Padding &padding, const Operand &fill) {
  if (std::ssize(padding) != x.rank())
    fail("pad: ", padding.size(), " pairs of amounts do not match the shape ", describe(x.shape()));
  if (fill.rank() != 0)
    fail("pad: the fill must be a scalar, not ", describe(fill.shape()));
  Shape low, high;
  for (auto [before, after] : padding) {
    low.push_back(checkAmount("pad", "amount", before, INT64_MIN));
    high.push_back(checkAmount("pad", "amount", after, INT64_MIN));
  }
  return padded(x, cast(fill, x.dtype()), low, high, Shape(x.rank(), 0));
}

Tensor concatenate(const Tensors &parts, int64_t axis, CallSite) {
  if (parts.empty())
    fail("concatenate: there are no tensors");
  axis = checkAxis("concatenate", axis, parts[0]);
  Shape shape = parts[0].shape(), others = otherDims(parts[0].rank(), {axis});
  shape[axis] = 0;
  DType type = promote(parts);
  Operands operands;
  for (const Tensor &part : parts) {
    if (part.rank() != std::ssize(shape) || pick(part.shape(), others) != pick(shape, others))
      fail("concatenate: the shapes ", describe(parts[0].shape()), " and ", describe(part.shape()),
           " may differ only along axis ", axis);
    shape[axis] = checkAmount("concatenate", "total size", shape[axis] + part.shape()[axis], 0);
    operands.push_back(cast(part, type).node());
  }
  return apply(kConcatenate, std::move(operands), std::move(shape), {{axis}});
}

Tensor stack(const Tensors &parts, int64_t axis, CallSite) {
  DType type = promote(parts);
  Tensors slabs;
  for (const Tensor &part : parts) {
    if (part.shape() != parts[0].shape())
      fail("stack: the shapes ", describe(parts[0].shape()), " and ", describe(part.shape()),
           " differ");
    slabs.push_back(expandDims(cast(part, type), axis));
  }
  return concatenate(slabs, axis);
}

Tensors split(const Operand &x, int64_t count, int64_t axis) {
  int64_t size = x.shape()[checkAxis("split", axis, x)];
  if (count < 1 || size % count != 0)
    fail("split: axis ", axis, " of ", describe(x.shape()), " has no ", count, " equal parts");
  Shape positions = sequence(count - 1, 1);
  for (int64_t &position : positions)
    position *= size / count;
  return splitAt(x, positions, axis);
}

Tensors splitAt(const Operand &x, const Shape &positions, int64_t axis) {
  axis = checkAxis("split", axis, x);
  int64_t size = x.shape()[axis], start = 0;
  Tensors parts;
  for (int64_t position : joined(positions, {size})) {
    int64_t limit = std::clamp<int64_t>(position < 0 ? position + size : position, 0, size);
    parts.push_back(sliceDim(x, axis, start, std::max(start, limit)));
    start = limit;
  }
  return parts;
}

} // namespace plait
