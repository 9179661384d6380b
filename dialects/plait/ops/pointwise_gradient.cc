// Gradients of the ops that work on each element alone.
#include "dialects/autodiff/rules.h"

#include <numbers>

namespace mlir::plait::autodiff {
namespace {

/// `g` times the derivative of y = kind(x), or null where that is zero.
Value emitDerivative(Backward &b, UnaryKind kind, Value x, Value y, Value g) {
  auto c = [&](double value) { return b.constantLike(x, value); };
  switch (kind) {
    // clang-format off
  case UnaryKind::Neg: return b.unary(UnaryKind::Neg, g);
  case UnaryKind::Abs: return b.mul(g, b.unary(UnaryKind::Sign, x));
  case UnaryKind::Sqrt: return b.div(g, b.add(y, y));
  case UnaryKind::Rsqrt: return b.mul(b.mul(g, c(-0.5)), b.div(y, x));
  case UnaryKind::Cbrt: return b.div(g, b.mul(b.mul(y, y), c(3)));
  case UnaryKind::Exp: return b.mul(g, y);
  case UnaryKind::Expm1: return b.mul(g, b.add(y, c(1)));
  case UnaryKind::Log: return b.div(g, x);
  case UnaryKind::Log2: return b.div(b.mul(g, c(std::numbers::log2e)), x);
  case UnaryKind::Log10: return b.div(b.mul(g, c(std::numbers::log10e)), x);
  case UnaryKind::Log1p: return b.div(g, b.add(x, c(1)));
  case UnaryKind::Logistic: return b.mul(g, b.mul(y, b.sub(c(1), y)));
  case UnaryKind::Tanh: return b.mul(g, b.sub(c(1), b.mul(y, y)));
  case UnaryKind::Sin: return b.mul(g, b.unary(UnaryKind::Cos, x));
  case UnaryKind::Cos: return b.unary(UnaryKind::Neg, b.mul(g, b.unary(UnaryKind::Sin, x)));
  case UnaryKind::Tan: return b.mul(g, b.add(c(1), b.mul(y, y)));
    // clang-format on
  case UnaryKind::Erf: {
    Value bell = b.unary(UnaryKind::Exp, b.unary(UnaryKind::Neg, b.mul(x, x)));
    return b.mul(g, b.mul(bell, c(2 * std::numbers::inv_sqrtpi)));
  }
  default:
    return {};
  }
}

void unaryGradient(UnaryOp op, Backward &b) {
  if (Value term = emitDerivative(b, op.getKind(), op.getOperand(), op, b.gradientOf(op)))
    b.contribute(op.getOperand(), [&] { return term; });
}

void binaryGradient(BinaryOp op, Backward &b) {
  for (int side : {0, 1})
    b.contribute(op.getOperand(side), [&] {
      return emitPartial(b, op.getKind(), side, op.getLhs(), op.getRhs(), op, b.gradientOf(op));
    });
}

void selectGradient(SelectOp op, Backward &b) {
  Value g = b.gradientOf(op), condition = op.getCondition();
  b.contribute(op.getOnTrue(), [&] { return b.masked(condition, g); });
  b.contribute(op.getOnFalse(), [&] { return b.select(condition, b.zerosLike(g), g); });
}

void convertGradient(ConvertOp op, Backward &b) {
  Value x = op.getOperand();
  b.contribute(x, [&] { return b.convert(b.gradientOf(op), elementOf(x)); });
}

void bitcastGradient(BitcastOp op, Backward &b) {
  if (op.getOperand().getType() == op.getType())
    b.contribute(op.getOperand(), [&] { return b.gradientOf(op); });
}

} // namespace

Value emitPartial(Backward &b, BinaryKind kind, int side, Value x, Value y, Value z, Value g) {
  auto c = [&](double value) { return b.constantLike(x, value); };
  auto negate = [&](Value value) { return b.unary(UnaryKind::Neg, value); };
  Value own = side == 0 ? x : y, other = side == 0 ? y : x;
  switch (kind) {
  case BinaryKind::Add:
    return g;
  case BinaryKind::Sub:
    return side == 0 ? g : negate(g);
  case BinaryKind::Mul:
    return b.mul(g, other);
  case BinaryKind::Div:
    return side == 0 ? b.div(g, y) : negate(b.mul(b.div(g, y), z));
  case BinaryKind::Rem:
    return side == 0 ? g : b.mul(g, b.unary(UnaryKind::RoundEven, b.div(b.sub(z, x), y)));
  case BinaryKind::Min:
  case BinaryKind::Max:
    return b.masked(b.compare(Comparison::Eq, own, z),
                    b.select(b.compare(Comparison::Eq, other, z), b.mul(g, c(0.5)), g));
  case BinaryKind::Pow: {
    Value slope = side == 0 ? b.mul(y, b.binary(kind, x, b.sub(y, c(1))))
                            : b.mul(z, b.unary(UnaryKind::Log, x));
    return b.masked(b.compare(Comparison::Ne, other, c(0)), b.mul(g, slope));
  }
  case BinaryKind::Atan2:
    return b.div(b.mul(g, side == 0 ? y : negate(x)), b.add(b.mul(x, x), b.mul(y, y)));
  default:
    llvm_unreachable("the other kinds take no floats");
  }
}

void attachPointwiseRules(MLIRContext &context) {
  attachRules<unaryGradient, binaryGradient, selectGradient, convertGradient, bitcastGradient>(
      context);
}

} // namespace mlir::plait::autodiff
