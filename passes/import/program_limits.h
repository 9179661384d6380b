// What is refused before any op is imported.
#ifndef PLAIT_PASSES_IMPORT_PROGRAM_LIMITS_H
#define PLAIT_PASSES_IMPORT_PROGRAM_LIMITS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::plait::importer {

/// Checks `entry` and the functions that it reaches: each type is supported, each region is one
/// block, and inlining ends within the limits of size and depth.
LogicalResult checkProgram(func::FuncOp entry);

/// The same limits, for a shape that was left open.
LogicalResult checkShape(Location location, ArrayRef<int64_t> shape);

} // namespace mlir::plait::importer

#endif
