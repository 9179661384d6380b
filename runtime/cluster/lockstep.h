// The part of a run that crosses ranks.
//
// Every rank goes through the same collectives in the same order. After a branch and at the end,
// the ranks agree on where they are. A rank that has failed takes part in the collectives up to
// there without computing, and then tells the others, so no message is ever left in the network.
#ifndef PLAIT_RUNTIME_CLUSTER_LOCKSTEP_H
#define PLAIT_RUNTIME_CLUSTER_LOCKSTEP_H

#include "plait/device_array.h"
#include "runtime/cluster/meeting.h"
#include "runtime/memory/block.h"
#include "runtime/steps.h"

#include <map>

namespace plait::runtime {

/// How long a collective can be under way while the steps after it run.
struct Window {
  /// The first later step that must wait for it.
  size_t end;
  /// Whether a step before that may overwrite an operand.
  bool losesOperands = false;
};

Window windowOf(const Plan &plan, size_t step);

/// What a rank works out once for a plan.
struct Itinerary {
  struct Stop {
    Topic topic;
    /// None if every group lies within a rank.
    std::optional<Schedule> schedule;
    size_t dueAt;
  };

  Itinerary(const Plan &plan, std::span<const int> hostOfRank);

  Topic start;
  /// The arguments of which several ranks hold the same part.
  std::vector<size_t> replicatedArguments;
  /// The collectives, by step.
  std::map<size_t, Stop> stops;
  int64_t scratchBytes = 0;
  int lanes = 1;
};

class Lockstep {
public:
  static constexpr size_t kNowhere = SIZE_MAX;

  Lockstep(const Plan &plan, const Itinerary &itinerary, const Meeting &meeting, Seat seat)
      : plan(plan), itinerary(itinerary), meeting(meeting), seat(seat) {}

  /// Checks that all ranks start this program, that they are ready to, and that the replicas of its
  /// arguments are equal. Those of the results then will be.
  absl::Status begin(absl::Status readiness, std::span<const DeviceArray> arguments,
                     std::span<const DeviceArray> results);

  /// The collective that every device must come to from `step`, unless a branch or the end is
  /// first.
  std::optional<size_t> certainStop(size_t step) const;
  /// Checks that all ranks are at this collective, or at the end, and that none has failed.
  absl::Status agreeAt(size_t step, const absl::Status &outcome) const;

  /// Starts the collective at `step`, or returns false if it stays within ranks.
  bool start(size_t step, Resolver resolve);
  /// The first step that must wait for a collective under way, or kNowhere.
  size_t horizon() const;
  /// Waits for the collectives that `step` needs: for all, if it is kNowhere.
  void finishBefore(size_t step);

private:
  void finish(int lane);

  const Plan &plan;
  const Itinerary &itinerary;
  const Meeting &meeting;
  Seat seat;
  Block scratch;
  std::array<const Itinerary::Stop *, Network::kLanes> underWay = {};
  int nextLane = 0;
};

} // namespace plait::runtime

#endif
