// Puts work between each collective and the first use of its result. Of the ops between two
// collectives, only those that the second needs stay before it, and those that need the first go
// last. So a gradient is summed during the next layer's backward pass, and a weight is gathered
// during the previous layer, for the memory of one more of either.
#include "dialects/plan/plan.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_OVERLAPCOLLECTIVES
#include "passes/passes.h.inc"

namespace {

using OpSet = llvm::DenseSet<Operation *>;

/// Moves each collective but a gather, which would take more memory, up to its last operand.
void hoistCollectives(Block &block) {
  for (auto op : llvm::to_vector(block.getOps<IsCollective>())) {
    Operation *last = nullptr;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp(); source && source->getBlock() == &block)
        last = last && source->isBeforeInBlock(last) ? last : source;
    if (last && !isa<AllGatherOp>(op))
      op->moveAfter(last);
  }
}

/// `ops` lie between `previous`, which may be null, and `next`.
void reorder(Operation *previous, ArrayRef<Operation *> ops, Operation *next) {
  OpSet waiting = {previous}, needed = {next};
  for (Operation *op : ops)
    if (previous && llvm::any_of(op->getOperands(), [&](Value operand) {
          return waiting.contains(operand.getDefiningOp());
        }))
      waiting.insert(op);
  for (Operation *op : llvm::reverse(ops))
    if (!isa<IsCollective>(next) ||
        llvm::any_of(op->getUsers(), [&](Operation *user) { return needed.contains(user); }))
      needed.insert(op);
  Operation *last = next;
  for (bool isWaiting : {false, true}) {
    for (Operation *op : ops) {
      if (waiting.contains(op) != isWaiting)
        continue;
      if (needed.contains(op))
        op->moveBefore(next);
      else
        op->moveAfter(std::exchange(last, op));
    }
  }
}

void overlapIn(Block &block) {
  hoistCollectives(block);
  Operation *previous = nullptr;
  SmallVector<Operation *> ops;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    // Only hoistCollectives moves an op past a loop, a branch or an effect.
    bool isCollective = isa<IsCollective>(op);
    if (!isCollective && op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
        op != &block.back()) {
      ops.push_back(op);
      continue;
    }
    reorder(previous, std::exchange(ops, {}), op);
    previous = isCollective ? op : nullptr;
  }
}

struct OverlapCollectives : impl::OverlapCollectivesBase<OverlapCollectives> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk([](Block *block) { overlapIn(*block); });
  }
};

} // namespace
} // namespace mlir::plait
