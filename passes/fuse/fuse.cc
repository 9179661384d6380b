// Turns a function's graph into calls of kernels, and shares the kernels that are equal.
#include "dialects/plan/attention.h"
#include "dialects/plan/demand.h"
#include "passes/fuse/demand.h"
#include "passes/fuse/groups.h"
#include "passes/fuse/stages.h"
#include "passes/passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::plait {
#define GEN_PASS_DEF_FUSE
#include "passes/passes.h.inc"

namespace {

/// A kernel to be: its ops in the function, and what it reads and gives.
struct Outline {
  StageGroup group;
  llvm::SetVector<Operation *> ops;
  /// The tensors that are updated in place come first, and serve only that.
  SmallVector<Value> inputs;
  size_t targets = 0;
  SmallVector<Value> outputs;
};

Outline outline(StageGroup group) {
  Outline result{std::move(group)};
  for (Operation *stage : result.group.stages)
    result.ops.insert_range(plan::collectStage(stage, isStored));
  Operation *last = result.group.stages.back();
  result.targets = updatesInPlace(last) ? last->getNumResults() : 0;
  llvm::append_range(result.inputs, last->getOperands().take_front(result.targets));

  // What only a target needs, such as a reshape, is not the kernel's work.
  llvm::SetVector<Operation *> needed;
  llvm::SetVector<Value> read;
  needed.insert_range(result.group.stages);
  for (Operation *op : llvm::reverse(result.ops))
    if (needed.contains(op))
      for (Value operand : op->getOperands().drop_front(op == last ? result.targets : 0)) {
        if (result.ops.contains(operand.getDefiningOp()))
          needed.insert(operand.getDefiningOp());
        else
          read.insert(operand);
      }
  result.ops.remove_if([&](Operation *op) { return !needed.contains(op); });
  llvm::append_range(result.inputs, llvm::reverse(read));
  if (llvm::any_of(result.ops, plan::countSizesOf))
    llvm::append_range(result.inputs, sizeArgumentsOf(last->getParentOfType<func::FuncOp>()));
  return result;
}

/// Creates kernels in a module, one for each distinct body.
class KernelTable {
public:
  explicit KernelTable(ModuleOp module) : module(module), symbols(module) {}
  plan::KernelOp kernelFor(const Outline &outline);

private:
  ModuleOp module;
  SymbolTable symbols;
  DenseMap<unsigned, SmallVector<plan::KernelOp, 1>> known;
  int64_t count = 0;
};

plan::KernelOp KernelTable::kernelFor(const Outline &outline) {
  Operation *last = outline.group.stages.back();
  Blocking blocking = outline.group.blocking;
  ImplicitLocOpBuilder builder(last->getLoc(), module.getContext());
  auto kernel = plan::KernelOp::create(builder, "kernel", blocking.rows, blocking.blockRows,
                                       llvm::to_vector(llvm::seq<int64_t>(outline.targets)));
  Block *body = builder.createBlock(&kernel.getBody());
  IRMapping mapping;
  for (auto [i, input] : llvm::enumerate(outline.inputs)) {
    Value argument = body->addArgument(input.getType(), input.getLoc());
    if (i >= outline.targets)
      mapping.map(input, argument);
  }
  llvm::hash_code hash = llvm::hash_combine(blocking.rows, blocking.blockRows);
  for (Operation *op : outline.ops) {
    Operation *clone = builder.clone(*op, mapping);
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(clone, OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::IgnoreLocations));
  }
  body->back().setOperands(0, outline.targets, body->getArguments().take_front(outline.targets));
  YieldOp::create(builder,
                  llvm::map_to_vector(outline.outputs, [&](Value v) { return mapping.lookup(v); }));

  auto &candidates = known[static_cast<unsigned>(hash) >> 1];
  for (plan::KernelOp other : candidates)
    if (other.getRows() == kernel.getRows() && other.getBlockRows() == kernel.getBlockRows() &&
        OperationEquivalence::isRegionEquivalentTo(&other.getBody(), &kernel.getBody(),
                                                   OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return other;
    }
  Operation *namesake = last;
  for (Operation *op : outline.ops)
    if (op->hasAttr(plan::kTilingAttr) ||
        (isa<ReduceOp>(op) && !namesake->hasAttr(plan::kTilingAttr)))
      namesake = op;
  kernel.setSymName((namesake->getName().stripDialect() + "_" + Twine(count++)).str());
  symbols.insert(kernel);
  candidates.push_back(kernel);
  return kernel;
}

/// Visits the blocks that hold tensor code, as opposed to scalar bodies.
void forEachBlock(Block &block, function_ref<void(Block &)> visit) {
  for (Operation &op : block)
    if (isa<WhileOp, CaseOp>(op))
      for (Region &region : op.getRegions())
        forEachBlock(region.front(), visit);
  visit(block);
}

void fuse(func::FuncOp function, KernelTable &table) {
  chooseStages(function);
  markDemand(function);
  std::vector<Outline> outlines;
  DenseSet<Value> needed;
  auto need = [&](Value value) {
    while (needed.insert(value).second && !isStored(value) && value.getDefiningOp<ReshapeOp>())
      value = value.getDefiningOp()->getOperand(0);
  };
  forEachBlock(function.front(), [&](Block &block) {
    for (StageGroup &group : groupStages(block))
      llvm::for_each(outlines.emplace_back(outline(std::move(group))).inputs, need);
    for (Operation &op : block)
      if (!isFusible(&op))
        llvm::for_each(op.getOperands(), need);
  });

  SmallVector<std::tuple<Value, Value>> replacements;
  for (Outline &outline : outlines) {
    for (Operation *stage : outline.group.stages)
      for (Value result : stage->getResults())
        if (needed.contains(result) || outline.group.stages.size() == 1)
          outline.outputs.push_back(result);
    OpBuilder builder(outline.group.stages.back());
    auto call = plan::CallOp::create(builder, outline.group.stages.back()->getLoc(),
                                     ValueRange(outline.outputs).getTypes(),
                                     table.kernelFor(outline).getSymName(), outline.inputs);
    llvm::append_range(replacements, llvm::zip_equal(outline.outputs, call.getResults()));
  }
  for (auto [old, fresh] : replacements)
    old.replaceAllUsesWith(fresh);

  forEachBlock(function.front(), [](Block &block) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (isFusible(&op) && op.use_empty())
        op.erase();
    // A reshape that remains may stand before the call that now makes its operand.
    for (ReshapeOp reshape : llvm::to_vector(block.getOps<ReshapeOp>()))
      if (Operation *producer = reshape.getOperand().getDefiningOp();
          producer && producer->getBlock() == &block)
        reshape->moveAfter(producer);
  });
}

struct Fuse : impl::FuseBase<Fuse> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    WalkResult check = getOperation().walk([](Operation *op) -> WalkResult {
      if (isa<ShardOp, ShardingGroupOp, ManualOp>(op) ||
          (!isa_and_nonnull<PlaitDialect>(op->getDialect()) && !isa<IsFusible>(op) &&
           !isa<ModuleOp, func::FuncOp, func::ReturnOp, plan::PackedConstantOp>(op)))
        return emitError(op->getLoc())
               << "cannot fuse " << op->getName() << "; import and partition the module first";
      return WalkResult::advance();
    });
    if (check.wasInterrupted())
      return signalPassFailure();
    KernelTable table(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!function.isExternal())
        fuse(function, table);
  }
};

} // namespace
} // namespace mlir::plait
