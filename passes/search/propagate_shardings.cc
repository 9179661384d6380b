// Gives every value a closed sharding that follows from the annotations.
#include "dialects/plan/plan.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"
#include "passes/search/search.h"

namespace mlir::plait {
#define GEN_PASS_DEF_PROPAGATESHARDINGS
#include "passes/passes.h.inc"

namespace {

using namespace search;

/// A plan that spends less than this in collectives is not worth a search.
constexpr double kLeastNetworkSeconds = 1e-4;
constexpr double kEffort = 1e6;
/// Annotations also say how to divide work and memory. So another plan must be this much faster
/// than propagation's, with hardly more of either.
constexpr double kLeastSpeedup = 1.02, kMostProducts = 1.01, kMostMemory = 1.1;

/// Whether sending every tensor once would be worth a search.
bool isLarge(func::FuncOp function) {
  double bytes = 0;
  forEachValue(function, [&](Value value) {
    bytes += static_cast<double>(bytesOf(value.getType())) * countRuns(value.getParentBlock());
  });
  return bytes * MeshModel::kTick > kLeastNetworkSeconds;
}

/// Propagation lets the first axis that reaches a dimension stay. This tries the other orders.
void settleByCost(func::FuncOp function, propagation::Graph &graph, const std::deque<Node> &stated,
                  bool evenBoundary) {
  MeshAttr mesh = findMesh(function);
  if (!mesh || mesh.getDeviceCount() == 1 || !isLarge(function))
    return;
  Space space(function, graph, stated, mesh,
              {.followsPropagation = true, .evenBoundary = evenBoundary});
  if (space.estimateNetwork({}) < kLeastNetworkSeconds)
    return;
  Search search(space, kEffort);
  Estimate propagated = search.trialOf({}).estimate;
  if (kLeastSpeedup * (propagated.seconds() - propagated.networkSeconds) > propagated.seconds())
    return;
  search.limit = kMostMemory * (propagated.portBytes + propagated.keptBytes);
  search.mostProductSeconds = kMostProducts * propagated.productSeconds;
  search.run();
  const Assignment *best = nullptr;
  double least = propagated.seconds() / kLeastSpeedup;
  for (const auto &[assignment, trial] : search.trials)
    if (const Estimate &own = trial.estimate; own.seconds() < least &&
                                              own.portBytes + own.keptBytes <= search.limit &&
                                              own.productSeconds <= search.mostProductSeconds)
      std::tie(best, least) = std::pair(&assignment, own.seconds());
  if (best)
    space.apply(*best);
}

struct PropagateShardings : impl::PropagateShardingsBase<PropagateShardings> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      FailureOr<bool> annotated = checkAnnotations(function);
      propagation::Graph graph;
      if (failed(annotated) || (*annotated && failed(buildGraph(function, graph))))
        return signalPassFailure();
      if (!*annotated)
        continue;
      std::deque<Node> stated = graph.nodes;
      solve(graph);
      if (weigh)
        settleByCost(function, graph, stated, evenBoundary);
      record(function, graph, {evenBoundary, recordOrigins});
    }
  }
};

} // namespace
} // namespace mlir::plait
