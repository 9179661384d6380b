// Lazy tensors on meshes, with the shards' padding poisoned.
#include "runtime/memory/block.h"
#include "test/unit/lazy/fixtures.h"

#include <set>

namespace plait {
namespace {

class Meshes : public testing::Test {
  void SetUp() override { runtime::setPoisonMemory(true); }
  void TearDown() override { runtime::setPoisonMemory(false); }
};

/// Checks `function`, and the gradient of a weighted sum of its results, against one device.
void expectSameOver4(const Function &function, const Tensor &x) {
  auto objective = [&](const Tensors &arguments) {
    Tensors results = function(arguments);
    Tensor total = zeros({});
    for (const Tensor &result : results)
      total += sum(astype(result, DType::F32) * sin(counting(result.shape(), 1)));
    results.insert(results.begin(), total);
    return results;
  };
  ValueAndGrad whole = valueAndGrad(objective, {x}), split = valueAndGrad(objective, {over(4, x)});
  for (size_t i = 1; i < whole.values.size(); ++i)
    EXPECT_THAT(read(split.values[i]), near(read(whole.values[i]))) << "result " << i - 1;
  EXPECT_THAT(read(split.gradients[0]), near(read(whole.gradients[0])));
  EXPECT_EQ(split.gradients[0].sharding(), over(4, x).sharding());
}

Tensor evaluated(const Tensor &x) { return tensor(x.toHost()); }

TEST_F(Meshes, PaddingReachesNoResultAndNoGradient) {
  expectSameOver4(
      [](const Tensors &a) {
        const Tensor &x = a[0];
        return Tensors{max(x, 0),
                       mean(x, 0),
                       var(x, 0),
                       prod(x, 0),
                       softmax(x, 0),
                       argmax(x, 0),
                       tensordot(x / x, x, {0}, {0})};
      },
      evaluated(-0.5 - abs(sin(counting({10, 3})))));
}

TEST_F(Meshes, DataCrossesTheBordersOfShards) {
  expectSameOver4(
      [](const Tensors &a) {
        const Tensor &x = a[0];
        return Tensors{reshape(x, {30}),
                       reshape(x, {5, 6}),
                       flip(x, 0),
                       index(x, {Slice{.step = 3}}),
                       index(x, {Slice{1}}) - index(x, {Slice{.stop = -1}}),
                       index(x, {Slice{2, 7}})};
      },
      counting({10, 3}));
}

TEST_F(Meshes, WindowsCrossTheBordersOfShards) {
  for (int64_t dilation : {1, 2})
    expectSameOver4(
        [&](const Tensors &a) {
          Tensor x = reshape(a[0], {1, 1, 9});
          PoolOptions window{{2}, {{3, 3}}, {dilation}};
          return Tensors{conv(x, counting({2, 1, 7}), {{2}, {{3, 3}}, {dilation}}),
                         maxPool(x, {7}, window), avgPool(x, {7}, window)};
        },
        evaluated(sin(counting({9}))));
}

TEST_F(Meshes, RandomNumbersDoNotDependOnTheMesh) {
  auto draw = [](const Mesh &mesh, const PartitionSpec &spec) {
    manualSeed(7);
    return read(markSharding(randn({10, 6}), mesh, spec));
  };
  manualSeed(7);
  Floats expected = read(randn({10, 6}));
  EXPECT_EQ(std::set(expected.begin(), expected.end()).size(), 60U);
  for (int64_t devices : {1, 3, 4})
    EXPECT_EQ(draw(line(devices), {"x", {}}), expected);
  EXPECT_EQ(draw(square2x2(), {"y", "x"}), expected);
}

TEST_F(Meshes, ADropoutMaskIsStableWithinAStepAndNewInTheNext) {
  Tensor x = over(4, evaluated(ones({10, 6})));
  std::set<Floats> masks;
  std::optional<Meter> meter;
  for (int step = 0; step < 3; ++step) {
    Floats printed;
    auto [values, gradients] = valueAndGrad(
        [&](const Tensors &a) {
          Tensor dropped = dropout(a[0], 0.5);
          printed = read(dropped);
          return Tensors{sum(dropped), dropped * a[0]};
        },
        {x});
    EXPECT_EQ(read(values[1]), printed);
    EXPECT_EQ(read(gradients[0]), printed);
    masks.insert(printed);
    if (step == 0)
      meter.emplace();
  }
  EXPECT_EQ(masks.size(), 3U);
  EXPECT_EQ(meter->compiles(), 0);
}

TEST_F(Meshes, SwappedAxesGetTheirOwnProgram) {
  Floats expected = read(counting({8, 8}, 1));
  for (const PartitionSpec &spec : {PartitionSpec{"x", "y"}, PartitionSpec{"y", "x"}}) {
    Tensor result = markSharding(counting({8, 8}), square2x2(), spec) + 1;
    EXPECT_EQ(read(result), expected);
    EXPECT_EQ(result.sharding(), Sharding(square2x2(), spec));
  }
  EXPECT_THAT(explainLastCompile(), HasSubstr(R"(was [{"x"}, {"y"}], and is now [{"y"}, {"x"}])"));
}

TEST_F(Meshes, OutputsFedBackKeepTheirShardingAndTheirMemory) {
  Tensor x = over(4, counting({10, 3}, 1));
  Meter meter;
  for (int step = 0; step < 10; ++step) {
    x /= sum(x, 0);
    sync();
    EXPECT_EQ(x.sharding()->toString(), R"([{"x"}, {}])");
  }
  EXPECT_EQ(meter.compiles(), 1);
  EXPECT_EQ(meter.donatedBytes(), 10 * 120);
}

TEST_F(Meshes, AskingForAShardingRunsNothing) {
  Meter meter;
  Tensor product = transpose(matmul(over(4, counting({10, 3})), counting({3, 5})));
  EXPECT_EQ(product.sharding()->toString(), R"([{}, {"x"}])");
  EXPECT_THAT(explain({sum(product)}), testing::ContainsRegex("all.reduce"));
  EXPECT_EQ(meter.executions() + meter.compiles(), 0);
}

TEST_F(Meshes, AnUnmarkedTensorSuitsEveryMesh) {
  Tensor shared = counting({6}) * 2, a = over(2, counting({6})) + shared,
         b = over(3, counting({6})) - shared;
  sync();
  EXPECT_THAT(read(a), ElementsAre(0, 3, 6, 9, 12, 15));
  EXPECT_THAT(errorOf([&] { a + b; }), HasSubstr("different meshes"));
  EXPECT_THAT(read(a + over(2, b * 1) + shared), ElementsAre(0, 4, 8, 12, 16, 20));
}

TEST_F(Meshes, BadShardingsAreRefusedAtTheCall) {
  auto mark = [](const PartitionSpec &spec) {
    return errorOf([&] { markSharding(zeros({4, 4}), square2x2(), spec); });
  };
  EXPECT_THAT(mark({"z", {}}), HasSubstr("unknown mesh axis \"z\""));
  EXPECT_THAT(mark({{"x", "y"}, "x"}), HasSubstr("\"x\" is used twice"));
  EXPECT_THAT(mark({"x"}), HasSubstr("has 1 dimensions, but the tensor is 4x4"));
}

/// Exits with 0 if the product is right after these first calls of the process.
void startUp(std::string order) {
  std::optional<Mesh> mesh;
  Tensor unmarked;
  for (char step : order) {
    if (step == 's')
      manualSeed(3);
    else if (step == 'd')
      devices();
    else if (step == 't')
      unmarked = counting({2, 8});
    else
      mesh = *Mesh::create({8, 1}, {"data", "model"});
  }
  Floats product = read(matmul(unmarked, markSharding(rand({8, 3}), *mesh, {"data", "model"})));
  manualSeed(3);
  std::exit(testing::Matches(near(read(matmul(counting({2, 8}), rand({8, 3})))))(product) ? 0 : 1);
}

TEST(StartUp, EveryOrderGivesTheSameProduct) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::string order = "dmst";
  do
    EXPECT_EXIT(startUp(order), testing::ExitedWithCode(0), "") << order;
  while (std::ranges::next_permutation(order).found);
}

} // namespace
} // namespace plait
