// The threads that work on one run: its caller, and the helpers lent to it.
#ifndef PLAIT_RUNTIME_THREADS_CREW_H
#define PLAIT_RUNTIME_THREADS_CREW_H

#include "runtime/threads/float_mode.h"
#include "runtime/threads/team.h"

#include <absl/container/inlined_vector.h>

namespace plait::runtime {

/// Seat 0 is the thread that made the crew. Concurrent crews share the team's helpers evenly, and
/// adjust before each outermost loop, so that no more threads are busy than there are cores.
/// All its threads are in the default floating-point mode for as long as it lives.
class Crew {
public:
  /// `maxThreads` counts the caller; 0 means no cap.
  explicit Crew(int maxThreads);
  ~Crew();

  /// Every seat's number is below this.
  int maxSeats() const { return seatLimit; }

  /// Runs the items [0, count) and waits for them. `seat` is that of the calling thread. A body
  /// may start a loop of its own, which threads join as they fall idle. An outermost loop
  /// uses only the first `count` seats, and a nested one is joined only by the first `seats`.
  void parallelFor(int seat, int64_t count, LoopBody body, int64_t seats = INT64_MAX);

private:
  void resize(size_t seats);
  void runOutermost(Job &job, size_t threads);
  void runNested(Job &job, int seat, size_t threads, size_t seats);
  Mailbox &mailboxOf(size_t seat) { return seat == 0 ? callerMailbox : helpers[seat - 1]->mailbox; }

  Mailbox callerMailbox;
  DefaultFloatMode floatMode;
  Team &team;
  const int seatLimit;
  absl::InlinedVector<Helper *, 64> helpers;
  bool insideLoop = false;
};

/// A LoopBody's way to start a loop of its own.
struct Seat {
  Crew &crew;
  int number;

  void parallelFor(int64_t count, LoopBody body) const { crew.parallelFor(number, count, body); }
  /// Gives `work` ranges of [0, bytes) that hold whole elements of any type.
  void shareBytes(int64_t bytes, absl::FunctionRef<void(int64_t begin, int64_t end)> work) const;
};

/// Calls `body` for each of [0, count) and waits. The caller takes part, with at most `maxThreads`
/// threads in all (0 for no cap). Indices are handed out one by one in rising order, which suits
/// long tasks of unequal length. `body` must not throw. Calls may nest.
void parallelFor(int64_t count, absl::FunctionRef<void(int64_t)> body, int maxThreads = 0);

} // namespace plait::runtime

#endif
