// Makes each operand have the sharding that its op takes, with explicit reshards and repeated
// views.
#include "dialects/plait/builder.h"
#include "passes/partition/planner.h"
#include "passes/partition/progress.h"
#include "passes/partition/reason.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"

namespace mlir::plait {
#define GEN_PASS_DEF_INSERTRESHARDS
#include "passes/passes.h.inc"

namespace {

using namespace partition;

using Kind = Version::Kind;

/// The shardings and the placements that the function states.
class ChosenTargets : public StatedTargets {
public:
  using StatedTargets::StatedTargets;

  LogicalResult read(func::FuncOp function) {
    bool isValid = true;
    forEachTensorOp(function, [&](Operation *op) {
      if (std::optional<Choice> choice = readChoice(op, layouts))
        choices[op] = *std::move(choice);
      else if (std::exchange(isValid, false))
        emitError(op->getLoc()) << kPlacementAttr
                                << " must list a sharding for each operand and result";
    });
    return success(isValid);
  }

  const Choice *placementOf(Operation *op) override { return &choices.at(op); }

private:
  DenseMap<Operation *, Choice> choices;
};

/// What `need` is, as in "dot" or "result 0".
std::string describe(const Need &need) {
  if (!need.operand)
    return "its sharding";
  if (isa<func::ReturnOp>(need.user))
    return "result " + std::to_string(*need.operand);
  bool yields = isa<YieldOp>(need.user);
  Operation *op = yields ? need.user->getParentOp() : need.user;
  if (isa<WhileOp>(op))
    return yields && need.user->getParentRegion()->getRegionNumber() == 0 ? "the condition"
                                                                          : "the loop's carry";
  if (isa<CaseOp>(op))
    return yields ? "the branch's result" : "the condition";
  if (isa<ManualOp>(op))
    return "the manual region";
  return isa<ShardOp>(op) ? "the constraint" : nameOf(op).str();
}

class Inserter {
public:
  Inserter(func::FuncOp function, bool recordReasons)
      : function(function), mesh(findMesh(function)), recordReasons(recordReasons),
        planner(function), targets(planner.layouts()) {}

  LogicalResult run() {
    if (failed(targets.read(function)))
      return failure();
    planner.plan(targets);
    if (recordReasons)
      collectOrigins();
    makeVersions();
    for (auto [op, choice] : planner.placements)
      state(op, choice->results);
    for (auto [operand, version] : planner.uses)
      rewire(*operand, version);
    for (Operation *op : llvm::reverse(annotations)) {
      op->replaceAllUsesWith(op->getOperands().take_front(op->getNumResults()));
      op->erase();
    }
    // Layouts are made ahead of need, and views repeated, so some go unused.
    eraseDeadOps(function.front());
    return success();
  }

private:
  /// Gives each op the annotations behind all its tensors.
  void collectOrigins() {
    for (auto [op, choice] : planner.placements) {
      Reason all{op->getLoc()};
      for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
        all.addOrigins(originsOf(tensor));
      origins[op] = all.origins;
    }
  }

  void makeVersions() {
    ArrayRef<Version> versions = planner.versions();
    forEachTensorOp(function, [&](Operation *op) {
      if (isa<ShardOp, ShardingGroupOp>(op))
        annotations.push_back(op);
    });
    SmallVector<int> readers(versions.size());
    for (unsigned version : llvm::make_second_range(planner.uses))
      ++readers[version];
    for (const Version &version : versions)
      for (unsigned source : version.sources)
        ++readers[source];
    for (auto [i, version] : llvm::enumerate(versions)) {
      // A stop on a route needs an op of its own only if something else reads it too.
      bool isPassed = version.step && version.layout != version.goal && readers[i] == 1;
      if (isPassed || version.kind == Kind::Alias)
        made.push_back(made[version.sources[0]]);
      else
        made.push_back(
            {version.kind == Kind::Computed ? version.value : make(version), version.layout});
    }
  }

  Value make(const Version &version) {
    Value value = version.value;
    const Need &need = version.need;
    OpBuilder b(value.getParentBlock()->findAncestorOpInBlock(*need.user));
    if (version.kind == Kind::Resharded) {
      Made source =
          version.sources.empty() ? Made{value, version.layout} : made[version.sources[0]];
      Location location = need.operand ? need.user->getLoc() : value.getLoc();
      if (recordReasons)
        location = withReason(explain(version, *source.layout, location));
      return ShardOp::create(b, location, source.value, version.layout->toSpec(mesh));
    }
    Operation *copy = b.clone(*value.getDefiningOp());
    copy->setOperands(
        llvm::map_to_vector(version.sources, [&](unsigned source) { return made[source].value; }));
    state(copy, version.layout);
    return copy->getResult(0);
  }

  Reason explain(const Version &version, const Layout &from, Location location) {
    Value value = version.value;
    const Need &need = version.need;
    std::string tensor =
        rankOf(value) == 0 ? "a scalar" : "a tensor of shape " + describeShape(shapeOf(value));
    Reason reason{location, tensor + " is " + from.describe() + ", but " + describe(need) +
                                " needs " + version.goal->describe()};
    Operation *producer = value.getDefiningOp();
    if (origins.contains(producer) &&
        targets.placementOf(producer)->results[cast<OpResult>(value).getResultNumber()] !=
            targets.ofValue(value))
      reason.addOrigins(origins[producer]);
    reason.addOrigins(originsOf(value));
    if (!need.operand)
      return reason;
    reason.addOrigins(origins.contains(need.user)
                          ? origins[need.user]
                          : originsOf(need.user->getOpOperand(*need.operand)));
    auto fallback = targets.placementOf(need.user)->fallback;
    reason.isFallback = fallback && fallback->first == need.operand;
    return reason;
  }

  /// Replaces what `op` says about its shardings by the ones in which it computes its results.
  void state(Operation *op, ArrayRef<const Layout *> layouts) {
    for (StringRef name : {kShardingAttr, kPlacementAttr})
      op->removeDiscardableAttr(name);
    if (origins.contains(op))
      op->setLoc(withReason(
          {op->getLoc(), nameOf(op).str() + " needs elements from other tiles", origins[op]}));
    if (llvm::all_of(layouts, [](const Layout *layout) { return layout->isWhole(); }))
      return;
    auto specs = llvm::map_to_vector(
        layouts, [&](const Layout *layout) -> Attribute { return layout->toSpec(mesh); });
    op->setDiscardableAttr(kShardingAttr, ArrayAttr::get(op->getContext(), specs));
  }

  /// A view that the rule looks through stays, on the right version, and is marked as not computed.
  void rewire(OpOperand &operand, unsigned version) {
    Value read = made[version].value;
    if (planner.versions()[version].value != operand.get()) {
      Operation *view = OpBuilder(operand.getOwner()).clone(*operand.get().getDefiningOp());
      view->setOperand(0, read);
      view->removeDiscardableAttr(kShardingAttr);
      view->setDiscardableAttr(kPlacementAttr, UnitAttr::get(read.getContext()));
      read = view->getResult(0);
    }
    operand.set(read);
  }

  struct Made {
    Value value;
    const Layout *layout;
  };

  func::FuncOp function;
  MeshAttr mesh;
  bool recordReasons;
  Planner planner;
  ChosenTargets targets;
  /// For each version.
  SmallVector<Made> made;
  /// The constraints and groups that the function came with.
  SmallVector<Operation *> annotations;
  DenseMap<Operation *, SmallVector<NameLoc, 2>> origins;
};

struct InsertReshards : impl::InsertReshardsBase<InsertReshards> {
  using Base::Base;

  void runOnOperation() override {
    auto insert = [&](func::FuncOp function) { return Inserter(function, recordReasons).run(); };
    if (failed(advance(getOperation(), kChosen, kExplicit, insert)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
