#include "passes/tile/kernel_writer.h"

#include "passes/fuse/cost.h"
#include "plait/abi.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/SaveAndRestore.h"

#include <map>

namespace mlir::plait {
namespace {

/// More tiles than threads let a thread that is ahead help one that is behind.
constexpr int64_t kTilesPerThread = 8;

Block *createFunction(Operation *before, StringRef name, ArrayRef<Type> arguments) {
  OpBuilder builder(before);
  auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(before->getContext()), arguments);
  auto function = LLVM::LLVMFuncOp::create(builder, before->getLoc(), name, type);
  function.setNoUnwind(true);
  return function.addEntryBlock(builder);
}

SmallVector<Type> abiArguments(MLIRContext *context) {
  Type pointer = simd::pointerType(context), i64 = IntegerType::get(context, 64);
  return {pointer, i64, i64, pointer};
}

int64_t registerCount(Type type, int64_t lanes) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? llvm::divideCeilSigned(vector.getNumElements(), lanes) : 1;
}

int64_t tilesForWork(double work, const simd::Cpu &cpu) {
  if (cpu.threads == 1 || work < kParallelWork)
    return 1;
  auto wanted = static_cast<int64_t>(std::min(2 * work / kParallelWork, 1e9));
  return wanted < cpu.threads
             ? wanted
             : std::clamp(wanted / cpu.threads / 4, int64_t{1}, kTilesPerThread) * cpu.threads;
}

} // namespace

FunctionWriter::FunctionWriter(Operation *before, StringRef name, ArrayRef<Type> arguments,
                               const simd::Cpu &cpu)
    : entry(createFunction(before, name, arguments)), w(entry, before->getLoc(), cpu) {}

FunctionWriter::~FunctionWriter() { LLVM::ReturnOp::create(w, ValueRange()); }

AbiWriter::AbiWriter(Operation *before, StringRef name, const simd::Cpu &cpu)
    : FunctionWriter(before, name, abiArguments(before->getContext()), cpu) {}

Lanes AbiWriter::buffer(int64_t number) {
  Type pointer = simd::pointerType(w.getContext());
  return simd::loadAt(simd::advance(argument(0), pointer, w.i64(number)), pointer);
}

Lanes AbiWriter::workerField(size_t offset) {
  return simd::loadAt(simd::advance(worker(), w.getI8Type(), w.i64(static_cast<int64_t>(offset))),
                      simd::pointerType(w.getContext()));
}

FailureOr<simd::Cpu> describeCpu(Operation *op, StringRef name, int64_t threads) {
  llvm::Expected<simd::Cpu> cpu = simd::Cpu::named(name, threads);
  if (!cpu)
    return emitError(op->getLoc(), llvm::toString(cpu.takeError()));
  return *cpu;
}

KernelWriter::KernelWriter(plan::KernelOp kernel, const simd::Cpu &cpu)
    : AbiWriter(kernel, kernel.getSymName(), cpu), space(w), emitter(space, w), kernel(kernel),
      scratchBase(workerField(offsetof(PlaitWorker, scratch))),
      overwrites(!kernel.getOverwritten().empty()) {
  int64_t next = 0;
  auto nextMemory = [&](Value tensor, bool isReadOnly) {
    return Memory{buffer(next++), registerType(elementOf(tensor)), countOf(tensor), isReadOnly};
  };
  for (Value argument : kernel.getBody().getArguments()) {
    bool isWritten = llvm::is_contained(kernel.getOverwritten(), next) ||
                     llvm::is_contained(kernel.getInPlace(), next);
    emitter.bind(argument, nextMemory(argument, !isWritten));
  }
  for (Value result : kernel.getYielded())
    places[result] = {nextMemory(result, false)};
  double work = 0;
  for (Operation *stage : kernel.getStages())
    work += stageWork(plan::collectStage(stage));
  tiles = tilesForWork(work, cpu);
}

KernelWriter::~KernelWriter() {
  for (Operation *trial : llvm::reverse(trials))
    trial->erase();
  function()->setAttr(plan::kTilesAttr, w.getI64IntegerAttr(usedTiles));
  function()->setAttr(plan::kScratchAttr, w.getI64IntegerAttr(scratchBytes));
}

int64_t KernelWriter::lanesFor(Type element) const {
  return cpu().vectorBytes / elementBytes(arithmeticType(element));
}

int64_t KernelWriter::lanesFor(ArrayRef<Operation *> stage) const {
  std::map<int64_t, double> work;
  for (Operation *op : stage) {
    int64_t lanes = cpu().vectorBytes / 2;
    for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
      if (rankOf(tensor) > 0)
        lanes = std::min(lanes, lanesFor(elementOf(tensor)));
    work[lanes] += elementCost(op) + (op == stage.back() ? 1 : 0);
  }
  // Wider types then take several registers, so they must be a small part.
  double total = llvm::sum_of(llvm::make_second_range(work)), wider = 0;
  return llvm::find_if(work, [&](auto entry) { return (wider += entry.second) >= total / 4; })
      ->first;
}

void KernelWriter::forUnits(int64_t count, function_ref<void(IndexExpr)> body) {
  if (parallelTiles() == 1)
    return space.loop(count, body);
  // The first use fixes the number of tiles, so that none of them is empty.
  if (usedTiles == 1 && count > 1)
    tiles = usedTiles = std::min(tiles, count);
  llvm::SaveAndRestore shared(isShared, true);
  auto boundary = [&](Lanes tile) {
    return divideUnsigned(tile * count + (tiles - 1), w.i64(tiles));
  };
  w.loop(boundary(argument(1)), boundary(argument(2)), 1,
         [&](Lanes unit) { body(space.variable(unit, 0, count - 1)); });
}

Memory KernelWriter::scratch(Type element, int64_t count) {
  int64_t bytes = count * elementBytes(element);
  if (bytes <= plan::kSmallBufferBytes)
    return {simd::allocateOnStack(w, element, count), element, count};
  Lanes pointer = simd::advance(scratchBase, w.getI8Type(), w.i64(scratchBytes));
  // The extra line keeps equal positions of equal buffers out of one cache set.
  scratchBytes +=
      static_cast<int64_t>(llvm::alignTo(bytes, PLAIT_BUFFER_ALIGNMENT)) + PLAIT_BUFFER_ALIGNMENT;
  return {pointer, element, count};
}

void KernelWriter::forEachStage(function_ref<void(ArrayRef<Operation *>, const Span &)> write) {
  SmallVector<Operation *> stages = kernel.getStages();
  auto blocks = static_cast<int64_t>(kernel.getBlocks());
  auto writeBlock = [&](const IndexExpr &block) {
    for (Operation *root : stages) {
      int64_t count = countOf(root->getResult(0)) / blocks;
      for (Value result : root->getResults())
        if (!places.contains(result))
          places[result] = {scratch(registerType(elementOf(result)), count), block * count};
      if (count > 0)
        write(plan::collectStage(root), {block * count, count});
      for (Value result : root->getResults())
        emitter.bind(result, memoryOf(result), places[result].first);
    }
  };
  // One stage shares out its own loops. Several must stay together.
  if (stages.size() == 1 && blocks == 1)
    writeBlock(0);
  else
    forUnits(blocks, writeBlock);
}

IndexExpr KernelWriter::positionOf(Value result, const Coordinates &coordinates) const {
  return simd::flatten(coordinates, shapeOf(result)) - places.at(result).first;
}

void KernelWriter::store(Value result, const Index &index, Lanes value) {
  simd::store(space, memoryOf(result), positionOf(result, index.coordinates), value);
}

KernelWriter::Trial KernelWriter::attempt(int64_t lanes, function_ref<void()> body) {
  size_t earlier = emitter.accesses().size();
  // The code stays, unreachable from what follows, for as long as the emitter may refer to it.
  w.when(argument(1) < 0, body);
  trials.push_back(&w.getInsertionBlock()->back());
  Trial trial{.loads = llvm::to_vector(emitter.accesses().drop_front(earlier))};
  trials.back()->walk([&](Operation *op) {
    if (op->getNumResults() == 1 && !isa<LLVM::LoadOp, LLVM::InsertElementOp, LLVM::GEPOp>(op))
      trial.cost +=
          isa<VectorType>(op->getResultTypes()[0]) || isa<FloatType>(op->getResultTypes()[0])
              ? registerCount(op->getResultTypes()[0], lanes)
              : 0;
  });
  for (const ElementEmitter::Access &load : trial.loads) {
    int64_t cost = simd::accessCost(load.position, lanes);
    trial.cost += cost;
    trial.isContiguous &= cost <= llvm::divideCeilSigned(load.position.width(), lanes);
  }
  return trial;
}

} // namespace mlir::plait
