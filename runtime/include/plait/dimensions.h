// Dynamic dimensions, and the sizes that depend on them.
#ifndef PLAIT_DIMENSIONS_H
#define PLAIT_DIMENSIONS_H

#include "plait/types.h"

#include <span>

namespace plait {

/// A size that may differ from one run of a program to the next.
struct DynamicDimension {
  std::string name;
  /// Its sizes are the multiples of `multiple` from `least` to `bound`.
  int64_t bound = 1, least = 1, multiple = 1;
};

/// The size of an array along one of its dimensions, in postfix notation.
struct SizeFormula {
  /// Artifacts store the kinds by number. Number and Dimension push `value`, or the size of the
  /// dynamic dimension of that number. Divide rounds down.
  enum class Kind : uint8_t { Number, Dimension, Add, Multiply, Divide };
  struct Step {
    Kind kind = Kind::Number;
    int64_t value = 0;
  };

  /// Nothing if the formula is malformed, or overflows.
  std::optional<int64_t> evaluate(std::span<const int64_t> sizes) const;
  /// As in "(length + 1)". It must be well formed.
  std::string toString(std::span<const DynamicDimension> dimensions) const;

  std::vector<Step> steps;
};

} // namespace plait

#endif
