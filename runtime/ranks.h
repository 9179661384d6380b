// Which process holds which devices.
#ifndef PLAIT_RUNTIME_RANKS_H
#define PLAIT_RUNTIME_RANKS_H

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

  /// As mpirun describes them in the environment.
  static const Ranks &ofProcess();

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

} // namespace plait::runtime

#endif
