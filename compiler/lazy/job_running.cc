// Places a job's inputs, runs its program, and commits the results to the graph.
#include "compiler/lazy/differences.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/job.h"
#include "compiler/lazy/program_cache.h"
#include "compiler/lazy/queued_runs.h"
#include "compiler/lazy/thread_settings.h"
#include "compiler/lazy/trace.h"
#include "runtime/memory/sharded_storage.h"

namespace plait::lazy {
namespace {

/// A run that overwrites its arguments cannot be cancelled, so a program with longer loops than
/// this overwrites none. A guess: enough for a loop over a model's layers.
constexpr int64_t kMaxUninterruptedSteps = 256;

thread_local std::weak_ptr<const Program> lastRun;
thread_local std::shared_ptr<const Graph> lastGraph;

std::shared_ptr<const Sharding> shardingOf(const Job &job, const Sharding::Dimensions &dimensions) {
  if (!job.source.mesh)
    return nullptr;
  return std::make_shared<Sharding>(ShardingAccess::fromAxes(*job.source.mesh, dimensions));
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

} // namespace

DeviceArray placeScalar(const Node &node, const Placement &placement) {
  static_assert(std::endian::native == std::endian::little, "a narrow scalar is the first bytes");
  return valueOrThrow(DeviceArray::fromHost(ArrayView{node.type, &node.bits}, placement));
}

void runJob(Job &job, Pace pace, const Destinations &destinations) {
  static const Mesh &oneDevice = *new Mesh;
  const ThreadSettings &settings = threadSettings();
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
    RunOptions options{.stop = settings.stop,
                       .profile = settings.profile,
                       .resultMemory =
                           resultMemory(job, program->executable, arguments, destinations)};
    outcome = runDonating(job, *program, mesh, std::move(arguments), options);
  } else if (auto run =
                 program->executable.enqueue(mesh, std::move(arguments), {.stop = settings.stop});
             run.ok()) {
    outcome->results = std::move(run->results);
    queued = {run->done, settings.stop, job.source.mesh};
  } else {
    outcome = run.status();
  }
  if (!outcome.ok())
    throw Error(relocate(outcome.status(), *program->source.graph, graph));
  countExecution(*program, outcome->donatedBytes);
  commit(job, program, outcome->results, std::move(queued));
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

} // namespace plait::lazy
