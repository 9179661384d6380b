#include "plait/executable.h"

#include "runtime/cluster/replicas.h"
#include "runtime/errors.h"
#include "runtime/execution/dynamic_shapes.h"
#include "runtime/execution/executor.h"
#include "runtime/execution/queue.h"
#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

namespace plait {

using namespace runtime;

namespace {

absl::Status checkMesh(const Program &program, const Mesh &mesh, int64_t replicas = 1) {
  if (mesh.isClosed())
    return absl::FailedPreconditionError("the mesh " + mesh.toString() + " is closed");
  if (int64_t needed = replicas * program.plan.deviceCount; mesh.deviceCount() != needed)
    return invalid("the run needs ", needed, " devices, but the mesh ", mesh.toString(), " has ",
                   mesh.deviceCount());
  if (program.isSpread && mesh.isLocal())
    return invalid("the program is spread over ranks, and cannot run on the mesh ", mesh.toString(),
                   "; compile it with the option `local`");
  return program.isSpread ? Ranks::ofProcess().checkSpread(program.plan.deviceCount)
                          : absl::OkStatus();
}

/// For an error before the first step, which other ranks may not have.
absl::Status giveUp(const Program &program, const absl::Status &failure) {
  return program.isSpread ? shareFailure(failure) : failure;
}

absl::Status checkArgument(const Program &program, size_t index, const ArrayType &given) {
  if (index >= program.plan.arguments.size())
    return invalid("the program takes ", program.arguments.size(),
                   " arguments, and has no argument ", index);
  // A run checks the dynamic sizes, against each other too.
  const Port &port = program.plan.arguments[index];
  if (port.sizes.empty()
          ? given != port.type
          : given.dtype != port.type.dtype || given.shape.size() != port.sizes.size())
    return invalid("argument ", index, " must have type ",
                   port.describeType(program.plan.dimensions), ", but has type ", given.toString());
  return absl::OkStatus();
}

absl::Status checkArguments(const Program &program, std::span<const DeviceArray> arguments) {
  if (arguments.size() != program.plan.arguments.size())
    return invalid("the program takes ", program.plan.arguments.size(), " arguments, but got ",
                   arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    PLAIT_RETURN_IF_ERROR(checkArgument(program, i, arguments[i].type()));
  return absl::OkStatus();
}

absl::Status checkRun(const Program &program, const Mesh &mesh,
                      std::span<const DeviceArray> arguments) {
  absl::Status status = checkMesh(program, mesh);
  return giveUp(program, status.ok() ? checkArguments(program, arguments) : status);
}

/// `donors` is empty, or has for each result an array that takes its place, or null.
/// `memory` is as in RunOptions.
absl::Status allocateResults(const Program &program, const Event &ready,
                             std::vector<DeviceArray> &results,
                             std::span<const DeviceArray *const> donors = {},
                             std::span<const std::shared_ptr<void>> memory = {}) {
  results.reserve(program.results.size());
  for (const Program::Result &result : program.results) {
    if (!donors.empty() && donors[results.size()]) {
      results.push_back(*donors[results.size()]);
      continue;
    }
    auto storage = std::make_shared<ShardedStorage>();
    storage->port = result.port;
    storage->devices = program.devices;
    storage->ready = ready;
    if (results.size() < memory.size() && memory[results.size()] && program.plan.deviceCount == 1) {
      storage->borrowed = memory[results.size()];
      storage->base = static_cast<std::byte *>(memory[results.size()].get());
    } else if (absl::Status status =
                   storage->allocateShards(result.shardBytes, program.devices.size());
               !status.ok()) {
      return giveUp(program, program.explainMemory(status));
    }
    results.emplace_back(std::move(storage));
  }
  return absl::OkStatus();
}

absl::StatusOr<DeviceArray> reshardArgument(const Program &program, size_t index,
                                            const DeviceArray &array) {
  const Placement &wanted = program.plan.arguments[index].placement;
  // Once each rank has kept only its part, the run could not tell that they had different arrays.
  if (program.isSpread && array.placement() != wanted && tileCount(wanted) > 1)
    PLAIT_RETURN_IF_ERROR(compareReplicas(array, "an input of the program"));
  return array.reshard(wanted);
}

/// A run's arguments, once they are computed and placed as the program wants them.
class ReadyArguments {
public:
  absl::Status prepare(const Program &program, std::span<const DeviceArray> arguments,
                       const RunControl &control) {
    given = arguments;
    for (size_t i = 0; i < given.size(); ++i) {
      const Event &ready = given[i].ready();
      while (!ready.waitFor(std::chrono::milliseconds(10)))
        if (control.mustEnd())
          return absl::CancelledError(absl::StrCat("cancelled while waiting for argument ", i));
      PLAIT_RETURN_IF_ERROR(ready.wait());
      if (given[i].placement() == program.plan.arguments[i].placement)
        continue;
      if (resharded.empty())
        resharded.assign(given.begin(), given.end());
      PLAIT_ASSIGN_OR_RETURN(resharded[i], reshardArgument(program, i, given[i]));
    }
    return absl::OkStatus();
  }

  std::span<const DeviceArray> arrays() const { return resharded.empty() ? given : resharded; }

private:
  std::span<const DeviceArray> given;
  std::vector<DeviceArray> resharded;
};

/// Whether the result that `port` is donated to can be written straight over `argument`.
bool canTakeOver(const Port &port, const DeviceArray &argument) {
  if (port.donatedTo < 0 || !argument.isSoleOwner() || argument.placement() != port.placement)
    return false;
  return !argument.storage().sharesReplicas ||
         tileCount(port.placement) == std::ssize(port.placement.tileOfDevice);
}

/// Puts each donated argument into the result that takes its place.
void fillDonations(const Program &program, std::span<const DeviceArray> arguments,
                   std::span<const DeviceArray> results) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    int64_t result = program.plan.arguments[i].donatedTo;
    for (int64_t device = program.devices.first; result >= 0 && device < program.devices.end;
         ++device) {
      const std::byte *from = arguments[i].storage().shard(device);
      if (std::byte *to = results[result].storage().shard(device); to != from)
        std::copy_n(from, program.results[result].shardBytes, to);
    }
  }
}

/// Makes a stop token end a run, for as long as this lives.
class EndOnStop {
public:
  EndOnStop(const std::stop_token &token, RunControl &control) : callback(token, End{control}) {}

private:
  struct End {
    RunControl &control;
    void operator()() const { control.cancel(); }
  };
  std::stop_callback<End> callback;
};

absl::Status runPrepared(RunResult &outcome, const Program &program, const ReadyArguments &ready,
                         const RunOptions &options, RunControl &control) {
  fillDonations(program, ready.arrays(), outcome.results);
  Crew crew(program.sharesWork ? options.threads : 1);
  outcome.checksPassed =
      execute(program, {ready.arrays(), outcome.results, 0, options.profile}, {crew, 0}, control);
  return control.status();
}

absl::Status runInto(RunResult &outcome, const Program &program, const Mesh &mesh,
                     std::span<const DeviceArray> arguments, const RunOptions &options,
                     const std::stop_token &exiting = {}) {
  RunControl control;
  EndOnStop onStop(options.stop, control), onClose(mesh.closing(), control),
      onExit(exiting, control);
  ReadyArguments ready;
  if (absl::Status status = ready.prepare(program, arguments, control); !status.ok())
    return giveUp(program, status);
  return runPrepared(outcome, program, ready, options, control);
}

/// An outcome whose results are still to be computed, in the arguments' memory where possible.
absl::StatusOr<RunResult> takeOver(const Program &program, std::span<const DeviceArray> arguments,
                                   const RunOptions &options) {
  RunResult outcome;
  std::vector<const DeviceArray *> donors;
  for (size_t i = 0; const Port &port : program.plan.arguments) {
    if (const DeviceArray &argument = arguments[i++]; canTakeOver(port, argument)) {
      donors.resize(program.results.size());
      donors[port.donatedTo] = &argument;
      outcome.donatedBytes += port.type.byteSize();
    }
  }
  PLAIT_RETURN_IF_ERROR(
      allocateResults(program, {}, outcome.results, donors, options.resultMemory));
  return outcome;
}

/// As ReadyArguments::prepare, for a run that can be cancelled only until then.
absl::Status prepareUnlessStopped(ReadyArguments &ready, const Program &program, const Mesh &mesh,
                                  std::span<const DeviceArray> arguments,
                                  const std::stop_token &stop) {
  RunControl control;
  EndOnStop onStop(stop, control), onClose(mesh.closing(), control);
  PLAIT_RETURN_IF_ERROR(ready.prepare(program, arguments, control));
  return control.mustEnd() ? absl::CancelledError("the run was cancelled") : absl::OkStatus();
}

absl::StatusOr<RunResult> runStatic(const Program &program, const Mesh &mesh,
                                    std::span<const DeviceArray> arguments,
                                    const RunOptions &options) {
  PLAIT_RETURN_IF_ERROR(checkRun(program, mesh, arguments));
  RunResult outcome;
  PLAIT_RETURN_IF_ERROR(allocateResults(program, {}, outcome.results, {}, options.resultMemory));
  PLAIT_RETURN_IF_ERROR(runInto(outcome, program, mesh, arguments, options));
  return outcome;
}

absl::StatusOr<RunResult> runDynamic(const Program &program, const Mesh &mesh,
                                     std::span<const DeviceArray> arguments, RunOptions options) {
  absl::StatusOr<Shape> sizes = options.dimensionSizes.empty()
                                    ? inferDimensionSizes(program.plan, arguments)
                                    : options.dimensionSizes;
  auto padded = sizes.ok() ? padArguments(program.plan, arguments, *sizes) : sizes.status();
  PLAIT_RETURN_IF_ERROR(giveUp(program, padded.status()));
  options.resultMemory.clear();
  PLAIT_ASSIGN_OR_RETURN(RunResult outcome, runStatic(program, mesh, *padded, options));
  for (size_t i = 0; DeviceArray &result : outcome.results) {
    PLAIT_ASSIGN_OR_RETURN(result, cropResult(program.plan.results[i++], result, *sizes));
  }
  return outcome;
}

} // namespace

absl::StatusOr<Executable> Executable::create(Plan plan) {
  PLAIT_ASSIGN_OR_RETURN(Program program, Program::prepare(std::move(plan)));
  return Executable(std::make_shared<Program>(std::move(program)));
}

int64_t Executable::deviceCount() const { return program->plan.deviceCount; }
const std::vector<Port> &Executable::arguments() const { return program->arguments; }
const std::vector<Port> &Executable::results() const { return program->plan.results; }
const std::vector<DynamicDimension> &Executable::dimensions() const {
  return program->plan.dimensions;
}
int64_t Executable::peakBytes(int threads) const { return program->peakBytes(threads); }

absl::StatusOr<DeviceArray> Executable::placeArgument(size_t index, const Array &array) const {
  PLAIT_RETURN_IF_ERROR(checkArgument(*program, index, array.type()));
  return DeviceArray::fromHost(array, program->plan.arguments[index].placement);
}

absl::StatusOr<DeviceArray> Executable::placeArgument(size_t index,
                                                      const DeviceArray &array) const {
  PLAIT_RETURN_IF_ERROR(checkArgument(*program, index, array.type()));
  return reshardArgument(*program, index, array);
}

absl::StatusOr<RunResult> Executable::run(const Mesh &mesh, std::span<const DeviceArray> arguments,
                                          const RunOptions &options) const {
  return dimensions().empty() ? runStatic(*program, mesh, arguments, options)
                              : runDynamic(*program, mesh, arguments, options);
}

absl::StatusOr<RunResult> Executable::runDonating(const Mesh &mesh,
                                                  std::vector<DeviceArray> arguments,
                                                  const RunOptions &options) const {
  if (!dimensions().empty())
    return run(mesh, arguments, options);
  PLAIT_RETURN_IF_ERROR(checkRun(*program, mesh, arguments));
  PLAIT_ASSIGN_OR_RETURN(RunResult outcome, takeOver(*program, arguments, options));
  PLAIT_RETURN_IF_ERROR(runInto(outcome, *program, mesh, arguments, options));
  return outcome;
}

absl::StatusOr<RunResult> Executable::runInPlace(const Mesh &mesh,
                                                 std::vector<DeviceArray> &arguments,
                                                 const RunOptions &options) const {
  // The plan decides, and not what is taken over, so that all ranks decide alike.
  if (!dimensions().empty() ||
      std::ranges::none_of(this->arguments(), [](const Port &port) { return port.donatedTo >= 0; }))
    return run(mesh, arguments, options);
  PLAIT_RETURN_IF_ERROR(checkRun(*program, mesh, arguments));
  PLAIT_ASSIGN_OR_RETURN(RunResult outcome, takeOver(*program, arguments, options));
  ReadyArguments ready;
  PLAIT_RETURN_IF_ERROR(
      giveUp(*program, prepareUnlessStopped(ready, *program, mesh, arguments, options.stop)));
  RunControl control;
  absl::Status status = runPrepared(outcome, *program, ready, options, control);
  if (status.ok())
    return outcome;
  if (control.hasBegun)
    arguments.clear();
  return status;
}

absl::StatusOr<EnqueuedRun> Executable::enqueue(const Mesh &mesh,
                                                std::vector<DeviceArray> arguments,
                                                RunOptions options) const {
  // Ranks must meet in one order, which queues that run side by side would not keep.
  if (program->isSpread || !dimensions().empty()) {
    PLAIT_ASSIGN_OR_RETURN(RunResult outcome, run(mesh, arguments, options));
    return EnqueuedRun{std::move(outcome.results)};
  }
  PLAIT_RETURN_IF_ERROR(checkRun(*program, mesh, arguments));
  std::shared_ptr<Completion> completion = makeCompletion();
  EnqueuedRun run{{}, Event(completion)};
  PLAIT_RETURN_IF_ERROR(allocateResults(*program, run.done, run.results));
  Task task = [program = program, mesh, arguments = std::move(arguments),
               options = std::move(options),
               outcome = RunResult{run.results}](const std::stop_token &exiting) mutable {
    return runInto(outcome, *program, mesh, arguments, options, exiting);
  };
  PLAIT_RETURN_IF_ERROR(runtime::enqueue(mesh.state.get(), std::move(task), completion));
  return run;
}

absl::StatusOr<std::vector<RunResult>>
Executable::runReplicas(const Mesh &mesh, std::span<const std::vector<DeviceArray>> arguments,
                        const RunOptions &options) const {
  if (!dimensions().empty())
    return invalid("a program with dynamic dimensions cannot run as replicas");
  int64_t replicas = std::ssize(arguments);
  PLAIT_RETURN_IF_ERROR(giveUp(*program, checkMesh(*program, mesh, replicas)));
  RunControl control;
  EndOnStop onStop(options.stop, control), onClose(mesh.closing(), control);
  std::vector<ReadyArguments> ready(replicas);
  std::vector<RunResult> outcomes(replicas);
  for (int64_t r = 0; r < replicas; ++r) {
    PLAIT_RETURN_IF_ERROR(giveUp(
        *program, within(absl::StrCat("replica ", r), checkArguments(*program, arguments[r]))));
    PLAIT_RETURN_IF_ERROR(giveUp(*program, ready[r].prepare(*program, arguments[r], control)));
    PLAIT_RETURN_IF_ERROR(allocateResults(*program, {}, outcomes[r].results));
    fillDonations(*program, ready[r].arrays(), outcomes[r].results);
  }
  Crew crew(options.threads);
  auto runSome = [&](int seat, int64_t begin, int64_t end) {
    for (int64_t r = begin; r < end; ++r) {
      Invocation replica{ready[r].arrays(), outcomes[r].results, r * deviceCount(), options.profile,
                         /*isReplica=*/true};
      outcomes[r].checksPassed = execute(*program, replica, {crew, seat}, control);
    }
  };
  if (program->isSpread)
    runSome(0, 0, replicas);
  else
    crew.parallelFor(0, replicas, runSome);
  PLAIT_RETURN_IF_ERROR(control.status());
  return outcomes;
}

} // namespace plait
