#include "plait/inspection.h"

#include "compiler/lazy/evaluation.h"
#include "runtime/files/atomic_file.h"

namespace plait {

using namespace lazy;

namespace {

struct PendingProgram {
  ProgramSource source;
  std::vector<NodePtr> inputs;
};

/// The program of `roots` alone, with the numbers that they use as constants.
PendingProgram describePending(std::span<const NodePtr> roots) {
  auto isInside = [](const Node &node) {
    return node.op != Op::Parameter && (!node.value || node.op == Op::Scalar);
  };
  Cone cone;
  std::lock_guard lock(graphMutex());
  for (const NodePtr &root : roots)
    cone.add(root, isInside);
  return {describeProgram(cone.toGraph(roots), cone.inputs), cone.inputs};
}

} // namespace

std::optional<Sharding> Tensor::sharding() const {
  NodePtr root = node();
  {
    std::lock_guard lock(graphMutex());
    if (root->sharding)
      return *root->sharding;
  }
  if (!root->mesh)
    return std::nullopt;
  PendingProgram pending = describePending({&root, 1});
  if (std::ranges::any_of(pending.inputs, [](auto &input) { return input->op == Op::Parameter; }))
    return std::nullopt;
  Sharding::Dimensions dimensions;
  runWaiting([&] { dimensions = inferShardings(pending.source)[0]; });
  return ShardingAccess::fromAxes(*root->mesh, std::move(dimensions));
}

std::string explain(const Tensors &tensors, CallSite) {
  ProgramSource source;
  if (std::ranges::all_of(tensors, &Tensor::isEvaluated)) {
    auto ran = sourceOfRun(tensors.empty() ? nullptr : tensors[0].node().get());
    if (!ran)
      return "no program is known to have run for this\n";
    source = *std::move(ran);
  } else {
    source = describePending(nodesOf(tensors)).source;
  }
  std::string text;
  runWaiting([&] { text = explainProgram(source); });
  return text;
}

Tensors exportGraph(const std::string &path, const Tensors &tensors, CallSite) {
  if (std::ranges::all_of(tensors, &Tensor::isEvaluated))
    fail("export: an evaluated tensor has no graph. Export it before reading it");
  PendingProgram pending = describePending(nodesOf(tensors));
  runWaiting(
      [&] { throwIfError(runtime::writeFileAtomically(path, printProgram(pending.source))); });
  return Tensors(pending.inputs.begin(), pending.inputs.end());
}

} // namespace plait
