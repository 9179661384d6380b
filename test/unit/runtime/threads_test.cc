#include "plait/threads.h"
#include "runtime/machine_limits.h"
#include "runtime/threads/crew.h"
#include "test/unit/runtime/plans.h"

#include <cfenv>
#include <filesystem>
#include <fstream>
#include <set>

namespace plait::runtime {
namespace {

using Threads = RuntimeTest;
using testing::ExitedWithCode;

std::mutex mutex;
std::set<std::thread::id> threadsSeen;

size_t noteThread() {
  std::lock_guard lock(mutex);
  threadsSeen.insert(std::this_thread::get_id());
  return threadsSeen.size();
}

/// Returns only once kThreads threads have come here, so they must really run at the same time.
template <size_t kThreads>
void meet(void *const *, int64_t, int64_t, PlaitWorker *) {
  while (noteThread() < kThreads)
    std::this_thread::yield();
}

void dawdle(void *const *, int64_t, int64_t, PlaitWorker *) {
  noteThread();
  std::this_thread::sleep_for(std::chrono::microseconds(300));
}

size_t threadsUsedBy(const Plan &plan, int cap = 0) {
  threadsSeen.clear();
  must(run(plan, {}, {.threads = cap}));
  return threadsSeen.size();
}

TEST_F(Threads, TwoThreadsReallyRun) {
  EXPECT_EQ(threadsUsedBy(launchOf(meet<2>, 2)), 2);
  EXPECT_TRUE(threadsSeen.contains(std::this_thread::get_id()));
  EXPECT_EQ(threadsUsedBy(launchOf(meet<2>, 1, 2)), 2);
}

TEST_F(Threads, IdleThreadsHelpTheNativeLoopsOfDevices) {
  auto loop = [](void *const *buffers, int64_t, int64_t, PlaitWorker *worker) {
    worker->parallelFor(worker, meet<4>, buffers, 16);
  };
  EXPECT_EQ(threadsUsedBy(launchOf(loop, 1, 1)), 4);
  EXPECT_EQ(threadsUsedBy(launchOf(loop, 1, 2)), 4);
}

TEST_F(Threads, CapsHold) {
  EXPECT_EQ(threadsUsedBy(launchOf(dawdle, 16, 8), 1), 1);
  EXPECT_LE(threadsUsedBy(launchOf(dawdle, 16, 8), 2), 2);
  Plan serial = launchOf(dawdle, 16);
  serial.hasParallelKernels = false;
  threadsUsedBy(serial);
  EXPECT_THAT(threadsSeen, ElementsAre(std::this_thread::get_id()));
}

TEST_F(Threads, ConcurrentCallersShareTheCores) {
  auto seatsAtWork = [](Crew &crew) {
    std::set<int> seats;
    crew.parallelFor(0, 64, [&](int seat, int64_t, int64_t) {
      dawdle(nullptr, 0, 0, nullptr);
      std::lock_guard lock(mutex);
      seats.insert(seat);
    });
    return seats.size();
  };
  Crew first(0);
  seatsAtWork(first);
  Crew second(0);
  EXPECT_LE(seatsAtWork(first), 2);
  EXPECT_LE(seatsAtWork(second), 2);
  Crew third(1), fourth(1);
  EXPECT_EQ(seatsAtWork(first), 1);
}

TEST_F(Threads, NestedLoopsRunEachItemOnce) {
  Crew crew(0);
  for (int64_t round = 0; round < 500; ++round) {
    int64_t outer = round % 7, inner = round % 37;
    std::vector<int> visits(outer * inner);
    crew.parallelFor(0, outer, [&](int seat, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        crew.parallelFor(seat, inner, [&](int, int64_t first, int64_t last) {
          for (int64_t j = first; j < last; ++j)
            ++visits[i * inner + j];
        });
    });
    ASSERT_THAT(visits, Each(1));
  }
  std::atomic<int64_t> total = 0;
  int64_t many = (int64_t{1} << 40) + 7;
  crew.parallelFor(0, many, [&](int, int64_t begin, int64_t end) { total += end - begin; });
  EXPECT_EQ(total, many);
}

TEST_F(Threads, ThePlainLoopNests) {
  std::vector<int> visits(100);
  parallelFor(10, [&](int64_t i) { parallelFor(10, [&](int64_t j) { ++visits[i * 10 + j]; }); });
  EXPECT_THAT(visits, Each(1));
}

TEST_F(Threads, ScratchIsPrivateAndAligned) {
  auto kernel = [](void *const *, int64_t begin, int64_t, PlaitWorker *worker) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(worker->scratch) % PLAIT_BUFFER_ALIGNMENT, 0);
    std::span scratch(static_cast<int64_t *>(worker->scratch), 13);
    std::ranges::fill(scratch, begin);
    dawdle(nullptr, 0, 0, nullptr);
    EXPECT_EQ(std::ranges::count(scratch, begin), 13);
  };
  Plan plan = launchOf(kernel, 16, 3);
  plan.scratchBytes = 13 * sizeof(int64_t);
  must(run(plan));
}

TEST_F(Threads, ScratchIsPlannedOnlyForThreadsThatUseIt) {
  constexpr int64_t kLarge = 8 << 20, kSmall = 1 << 10;
  static std::atomic<int64_t> liveBytes;
  auto fill = [](void *const *, int64_t, int64_t, PlaitWorker *worker) {
    std::ranges::fill(std::span(static_cast<char *>(worker->scratch), kLarge), 1);
    liveBytes = memoryStatistics().liveBytes;
  };
  for (auto [tasks, devices] : {std::pair(1, 1), {2, 1}, {1, 3}, {2, 4}}) {
    Plan plan = launchOf(fill, tasks, devices);
    plan.scratchBytes = kLarge;
    plan.scratchUses = {{64, kSmall}, {tasks, kLarge}};
    int64_t users = std::min(tasks * devices, 4), before = memoryStatistics().liveBytes;
    must(run(plan));
    EXPECT_EQ((liveBytes - before) / kLarge, users);
    EXPECT_EQ(must(Executable::create(plan)).peakBytes(),
              (users * kLarge + (4 - users) * kSmall) / devices);
  }
}

TEST_F(Threads, EachSetsItsOwnFloatingPointMode) {
  auto kernel = [](void *const *, int64_t, int64_t, PlaitWorker *) {
    meet<4>(nullptr, 0, 0, nullptr);
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  };
  Team::replace(4); // Its helpers start in the run, from a thread with another mode.
  std::fesetround(FE_UPWARD);
  EXPECT_EQ(threadsUsedBy(launchOf(kernel, 4)), 4);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST_F(Threads, IdleHelpersFallAsleep) {
  threadsUsedBy(launchOf(meet<4>, 4));
  auto runningThreads = [] {
    int running = 0;
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string id, name, state;
      std::ifstream(task.path() / "stat") >> id >> name >> state;
      running += name == "(plait-team)" && state == "R";
    }
    return running;
  };
  // A helper that spins stays runnable for ever.
  for (int look = 0; look < 1000 && runningThreads() > 0; ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(runningThreads(), 0);
}

TEST_F(Threads, ContainerLimitsAreTheTightestOnThePath) {
  std::filesystem::path root = testing::TempDir() + "cgroup" + std::to_string(getpid());
  auto write = [&](const char *path, const char *text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("v2", "0::/a/b\n");
  write("a/cpu.max", "250000 100000\n");
  write("a/b/cpu.max", "max 100000\n");
  write("a/b/memory.max", "4096\n");
  write("v1", "2:cpu,cpuacct:/not/mounted\n1:memory:/\n");
  write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(readContainerLimits(root / "v2", root).cores, 3);
  EXPECT_EQ(readContainerLimits(root / "v2", root).bytes, 4096);
  EXPECT_EQ(readContainerLimits(root / "v1", root).cores, 1);
  EXPECT_EQ(readContainerLimits(root / "v1", root).bytes, INT64_MAX);
  std::filesystem::remove_all(root);
}

TEST_F(Threads, CoresAreGroupedByNumaNode) {
  // Two nodes whose cores alternate, as on many servers. Core 2 is not allowed.
  setenv("HWLOC_SYNTHETIC", "numa:2 pu:3(indexes=0,2,4,1,3,5)", 1);
  auto maskOf = [](uint64_t bits) {
    cpu_set_t mask = {};
    std::memcpy(&mask, &bits, sizeof bits);
    return mask;
  };
  std::vector<cpu_set_t> nodes = nodeOfEachCore(maskOf(0b111011));
  unsetenv("HWLOC_SYNTHETIC");
  ASSERT_EQ(nodes.size(), 5);
  for (size_t core = 0; core < nodes.size(); ++core) {
    cpu_set_t expected = maskOf(core < 2 ? 0b010001 : 0b101010);
    EXPECT_TRUE(CPU_EQUAL(&nodes[core], &expected)) << core;
  }
}

// Each statement under EXPECT_EXIT runs in a forked child.
using Forking = RuntimeTest;

TEST_F(Forking, TheDefaultFollowsAffinityAndTheEnvironment) {
  auto pinned = [] {
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    return usableThreads();
  };
  EXPECT_EXIT(_exit(pinned()), ExitedWithCode(1), "");
  EXPECT_EXIT((setenv("PLAIT_NUM_THREADS", "1", 1), _exit(usableThreads())), ExitedWithCode(1), "");
}

TEST_F(Forking, ParentAndChildBothRun) {
  EXPECT_EQ(threadsUsedBy(launchOf(meet<2>, 2)), 2);
  auto child = [] {
    return threadsUsedBy(launchOf(usableThreads() > 1 ? meet<2> : meet<1>, 2)) > 0 ? 0 : 1;
  };
  EXPECT_EXIT(_exit(child()), ExitedWithCode(0), "");
  EXPECT_EQ(threadsUsedBy(launchOf(meet<2>, 2)), 2);
}

TEST_F(Forking, AChildIsToldOfWorkThatItDidNotInherit) {
  Mesh mesh;
  Event endless =
      must(must(Executable::create(launchOf(spinUntilCancelled, 1))).enqueue(mesh, {})).done;
  auto child = [&] {
    std::cerr << endless.wait();
    Executable quick = must(Executable::create(launchOf(dawdle, 4)));
    return must(quick.enqueue(mesh, {})).done.wait().ok() ? 0 : 1;
  };
  EXPECT_EXIT(_exit(child()), ExitedWithCode(0), "wait for it before forking");
  mesh.close();
  EXPECT_TRUE(absl::IsCancelled(endless.wait()));
}

TEST_F(Forking, AProcessExitsWithWorkQueued) {
  GTEST_FLAG_SET(death_test_style, "threadsafe"); // The child is a fresh process.
  auto child = [] {
    static DeviceArray global = filledSquare(8, 2);
    Executable endless = must(Executable::create(launchOf(spinUntilCancelled, 4, 2)));
    Mesh mesh = line(2);
    for (int i = 0; i < 5; ++i)
      must(endless.enqueue(mesh, {}));
    std::exit(0);
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), "");
}

} // namespace
} // namespace plait::runtime
