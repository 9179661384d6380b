// Turns each plan.kernel into a tile.kernel: buffers, loops over blocks, and block ops.
#include "dialects/plan/attention.h"
#include "passes/passes.h"
#include "passes/tile/stage_tilers.h"

#include "mlir/IR/IRMapping.h"

#include <numeric>

namespace mlir::plait {
#define GEN_PASS_DEF_TILEKERNELS
#include "passes/passes.h.inc"

Operation *Stage::build(GraphBuilder &b, Value product) const {
  IRMapping mapping;
  Operation *copy = nullptr;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      if (Value tensor = stored.lookup(operand))
        mapping.map(operand, tensor);
    if (product && op->hasAttr(plan::kTilingAttr)) {
      mapping.map(op->getResult(0), product);
      copy = product.getDefiningOp();
    } else {
      copy = b.clone(*op, mapping);
      copy->removeAttr(plan::kStageAttr);
    }
  }
  return copy;
}

namespace {

tile::KernelOp createKernel(plan::KernelOp kernel, const simd::Cpu &cpu) {
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  Dims readOnly =
      otherDims(kernel.getBody().getNumArguments(), kernel.getOverwritten(), kernel.getInPlace());
  auto tiled = tile::KernelOp::create(b, kernel.getSymName(), countTasks(kernel, cpu), readOnly,
                                      !kernel.getOverwritten().empty());
  Block &body = tiled.getRegion().emplaceBlock();
  for (Value tensor : llvm::concat<Value>(kernel.getBody().getArguments(), kernel.getYielded()))
    body.addArgument(MemRefType::get(countOf(tensor), registerType(elementOf(tensor))), b.getLoc());
  return tiled;
}

void tileStage(KernelBuilder &k, const Stage &stage) {
  GraphBuilder b = k.graph();
  auto isTiled = [](Operation *op) { return op->hasAttr(plan::kTilingAttr); };
  if (const auto *product = llvm::find_if(stage.ops, isTiled); product != stage.ops.end()) {
    Stage operands = stage;
    operands.ops.truncate(product + 1 - stage.ops.begin());
    return tileGemm(k, stage, cast<IsProduct>(operands.build(b)));
  }
  Operation *root = stage.build(b);
  if (plan::isAttention(root))
    return tileAttention(k, stage, root);
  tile::ComputeOp::create(k.w, root->getResults(), stage.places,
                          k.space.emit(stage.span.first).value(), stage.span.count);
}

LanesList loadSizes(KernelBuilder &k, plan::KernelOp kernel, tile::KernelOp tiled) {
  unsigned count = 0;
  for (Operation &op : kernel.getBody().front())
    count = std::max(count, plan::countSizesOf(&op));
  auto inputs = tiled.getBody()->getArguments().take_front(kernel.getBody().getNumArguments());
  return llvm::map_to_vector<2>(inputs.take_back(count), [&](Value buffer) {
    return simd::load(k.space, Memory(k.w.wrap(buffer)), 0);
  });
}

/// The blocks of which some result of the kernel is needed.
plan::Limits neededBlocks(plan::KernelOp kernel) {
  std::optional<plan::Limits> all;
  auto rows = static_cast<int64_t>(kernel.getRows());
  for (Value result : kernel.getYielded()) {
    int64_t count = countOf(result);
    plan::Limits own = plan::getLimits(result.getDefiningOp(), plan::kDemandAttr);
    if (!own.empty())
      own = plan::inBlocks(own, count / rows * static_cast<int64_t>(kernel.getBlockRows()), count);
    all = all ? plan::unite(*all, own) : own;
  }
  return all.value_or(plan::Limits());
}

void tileKernel(plan::KernelOp kernel, const simd::Cpu &cpu) {
  tile::KernelOp tiled = createKernel(kernel, cpu);
  simd::Writer w(tiled.getBody(), kernel.getLoc(), cpu);
  KernelBuilder k(w, tiled);
  DenseMap<Value, Value> stored, outputs;
  for (auto [tensor, buffer] :
       llvm::zip_equal(llvm::concat<Value>(kernel.getBody().getArguments(), kernel.getYielded()),
                       tiled.getBody()->getArguments()))
    (isa<BlockArgument>(tensor) ? stored : outputs)[tensor] =
        k.tensorIn(Memory(w.wrap(buffer)), tensor.getType());

  Limiter limiter(k, loadSizes(k, kernel, tiled));
  SmallVector<Operation *> roots = kernel.getStages();
  auto rows = static_cast<int64_t>(kernel.getRows()),
       blockRows = static_cast<int64_t>(kernel.getBlockRows());
  auto tileBlock = [&](const IndexExpr &block) {
    // A ragged last block steps back, and computes some rows again to the same values.
    int64_t unit = std::gcd(rows, blockRows);
    IndexExpr firstRow =
        unit == blockRows
            ? block * blockRows
            : k.space.clamp(block * (blockRows / unit), 0, (rows - blockRows) / unit) * unit;
    for (Operation *root : roots) {
      int64_t rowSize = countOf(root->getResult(0)) / rows;
      Stage stage{plan::collectStage(root), stored, {}, {firstRow * rowSize, blockRows * rowSize},
                  unit != blockRows,        limiter};
      for (Value result : root->getResults())
        stage.places.push_back(
            outputs.contains(result)
                ? outputs[result]
                : k.tensorIn(k.scratch(registerType(elementOf(result)), stage.span.count),
                             result.getType(), stage.span.first * -1));
      if (stage.span.count > 0)
        tileStage(k, stage);
      for (auto [result, place] : llvm::zip_equal(root->getResults(), stage.places))
        stored[result] = place;
    }
  };
  // One stage shares out its own loops. Several must stay together.
  if (roots.size() == 1 && rows == blockRows)
    tileBlock(0);
  else
    limiter.forUnits(llvm::divideCeilSigned(rows, blockRows), neededBlocks(kernel), tileBlock);
  eraseUnused(tiled);
}

struct TileKernels : impl::TileKernelsBase<TileKernels> {
  using TileKernelsBase::TileKernelsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tile::TileDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, threads);
    if (failed(target))
      return signalPassFailure();
    for (auto kernel : llvm::to_vector(getOperation().getOps<plan::KernelOp>())) {
      for (Operation &op : kernel.getBody().front())
        if (op.hasAttrOfType<UnitAttr>(plan::kTilingAttr)) {
          emitError(op.getLoc(), "this product has no tiling; run plait-tile-products first");
          return signalPassFailure();
        }
      tileKernel(kernel, *target);
      kernel.erase();
    }
  }
};

} // namespace
} // namespace mlir::plait
