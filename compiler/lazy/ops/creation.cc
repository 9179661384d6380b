#include "plait/ops/creation.h"

#include "compiler/lazy/ops/checks.h"
#include "plait/ops/arithmetic.h"

namespace plait {

using namespace lazy;

namespace {

template <typename Source>
Tensor upload(const Source &source, const ArrayType &type) {
  Placement whole = Placement::replicated(std::ssize(type.shape), 1);
  return recordData(valueOrThrow(DeviceArray::fromHost(source, std::move(whole))));
}

Tensor variableFloat(double value) {
  return scalar(variableNumber(), DType::F64, std::bit_cast<uint64_t>(value));
}

/// Column less row, over the last two dimensions of `x`.
Tensor diagonalOf(const char *op, const Tensor &x) {
  if (x.rank() < 2)
    fail(op, ": needs at least two dimensions, but the shape is ", describe(x.shape()));
  Shape matrix(x.shape().end() - 2, x.shape().end());
  DType type = std::max(matrix[0], matrix[1]) < INT32_MAX ? DType::I32 : DType::I64;
  return iota(type, matrix, 1) - iota(type, matrix, 0);
}

Tensor zeroOf(const Tensor &x) { return zeros({}, x.dtype()); }

} // namespace

Tensor tensor(const ArrayView &view, CallSite) { return upload(view, view.type); }
Tensor tensor(const Array &array, CallSite) { return upload(array, array.type()); }

Tensor tensor(std::span<const std::byte> bytes, const ArrayType &type, CallSite) {
  if (productOf(joined(type.shape, {byteSize(type.dtype)})) != std::ssize(bytes))
    fail("tensor: ", bytes.size(), " bytes are not the size of ", type.toString());
  return tensor(ArrayView{type, bytes.data()});
}

Tensor full(const Shape &shape, const Operand &value, std::optional<DType> dtype, CallSite site) {
  if (!dtype && value.isWeak() && isInexact(value.dtype()))
    dtype = isComplex(value.dtype()) ? DType::Complex64 : DType::F32;
  Tensor filled = broadcastTo(cast(value, dtype.value_or(value.dtype())), shape);
  bool isNumber = value.isWeak() && value.node()->op <= Op::Constant;
  return isNumber && filled.node() != value.node() ? asPlaceholder(filled, site) : filled;
}

Tensor zeros(const Shape &shape, DType dtype, CallSite site) { return full(shape, 0, dtype, site); }
Tensor ones(const Shape &shape, DType dtype, CallSite site) { return full(shape, 1, dtype, site); }
Tensor zerosLike(const Operand &x) { return zeros(x.shape(), x.dtype()); }
Tensor onesLike(const Operand &x) { return ones(x.shape(), x.dtype()); }

Tensor arange(int64_t start, int64_t stop, int64_t step, DType dtype, CallSite) {
  if (step == 0)
    fail("arange: the step must not be 0");
  __int128 count = (__int128{stop} - start + step - (step > 0 ? 1 : -1)) / step;
  Shape shape{static_cast<int64_t>(std::clamp<__int128>(count, 0, INT64_MAX))};
  return cast(iota(DType::I64, shape, 0) * step + variableInteger(start), dtype);
}

Tensor linspace(double start, double stop, int64_t count, DType dtype, CallSite) {
  Tensor i = iota(DType::F64, {count}, 0);
  double step = count > 1 ? (stop - start) / static_cast<double>(count - 1) : 0;
  Tensor x = i * variableFloat(step) + variableFloat(start);
  if (count > 1)
    x = where(i == count - 1, variableFloat(stop), x);
  return cast(isInteger(dtype) ? floor(x) : x, dtype);
}

Tensor eye(int64_t rows, int64_t columns, DType dtype, CallSite) {
  return cast(iota(DType::I64, {rows, columns}, 0) == iota(DType::I64, {rows, columns}, 1), dtype);
}

Tensor tril(const Operand &x, int64_t diagonal) {
  return where(diagonalOf("tril", x) <= diagonal, x, zeroOf(x));
}

Tensor triu(const Operand &x, int64_t diagonal) {
  return where(diagonalOf("triu", x) >= diagonal, x, zeroOf(x));
}

} // namespace plait
