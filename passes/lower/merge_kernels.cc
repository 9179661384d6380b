// Makes kernels that differ only in their sizes share one function, which takes the sizes as
// arguments. LLVM's time then grows with the kinds of kernel rather than with their number.
#include "dialects/plan/plan.h"
#include "passes/passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <map>

namespace mlir::plait {
#define GEN_PASS_DEF_MERGEKERNELS
#include "passes/passes.h.inc"

namespace {

/// Whether the code is about as good when this operand is known only at run time.
bool mayVary(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isa<LLVM::UDivOp, LLVM::URemOp, LLVM::SDivOp, LLVM::SRemOp>(op))
    return operand.getOperandNumber() == 0;
  return !isa<LLVM::AllocaOp, LLVM::InsertElementOp, LLVM::ExtractElementOp, LLVM::CallIntrinsicOp>(
      op);
}

/// A function's code with holes for its sizes, and what fills them.
struct Outline {
  explicit Outline(LLVM::LLVMFuncOp function) : function(function) {
    DenseMap<const void *, uintptr_t> numbers;
    auto number = [&](const void *thing) {
      structure.push_back(numbers.try_emplace(thing, numbers.size()).first->second);
    };
    auto note = [&](auto uniqued) {
      structure.push_back(reinterpret_cast<uintptr_t>(uniqued.getAsOpaquePointer()));
    };
    auto define = [&](Value value) {
      number(value.getAsOpaquePointer());
      note(value.getType());
    };
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<LLVM::ConstantOp>(op))
        return;
      note(op->getName());
      number(op->getBlock());
      // Each function has an alias scope of its own, so only its presence can be compared.
      for (NamedAttribute attribute : op->getAttrDictionary()) {
        note(attribute.getName());
        if (!attribute.getName().strref().ends_with("alias_scopes"))
          note(attribute.getValue());
      }
      for (OpOperand &operand : op->getOpOperands()) {
        auto constant = operand.get().getDefiningOp<LLVM::ConstantOp>();
        if (!constant) {
          number(operand.get().getAsOpaquePointer());
        } else if (constant.getType().isInteger(64) && mayVary(operand)) {
          structure.push_back(UINTPTR_MAX);
          holes.push_back(&operand);
          sizes.push_back(cast<IntegerAttr>(constant.getValue()).getInt());
        } else {
          note(constant.getValue());
        }
      }
      llvm::for_each(op->getResults(), define);
      for (Region &region : op->getRegions())
        for (Block &block : region)
          llvm::for_each(block.getArguments(), define);
    });
  }

  LLVM::LLVMFuncOp function;
  std::vector<uintptr_t> structure;
  std::vector<OpOperand *> holes;
  std::vector<int64_t> sizes;
};

/// Moves the first member's code into a new function, and makes every member a call of that.
void merge(MutableArrayRef<Outline> members) {
  LLVM::LLVMFuncOp first = members[0].function;
  ImplicitLocOpBuilder b(first.getLoc(), first);
  // Holes that vary in the same way share a parameter, which the earliest of them stands for.
  std::map<std::vector<int64_t>, Value> parameters;
  SmallVector<size_t> passed;
  for (auto [i, hole] : llvm::enumerate(members[0].holes)) {
    std::vector<int64_t> sizes;
    for (const Outline &member : members)
      sizes.push_back(member.sizes[i]);
    if (llvm::all_equal(sizes))
      continue;
    Value &parameter = parameters[sizes];
    if (!parameter) {
      parameter = first.front().addArgument(b.getI64Type(), b.getLoc());
      passed.push_back(i);
    }
    hole->set(parameter);
  }
  auto type = LLVM::LLVMFunctionType::get(first.getFunctionType().getReturnType(),
                                          llvm::to_vector(first.front().getArgumentTypes()));
  auto shared = LLVM::LLVMFuncOp::create(b, (first.getName() + "_any_size").str(), type);
  shared.setNoUnwind(true);
  shared.getBody().takeBody(first.getBody());

  for (Outline &member : members) {
    Region &body = member.function.getBody();
    body.dropAllReferences();
    body.getBlocks().clear();
    b.setInsertionPointToStart(member.function.addEntryBlock(b));
    SmallVector<Value> arguments(body.getArguments().begin(), body.getArguments().end());
    for (size_t i : passed)
      arguments.push_back(LLVM::ConstantOp::create(b, b.getI64IntegerAttr(member.sizes[i])));
    LLVM::CallOp::create(b, shared, arguments);
    LLVM::ReturnOp::create(b, ValueRange());
  }
}

struct MergeKernels : impl::MergeKernelsBase<MergeKernels> {
  using MergeKernelsBase::MergeKernelsBase;

  void runOnOperation() override {
    // Kernels in loops run often, and keep their own code.
    DenseMap<StringAttr, bool> runsOnce;
    getOperation().walk([&](plan::LaunchOp launch) {
      runsOnce.try_emplace(launch.getKernelAttr().getAttr(), true).first->second &=
          !launch->getParentOfType<plan::LoopOp>();
    });
    if (std::ssize(runsOnce) < minKernels)
      return;
    std::map<std::vector<uintptr_t>, size_t> kindOf;
    std::vector<std::vector<Outline>> kinds;
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>()) {
      if (function.isExternal() || !runsOnce.lookup(function.getSymNameAttr()))
        continue;
      Outline outline(function);
      size_t kind =
          kindOf.try_emplace(std::exchange(outline.structure, {}), kinds.size()).first->second;
      kinds.resize(kindOf.size());
      kinds[kind].push_back(std::move(outline));
    }
    for (std::vector<Outline> &members : kinds)
      if (members.size() > 1)
        merge(members);
  }
};

} // namespace
} // namespace mlir::plait
