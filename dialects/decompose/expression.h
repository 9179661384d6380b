// Elementwise formulas, written with C++'s operators.
#ifndef PLAIT_DIALECTS_DECOMPOSE_EXPRESSION_H
#define PLAIT_DIALECTS_DECOMPOSE_EXPRESSION_H

#include "dialects/plait/builder.h"

#include <numbers>
#include <variant>

namespace mlir::plait::decompose {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kPi = std::numbers::pi;

inline Type unsignedType(Builder &b, int64_t width) {
  return width == 1 ? b.getI1Type() : b.getIntegerType(width, /*isSigned=*/false);
}

class Term;

/// A value, with the builder that adds the ops which use it.
class Expr {
public:
  Expr(GraphBuilder &b, Value value) : b(&b), value(value) {}

  operator Value() const { return value; }
  GraphBuilder &builder() const { return *b; }
  Type element() const { return elementOf(value); }
  unsigned width() const { return element().getIntOrFloatBitWidth(); }

  Expr with(Value other) const { return {*b, other}; }
  /// `term` as a value of this one's type.
  Expr like(Term term) const;
  Expr to(Type type) const { return with(b->convert(value, type)); }
  Expr as(Type type) const { return with(b->bitcast(value, type)); }
  /// The same bits as an unsigned or as a signed integer.
  Expr bits() const { return as(b->getIntegerType(width(), /*isSigned=*/false)); }
  Expr signedBits() const { return as(b->getIntegerType(width())); }
  Expr apply(UnaryKind kind) const { return with(b->unary(kind, value)); }

private:
  GraphBuilder *b;
  Value value;
};

/// An operand: an expression, or a number that takes the other operand's type.
class Term {
public:
  Term(Expr expr) : content(expr) {}
  Term(double number) : content(number) {}
  template <std::integral Integer>
  Term(Integer number) : content(static_cast<int64_t>(number)) {}

  std::variant<Expr, double, int64_t> content;
};

inline Expr Expr::like(Term term) const {
  if (auto *number = std::get_if<double>(&term.content))
    return with(b->constantLike(value, *number));
  if (auto *number = std::get_if<int64_t>(&term.content))
    return with(b->integerLike(value, *number));
  return std::get<Expr>(term.content);
}

/// Both as expressions. At least one of them is one already.
inline std::pair<Expr, Expr> unify(Term x, Term y) {
  Expr model = std::get<Expr>(std::holds_alternative<Expr>(x.content) ? x.content : y.content);
  return {model.like(x), model.like(y)};
}

inline Expr binary(BinaryKind kind, Term x, Term y) {
  auto [lhs, rhs] = unify(x, y);
  return lhs.with(lhs.builder().binary(kind, lhs, rhs));
}

inline Expr compare(Comparison kind, Term x, Term y) {
  auto [lhs, rhs] = unify(x, y);
  return lhs.with(lhs.builder().compare(kind, lhs, rhs));
}

inline Expr select(Expr condition, Term onTrue, Term onFalse) {
  auto [lhs, rhs] = unify(onTrue, onFalse);
  return lhs.with(lhs.builder().select(condition, lhs, rhs));
}

inline Expr operator+(Term x, Term y) { return binary(BinaryKind::Add, x, y); }
inline Expr operator-(Term x, Term y) { return binary(BinaryKind::Sub, x, y); }
inline Expr operator*(Term x, Term y) { return binary(BinaryKind::Mul, x, y); }
inline Expr operator/(Term x, Term y) { return binary(BinaryKind::Div, x, y); }
inline Expr operator%(Term x, Term y) { return binary(BinaryKind::Rem, x, y); }
inline Expr operator&(Term x, Term y) { return binary(BinaryKind::And, x, y); }
inline Expr operator|(Term x, Term y) { return binary(BinaryKind::Or, x, y); }
inline Expr operator^(Term x, Term y) { return binary(BinaryKind::Xor, x, y); }
inline Expr operator<<(Expr x, Term y) { return binary(BinaryKind::Shl, x, y); }
inline Expr operator>>(Expr x, Term y) { return binary(BinaryKind::ShrLogical, x, y); }
inline Expr operator<(Expr x, Term y) { return compare(Comparison::Lt, x, y); }
inline Expr operator<=(Expr x, Term y) { return compare(Comparison::Le, x, y); }
inline Expr operator>(Expr x, Term y) { return compare(Comparison::Gt, x, y); }
inline Expr operator>=(Expr x, Term y) { return compare(Comparison::Ge, x, y); }
inline Expr equal(Expr x, Term y) { return compare(Comparison::Eq, x, y); }
inline Expr operator-(Expr x) { return x.apply(UnaryKind::Neg); }
inline Expr operator~(Expr x) { return x.apply(UnaryKind::Not); }

inline Expr min(Term x, Term y) { return binary(BinaryKind::Min, x, y); }
inline Expr max(Term x, Term y) { return binary(BinaryKind::Max, x, y); }
inline Expr pow(Term x, Term y) { return binary(BinaryKind::Pow, x, y); }
inline Expr atan2(Term y, Term x) { return binary(BinaryKind::Atan2, y, x); }
inline Expr abs(Expr x) { return x.apply(UnaryKind::Abs); }
inline Expr floor(Expr x) { return x.apply(UnaryKind::Floor); }
inline Expr round(Expr x) { return x.apply(UnaryKind::RoundEven); }
inline Expr sqrt(Expr x) { return x.apply(UnaryKind::Sqrt); }
inline Expr exp(Expr x) { return x.apply(UnaryKind::Exp); }
inline Expr expm1(Expr x) { return x.apply(UnaryKind::Expm1); }
inline Expr log(Expr x) { return x.apply(UnaryKind::Log); }
inline Expr log1p(Expr x) { return x.apply(UnaryKind::Log1p); }
inline Expr sin(Expr x) { return x.apply(UnaryKind::Sin); }
inline Expr cos(Expr x) { return x.apply(UnaryKind::Cos); }
inline Expr tan(Expr x) { return x.apply(UnaryKind::Tan); }

/// A float in f32, unless it is wider.
inline Expr widen(Expr x) { return x.width() < 32 ? x.to(x.builder().getF32Type()) : x; }

// These take floats of 16 bits or more, which all have infinities and a sign bit.
inline Expr isNan(Expr x) { return compare(Comparison::Ne, x, x); }
inline Expr isInf(Expr x) { return equal(abs(x), kInfinity); }
inline Expr isFinite(Expr x) { return abs(x) < kInfinity; }
inline Expr signBit(Expr x) { return x.signedBits() < 0; }
inline Expr copySign(Expr magnitude, Expr sign) {
  return select(signBit(sign), -abs(magnitude), abs(magnitude));
}

/// An f32 or f64 with the lower half of its significand cleared, so that its square is exact.
inline Expr upperHalf(Expr x) {
  return (x.bits() & -(int64_t{1} << (x.width() == 64 ? 27 : 12))).as(x.element());
}

} // namespace mlir::plait::decompose

#endif
