// Turns each vectorized tile.kernel into a function with the runtime's kernel ABI.
#include "passes/kernel/kernel_builder.h"
#include "passes/lower/lowerings.h"
#include "passes/passes.h"
#include "plait/abi.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::plait {
#define GEN_PASS_DEF_LOWERTOLLVM
#include "passes/passes.h.inc"

namespace {

/// Whether the use needs an index as an expression, and not as a number.
bool isSymbolic(OpOperand &use) {
  Operation *user = use.getOwner();
  bool isPosition = (isa<tile::LoadOp>(user) && use.getOperandNumber() == 1) ||
                    (isa<tile::StoreOp>(user) && use.getOperandNumber() == 2);
  return isPosition ? isa<VectorType>(use.get().getType())
                    : tile::isIndexOp(user) && !isa<tile::AssumeOp>(user);
}

class KernelLowering {
public:
  KernelLowering(tile::KernelOp kernel, const simd::Cpu &cpu)
      : f(kernel, kernel.getSymName(), cpu), w(f.w), accesses(w), kernel(kernel),
        scratch(f.workerField(offsetof(PlaitWorker, scratch))) {}

  void lower() {
    for (BlockArgument argument : kernel.getBody()->getArguments()) {
      int64_t number = argument.getArgNumber();
      replaceBuffer(argument, f.buffer(number), llvm::is_contained(kernel.getReadOnly(), number));
    }
    Block *entry = w.getInsertionBlock();
    entry->getOperations().splice(entry->end(), kernel.getBody()->getOperations());
    SmallVector<Operation *> ops;
    int64_t mostUnits = 1;
    entry->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->getDialect() == kernel->getDialect())
        ops.push_back(op);
      if (auto loop = dyn_cast<tile::ParallelOp>(op))
        mostUnits = std::max(mostUnits, w.wrap(loop.getCount()).knownInteger().value_or(INT64_MAX));
      if (op->getNumRegions() > 0)
        lowerCarriedBuffers(op);
    });
    tasks = std::min(kernel.getTasksAttr().getInt(), mostUnits);
    for (Operation *op : ops) {
      w.setInsertionPoint(op);
      lower(op);
    }
    for (Operation *op : llvm::reverse(ops))
      op->erase();
    w.setInsertionPointToEnd(entry);
    f.function()->setAttr(plan::kTasksAttr, w.getI64IntegerAttr(tasks));
    f.function()->setAttr(plan::kScratchAttr, w.getI64IntegerAttr(scratchBytes));
  }

private:
  void replaceBuffer(Value buffer, Lanes pointer, bool isReadOnly = false) {
    auto type = cast<MemRefType>(buffer.getType());
    buffers[pointer.value()] = {pointer, type.getElementType(), type.getNumElements(), isReadOnly};
    if (pointer.value() != buffer)
      buffer.replaceAllUsesWith(pointer.value());
  }

  /// A loop may carry buffers, to make them trade places.
  void lowerCarriedBuffers(Operation *op) {
    SmallVector<Value> values(op->getResults());
    for (Region &region : op->getRegions())
      llvm::append_range(values, region.getArguments());
    for (Value value : values)
      if (isa<MemRefType>(value.getType())) {
        replaceBuffer(value, w.wrap(value));
        value.setType(simd::pointerType(w.getContext()));
      }
  }

  Lanes allocate(MemRefType type) {
    int64_t bytes = type.getNumElements() * elementBytes(type.getElementType());
    if (bytes <= plan::kSmallBufferBytes)
      return simd::allocateOnStack(w, type.getElementType(), type.getNumElements());
    Lanes pointer =
        w.wrap(LLVM::GEPOp::create(w, scratch.value().getType(), w.getI8Type(), scratch.value(),
                                   ValueRange(w.i64(scratchBytes).value())));
    // The extra line keeps equal positions of equal buffers out of one cache set.
    scratchBytes +=
        static_cast<int64_t>(llvm::alignTo(bytes, PLAIT_BUFFER_ALIGNMENT)) + PLAIT_BUFFER_ALIGNMENT;
    return pointer;
  }

  /// A call gets a range of tasks, and each task an equal share of the iterations.
  void lowerParallel(tile::ParallelOp op) {
    auto boundary = [&](Lanes task) {
      return divideUnsigned(task * w.wrap(op.getCount()) + (tasks - 1), w.i64(tasks)).value();
    };
    Value begin = boundary(f.argument(1)), end = boundary(f.argument(2));
    auto loop = scf::ForOp::create(w, begin, end, w.i64(1).value());
    loop.getRegion().takeBody(op.getRegion());
    w.setInsertionPointToEnd(loop.getBody());
    scf::YieldOp::create(w);
  }

  void lowerIndex(Value index) {
    accesses.note(index);
    auto isNumeric = std::not_fn(isSymbolic);
    if (llvm::any_of(index.getUses(), isNumeric))
      index.replaceUsesWithIf(accesses.computeIndex(index).value(), isNumeric);
  }

  void lower(Operation *op) {
    auto bufferOf = [&](Value pointer) { return buffers.lookup(pointer); };
    if (tile::isIndexOp(op)) {
      lowerIndex(op->getResult(0));
    } else if (auto load = dyn_cast<tile::LoadOp>(op)) {
      load.replaceAllUsesWith(accesses.load(load, bufferOf(op->getOperand(0))).value());
    } else if (auto store = dyn_cast<tile::StoreOp>(op)) {
      accesses.store(store, bufferOf(op->getOperand(1)));
    } else if (auto ask = dyn_cast<tile::PrefetchOp>(op)) {
      Lanes first = bufferOf(op->getOperand(0)).at(w.wrap(ask.getPosition()));
      simd::prefetch(simd::advance(first, w.getI8Type(), w.wrap(ask.getSkip())), ask.getFar());
    } else if (auto call = dyn_cast<tile::MicrokernelOp>(op)) {
      lowerMicrokernel(w, call, *simd::MicrokernelKind::named(call.getKind()), bufferOf);
    } else if (auto alloc = dyn_cast<tile::AllocOp>(op)) {
      replaceBuffer(alloc, allocate(alloc.getType()));
    } else if (auto loop = dyn_cast<tile::ParallelOp>(op)) {
      lowerParallel(loop);
    }
  }

  AbiWriter f;
  simd::Writer &w;
  AccessLowering accesses;
  tile::KernelOp kernel;
  Lanes scratch;
  DenseMap<Value, LoweredBuffer> buffers;
  int64_t tasks = 1, scratchBytes = 0;
};

WalkResult checkIsVectorized(Operation *op) {
  if (tile::isBlockOp(op) || isa<tile::TensorOp>(op))
    return emitError(op->getLoc())
           << "cannot lower " << op->getName() << "; run plait-vectorize first";
  if (auto call = dyn_cast<tile::MicrokernelOp>(op);
      call && !simd::MicrokernelKind::named(call.getKind()))
    return emitError(op->getLoc()) << "there is no microkernel named '" << call.getKind() << "'";
  return WalkResult::advance();
}

struct LowerToLLVM : impl::LowerToLLVMBase<LowerToLLVM> {
  using LowerToLLVMBase::LowerToLLVMBase;

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, /*threads=*/1);
    if (failed(target))
      return signalPassFailure();
    for (auto kernel : llvm::to_vector(getOperation().getOps<tile::KernelOp>())) {
      if (kernel.walk(checkIsVectorized).wasInterrupted())
        return signalPassFailure();
      KernelLowering(kernel, *target).lower();
      kernel.erase();
    }
  }
};

} // namespace
} // namespace mlir::plait
