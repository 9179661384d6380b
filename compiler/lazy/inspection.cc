#include "plait/inspection.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/thread_settings.h"

namespace plait {

using namespace lazy;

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

} // namespace plait
