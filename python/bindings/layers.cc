// Sums of products, and the layers of neural networks.
#include "compiler/lazy/ops/checks.h"
#include "python/bindings/binder.h"

namespace plait::python {
namespace {

void bindProducts(Binder b) {
  b.function(
      "matmul",
      "The matrix product. Leading axes broadcast, and a vector counts as a row or a column.",
      &matmul, "x"_a, "y"_a);
  b.function(
      "outer", "The matrix of the products of each element of x with each of y.",
      [](X x, X y) {
        DType type = lazy::promote({x, y});
        return outer(lazy::isRange(x) ? astype(x, type) : Tensor(x),
                     lazy::isRange(y) ? astype(y, type) : Tensor(y));
      },
      "x"_a, "y"_a);
  b.function(
      "einsum", "A sum of products in NumPy's notation, as in einsum(\"ij,jk->ik\", a, b).",
      [](const std::string &equation, const nb::args &operands) {
        Tensors tensors;
        lazy::RangeRule rule;
        for (nb::handle operand : operands)
          rule.addOperand(tensors.emplace_back(toTensor(operand)));
        return rule.apply(einsum(equation, tensors));
      },
      "equation"_a, "operands"_a);
  b.function(
      "dot", "Contracts the last axis of x with the last but one of y, or with its only one.",
      [](X x, X y) {
        return x.rank() == 0 || y.rank() == 0 ? x * y
                                              : tensordot(x, y, {-1}, {y.rank() == 1 ? 0 : -2});
      },
      "x"_a, "y"_a);
  b.function(
      "tensordot",
      "Contracts the last `axes` axes of x with the first of y, or a pair of lists of axes.",
      [](X x, X y, const std::variant<int64_t, std::pair<Sizes, Sizes>> &axes) {
        if (const auto *lists = std::get_if<1>(&axes))
          return tensordot(x, y, lists->first.values, lists->second.values);
        Shape last, first;
        for (int64_t i = 0, count = std::min(std::get<0>(axes), x.rank() + 1); i < count; ++i) {
          last.push_back(i - count);
          first.push_back(i);
        }
        return tensordot(x, y, last, first);
      },
      "x"_a, "y"_a, "axes"_a = 2);
}

void bindWindows(Binder b) {
  b.function(
      "conv",
      "Cross-correlates x, [batch, in, spatial...], with weight, [out, in / groups, "
      "window...].\n\nAn `input_dilation` spreads the input out, which makes a transposed "
      "convolution.",
      [](X x, X weight, const Sizes &stride, const PaddingArgument &padding, const Sizes &dilation,
         int64_t groups, const Sizes &inputDilation) {
        return conv(
            x, weight,
            {stride.values, toPadding(padding), dilation.values, inputDilation.values, groups});
      },
      "x"_a, "weight"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
      "input_dilation"_a = 1);
  for (auto [name, f, doc] : Table<Tensor(X, const Shape &, const PoolOptions &)>{
           {"max_pool", maxPool,
            "The maximum of each window over the last axes. The stride defaults to the window."},
           {"avg_pool", avgPool, "As max_pool, but the mean. Padding does not count."}})
    b.function(
        name, doc,
        [f](X x, const Shape &window, const Sizes &stride, const PaddingArgument &padding,
            const Sizes &dilation) {
          return f(x, window, {stride.values, toPadding(padding), dilation.values});
        },
        "x"_a, "window"_a, "stride"_a = nb::tuple(), "padding"_a = 0, "dilation"_a = 1);
}

} // namespace

void bindLayers(Binder b) {
  bindProducts(b);
  bindWindows(b);
  for (auto [name, f, doc] : Table<Tensor(X)>{
           {"relu", relu, "max(x, 0) for each element. Its gradient at 0 is 0."},
           {"sigmoid", sigmoid, "1 / (1 + exp(-x)) for each element."},
           {"silu", silu, "x * sigmoid(x) for each element."},
           {"softplus", softplus, "log(1 + exp(x)) for each element, without overflow."}})
    b.function(name, doc, f, "x"_a);
  b.function("gelu", "The Gaussian error linear unit, by erf or with `approximate` by tanh.", &gelu,
             "x"_a, "approximate"_a = false);
  b.function("softmax", "exp(x), scaled to sum to 1 along the axes.", &softmax, "x"_a,
             "axis"_a.none() = -1);
  b.function("log_softmax", "The logarithm of softmax, without underflow.", &logSoftmax, "x"_a,
             "axis"_a.none() = -1);
  b.function("layer_norm",
             "Normalizes to mean 0 and variance 1 along the axes. It has no scale and no bias.",
             &layerNorm, "x"_a, "axis"_a = -1, "eps"_a = 1e-5);
  b.function("rms_norm", "Divides by the root mean square along the axes. It has no scale.",
             &rmsNorm, "x"_a, "axis"_a = -1, "eps"_a = 1e-6);
  b.function(
      "inverse_rms",
      "What rms_norm multiplies by: 1 / sqrt(mean(x * x) + eps), with size 1 along the axes.",
      &inverseRms, "x"_a, "axis"_a = -1, "eps"_a = 1e-6);
  b.function("group_norm",
             "As layer_norm, for each group of channels of x, [batch, channels, spatial...].",
             &groupNorm, "x"_a, "groups"_a, "eps"_a = 1e-5);

  using Mode = const std::string &;
  auto mode = "mode"_a = "raise";
  b.function(
      "one_hot",
      "Adds a last axis that is 1 at each label and 0 elsewhere.\n\nA label that is out of range "
      "is an error, unless the mode is \"clip\" or \"drop\".",
      [](X labels, int64_t classes, DType dtype, Mode name) {
        return oneHot(labels, classes, dtype, toIndexMode(name));
      },
      "labels"_a, "classes"_a, "dtype"_a = "float32", nb::kw_only(), mode);
  b.function(
      "cross_entropy",
      "The loss of each example, with the classes along the last axis. `mode` is as for one_hot.",
      [](X logits, X labels, Mode name) { return crossEntropy(logits, labels, toIndexMode(name)); },
      "logits"_a, "labels"_a, nb::kw_only(), mode);
}

} // namespace plait::python
