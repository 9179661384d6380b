// A thread claims a cone of nodes under the graph's lock, runs its program without the lock, and
// then commits the values. Another thread that needs a claimed node waits, so no work is repeated.
#include "compiler/lazy/evaluation.h"

#include "compiler/lazy/backlog.h"
#include "compiler/lazy/job.h"
#include "compiler/lazy/queued_runs.h"
#include "compiler/lazy/thread_settings.h"
#include "plait/background.h"
#include "plait/memory.h"

#include <pthread.h>

#include <condition_variable>

namespace plait::lazy {
namespace {

// Guarded by graphMutex().
int64_t jobsUnderWay = 0;
/// The threads of those jobs are not in a forked child, which would wait for their locks for ever.
bool wasForkedMidJob = false;

[[maybe_unused]] const int forkHandlers = [] {
  // This makes the pool, so that a fork takes its lock after the graph's, as other threads do.
  memoryStatistics();
  auto inChild = [] {
    wasForkedMidJob |= jobsUnderWay > 0;
    graphMutex().unlock();
  };
  return pthread_atfork([] { graphMutex().lock(); }, [] { graphMutex().unlock(); }, inChild);
}();

std::condition_variable &claimsEnded() {
  static auto *condition = new std::condition_variable; // Other threads may outlive main.
  return *condition;
}

/// Returns false if every root has its value.
bool claim(Job &job, std::span<const NodePtr> roots) {
  std::unique_lock lock(graphMutex());
  if (wasForkedMidJob)
    raise(
        absl::StatusCode::kFailedPrecondition,
        "this process was forked while another thread was evaluating tensors, and cannot evaluate "
        "any; fork when no thread does, or start a new process (\"spawn\" in Python)");
  for (;; claimsEnded().wait(lock)) {
    std::vector<NodePtr> picked = pickRoots(roots);
    if (picked.empty())
      return false;
    if (planJob(job, picked))
      break;
  }
  job.values.reserve(job.inputs.size());
  for (const NodePtr &input : job.inputs)
    job.values.push_back(input->loss.ok() ? input->value : throw Error(input->loss));
  for (const NodePtr &node : job.claimed)
    node->isClaimed = true;
  for (const NodePtr &node : job.outputs)
    job.isRetry |= node && node->hasFailed;
  ++jobsUnderWay;
  return true;
}

/// Ends a job's claims, whether it ran or failed.
struct Claims {
  Job &job;
  ~Claims() {
    std::lock_guard lock(graphMutex());
    for (const NodePtr &node : job.claimed)
      node->isClaimed = false;
    --jobsUnderWay;
    claimsEnded().notify_all();
  }
};

bool anyPending(std::span<const NodePtr> nodes) {
  std::lock_guard lock(graphMutex());
  return std::ranges::any_of(nodes, [](const NodePtr &node) { return isPending(*node); });
}

/// A lone number needs no program.
void placeNumbers(std::span<const NodePtr> roots) {
  for (const NodePtr &root : roots) {
    if (root->op != Op::Scalar && root->op != Op::Constant)
      continue;
    DeviceArray value = placeScalar(*root, Placement::replicated(0, 1));
    std::lock_guard lock(graphMutex());
    if (!root->value && !root->isClaimed)
      root->value = std::move(value);
  }
}

void runJobs(std::span<const NodePtr> nodes, Pace pace, const Destinations &destinations = {}) {
  settleQueuedRuns();
  if (!anyPending(nodes))
    return;
  size_t count = 0;
  runWaiting([&] {
    for (Job job; claim(job, nodes); job = {}) {
      Claims claims{job};
      count += job.claimed.size() + job.outputs.size();
      runJob(job, pace, destinations);
    }
  });
  noteEvaluated(count);
}

/// Evaluates `node` only if it is pending, as it is again once a failure has been settled.
DeviceArray valueAt(const NodePtr &node, Pace pace) {
  for (;; runJobs({&node, 1}, pace)) {
    std::lock_guard lock(graphMutex());
    if (node->value)
      return node->loss.ok() ? *node->value : throw Error(node->loss);
  }
}

} // namespace

void evaluateNodes(std::span<const NodePtr> roots) { evaluateInto(roots, {}); }

void evaluateInto(std::span<const NodePtr> roots, const Destinations &destinations) {
  placeNumbers(roots);
  runJobs(roots, Pace::Wait, destinations);
}

DeviceArray valueOf(const NodePtr &node) {
  evaluateNodes({&node, 1});
  return valueAt(node, Pace::Wait);
}

void evaluateInputs(std::span<const NodePtr> nodes) { runJobs(nodes, Pace::Wait); }

} // namespace plait::lazy

namespace plait {

std::vector<Event> evaluateAsync(const Tensors &tensors, CallSite) {
  lazy::Operands roots = lazy::nodesOf(tensors);
  lazy::placeNumbers(roots);
  lazy::runJobs(roots, lazy::Pace::Enqueue);
  std::vector<Event> events;
  for (const lazy::NodePtr &root : roots)
    events.push_back(lazy::valueAt(root, lazy::Pace::Enqueue).ready());
  return events;
}

} // namespace plait
