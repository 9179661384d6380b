// How a lazy tensor is split over a mesh.
#ifndef PLAIT_SHARDING_H
#define PLAIT_SHARDING_H

#include "plait/mesh.h"
#include "plait/placement.h"

namespace plait {

namespace lazy {
struct ShardingAccess;
}

/// The names of the mesh axes that split one dimension, major first: `{}`, `"x"` or `{"x", "y"}`.
struct AxisNames : std::vector<std::string> {
  AxisNames() = default;
  AxisNames(const char *name) : vector{name} {}
  AxisNames(std::initializer_list<std::string> names) : vector(names) {}
  AxisNames(std::vector<std::string> names) : vector(std::move(names)) {}
};

/// An entry for each dimension of a tensor, as in `{"data", {}}`.
using PartitionSpec = std::vector<AxisNames>;

class Sharding {
public:
  /// Mesh axis number `index`, or a part of it: the middle factor of [preSize, size, rest].
  struct Axis {
    int64_t index = 0, preSize = 1, size = 1;
    bool operator==(const Axis &) const = default;
  };
  using Dimensions = std::vector<std::vector<Axis>>;

  /// Throws Error for an axis that is unknown or used twice.
  Sharding(Mesh mesh, const PartitionSpec &spec);

  const Mesh &mesh() const { return grid; }
  const Dimensions &dimensions() const { return axes; }
  /// A part of an axis, which only propagation chooses, is named as in `x:(1)2`.
  PartitionSpec spec() const;
  Placement placement() const;
  /// As in `[{"data"}, {}]`.
  std::string toString() const;
  bool operator==(const Sharding &) const = default;

private:
  friend struct lazy::ShardingAccess;
  Mesh grid;
  Dimensions axes;
};

} // namespace plait

#endif
