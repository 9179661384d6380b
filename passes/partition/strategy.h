// Chooses how to split an op, given the layouts that its operands have and its results should have.
#ifndef PLAIT_PASSES_PARTITION_STRATEGY_H
#define PLAIT_PASSES_PARTITION_STRATEGY_H

#include "passes/partition/holdings.h"

namespace mlir::plait::partition {

/// The cheapest placement that the op's rule accepts. `inputs` are as inputsOf gives them. They and
/// the results must have been entered in `holdings`.
Choice choosePlacement(Operation *op, ArrayRef<Value> inputs, Holdings &holdings);

} // namespace mlir::plait::partition

#endif
