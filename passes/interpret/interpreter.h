// The reference interpreter: a plain evaluation of the plait dialect, against which compiled code
// is tested. It shares no code with the ops' formulas or the back end. The IR must be verified.
//
// Float arithmetic is rounded exactly. Functions, products, and reductions that are a plain sum or
// product are computed in a wider type and rounded once, or by way of f32 if the type is narrower.
#ifndef PLAIT_PASSES_INTERPRET_INTERPRETER_H
#define PLAIT_PASSES_INTERPRET_INTERPRETER_H

#include "dialects/plait/ops.h"
#include "passes/interpret/literal.h"

#include <functional>

namespace mlir::plait::reference {

/// Whether the op's results follow from its operands alone: it is not control flow, a routine, a
/// collective, the device's index or an annotation.
bool canEvaluate(Operation *op);

/// The results of such an op. The caller bounds their size.
Literals evaluate(Operation *op, ArrayRef<Literal> operands);

struct RunOptions {
  /// Sees the results of each op, every time that it has run on a device. If it fails, so does the
  /// run, at once and with no diagnostic of its own.
  std::function<LogicalResult(Operation *, int64_t device, ArrayRef<Literal> results)> observe;
  /// Bounds the iterations of all loops together.
  int64_t maxIterations = std::numeric_limits<int64_t>::max();
};

// These fail, with a diagnostic, on arguments of the wrong types, on passing a bound, on a check
// that does not hold, and on a collective that some member of a group does not reach.

/// Runs a function on whole tensors, ignoring its shardings. The body of a plait.manual runs on
/// each device of its mesh.
FailureOr<Literals> run(func::FuncOp function, ArrayRef<Literal> arguments,
                        const RunOptions &options = {});

/// Runs a partitioned function on its module's devices, from whole arguments to whole results.
/// Padding is poisoned. It also fails if the replicas of a result differ.
FailureOr<Literals> runPartitioned(func::FuncOp function, ArrayRef<Literal> arguments,
                                   const RunOptions &options = {});

} // namespace mlir::plait::reference

#endif
