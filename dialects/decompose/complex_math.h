// Functions of complex numbers, as formulas on their parts.
#ifndef PLAIT_DIALECTS_DECOMPOSE_COMPLEX_MATH_H
#define PLAIT_DIALECTS_DECOMPOSE_COMPLEX_MATH_H

#include "dialects/decompose/complex_tensor.h"
#include "dialects/decompose/expression.h"

namespace mlir::plait::decompose {

struct Complex {
  Expr re, im;

  Complex(Expr re, Expr im) : re(re), im(im) {}
  Complex(GraphBuilder &b, Tensor x) : re(b, x.re), im(b, x.im) {}
  operator Tensor() const { return {re, im}; }
  Complex to(Type part) const { return {re.to(part), im.to(part)}; }
};

Complex select(Expr condition, Complex onTrue, Complex onFalse);
Complex negate(Complex z);
Complex add(Complex x, Complex y);
Complex subtract(Complex x, Complex y);
Complex multiply(Complex x, Complex y);

// The rest take parts of f64. They overflow only where their results do, and their branch cuts are
// those of C, with the sign of zero choosing the side.
Expr abs(Complex z);
Complex divide(Complex x, Complex y);
Complex pow(Complex x, Complex y);
Complex atan2(Complex y, Complex x);
Complex sign(Complex z);
Complex sqrt(Complex z);
Complex rsqrt(Complex z);
Complex cbrt(Complex z);
Complex exp(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex logistic(Complex z);
Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex atan(Complex z);
Complex asinh(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);

/// Applies one of these to parts of either type.
template <Complex (*kFunction)(Complex)>
Complex inDouble(Complex z) {
  return kFunction(z.to(z.re.builder().getF64Type())).to(z.re.element());
}

template <Complex (*kFunction)(Complex, Complex)>
Complex pairInDouble(Complex x, Complex y) {
  Type f64 = x.re.builder().getF64Type();
  Complex wide = x.to(f64);
  return kFunction(wide, y.to(f64)).to(x.re.element());
}

} // namespace mlir::plait::decompose

#endif
