// Ranges: the integers of Python's arange without a type, and what is computed from those and from
// numbers alone. To other integers a range is I64. Like a plain number, it takes the type of a
// float tensor that it meets, so counting positions never widens a model's arithmetic.
#ifndef PLAIT_COMPILER_LAZY_RANGES_H
#define PLAIT_COMPILER_LAZY_RANGES_H

#include "plait/tensor.h"

namespace plait::lazy {

bool isRange(const Tensor &x);
/// The same elements as a range. They must be I64 or Bool.
Tensor asRange(const Tensor &x);

/// Applies the rule for ranges to the result of one function.
class RangeRule {
public:
  void addOperand(const Tensor &x);
  /// Call this if the caller has chosen the result's type.
  void disable() { hasOthers = true; }

  /// If the operands are ranges and numbers, integers stay a range, and floats become F32.
  Tensor apply(Tensor result) const;

private:
  bool hasRange = false, hasOthers = false;
};

/// For a `result` whose elements stem from `x` alone.
Tensor followRange(const Tensor &x, Tensor result);

} // namespace plait::lazy

#endif
