#include "compiler/lazy/index_bounds.h"

#include "plait/elements.h"

namespace plait::lazy {
namespace {

/// Of the recursion. Indices are seldom computed by a longer chain of ops.
constexpr int kMaxDepth = 96;

Bounds boundsOfType(DType type) {
  __int128 count = __int128{1} << bitWidth(type);
  return isSignedInteger(type) ? Bounds{-count / 2, count / 2 - 1} : Bounds{0, count - 1};
}

Bounds boundsOfNumber(const Operation &number) {
  Bounds all = boundsOfType(number.type.dtype);
  __int128 value = elementBits(number.type.dtype, &number.bits);
  value -= value > all.greatest ? all.greatest - all.least + 1 : 0;
  return {value, value};
}

template <typename T>
Bounds extremesOf(const Array &array) {
  T least = std::numeric_limits<T>::max(), greatest = std::numeric_limits<T>::min();
  for (T value : array.values<T>()) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  return {least, greatest};
}

std::optional<Bounds> extremesOf(const Array &array) {
  switch (array.type().dtype) {
    // clang-format off
  case DType::I8: return extremesOf<int8_t>(array);
  case DType::I16: return extremesOf<int16_t>(array);
  case DType::I32: return extremesOf<int32_t>(array);
  case DType::I64: return extremesOf<int64_t>(array);
  case DType::U8: return extremesOf<uint8_t>(array);
  case DType::U16: return extremesOf<uint16_t>(array);
  case DType::U32: return extremesOf<uint32_t>(array);
  case DType::U64: return extremesOf<uint64_t>(array);
  default: return std::nullopt;
    // clang-format on
  }
}

Bounds unite(Bounds x, Bounds y) {
  return {std::min(x.least, y.least), std::max(x.greatest, y.greatest)};
}

/// As if nothing wrapped around.
std::optional<Bounds> boundsOfBinary(std::string_view function, Bounds x, Bounds y) {
  if (function == "add")
    return Bounds{x.least + y.least, x.greatest + y.greatest};
  if (function == "sub")
    return Bounds{x.least - y.greatest, x.greatest - y.least};
  if (function == "min")
    return Bounds{std::min(x.least, y.least), std::min(x.greatest, y.greatest)};
  if (function == "max")
    return Bounds{std::max(x.least, y.least), std::max(x.greatest, y.greatest)};
  if (function == "mul" && boundsOfType(DType::I64).contains(unite(x, y))) {
    auto [least, greatest] = std::minmax(
        {x.least * y.least, x.least * y.greatest, x.greatest * y.least, x.greatest * y.greatest});
    return Bounds{least, greatest};
  }
  if (function == "and" && (x.least >= 0 || y.least >= 0))
    return Bounds{0, x.least < 0   ? y.greatest
                     : y.least < 0 ? x.greatest
                                   : std::min(x.greatest, y.greatest)};
  if (function == "div" && x.least >= 0 && y.least > 0)
    return Bounds{x.least / y.greatest, x.greatest / y.least};
  if (function == "rem" && y.least > 0)
    return Bounds{x.least < 0 ? 1 - y.greatest : 0, y.greatest - 1};
  return std::nullopt;
}

Bounds boundsOfComparison(std::string_view function, Bounds x, Bounds y) {
  bool mayBeLess = x.least < y.greatest;
  bool mayBeGreater = x.greatest > y.least;
  bool mayBeEqual = x.least <= y.greatest && y.least <= x.greatest;
  bool isTrueIfLess = function == "lt" || function == "le" || function == "ne";
  bool isTrueIfGreater = function == "gt" || function == "ge" || function == "ne";
  bool isTrueIfEqual = function == "eq" || function == "le" || function == "ge";
  auto mayGive = [&](bool result) {
    return (mayBeLess && isTrueIfLess == result) || (mayBeEqual && isTrueIfEqual == result) ||
           (mayBeGreater && isTrueIfGreater == result);
  };
  return {mayGive(false) ? 0 : 1, mayGive(true) ? 1 : 0};
}

/// Interval arithmetic on one graph, only for the values that checks depend on.
class Analysis {
public:
  using InputBounds = absl::FunctionRef<std::optional<Bounds>(size_t input)>;

  Analysis(const Graph &graph, InputBounds ofInput, int &depth)
      : graph(graph), ofInput(ofInput), depth(depth) {}

  bool provesChecks() {
    for (const Instruction &instruction : graph.instructions) {
      if (instruction.op == Op::Check &&
          !Bounds{instruction.attributes[0][0], instruction.attributes[0][1]}.contains(
              of(instruction.operands[0])))
        return false;
      for (size_t r = 0; r < instruction.regions.size(); ++r)
        if (instruction.regions[r]->hasChecks &&
            !inRegion(instruction, r, [](Analysis &inner) { return inner.provesChecks(); }))
          return false;
    }
    return true;
  }

private:
  Bounds of(Slot slot) {
    if (auto found = known.find(slot); found != known.end())
      return found->second;
    Bounds all = boundsOfType(graph.typeOf(slot).dtype);
    if (depth == kMaxDepth)
      return all;
    ++depth;
    std::optional<Bounds> bounds = slot < 0 ? ofInput(~slot) : derive(graph.instructions[slot]);
    --depth;
    return known[slot] = bounds && all.contains(*bounds) ? *bounds : all;
  }

  /// Nothing is known of what a loop carries.
  template <typename Use>
  std::invoke_result_t<Use, Analysis &> inRegion(const Instruction &instruction, size_t r,
                                                 Use use) {
    const Graph &region = *instruction.regions[r];
    size_t end = instruction.operands.size();
    for (const auto &later : std::span(instruction.regions).subspan(r + 1))
      end -= later->inputs.size() - later->parameterCount;
    auto ofOperand = [&](size_t input) -> std::optional<Bounds> {
      if (instruction.op == Op::While && input < region.parameterCount)
        return std::nullopt;
      return of(instruction.operands[end - region.inputs.size() + input]);
    };
    Analysis inner(region, ofOperand, depth);
    return use(inner);
  }

  std::optional<Bounds> deriveResult(const Instruction &source, size_t number) {
    if (source.op == Op::Sort)
      return of(source.operands[number]);
    if (source.op != Op::Call && source.op != Op::Gradient)
      return std::nullopt;
    return inRegion(source, 0,
                    [&](Analysis &inner) { return inner.of(inner.graph.outputs[number]); });
  }

  std::optional<Bounds> derive(const Instruction &instruction) {
    const auto &x = instruction.operands;
    std::string_view function = instruction.function;
    if (instruction.op != Op::Result &&
        std::ranges::any_of(x, [&](Slot slot) { return isFloat(graph.typeOf(slot).dtype); }))
      return std::nullopt;
    switch (instruction.op) {
      // clang-format off
    case Op::Scalar: case Op::Constant: return boundsOfNumber(instruction);
    case Op::Iota: return Bounds{0, instruction.type.shape[instruction.attributes[0][0]] - 1};
    case Op::Binary: return boundsOfBinary(function, of(x[0]), of(x[1]));
    case Op::Compare: return boundsOfComparison(function, of(x[0]), of(x[1]));
    case Op::Convert: case Op::Broadcast: case Op::Transpose: case Op::Reshape: case Op::Slice:
    case Op::Reverse: case Op::DynamicSlice: case Op::Gather: case Op::Shard: case Op::Check:
    case Op::Stop: case Op::Known:
      return of(x[0]);
    case Op::Pad: case Op::DynamicUpdate: return unite(of(x[0]), of(x[1]));
    case Op::Result: return deriveResult(graph.instructions[x[0]], instruction.bits);
      // clang-format on
    case Op::Select: {
      Bounds condition = of(x[0]);
      return unite(of(x[condition.greatest == 1 ? 1 : 2]), of(x[condition.least == 0 ? 2 : 1]));
    }
    case Op::Concatenate: {
      Bounds bounds = of(x[0]);
      for (Slot part : x)
        bounds = unite(bounds, of(part));
      return bounds;
    }
    case Op::Reduce:
    case Op::Scan:
      return function == "min" || function == "max" ? std::optional(of(x[0])) : std::nullopt;
    default:
      return std::nullopt;
    }
  }

  const Graph &graph;
  InputBounds ofInput;
  int &depth;
  absl::flat_hash_map<Slot, Bounds> known;
};

} // namespace

std::optional<Bounds> measureBounds(const NodePtr &node) {
  if (isFloat(node->type.dtype) || node->type.elementCount() == 0)
    return std::nullopt;
  if (node->op == Op::Scalar || node->op == Op::Constant)
    return boundsOfNumber(*node);
  std::unique_lock lock(graphMutex());
  if (node->bounds)
    return *node->bounds;
  std::optional<DeviceArray> value = node->loss.ok() ? node->value : std::nullopt;
  lock.unlock();
  if (!value || !value->ready().isDone() || !value->ready().wait().ok())
    return std::nullopt;
  std::optional<Bounds> bounds = extremesOf(Tensor(node).toHost());
  lock.lock();
  node->bounds = bounds ? std::make_shared<Bounds>(*bounds) : nullptr;
  return bounds;
}

bool provesChecks(const Graph &graph, std::span<const NodePtr> inputs) {
  if (!graph.hasChecks)
    return true;
  auto ofInput = [&](size_t i) { return inputs.empty() ? std::nullopt : measureBounds(inputs[i]); };
  int depth = 0;
  return Analysis(graph, ofInput, depth).provesChecks();
}

} // namespace plait::lazy
