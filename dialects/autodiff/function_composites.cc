// Special functions and functions of complex numbers, with their derivatives.
#include "dialects/autodiff/composites.h"
#include "dialects/decompose/complex_math.h"
#include "dialects/decompose/elementary.h"
#include "dialects/decompose/special_math.h"

namespace mlir::plait::autodiff {
namespace {

using namespace decompose;

/// Derivatives are written with composites too, so that they can be differentiated in turn.
ValueRange call(Expr like, const Twine &name, ValueRange operands, size_t results) {
  SmallVector<Type> types(results, Value(like).getType());
  return CompositeOp::create(like.builder(), types, name.str(), operands).getResults();
}

Expr call(StringRef name, ArrayRef<Expr> operands) {
  return operands[0].with(call(operands[0], name, llvm::to_vector_of<Value>(operands), 1)[0]);
}

Complex callComplex(StringRef name, ArrayRef<Complex> operands) {
  Expr like = operands[0].re;
  ValueRange parts =
      call(like, "complex." + name, partsOf(llvm::to_vector_of<Tensor>(operands)), 2);
  return {like.with(parts[0]), like.with(parts[1])};
}

Complex plus(Complex z, double number) { return {z.re + number, z.im}; }
Complex times(Complex z, Term factor) { return {z.re * factor, z.im * factor}; }
Complex conjugate(Complex z) { return {z.re, -z.im}; }
Complex square(Complex z) { return multiply(z, z); }
Complex quotient(Complex x, Complex y) { return callComplex("div", {x, y}); }
Complex inverse(Complex z) { return quotient({z.re.like(1), z.re.like(0)}, z); }
Complex inverseRoot(Complex z) { return callComplex("rsqrt", z); }

std::function<bool(CompositeOp)> isElementwise(unsigned operands, unsigned results) {
  return [=](CompositeOp op) {
    return op.getNumOperands() == operands && op.getNumResults() == results &&
           llvm::all_equal(llvm::concat<Type>(op.getOperandTypes(), op.getResultTypes()));
  };
}

Complex operandOf(GraphBuilder &b, CompositeOp op, size_t i) {
  return {b, tensorsOf(op.getInputs(), true)[i]};
}
Complex resultOf(GraphBuilder &b, CompositeOp op) {
  return {b, tensorsOf(op.getResults(), true)[0]};
}

/// The chain rule for a holomorphic function, by operand `i`.
void chain(Backward &b, CompositeOp op, size_t i, function_ref<Complex()> derivative) {
  contribute(b, operandOf(b, op, i), [&]() -> Tensor {
    Complex gradient(b, gradientOf(b, resultOf(b, op)));
    return multiply(gradient, conjugate(derivative()));
  });
}

struct Holomorphic {
  StringRef name;
  Complex (*function)(Complex);
  /// Given the argument and the result.
  Complex (*derivative)(Complex z, Complex w);
};

const Holomorphic kHolomorphic[] = {
    {"exp", inDouble<exp>, [](Complex, Complex w) { return w; }},
    {"expm1", inDouble<expm1>, [](Complex, Complex w) { return plus(w, 1); }},
    {"log", inDouble<log>, [](Complex z, Complex) { return inverse(z); }},
    {"log1p", inDouble<log1p>, [](Complex z, Complex) { return inverse(plus(z, 1)); }},
    {"sqrt", inDouble<sqrt>, [](Complex, Complex w) { return inverse(times(w, 2)); }},
    {"rsqrt", inDouble<rsqrt>, [](Complex z, Complex w) { return quotient(times(w, -0.5), z); }},
    {"logistic", inDouble<logistic>,
     [](Complex, Complex w) { return multiply(w, plus(negate(w), 1)); }},
    {"sin", inDouble<sin>, [](Complex z, Complex) { return callComplex("cos", z); }},
    {"cos", inDouble<cos>, [](Complex z, Complex) { return negate(callComplex("sin", z)); }},
    {"tan", inDouble<tan>, [](Complex, Complex w) { return plus(square(w), 1); }},
    {"sinh", inDouble<sinh>, [](Complex z, Complex) { return callComplex("cosh", z); }},
    {"cosh", inDouble<cosh>, [](Complex z, Complex) { return callComplex("sinh", z); }},
    {"tanh", inDouble<tanh>, [](Complex, Complex w) { return plus(negate(square(w)), 1); }},
    {"arcsin", inDouble<asin>,
     [](Complex z, Complex) { return inverseRoot(plus(negate(square(z)), 1)); }},
    {"arccos", inDouble<acos>,
     [](Complex z, Complex) { return negate(inverseRoot(plus(negate(square(z)), 1))); }},
    {"arctan", inDouble<atan>, [](Complex z, Complex) { return inverse(plus(square(z), 1)); }},
    {"arcsinh", inDouble<asinh>,
     [](Complex z, Complex) { return inverseRoot(plus(square(z), 1)); }},
    {"arccosh", inDouble<acosh>,
     [](Complex z, Complex) {
       Complex below = inverseRoot(plus(z, -1));
       return multiply(below, inverseRoot(plus(z, 1)));
     }},
    {"arctanh", inDouble<atanh>,
     [](Complex z, Complex) { return inverse(plus(negate(square(z)), 1)); }},
};

template <Complex (*kFunction)(Complex, Complex)>
Tensors expandPair(GraphBuilder &b, CompositeOp op) {
  return {pairInDouble<kFunction>(operandOf(b, op, 0), operandOf(b, op, 1))};
}

void quotientGradient(Backward &b, CompositeOp op) {
  Complex y = operandOf(b, op, 1);
  chain(b, op, 0, [&] { return inverse(y); });
  chain(b, op, 1, [&] { return negate(quotient(resultOf(b, op), y)); });
}

void powerGradient(Backward &b, CompositeOp op) {
  Complex x = operandOf(b, op, 0), y = operandOf(b, op, 1);
  chain(b, op, 0, [&] { return multiply(y, callComplex("pow", {x, plus(y, -1)})); });
  chain(b, op, 1, [&] { return multiply(resultOf(b, op), callComplex("log", x)); });
}

Tensors expandAbs(GraphBuilder &b, CompositeOp op) {
  Complex z = operandOf(b, op, 0);
  return {Value(abs(z.to(b.getF64Type())).to(z.re.element()))};
}

void absGradient(Backward &b, CompositeOp op) {
  Complex z = operandOf(b, op, 0);
  contribute(b, z, [&]() -> Tensor {
    Expr gradient(b, b.gradientOf(op.getResult(0)));
    return times(callComplex("sign", z), gradient);
  });
}

/// Only the part of the gradient that turns z counts.
void signGradient(Backward &b, CompositeOp op) {
  Complex z = operandOf(b, op, 0), w = resultOf(b, op);
  contribute(b, z, [&]() -> Tensor {
    Complex gradient(b, gradientOf(b, w));
    Expr size = call("complex.abs", {z.re, z.im}), turn = multiply(gradient, conjugate(w)).im;
    return times({-w.im, w.re}, turn / select(equal(size, 0), 1, size));
  });
}

struct Special {
  StringRef name;
  unsigned operands;
  Expr (*function)(ArrayRef<Expr>);
  /// By the last operand, given the operands and the result.
  Expr (*derivative)(ArrayRef<Expr> x, Expr y);
};

template <Expr (*kFunction)(Expr)>
Expr ofOne(ArrayRef<Expr> x) {
  return kFunction(x[0]);
}

template <auto kFunction, size_t... kOperands>
Expr ofDoubles(ArrayRef<Expr> x) {
  Expr wide[] = {x[kOperands].to(x[0].builder().getF64Type())...};
  return kFunction(wide[kOperands]...).to(x[0].element());
}

using std::numbers::inv_sqrtpi;

const Special kSpecial[] = {
    {"erfc", 1, ofOne<erfc>,
     [](ArrayRef<Expr> x, Expr) { return exp(-(x[0] * x[0])) * (-2 * inv_sqrtpi); }},
    {"erfinv", 1, ofOne<inverseErf>,
     [](ArrayRef<Expr>, Expr y) { return exp(y * y) * (0.5 / inv_sqrtpi); }},
    {"lgamma", 1, ofDoubles<logGamma, 0>,
     [](ArrayRef<Expr> x, Expr) { return call("digamma", x); }},
    {"digamma", 1, ofDoubles<digamma, 0>,
     [](ArrayRef<Expr> x, Expr) { return call("polygamma", {x[0].like(1), x[0]}); }},
    {"polygamma", 2, ofDoubles<polygamma, 0, 1>,
     [](ArrayRef<Expr> x, Expr) { return call("polygamma", {x[0] + 1, x[1]}); }},
    {"zeta", 2, ofDoubles<zeta, 0, 1>,
     [](ArrayRef<Expr> x, Expr) { return call("zeta", {x[0] + 1, x[1]}) * x[0] * -1; }},
    {"i0e", 1, ofDoubles<scaledBesselI0, 0>,
     [](ArrayRef<Expr> x, Expr y) {
       Expr decay = x[0].apply(UnaryKind::Sign) * y;
       return call("i1e", x) - decay;
     }},
    {"i1e", 1, ofDoubles<scaledBesselI1, 0>,
     [](ArrayRef<Expr> x, Expr y) {
       Expr isZero = equal(x[0], 0), away = select(isZero, 1, x[0]);
       Expr decay = (away.apply(UnaryKind::Sign) + 1 / away) * y;
       return select(isZero, 0.5, call("i0e", x) - decay);
     }},
};

SmallVector<Expr> operandsOf(GraphBuilder &b, CompositeOp op) {
  return llvm::map_to_vector(op.getInputs(), [&](Value x) { return Expr(b, x); });
}

void specialGradient(const Special &special, Backward &b, CompositeOp op) {
  Value result = op.getResult(0);
  if (special.operands > 1 && b.wants(op.getOperand(0)))
    return b.refuse(op, special.name + " has a gradient only by its last operand");
  b.contribute(op.getInputs().back(), [&] {
    Expr derivative = special.derivative(operandsOf(b, op), {b, result});
    return b.mul(b.gradientOf(result), derivative);
  });
}

} // namespace

void addFunctionComposites(Composites &composites) {
  for (const Holomorphic &entry : kHolomorphic)
    composites[("complex." + entry.name).str()] = {
        isElementwise(2, 2),
        [&entry](GraphBuilder &b, CompositeOp op) -> Tensors {
          return {entry.function(operandOf(b, op, 0))};
        },
        [&entry](Backward &b, CompositeOp op) {
          chain(b, op, 0, [&] { return entry.derivative(operandOf(b, op, 0), resultOf(b, op)); });
        }};
  composites["complex.div"] = {isElementwise(4, 2), expandPair<divide>, quotientGradient};
  composites["complex.pow"] = {isElementwise(4, 2), expandPair<pow>, powerGradient};
  composites["complex.abs"] = {isElementwise(2, 1), expandAbs, absGradient};
  composites["complex.sign"] = {isElementwise(2, 2),
                                [](GraphBuilder &b, CompositeOp op) -> Tensors {
                                  return {inDouble<sign>(operandOf(b, op, 0))};
                                },
                                signGradient};
  for (const Special &entry : kSpecial)
    composites[entry.name] = {isElementwise(entry.operands, 1),
                              [&entry](GraphBuilder &b, CompositeOp op) -> Tensors {
                                return {Value(entry.function(operandsOf(b, op)))};
                              },
                              std::bind_front(specialGradient, entry)};
}

} // namespace mlir::plait::autodiff
