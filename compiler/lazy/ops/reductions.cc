#include "plait/ops/reductions.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/emission.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/ops/checks.h"
#include "dialects/decompose/expression.h"
#include "plait/ops/arithmetic.h"
#include "plait/ops/creation.h"
#include "plait/transforms.h"

#include <cmath>

namespace plait {

using namespace lazy;

namespace {

/// An integer that orders as `x` does, with NaN last. A sort by one such key has faster methods.
mlir::Value emitOrderKey(ir::GraphBuilder &b, mlir::Value x) {
  if (!mlir::isa<mlir::FloatType>(ir::elementOf(x)))
    return x;
  ir::decompose::Expr value(b,
                            ir::isNarrowFloat(ir::elementOf(x)) ? b.convert(x, b.getF32Type()) : x);
  ir::decompose::Expr bits = value.signedBits();
  int64_t greatest = llvm::maxIntN(bits.width());
  return select(isNan(value), greatest, select(bits < 0, -(bits & greatest), bits));
}

/// `bits` says whether the order is falling.
mlir::Value emitSort(const Emission &e) {
  auto op = ir::SortOp::create(e.b, e.operands, static_cast<uint64_t>(e.number(0)));
  e.b.buildBody(op.getBody(), e.operands, [&](ir::GraphBuilder &body, mlir::ValueRange scalars) {
    mlir::Value first = scalars[0], second = scalars[e.operands.size()];
    if (e.operation.bits != 0)
      std::swap(first, second);
    first = emitOrderKey(body, first);
    return llvm::SmallVector<mlir::Value>{
        body.compare(ir::Comparison::Lt, first, emitOrderKey(body, second))};
  });
  return op.getResult(0);
}

constexpr Primitive kSort{.name = "sort", .emit = emitSort, .cost = Cost::Kernel, .isView = true};

constexpr Primitive kScan{.name = "scan",
                          .emit = [](const Emission &e) -> mlir::Value {
                            return e.reduction<ir::ScanOp>(static_cast<uint64_t>(e.number(0)),
                                                           false);
                          },
                          .cost = Cost::Kernel,
                          .bounds = boundsOfExtreme};

/// Puts the reduced dimensions back, with size 1, if `keepDims` says so.
Tensor restore(const Tensor &reduced, const Tensor &x, const Shape &dims, bool keepDims) {
  if (!keepDims)
    return reduced;
  Shape shape = x.shape();
  for (int64_t dim : dims)
    shape[dim] = 1;
  return broadcast(reduced, shape, otherDims(x.rank(), dims));
}

Tensor fold(const char *op, const char *combiner, const Tensor &x, const Axes &axes, bool keep) {
  Shape dims = sortedAxes(op, axes, x);
  return restore(reduce(combiner, x, dims), x, dims, keep);
}

int64_t countAlong(const char *op, const Tensor &x, const Axes &axes) {
  return productOf(pick(x.shape(), checkAxes(op, axes, x)));
}

Tensor extreme(const char *op, const char *combiner, const Tensor &x, const Axes &axes, bool keep) {
  if (countAlong(op, x, axes) == 0)
    fail(op, ": there are no elements to choose from, in a tensor of ", describe(x.shape()));
  return fold(op, combiner, x, axes, keep);
}

Tensor forSums(const Tensor &x) {
  if (isInexact(x.dtype()))
    return x;
  return cast(x, isInteger(x.dtype()) && !isSignedInteger(x.dtype()) ? DType::U64 : DType::I64);
}

DType meanType(const Tensor &x) { return isInexact(x.dtype()) ? x.dtype() : DType::F64; }
Tensor forMeans(const Tensor &x) { return widen(cast(x, meanType(x))); }

/// A tensor as F64, in a unit in which its squares neither overflow nor vanish.
struct Scaled {
  Tensor values;
  /// A power of two, in the shape of the reduction's result. None stands for 1.
  std::optional<Tensor> unit;

  Tensor timesUnit(const Tensor &x) const { return unit ? x * *unit : x; }
};

Scaled forSquares(const char *op, const Tensor &x, const Axes &axes, bool keepDims) {
  if (x.dtype() != DType::F64)
    return {cast(x, DType::F64)};
  Shape dims = sortedAxes(op, axes, x);
  Tensor peak = stopGradient(reduce("max", abs(x), dims));
  Tensor unit = where(peak > 0x1p400, 0x1p600, where(peak < 0x1p-400, 0x1p-600, 1.0));
  return {x * restore(1 / unit, x, dims, true), restore(unit, x, dims, keepDims)};
}

Tensor varianceOf(const char *op, const Tensor &x, const Axes &axes, bool keepDims, int64_t ddof) {
  int64_t freedom = countAlong(op, x, axes) - checkAmount(op, "ddof", ddof, INT64_MIN);
  return sum(square(x - mean(x, axes, true)), axes, keepDims) / std::max<int64_t>(freedom, 0);
}

/// Relative to the element with the greatest power, no power overflows.
Tensor normOfOrder(const Tensor &x, const Axes &axes, bool keepDims, double order) {
  Tensor sizes = abs(x);
  Tensor peak = stopGradient(fold("vector_norm", order > 0 ? "max" : "min", sizes, axes, true));
  Tensor unit = where(isfinite(peak) & (peak > 0), peak, 1);
  Tensor norm = power(sum(power(sizes / unit, order), axes, keepDims), 1 / order);
  return norm * reshaped(unit, norm.shape());
}

/// Two plain reductions, which split over devices like any other.
Tensor argExtreme(const char *op, const char *combiner, const Tensor &x,
                  std::optional<int64_t> axis, bool keepDims) {
  if (!axis) {
    Tensor position = argExtreme(op, combiner, reshaped(x, {x.size()}), 0, false);
    return restore(position, x, sequence(x.rank()), keepDims);
  }
  int64_t dim = checkAxis(op, *axis, x), size = x.shape()[dim];
  Tensor isBest = x == extreme(op, combiner, x, dim, true);
  if (isFloat(x.dtype()))
    isBest = isBest | isnan(x);
  Tensor positions = iota(size < INT32_MAX ? DType::I32 : DType::I64, x.shape(), dim);
  return cast(min(where(isBest, positions, size - 1), dim, keepDims), DType::I64);
}

Tensor running(const char *op, const char *combiner, const Tensor &x, int64_t axis) {
  return apply(kScan, {x.node()}, x.shape(), {{checkAxis(op, axis, x)}}, combiner);
}

/// The combiners of a scan take one part at a time, so each step here doubles the number of
/// factors.
Tensor runningComplexProduct(Tensor z, int64_t dim) {
  for (int64_t size = z.shape()[dim], reach = 1; reach < size; reach *= 2)
    z = concatenate({sliceDim(z, dim, 0, reach),
                     sliceDim(z, dim, reach, size) * sliceDim(z, dim, 0, size - reach)},
                    dim);
  return z;
}

Tensor complexProduct(Tensor z, const Shape &dims) {
  Shape kept = pick(z.shape(), otherDims(z.rank(), dims));
  if (z.size() == 0)
    return ones(kept, z.dtype());
  for (int64_t dim : dims)
    for (int64_t size; (size = z.shape()[dim]) > 1;)
      z = concatenate({sliceDim(z, dim, 0, size / 2) * sliceDim(z, dim, size / 2, size / 2 * 2),
                       sliceDim(z, dim, size / 2 * 2, size)},
                      dim);
  return reshaped(z, kept);
}

/// Sorts by the first of `tensors`.
Tensors sortTogether(const Tensors &tensors, int64_t dim, bool descending) {
  if (isComplex(tensors[0].dtype()))
    refuseComplex("sort");
  std::vector<ArrayType> types;
  for (const Tensor &tensor : tensors)
    types.push_back(tensor.type());
  return recordMany({.op = Op::TuplePrimitive,
                     .primitive = &kSort,
                     .attributes = {{dim}},
                     .bits = descending ? 1U : 0U},
                    nodesOf(tensors), types);
}

Tensors sortWithPositions(const Tensor &x, int64_t dim, bool descending) {
  DType type = x.shape()[dim] < INT32_MAX ? DType::I32 : DType::I64;
  return sortTogether({x, iota(type, x.shape(), dim)}, dim, descending);
}

} // namespace

Tensor sum(const Operand &x, const Axes &axes, bool keepDims) {
  Tensor total = fold("sum", "add", forSums(x), axes, keepDims);
  // The identity of a float sum is -0, where NumPy's empty sum is +0.
  return x.size() == 0 ? total + 0 : total;
}

Tensor prod(const Operand &x, const Axes &axes, bool keepDims) {
  if (isComplex(x.dtype())) {
    Shape dims = sortedAxes("prod", axes, x);
    return restore(complexProduct(x, dims), x, dims, keepDims);
  }
  return fold("prod", "mul", forSums(x), axes, keepDims);
}

Tensor min(const Operand &x, const Axes &axes, bool keepDims) {
  return extreme("min", "min", x, axes, keepDims);
}

Tensor max(const Operand &x, const Axes &axes, bool keepDims) {
  return extreme("max", "max", x, axes, keepDims);
}

Tensor all(const Operand &x, const Axes &axes, bool keepDims) {
  return fold("all", "and", cast(x, DType::Bool), axes, keepDims);
}

Tensor any(const Operand &x, const Axes &axes, bool keepDims) {
  return fold("any", "or", cast(x, DType::Bool), axes, keepDims);
}

Tensor mean(const Operand &x, const Axes &axes, bool keepDims) {
  int64_t count = countAlong("mean", x, axes);
  return cast(sum(forMeans(x), axes, keepDims) / count, meanType(x));
}

Tensor var(const Operand &x, const Axes &axes, bool keepDims, int64_t ddof) {
  if (isComplex(x.dtype()))
    return var(real(x), axes, keepDims, ddof) + var(imag(x), axes, keepDims, ddof);
  Scaled scaled = forSquares("var", x, axes, keepDims);
  Tensor variance = varianceOf("var", scaled.values, axes, keepDims, ddof);
  return cast(scaled.timesUnit(scaled.timesUnit(variance)), meanType(x));
}

Tensor stddev(const Operand &x, const Axes &axes, bool keepDims, int64_t ddof) {
  if (isComplex(x.dtype()))
    return abs(
        makeComplex(stddev(real(x), axes, keepDims, ddof), stddev(imag(x), axes, keepDims, ddof)));
  Scaled scaled = forSquares("std", x, axes, keepDims);
  Tensor variance = varianceOf("std", scaled.values, axes, keepDims, ddof);
  return cast(scaled.timesUnit(sqrt(variance)), meanType(x));
}

Tensor vectorNorm(const Operand &x, const Axes &axes, bool keepDims, double order) {
  if (isComplex(x.dtype()))
    return vectorNorm(abs(x), axes, keepDims, order);
  if (order == 2) {
    Scaled scaled = forSquares("vector_norm", x, axes, keepDims);
    return cast(scaled.timesUnit(sqrt(sum(square(scaled.values), axes, keepDims))), meanType(x));
  }
  Tensor wide = forMeans(x), result;
  if (std::isinf(order))
    result = extreme("vector_norm", order > 0 ? "max" : "min", abs(wide), axes, keepDims);
  else if (order == 0 || order == 1)
    result = sum(order == 0 ? wide != 0 : abs(wide), axes, keepDims);
  else
    result = normOfOrder(wide, axes, keepDims, order);
  return cast(result, meanType(x));
}

Tensor logsumexp(const Operand &x, const Axes &axes, bool keepDims) {
  Tensor wide = forMeans(x), peak = stopGradient(fold("logsumexp", "max", wide, axes, true));
  peak = where(isfinite(peak), peak, 0);
  Tensor total = log(sum(exp(wide - peak), axes, keepDims));
  return cast(total + reshaped(peak, total.shape()), meanType(x));
}

Tensor argmin(const Operand &x, std::optional<int64_t> axis, bool keepDims) {
  return argExtreme("argmin", "min", x, axis, keepDims);
}

Tensor argmax(const Operand &x, std::optional<int64_t> axis, bool keepDims) {
  return argExtreme("argmax", "max", x, axis, keepDims);
}

Tensor cumsum(const Operand &x, int64_t axis) { return running("cumsum", "add", forSums(x), axis); }
Tensor cumprod(const Operand &x, int64_t axis) {
  if (isComplex(x.dtype()))
    return runningComplexProduct(x, checkAxis("cumprod", axis, x));
  return running("cumprod", "mul", forSums(x), axis);
}
Tensor cummin(const Operand &x, int64_t axis) { return running("cummin", "min", x, axis); }
Tensor cummax(const Operand &x, int64_t axis) { return running("cummax", "max", x, axis); }

Tensor sort(const Operand &x, int64_t axis, bool descending) {
  return sortTogether({x}, checkAxis("sort", axis, x), descending)[0];
}

Tensor argsort(const Operand &x, int64_t axis, bool descending) {
  return cast(sortWithPositions(x, checkAxis("argsort", axis, x), descending)[1], DType::I64);
}

std::pair<Tensor, Tensor> topK(const Operand &x, int64_t k, int64_t axis) {
  int64_t dim = checkAxis("top_k", axis, x);
  if (k < 0 || k > x.shape()[dim])
    fail("top_k: cannot take ", k, " elements along axis ", dim, " of ", describe(x.shape()));
  Tensors sorted = sortWithPositions(x, dim, true);
  return {sliceDim(sorted[0], dim, 0, k), cast(sliceDim(sorted[1], dim, 0, k), DType::I64)};
}

} // namespace plait
