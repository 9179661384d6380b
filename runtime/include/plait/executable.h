// A compiled program, ready to run on a mesh.
#ifndef PLAIT_EXECUTABLE_H
#define PLAIT_EXECUTABLE_H

#include "plait/device_array.h"
#include "plait/mesh.h"
#include "plait/plan.h"

namespace plait {

class Profile;
namespace runtime {
struct Program;
}

struct RunOptions {
  /// The most threads that may work on the run, the caller included. 0 means usableThreads().
  int threads = 0;
  /// Stopping it ends the run with a Cancelled error, once the tasks and routines under way are
  /// done.
  std::stop_token stop;
  /// If not null, it is given the time of each step. It must outlive the run.
  Profile *profile = nullptr;
  /// Empty, or for each result null or aligned memory of its size, which no argument overlaps
  /// but one that is donated to that result. On one device, runDonating writes a result there,
  /// unless it takes over an argument's own memory.
  std::vector<std::shared_ptr<void>> resultMemory;
  /// The size of each dynamic dimension. If this is empty, they follow from the arguments' shapes.
  Shape dimensionSizes;
};

struct RunResult {
  std::vector<DeviceArray> results;
  /// How many check routines device 0 evaluated. They all held, or the run would have failed.
  int64_t checksPassed = 0;
  /// The bytes of arguments that results were written over.
  int64_t donatedBytes = 0;
};

struct EnqueuedRun {
  /// Usable at once as arguments. Reading one waits, and gives the run's error if it failed.
  std::vector<DeviceArray> results;
  Event done;
};

/// It never changes, copies share it, and several threads may run it at once.
///
/// A mesh must be open and have deviceCount() devices. Arguments must have the types of
/// arguments(); one with another placement is resharded first. They are never changed, and may
/// repeat. After any error those that were not donated are intact, and the next run is unaffected.
///
/// A program with dynamic dimensions takes arguments of any of their sizes, and gives results to
/// match. It donates nothing, cannot run as replicas, and is done when enqueue() returns.
class Executable {
public:
  /// Checks `plan`, and binds its routines.
  static absl::StatusOr<Executable> create(runtime::Plan plan);

  int64_t deviceCount() const;
  const std::vector<Port> &arguments() const;
  const std::vector<Port> &results() const;
  const std::vector<DynamicDimension> &dimensions() const;
  /// One device's planned memory: its arena, its shards of the arguments and results, and its share
  /// of the scratch memory of a run with that RunOptions::threads.
  int64_t peakBytes(int threads = 0) const;

  /// Checks `array` as argument number `index`, and spreads it over the devices.
  absl::StatusOr<DeviceArray> placeArgument(size_t index, const Array &array) const;
  /// The same for an array under any placement, as a run would do it. Ranks call this together.
  absl::StatusOr<DeviceArray> placeArgument(size_t index, const DeviceArray &array) const;

  /// Runs the program on the calling thread and the team, and waits for it.
  absl::StatusOr<RunResult> run(const Mesh &mesh, std::span<const DeviceArray> arguments,
                                const RunOptions &options = {}) const;

  /// As run(), but a result takes over the memory of an argument that the module marks as donated
  /// (see Port::donatedTo), if nothing else refers to that array. Otherwise the argument is copied.
  absl::StatusOr<RunResult> runDonating(const Mesh &mesh, std::vector<DeviceArray> arguments,
                                        const RunOptions &options = {}) const;

  /// Internal. As runDonating(), but if any argument is marked as donated, nothing cancels the run
  /// once it has begun. After an error, `arguments` is either intact or empty.
  absl::StatusOr<RunResult> runInPlace(const Mesh &mesh, std::vector<DeviceArray> &arguments,
                                       const RunOptions &options) const;

  /// Appends a run to the mesh's queue. It waits only while the queue is full.
  absl::StatusOr<EnqueuedRun> enqueue(const Mesh &mesh, std::vector<DeviceArray> arguments,
                                      RunOptions options = {}) const;

  /// Runs one independent replica of the program for each list of arguments, side by side. The
  /// mesh needs deviceCount() devices for each. A failure in one ends them all.
  absl::StatusOr<std::vector<RunResult>>
  runReplicas(const Mesh &mesh, std::span<const std::vector<DeviceArray>> arguments,
              const RunOptions &options = {}) const;

private:
  explicit Executable(std::shared_ptr<const runtime::Program> program)
      : program(std::move(program)) {}

  std::shared_ptr<const runtime::Program> program;
};

} // namespace plait

#endif
