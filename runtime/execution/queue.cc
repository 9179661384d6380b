#include "runtime/execution/queue.h"

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

namespace plait::runtime {
namespace {

/// How long a thread outlives its work, so that a loop of steps does not start one for each.
constexpr std::chrono::milliseconds kLinger{100};

/// All the queues of the process. Never destroyed. A forked child gets a new one.
class Scheduler {
public:
  static Scheduler &instance() {
    // Registered this late, the exit handler runs before the destructors of what tasks may use.
    [[maybe_unused]] static bool hasHandlers = [] {
      pthread_atfork(nullptr, nullptr, [] { current = nullptr; });
      return std::atexit([] { instance().cancelAndWait(); }) == 0;
    }();
    Scheduler *scheduler = current.load();
    if (scheduler)
      return *scheduler;
    auto fresh = std::make_unique<Scheduler>();
    return current.compare_exchange_strong(scheduler, fresh.get()) ? *fresh.release() : *scheduler;
  }

  absl::Status push(const void *owner, Task task, std::shared_ptr<Completion> completion) {
    std::unique_lock lock(mutex);
    changed.wait(lock,
                 [&] { return !queues.contains(owner) || queues[owner].size() < kMaxQueuedTasks; });
    if (exiting.stop_requested())
      return absl::CancelledError("the process is exiting");
    if (!queues.contains(owner)) {
      try {
        std::thread([this, owner] { serve(owner); }).detach();
      } catch (const std::system_error &error) {
        return absl::ResourceExhaustedError(std::string("cannot start a thread: ") + error.what());
      }
    }
    queues[owner].push_back({std::move(task), std::move(completion)});
    changed.notify_all();
    return absl::OkStatus();
  }

  Event last(const void *owner) {
    std::lock_guard lock(mutex);
    auto found = queues.find(owner);
    return found == queues.end() || found->second.empty() ? Event()
                                                          : Event(found->second.back().completion);
  }

private:
  struct Entry {
    Task task;
    std::shared_ptr<Completion> completion;
  };

  void serve(const void *owner);

  void cancelAndWait() {
    exiting.request_stop();
    std::unique_lock lock(mutex);
    changed.notify_all();
    changed.wait(lock, [&] { return queues.empty(); });
  }

  static inline std::atomic<Scheduler *> current = nullptr;

  std::mutex mutex;
  std::condition_variable changed;
  /// A queue is listed while it has a thread. Its front is the running task.
  std::map<const void *, std::deque<Entry>> queues;
  std::stop_source exiting;
};

} // namespace

class Completion {
public:
  void fulfil(absl::Status status) {
    outcome = std::move(status);
    std::lock_guard lock(mutex);
    done = true;
    fulfilled.notify_all();
  }

  bool waitFor(std::chrono::microseconds limit) {
    if (done || isOrphaned())
      return true;
    // In nanoseconds, a longer one would overflow.
    limit = std::min<std::chrono::microseconds>(limit, std::chrono::years(100));
    std::unique_lock lock(mutex);
    return limit.count() > 0 && fulfilled.wait_for(lock, limit, [&] { return done.load(); });
  }

  absl::Status wait() {
    while (!waitFor(std::chrono::hours(1))) {
    }
    return done ? outcome
                : absl::FailedPreconditionError(
                      "this work was queued before a fork, and runs only in the parent; wait for "
                      "it before forking");
  }

private:
  bool isOrphaned() const { return scheduler != &Scheduler::instance(); }

  const Scheduler *scheduler = &Scheduler::instance();
  std::mutex mutex;
  std::condition_variable fulfilled;
  std::atomic<bool> done = false;
  absl::Status outcome;
};

void Scheduler::serve(const void *owner) {
  std::unique_lock lock(mutex);
  std::deque<Entry> &queue = queues[owner];
  for (;;) {
    changed.wait_for(lock, kLinger, [&] { return !queue.empty() || exiting.stop_requested(); });
    if (queue.empty())
      break;
    Entry &entry = queue.front();
    lock.unlock();
    absl::Status outcome = entry.task(exiting.get_token());
    entry.task = nullptr;
    entry.completion->fulfil(std::move(outcome));
    lock.lock();
    queue.pop_front();
    changed.notify_all();
  }
  queues.erase(owner);
  changed.notify_all();
}

std::shared_ptr<Completion> makeCompletion() { return std::make_shared<Completion>(); }

absl::Status enqueue(const void *owner, Task task, std::shared_ptr<Completion> completion) {
  return Scheduler::instance().push(owner, std::move(task), std::move(completion));
}

Event lastTaskOf(const void *owner) { return Scheduler::instance().last(owner); }

} // namespace plait::runtime

namespace plait {

absl::Status Event::wait() const { return completion ? completion->wait() : absl::OkStatus(); }

bool Event::waitFor(std::chrono::microseconds limit) const {
  return !completion || completion->waitFor(limit);
}

} // namespace plait
