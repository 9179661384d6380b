#include "compiler/size_classes.h"

#include <algorithm>

namespace plait {
namespace {

// Where kernels skip the padding, a bound costs little but address space. A batch then starts at a
// few rows, and a lone length, which tends to grow, at a few hundred. The classes are multiples of
// the rows of a register tile, so that no tile lies across two entries of a batch.
constexpr int64_t kFewRows = 8, kFirstClass = 24, kFirstLength = 384, kClassRatio = 4;

/// Of 8, 12, 16, 24...
int64_t tightBound(int64_t size) {
  int64_t power = 4;
  while (2 * power < size)
    power *= 2;
  return size <= power * 3 / 2 && power > 4 ? power * 3 / 2 : 2 * power;
}

int64_t wideBound(const SizedDimension &dimension, bool isLoneLength) {
  if (!isLoneLength && dimension.size <= kFewRows)
    return kFewRows;
  int64_t bound = isLoneLength ? kFirstLength : kFirstClass;
  while (bound < dimension.size)
    bound *= kClassRatio;
  return bound;
}

} // namespace

bool searchSizeClasses(
    std::span<const SizedDimension> dimensions,
    absl::FunctionRef<PaddingWork(const std::vector<DynamicDimension> &)> attempt) {
  auto lengths = std::ranges::count(dimensions, false, &SizedDimension::isLeading);
  auto rangesOf = [&](bool isTight, bool reachesDown) {
    std::vector<DynamicDimension> ranges;
    for (const SizedDimension &dimension : dimensions) {
      DynamicDimension &range = ranges.emplace_back(dimension.range);
      if (dimension.isStated)
        continue;
      int64_t bound = isTight ? tightBound(dimension.size)
                              : wideBound(dimension, lengths == 1 && !dimension.isLeading);
      range.bound = std::min(range.bound, std::max(bound, 2 * range.least));
      if (!reachesDown)
        range.least = std::max(range.least, std::min(dimension.size, range.bound / 2));
    }
    return ranges;
  };
  bool areStated = std::ranges::all_of(dimensions, &SizedDimension::isStated);
  // The smallest sizes may be ones at which the program does something else, or nothing at all.
  for (bool reachesDown : {true, false}) {
    PaddingWork work = attempt(rangesOf(/*isTight=*/false, reachesDown));
    if (areStated || work == PaddingWork::Skipped)
      return work != PaddingWork::Refused;
    if (work == PaddingWork::Computed)
      break;
  }
  return attempt(rangesOf(/*isTight=*/true, /*reachesDown=*/false)) != PaddingWork::Refused;
}

} // namespace plait
