#include "passes/partition/planner.h"

#include "passes/partition/rule.h"
#include "passes/partition/strategy.h"
#include "passes/propagate/annotations.h"

namespace mlir::plait::partition {

using sharding::SpecAttr;
using Kind = Version::Kind;

const Layout *StatedTargets::ofValue(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  SpecAttr spec = argument ? cast<func::FuncOp>(argument.getOwner()->getParentOp())
                                 .getArgAttrOfType<SpecAttr>(argument.getArgNumber(), kShardingAttr)
                           : getStatedSharding(cast<OpResult>(value));
  return layouts.intern(Layout::of(spec, rankOf(value)));
}

const Layout *StatedTargets::ofOperand(OpOperand &operand) {
  unsigned number = operand.getOperandNumber();
  int64_t rank = rankOf(operand.get());
  if (auto manual = dyn_cast<ManualOp>(operand.getOwner()))
    return layouts.intern(Layout::of(cast<SpecAttr>(manual.getInShardings()[number]), rank));
  auto function = cast<func::FuncOp>(operand.getOwner()->getParentOp());
  Layout layout = Layout::of(function.getResultAttrOfType<SpecAttr>(number, kShardingAttr), rank);
  // A maximum is its own term on every device, and so the caller need not combine any.
  return layouts.intern(isIdempotent(layout.combiner) ? layout.reduced() : layout);
}

std::pair<Layout, Layout> crossBorder(ManualOp op, const Layout &stated, Value inner) {
  Layout outside = stated, inside = stated;
  Axes manual = getManualAxes(op, getMeshOf(op));
  inside.partial = sharding::without(inside.partial, manual);
  for (auto [size, all, free] : llvm::zip_equal(shapeOf(inner), outside.dims, inside.dims)) {
    free = sharding::without(all, manual);
    // Uneven tiles of the manual parts are not tiles of the whole.
    if (free != all && size % sharding::sizeOf(free) != 0)
      all = sharding::without(all, std::exchange(free, {}));
  }
  return {outside, inside};
}

Axes addManualAxes(ManualOp op, const Axes &outer) {
  MeshAttr mesh = getMeshOf(op);
  return mesh ? sharding::unite(outer, getManualAxes(op, mesh)) : outer;
}

Planner::Planner(func::FuncOp function)
    : function(function), holdings(function, MeshModel(function->getParentOfType<ModuleOp>())) {}

void Planner::plan(Targets &given) {
  targets = &given;
  holdings.versions.clear();
  holdings.moment = 0;
  uses.clear();
  placements.clear();
  for (Value argument : function.getArguments())
    enterArgument(argument, targets->ofValue(argument));
  for (OpOperand &result : planBlock(function.front())->getOpOperands())
    use(result, targets->ofOperand(result));
}

const Layout &Planner::targetOf(Operation *op, unsigned operand) const {
  return *holdings[inputsOf(op, holdings[op->getResult(0)].target)[operand]].target;
}

void Planner::enterArgument(Value argument, const Layout *layout) {
  holdings.enter(argument, layout);
  holdings.add({Kind::Computed, argument, layout});
}

unsigned Planner::use(OpOperand &operand, const Layout *layout, Value input) {
  Need need{operand.getOwner(), operand.getOperandNumber()};
  return uses.emplace_back(&operand, holdings.obtain(input ? input : operand.get(), layout, need))
      .second;
}

Operation *Planner::planBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    ++holdings.moment;
    for (Value result : op.getResults())
      holdings.enter(result, targets->ofValue(result));
    if (isa<ShardOp, BarrierOp>(op)) {
      // The tensors of a barrier are unrelated, so each keeps a sharding of its own.
      for (auto [operand, result] : llvm::zip_equal(op.getOpOperands(), op.getResults())) {
        const Layout *target = holdings[result].target;
        holdings.add({isa<ShardOp>(op) ? Kind::Alias : Kind::Computed,
                      result,
                      target,
                      {use(operand, target)}});
      }
    } else if (isa<WhileOp, CaseOp>(op)) {
      planRegions(&op);
    } else if (auto manual = dyn_cast<ManualOp>(op)) {
      planManual(manual);
    } else if (!isa<ShardingGroupOp>(op)) {
      planByRule(&op);
    }
  }
  ++holdings.moment;
  return block.getTerminator();
}

void Planner::planRegions(Operation *op) {
  auto useAll = [&](Operation *user, bool areResults) {
    SmallVector<unsigned> used;
    for (auto [i, operand] : llvm::enumerate(user->getOpOperands()))
      used.push_back(
          use(operand, areResults ? holdings[op->getResult(i)].target : layouts().whole(0)));
    return used;
  };
  bool isLoop = isa<WhileOp>(op);
  SmallVector<unsigned> inits = useAll(op, isLoop);
  // The results take their memory before the regions run.
  for (auto [i, result] : llvm::enumerate(op->getResults()))
    holdings.add({Kind::Computed, result, holdings[result].target, {inits[isLoop ? i : 0]}});
  for (Region &region : op->getRegions()) {
    for (auto [argument, result] : llvm::zip(region.getArguments(), op->getResults()))
      enterArgument(argument, holdings[result].target);
    useAll(planBlock(region.front()), !isLoop || region.getRegionNumber() > 0);
  }
}

void Planner::planManual(ManualOp op) {
  for (auto [operand, argument] :
       llvm::zip_equal(op->getOpOperands(), op.getBody().getArguments())) {
    auto [outside, inside] = crossBorder(op, *targets->ofOperand(operand), argument);
    holdings.enter(argument, layouts().intern(inside));
    holdings.add({Kind::Computed,
                  argument,
                  holdings[argument].target,
                  {use(operand, layouts().intern(outside))}});
  }
  Axes outer = holdings.router.manualAxes();
  holdings.router.setManual(addManualAxes(op, outer));
  for (auto [operand, result] :
       llvm::zip_equal(planBlock(op.getBody().front())->getOpOperands(), op.getResults())) {
    auto [outside, inside] = crossBorder(op, *holdings[result].target, operand.get());
    holdings.add({Kind::Computed,
                  result,
                  layouts().intern(outside),
                  {use(operand, layouts().intern(inside))}});
  }
  holdings.router.setManual(outer);
}

const Choice &Planner::choose(Operation *op, ArrayRef<Value> inputs) {
  if (const Choice *given = targets->placementOf(op))
    return *given;
  SmallVector<const void *, 32> key{holdings.kindOf(op), holdings.router.manualKey()};
  for (Value result : op->getResults())
    key.push_back(holdings[result].target);
  for (Value operand : op->getOperands())
    holdings.describe(operand, key);
  std::unique_ptr<Choice> &choice = choices[holdings.keys.intern(key)];
  if (!choice)
    choice = std::make_unique<Choice>(choosePlacement(op, inputs, holdings));
  return *choice;
}

void Planner::planByRule(Operation *op) {
  // A value that is free is made when it is asked for.
  if (op->getNumResults() > 0 &&
      llvm::all_of(op->getResults(), [&](Value result) { return holdings[result].isFree; }) &&
      isMemoryEffectFree(op))
    return;
  SmallVector<Value> inputs =
      inputsOf(op, op->getNumResults() > 0 ? holdings[op->getResult(0)].target : nullptr);
  const Choice &choice = choose(op, inputs);
  placements.emplace_back(op, &choice);
  SmallVector<unsigned, 2> sources;
  for (auto [operand, input, layout] :
       llvm::zip_equal(op->getOpOperands(), inputs, choice.operands))
    sources.push_back(use(operand, layout, input));
  for (auto [result, layout] : llvm::zip_equal(op->getResults(), choice.results)) {
    holdings.add({Kind::Computed, result, layout, sources, &choice});
    // One user gets what it needs directly. For several, the propagated sharding is the meeting
    // point, or each would put off the same collective and then pay for it alone.
    if (const Layout *target = holdings[result].target;
        layout != target && !result.use_empty() && !result.hasOneUse())
      holdings.obtain(result, target, {op->getNextNode()});
  }
}

} // namespace mlir::plait::partition
