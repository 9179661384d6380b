// The class Tensor: attributes, conversions, operators and indexing.
#include "python/bindings/binder.h"

namespace plait::python {
namespace {

using Binary = Tensor (*)(const Operand &, const Operand &);

std::optional<int64_t> toBound(nb::handle bound) {
  if (bound.is_none())
    return std::nullopt;
  Py_ssize_t value = PyNumber_AsSsize_t(bound.ptr(), nullptr);
  return value == -1 && PyErr_Occurred() ? throw nb::python_error() : value;
}

Index toIndex(nb::handle item) {
  if (item.is_none())
    return NewAxis{};
  if (item.is(nb::ellipsis()))
    return Ellipsis{};
  if (nb::isinstance<nb::slice>(item))
    return Slice{toBound(item.attr("start")), toBound(item.attr("stop")),
                 toBound(item.attr("step")).value_or(1)};
  if (!nb::isinstance<Tensor>(item) && !nb::isinstance<nb::bool_>(item) &&
      !PySequence_Check(item.ptr()))
    return *toBound(item);
  bool isEmptyList = nb::isinstance<nb::list>(item) && nb::len(item) == 0;
  return importArray(item, isEmptyList ? std::optional(DType::I64) : std::nullopt);
}

std::vector<Index> toIndices(nb::handle key) {
  std::vector<Index> indices;
  for (nb::handle item : nb::isinstance<nb::tuple>(key) ? nb::borrow(key) : nb::make_tuple(key))
    indices.push_back(toIndex(item));
  return indices;
}

/// A mask without dimensions chooses along a new first one.
bool isScalarMask(const std::vector<Index> &indices) {
  const Tensor *mask = indices.size() == 1 ? std::get_if<Tensor>(indices.data()) : nullptr;
  return mask && mask->dtype() == DType::Bool && mask->rank() == 0;
}

Tensor readItem(const Tensor &x, nb::handle key) {
  std::vector<Index> indices = toIndices(key);
  return lazy::followRange(
      x, isScalarMask(indices)
             ? index(expandDims(x, 0), {expandDims(std::get<Tensor>(indices[0]), 0)})
             : index(x, indices));
}

void assignItem(nb::pointer_and_handle<Tensor> x, nb::handle key, const Operand &value) {
  if (isTemporary(x.h))
    lazy::fail("this assigns to a temporary tensor, and would change no other: tensors have no "
               "views. Write t[i, j] = v for t[i][j] = v");
  std::vector<Index> indices = toIndices(key);
  *x.p = isScalarMask(indices) ? where(std::get<Tensor>(indices[0]), update(*x.p, {}, value), *x.p)
                               : update(*x.p, indices, value);
}

Copying toCopying(std::optional<bool> copy) {
  return !copy ? Copying::IfNeeded : *copy ? Copying::Always : Copying::Never;
}

// The consumer may write, so the memory is shared only where it asks for no copy.
nb::object exportDlpack(const Tensor &x, const nb::kwargs &options) {
  bool isShared = options.attr("pop")("copy", nb::none()).is(nb::bool_(false));
  nb::object version = options.attr("get")("max_version");
  if (isShared && (version.is_none() || nb::cast<int>(version[0]) < 1))
    throw nb::buffer_error("a shared tensor is read-only, which takes a max_version of (1, 0)");
  return toDlpack(x, isShared ? Copying::Never : Copying::Always).attr("__dlpack__")(**options);
}

/// `x.at`, and `x.at[indices]`.
struct At {
  Tensor tensor;
  std::vector<Index> indices;
};

void bindIndexing(nb::module_ &m, nb::class_<Tensor> &tensor) {
  nb::class_<At> at(m, "At", "Updates that give a new tensor, as in x.at[indices].add(value).");
  at.def(
      "__getitem__", [](const At &self, nb::handle key) { return At{self.tensor, toIndices(key)}; },
      "key"_a.none(), AtCaller());
  for (auto [name, combine, doc] :
       {std::tuple{"set", Combine::Set,
                   "A new tensor in which the chosen elements are replaced by the value."},
        {"add", Combine::Add,
         "A new tensor with the value added to the chosen elements, once for each time chosen."},
        {"multiply", Combine::Multiply,
         "A new tensor in which the chosen elements are multiplied by the value."},
        {"min", Combine::Min, "A new tensor in which the chosen elements are at most the value."},
        {"max", Combine::Max, "A new tensor in which the chosen elements are at least the value."}})
    at.def(
        name,
        [combine](const At &self, const Operand &value, const std::string &mode) {
          return update(self.tensor, self.indices, value, combine, toIndexMode(mode));
        },
        "value"_a, nb::kw_only(), "mode"_a = "raise", AtCaller(), doc);
  at.def(
      "get",
      [](const At &self, const std::string &mode) {
        return index(self.tensor, self.indices, toIndexMode(mode));
      },
      nb::kw_only(), "mode"_a = "raise", AtCaller(),
      "The chosen elements. The mode \"clip\" allows indices that are out of range.");

  tensor
      .def_prop_ro(
          "at", [](const Tensor &x) { return At{x}; },
          "Updates that give a new tensor, as in x.at[indices].add(value).")
      .def("__getitem__", &readItem, "key"_a.none(), AtCaller())
      .def("__setitem__", &assignItem, "key"_a.none(), "value"_a, AtCaller())
      .def("__len__",
           [](const Tensor &x) {
             return x.rank() > 0 ? x.shape()[0]
                                 : throw nb::type_error("a scalar tensor has no length");
           })
      .def("__iter__", [](nb::pointer_and_handle<Tensor> x) -> nb::typed<nb::iterator, Tensor> {
        nb::dict builtins = nb::builtins();
        return nb::iter(builtins["map"](x.h.attr("__getitem__"), builtins["range"](nb::len(x.h))));
      });
}

/// Unlike a plain number, a range must keep its shape and type.
Tensor &assignResult(Tensor &x, const Tensor &result) {
  if (!lazy::isRange(x))
    return assign(x, result);
  Tensor plain(x.node());
  return x = lazy::followRange(result, assign(plain, result));
}

void bindOperators(nb::class_<Tensor> &tensor) {
  auto dunder = [](const char *prefix, const char *name) {
    return absl::StrCat("__", prefix, name, "__");
  };
  for (auto [name, function] : {std::pair<const char *, Binary>{"add", add},
                                {"sub", subtract},
                                {"mul", multiply},
                                {"truediv", divide},
                                {"floordiv", floorDivide},
                                {"mod", remainder},
                                {"pow", power},
                                {"matmul", matmul},
                                {"and", bitwiseAnd},
                                {"or", bitwiseOr},
                                {"xor", bitwiseXor},
                                {"lshift", leftShift},
                                {"rshift", rightShift}}) {
    auto apply = followingRanges(function);
    tensor.def(dunder("", name).c_str(), apply, nb::is_operator(), AtCaller());
    tensor.def(
        dunder("r", name).c_str(),
        [apply](const Operand &x, const Operand &y) { return apply(y, x); }, nb::is_operator(),
        AtCaller());
    tensor.def(
        dunder("i", name).c_str(),
        [apply](Tensor &x, const Operand &y) -> Tensor & { return assignResult(x, apply(x, y)); },
        nb::is_operator(), nb::rv_policy::none, AtCaller());
  }
  for (auto [name, function] : {std::pair<const char *, Binary>{"eq", equal},
                                {"ne", notEqual},
                                {"lt", less},
                                {"le", lessEqual},
                                {"gt", greater},
                                {"ge", greaterEqual}})
    tensor.def(dunder("", name).c_str(), followingRanges(function), nb::is_operator(), AtCaller());
  using Unary = Tensor (*)(const Operand &);
  Unary same = [](const Operand &x) -> Tensor { return x; };
  for (auto [name, function] : {std::pair<const char *, Unary>{"neg", negative},
                                {"abs", abs},
                                {"invert", invert},
                                {"pos", same},
                                {"copy", same}})
    tensor.def(dunder("", name).c_str(), followingRanges(function), AtCaller());
  tensor
      .def("copy", same, "A tensor with the same value, which an update of this one leaves alone.")
      .def("__deepcopy__", [](const Tensor &x, nb::handle) { return x; })
      .def("__hash__", [](const Tensor &x) { return reinterpret_cast<intptr_t>(&x); });
  // NumPy's operators then leave `array + tensor` to the tensor.
  tensor.attr("__array_priority__") = 100;
}

nb::object itemOf(const Tensor &x) {
  if (x.size() != 1)
    lazy::fail("only a tensor of one element converts to a number, but this is ",
               lazy::describe(x.shape()));
  return x.dtype() == DType::F32 ? nb::cast(x.item()) : toNumpy(x).attr("item")();
}

nb::str represent(const Tensor &x) {
  try {
    nb::object text = nb::module_::import_("numpy").attr("array2string")(
        toNumpy(x), "separator"_a = ", ", "prefix"_a = "Tensor(");
    return nb::str("Tensor({}, dtype={})").format(text, x.dtype());
  } catch (const Error &error) {
    if (!absl::IsFailedPrecondition(error.status()))
      throw;
    return nb::str("Tensor(<no value>, shape={}, dtype={})").format(toTuple(x.shape()), x.dtype());
  }
}

void bindConversions(nb::class_<Tensor> &tensor) {
  tensor
      .def("numpy", &toNumpy, AtCaller(),
           nb::sig("def numpy(self) -> numpy.typing.NDArray[typing.Any]"),
           "Evaluates the tensor, and returns a copy of it.")
      .def("item", &itemOf, AtCaller(), nb::sig("def item(self) -> typing.Any"),
           "Evaluates a tensor of one element, and returns that as a Python number.")
      .def(
          "tolist", [](const Tensor &x) { return toNumpy(x).attr("tolist")(); }, AtCaller(),
          nb::sig("def tolist(self) -> typing.Any"),
          "Evaluates the tensor, and returns its elements in nested lists.")
      .def(
          "__bool__", [](const Tensor &x) { return nb::bool_(itemOf(x)); }, AtCaller())
      .def(
          "__float__", [](const Tensor &x) { return nb::float_(itemOf(x)); }, AtCaller())
      .def(
          "__complex__",
          [](const Tensor &x) { return nb::object(nb::builtins()["complex"](itemOf(x))); },
          AtCaller(), nb::sig("def __complex__(self) -> complex"))
      .def(
          "__int__", [](const Tensor &x) { return nb::int_(itemOf(x)); }, AtCaller())
      .def(
          "__index__",
          [](const Tensor &x) {
            if (x.rank() > 0 || x.dtype() < DType::I2 || x.dtype() > DType::U64)
              throw nb::type_error("only an integer scalar can serve as an index");
            return nb::int_(itemOf(x));
          },
          AtCaller())
      .def("__repr__", &represent, AtCaller())
      .def(
          "__format__",
          [](const Tensor &x, const nb::str &spec) {
            return nb::len(spec) == 0 ? represent(x) : nb::str(itemOf(x).attr("__format__")(spec));
          },
          AtCaller())
      .def(
          "__array__",
          [](const Tensor &x, nb::handle dtype, std::optional<bool> copy) {
            if (copy == false)
              throw nb::value_error("a tensor becomes a NumPy array only by a copy");
            return dtype.is_none() ? toNumpy(x) : toNumpy(x).attr("astype")(dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none(), AtCaller(),
          nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                  "numpy.typing.NDArray[typing.Any]"))
      .def("__dlpack__", &exportDlpack, AtCaller())
      .def("__dlpack_device__", [](const Tensor &) { return std::pair(1, 0); })
      .def("__getstate__", &toNumpy, AtCaller())
      .def(
          "__setstate__",
          [](Tensor *self, nb::handle array) { new (self) Tensor(toTensor(array)); }, AtCaller());
}

/// What code that is written for the array API standard asks of any array.
void bindArrayApi(nb::class_<Tensor> &tensor) {
  tensor
      .def_prop_ro(
          "device", [](const Tensor &) { return kDevice; },
          "Always \"cpu\". See `sharding` for the place on a mesh.")
      .def(
          "to_device",
          [](const Tensor &x, const std::string &device, const nb::none &) {
            checkDevice(device);
            return x;
          },
          "device"_a, nb::kw_only(), "stream"_a = nb::none(), AtCaller(),
          "The same tensor, since the only device is \"cpu\".")
      .def(
          "__array_namespace__",
          [](const Tensor &, const std::optional<std::string> &version) {
            constexpr std::string_view kVersions[] = {"2021.12", "2022.12", "2023.12", "2024.12",
                                                      "2025.12"};
            if (version && std::ranges::count(kVersions, *version) == 0)
              lazy::fail("Plait follows the array API from version ", std::string(kVersions[0]),
                         " to ", std::string(std::end(kVersions)[-1]), ", not ", *version);
            return nb::module_::import_("plait");
          },
          nb::kw_only(), "api_version"_a = nb::none(), AtCaller(),
          nb::sig("def __array_namespace__(self, *, api_version: str | None = None) -> typing.Any"),
          "The module plait, which has the functions of the array API standard.");
}

} // namespace

IndexMode toIndexMode(const std::string &name) {
  if (name != "raise" && name != "clip" && name != "drop")
    lazy::fail(R"(the mode must be "raise", "clip" or "drop", not ")", name, "\"");
  return name == "raise" ? IndexMode::Raise : name == "clip" ? IndexMode::Clip : IndexMode::Drop;
}

void bindTensor(nb::module_ &m, nb::class_<Tensor> &tensor) {
  tensor
      .def_prop_ro(
          "shape",
          [](const Tensor &x) -> nb::typed<nb::tuple, int64_t, nb::ellipsis> {
            return toTuple(x.shape());
          },
          "The size of each axis.")
      .def_prop_ro("dtype", &Tensor::dtype, "The type of the elements.")
      .def_prop_ro("ndim", &Tensor::rank, "The number of axes.")
      .def_prop_ro("size", &Tensor::size, "The number of elements.")
      .def_prop_ro("is_evaluated", &Tensor::isEvaluated,
                   "Whether the value has been computed, or queued.")
      .def_prop_ro(
          "sharding", [](const Tensor &x) { return x.sharding(); }, AtCaller(),
          "The sharding that the tensor has or will get, or None if no mesh is involved.")
      .def_prop_ro("T", followingRanges([](const Tensor &x) { return transpose(x); }), AtCaller(),
                   "The tensor with its axes reversed.")
      .def_prop_ro(
          "real", [](const Tensor &x) { return real(x); }, AtCaller(),
          "The real part of each element.")
      .def_prop_ro(
          "imag", [](const Tensor &x) { return imag(x); }, AtCaller(),
          "The imaginary part of each element.")
      .def_prop_ro("mT", followingRanges([](const Tensor &x) { return swapaxes(x, -1, -2); }),
                   AtCaller(), "The tensor with its last two axes exchanged.")
      .def("reshape", followingRanges([](const Tensor &x, const nb::args &shape) {
             return reshape(x, unpackSizes(shape));
           }),
           AtCaller(), "The same elements in another shape, in which one size may be -1.")
      .def("transpose", followingRanges([](const Tensor &x, const nb::args &axes) {
             return transpose(x, nb::len(axes) == 0 ? Axes() : Axes(unpackSizes(axes)));
           }),
           AtCaller(), "Puts the axes in the given order, or by default reverses them.");
  bindIndexing(m, tensor);
  bindOperators(tensor);
  bindConversions(tensor);
  bindArrayApi(tensor);

  m.def(
      "tensor",
      [](nb::handle data, std::optional<DType> dtype, std::optional<bool> copy, Device device) {
        checkDevice(device);
        Tensor result = importArray(data, dtype, toCopying(copy));
        return !dtype && nb::isinstance<Tensor>(data)
                   ? lazy::followRange(nb::cast<const Tensor &>(data), result)
                   : result;
      },
      "data"_a, "dtype"_a = nb::none(), nb::kw_only(), "copy"_a.none() = true,
      "device"_a = nb::none(), AtCaller(),
      "A tensor from an array, a list or a number. With copy=False it shares an array's "
      "memory, which must then never change; with copy=None it does so if it can.");
  m.def(
      "_hand_over", [](const Tensor &x) { return toDlpack(x, Copying::IfNeeded); }, "tensor"_a,
      AtCaller(), "A writable DLPack array with the memory of a tensor that is not used again.");
  m.attr("array") = m.attr("asarray") = m.attr("from_dlpack") = m.attr("tensor");
}

} // namespace plait::python
