// How each op without regions is recorded for a batch of examples.
#ifndef PLAIT_COMPILER_LAZY_BATCHING_RULES_H
#define PLAIT_COMPILER_LAZY_BATCHING_RULES_H

#include "compiler/lazy/node.h"

namespace plait::lazy {

/// A value of the function for one example, as the whole batch has it.
struct BatchValue {
  Tensor tensor;
  /// Whether the first dimension counts the examples. Otherwise they all share `tensor`.
  bool isBatched = false;

  /// With a row for each of `size` examples, even if they share it.
  Tensor rows(int64_t size) const;
};
using BatchValues = std::vector<BatchValue>;

/// Records `operation` for one example. `types` are those of its results.
Tensors recordAgain(Operation operation, const Tensors &operands, std::span<const ArrayType> types);

/// Records it for `size` examples, which is at least 1. Some operand must be batched, and all the
/// results are. An op that has no rule becomes a loop over the examples.
Tensors recordBatched(const Operation &operation, const BatchValues &operands,
                      std::span<const ArrayType> types, int64_t size);

} // namespace plait::lazy

#endif
