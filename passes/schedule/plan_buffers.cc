// Turns a fused function into a program of steps on buffers.
#include "passes/passes.h"
#include "passes/schedule/storage.h"
#include "plait/abi.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::plait {
#define GEN_PASS_DEF_PLANBUFFERS
#include "passes/passes.h.inc"

namespace {

class ProgramWriter {
public:
  ProgramWriter(const StoragePlan &storage, const SymbolTable &kernels, plan::ProgramOp program)
      : storage(storage), kernels(kernels), b(program.getLoc(), program.getContext()),
        program(program) {}

  /// Writes the steps for `block` into `region`.
  void write(Block &block, Region &region) {
    OpBuilder::InsertionGuard guard(b);
    b.createBlock(&region);
    for (Operation &op : block) {
      b.setLoc(op.getLoc());
      for (const StorageCopy &copy : storage.copiesBefore(&op))
        if (copy.from->bytes > 0)
          plan::CopyOp::create(b, buffer(copy.from->resolve(), copy.from->type),
                               buffer(copy.to->resolve(), copy.from->type), copy.maySwap);
      write(&op);
    }
  }

private:
  plan::BufferAttr buffer(const Storage *place, RankedTensorType type) {
    return plan::BufferAttr::get(b.getContext(), place->space, place->offset, type);
  }
  plan::BufferAttr buffer(Value value) { return buffer(storage.storageOf(value), typeOf(value)); }
  ArrayAttr buffers(ValueRange values) {
    return b.getArrayAttr(
        llvm::map_to_vector(values, [&](Value v) -> Attribute { return buffer(v); }));
  }

  /// Declarations stand at the program's top level, in order.
  ImplicitLocOpBuilder declarations() {
    Block *top = program.getBody();
    if (b.getInsertionBlock() == top)
      return b;
    return {b.getLoc(), top->findAncestorOpInBlock(*b.getInsertionBlock()->getParentOp())};
  }

  void writeCall(plan::CallOp call) {
    if (llvm::all_of(call.getResults(), [](Value result) { return countOf(result) == 0; }))
      return;
    auto launch = plan::LaunchOp::create(b, call.getKernelAttr(), buffers(call.getInputs()),
                                         buffers(call.getResults()));
    if (double flops = plan::countFlops(kernels.lookup(call.getKernel())); flops > 0)
      launch->setAttr(plan::kFlopsAttr, b.getF64FloatAttr(flops));
  }

  void writeRoutine(RoutineOp op) {
    ImplicitLocOpBuilder top = declarations();
    plan::RoutineOp::create(top, op.getCallee(), op.getParameters(),
                            b.getFunctionType(op.getOperandTypes(), op.getResultTypes()));
    plan::InvokeOp::create(b, routines++, buffers(op.getInputs()), buffers(op.getResults()));
  }

  void writeExchange(IsCollective op, plan::Exchange kind, uint64_t splitDim = 0,
                     uint64_t joinDim = 0, BinaryKind combiner = BinaryKind::Add) {
    plan::ExchangeOp::create(b, kind, buffers(op->getOperands()), buffers(op->getResults()),
                             op.getGroups(), static_cast<uint64_t>(combiner), splitDim, joinDim);
  }

  void write(Operation *any) {
    using plan::Exchange;
    llvm::TypeSwitch<Operation *>(any)
        .Case([&](plan::CallOp op) { writeCall(op); })
        .Case([&](RoutineOp op) { writeRoutine(op); })
        .Case([&](ConstantOp op) {
          ImplicitLocOpBuilder top = declarations();
          plan::DataOp::create(top, buffer(op), op.getValue(), /*depth_dim=*/nullptr);
        })
        .Case([&](plan::PackedConstantOp op) {
          ImplicitLocOpBuilder top = declarations();
          plan::DataOp::create(top, buffer(op), op.getValue(), op.getDepthDimAttr());
        })
        .Case([&](WhileOp op) {
          Block &condition = op.getCondition().front();
          auto loop = plan::LoopOp::create(b, buffer(condition.getTerminator()->getOperand(0)));
          write(condition, loop.getCondition());
          write(op.getBody().front(), loop.getRegion(1));
        })
        .Case([&](CaseOp op) {
          auto choice = plan::SwitchOp::create(b, buffer(op.getIndex()), op.getNumRegions());
          for (auto [from, to] : llvm::zip_equal(op.getBranches(), choice.getBranches()))
            write(from.front(), to);
        })
        .Case(
            [&](AllReduceOp op) { writeExchange(op, Exchange::AllReduce, 0, 0, op.getCombiner()); })
        .Case([&](AllGatherOp op) { writeExchange(op, Exchange::AllGather, 0, op.getDim()); })
        .Case([&](ReduceScatterOp op) {
          writeExchange(op, Exchange::ReduceScatter, op.getDim(), 0, op.getCombiner());
        })
        .Case([&](AllToAllOp op) {
          writeExchange(op, Exchange::AllToAll, op.getSplitDim(), op.getJoinDim());
        })
        .Case([&](CollectivePermuteOp op) { writeExchange(op, Exchange::Permute); });
  }

  const StoragePlan &storage;
  const SymbolTable &kernels;
  ImplicitLocOpBuilder b;
  plan::ProgramOp program;
  uint64_t routines = 0;
};

LogicalResult planBuffers(func::FuncOp function, SymbolTable &kernels) {
  if (failed(prepareForStorage(function)))
    return failure();
  StoragePlan storage(function, kernels);
  ImplicitLocOpBuilder b(function.getLoc(), function);
  auto ports = [&](ArrayAttr attributes, size_t count) {
    return attributes ? attributes
                      : b.getArrayAttr(SmallVector<Attribute>(count, b.getDictionaryAttr({})));
  };
  auto program = plan::ProgramOp::create(
      b, function.getFunctionType(), ports(function.getAllArgAttrs(), function.getNumArguments()),
      ports(function.getAllResultAttrs(), function.getNumResults()), storage.getDonations(),
      storage.place());
  ProgramWriter(storage, kernels, program).write(function.front(), program.getSteps());
  kernels.erase(function);
  return success();
}

struct PlanBuffers : impl::PlanBuffersBase<PlanBuffers> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    SymbolTable kernels(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (!function.isExternal() && failed(planBuffers(function, kernels)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
