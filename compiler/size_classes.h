// The bounds that a dynamic dimension gets if nobody has stated one.
#ifndef PLAIT_COMPILER_SIZE_CLASSES_H
#define PLAIT_COMPILER_SIZE_CLASSES_H

#include "plait/dimensions.h"

#include <absl/functional/function_ref.h>

namespace plait {

/// A dynamic dimension, and the size that it has now.
struct SizedDimension {
  /// The bound is the most that the program allows.
  DynamicDimension range;
  int64_t size = 1;
  /// Whether the caller has asked for that whole range.
  bool isStated = false;
  /// Whether it is only ever the first dimension of an argument, as a batch is.
  bool isLeading = false;
};

enum class PaddingWork : uint8_t { Refused, Skipped, Computed };

/// Offers `attempt` ranges that hold the present sizes, widest first. It tells what kernels would
/// do with the padding. Returns whether the last offer is the one to keep.
bool searchSizeClasses(
    std::span<const SizedDimension> dimensions,
    absl::FunctionRef<PaddingWork(const std::vector<DynamicDimension> &)> attempt);

} // namespace plait

#endif
