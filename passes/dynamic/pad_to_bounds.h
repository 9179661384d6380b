// Makes one program for all sizes out of its instances at a few.
//
// Front ends then need no symbolic shapes: each only has to build its program for given sizes.
#ifndef PLAIT_PASSES_DYNAMIC_PAD_TO_BOUNDS_H
#define PLAIT_PASSES_DYNAMIC_PAD_TO_BOUNDS_H

#include "passes/dynamic/sizes.h"

namespace mlir::plait::dynamic {

/// Each adds two instances to build.
constexpr size_t kMaxDimensions = 8;

/// Says what is wrong, unless `dimensions` are few enough and each has a range of sizes.
std::optional<std::string> findFault(ArrayRef<Dimension> dimensions);

/// `instances` hold one function of plait ops each, for the sizes that chooseSamplePoints gives.
/// The function of the first is replaced by one that is described in dialects/plait/dynamic.h.
LogicalResult padToBounds(ArrayRef<Dimension> dimensions, ArrayRef<ModuleOp> instances);

/// Whether a large part of the work of such a module is done on all of the padding too, so that its
/// bounds should be tight.
bool computesPadding(ModuleOp padded);

} // namespace mlir::plait::dynamic

#endif
