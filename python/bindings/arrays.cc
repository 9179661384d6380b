// Exchanging arrays with NumPy, and with any library through DLPack.
#include "compiler/lazy/evaluation.h"
#include "plait/abi.h"
#include "python/bindings/bindings.h"
#include "runtime/memory/sharded_storage.h"

#include <nanobind/ndarray.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <utility>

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
                                {DType::Complex64, "complex64", Code::Complex},
                                {DType::Complex128, "complex128", Code::Complex},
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
            if (Py_IsInitialized() && holdsGil())
              return Py_DECREF(object);
            std::lock_guard lock(droppedMutex);
            dropped.push_back(object);
          }};
}

void allowCopy(Copying copying, const char *reason) {
  if (copying == Copying::Never)
    lazy::fail("copy=False, but ", reason, ". With copy=None, it is copied only if it must be");
}

Tensor importView(const ArrayView &view, bool isRowMajor, Copying copying, nb::handle owner) {
  if (copying == Copying::Always || view.type.elementCount() == 0)
    return tensor(view);
  if (isRowMajor &&
      reinterpret_cast<uintptr_t>(view.data) % byteSize(partType(view.type.dtype)) == 0)
    return tensor(Array::share(view.type, borrow(view.data, owner)));
  allowCopy(copying,
            isRowMajor ? "the array's elements are not aligned" : "the array is not row-major");
  return tensor(view);
}

Tensor importNumpy(const nb::object &array, Copying copying) {
  if (!nb::cast<bool>(array.attr("dtype").attr("isnative"))) {
    allowCopy(copying, "the array has another byte order");
    return importNumpy(array.attr("astype")(array.attr("dtype").attr("newbyteorder")("=")),
                       Copying::IfNeeded);
  }
  DType dtype = fromNumpyDtype(array.attr("dtype"));
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0)
    throw nb::python_error();
  std::unique_ptr<Py_buffer, void (*)(Py_buffer *)> release(&buffer, PyBuffer_Release);
  ArrayView view{{dtype, Shape(buffer.shape, buffer.shape + buffer.ndim)},
                 buffer.buf,
                 Shape(buffer.strides, buffer.strides + buffer.ndim)};
  return importView(view, PyBuffer_IsContiguous(&buffer, 'C') != 0, copying, array);
}

/// Every producer knows DLPack's first form, but only the second can carry a read-only array.
nb::object capsuleOf(nb::handle object) {
  try {
    return callBack(object.attr("__dlpack__"));
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_BufferError))
      throw;
  }
  return object.attr("__dlpack__")("max_version"_a = nb::make_tuple(1, 0));
}

/// A large array is fresh from the system, and with small pages its faults took three times as long
/// as an elementwise op on it. The threshold is NumPy's.
void preferHugePages(void *data, size_t bytes) {
  constexpr size_t kLeastBytes = 4 << 20;
  size_t skipped = -reinterpret_cast<uintptr_t>(data) % getpagesize();
  if (bytes >= kLeastBytes)
    madvise(static_cast<std::byte *>(data) + skipped, bytes - skipped, MADV_HUGEPAGE);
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

Tensor importCapsule(nb::handle capsule, Copying copying) {
  using Foreign = nb::ndarray<nb::ro, nb::device::cpu>;
  Foreign array;
  if (!nb::try_cast(capsule, array, /*convert=*/false))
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
  bool isRowMajor = true;
  for (size_t d = array.ndim(); d-- > 0; dense *= view.type.shape[d]) {
    view.byteStrides[d] = array.stride(d) * byteSize(names->dtype);
    isRowMajor &= view.type.shape[d] == 1 || array.stride(d) == dense;
  }
  nb::capsule owner(new Foreign(array), [](void *p) noexcept { delete static_cast<Foreign *>(p); });
  return importView(view, isRowMajor, copying, owner);
}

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
         PyComplex_Check(raw) || PyList_Check(raw) || PyTuple_Check(raw) ||
         nb::hasattr(object, "__array__") || nb::hasattr(object, "__dlpack__");
}

Tensor toTensor(nb::handle object) {
  if (nb::isinstance<Tensor>(object))
    return nb::cast<const Tensor &>(object);
  if (PyFloat_CheckExact(object.ptr()))
    return Operand(PyFloat_AsDouble(object.ptr()));
  if (PyComplex_CheckExact(object.ptr()))
    return makeComplex(toTensor(object.attr("real")), toTensor(object.attr("imag")));
  if (PyBool_Check(object.ptr()))
    return Operand(object.is(nb::handle(Py_True)));
  if (!PyLong_Check(object.ptr()))
    return importArray(object, {});
  if (int64_t value = 0; nb::try_cast(object, value))
    return Operand(value);
  if (uint64_t value = 0; nb::try_cast(object, value))
    return Operand(value);
  return Operand(nb::cast<double>(nb::float_(object)));
}

Tensor importArray(nb::handle object, std::optional<DType> dtype, Copying copying) {
  Tensor result;
  if (nb::isinstance<Tensor>(object)) {
    result = nb::cast<const Tensor &>(object);
  } else if (holdsTensor(object)) {
    // NumPy would read the values, and no gradient would flow to them.
    allowCopy(copying, "the tensors have to be stacked");
    Tensors items;
    for (nb::handle item : object)
      items.push_back(toTensor(item));
    result = stack(items, 0);
  } else if (!isNumpyValue(object) && nb::hasattr(object, "__dlpack__")) {
    result = importCapsule(capsuleOf(object), copying);
  } else {
    nb::object array = callBack(numpy().attr("asarray"), object, dtype);
    for (auto [wide, narrow] :
         {std::pair(DType::F64, DType::F32), {DType::Complex128, DType::Complex64}})
      if (!dtype && !nb::hasattr(object, "dtype") && array.attr("dtype").equal(toNumpyDtype(wide)))
        array = array.attr("astype")(narrow);
    if (copying == Copying::Never && !array.is(object) &&
        nb::cast<bool>(array.attr("flags").attr("owndata")))
      allowCopy(copying, "the data are not an array of the wanted type");
    result = importNumpy(array, copying);
  }
  if (dtype && *dtype != result.dtype())
    allowCopy(copying, "the elements have to be converted");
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

nb::object toDlpack(const Tensor &tensor, Copying copying) {
  const TypeNames &names = namesOf(tensor.dtype());
  if (!names.dlpack)
    throw nb::buffer_error("DLPack cannot carry this element type");
  Array source = tensor.toHost();
  bool isShared = source.data() == tensor.toDevices().storage().base;
  if (copying == Copying::Never && !isShared && tensor.size() > 0)
    throw nb::buffer_error("copy=False, but the tensor's shards do not lie in order as one array");
  auto *array = new Array(copying == Copying::Always && isShared
                              ? lazy::valueOrThrow(Array::copyOf({source.type(), source.data()}))
                              : source);
  nb::capsule owner(array, [](void *p) noexcept { delete static_cast<Array *>(p); });
  std::vector<size_t> shape(source.type().shape.begin(), source.type().shape.end());
  auto wrap = [&]<typename... Traits>() {
    return nb::cast(nb::ndarray<nb::array_api, Traits...>(
        const_cast<std::byte *>(array->data()), shape.size(), shape.data(), owner, nullptr,
        dlpackTypeOf(names), nb::device::cpu::value));
  };
  return copying == Copying::Never ? wrap.operator()<nb::ro>() : wrap.operator()<>();
}

void evaluateInto(const Tensors &tensors, const std::vector<nb::object> &arrays) {
  using Foreign = nb::ndarray<nb::c_contig, nb::device::cpu>;
  std::vector<std::shared_ptr<void>> memory(tensors.size());
  lazy::Destinations destinations;
  for (size_t i = 0; i < std::min(arrays.size(), tensors.size()); ++i) {
    if (arrays[i].is_none() || tensors[i].size() == 0)
      continue;
    auto array = nb::cast<Foreign>(arrays[i], /*convert=*/false);
    if (std::cmp_not_equal(array.nbytes(), tensors[i].type().byteSize()))
      lazy::fail("an array of ", array.nbytes(), " bytes cannot hold ",
                 tensors[i].type().toString());
    nb::capsule owner(new Foreign(array),
                      [](void *p) noexcept { delete static_cast<Foreign *>(p); });
    preferHugePages(array.data(), array.nbytes());
    memory[i] = std::const_pointer_cast<void>(borrow(array.data(), owner));
    if (reinterpret_cast<uintptr_t>(array.data()) % PLAIT_BUFFER_ALIGNMENT == 0)
      destinations[tensors[i].node().get()] = memory[i];
  }
  lazy::evaluateInto(lazy::nodesOf(tensors), destinations);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!memory[i])
      continue;
    if (Array value = tensors[i].toHost(); value.data() != memory[i].get())
      std::memcpy(memory[i].get(), value.data(), value.type().byteSize());
  }
}

Shape unpackSizes(const nb::args &sizes) {
  Sizes unpacked;
  if (!nb::try_cast(sizes.size() == 1 ? nb::handle(sizes[0]) : nb::handle(sizes), unpacked))
    throw nb::type_error("sizes must be integers, or one sequence of them");
  return unpacked.values;
}

} // namespace plait::python
