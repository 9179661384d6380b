#include "runtime/cluster/network.h"

#include "runtime/environment.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <thread>

namespace plait::runtime {
namespace {

using namespace std::chrono_literals;

/// A lane's tag is its number.
constexpr int kSignalTag = Network::kLanes;
/// Longer messages go in pieces, so that a slow one can be told from a stalled one.
constexpr int64_t kMaxMessageBytes = 4 << 20;

// Guesses. A socket's buffer takes longer than kBusyInterval to drain at 100 Gbit/s.
constexpr auto kBusyInterval = 200us;
constexpr auto kIdleInterval = 500ms;
constexpr auto kTimeToAnswer = 2s;
/// After so long without news, a waiting thread naps between looks.
constexpr auto kSpinTime = 50ms;

std::chrono::seconds timeLimit() {
  static const std::chrono::seconds limit(Settings::read().rankTimeoutSeconds);
  return limit;
}

/// mpirun ends the other ranks once one has failed.
[[noreturn]] void endJob(const std::string &doing, const std::string &cause) {
  std::fprintf(stderr,
               "plait: rank %d %s, and has waited for %ld s: %s. Ending the job; "
               "PLAIT_RANK_TIMEOUT sets this limit in seconds\n",
               Ranks::ofProcess().own, doing.c_str(), long(timeLimit().count()), cause.c_str());
  _exit(1);
}

/// Ends the job unless the returned thread is destroyed in time. For MPI's calls that block.
std::jthread watchOver(const char *doing) {
  return std::jthread([doing](const std::stop_token &stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, timeLimit(), [] { return false; });
    if (!stop.stop_requested())
      endJob(doing, "another rank has not come this far");
  });
}

std::string listRanks(const std::set<int> &ranks) {
  constexpr size_t kMostListed = 8;
  size_t listed = std::min(ranks.size(), kMostListed);
  return absl::StrCat(ranks.size() == 1 ? "rank " : "ranks ",
                      absl::StrJoin(ranks.begin(), std::next(ranks.begin(), long(listed)), ", "),
                      listed < ranks.size() ? absl::StrCat("... (", ranks.size(), " in all)") : "");
}

constexpr char kRemedy[] = "Start the job with the mpirun that belongs to Open MPI's library, or "
                           "set PLAIT_NO_MPI=1 to have each process work alone";

/// A library that cannot talk to the launcher makes each process a job of its own, without a word.
absl::Status confirmRanks(const OpenMpi &mpi, const Launcher &launcher) {
  int own = 0, count = 0;
  mpi.commRank(mpi.world, &own);
  mpi.commSize(mpi.world, &count);
  if (own == launcher.ranks.own && count == launcher.ranks.count)
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      launcher.name, " started this process as rank ", launcher.ranks.own, " of ",
      launcher.ranks.count, ", but to MPI it is rank ", own, " of ", count, ". ", kRemedy));
}

} // namespace

Network::Network(const OpenMpi &mpi) : mpi(mpi) {
  for (int32_t kind = 0; kind < kSignalCount; ++kind)
    signals[kind] = {ranks.own, kind};
}

absl::StatusOr<Network *> Network::join(void (*beforeLeaving)()) {
  const Launcher &launcher = Launcher::ofProcess();
  if (!launcher.servesOpenMpi)
    return absl::FailedPreconditionError(absl::StrCat(
        "this process is rank ", launcher.ranks.own, " of ", launcher.ranks.count, " under ",
        launcher.name, ", where Plait cannot reach the other ranks. ", kRemedy));
  PLAIT_ASSIGN_OR_RETURN(OpenMpi mpi, OpenMpi::load());
  std::jthread watch = watchOver("starts MPI");
  int wasStarted = 0, hasEnded = 0, threading = 0;
  mpi.initialized(&wasStarted);
  mpi.finalized(&hasEnded);
  if (hasEnded)
    return absl::FailedPreconditionError("the program has already called MPI_Finalize");
  if (wasStarted)
    mpi.queryThread(&threading);
  else
    mpi.initThread(nullptr, nullptr, OpenMpi::kThreadMultiple, &threading);
  if (threading < (wasStarted ? OpenMpi::kThreadMultiple : OpenMpi::kThreadSerialized))
    return absl::FailedPreconditionError(
        "Plait calls MPI from a thread of its own, so MPI must be started by MPI_Init_thread with "
        "MPI_THREAD_MULTIPLE");
  if (absl::Status status = confirmRanks(mpi, launcher); !status.ok()) {
    if (!wasStarted)
      mpi.finalize();
    return status;
  }

  static Network *network = new Network(mpi); // Its thread outlives main.
  network->beforeLeaving = beforeLeaving;
  mpi.commDup(mpi.world, &network->communicator);
  network->findHosts();
  std::thread([] { network->serveInBackground(); }).detach();

  // MPI_Finalize, whoever calls it, first deletes the attributes of MPI_COMM_SELF.
  int key = 0;
  mpi.commCreateKeyval([](auto, int, void *, void *, void *, int *keep) { return *keep = 0; },
                       [](auto, int, void *, void *) { return network->leave(), 0; }, &key,
                       nullptr);
  mpi.commSetAttr(mpi.self, key, nullptr);
  // A rank that fails does not wait for the others, so that mpirun ends them at once.
  static pid_t owner = getpid();
  auto finalize = [](int status, void *) {
    if (status == 0 && getpid() == owner && !network->hasLeft) {
      network->leave();
      std::jthread watch = watchOver("ends MPI");
      network->mpi.finalize();
    }
  };
  if (!wasStarted)
    on_exit(finalize, nullptr);
  return network;
}

void Network::findHosts() {
  using Name = std::array<char, HOST_NAME_MAX + 1>;
  Name own = {};
  gethostname(own.data(), own.size());
  std::vector<Name> names(ranks.count);
  mpi.allgather(&own, sizeof own, mpi.byte, names.data(), sizeof own, mpi.byte, communicator);
  std::map<Name, int> numbers;
  for (const Name &name : names)
    hosts.push_back(numbers.emplace(name, numbers.size()).first->second);
}

void Network::leave() {
  if (hasLeft)
    return;
  beforeLeaving();
  std::lock_guard lock(mutex);
  hasLeft = true;
}

void Network::serveInBackground() {
  pthread_setname_np(pthread_self(), "plait-network");
  for (std::unique_lock lock(mutex); !hasLeft;) {
    while (poll(nullptr)) {
    }
    readSignals(kWorking);
    wakeUp.wait_for(lock, isBusy() ? kBusyInterval : kIdleInterval);
  }
}

bool Network::isBusy() const { return std::ranges::any_of(lanes, &Lane::schedule); }

void Network::start(int number, const Schedule &schedule, std::span<std::byte *const> buffers,
                    const Seat *seat, bool inBackground) {
  std::lock_guard lock(mutex);
  Lane &lane = lanes[number];
  lane.schedule = &schedule;
  lane.buffers.assign(buffers.begin(), buffers.end());
  lane.nextRound = 0;
  beginRounds(lane, seat);
  if (inBackground)
    wakeUp.notify_one();
}

/// Goes on until a round has messages to wait for, or none is left.
void Network::beginRounds(Lane &lane, const Seat *seat) {
  int tag = int(&lane - lanes.data());
  auto post = [&](const std::vector<Schedule::Message> &messages, auto call) {
    for (const Schedule::Message &message : messages) {
      for (int64_t done = 0; done < message.bytes; done += kMaxMessageBytes) {
        call(message.place.in(lane.buffers) + done,
             int(std::min(message.bytes - done, kMaxMessageBytes)), mpi.byte, message.peer, tag,
             communicator, &lane.requests.emplace_back());
        lane.peers.push_back(message.peer);
      }
    }
  };
  lane.requests.clear();
  lane.peers.clear();
  while (lane.requests.empty() && lane.nextRound < lane.schedule->rounds().size()) {
    const Schedule::Round &round = lane.schedule->rounds()[lane.nextRound++];
    round.work(lane.buffers, seat);
    post(round.receives, mpi.irecv);
    post(round.sends, mpi.isend);
  }
  lane.outstanding = int(lane.requests.size());
  lane.completed.resize(lane.requests.size());
  if (lane.outstanding == 0)
    lane.schedule = nullptr;
}

bool Network::poll(const Seat *seat) {
  bool hasMoved = false;
  for (Lane &lane : lanes) {
    if (!lane.schedule)
      continue;
    int completed = 0;
    mpi.testsome(int(lane.requests.size()), lane.requests.data(), &completed, lane.completed.data(),
                 nullptr);
    hasMoved |= completed > 0;
    if ((lane.outstanding -= completed) == 0)
      beginRounds(lane, seat);
  }
  return hasMoved;
}

void Network::finish(int number, const Seat *seat, const std::string &doing, bool isPatient) {
  std::lock_guard lock(mutex);
  const Lane &lane = lanes[number];
  Spinner spinner;
  // Counted from the roll call itself, which comes late if this process was not running.
  for (std::optional<std::chrono::microseconds> answersDue; lane.schedule;) {
    if (poll(seat)) {
      spinner = {};
      answersDue.reset();
      continue;
    }
    std::chrono::microseconds waited(spinner.pause());
    if (waited < kSpinTime)
      continue;
    readSignals(kWaiting);
    std::this_thread::sleep_for(kBusyInterval);
    if (waited > timeLimit() && !answersDue) {
      callRoll();
      answersDue = waited + kTimeToAnswer;
    }
    if (answersDue && waited > *answersDue) {
      if (std::string cause = blame(lane, isPatient); !cause.empty())
        endJob(doing, cause);
      spinner = {};
      answersDue.reset();
    }
  }
}

void Network::signal(int peer, Signal kind) {
  OpenMpi::Request request = nullptr;
  mpi.isend(&signals[kind], sizeof signals[kind], mpi.byte, peer, kSignalTag, communicator,
            &request);
  mpi.requestFree(&request);
}

void Network::readSignals(Signal state) {
  // The first probe that finds nothing is the one that lets MPI read the network.
  for (int misses = 0; misses < 4;) {
    int isThere = 0;
    mpi.iprobe(OpenMpi::kAnySource, kSignalTag, communicator, &isThere, nullptr);
    if (!isThere) {
      ++misses;
      continue;
    }
    std::array<int32_t, 2> message = {};
    mpi.recv(&message, sizeof message, mpi.byte, OpenMpi::kAnySource, kSignalTag, communicator,
             nullptr);
    if (auto [sender, kind] = message; kind == kRollCall)
      signal(sender, state);
    else
      answers[sender] = Signal(kind);
  }
}

// The rank that this one waits for may itself be waiting, so all are asked.
void Network::callRoll() {
  answers.assign(ranks.count, kRollCall);
  answers[ranks.own] = kWaiting;
  for (int peer = 0; peer < ranks.count; ++peer)
    if (peer != ranks.own)
      signal(peer, kRollCall);
}

std::string Network::blame(const Lane &lane, bool isPatient) const {
  std::array<std::set<int>, kSignalCount> byAnswer;
  for (int rank = 0; rank < ranks.count; ++rank)
    byAnswer[answers[rank]].insert(rank);
  if (!byAnswer[kRollCall].empty())
    return "there is no sign of life from " + listRanks(byAnswer[kRollCall]);
  if (!byAnswer[kWorking].empty())
    return isPatient ? "" : "something else still occupies " + listRanks(byAnswer[kWorking]);
  std::set<int> awaited;
  for (size_t i = 0; i < lane.requests.size(); ++i)
    if (lane.requests[i] != mpi.noRequest)
      awaited.insert(lane.peers[i]);
  return "all ranks are waiting, this one for " + listRanks(awaited);
}

} // namespace plait::runtime
