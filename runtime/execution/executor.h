// Runs a program's steps on all its devices.
//
// A device is a program counter and an arena. A run goes in rounds: the crew advances every device
// to its next collective, and then performs the collectives whose groups have assembled. No thread
// ever waits for a device, so any number of devices runs on any number of threads, and a round in
// which no group assembles is a certain deadlock, reported at once.
#ifndef PLAIT_RUNTIME_EXECUTION_EXECUTOR_H
#define PLAIT_RUNTIME_EXECUTION_EXECUTOR_H

#include "plait/device_array.h"
#include "plait/profile.h"
#include "runtime/execution/program.h"
#include "runtime/memory/sharded_storage.h"

namespace plait::runtime {

/// Whether a run must end, and why. Any thread may use it.
class RunControl {
public:
  /// Asks the devices to stop. The first to notice records where it was.
  void cancel() { __atomic_store_n(&ending, 1, __ATOMIC_RELEASE); }
  bool mustEnd() const { return __atomic_load_n(&ending, __ATOMIC_ACQUIRE); }
  const int32_t *flag() const { return &ending; }

  /// Ends the run. The first error is the one that counts.
  void fail(absl::Status error) {
    if (!failed.exchange(true))
      firstError = std::move(error);
    cancel();
  }

  /// Only for use once the run is over.
  const absl::Status &status() const { return firstError; }

  /// Whether any step was reached. Until then, nothing has been overwritten.
  std::atomic<bool> hasBegun = false;

private:
  alignas(kSharingDistance) int32_t ending = 0;
  std::atomic<bool> failed = false;
  absl::Status firstError;
};

/// Arguments with the program's placements, and results to be filled in.
struct Invocation {
  std::span<const DeviceArray> arguments, results;
  /// The number on the mesh of the program's device 0, for errors.
  int64_t firstDevice = 0;
  Profile *profile = nullptr;
  /// Whether it is one of several in one crew, and so may be run from any seat.
  bool isReplica = false;
};

/// Leaves any error in `control`. Returns how many checks held on the process's first device.
int64_t execute(const Program &program, const Invocation &invocation, Seat seat,
                RunControl &control);

} // namespace plait::runtime

#endif
