#include "passes/tile/limits.h"

namespace mlir::plait {

Lanes Limiter::extentOf(const plan::Limit &limit) const {
  auto leaf = [&](AffineExpr x) {
    auto symbol = dyn_cast<AffineSymbolExpr>(x);
    return symbol ? sizes[symbol.getPosition()] : k.w.i64(cast<AffineConstantExpr>(x).getValue());
  };
  // Rounding toward zero can only make a negative quotient greater, and the extent with it.
  Lanes extent = evaluateSize<Lanes>(limit.extent, leaf, [](Lanes x, int64_t y) { return x / y; });
  return simd::min(simd::max(extent, k.w.i64(0)), k.w.i64(limit.size));
}

void Limiter::forUnits(int64_t count, const plan::Limits &limits,
                       function_ref<void(IndexExpr)> body) const {
  if (limits.empty())
    return k.forUnits(count, body);
  // The needed units are numbered in a mixed radix, whose digits come minor first.
  SmallVector<std::pair<int64_t, Lanes>> digits;
  plan::Limits rising = limits;
  llvm::sort(rising,
             [](const plan::Limit &a, const plan::Limit &b) { return a.stride < b.stride; });
  int64_t covered = 1;
  auto addWhole = [&](int64_t upTo) {
    if (upTo > covered)
      digits.emplace_back(covered, k.w.i64(upTo / covered));
  };
  for (const plan::Limit &limit : rising) {
    if (limit.stride % covered != 0)
      continue;
    addWhole(limit.stride);
    digits.emplace_back(limit.stride, extentOf(limit));
    covered = limit.span();
  }
  addWhole(count);
  Lanes total = k.w.i64(1);
  for (auto [stride, radix] : digits)
    total = total * radix;
  k.forUnits(total, [&](Lanes number) {
    Lanes unit = k.w.i64(0);
    for (auto [stride, radix] : ArrayRef(digits).drop_back()) {
      Lanes rest = divideUnsigned(number, radix);
      unit = unit + (number - rest * radix) * stride;
      number = rest;
    }
    body(k.space.variable(unit + number * digits.back().first, 0, count - 1));
  });
}

Lanes Limiter::reach(const plan::Limits &limits, int64_t count) const {
  for (const plan::Limit &limit : limits)
    if (limit.span() == count)
      return extentOf(limit) * limit.stride;
  return k.w.i64(count);
}

Range Limiter::clip(Range range, const plan::Limits &limits) const {
  if (limits.empty())
    return range;
  Lanes groups = divideUnsigned(reach(limits, range.axis.size) + (range.axis.step - 1),
                                k.w.i64(range.axis.step));
  range.end = simd::max(range.begin, simd::min(range.end, groups));
  return range;
}

Lanes Limiter::touches(const Range &range, const plan::Limits &limits) const {
  if (limits.empty())
    return k.w.boolean(true);
  Lanes all = range.begin < range.end;
  for (const plan::Limit &limit : limits) {
    Lanes first = remainderUnsigned(range.first(), k.w.i64(limit.span()));
    all =
        all & ((first < extentOf(limit) * limit.stride) | (first + range.length() > limit.span()));
  }
  return all;
}

} // namespace mlir::plait
