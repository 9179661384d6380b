// What the passes of partitioning leave in the IR for each other.
#ifndef PLAIT_PASSES_PARTITION_PROGRESS_H
#define PLAIT_PASSES_PARTITION_PROGRESS_H

#include "passes/partition/placement.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::plait::partition {

/// On a function, the values of kPlacementAttr after the first pass and after the second.
constexpr StringLiteral kChosen = "chosen", kExplicit = "explicit";

/// Calls `step` for each function of `module` that has annotations and is not yet partitioned.
/// Those must have reached `before`, unless that is empty, and are then marked with `after`.
LogicalResult advance(ModuleOp module, StringRef before, StringRef after,
                      function_ref<LogicalResult(func::FuncOp)> step);

/// Leaves out a placement in which everything is whole.
void writeChoice(Operation *op, const Choice &choice, MeshAttr anyMesh);
/// Nothing if what is written does not fit the op.
std::optional<Choice> readChoice(Operation *op, LayoutTable &layouts);

/// For messages.
StringRef nameOf(Operation *op);

} // namespace mlir::plait::partition

#endif
