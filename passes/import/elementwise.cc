// StableHLO's elementwise ops, and chlo's twins of them that broadcast their operands.
#include "passes/import/elementwise.h"

#include "dialects/decompose/complex_math.h"
#include "passes/import/source_op.h"

namespace mlir::plait::importer {
namespace {

struct UnaryEntry {
  StringRef name;
  UnaryKind kind;
  Kinds real;
  Complex (*complex)(Complex) = nullptr;
};

constexpr Kinds kRealNumber = static_cast<Kinds>(kInt | kFloat);
constexpr Kinds kReal = static_cast<Kinds>(kBool | kRealNumber);

Complex log2(Complex z) {
  Complex natural = log(z);
  return {natural.re * std::numbers::log2e, natural.im * std::numbers::log2e};
}

Complex exp2(Complex z) { return exp(Complex(z.re * std::numbers::ln2, z.im * std::numbers::ln2)); }

const UnaryEntry kUnary[] = {
    {"cbrt", UnaryKind::Cbrt, kFloat, inDouble<cbrt>},
    {"ceil", UnaryKind::Ceil, kFloat},
    {"cosine", UnaryKind::Cos, kFloat, inDouble<cos>},
    {"count_leading_zeros", UnaryKind::Clz, kInt},
    {"exponential", UnaryKind::Exp, kFloat, inDouble<exp>},
    {"exponential_minus_one", UnaryKind::Expm1, kFloat, inDouble<expm1>},
    {"floor", UnaryKind::Floor, kFloat},
    {"log", UnaryKind::Log, kFloat, inDouble<log>},
    {"log2", UnaryKind::Log2, kFloat, inDouble<log2>},
    {"log_plus_one", UnaryKind::Log1p, kFloat, inDouble<log1p>},
    {"logistic", UnaryKind::Logistic, kFloat, inDouble<logistic>},
    {"negate", UnaryKind::Neg, kRealNumber, negate},
    {"not", UnaryKind::Not, kBits},
    {"popcnt", UnaryKind::Popcount, kInt},
    {"round_nearest_afz", UnaryKind::RoundAway, kFloat},
    {"round_nearest_even", UnaryKind::RoundEven, kFloat},
    {"rsqrt", UnaryKind::Rsqrt, kFloat, inDouble<rsqrt>},
    {"sign", UnaryKind::Sign, kRealNumber, inDouble<sign>},
    {"sine", UnaryKind::Sin, kFloat, inDouble<sin>},
    {"sqrt", UnaryKind::Sqrt, kFloat, inDouble<sqrt>},
    {"tan", UnaryKind::Tan, kFloat, inDouble<tan>},
    {"tanh", UnaryKind::Tanh, kFloat, inDouble<tanh>},
};

struct BinaryEntry {
  StringRef name;
  BinaryKind kind;
  Kinds real;
  Complex (*complex)(Complex, Complex) = nullptr;
};

/// Complex numbers are ordered by their real parts, and then by their imaginary parts.
Expr compare(Comparison kind, Complex x, Complex y) {
  Expr tied = equal(x.re, y.re), first = compare(kind, x.re, y.re);
  return select(tied, compare(kind, x.im, y.im), first);
}

template <Comparison kWins>
Complex extreme(Complex x, Complex y) {
  Expr holdsNan = isNan(x.re) | isNan(x.im);
  return select(holdsNan | compare(kWins, x, y), x, y);
}

const BinaryEntry kBinary[] = {
    {"add", BinaryKind::Add, kReal, add},
    {"and", BinaryKind::And, kBits},
    {"atan2", BinaryKind::Atan2, kFloat, pairInDouble<atan2>},
    {"divide", BinaryKind::Div, kRealNumber, pairInDouble<divide>},
    {"maximum", BinaryKind::Max, kReal, extreme<Comparison::Ge>},
    {"minimum", BinaryKind::Min, kReal, extreme<Comparison::Le>},
    {"multiply", BinaryKind::Mul, kReal, multiply},
    {"or", BinaryKind::Or, kBits},
    {"power", BinaryKind::Pow, kRealNumber, pairInDouble<pow>},
    {"remainder", BinaryKind::Rem, kRealNumber},
    {"shift_left", BinaryKind::Shl, kInt},
    {"shift_right_arithmetic", BinaryKind::ShrArithmetic, kInt},
    {"shift_right_logical", BinaryKind::ShrLogical, kInt},
    {"subtract", BinaryKind::Sub, kRealNumber, subtract},
    {"xor", BinaryKind::Xor, kBits},
};

template <typename Entry>
Kinds domainOf(const Entry &entry) {
  return static_cast<Kinds>(entry.real | (entry.complex ? kComplex : 0));
}

Tensors importUnary(const UnaryEntry &entry, SourceOp &op) {
  if (!op.requireUniform(domainOf(entry)))
    return {};
  if (op[0].isComplex())
    return {entry.complex({op.b, op[0]})};
  return {op.b.unary(entry.kind, op[0].re)};
}

Tensors importBinary(const BinaryEntry &entry, SourceOp &op) {
  if (!op.requireUniform(domainOf(entry)))
    return {};
  if (op[0].isComplex())
    return {entry.complex({op.b, op[0]}, {op.b, op[1]})};
  return {op.b.binary(entry.kind, op[0].re, op[1].re)};
}

Tensors importExp2(SourceOp &op) {
  if (!op.requireUniform(kInexact))
    return {};
  if (op[0].isComplex())
    return {inDouble<exp2>({op.b, op[0]})};
  return {Value(pow(2.0, Expr(op.b, op[0].re)))};
}

Tensors importAbs(SourceOp &op) {
  if (!op.requireUniform(kNumber))
    return {};
  if (!op[0].isComplex())
    return {op.b.unary(UnaryKind::Abs, op[0].re)};
  return {Value(abs(Complex(op.b, op[0]).to(op.b.getF64Type())).to(elementOf(op[0].re)))};
}

Tensors importIsFinite(SourceOp &op) {
  return op.requireUniform(kFloat) ? Tensors{Value(isFinite(widen({op.b, op[0].re})))} : Tensors();
}

Tensors importCompare(SourceOp &op) {
  auto kind = static_cast<Comparison>(
      op.choice("comparison_direction", {"EQ", "NE", "LT", "LE", "GT", "GE"}));
  const StringRef types[] = {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"};
  StringRef type = types[op.choice("compare_type", types, 0)];
  Type element = op[0].element();
  bool fits = type == "FLOAT" || (type == "TOTALORDER" && !op[0].isComplex());
  if (kindOf(element) & kBits)
    fits = type == (element.isUnsignedInteger() || element.isInteger(1) ? "UNSIGNED" : "SIGNED");
  op.require(fits || type == "NOTYPE", "a comparison of ", element, " cannot be ", type);
  if (!op.requireUniform(kAny))
    return {};
  if (op[0].isComplex())
    return {Value(compare(kind, Complex(op.b, op[0]), Complex(op.b, op[1])))};
  Expr x(op.b, op[0].re), y(op.b, op[1].re);
  if (type == "TOTALORDER") {
    x = getOrderKey(x);
    y = getOrderKey(y);
  }
  return {Value(compare(kind, x, y))};
}

Tensors importSelect(SourceOp &op) {
  op.requireType("on_false", op[2], op[1].type());
  op.requireKind("the predicate", op[0].element(), kBool);
  if (op[0].rank() != 0)
    op.requireShape("the predicate", op[0].shape(), op[1].shape());
  return op.ok() ? Tensors{select(op.b, op[0].re, op[1], op[2])} : Tensors();
}

Tensors importClamp(SourceOp &op) {
  for (Tensor &bound : op.operands)
    if (bound.rank() == 0)
      bound = broadcast(op.b, bound, op[1].shape());
  if (!op.requireUniform(kAny))
    return {};
  if (!op[1].isComplex())
    return {Value(min(max(Expr(op.b, op[1].re), Expr(op.b, op[0].re)), Expr(op.b, op[2].re)))};
  return {extreme<Comparison::Le>(extreme<Comparison::Ge>({op.b, op[1]}, {op.b, op[0]}),
                                  {op.b, op[2]})};
}

Tensors importComplex(SourceOp &op) {
  Type part = op[0].element();
  op.requireUniform(kFloat);
  op.require(part.isF32() || part.isF64(), "the parts must be f32 or f64, not ", part);
  return op.ok() ? Tensors{{op[0].re, op[1].re}} : Tensors();
}

Tensors importReal(SourceOp &op) {
  op.requireUniform(kInexact);
  return {op[0].re};
}

Tensors importImag(SourceOp &op) {
  op.requireUniform(kInexact);
  return {op[0].isComplex() ? op[0].im : op.b.constantLike(op[0].re, 0)};
}

} // namespace

Rule withBroadcast(Rule rule) {
  rule.build = [build = std::move(rule.build)](SourceOp &op) {
    if (!op.requireStaticResults())
      return Tensors();
    ArrayRef<int64_t> shape = op.result().getShape();
    for (Tensor &x : op.operands) {
      int64_t missing = std::ssize(shape) - x.rank();
      if (!op.require(missing >= 0, x.type(), " does not broadcast to ", op.result()))
        return Tensors();
      Dims dims = missing ? op.dims("broadcast_dimensions", std::ssize(shape)) : Dims();
      if (dims.empty() || x.rank() == 0)
        dims = llvm::to_vector(llvm::seq(missing, std::ssize(shape)));
      auto fits = [&](int64_t size, int64_t dim) { return size == 1 || size == shape[dim]; };
      if (!op.require(llvm::all_of_zip(x.shape(), dims, fits), x.type(), " does not broadcast to ",
                      op.result()))
        return Tensors();
      x = broadcast(op.b, x, shape, dims);
    }
    return build(op);
  };
  return rule;
}

Expr getOrderKey(Expr x) {
  if (!isa<FloatType>(x.element()))
    return x;
  // The narrowest types differ in how they encode signs and NaN.
  Expr bits = (x.width() < 16 ? widen(x) : x).signedBits();
  return select(bits < 0, bits ^ llvm::maxIntN(bits.width()), bits);
}

void addElementwiseRules(Rules &rules) {
  rules["stablehlo.exp2"] = {importExp2, 1};
  auto addWithTwin = [&](StringRef name, const Rule &rule) {
    rules[("stablehlo." + name).str()] = rule;
    rules[("chlo.broadcast_" + name).str()] = withBroadcast(rule);
  };
  for (const UnaryEntry &entry : kUnary)
    rules[("stablehlo." + entry.name).str()] = {std::bind_front(importUnary, entry), 1};
  for (const BinaryEntry &entry : kBinary)
    addWithTwin(entry.name, {std::bind_front(importBinary, entry), 2});
  addWithTwin("compare", {importCompare, 2});
  addWithTwin("complex", {importComplex, 2});
  addWithTwin("select", {importSelect, 3});
  rules["chlo.tan"] = rules.lookup("stablehlo.tan");
  rules["stablehlo.abs"] = {importAbs, 1};
  rules["stablehlo.clamp"] = {importClamp, 3};
  rules["stablehlo.imag"] = {importImag, 1};
  rules["stablehlo.is_finite"] = {importIsFinite, 1};
  rules["stablehlo.real"] = {importReal, 1};
}

} // namespace mlir::plait::importer
