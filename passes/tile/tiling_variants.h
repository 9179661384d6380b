// The ways in which the autotuner may depart from the default tiling.
#ifndef PLAIT_PASSES_TILE_TILING_VARIANTS_H
#define PLAIT_PASSES_TILE_TILING_VARIANTS_H

namespace mlir::plait {

struct TilingVariant {
  /// Factors on the length of a K block, and on the size of a block of rhs.
  double depth = 1, block = 1;
  /// Packs an lhs that could be read where it lies.
  bool packsLhs = false;
  /// Packs an rhs that would be read where it lies.
  bool packsRhs = false;
  /// The earlier variant that this one takes further. It is not tried if that one lost.
  int extends = 0;
};

/// The first is the default.
constexpr TilingVariant kTilingVariants[] = {
    {},
    {0.67},
    {1.34},
    {.depth = 2, .extends = 2},
    {.depth = 0.5, .extends = 1},
    {1, 0.5},
    {.depth = 0.67, .block = 0.5, .extends = 5},
    {1, 1.5},
    {.depth = 1.34, .block = 1.5, .extends = 7},
    {1, 1, true},
    {1, 1, false, true},
};

} // namespace mlir::plait

#endif
