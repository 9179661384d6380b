// Element types and array types, as the library's users and the runtime see them.
#ifndef PLAIT_TYPES_H
#define PLAIT_TYPES_H

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plait {

/// An element takes a whole number of bytes. A Bool is 0 or 1. A type of under 8 bits sits in the
/// low bits of its byte: the other bits are written as zero, and ignored when read.
enum class DType : uint8_t {
  Bool,
  I2,
  I4,
  I8,
  I16,
  I32,
  I64,
  U2,
  U4,
  U8,
  U16,
  U32,
  U64,
  F4E2M1FN,
  F6E2M3FN,
  F6E3M2FN,
  F8E3M4,
  F8E4M3,
  F8E4M3FN,
  F8E4M3FNUZ,
  F8E4M3B11FNUZ,
  F8E5M2,
  F8E5M2FNUZ,
  F8E8M0FNU,
  BF16,
  F16,
  F32,
  F64,
  Complex64,
  Complex128,
};

/// The bytes that one element takes in memory.
int64_t byteSize(DType type);

/// Whether `type` is a real floating-point type.
bool isFloat(DType type);
bool isComplex(DType type);
bool isSignedInteger(DType type);

/// The type of a complex number's two parts. Any other type is its own.
DType partType(DType type);

/// The bits of an element that carry its value.
int bitWidth(DType type);

/// The type as MLIR spells it: "i1", "i32", "ui8", "bf16", "f8E4M3FN", "complex<f32>".
std::string_view toString(DType type);

/// The inverse of toString().
std::optional<DType> parseDType(std::string_view name);

using Shape = std::vector<int64_t>;

/// A dense, row-major array's type.
struct ArrayType {
  DType dtype = DType::F32;
  Shape shape;

  int64_t elementCount() const;
  int64_t byteSize() const;
  /// As in "8x64xf32".
  std::string toString() const;
  bool operator==(const ArrayType &) const = default;
};

} // namespace plait

#endif
