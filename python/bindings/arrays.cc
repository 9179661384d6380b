// Exchanging arrays with NumPy, and with any library through DLPack.
#include "python/bindings/bindings.h"

#include <nanobind/ndarray.h>

#include <cstring>
#include <mutex>

namespace plait::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct TypeNames {
  DType dtype;
  const char *numpy;
  std::optional<Code> dlpack;
};

constexpr TypeNames kTypes[] = {{DType::F32, "float32", Code::Float},
                                {DType::F64, "float64", Code::Float},
                                {DType::F16, "float16", Code::Float},
                                {DType::BF16, "bfloat16", Code::Bfloat},
                                {DType::Bool, "bool", Code::Bool},
                                {DType::I8, "int8", Code::Int},
                                {DType::I16, "int16", Code::Int},
                                {DType::I32, "int32", Code::Int},
                                {DType::I64, "int64", Code::Int},
                                {DType::U8, "uint8", Code::UInt},
                                {DType::U16, "uint16", Code::UInt},
                                {DType::U32, "uint32", Code::UInt},
                                {DType::U64, "uint64", Code::UInt},
                                {DType::I2, "int2"},
                                {DType::I4, "int4"},
                                {DType::U2, "uint2"},
                                {DType::U4, "uint4"},
                                {DType::F4E2M1FN, "float4_e2m1fn"},
                                {DType::F6E2M3FN, "float6_e2m3fn"},
                                {DType::F6E3M2FN, "float6_e3m2fn"},
                                {DType::F8E3M4, "float8_e3m4"},
                                {DType::F8E4M3, "float8_e4m3"},
                                {DType::F8E4M3FN, "float8_e4m3fn"},
                                {DType::F8E4M3FNUZ, "float8_e4m3fnuz"},
                                {DType::F8E4M3B11FNUZ, "float8_e4m3b11fnuz"},
                                {DType::F8E5M2, "float8_e5m2"},
                                {DType::F8E5M2FNUZ, "float8_e5m2fnuz"},
                                {DType::F8E8M0FNU, "float8_e8m0fnu"}};

const TypeNames &namesOf(DType dtype) {
  return *std::ranges::find(kTypes, dtype, &TypeNames::dtype);
}

nb::dlpack::dtype dlpackTypeOf(const TypeNames &names) {
  return {static_cast<uint8_t>(*names.dlpack), static_cast<uint8_t>(8 * byteSize(names.dtype)), 1};
}

nb::handle numpy() {
  static PyObject *module = nullptr;
  return module ? module : module = nb::module_::import_("numpy").release().ptr();
}

std::mutex droppedMutex;
auto &dropped = *new std::vector<PyObject *>;

/// Keeps `owner` alive for `data`. Taking the GIL to release it could deadlock with the graph's
/// lock.
std::shared_ptr<const void> borrow(const void *data, nb::handle owner) {
  return {data, [object = owner.inc_ref().ptr()](const void *) {
            if (Py_IsInitialized() && PyGILState_Check())
              return Py_DECREF(object);
            std::lock_guard lock(droppedMutex);
            dropped.push_back(object);
          }};
}

Tensor importView(const ArrayView &view, bool isShared, nb::handle owner) {
  return isShared ? tensor(Array::share(view.type, borrow(view.data, owner))) : tensor(view);
}

Tensor importNumpy(const nb::object &array, bool mayShare) {
  if (!nb::cast<bool>(array.attr("dtype").attr("isnative")))
    return importNumpy(array.attr("astype")(array.attr("dtype").attr("newbyteorder")("=")), true);
  DType dtype = fromNumpyDtype(array.attr("dtype"));
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0)
    throw nb::python_error();
  std::unique_ptr<Py_buffer, void (*)(Py_buffer *)> release(&buffer, PyBuffer_Release);
  ArrayView view{{dtype, Shape(buffer.shape, buffer.shape + buffer.ndim)},
                 buffer.buf,
                 Shape(buffer.strides, buffer.strides + buffer.ndim)};
  return importView(view, mayShare && PyBuffer_IsContiguous(&buffer, 'C'), array);
}

Tensor importDlpack(nb::handle object, bool mayShare) {
  using Foreign = nb::ndarray<nb::ro, nb::device::cpu>;
  Foreign array;
  if (!nb::try_cast(object.attr("__dlpack__")(), array, /*convert=*/false))
    lazy::fail("only an array in the host's memory can become a tensor");
  const auto *names = std::ranges::find_if(
      kTypes, [&](const TypeNames &t) { return t.dlpack && dlpackTypeOf(t) == array.dtype(); });
  if (names == std::end(kTypes))
    lazy::fail("DLPack's type ", array.dtype().code + 0, " of ", array.dtype().bits + 0,
               " bits is not supported");
  ArrayView view{{names->dtype, Shape(array.shape_ptr(), array.shape_ptr() + array.ndim())},
                 array.data()};
  view.byteStrides.resize(array.ndim());
  int64_t dense = 1;
  for (size_t d = array.ndim(); d-- > 0; dense *= view.type.shape[d]) {
    view.byteStrides[d] = array.stride(d) * byteSize(names->dtype);
    mayShare &= view.type.shape[d] == 1 || array.stride(d) == dense;
  }
  nb::capsule owner(new Foreign(array), [](void *p) noexcept { delete static_cast<Foreign *>(p); });
  return importView(view, mayShare, owner);
}

/// Looks through lists and tuples, as deep as an array has dimensions.
bool holdsTensor(nb::handle object, int depth = 0) {
  constexpr int kMaxDepth = 32;
  if (depth == kMaxDepth || (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())))
    return false;
  for (nb::handle item : object) // NOLINT(readability-use-anyofallof)
    if (nb::isinstance<Tensor>(item) || holdsTensor(item, depth + 1))
      return true;
  return false;
}

} // namespace

void releaseDroppedArrays() {
  std::unique_lock lock(droppedMutex);
  std::vector<PyObject *> objects = std::exchange(dropped, {});
  lock.unlock();
  for (PyObject *object : objects)
    Py_DECREF(object);
}

nb::object toNumpyDtype(DType dtype) {
  const TypeNames &names = namesOf(dtype);
  if (names.dlpack.value_or(Code::Bfloat) == Code::Bfloat)
    nb::module_::import_("ml_dtypes");
  return numpy().attr("dtype")(names.numpy);
}

DType fromNumpyDtype(nb::handle object) {
  // NumPy computes a type's name in Python, which takes microseconds.
  static nb::handle known = nb::dict().release();
  nb::object dtype = numpy().attr("dtype")(object);
  if (PyObject *number = PyDict_GetItem(known.ptr(), dtype.ptr()))
    return static_cast<DType>(nb::cast<int>(nb::handle(number)));
  auto name = nb::cast<std::string>(dtype.attr("name"));
  const auto *names = std::ranges::find(kTypes, name, &TypeNames::numpy);
  if (names == std::end(kTypes))
    lazy::fail("a tensor cannot hold elements of type ", name);
  known[dtype] = static_cast<int>(names->dtype);
  return names->dtype;
}

bool isNumpyValue(nb::handle object) {
  return nb::isinstance(object, numpy().attr("ndarray")) ||
         nb::isinstance(object, numpy().attr("generic"));
}

bool isTensorLike(nb::handle object) {
  PyObject *raw = object.ptr();
  return nb::isinstance<Tensor>(object) || PyFloat_Check(raw) || PyLong_Check(raw) ||
         PyList_Check(raw) || PyTuple_Check(raw) || nb::hasattr(object, "__array__") ||
         nb::hasattr(object, "__dlpack__");
}

Tensor toTensor(nb::handle object) {
  if (nb::isinstance<Tensor>(object))
    return nb::cast<const Tensor &>(object);
  if (PyFloat_CheckExact(object.ptr()))
    return Operand(PyFloat_AS_DOUBLE(object.ptr()));
  if (PyBool_Check(object.ptr()))
    return Operand(object.is(nb::handle(Py_True)));
  if (!PyLong_Check(object.ptr()))
    return importArray(object, {}, false);
  if (int64_t value = 0; nb::try_cast(object, value))
    return Operand(value);
  if (uint64_t value = 0; nb::try_cast(object, value))
    return Operand(value);
  return Operand(nb::cast<double>(nb::float_(object)));
}

Tensor importArray(nb::handle object, std::optional<DType> dtype, bool mayShare) {
  Tensor result;
  if (nb::isinstance<Tensor>(object)) {
    result = nb::cast<const Tensor &>(object);
  } else if (holdsTensor(object)) {
    // NumPy would read the values, and no gradient would flow to them.
    Tensors items;
    for (nb::handle item : object)
      items.push_back(toTensor(item));
    result = stack(items, 0);
  } else if (!isNumpyValue(object) && nb::hasattr(object, "__dlpack__")) {
    result = importDlpack(object, mayShare);
  } else {
    nb::object array = numpy().attr("asarray")(object, dtype);
    if (!dtype && !nb::hasattr(object, "dtype") &&
        array.attr("dtype").equal(toNumpyDtype(DType::F64)))
      array = array.attr("astype")("float32");
    result = importNumpy(array, mayShare);
  }
  return astype(result, dtype.value_or(result.dtype()));
}

nb::object toNumpy(const Tensor &tensor) {
  Array source = tensor.toHost();
  nb::object array = numpy().attr("empty")(source.type().shape, source.type().dtype);
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0)
    throw nb::python_error();
  std::ranges::copy(source.values<std::byte>(), static_cast<std::byte *>(buffer.buf));
  PyBuffer_Release(&buffer);
  return array;
}

nb::object toDlpack(const Tensor &tensor, bool mayShare) {
  const TypeNames &names = namesOf(tensor.dtype());
  if (!names.dlpack)
    throw nb::buffer_error("DLPack cannot carry this element type");
  Array source = tensor.toHost();
  auto *array = new Array(
      mayShare ? source : lazy::valueOrThrow(Array::copyOf({source.type(), source.data()})));
  nb::capsule owner(array, [](void *p) noexcept { delete static_cast<Array *>(p); });
  std::vector<size_t> shape(source.type().shape.begin(), source.type().shape.end());
  return nb::cast(nb::ndarray<nb::array_api>(const_cast<std::byte *>(array->data()), shape.size(),
                                             shape.data(), owner, nullptr, dlpackTypeOf(names),
                                             nb::device::cpu::value));
}

Shape unpackSizes(const nb::args &sizes) {
  Sizes unpacked;
  if (!nb::try_cast(sizes.size() == 1 ? nb::handle(sizes[0]) : nb::handle(sizes), unpacked))
    throw nb::type_error("sizes must be integers, or one sequence of them");
  return unpacked.values;
}

} // namespace plait::python
