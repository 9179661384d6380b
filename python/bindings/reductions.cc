// Combining and ordering the elements along axes.
#include "compiler/lazy/ops/checks.h"
#include "python/bindings/binder.h"

#include <cmath>

namespace plait::python {
namespace {

using Spread = Tensor(X, const Axes &, bool, int64_t);

Tensor as(Type type, const Tensor &x) { return type ? astype(x, *type) : x; }

/// `spread` is proportional to the variance to the given power. It takes only a whole correction.
Tensor correctedSpread(Spread *spread, double power, X x, const Axes &axes, bool keepDims,
                       double correction) {
  if (correction == std::trunc(correction) && std::abs(correction) < 0x1p48)
    return spread(x, axes, keepDims, static_cast<int64_t>(correction));
  Tensor plain = spread(x, axes, keepDims, 0);
  auto count =
      static_cast<double>(lazy::productOf(lazy::pick(x.shape(), lazy::checkAxes("var", axes, x))));
  return plain * std::pow(count / std::max(count - correction, 0.0), power);
}

} // namespace

void bindReductions(Binder b) {
  auto axis = "axis"_a = nb::none();
  auto keep = "keepdims"_a = false;
  // numpy.sum(t) and its like call the method, with these.
  auto dtype = "dtype"_a = nb::none(), out = "out"_a = nb::none();
  using Reduction = Tensor(X, const Axes &, bool);
  for (auto [name, f, doc] : Table<Reduction>{
           {"sum", sum, "The sum along the axes, by default all. Integers are added in 64 bits."},
           {"prod", prod,
            "The product along the axes, by default all. Integers are multiplied in 64 bits."},
           {"mean", mean, "The arithmetic mean along the axes, by default all."}})
    b.method(
        name, doc,
        [f](X x, const Axes &axes, Type type, const nb::none &, bool keeps) {
          return as(type, f(as(type, x), axes, keeps));
        },
        axis, nb::kw_only(), dtype, out, keep);
  for (auto [name, f, doc] : Table<Reduction>{
           {"min", min,
            "The least element along the axes, by default all, or NaN if there is one."},
           {"max", max,
            "The greatest element along the axes, by default all, or NaN if there is one."},
           {"all", all, "Whether every element is nonzero along the axes, by default all."},
           {"any", any, "Whether some element is nonzero along the axes, by default all."},
           {"logsumexp", logsumexp, "log(sum(exp(x))) along the axes, without overflow."}})
    b.method(
        name, doc,
        [f](X x, const Axes &axes, const nb::none &, bool keeps) { return f(x, axes, keeps); },
        axis, nb::kw_only(), out, keep);
  for (auto [name, f, doc] :
       Table<Spread>{{"var", var,
                      "The variance along the axes. It divides by the count less `correction`, or "
                      "less `ddof`."},
                     {"std", stddev, "The standard deviation, which is the square root of var."}})
    b.method(
        name, doc,
        [name, f](X x, const Axes &axes, Type type, const nb::none &, double ddof,
                  double correction, bool keeps) {
          if (ddof != 0 && correction != 0)
            lazy::fail(name, ": ddof and correction mean the same, so give only one");
          return as(type, correctedSpread(f, f == var ? 1 : 0.5, as(type, x), axes, keeps,
                                          ddof + correction));
        },
        axis, nb::kw_only(), dtype, out, "ddof"_a = 0, "correction"_a = 0, keep);
  b.function(
      "vector_norm",
      "The norm of order `ord` along the axes, by default all. The order may be 0 or infinite.",
      &vectorNorm, "x"_a, nb::kw_only(), axis, keep, "ord"_a = 2);
  b.method("argmin",
           "The first position of the least element along an axis, or in the flattened tensor.",
           &argmin, axis, nb::kw_only(), keep);
  b.method("argmax",
           "The first position of the greatest element along an axis, or in the flattened tensor.",
           &argmax, axis, nb::kw_only(), keep);
  for (auto [name, f, doc] : Table<Tensor(X, int64_t)>{
           {"cumsum", cumsum, "The running sum along an axis, or in the flattened tensor."},
           {"cumprod", cumprod, "The running product along an axis, or in the flattened tensor."},
           {"cummin", cummin, "The running minimum along an axis, or in the flattened tensor."},
           {"cummax", cummax, "The running maximum along an axis, or in the flattened tensor."}})
    b.method(
        name, doc, [f](X x, Axis along) { return f(flatUnless(along, x), along.value_or(0)); },
        axis);

  auto descending = "descending"_a = false, stable = "stable"_a = true;
  b.function(
      "sort", "Sorts along an axis. The sort is always stable, and NaN counts as the greatest.",
      [](X x, int64_t along, bool falls, bool) { return sort(x, along, falls); }, "x"_a,
      "axis"_a = -1, nb::kw_only(), descending, stable);
  b.method(
      "argsort", "The positions that sort takes its elements from.",
      [](X x, int64_t along, bool falls, bool) { return argsort(x, along, falls); }, "axis"_a = -1,
      nb::kw_only(), descending, stable);
  b.function("top_k",
             "The k greatest elements along an axis in falling order, and their positions.", &topK,
             "x"_a, "k"_a, "axis"_a = -1);
}

} // namespace plait::python
