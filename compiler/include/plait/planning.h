// What Plait plans a program for: a mesh to shard it over, a memory limit, and the speed of links.
#ifndef PLAIT_PLANNING_H
#define PLAIT_PLANNING_H

#include "plait/mesh.h"

#include <optional>
#include <string_view>

namespace plait {

/// The connection between the devices along one mesh axis.
struct Link {
  std::string axis;
  double bytesPerSecond = 12.5e9;
  /// In seconds.
  double latency = 3e-6;

  bool operator==(const Link &) const = default;
};

struct Planning {
  /// If set, Plait chooses the shardings on this mesh that the annotations leave open.
  std::optional<Mesh> autoShard;
  /// The most bytes to plan for one device, as Executable::peakBytes counts them. It is an error if
  /// no plan fits. With 0, Plait tries to fit a device's share of the machine's memory.
  int64_t memoryLimit = 0;
  /// The floating-point operations that one device does in a second. 0 means 2e12.
  double deviceFlops = 0;
  /// An axis that is not listed has the defaults of Link.
  std::vector<Link> links;

  /// Sets a field from text, as the tools' flags do. The names, with examples, are "auto-shard"
  /// (x=4,y=8), "memory-limit" (9GiB), "device-flops" (2e11) and "links" (x=1.25e9:30e-6,y=1e10).
  absl::Status set(std::string_view name, std::string_view text);
  /// Whether the numbers make sense.
  absl::Status check() const;

  bool operator==(const Planning &) const = default;
};

/// While it lives, the lazy tensors that this thread evaluates are planned so.
class PlanningScope {
public:
  explicit PlanningScope(const Planning &planning);
  ~PlanningScope();
  PlanningScope(const PlanningScope &) = delete;
  PlanningScope &operator=(const PlanningScope &) = delete;

private:
  std::shared_ptr<const Planning> outer;
};

} // namespace plait

#endif
