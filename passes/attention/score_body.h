// Builds the operands and the body of an attention op, from tensors of a score space.
#ifndef PLAIT_PASSES_ATTENTION_SCORE_BODY_H
#define PLAIT_PASSES_ATTENTION_SCORE_BODY_H

#include "passes/attention/score_space.h"

namespace mlir::plait::attention {

class ScoreBody {
public:
  /// Operands are built with `outer`.
  ScoreBody(const ScoreSpace &space, GraphBuilder &outer);

  /// One element of `x`, as a scalar of the body. Whatever has an element for each query and key
  /// is computed in the body if it can be, so that it is never stored.
  Value elementOf(const Mapped &x);
  /// A batch of matrices whose rows run along `axis`, in the space's element type.
  Value matrices(const Mapped &x, int64_t axis, const Dims &features) const;
  /// Ends the body, and gives it to `op`.
  void finish(Operation *op, ArrayRef<Value> yielded);

  /// Builds in the body.
  GraphBuilder b;
  SmallVector<Value> queries, keys, captures;

private:
  Value compute(const Mapped &x);
  Value capture(const Mapped &x);

  const ScoreSpace &space;
  GraphBuilder &outer;
  Region body;
  DenseMap<Value, SmallVector<std::pair<AxisMap, Value>, 1>> known;
  int64_t expanded = 0;
};

} // namespace mlir::plait::attention

#endif
