#include "runtime/memory/combine.h"
#include "test/unit/runtime/plans.h"

#include <cmath>

namespace plait::runtime {
namespace {

using Executor = RuntimeTest;
using Kind = Collective::Kind;
using Combiner = Collective::Combiner;
using Groups = std::vector<std::vector<int64_t>>;

void add(void *const *buffers, int64_t begin, int64_t end, PlaitWorker *) {
  for (int64_t i = begin; i < end; ++i)
    static_cast<float *>(buffers[2])[i] =
        static_cast<float *>(buffers[0])[i] + static_cast<float *>(buffers[1])[i];
}

Plan sumOfTwo(int64_t size, int64_t devices) {
  Port port = rowsOf(f32({size}), devices);
  Launch launch{0, (size + devices - 1) / devices, {argument(0), argument(1), result(0)}};
  return {.deviceCount = devices,
          .arguments = {port, port},
          .results = {port},
          .steps = {{launch}},
          .kernels = {add},
          .hasParallelKernels = true};
}

TEST_F(Executor, ReshardsArgumentsAndTakesOneTwice) {
  Executable sum = must(Executable::create(sumOfTwo(5, 4)));
  Array host = must(Array::copyOf(f32({5}), counting<float>(5)));
  for (const Placement &placement : {byRows(1, 4), byRows(1, 3), Placement::replicated(1, 1)}) {
    DeviceArray x = must(DeviceArray::fromHost(host, placement));
    EXPECT_THAT(valuesOf<float>(must(sum.run(line(4), {{x, x}})).results[0]),
                ElementsAre(0, 2, 4, 6, 8));
  }
}

TEST_F(Executor, ChecksItsArguments) {
  Executable sum = must(Executable::create(sumOfTwo(5, 1)));
  Array integers = must(Array::copyOf({DType::I32, {5}}, counting<int32_t>(5)));
  DeviceArray x = must(DeviceArray::fromHost(integers, byRows(1, 1)));
  EXPECT_EQ(errorOf(sum.run(Mesh(), {{x, x}})),
            "argument 0 must have type 5xf32, but has type 5xi32");
  EXPECT_EQ(errorOf(sum.run(Mesh(), {&x, 1})), "the program takes 2 arguments, but got 1");
  EXPECT_EQ(errorOf(sum.run(line(2), {})), "the run needs 1 devices, but the mesh [\"x\"=2] has 2");
}

TEST_F(Executor, RefusesMalformedPlans) {
  auto errorWith = [](decltype(Step::action) action) {
    return errorOf(Executable::create({.deviceCount = 2, .steps = {{action, "a.py:1:2"}}}));
  };
  EXPECT_EQ(errorWith(Launch{}), "a.py:1:2: step 0: kernel 0 is out of range: the limit is 0");
  EXPECT_THAT(errorWith(Copy{argument(0), arena(0)}), HasSubstr("argument 0 is out of range"));
  EXPECT_THAT(errorWith(Jump{2}), HasSubstr("target 2"));
  EXPECT_THAT(errorWith(Collective{.groups = {{0}}}), HasSubstr("device 1 is in no group"));
  EXPECT_THAT(errorWith(Collective{
                  .kind = Kind::ReduceScatter, .groups = {{0, 1}}, .parts = {{{}, {}, f32({3})}}}),
              HasSubstr("does not split evenly"));
}

TEST_F(Executor, LoopsOverConstantsAndCollectives) {
  // Starting from its own number plus a constant, each device sums over all until it passes 100.
  auto start = [](void *const *buffers, int64_t, int64_t, PlaitWorker *) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffers[1]) % PLAIT_BUFFER_ALIGNMENT, 0);
    *static_cast<int32_t *>(buffers[2]) =
        *static_cast<int32_t *>(buffers[0]) + *static_cast<int8_t *>(buffers[1]);
  };
  auto passed = [](void *const *buffers, int64_t, int64_t, PlaitWorker *) {
    *static_cast<bool *>(buffers[1]) = *static_cast<int32_t *>(buffers[0]) > 100;
  };
  ArrayType scalar{DType::I32, {1}};
  Plan plan{.deviceCount = 3,
            .results = {rowsOf({DType::I32, {3}}, 3)},
            .steps = {{Launch{0, 1, {deviceIndex(), {BufferRef::Space::Constant}, result(0)}}},
                      {Launch{1, 1, {result(0), arena(4)}}},
                      {Switch{arena(4), DType::Bool, {3, 6}}},
                      {Collective{.groups = {{0, 1, 2}}, .parts = {{result(0), arena(0), scalar}}}},
                      {Copy{arena(0), result(0), 4}},
                      {Jump{1}}},
            .kernels = {+start, +passed},
            .constants = {std::byte{1}},
            .arenaBytes = 5};
  EXPECT_THAT(valuesOf<int32_t>(must(run(plan)).results[0]), ElementsAre(162, 162, 162));
}

TEST_F(Executor, ASteadyRunTakesNoNewMemory) {
  runtime::setPoisonMemory(false);
  Plan plan = normalizeColumns<1024, 2>();
  plan.scratchBytes = 1 << 18;
  Executable program = must(Executable::create(plan));
  DeviceArray x = filledSquare(1024, 2);
  Mesh mesh = line(2);
  must(program.run(mesh, {&x, 1}));
  MemoryStatistics before = memoryStatistics();
  for (int i = 0; i < 3; ++i)
    must(program.run(mesh, {&x, 1}));
  EXPECT_EQ(memoryStatistics().systemAllocations, before.systemAllocations);
  EXPECT_EQ(memoryStatistics().liveBytes, before.liveBytes);
}

TEST_F(Executor, RefusesAPlanLargerThanMemory) {
  Plan plan = launchOf([](auto...) { FAIL(); }, 1, 4);
  plan.arenaBytes = int64_t{1} << 62;
  EXPECT_THAT(errorOf(run(plan)), HasSubstr("needs 4 EiB on each of 4 devices: out of memory"));
  plan.arenaBytes = 0;
  plan.results = {rowsOf(f32({1LL << 40, 1LL << 40}), 4)};
  EXPECT_TRUE(absl::IsResourceExhausted(run(plan).status()));
}

// Collectives.

using Values = std::vector<int32_t>;

/// What member `rank` must get, by the definition, given its group's operands.
Values expectedOf(const Collective &collective, const Shape &shape,
                  const std::vector<Values> &operands, int64_t rank) {
  int64_t n = std::ssize(operands), split = collective.splitDim, join = collective.joinDim;
  bool splits = collective.kind == Kind::ReduceScatter || collective.kind == Kind::AllToAll;
  bool joins = collective.kind == Kind::AllGather || collective.kind == Kind::AllToAll;
  Shape piece = shape;
  piece[split] /= splits ? n : 1;
  Shape whole = piece;
  whole[join] *= joins ? n : 1;
  Values expected(whole[0] * whole[1] * whole[2]);
  for (int64_t sender = 0; sender < n; ++sender) {
    for (int64_t i = 0; i < piece[0] * piece[1] * piece[2]; ++i) {
      std::array from{i / piece[2] / piece[1], i / piece[2] % piece[1], i % piece[2]}, to = from;
      from[split] += splits ? rank * piece[split] : 0;
      to[join] += joins ? sender * piece[join] : 0;
      expected[(to[0] * whole[1] + to[1]) * whole[2] + to[2]] +=
          operands[sender][(from[0] * shape[1] + from[1]) * shape[2] + from[2]];
    }
  }
  return expected;
}

/// Runs `collective` on operands that count upwards from device to device.
DeviceArray runCollective(Collective collective, int64_t devices, const Shape &shape,
                          int64_t resultElements) {
  ArrayType type{DType::I32, shape}, all{DType::I32, {devices * type.elementCount()}};
  collective.parts = {{argument(0), result(0), type}};
  Plan plan{devices,
            {rowsOf(all, devices)},
            {rowsOf({DType::I32, {devices * resultElements}}, devices)},
            {{collective}}};
  return must(run(plan, {must(Array::copyOf(all, counting<int32_t>(all.shape[0])))})).results[0];
}

void checkCollective(const Collective &collective, const Shape &shape) {
  int64_t count = shape[0] * shape[1] * shape[2];
  std::vector<Values> expected(6);
  for (const std::vector<int64_t> &group : collective.groups) {
    std::vector<Values> operands;
    for (int64_t device : group)
      operands.push_back(counting<int32_t>(count, int32_t(device * count)));
    for (size_t rank = 0; rank < group.size(); ++rank)
      expected[group[rank]] = expectedOf(collective, shape, operands, int64_t(rank));
  }
  DeviceArray actual = runCollective(collective, 6, shape, std::ssize(expected[0]));
  for (int64_t device = 0; device < 6; ++device)
    ASSERT_TRUE(valuesOf<int32_t>(must(actual.shard(device))) == expected[device])
        << "kind " << int(collective.kind) << ", split " << collective.splitDim << ", join "
        << collective.joinDim << ", device " << device << ", " << count << " elements";
}

TEST_F(Executor, CollectivesFollowTheirDefinitions) {
  for (const Shape &shape : {Shape{3, 3, 3}, Shape{6, 0, 3}, Shape{9, 33, 21}}) {
    Groups groups = {{4, 0, 2}, {1, 5, 3}};
    checkCollective({.kind = Kind::AllReduce, .groups = groups}, shape);
    checkCollective({.kind = Kind::AllReduce, .groups = {{0}, {1}, {2}, {3}, {4}, {5}}}, shape);
    for (int64_t dim = 0; dim < 3; ++dim) {
      checkCollective({.kind = Kind::AllGather, .joinDim = dim, .groups = groups}, shape);
      checkCollective({.kind = Kind::ReduceScatter, .splitDim = dim, .groups = groups}, shape);
      for (int64_t other = 0; other < 3; ++other)
        checkCollective({Kind::AllToAll, Combiner::Add, dim, other, groups}, shape);
    }
  }
}

TEST_F(Executor, PermuteGivesZerosToThoseLeftOut) {
  Collective permute{.kind = Kind::Permute, .groups = {{0, 1}, {1, 3}, {3, 0}}};
  EXPECT_THAT(valuesOf<int32_t>(runCollective(permute, 4, {2}, 2)),
              ElementsAre(6, 7, 0, 1, 0, 0, 2, 3));
}

template <typename T>
T combined(Combiner combiner, DType type, std::vector<T> values) {
  std::vector<std::byte *> from;
  for (T &value : values)
    from.push_back(reinterpret_cast<std::byte *>(&value));
  T outcome{};
  auto *to = reinterpret_cast<std::byte *>(&outcome);
  combine(combiner, type, {from}, {{&to, 1}}, sizeof(T));
  return outcome;
}

TEST_F(Executor, CombinersHandleEdgeCases) {
  EXPECT_EQ(combined<float>(Combiner::Add, DType::F32, {1e8, 1, -1e8, 1}), 1); // In order.
  for (Combiner combiner : {Combiner::Min, Combiner::Max}) {
    EXPECT_TRUE(std::isnan(combined<float>(combiner, DType::F32, {1, NAN, 2})));
    EXPECT_EQ(std::signbit(combined<double>(combiner, DType::F64, {0.0, -0.0})),
              combiner == Combiner::Min);
  }
  EXPECT_EQ(combined<int8_t>(Combiner::Min, DType::I8, {1, -1}), -1);
  EXPECT_EQ(combined<uint8_t>(Combiner::Max, DType::U8, {1, 255}), 255);
  EXPECT_EQ(combined<uint8_t>(Combiner::Add, DType::Bool, {1, 0, 1}), 1);
  EXPECT_EQ(combined<uint16_t>(Combiner::Mul, DType::U16, {65535, 65535}), 1);
  EXPECT_EQ(combined<int64_t>(Combiner::Add, DType::I64, {INT64_MAX, 1}), INT64_MIN);
  EXPECT_EQ(combined<int32_t>(Combiner::Xor, DType::I32, {6, 3}), 5);
  // 256 + 1 + 1 is 258 only if the sum is rounded once.
  EXPECT_EQ(combined<uint16_t>(Combiner::Add, DType::BF16, {0x4380, 0x3f80, 0x3f80}), 0x4381);
  EXPECT_EQ(combined<uint16_t>(Combiner::Mul, DType::F16, {0x4000, 0x4200}), 0x4600);
}

TEST_F(Executor, AnUnreducedResultReadsAsItsSum) {
  Plan plan{.deviceCount = 4,
            .results = {{{DType::I32, {}}, {{}, {0, 0, 0, 0}, {0, 1, 2, 2}}}},
            .steps = {{Copy{deviceIndex(), result(0), 4}}}};
  EXPECT_THAT(valuesOf<int32_t>(must(run(plan)).results[0]), ElementsAre(0 + 1 + 2));
}

// Devices that part ways.

/// Each of four devices goes to the step that `targets` gives it. Steps 1 and 3 sum the devices'
/// numbers in pairs, and step 5 is the end.
Plan parting(std::vector<int64_t> targets) {
  Collective sum{.groups = {{0, 1}, {2, 3}},
                 .parts = {{deviceIndex(), result(0), {DType::I32, {}}}}};
  return {.deviceCount = 4,
          .results = {rowsOf({DType::I32, {4}}, 4)},
          .steps = {{Switch{deviceIndex(), DType::I32, std::move(targets)}},
                    {sum, "a.py:1:1"},
                    {Jump{5}},
                    {sum, "a.py:2:1"},
                    {Jump{5}}}};
}

TEST_F(Executor, WholeGroupsMayPartWays) {
  EXPECT_THAT(valuesOf<int32_t>(must(run(parting({1, 1, 3}))).results[0]), ElementsAre(1, 1, 5, 5));
  EXPECT_THAT(valuesOf<int32_t>(must(run(parting({5, 5, 3}))).results[0]),
              ElementsAre(-1, -1, 5, 5));
}

TEST_F(Executor, ADeviceThatNeverArrivesIsNamed) {
  EXPECT_EQ(errorOf(run(parting({1, 1, 1, 5}))),
            "a.py:1:1: device 2: all-reduce waits for device 3, which has finished without "
            "reaching it");
  EXPECT_EQ(errorOf(run(parting({1, 3, 1, 1}))),
            "a.py:1:1: device 0: all-reduce waits for device 1, which waits at another "
            "collective, the all-reduce at a.py:2:1");
  Plan endless = parting({1, 1, 1, 5});
  endless.steps[2].action = Jump{1};
  EXPECT_THAT(errorOf(run(endless)), HasSubstr("waits for device 3"));
  EXPECT_TRUE(run(parting({1})).ok());
}

TEST_F(Executor, AFailureOnOneDeviceEndsTheOthers) {
  // Device 0 passes the check and spins. Device 1 fails it, from within a native loop.
  auto check = [](void *const *buffers, int64_t, int64_t, PlaitWorker *worker) {
    worker->callRoutine(worker, 0, buffers);
    spinUntilCancelled(buffers, 0, 1, worker);
  };
  ArrayType scalar{DType::I32, {}};
  Plan plan{.deviceCount = 2,
            .steps = {{Launch{0, 1, {deviceIndex(), {BufferRef::Space::Constant}}}}},
            .routines = {{"check.expect_eq", {}, {scalar, scalar}, {}, "a.py:7:1"}},
            .kernels = {+check},
            .constants = std::vector<std::byte>(4)};
  EXPECT_EQ(errorOf(run(plan)),
            "a.py:7:1: device 1: check.expect_eq: element [] is 1, but 0 was expected");
}

TEST_F(Executor, AStopTokenEndsARun) {
  std::stop_source source;
  std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    source.request_stop();
  });
  EXPECT_EQ(errorOf(run(launchOf(spinUntilCancelled, 8, 3), {}, {.stop = source.get_token()})),
            "model.py:3:1: device 0: the run was cancelled");
}

} // namespace
} // namespace plait::runtime
