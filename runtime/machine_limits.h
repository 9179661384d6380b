// How much of the machine this process may use.
#ifndef PLAIT_RUNTIME_MACHINE_LIMITS_H
#define PLAIT_RUNTIME_MACHINE_LIMITS_H

#include <cstdint>
#include <limits>
#include <string>

namespace plait::runtime {

struct ContainerLimits {
  int64_t cores = std::numeric_limits<int64_t>::max(); ///< The CPU quota, rounded up.
  int64_t bytes = std::numeric_limits<int64_t>::max();
};

/// The tightest limits on the process's control groups, version 1 or 2, and on their ancestors.
ContainerLimits readContainerLimits(const std::string &membershipFile = "/proc/self/cgroup",
                                    const std::string &mountPoint = "/sys/fs/cgroup");

/// The machine's memory and swap space, or the container's limit if that is less.
int64_t usableMemoryBytes();

} // namespace plait::runtime

#endif
