// What the NumPy-level functions share: checking axes, broadcasting and promoting. `op` names the
// caller in errors.
#ifndef PLAIT_COMPILER_LAZY_OPS_CHECKS_H
#define PLAIT_COMPILER_LAZY_OPS_CHECKS_H

#include "compiler/lazy/primitives.h"
#include "plait/elements.h"
#include "plait/ops/indexing.h"
#include "plait/ops/shapes.h"

namespace plait::lazy {

inline bool isInexact(DType type) { return isFloat(partType(type)); }
inline bool isInteger(DType type) { return type != DType::Bool && !isInexact(type); }

/// A dimension of a tensor of this rank. `shape` is for the message.
int64_t checkAxis(const char *op, int64_t axis, int64_t rank, const Shape &shape);
inline int64_t checkAxis(const char *op, int64_t axis, const Tensor &x) {
  return checkAxis(op, axis, x.rank(), x.shape());
}
/// Distinct dimensions of `x`, in the given order.
Shape checkAxes(const char *op, const Axes &axes, const Tensor &x);
/// The same, in increasing order.
Shape sortedAxes(const char *op, const Axes &axes, const Tensor &x);
/// Bounds a size, offset or stride, so that sums of a few cannot overflow.
int64_t checkAmount(const char *op, const char *role, int64_t amount, int64_t least);
void checkIndices(const char *op, const Tensor &indices);
/// Applies `mode` to the indices that are not between `least` and `greatest`; Drop leaves them as
/// they are. An error is thrown now if the indices are at hand, and otherwise by the evaluation.
Tensor limitIndices(const char *op, const Tensor &indices, int64_t least, int64_t greatest,
                    IndexMode mode);

Shape broadcastShapes(const char *op, const Shape &a, const Shape &b);
/// Broadcasts to a shape that is known to fit.
Tensor stretch(const Tensor &x, const Shape &shape);

/// The common type, in which a weak tensor counts only if it is of a higher kind than the others.
/// A range counts as I64, unless another tensor is a float.
DType promote(std::span<const Tensor> tensors);
inline DType promote(std::initializer_list<Tensor> tensors) {
  return promote(std::span(tensors.begin(), tensors.size()));
}
/// Converts. A number is converted at once, and must fit an integer type.
Tensor cast(const Tensor &x, DType dtype);
/// The float or complex type that NumPy's functions give for this type.
DType floatFor(DType dtype);
/// Converts to a float of at least 32 bits.
Tensor widen(const Tensor &x);

/// A window's attributes, as the dialect has them.
struct Window {
  Shape strides, low, high, inputDilation, windowDilation;
  /// How many positions it takes along each dimension.
  Shape counts;
};

/// Each list has one entry for each of `input`, or one for all, or none.
Window checkWindow(const char *op, const Shape &input, const Shape &sizes, const Shape &strides,
                   const Padding &padding, const Shape &inputDilation, const Shape &windowDilation);

} // namespace plait::lazy

#endif
