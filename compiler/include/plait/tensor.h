// Lazy tensors: operations are recorded, and run as one compiled graph when a value is needed.
#ifndef PLAIT_TENSOR_H
#define PLAIT_TENSOR_H

#include "plait/device_array.h"
#include "plait/sharding.h"

#include <bit>
#include <concepts>
#include <stdexcept>

// The library's own sources define this as null, so that what they record keeps the user's line.
#ifndef PLAIT_CALLER_FILE
#define PLAIT_CALLER_FILE __builtin_FILE()
#endif

namespace plait {

namespace lazy {
struct Node;
}

/// What the functions on lazy tensors throw, since an operator has no way to return a status.
class Error : public std::runtime_error {
public:
  explicit Error(const absl::Status &status)
      : runtime_error(std::string(status.message())), code(status.code()) {}
  absl::Status status() const { return {code, what()}; }

private:
  absl::StatusCode code;
};

/// As a default argument, this notes the caller's line for errors and explanations.
struct CallSite {
  CallSite(const char *file = PLAIT_CALLER_FILE, int line = __builtin_LINE());
  bool isUsers; ///< Internal.
};

/// The element type that holds values of the C++ type T.
template <typename T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= 8)
constexpr DType dtypeOf() {
  using enum DType;
  constexpr DType kSigned[] = {I8, I16, I32, I64}, kUnsigned[] = {U8, U16, U32, U64};
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? F32 : F64;
  if constexpr (std::is_same_v<T, bool>)
    return Bool;
  return (std::is_signed_v<T> ? kSigned : kUnsigned)[std::countr_zero(sizeof(T))];
}

/// A value: nothing that is done to one tensor changes another. Copies are cheap, and any number of
/// threads may use a tensor as long as none assigns to it.
class Tensor {
public:
  /// Holds nothing. Any use but assignment throws.
  Tensor() = default;
  explicit Tensor(std::shared_ptr<lazy::Node> node, bool isWeak = false)
      : graphNode(std::move(node)), weak(isWeak) {}

  // These run nothing.
  const ArrayType &type() const;
  const Shape &shape() const { return type().shape; }
  DType dtype() const { return type().dtype; }
  int64_t rank() const { return std::ssize(shape()); }
  int64_t size() const { return type().elementCount(); }
  bool isEvaluated() const;
  /// Whether this stems from plain numbers alone, and so takes the type of what it meets.
  bool isWeak() const { return weak; }
  /// The sharding that the tensor has or will get. There is none if no mesh is involved.
  std::optional<Sharding> sharding() const;

  // These evaluate the tensor.
  DeviceArray toDevices() const;
  Array toHost() const;
  /// The only element.
  double item() const;
  /// The elements in row-major order. T must be the element type.
  template <typename T>
  std::vector<T> values() const {
    Array array = toHostAs(dtypeOf<T>());
    return {array.values<T>().begin(), array.values<T>().end()};
  }

  const std::shared_ptr<lazy::Node> &node() const;

private:
  Array toHostAs(DType expected) const;

  std::shared_ptr<lazy::Node> graphNode;
  bool weak = false;
};

using Tensors = std::vector<Tensor>;

/// A parameter that takes a tensor or a number. A number becomes an argument of the compiled
/// program, so another value of it needs no new compilation.
class Operand : public Tensor {
public:
  Operand(Tensor tensor, CallSite = {}) : Tensor(std::move(tensor)) {}
  template <std::floating_point T>
  Operand(T value, CallSite site = {})
      : Operand(DType::F64, std::bit_cast<uint64_t>(static_cast<double>(value)), site) {}
  template <std::integral T>
  Operand(T value, CallSite site = {})
      : Operand(std::is_same_v<T, bool>      ? DType::Bool
                : dtypeOf<T>() == DType::U64 ? DType::U64
                                             : DType::I64,
                static_cast<uint64_t>(value), site) {}

private:
  Operand(DType type, uint64_t bits, CallSite site);
};

/// Splits `tensor` over `mesh`, and returns it. This also moves a tensor from another mesh.
Tensor &markSharding(Tensor &tensor, const Mesh &mesh, const PartitionSpec &spec, CallSite = {});
Tensor markSharding(Tensor &&tensor, const Mesh &mesh, const PartitionSpec &spec, CallSite = {});
/// The same with, say, another tensor's sharding.
Tensor &markSharding(Tensor &tensor, Sharding sharding, CallSite = {});

/// Computes `tensors` together. Whatever else is computed on the way and still in use is kept.
void evaluate(const Tensors &tensors, CallSite = {});

/// Computes every tensor that this thread has recorded and that is still in use. Call it as
/// plait::sync(), since POSIX has a sync() too.
void sync();

} // namespace plait

#endif
