#include "plait/ops/products.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/ops/checks.h"
#include "plait/ops/arithmetic.h"

namespace plait {

using namespace lazy;

namespace {

constexpr Primitive kConvolution{.name = "convolution",
                                 .emit = [](const Emission &e) -> mlir::Value {
                                   return ir::ConvolutionOp::create(e.b, e[0], e[1], e.list(0),
                                                                    e.list(1), e.list(2), e.list(3),
                                                                    e.list(4));
                                 },
                                 .cost = Cost::Kernel};

void checkContracted(const char *op, const Tensor &x, int64_t i, const Tensor &y, int64_t j) {
  if (x.shape()[i] != y.shape()[j])
    fail(op, ": contracted sizes differ: lhs dim ", i, " is ", x.shape()[i], " (",
         describe(x.shape()), "), rhs dim ", j, " is ", y.shape()[j], " (", describe(y.shape()),
         ")");
}

/// The dimensions before the last `count`, and those last ones.
Shape leading(const Tensor &x, int64_t count) {
  return {x.shape().begin(), x.shape().end() - count};
}
Shape trailing(const Tensor &x, int64_t count) {
  return {x.shape().end() - count, x.shape().end()};
}

} // namespace

Tensor matmul(const Operand &x, const Operand &y) {
  if (x.rank() == 0 || y.rank() == 0)
    fail("matmul: neither operand may be a scalar, but the shapes are ", describe(x.shape()),
         " and ", describe(y.shape()));
  int64_t inner = std::max<int64_t>(y.rank() - 2, 0);
  checkContracted("matmul", x, x.rank() - 1, y, inner);
  DType type = promote({x, y});
  Tensor lhs = cast(x, type), rhs = cast(y, type);
  if (x.rank() == 1 || y.rank() <= 2)
    return dot(lhs, rhs, {}, {}, {x.rank() - 1}, {inner});
  for (int64_t i = 3; i <= std::min(x.rank(), y.rank()); ++i)
    if (int64_t m = x.shape()[x.rank() - i], n = y.shape()[y.rank() - i];
        m != n && m != 1 && n != 1)
      fail("matmul: the batch dimensions of ", describe(x.shape()), " and ", describe(y.shape()),
           " do not broadcast together");
  Shape batch = broadcastShapes("matmul", leading(x, 2), leading(y, 2));
  int64_t count = std::ssize(batch);
  return dot(stretch(lhs, joined(batch, trailing(x, 2))),
             stretch(rhs, joined(batch, trailing(y, 2))), sequence(count), sequence(count),
             {count + 1}, {count});
}

Tensor outer(const Operand &x, const Operand &y) {
  return reshaped(x, {x.size(), 1}) * reshaped(y, {y.size()});
}

Tensor tensordot(const Operand &x, const Operand &y, const Shape &xAxes, const Shape &yAxes) {
  Shape xDims = checkAxes("tensordot", xAxes, x), yDims = checkAxes("tensordot", yAxes, y);
  if (xDims.size() != yDims.size())
    fail("tensordot: lhs has ", xDims.size(), " contracted axes, but rhs has ", yDims.size());
  for (size_t i = 0; i < xDims.size(); ++i)
    checkContracted("tensordot", x, xDims[i], y, yDims[i]);
  DType type = promote({x, y});
  return dot(cast(x, type), cast(y, type), {}, {}, xDims, yDims);
}

Tensor conv(const Operand &x, const Operand &weight, const ConvolutionOptions &options) {
  int64_t spatial = x.rank() - 2, groups = options.groups;
  if (spatial < 0 || weight.rank() != x.rank() || groups < 1 || weight.shape()[0] % groups != 0 ||
      productOf({weight.shape()[1], groups}) != x.shape()[1])
    fail("conv: expected [batch, in, spatial...] and [out, in / groups, window...] with ", groups,
         " groups, but the shapes are ", describe(x.shape()), " and ", describe(weight.shape()));
  Shape input = trailing(x, spatial), sizes = trailing(weight, spatial);
  Window window = checkWindow("conv", input, sizes, options.strides, options.padding,
                              options.inputDilation, options.dilation);
  int64_t batch = x.shape()[0], in = weight.shape()[1], out = weight.shape()[0] / groups;
  DType type = promote({x, weight});
  if (isComplex(type)) {
    Tensor a = cast(x, type), b = cast(weight, type);
    return makeComplex(conv(real(a), real(b), options) - conv(imag(a), imag(b), options),
                       conv(real(a), imag(b), options) + conv(imag(a), real(b), options));
  }
  // The dialect wants [batch, spatial..., group, in] and [window..., in, group, out].
  // The transposes of the data stand outermost, where those of neighbouring layers cancel them.
  Tensor lhs = reshaped(permute(cast(x, type), joined(joined({0}, sequence(spatial, 2)), {1})),
                        joined(joined({batch}, input), {groups, in}));
  Tensor rhs = permute(reshaped(cast(weight, type), joined({groups, out, in}, sizes)),
                       joined(sequence(spatial, 3), {2, 0, 1}));
  Tensor result = apply(
      kConvolution, {lhs.node(), rhs.node()}, joined(joined({batch}, window.counts), {groups, out}),
      {window.strides, window.low, window.high, window.inputDilation, window.windowDilation});
  return permute(reshaped(result, joined(joined({batch}, window.counts), {groups * out})),
                 joined({0, spatial + 1}, sequence(spatial, 1)));
}

} // namespace plait
