#include "dialects/plan/plan.h"

#include "dialects/plan/attention.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialects/plan/dialect.cc.inc"
#include "dialects/plan/enums.cc.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/plan/attributes.cc.inc"
#define GET_OP_CLASSES
#include "dialects/plan/ops.cc.inc"

namespace mlir::plait::plan {
namespace {

bool isStoredInKernel(Value value) {
  return isa<BlockArgument>(value) || value.getDefiningOp()->hasAttr(kStageAttr);
}

} // namespace

void PlanDialect::initialize() {
  addAttributes<BufferAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialects/plan/ops.cc.inc"
      >();
}

SmallVector<Operation *> KernelOp::getStages() {
  SmallVector<Operation *> stages;
  for (Operation &op : getBody().front())
    if (op.hasAttr(kStageAttr))
      stages.push_back(&op);
  return stages;
}

LogicalResult KernelOp::verifyRegions() {
  ShapeRule rule(*this);
  Block &block = getBody().front();
  if (!isa<YieldOp>(block.back()))
    return rule.error("the body must end with plait.yield");
  if (getBlockRows() == 0 || getBlockRows() > getRows())
    return rule.error("block_rows must be from 1 to rows");
  for (Value result : getYielded())
    if (isa<BlockArgument>(result) || !isStoredInKernel(result))
      return rule.error("only stages may be yielded");
  for (Operation &op : block.without_terminator()) {
    if (!op.hasAttr(kStageAttr) && !isa<HasFormula>(op))
      return rule.error(op.getName(), " has no formula, so it must be a stage");
    if (op.hasAttr(kStageAttr) && countOf(op.getResult(0)) % getRows() != 0)
      return rule.error("a stage of ", op.getResult(0).getType(), " does not divide into ",
                        getRows(), " rows");
  }
  return success(rule.dims("in_place", getInPlace(), block.getNumArguments()) &&
                 rule.dims("overwritten", getOverwritten(), block.getNumArguments()));
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  ShapeRule rule(*this);
  return success(rule.require(kernel, "there is no kernel named ", getKernel()) &&
                 rule.require(llvm::equal(kernel.getBody().getArgumentTypes(), getOperandTypes()) &&
                                  llvm::equal(kernel.getYielded().getTypes(), getResultTypes()),
                              "the types differ from those of ", getKernel()));
}

LogicalResult CopyOp::verify() {
  return success(
      ShapeRule(*this).require(bytesOf(getFrom().getTensor()) == bytesOf(getTo().getTensor()),
                               "the buffers differ in size"));
}

SmallVector<Operation *> collectStage(Operation *root, function_ref<bool(Value)> isStored) {
  SmallVector<Operation *> ops;
  SmallPtrSet<Operation *, 16> seen;
  auto visit = [&](auto &self, Operation *op) -> void {
    for (Value operand : op->getOperands())
      if (!isStored(operand) && seen.insert(operand.getDefiningOp()).second)
        self(self, operand.getDefiningOp());
    ops.push_back(op);
  };
  visit(visit, root);
  return ops;
}

SmallVector<Operation *> collectStage(Operation *root) {
  return collectStage(root, isStoredInKernel);
}

SmallVector<std::pair<std::string, LoopOp>> findNativeLoops(Operation *module) {
  SmallVector<std::pair<std::string, LoopOp>> loops;
  for (auto program : module->getRegion(0).getOps<ProgramOp>())
    program.walk<WalkOrder::PreOrder>([&](LoopOp loop) {
      if (loop.walk([](ExchangeOp) { return WalkResult::interrupt(); }).wasInterrupted())
        return WalkResult::advance();
      loops.emplace_back("loop_" + std::to_string(loops.size()), loop);
      return WalkResult::skip();
    });
  return loops;
}

double countFlops(Operation *op) {
  double flops = 0;
  op->walk([&](Operation *inner) {
    if (auto product = dyn_cast<IsProduct>(inner))
      flops += 2 * product.countMultiplyAdds();
    else if (isAttention(inner))
      flops += 2 * Attention(inner).countMultiplyAdds();
  });
  return flops;
}

std::string describeStructure(Operation *op) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(os, OpPrintingFlags().useLocalScope().assumeVerified().enableDebugInfo(false));
  if (auto kernel = dyn_cast<KernelOp>(op))
    text.erase(text.find('@') + 1, kernel.getSymName().size());
  return text;
}

} // namespace mlir::plait::plan
