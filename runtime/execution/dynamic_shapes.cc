#include "runtime/execution/dynamic_shapes.h"

#include "runtime/errors.h"
#include "runtime/memory/box_copy.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

namespace plait::runtime {
namespace {

/// Far above any size that fits in memory, and low enough for formulas not to overflow.
constexpr int64_t kLargestSize = int64_t{1} << 40;

std::string describeArgument(const Port &port, size_t index) {
  return absl::StrCat("argument ", index, port.name.empty() ? "" : " (" + port.name + ")");
}

absl::Status wrongType(const Plan &plan, size_t index, const ArrayType &given,
                       std::span<const int64_t> sizes) {
  const Port &port = plan.arguments[index];
  std::vector<std::string> known;
  for (size_t i = 0; i < sizes.size() && !port.sizes.empty(); ++i)
    known.push_back(absl::StrCat(plan.dimensions[i].name, " = ", sizes[i]));
  return invalid(describeArgument(port, index), " must have type ",
                 port.describeType(plan.dimensions), known.empty() ? "" : ", where ",
                 absl::StrJoin(known, " and "), ", but has type ", given.toString());
}

absl::Status checkCount(const Plan &plan, std::span<const DeviceArray> arguments) {
  if (size_t count = plan.arguments.size() - plan.dimensions.size(); arguments.size() != count)
    return invalid("the program takes ", count, " arguments, but got ", arguments.size());
  return absl::OkStatus();
}

/// If `formula` has one dimension whose size is still negative, gives that the least size at which
/// the formula reaches `wanted`. Sizes never shrink as a dimension grows.
bool solveFor(const SizeFormula &formula, int64_t wanted, Shape &sizes) {
  int64_t *unknown = nullptr;
  for (auto [kind, value] : formula.steps) {
    if (kind != SizeFormula::Kind::Dimension || sizes[value] >= 0)
      continue;
    if (unknown && unknown != &sizes[value])
      return false;
    unknown = &sizes[value];
  }
  if (!unknown)
    return false;
  int64_t low = 0;
  for (int64_t high = kLargestSize; low < high;) {
    *unknown = low + (high - low) / 2;
    if (formula.evaluate(sizes).value_or(INT64_MAX) < wanted)
      low = *unknown + 1;
    else
      high = *unknown;
  }
  *unknown = low;
  return true;
}

absl::StatusOr<DeviceArray> pad(const Port &port, const DeviceArray &array) {
  PLAIT_ASSIGN_OR_RETURN(Array given, array.toHost());
  auto copyIn = [&](std::span<std::byte> bytes) {
    BoxCopy(given.type(), rowMajorStrides(given.type()), rowMajorStrides(port.type))(given.data(),
                                                                                     bytes.data());
    return absl::OkStatus();
  };
  PLAIT_ASSIGN_OR_RETURN(Array padded, Array::create(port.type, copyIn));
  return DeviceArray::fromHost(padded, port.placement);
}

} // namespace

absl::Status checkDynamicPorts(const Plan &plan) {
  size_t count = plan.dimensions.size();
  auto isSize = [](const Port &port) { return port.type == ArrayType{DType::I64}; };
  if (count > plan.arguments.size() ||
      !std::all_of(plan.arguments.end() - std::ssize(plan.dimensions), plan.arguments.end(),
                   isSize))
    return invalid("a plan with ", count, " dynamic dimensions must take their sizes last");
  Shape bounds;
  for (const DynamicDimension &dimension : plan.dimensions) {
    if (dimension.multiple < 1)
      return invalid("the dimension ", dimension.name, " has no sizes");
    bounds.push_back(dimension.bound);
  }
  for (const std::vector<Port> *ports : {&plan.arguments, &plan.results})
    for (const Port &port : *ports) {
      Shape shape;
      for (const SizeFormula &size : port.sizes)
        shape.push_back(size.evaluate(bounds).value_or(-1));
      if (!shape.empty() && shape != port.type.shape)
        return invalid("an array of type ", port.type.toString(),
                       " has sizes that give another shape at the bounds");
    }
  return absl::OkStatus();
}

absl::Status checkDimensionSizes(const Plan &plan, std::span<const int64_t> sizes) {
  if (sizes.size() != plan.dimensions.size())
    return invalid("the program has ", plan.dimensions.size(), " dynamic dimensions, but got ",
                   sizes.size(), " sizes");
  for (size_t i = 0; const auto &[name, bound, least, multiple] : plan.dimensions)
    if (int64_t size = sizes[i++]; size < least || size > bound || size % multiple != 0)
      return invalid("the dimension ", name, " is ", size, ", but must be ",
                     multiple > 1 ? absl::StrCat("a multiple of ", multiple, " ") : "", "between ",
                     least, " and its bound, ", bound);
  return absl::OkStatus();
}

absl::StatusOr<Shape> inferDimensionSizes(const Plan &plan,
                                          std::span<const DeviceArray> arguments) {
  PLAIT_RETURN_IF_ERROR(checkCount(plan, arguments));
  Shape sizes(plan.dimensions.size(), -1);
  for (bool hasLearned = true; std::exchange(hasLearned, false);)
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::vector<SizeFormula> &formulas = plan.arguments[i].sizes;
      const Shape &shape = arguments[i].type().shape;
      if (shape.size() != plan.arguments[i].type.shape.size())
        return wrongType(plan, i, arguments[i].type(), {});
      for (size_t dim = 0; dim < formulas.size(); ++dim)
        hasLearned |= solveFor(formulas[dim], shape[dim], sizes);
    }
  if (auto unknown = std::ranges::find(sizes, -1); unknown != sizes.end())
    return invalid("the arguments' shapes do not tell the size of the dimension ",
                   plan.dimensions[unknown - sizes.begin()].name);
  return sizes;
}

absl::StatusOr<std::vector<DeviceArray>> padArguments(const Plan &plan,
                                                      std::span<const DeviceArray> arguments,
                                                      std::span<const int64_t> sizes) {
  PLAIT_RETURN_IF_ERROR(checkCount(plan, arguments));
  PLAIT_RETURN_IF_ERROR(checkDimensionSizes(plan, sizes));
  std::vector<DeviceArray> all;
  all.reserve(plan.arguments.size());
  for (const DeviceArray &argument : arguments) {
    const Port &port = plan.arguments[all.size()];
    if (argument.type() != (port.sizes.empty() ? port.type : port.typeAt(sizes)))
      return wrongType(plan, all.size(), argument.type(), sizes);
    all.push_back(argument);
    if (argument.type() != port.type) {
      PLAIT_ASSIGN_OR_RETURN(all.back(), pad(port, argument));
    }
  }
  for (const int64_t &size : sizes) {
    const Port &port = plan.arguments[all.size()];
    PLAIT_ASSIGN_OR_RETURN(DeviceArray scalar,
                           DeviceArray::fromHost(ArrayView{port.type, &size}, port.placement));
    all.push_back(std::move(scalar));
  }
  return all;
}

absl::StatusOr<DeviceArray> cropResult(const Port &port, const DeviceArray &padded,
                                       std::span<const int64_t> sizes) {
  ArrayType type = port.typeAt(sizes);
  if (type == port.type)
    return padded;
  PLAIT_ASSIGN_OR_RETURN(Array whole, padded.toHost());
  return DeviceArray::fromHost(ArrayView{type, whole.data(), rowMajorStrides(port.type)},
                               port.placement);
}

} // namespace plait::runtime
