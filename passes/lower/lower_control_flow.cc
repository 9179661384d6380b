// Replaces the structured loops and branches of generated code with jumps between blocks, after
// which it is all in the LLVM dialect. A direct rewrite: dialect conversion takes many times as
// long.
#include "passes/lower/function_writer.h"
#include "passes/passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::plait {
#define GEN_PASS_DEF_LOWERCONTROLFLOW
#include "passes/passes.h.inc"

namespace {

/// Moves the one block of `region` ahead of `next`, and ends it by `terminate` instead of its
/// terminator, whose operands it is given.
Block *inlineRegion(IRRewriter &rewriter, Region &region, Block *next,
                    function_ref<void(SmallVector<Value>)> terminate) {
  Block *block = &region.front();
  Operation *terminator = block->getTerminator();
  rewriter.inlineRegionBefore(region, next);
  rewriter.setInsertionPoint(terminator);
  terminate(terminator->getOperands());
  terminator->erase();
  return block;
}

void lower(IRRewriter &rewriter, Operation *op) {
  Location location = op->getLoc();
  Block *before = op->getBlock(), *after = before->splitBlock(op->getNextNode());
  for (Value result : op->getResults())
    result.replaceAllUsesWith(after->addArgument(result.getType(), location));
  auto jump = [&](Block *target, ValueRange values) {
    LLVM::BrOp::create(rewriter, location, values, target);
  };
  auto branch = [&](Value condition, Block *onTrue, ValueRange values, Block *onFalse,
                    ValueRange others) {
    return LLVM::CondBrOp::create(rewriter, location, condition, onTrue, values, onFalse, others);
  };

  if (auto choice = dyn_cast<scf::IfOp>(op)) {
    auto leave = [&](const SmallVector<Value> &values) { jump(after, values); };
    Block *onTrue = inlineRegion(rewriter, choice.getThenRegion(), after, leave);
    Block *onFalse = choice.getElseRegion().empty()
                         ? after
                         : inlineRegion(rewriter, choice.getElseRegion(), after, leave);
    rewriter.setInsertionPoint(op);
    LLVM::CondBrOp fork = branch(choice.getCondition(), onTrue, {}, onFalse, {});
    if (choice->hasAttr(kLikelyAttr))
      fork.setBranchWeights(ArrayRef<int32_t>({2000, 1}));
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    // The test comes before the first step and after each, which is the form that LLVM optimizes.
    Block *body = loop.getBody();
    auto enterOrLeave = [&](Value counter, SmallVector<Value> values) {
      Value proceed = LLVM::ICmpOp::create(rewriter, location, LLVM::ICmpPredicate::slt, counter,
                                           loop.getUpperBound());
      values.insert(values.begin(), counter);
      branch(proceed, body, values, after, ValueRange(values).drop_front());
    };
    inlineRegion(rewriter, loop.getRegion(), after, [&](SmallVector<Value> values) {
      enterOrLeave(LLVM::AddOp::create(rewriter, location, body->getArgument(0), loop.getStep(),
                                       LLVM::IntegerOverflowFlags::nsw),
                   std::move(values));
    });
    rewriter.setInsertionPoint(op);
    enterOrLeave(loop.getLowerBound(), loop.getInitArgs());
  } else {
    auto repeat = cast<scf::WhileOp>(op);
    Block *body = repeat.getAfterBody();
    Block *test =
        inlineRegion(rewriter, repeat.getBefore(), after, [&](const SmallVector<Value> &values) {
          ValueRange carried = ValueRange(values).drop_front();
          branch(values[0], body, carried, after, carried);
        });
    inlineRegion(rewriter, repeat.getAfter(), after,
                 [&](const SmallVector<Value> &values) { jump(test, values); });
    rewriter.setInsertionPoint(op);
    jump(test, repeat.getInits());
  }
  op->erase();
}

struct LowerControlFlow : impl::LowerControlFlowBase<LowerControlFlow> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    // Outer ops go first, so that each region has one block when its turn comes, and later ones
    // before earlier, so that splitting a block moves each op once.
    auto collect = [&](auto &self, Block &block) -> void {
      for (Operation &op : llvm::reverse(block))
        if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op)) {
          ops.push_back(&op);
          for (Region &region : op.getRegions())
            for (Block &inner : region)
              self(self, inner);
        }
    };
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>())
      for (Block &block : function.getBody())
        collect(collect, block);
    IRRewriter rewriter(&getContext());
    for (Operation *op : ops)
      lower(rewriter, op);
  }
};

} // namespace
} // namespace mlir::plait
