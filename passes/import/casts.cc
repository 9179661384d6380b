// Ops that change the type or the precision of elements.
#include "dialects/decompose/expression.h"
#include "passes/import/source_op.h"

namespace mlir::plait::importer {

using namespace decompose;

namespace {

int64_t widthOf(Type element) {
  return int64_t{partOf(element).getIntOrFloatBitWidth()} * (isa<ComplexType>(element) ? 2 : 1);
}

/// A wide element is the narrow ones along a last dimension, the least significant first.
Value regroupBits(GraphBuilder &b, Value x, Type element) {
  int64_t from = widthOf(elementOf(x)), to = widthOf(element), rank = rankOf(x);
  if (from == to)
    return b.bitcast(x, element);
  Expr bits = Expr(b, x).as(unsignedType(b, from));
  Type wide = unsignedType(b, std::max(from, to));
  if (from < to) {
    Expr shifted = bits.to(wide) << Expr(b, b.iota(wide, shapeOf(x), rank - 1)) * from;
    return b.bitcast(b.reduce(BinaryKind::Or, shifted, rank - 1), element);
  }
  Dims shape = concat(shapeOf(x), from / to);
  Expr repeated(b, b.broadcast(bits, shape, llvm::to_vector(llvm::seq(rank))));
  Expr shifted = repeated >> Expr(b, b.iota(wide, shape, rank)) * to;
  return (to == 1 ? shifted & 1 : shifted).to(unsignedType(b, to)).as(element);
}

Tensors importBitcast(SourceOp &op) {
  Type element = op.result().getElementType();
  int64_t from = widthOf(op[0].element()), to = widthOf(element);
  op.require(op[0].isComplex() == isa<ComplexType>(element) &&
                 (from == to || (llvm::isPowerOf2_64(from) && llvm::isPowerOf2_64(to))),
             "cannot view ", op[0].element(), " as ", element);
  if (from < to && op[0].rank() > 0 && !op.result().hasStaticShape())
    op.requireResultShape(op[0].shape().drop_back());
  if (from < to)
    op.requireShape("the operand", op[0].shape(), concat(op.result().getShape(), to / from));
  else
    op.requireResultShape(from == to ? Dims(op[0].shape()) : concat(op[0].shape(), from / to));
  if (!op.ok())
    return {};
  if (!op[0].isComplex() || from == to)
    return {op[0].map([&](Value x) { return regroupBits(op.b, x, partOf(element)); })};
  return {deinterleave(op.b, regroupBits(op.b, interleave(op.b, op[0]), partOf(element)))};
}

Tensors importConvert(SourceOp &op) { return {convert(op.b, op[0], op.result().getElementType())}; }

/// Rounds to nearest, ties to even. Then what is beyond the exponent's range becomes infinite or
/// zero.
Expr reducePrecision(Expr x, int64_t exponentBits, int64_t mantissaBits) {
  int64_t mantissa = cast<FloatType>(x.element()).getFPMantissaWidth() - 1;
  int64_t exponent = x.width() - 1 - mantissa;
  Expr bits = abs(x).bits();
  if (int64_t dropped = mantissa - mantissaBits; dropped > 0) {
    int64_t unit = int64_t{1} << dropped;
    bits = (bits + (bits >> dropped & 1) + (unit / 2 - 1)) & -unit;
  }
  Expr size = bits.as(x.element());
  if (exponentBits < exponent) {
    int64_t bias = llvm::maxIntN(exponent), reach = llvm::maxIntN(exponentBits);
    Expr field = bits >> mantissa;
    size = select(field > bias + reach, kInfinity, select(field <= bias - reach, 0, size));
  }
  return select(isNan(x), mantissaBits > 0 ? x : x.like(kInfinity), copySign(size, x));
}

Tensors importReducePrecision(SourceOp &op) {
  int64_t exponentBits = op.integer("exponent_bits", 1),
          mantissaBits = op.integer("mantissa_bits", 0);
  if (!op.requireUniform(kFloat))
    return {};
  Expr x(op.b, op[0].re);
  return {Value(
      reducePrecision(x.width() < 16 ? widen(x) : x, exponentBits, mantissaBits).to(x.element()))};
}

} // namespace

void addCastRules(Rules &rules) {
  rules["stablehlo.bitcast_convert"] = {importBitcast, 1};
  rules["stablehlo.convert"] = {importConvert, 1};
  rules["stablehlo.reduce_precision"] = {importReducePrecision, 1};
}

} // namespace mlir::plait::importer
