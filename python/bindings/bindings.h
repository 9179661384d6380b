// What the parts of the extension module plait._core share.
#ifndef PLAIT_PYTHON_BINDINGS_BINDINGS_H
#define PLAIT_PYTHON_BINDINGS_BINDINGS_H

#include "compiler/lazy/errors.h"
#include "plait/lazy.h"
#include "python/bindings/finalization.h"
#include "python/bindings/interpreter.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace plait::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Attributes what is recorded to the innermost Python line outside the package.
struct CallerLine : lazy::PinnedLine {
  CallerLine();
  ParkAtExit parking;
};
using AtCaller = nb::call_guard<CallerLine>;

template <typename Signature>
using Callable = nb::typed<nb::callable, Signature>;

/// Calls a function of the user's, during which the interpreter may exit.
template <typename Result = nb::object, typename... Arguments>
Result callBack(nb::handle function, const Arguments &...arguments) {
  nb::tuple packed = nb::make_tuple(arguments...);
  PyObject *result = nullptr;
  {
    ParkAtExit parking;
    result = PyObject_Call(function.ptr(), packed.ptr(), nullptr);
  }
  return result ? nb::cast<Result>(nb::steal(result)) : throw nb::python_error();
}

/// What the array API spells copy=True, None and False.
enum class Copying : uint8_t { Always, IfNeeded, Never };

IndexMode toIndexMode(const std::string &name);

/// A tensor, a number, or anything that NumPy or DLPack can turn into an array.
Tensor toTensor(nb::handle object);
/// Whether that is worth trying for an operand.
bool isTensorLike(nb::handle object);
bool isNumpyValue(nb::handle object);
/// Takes over a DLPack capsule.
Tensor importCapsule(nb::handle capsule, Copying copying);
/// Without a type, Python's floats become F32.
Tensor importArray(nb::handle object, std::optional<DType> dtype,
                   Copying copying = Copying::Always);
nb::object toNumpy(const Tensor &tensor);
/// With Never, the array is read-only. With IfNeeded, whoever writes to it changes the tensor.
nb::object toDlpack(const Tensor &tensor, Copying copying);
/// Evaluates `tensors`, and puts the first ones into `arrays`: DLPack capsules of row-major arrays
/// of their types, or None. A program writes there itself where it can.
void evaluateInto(const Tensors &tensors, const std::vector<nb::object> &arrays);
/// Releases the shared arrays that threads without the GIL have dropped.
void releaseDroppedArrays();

nb::object toNumpyDtype(DType dtype);
DType fromNumpyDtype(nb::handle object);

/// An integer, or a sequence of them.
struct Sizes {
  Shape values;
};
/// Sizes given as separate arguments, or as one sequence.
Shape unpackSizes(const nb::args &sizes);

template <typename T>
nb::tuple toTuple(const std::vector<T> &values) {
  return nb::tuple(nb::cast(values));
}

void bindMeshes(nb::module_ &module);
void bindTensor(nb::module_ &module, nb::class_<Tensor> &tensor);
/// What plait.fft and plait.linalg are made of.
void bindNumerics(nb::module_ &module);
void bindTransforms(nb::module_ &module);
void bindWatch(nb::module_ &module);

} // namespace plait::python

namespace nanobind::detail {

/// Casts with `convert`, which throws or gives nothing for an object that is no T.
template <typename T, std::optional<T> (*convert)(handle)>
struct PlaitCaster {
  using Value = T;
  template <typename U>
  using Cast = movable_cast_t<U>;
  template <typename U>
  static constexpr bool can_cast() {
    return true;
  }
  explicit operator T *() { return &*value; }
  explicit operator T &() { return *value; }
  explicit operator T &&() { return std::move(*value); }

  bool from_python(handle source, uint32_t, cleanup_list *) noexcept {
    try {
      value = convert(source);
    } catch (const std::exception &) {
      return false;
    }
    return value.has_value();
  }

  std::optional<T> value;
};

inline std::optional<plait::Operand> castOperand(handle source) {
  if (!plait::python::isTensorLike(source))
    return std::nullopt;
  if (isinstance<plait::Tensor>(source))
    return cast<const plait::Tensor &>(source);
  plait::python::CallerLine line; // Arguments are converted before a call's guard is entered.
  return plait::python::toTensor(source);
}

inline std::optional<plait::python::Sizes> castSizes(handle source) {
  if (int64_t size = 0; try_cast(source, size))
    return {{{size}}};
  return {{cast<plait::Shape>(source)}};
}

inline std::optional<plait::Axes> castAxes(handle source) {
  return source.is_none() ? plait::Axes() : plait::Axes(castSizes(source)->values);
}

inline std::optional<plait::DType> castDType(handle source) {
  return plait::python::fromNumpyDtype(source);
}

template <>
struct type_caster<plait::Operand> : PlaitCaster<plait::Operand, castOperand> {
  static constexpr auto Name = const_name("plait._core.Tensor | numpy.typing.ArrayLike");
};

template <>
struct type_caster<plait::python::Sizes> : PlaitCaster<plait::python::Sizes, castSizes> {
  static constexpr auto Name = const_name("int | collections.abc.Sequence[int]");
};

template <>
struct type_caster<plait::Axes> : PlaitCaster<plait::Axes, castAxes> {
  static constexpr auto Name = const_name("int | collections.abc.Sequence[int]");
};

template <>
struct type_caster<plait::DType> : PlaitCaster<plait::DType, castDType> {
  static constexpr auto Name = io_name("numpy.typing.DTypeLike", "numpy.dtype[typing.Any]");
  static handle from_cpp(plait::DType dtype, rv_policy, cleanup_list *) noexcept {
    try {
      return plait::python::toNumpyDtype(dtype).release();
    } catch (python_error &error) {
      error.restore();
      return {};
    }
  }
};

} // namespace nanobind::detail

#endif
