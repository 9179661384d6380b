#include "runtime/execution/executor.h"

#include "runtime/cluster/lockstep.h"
#include "runtime/errors.h"
#include "runtime/execution/step_timer.h"
#include "runtime/status_macros.h"

#include <absl/container/fixed_array.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

namespace plait::runtime {
namespace {

struct alignas(kSharingDistance) Device {
  int32_t number = 0;
  /// False while it waits at a collective, and once it has finished.
  bool runnable = true;
  size_t step = 0;
  /// Of its present step, in a profiled run.
  StepTimer *timer = nullptr;
};

class Run {
public:
  Run(const Program &program, const Invocation &invocation, RunControl &control)
      : program(program), plan(program.plan), invocation(invocation), control(control),
        devices(program.devices.size()) {
    for (size_t i = 0; i < devices.size(); ++i)
      devices[i].number = int32_t(program.devices.first + int64_t(i));
    if (std::ranges::any_of(program.routines, &BoundRoutine::isSeed)) {
      std::random_device entropy;
      seed = std::uniform_int_distribution<uint64_t>()(entropy);
    }
  }

  absl::Status allocateMemory(int seats);
  void runToEnd(Seat seat);
  absl::Status runAcrossRanks(Seat seat, const absl::Status &readiness);
  int64_t checksPassed() const { return checks.load(std::memory_order_relaxed); }

private:
  /// What a kernel's callbacks need to know.
  struct Worker : PlaitWorker {
    Run &run;
    const Device &device;
    Seat seat;
  };
  struct Wait {
    const Device *waiting, *absent;
  };
  using Buffers = absl::FixedArray<void *, 32>;

  std::byte *resolve(const Device &device, const BufferRef &buffer) const;
  Buffers resolve(const Device &device, const std::vector<BufferRef> &buffers) const;

  void advanceAll(Seat seat);
  void advanceAlong(Lockstep &lockstep, Seat seat);
  void advance(Device &device, Seat seat);
  size_t perform(const Device &device, Seat seat);
  void launch(const Device &device, Seat seat, PlaitKernel kernel, void *const *buffers,
              int64_t tasks);
  void callRoutine(const Device &device, Seat seat, int64_t routine, void *const *buffers);

  bool exchangeAssembledGroups(Seat seat);
  bool exchangeAfterParting(Seat seat);
  std::vector<Wait> holdBackIncompleteGroups(size_t step);
  void exchange(size_t step, Seat seat);
  void failToMeet(const Wait &wait);
  void noteCancellation();

  /// `device` is null for a collective.
  void profiled(const Step &step, Device *device, auto work) const {
    if (!invocation.profile)
      return work();
    Profile &profile = *invocation.profile;
    auto timed = [&] {
      StepTimer timer(plan);
      if (device)
        device->timer = &timer;
      work();
      timer.finish(step, device ? device->number : -1, profile);
    };
    profile.around && !step.name.empty() ? profile.around(step, timed) : timed();
  }

  static bool takesPart(const Device &device, size_t step) {
    return device.runnable && device.step == step;
  }
  bool hasFinished(const Device &device) const { return device.step == plan.steps.size(); }
  bool mustStop(const Device &device) const {
    return hasFinished(device) || program.exchanges[device.step] || device.step == horizon;
  }
  const Collective &collectiveAt(size_t step) const {
    return std::get<Collective>(plan.steps[step].action);
  }
  std::string nameOf(const Device &device) const {
    return absl::StrCat("device ", invocation.firstDevice + device.number);
  }
  void fail(const Device &device, const std::string &location, const absl::Status &error) {
    control.fail(within(location, within(nameOf(device), error)));
  }

  const Program &program;
  const Plan &plan;
  const Invocation &invocation;
  RunControl &control;
  Block arenas, scratch;
  int64_t arenaStride = 0;
  /// By seat.
  absl::InlinedVector<int64_t, 16> scratchOffsets;
  /// A step at which devices stop, since it needs a collective that is still under way.
  size_t horizon = Lockstep::kNowhere;
  std::atomic<int64_t> checks = 0;
  /// Only for a program that draws random numbers. All ranks have the same.
  std::optional<uint64_t> seed;
  absl::FixedArray<Device, 16> devices;
};

absl::Status Run::allocateMemory(int seats) {
  arenaStride = alignedBytes(plan.arenaBytes);
  PLAIT_ASSIGN_OR_RETURN(arenas, allocate(alignedBytes(arenaStride, std::ssize(devices))));
  scratchOffsets.resize(seats);
  if (plan.scratchBytes == 0)
    return absl::OkStatus();
  int64_t total = 0;
  for (int seat = 0; seat < seats; ++seat) {
    scratchOffsets[seat] = total;
    total += std::min(program.scratchBytesOf(invocation.isReplica ? 0 : seat), INT64_MAX - total);
  }
  // Packed panels are sized to fill a cache, which they do evenly only on contiguous pages.
  constexpr int64_t kLargeScratchBytes = 64 << 10;
  int64_t least =
      plan.scratchBytes >= kLargeScratchBytes && !plan.hasMemoryLimit ? kHugeBlockBytes : 0;
  PLAIT_ASSIGN_OR_RETURN(scratch, allocate(std::max(total, least)));
  return absl::OkStatus();
}

std::byte *Run::resolve(const Device &device, const BufferRef &buffer) const {
  switch (buffer.space) {
  case BufferRef::Space::Argument:
    return invocation.arguments[buffer.position].storage().shard(device.number);
  case BufferRef::Space::Result:
    return invocation.results[buffer.position].storage().shard(device.number);
  case BufferRef::Space::Arena:
    return arenas.get() + (&device - devices.data()) * arenaStride + buffer.position;
  case BufferRef::Space::Constant:
    return program.constants.get() + buffer.position;
  case BufferRef::Space::DeviceIndex:
    break;
  }
  return reinterpret_cast<std::byte *>(const_cast<int32_t *>(&device.number));
}

Run::Buffers Run::resolve(const Device &device, const std::vector<BufferRef> &buffers) const {
  Buffers addresses(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i)
    addresses[i] = resolve(device, buffers[i]);
  return addresses;
}

void Run::runToEnd(Seat seat) {
  do
    advanceAll(seat);
  while (!std::ranges::all_of(devices, [&](auto &device) { return hasFinished(device); }) &&
         exchangeAssembledGroups(seat));
}

absl::Status Run::runAcrossRanks(Seat seat, const absl::Status &readiness) {
  PLAIT_ASSIGN_OR_RETURN(Meeting meeting, Meeting::open());
  if (!program.itinerary)
    program.itinerary = std::make_shared<Itinerary>(plan, meeting.network().hostOfRank());
  Lockstep lockstep(plan, *program.itinerary, meeting, seat);
  PLAIT_RETURN_IF_ERROR(lockstep.begin(readiness, invocation.arguments, invocation.results));
  if (seed)
    meeting.reduce(program.itinerary->start, Collective::Combiner::Add, {&*seed, 1});
  auto resolveOwn = [&](int64_t number, const BufferRef &buffer) {
    return program.devices.contains(number)
               ? resolve(devices[number - program.devices.first], buffer)
               : nullptr;
  };
  for (size_t next = 0;;) {
    advanceAlong(lockstep, seat);
    std::optional<size_t> stop = lockstep.certainStop(next);
    if (!stop) {
      auto [first, last] = std::ranges::minmax_element(devices, {}, &Device::step);
      if (first->step != last->step && control.status().ok())
        failToMeet({first, last});
      PLAIT_RETURN_IF_ERROR(lockstep.agreeAt(first->step, control.status()));
      if (hasFinished(*first))
        return absl::OkStatus();
      stop = first->step;
    }
    profiled(plan.steps[*stop], nullptr, [&] {
      if (!lockstep.start(*stop, resolveOwn))
        program.exchanges[*stop]->run(seat, resolveOwn);
      lockstep.finishBefore(*stop + 1);
    });
    next = *stop + 1;
    for (Device &device : devices)
      device.step = next;
  }
}

void Run::advanceAll(Seat seat) {
  control.hasBegun.store(true, std::memory_order_relaxed);
  auto advanceSome = [this, &crew = seat.crew](int number, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      advance(devices[i], {crew, number});
  };
  // Between collectives that follow each other, there is nothing to offer to other threads.
  if (std::ranges::all_of(devices, [&](auto &device) { return mustStop(device); }))
    advanceSome(seat.number, 0, std::ssize(devices));
  else
    seat.parallelFor(std::ssize(devices), advanceSome);
}

/// As advanceAll, and waits on the way for the collectives that the steps need.
void Run::advanceAlong(Lockstep &lockstep, Seat seat) {
  static const Step &wait = *new Step{.name = "wait_for_ranks"};
  for (;; profiled(wait, nullptr, [&] { lockstep.finishBefore(horizon); })) {
    horizon = lockstep.horizon();
    for (Device &device : devices)
      device.runnable = true;
    advanceAll(seat);
    if (control.mustEnd()) {
      noteCancellation();
      return lockstep.finishBefore(Lockstep::kNowhere);
    }
    if (devices.front().step != horizon)
      return;
  }
}

/// Says where the run was, unless it has failed for another reason.
void Run::noteCancellation() {
  const Device &first = *std::ranges::min_element(devices, {}, &Device::step);
  fail(first, hasFinished(first) ? "" : plan.steps[first.step].location,
       absl::CancelledError("the run was cancelled"));
}

/// Runs `device` up to its next collective or its end.
void Run::advance(Device &device, Seat seat) {
  if (!device.runnable)
    return;
  device.runnable = false;
  while (!mustStop(device) && !control.mustEnd()) {
    size_t next = 0;
    profiled(plan.steps[device.step], &device, [&] { next = perform(device, seat); });
    if (control.mustEnd())
      break; // The step may be incomplete.
    device.step = next;
  }
}

/// Performs the device's present step, and returns the number of its next.
size_t Run::perform(const Device &device, Seat seat) {
  const auto &action = plan.steps[device.step].action;
  if (const auto *step = std::get_if<Launch>(&action)) {
    launch(device, seat, plan.kernels[step->kernel], resolve(device, step->buffers).data(),
           step->tasks);
  } else if (const auto *step = std::get_if<Copy>(&action)) {
    std::byte *from = resolve(device, step->from), *to = resolve(device, step->to);
    seat.shareBytes(step->bytes, [&](int64_t begin, int64_t end) {
      std::memcpy(to + begin, from + begin, end - begin);
    });
  } else if (const auto *step = std::get_if<CallRoutine>(&action)) {
    callRoutine(device, seat, step->routine, resolve(device, step->buffers).data());
  } else if (const auto *step = std::get_if<Jump>(&action)) {
    return step->target;
  } else if (const auto *step = std::get_if<Switch>(&action)) {
    uint32_t selector = 0; // Unsigned, so that a negative one is out of range.
    std::memcpy(&selector, resolve(device, step->selector), byteSize(step->selectorType));
    return step->targets[std::min<size_t>(selector, step->targets.size() - 1)];
  }
  return device.step + 1;
}

void Run::launch(const Device &device, Seat seat, PlaitKernel kernel, void *const *buffers,
                 int64_t tasks) {
  static constexpr auto kParallelFor = [](PlaitWorker *base, PlaitKernel kernel,
                                          void *const *buffers, int64_t tasks) {
    auto &worker = static_cast<Worker &>(*base);
    worker.run.launch(worker.device, worker.seat, kernel, buffers, tasks);
  };
  static constexpr auto kCallRoutine = [](PlaitWorker *base, int64_t routine,
                                          void *const *buffers) {
    auto &worker = static_cast<Worker &>(*base);
    worker.run.callRoutine(worker.device, worker.seat, routine, buffers);
  };
  // Captured by value, all that a helper needs comes to it in one cache line.
  auto runTasks = [this, &device, &crew = seat.crew, kernel, buffers, memory = scratch.get(),
                   offsets = scratchOffsets.data(),
                   &control = control](int number, int64_t begin, int64_t end) {
    Worker worker{{memory + offsets[number], control.flag(), kParallelFor, kCallRoutine},
                  *this,
                  device,
                  {crew, number}};
    if (!control.mustEnd())
      kernel(buffers, begin, end, &worker);
  };
  if (tasks == 1)
    runTasks(seat.number, 0, 1);
  else
    seat.crew.parallelFor(seat.number, tasks, runTasks, program.seatsFor(tasks));
}

void Run::callRoutine(const Device &device, Seat seat, int64_t routine, void *const *buffers) {
  if (control.mustEnd())
    return;
  const BoundRoutine &bound = program.routines[routine];
  if (bound.isMark)
    return device.timer ? device.timer->mark(routine) : void();
  if (bound.isSeed) {
    std::memcpy(buffers[0], &*seed, sizeof *seed);
    return;
  }
  const std::string &location = plan.routines[routine].location;
  if (absl::Status status = bound.call(buffers, seat); !status.ok())
    fail(device, location.empty() ? plan.steps[device.step].location : location,
         within(plan.routines[routine].name, status));
  else if (bound.isCheck && &device == devices.data())
    checks.fetch_add(1, std::memory_order_relaxed);
}

/// Returns whether the run goes on. Some device must be unfinished.
bool Run::exchangeAssembledGroups(Seat seat) {
  const Device &first =
      *std::ranges::find_if(devices, [&](auto &device) { return !hasFinished(device); });
  size_t step = first.step;
  if (control.mustEnd()) {
    noteCancellation();
    return false;
  }
  if (std::ranges::all_of(devices, [&](auto &device) { return device.step == step; })) {
    for (Device &device : devices)
      device.runnable = true;
    exchange(step, seat);
    for (Device &device : devices)
      ++device.step;
    return true;
  }
  return exchangeAfterParting(seat);
}

/// The devices have parted ways at a switch, and wait at different steps.
bool Run::exchangeAfterParting(Seat seat) {
  std::set<size_t> steps;
  for (Device &device : devices)
    if ((device.runnable = !hasFinished(device)))
      steps.insert(device.step);
  std::optional<Wait> hopeless, anyWait;
  for (size_t step : steps) {
    for (Wait wait : holdBackIncompleteGroups(step)) {
      anyWait = anyWait.value_or(wait);
      if (!hopeless && hasFinished(*wait.absent))
        hopeless = wait;
    }
  }
  if (hopeless || std::ranges::none_of(devices, &Device::runnable)) {
    failToMeet(hopeless ? *hopeless : *anyWait);
    return false;
  }
  for (size_t step : steps)
    exchange(step, seat);
  for (Device &device : devices)
    device.step += device.runnable;
  return true;
}

/// Clears `runnable` on the devices at `step` whose group is not all there, and says for whom
/// they wait. A permute's pairs form chains, along which the waiting spreads.
std::vector<Run::Wait> Run::holdBackIncompleteGroups(size_t step) {
  std::vector<Wait> waits;
  auto isPresent = [&](int64_t number) { return takesPart(devices[number], step); };
  size_t before = 0;
  do {
    before = waits.size();
    for (const std::vector<int64_t> &group : collectiveAt(step).groups) {
      auto absent = std::ranges::find_if_not(group, isPresent);
      for (int64_t number : group) {
        if (absent != group.end() && isPresent(number)) {
          devices[number].runnable = false;
          waits.push_back({&devices[number], &devices[*absent]});
        }
      }
    }
  } while (waits.size() > before);
  return waits;
}

void Run::exchange(size_t step, Seat seat) {
  profiled(plan.steps[step], nullptr, [&] {
    program.exchanges[step]->run(seat, [&](int64_t number, const BufferRef &buffer) {
      return takesPart(devices[number], step) ? resolve(devices[number], buffer) : nullptr;
    });
  });
}

void Run::failToMeet(const Wait &wait) {
  const Device &absent = *wait.absent;
  std::string fate = "has finished without reaching it";
  if (!hasFinished(absent)) {
    const std::string &location = plan.steps[absent.step].location;
    fate = absl::StrCat("waits at another collective, the ",
                        runtime::nameOf(collectiveAt(absent.step).kind),
                        location.empty() ? "" : " at ", location);
  }
  size_t step = wait.waiting->step;
  fail(
      *wait.waiting, plan.steps[step].location,
      absl::FailedPreconditionError(absl::StrCat(runtime::nameOf(collectiveAt(step).kind),
                                                 " waits for ", nameOf(absent), ", which ", fate)));
}

} // namespace

int64_t execute(const Program &program, const Invocation &invocation, Seat seat,
                RunControl &control) {
  Run run(program, invocation, control);
  absl::Status status = run.allocateMemory(seat.crew.maxSeats());
  if (!status.ok())
    status = program.explainMemory(status);
  if (program.isSpread)
    status = run.runAcrossRanks(seat, status);
  else if (status.ok())
    run.runToEnd(seat);
  if (!status.ok())
    control.fail(status);
  return run.checksPassed();
}

} // namespace plait::runtime
