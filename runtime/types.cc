#include "plait/types.h"

#include "plait/elements.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace plait {
namespace {

/// How bits stand for values. The float encodings differ in which patterns are not numbers.
enum class Encoding : uint8_t {
  Unsigned,
  Signed,
  Complex,
  Ieee,              ///< The top exponent holds infinities and NaNs.
  AllOnesIsNan,      ///< No infinities.
  NegativeZeroIsNan, ///< No infinities, and one zero.
  Finite,
  PowerOfTwo, ///< An exponent alone, with all ones for NaN.
};

struct Format {
  std::string_view name;
  int bits;
  Encoding encoding;
  int mantissaBits = 0, bias = 0;
};

/// In the order of DType.
constexpr auto kFormats = std::to_array<Format>({
    {"i1", 1, Encoding::Unsigned},
    {"i2", 2, Encoding::Signed},
    {"i4", 4, Encoding::Signed},
    {"i8", 8, Encoding::Signed},
    {"i16", 16, Encoding::Signed},
    {"i32", 32, Encoding::Signed},
    {"i64", 64, Encoding::Signed},
    {"ui2", 2, Encoding::Unsigned},
    {"ui4", 4, Encoding::Unsigned},
    {"ui8", 8, Encoding::Unsigned},
    {"ui16", 16, Encoding::Unsigned},
    {"ui32", 32, Encoding::Unsigned},
    {"ui64", 64, Encoding::Unsigned},
    {"f4E2M1FN", 4, Encoding::Finite, 1, 1},
    {"f6E2M3FN", 6, Encoding::Finite, 3, 1},
    {"f6E3M2FN", 6, Encoding::Finite, 2, 3},
    {"f8E3M4", 8, Encoding::Ieee, 4, 3},
    {"f8E4M3", 8, Encoding::Ieee, 3, 7},
    {"f8E4M3FN", 8, Encoding::AllOnesIsNan, 3, 7},
    {"f8E4M3FNUZ", 8, Encoding::NegativeZeroIsNan, 3, 8},
    {"f8E4M3B11FNUZ", 8, Encoding::NegativeZeroIsNan, 3, 11},
    {"f8E5M2", 8, Encoding::Ieee, 2, 15},
    {"f8E5M2FNUZ", 8, Encoding::NegativeZeroIsNan, 2, 16},
    {"f8E8M0FNU", 8, Encoding::PowerOfTwo, 0, 127},
    {"bf16", 16, Encoding::Ieee, 7, 127},
    {"f16", 16, Encoding::Ieee, 10, 15},
    {"f32", 32, Encoding::Ieee, 23, 127},
    {"f64", 64, Encoding::Ieee, 52, 1023},
    {"complex<f32>", 64, Encoding::Complex},
    {"complex<f64>", 128, Encoding::Complex},
});
static_assert(kFormats.size() == size_t(DType::Complex128) + 1);

const Format &formatOf(DType type) { return kFormats[size_t(type)]; }

uint64_t lowBits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

int64_t signExtend(uint64_t bits, int width) {
  return int64_t(bits << (64 - width)) >> (64 - width);
}

double decodeFloat(const Format &format, uint64_t bits) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (format.encoding == Encoding::PowerOfTwo)
    return bits == lowBits(format.bits) ? kNan : std::ldexp(1.0, int(bits) - format.bias);

  uint64_t largest = lowBits(format.bits - 1), magnitude = bits & largest;
  double sign = magnitude == bits ? 1 : -1;
  uint64_t exponent = magnitude >> format.mantissaBits;
  uint64_t mantissa = magnitude & lowBits(format.mantissaBits);
  if (format.encoding == Encoding::Ieee && exponent == largest >> format.mantissaBits)
    return mantissa ? kNan : sign * std::numeric_limits<double>::infinity();
  if ((format.encoding == Encoding::AllOnesIsNan && magnitude == largest) ||
      (format.encoding == Encoding::NegativeZeroIsNan && bits == largest + 1))
    return kNan;
  if (exponent != 0)
    mantissa += uint64_t{1} << format.mantissaBits;
  int scale = std::max(int(exponent), 1) - format.bias - format.mantissaBits;
  return sign * std::ldexp(double(mantissa), scale);
}

template <typename Float>
std::string shortestDigits(Float value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

int64_t saturatingProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<int64_t>::max() : product;
}

} // namespace

int bitWidth(DType type) { return formatOf(type).bits; }
int64_t byteSize(DType type) { return (bitWidth(type) + 7) / 8; }
std::string_view toString(DType type) { return formatOf(type).name; }

std::optional<DType> parseDType(std::string_view name) {
  for (size_t i = 0; i < kFormats.size(); ++i)
    if (kFormats[i].name == name)
      return DType(i);
  return std::nullopt;
}

bool isFloat(DType type) { return formatOf(type).encoding >= Encoding::Ieee; }
bool isComplex(DType type) { return formatOf(type).encoding == Encoding::Complex; }
bool isSignedInteger(DType type) { return formatOf(type).encoding == Encoding::Signed; }

DType partType(DType type) {
  if (!isComplex(type))
    return type;
  return type == DType::Complex64 ? DType::F32 : DType::F64;
}

uint64_t elementBits(DType type, const void *element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, std::min<size_t>(byteSize(type), sizeof bits));
  return bits & lowBits(bitWidth(type));
}

double elementValue(DType type, const void *element) {
  uint64_t bits = elementBits(type, element);
  if (isFloat(type))
    return decodeFloat(formatOf(type), bits);
  return isSignedInteger(type) ? double(signExtend(bits, bitWidth(type))) : double(bits);
}

std::string elementToString(DType type, const void *element) {
  if (isComplex(type)) {
    DType part = partType(type);
    return "(" + elementToString(part, element) + ", " +
           elementToString(part, static_cast<const char *>(element) + byteSize(part)) + ")";
  }
  if (isFloat(type)) {
    double value = elementValue(type, element);
    return type == DType::F64 ? shortestDigits(value) : shortestDigits(float(value));
  }
  uint64_t bits = elementBits(type, element);
  if (type == DType::Bool)
    return bits ? "true" : "false";
  return isSignedInteger(type) ? std::to_string(signExtend(bits, bitWidth(type)))
                               : std::to_string(bits);
}

// Sizes saturate, so that an absurd shape is refused as too large rather than taken as small.
int64_t ArrayType::elementCount() const {
  int64_t count = 1;
  for (int64_t size : shape)
    count = saturatingProduct(count, size);
  return count;
}

int64_t ArrayType::byteSize() const {
  return saturatingProduct(elementCount(), plait::byteSize(dtype));
}

std::string ArrayType::toString() const {
  std::string text;
  for (int64_t size : shape)
    text += std::to_string(size) + "x";
  return text.append(plait::toString(dtype));
}

} // namespace plait
