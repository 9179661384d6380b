#include "compiler/lazy/complex.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/library_calls.h"
#include "compiler/lazy/ops/checks.h"
#include "plait/ops/arithmetic.h"
#include "plait/ops/creation.h"

#include <numbers>

namespace plait::lazy {
namespace {

constexpr Primitive kFromParts{.name = "complex", .emit = [](const Emission &e) -> mlir::Value {
                                 return ir::decompose::interleave(e.b, {e[0], e[1]});
                               }};

/// The attribute is 0 for the real part, and 1 for the other.
constexpr Primitive kPart{.name = "part", .emit = [](const Emission &e) -> mlir::Value {
                            ir::decompose::Tensor parts = ir::decompose::deinterleave(e.b, e[0]);
                            return e.number(0) == 0 ? parts.re : parts.im;
                          }};

Tensor eachPart(const Tensor &z, absl::FunctionRef<Tensor(const Tensor &)> function) {
  return applyToParts({z.node()}, [&](const Operands &x) { return function(Tensor(x[0])); });
}

} // namespace

Tensor fromParts(const Tensor &re, const Tensor &im) {
  const Shape &shape = re.rank() > 0 ? re.shape() : im.shape();
  Operands parts{broadcast(re, shape).node(), broadcast(im, shape).node()};
  return Tensor(record({Op::Primitive, &kFromParts, {complexOf(re.dtype()), shape}}, parts));
}

Tensors partsOf(const Tensor &x) {
  if (!isComplex(x.dtype()))
    return {x};
  Tensors parts;
  for (int64_t part : {0, 1})
    parts.emplace_back(record(
        {Op::Primitive, &kPart, {partType(x.dtype()), x.shape()}, "", {{part}}}, {x.node()}));
  return parts;
}

void refuseComplex(const char *op) { fail(op, ": not defined for complex numbers"); }

Tensor complexUnary(const char *function, const Tensor &z) {
  static constexpr const char *kComposites[] = {
      "complex.abs",    "complex.sign",   "complex.exp",    "complex.expm1",    "complex.log",
      "complex.log1p",  "complex.sqrt",   "complex.rsqrt",  "complex.logistic", "complex.sin",
      "complex.cos",    "complex.tan",    "complex.sinh",   "complex.cosh",     "complex.tanh",
      "complex.arcsin", "complex.arccos", "complex.arctan", "complex.arcsinh",  "complex.arccosh",
      "complex.arctanh"};
  std::string_view name = function;
  if (name == "neg" || name == "round_even")
    return eachPart(z, [&](const Tensor &part) { return unary(function, part); });
  if (name == "log2" || name == "log10")
    return log(z) * (name == "log2" ? std::numbers::log2e : std::numbers::log10e);
  for (const char *composite : kComposites)
    if (std::string_view(composite).substr(std::size("complex")) == name)
      return callComposite(composite, {z},
                           {{name == "abs" ? partType(z.dtype()) : z.dtype(), z.shape()}})[0];
  refuseComplex(function);
}

Tensor complexBinary(const char *function, const Tensor &x, const Tensor &y) {
  std::string_view name = function;
  if (name == "add" || name == "sub")
    return applyToParts({x.node(), y.node()}, [&](const Operands &parts) {
      return binary(function, Tensor(parts[0]), Tensor(parts[1]));
    });
  if (name == "mul") {
    Tensors a = partsOf(x), b = partsOf(y);
    return fromParts(a[0] * b[0] - a[1] * b[1], a[1] * b[0] + a[0] * b[1]);
  }
  if (name != "div" && name != "pow")
    refuseComplex(function);
  ArrayType type{x.dtype(), x.rank() > 0 ? x.shape() : y.shape()};
  return callComposite(name == "div" ? "complex.div" : "complex.pow",
                       {broadcast(x, type.shape), broadcast(y, type.shape)}, {type})[0];
}

Tensor complexCompare(const char *function, const Tensor &x, const Tensor &y) {
  std::string_view name = function;
  if (name != "eq" && name != "ne")
    fail("complex numbers have no order, and can be compared only for equality");
  Tensors a = partsOf(x), b = partsOf(y);
  return binary(name == "eq" ? "and" : "or", compare(function, a[0], b[0]),
                compare(function, a[1], b[1]));
}

Tensor complexConvert(const Tensor &x, DType dtype) {
  Tensors parts = partsOf(x);
  if (dtype == DType::Bool)
    return (parts[0] != 0) | (parts[1] != 0);
  Tensor re = cast(parts[0], partType(dtype));
  if (!isComplex(dtype))
    return re;
  return fromParts(re, parts.size() > 1 ? cast(parts[1], re.dtype()) : zeros({}, re.dtype()));
}

Tensor applyToParts(const Operands &operands, absl::FunctionRef<Tensor(Operands)> function) {
  Operands re, im;
  for (const NodePtr &operand : operands) {
    Tensors parts = partsOf(Tensor(operand));
    re.push_back(parts.front().node());
    im.push_back(parts.back().node());
  }
  Tensor first = function(std::move(re));
  return fromParts(first, function(std::move(im)));
}

} // namespace plait::lazy
