#include "runtime/execution/program.h"

#include "plait/environment.h"
#include "plait/mesh.h"
#include "plait/threads.h"
#include "runtime/errors.h"
#include "runtime/execution/dynamic_shapes.h"
#include "runtime/memory/pages.h"
#include "runtime/memory/tiling.h"
#include "runtime/status_macros.h"

#include <algorithm>
#include <utility>

namespace plait::runtime {
namespace {

absl::Status checkIndex(const char *what, int64_t index, uint64_t limit) {
  if (uint64_t(index) >= limit)
    return invalid(what, " ", index, " is out of range: the limit is ", limit);
  return absl::OkStatus();
}

/// Checks that a step refers only to what the plan has.
struct StepChecker {
  const Plan &plan;

  absl::Status check(const BufferRef &buffer) const {
    switch (buffer.space) {
    case BufferRef::Space::Argument:
      return checkIndex("argument", buffer.position, plan.arguments.size());
    case BufferRef::Space::Result:
      return checkIndex("result", buffer.position, plan.results.size());
    // An empty buffer may lie at the very end.
    case BufferRef::Space::Arena:
      return checkIndex("arena offset", buffer.position, uint64_t(plan.arenaBytes) + 1);
    case BufferRef::Space::Constant:
      return checkIndex("constant offset", buffer.position, plan.constants.size() + 1);
    case BufferRef::Space::DeviceIndex:
      break;
    }
    return absl::OkStatus();
  }

  absl::Status check(const std::vector<BufferRef> &buffers) const {
    for (const BufferRef &buffer : buffers)
      PLAIT_RETURN_IF_ERROR(check(buffer));
    return absl::OkStatus();
  }

  absl::Status operator()(const Launch &launch) const {
    PLAIT_RETURN_IF_ERROR(checkIndex("kernel", launch.kernel, plan.kernels.size()));
    return check(launch.buffers);
  }

  absl::Status operator()(const Copy &copy) const { return check({copy.from, copy.to}); }

  absl::Status operator()(const CallRoutine &call) const {
    PLAIT_RETURN_IF_ERROR(checkIndex("routine", call.routine, plan.routines.size()));
    const Routine &routine = plan.routines[call.routine];
    if (size_t wanted = routine.operandTypes.size() + routine.resultTypes.size();
        call.buffers.size() != wanted)
      return invalid(routine.name, " needs ", wanted, " buffers, not ", call.buffers.size());
    return check(call.buffers);
  }

  absl::Status operator()(const Collective &collective) const {
    for (const Collective::Part &part : collective.parts)
      PLAIT_RETURN_IF_ERROR(check({part.from, part.to}));
    return Exchange::check(collective, plan.deviceCount);
  }

  absl::Status operator()(const Jump &jump) const {
    return checkIndex("target", jump.target, plan.steps.size() + 1);
  }

  absl::Status operator()(const Switch &choice) const {
    if (choice.targets.empty() ||
        (choice.selectorType != DType::Bool && choice.selectorType != DType::I32))
      return invalid("a switch needs a target, and a selector of type i1 or i32");
    for (int64_t target : choice.targets)
      PLAIT_RETURN_IF_ERROR((*this)(Jump{target}));
    return check(choice.selector);
  }
};

absl::Status checkPlan(const Plan &plan) {
  if (plan.deviceCount < 1 || plan.deviceCount > Mesh::kMaxDevices)
    return invalid("a plan needs 1 to ", Mesh::kMaxDevices, " devices, not ", plan.deviceCount);
  if (plan.arenaBytes < 0 || plan.scratchBytes < 0)
    return absl::ResourceExhaustedError("the program needs more memory than can be addressed");
  for (const std::vector<Port> *ports : {&plan.arguments, &plan.results}) {
    for (const Port &port : *ports) {
      PLAIT_RETURN_IF_ERROR(checkPlacement(port.type, port.placement));
      if (std::ssize(port.placement.tileOfDevice) != plan.deviceCount)
        return invalid("a plan for ", plan.deviceCount, " devices has a placement for ",
                       port.placement.tileOfDevice.size());
    }
  }
  for (size_t i = 0; i < plan.steps.size(); ++i)
    if (absl::Status status = std::visit(StepChecker{plan}, plan.steps[i].action); !status.ok())
      return within(plan.steps[i].location, within(absl::StrCat("step ", i), status));
  return checkDynamicPorts(plan);
}

/// Leaves the uses that no other one covers, of which there are few.
void pruneScratchUses(Plan &plan) {
  std::vector<ScratchUse> uses = std::exchange(plan.scratchUses, {});
  if (uses.empty())
    uses.push_back({plan.hasParallelKernels ? INT64_MAX : 1, plan.scratchBytes});
  std::ranges::sort(uses, std::greater(), &ScratchUse::bytes);
  for (const ScratchUse &use : uses)
    if (plan.scratchUses.empty() || use.tasks > plan.scratchUses.back().tasks)
      plan.scratchUses.push_back(use);
}

} // namespace

absl::StatusOr<Program> Program::prepare(Plan plan) {
  PLAIT_RETURN_IF_ERROR(checkEnvironment());
  PLAIT_RETURN_IF_ERROR(checkPlan(plan));
  Program program;
  pruneScratchUses(plan);
  Ranks ranks = plan.isLocal ? Ranks() : Ranks::ofProcess();
  program.devices = ranks.ownDevices(plan.deviceCount);
  program.isSpread = ranks.spread(plan.deviceCount);
  for (std::vector<Port> *ports : {&plan.arguments, &plan.results})
    for (Port &port : *ports)
      port.placement.isLocal = plan.isLocal && Ranks::ofProcess().spread(plan.deviceCount);
  program.arguments.assign(plan.arguments.begin(),
                           plan.arguments.end() - std::ssize(plan.dimensions));
  program.sharesWork = plan.hasParallelKernels || plan.deviceCount > 1;
  for (const Routine &routine : plan.routines) {
    PLAIT_ASSIGN_OR_RETURN(BoundRoutine bound, bindRoutine(routine));
    program.sharesWork |= bound.isParallel;
    program.routines.push_back(std::move(bound));
  }
  for (const Step &step : plan.steps) {
    const auto *collective = std::get_if<Collective>(&step.action);
    program.exchanges.push_back(
        collective ? std::make_unique<Exchange>(*collective, plan.deviceCount) : nullptr);
  }
  for (const Port &port : plan.results)
    program.results.push_back({std::make_shared<Port>(Port{port.type, port.placement}),
                               shardType(port.type, port.placement).byteSize()});
  PLAIT_ASSIGN_OR_RETURN(program.constants, allocate(std::ssize(plan.constants)));
  std::vector<std::byte> constants = std::exchange(plan.constants, {});
  moveBytes(constants, program.constants.get());
  program.plan = std::move(plan);
  return program;
}

int64_t Program::seatsFor(int64_t tasks) const {
  return std::clamp<int64_t>(tasks, 1, INT32_MAX) * devices.size();
}

int64_t Program::scratchBytesOf(int seat) const {
  for (const ScratchUse &use : plan.scratchUses)
    if (seat < seatsFor(use.tasks))
      return alignedBytes(use.bytes);
  return 0;
}

int64_t Program::peakBytes(int threads) const {
  int64_t total = 0;
  auto add = [&](int64_t bytes) { total += std::min(bytes, INT64_MAX - total); };
  int seats = threads > 0 ? std::min(threads, usableThreads()) : usableThreads();
  for (int seat = 0; seat < (sharesWork ? seats : 1); ++seat)
    add(scratchBytesOf(seat));
  total /= std::max<int64_t>(devices.size(), 1);
  add(plan.arenaBytes);
  for (const std::vector<Port> *ports : {&plan.arguments, &plan.results})
    for (const Port &port : *ports)
      add(shardType(port.type, port.placement).byteSize());
  return total;
}

absl::Status Program::explainMemory(const absl::Status &failure) const {
  int64_t largest = 0;
  std::string culprit;
  for (const Step &step : plan.steps) {
    for (const BufferRef &buffer : buffersOf(step)) {
      if (buffer.bytes > largest && buffer.space != BufferRef::Space::Argument &&
          !step.location.empty()) {
        largest = buffer.bytes;
        culprit = step.location;
      }
    }
  }
  std::string needs = absl::StrCat(
      "the program needs ", describeBytes(double(peakBytes())), " on ",
      plan.deviceCount == 1 ? "device 0" : absl::StrCat("each of ", plan.deviceCount, " devices"),
      largest ? ", " + describeBytes(double(largest)) + " of it for this op" : "");
  return within(culprit, within(needs, failure));
}

} // namespace plait::runtime
