// Loops and tests that leave out padding, by the sizes that a kernel is given.
#ifndef PLAIT_PASSES_TILE_LIMITS_H
#define PLAIT_PASSES_TILE_LIMITS_H

#include "dialects/plan/demand.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/kernel/ranges.h"

namespace mlir::plait {

/// With no limits, each method writes just what a kernel without dynamic dimensions has.
class Limiter {
public:
  /// `sizes` are those of the dimensions.
  Limiter(KernelBuilder &k, LanesList sizes) : k(k), sizes(std::move(sizes)) {}

  /// As KernelBuilder::forUnits, over the units that are within `limits`.
  void forUnits(int64_t count, const plan::Limits &limits,
                function_ref<void(IndexExpr)> body) const;
  /// How many of `count` positions there are up to the last that may be within `limits`.
  Lanes reach(const plan::Limits &limits, int64_t count) const;
  /// Ends `range` at that position, though not before it begins.
  Range clip(Range range, const plan::Limits &limits) const;
  /// Whether `range` may hold a position that is within `limits`.
  Lanes touches(const Range &range, const plan::Limits &limits) const;

private:
  /// Within [0, size].
  Lanes extentOf(const plan::Limit &limit) const;

  KernelBuilder &k;
  LanesList sizes;
};

} // namespace mlir::plait

#endif
