// The kinds of stage that are cut into blocks of their own.
#ifndef PLAIT_PASSES_TILE_STAGE_TILERS_H
#define PLAIT_PASSES_TILE_STAGE_TILERS_H

#include "passes/tile/limits.h"

namespace mlir::plait {

/// A stage of a plan.kernel that is being tiled.
struct Stage {
  /// Builds the stage's ops with `b`, and gives the last. `product`, if not null, stands for the
  /// result of the product among them.
  Operation *build(GraphBuilder &b, Value product = {}) const;

  /// As from plan::collectStage.
  SmallVector<Operation *> ops;
  /// The tile.tensor of each argument and earlier stage.
  const DenseMap<Value, Value> &stored;
  /// Where the results go, and which of their elements are to be computed.
  SmallVector<Value> places;
  Span span;
  /// Whether another task may compute some of the same elements meanwhile.
  bool overlaps;
  const Limiter &limiter;
};

/// `product` is the stage's tiled product, as it has been built.
void tileGemm(KernelBuilder &k, const Stage &stage, IsProduct product);
void tileAttention(KernelBuilder &k, const Stage &stage, Operation *op);

} // namespace mlir::plait

#endif
