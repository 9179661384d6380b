// The rewrites that this folder's passes are made of. One that returns a value builds ahead of its
// op what replaces the op's result, or builds nothing and returns null.
#ifndef PLAIT_PASSES_ARRANGE_REWRITES_H
#define PLAIT_PASSES_ARRANGE_REWRITES_H

#include "dialects/plait/builder.h"
#include "dialects/simd/cpu.h"

namespace mlir::plait {

/// A convolution of a dilated input, as dense ones that do no work on its holes.
Value splitIntoPhases(ConvolutionOp op);
/// With filters that are packed for `cpu`.
Value convolveByWinograd(ConvolutionOp op, const simd::Cpu &cpu);
/// Has a convolution's image stored with its features last, where it is read many times.
void storeFeaturesLast(ConvolutionOp op);
/// Has it stored with its padding too, where a vector would hold several pixels.
void storePadding(ConvolutionOp op);
/// Whether the tensor that `x` is a view of is contiguous along its dimension `dim`.
bool isContiguousAlong(Value x, int64_t dim);
/// Makes a stage of what computes `x`, unless that is in memory already.
void markAsStored(Value x);

/// The positions that an argmax or an argmin gives, if nothing uses its other result.
Value separateArgmax(ReduceOp op);
/// A pool whose time would grow with its window's size, as ones whose time does not.
Value separatePool(ReduceWindowOp op);

/// Erases `op`, if there is a replacement for its last result.
inline void replaceIfAny(Operation *op, Value replacement) {
  if (!replacement)
    return;
  op->getResults().back().replaceAllUsesWith(replacement);
  op->erase();
}

/// The same shape, with dimension `dim` replaced by `sizes`.
inline Dims withDim(ArrayRef<int64_t> shape, int64_t dim, ArrayRef<int64_t> sizes) {
  return concat(shape.take_front(dim), sizes, shape.drop_front(dim + 1));
}

/// Gives `to` the body of `from`, and returns its results.
inline ValueRange copyBody(Operation *from, Operation *to) {
  IRMapping mapping;
  from->getRegion(0).cloneInto(&to->getRegion(0), mapping);
  return to->getResults();
}

} // namespace mlir::plait

#endif
