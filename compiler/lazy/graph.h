// A flat, unchanging copy of some nodes: what is compared, cached and compiled.
#ifndef PLAIT_COMPILER_LAZY_GRAPH_H
#define PLAIT_COMPILER_LAZY_GRAPH_H

#include "compiler/lazy/node.h"

#include <absl/container/flat_hash_map.h>

namespace plait::lazy {

/// An instruction by its number, or input i as ~i.
using Slot = int32_t;

struct Instruction : Operation {
  absl::InlinedVector<Slot, 4> operands;
};

struct Graph {
  /// The parameters, then what is captured.
  std::vector<ArrayType> inputs;
  std::vector<SourceLine> inputLines;
  size_t parameterCount = 0;
  std::vector<Instruction> instructions;
  std::vector<Slot> outputs;
  std::optional<Mesh> mesh;
  /// The instructions here and in all regions.
  int64_t weight = 0;
  /// The most times that a run repeats any of them, or kUnknownSteps.
  int64_t repetitions = 1;
  /// Whether any of them is a Check.
  bool hasChecks = false;
  /// Equal for two graphs exactly if they differ in nothing but their lines and their mesh.
  std::string key;
  size_t hash = 0;

  const ArrayType &typeOf(Slot slot) const {
    return slot < 0 ? inputs[~slot] : instructions[slot].type;
  }
};

/// The nodes that some roots depend on, as far as a boundary. Use it under graphMutex().
class Cone {
public:
  using IsInside = absl::FunctionRef<bool(const Node &)>;

  /// `parameters` are the first inputs, used or not.
  explicit Cone(std::span<const NodePtr> parameters = {});

  /// Adds `root`, and what it depends on through nodes that are inside.
  void add(const NodePtr &root, IsInside isInside);

  /// Where a node inside has a value, the graph takes that as an input too, and marks it Known.
  std::shared_ptr<const Graph> toGraph(std::span<const NodePtr> outputs);

  Slot slotOf(const NodePtr &node) const { return slots.at(node.get()); }

  std::vector<NodePtr> inputs;
  /// Each after its operands. A node's slot is its position.
  std::vector<NodePtr> nodes;

private:
  size_t parameterCount;
  absl::flat_hash_map<const Node *, Slot> slots;
};

void appendKey(std::string &key, int64_t number);
void appendKey(std::string &key, const ArrayType &type);
/// Leaves out the mesh.
void appendKey(std::string &key, const Sharding *sharding);
/// Leaves out the regions.
void appendKey(std::string &key, const Instruction &instruction);

} // namespace plait::lazy

#endif
