#include "dialects/autodiff/composites.h"

#include "dialects/autodiff/rules.h"

namespace mlir::plait::autodiff {
namespace {

const Composites &getComposites() {
  static const Composites composites = [] {
    Composites all;
    addFunctionComposites(all);
    addMatrixComposites(all);
    return all;
  }();
  return composites;
}

void compositeGradient(CompositeOp op, Backward &b) {
  getComposites().at(op.getFunction()).differentiate(b, op);
}

} // namespace

LogicalResult CompositeOp::verify() {
  ShapeRule rule(*this);
  auto found = getComposites().find(getFunction());
  if (found == getComposites().end())
    return rule.error("there is no function named \"", getFunction(), "\"");
  auto hasElement = [&](Value x) {
    return isa<Float32Type, Float64Type>(elementOf(x)) && elementOf(x) == elementOf(getOperand(0));
  };
  return success(rule.require(
      getNumOperands() > 0 && getNumResults() > 0 && llvm::all_of(getOperands(), hasElement) &&
          llvm::all_of(getResults(), hasElement) && found->second.fits(*this),
      getFunction(), " does not take and give these types"));
}

void attachCompositeRules(MLIRContext &context) { attachRules<compositeGradient>(context); }

void expandComposite(CompositeOp op) {
  GraphBuilder b(op);
  op->replaceAllUsesWith(decompose::partsOf(getComposites().at(op.getFunction()).expand(b, op)));
  op.erase();
}

Tensors tensorsOf(ValueRange values, bool areComplex) {
  Tensors tensors;
  for (size_t i = 0; i < values.size(); i += areComplex ? 2 : 1)
    tensors.emplace_back(values[i], areComplex ? values[i + 1] : Value());
  return tensors;
}

Tensor gradientOf(Backward &b, Tensor x) {
  return x.map([&](Value part) { return b.gradientOf(part); });
}

bool hasGradient(const Backward &b, Tensor x) { return b.hasGradient(x.re) || b.hasGradient(x.im); }

void contribute(Backward &b, Tensor x, function_ref<Tensor()> term) {
  if (!b.wants(x.re) && !(x.im && b.wants(x.im)))
    return;
  Tensor gradient = term();
  b.contribute(x.re, [&] { return gradient.re; });
  if (x.im && gradient.im)
    b.contribute(x.im, [&] { return gradient.im; });
}

} // namespace mlir::plait::autodiff
