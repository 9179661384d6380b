#include "passes/tile/intervals.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::plait {
namespace {

// These keep a NaN.
Lanes lesser(Lanes x, Lanes y) { return simd::apply("llvm.minimum", {x, y}); }
Lanes greater(Lanes x, Lanes y) { return simd::apply("llvm.maximum", {x, y}); }

Interval select(Lanes condition, Interval x, Interval y) {
  return {select(condition, x.least, y.least), select(condition, x.greatest, y.greatest)};
}

Interval truncate(Interval x) {
  return {simd::apply("llvm.trunc", x.least), simd::apply("llvm.trunc", x.greatest)};
}

/// For a function that is monotonic in each argument.
Interval ofCorners(Interval x, Interval y, Lanes (*function)(Lanes, Lanes)) {
  Lanes a = function(x.least, y.least), b = function(x.least, y.greatest),
        c = function(x.greatest, y.least), d = function(x.greatest, y.greatest);
  return {lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d))};
}

Interval ofBoolean(Lanes isAlways, Lanes isNever) {
  Type type = isAlways.writer().getF64Type();
  return {convert(isAlways, type, /*isUnsigned=*/true), convert(~isNever, type, true)};
}

} // namespace

double exponentUnderflow(Type element) { return element.isF64() ? -750 : -110; }

Interval IntervalEmitter::between(double least, double greatest) {
  return {w.floating(w.getF64Type(), least), w.floating(w.getF64Type(), greatest)};
}

Interval IntervalEmitter::fit(Interval x, Type element) {
  unsigned bits = element.getIntOrFloatBitWidth();
  if (element.isInteger()) {
    bool isSigned = !element.isUnsignedInteger() && bits > 1;
    double limit = std::ldexp(1.0, static_cast<int>(bits) - (isSigned ? 1 : 0));
    double exact = std::min(limit, 0x1p52), least = isSigned ? -limit : 0;
    return select((x.least >= (isSigned ? -exact : 0)) & (x.greatest < exact), x,
                  between(least, limit - 1));
  }
  if (bits < 16)
    return between(NAN, NAN);
  // Rounding is monotonic, so an end may be rounded as the value is.
  auto round = [&](Lanes end) {
    Lanes wide = element.isF64() ? end : convert(end, w.getF32Type());
    return convert(
        toArithmetic(isNarrowFloat(element) ? fromArithmetic(wide, element) : wide, element),
        w.getF64Type());
  };
  return {round(x.least), round(x.greatest)};
}

Interval IntervalEmitter::ofUnary(UnaryOp op) {
  if (op.getKind() == UnaryKind::Tanh)
    return between(-1, 1);
  if (!llvm::is_contained({UnaryKind::Neg, UnaryKind::Abs, UnaryKind::Exp, UnaryKind::Not},
                          op.getKind()))
    return between(NAN, NAN);
  Interval x = of(op.getOperand());
  switch (op.getKind()) {
  case UnaryKind::Neg:
    return {-x.greatest, -x.least};
  case UnaryKind::Abs:
    return {greater(greater(x.least, -x.greatest), x.least.constant(0)),
            greater(x.greatest, -x.least)};
  case UnaryKind::Exp:
    return select(x.greatest < exponentUnderflow(elementOf(op)), between(0, 0), between(NAN, NAN));
  default:
    return elementOf(op).isInteger(1) ? Interval{1 - x.greatest, 1 - x.least} : between(NAN, NAN);
  }
}

Interval IntervalEmitter::ofBinary(BinaryOp op) {
  using enum BinaryKind;
  BinaryKind kind = op.getKind();
  if (elementOf(op).isInteger(1) && kind != Xor)
    kind = kind == Mul || kind == And || kind == Min ? Min : Max;
  if (!llvm::is_contained({Add, Sub, Mul, Div, Min, Max}, kind))
    return between(NAN, NAN);
  Interval x = of(op.getLhs()), y = of(op.getRhs());
  switch (kind) {
  case Add:
    return {x.least + y.least, x.greatest + y.greatest};
  case Sub:
    return {x.least - y.greatest, x.greatest - y.least};
  case Min:
    return {lesser(x.least, y.least), lesser(x.greatest, y.greatest)};
  case Max:
    return {greater(x.least, y.least), greater(x.greatest, y.greatest)};
  case Mul:
    return select(x.isZero() | y.isZero(), between(0, 0), ofCorners(x, y, simd::operator*));
  default:
    Interval quotient = select((y.least > 0) | (y.greatest < 0), ofCorners(x, y, simd::operator/),
                               between(NAN, NAN));
    return elementOf(op).isInteger() ? truncate(quotient)
                                     : select(x.isZero(), between(0, 0), quotient);
  }
}

Interval IntervalEmitter::ofComparison(CompareOp op) {
  Interval x = of(op.getLhs()), y = of(op.getRhs());
  Comparison kind = op.getKind();
  if (kind == Comparison::Gt || kind == Comparison::Ge)
    std::swap(x, y);
  if (kind == Comparison::Lt || kind == Comparison::Gt)
    return ofBoolean(x.greatest < y.least, x.least >= y.greatest);
  if (kind == Comparison::Le || kind == Comparison::Ge)
    return ofBoolean(x.greatest <= y.least, x.least > y.greatest);
  Lanes isSame = (x.least == y.greatest) & (x.greatest == y.least);
  Lanes isApart = (x.greatest < y.least) | (x.least > y.greatest);
  return kind == Comparison::Eq ? ofBoolean(isSame, isApart) : ofBoolean(isApart, isSame);
}

Interval IntervalEmitter::ofOp(Operation *any) {
  return llvm::TypeSwitch<Operation *, Interval>(any)
      .Case([&](ConstantOp op) {
        TypedAttr element = matchSplat(op);
        auto whole = dyn_cast<IntegerAttr>(element);
        bool isSigned = !element.getType().isUnsignedInteger() && !element.getType().isInteger(1);
        double number = whole ? whole.getValue().roundToDouble(isSigned)
                              : cast<FloatAttr>(element).getValueAsDouble();
        return between(number, number);
      })
      .Case([&](UnaryOp op) { return ofUnary(op); })
      .Case([&](BinaryOp op) { return ofBinary(op); })
      .Case([&](CompareOp op) { return ofComparison(op); })
      .Case([&](SelectOp op) {
        Interval condition = of(op.getCondition()), x = of(op.getOnTrue()), y = of(op.getOnFalse());
        Interval either{lesser(x.least, y.least), greater(x.greatest, y.greatest)};
        return select(condition.least == 1, x, select(condition.greatest == 0, y, either));
      })
      .Case([&](ConvertOp op) {
        Interval x = of(op.getOperand());
        if (elementOf(op).isInteger(1))
          return ofBoolean((x.least > 0) | (x.greatest < 0), x.isZero());
        // A conversion to a narrow float rounds once, where `fit` would round twice.
        if (isNarrowFloat(elementOf(op)) && !isa<Float32Type>(elementOf(op.getOperand())))
          return Interval{x.least - abs(x.least) * 0x1p-22, x.greatest + abs(x.greatest) * 0x1p-22};
        return elementOf(op).isInteger() ? truncate(x) : x;
      })
      .Default([&](Operation *) { return between(NAN, NAN); });
}

Interval IntervalEmitter::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  auto argument = dyn_cast<BlockArgument>(value);
  Interval bounds =
      fit(argument ? ofArgument(argument.getArgNumber()) : ofOp(value.getDefiningOp()),
          elementOf(value));
  return known[value] = bounds;
}

} // namespace mlir::plait
