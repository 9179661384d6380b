// A thread claims a cone of nodes under the graph's lock, runs its program without the lock, and
// then commits the values. Another thread that needs a claimed node waits, so no work is repeated.
#include "compiler/lazy/evaluation.h"

#include "compiler/lazy/backlog.h"
#include "compiler/lazy/differences.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/program_cache.h"
#include "compiler/lazy/queued_runs.h"
#include "compiler/lazy/trace.h"
#include "plait/background.h"
#include "plait/memory.h"
#include "runtime/memory/sharded_storage.h"

#include <pthread.h>

#include <condition_variable>

namespace plait::lazy {
namespace {

WaitWrapper waitWrapper = nullptr;
thread_local std::weak_ptr<const Program> lastRun;
thread_local std::shared_ptr<const Graph> lastGraph;
thread_local bool tunes = false;
thread_local std::shared_ptr<const Planning> planning;
thread_local Profile *profile = nullptr;
thread_local std::stop_token stopToken;

enum class Pace : uint8_t { Wait, Enqueue };

/// A run that overwrites its arguments cannot be cancelled, so a program with longer loops than
/// this overwrites none. A guess: enough for a loop over a model's layers.
constexpr int64_t kMaxUninterruptedSteps = 256;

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

/// One run of one program.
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

void checkComputable(const Node &node) {
  if (node.op == Op::Parameter)
    raise(
        absl::StatusCode::kFailedPrecondition,
        "this needs the value of a tensor that depends on an argument of the function traced at " +
            node.line.toString() + ", and such a tensor has none");
}

/// Whether `input` has no other use than the `uses` by the job, and has memory to give.
bool isDead(const NodePtr &input, long uses) {
  return input.use_count() == uses && input->op != Op::Scalar;
}

void planReplay(Job &job, const NodePtr &call) {
  job.inputs.assign(call->operands.begin(), call->operands.end());
  job.claimed = {call};
  for (const std::weak_ptr<Node> &result : call->results)
    job.outputs.push_back(result.lock());
  job.source = describeProgram(call->regions[0], job.inputs);
  for (const NodePtr &input : job.inputs)
    job.source.isDead.push_back(isDead(input, 2));
}

/// The outputs are the roots, and whatever else is used from outside the cone.
void planCone(Job &job, Cone &cone, std::span<const NodePtr> roots) {
  // Each node's uses from inside, by slot. A node that escapes without a value does not count.
  std::vector<long> counts(cone.inputs.size() + cone.nodes.size(), 1);
  long *uses = counts.data() + cone.inputs.size();
  std::vector<bool> isOutput(cone.nodes.size());
  for (const NodePtr &root : roots)
    isOutput[cone.slotOf(root)] = true;
  for (size_t i = cone.nodes.size(); i-- > 0;) {
    const NodePtr &node = cone.nodes[i];
    bool escapes = node.use_count() > uses[i], isKept = openScopeOf(*node) != nullptr;
    if (node->op <= Op::Result &&
        ((escapes && node->cost() != Cost::Free) || (isKept && node->cost() == Cost::Kernel)))
      isOutput[i] = true;
    node->isInterior = !isOutput[i] && !escapes;
    if (isOutput[i] || !escapes)
      for (const NodePtr &operand : node->operands)
        ++uses[cone.slotOf(operand)];
  }
  for (size_t i = 0; i < cone.nodes.size(); ++i)
    if (isOutput[i])
      job.outputs.push_back(cone.nodes[i]);
  job.source = describeProgram(cone.toGraph(job.outputs), cone.inputs);
  bool keepsOperands = std::ranges::any_of(cone.nodes, [](auto &n) { return openScopeOf(*n); });
  for (const NodePtr &input : cone.inputs)
    job.source.isDead.push_back(!keepsOperands && isDead(input, uses[cone.slotOf(input)]));
  job.inputs = std::move(cone.inputs);
  job.claimed = std::move(cone.nodes);
}

/// The roots without a value that are on one mesh. Those on none come last, since the others'
/// programs may compute them on the way.
std::vector<NodePtr> pickRoots(std::span<const NodePtr> roots) {
  const Node *first = nullptr;
  for (const NodePtr &root : roots)
    if (isPending(*root) && (!first || (!first->mesh && root->mesh)))
      first = root.get();
  std::vector<NodePtr> picked;
  for (const NodePtr &root : roots)
    if (isPending(*root) && root->mesh == first->mesh)
      picked.push_back(root);
  return picked;
}

/// Plans the next job that `roots` need. Returns false if another thread has claimed part of it.
bool plan(Job &job, std::span<const NodePtr> roots) {
  auto replayOf = [](const Node &node) -> const NodePtr * {
    return node.op == Op::Result && node.operands[0]->isReplay ? node.operands.data() : nullptr;
  };
  const NodePtr *replay = replayOf(*roots[0]);
  bool isBlocked = false;
  auto isInside = [&](const Node &node) {
    if (!isPending(node))
      return false;
    checkComputable(node);
    isBlocked |= node.isClaimed;
    replay = replay ? replay : replayOf(node);
    return !isBlocked && !replay;
  };
  Cone cone;
  for (size_t i = 0; i < roots.size() && !replay; ++i)
    cone.add(roots[i], isInside);
  // One result of an op brings the others along, or the op would run again for them.
  for (size_t i = 0; i < cone.nodes.size(); ++i)
    for (const std::weak_ptr<Node> &weak : cone.nodes[i]->results)
      if (NodePtr result = weak.lock())
        cone.add(result, isInside);
  if (isBlocked || (replay && (*replay)->isClaimed))
    return false;
  // The arguments were evaluated for the call, but by a queued run that may since have failed.
  if (std::vector<NodePtr> lacking =
          replay ? pickRoots((*replay)->operands) : std::vector<NodePtr>();
      !lacking.empty())
    return plan(job, lacking);
  if (replay)
    planReplay(job, NodePtr(*replay));
  else
    planCone(job, cone, roots);
  return true;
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
    if (plan(job, picked))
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

std::shared_ptr<const Sharding> shardingOf(const Job &job, const Sharding::Dimensions &dimensions) {
  if (!job.source.mesh)
    return nullptr;
  return std::make_shared<Sharding>(ShardingAccess::fromAxes(*job.source.mesh, dimensions));
}

DeviceArray placeScalar(const Node &node, const Placement &placement) {
  static_assert(std::endian::native == std::endian::little, "a narrow scalar is the first bytes");
  return valueOrThrow(DeviceArray::fromHost(ArrayView{node.type, &node.bits}, placement));
}

/// An unmarked tensor stays as the program wants it, so that the next run copies nothing.
DeviceArray placeInput(Job &job, const Program &program, size_t i) {
  const Placement &wanted = program.executable.arguments()[i].placement;
  Node &node = *job.inputs[i];
  if (!job.values[i])
    return placeScalar(node, wanted);
  if (job.values[i]->placement() == wanted)
    return *std::move(job.values[i]);
  DeviceArray placed = valueOrThrow(program.executable.placeArgument(i, *job.values[i]));
  if (!node.mesh) {
    std::lock_guard lock(graphMutex());
    job.values[i] = std::exchange(node.value, placed);
    node.sharding = shardingOf(job, program.argumentShardings[i]);
  }
  return placed;
}

/// Runs the program over the memory of its dead inputs. If it fails, they get their values back.
absl::StatusOr<RunResult> runDonating(Job &job, const Program &program, const Mesh &mesh,
                                      std::vector<DeviceArray> arguments,
                                      const RunOptions &options) {
  std::vector<size_t> donors;
  std::vector<DeviceArray> released;
  std::unique_lock lock(graphMutex());
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    if (job.source.isDead[i] && program.executable.arguments()[i].donatedTo >= 0 &&
        job.inputs[i]->value) {
      donors.push_back(i);
      released.push_back(*std::exchange(job.inputs[i]->value, DeviceArray(nullptr)));
    }
  }
  lock.unlock();
  released.clear();
  absl::StatusOr<RunResult> outcome = program.executable.runInPlace(mesh, arguments, options);
  if (outcome.ok())
    return outcome;
  std::lock_guard relock(graphMutex());
  for (size_t i : donors) {
    if (arguments.empty())
      job.inputs[i]->loss = outcome.status();
    else if (job.inputs[i]->value)
      job.inputs[i]->value = arguments[i];
  }
  return outcome;
}

void commit(Job &job, const std::shared_ptr<const Program> &program,
            std::vector<DeviceArray> &results, std::optional<QueuedRun> queued) {
  std::lock_guard lock(graphMutex());
  for (size_t i = 0; i < job.outputs.size(); ++i) {
    const NodePtr &node = job.outputs[i];
    if (!node)
      continue;
    node->value = std::move(results[i]);
    node->sharding = shardingOf(job, program->resultShardings[i]);
    node->producer = program;
    node->producerGraph = job.source.graph;
    if (queued)
      queued->results.emplace_back(node, node->operands);
    if (Scope *scope = openScopeOf(*node)) {
      scope->kept.push_back(node);
      continue;
    }
    std::ranges::move(node->operands, std::back_inserter(job.garbage));
    node->operands.clear();
  }
  if (queued)
    rememberRun(*std::move(queued));
}

/// The destinations that the program may write to: no argument lies there, but for one whose place
/// that result takes.
std::vector<std::shared_ptr<void>> resultMemory(const Job &job, const Executable &executable,
                                                std::span<const DeviceArray> arguments,
                                                const Destinations &destinations) {
  if (destinations.empty())
    return {};
  std::vector<std::span<const std::byte>> taken;
  for (const DeviceArray &argument : arguments)
    taken.emplace_back(argument.storage().base, argument.type().byteSize());
  std::vector<std::shared_ptr<void>> memory(job.outputs.size());
  for (size_t i = 0; i < memory.size(); ++i) {
    auto found = destinations.find(job.outputs[i].get());
    if (found == destinations.end())
      continue;
    const auto *begin = static_cast<const std::byte *>(found->second.get()),
               *end = begin + executable.results()[i].type.byteSize();
    bool isFree = true;
    for (size_t j = 0; j < taken.size(); ++j)
      if (taken[j].data() < end && begin < taken[j].data() + taken[j].size())
        isFree &=
            taken[j].data() == begin && std::cmp_equal(executable.arguments()[j].donatedTo, i);
    if (isFree)
      memory[i] = found->second;
  }
  return memory;
}

void run(Job &job, Pace pace, const Destinations &destinations) {
  static const Mesh &oneDevice = *new Mesh;
  const Graph &graph = *job.source.graph;
  job.source.runsChecks = !provesChecks(graph, job.inputs);
  // A run that may end halfway must leave its arguments as they were.
  if (job.source.runsChecks || graph.repetitions > kMaxUninterruptedSteps)
    job.source.isDead.assign(job.inputs.size(), false);
  std::shared_ptr<const Program> program = findOrCompile(job.source);
  std::vector<DeviceArray> arguments;
  arguments.reserve(job.inputs.size());
  for (size_t i = 0; i < job.inputs.size(); ++i)
    arguments.push_back(placeInput(job, *program, i));
  const Mesh &mesh = job.source.mesh ? *job.source.mesh : oneDevice;
  lastRun = program;
  lastGraph = job.source.graph;
  absl::StatusOr<RunResult> outcome = RunResult();
  std::optional<QueuedRun> queued;
  if (pace == Pace::Wait || job.isRetry) {
    RunOptions options{.stop = stopToken,
                       .profile = profile,
                       .resultMemory =
                           resultMemory(job, program->executable, arguments, destinations)};
    outcome = runDonating(job, *program, mesh, std::move(arguments), options);
  } else if (auto run =
                 program->executable.enqueue(mesh, std::move(arguments), {.stop = stopToken});
             run.ok()) {
    outcome->results = std::move(run->results);
    queued = {run->done, stopToken, job.source.mesh};
  } else {
    outcome = run.status();
  }
  if (!outcome.ok())
    throw Error(relocate(outcome.status(), *program->source.graph, graph));
  countExecution(*program, outcome->donatedBytes);
  commit(job, program, outcome->results, std::move(queued));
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
      run(job, pace, destinations);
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

ProgramSource describeProgram(std::shared_ptr<const Graph> graph, std::span<const NodePtr> inputs) {
  ProgramSource source{.graph = std::move(graph), .maxAutotune = tunes, .planning = planning};
  // The arguments' mesh comes first: the graph's may be an equal one that has since been closed.
  for (const NodePtr &input : inputs)
    joinMesh(source.mesh, input->mesh);
  joinMesh(source.mesh, source.graph->mesh);
  if (planning)
    joinMesh(source.mesh, planning->autoShard);
  if (source.mesh)
    for (const NodePtr &input : inputs)
      source.shardings.push_back(input->mesh ? input->sharding : nullptr);
  return source;
}

PendingProgram describePending(std::span<const NodePtr> roots, std::span<const NodePtr> arguments) {
  Cone cone(arguments);
  std::lock_guard lock(graphMutex());
  for (const NodePtr &root : roots)
    cone.add(root, isDescribed);
  return {describeProgram(cone.toGraph(roots), cone.inputs), cone.inputs};
}

std::optional<ProgramSource> sourceOfRun(const Node *result) {
  std::lock_guard lock(graphMutex());
  std::shared_ptr<const Program> program = (result ? result->producer : lastRun).lock();
  if (!program)
    return std::nullopt;
  ProgramSource source = program->source;
  source.graph = result ? result->producerGraph : lastGraph;
  return source;
}

std::stop_token currentStopToken() { return stopToken; }

bool setMaxAutotune(bool isOn) { return std::exchange(tunes, isOn); }

std::shared_ptr<const Planning> setPlanning(std::shared_ptr<const Planning> next) {
  return std::exchange(planning, std::move(next));
}

Profile *setProfile(Profile *next) { return std::exchange(profile, next); }

void setWaitWrapper(WaitWrapper wrapper) { waitWrapper = wrapper; }

void runWaiting(absl::FunctionRef<void()> work) { waitWrapper ? waitWrapper(work) : work(); }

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

PlanningScope::PlanningScope(const Planning &planning) {
  lazy::throwIfError(planning.check());
  outer = lazy::setPlanning(std::make_shared<Planning>(planning));
}

PlanningScope::~PlanningScope() { lazy::setPlanning(std::move(outer)); }

StopScope::StopScope(std::stop_token token)
    : outer(std::exchange(lazy::stopToken, std::move(token))) {}

StopScope::~StopScope() { lazy::stopToken = std::move(outer); }

} // namespace plait
