// The kinds of stage that have a loop structure of their own.
#ifndef PLAIT_PASSES_TILE_STAGE_WRITERS_H
#define PLAIT_PASSES_TILE_STAGE_WRITERS_H

#include "passes/tile/kernel_writer.h"

namespace mlir::plait {

/// `stage` is as from plan::collectStage, and `span` the part of its results to compute.
void emitProduct(KernelWriter &k, ArrayRef<Operation *> stage, IsProduct op, const Span &span);

/// Vectorizes along the reduced dimensions. Returns false, having written nothing, if vectorizing
/// across the results is better.
bool emitRowReduction(KernelWriter &k, ArrayRef<Operation *> stage, ReduceOp op, const Span &span);

void emitAttention(KernelWriter &k, Operation *op);
void emitScan(KernelWriter &k, ArrayRef<Operation *> stage, ScanOp op);
void emitScatter(KernelWriter &k, ArrayRef<Operation *> stage, ScatterOp op);
void emitSort(KernelWriter &k, SortOp op);

} // namespace mlir::plait

#endif
