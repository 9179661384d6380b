// Packs a product's rhs once: now if it is a constant, ahead of a loop that does not change it, or
// else for all the threads that share the product.
#include "dialects/plait/builder.h"
#include "dialects/plan/plan.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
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

/// Whether threads that share the product's rows would spend much of their time on packing the same
/// blocks of rhs. Those that share its columns pack different ones.
bool gainsFromSharing(const GemmShape &gemm, const simd::Cpu &cpu) {
  constexpr double kLeastGain = 1.1;
  CostModel model(cpu);
  // The tiler cuts the result into blocks that are about four times as high as they are wide.
  double blocks = std::sqrt(static_cast<double>(cpu.threads * gemm.rows) /
                            static_cast<double>(4 * gemm.columns));
  int64_t sharers = std::min<int64_t>(std::llround(blocks), cpu.threads);
  if (sharers < 2)
    return false;
  GemmShape own = gemm;
  own.rows = llvm::divideCeilSigned(gemm.rows, sharers);
  double alone = model.packedGemmSeconds(own), multiplying = model.packedGemmSeconds(own, true);
  double shared =
      multiplying + (alone - multiplying) / static_cast<double>(sharers) +
      cpu.handOverSeconds * static_cast<double>(cpu.threads) / static_cast<double>(sharers);
  return kLeastGain * shared < alone;
}

bool isPacked(Value x) {
  while (x.getDefiningOp() && x.getDefiningOp()->hasTrait<View>() && !x.getDefiningOp<UnpackOp>())
    x = x.getDefiningOp()->getOperand(0);
  return x.getDefiningOp<UnpackOp>();
}

void hoistPacking(DotOp dot, const simd::Cpu &cpu) {
  Value rhs = dot.getRhs();
  auto constant = rhs.getDefiningOp<ConstantOp>();
  bool isConstant =
      constant && rhs.hasOneUse() && rankOf(rhs) == 2 && dot.getRhsContracted().size() == 1;
  WhileOp loop = findInvariantLoop(dot, rhs);
  if (!wantsTiles(dot) || !isa<Float32Type, Float64Type>(elementOf(rhs)) ||
      elementOf(rhs) != elementOf(dot) || matchSplat(rhs) || isPacked(rhs) ||
      !dot.getRhsBatch().empty())
    return;
  Product product = dot.getProduct();
  int64_t depth = llvm::product_of(product.depth), columns = llvm::product_of(product.columns);
  int64_t bytes = elementBytes(elementOf(rhs)), width = cpu.panelBytes() / bytes;
  GemmShape gemm{llvm::product_of(product.rows), columns, depth, bytes, bytes};
  if (columns < width || !CostModel(cpu).gainsFromPanels(gemm) ||
      (!loop && !isConstant && !gainsFromSharing(gemm, cpu)))
    return;

  GraphBuilder b(dot);
  Dims order = concat(dot.getRhsContracted(), dot.getRhsFree());
  Value panels;
  if (isConstant) {
    b.setInsertionPoint(constant);
    Type type = typeOf(rhs).clone({llvm::divideCeilSigned(columns, width), depth, width});
    panels = plan::PackedConstantOp::create(b, type, constant.getValue(), order[0]);
  } else {
    b.setInsertionPoint(loop ? loop.getOperation() : dot);
    panels = PackOp::create(b, b.reshape(b.transpose(rhs, order), {depth, columns}), width);
    panels.getDefiningOp()->setAttr(plan::kStageAttr, b.getUnitAttr());
  }
  b.setInsertionPoint(dot);
  Value permuted = b.reshape(UnpackOp::create(b, panels, columns), pick(shapeOf(rhs), order));
  dot.getRhsMutable().set(b.transpose(permuted, invertPermutation(order)));
  if (isConstant)
    constant.erase();
}

struct HoistPacking : impl::HoistPackingBase<HoistPacking> {
  using HoistPackingBase::HoistPackingBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, threads);
    if (failed(target))
      return signalPassFailure();
    getOperation().walk([&](DotOp dot) { hoistPacking(dot, *target); });
  }
};

} // namespace
} // namespace mlir::plait
