// The NumPy-level functions, under NumPy's names.
#include "python/bindings/bindings.h"

#include <nanobind/stl/variant.h>

namespace plait::python {
namespace {

using X = const Operand &;
using Axis = std::optional<int64_t>;
using Pair = std::pair<int64_t, int64_t>;
using PaddingArgument = std::variant<int64_t, std::vector<std::variant<int64_t, Pair>>>;

template <typename Function>
using Table = std::initializer_list<std::pair<const char *, Function *>>;

struct Binder {
  nb::module_ &module;
  nb::class_<Tensor> &tensor;

  template <typename Function, typename... Extra>
  void function(const char *name, Function function, const Extra &...extra) {
    module.def(name, std::move(function), extra..., AtCaller());
  }

  /// A function whose first parameter is `x`, and a method of the same name.
  template <typename Function, typename... Extra>
  void method(const char *name, Function body, const Extra &...extra) {
    function(name, body, "x"_a, extra...);
    tensor.def(name, std::move(body), extra..., AtCaller());
  }
};

Padding toPadding(const PaddingArgument &argument) {
  if (const auto *amount = std::get_if<int64_t>(&argument))
    return {{*amount, *amount}};
  Padding padding;
  for (const auto &entry : std::get<1>(argument))
    padding.push_back(entry.index() == 0 ? Pair(std::get<0>(entry), std::get<0>(entry))
                                         : std::get<1>(entry));
  return padding;
}

Tensors toTensors(const std::vector<Operand> &operands) {
  return {operands.begin(), operands.end()};
}
Tensor flatUnless(Axis axis, const Tensor &x) { return axis ? x : reshape(x, {x.size()}); }
auto dtypeArgument(const char *name) { return "dtype"_a = name; }

void bindArithmetic(Binder b) {
  for (auto [name, f] : Table<Tensor(X)>{{"negative", negative},
                                         {"abs", abs},
                                         {"absolute", abs},
                                         {"sign", sign},
                                         {"square", square},
                                         {"floor", floor},
                                         {"ceil", ceil},
                                         {"trunc", trunc},
                                         {"round", round},
                                         {"reciprocal", reciprocal},
                                         {"sqrt", sqrt},
                                         {"rsqrt", rsqrt},
                                         {"cbrt", cbrt},
                                         {"exp", exp},
                                         {"exp2", exp2},
                                         {"expm1", expm1},
                                         {"log", log},
                                         {"log2", log2},
                                         {"log10", log10},
                                         {"log1p", log1p},
                                         {"sin", sin},
                                         {"cos", cos},
                                         {"tan", tan},
                                         {"arcsin", arcsin},
                                         {"arccos", arccos},
                                         {"arctan", arctan},
                                         {"sinh", sinh},
                                         {"cosh", cosh},
                                         {"tanh", tanh},
                                         {"arcsinh", arcsinh},
                                         {"arccosh", arccosh},
                                         {"arctanh", arctanh},
                                         {"erf", erf},
                                         {"erfc", erfc},
                                         {"erfinv", erfinv},
                                         {"lgamma", lgamma},
                                         {"digamma", digamma},
                                         {"i0e", i0e},
                                         {"i1e", i1e},
                                         {"real", real},
                                         {"imag", imag},
                                         {"angle", angle},
                                         {"invert", invert},
                                         {"logical_not", logicalNot},
                                         {"isnan", isnan},
                                         {"isinf", isinf},
                                         {"isfinite", isfinite},
                                         {"relu", relu},
                                         {"sigmoid", sigmoid},
                                         {"silu", silu},
                                         {"softplus", softplus},
                                         {"zeros_like", zerosLike},
                                         {"ones_like", onesLike},
                                         {"stop_gradient", stopGradient},
                                         {"categorical", categorical}})
    b.function(name, f, "x"_a);
  for (auto [name, f] : Table<Tensor(X, X)>{{"add", add},
                                            {"subtract", subtract},
                                            {"multiply", multiply},
                                            {"divide", divide},
                                            {"power", power},
                                            {"floor_divide", floorDivide},
                                            {"remainder", remainder},
                                            {"mod", remainder},
                                            {"arctan2", arctan2},
                                            {"logaddexp", logaddexp},
                                            {"minimum", minimum},
                                            {"maximum", maximum},
                                            {"bitwise_and", bitwiseAnd},
                                            {"bitwise_or", bitwiseOr},
                                            {"bitwise_xor", bitwiseXor},
                                            {"left_shift", leftShift},
                                            {"right_shift", rightShift},
                                            {"equal", equal},
                                            {"not_equal", notEqual},
                                            {"less", less},
                                            {"less_equal", lessEqual},
                                            {"greater", greater},
                                            {"greater_equal", greaterEqual},
                                            {"logical_and", logicalAnd},
                                            {"logical_or", logicalOr},
                                            {"logical_xor", logicalXor},
                                            {"matmul", matmul},
                                            {"outer", outer}})
    b.function(name, f, "x"_a, "y"_a);
  b.function("make_complex", &makeComplex, "real"_a, "imag"_a);
  b.function("polygamma", &polygamma, "n"_a, "x"_a);
  b.function("zeta", &zeta, "s"_a, "q"_a);
  b.method("conj", static_cast<Tensor (*)(X)>(conj));
  b.function("where", &where, "condition"_a, "x"_a, "y"_a);
  b.function("promote_types", &promoteTypes, "a"_a, "b"_a);
  b.method("astype", &astype, "dtype"_a);
  b.method("bitcast", &bitcast, "dtype"_a);
  b.method(
      "clip",
      [](X x, const std::optional<Operand> &least, const std::optional<Operand> &greatest) {
        Tensor raised = least ? maximum(x, *least) : Tensor(x);
        return greatest ? minimum(raised, *greatest) : raised;
      },
      "min"_a = nb::none(), "max"_a = nb::none());
}

void bindCreation(Binder b) {
  using Maker = Tensor(const Shape &, DType, CallSite);
  for (auto [name, f] : Table<Maker>{{"zeros", zeros}, {"ones", ones}})
    b.function(
        name, [f](const Sizes &shape, DType dtype) { return f(shape.values, dtype, {}); },
        "shape"_a, dtypeArgument("float32"));
  for (auto [name, f] : Table<Maker>{{"rand", rand}, {"randn", randn}})
    b.function(
        name, [f](const nb::args &shape, DType dtype) { return f(unpackSizes(shape), dtype, {}); },
        "shape"_a, dtypeArgument("float32"));
  b.function(
      "full",
      [](const Sizes &shape, X value, std::optional<DType> dtype) {
        return full(shape.values, value, dtype);
      },
      "shape"_a, "fill_value"_a, "dtype"_a = nb::none());
  b.function(
      "full_like", [](X x, X value) { return full(x.shape(), value, x.dtype()); }, "x"_a,
      "fill_value"_a);
  b.function(
      "arange",
      [](int64_t start, Axis stop, int64_t step, DType dtype) {
        return arange(stop ? start : 0, stop.value_or(start), step, dtype);
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtypeArgument("int64"));
  b.function(
      "arange",
      [](double start, std::optional<double> stop, double step, DType dtype) {
        double first = stop ? start : 0, count = std::ceil((stop.value_or(start) - first) / step);
        if (!(count < 0x1p62) || step == 0)
          lazy::fail("arange: a step of ", step, " never reaches the end");
        return astype(arange(0, static_cast<int64_t>(std::max(count, 0.0))) * step + first, dtype);
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtypeArgument("float32"));
  b.function(
      "linspace",
      [](double start, double stop, int64_t num, DType dtype) {
        return linspace(start, stop, num, dtype);
      },
      "start"_a, "stop"_a, "num"_a = 50, dtypeArgument("float32"));
  b.function(
      "eye",
      [](int64_t rows, Axis columns, DType dtype) {
        return eye(rows, columns.value_or(rows), dtype);
      },
      "N"_a, "M"_a = nb::none(), dtypeArgument("float32"));
  b.function("tril", &tril, "x"_a, "k"_a = 0);
  b.function("triu", &triu, "x"_a, "k"_a = 0);
  b.function(
      "manual_seed",
      [](const nb::int_ &seed) { manualSeed(PyLong_AsUnsignedLongLongMask(seed.ptr())); },
      "seed"_a);
  b.function(
      "randint",
      [](int64_t low, int64_t high, const Sizes &size, DType dtype) {
        return randint(low, high, size.values, dtype);
      },
      "low"_a, "high"_a, "size"_a = nb::tuple(), dtypeArgument("int64"));
  b.function("dropout", &dropout, "x"_a, "rate"_a);
}

void bindShapes(Binder b) {
  b.function(
      "reshape", [](X x, const Sizes &shape) { return reshape(x, shape.values); }, "x"_a,
      "shape"_a);
  b.function(
      "broadcast_to", [](X x, const Sizes &shape) { return broadcastTo(x, shape.values); }, "x"_a,
      "shape"_a);
  b.function("tile", [](X x, const Sizes &reps) { return tile(x, reps.values); }, "x"_a, "reps"_a);
  b.function("expand_dims", &expandDims, "x"_a, "axis"_a);
  b.function("transpose", &transpose, "x"_a, "axes"_a = nb::none());
  b.function("flip", &flip, "x"_a, "axis"_a = nb::none());
  b.function("moveaxis", &moveaxis, "x"_a, "source"_a, "destination"_a);
  b.method("squeeze", &squeeze, "axis"_a = nb::none());
  b.method("swapaxes", &swapaxes, "axis1"_a, "axis2"_a);
  for (const char *name : {"ravel", "flatten"})
    b.method(name, [](X x) { return flatUnless({}, x); });
  b.function(
      "roll",
      [](X x, int64_t shift, Axis axis) {
        return reshape(roll(flatUnless(axis, x), shift, axis.value_or(0)), x.shape());
      },
      "x"_a, "shift"_a, "axis"_a = nb::none());
  b.method(
      "repeat",
      [](X x, int64_t count, Axis axis) {
        return repeat(flatUnless(axis, x), count, axis.value_or(0));
      },
      "repeats"_a, "axis"_a = nb::none());
  b.function(
      "pad",
      [](X x, const PaddingArgument &width, X fill) {
        Padding padding = toPadding(width);
        // To NumPy, two plain numbers are one pair for all dimensions.
        if (const auto *list = std::get_if<1>(&width);
            list && list->size() == 2 && (*list)[0].index() == 0)
          padding = {{padding[0].first, padding[1].first}};
        return pad(x, padding.size() == 1 ? Padding(x.rank(), padding[0]) : padding, fill);
      },
      "x"_a, "pad_width"_a, nb::kw_only(), "constant_values"_a = 0);
  for (auto [name, f] : Table<Tensor(const Tensors &, int64_t, CallSite)>{
           {"concatenate", concatenate}, {"stack", stack}})
    b.function(
        name,
        [f](const std::vector<Operand> &parts, int64_t axis) {
          return f(toTensors(parts), axis, {});
        },
        "tensors"_a, "axis"_a = 0);
  b.function(
      "split",
      [](X x, const std::variant<int64_t, Shape> &parts, int64_t axis) {
        return parts.index() == 0 ? split(x, std::get<0>(parts), axis)
                                  : splitAt(x, std::get<1>(parts), axis);
      },
      "x"_a, "indices_or_sections"_a, "axis"_a = 0);
}

void bindIndexed(Binder b) {
  using Mode = const std::string &;
  auto mode = "mode"_a = "raise";
  b.method(
      "take",
      [](X x, X indices, Axis axis, Mode name) {
        return take(flatUnless(axis, x), indices, axis.value_or(0), toIndexMode(name));
      },
      "indices"_a, "axis"_a = nb::none(), nb::kw_only(), mode);
  b.function(
      "take_along_axis",
      [](X x, X indices, int64_t axis, Mode name) {
        return takeAlongAxis(x, indices, axis, toIndexMode(name));
      },
      "x"_a, "indices"_a, "axis"_a = -1, nb::kw_only(), mode);
  b.function(
      "dynamic_slice",
      [](X x, X start, int64_t size, int64_t axis, Mode name) {
        return dynamicSlice(x, start, size, axis, toIndexMode(name));
      },
      "x"_a, "start"_a, "size"_a, "axis"_a = 0, nb::kw_only(), mode);
  b.function(
      "dynamic_update_slice",
      [](X x, X value, X start, int64_t axis, Mode name) {
        return dynamicUpdateSlice(x, value, start, axis, toIndexMode(name));
      },
      "x"_a, "value"_a, "start"_a, "axis"_a = 0, nb::kw_only(), mode);
  b.function(
      "one_hot",
      [](X labels, int64_t classes, DType dtype, Mode name) {
        return oneHot(labels, classes, dtype, toIndexMode(name));
      },
      "labels"_a, "classes"_a, dtypeArgument("float32"), nb::kw_only(), mode);
  b.function(
      "cross_entropy",
      [](X logits, X labels, Mode name) { return crossEntropy(logits, labels, toIndexMode(name)); },
      "logits"_a, "labels"_a, nb::kw_only(), mode);
}

void bindReductions(Binder b) {
  auto axis = "axis"_a = nb::none();
  auto keep = "keepdims"_a = false;
  // numpy.sum(t) and its like call the method, with these.
  auto dtype = "dtype"_a = nb::none(), out = "out"_a = nb::none();
  using Type = std::optional<DType>;
  auto as = [](Type type, const Tensor &x) { return type ? astype(x, *type) : x; };
  using Reduction = Tensor(X, const Axes &, bool);
  for (auto [name, f] : Table<Reduction>{{"sum", sum}, {"prod", prod}, {"mean", mean}})
    b.method(
        name,
        [f, as](X x, const Axes &axes, Type type, const nb::none &, bool keeps) {
          return as(type, f(as(type, x), axes, keeps));
        },
        axis, nb::kw_only(), dtype, out, keep);
  for (auto [name, f] : Table<Reduction>{
           {"min", min}, {"max", max}, {"all", all}, {"any", any}, {"logsumexp", logsumexp}})
    b.method(
        name,
        [f](X x, const Axes &axes, const nb::none &, bool keeps) { return f(x, axes, keeps); },
        axis, nb::kw_only(), out, keep);
  for (auto [name, f] :
       Table<Tensor(X, const Axes &, bool, int64_t)>{{"var", var}, {"std", stddev}})
    b.method(
        name,
        [f, as](X x, const Axes &axes, Type type, const nb::none &, int64_t ddof, bool keeps) {
          return as(type, f(as(type, x), axes, keeps, ddof));
        },
        axis, nb::kw_only(), dtype, out, "ddof"_a = 0, keep);
  b.function("vector_norm", &vectorNorm, "x"_a, nb::kw_only(), axis, keep, "ord"_a = 2);
  b.method("argmin", &argmin, axis, nb::kw_only(), keep);
  b.method("argmax", &argmax, axis, nb::kw_only(), keep);
  for (auto [name, f] : Table<Tensor(X, int64_t)>{
           {"cumsum", cumsum}, {"cumprod", cumprod}, {"cummin", cummin}, {"cummax", cummax}})
    b.method(
        name, [f](X x, Axis along) { return f(flatUnless(along, x), along.value_or(0)); }, axis);
  b.function("sort", &sort, "x"_a, "axis"_a = -1, nb::kw_only(), "descending"_a = false);
  b.method("argsort", &argsort, "axis"_a = -1, nb::kw_only(), "descending"_a = false);
  b.function("top_k", &topK, "x"_a, "k"_a, "axis"_a = -1);
}

void bindProductsAndLayers(Binder b) {
  b.function(
      "einsum",
      [](const std::string &equation, const nb::args &operands) {
        Tensors tensors;
        for (nb::handle operand : operands)
          tensors.push_back(toTensor(operand));
        return einsum(equation, tensors);
      },
      "equation"_a, "operands"_a);
  b.function(
      "dot",
      [](X x, X y) {
        return x.rank() == 0 || y.rank() == 0 ? x * y
                                              : tensordot(x, y, {-1}, {y.rank() == 1 ? 0 : -2});
      },
      "x"_a, "y"_a);
  b.function(
      "tensordot",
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
  b.function(
      "conv",
      [](X x, X weight, const Sizes &stride, const PaddingArgument &padding, const Sizes &dilation,
         int64_t groups, const Sizes &inputDilation) {
        return conv(
            x, weight,
            {stride.values, toPadding(padding), dilation.values, inputDilation.values, groups});
      },
      "x"_a, "weight"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
      "input_dilation"_a = 1);
  for (auto [name, f] : Table<Tensor(X, const Shape &, const PoolOptions &)>{{"max_pool", maxPool},
                                                                             {"avg_pool", avgPool}})
    b.function(
        name,
        [f](X x, const Shape &window, const Sizes &stride, const PaddingArgument &padding,
            const Sizes &dilation) {
          return f(x, window, {stride.values, toPadding(padding), dilation.values});
        },
        "x"_a, "window"_a, "stride"_a = nb::tuple(), "padding"_a = 0, "dilation"_a = 1);

  b.function("gelu", &gelu, "x"_a, "approximate"_a = false);
  b.function("softmax", &softmax, "x"_a, "axis"_a.none() = -1);
  b.function("log_softmax", &logSoftmax, "x"_a, "axis"_a.none() = -1);
  b.function("layer_norm", &layerNorm, "x"_a, "axis"_a = -1, "eps"_a = 1e-5);
  b.function("rms_norm", &rmsNorm, "x"_a, "axis"_a = -1, "eps"_a = 1e-6);
  b.function("inverse_rms", &inverseRms, "x"_a, "axis"_a = -1, "eps"_a = 1e-6);
  b.function("group_norm", &groupNorm, "x"_a, "groups"_a, "eps"_a = 1e-5);
}

} // namespace

void bindFunctions(nb::module_ &module, nb::class_<Tensor> &tensor) {
  for (auto bind : {bindArithmetic, bindCreation, bindShapes, bindIndexed, bindReductions,
                    bindProductsAndLayers})
    bind({module, tensor});
}

} // namespace plait::python
