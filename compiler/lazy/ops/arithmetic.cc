#include "plait/ops/arithmetic.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/emission.h"
#include "compiler/lazy/library_calls.h"
#include "compiler/lazy/ops/checks.h"
#include "dialects/decompose/elementary.h"
#include "plait/ops/creation.h"

#include <cmath>

namespace plait {

using namespace lazy;

namespace {

namespace decompose = ir::decompose;

constexpr Primitive kBitcast{.name = "bitcast", .emit = [](const Emission &e) -> mlir::Value {
                               return e.b.bitcast(e[0], e.type.getElementType());
                             }};

/// What an op makes of its operands' common type.
enum class Domain : uint8_t {
  Any,
  Numbers,  ///< Booleans are an error.
  Floats,   ///< Integers become the narrowest floats that hold them.
  Quotient, ///< Integers become F64.
  Bits,     ///< Floats are an error.
  Integers, ///< Floats and booleans are errors.
};

DType admit(const char *op, DType type, Domain domain) {
  if (domain == Domain::Floats || domain == Domain::Quotient)
    return domain == Domain::Floats || isInexact(type) ? floatFor(type) : DType::F64;
  bool refusesBool = domain == Domain::Numbers || domain == Domain::Integers;
  if ((refusesBool && type == DType::Bool) || (domain >= Domain::Bits && isInexact(type)))
    fail(op, ": not defined for elements of type ", describe(type));
  return type;
}

Tensor weakIf(bool isWeak, Tensor x) { return isWeak ? Tensor(x.node(), true) : std::move(x); }

Tensor map(const char *op, const char *function, Domain domain, const Tensor &x) {
  return weakIf(x.isWeak(), unary(function, cast(x, admit(op, x.dtype(), domain))));
}

/// Two operands of one type, and of one shape unless they are scalars.
struct Aligned {
  Aligned(const char *op, Domain domain, const Tensor &first, const Tensor &second)
      : isWeak(first.isWeak() && second.isWeak()) {
    bool agree = first.dtype() == second.dtype();
    DType type = admit(op, agree ? first.dtype() : promote({first, second}), domain);
    x = cast(first, type);
    y = cast(second, type);
    if (x.rank() == 0 || y.rank() == 0 || x.shape() == y.shape())
      return;
    Shape shape = broadcastShapes(op, x.shape(), y.shape());
    x = stretch(x, shape);
    y = stretch(y, shape);
  }

  Tensor x, y;
  bool isWeak;
};

Tensor zip(const char *op, const char *function, Domain domain, const Tensor &x, const Tensor &y) {
  Aligned both(op, domain, x, y);
  return weakIf(both.isWeak, binary(function, both.x, both.y));
}

/// Whether `number` is a plain integer that may lie outside the range of `other`, a narrow one.
bool mayExceed(const Tensor &number, const Tensor &other) {
  int width = bitWidth(other.dtype());
  if (!number.isWeak() || number.dtype() != DType::I64 || !isInteger(other.dtype()) || width == 64)
    return false;
  const Node &node = *number.node();
  uint64_t offset = isSignedInteger(other.dtype()) ? uint64_t{1} << (width - 1) : 0;
  return (node.op != Op::Scalar && node.op != Op::Constant) || (node.bits + offset) >> width != 0;
}

Tensor test(const char *op, const char *function, const Tensor &x, const Tensor &y) {
  if (mayExceed(x, y) || mayExceed(y, x))
    return test(op, function, cast(x, DType::I64), cast(y, DType::I64));
  Aligned both(op, Domain::Any, x, y);
  return weakIf(both.isWeak, compare(function, both.x, both.y));
}

Tensor truth(const Tensor &x) { return weakIf(x.isWeak(), cast(x, DType::Bool)); }
Tensor toFloat(const Tensor &x) { return weakIf(x.isWeak(), cast(x, floatFor(x.dtype()))); }

/// Records one of the library's functions of a float, whose name is `function`.
template <decompose::Expr (*kFunction)(decompose::Expr)>
Tensor elementary(const char *function, const Tensor &x) {
  static constexpr Primitive kElementary{.name = "elementary",
                                         .emit = [](const Emission &e) -> mlir::Value {
                                           return decompose::inSingle<kFunction>({e.b, e[0]});
                                         }};
  if (isComplex(x.dtype()))
    return weakIf(x.isWeak(), unary(function, x));
  Tensor y = toFloat(x);
  return weakIf(x.isWeak(), pointwise(kElementary, function, y.dtype(), {y.node()}));
}

/// A special function of real operands, which is computed in at least F32.
Tensor special(const char *function, const Tensors &operands) {
  DType type = floatFor(promote(operands)), wide = promoteTypes(type, DType::F32);
  if (isComplex(type))
    refuseComplex(function);
  Shape shape = broadcastShapes(function, operands.front().shape(), operands.back().shape());
  Tensors aligned;
  for (const Tensor &x : operands)
    aligned.push_back(stretch(cast(x, wide), shape));
  return cast(callComposite(function, aligned, {{wide, shape}})[0], type);
}

/// Multiplies or divides each part of `z` by a real tensor.
Tensor scaleParts(const Tensor &z, const Tensor &x,
                  Tensor (*scale)(const Operand &, const Operand &)) {
  Tensors parts = partsOf(cast(z, promote({z, x})));
  Tensor factor = cast(x, parts[0].dtype());
  return weakIf(z.isWeak() && x.isWeak(),
                fromParts(scale(parts[0], factor), scale(parts[1], factor)));
}

Tensor rounded(const char *function, const Tensor &x) {
  return isInexact(x.dtype()) ? map(function, function, Domain::Floats, x) : x;
}

/// Whether a remainder that takes the dividend's sign must move to the divisor's.
Tensor wraps(const Tensor &rest, const Tensor &divisor) {
  return (rest != 0) & ((rest < 0) != (divisor < 0));
}

} // namespace

Tensor astype(const Operand &x, DType dtype) { return cast(x, dtype); }

Tensor bitcast(const Operand &x, DType dtype) {
  if (bitWidth(dtype) != bitWidth(x.dtype()))
    fail("bitcast: ", describe(x.dtype()), " and ", describe(dtype), " differ in width");
  return pointwise(kBitcast, "", dtype, {x.node()});
}

Tensor makeComplex(const Operand &re, const Operand &im) {
  DType type = promoteTypes(promote({re, im}), DType::F32);
  if (isComplex(type))
    refuseComplex("complex");
  Shape shape = broadcastShapes("complex", re.shape(), im.shape());
  return weakIf(re.isWeak() && im.isWeak(),
                fromParts(stretch(cast(re, type), shape), stretch(cast(im, type), shape)));
}

Tensor real(const Operand &x) { return weakIf(x.isWeak(), partsOf(x)[0]); }
Tensor imag(const Operand &x) {
  return weakIf(x.isWeak(), isComplex(x.dtype()) ? partsOf(x)[1] : zerosLike(x));
}
Tensor conj(const Operand &x) {
  return isComplex(x.dtype()) ? makeComplex(real(x), -imag(x)) : Tensor(x);
}
Tensor angle(const Operand &x) { return arctan2(imag(x), real(x)); }

Tensor negative(const Operand &x) { return map("negative", "neg", Domain::Numbers, x); }
Tensor sign(const Operand &x) { return map("sign", "sign", Domain::Numbers, x); }
Tensor invert(const Operand &x) { return map("invert", "not", Domain::Bits, x); }
Tensor square(const Operand &x) { return x * x; }

Tensor abs(const Operand &x) {
  return x.dtype() == DType::Bool ? Tensor(x) : map("abs", "abs", Domain::Any, x);
}

Tensor floor(const Operand &x) { return rounded("floor", x); }
Tensor ceil(const Operand &x) { return rounded("ceil", x); }
Tensor round(const Operand &x) { return rounded("round_even", x); }
Tensor trunc(const Operand &x) { return where(x < 0, ceil(x), floor(x)); }

Tensor sqrt(const Operand &x) { return map("sqrt", "sqrt", Domain::Floats, x); }
Tensor rsqrt(const Operand &x) { return map("rsqrt", "rsqrt", Domain::Floats, x); }
Tensor cbrt(const Operand &x) { return map("cbrt", "cbrt", Domain::Floats, x); }
Tensor exp(const Operand &x) { return map("exp", "exp", Domain::Floats, x); }
Tensor expm1(const Operand &x) { return map("expm1", "expm1", Domain::Floats, x); }
Tensor log(const Operand &x) { return map("log", "log", Domain::Floats, x); }
Tensor log2(const Operand &x) { return map("log2", "log2", Domain::Floats, x); }
Tensor log10(const Operand &x) { return map("log10", "log10", Domain::Floats, x); }
Tensor log1p(const Operand &x) { return map("log1p", "log1p", Domain::Floats, x); }
Tensor sin(const Operand &x) { return map("sin", "sin", Domain::Floats, x); }
Tensor cos(const Operand &x) { return map("cos", "cos", Domain::Floats, x); }
Tensor tan(const Operand &x) { return map("tan", "tan", Domain::Floats, x); }
Tensor tanh(const Operand &x) { return map("tanh", "tanh", Domain::Floats, x); }
Tensor erf(const Operand &x) { return map("erf", "erf", Domain::Floats, x); }

Tensor erfc(const Operand &x) { return special("erfc", {x}); }
Tensor erfinv(const Operand &x) { return special("erfinv", {x}); }
Tensor lgamma(const Operand &x) { return special("lgamma", {x}); }
Tensor digamma(const Operand &x) { return special("digamma", {x}); }
Tensor polygamma(const Operand &order, const Operand &x) {
  return special("polygamma", {order, x});
}
Tensor zeta(const Operand &s, const Operand &q) { return special("zeta", {s, q}); }
Tensor i0e(const Operand &x) { return special("i0e", {x}); }
Tensor i1e(const Operand &x) { return special("i1e", {x}); }

Tensor reciprocal(const Operand &x) { return 1 / toFloat(x); }
Tensor exp2(const Operand &x) { return power(2, toFloat(x)); }

Tensor arcsin(const Operand &x) { return elementary<decompose::asin>("arcsin", x); }
Tensor arccos(const Operand &x) { return elementary<decompose::acos>("arccos", x); }
Tensor arctan(const Operand &x) { return elementary<decompose::atan>("arctan", x); }
Tensor sinh(const Operand &x) { return elementary<decompose::sinh>("sinh", x); }
Tensor cosh(const Operand &x) { return elementary<decompose::cosh>("cosh", x); }
Tensor arcsinh(const Operand &x) { return elementary<decompose::asinh>("arcsinh", x); }
Tensor arccosh(const Operand &x) { return elementary<decompose::acosh>("arccosh", x); }
Tensor arctanh(const Operand &x) { return elementary<decompose::atanh>("arctanh", x); }

Tensor add(const Operand &x, const Operand &y) { return zip("add", "add", Domain::Any, x, y); }
Tensor subtract(const Operand &x, const Operand &y) {
  return zip("subtract", "sub", Domain::Numbers, x, y);
}
Tensor multiply(const Operand &x, const Operand &y) {
  if (isComplex(x.dtype()) != isComplex(y.dtype()))
    return isComplex(x.dtype()) ? scaleParts(x, y, multiply) : scaleParts(y, x, multiply);
  return zip("multiply", "mul", Domain::Any, x, y);
}
Tensor divide(const Operand &x, const Operand &y) {
  if (isComplex(x.dtype()) && !isComplex(y.dtype()))
    return scaleParts(x, y, divide);
  return zip("divide", "div", Domain::Quotient, x, y);
}
Tensor arctan2(const Operand &x, const Operand &y) {
  return zip("arctan2", "atan2", Domain::Floats, x, y);
}
Tensor minimum(const Operand &x, const Operand &y) {
  return zip("minimum", "min", Domain::Any, x, y);
}
Tensor maximum(const Operand &x, const Operand &y) {
  return zip("maximum", "max", Domain::Any, x, y);
}

Tensor clip(const Operand &x, const Operand &least, const Operand &greatest) {
  return minimum(maximum(x, least), greatest);
}

Tensor logaddexp(const Operand &x, const Operand &y) {
  Aligned both("logaddexp", Domain::Floats, x, y);
  // Between equal infinities the gap is 0, not NaN.
  Tensor gap = where(both.x == both.y, 0, abs(both.x - both.y));
  return weakIf(both.isWeak, maximum(both.x, both.y) + log1p(exp(-gap)));
}

Tensor power(const Operand &x, const Operand &y) {
  // Squares and cubes are worth a program of their own: a product is far faster than pow.
  const Node &exponent = *y.node();
  bool isNumber = y.isWeak() && (exponent.op == Op::Scalar || exponent.op == Op::Constant);
  if (isNumber && y.dtype() == DType::I64 && x.dtype() != DType::Bool &&
      (exponent.bits == 2 || exponent.bits == 3))
    return exponent.bits == 2 ? x * x : x * x * x;
  return zip("power", "pow", Domain::Numbers, x, y);
}

Tensor floorDivide(const Operand &x, const Operand &y) {
  auto [a, b, isWeak] = Aligned("floor_divide", Domain::Numbers, x, y);
  Tensor rest = binary("rem", a, b), step = cast(wraps(rest, b), a.dtype());
  if (isFloat(a.dtype())) {
    // A zero has the sign of the true quotient.
    Tensor exact = a / b, whole = round((a - rest) / b) - step;
    return weakIf(isWeak, where((b == 0) | ((exact == 0) & (whole == 0)), exact, whole + 0));
  }
  return weakIf(isWeak, where(b == 0, 0, binary("div", a, b) - step));
}

Tensor remainder(const Operand &x, const Operand &y) {
  auto [a, b, isWeak] = Aligned("remainder", Domain::Numbers, x, y);
  Tensor rest = binary("rem", a, b);
  rest = where(wraps(rest, b), rest + b, rest);
  return weakIf(isWeak, isFloat(a.dtype()) ? rest : where(b == 0, 0, rest));
}

Tensor bitwiseAnd(const Operand &x, const Operand &y) {
  return zip("bitwise_and", "and", Domain::Bits, x, y);
}
Tensor bitwiseOr(const Operand &x, const Operand &y) {
  return zip("bitwise_or", "or", Domain::Bits, x, y);
}
Tensor bitwiseXor(const Operand &x, const Operand &y) {
  return zip("bitwise_xor", "xor", Domain::Bits, x, y);
}
Tensor leftShift(const Operand &x, const Operand &y) {
  return zip("left_shift", "shl", Domain::Integers, x, y);
}

Tensor rightShift(const Operand &x, const Operand &y) {
  const char *function = isSignedInteger(promote({x, y})) ? "shr_arithmetic" : "shr_logical";
  return zip("right_shift", function, Domain::Integers, x, y);
}

Tensor equal(const Operand &x, const Operand &y) { return test("equal", "eq", x, y); }
Tensor notEqual(const Operand &x, const Operand &y) { return test("not_equal", "ne", x, y); }
Tensor less(const Operand &x, const Operand &y) { return test("less", "lt", x, y); }
Tensor lessEqual(const Operand &x, const Operand &y) { return test("less_equal", "le", x, y); }
Tensor greater(const Operand &x, const Operand &y) { return test("greater", "gt", x, y); }
Tensor greaterEqual(const Operand &x, const Operand &y) {
  return test("greater_equal", "ge", x, y);
}

Tensor logicalAnd(const Operand &x, const Operand &y) { return truth(x) & truth(y); }
Tensor logicalOr(const Operand &x, const Operand &y) { return truth(x) | truth(y); }
Tensor logicalXor(const Operand &x, const Operand &y) { return truth(x) ^ truth(y); }
Tensor logicalNot(const Operand &x) { return ~truth(x); }
Tensor isnan(const Operand &x) { return x != x; } // NOLINT(misc-redundant-expression)

// The magnitude of a finite complex number may overflow.
Tensor isinf(const Operand &x) {
  return isComplex(x.dtype()) ? isinf(real(x)) | isinf(imag(x)) : abs(widen(x)) == INFINITY;
}
Tensor isfinite(const Operand &x) {
  return isComplex(x.dtype()) ? isfinite(real(x)) & isfinite(imag(x)) : abs(widen(x)) < INFINITY;
}

Tensor where(const Operand &condition, const Operand &onTrue, const Operand &onFalse) {
  auto [x, y, isWeak] = Aligned("where", Domain::Any, onTrue, onFalse);
  Shape shape = broadcastShapes("where", condition.shape(), x.rank() > 0 ? x.shape() : y.shape());
  auto fit = [&](const Tensor &t) { return t.rank() == 0 ? t : stretch(t, shape); };
  return weakIf(isWeak && condition.isWeak(), select(fit(truth(condition)), fit(x), fit(y)));
}

Tensor &assign(Tensor &x, const Tensor &value) {
  bool losesKind = (isInexact(value.dtype()) && !isInexact(x.dtype())) ||
                   (isComplex(value.dtype()) && !isComplex(x.dtype())) ||
                   (x.dtype() == DType::Bool && value.dtype() != DType::Bool);
  if (!x.isWeak() && (losesKind || value.shape() != x.shape()))
    fail("cannot update a tensor of type ", x.type().toString(), " in place with a result of type ",
         value.type().toString());
  return x = x.isWeak() ? value : cast(value, x.dtype());
}

Tensor &operator+=(Tensor &x, const Operand &y) { return assign(x, x + y); }
Tensor &operator-=(Tensor &x, const Operand &y) { return assign(x, x - y); }
Tensor &operator*=(Tensor &x, const Operand &y) { return assign(x, x * y); }
Tensor &operator/=(Tensor &x, const Operand &y) { return assign(x, x / y); }

} // namespace plait
