// The first half of fusion: which tensors are stored, and which are recomputed where they are used.
#ifndef PLAIT_PASSES_FUSE_STAGES_H
#define PLAIT_PASSES_FUSE_STAGES_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// The most ops that one stage evaluates, roughly. It bounds recursion and LLVM's time for a
/// kernel.
constexpr int64_t kMaxStageOps = 400;

/// Whether the op can be part of a kernel at all.
bool isFusible(Operation *op);

/// Whether the op, as a stage, is computed in the buffers of its first operands.
inline bool updatesInPlace(Operation *op) { return op->hasTrait<Update>(); }

/// Marks the ops of `function` that are stages, the products that get register tiles, and the
/// multiplications that may be contracted.
void chooseStages(func::FuncOp function);

/// After chooseStages, whether `value` is in memory.
bool isStored(Value value);

} // namespace mlir::plait

#endif
