// Chooses the shardings that the annotations leave open.
#include "passes/search/auto_shard.h"

#include "passes/propagate/annotations.h"
#include "passes/schedule/eviction.h"
#include "passes/search/report.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::plait {
#define GEN_PASS_DEF_AUTOSHARD
#include "passes/passes.h.inc"

namespace {

using namespace search;

constexpr double kEffort = 6e6;
/// How many plans get a real schedule, before the search settles for one that is sure to be lean.
constexpr int kMostMeasurements = 8;
/// Estimates start out hopeful, since a measurement can only show that a plan is too large.
constexpr double kHopefulScale = 0.5;
/// One plan says only so much about those of another outline.
constexpr double kBenefitOfDoubt = 0.8, kLargestScale = 4;
/// At this severity, only memory counts in a plan that is too large.
constexpr double kHarshest = 1000;
/// A plan whose estimate is this far below the limit needs no measurement.
constexpr double kSafeMargin = 8;

/// Reads `x=4,y=8`. Returns null after an error.
MeshAttr parseMesh(StringRef text, Location location) {
  SmallVector<StringAttr> names;
  Dims sizes;
  for (StringRef axis : llvm::split(text, ',')) {
    auto [name, size] = axis.rsplit('=');
    names.push_back(StringAttr::get(location.getContext(), name));
    if (name.empty() || size.getAsInteger(10, sizes.emplace_back())) {
      emitError(location) << "a mesh is written as in x=4,y=8, and not as '" << text << "'";
      return {};
    }
  }
  return MeshAttr::getChecked([&] { return emitError(location); }, location.getContext(),
                              ArrayRef(names), ArrayRef(sizes), ArrayRef<int64_t>());
}

/// Puts the module on `mesh`, and returns that mesh as the program's annotations spell it. Returns
/// null after an error.
MeshAttr adopt(func::FuncOp function, MeshAttr mesh) {
  auto module = function->getParentOfType<ModuleOp>();
  int64_t devices = getDeviceCount(module);
  MeshAttr own = findMesh(function);
  if (own && own.getDeviceCount() > 1) {
    if (own.getNames() == mesh.getNames() && own.getSizes() == mesh.getSizes())
      return own;
    emitError(function.getLoc()) << "cannot shard automatically on the mesh " << mesh
                                 << ", since the annotations use " << own;
    return {};
  }
  WalkResult bound = function.walk([](Operation *op) {
    return isa<IsCollective, DeviceIndexOp, ManualOp>(op) ? WalkResult::interrupt()
                                                          : WalkResult::advance();
  });
  if (devices != mesh.getDeviceCount() && (devices > 1 || bound.wasInterrupted())) {
    emitError(function.getLoc()) << "cannot shard automatically over " << mesh.getDeviceCount()
                                 << " devices, since the program is written for " << devices;
    return {};
  }
  module->setAttr(kDevicesAttr, Builder(module).getI64IntegerAttr(mesh.getDeviceCount()));
  return mesh;
}

/// Corrects the estimates of memory by a real schedule. Once time runs short, it is better to find
/// a plan at all than to find the best.
void learn(Search &search, const Estimate &estimate, const Fitting &real, bool hurries) {
  auto scale = [&](int64_t measured, double temporaries) {
    return (static_cast<double>(measured) - estimate.portBytes) / std::max(temporaries, 1.0);
  };
  Search::Scales own{scale(real.before, estimate.keptBytes),
                     scale(real.use.total(), estimate.leanBytes)};
  Search::Scales &usual = search.usualScales;
  usual.kept = std::min(kBenefitOfDoubt * own.kept, kLargestScale);
  // A plan that fits may have stopped well short of the least that it could reach.
  if (static_cast<double>(real.use.total()) <= search.limit)
    own.lean = std::min(own.lean, usual.lean);
  else
    usual.lean = hurries ? 2 * usual.lean : std::min(kBenefitOfDoubt * own.lean, kLargestScale);
  usual.kept = std::max(usual.kept, usual.lean);
  search.knownScales[estimate.outline] = own;
}

class AutoShard : public impl::AutoShardBase<AutoShard> {
public:
  using Base::Base;

  std::function<void(OpPassManager &)> addScheduling;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    MeshAttr wanted = parseMesh(mesh, getOperation().getLoc());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!wanted || failed(shard(function, wanted)))
        return signalPassFailure();
  }

private:
  /// Schedules a copy of `function` with the shardings of `graph`, and fits that to `limit`.
  FailureOr<Fitting> measure(func::FuncOp function, const propagation::Graph &graph,
                             int64_t limit) {
    IRMapping copies;
    OwningOpRef<ModuleOp> module = cast<ModuleOp>(getOperation()->clone(copies));
    auto copy = cast<func::FuncOp>(copies.lookup(function.getOperation()));
    propagation::Graph same;
    for (auto [value, node] : graph.ofValue)
      same.ofValue[copies.lookup(value)] = node;
    for (auto [operand, node] : graph.ofOperand)
      same.ofOperand[&copies.lookup(operand->getOwner())
                          ->getOpOperand(operand->getOperandNumber())] = node;
    record(copy, same, {evenBoundary});

    // The plan that is chosen will give its own warnings.
    ScopedDiagnosticHandler quiet(&getContext(), [](Diagnostic &diagnostic) {
      return success(diagnostic.getSeverity() != DiagnosticSeverity::Error);
    });
    PassManager passes(&getContext());
    passes.enableVerifier(false);
    if (addScheduling)
      addScheduling(passes);
    else if (failed(parsePassPipeline("plait-fusion-pipeline", passes)))
      return failure();
    if (failed(passes.run(*module)) || failed(prepareForStorage(copy)))
      return failure();
    SymbolTable kernels(*module);
    return fitMemory(copy, kernels, MeshModel(*module), limit);
  }

  /// Searches, measures the best plan, corrects the estimates by that, and searches again, until
  /// the best plan is one that has been measured. If none fits, `least` says what the leanest
  /// needs.
  FailureOr<std::optional<Assignment>> findPlan(func::FuncOp function, propagation::Graph &graph,
                                                Space &space, Search &search, int64_t limit,
                                                std::optional<MemoryUse> &least) {
    search.limit = static_cast<double>(limit);
    search.usualScales = {kHopefulScale, kHopefulScale};
    std::optional<Assignment> fitting;
    auto tryOut = [&](const Assignment &assignment, bool hurries) {
      space.apply(assignment);
      FailureOr<Fitting> real = measure(function, graph, limit);
      if (failed(real))
        return failure();
      Trial &trial = search.trialOf(assignment);
      int64_t total = real->use.total();
      trial.measuredBytes = total;
      trial.addedSeconds = real->seconds;
      learn(search, trial.estimate, *real, hurries);
      if (total > limit && (!least || total < least->total()))
        least = std::move(real->use);
      if (total <= limit && (!fitting || search.outlookOf(trial).seconds <
                                             search.outlookOf(search.trialOf(*fitting)).seconds))
        fitting = assignment;
      return success();
    };
    for (int measurements = 0; measurements < (fitting ? 1 : 2) * kMostMeasurements;) {
      Assignment best = search.run();
      const Trial &trial = search.trialOf(best);
      double estimated = trial.estimate.portBytes + trial.estimate.keptBytes;
      if (memoryLimit == 0 && kSafeMargin * estimated < search.limit)
        return {best};
      if (search.outlookOf(trial).bytes > search.limit && search.severity < kHarshest)
        search.severity *= 16;
      else if (trial.measuredBytes)
        break;
      else if (failed(tryOut(best, ++measurements >= kMostMeasurements)))
        return failure();
    }
    // In a tiny program, the indices and masks that a split needs may outweigh what it saves.
    if (!fitting && !search.trialOf({}).measuredBytes && failed(tryOut({}, true)))
      return failure();
    return fitting;
  }

  LogicalResult shard(func::FuncOp function, MeshAttr wanted) {
    MeshAttr grid = adopt(function, wanted);
    if (!grid || failed(checkAnnotations(function)) || failed(checkIsGraph(function)))
      return failure();
    if (grid.getDeviceCount() == 1)
      return success();
    OpPassManager rewrites(ModuleOp::getOperationName());
    rewrites.addPass(createRewriteForSharding({/*everywhere=*/true}));
    propagation::Graph graph;
    if (failed(runPipeline(rewrites, getOperation())) || failed(buildGraph(function, graph)))
      return failure();
    std::deque<Node> stated = graph.nodes;
    solve(graph);

    Space space(function, graph, stated, grid, {.evenBoundary = evenBoundary});
    Search search(space, kEffort);
    int64_t limit = resolveLimit(memoryLimit, processMemory, MeshModel(getOperation()));
    std::optional<MemoryUse> least;
    FailureOr<std::optional<Assignment>> plan =
        findPlan(function, graph, space, search, limit, least);
    if (failed(plan))
      return failure();
    if (!*plan) {
      (memoryLimit > 0 ? emitError(function.getLoc()) : emitWarning(function.getLoc()))
          << "no plan was found that fits "
          << (memoryLimit > 0 ? "the memory limit of " : "a device's share of this machine, ")
          << limit << " bytes. The least needs " << least->describe();
      if (memoryLimit > 0)
        return failure();
      // It may be meant for other machines, so let it be fast.
      search.limit = std::numeric_limits<double>::infinity();
      *plan = search.run();
    }
    SmallVector<std::string> lines = report(space, search, **plan);
    getOperation()->setAttr(
        kSearchAttr, Builder(function).getStrArrayAttr(llvm::to_vector_of<StringRef>(lines)));
    space.apply(**plan);
    record(function, graph, {evenBoundary});
    return success();
  }
};

} // namespace

std::unique_ptr<Pass> createAutoShard(const AutoShardOptions &options,
                                      std::function<void(OpPassManager &)> addScheduling) {
  auto pass = std::make_unique<AutoShard>(options);
  pass->addScheduling = std::move(addScheduling);
  return pass;
}

} // namespace mlir::plait
