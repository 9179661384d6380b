// What all ranks do together: they first check that they are doing the same, and they share any
// failure, so that every rank returns an error and the next operation finds them in step.
#ifndef PLAIT_RUNTIME_CLUSTER_MEETING_H
#define PLAIT_RUNTIME_CLUSTER_MEETING_H

#include "runtime/cluster/network.h"

namespace plait::runtime {

/// What a rank is doing, or how far it has come.
struct Topic {
  /// `words`, such as "starts a run", are for messages. Ranks compare `identity`, or else those.
  explicit Topic(std::string words) : Topic(words, words) {}
  Topic(std::string words, std::string_view identity);

  std::string words;
  uint64_t key;
};

/// While it lives, the calling thread has the network to itself. There must be several ranks.
class Meeting {
public:
  /// The first one starts MPI.
  static absl::StatusOr<Meeting> open();

  Network &network() const;

  /// Fails on every rank if `outcome` is an error on any, or else if their topics differ.
  absl::Status agree(const Topic &topic, const absl::Status &outcome = {}) const;
  /// Combines each of `words` over all ranks, in place. The ranks must have agreed.
  void reduce(const Topic &topic, Collective::Combiner combiner, std::span<uint64_t> words) const;
  /// What rank `root` gives as `text`, cut to 2 KiB. The ranks must have agreed.
  std::string broadcast(const Topic &topic, int root, const std::string &text) const;
  /// Runs `schedule`, and waits for it. The ranks must have agreed.
  void run(const Topic &topic, const Schedule &schedule, std::span<std::byte *const> buffers,
           const Seat *seat = nullptr) const;

private:
  struct State;
  explicit Meeting(State &state);
  static void sayGoodbye();

  State &state;
  std::unique_lock<std::mutex> lock;
};

/// Meeting::agree in a meeting of its own. With one rank, it returns `outcome`.
absl::Status agreeOn(const Topic &topic, const absl::Status &outcome = {});

/// What rank 0 gives as `text`, after agreeing on `topic`.
absl::StatusOr<std::string> wordOfFirstRank(const Topic &topic, const std::string &text);

/// Notes that every rank has `failure`, so that shareFailure leaves it alone.
absl::Status markShared(absl::Status failure);

/// For an error that keeps this rank from a meeting: gives it to the ranks that wait there, unless
/// it came out of a meeting. Returns it.
absl::Status shareFailure(const absl::Status &failure);

} // namespace plait::runtime

#endif
