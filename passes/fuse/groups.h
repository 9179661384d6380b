// The second half of fusion: which stages share a kernel.
#ifndef PLAIT_PASSES_FUSE_GROUPS_H
#define PLAIT_PASSES_FUSE_GROUPS_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// Stages are seen as `rows` equal rows, and computed `blockRows` at a time. See plan.kernel.
struct Blocking {
  int64_t rows = 1, blockRows = 1;
};

struct StageGroup {
  /// In order.
  SmallVector<Operation *> stages;
  Blocking blocking;
};

/// Groups the stages of `block` that work row by row on each other's results, such as the maximum,
/// the exponentials, their sum and the quotients of a softmax. Nothing outside a group reads from
/// it before its last stage.
SmallVector<StageGroup> groupStages(Block &block);

} // namespace mlir::plait

#endif
