#include "compiler/lazy/graph.h"

namespace plait::lazy {
namespace {

template <typename Numbers>
void appendList(std::string &key, const Numbers &numbers) {
  appendKey(key, std::ssize(numbers));
  for (int64_t number : numbers)
    appendKey(key, number);
}

void summarize(Graph &graph) {
  appendKey(graph.key, static_cast<int64_t>(graph.parameterCount));
  appendKey(graph.key, std::ssize(graph.inputs));
  for (const ArrayType &type : graph.inputs)
    appendKey(graph.key, type);
  appendList(graph.key, graph.outputs);
  graph.weight = std::ssize(graph.instructions);
  appendKey(graph.key, graph.weight);
  for (const Instruction &instruction : graph.instructions) {
    appendKey(graph.key, instruction);
    graph.hasChecks |= instruction.op == Op::Check;
    int64_t steps = instruction.op == Op::While ? static_cast<int64_t>(instruction.bits) : 1;
    for (const auto &region : instruction.regions) {
      int64_t repetitions = 0;
      if (__builtin_mul_overflow(steps, region->repetitions, &repetitions))
        repetitions = kUnknownSteps;
      graph.repetitions = std::max(graph.repetitions, repetitions);
      graph.hasChecks |= region->hasChecks;
      graph.key += region->key;
      graph.weight += region->weight;
    }
  }
  graph.hash = std::hash<std::string>()(graph.key);
}

} // namespace

// Most numbers are small, and take one byte.
void appendKey(std::string &key, int64_t number) {
  constexpr int8_t kEscape = -128;
  if (number > kEscape && number <= 127)
    return key.push_back(static_cast<char>(number));
  key.push_back(static_cast<char>(kEscape));
  key.append(reinterpret_cast<const char *>(&number), sizeof number);
}

void appendKey(std::string &key, const ArrayType &type) {
  key.push_back(static_cast<char>(type.dtype));
  appendList(key, type.shape);
}

void appendKey(std::string &key, const Sharding *sharding) {
  appendKey(key, sharding ? std::ssize(sharding->dimensions()) : -1);
  if (!sharding)
    return;
  for (const auto &axes : sharding->dimensions()) {
    appendKey(key, std::ssize(axes));
    for (Sharding::Axis axis : axes)
      appendList(key, std::array{axis.index, axis.preSize, axis.size});
  }
}

void appendKey(std::string &key, const Instruction &instruction) {
  key.push_back(static_cast<char>(instruction.op));
  if (instruction.primitive)
    key.append(instruction.primitive->name).push_back('\0');
  key.append(instruction.function).push_back('\0');
  appendKey(key, instruction.type);
  appendList(key, instruction.operands);
  appendKey(key, std::ssize(instruction.attributes));
  for (const Shape &attribute : instruction.attributes)
    appendList(key, attribute);
  appendKey(key, static_cast<int64_t>(instruction.bits));
  appendKey(key, instruction.op == Op::Shard ? instruction.sharding.get() : nullptr);
  appendKey(key, std::ssize(instruction.regions));
}

Cone::Cone(std::span<const NodePtr> parameters)
    : inputs(parameters.begin(), parameters.end()), parameterCount(parameters.size()) {
  for (size_t i = 0; i < inputs.size(); ++i)
    slots[inputs[i].get()] = ~static_cast<Slot>(i);
}

void Cone::add(const NodePtr &root, IsInside isInside) {
  struct Visit {
    const NodePtr *node;
    size_t nextOperand;
  };
  std::vector<Visit> path;
  auto enter = [&](const NodePtr &node) {
    if (slots.contains(node.get()))
      return;
    if (isInside(*node))
      return path.push_back({&node, 0});
    slots[node.get()] = ~static_cast<Slot>(inputs.size());
    inputs.push_back(node);
  };
  enter(root);
  while (!path.empty()) {
    const NodePtr &node = *path.back().node;
    if (size_t next = path.back().nextOperand++; next < node->operands.size()) {
      enter(node->operands[next]);
      continue;
    }
    slots[node.get()] = static_cast<Slot>(nodes.size());
    nodes.push_back(node);
    path.pop_back();
  }
}

std::shared_ptr<const Graph> Cone::toGraph(std::span<const NodePtr> outputs) {
  auto graph = std::make_shared<Graph>();
  graph->parameterCount = parameterCount;
  graph->instructions.reserve(nodes.size());
  std::vector<Slot> moved;
  auto find = [&](const NodePtr &node) {
    Slot slot = slotOf(node);
    return slot < 0 ? slot : moved[slot];
  };
  auto last = [&] { return static_cast<Slot>(graph->instructions.size() - 1); };
  for (const NodePtr &node : nodes) {
    Instruction &instruction = graph->instructions.emplace_back(Instruction{*node});
    for (const NodePtr &operand : node->operands)
      instruction.operands.push_back(find(operand));
    joinMesh(graph->mesh, node->mesh);
    if (node->value && !node->operands.empty()) {
      graph->instructions.push_back({{.op = Op::Known, .type = node->type, .line = node->line},
                                     {last(), ~static_cast<Slot>(inputs.size())}});
      inputs.push_back(node);
    }
    moved.push_back(last());
  }
  for (const NodePtr &input : inputs) {
    graph->inputs.push_back(input->type);
    graph->inputLines.push_back(input->line);
    joinMesh(graph->mesh, input->mesh);
  }
  for (const NodePtr &output : outputs)
    graph->outputs.push_back(find(output));
  summarize(*graph);
  return graph;
}

} // namespace plait::lazy
