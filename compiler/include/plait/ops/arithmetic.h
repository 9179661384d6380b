// Functions of each element, with NumPy's broadcasting and type promotion.
#ifndef PLAIT_OPS_ARITHMETIC_H
#define PLAIT_OPS_ARITHMETIC_H

#include "plait/tensor.h"

namespace plait {

/// The type that NumPy gives to an operation on tensors of these types.
DType promoteTypes(DType a, DType b);

/// From float to integer, this truncates and saturates, and NaN gives 0. From complex to real, it
/// drops the imaginary part.
Tensor astype(const Operand &x, DType dtype);
/// The same bits as another type of the same width.
Tensor bitcast(const Operand &x, DType dtype);

/// The number re + i im. Two plain numbers give a plain complex number.
Tensor makeComplex(const Operand &re, const Operand &im);
Tensor real(const Operand &x);
Tensor imag(const Operand &x);
Tensor conj(const Operand &x);
Tensor angle(const Operand &x);

Tensor negative(const Operand &x);
Tensor abs(const Operand &x);
Tensor sign(const Operand &x);
Tensor square(const Operand &x);
Tensor floor(const Operand &x);
Tensor ceil(const Operand &x);
Tensor trunc(const Operand &x);
/// To the nearest integer, ties to even.
Tensor round(const Operand &x);

// These convert integers to floats.
Tensor reciprocal(const Operand &x);
Tensor sqrt(const Operand &x);
Tensor rsqrt(const Operand &x);
Tensor cbrt(const Operand &x);
Tensor exp(const Operand &x);
Tensor exp2(const Operand &x);
Tensor expm1(const Operand &x);
Tensor log(const Operand &x);
Tensor log2(const Operand &x);
Tensor log10(const Operand &x);
Tensor log1p(const Operand &x);
Tensor sin(const Operand &x);
Tensor cos(const Operand &x);
Tensor tan(const Operand &x);
Tensor arcsin(const Operand &x);
Tensor arccos(const Operand &x);
Tensor arctan(const Operand &x);
Tensor sinh(const Operand &x);
Tensor cosh(const Operand &x);
Tensor tanh(const Operand &x);
Tensor arcsinh(const Operand &x);
Tensor arccosh(const Operand &x);
Tensor arctanh(const Operand &x);
Tensor erf(const Operand &x);
Tensor erfc(const Operand &x);
Tensor erfinv(const Operand &x);
Tensor lgamma(const Operand &x);
Tensor digamma(const Operand &x);
Tensor polygamma(const Operand &order, const Operand &x);
/// Hurwitz's: the sum of (q + k)^-s over k from 0.
Tensor zeta(const Operand &s, const Operand &q);
/// The modified Bessel functions of order 0 and 1, times exp(-|x|).
Tensor i0e(const Operand &x);
Tensor i1e(const Operand &x);
Tensor divide(const Operand &x, const Operand &y);
Tensor arctan2(const Operand &x, const Operand &y);
Tensor logaddexp(const Operand &x, const Operand &y);

Tensor add(const Operand &x, const Operand &y);
Tensor subtract(const Operand &x, const Operand &y);
Tensor multiply(const Operand &x, const Operand &y);
Tensor power(const Operand &x, const Operand &y);
/// These two round towards minus infinity. An integer divided by 0 gives 0.
Tensor floorDivide(const Operand &x, const Operand &y);
Tensor remainder(const Operand &x, const Operand &y);
/// These three propagate NaN.
Tensor minimum(const Operand &x, const Operand &y);
Tensor maximum(const Operand &x, const Operand &y);
Tensor clip(const Operand &x, const Operand &least, const Operand &greatest);

Tensor invert(const Operand &x);
Tensor bitwiseAnd(const Operand &x, const Operand &y);
Tensor bitwiseOr(const Operand &x, const Operand &y);
Tensor bitwiseXor(const Operand &x, const Operand &y);
Tensor leftShift(const Operand &x, const Operand &y);
Tensor rightShift(const Operand &x, const Operand &y);

Tensor equal(const Operand &x, const Operand &y);
Tensor notEqual(const Operand &x, const Operand &y);
Tensor less(const Operand &x, const Operand &y);
Tensor lessEqual(const Operand &x, const Operand &y);
Tensor greater(const Operand &x, const Operand &y);
Tensor greaterEqual(const Operand &x, const Operand &y);
Tensor logicalAnd(const Operand &x, const Operand &y);
Tensor logicalOr(const Operand &x, const Operand &y);
Tensor logicalXor(const Operand &x, const Operand &y);
Tensor logicalNot(const Operand &x);
Tensor isnan(const Operand &x);
Tensor isinf(const Operand &x);
Tensor isfinite(const Operand &x);
Tensor where(const Operand &condition, const Operand &onTrue, const Operand &onFalse);

inline Tensor operator-(const Operand &x) { return negative(x); }
inline Tensor operator~(const Operand &x) { return invert(x); }
inline Tensor operator+(const Operand &x, const Operand &y) { return add(x, y); }
inline Tensor operator-(const Operand &x, const Operand &y) { return subtract(x, y); }
inline Tensor operator*(const Operand &x, const Operand &y) { return multiply(x, y); }
inline Tensor operator/(const Operand &x, const Operand &y) { return divide(x, y); }
inline Tensor operator%(const Operand &x, const Operand &y) { return remainder(x, y); }
inline Tensor operator&(const Operand &x, const Operand &y) { return bitwiseAnd(x, y); }
inline Tensor operator|(const Operand &x, const Operand &y) { return bitwiseOr(x, y); }
inline Tensor operator^(const Operand &x, const Operand &y) { return bitwiseXor(x, y); }
inline Tensor operator<<(const Operand &x, const Operand &y) { return leftShift(x, y); }
inline Tensor operator>>(const Operand &x, const Operand &y) { return rightShift(x, y); }
inline Tensor operator==(const Operand &x, const Operand &y) { return equal(x, y); }
inline Tensor operator!=(const Operand &x, const Operand &y) { return notEqual(x, y); }
inline Tensor operator<(const Operand &x, const Operand &y) { return less(x, y); }
inline Tensor operator<=(const Operand &x, const Operand &y) { return lessEqual(x, y); }
inline Tensor operator>(const Operand &x, const Operand &y) { return greater(x, y); }
inline Tensor operator>=(const Operand &x, const Operand &y) { return greaterEqual(x, y); }

/// Gives `x` a new value of its own shape and type. Its copies keep the old one.
Tensor &assign(Tensor &x, const Tensor &value);
Tensor &operator+=(Tensor &x, const Operand &y);
Tensor &operator-=(Tensor &x, const Operand &y);
Tensor &operator*=(Tensor &x, const Operand &y);
Tensor &operator/=(Tensor &x, const Operand &y);

} // namespace plait

#endif
