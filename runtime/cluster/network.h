// Runs schedules over MPI, and ends the job when a rank stalls.
#ifndef PLAIT_RUNTIME_CLUSTER_NETWORK_H
#define PLAIT_RUNTIME_CLUSTER_NETWORK_H

#include "runtime/cluster/open_mpi.h"
#include "runtime/cluster/schedule.h"
#include "runtime/ranks.h"

#include <array>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace plait::runtime {

/// Each lane carries one schedule at a time. All ranks must give a lane the same ones in the same
/// order, and one thread at a time may do so.
///
/// MPI moves data only while it is called. A thread that waits calls it, so that nothing is handed
/// over on the way; at other times a background thread does. They never call it at once.
class Network {
public:
  static constexpr int kLanes = 2;

  /// Starts MPI, unless the program has, and waits for the other ranks to do so. `beforeLeaving`
  /// is called when MPI is about to end, which is at a successful exit at the latest.
  static absl::StatusOr<Network *> join(void (*beforeLeaving)());

  /// Equal numbers mean the same machine.
  const std::vector<int> &hostOfRank() const { return hosts; }

  /// Does the tasks of round 0, and sends its messages. The rest happens by the end of finish(),
  /// and sooner if `inBackground`. `schedule` and the buffers must last until then.
  void start(int lane, const Schedule &schedule, std::span<std::byte *const> buffers,
             const Seat *seat, bool inBackground = false);

  /// Waits for the lane. If no message comes or goes for PLAIT_RANK_TIMEOUT seconds, this names the
  /// ranks at fault and ends the job. With `isPatient`, only a rank that is dead to MPI is at
  /// fault.
  void finish(int lane, const Seat *seat, const std::string &doing, bool isPatient = false);

private:
  struct Lane {
    const Schedule *schedule = nullptr; ///< Null when there is nothing left to do.
    std::vector<std::byte *> buffers;
    size_t nextRound = 0;
    std::vector<OpenMpi::Request> requests;
    std::vector<int> peers, completed;
    int outstanding = 0;
  };
  enum Signal : int32_t { kRollCall, kWorking, kWaiting, kSignalCount };

  explicit Network(const OpenMpi &mpi);
  void findHosts();
  void serveInBackground();
  void leave();

  void beginRounds(Lane &lane, const Seat *seat);
  /// Returns whether any message completed.
  bool poll(const Seat *seat);
  bool isBusy() const;

  void signal(int peer, Signal kind);
  /// Answers roll calls with `state`, and notes the answers to this rank's.
  void readSignals(Signal state);
  void callRoll();
  /// Empty if nobody is at fault.
  std::string blame(const Lane &lane, bool isPatient) const;

  const OpenMpi mpi;
  const Ranks &ranks = Ranks::ofProcess();
  OpenMpi::Communicator communicator = nullptr;
  std::vector<int> hosts;
  void (*beforeLeaving)() = nullptr;

  /// Guards MPI, and all that follows.
  std::mutex mutex;
  std::condition_variable wakeUp;
  std::array<Lane, kLanes> lanes;
  /// The sender's rank and the kind, for each kind. They are sent from here.
  std::array<std::array<int32_t, 2>, kSignalCount> signals;
  /// What each rank said at the last roll call. kRollCall stands for nothing.
  std::vector<Signal> answers;
  bool hasLeft = false;
};

} // namespace plait::runtime

#endif
