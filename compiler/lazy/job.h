// One run of one program: which nodes it computes, and running it.
#ifndef PLAIT_COMPILER_LAZY_JOB_H
#define PLAIT_COMPILER_LAZY_JOB_H

#include "compiler/lazy/evaluation.h"

namespace plait::lazy {

struct Job {
  ProgramSource source;
  std::vector<NodePtr> inputs, claimed;
  /// Null for a result that nobody awaits.
  std::vector<NodePtr> outputs;
  /// The inputs' values. A Scalar has none until its placement is known.
  std::vector<std::optional<DeviceArray>> values;
  /// Holds nodes that must not be destroyed under the lock.
  std::vector<NodePtr> garbage;
  /// Whether a queued run has already failed at it.
  bool isRetry = false;
};

enum class Pace : uint8_t { Wait, Enqueue };

// In job_planning.cc. Call these under graphMutex().

/// The roots without a value that are on one mesh. Those on none come last, since the others'
/// programs may compute them on the way.
std::vector<NodePtr> pickRoots(std::span<const NodePtr> roots);

/// Plans the next job that such `roots` need. Returns false if another thread has claimed part of
/// it.
bool planJob(Job &job, std::span<const NodePtr> roots);

// In job_running.cc. Call these without graphMutex().

/// Compiles and runs a job that has been claimed, and gives its outputs their values.
void runJob(Job &job, Pace pace, const Destinations &destinations);

DeviceArray placeScalar(const Node &node, const Placement &placement);

} // namespace plait::lazy

#endif
