// Tensors from nothing: constants, ranges and random numbers.
#include "python/bindings/binder.h"

#include <nanobind/stl/complex.h>

namespace plait::python {
namespace {

using Maker = Tensor(const Shape &, DType, CallSite);

auto dtypeArgument() { return "dtype"_a = nb::none(); }
auto deviceArgument() { return "device"_a = nb::none(); }

void bindConstants(Binder b) {
  auto dtype = dtypeArgument(), device = deviceArgument();
  for (auto [name, f, doc] : Table<Maker>{
           {"zeros", zeros, "A tensor of zeros, by default of float32."},
           {"ones", ones, "A tensor of ones, by default of float32."},
           {"empty", zeros, "A tensor whose elements are to be set later. They start as zeros."}})
    b.function(
        name, doc,
        [f](const Sizes &shape, Type type, Device place) {
          checkDevice(place);
          return f(shape.values, type.value_or(DType::F32), {});
        },
        "shape"_a, dtype, nb::kw_only(), device);
  for (auto [name, f, doc] : Table<Tensor(X)>{
           {"zeros_like", zerosLike, "Zeros in the shape of x, and by default of its type."},
           {"ones_like", onesLike, "Ones in the shape of x, and by default of its type."},
           {"empty_like", zerosLike, "As empty, in the shape of x, and by default of its type."}})
    b.function(
        name, doc,
        [f](X x, Type type, Device place) {
          checkDevice(place);
          return f(type ? astype(x, *type) : Tensor(x));
        },
        "x"_a, dtype, nb::kw_only(), device);
  b.function(
      "full", "A tensor filled with one value. A Python float gives float32 by default.",
      [](const Sizes &shape, X value, Type type, Device place) {
        checkDevice(place);
        return full(shape.values, value, type);
      },
      "shape"_a, "fill_value"_a, dtype, nb::kw_only(), device);
  b.function(
      "full_like", "One value in the shape of x, and by default of its type.",
      [](X x, X value, Type type, Device place) {
        checkDevice(place);
        return full(x.shape(), value, type.value_or(x.dtype()));
      },
      "x"_a, "fill_value"_a, dtype, nb::kw_only(), device);
  b.function(
      "eye", "A matrix of N rows and M columns, with ones on the kth diagonal above the main one.",
      [](int64_t rows, Axis columns, Type type, int64_t k, Device place) {
        checkDevice(place);
        Shape shape{rows, columns.value_or(rows)};
        if (k == 0)
          return eye(shape[0], shape[1], type.value_or(DType::F32));
        return astype(triu(tril(ones(shape, DType::Bool), k), k), type.value_or(DType::F32));
      },
      "N"_a, "M"_a = nb::none(), dtype, nb::kw_only(), "k"_a = 0, device);
  b.function("tril", "The matrices with zeros above their kth diagonal.", &tril, "x"_a, "k"_a = 0);
  b.function("triu", "The matrices with zeros below their kth diagonal.", &triu, "x"_a, "k"_a = 0);
}

Tensor spaced(double start, double stop, int64_t count, bool hasEnd, DType dtype) {
  if (!hasEnd && count > 0)
    stop -= (stop - start) / static_cast<double>(count);
  return linspace(start, stop, count, dtype);
}

void bindRanges(Binder b) {
  auto dtype = dtypeArgument(), device = deviceArgument();
  b.function(
      "arange",
      "The integers from start up to but not including stop, or from 0 if only one is given.\n\n"
      "Without a dtype they are int64, but take the type of a float tensor that they meet, and\n"
      "give float32 with a Python float.",
      [](int64_t start, Axis stop, int64_t step, Type type, Device place) {
        checkDevice(place);
        Tensor steps =
            arange(stop ? start : 0, stop.value_or(start), step, type.value_or(DType::I64));
        return type ? steps : lazy::asRange(steps);
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtype, nb::kw_only(), device);
  b.function(
      "arange", "The same for floats, by default of float32.",
      [](double start, std::optional<double> stop, double step, Type type, Device place) {
        checkDevice(place);
        double first = stop ? start : 0, count = std::ceil((stop.value_or(start) - first) / step);
        if (!(count < 0x1p62) || step == 0)
          lazy::fail("arange: a step of ", step, " never reaches the end");
        return astype(arange(0, static_cast<int64_t>(std::max(count, 0.0))) * step + first,
                      type.value_or(DType::F32));
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, dtype, nb::kw_only(), device);
  b.function(
      "linspace",
      "`num` evenly spaced numbers, by default of float32. With `endpoint`, the last is stop.",
      [](double start, double stop, int64_t num, Type type, bool hasEnd, Device place) {
        checkDevice(place);
        return spaced(start, stop, num, hasEnd, type.value_or(DType::F32));
      },
      "start"_a, "stop"_a, "num"_a = 50, dtype, nb::kw_only(), "endpoint"_a = true, device);
  using Complex = std::complex<double>;
  b.function(
      "linspace", "The same for complex numbers, by default of complex64.",
      [](Complex start, Complex stop, int64_t num, Type type, bool hasEnd, Device place) {
        checkDevice(place);
        return astype(makeComplex(spaced(start.real(), stop.real(), num, hasEnd, DType::F64),
                                  spaced(start.imag(), stop.imag(), num, hasEnd, DType::F64)),
                      type.value_or(DType::Complex64));
      },
      "start"_a, "stop"_a, "num"_a = 50, dtype, nb::kw_only(), "endpoint"_a = true, device);
}

void bindRandom(Binder b) {
  for (auto [name, f, doc] :
       Table<Maker>{{"rand", rand, "Random numbers that are uniform in [0, 1)."},
                    {"randn", randn, "Random numbers from the standard normal distribution."}})
    b.function(
        name, doc,
        [f](const nb::args &shape, DType dtype) { return f(unpackSizes(shape), dtype, {}); },
        "shape"_a, "dtype"_a = "float32");
  b.function(
      "manual_seed", "Restarts the process's random numbers from this seed. The first seed is 0.",
      [](const nb::int_ &seed) { manualSeed(PyLong_AsUnsignedLongLongMask(seed.ptr())); },
      "seed"_a);
  b.function(
      "randint", "Random integers that are uniform in [low, high).",
      [](int64_t low, int64_t high, const Sizes &size, DType dtype) {
        return randint(low, high, size.values, dtype);
      },
      "low"_a, "high"_a, "size"_a = nb::tuple(), "dtype"_a = "int64");
  b.function("categorical",
             "A random class for each row of logits, with the probabilities of their softmax.",
             &categorical, "x"_a);
  b.function("dropout",
             "Zeroes each element with probability `rate`, and scales the others to keep the mean.",
             &dropout, "x"_a, "rate"_a);
}

} // namespace

void checkDevice(Device device) {
  if (device && *device != kDevice)
    lazy::fail("the only device is \"", kDevice, "\", not \"", *device,
               "\". To split a tensor over a mesh, call mark_sharding");
}

void bindCreation(Binder b) {
  bindConstants(b);
  bindRanges(b);
  bindRandom(b);
}

} // namespace plait::python
