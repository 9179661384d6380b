// Recording the ops that many functions are made of. These infer types, and check nothing.
#ifndef PLAIT_COMPILER_LAZY_PRIMITIVES_H
#define PLAIT_COMPILER_LAZY_PRIMITIVES_H

#include "compiler/lazy/node.h"

namespace plait::lazy {

/// `op` is Scalar or Constant.
Tensor scalar(Op op, DType dtype, uint64_t bits);
/// The op for a number that may differ from one step to the next.
Op variableNumber();
/// An I64 scalar of that op.
Tensor variableInteger(int64_t value);
Tensor iota(DType dtype, const Shape &shape, int64_t dim);

// The operands of these have one shape, or are scalars.
Tensor unary(const char *function, const Tensor &x);
Tensor binary(const char *function, const Tensor &x, const Tensor &y);
Tensor compare(const char *function, const Tensor &x, const Tensor &y);
Tensor select(const Tensor &condition, const Tensor &onTrue, const Tensor &onFalse);
Tensor convert(const Tensor &x, DType dtype);
/// Records `primitive` with the shape of those operands.
Tensor pointwise(const Primitive &primitive, const char *function, DType dtype, Operands operands);

/// Records `primitive` with the element type of its first operand. It must be linear in its complex
/// operands, unless it takes those or has a `function` other than a sum.
Tensor apply(const Primitive &primitive, Operands operands, Shape shape,
             std::vector<Shape> attributes = {}, const char *function = "");

Tensor broadcast(const Tensor &x, const Shape &shape, Shape dims = {});
Tensor permute(const Tensor &x, Shape dims);
Tensor reshaped(const Tensor &x, Shape shape);
Tensor slice(const Tensor &x, Shape starts, Shape limits, Shape strides);
Tensor sliceDim(const Tensor &x, int64_t dim, int64_t start, int64_t limit);
Tensor padded(const Tensor &x, const Tensor &fill, Shape low, Shape high, Shape interior);
/// Reduces from the combiner's identity. `dims` are in increasing order.
Tensor reduce(const char *combiner, const Tensor &x, Shape dims);
/// The bounds of a reduction or a scan, which has some if it takes a minimum or a maximum.
std::optional<Bounds> boundsOfExtreme(const Instruction &instruction, BoundsOf of);
Tensor dot(const Tensor &x, const Tensor &y, Shape xBatch, Shape yBatch, Shape xContracted,
           Shape yContracted);

/// 0, 1, ... count - 1, from `first` on.
Shape sequence(int64_t count, int64_t first = 0);
/// The dimensions of a tensor of this rank that are not in `taken`.
Shape otherDims(int64_t rank, const Shape &taken);
/// values[dims[0]], values[dims[1]], ...
Shape pick(const Shape &values, const Shape &dims);
Shape joined(Shape first, const Shape &second);
int64_t productOf(const Shape &sizes);

} // namespace plait::lazy

#endif
