#include "plait/cluster.h"
#include "runtime/execution/queue.h"
#include "test/unit/runtime/plans.h"

#include <random>

namespace plait::runtime {
namespace {

using Meshes = RuntimeTest;

TEST_F(Meshes, DefaultDevicesComeFromTheEnvironment) {
  setenv("PLAIT_NUM_DEVICES", "3", 1);
  EXPECT_THAT(devices(), ElementsAre(0, 1, 2));
  unsetenv("PLAIT_NUM_DEVICES");
  EXPECT_THAT(devices(), ElementsAre(0));
}

TEST_F(Meshes, ChildrenPickTheirDevices) {
  Mesh mesh = must(Mesh::create({2, 4}, {"data", "model"}, {7, 6, 5, 4, 3, 2, 1, 0}));
  EXPECT_EQ(mesh.toString(), "[\"data\"=2, \"model\"=4]");
  EXPECT_THAT(must(mesh.submesh({0, 1}, {2, 2})).deviceIds(), ElementsAre(6, 5, 2, 1));
  std::vector<Mesh> parts = must(mesh.split({1, 2}));
  ASSERT_EQ(parts.size(), 4);
  EXPECT_THAT(parts[2].deviceIds(), ElementsAre(3, 2));
  EXPECT_EQ(must(mesh.reshape({8}, {"all"})), must(Mesh::create({8}, {"all"}, mesh.deviceIds())));
}

TEST_F(Meshes, BadLayoutsAreRefused) {
  EXPECT_THAT(errorOf(Mesh::create({2, 2}, {"x"})), HasSubstr("needs 2 axis names"));
  EXPECT_THAT(errorOf(Mesh::create({2, 2}, {"x", "x"})), HasSubstr("two mesh axes"));
  EXPECT_THAT(errorOf(Mesh::create({0}, {"x"})), HasSubstr("has size 0"));
  EXPECT_THAT(errorOf(Mesh::create({1LL << 40, 1LL << 40}, {"x", "y"})), HasSubstr("limit"));
  EXPECT_THAT(errorOf(Mesh::create({2}, {"x"}, {1, 1})), HasSubstr("appears twice"));
  EXPECT_THAT(errorOf(line(4).submesh({3}, {2})), HasSubstr("does not lie within"));
  EXPECT_THAT(errorOf(line(4).split({3})), HasSubstr("does not divide"));
  EXPECT_THAT(errorOf(line(4).reshape({3}, {"x"})), HasSubstr("needs 3 devices, not 4"));
}

TEST_F(Meshes, DeepQueuesFinishFromManyThreadsOnOverlappingMeshes) {
  Executable overTwo = must(Executable::create(normalizeColumns<64, 2>()));
  Executable overFour = must(Executable::create(normalizeColumns<64, 4>()));
  Mesh four = line(4), two = must(four.submesh({1}, {2}));
  auto feedBack = [&] {
    std::vector<DeviceArray> state = {filledSquare(64, 4)};
    for (int step = 0; step < 300; ++step)
      state = must(step % 3 ? overFour.enqueue(four, state) : overTwo.enqueue(two, state)).results;
    EXPECT_THAT(valuesOf<float>(state[0]), Each(1.0f / 64));
  };
  std::jthread threads[] = {std::jthread(feedBack), std::jthread(feedBack), std::jthread(feedBack)};
  feedBack();
}

// test_cluster.py runs this under mpirun too.
TEST_F(Meshes, ARunThatOneRankRefusesFailsOnAll) {
  Executable program = must(Executable::create(normalizeColumns<64, 4>()));
  bool isLast = processIndex() == processCount() - 1;
  DeviceArray right = filledSquare(64, 4), wrong = filledSquare(32, 4);
  EXPECT_THAT(std::string(program.run(line(4), {{isLast ? wrong : right}}).status().message()),
              testing::HasSubstr("argument 0 must have type"));
  EXPECT_THAT(valuesOf<float>(must(program.run(line(4), {{right}})).results[0]), Each(1.0f / 64));
}

TEST_F(Meshes, DisjointSubmeshesRunConcurrently) {
  static std::atomic<int> arrived;
  arrived = 0;
  auto meet = [](void *const *, int64_t, int64_t, PlaitWorker *) {
    for (++arrived; arrived < 2;)
      std::this_thread::yield();
  };
  Executable program = must(Executable::create(launchOf(meet, 1)));
  std::vector<Mesh> halves = must(line(2).split({1}));
  Event first = must(program.enqueue(halves[0], {})).done;
  EXPECT_FALSE(first.waitFor(std::chrono::milliseconds(1)));
  must(program.enqueue(halves[1], {}));
  EXPECT_TRUE(first.waitFor(std::chrono::microseconds::max()));
  halves[0].synchronize();
  EXPECT_TRUE(first.isDone());
}

TEST_F(Meshes, AFullQueueBlocksAndClosingCancels) {
  Plan plan = launchOf(spinUntilCancelled, 1);
  plan.results = {rowsOf(f32({1}), 1)};
  Executable endless = must(Executable::create(plan));
  Mesh parent, child = must(parent.reshape({1}, {"x"}));
  std::vector<EnqueuedRun> runs;
  for (size_t i = 0; i < kMaxQueuedTasks; ++i)
    runs.push_back(must(endless.enqueue(child, {})));
  std::jthread onceMore([&] {
    endless.enqueue(child, {}).IgnoreError();
    EXPECT_TRUE(child.isClosed());
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  parent.close();
  for (const EnqueuedRun &run : runs)
    EXPECT_EQ(errorOf(run.results[0].toHost()), "model.py:3:1: device 0: the run was cancelled");
  EXPECT_EQ(errorOf(endless.run(child, {})), "the mesh [\"x\"=1] is closed");
  EXPECT_THAT(errorOf(parent.split({})), HasSubstr("is closed"));
}

TEST_F(Meshes, ReplicasHaveTheirOwnArgumentsAndPartitions) {
  Executable program = must(Executable::create(normalizeColumns<2, 2>()));
  auto matrix = [&](const std::vector<float> &values) {
    return std::vector{must(program.placeArgument(0, must(Array::copyOf(f32({2, 2}), values))))};
  };
  std::vector arguments = {matrix({1, 1, 3, 1}), matrix({1, 0, 1, 5}), matrix({3, 7, 1, 1})};
  std::vector<RunResult> replicas = must(program.runReplicas(line(6), arguments));
  EXPECT_THAT(valuesOf<float>(replicas[0].results[0]), ElementsAre(0.25, 0.5, 0.75, 0.5));
  EXPECT_THAT(valuesOf<float>(replicas[1].results[0]), ElementsAre(0.5, 0, 0.5, 1));
  EXPECT_THAT(valuesOf<float>(replicas[2].results[0]), ElementsAre(0.75, 0.875, 0.25, 0.125));
  EXPECT_THAT(errorOf(program.runReplicas(line(2), arguments)), HasSubstr("needs 6 devices"));
}

/// Makes a mesh with nine submeshes, uses some, and closes them all twice in a random order.
void makeUseAndClose(const Executable &program, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Mesh> meshes = {must(Mesh::create({3, 6}, {"x", "y"}))};
  std::vector<DeviceArray> results = {filledSquare(16, 2)};
  for (const Mesh &child : must(meshes[0].split({1, 2}))) {
    meshes.push_back(child);
    std::vector arguments = {results[random() % results.size()]};
    if (unsigned use = random() % 3; use == 0)
      results.push_back(must(program.run(child, arguments)).results[0]);
    else if (use == 1)
      results.push_back(must(program.enqueue(child, arguments)).results[0]);
  }
  std::ranges::shuffle(meshes, random);
  for (; !meshes.empty(); meshes.pop_back()) {
    meshes.back().close();
    meshes.front().close();
  }
  for (const DeviceArray &result : std::span(results).subspan(1))
    if (absl::Status status = result.ready().wait(); status.ok())
      EXPECT_THAT(valuesOf<float>(result), Each(1.0f / 16));
    else
      EXPECT_TRUE(absl::IsCancelled(status)) << status;
}

TEST_F(Meshes, AThousandCyclesOfMakingUsingAndClosing) {
  int64_t before = memoryStatistics().liveBytes;
  {
    Executable program = must(Executable::create(normalizeColumns<16, 2>()));
    for (unsigned seed = 0; seed < 1000; ++seed)
      makeUseAndClose(program, seed);
  }
  EXPECT_LE(memoryStatistics().liveBytes, before);
}

} // namespace
} // namespace plait::runtime
