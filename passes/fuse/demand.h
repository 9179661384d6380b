// Finds the padding that kernels need not compute.
#ifndef PLAIT_PASSES_FUSE_DEMAND_H
#define PLAIT_PASSES_FUSE_DEMAND_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// After chooseStages, gives the stages and products of `function` the attributes of
/// dialects/plan/demand.h. It works back from the true shapes of the results and from masks, so
/// whatever it cannot follow is simply computed whole.
void markDemand(func::FuncOp function);

} // namespace mlir::plait

#endif
