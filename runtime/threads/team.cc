#include "runtime/threads/team.h"

#include "runtime/environment.h"
#include "runtime/machine_limits.h"
#include "runtime/ranks.h"
#include "runtime/threads/float_mode.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <vector>

// libgomp is called directly, because Clang lowers OpenMP's pragmas only for LLVM's libomp, which
// aborts in a process that loads a second copy of it.
extern "C" {
void GOMP_parallel(void (*body)(void *), void *argument, unsigned threads, unsigned flags);
int omp_get_thread_num();
int omp_get_num_procs();
}

namespace plait::runtime {
namespace {

/// Long enough to bridge the gap between two runs in a loop, even one in Python. A guess.
constexpr int64_t kSpinMicrosecondsBetweenRuns = 200;

std::atomic<Team *> currentTeam = nullptr;

int countUsableThreads() {
  int64_t cores = std::min<int64_t>(sysconf(_SC_NPROCESSORS_ONLN), readContainerLimits().cores);
  int64_t threads = std::clamp<int64_t>(cores / Ranks::ofProcess().onHost, 1, omp_get_num_procs());
  return int(std::min(threads, Settings::read().threads.value_or(threads)));
}

/// A team that is smaller than its affinity mask stays unbound, or all such processes on a machine
/// would crowd the first node.
std::vector<cpu_set_t> chooseHomes(int threads) {
  cpu_set_t allowed = {};
  if (!hasSeveralNumaNodes() || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
      CPU_COUNT(&allowed) != threads)
    return {};
  return nodeOfEachCore(allowed);
}

[[noreturn]] void serveForever(Helper &helper) {
  DefaultFloatMode mode; // A thread starts with the mode of the one that made it.
  for (Spinner spinner;;) {
    if (helper.mailbox.serve()) {
      spinner = {};
      continue;
    }
    int64_t waited = spinner.pause();
    if (waited > kSpinMicrosecondsBetweenRuns &&
        (waited > kSpinMicrosecondsInRun || !helper.enlisted.load(std::memory_order_relaxed))) {
      helper.mailbox.sleep();
      spinner = {};
    }
  }
}

/// Leaves the process's signals to the threads of the program that hosts Plait.
void blockAsynchronousSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
    sigdelset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

} // namespace

Team::Team(int threads)
    : threads(threads), helpers(new Helper[threads - 1]), freeHelpers(threads - 1) {}

Team &Team::instance() {
  Team *team = currentTeam.load(std::memory_order_acquire);
  if (team)
    return *team;
  [[maybe_unused]] static int forkHandler =
      pthread_atfork(nullptr, nullptr, [] { currentTeam = nullptr; });
  std::unique_ptr<Team> fresh(new Team(countUsableThreads()));
  return currentTeam.compare_exchange_strong(team, fresh.get()) ? *fresh.release() : *team;
}

void Team::replace(int threads) {
  static auto *retired = new std::vector<Team *>; // Their helpers sleep on.
  retired->push_back(&instance());
  currentTeam = new Team(threads);
}

int Team::fairShare() const {
  int available = threads - loneCallers.load(std::memory_order_relaxed);
  return std::max(available / std::max(callersWithCrews.load(std::memory_order_relaxed), 1), 1);
}

Helper *Team::enlist() {
  if (freeHelpers.load(std::memory_order_relaxed) == 0)
    return nullptr;
  std::lock_guard lock(mutex);
  started = started || startHelpers();
  for (int i = 0; started && i < threads - 1; ++i) {
    if (!helpers[i].enlisted.load(std::memory_order_acquire)) {
      helpers[i].enlisted.store(true, std::memory_order_relaxed);
      freeHelpers.fetch_sub(1, std::memory_order_relaxed);
      return &helpers[i];
    }
  }
  return nullptr;
}

void Team::dismiss(Helper &helper) {
  helper.enlisted.store(false, std::memory_order_release);
  freeHelpers.fetch_add(1, std::memory_order_relaxed);
}

// libgomp ties a pool of threads to the thread that opens a region, and that pool is dead after a
// fork. So a thread of Plait's own opens the region, and a forked child starts another.
bool Team::startHelpers() {
  homes = chooseHomes(threads);
  auto dispatch = [](void *team) -> void * {
    blockAsynchronousSignals();
    auto member = [](void *team) { static_cast<Team *>(team)->runMember(); };
    GOMP_parallel(member, team, static_cast<Team *>(team)->threads, 0);
    return nullptr;
  };
  pthread_t dispatcher;
  return pthread_create(&dispatcher, nullptr, dispatch, this) == 0 &&
         pthread_detach(dispatcher) == 0;
}

void Team::runMember() {
  pthread_setname_np(pthread_self(), "plait-team");
  int member = omp_get_thread_num();
  if (member < std::ssize(homes))
    sched_setaffinity(0, sizeof(cpu_set_t), &homes[member]);
  if (member > 0)
    serveForever(helpers[member - 1]);
  // The dispatcher only holds the caller's place, which matters when OpenMP binds threads to cores.
  for (;;)
    ::pause();
}

} // namespace plait::runtime
