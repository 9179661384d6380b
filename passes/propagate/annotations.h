// What propagation and the partitioner both need to know about a function's annotations.
#ifndef PLAIT_PASSES_PROPAGATE_ANNOTATIONS_H
#define PLAIT_PASSES_PROPAGATE_ANNOTATIONS_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// Whether `function` has any annotation, and is not yet partitioned. Fails, with an error at the
/// annotation, if one cannot be obeyed.
FailureOr<bool> checkAnnotations(func::FuncOp function);

/// The sharding that the op of `result` states for it, or null.
sharding::SpecAttr getStatedSharding(OpResult result);

/// Null if `op` has no operand or result.
sharding::MeshAttr getMeshOf(ManualOp op);

/// The axes along which the body of `op` is already partitioned.
sharding::Axes getManualAxes(ManualOp op, sharding::MeshAttr mesh);

/// The first mesh that an annotation of `function` names, or null. One that has all the module's
/// devices comes before one that does not.
sharding::MeshAttr findMesh(func::FuncOp function);

/// Visits the ops on tensors in order, and not those in the scalar bodies of reductions.
void forEachTensorOp(func::FuncOp function, function_ref<void(Operation *)> visit);
/// Visits the arguments, and the results and region arguments of those ops.
void forEachValue(func::FuncOp function, function_ref<void(Value)> visit);

/// The tensors that are cheaply made from scalars and constants alone. They have no sharding: each
/// user makes the part that it needs, so unrelated users of one constant do not affect each other.
DenseSet<Value> findFreeValues(func::FuncOp function);

} // namespace mlir::plait

#endif
