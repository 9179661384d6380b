// Chooses the nodes that one program computes, its outputs, and the inputs that it may overwrite.
#include "compiler/lazy/job.h"
#include "compiler/lazy/thread_settings.h"
#include "compiler/lazy/trace.h"

namespace plait::lazy {
namespace {

void checkComputable(const Node &node) {
  if (node.op == Op::Parameter)
    raise(
        absl::StatusCode::kFailedPrecondition,
        "this needs the value of a tensor that depends on an argument of the function traced at " +
            node.line.toString() + ", and such a tensor has none");
}

/// Whether `input` has no other use than the `uses` by the job, and has memory to give.
bool isDead(const NodePtr &input, long uses) {
  return input.use_count() == uses && input->op != Op::Scalar;
}

void planReplay(Job &job, const NodePtr &call) {
  job.inputs.assign(call->operands.begin(), call->operands.end());
  job.claimed = {call};
  for (const std::weak_ptr<Node> &result : call->results)
    job.outputs.push_back(result.lock());
  job.source = describeProgram(call->regions[0], job.inputs);
  for (const NodePtr &input : job.inputs)
    job.source.isDead.push_back(isDead(input, 2));
}

/// The outputs are the roots, and whatever else is used from outside the cone.
void planCone(Job &job, Cone &cone, std::span<const NodePtr> roots) {
  // Each node's uses from inside, by slot. A node that escapes without a value does not count.
  std::vector<long> counts(cone.inputs.size() + cone.nodes.size(), 1);
  long *uses = counts.data() + cone.inputs.size();
  std::vector<bool> isOutput(cone.nodes.size());
  for (const NodePtr &root : roots)
    isOutput[cone.slotOf(root)] = true;
  for (size_t i = cone.nodes.size(); i-- > 0;) {
    const NodePtr &node = cone.nodes[i];
    bool escapes = node.use_count() > uses[i], isKept = openScopeOf(*node) != nullptr;
    if (node->op <= Op::Result &&
        ((escapes && node->cost() != Cost::Free) || (isKept && node->cost() == Cost::Kernel)))
      isOutput[i] = true;
    node->isInterior = !isOutput[i] && !escapes;
    if (isOutput[i] || !escapes)
      for (const NodePtr &operand : node->operands)
        ++uses[cone.slotOf(operand)];
  }
  for (size_t i = 0; i < cone.nodes.size(); ++i)
    if (isOutput[i])
      job.outputs.push_back(cone.nodes[i]);
  job.source = describeProgram(cone.toGraph(job.outputs), cone.inputs);
  bool keepsOperands = std::ranges::any_of(cone.nodes, [](auto &n) { return openScopeOf(*n); });
  for (const NodePtr &input : cone.inputs)
    job.source.isDead.push_back(!keepsOperands && isDead(input, uses[cone.slotOf(input)]));
  job.inputs = std::move(cone.inputs);
  job.claimed = std::move(cone.nodes);
}

} // namespace

std::vector<NodePtr> pickRoots(std::span<const NodePtr> roots) {
  const Node *first = nullptr;
  for (const NodePtr &root : roots)
    if (isPending(*root) && (!first || (!first->mesh && root->mesh)))
      first = root.get();
  std::vector<NodePtr> picked;
  for (const NodePtr &root : roots)
    if (isPending(*root) && root->mesh == first->mesh)
      picked.push_back(root);
  return picked;
}

bool planJob(Job &job, std::span<const NodePtr> roots) {
  auto replayOf = [](const Node &node) -> const NodePtr * {
    return node.op == Op::Result && node.operands[0]->isReplay ? node.operands.data() : nullptr;
  };
  const NodePtr *replay = replayOf(*roots[0]);
  bool isBlocked = false;
  auto isInside = [&](const Node &node) {
    if (!isPending(node))
      return false;
    checkComputable(node);
    isBlocked |= node.isClaimed;
    replay = replay ? replay : replayOf(node);
    return !isBlocked && !replay;
  };
  Cone cone;
  for (size_t i = 0; i < roots.size() && !replay; ++i)
    cone.add(roots[i], isInside);
  // One result of an op brings the others along, or the op would run again for them.
  for (size_t i = 0; i < cone.nodes.size(); ++i)
    for (const std::weak_ptr<Node> &weak : cone.nodes[i]->results)
      if (NodePtr result = weak.lock())
        cone.add(result, isInside);
  if (isBlocked || (replay && (*replay)->isClaimed))
    return false;
  // The arguments were evaluated for the call, but by a queued run that may since have failed.
  if (std::vector<NodePtr> lacking =
          replay ? pickRoots((*replay)->operands) : std::vector<NodePtr>();
      !lacking.empty())
    return planJob(job, lacking);
  if (replay)
    planReplay(job, NodePtr(*replay));
  else
    planCone(job, cone, roots);
  return true;
}

ProgramSource describeProgram(std::shared_ptr<const Graph> graph, std::span<const NodePtr> inputs) {
  const ThreadSettings &settings = threadSettings();
  ProgramSource source{.graph = std::move(graph),
                       .maxAutotune = settings.maxAutotune,
                       .planning = settings.planning};
  // The arguments' mesh comes first: the graph's may be an equal one that has since been closed.
  for (const NodePtr &input : inputs)
    joinMesh(source.mesh, input->mesh);
  joinMesh(source.mesh, source.graph->mesh);
  if (source.planning)
    joinMesh(source.mesh, source.planning->autoShard);
  if (source.mesh)
    for (const NodePtr &input : inputs)
      source.shardings.push_back(input->mesh ? input->sharding : nullptr);
  return source;
}

PendingProgram describePending(std::span<const NodePtr> roots, std::span<const NodePtr> arguments) {
  Cone cone(arguments);
  std::lock_guard lock(graphMutex());
  for (const NodePtr &root : roots)
    cone.add(root, isDescribed);
  return {describeProgram(cone.toGraph(roots), cone.inputs), cone.inputs};
}

} // namespace plait::lazy
