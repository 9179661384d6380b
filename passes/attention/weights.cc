#include "passes/attention/weights.h"

namespace mlir::plait::attention {
namespace {

constexpr size_t kMaxFactors = 16;

bool isZero(Value x) {
  auto number = dyn_cast_or_null<FloatAttr>(matchSplat(x));
  return number && number.getValue().isZero();
}

bool addExponential(const ScoreSpace &space, const Mapped &x, Weights &weights) {
  Mapped exponent = space.skipViews({x.value.getDefiningOp()->getOperand(0), x.axes});
  auto difference = exponent.value.getDefiningOp<BinaryOp>();
  if (weights.exponential.value || !difference || difference.getKind() != BinaryKind::Sub)
    return false;
  weights.exponential = x;
  weights.scores = space.skipViews({difference.getLhs(), exponent.axes});
  weights.shift = space.skipViews({difference.getRhs(), exponent.axes});
  return !weights.shift.has(space.keyAxis);
}

bool addFactors(const ScoreSpace &space, Mapped x, bool divides, Weights &weights) {
  if (!space.contains(x.value)) {
    weights.factors.push_back({space.skipViews(x), divides ? Factor::Over : Factor::Times});
    return weights.factors.size() <= kMaxFactors;
  }
  if (divides)
    return false;
  x = skipRounding(space, x);
  if (const ScoreProduct *product = space.productOf(x.value)) {
    weights.products.push_back(product);
    return weights.products.size() <= kMaxFactors;
  }
  auto add = [&](Value operand, bool isDivisor = false) {
    return addFactors(space, {operand, x.axes}, isDivisor, weights);
  };
  if (auto op = x.value.getDefiningOp<UnaryOp>()) {
    if (op.getKind() == UnaryKind::Exp)
      return addExponential(space, x, weights);
    weights.isNegated = !weights.isNegated;
    return op.getKind() == UnaryKind::Neg && add(op.getOperand());
  }
  if (auto op = x.value.getDefiningOp<BinaryOp>())
    return (op.getKind() == BinaryKind::Mul || op.getKind() == BinaryKind::Div) &&
           add(op.getLhs()) && add(op.getRhs(), op.getKind() == BinaryKind::Div);
  auto op = x.value.getDefiningOp<SelectOp>();
  if (!op || space.contains(op.getCondition()))
    return false;
  bool keeps = isZero(op.getOnFalse());
  weights.factors.push_back(
      {space.skipViews({op.getCondition(), x.axes}), keeps ? Factor::KeepIf : Factor::DropIf});
  return keeps ? add(op.getOnTrue()) : isZero(op.getOnTrue()) && add(op.getOnFalse());
}

} // namespace

Mapped skipRounding(const ScoreSpace &space, Mapped x) {
  auto isFine = [](Value value) {
    return isa<FloatType>(elementOf(value)) && elementOf(value).getIntOrFloatBitWidth() >= 16;
  };
  for (;;) {
    x = space.skipViews(x);
    auto convert = x.value.getDefiningOp<ConvertOp>();
    if (!convert || !isFine(convert) || !isFine(convert.getOperand()))
      return x;
    x.value = convert.getOperand();
  }
}

Value Factor::apply(GraphBuilder &b, Value x, Value value) const {
  if (kind == Times || kind == Over)
    return b.binary(kind == Times ? BinaryKind::Mul : BinaryKind::Div, x,
                    b.convert(value, elementOf(x)));
  Value zero = b.constantLike(x, 0);
  return kind == KeepIf ? b.select(value, x, zero) : b.select(value, zero, x);
}

std::optional<Weights> Weights::match(const ScoreSpace &space, const Mapped &x) {
  Weights weights;
  if (!addFactors(space, x, /*divides=*/false, weights) || !weights.exponential.value)
    return std::nullopt;
  return weights;
}

} // namespace mlir::plait::attention
