#include "compiler/pjrt/value_type.h"

#include <algorithm>

namespace plait::pjrt {
namespace {

using enum DType;

constexpr std::pair<int, DType> kElementTypes[] = {
    {1, Bool},        {2, I8},          {3, I16},
    {4, I32},         {5, I64},         {6, U8},
    {7, U16},         {8, U32},         {9, U64},
    {10, F16},        {11, F32},        {12, F64},
    {13, BF16},       {14, Complex64},  {15, Complex128},
    {16, F8E5M2},     {17, F8E4M3FN},   {18, F8E4M3B11FNUZ},
    {19, F8E5M2FNUZ}, {20, F8E4M3FNUZ}, {21, I4},
    {22, U4},         {24, I2},         {25, U2},
    {26, F8E4M3},     {27, F8E3M4},     {28, F8E8M0FNU},
    {29, F4E2M1FN}};

} // namespace

std::optional<DType> dtypeOf(int elementType) {
  const auto *found = std::ranges::find(kElementTypes, elementType, &std::pair<int, DType>::first);
  return found == std::end(kElementTypes) ? std::nullopt : std::optional(found->second);
}

int elementTypeOf(const ValueType &type) {
  if (!type)
    return kTokenType;
  const auto *found = std::ranges::find(kElementTypes, type->dtype, &std::pair<int, DType>::second);
  return found == std::end(kElementTypes) ? 0 : found->first;
}

std::span<const int64_t> dimensionsOf(const ValueType &type) {
  return type ? type->shape : std::span<const int64_t>();
}

std::string describe(const ValueType &type) { return type ? type->toString() : "token"; }

} // namespace plait::pjrt
