// Packs a product's rhs once: now if it is a constant, or else ahead of a loop that does not change
// it. The product gets a view of the packed tensor, which access analysis finds to be panels.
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

/// The panels of a constant matrix, whose dimension `depthDim` is contracted.
Value packNow(GraphBuilder &b, ConstantOp constant, int64_t depthDim, int64_t width) {
  int64_t depth = shapeOf(constant)[depthDim], columns = shapeOf(constant)[1 - depthDim];
  int64_t bytes = elementBytes(elementOf(constant));
  auto type = typeOf(constant).clone({llvm::divideCeilSigned(columns, width), depth, width});
  ArrayRef<char> from = constant.getElements().getRawData();
  std::vector<char> to(bytesOf(type));
  for (int64_t first = 0; first < columns; first += width)
    for (int64_t step : llvm::seq(depth))
      for (int64_t column : llvm::seq(first, std::min(first + width, columns))) {
        int64_t source = depthDim == 0 ? step * columns + column : column * depth + step;
        std::memcpy(&to[(first * depth + step * width + column - first) * bytes],
                    &from[source * bytes], bytes);
      }
  return ConstantOp::create(b, DenseElementsAttr::getFromRawBuffer(type, to));
}

/// The same for any `matrix` of depth x columns, as a stage.
Value packInAStage(GraphBuilder &b, Value matrix, int64_t width) {
  int64_t depth = shapeOf(matrix)[0], columns = shapeOf(matrix)[1];
  int64_t panels = llvm::divideCeilSigned(columns, width);
  matrix = b.padDim(matrix, b.constant(elementOf(matrix), 0), 1, 0, panels * width - columns);
  Value packed = b.transpose(b.reshape(matrix, {depth, panels, width}), {1, 0, 2});
  packed.getDefiningOp()->setAttr(plan::kStageAttr, b.getUnitAttr());
  return packed;
}

bool gainsFromPanels(const GemmShape &gemm, const simd::Cpu &cpu) {
  // A second copy of the weights must be worth its memory.
  constexpr double kLeastGain = 1.02;
  CostModel model(cpu);
  return kLeastGain * model.packedGemmSeconds(gemm, /*isPrepacked=*/true) <
         std::min(model.packedGemmSeconds(gemm),
                  model.directGemmSeconds(gemm, 2 * CostModel::kStreams));
}

void hoistPacking(DotOp dot, const simd::Cpu &cpu) {
  Value rhs = dot.getRhs();
  auto constant = rhs.getDefiningOp<ConstantOp>();
  bool isConstant =
      constant && rhs.hasOneUse() && rankOf(rhs) == 2 && dot.getRhsContracted().size() == 1;
  WhileOp loop = findInvariantLoop(dot, rhs);
  if ((!loop && !isConstant) || !wantsTiles(dot) ||
      !isa<Float32Type, Float64Type>(elementOf(rhs)) || matchSplat(rhs) ||
      !dot.getRhsBatch().empty())
    return;
  Product product = dot.getProduct();
  int64_t depth = llvm::product_of(product.depth), columns = llvm::product_of(product.columns);
  int64_t bytes = elementBytes(elementOf(rhs)), width = cpu.panelBytes() / bytes;
  if (columns < width ||
      !gainsFromPanels({llvm::product_of(product.rows), columns, depth, bytes, bytes}, cpu))
    return;

  GraphBuilder b(dot);
  b.setInsertionPoint(isConstant ? constant.getOperation() : loop);
  Dims order = concat(dot.getRhsContracted(), dot.getRhsFree());
  Value packed = isConstant
                     ? packNow(b, constant, order[0], width)
                     : packInAStage(b, b.reshape(b.transpose(rhs, order), {depth, columns}), width);
  b.setInsertionPoint(dot);
  Value matrix = b.reshape(b.transpose(packed, {1, 0, 2}), {depth, countOf(packed) / depth});
  Value permuted = b.reshape(b.sliceDim(matrix, 1, 0, columns), pick(shapeOf(rhs), order));
  dot.getRhsMutable().set(b.transpose(permuted, invertPermutation(order)));
  if (isConstant)
    constant.erase();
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
