// Turns (a @ b).T into b.T @ a.T, which differentiation makes often. Packing reads either layout of
// an operand, while a transposed result is a pass over memory and cuts off the epilogue.
#include "dialects/plait/builder.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_SWAPDOTS
#include "passes/passes.h.inc"

namespace {

void swapOperands(TransposeOp transpose) {
  // Scaling and the like may stand between the two.
  SmallVector<Operation *> between;
  Value source = transpose.getOperand();
  while (source.hasOneUse() && source.getDefiningOp() &&
         source.getDefiningOp()->hasTrait<Pointwise>()) {
    between.push_back(source.getDefiningOp());
    auto varying = llvm::filter_to_vector(between.back()->getOperands(),
                                          [](Value x) { return !matchSplat(x); });
    if (varying.size() != 1)
      return;
    source = varying[0];
  }
  auto dot = source.getDefiningOp<DotOp>();
  if (!dot || !dot->hasOneUse())
    return;
  int64_t batch = std::ssize(dot.getLhsBatch()), rows = std::ssize(dot.getLhsFree()),
          rank = rankOf(dot);
  // It pays if the last dimension, along which results are written, comes from lhs.
  int64_t last = transpose.getDims().back();
  if (last < batch || last >= batch + rows || batch + rows == rank)
    return;
  convertFactors(dot);
  GraphBuilder b(dot);
  Value swapped = DotOp::create(b, dot.getRhs(), dot.getLhs(), dot.getRhsBatch(), dot.getLhsBatch(),
                                dot.getRhsContracted(), dot.getLhsContracted());
  Dims order = llvm::map_to_vector(transpose.getDims(), [&](int64_t dim) {
    return dim < batch ? dim : dim < batch + rows ? dim + rank - batch - rows : dim - rows;
  });
  Value result = b.transpose(swapped, order);
  for (Operation *op : llvm::reverse(between)) {
    Operation *moved = b.clone(*op);
    b.setInsertionPoint(moved);
    for (OpOperand &operand : moved->getOpOperands()) {
      TypedAttr splat = matchSplat(operand.get());
      operand.set(splat ? b.splat(splat, shapeOf(result)) : result);
    }
    b.setInsertionPointAfter(moved);
    moved->getResult(0).setType(typeOf(result).clone(elementOf(moved->getResult(0))));
    result = moved->getResult(0);
  }
  transpose.replaceAllUsesWith(result);
  transpose.erase();
  llvm::for_each(between, [](Operation *op) { op->erase(); });
  dot.erase();
}

struct SwapDots : impl::SwapDotsBase<SwapDots> {
  void runOnOperation() override { getOperation().walk(swapOperands); }
};

} // namespace
} // namespace mlir::plait
