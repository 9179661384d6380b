// Rules for loops and branches.
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/simplify/rules.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::plait::simplify {
namespace {

Operation *terminatorOf(Region &region) { return region.front().getTerminator(); }

Replacement knownBranch(CaseOp op, GraphBuilder &) {
  auto last = static_cast<double>(op.getBranches().size() - 1);
  std::optional<double> index = last == 0 ? 0 : splatNumberOf(op.getIndex());
  if (!index)
    return {};
  Block &taken =
      op.getBranches()[static_cast<size_t>(*index < 0 ? last : std::min(*index, last))].front();
  op->getBlock()->getOperations().splice(op->getIterator(), taken.getOperations(), taken.begin(),
                                         std::prev(taken.end()));
  return {taken.getTerminator()->getOperands()};
}

/// Users of a carry that never changes take its initial value, which leaves the carry dead.
Replacement invariantCarries(WhileOp op, GraphBuilder &) {
  bool changed = false;
  for (auto [i, init] : llvm::enumerate(op.getInits())) {
    Value next = terminatorOf(op.getBody())->getOperand(i);
    if (next != op.getBody().getArgument(i) && next != init)
      continue;
    for (Value alias : {Value(op.getCondition().getArgument(i)), Value(op.getBody().getArgument(i)),
                        Value(op.getResult(i))}) {
      changed |= !alias.use_empty();
      alias.replaceAllUsesWith(init);
    }
  }
  return Replacement::inPlaceIf(changed);
}

/// Whether a kernel computes the op's elements for about what loading them would cost.
bool isCheap(Operation *op) {
  return (op->hasTrait<Pointwise>() || isa<PadOp, ConcatenateOp>(op)) &&
         CostModel::generic().isCheaperThanMoving(elementCost(op), 1);
}

/// Finds the invariant ops of one of a loop's regions, and those of them that are worth storing.
class Hoister {
public:
  explicit Hoister(Region &region) : region(region) {
    for (Operation &op : region.front().without_terminator())
      if (isInvariant(&op))
        classify(&op);
  }

  /// The others are copied out too, for the stored ones to use. Unused copies are removed later.
  bool hoist(GraphBuilder &b) {
    if (stored.empty())
      return false;
    IRMapping copies;
    for (Operation *op : invariant)
      b.clone(*op, copies);
    for (Operation *op : stored)
      for (Value result : op->getResults())
        result.replaceAllUsesWith(copies.lookup(result));
    for (Operation *op : llvm::reverse(invariant))
      if (op->use_empty())
        op->erase();
    return true;
  }

private:
  bool isInvariant(Operation *op) const {
    return !op->use_empty() && isPure(op) && llvm::all_of(op->getOperands(), [&](Value x) {
      return x.getParentRegion() != &region || bytesRead.contains(x);
    });
  }

  int64_t bytesBehind(Value x) const {
    while (!bytesRead.contains(x) && x.getDefiningOp() && x.getDefiningOp()->hasTrait<View>())
      x = x.getDefiningOp()->getOperand(0);
    bool isComputed = matchSplat(x) || x.getDefiningOp<IotaOp>();
    return bytesRead.lookup_or(x, isComputed ? 0 : bytesOf(x.getType()));
  }

  void classify(Operation *op) {
    /// Storing this little costs nothing that matters: it is a cache line.
    constexpr int64_t kFewBytes = 64;
    int64_t read = 0;
    for (Value operand : op->getOperands())
      read = std::max(read, bytesBehind(operand));
    Value first = op->getResult(0);
    bool isFree = op->hasTrait<View>() || isa<IotaOp, ShardOp>(op) || matchSplat(first);
    bool store = !isFree && (!isCheap(op) || bytesOf(first.getType()) <= std::max(read, kFewBytes));
    invariant.push_back(op);
    if (store)
      stored.push_back(op);
    for (Value result : op->getResults())
      bytesRead[result] = store ? bytesOf(result.getType()) : read;
  }

  Region &region;
  SmallVector<Operation *> invariant, stored;
  /// For each invariant value, the size of the largest tensor in memory that it is computed from.
  DenseMap<Value, int64_t> bytesRead;
};

Replacement hoistInvariants(WhileOp op, GraphBuilder &b) {
  bool changed = false;
  for (Region *region : op.getRegions())
    changed |= Hoister(*region).hoist(b);
  return Replacement::inPlaceIf(changed);
}

} // namespace

void addControlRules(RuleTable &table) {
  table.add(knownBranch);
  table.add(invariantCarries);
  table.add(hoistInvariants);
}

} // namespace mlir::plait::simplify
