// How many instructions ops take, and which need a loop structure of their own. Fusion and tiling
// must agree on both. The cost model turns instructions into seconds.
#ifndef PLAIT_PASSES_COST_OP_COSTS_H
#define PLAIT_PASSES_COST_OP_COSTS_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// Instructions for one element of the op's result, without those for its operands.
double elementCost(Operation *op);

/// How many elements of `operand` one element of the result reads, on average.
double readsPerElement(OpOperand &operand);

/// Instructions for all the elements of a stage, given as by plan::collectStage.
double stageWork(ArrayRef<Operation *> stage);

/// Whether the op computes nothing but an index.
bool isFree(Operation *op);

/// Whether the op is a product that is better computed by register tiles than by its formula.
bool wantsTiles(Operation *op);

/// Whether the op is a reduction that is long enough to be vectorized along what it reduces.
bool isLongReduction(Operation *op);

/// Whether the op is a concatenation or a pad that is better stored source by source.
bool isStoredByParts(Operation *op);

} // namespace mlir::plait

#endif
