// Each element's bits are ThreeFry-2x32-20 (Salmon et al., "Parallel random numbers: as easy as
// 1, 2, 3") of its row-major position, under a key that is new for each draw.
#include "plait/ops/random.h"

#include "compiler/lazy/ops/checks.h"
#include "compiler/lazy/trace.h"
#include "plait/lazy.h"

#include <cmath>
#include <numbers>

namespace plait {

using namespace lazy;

namespace {

/// The low and high U32 halves of 64 bits.
using Words = std::array<Tensor, 2>;

Words halves(const Tensor &x) { return {cast(x, DType::U32), cast(x >> 32, DType::U32)}; }
Tensor whole(const Words &x) { return cast(x[0], DType::U64) | (cast(x[1], DType::U64) << 32); }

Words threeFry(const Words &key, Words x) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  std::array schedule{key[0], key[1], key[0] ^ key[1] ^ 0x1bd11bda};
  x = {x[0] + schedule[0], x[1] + schedule[1]};
  for (int round = 0; round < 20; ++round) {
    int by = kRotations[round % 8], injection = round / 4 + 1;
    x[0] = x[0] + x[1];
    x[1] = ((x[1] << by) | (x[1] >> (32 - by))) ^ x[0];
    if (round % 4 == 3)
      x = {x[0] + schedule[injection % 3], x[1] + (schedule[(injection + 1) % 3] + injection)};
  }
  return x;
}

// A sum of iotas splits along every dimension, as a reshaped one would not.
Words draw(const Shape &shape) {
  DType type = productOf(shape) <= UINT32_MAX ? DType::U32 : DType::U64;
  Tensor position = zeros(shape, type);
  for (int64_t d = std::ssize(shape) - 1, stride = 1; d >= 0 && stride > 0; stride *= shape[d--])
    position = position + iota(type, shape, d) * (position.size() > 0 ? stride : 0);
  return threeFry(halves(Trace::takeKeys(1)),
                  type == DType::U32 ? Words{position, zeros({}, type)} : halves(position));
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
  Words bits = draw(shape);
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
