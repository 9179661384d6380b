// Functions of each element, and conversions between types.
#include "compiler/lazy/ops/checks.h"
#include "python/bindings/binder.h"

namespace plait::python {

void bindElementwise(Binder b) {
  for (auto [name, f, doc] : Table<Tensor(X)>{
           {"negative", negative, "-x for each element."},
           {"abs", abs, "The magnitude of each element, which is real for a complex one."},
           {"sign", sign, "-1, 0 or 1 for each real element, and x / abs(x) for a complex one."},
           {"square", square, "x * x for each element."},
           {"floor", floor, "Rounds each element down to an integer."},
           {"ceil", ceil, "Rounds each element up to an integer."},
           {"trunc", trunc, "Rounds each element towards zero."},
           {"round", round,
            "Rounds each element to the nearest integer, with ties to the even one."},
           {"reciprocal", reciprocal, "1 / x for each element."},
           {"sqrt", sqrt, "The square root of each element."},
           {"rsqrt", rsqrt, "1 / sqrt(x) for each element."},
           {"cbrt", cbrt, "The cube root of each element."},
           {"exp", exp, "e to the power of each element."},
           {"exp2", exp2, "2 to the power of each element."},
           {"expm1", expm1, "exp(x) - 1, which stays accurate near 0."},
           {"log", log, "The natural logarithm of each element."},
           {"log2", log2, "The logarithm to base 2 of each element."},
           {"log10", log10, "The logarithm to base 10 of each element."},
           {"log1p", log1p, "log(1 + x), which stays accurate near 0."},
           {"sin", sin, "The sine of each element, an angle in radians."},
           {"cos", cos, "The cosine of each element, an angle in radians."},
           {"tan", tan, "The tangent of each element, an angle in radians."},
           {"arcsin", arcsin, "The inverse sine of each element, in radians."},
           {"arccos", arccos, "The inverse cosine of each element, in radians."},
           {"arctan", arctan, "The inverse tangent of each element, in radians."},
           {"sinh", sinh, "The hyperbolic sine of each element."},
           {"cosh", cosh, "The hyperbolic cosine of each element."},
           {"tanh", tanh, "The hyperbolic tangent of each element."},
           {"arcsinh", arcsinh, "The inverse hyperbolic sine of each element."},
           {"arccosh", arccosh, "The inverse hyperbolic cosine of each element."},
           {"arctanh", arctanh, "The inverse hyperbolic tangent of each element."},
           {"erf", erf, "The error function of each element."},
           {"erfc", erfc, "1 - erf(x), which stays accurate for large x."},
           {"erfinv", erfinv, "The inverse of the error function."},
           {"lgamma", lgamma, "The logarithm of the magnitude of the gamma function."},
           {"digamma", digamma, "The derivative of lgamma."},
           {"i0e", i0e, "The modified Bessel function of order 0, times exp(-abs(x))."},
           {"i1e", i1e, "The modified Bessel function of order 1, times exp(-abs(x))."},
           {"real", real, "The real part of each element."},
           {"imag", imag, "The imaginary part of each element."},
           {"angle", angle, "The argument of each complex element, in radians."},
           {"invert", invert, "Flips every bit of integers or booleans."},
           {"logical_not", logicalNot, "Whether each element is zero."},
           {"isnan", isnan, "Whether each element is NaN."},
           {"isinf", isinf, "Whether each element is infinite."},
           {"isfinite", isfinite, "Whether each element is neither infinite nor NaN."}})
    b.function(name, doc, f, "x"_a);
  for (auto [name, f, doc] : Table<Tensor(X, X)>{
           {"add", add, "x + y for each pair of elements."},
           {"subtract", subtract, "x - y for each pair of elements."},
           {"multiply", multiply, "x * y for each pair of elements."},
           {"divide", divide, "x / y for each pair of elements. Integers give floats."},
           {"power", power, "x to the power of y."},
           {"floor_divide", floorDivide, "x / y, rounded down. An integer divided by 0 gives 0."},
           {"remainder", remainder, "What floor_divide leaves over. It has the sign of y."},
           {"arctan2", arctan2,
            "The angle in radians of the point with ordinate x and abscissa y."},
           {"logaddexp", logaddexp, "log(exp(x) + exp(y)), without overflow."},
           {"minimum", minimum, "The lesser of each pair of elements, or NaN if either is."},
           {"maximum", maximum, "The greater of each pair of elements, or NaN if either is."},
           {"bitwise_and", bitwiseAnd, "x & y for integers or booleans."},
           {"bitwise_or", bitwiseOr, "x | y for integers or booleans."},
           {"bitwise_xor", bitwiseXor, "x ^ y for integers or booleans."},
           {"left_shift", leftShift, "x << y for integers."},
           {"right_shift", rightShift, "x >> y for integers. A signed one keeps its sign."},
           {"equal", equal, "Whether x == y, for each pair of elements."},
           {"not_equal", notEqual, "Whether x != y, for each pair of elements."},
           {"less", less, "Whether x < y, for each pair of elements."},
           {"less_equal", lessEqual, "Whether x <= y, for each pair of elements."},
           {"greater", greater, "Whether x > y, for each pair of elements."},
           {"greater_equal", greaterEqual, "Whether x >= y, for each pair of elements."},
           {"logical_and", logicalAnd, "Whether both elements are nonzero."},
           {"logical_or", logicalOr, "Whether either element is nonzero."},
           {"logical_xor", logicalXor, "Whether exactly one of the two elements is nonzero."}})
    b.function(name, doc, f, "x"_a, "y"_a);
  for (auto [name, known] : {std::pair("absolute", "abs"),
                             {"acos", "arccos"},
                             {"acosh", "arccosh"},
                             {"asin", "arcsin"},
                             {"asinh", "arcsinh"},
                             {"atan", "arctan"},
                             {"atan2", "arctan2"},
                             {"atanh", "arctanh"},
                             {"bitwise_invert", "invert"},
                             {"bitwise_left_shift", "left_shift"},
                             {"bitwise_right_shift", "right_shift"},
                             {"mod", "remainder"},
                             {"pow", "power"}})
    b.alias(name, known);

  b.function(
      "positive", "+x, a tensor with the same elements.", [](X x) -> Tensor { return x; }, "x"_a);
  b.function("stop_gradient", "The same elements, through which no gradient flows.", &stopGradient,
             "x"_a);
  b.function("make_complex", "The complex numbers real + 1j * imag.", &makeComplex, "real"_a,
             "imag"_a);
  b.function("polygamma", "The nth derivative of digamma.", &polygamma, "n"_a, "x"_a);
  b.function("zeta", "Hurwitz's zeta function: the sum of (q + k) ** -s over k from 0.", &zeta,
             "s"_a, "q"_a);
  b.method("conj", "The complex conjugate of each element.", static_cast<Tensor (*)(X)>(conj));
  b.function("where", "The element of x where the condition holds, and of y elsewhere.", &where,
             "condition"_a, "x"_a, "y"_a);
  b.method(
      "clip", "Limits each element to lie between min and max, either of which may be None.",
      [](X x, const std::optional<Operand> &least, const std::optional<Operand> &greatest) {
        Tensor raised = least ? maximum(x, *least) : Tensor(x);
        return greatest ? minimum(raised, *greatest) : raised;
      },
      "min"_a = nb::none(), "max"_a = nb::none());

  b.function("promote_types", "The type of an operation on tensors of these two types.",
             &promoteTypes, "a"_a, "b"_a);
  b.function(
      "_promote", "The type of an operation on all these tensors and numbers.",
      [](const std::vector<Operand> &operands) {
        lazy::RangeRule rule;
        addArgument(rule, operands);
        return rule.apply(zeros({}, lazy::promote(Tensors(operands.begin(), operands.end()))))
            .dtype();
      },
      "operands"_a);
  b.method(
      "astype",
      "Converts the elements. From float to integer, it truncates and saturates, and NaN gives "
      "0.\n\nTensors are values, so `copy` makes no difference.",
      [](X x, DType dtype, bool, Device device) {
        checkDevice(device);
        return astype(x, dtype);
      },
      "dtype"_a, nb::kw_only(), "copy"_a = true, "device"_a = nb::none());
  b.method("bitcast", "The same bits as another type of the same width.", &bitcast, "dtype"_a);
}

} // namespace plait::python
