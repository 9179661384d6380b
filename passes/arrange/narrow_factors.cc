// Moves the conversions of a product's operands into the product.
#include "dialects/plait/builder.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_NARROWFACTORS
#include "passes/passes.h.inc"

namespace {

/// `factor` as it was before its last conversion, with the views since then. Null if there is none.
Value findUnconverted(GraphBuilder &b, Value factor) {
  Operation *op = factor.getDefiningOp();
  if (isa_and_nonnull<ConvertOp>(op))
    return op->getOperand(0);
  Value source = op && op->hasTrait<View>() ? findUnconverted(b, op->getOperand(0)) : Value();
  if (!source)
    return {};
  Operation *view = b.clone(*op);
  view->setOperand(0, source);
  view->getResult(0).setType(typeOf(factor).clone(elementOf(source)));
  return view->getResult(0);
}

void narrowFactors(IsProduct op) {
  Type sums = elementOf(op->getResult(0));
  GraphBuilder b(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value source = elementOf(operand.get()) == sums ? findUnconverted(b, operand.get()) : Value();
    if (source && elementBytes(elementOf(source)) < elementBytes(sums))
      operand.set(source);
  }
}

struct NarrowFactors : impl::NarrowFactorsBase<NarrowFactors> {
  void runOnOperation() override { getOperation().walk(narrowFactors); }
};

} // namespace
} // namespace mlir::plait
