#include "passes/interpret/scalars.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::plait::reference {
namespace {

template <typename Real>
Real realUnary(UnaryKind kind, Real x) {
  using enum UnaryKind;
  // clang-format off
  switch (kind) {
  case Neg:       return -x;
  case Abs:       return std::abs(x);
  case Sign:      return x > 0 ? 1 : x < 0 ? -1 : x;
  case Floor:     return std::floor(x);
  case Ceil:      return std::ceil(x);
  case RoundEven: return std::nearbyint(x);
  case RoundAway: return std::round(x);
  case Sqrt:      return std::sqrt(x);
  case Rsqrt:     return 1 / std::sqrt(x);
  case Cbrt:      return std::cbrt(x);
  case Exp:       return std::exp(x);
  case Expm1:     return std::expm1(x);
  case Log:       return std::log(x);
  case Log2:      return std::log2(x);
  case Log10:     return std::log10(x);
  case Log1p:     return std::log1p(x);
  case Logistic:  return 1 / (1 + std::exp(-x));
  case Tanh:      return std::tanh(x);
  case Sin:       return std::sin(x);
  case Cos:       return std::cos(x);
  case Tan:       return std::tan(x);
  case Erf:       return std::erf(x);
  default:        llvm_unreachable("the verifier admits this only for integers");
  }
  // clang-format on
}

template <typename Real>
Real realBinary(BinaryKind kind, Real x, Real y) {
  using enum BinaryKind;
  auto below = [](Real a, Real b) { return a < b || (a == b && std::signbit(a)); };
  // clang-format off
  switch (kind) {
  case Add:   return x + y;
  case Sub:   return x - y;
  case Mul:   return x * y;
  case Div:   return x / y;
  case Min:   return std::isnan(x) || below(x, y) ? x : y;
  case Max:   return std::isnan(x) || below(y, x) ? x : y;
  case Rem:   return std::fmod(x, y);
  case Pow:   return std::pow(x, y);
  case Atan2: return std::atan2(x, y);
  default:    llvm_unreachable("the verifier admits this only for integers");
  }
  // clang-format on
}

bool isLess(const Encoding &type, Bits x, Bits y) {
  return type.isSignedInteger() ? type.signExtend(x) < type.signExtend(y) : x < y;
}

uint64_t integerUnary(UnaryKind kind, const Encoding &type, Bits x) {
  using enum UnaryKind;
  bool negative = isLess(type, x, 0);
  // clang-format off
  switch (kind) {
  case Neg:      return -x;
  case Abs:      return negative ? -x : x;
  case Sign:     return negative ? -1 : x != 0;
  case Not:      return ~x;
  case Popcount: return llvm::popcount(x);
  case Clz:      return type.getWidth() - llvm::bit_width(x);
  default:       llvm_unreachable("the verifier admits this only for floats");
  }
  // clang-format on
}

uint64_t quotient(const Encoding &type, Bits x, Bits y) {
  if (y == 0)
    return -1;
  if (!type.isSignedInteger())
    return x / y;
  return type.signExtend(y) == -1 ? -x : type.signExtend(x) / type.signExtend(y);
}

uint64_t power(const Encoding &type, Bits base, Bits exponent) {
  if (isLess(type, exponent, 0) && base != 1 && type.signExtend(base) != -1)
    return 0;
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base)
    if (exponent & 1)
      result *= base;
  return result;
}

uint64_t integerBinary(BinaryKind kind, const Encoding &type, Bits x, Bits y) {
  using enum BinaryKind;
  // clang-format off
  switch (kind) {
  case Add:           return type.isBool() ? x | y : x + y;
  case Sub:           return x - y;
  case Mul:           return x * y;
  case Div:           return quotient(type, x, y);
  case Rem:           return x - quotient(type, x, y) * y;
  case Pow:           return power(type, x, y);
  case Min:           return isLess(type, x, y) ? x : y;
  case Max:           return isLess(type, x, y) ? y : x;
  case And:           return x & y;
  case Or:            return x | y;
  case Xor:           return x ^ y;
  case Shl:           return y < type.getWidth() ? x << y : 0;
  case ShrLogical:    return y < type.getWidth() ? x >> y : 0;
  case ShrArithmetic: return type.signExtend(x) >> std::min<Bits>(y, 63);
  default:            llvm_unreachable("the verifier admits this only for floats");
  }
  // clang-format on
}

Bits applyUnary(UnaryKind kind, const Encoding &type, Bits x) {
  if (!type.isFloat())
    return type.wrap(integerUnary(kind, type, x));
  // A square root is exactly rounded, which it would not be if it were rounded twice.
  if (type.getWidth() == 64 && kind != UnaryKind::Sqrt)
    return type.round(static_cast<double>(applyPrecisely(kind, type.toDouble(x))));
  return type.round(realUnary(kind, type.toDouble(x)));
}

template <typename Number>
bool holds(Comparison kind, Number x, Number y) {
  using enum Comparison;
  // clang-format off
  switch (kind) {
  case Eq: return x == y;
  case Ne: return x != y;
  case Lt: return x < y;
  case Le: return x <= y;
  case Gt: return x > y;
  case Ge: return x >= y;
  }
  // clang-format on
  llvm_unreachable("there is no other comparison");
}

bool compare(Comparison kind, const Encoding &type, Bits x, Bits y) {
  if (type.isFloat())
    return holds(kind, type.toDouble(x), type.toDouble(y));
  return type.isSignedInteger() ? holds(kind, type.signExtend(x), type.signExtend(y))
                                : holds(kind, x, y);
}

} // namespace

long double applyPrecisely(UnaryKind kind, long double x) { return realUnary(kind, x); }

long double applyPrecisely(BinaryKind kind, long double x, long double y) {
  return realBinary(kind, x, y);
}

Bits applyBinary(BinaryKind kind, const Encoding &type, Bits x, Bits y) {
  if (!type.isFloat())
    return type.wrap(integerBinary(kind, type, x, y));
  double a = type.toDouble(x), b = type.toDouble(y);
  if (type.getWidth() == 64 && (kind == BinaryKind::Pow || kind == BinaryKind::Atan2))
    return type.round(static_cast<double>(applyPrecisely(kind, a, b)));
  return type.round(realBinary(kind, a, b));
}

ScalarFunction getScalarFunction(Operation *pointwise) {
  Encoding in(elementOf(pointwise->getOperand(0))), out(elementOf(pointwise->getResult(0)));
  return TypeSwitch<Operation *, ScalarFunction>(pointwise)
      .Case([&](UnaryOp op) {
        return [in, kind = op.getKind()](Bits x, Bits, Bits) { return applyUnary(kind, in, x); };
      })
      .Case([&](BinaryOp op) {
        return
            [in, kind = op.getKind()](Bits x, Bits y, Bits) { return applyBinary(kind, in, x, y); };
      })
      .Case([&](CompareOp op) {
        return [in, kind = op.getKind()](Bits x, Bits y, Bits) { return compare(kind, in, x, y); };
      })
      .Case([](SelectOp) { return [](Bits which, Bits x, Bits y) { return which ? x : y; }; })
      .Case([&](ConvertOp) { return [in, out](Bits x, Bits, Bits) { return out.convert(in, x); }; })
      .Case([](BitcastOp) { return [](Bits x, Bits, Bits) { return x; }; })
      .DefaultUnreachable("not a pointwise op");
}

} // namespace mlir::plait::reference
