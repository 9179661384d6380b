// A plan, checked and made ready to run.
#ifndef PLAIT_RUNTIME_EXECUTION_PROGRAM_H
#define PLAIT_RUNTIME_EXECUTION_PROGRAM_H

#include "runtime/execution/exchange.h"
#include "runtime/memory/block.h"
#include "runtime/ranks.h"
#include "runtime/routines/routine.h"

namespace plait::runtime {

struct Itinerary;

struct Program {
  static absl::StatusOr<Program> prepare(Plan plan);

  /// Adds the program's needs, and the place of its largest buffer, to a failed allocation.
  absl::Status explainMemory(const absl::Status &failure) const;

  /// How many of a crew's first seats may work on launches of `tasks`, over all devices.
  int64_t seatsFor(int64_t tasks) const;
  /// The scratch memory of that seat, which the largest kernel that it may work on decides.
  int64_t scratchBytesOf(int seat) const;
  /// One device's arena and shards, and its share of the scratch memory of at most `threads`.
  int64_t peakBytes(int threads = 0) const;

  struct Result {
    /// A copy, so that a result does not keep the program's code and constants alive.
    std::shared_ptr<const Port> port;
    int64_t shardBytes;
  };

  Plan plan; ///< Its constants have moved to aligned memory.
  /// Those of the plan, without the sizes of its dynamic dimensions.
  std::vector<Port> arguments;
  Block constants;
  std::vector<BoundRoutine> routines;
  /// For each step, null unless it is a collective.
  std::vector<std::unique_ptr<Exchange>> exchanges;
  std::vector<Result> results;
  /// If false, a run stays on its caller.
  bool sharesWork = false;
  /// Those of this process, and whether other ranks have the rest.
  DeviceRange devices;
  bool isSpread = false;
  /// Made by the first run across ranks, and guarded by its Meeting.
  mutable std::shared_ptr<const Itinerary> itinerary;
};

} // namespace plait::runtime

#endif
