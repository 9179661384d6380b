// One reverse sweep over a list of ops.
#ifndef PLAIT_DIALECTS_AUTODIFF_BACKWARD_H
#define PLAIT_DIALECTS_AUTODIFF_BACKWARD_H

#include "dialects/autodiff/ops.h"
#include "dialects/plait/builder.h"

namespace mlir::plait::autodiff {

/// Builds gradients at its insertion point, where all of the ops' values must be visible. A rule
/// may replace the uses of its op, but erases nothing.
class Backward : public GraphBuilder {
public:
  explicit Backward(const GraphBuilder &at) : GraphBuilder(at) {}

  /// Asks for the gradient with respect to `variable`.
  void want(Value variable) { wanted.insert(variable); }
  /// Also wants the float results of `ops` that depend on a wanted value.
  void spreadWants(ArrayRef<Operation *> ops);
  /// Takes the gradients of the ops' results back to the wanted values.
  LogicalResult sweep(ArrayRef<Operation *> ops);

  bool wants(Value value) const { return wanted.contains(value) && countOf(value) > 0; }
  bool hasGradient(Value value) const { return gradients.contains(value); }
  /// The sum of the contributions so far.
  Value gradientOf(Value value);
  /// If `value` is wanted, adds to its gradient.
  void contribute(Value value, function_ref<Value()> term);
  /// Replaces the sum, for rules that can add to it in place.
  void setGradient(Value value, Value gradient) { gradients[value] = gradient; }

  /// Reports that `op` has no gradient, and fails the sweep.
  void refuse(Operation *op, const Twine &reason);
  /// Fails the sweep, after a nested one has reported why.
  void abandon() { hasFailed = true; }

  Value zerosLike(Value like) { return constantLike(like, 0); }
  /// `x` where `condition` holds, and 0 elsewhere.
  Value masked(Value condition, Value x) { return select(condition, x, zerosLike(x)); }
  Value sumAll(Value x) { return reduce(BinaryKind::Add, x, otherDims(rankOf(x), {})); }

private:
  bool passesGradient(Operation *op) const;

  DenseSet<Value> wanted;
  DenseMap<Value, Value> gradients;
  bool hasFailed = false;
};

/// The values from outside that the op's regions use.
SmallVector<Value> capturesOf(Operation *op);

} // namespace mlir::plait::autodiff

#endif
