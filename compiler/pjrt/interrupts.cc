// The handler passes SIGINT on to the host's, and wakes a thread that stops runs, which a handler
// may not do itself.
#include "compiler/pjrt/interrupts.h"

#include <pthread.h>
#include <semaphore.h>

#include <csignal>
#include <thread>
#include <utility>

namespace plait::pjrt {
namespace {

/// Never destroyed. A forked child makes a new one, without a thread.
struct Watch {
  Watch() { sem_init(&raised, 0, 0); }

  std::mutex mutex;
  std::vector<Interruptible *> runs;
  std::atomic<int64_t> interrupts = 0;
  sem_t raised;
  InterruptQuery abandons = nullptr;
  bool hasThread = false;
};

Watch *watch = [] {
  pthread_atfork(nullptr, nullptr, [] { watch = new Watch; });
  return new Watch;
}();
std::atomic<void (*)(int)> hostsHandler = nullptr;

void onInterrupt(int signal) {
  hostsHandler.load()(signal);
  ++watch->interrupts;
  sem_post(&watch->raised);
}

/// Returns whether some run may yet become unwanted.
bool stopRuns() {
  std::scoped_lock lock(watch->mutex);
  bool isWaiting = false;
  for (Interruptible *run : watch->runs) {
    int64_t count = watch->interrupts - run->earlierInterrupts;
    bool isWanted = run->policy == Interruptible::Policy::WhenUnwanted &&
                    std::ranges::any_of(run->results, [](auto &x) { return x.use_count() > 1; });
    if (count > (isWanted ? 1 : 0))
      run->stop.request_stop();
    isWaiting |= count == 1 && isWanted;
  }
  return isWaiting;
}

[[noreturn]] void serve() {
  for (;;)
    if (sem_wait(&watch->raised) == 0)
      while (stopRuns())
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

} // namespace

void watchInterrupts(InterruptQuery abandons) {
  watch->abandons = abandons;
  renewWatch();
}

void renewWatch() {
  struct sigaction action = {};
  if (!watch->abandons || sigaction(SIGINT, nullptr, &action) != 0 ||
      action.sa_handler == onInterrupt || action.sa_handler == SIG_IGN ||
      action.sa_handler == SIG_DFL || (action.sa_flags & SA_SIGINFO) || !watch->abandons())
    return;
  std::scoped_lock lock(watch->mutex);
  // Another library may have put its own handler on top of Plait's, and would call that back.
  if (void (*known)(int) = hostsHandler; known && known != action.sa_handler)
    return;
  if (!std::exchange(watch->hasThread, true))
    std::thread(serve).detach();
  hostsHandler = std::exchange(action.sa_handler, onInterrupt);
  sigaction(SIGINT, &action, nullptr);
}

Interruptible::Interruptible(Policy policy, std::vector<std::weak_ptr<Contents>> results)
    : policy(policy), results(std::move(results)), earlierInterrupts(watch->interrupts) {
  std::scoped_lock lock(watch->mutex);
  watch->runs.push_back(this);
}

Interruptible::~Interruptible() {
  std::scoped_lock lock(watch->mutex);
  std::erase(watch->runs, this);
}

} // namespace plait::pjrt
