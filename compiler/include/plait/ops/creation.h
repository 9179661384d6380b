// Tensors from data, and from nothing.
#ifndef PLAIT_OPS_CREATION_H
#define PLAIT_OPS_CREATION_H

#include "plait/tensor.h"

namespace plait {

/// Copies `view`, which is free to change afterwards.
Tensor tensor(const ArrayView &view, CallSite = {});
/// Shares the memory of an array, if it is aligned.
Tensor tensor(const Array &array, CallSite = {});
/// These copy row-major values, which must fill the shape exactly.
Tensor tensor(std::span<const std::byte> bytes, const ArrayType &type, CallSite = {});
template <typename T>
Tensor tensor(const std::vector<T> &values, Shape shape, CallSite site = {}) {
  return tensor(std::as_bytes(std::span(values)), {dtypeOf<T>(), std::move(shape)}, site);
}

/// Without a type, a number gives Bool, I64 or F32.
Tensor full(const Shape &shape, const Operand &value, std::optional<DType> dtype = {},
            CallSite = {});
Tensor zeros(const Shape &shape, DType dtype = DType::F32, CallSite = {});
Tensor ones(const Shape &shape, DType dtype = DType::F32, CallSite = {});
Tensor zerosLike(const Operand &x);
Tensor onesLike(const Operand &x);

/// start, start + step, ... up to but not including `stop`.
Tensor arange(int64_t start, int64_t stop, int64_t step = 1, DType dtype = DType::I64,
              CallSite = {});
/// `count` evenly spaced values, both ends included.
Tensor linspace(double start, double stop, int64_t count, DType dtype = DType::F32, CallSite = {});
Tensor eye(int64_t rows, int64_t columns, DType dtype = DType::F32, CallSite = {});

/// The last two dimensions with zeros above, or below, the given diagonal.
Tensor tril(const Operand &x, int64_t diagonal = 0);
Tensor triu(const Operand &x, int64_t diagonal = 0);

} // namespace plait

#endif
