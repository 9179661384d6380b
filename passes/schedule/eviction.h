// Trades time for memory in a fused function.
#ifndef PLAIT_PASSES_SCHEDULE_EVICTION_H
#define PLAIT_PASSES_SCHEDULE_EVICTION_H

#include "passes/cost/mesh_model.h"
#include "passes/schedule/memory.h"

namespace mlir::plait {

struct Fitting {
  /// The total before, and the least use that was reached.
  int64_t before = 0;
  MemoryUse use;
  /// The time of the ops that were added.
  double seconds = 0;
};

/// Gathers and computes tensors again until `function` plans at most `limit` bytes, or nothing more
/// helps. It must have passed prepareForStorage.
Fitting fitMemory(func::FuncOp function, SymbolTable &kernels, const MeshModel &model,
                  int64_t limit);

/// One device's limit, from the options of a pass. It is the greatest integer if there is none.
int64_t resolveLimit(int64_t limit, int64_t processMemory, const MeshModel &model);

} // namespace mlir::plait

#endif
