// Sees a tensor of a score space as a product of factors, one of which is exp(scores - shift).
#ifndef PLAIT_PASSES_ATTENTION_WEIGHTS_H
#define PLAIT_PASSES_ATTENTION_WEIGHTS_H

#include "passes/attention/score_space.h"

namespace mlir::plait::attention {

/// A tensor from outside the space that scales the weights.
struct Factor {
  Mapped tensor;
  bool divides;

  /// Scales `x` by `value`, which holds elements of the tensor.
  Value apply(GraphBuilder &b, Value x, Value value) const;
};

struct Weights {
  /// Nothing if `x` is no such product. Conversions between floats are passed over. A select
  /// between a weight and zero is no factor, since it also replaces the NaN of a query that sees
  /// nothing.
  static std::optional<Weights> match(const ScoreSpace &space, const Mapped &x);

  Mapped exponential, scores;
  /// The same for all the keys of a query.
  Mapped shift;
  std::vector<Factor> factors;
  /// The factors that are score products.
  SmallVector<const ScoreProduct *> products;
  bool isNegated = false;
};

/// What `x` is a view or a conversion of.
Mapped skipRounding(const ScoreSpace &space, Mapped x);

} // namespace mlir::plait::attention

#endif
