// Ops that rearrange, cut, pad and join.
#include "passes/import/source_op.h"

namespace mlir::plait::importer {
namespace {

Tensors importBroadcastInDim(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  ArrayRef<int64_t> from = op[0].shape(), to = op.result().getShape();
  Dims dims = op.list("broadcast_dimensions", op[0].rank(), 0);
  if (!op.requireDims("broadcast_dimensions", dims, op.result().getRank()))
    return {};
  for (auto [i, dim] : llvm::enumerate(dims))
    op.require(from[i] == 1 || from[i] == to[dim], "operand dim ", i, " is ", from[i],
               ", which is neither 1 nor result dim ", dim, ", which is ", to[dim]);
  return op.ok() ? Tensors{broadcast(op.b, op[0], to, dims)} : Tensors();
}

Tensors importBroadcast(SourceOp &op) {
  Dims sizes = op.integers("broadcast_sizes"), shape = concat(sizes, op[0].shape());
  if (!op.requireResultShape(shape))
    return {};
  return {broadcast(op.b, op[0], shape,
                    llvm::to_vector(llvm::seq(std::ssize(sizes), std::ssize(shape))))};
}

Tensors importReshape(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  if (!op.require(countOf(op[0].re) == op.result().getNumElements(), "the operand ", op[0].type(),
                  " and the result ", op.result(), " differ in their number of elements"))
    return {};
  return {reshape(op.b, op[0], op.result().getShape())};
}

Tensors importTranspose(SourceOp &op) {
  Dims dims = op.list("permutation", op[0].rank(), 0);
  if (!op.requireDims("permutation", dims, op[0].rank()))
    return {};
  return {transpose(op.b, op[0], dims)};
}

Tensors importReverse(SourceOp &op) {
  Dims dims = op.dims("dimensions", op[0].rank());
  return {op[0].map([&](Value x) { return op.b.reverse(x, dims); })};
}

Tensors importSlice(SourceOp &op) {
  int64_t rank = op[0].rank();
  Dims starts = op.list("start_indices", rank, 0), limits = op.list("limit_indices", rank, 0),
       strides = op.list("strides", rank, 1);
  for (auto [i, size] : llvm::enumerate(op[0].shape()))
    op.require(starts[i] <= limits[i] && limits[i] <= size, "the range ", starts[i], ":", limits[i],
               " does not lie in dim ", i, ", of size ", size);
  if (!op.ok())
    return {};
  return {op[0].map([&](Value x) { return op.b.slice(x, starts, limits, strides); })};
}

Tensors importPad(SourceOp &op) {
  int64_t rank = op[0].rank();
  Dims low = op.list("edge_padding_low", rank, -kMaxElements),
       high = op.list("edge_padding_high", rank, -kMaxElements),
       interior = op.list("interior_padding", rank, 0), shape;
  op.requireType("the padding value", op[1], scalarType(op[0].element()));
  for (auto [i, size] : llvm::enumerate(op[0].shape()))
    if (op.requireSpan(size, interior[i] + 1))
      shape.push_back(size + std::max<int64_t>(size - 1, 0) * interior[i] + low[i] + high[i]);
  if (!op.requireResultShape(shape))
    return {};
  return {op[0].zip(op[1],
                    [&](Value x, Value fill) { return op.b.pad(x, fill, low, high, interior); })};
}

Tensors importConcatenate(SourceOp &op) {
  int64_t rank = op.result().getRank(), dim = op.dim("dimension", rank), total = 0;
  if (!op.require(!op.operands.empty(), "there are no operands"))
    return {};
  Dims shape(op[0].rank() == rank ? op[0].shape() : op.result().getShape());
  SmallVector<Value> re, im;
  for (Tensor x : op.operands) {
    shape[dim] = x.rank() == rank ? x.shape()[dim] : 0;
    if (!op.require(x.type() == op.result().clone(shape), "cannot join ", x.type(), " along dim ",
                    dim, " into ", op.result()))
      return {};
    total = std::min(total + shape[dim], kMaxElements);
    re.push_back(x.re);
    im.push_back(x.im);
  }
  shape[dim] = total;
  if (!op.requireResultShape(shape))
    return {};
  return {{op.b.concatenate(re, dim), im[0] ? op.b.concatenate(im, dim) : Value()}};
}

Tensors importSetDimensionSize(SourceOp &op) {
  int64_t dim = op.dim("dimension", op[0].rank());
  op.takeConstantOperand("size");
  Dims size = op.list("size", 1, 0);
  if (!op.ok() || !op.require(size[0] <= op[0].shape()[dim], "the size ", size[0],
                              " is more than dim ", dim, " has"))
    return {};
  return {op[0].map([&](Value x) { return op.b.sliceDim(x, dim, 0, size[0]); })};
}

/// The rule for the twin of `build`'s op whose last operands stand for the attributes `names`.
Rule withOperands(Tensors (*build)(SourceOp &), int others, SmallVector<StringRef> names) {
  auto dynamic = [=](SourceOp &op) {
    for (StringRef name : llvm::reverse(names))
      op.takeConstantOperand(name);
    if (op.find("output_shape"))
      op.requireResultShape(op.integers("output_shape"));
    return build(op);
  };
  return {dynamic, others + static_cast<int>(names.size())};
}

} // namespace

void addViewRules(Rules &rules) {
  rules["stablehlo.broadcast"] = {importBroadcast, 1};
  rules["stablehlo.broadcast_in_dim"] = {importBroadcastInDim, 1};
  rules["stablehlo.concatenate"] = {importConcatenate};
  rules["stablehlo.pad"] = {importPad, 2};
  rules["stablehlo.reshape"] = {importReshape, 1};
  rules["stablehlo.reverse"] = {importReverse, 1};
  rules["stablehlo.set_dimension_size"] = {importSetDimensionSize, 2};
  rules["stablehlo.slice"] = {importSlice, 1};
  rules["stablehlo.transpose"] = {importTranspose, 1};

  rules["stablehlo.dynamic_broadcast_in_dim"] =
      withOperands(importBroadcastInDim, 1, {"output_shape"});
  rules["stablehlo.dynamic_pad"] =
      withOperands(importPad, 2, {"edge_padding_low", "edge_padding_high", "interior_padding"});
  rules["stablehlo.dynamic_reshape"] = withOperands(importReshape, 1, {"output_shape"});
  rules["stablehlo.real_dynamic_slice"] =
      withOperands(importSlice, 1, {"start_indices", "limit_indices", "strides"});
}

} // namespace mlir::plait::importer
