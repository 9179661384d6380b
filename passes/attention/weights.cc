#include "passes/attention/weights.h"

namespace mlir::plait::attention {
namespace {

constexpr size_t kMaxFactors = 16;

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
    weights.factors.push_back({space.skipViews(x), divides});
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
  auto op = x.value.getDefiningOp<BinaryOp>();
  return op && (op.getKind() == BinaryKind::Mul || op.getKind() == BinaryKind::Div) &&
         add(op.getLhs()) && add(op.getRhs(), op.getKind() == BinaryKind::Div);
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
  return b.binary(divides ? BinaryKind::Div : BinaryKind::Mul, x, b.convert(value, elementOf(x)));
}

std::optional<Weights> Weights::match(const ScoreSpace &space, const Mapped &x) {
  Weights weights;
  if (!addFactors(space, x, /*divides=*/false, weights) || !weights.exponential.value)
    return std::nullopt;
  return weights;
}

} // namespace mlir::plait::attention
