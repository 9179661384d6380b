#include "dialects/decompose/complex_tensor.h"

namespace mlir::plait::decompose {

Type partOf(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

TensorTypes typesOf(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector<2>(tensors, [](Tensor x) { return x.type(); });
}

SmallVector<Value> partsOf(ArrayRef<Tensor> tensors) {
  SmallVector<Value> parts;
  for (Tensor x : tensors) {
    parts.push_back(x.re);
    if (x.im)
      parts.push_back(x.im);
  }
  return parts;
}

SmallVector<Type> partTypesOf(ArrayRef<RankedTensorType> types) {
  SmallVector<Type> parts;
  for (RankedTensorType type : types)
    parts.append(isa<ComplexType>(type.getElementType()) ? 2 : 1,
                 type.clone(partOf(type.getElementType())));
  return parts;
}

Tensors fromParts(ValueRange parts, ArrayRef<RankedTensorType> types) {
  Tensors tensors;
  size_t next = 0;
  for (RankedTensorType type : types) {
    Tensor &x = tensors.emplace_back(parts[next++]);
    if (isa<ComplexType>(type.getElementType()))
      x.im = parts[next++];
  }
  return tensors;
}

Tensor convert(GraphBuilder &b, Tensor x, Type element) {
  Type part = partOf(element);
  Value re = b.convert(x.re, part);
  if (part == element)
    return re;
  return {re, x.im ? b.convert(x.im, part) : b.constantLike(re, 0)};
}

Tensor broadcast(GraphBuilder &b, Tensor x, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims) {
  return x.map([&](Value part) { return b.broadcast(part, shape, dims); });
}

Tensor transpose(GraphBuilder &b, Tensor x, ArrayRef<int64_t> dims) {
  return x.map([&](Value part) { return b.transpose(part, dims); });
}

Tensor reshape(GraphBuilder &b, Tensor x, ArrayRef<int64_t> shape) {
  return x.map([&](Value part) { return b.reshape(part, shape); });
}

Tensor select(GraphBuilder &b, Value condition, Tensor onTrue, Tensor onFalse) {
  return onTrue.zip(onFalse, [&](Value x, Value y) { return b.select(condition, x, y); });
}

Tensor zeros(GraphBuilder &b, RankedTensorType type) {
  Value zero = b.constant(partOf(type.getElementType()), 0, type.getShape());
  return {zero, isa<ComplexType>(type.getElementType()) ? zero : Value()};
}

Value interleave(GraphBuilder &b, Tensor x) {
  if (!x.isComplex())
    return x.re;
  return b.concatenate(partsOf(reshape(b, x, concat(x.shape(), 1))), x.rank());
}

Tensor deinterleave(GraphBuilder &b, Value pairs) {
  int64_t last = rankOf(pairs) - 1;
  // Gradients then flow from part to part, and are never joined.
  if (auto joined = pairs.getDefiningOp<ConcatenateOp>(); joined && joined.getNumOperands() == 2) {
    auto re = joined.getOperand(0).getDefiningOp<ReshapeOp>(),
         im = joined.getOperand(1).getDefiningOp<ReshapeOp>();
    if (re && im && shapeOf(re.getOperand()) == shapeOf(pairs).drop_back() &&
        shapeOf(im.getOperand()) == shapeOf(pairs).drop_back() && shapeOf(re).back() == 1)
      return {re.getOperand(), im.getOperand()};
  }
  return {takeAt(b, pairs, last, 0), takeAt(b, pairs, last, 1)};
}

Value takeAt(GraphBuilder &b, Value x, int64_t dim, int64_t i) {
  return b.reshape(b.sliceDim(x, dim, i, i + 1), pick(shapeOf(x), otherDims(rankOf(x), dim)));
}

} // namespace mlir::plait::decompose
