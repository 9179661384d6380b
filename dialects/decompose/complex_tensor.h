// Tensors that may be complex, as pairs of real ones.
#ifndef PLAIT_DIALECTS_DECOMPOSE_COMPLEX_TENSOR_H
#define PLAIT_DIALECTS_DECOMPOSE_COMPLEX_TENSOR_H

#include "dialects/plait/builder.h"

namespace mlir::plait::decompose {

/// One plait value, or if it is complex, two of the same type.
struct Tensor {
  Value re, im;

  Tensor(Value re = {}, Value im = {}) : re(re), im(im) {}

  bool isComplex() const { return static_cast<bool>(im); }
  ArrayRef<int64_t> shape() const { return shapeOf(re); }
  int64_t rank() const { return rankOf(re); }
  Type element() const { return im ? ComplexType::get(elementOf(re)) : elementOf(re); }
  RankedTensorType type() const { return typeOf(re).clone(element()); }

  /// Applies a function from Value to Value to each part.
  template <typename Function>
  Tensor map(Function function) const {
    return {function(re), im ? Value(function(im)) : Value()};
  }
  /// The same with the matching parts of `other`, which is complex if this is.
  template <typename Function>
  Tensor zip(Tensor other, Function function) const {
    return {function(re, other.re), im ? Value(function(im, other.im)) : Value()};
  }
};

using Tensors = SmallVector<Tensor, 2>;
using TensorTypes = SmallVector<RankedTensorType, 2>;

/// The type of a complex number's parts; any other type is its own part.
Type partOf(Type element);
TensorTypes typesOf(ArrayRef<Tensor> tensors);

SmallVector<Value> partsOf(ArrayRef<Tensor> tensors);
SmallVector<Type> partTypesOf(ArrayRef<RankedTensorType> types);
/// The inverse of partsOf, for tensors that are complex where `types` are.
Tensors fromParts(ValueRange parts, ArrayRef<RankedTensorType> types);

/// A real number gains an imaginary part of zero, and a complex one may lose its own.
Tensor convert(GraphBuilder &b, Tensor x, Type element);
Tensor broadcast(GraphBuilder &b, Tensor x, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims = {});
Tensor transpose(GraphBuilder &b, Tensor x, ArrayRef<int64_t> dims);
Tensor reshape(GraphBuilder &b, Tensor x, ArrayRef<int64_t> shape);
Tensor select(GraphBuilder &b, Value condition, Tensor onTrue, Tensor onFalse);
Tensor zeros(GraphBuilder &b, RankedTensorType type);

/// Joins the parts of a complex tensor along a new last dimension; a real one stays as it is.
Value interleave(GraphBuilder &b, Tensor x);
Tensor deinterleave(GraphBuilder &b, Value pairs);

/// `x` at position `i` of `dim`, without that dimension.
Value takeAt(GraphBuilder &b, Value x, int64_t dim, int64_t i);

} // namespace mlir::plait::decompose

#endif
