#include "runtime/threads/crew.h"

#include "plait/threads.h"

#include <unistd.h>

#include <algorithm>

namespace plait::runtime {
namespace {

/// One round of waiting for another thread's last batch. After a long wait it naps between looks,
/// which spares every batch the cost of announcing its end.
void waitBriefly(Spinner &spinner) {
  if (spinner.pause() > kSpinMicrosecondsInRun)
    usleep(50);
}

} // namespace

Crew::Crew(int maxThreads)
    : team(Team::instance()),
      seatLimit(maxThreads > 0 ? std::min(maxThreads, team.size()) : team.size()) {
  callerMailbox.close();
  team.countCaller(seatLimit > 1, +1);
}

Crew::~Crew() {
  resize(1);
  team.countCaller(seatLimit > 1, -1);
}

void Crew::resize(size_t seats) {
  for (; helpers.size() + 1 > seats; helpers.pop_back())
    team.dismiss(*helpers.back());
  while (helpers.size() + 1 < seats) {
    Helper *helper = team.enlist();
    if (!helper)
      return;
    helpers.push_back(helper);
    // A needless write would take the cache line from the helper that polls it.
    if (int seat = int(helpers.size()); helper->mailbox.seat != seat)
      helper->mailbox.seat = seat;
  }
}

void Crew::parallelFor(int seat, int64_t count, LoopBody body, int64_t seats) {
  if (count > 1 && seatLimit > 1 && !insideLoop)
    resize(std::min(seatLimit, team.fairShare()));
  auto threads = size_t(std::clamp<int64_t>(count, 0, int64_t(helpers.size()) + 1));
  if (threads <= 1) {
    if (count > 0)
      body(seat, 0, count);
    return;
  }
  void *shares = __builtin_alloca_with_align(threads * sizeof(Job::Share), 8 * kSharingDistance);
  Job job(count, body, {static_cast<Job::Share *>(shares), threads});
  if (insideLoop)
    runNested(job, seat, threads, std::min<size_t>(seats, helpers.size() + 1));
  else
    runOutermost(job, threads);
}

void Crew::runOutermost(Job &job, size_t threads) {
  insideLoop = true;
  for (size_t seat = 1; seat < threads; ++seat)
    mailboxOf(seat).offer(job);
  job.runUntilEmpty(0);

  // The items that others still hold may start loops of their own, so wait as a helper.
  callerMailbox.open();
  Spinner spinner;
  for (size_t seat = 1; seat < threads; ++seat) {
    while (!mailboxOf(seat).withdraw(job)) {
      if (callerMailbox.serve())
        spinner = {};
      else
        waitBriefly(spinner);
    }
  }
  callerMailbox.close();
  insideLoop = false;
}

void Crew::runNested(Job &job, int seat, size_t threads, size_t seats) {
  size_t joined = 1, victim = 0;
  do {
    for (size_t other = 0; other < seats && joined < threads; ++other)
      joined += mailboxOf(other).offer(job);
  } while (job.runBatch(seat, victim));

  Spinner spinner;
  for (size_t other = 0; other < seats && joined > 1; ++other)
    while (!mailboxOf(other).withdraw(job))
      waitBriefly(spinner);
}

void Seat::shareBytes(int64_t bytes, absl::FunctionRef<void(int64_t, int64_t)> work) const {
  constexpr int64_t kChunkBytes = 64 << 10;
  parallelFor((bytes + kChunkBytes - 1) / kChunkBytes, [&](int, int64_t first, int64_t last) {
    work(first * kChunkBytes, std::min(last * kChunkBytes, bytes));
  });
}

void parallelFor(int64_t count, absl::FunctionRef<void(int64_t)> body, int maxThreads) {
  Crew crew(count > 1 ? maxThreads : 1);
  std::atomic<int64_t> next = 0;
  crew.parallelFor(0, std::min<int64_t>(count, crew.maxSeats()), [&](int, int64_t, int64_t) {
    for (int64_t index; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      body(index);
  });
}

} // namespace plait::runtime

namespace plait {

int usableThreads() { return runtime::Team::instance().size(); }

} // namespace plait
