// The rewrites of plait-rewrite-for-sharding. Each builds before its op, and leaves that to be
// erased.
#ifndef PLAIT_PASSES_PROPAGATE_REWRITES_H
#define PLAIT_PASSES_PROPAGATE_REWRITES_H

#include "dialects/plait/ops.h"

namespace mlir::plait::propagation {

/// How a dimension of a value is split. The mesh is null if that is still to be chosen.
struct Split {
  sharding::MeshAttr mesh;
  sharding::Axes axes;

  int64_t tiles() const { return sharding::sizeOf(axes); }
};
using FindSplit = function_ref<Split(Value, int64_t)>;

/// Whether `op` cuts most of a pad or a concatenation, which is only ever cut.
bool isShift(SliceOp op);
/// The same from the sources of that, or null if no dimension that it joins along is split.
Value rewriteShift(SliceOp op, FindSplit findSplit);

/// A well-formed FFT by FFTs that each have a dimension to spare for the split, or nothing if there
/// is no need or no way.
SmallVector<Value> rewriteTransform(RoutineOp op, FindSplit findSplit);

} // namespace mlir::plait::propagation

#endif
