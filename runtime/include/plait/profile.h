// Where a run's time went.
#ifndef PLAIT_PROFILE_H
#define PLAIT_PROFILE_H

#include "plait/plan.h"

#include <functional>
#include <mutex>

namespace plait {

/// Collects the time of each step of the runs that it is given to, through RunOptions::profile.
/// A native loop is one step, unless the program was compiled with `profileLoops`. Any thread may
/// use it.
class Profile {
public:
  /// A line for each kernel and kind of step, slowest first: calls, time, GFLOP/s or GB/s, and the
  /// source positions.
  std::string table() const;
  /// JSON in the Trace Event Format, for Perfetto or Chrome, with a row for each device.
  std::string chromeTrace() const;

  /// A step's time. The calls of a step inside a native loop are added up, and shown end to end.
  struct Entry {
    std::string name, location;
    /// Of one call.
    double flops = 0, bytes = 0;
    /// -1 for a collective.
    int64_t device = 0;
    /// In nanoseconds of std::chrono::steady_clock.
    int64_t start = 0, end = 0;
    int64_t calls = 1;
  };
  /// If set, it is given the work of each named step to do, on the thread that would have done it.
  std::function<void(const runtime::Step &, const std::function<void()> &work)> around;

  void record(Entry entry);
  std::vector<Entry> recorded() const;

private:
  mutable std::mutex mutex;
  std::vector<Entry> entries;
};

} // namespace plait

#endif
