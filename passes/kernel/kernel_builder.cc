#include "passes/kernel/kernel_builder.h"

#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"

namespace mlir::plait {

/// More tasks than threads let a thread that is ahead help one that is behind.
constexpr int64_t kTasksPerThread = 8;

GraphBuilder KernelBuilder::graph() const {
  return GraphBuilder(w.getLoc(), w.getInsertionBlock(), w.getInsertionPoint());
}

int64_t KernelBuilder::lanesFor(Type element) const {
  return cpu().vectorBytes / elementBytes(arithmeticType(element));
}

int64_t KernelBuilder::parallelTasks() const {
  bool isShared = w.getInsertionBlock()->getParent()->getParentOfType<tile::ParallelOp>();
  return isShared ? 1 : tile::KernelOp(kernel).getTasksAttr().getInt();
}

void KernelBuilder::forUnits(int64_t count, function_ref<void(IndexExpr)> body) {
  if (parallelTasks() == 1 || count == 0)
    return space.loop(count, body);
  forUnits(w.i64(count), [&](Lanes unit) { body(space.variable(unit, 0, count - 1)); });
}

void KernelBuilder::forUnits(Lanes count, function_ref<void(Lanes)> body) {
  if (parallelTasks() == 1)
    return w.loop(w.i64(0), count, 1, body);
  auto loop = tile::ParallelOp::create(w, count.value());
  OpBuilder::InsertionGuard guard(w);
  body(w.wrap(w.createBlock(&loop.getRegion(), {}, w.getI64Type(), w.getLoc())->getArgument(0)));
}

Value KernelBuilder::tensorIn(const Memory &memory, Type type, const IndexExpr &offset,
                              ArrayRef<int64_t> strides) {
  ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
  Dims rowMajor = llvm::map_to_vector(llvm::seq(shape.size()), [&](size_t dim) {
    return llvm::product_of(shape.drop_front(dim + 1));
  });
  return tile::TensorOp::create(w, type, memory.buffer.value(), space.emit(offset).value(),
                                strides.empty() ? rowMajor : strides);
}

void KernelBuilder::store(Value place, const Coordinates &at, Lanes value) {
  Accesses accesses = analyzeAccesses(space, place, at);
  const Access &target = *accesses.bulk();
  simd::store(space, Memory(w.wrap(target.tensor.getDefiningOp<tile::TensorOp>().getBuffer())),
              target.position, value);
}

void KernelBuilder::prefetch(Value tensor, const Coordinates &at, int64_t ahead) {
  auto first = llvm::map_to_vector<4>(at, [](const IndexExpr &x) { return x.uniformPart(); });
  Accesses accesses = analyzeAccesses(space, tensor, at);
  if (!accesses.bulk())
    return;
  Memory memory(w.wrap(accesses.bulk()->tensor.getDefiningOp<tile::TensorOp>().getBuffer()));
  int64_t bytes = elementBytes(memory.element);
  if (memory.size * bytes <= 2 * cpu().l2Bytes)
    return;
  Address address = addressOf(tensor, first);
  for (int64_t byte = 0; byte < Index{at}.width() * bytes; byte += simd::kCacheLine)
    simd::prefetch(address, w.i64(ahead * bytes + byte), /*isFar=*/false);
}

void eraseUnused(tile::KernelOp kernel) {
  auto sweep = [](auto &self, Block &block) -> void {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
      if (op.getNumRegions() > 0 && !op.hasTrait<OpTrait::IsIsolatedFromAbove>()) {
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            self(self, inner);
      } else if (op.getNumResults() > 0 && op.use_empty() && wouldOpBeTriviallyDead(&op)) {
        op.erase();
      }
    }
  };
  sweep(sweep, *kernel.getBody());
}

void rewriteBlockOps(ModuleOp module, const simd::Cpu &cpu, function_ref<bool(Operation *)> matches,
                     function_ref<void(KernelBuilder &, Operation *)> rewrite) {
  for (auto kernel : module.getOps<tile::KernelOp>()) {
    SmallVector<Operation *> ops;
    kernel.walk([&](Operation *op) {
      if (matches(op))
        ops.push_back(op);
    });
    if (ops.empty())
      continue;
    simd::Writer w(kernel.getBody(), kernel.getLoc(), cpu);
    for (Operation *op : ops) {
      // Each op gets an emitter of its own, since buffers change between ops.
      w.setInsertionPoint(op);
      KernelBuilder k(w, kernel);
      rewrite(k, op);
      op->erase();
    }
    eraseUnused(kernel);
  }
}

int64_t countTasks(plan::KernelOp kernel, const simd::Cpu &cpu) {
  double work = 0;
  for (Operation *stage : kernel.getStages())
    work += stageWork(plan::collectStage(stage));
  auto wanted = static_cast<int64_t>(std::min(CostModel(cpu).countShares(work), 1e9));
  if (cpu.threads == 1 || wanted < 2)
    return 1;
  return wanted < cpu.threads
             ? wanted
             : std::clamp(wanted / cpu.threads / 4, int64_t{1}, kTasksPerThread) * cpu.threads;
}

FailureOr<simd::Cpu> describeCpu(Operation *op, StringRef name, int64_t threads) {
  llvm::Expected<simd::Cpu> cpu = simd::Cpu::named(name, threads);
  if (!cpu)
    return emitError(op->getLoc(), llvm::toString(cpu.takeError()));
  return *cpu;
}

} // namespace mlir::plait
