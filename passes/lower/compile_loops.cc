// Turns each loop without collectives into one native function, so that an iteration costs no more
// than its kernels. Small kernels are inlined, and small buffers become local variables.
#include "dialects/plan/plan.h"
#include "dialects/tile/tile.h"
#include "passes/lower/function_writer.h"
#include "passes/passes.h"
#include "plait/abi.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::plait {
#define GEN_PASS_DEF_COMPILELOOPS
#include "passes/passes.h.inc"

namespace {

/// The most ops that one loop takes in by inlining. LLVM's time grows faster than a function does.
constexpr int64_t kInlineBudget = 6000;

using plan::BufferAttr;

class LoopWriter {
public:
  LoopWriter(plan::LoopOp loop, StringRef name, SymbolTable &functions, const simd::Cpu &cpu)
      : f(loop->getParentOfType<plan::ProgramOp>(), name, cpu), w(f.w), functions(functions),
        pointer(simd::pointerType(w.getContext())) {
    bindBuffers(loop);
    writeStep(loop);
    for (auto &[key, variable] : variables)
      if (variable.isLocal && variable.isWritten)
        copy(variable.local, variable.home, variable.bytes);
    f.function()->setAttr(plan::kTasksAttr, w.getI64IntegerAttr(1));
  }

  ArrayAttr buffers() {
    return w.getArrayAttr(llvm::map_to_vector(
        variables, [](auto &entry) -> Attribute { return entry.second.buffer; }));
  }

private:
  struct Variable {
    BufferAttr buffer;
    int64_t bytes = 0;
    bool isWritten = false, isLocal = false, swaps = false;
    /// Where the runtime has it, and if it is local, its copy; if it swaps, a cell with its
    /// address.
    Lanes home, local;
  };

  Variable &variableOf(BufferAttr buffer) {
    return variables[{static_cast<int>(buffer.getSpace()), buffer.getPosition()}];
  }

  void bindBuffers(plan::LoopOp loop) {
    loop.walk([&](Operation *step) {
      for (NamedAttribute attribute : step->getAttrDictionary())
        attribute.getValue().walk([&](BufferAttr buffer) {
          Variable &variable = variableOf(buffer);
          variable.buffer = buffer;
          variable.bytes = std::max(variable.bytes, bytesOf(buffer.getTensor()));
          variable.isWritten |= attribute.getName() == "outputs" || attribute.getName() == "to";
          variable.swaps |= isa<plan::CopyOp>(step) && cast<plan::CopyOp>(step).getMaySwap();
        });
    });
    int64_t number = 0;
    for (auto &[key, variable] : variables) {
      variable.home = f.buffer(number++);
      variable.isLocal = variable.bytes <= plan::kSmallBufferBytes;
      if (variable.isLocal) {
        variable.local = simd::allocateOnStack(w, w.getI8Type(), variable.bytes);
        copy(variable.home, variable.local, variable.bytes);
      } else if (variable.swaps) {
        variable.local = simd::allocateOnStack(w, pointer, 1);
        simd::storeAt(variable.local, variable.home);
      }
    }
  }

  Lanes addressOf(BufferAttr buffer) {
    Variable &variable = variableOf(buffer);
    if (variable.isLocal)
      return variable.local;
    return variable.swaps ? simd::loadAt(variable.local, pointer) : variable.home;
  }

  void copy(Lanes from, Lanes to, int64_t bytes) {
    LLVM::MemcpyOp::create(w, to.value(), from.value(), w.i64(bytes).value(), /*isVolatile=*/false);
  }

  void swap(plan::CopyOp op) {
    Lanes from = addressOf(op.getFrom()), to = addressOf(op.getTo());
    simd::storeAt(variableOf(op.getFrom()).local, to);
    simd::storeAt(variableOf(op.getTo()).local, from);
  }

  template <typename StepOp>
  Lanes listBuffers(StepOp op) {
    int64_t count = 0;
    Lanes list =
        simd::allocateOnStack(w, pointer, std::ssize(op.getInputs()) + std::ssize(op.getOutputs()));
    for (Attribute buffer :
         llvm::concat<const Attribute>(op.getInputs().getValue(), op.getOutputs().getValue()))
      simd::storeAt(simd::advance(list, pointer, w.i64(count++)),
                    addressOf(cast<BufferAttr>(buffer)));
    return list;
  }

  void callWorker(size_t field, ArrayRef<Lanes> arguments) {
    SmallVector<Value> operands{f.workerField(field).value(), f.worker().value()};
    for (Lanes argument : arguments)
      operands.push_back(argument.value());
    auto type =
        LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(w.getContext()),
                                    llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
    LLVM::CallOp::create(w, type, operands);
  }

  void writeLaunch(plan::LaunchOp op) {
    auto kernel = functions.lookup<LLVM::LLVMFuncOp>(op.getKernel());
    int64_t tasks = kernel->getAttrOfType<IntegerAttr>(plan::kTasksAttr).getInt();
    Lanes list = listBuffers(op);
    if (tasks > 1)
      return callWorker(offsetof(PlaitWorker, parallelFor),
                        {w.wrap(LLVM::AddressOfOp::create(w, kernel)), list, w.i64(tasks)});
    auto call = LLVM::CallOp::create(
        w, kernel,
        ValueRange{list.value(), w.i64(0).value(), w.i64(1).value(), f.worker().value()});
    int64_t size = 0;
    kernel.walk([&](Operation *) { ++size; });
    if (!kernel.isExternal() && inlined + size <= kInlineBudget) {
      inlined += size;
      call.setAlwaysInline(true);
    }
  }

  Lanes isCancelled() {
    auto flag = LLVM::LoadOp::create(w, w.getI32Type(),
                                     f.workerField(offsetof(PlaitWorker, cancelled)).value(), 4);
    flag.setOrdering(LLVM::AtomicOrdering::monotonic);
    return w.wrap(flag) != 0;
  }

  void writeLoop(plan::LoopOp op) {
    SmallVector<SmallVector<plan::CopyOp>> chains;
    DenseMap<Variable *, size_t> chainEndingIn;
    for (plan::CopyOp step : op.getRegion(1).getOps<plan::CopyOp>()) {
      if (!step.getMaySwap())
        continue;
      size_t number = chainEndingIn.lookup_or(&variableOf(step.getTo()), chains.size());
      chains.resize(std::max(chains.size(), number + 1));
      chains[number].push_back(step);
      chainEndingIn[&variableOf(step.getFrom())] = number;
    }
    auto homes =
        llvm::map_to_vector(chains, [&](auto &chain) { return addressOf(chain.front().getTo()); });
    w.loopWhile(
        {},
        [&](ArrayRef<Lanes>) {
          writeSteps(op.getCondition());
          return convert(simd::loadAt(addressOf(op.getFlag()), w.getI8Type()), w.getI1Type()) &
                 ~isCancelled();
        },
        [&](ArrayRef<Lanes>) {
          writeSteps(op.getRegion(1));
          return LanesList();
        });
    for (auto [chain, home] : llvm::zip_equal(chains, homes))
      rotateBack(chain, home);
  }

  /// Each trip moves the buffers of a chain of swaps on by one place. This moves them further, with
  /// their contents, until the first is at `home` again.
  void rotateBack(MutableArrayRef<plan::CopyOp> chain, Lanes home) {
    w.loopWhile(
        {}, [&](ArrayRef<Lanes>) { return addressOf(chain.front().getTo()) != home; },
        [&](ArrayRef<Lanes>) {
          for (plan::CopyOp step : llvm::reverse(chain))
            copy(addressOf(step.getTo()), addressOf(step.getFrom()),
                 bytesOf(step.getTo().getTensor()));
          for (plan::CopyOp step : chain)
            swap(step);
          return LanesList();
        });
  }

  void writeBranches(Lanes selector, MutableArrayRef<Region> branches, int64_t first) {
    if (branches.size() == 1)
      return writeSteps(branches[0]);
    int64_t half = std::ssize(branches) / 2;
    auto side = [&](MutableArrayRef<Region> part, int64_t start) {
      writeBranches(selector, part, start);
      return LanesList();
    };
    w.branch(
        lessUnsigned(selector, selector.constant(first + half)),
        [&] { return side(branches.take_front(half), first); },
        [&] { return side(branches.drop_front(half), first + half); });
  }

  void writeStep(Operation *step) {
    llvm::TypeSwitch<Operation *>(step)
        .Case([&](plan::LaunchOp op) { writeLaunch(op); })
        .Case([&](plan::LoopOp op) { writeLoop(op); })
        .Case([&](plan::SwitchOp op) {
          writeBranches(simd::loadAt(addressOf(op.getSelector()), w.getI32Type()), op.getBranches(),
                        0);
        })
        .Case([&](plan::InvokeOp op) {
          callWorker(offsetof(PlaitWorker, callRoutine),
                     {w.i64(op.getRoutineAttr().getInt()), listBuffers(op)});
        })
        .Case([&](plan::CopyOp op) {
          if (op.getMaySwap())
            return swap(op);
          copy(addressOf(op.getFrom()), addressOf(op.getTo()), bytesOf(op.getTo().getTensor()));
        });
  }

  void writeSteps(Region &region) {
    for (Operation &step : region.front())
      writeStep(&step);
  }

  AbiWriter f;
  simd::Writer &w;
  SymbolTable &functions;
  Type pointer;
  llvm::MapVector<std::pair<int, int64_t>, Variable> variables;
  int64_t inlined = 0;
};

struct CompileLoops : impl::CompileLoopsBase<CompileLoops> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    for (Operation &op : getOperation().getOps())
      if (isa<plan::KernelOp, tile::KernelOp>(op)) {
        emitError(op.getLoc(), "this kernel has no code; run plait-lower-to-llvm first");
        return signalPassFailure();
      }
    auto loops = plan::findNativeLoops(getOperation());
    if (loops.empty())
      return;
    SymbolTable functions(getOperation());
    simd::Cpu anyCpu; // Only scalar code is written here.
    for (auto [name, loop] : loops) {
      ArrayAttr buffers = LoopWriter(loop, name, functions, anyCpu).buffers();
      OpBuilder builder(loop);
      plan::LaunchOp::create(builder, loop.getLoc(), name, builder.getArrayAttr({}), buffers);
      loop.erase();
    }
  }
};

} // namespace
} // namespace mlir::plait
