#include "runtime/cluster/lockstep.h"

#include "runtime/cluster/collectives.h"
#include "runtime/cluster/replicas.h"
#include "runtime/errors.h"
#include "runtime/memory/sharded_storage.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>

namespace plait::runtime {
namespace {

bool mayOverlap(const BufferRef &a, const BufferRef &b) {
  if (a.space != b.space || a.space == BufferRef::Space::Result)
    return a.space == b.space && a.position == b.position;
  auto reaches = [](const BufferRef &from, const BufferRef &to) {
    return from.bytes < 0 || to.position - from.position < from.bytes;
  };
  // Nothing writes to the other spaces.
  return a.space == BufferRef::Space::Arena && reaches(a, b) && reaches(b, a);
}

/// What all ranks must have in common. It leaves out kernels and buffers, which suit each one's
/// CPU.
std::string identityOf(const Collective &collective) {
  std::string text = absl::StrCat(int(collective.kind), " ", int(collective.combiner), " ",
                                  collective.splitDim, " ", collective.joinDim);
  for (const std::vector<int64_t> &group : collective.groups)
    absl::StrAppend(&text, "{", absl::StrJoin(group, ","), "}");
  for (const Collective::Part &part : collective.parts)
    absl::StrAppend(&text, part.operandType.toString(), ";");
  return text;
}

Topic startOf(const Plan &plan) {
  std::string text = absl::StrCat(plan.fingerprint, " ", plan.deviceCount), place;
  for (const std::vector<Port> *ports : {&plan.arguments, &plan.results})
    for (const Port &port : *ports)
      absl::StrAppend(&text, port.type.toString(), absl::StrJoin(port.placement.tileOfDevice, ","));
  for (const Step &step : plan.steps) {
    if (const auto *collective = std::get_if<Collective>(&step.action))
      text += identityOf(*collective);
    place = step.location.empty() ? place : " (" + step.location + ")";
  }
  Topic topic("", text);
  topic.words = absl::StrFormat("starts the program %08x%s", uint32_t(topic.key), place);
  return topic;
}

} // namespace

Window windowOf(const Plan &plan, size_t step) {
  const auto &parts = std::get<Collective>(plan.steps[step].action).parts;
  Window window{step + 1};
  // The lane is soon needed again, so looking past many other collectives would gain little.
  for (int others = 0; window.end < plan.steps.size(); ++window.end) {
    const auto &action = plan.steps[window.end].action;
    if (std::holds_alternative<Jump>(action) || std::holds_alternative<Switch>(action) ||
        (std::holds_alternative<Collective>(action) && ++others > 4 * Network::kLanes))
      break;
    std::vector<BufferRef> buffers = buffersOf(plan.steps[window.end]);
    auto touches = [&](BufferRef Collective::Part::*side) {
      return std::ranges::any_of(parts, [&](const Collective::Part &part) {
        return std::ranges::any_of(buffers, std::bind_front(mayOverlap, part.*side));
      });
    };
    if (touches(&Collective::Part::to))
      break;
    window.losesOperands |= touches(&Collective::Part::from);
  }
  return window;
}

Itinerary::Itinerary(const Plan &plan, std::span<const int> hostOfRank) : start(startOf(plan)) {
  const Ranks &ranks = Ranks::ofProcess();
  for (size_t i = 0; i < plan.arguments.size(); ++i)
    if (isReplicatedOverRanks(plan.arguments[i].placement))
      replicatedArguments.push_back(i);
  int crossings = 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const auto *collective = std::get_if<Collective>(&plan.steps[i].action);
    if (!collective)
      continue;
    const std::string &location = plan.steps[i].location;
    Window window = windowOf(plan, i);
    Stop stop{
        Topic(absl::StrCat("has device ", ranks.ownDevices(plan.deviceCount).first, " at the ",
                           nameOf(collective->kind), location.empty() ? "" : " at ", location),
              absl::StrCat("collective ", stops.size())),
        std::nullopt, window.end};
    if (crossesRanks(*collective, plan.deviceCount, ranks)) {
      stop.schedule = scheduleCollective(*collective, plan.deviceCount, ranks, hostOfRank,
                                         window.losesOperands);
      scratchBytes = std::max(scratchBytes, stop.schedule->scratchBytes());
      ++crossings;
    }
    stops.emplace(i, std::move(stop));
  }
  lanes = std::clamp(crossings, 1, Network::kLanes);
}

absl::Status Lockstep::begin(absl::Status readiness, std::span<const DeviceArray> arguments,
                             std::span<const DeviceArray> results) {
  absl::StatusOr<Block> memory = allocate(alignedBytes(itinerary.scratchBytes, itinerary.lanes));
  readiness.Update(within("buffers for messages", memory.status()));
  if (memory.ok())
    scratch = *std::move(memory);
  PLAIT_RETURN_IF_ERROR(meeting.agree(itinerary.start, readiness));
  std::vector<const DeviceArray *> replicated;
  for (size_t i : itinerary.replicatedArguments)
    replicated.push_back(&arguments[i]);
  PLAIT_RETURN_IF_ERROR(
      compareReplicas(meeting, itinerary.start, replicated, "an input of the program"));
  for (const DeviceArray &result : results)
    result.storage().replicasAgree = true;
  return absl::OkStatus();
}

std::optional<size_t> Lockstep::certainStop(size_t step) const {
  // Jumps may form a cycle.
  for (size_t left = plan.steps.size(); left > 0 && step < plan.steps.size(); --left) {
    const auto &action = plan.steps[step].action;
    if (std::holds_alternative<Collective>(action))
      return step;
    if (std::holds_alternative<Switch>(action))
      break;
    const auto *jump = std::get_if<Jump>(&action);
    step = jump ? jump->target : step + 1;
  }
  return std::nullopt;
}

absl::Status Lockstep::agreeAt(size_t step, const absl::Status &outcome) const {
  static const Topic &end = *new Topic("has finished the run");
  auto stop = itinerary.stops.find(step);
  return meeting.agree(stop == itinerary.stops.end() ? end : stop->second.topic, outcome);
}

bool Lockstep::start(size_t step, Resolver resolve) {
  const Itinerary::Stop &stop = itinerary.stops.at(step);
  if (!stop.schedule)
    return false;
  int lane = std::exchange(nextLane, (nextLane + 1) % itinerary.lanes);
  finish(lane);
  absl::InlinedVector<std::byte *, 32> buffers = {scratch.get() + lane * itinerary.scratchBytes};
  DeviceRange own = Ranks::ofProcess().ownDevices(plan.deviceCount);
  for (const Collective::Part &part : std::get<Collective>(plan.steps[step].action).parts)
    for (int64_t device = own.first; device < own.end; ++device)
      buffers.insert(buffers.end(), {resolve(device, part.from), resolve(device, part.to)});
  meeting.network().start(lane, *stop.schedule, buffers, &seat, stop.dueAt > step + 1);
  underWay[lane] = &stop;
  return true;
}

size_t Lockstep::horizon() const {
  size_t step = kNowhere;
  for (const Itinerary::Stop *stop : underWay)
    step = stop ? std::min(step, stop->dueAt) : step;
  return step;
}

void Lockstep::finishBefore(size_t step) {
  for (int lane = 0; lane < Network::kLanes; ++lane)
    if (underWay[lane] && underWay[lane]->dueAt <= step)
      finish(lane);
}

void Lockstep::finish(int lane) {
  if (const Itinerary::Stop *stop = std::exchange(underWay[lane], nullptr))
    meeting.network().finish(lane, &seat, stop->topic.words);
}

} // namespace plait::runtime
