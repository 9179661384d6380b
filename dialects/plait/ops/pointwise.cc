// Ops that work on each element alone.
#include "dialects/plait/formula.h"
#include "dialects/simd/math.h"
#include "dialects/simd/narrow.h"

#include "mlir/IR/Matchers.h"

namespace mlir::plait {
namespace {

enum Domain : uint8_t { Booleans = 1, Integers = 2, Floats = 4 };

LogicalResult verifyDomain(Operation *op, StringRef function, int domain) {
  Type element = elementOf(op->getResult(0));
  Domain actual = isa<FloatType>(element) ? Floats : element.isInteger(1) ? Booleans : Integers;
  return success(
      ShapeRule(op->getLoc(), function)
          .require((domain & actual) != 0, "not defined for elements of type ", element));
}

int domainOf(UnaryKind kind) {
  using enum UnaryKind;
  if (llvm::is_contained({Neg, Abs, Sign}, kind))
    return Integers | Floats;
  if (kind == Not)
    return Booleans | Integers;
  return kind == Popcount || kind == Clz ? Integers : Floats;
}

int domainOf(BinaryKind kind) {
  using enum BinaryKind;
  switch (kind) {
    // clang-format off
  case Add: case Mul: case Min: case Max: return Booleans | Integers | Floats;
  case And: case Or: case Xor: return Booleans | Integers;
  case Sub: case Div: case Rem: case Pow: return Integers | Floats;
  case Atan2: return Floats;
  case Shl: case ShrLogical: case ShrArithmetic: return Integers;
    // clang-format on
  }
  llvm_unreachable("an unknown kind");
}

bool isUnsigned(Type element) { return element.isUnsignedInteger() || element.isInteger(1); }

Lanes sign(Lanes x, bool isUnsigned) {
  if (isUnsigned)
    return select(x == 0, x, x.constant(1));
  return select(x > 0, x.constant(1), select(x < 0, x.constant(-1), x));
}

Lanes emitUnary(UnaryKind kind, Lanes x, bool isUnsigned) {
  switch (kind) {
    // clang-format off
  case UnaryKind::Neg: return -x;
  case UnaryKind::Abs: return isUnsigned ? x : abs(x);
  case UnaryKind::Sign: return sign(x, isUnsigned);
  case UnaryKind::Not: return ~x;
  case UnaryKind::Popcount: return simd::apply("llvm.ctpop", x);
  case UnaryKind::Clz:
    return x.writer().intrinsic("llvm.ctlz", {x, x.writer().boolean(false)}, x.value().getType());
  case UnaryKind::Floor: return simd::apply("llvm.floor", x);
  case UnaryKind::Ceil: return simd::apply("llvm.ceil", x);
  case UnaryKind::RoundEven: return simd::apply("llvm.roundeven", x);
  case UnaryKind::RoundAway: return simd::apply("llvm.round", x);
  case UnaryKind::Sqrt: return simd::apply("llvm.sqrt", x);
  case UnaryKind::Rsqrt: return 1 / simd::apply("llvm.sqrt", x);
  case UnaryKind::Cbrt: return cbrt(x);
  case UnaryKind::Exp: return exp(x);
  case UnaryKind::Expm1: return expm1(x);
  case UnaryKind::Log: return log(x);
  case UnaryKind::Log2: return log2(x);
  case UnaryKind::Log10: return log10(x);
  case UnaryKind::Log1p: return log1p(x);
  case UnaryKind::Logistic: return logistic(x);
  case UnaryKind::Tanh: return tanh(x);
  case UnaryKind::Sin: return sin(x);
  case UnaryKind::Cos: return cos(x);
  case UnaryKind::Tan: return tan(x);
  case UnaryKind::Erf: return erf(x);
    // clang-format on
  }
  llvm_unreachable("the verifier admits no other kind");
}

/// The hardware traps on a zero divisor and on overflow, so those lanes divide by 1.
Lanes divideIntegers(Lanes x, Lanes y, bool isUnsigned, bool wantsRemainder) {
  Lanes byZero = y == 0, traps = byZero;
  if (!isUnsigned)
    traps = traps | ((x == x.constant(1) << (x.bits() - 1)) & (y == -1));
  Lanes divisor = select(traps, y.constant(1), y);
  if (wantsRemainder)
    return select(byZero, x, isUnsigned ? remainderUnsigned(x, divisor) : x % divisor);
  return select(byZero, x.constant(-1), isUnsigned ? divideUnsigned(x, divisor) : x / divisor);
}

Lanes integerPower(Lanes x, Lanes y, bool isUnsigned) {
  int64_t width = std::max(x.width(), y.width());
  Lanes exponent = isUnsigned ? y : select(y < 0, y & 1, y);
  Lanes power = x.writer().loopWhile(
      {x.constant(1).widenTo(width), x.widenTo(width), exponent.widenTo(width)},
      [](ArrayRef<Lanes> state) { return any(state[2] != 0); },
      [](ArrayRef<Lanes> state) -> LanesList {
        return {select((state[2] & 1) != 0, state[0] * state[1], state[0]), state[1] * state[1],
                shiftRightUnsigned(state[2], state[2].constant(1))};
      })[0];
  return isUnsigned ? power : select((y < 0) & (x != 1) & (x != -1), x.constant(0), power);
}

Lanes shift(BinaryKind kind, Lanes x, Lanes y) {
  Lanes last = y.constant(x.bits() - 1), tooFar = lessUnsigned(last, y);
  if (kind == BinaryKind::ShrArithmetic)
    return x >> select(tooFar, last, y);
  return select(tooFar, x.constant(0), kind == BinaryKind::Shl ? x << y : shiftRightUnsigned(x, y));
}

Lanes floatToInteger(Lanes x, Type type, bool isUnsigned) {
  unsigned bits = type.getIntOrFloatBitWidth(), valueBits = isUnsigned ? bits : bits - 1;
  double limit = std::ldexp(1.0, static_cast<int>(valueBits));
  Lanes converted = convert(simd::max(x, x.constant(isUnsigned ? 0 : -limit)), type, isUnsigned);
  Lanes greatest = converted.constant(llvm::maskTrailingOnes<uint64_t>(valueBits));
  return select(x != x, converted.constant(0), select(x >= limit, greatest, converted));
}

/// An f64 that rounds to any narrower float as the integer itself does.
Lanes integerToRoundable(Lanes x, bool isUnsigned) {
  if (x.bits() == 64) {
    Lanes isLarge = lessUnsigned(x.constant(int64_t{1} << 53), isUnsigned ? x : abs(x));
    x = select(isLarge & ((x & 0x7ff) != 0), (x & ~0x7ff) | 0x800, x);
  }
  return convert(x, x.bits() <= 16 ? Type(x.writer().getF32Type()) : x.writer().getF64Type(),
                 isUnsigned);
}

} // namespace

bool isCombiner(BinaryKind kind) { return kind <= BinaryKind::Xor; }

TypedAttr getIdentity(BinaryKind combiner, Type element) {
  if (auto type = dyn_cast<FloatType>(element)) {
    const llvm::fltSemantics &semantics = type.getFloatSemantics();
    if (combiner == BinaryKind::Add || combiner == BinaryKind::Mul)
      return FloatAttr::get(type, combiner == BinaryKind::Add ? -0.0 : 1.0);
    bool negative = combiner == BinaryKind::Max;
    if (negative && !APFloat::semanticsHasSignedRepr(semantics))
      return FloatAttr::get(type, APFloat::getSmallest(semantics));
    return FloatAttr::get(type, APFloat::semanticsHasInf(semantics)
                                    ? APFloat::getInf(semantics, negative)
                                    : APFloat::getLargest(semantics, negative));
  }
  unsigned bits = element.getIntOrFloatBitWidth();
  APInt value(bits, combiner == BinaryKind::Mul ? 1 : 0);
  if (combiner == BinaryKind::And || (combiner == BinaryKind::Min && isUnsigned(element)))
    value = APInt::getAllOnes(bits);
  else if (combiner == BinaryKind::Min)
    value = APInt::getSignedMaxValue(bits);
  else if (combiner == BinaryKind::Max && !isUnsigned(element))
    value = APInt::getSignedMinValue(bits);
  return IntegerAttr::get(element, value);
}

Lanes emitBinary(BinaryKind kind, Lanes x, Lanes y, Type element) {
  bool isFloat = x.isFloat(), noSign = isUnsigned(element);
  switch (kind) {
    // clang-format off
  case BinaryKind::Add: return element.isInteger(1) ? x | y : x + y;
  case BinaryKind::Mul: return x * y;
  case BinaryKind::Min:
    return simd::apply(isFloat ? "llvm.minimum" : noSign ? "llvm.umin" : "llvm.smin", {x, y});
  case BinaryKind::Max:
    return simd::apply(isFloat ? "llvm.maximum" : noSign ? "llvm.umax" : "llvm.smax", {x, y});
  case BinaryKind::And: return x & y;
  case BinaryKind::Or: return x | y;
  case BinaryKind::Xor: return x ^ y;
  case BinaryKind::Sub: return x - y;
  case BinaryKind::Div: return isFloat ? x / y : divideIntegers(x, y, noSign, false);
  case BinaryKind::Rem: return isFloat ? fmod(x, y) : divideIntegers(x, y, noSign, true);
  case BinaryKind::Pow: return isFloat ? pow(x, y) : integerPower(x, y, noSign);
  case BinaryKind::Atan2: return atan2(x, y);
  case BinaryKind::Shl: case BinaryKind::ShrLogical: case BinaryKind::ShrArithmetic:
    return shift(kind, x, y);
    // clang-format on
  }
  llvm_unreachable("the verifier admits no other kind");
}

LogicalResult UnaryOp::verify() {
  return verifyDomain(*this, stringifyEnum(getKind()), domainOf(getKind()));
}

sharding::FactorMap UnaryOp::getFactors() { return sharding::FactorMap::pointwise(*this); }

Elements UnaryOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Type element = getType().getElementType();
  Lanes x = emitter.number(getOperand(), index);
  return fromArithmetic(emitUnary(getKind(), x, isUnsigned(element)), element);
}

LogicalResult BinaryOp::verify() {
  return verifyDomain(*this, stringifyEnum(getKind()), domainOf(getKind()));
}

OpFoldResult BinaryOp::fold(FoldAdaptor) {
  Type element = getType().getElementType();
  if (!isCombiner(getKind()))
    return {};
  // In a float type without -0, that identity is +0, and adding it changes nothing either.
  TypedAttr identity = getIdentity(getKind(), element);
  if (matchSplat(getRhs()) == identity)
    return getLhs();
  return matchSplat(getLhs()) == identity ? getRhs() : Value();
}

sharding::FactorMap BinaryOp::getFactors() { return sharding::FactorMap::pointwise(*this); }

Elements BinaryOp::emitElements(ElementEmitter &emitter, const Index &index) {
  for (int side : {0, 1}) {
    auto product = getOperand(side).getDefiningOp<BinaryOp>();
    if (!product || !product->hasAttr(kFmaAttr))
      continue;
    Lanes x = emitter.element(product.getLhs(), index),
          y = emitter.element(product.getRhs(), index);
    Lanes z = emitter.element(getOperand(1 - side), index);
    if (getKind() == BinaryKind::Add)
      return mulAdd(x, y, z);
    return side == 0 ? mulAdd(x, y, -z) : mulAdd(-x, y, z);
  }
  Type element = getType().getElementType();
  Lanes x = emitter.number(getLhs(), index), y = emitter.number(getRhs(), index);
  return fromArithmetic(emitBinary(getKind(), x, y, element), element);
}

sharding::FactorMap CompareOp::getFactors() { return sharding::FactorMap::pointwise(*this); }

Elements CompareOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Lanes x = emitter.number(getLhs(), index), y = emitter.number(getRhs(), index);
  Comparison kind = getKind();
  if (kind == Comparison::Eq || kind == Comparison::Ne)
    return kind == Comparison::Eq ? x == y : x != y;
  if (kind == Comparison::Gt || kind == Comparison::Ge)
    std::swap(x, y);
  bool isStrict = kind == Comparison::Lt || kind == Comparison::Gt;
  if (isUnsigned(elementOf(getLhs())))
    return isStrict ? lessUnsigned(x, y) : ~lessUnsigned(y, x);
  return isStrict ? x < y : x <= y;
}

OpFoldResult SelectOp::fold(FoldAdaptor) {
  if (getOnTrue() == getOnFalse())
    return getOnTrue();
  auto known = dyn_cast_or_null<IntegerAttr>(matchSplat(getCondition()));
  if (!known)
    return {};
  return known.getValue().isZero() ? getOnFalse() : getOnTrue();
}

sharding::FactorMap SelectOp::getFactors() { return sharding::FactorMap::pointwise(*this); }

Elements SelectOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Lanes condition = emitter.element(getCondition(), index);
  Lanes onTrue = emitter.element(getOnTrue(), index);
  return select(condition, onTrue, emitter.element(getOnFalse(), index));
}

OpFoldResult ConvertOp::fold(FoldAdaptor) {
  return getOperand().getType() == getType() ? getOperand() : Value();
}

sharding::FactorMap ConvertOp::getFactors() { return sharding::FactorMap::pointwise(*this); }

Elements ConvertOp::emitElements(ElementEmitter &emitter, const Index &index) {
  return emitConversion(emitter.element(getOperand(), index), elementOf(getOperand()),
                        elementOf(*this));
}

Lanes emitConversion(Lanes x, Type from, Type to) {
  if (from == to)
    return x;
  x = toArithmetic(x, from);
  if (to.isInteger(1))
    return x != 0;
  if (to.isInteger())
    return x.isFloat() ? floatToInteger(x, registerType(to), isUnsigned(to))
                       : convert(x, registerType(to), isUnsigned(from));
  if (registerType(to) == to)
    return convert(x, to, isUnsigned(from));
  return simd::encodeFloat(x.isFloat() ? x : integerToRoundable(x, isUnsigned(from)),
                           cast<FloatType>(to));
}

LogicalResult BitcastOp::verify() {
  Type from = elementOf(getOperand()), to = getType().getElementType();
  return success(
      ShapeRule(*this).require(from.getIntOrFloatBitWidth() == to.getIntOrFloatBitWidth(), from,
                               " and ", to, " differ in width"));
}

OpFoldResult BitcastOp::fold(FoldAdaptor) {
  Value source = getOperand();
  if (auto earlier = source.getDefiningOp<BitcastOp>(); earlier && source.getType() != getType())
    source = earlier.getOperand();
  return source.getType() == getType() ? source : Value();
}

sharding::FactorMap BitcastOp::getFactors() { return sharding::FactorMap::pointwise(*this); }

Elements BitcastOp::emitElements(ElementEmitter &emitter, const Index &index) {
  return bitcast(emitter.element(getOperand(), index), registerType(getType().getElementType()));
}

// Rough counts for AVX2.
constexpr double kDivision = 5, kTranscendental = 20;

double UnaryOp::countInstructions() {
  if (getKind() < UnaryKind::Sqrt)
    return 1;
  return getKind() < UnaryKind::Cbrt ? 2 * kDivision : kTranscendental;
}

double BinaryOp::countInstructions() {
  if (getKind() < BinaryKind::Div || getKind() > BinaryKind::Atan2)
    return 1;
  return getKind() == BinaryKind::Div && isa<FloatType>(elementOf(*this)) ? kDivision
                                                                          : 2 * kTranscendental;
}

} // namespace mlir::plait
