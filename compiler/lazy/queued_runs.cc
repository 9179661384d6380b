#include "compiler/lazy/queued_runs.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/thread_settings.h"

#include <atomic>
#include <list>

namespace plait::lazy {
namespace {

/// Guarded by graphMutex(). Other threads may outlive main.
auto &runs = *new std::list<QueuedRun>;
std::atomic<bool> hasRuns = false;

void waitForStoppedRuns() {
  std::vector<Event> ending;
  {
    std::lock_guard lock(graphMutex());
    for (const QueuedRun &run : runs)
      if (run.stop.stop_requested())
        ending.push_back(run.done);
  }
  for (const Event &event : ending)
    event.wait().IgnoreError();
}

} // namespace

void rememberRun(QueuedRun run) {
  runs.push_back(std::move(run));
  hasRuns = true;
}

void settleQueuedRuns() {
  if (!hasRuns)
    return;
  // The wrapper also acts on a Ctrl-C that has not yet reached the runs.
  runWaiting(waitForStoppedRuns);
  // These are destroyed after the lock is released.
  std::list<QueuedRun> ended;
  std::vector<NodePtr> touched;
  std::lock_guard lock(graphMutex());
  for (auto next = runs.begin(); next != runs.end();)
    if (auto run = next++; run->done.isDone())
      ended.splice(ended.end(), runs, run);
  hasRuns = !runs.empty();
  for (QueuedRun &run : ended) {
    absl::Status outcome = run.done.wait();
    if (outcome.ok() || (run.mesh && run.mesh->isClosed()))
      continue;
    for (auto &[weak, operands] : run.results) {
      if (const NodePtr &node = touched.emplace_back(weak.lock())) {
        node->value.reset();
        node->operands.swap(operands);
        node->hasFailed = !absl::IsCancelled(outcome);
      }
    }
  }
}

} // namespace plait::lazy
