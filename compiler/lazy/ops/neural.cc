#include "plait/ops/neural.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/emission.h"
#include "compiler/lazy/ops/checks.h"
#include "dialects/decompose/normalization.h"
#include "plait/lazy.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace plait {

using namespace lazy;

namespace {

constexpr Primitive kReduceWindow{.name = "reduce_window",
                                  .emit = [](const Emission &e) -> mlir::Value {
                                    return e.reduction<ir::ReduceWindowOp>(e.list(0), e.list(1),
                                                                           e.list(2), e.list(3),
                                                                           e.list(4), e.list(5));
                                  },
                                  .cost = Cost::Kernel};

/// `bits` holds epsilon.
mlir::Value emitInverseRms(const Emission &e) {
  auto epsilon = std::bit_cast<double>(e.operation.bits);
  return ir::decompose::secondMoment({e.b, e[0]}, e.list(0), epsilon).inverseRms;
}

constexpr Primitive kInverseRms{
    .name = "inverse_rms", .emit = emitInverseRms, .cost = Cost::Kernel};

/// Applies `function` to `x` as a float of at least 32 bits, and rounds once.
Tensor inWideFloats(const Tensor &x, absl::FunctionRef<Tensor(const Tensor &)> function) {
  return cast(function(widen(x)), floatFor(x.dtype()));
}

Tensor lessPeak(const Tensor &x, const Axes &axes) {
  return x.size() == 0 ? x : x - stopGradient(max(x, axes, true));
}

Tensor isLabel(const char *op, const Tensor &given, int64_t classes, IndexMode mode) {
  Tensor labels =
      limitIndices(op, given, 0, checkAmount(op, "number of classes", classes, 0) - 1, mode);
  DType type = promoteTypes(labels.dtype(), DType::I32) == DType::I32 ? DType::I32 : DType::I64;
  return expandDims(cast(labels, type), -1) == iota(type, {classes}, 0);
}

Tensor pool(const char *op, const char *combiner, const Tensor &x, const Shape &sizes,
            const PoolOptions &options) {
  int64_t kept = x.rank() - std::ssize(sizes);
  if (kept < 0)
    fail(op, ": the window ", describe(sizes), " has more dimensions than the tensor, ",
         describe(x.shape()));
  auto firstPooled = x.shape().begin() + kept;
  Window window = checkWindow(op, Shape(firstPooled, x.shape().end()), sizes,
                              options.strides.empty() ? sizes : options.strides, options.padding,
                              {}, options.dilation);
  Shape zeros(kept, 0), ones(kept, 1);
  return apply(
      kReduceWindow, {x.node()}, joined(Shape(x.shape().begin(), firstPooled), window.counts),
      {joined(ones, sizes), joined(ones, window.strides), joined(zeros, window.low),
       joined(zeros, window.high), Shape(x.rank(), 1), joined(ones, window.windowDilation)},
      combiner);
}

} // namespace

// Unlike maximum(x, 0), this has the gradient 0 at 0.
Tensor relu(const Operand &x) { return where(x <= 0, 0, x); }
Tensor sigmoid(const Operand &x) { return unary("logistic", cast(x, floatFor(x.dtype()))); }

Tensor silu(const Operand &x) {
  return inWideFloats(x, [](const Tensor &y) { return y * sigmoid(y); });
}

Tensor softplus(const Operand &x) {
  return inWideFloats(x, [](const Tensor &y) { return logaddexp(y, 0); });
}

Tensor gelu(const Operand &x, bool approximate) {
  return inWideFloats(x, [&](const Tensor &y) {
    if (approximate)
      return 0.5 * y * (1 + tanh(std::sqrt(2 / std::numbers::pi) * (y + 0.044715 * y * y * y)));
    return 0.5 * y * (1 + erf(y * std::sqrt(0.5)));
  });
}

Tensor softmax(const Operand &x, const Axes &axes) {
  Shape dims = checkAxes("softmax", axes, x);
  return inWideFloats(x, [&](const Tensor &y) {
    Tensor powers = exp(lessPeak(y, dims));
    return powers / sum(powers, dims, true);
  });
}

Tensor logSoftmax(const Operand &x, const Axes &axes) {
  Shape dims = checkAxes("log_softmax", axes, x);
  return inWideFloats(x, [&](const Tensor &y) {
    Tensor shifted = lessPeak(y, dims);
    return shifted - log(sum(exp(shifted), dims, true));
  });
}

Tensor oneHot(const Operand &labels, int64_t classes, DType dtype, IndexMode mode) {
  return cast(isLabel("one_hot", labels, classes, mode), dtype);
}

Tensor crossEntropy(const Operand &logits, const Operand &labels, IndexMode mode) {
  if (logits.rank() == 0 || joined(labels.shape(), {logits.shape().back()}) != logits.shape())
    fail("cross_entropy: logits of ", describe(logits.shape()),
         " need one label for each row, not ", describe(labels.shape()));
  Tensor chosen = isLabel("cross_entropy", labels, logits.shape().back(), mode);
  return inWideFloats(logits,
                      [&](const Tensor &y) { return sum(where(chosen, -logSoftmax(y), 0), -1); });
}

Tensor layerNorm(const Operand &x, const Axes &axes, double epsilon) {
  Shape dims = checkAxes("layer_norm", axes, x);
  return inWideFloats(
      x, [&](const Tensor &y) { return rmsNorm(y - mean(y, dims, true), dims, epsilon); });
}

Tensor rmsNorm(const Operand &x, const Axes &axes, double epsilon) {
  Shape dims = checkAxes("rms_norm", axes, x);
  return inWideFloats(x, [&](const Tensor &y) { return y * inverseRms(y, dims, epsilon); });
}

Tensor inverseRms(const Operand &x, const Axes &axes, double epsilon) {
  if (isComplex(x.dtype()))
    refuseComplex("inverse_rms");
  Shape dims = sortedAxes("inverse_rms", axes, x), kept = otherDims(x.rank(), dims);
  Shape shape = x.shape();
  for (int64_t dim : dims)
    shape[dim] = 1;
  return inWideFloats(x, [&](const Tensor &y) {
    Tensor factor(record({.op = Op::Primitive,
                          .primitive = &kInverseRms,
                          .type = {y.dtype(), pick(shape, kept)},
                          .attributes = {dims},
                          .bits = std::bit_cast<uint64_t>(epsilon)},
                         {y.node()}));
    return broadcast(factor, shape, kept);
  });
}

Tensor groupNorm(const Operand &x, int64_t groups, double epsilon) {
  if (x.rank() < 2 || groups < 1 || x.shape()[1] % groups != 0)
    fail("group_norm: axis 1 of ", describe(x.shape()), " has no ", groups, " equal groups");
  Shape grouped = x.shape();
  grouped[1] /= groups;
  grouped.insert(grouped.begin() + 1, groups);
  return reshaped(layerNorm(reshaped(x, grouped), sequence(x.rank() - 1, 2), epsilon), x.shape());
}

Tensor maxPool(const Operand &x, const Shape &window, const PoolOptions &options) {
  return pool("max_pool", "max", x, window, options);
}

Tensor avgPool(const Operand &x, const Shape &window, const PoolOptions &options) {
  return inWideFloats(x, [&](const Tensor &y) {
    Tensor total = pool("avg_pool", "add", y, window, options);
    if (std::ranges::all_of(options.padding, [](auto p) { return p.first <= 0 && p.second <= 0; }))
      return total / productOf(window);
    Shape area(y.shape().end() - std::ssize(window), y.shape().end());
    return total / pool("avg_pool", "add", ones(area, y.dtype()), window, options);
  });
}

} // namespace plait
