// The same elements in other places: reshaping, joining, and reading by indices.
#include "compiler/lazy/ops/checks.h"
#include "python/bindings/binder.h"

namespace plait::python {
namespace {

/// Distinct dimensions of a tensor of this rank, in the given order.
Shape checkDims(const char *op, const Shape &axes, int64_t rank, const Tensor &x) {
  Shape dims;
  for (int64_t axis : axes) {
    dims.push_back(lazy::checkAxis(op, axis, rank, x.shape()));
    if (std::ranges::count(dims, dims.back()) > 1)
      lazy::fail(op, ": axis ", dims.back(), " is repeated");
  }
  return dims;
}

Tensor expandAxes(X x, const Sizes &axes) {
  Shape shape = x.shape();
  Shape dims = checkDims("expand_dims", axes.values, x.rank() + std::ssize(axes.values), x);
  std::ranges::sort(dims);
  for (int64_t dim : dims)
    shape.insert(shape.begin() + dim, 1);
  return lazy::reshaped(x, shape);
}

Tensor moveAxes(X x, const Sizes &sources, const Sizes &destinations) {
  Shape from = checkDims("moveaxis", sources.values, x.rank(), x);
  Shape to = checkDims("moveaxis", destinations.values, x.rank(), x);
  if (from.size() != to.size())
    lazy::fail("moveaxis: there are ", from.size(), " sources, but ", to.size(), " destinations");
  from = lazy::joined(from, lazy::otherDims(x.rank(), from));
  to = lazy::joined(to, lazy::otherDims(x.rank(), to));
  Shape order(x.rank());
  for (size_t i = 0; i < order.size(); ++i)
    order[to[i]] = from[i];
  return lazy::permute(x, order);
}

Tensor rollAxes(X x, const Sizes &shifts, const Axes &axes) {
  Shape dims = axes.list.value_or(Shape{0}), amounts = shifts.values;
  if (amounts.size() == 1)
    amounts.resize(dims.size(), shifts.values[0]);
  if (amounts.size() != dims.size())
    lazy::fail("roll: there are ", amounts.size(), " shifts for ", dims.size(), " axes");
  Tensor rolled = axes.list ? Tensor(x) : flatUnless({}, x);
  for (size_t i = 0; i < dims.size(); ++i)
    rolled = roll(rolled, amounts[i], dims[i]);
  return reshape(rolled, x.shape());
}

Tensor repeatEach(X operand, X counts, Axis axis) {
  Tensor x = flatUnless(axis, operand);
  int64_t dim = lazy::checkAxis("repeat", axis.value_or(0), x), size = x.shape()[dim];
  if (!lazy::isInteger(counts.dtype()) || counts.rank() > 1 ||
      (counts.size() != 1 && counts.size() != size))
    lazy::fail("repeat: needs 1 or ", size, " integer counts, not ", counts.type().toString());
  Shape positions, each = broadcastTo(astype(counts, DType::I64), {size}).values<int64_t>();
  for (int64_t i = 0; i < size; ++i)
    positions.insert(positions.end(), lazy::checkAmount("repeat", "count", each[i], 0), i);
  return take(x, tensor(positions, {std::ssize(positions)}), dim);
}

void bindRearranging(Binder b) {
  b.function(
      "reshape",
      "The same elements in another shape, in which one size may be -1.\n\nTensors are values, so "
      "`copy` makes no difference.",
      [](X x, const Sizes &shape, std::optional<bool>) { return reshape(x, shape.values); }, "x"_a,
      "shape"_a, nb::kw_only(), "copy"_a = nb::none());
  b.function(
      "broadcast_to",
      "Repeats x along new leading axes, and along those of size 1, to fill the shape.",
      [](X x, const Sizes &shape) { return broadcastTo(x, shape.values); }, "x"_a, "shape"_a);
  b.function("expand_dims", "Adds an axis of size 1 at each given position of the result.",
             &expandAxes, "x"_a, "axis"_a = 0);
  b.function("transpose", "Puts the axes in the given order, or by default reverses them.",
             &transpose, "x"_a, "axes"_a = nb::none());
  b.alias("permute_dims", "transpose");
  b.function("flip", "Reverses the elements along the axes, by default all.", &flip, "x"_a,
             "axis"_a = nb::none());
  b.function("moveaxis", "Moves axes to new positions. The others keep their order.", &moveAxes,
             "x"_a, "source"_a, "destination"_a);
  b.method("squeeze", "Removes axes of size 1, by default all of them.", &squeeze,
           "axis"_a = nb::none());
  b.method("swapaxes", "Exchanges two axes.", &swapaxes, "axis1"_a, "axis2"_a);
  for (const char *name : {"ravel", "flatten"})
    b.method(name, "The elements along one axis, in row-major order.",
             [](X x) { return flatUnless({}, x); });
  b.function("roll",
             "Shifts the elements cyclically along the axes, or by default in row-major order.",
             &rollAxes, "x"_a, "shift"_a, "axis"_a = nb::none());
}

void bindJoining(Binder b) {
  b.function(
      "tile", "Repeats the whole tensor so many times along each of the last axes.",
      [](X x, const Sizes &reps) { return tile(x, reps.values); }, "x"_a, "reps"_a);
  b.method(
      "repeat", "Repeats each element along an axis, or by default in the flattened tensor.",
      [](X x, int64_t count, Axis axis) {
        return repeat(flatUnless(axis, x), count, axis.value_or(0));
      },
      "repeats"_a, "axis"_a = nb::none());
  b.method("repeat", "The same with a count for each element. The counts are evaluated.",
           &repeatEach, "repeats"_a, "axis"_a = nb::none());
  b.function(
      "pad", "Adds a constant before and after the elements of each axis. A negative width cuts.",
      [](X x, const PaddingArgument &width, X fill) {
        Padding padding = toPadding(width);
        // To NumPy, two plain numbers are one pair for all dimensions.
        if (const auto *list = std::get_if<1>(&width);
            list && list->size() == 2 && (*list)[0].index() == 0)
          padding = {{padding[0].first, padding[1].first}};
        return pad(x, padding.size() == 1 ? Padding(x.rank(), padding[0]) : padding, fill);
      },
      "x"_a, "pad_width"_a, nb::kw_only(), "constant_values"_a = 0);
  b.function(
      "concatenate",
      "Joins tensors along an axis that they have. With axis=None, they are flattened first.",
      [](const std::vector<Operand> &operands, Axis axis) {
        Tensors parts;
        for (const Tensor &x : operands)
          parts.push_back(lazy::followRange(x, flatUnless(axis, x)));
        return concatenate(parts, axis.value_or(0));
      },
      "tensors"_a, "axis"_a.none() = 0);
  b.alias("concat", "concatenate");
  b.function(
      "stack", "Joins tensors of one shape along a new axis.",
      [](const std::vector<Operand> &parts, int64_t axis) {
        return stack({parts.begin(), parts.end()}, axis);
      },
      "tensors"_a, "axis"_a = 0);
  b.function(
      "split", "Cuts a tensor into a number of equal parts, or before each of a list of positions.",
      [](X x, const std::variant<int64_t, Shape> &cuts, int64_t axis) {
        Tensors parts = cuts.index() == 0 ? split(x, std::get<0>(cuts), axis)
                                          : splitAt(x, std::get<1>(cuts), axis);
        for (Tensor &part : parts)
          part = lazy::followRange(x, part);
        return parts;
      },
      "x"_a, "indices_or_sections"_a, "axis"_a = 0);
}

void bindIndexed(Binder b) {
  using Mode = const std::string &;
  auto mode = "mode"_a = "raise";
  b.method(
      "take",
      "The elements at the indices along an axis, or by default in the flattened tensor.\n\nAn "
      "index that is out of range is an error, unless the mode is \"clip\".",
      [](X x, X indices, Axis axis, Mode name) {
        return take(flatUnless(axis, x), indices, axis.value_or(0), toIndexMode(name));
      },
      "indices"_a, "axis"_a = nb::none(), nb::kw_only(), mode);
  b.function(
      "take_along_axis",
      "For each line along the axis, the elements at that line's own indices. `mode` is as for "
      "take.",
      [](X x, X indices, int64_t axis, Mode name) {
        return takeAlongAxis(x, indices, axis, toIndexMode(name));
      },
      "x"_a, "indices"_a, "axis"_a = -1, nb::kw_only(), mode);
  b.function(
      "dynamic_slice",
      "`size` elements along the axis, from a start that may be a tensor. `mode` is as for take.",
      [](X x, X start, int64_t size, int64_t axis, Mode name) {
        return dynamicSlice(x, start, size, axis, toIndexMode(name));
      },
      "x"_a, "start"_a, "size"_a, "axis"_a = 0, nb::kw_only(), mode);
  b.function(
      "dynamic_update_slice",
      "A tensor like x, with `value` in the place of a dynamic_slice of its size.",
      [](X x, X value, X start, int64_t axis, Mode name) {
        return dynamicUpdateSlice(x, value, start, axis, toIndexMode(name));
      },
      "x"_a, "value"_a, "start"_a, "axis"_a = 0, nb::kw_only(), mode);
}

} // namespace

Padding toPadding(const PaddingArgument &argument) {
  if (const auto *amount = std::get_if<int64_t>(&argument))
    return {{*amount, *amount}};
  Padding padding;
  for (const auto &entry : std::get<1>(argument))
    padding.push_back(entry.index() == 0 ? AmountPair(std::get<0>(entry), std::get<0>(entry))
                                         : std::get<1>(entry));
  return padding;
}

void bindShapes(Binder b) {
  bindRearranging(b);
  bindJoining(b);
  bindIndexed(b);
}

} // namespace plait::python
