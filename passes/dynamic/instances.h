// One program at several sizes, op by op.
#ifndef PLAIT_PASSES_DYNAMIC_INSTANCES_H
#define PLAIT_PASSES_DYNAMIC_INSTANCES_H

#include "passes/dynamic/sizes.h"

namespace mlir::plait::dynamic {

/// The first instance is the reference: the ops and values that the methods take are its own.
class Instances {
public:
  /// Reports where the functions differ in more than their sizes and constants. One may lack a view
  /// or a pad that would change nothing at its sizes.
  static FailureOr<Instances> align(ArrayRef<func::FuncOp> functions);

  Samples sizeOf(Value tensor, int64_t dim) const;
  /// For each instance, null if it lacks the op.
  ArrayRef<Operation *> counterpartsOf(Operation *op) const { return ops.at(op); }

private:
  LogicalResult alignBlock(Block &reference, Block &other, size_t instance);
  LogicalResult alignOp(Operation *op, Operation *other, size_t instance);
  LogicalResult link(Value value, Value other, size_t instance);
  /// What the users of `op` take it to be.
  std::pair<Value, Value> findLinkedResult(Operation *op, size_t instance) const;

  size_t count = 0;
  DenseMap<Value, SmallVector<Value, 8>> values;
  DenseMap<Operation *, SmallVector<Operation *, 8>> ops;
};

/// Reports that `op` cannot take a dynamic dimension, and why.
LogicalResult refuse(Operation *op, const Twine &reason);

} // namespace mlir::plait::dynamic

#endif
