// An element's bits are ThreeFry of its row-major position, under a new key for each draw.
#include "plait/ops/random.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/ops/checks.h"
#include "compiler/lazy/trace.h"
#include "dialects/decompose/random_bits.h"
#include "plait/lazy.h"

#include <cmath>
#include <numbers>

namespace plait {

using namespace lazy;

namespace {

/// The operand is the key, and the attribute says which word to give.
mlir::Value emitThreeFry(const Emission &e) {
  using namespace ir::decompose;
  bool isNarrow = e.type.getNumElements() <= UINT32_MAX;
  Expr zero(e.b, e.b.integer(unsignedType(e.b, isNarrow ? 32 : 64), 0));
  Expr position = countFrom(zero, e.type.getShape());
  return threeFry({e.b, e[0]},
                  isNarrow ? Words{position, zero} : splitWords(position))[e.number(0)];
}

constexpr Primitive kThreeFry{.name = "three_fry", .emit = emitThreeFry};

/// The low and high U32 halves of 64 bits.
using Halves = std::array<Tensor, 2>;

Tensor whole(const Halves &x) { return cast(x[0], DType::U64) | (cast(x[1], DType::U64) << 32); }

// Each half is a node, which costs nothing if it is unused. The simplifier merges their rounds.
Halves draw(const Shape &shape) {
  Tensor key = Trace::takeKeys(1);
  auto half = [&](int64_t number) {
    return Tensor(record({.op = Op::Primitive,
                          .primitive = &kThreeFry,
                          .type = {DType::U32, shape},
                          .attributes = {{number}}},
                         {key.node()}));
  };
  return {half(0), half(1)};
}

/// The top `precision` bits of an unsigned integer, as a fraction in [0, 1).
Tensor fraction(const Tensor &bits, int precision, DType dtype) {
  int width = bitWidth(bits.dtype());
  Tensor top = cast(bits >> (width - precision), width == 32 ? DType::I32 : DType::I64);
  return cast(top, dtype) * std::ldexp(1.0, -precision);
}

/// The bits of the type's significand.
int precisionOf(const char *op, DType dtype) {
  if (!isFloat(dtype) || bitWidth(dtype) < 16)
    fail(op, ": the type must be a float of at least 16 bits, not ", describe(dtype));
  return dtype == DType::F64 ? 53 : dtype == DType::F32 ? 24 : dtype == DType::F16 ? 11 : 8;
}

Tensor boxMuller(const Tensor &u, const Tensor &v) {
  return sqrt(-2 * log(1 - u)) * cos(2 * std::numbers::pi * v);
}

} // namespace

// The keys of one seed are consecutive, so seeds are spread far apart.
void manualSeed(uint64_t seed) { Trace::seedKeys(seed * 0xbf58476d1ce4e5b9); }

Tensor rand(const Shape &shape, DType dtype, CallSite site) {
  int precision = precisionOf("rand", dtype);
  if (dtype == DType::F64)
    return asPlaceholder(fraction(whole(draw(shape)), precision, dtype), site);
  return asPlaceholder(cast(fraction(draw(shape)[0], precision, DType::F32), dtype), site);
}

Tensor randn(const Shape &shape, DType dtype, CallSite site) {
  if (precisionOf("randn", dtype) > 24) {
    Tensor first = rand(shape, dtype);
    return asPlaceholder(boxMuller(first, rand(shape, dtype)), site);
  }
  Halves bits = draw(shape);
  Tensor first = fraction(bits[0], 24, DType::F32);
  return asPlaceholder(cast(boxMuller(first, fraction(bits[1], 24, DType::F32)), dtype), site);
}

Tensor randint(int64_t low, int64_t high, const Shape &shape, DType dtype, CallSite site) {
  if (low >= high || !isInteger(dtype))
    fail("randint: there is no integer of type ", describe(dtype), " in [", low, ", ", high, ")");
  for (int64_t end : {low, high - 1})
    cast(Operand(end), dtype); // Throws if it does not fit.
  Tensor range = scalar(variableNumber(), DType::U64, static_cast<uint64_t>(high) - low);
  Tensor offset = cast(binary("rem", whole(draw(shape)), range), DType::I64);
  return asPlaceholder(cast(offset + variableInteger(low), dtype), site);
}

Tensor categorical(const Operand &logits) {
  checkAxis("categorical", -1, logits);
  // The greatest logit, once each has Gumbel noise added. The uniform numbers are never 0 or 1.
  Tensor uniform = fraction(draw(logits.shape())[0], 23, DType::F32) + std::ldexp(1.0, -24);
  return argmax(widen(logits) - log(-log(uniform)), -1);
}

Tensor dropout(const Operand &x, const Operand &rate) {
  const Node &number = *rate.node();
  if (number.op == Op::Scalar || number.op == Op::Constant)
    if (double value = elementValue(rate.dtype(), &number.bits); !(value >= 0 && value <= 1))
      fail("dropout: the rate must be between 0 and 1, not ", value);
  Tensor isKept = rand(x.shape()) >= rate;
  return where(isKept, x, 0) / where(rate < 1, 1 - rate, 1);
}

} // namespace plait
