// The elementwise ops of chlo that StableHLO lacks.
#include "dialects/decompose/complex_math.h"
#include "dialects/decompose/elementary.h"
#include "dialects/decompose/special_math.h"
#include "passes/import/elementwise.h"

namespace mlir::plait::importer {
namespace {

struct Function {
  StringRef name;
  Expr (*real)(Expr);
  Complex (*complex)(Complex) = nullptr;
};

template <Expr (*kFunction)(Expr)>
Expr realInDouble(Expr x) {
  return kFunction(x.to(x.builder().getF64Type())).to(x.element());
}

const Function kFunctions[] = {
    {"acos", inSingle<decompose::acos>, inDouble<acos>},
    {"acosh", inSingle<decompose::acosh>, inDouble<acosh>},
    {"asin", inSingle<decompose::asin>, inDouble<asin>},
    {"asinh", inSingle<decompose::asinh>, inDouble<asinh>},
    {"atan", inSingle<decompose::atan>, inDouble<atan>},
    {"atanh", inSingle<decompose::atanh>, inDouble<atanh>},
    {"bessel_i1e", realInDouble<scaledBesselI1>},
    {"conj", [](Expr x) { return x; }, [](Complex z) { return Complex(z.re, -z.im); }},
    {"cosh", inSingle<decompose::cosh>, inDouble<cosh>},
    {"digamma", realInDouble<digamma>},
    {"erf", [](Expr x) { return x.apply(UnaryKind::Erf); }},
    {"erf_inv", inSingle<inverseErf>},
    {"erfc", inSingle<erfc>},
    {"is_inf", [](Expr x) { return isInf(widen(x)); }},
    {"is_neg_inf", [](Expr x) { return equal(widen(x), -kInfinity); }},
    {"is_pos_inf", [](Expr x) { return equal(widen(x), kInfinity); }},
    {"lgamma", realInDouble<logGamma>},
    {"sinh", inSingle<decompose::sinh>, inDouble<sinh>},
};

Tensors importFunction(const Function &function, SourceOp &op) {
  if (!op.requireUniform(function.complex ? kInexact : kFloat))
    return {};
  if (op[0].isComplex())
    return {function.complex({op.b, op[0]})};
  return {Value(function.real({op.b, op[0].re}))};
}

Tensors importSquare(SourceOp &op) {
  if (!op.requireUniform(kNumber) || !op[0].isComplex())
    return {op.b.mul(op[0].re, op[0].re)};
  Complex z(op.b, op[0]);
  return {Complex(
      select(isFinite(z.re) & equal(abs(z.re), abs(z.im)), 0, (z.re - z.im) * (z.re + z.im)),
      z.re * z.im * 2)};
}

Tensors importPairInDouble(Expr (*function)(Expr, Expr), SourceOp &op) {
  if (!op.requireUniform(kFloat))
    return {};
  Expr x = Expr(op.b, op[0].re).to(op.b.getF64Type()), y = x.with(op[1].re).to(x.element());
  return {Value(function(x, y).to(op[0].element()))};
}

Tensors importNextAfter(SourceOp &op) {
  Expr x(op.b, op[0].re), target(op.b, op[1].re);
  if (!op.requireUniform(kFloat) || !op.require(llvm::isPowerOf2_32(x.width()), "elements of ",
                                                x.element(), " are not supported"))
    return {};
  Expr bits = x.bits(), least = bits.like(1).as(x.element());
  Expr grows = equal(x < target, x > 0);
  Expr next = select(grows, bits + 1, bits - 1).as(x.element());
  // Some types give the pattern of -0 to NaN.
  next = select(~grows & equal(abs(x), least), x * 0, next);
  next = select(equal(x, 0), select(target < 0, -least, least), next);
  return {Value(select(isNan(x), x, select(isNan(target) | equal(x, target), target, next)))};
}

Tensors importHighProduct(SourceOp &op) {
  if (!op.requireUniform(kInt))
    return {};
  Expr x(op.b, op[0].re), y(op.b, op[1].re);
  // Long multiplication of the halves, on the bits as unsigned numbers.
  int64_t half = x.width() / 2, mask = (int64_t{1} << half) - 1;
  Expr first = (x >> half) * (y & mask) + ((x & mask) * (y & mask) >> half);
  Expr second = (x & mask) * (y >> half) + (first & mask);
  Expr high = (x >> half) * (y >> half) + (first >> half) + (second >> half);
  return {Value(high - select(x < 0, y, 0) - select(y < 0, x, 0))};
}

} // namespace

void addChloRules(Rules &rules) {
  for (const Function &function : kFunctions)
    rules[("chlo." + function.name).str()] = {std::bind_front(importFunction, function), 1};
  rules["chlo.square"] = {importSquare, 1};
  rules["chlo.mulhi"] = {importHighProduct, 2};
  rules["chlo.next_after"] = {importNextAfter, 2};
  rules["chlo.polygamma"] = {std::bind_front(importPairInDouble, polygamma), 2};
  rules["chlo.zeta"] = {std::bind_front(importPairInDouble, zeta), 2};
  for (StringRef name : {"next_after", "polygamma", "zeta"})
    rules[("chlo.broadcast_" + name).str()] = withBroadcast(rules.lookup(("chlo." + name).str()));
}

} // namespace mlir::plait::importer
