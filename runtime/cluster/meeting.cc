#include "runtime/cluster/meeting.h"

#include "runtime/hash.h"

#include "plait/cluster.h"
#include "plait/environment.h"
#include "runtime/cluster/collectives.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include <absl/strings/cord.h>
#include <pthread.h>

#include <cstring>
#include <map>
#include <numeric>

namespace plait::runtime {
namespace {

/// Marks the errors that every rank has.
constexpr char kSharedMark[] = "plait/shared";

std::atomic<bool> isForkedChild = false;
// Registered while the program loads, since MPI cannot even start in a forked child.
[[maybe_unused]] const int forkHandler =
    pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; });

/// An all-reduce of a few words, with one member on each rank.
class WordReduction {
public:
  WordReduction(const Network &network, Collective::Combiner combiner, size_t count)
      : schedule(scheduleFor(network, combiner, count)),
        scratch(schedule.scratchBytes() / sizeof(uint64_t)), own(count) {}

  void apply(std::span<uint64_t> words, Network &network, const Topic &topic, bool isPatient) {
    std::ranges::copy(words, own.begin());
    auto bytesOf = [](auto &list) { return reinterpret_cast<std::byte *>(list.data()); };
    network.start(0, schedule, {{bytesOf(scratch), bytesOf(own), bytesOf(words)}}, nullptr);
    network.finish(0, nullptr, topic.words, isPatient);
  }

private:
  static Schedule scheduleFor(const Network &network, Collective::Combiner combiner, size_t count) {
    const Ranks &ranks = Ranks::ofProcess();
    Collective all{.combiner = combiner,
                   .groups = {std::vector<int64_t>(ranks.count)},
                   .parts = {{.operandType = {DType::U64, {int64_t(count)}}}}};
    std::iota(all.groups[0].begin(), all.groups[0].end(), 0);
    return scheduleCollective(all, ranks.count, ranks, network.hostOfRank());
  }

  Schedule schedule;
  std::vector<uint64_t> scratch, own;
};

// A vote is a value above a rank. Of equal values, that of the first rank is the greatest.
constexpr int kRankBits = 21;
constexpr uint64_t kRankMask = (1 << kRankBits) - 1;

uint64_t vote(uint64_t value) { return value << kRankBits | (kRankMask - Ranks::ofProcess().own); }
int voterOf(uint64_t vote) { return int(kRankMask - (vote & kRankMask)); }

} // namespace

Topic::Topic(std::string words, std::string_view identity)
    : words(std::move(words)), key(fnv1a(identity)) {
  key ^= key >> 32;
}

struct Meeting::State {
  Network &network;
  /// By combiner and number of words.
  std::map<std::pair<Collective::Combiner, size_t>, WordReduction> reductions;
  std::mutex mutex;
  bool isLeaving = false, hasLeft = false;
};

Meeting::Meeting(State &state) : state(state), lock(state.mutex) {}

absl::StatusOr<Meeting> Meeting::open() {
  if (isForkedChild)
    return absl::FailedPreconditionError(
        "a forked child is no rank of the job, and cannot use a mesh that is spread over ranks; "
        "start it as a new process with PLAIT_NO_MPI=1");
  static const auto &state = *new auto([]() -> absl::StatusOr<State *> {
    PLAIT_ASSIGN_OR_RETURN(Network * network, Network::join(sayGoodbye));
    return new State{*network};
  }());
  PLAIT_RETURN_IF_ERROR(state.status());
  Meeting meeting(**state);
  if (meeting.state.hasLeft)
    return absl::FailedPreconditionError("MPI has ended in this process");
  return meeting;
}

// Ranks that still want something of this one get an error, until they are done as well.
void Meeting::sayGoodbye() {
  absl::StatusOr<Meeting> meeting = open();
  if (!meeting.ok())
    return;
  meeting->state.isLeaving = true;
  while (!meeting->agree(Topic("is exiting")).ok()) {
  }
  meeting->state.hasLeft = true;
}

Network &Meeting::network() const { return state.network; }

void Meeting::reduce(const Topic &topic, Collective::Combiner combiner,
                     std::span<uint64_t> words) const {
  state.reductions.try_emplace({combiner, words.size()}, state.network, combiner, words.size())
      .first->second.apply(words, state.network, topic, state.isLeaving);
}

absl::Status Meeting::agree(const Topic &topic, const absl::Status &outcome) const {
  std::array votes = {vote(topic.key), vote(~topic.key), vote(uint64_t(outcome.code()))};
  reduce(topic, Collective::Combiner::Max, votes);
  auto [high, low, failure] = votes;
  if (auto code = absl::StatusCode(failure >> kRankBits); code != absl::StatusCode::kOk) {
    std::string message = broadcast(topic, voterOf(failure), std::string(outcome.message()));
    return markShared({code, absl::StrCat(message, " (on rank ", voterOf(failure), ")")});
  }
  if (voterOf(high) == voterOf(low))
    return absl::OkStatus();
  auto [first, second] = std::minmax({voterOf(high), voterOf(low)});
  std::string firstWords = broadcast(topic, first, topic.words);
  return markShared(absl::FailedPreconditionError(absl::StrCat(
      "the ranks are out of step: rank ", first, " ", firstWords, ", but rank ", second, " ",
      broadcast(topic, second, topic.words),
      ". All ranks must run the same programs, and read the same arrays, in the same order")));
}

std::string Meeting::broadcast(const Topic &topic, int root, const std::string &text) const {
  std::array<uint64_t, 256> words = {};
  if (root == Ranks::ofProcess().own)
    std::memcpy(words.data(), text.data(), std::min(text.size(), sizeof words - 1));
  reduce(topic, Collective::Combiner::Max, words);
  return reinterpret_cast<const char *>(words.data());
}

void Meeting::run(const Topic &topic, const Schedule &schedule, std::span<std::byte *const> buffers,
                  const Seat *seat) const {
  state.network.start(0, schedule, buffers, seat);
  state.network.finish(0, seat, topic.words);
}

absl::Status agreeOn(const Topic &topic, const absl::Status &outcome) {
  if (Ranks::ofProcess().count == 1)
    return outcome;
  PLAIT_ASSIGN_OR_RETURN(Meeting meeting, Meeting::open());
  return meeting.agree(topic, outcome);
}

absl::StatusOr<std::string> wordOfFirstRank(const Topic &topic, const std::string &text) {
  if (Ranks::ofProcess().count == 1)
    return text;
  PLAIT_ASSIGN_OR_RETURN(Meeting meeting, Meeting::open());
  PLAIT_RETURN_IF_ERROR(meeting.agree(topic));
  return meeting.broadcast(topic, 0, text);
}

absl::Status markShared(absl::Status failure) {
  failure.SetPayload(kSharedMark, {});
  return failure;
}

absl::Status shareFailure(const absl::Status &failure) {
  return failure.ok() || failure.GetPayload(kSharedMark) ? failure
                                                         : agreeOn(Topic("has failed"), failure);
}

} // namespace plait::runtime

namespace plait {

int processIndex() { return runtime::Ranks::ofProcess().own; }
int processCount() { return runtime::Ranks::ofProcess().count; }

absl::Status barrier() {
  return runtime::agreeOn(runtime::Topic("is at a barrier"), checkEnvironment());
}

} // namespace plait
