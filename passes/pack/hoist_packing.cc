// Packs a product's rhs once, ahead of a loop that does not change it. The product gets a view of
// the packed tensor, which tiling recognizes as panels that it can read where they lie.
#include "dialects/plait/builder.h"
#include "dialects/plan/plan.h"
#include "passes/fuse/cost.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_HOISTPACKING
#include "passes/passes.h.inc"

namespace {

/// The outermost loop around `op` in which `value` does not change.
WhileOp findInvariantLoop(Operation *op, Value value) {
  WhileOp found;
  for (auto loop = op->getParentOfType<WhileOp>();
       loop && !loop->isAncestor(value.getParentBlock()->getParentOp());
       loop = loop->getParentOfType<WhileOp>())
    found = loop;
  return found;
}

void hoistPacking(DotOp dot, const simd::Cpu &cpu) {
  Value rhs = dot.getRhs();
  WhileOp loop = findInvariantLoop(dot, rhs);
  if (!loop || !wantsTiles(dot) || !isa<Float32Type, Float64Type>(elementOf(rhs)) ||
      matchSplat(rhs) || !dot.getRhsBatch().empty())
    return;
  Product product = dot.getProduct();
  int64_t depth = llvm::product_of(product.depth), columns = llvm::product_of(product.columns);
  int64_t width = cpu.panelBytes() / elementBytes(elementOf(rhs));
  if (llvm::product_of(product.rows) <= kSkinnyRows || columns < width)
    return;

  GraphBuilder b(dot);
  b.setInsertionPoint(loop);
  Dims order(dot.getRhsContracted());
  order.append(dot.getRhsFree());
  int64_t panels = llvm::divideCeilSigned(columns, width);
  Value matrix = b.reshape(b.transpose(rhs, order), {depth, columns});
  matrix = b.padDim(matrix, b.constant(elementOf(rhs), 0), 1, 0, panels * width - columns);
  Value packed = b.transpose(b.reshape(matrix, {depth, panels, width}), {1, 0, 2});
  packed.getDefiningOp()->setAttr(plan::kStageAttr, b.getUnitAttr());

  b.setInsertionPoint(dot);
  matrix = b.reshape(b.transpose(packed, {1, 0, 2}), {depth, panels * width});
  Value permuted = b.reshape(b.sliceDim(matrix, 1, 0, columns), pick(shapeOf(rhs), order));
  dot.getRhsMutable().set(b.transpose(permuted, invertPermutation(order)));
}

struct HoistPacking : impl::HoistPackingBase<HoistPacking> {
  using HoistPackingBase::HoistPackingBase;

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, /*threads=*/1);
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([&](DotOp dot) { hoistPacking(dot, *target); });
  }
};

} // namespace
} // namespace mlir::plait
