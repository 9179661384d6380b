#include "dialects/decompose/normalization.h"

#include <cmath>

namespace mlir::plait::decompose {

// The elements are squared in a unit: the power of two just below the greatest of them, or below
// the root of epsilon if that is greater. Such a unit changes no rounding. It is found from the
// exponents' bits, as integers, so no gradient flows through it.
SecondMoment secondMoment(Expr x, ArrayRef<int64_t> dims, double epsilon) {
  GraphBuilder &b = x.builder();
  int fractionBits = x.width() == 64 ? 52 : 23, bias = x.width() == 64 ? 1023 : 127;
  auto bitsOfPower = [&](int exponent) { return int64_t{exponent + bias} << fractionBits; };
  // Between these exponents, a unit and its inverse are both normal numbers.
  int least = 1 - bias, greatest = bias - 1;
  if (epsilon != 0)
    least = std::clamp(std::ilogb(epsilon) / 2, least, greatest);

  Expr peak = x.with(b.reduce(BinaryKind::Max, x.signedBits() & bitsOfPower(bias + 1), dims));
  Expr unit = min(max(peak, bitsOfPower(least)), bitsOfPower(greatest));
  Expr scale = (bitsOfPower(bias) - unit).as(x.element());
  Expr scaled = x * x.with(b.broadcast(scale, shapeOf(x), otherDims(rankOf(x), dims)));
  Expr mean = x.with(b.reduce(BinaryKind::Add, scaled * scaled, dims)) /
              llvm::product_of(pick(shapeOf(x), dims));
  // In two factors, since epsilon itself may lie outside the type's range.
  Expr ratio = scale * std::ldexp(1.0, least);
  Expr scaledEpsilon = ratio * ratio * std::ldexp(epsilon, -2 * least);
  return {mean / scale / scale, (mean + scaledEpsilon).apply(UnaryKind::Rsqrt) * scale};
}

} // namespace mlir::plait::decompose
