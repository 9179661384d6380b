// Moves each large all-reduce and reduce-scatter up to where its operand is computed. The order of
// collectives is settled on the graph, since it must not depend on a rank's CPU.
#include "passes/cost/mesh_model.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_STARTREDUCTIONS
#include "passes/passes.h.inc"

namespace {

/// Bounds the recursion.
constexpr int kMaxDepth = 8;

/// Moves `op` just after its last operand, and before that the light ops that compute those for it.
void hoist(Operation *op, int depth = 0) {
  Block *block = op->getBlock();
  Operation *last = nullptr;
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    if (!source || source->getBlock() != block)
      continue;
    bool isLight = source->hasTrait<View>() || isa<ConstantOp>(source) ||
                   ((source->hasTrait<Pointwise>() || isa<IsCollective>(source)) &&
                    !isa<AllGatherOp>(source) && source->hasOneUse());
    if (isLight && depth < kMaxDepth)
      hoist(source, depth + 1);
  }
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp(); source && source->getBlock() == block)
      last = last && source->isBeforeInBlock(last) ? last : source;
  if (last)
    op->moveAfter(last);
  else if (op != &block->front())
    op->moveBefore(&block->front());
}

struct StartReductions : impl::StartReductionsBase<StartReductions> {
  void runOnOperation() override {
    if (getDeviceCount(getOperation()) == 1)
      return;
    SmallVector<Operation *> reductions;
    getOperation().walk([&](Operation *op) {
      if (isa<AllReduceOp, ReduceScatterOp>(op) && op->getNumOperands() == 1 &&
          bytesOf(op->getOperand(0).getType()) > MeshModel::kSmallCollectiveBytes)
        reductions.push_back(op);
    });
    for (Operation *op : reductions)
      hoist(op);
  }
};

} // namespace
} // namespace mlir::plait
