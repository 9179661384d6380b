// The routines with which a program checks its own results.
#include "plait/elements.h"
#include "runtime/routines/routine.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace plait::runtime {
namespace {

struct Element {
  DType dtype;
  const void *address;

  uint64_t bits() const { return elementBits(dtype, address); }
  double value() const { return elementValue(dtype, address); }
};

/// How far apart two real elements are. That of complex ones is the greater of their parts'.
using Distance = double (*)(Element, Element);

constexpr double kFar = std::numeric_limits<double>::infinity();

/// The element's place among its type's values, in rising order. Both zeros have the same.
__int128 ordinal(Element element) {
  __int128 bits = element.bits(), signBit = __int128{1} << (bitWidth(element.dtype) - 1);
  if (isSignedInteger(element.dtype) && bits >= signBit)
    return bits - 2 * signBit;
  return isFloat(element.dtype) && std::signbit(element.value()) ? signBit - bits : bits;
}

/// An infinity is near only to itself, and a NaN to any NaN, whose sign and payload mean nothing.
std::optional<double> nonFiniteDistance(double a, double b) {
  if (std::isfinite(a) && std::isfinite(b))
    return std::nullopt;
  return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : kFar;
}

double inequality(Element a, Element b) {
  if (!isFloat(a.dtype))
    return a.bits() == b.bits() ? 0 : kFar;
  return nonFiniteDistance(a.value(), b.value()).value_or(a.value() == b.value() ? 0 : kFar);
}

double ulpDistance(Element a, Element b) {
  return nonFiniteDistance(a.value(), b.value())
      .value_or(std::abs(double(ordinal(a) - ordinal(b))));
}

double absoluteDistance(Element a, Element b) {
  if (!isFloat(a.dtype))
    return ulpDistance(a, b);
  return nonFiniteDistance(a.value(), b.value()).value_or(std::abs(a.value() - b.value()));
}

struct Check {
  ArrayType type;
  size_t parts;
  Distance distance;
  double least, most;
  const char *unit; ///< Null if distances mean nothing to the user.

  /// Of the actual (0) or the expected (1) array.
  Element element(void *const *buffers, size_t side, size_t part, int64_t index) const {
    return {type.dtype,
            static_cast<const char *>(buffers[2 * part + side]) + index * byteSize(type.dtype)};
  }

  std::string describe(void *const *buffers, size_t side, int64_t index) const {
    auto text = [&](size_t part) {
      return elementToString(type.dtype, element(buffers, side, part, index).address);
    };
    return parts == 1 ? text(0) : absl::StrCat("(", text(0), ", ", text(1), ")");
  }

  absl::Status failure(void *const *buffers, int64_t index, double apart) const {
    Shape position(type.shape.size());
    for (int64_t d = std::ssize(position) - 1, rest = index; d >= 0; rest /= type.shape[d--])
      position[d] = rest % type.shape[d];
    std::string message = absl::StrCat("element [", absl::StrJoin(position, ", "), "] is ",
                                       describe(buffers, 0, index), ", but ",
                                       describe(buffers, 1, index), " was expected");
    if (unit && apart != kFar)
      absl::StrAppend(&message, " (", apart, unit, " apart, where ", least, " to ", most,
                      " is allowed)");
    return absl::FailedPreconditionError(message);
  }

  absl::Status operator()(void *const *buffers, Seat) const {
    for (int64_t index = 0, count = type.elementCount(); index < count; ++index) {
      double apart = 0;
      for (size_t part = 0; part < parts; ++part)
        apart = std::max(
            apart, distance(element(buffers, 0, part, index), element(buffers, 1, part, index)));
      if (!(apart >= least && apart <= most))
        return failure(buffers, index, apart);
    }
    return absl::OkStatus();
  }
};

absl::StatusOr<BoundRoutine> bindCheck(const Routine &routine, Distance distance, double least,
                                       double most, const char *unit) {
  const std::vector<ArrayType> &types = routine.operandTypes;
  if ((types.size() != 2 && types.size() != 4) || isComplex(types[0].dtype) ||
      std::ranges::count(types, types[0]) != std::ssize(types) || !routine.resultTypes.empty())
    return wrongSignature(routine, "two or four real operands of one type");
  return BoundRoutine{.call = Check{types[0], types.size() / 2, distance, least, most, unit},
                      .isCheck = true};
}

double parameterOr(const Routine &routine, size_t index, double fallback) {
  return index < routine.parameters.size() ? routine.parameters[index] : fallback;
}

} // namespace

absl::StatusOr<BoundRoutine> bindExpectEq(const Routine &routine) {
  return bindCheck(routine, inequality, 0, 0, nullptr);
}

absl::StatusOr<BoundRoutine> bindExpectClose(const Routine &routine) {
  return bindCheck(routine, ulpDistance, parameterOr(routine, 0, 0), parameterOr(routine, 1, 3),
                   " ULP");
}

absl::StatusOr<BoundRoutine> bindExpectAlmostEq(const Routine &routine) {
  return bindCheck(routine, absoluteDistance, 0, parameterOr(routine, 0, 0.001), "");
}

absl::StatusOr<BoundRoutine> bindAssertion(const Routine &routine) {
  const std::vector<ArrayType> &types = routine.operandTypes;
  if (types.empty() || types[0] != ArrayType{DType::Bool} || !routine.resultTypes.empty() ||
      std::ranges::count(types, ArrayType{DType::I64}) + 1 != std::ssize(types))
    return wrongSignature(routine, "a boolean, and the i64 scalars that its message names");
  std::string message;
  for (double byte : routine.parameters)
    message.push_back(
        static_cast<char>(byte >= 0 && byte < 256 ? static_cast<uint8_t>(byte) : '?'));
  return BoundRoutine{.call = [message, count = types.size() - 1](void *const *buffers, Seat) {
    if (elementValue(DType::Bool, buffers[0]) != 0)
      return absl::OkStatus();
    std::vector<std::pair<std::string, std::string>> numbers;
    for (size_t i = 0; i < count; ++i)
      numbers.emplace_back(absl::StrCat("{", i, "}"), elementToString(DType::I64, buffers[i + 1]));
    return absl::OutOfRangeError(absl::StrReplaceAll(message, numbers));
  }};
}

absl::StatusOr<BoundRoutine> bindIndexCheck(const Routine &routine) {
  const std::vector<ArrayType> &types = routine.operandTypes;
  if (types.size() != 1 ||
      (types[0] != ArrayType{DType::I64} && types[0] != ArrayType{DType::U64}) ||
      !routine.resultTypes.empty() || routine.parameters.size() != 2)
    return wrongSignature(routine, "a 64-bit integer, and its least and greatest value");
  return BoundRoutine{.call = [dtype = types[0].dtype, least = routine.parameters[0],
                               greatest = routine.parameters[1]](void *const *buffers, Seat) {
    if (double value = elementValue(dtype, buffers[0]); value >= least && value <= greatest)
      return absl::OkStatus();
    return absl::OutOfRangeError(
        absl::StrFormat("%s is out of range: it must be between %.0f and %.0f",
                        elementToString(dtype, buffers[0]), least, greatest));
  }};
}

} // namespace plait::runtime
