// Which process holds which devices.
#ifndef PLAIT_RUNTIME_RANKS_H
#define PLAIT_RUNTIME_RANKS_H

#include "plait/placement.h"

#include <absl/status/status.h>

namespace plait::runtime {

struct DeviceRange {
  int64_t first = 0, end = 0;

  int64_t size() const { return end - first; }
  bool contains(int64_t device) const { return device >= first && device < end; }
};

/// The devices of a program or a placement are dealt to the ranks in consecutive, nearly equal
/// runs. What has a single device is on every rank.
struct Ranks {
  int own = 0, count = 1;
  /// How many of them share this machine.
  int onHost = 1;

  /// As the launcher describes them. Nothing crosses ranks until MPI has confirmed that.
  static const Ranks &ofProcess();
  /// Those that share the devices of `placement`: the job's, or this one alone.
  static const Ranks &holding(const Placement &placement);

  bool spread(int64_t devices) const { return count > 1 && devices > 1; }
  /// Fails if some rank would get no device.
  absl::Status checkSpread(int64_t devices) const;

  DeviceRange devicesOf(int rank, int64_t devices) const {
    auto firstOf = [&](int64_t r) { return (r * devices + count - 1) / count; };
    return spread(devices) ? DeviceRange{firstOf(rank), firstOf(rank + 1)}
                           : DeviceRange{0, devices};
  }
  DeviceRange ownDevices(int64_t devices) const { return devicesOf(own, devices); }
  /// Only for devices that are spread, or a single rank.
  int rankOf(int64_t device, int64_t devices) const { return int(device * count / devices); }
};

/// What started this process, as far as the environment tells.
struct Launcher {
  static Launcher read();
  /// As it was at the first call.
  static const Launcher &ofProcess();

  Ranks ranks;
  const char *name = "";
  /// Whether Open MPI's library can find the other ranks through it.
  bool servesOpenMpi = false;
  /// An error if its variables make no sense.
  absl::Status status;
};

} // namespace plait::runtime

#endif
