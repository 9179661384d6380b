// Vectorized loops over the elements of a tensor.
#ifndef PLAIT_PASSES_VECTORIZE_LOOP_NEST_H
#define PLAIT_PASSES_VECTORIZE_LOOP_NEST_H

#include "passes/vectorize/vectorizers.h"

namespace mlir::plait {

/// How to cut a row-major range into vectors: rows of `run` elements, each taken `width` at a time.
struct Vectors {
  int64_t run = 1, width = 1;
  /// Instructions for each element, roughly.
  double cost = 0;
  /// Every vector starts at a multiple of this.
  int64_t alignment = 1;
  /// Whether all loads are of consecutive elements, or of one.
  bool isContiguous = true;
  /// Whether a ragged end is a shorter vector, and never one that steps back.
  bool isExact = false;
};

/// Tries each run of trailing dimensions of `shape` that divides `count`, and returns the cheapest.
/// `analyze` gives the accesses for the lanes at a position, and `lanes` is the width of a
/// register. Vectors are up to `registers` wide.
Vectors chooseVectors(KernelBuilder &k, ArrayRef<int64_t> shape, int64_t count, int64_t lanes,
                      int64_t registers, function_ref<Accesses(const IndexExpr &)> analyze);

/// The position of the first lane of vector number `i`, in a row of `run` elements. A ragged last
/// vector steps back. `unit` divides both `run` and `width`.
IndexExpr startOfVector(KernelBuilder &k, const IndexExpr &i, int64_t run, int64_t width,
                        int64_t unit);

/// Visits each position of `span` as a lane, sharing the work between tasks. With `mayRepeat`, a
/// ragged end steps back and visits some positions twice, which saves writing `body` again.
void forEachVector(KernelBuilder &k, const Span &span, const Vectors &vectors, bool mayRepeat,
                   function_ref<void(const IndexExpr &)> body);

/// Computes `span` of `tensors`, which have one shape, into the stage's results, from `start` on.
void emitElementLoops(const Computation &stage, ValueRange tensors, const Span &span,
                      const Coordinates &start = {});

} // namespace mlir::plait

#endif
