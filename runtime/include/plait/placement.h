// Which device holds which part of an array.
#ifndef PLAIT_PLACEMENT_H
#define PLAIT_PLACEMENT_H

#include "plait/dimensions.h"

namespace plait {

/// Dimension d is cut into tileCounts[d] tiles of ceil(size / tileCounts[d]) elements. Every shard
/// has that shape, so the last tiles may be partly or wholly padding, whose contents are undefined.
struct Placement {
  std::vector<int64_t> tileCounts;
  /// For each device, the row-major number of its tile. Devices that share one hold replicas...
  std::vector<int64_t> tileOfDevice;
  /// ...unless this is not empty: the array is then a sum, and this gives each device's term.
  std::vector<int64_t> termOfDevice;
  /// Whether all the devices are in this process, though it is one of several ranks.
  bool isLocal = false;

  /// The whole array on each of `devices`.
  static Placement replicated(int64_t rank, int64_t devices);
  Shape shardShape(const Shape &whole) const;
  bool operator==(const Placement &) const = default;
};

/// An argument or a result of a program.
struct Port {
  /// Of the whole array, with each dynamic dimension at its bound.
  ArrayType type;
  Placement placement;
  /// The sharding in words, as in `[{"data"}, {}]`.
  std::string sharding;
  /// For a donated argument, the result that takes its memory. Otherwise -1.
  int64_t donatedTo = -1;
  /// An argument's name in the source, or empty.
  std::string name;
  /// Empty if the shape is static, and otherwise the size along each dimension.
  std::vector<SizeFormula> sizes;

  /// The type for these sizes of the program's dynamic dimensions, which must be valid.
  ArrayType typeAt(std::span<const int64_t> dimensionSizes) const;
  /// As in "8x64xf32", or "[batch]x64xf32".
  std::string describeType(std::span<const DynamicDimension> dimensions) const;
};

} // namespace plait

#endif
