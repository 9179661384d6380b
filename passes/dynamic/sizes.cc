#include "passes/dynamic/sizes.h"

namespace mlir::plait::dynamic {
namespace {

/// Enough for the scores of a batch's attention.
constexpr int kMostFactors = 3;

/// `samples` / `divisors`, if no remainder is left.
std::optional<Samples> divideExactly(Samples samples, const Samples &divisors) {
  for (auto [sample, divisor] : llvm::zip_equal(samples, divisors)) {
    if (divisor == 0 || sample % divisor != 0)
      return std::nullopt;
    sample /= divisor;
  }
  return samples;
}

} // namespace

SmallVector<Dims> chooseSamplePoints(ArrayRef<Dimension> dimensions) {
  Dims first, further, lows, bounds;
  for (auto [number, dimension] : llvm::enumerate(dimensions)) {
    auto i = static_cast<int64_t>(number);
    int64_t unit = dimension.multiple, low = llvm::divideCeilSigned(dimension.least, unit) * unit;
    int64_t steps = std::max<int64_t>((dimension.bound - low) / unit, 1);
    first.push_back(low + unit * std::min(steps * 3 / 7 + 3 * i, steps - 1));
    further.push_back(low + unit * std::max<int64_t>(steps * 9 / 11 - 5 * i, 1));
    lows.push_back(low);
    bounds.push_back(dimension.bound);
  }
  SmallVector<Dims> points{first};
  for (auto [i, dimension] : llvm::enumerate(dimensions))
    points.emplace_back(first)[i] += dimension.multiple;
  for (size_t i : llvm::seq(dimensions.size() > 1 ? dimensions.size() : 0))
    points.emplace_back(bounds)[i] = lows[i];
  points.append({lows, further, bounds});
  return points;
}

Sizes::Sizes(ArrayRef<Dimension> dimensions, MLIRContext *context)
    : dimensions(dimensions), context(context), points(chooseSamplePoints(dimensions)) {
  for (unsigned i : llvm::seq<unsigned>(dimensions.size()))
    propose(getAffineSymbolExpr(i, context));
}

Samples Sizes::samplesOf(AffineExpr size) const {
  return llvm::map_to_vector<8>(points, [&](const Dims &point) {
    auto leaf = [&](AffineExpr x) {
      auto symbol = dyn_cast<AffineSymbolExpr>(x);
      return symbol ? point[symbol.getPosition()] : cast<AffineConstantExpr>(x).getValue();
    };
    return evaluateSize<int64_t>(
        size, leaf, [](int64_t x, int64_t y) { return llvm::divideFloorSigned(x, y); });
  });
}

bool Sizes::grows(AffineExpr size) const {
  Samples samples = samplesOf(size);
  return *llvm::max_element(samples) == samples.back() &&
         *llvm::min_element(ArrayRef(samples).take_front(dimensions.size() + 1)) == samples.front();
}

AffineExpr Sizes::fitAffine(const Samples &samples) const {
  AffineExpr sum = constant(0);
  int64_t offset = samples[0];
  for (auto [i, dimension] : llvm::enumerate(dimensions)) {
    int64_t slope = samples[i + 1] - samples[0], unit = dimension.multiple;
    AffineExpr symbol = getAffineSymbolExpr(i, context);
    sum = sum + (slope % unit == 0 ? symbol * (slope / unit) : symbol.floorDiv(unit) * slope);
    offset -= slope * (points[0][i] / unit);
  }
  return samplesOf(sum + offset) == samples ? sum + offset : nullptr;
}

AffineExpr Sizes::fitProduct(const Samples &samples, int factors) const {
  if (AffineExpr affine = fitAffine(samples); affine || factors == 1)
    return affine;
  for (const auto &[divisors, factor] : known) {
    if (llvm::all_equal(divisors))
      continue;
    // The sizes in an empty instance say nothing of a quotient, so a known factor is tried alone.
    int64_t span = divisors.back() - divisors.front(), rise = samples.back() - samples.front();
    if (span != 0 && rise % span == 0)
      if (AffineExpr line = (factor - divisors.front()) * (rise / span) + samples.front();
          samplesOf(line) == samples)
        return line;
    if (std::optional<Samples> quotient = divideExactly(samples, divisors))
      if (AffineExpr rest = fitProduct(*quotient, factors - 1))
        return factor * rest;
  }
  return nullptr;
}

AffineExpr Sizes::fit(const Samples &samples) {
  if (llvm::all_equal(samples))
    return constant(samples[0]);
  if (auto found = known.find(samples); found != known.end())
    return found->second;
  if (llvm::any_of(samples, [](int64_t x) { return x < -kMaxElements || x > kMaxElements; }))
    return nullptr;
  // A count less one is a last index, or the divisor of a variance.
  for (int64_t offset : {0, 1, -1}) {
    auto shifted = llvm::map_to_vector<8>(samples, [&](int64_t x) { return x + offset; });
    if (AffineExpr size = fitProduct(shifted, kMostFactors))
      return known[samples] = size - offset;
  }
  return nullptr;
}

} // namespace mlir::plait::dynamic
