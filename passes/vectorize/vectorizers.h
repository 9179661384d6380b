// What each block op, and each kind of stage with a loop structure of its own, is vectorized by.
#ifndef PLAIT_PASSES_VECTORIZE_VECTORIZERS_H
#define PLAIT_PASSES_VECTORIZE_VECTORIZERS_H

#include "passes/kernel/kernel_builder.h"

namespace mlir::plait {

/// What a tile.compute asks for.
class Computation {
public:
  Computation(KernelBuilder &k, tile::ComputeOp op);

  /// Lanes in a register for the type in which most of the work is done.
  int64_t lanes() const;
  /// How many registers wide a vector should be, to keep the CPU busy.
  int64_t registers() const;

  /// The element of one of the last op's results, in its place.
  void store(Value result, const Coordinates &at, Lanes value) const;
  Lanes load(Value result, const Coordinates &at) const;
  Value placeOf(Value result) const { return places[cast<OpResult>(result).getResultNumber()]; }

  KernelBuilder &k;
  /// Those that are evaluated, producers first.
  SmallVector<Operation *> ops;
  Span span;

private:
  ValueRange places;
};

/// Vectorizes along the reduced dimensions. Returns false, having written nothing, if vectorizing
/// across the results is better.
bool vectorizeRowReduction(const Computation &stage, ReduceOp op);
/// For several sums of products that share their factors. Returns false for any other reduction.
bool vectorizeSumsOfProducts(const Computation &stage, ReduceOp op);
/// For a depthwise convolution, and what is fused after it. Returns false for any other stage.
bool vectorizeDepthwise(const Computation &stage);
void vectorizeScan(const Computation &stage, ScanOp op);
void vectorizeScan(const Computation &stage, plan::ScanRunsOp op);
void vectorizeScatter(const Computation &stage, ScatterOp op);
void vectorizeSort(const Computation &stage, SortOp op);
void vectorizeSort(const Computation &stage, plan::SortRunsOp op);
void vectorizeMerge(const Computation &stage, plan::MergeRunsOp op);
void vectorizeTopK(const Computation &stage, plan::TopKOp op);
void vectorizeWinogradTransform(const Computation &stage, plan::WinogradTransformOp op);
void vectorizeButterfly(const Computation &stage, plan::ButterflyOp op);
/// For plan.cholesky, plan.lu and plan.triangular_solve.
void vectorizeSmallMatrices(const Computation &stage, Operation *op);

/// The key of some elements, one of each input of a sort whose `body` has a KeyOrder. Keys take
/// whole bytes, and sort as unsigned integers.
Lanes emitSortKey(KernelBuilder &k, Region &body, LanesList elements);
Type sortKeyType(Region &body);

void vectorizePack(KernelBuilder &k, tile::PackOp op);
/// For a product that is not packed.
void vectorizeGemm(KernelBuilder &k, tile::GemmOp op);

} // namespace mlir::plait

#endif
