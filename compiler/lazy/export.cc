// Writing a pending graph as a module, and choosing its arguments.
#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/thread_settings.h"
#include "plait/inspection.h"
#include "runtime/files/atomic_file.h"
#include "runtime/files/extension.h"

#include <absl/container/flat_hash_set.h>

namespace plait {

using namespace lazy;

namespace {

using NodeSet = absl::flat_hash_set<const Node *>;

/// The nodes that are cheaply made from nothing, and that are the first such on their way which
/// something outside the cone refers to. Call under graphMutex().
NodeSet findHeldSources(const Cone &cone) {
  absl::flat_hash_map<const Node *, long> uses;
  for (const NodePtr &node : cone.nodes)
    for (const NodePtr &operand : node->operands)
      ++uses[operand.get()];
  NodeSet held, unheld;
  for (const NodePtr &node : cone.nodes) {
    bool isSource = node->op <= Op::Shard && node->cost() != Cost::Kernel &&
                    std::ranges::all_of(node->operands, [&](const NodePtr &operand) {
                      return unheld.contains(operand.get());
                    });
    bool isNumber = node->op <= Op::Constant && !node->isPlaceholder;
    if (isSource)
      (node.use_count() > uses[node.get()] + 1 && !isNumber ? held : unheld).insert(node.get());
  }
  return held;
}

/// All that the caller may mean as an input, whether or not it has been evaluated.
std::vector<NodePtr> inferArguments(std::span<const NodePtr> roots) {
  Cone whole, program;
  std::lock_guard lock(graphMutex());
  for (const NodePtr &root : roots)
    whole.add(root, isDescribed);
  NodeSet arguments = findHeldSources(whole);
  for (const NodePtr &node : whole.nodes)
    if (node->isPlaceholder && !node->type.shape.empty())
      arguments.insert(node.get());
  for (const NodePtr &root : roots)
    arguments.erase(root.get());
  for (const NodePtr &root : roots)
    program.add(root,
                [&](const Node &node) { return isDescribed(node) && !arguments.contains(&node); });
  return std::move(program.inputs);
}

void checkUsed(const Graph &graph, std::span<const std::string> names) {
  absl::flat_hash_set<Slot> used(graph.outputs.begin(), graph.outputs.end());
  for (const Instruction &instruction : graph.instructions)
    used.insert(instruction.operands.begin(), instruction.operands.end());
  for (size_t i = 0; i < names.size(); ++i)
    if (!used.contains(~static_cast<Slot>(i)))
      fail("export: the graph does not use argument ",
           names[i].empty() ? absl::StrCat(i) : absl::StrCat("\"", names[i], "\""),
           ". If the results depend on it, a tensor in between has already been evaluated");
}

Tensors write(const std::string &path, const Tensors &tensors, std::span<const NodePtr> arguments,
              std::vector<std::string> names) {
  throwIfError(runtime::chooseExtension(path, {".mlir"}).status());
  if (std::ranges::all_of(tensors, &Tensor::isEvaluated))
    fail("export: an evaluated tensor has no graph. Export it before reading it");
  PendingProgram pending = describePending(nodesOf(tensors), arguments);
  checkUsed(*pending.source.graph, names);
  pending.source.argumentNames = std::move(names);
  pending.source.runsChecks = !provesChecks(*pending.source.graph);
  runWaiting(
      [&] { throwIfError(runtime::writeFileAtomically(path, printProgram(pending.source))); });
  return Tensors(pending.inputs.begin(), pending.inputs.end());
}

} // namespace

Tensors exportGraph(const std::string &path, const Tensors &tensors, CallSite) {
  return write(path, tensors, inferArguments(nodesOf(tensors)), {});
}

Tensors exportGraph(const std::string &path, const Tensors &tensors,
                    const std::vector<ExportedArgument> &arguments, CallSite) {
  std::vector<NodePtr> nodes;
  std::vector<std::string> names;
  NodeSet seen;
  absl::flat_hash_set<std::string> taken;
  for (const auto &[tensor, name] : arguments) {
    if (!seen.insert(tensor.node().get()).second)
      fail("export: argument ", nodes.size(), " is the same tensor as an earlier one");
    if (!name.empty() && !taken.insert(name).second)
      fail("export: two arguments are named \"", name, "\"");
    nodes.push_back(tensor.node());
    names.push_back(name);
  }
  return write(path, tensors, nodes, std::move(names));
}

} // namespace plait
