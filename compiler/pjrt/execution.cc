// Running a program: on its caller if it is short or calls the host, and otherwise from a queue.
#include "compiler/pjrt/interrupts.h"
#include "compiler/pjrt/profiler.h"
#include "compiler/pjrt/program.h"
#include "compiler/pjrt/table.h"
#include "runtime/execution/queue.h"
#include "runtime/files/atomic_file.h"

#include <unistd.h>

#include <utility>

namespace plait::pjrt {
namespace {

/// Queueing a run and waiting for it wakes two threads, which can take 0.1 ms. A program that last
/// took less than this is not worth that.
constexpr std::chrono::milliseconds kShortRun{5};

/// One replica's run.
class Run {
public:
  explicit Run(std::shared_ptr<const Program> program) : program(std::move(program)) {}

  /// `lists` holds the arguments of each partition.
  absl::Status takeArguments(Buffer *const *const *lists);
  void createResults(std::shared_ptr<Outcome> done);
  void giveResults(std::span<Device *const> devices, Buffer **const *lists) const;

  void listResults(std::vector<std::weak_ptr<Contents>> &list) const {
    list.insert(list.end(), results.begin(), results.end());
  }

  bool canStart() const {
    return std::ranges::all_of(shards,
                               [](auto &shard) { return shard.contents->ready->isKnown(); });
  }

  /// Lets go of the arguments and the results, so that the next run may take over their memory.
  absl::Status perform(const std::stop_token &stop);

private:
  absl::StatusOr<std::vector<DeviceArray>> assembleArguments();
  /// Those of this process.
  size_t partitions() const { return program->localPartitions; }

  std::shared_ptr<const Program> program;
  /// By argument, and then by partition.
  std::vector<Shard> shards;
  std::vector<std::shared_ptr<Contents>> results;
};

absl::Status Run::takeArguments(Buffer *const *const *lists) {
  shards.reserve(program->arguments.size() * partitions());
  for (size_t i = 0; i < program->arguments.size(); ++i) {
    const Parameter &wanted = program->arguments[i];
    for (size_t partition = 0; partition < partitions(); ++partition) {
      const Buffer *buffer = lists[partition] ? lists[partition][i] : nullptr;
      // JAX passes an empty array for the first token.
      if (!buffer || (wanted.port && buffer->type() != *wanted.type))
        return invalid(program->name, ": argument ", i, " must be ", describe(*wanted.type),
                       " on each device, but is ", buffer ? describe(buffer->type()) : "null");
      absl::StatusOr<Shard> shard = buffer->shard();
      if (!shard.ok())
        return within(absl::StrCat(program->name, ": argument ", i), shard.status());
      shards.push_back(*std::move(shard));
    }
  }
  return absl::OkStatus();
}

void Run::createResults(std::shared_ptr<Outcome> done) {
  results.resize(program->results.size());
  for (std::shared_ptr<Contents> &result : results)
    result = std::make_shared<Contents>(done);
}

void Run::giveResults(std::span<Device *const> devices, Buffer **const *lists) const {
  for (size_t partition = 0; partition < partitions(); ++partition)
    for (size_t i = 0; const Parameter &result : program->results) {
      lists[partition][i] =
          new Buffer(*devices[partition]->memories[result.memoryKind], result.type,
                     {results[i], program->firstDevice + int64_t(partition)});
      ++i;
    }
}

/// The array that `shards` are all of, in order from `first`, if there is one that suits `port`.
const DeviceArray *findWhole(std::span<const Shard> shards, int64_t first, const Port &port) {
  for (int64_t index = first; const Shard &shard : shards)
    if (shard.contents != shards[0].contents || shard.index != index++)
      return nullptr;
  const DeviceArray &array = *shards[0].contents->array;
  return array.type() == port.type && array.placement() == port.placement ? &array : nullptr;
}

absl::StatusOr<std::vector<DeviceArray>> Run::assembleArguments() {
  std::vector<Shard> taken = std::move(shards);
  for (const Shard &shard : taken)
    PLAIT_RETURN_IF_ERROR(shard.contents->ready->wait());
  std::vector<DeviceArray> arrays;
  arrays.reserve(program->arguments.size());
  for (size_t i = 0; const Parameter &argument : program->arguments) {
    std::span<const Shard> own = std::span(taken).subspan(i++ * partitions(), partitions());
    if (!argument.port)
      continue;
    if (const DeviceArray *whole = findWhole(own, program->firstDevice, *argument.port)) {
      arrays.push_back(*whole);
      continue;
    }
    std::vector<Array> parts;
    for (const Shard &shard : own) {
      PLAIT_ASSIGN_OR_RETURN(Array part, shard.read());
      parts.push_back(std::move(part));
    }
    PLAIT_ASSIGN_OR_RETURN(
        DeviceArray joined,
        DeviceArray::fromShards(argument.port->type, argument.port->placement, std::move(parts)));
    arrays.push_back(std::move(joined));
  }
  return arrays;
}

/// Writes one run's profile where the option asks, and adds it to the framework's, if there is one.
absl::Status report(const Profile &profile, const std::string &path, Profile *shared) {
  for (const Profile::Entry &entry : shared ? profile.recorded() : std::vector<Profile::Entry>())
    shared->record(entry);
  std::string text = path.ends_with(".json") ? profile.chromeTrace() : profile.table();
  if (path != "-")
    return within("plait_profile", runtime::writeFileAtomically(path, text));
  std::fputs(text.c_str(), stderr);
  return absl::OkStatus();
}

absl::Status Run::perform(const std::stop_token &stop) {
  std::vector<std::shared_ptr<Contents>> targets = std::move(results);
  PLAIT_ASSIGN_OR_RETURN(std::vector<DeviceArray> arguments, assembleArguments());
  const std::string &path = program->request.profilePath;
  std::shared_ptr<Profile> shared = activeProfile(),
                           profile = path.empty() ? shared : std::make_shared<Profile>();
  auto start = std::chrono::steady_clock::now();
  PLAIT_ASSIGN_OR_RETURN(RunResult run, program->executable().runDonating(
                                            program->compilation->mesh, std::move(arguments),
                                            {.stop = stop, .profile = profile.get()}));
  program->duration = std::chrono::steady_clock::now() - start;
  auto next = run.results.begin();
  for (size_t i = 0; i < targets.size(); ++i)
    if (program->results[i].port)
      targets[i]->array = std::move(*next++);
  return path.empty() ? absl::OkStatus() : report(*profile, path, shared.get());
}

absl::Status performAll(std::vector<Run> &runs, const Backlog &backlog, Interruptible &call) {
  std::stop_callback onClose(backlog.closing.get_token(), [&] { call.stop.request_stop(); });
  for (Run &run : runs)
    PLAIT_RETURN_IF_ERROR(run.perform(call.stop.get_token()));
  return absl::OkStatus();
}

std::vector<std::weak_ptr<Contents>> resultsOf(const std::vector<Run> &runs) {
  std::vector<std::weak_ptr<Contents>> results;
  for (const Run &run : runs)
    run.listResults(results);
  return results;
}

/// After Ctrl-C, the error goes to the results and to `done`, so that the host raises its own.
absl::Status performHere(std::vector<Run> &runs, const Program &program,
                         std::shared_ptr<Outcome> &done) {
  thread_local bool isMainThread = gettid() == getpid();
  bool losesNothing = isMainThread && std::ranges::none_of(program.arguments, &Parameter::isDonor);
  Interruptible call(losesNothing ? Interruptible::Policy::AtOnce
                                  : Interruptible::Policy::WhenUnwanted,
                     resultsOf(runs));
  absl::Status status = performAll(runs, *program.backlog, call);
  if (!absl::IsCancelled(status) || program.backlog->closing.stop_requested())
    return status;
  done = std::make_shared<Outcome>();
  done->settle(status);
  for (const std::weak_ptr<Contents> &result : call.results)
    result.lock()->ready = done;
  return absl::OkStatus();
}

absl::Status enqueue(std::shared_ptr<std::vector<Run>> runs,
                     const std::shared_ptr<Backlog> &backlog,
                     const std::shared_ptr<Outcome> &done) {
  renewWatch();
  auto call =
      std::make_shared<Interruptible>(Interruptible::Policy::WhenUnwanted, resultsOf(*runs));
  runtime::Task task = [runs = std::move(runs), call, backlog,
                        done](const std::stop_token &exiting) {
    std::stop_callback onExit(exiting, [&] { backlog->closing.request_stop(); });
    absl::Status status = catchAll([&] { return performAll(*runs, *backlog, *call); });
    runs->clear();
    // First, so that a caller who has waited for this run finds the queue idle.
    --backlog->runs;
    done->settle(status);
    return status;
  };
  ++backlog->runs;
  absl::Status status = runtime::enqueue(backlog.get(), std::move(task), runtime::makeCompletion());
  backlog->runs -= !status.ok();
  return status;
}

void releaseDonors(const Program &program, const abi::Execute &call) {
  std::span<const int64_t> kept;
  if (call.options && holds(call.options->header, *call.options))
    kept = call.options->argumentsToKeep.span();
  for (size_t i = 0; i < program.arguments.size(); ++i)
    if (program.arguments[i].isDonor && std::ranges::count(kept, int64_t(i)) == 0)
      for (size_t device = 0; device < call.deviceCount; ++device)
        call.arguments[device][i]->release();
}

absl::Status checkCall(const LoadedProgram &loaded, const abi::Execute &call) {
  const Program &program = *loaded.program;
  if (loaded.isDeleted)
    return invalid(program.name, " has been deleted; compile it again");
  if (call.device && program.request.partitions > 1)
    return absl::UnimplementedError(program.name + " is partitioned; run it on all its devices at "
                                                   "once, without execute_device");
  size_t devices = call.device ? 1 : program.devices.size();
  if (call.deviceCount != devices || call.argumentCount != program.arguments.size() ||
      (call.argumentCount > 0 && !call.arguments))
    return invalid(program.name, " takes ", program.arguments.size(), " arguments on each of ",
                   devices, " devices, but got ", call.argumentCount, " on ", call.deviceCount);
  if (!program.results.empty() &&
      (!call.results || std::count(call.results, call.results + devices, nullptr) > 0))
    return invalid(program.name, " needs a list for the results of each device");
  return absl::OkStatus();
}

absl::Status execute(const LoadedProgram &loaded, abi::Execute &call) {
  PLAIT_RETURN_IF_ERROR(checkCall(loaded, call));
  const Program &program = *loaded.program;
  Backlog &backlog = *program.backlog;
  size_t partitions = program.localPartitions;
  std::vector<Run> runs;
  for (size_t first = 0; first < call.deviceCount; first += partitions)
    PLAIT_RETURN_IF_ERROR(runs.emplace_back(loaded.program)
                              .takeArguments(call.arguments ? call.arguments + first : nullptr));
  releaseDonors(program, call);

  // The host's functions are sure to exist only during this call. They may also wait for other
  // runs, which from the queue's thread would be a deadlock. And ranks must meet in the order of
  // their calls.
  bool runsHere = program.callsHost || program.isSpread() ||
                  (program.duration.load() < kShortRun && backlog.runs == 0 &&
                   std::ranges::all_of(runs, &Run::canStart));
  auto done = runsHere ? Outcome::success() : std::make_shared<Outcome>();
  for (Run &run : runs)
    run.createResults(done);
  std::span<Device *const> devices = program.devices;
  if (call.device)
    devices = {&call.device, 1};
  for (size_t first = 0; !program.results.empty() && first < devices.size(); first += partitions)
    runs[first / partitions].giveResults(devices.subspan(first), call.results + first);

  absl::Status status = catchAll([&] {
    return runsHere ? performHere(runs, program, done)
                    : enqueue(std::make_shared<std::vector<Run>>(std::move(runs)), program.backlog,
                              done);
  });
  for (size_t device = 0; device < devices.size(); ++device) {
    for (size_t i = 0; !status.ok() && i < program.results.size(); ++i)
      delete std::exchange(call.results[device][i], nullptr);
    if (status.ok() && call.done)
      call.done[device] = new EventHandle{done};
  }
  return status;
}

} // namespace

void addExecutionFunctions(Table &table) {
  table.add("LoadedExecutable_Execute", [](abi::Query<LoadedProgram, abi::Execute> &call) {
    return execute(*call.subject, call.value);
  });
}

} // namespace plait::pjrt
