// Runs in the background. Their results have values at once, but remember how they were recorded
// until the run has succeeded, so that a failure or a cancellation loses nothing.
#ifndef PLAIT_COMPILER_LAZY_QUEUED_RUNS_H
#define PLAIT_COMPILER_LAZY_QUEUED_RUNS_H

#include "compiler/lazy/node.h"

namespace plait::lazy {

struct QueuedRun {
  Event done;
  std::stop_token stop;
  std::optional<Mesh> mesh;
  /// Each with its operands.
  std::vector<std::pair<std::weak_ptr<Node>, Operands>> results;
};

/// Call under graphMutex().
void rememberRun(QueuedRun run);

/// Forgets the runs that have ended, after waiting for those that were told to stop. The results of
/// one that failed are pending again, unless its mesh is closed.
void settleQueuedRuns();

} // namespace plait::lazy

#endif
