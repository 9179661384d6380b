// What the runtime itself costs: a run and a launch, with kernels that do no work.
#include "plait/executable.h"
#include "plait/threads.h"

#include <benchmark/benchmark.h>

#include <atomic>
#include <thread>

namespace plait::runtime {
namespace {

void doNothing(void *const *, int64_t, int64_t, PlaitWorker *) {}

/// Two tasks that wait for each other, so that the time includes a helper's coming and going.
void meetInPairs(void *const *, int64_t, int64_t, PlaitWorker *) {
  alignas(128) static std::atomic<int64_t> arrivals = 0;
  for (int64_t mine = arrivals++; mine % 2 == 0 && arrivals == mine + 1;) {
  }
}

/// Times whole runs, and reports the time for each of their `steps`.
void timeRuns(benchmark::State &state, const Plan &plan, int64_t steps) {
  Executable executable = Executable::create(plan).value();
  Mesh mesh = Mesh::create({plan.deviceCount}, {"x"}).value();
  std::vector<DeviceArray> arguments;
  float one = 1;
  for (const Port &port : plan.arguments)
    arguments.push_back(DeviceArray::fromHost({port.type, &one, {0}}, port.placement).value());
  executable.run(mesh, arguments).IgnoreError(); // Faults the pages in.
  while (state.KeepRunningBatch(steps))
    benchmark::DoNotOptimize(executable.run(mesh, arguments).value());
}

Plan launches(int64_t count, PlaitKernel kernel, int64_t tasks) {
  Port port{{DType::F32, {1024}}, Placement::replicated(1, 1)};
  Launch launch{0, tasks, {{BufferRef::Space::Argument}, {BufferRef::Space::Result}}};
  return {.arguments = {port},
          .results = {port},
          .steps = std::vector<Step>(count, {launch}),
          .kernels = {kernel},
          .scratchBytes = 4096,
          .hasParallelKernels = tasks > 1};
}

void oneTile(benchmark::State &state) {
  timeRuns(state, launches(state.range(0), doNothing, 1), state.range(0));
}
BENCHMARK(oneTile)->ArgName("launches")->Arg(1)->Arg(100)->UseRealTime();

void twoTasks(benchmark::State &state) {
  if (usableThreads() < 2)
    return state.SkipWithError("needs two threads");
  timeRuns(state, launches(state.range(0), meetInPairs, 2), state.range(0));
}
BENCHMARK(twoTasks)->ArgName("launches")->Arg(1)->Arg(100)->UseRealTime();

/// No part of Plait: the least that asking another thread and getting its answer can cost.
void cacheLineRoundTrip(benchmark::State &state) {
  if (usableThreads() < 2)
    return state.SkipWithError("needs two threads");
  alignas(128) std::atomic<bool> asked = false;
  std::jthread partner([&](const std::stop_token &stop) {
    while (!stop.stop_requested())
      if (asked)
        asked = false;
  });
  while (state.KeepRunning())
    for (asked = true; asked;) {
    }
}
BENCHMARK(cacheLineRoundTrip)->UseRealTime();

} // namespace
} // namespace plait::runtime
