// The types of PJRT's values.
#ifndef PLAIT_COMPILER_PJRT_VALUE_TYPE_H
#define PLAIT_COMPILER_PJRT_VALUE_TYPE_H

#include "plait/types.h"

#include <optional>
#include <span>

namespace plait::pjrt {

constexpr int kTokenType = 23;

/// The type of the elements that have PJRT's number `elementType`, if Plait has it.
std::optional<DType> dtypeOf(int elementType);

/// An array's type, or without a value, that of a token, which only orders effects.
using ValueType = std::optional<ArrayType>;

/// PJRT's number for the type's elements, or 0 if it has none.
int elementTypeOf(const ValueType &type);
std::span<const int64_t> dimensionsOf(const ValueType &type);
std::string describe(const ValueType &type);

} // namespace plait::pjrt

#endif
