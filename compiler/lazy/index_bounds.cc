#include "compiler/lazy/index_bounds.h"

#include "plait/elements.h"

namespace plait::lazy {
namespace {

/// Of the recursion. Indices are seldom computed by a longer chain of ops.
constexpr int kMaxDepth = 96;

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
    if (source.primitive && source.primitive->isView)
      return of(source.operands[number]);
    if (source.op != Op::Call && source.op != Op::Gradient)
      return std::nullopt;
    return inRegion(source, 0,
                    [&](Analysis &inner) { return inner.of(inner.graph.outputs[number]); });
  }

  std::optional<Bounds> derive(const Instruction &instruction) {
    const auto &x = instruction.operands;
    if (instruction.op != Op::Result && std::ranges::any_of(x, [&](Slot slot) {
          return isFloat(partType(graph.typeOf(slot).dtype));
        }))
      return std::nullopt;
    switch (instruction.op) {
      // clang-format off
    case Op::Scalar: case Op::Constant: return boundsOfNumber(instruction);
    case Op::Shard: case Op::Check: case Op::Stop: case Op::Known: return of(x[0]);
    case Op::Result: return deriveResult(graph.instructions[x[0]], instruction.bits);
      // clang-format on
    case Op::Primitive:
      if (auto rule = instruction.primitive->bounds)
        return rule(instruction, [&](Slot slot) { return of(slot); });
      return instruction.primitive->isView ? std::optional(of(x[0])) : std::nullopt;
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

Bounds boundsOfType(DType type) {
  __int128 count = __int128{1} << bitWidth(type);
  return isSignedInteger(type) ? Bounds{-count / 2, count / 2 - 1} : Bounds{0, count - 1};
}

std::optional<Bounds> uniteOperands(const Instruction &instruction, BoundsOf of) {
  Bounds bounds = of(instruction.operands[0]);
  for (Slot operand : instruction.operands)
    bounds = bounds.unite(of(operand));
  return bounds;
}

std::optional<Bounds> measureBounds(const NodePtr &node) {
  if (isFloat(partType(node->type.dtype)) || node->type.elementCount() == 0)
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
