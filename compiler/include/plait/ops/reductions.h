// Combining and ordering the elements along axes.
#ifndef PLAIT_OPS_REDUCTIONS_H
#define PLAIT_OPS_REDUCTIONS_H

#include "plait/ops/shapes.h"

namespace plait {

// As in NumPy, sums and products of integers have 64 bits, and their means are F64.
Tensor sum(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor prod(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor mean(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor min(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor max(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor all(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor any(const Operand &x, const Axes &axes = {}, bool keepDims = false);
Tensor logsumexp(const Operand &x, const Axes &axes = {}, bool keepDims = false);
/// The sum of squared deviations is divided by the count less `ddof`.
Tensor var(const Operand &x, const Axes &axes = {}, bool keepDims = false, int64_t ddof = 0);
Tensor stddev(const Operand &x, const Axes &axes = {}, bool keepDims = false, int64_t ddof = 0);
/// The order may be 0 or infinite.
Tensor vectorNorm(const Operand &x, const Axes &axes = {}, bool keepDims = false, double order = 2);

/// The first position of the extreme, or of a NaN. Without an axis, in the flattened tensor.
Tensor argmin(const Operand &x, std::optional<int64_t> axis = {}, bool keepDims = false);
Tensor argmax(const Operand &x, std::optional<int64_t> axis = {}, bool keepDims = false);

Tensor cumsum(const Operand &x, int64_t axis);
Tensor cumprod(const Operand &x, int64_t axis);
Tensor cummin(const Operand &x, int64_t axis);
Tensor cummax(const Operand &x, int64_t axis);

// Sorting is stable, and NaN counts as greater than any number.
Tensor sort(const Operand &x, int64_t axis = -1, bool descending = false);
Tensor argsort(const Operand &x, int64_t axis = -1, bool descending = false);
/// The `k` greatest elements in falling order, and their positions.
std::pair<Tensor, Tensor> topK(const Operand &x, int64_t k, int64_t axis = -1);

} // namespace plait

#endif
