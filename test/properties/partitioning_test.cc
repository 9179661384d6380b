// Faults that partitioners are known for. Each program is checked against its unsharded run twice:
// in the interpreter, which poisons padding and compares replicas, and compiled.
#include "plait/compile.h"
#include "test/properties/program.h"

#include "mlir/AsmParser/AsmParser.h"

#include <gmock/gmock.h>

#include <cmath>

namespace mlir::plait::properties {
namespace {

using reference::Literal;
using reference::Literals;
using sharding::SpecAttr;
using testing::Each;
using testing::ElementsAre;
using Numbers = std::vector<double>;
using Values = SmallVector<Value>;

Numbers sequence(int64_t count, double first = 0, double step = 1) {
  Numbers numbers;
  for (int64_t i : llvm::seq(count))
    numbers.push_back(first + step * static_cast<double>(i));
  return numbers;
}

/// Distinct whole numbers in no order, all negative.
Numbers scrambled(int64_t count) {
  Numbers numbers;
  for (int64_t i : Random(count).permutation(count))
    numbers.push_back(static_cast<double>(-1 - i));
  return numbers;
}

class Sharded {
public:
  explicit Sharded(std::string mesh = R"(["x"=4])") : mesh(std::move(mesh)) {
    program.getModule()->setAttr(kDevicesAttr,
                                 b.getI64IntegerAttr(spec("[]").getMesh().getDeviceCount()));
  }

  /// An argument that is split along its first dimension.
  Value split(ArrayRef<int64_t> shape, const Numbers &numbers, StringRef element = "f32") {
    Value x = whole(shape, numbers, element);
    std::string dims = R"([{"x"})";
    for (size_t i = 1; i < shape.size(); ++i)
      dims += ", {}";
    specs[cast<BlockArgument>(x).getArgNumber()] = spec(dims + "]");
    return x;
  }

  Value whole(ArrayRef<int64_t> shape, const Numbers &numbers, StringRef element = "f32") {
    Literal literal(RankedTensorType::get(shape, program.parseType(element)));
    for (int64_t i : llvm::seq(literal.size()))
      literal.setDouble(i, numbers.at(i));
    return program.addArgument(literal);
  }

  Value shard(Value x, const std::string &dims) { return ShardOp::create(b, x, spec(dims)); }

  /// Returns the compiled results. They may be `tolerance` steps from the unsharded ones.
  std::vector<Numbers> run(ArrayRef<Value> results, double tolerance = 0) {
    for (Value result : results)
      program.addResult(result, tolerance);
    program.finish();
    for (auto [argument, given] : specs)
      program.getMain().setArgAttr(argument, kShardingAttr, given);
    Literals expected = program.interpret();
    compilation = ::plait::compile(::plait::Module::parse(program.toString()).value()).value();
    EXPECT_TRUE(succeeded(program.transform("plait-propagate-shardings,plait-partition")));
    EXPECT_TRUE(program.compare(
        reference::runPartitioned(program.getMain(), program.getArguments()).value_or(Literals()),
        expected));
    Literals compiled;
    std::vector<Numbers> numbers;
    for (auto [array, like] : llvm::zip_equal(runCompiled(), expected)) {
      const Literal &result = compiled.emplace_back(like.getType(), array.data());
      numbers.emplace_back();
      for (int64_t i : llvm::seq(result.size()))
        numbers.back().push_back(result.getDouble(i));
    }
    EXPECT_TRUE(program.compare(compiled, expected));
    return numbers;
  }

  std::vector<::plait::Array> runCompiled(int threads = 0) const {
    const ::plait::Executable &executable = compilation->executable;
    std::vector<::plait::DeviceArray> arguments;
    for (auto [i, literal] : llvm::enumerate(program.getArguments())) {
      auto array =
          ::plait::Array::copyOf({executable.arguments()[i].type, literal.getBytes().data()});
      arguments.push_back(executable.placeArgument(i, array.value()).value());
    }
    ::plait::RunResult run =
        executable.run(compilation->mesh, arguments, {.threads = threads}).value();
    std::vector<::plait::Array> results;
    for (const ::plait::DeviceArray &result : run.results)
      results.push_back(result.toHost().value());
    return results;
  }

  Value sum(Value x) { return b.reduce(BinaryKind::Add, x, otherDims(rankOf(x), {})); }
  Value contractRows(Value x, Value y) {
    return DotOp::create(b, x, y, Dims(), Dims(), Dims{0}, Dims{0});
  }

  Value argmax(Value x) {
    Values inputs{x, b.iota(b.getI32Type(), shapeOf(x), 0)};
    Values inits{b.constant(elementOf(x), -INFINITY), b.integer(b.getI32Type(), 0)};
    auto op = ReduceOp::create(b, inputs, inits, ArrayRef<int64_t>{0});
    b.buildBody(op.getBody(), inputs, [](GraphBuilder &b, ValueRange s) -> Values {
      Value wins = b.compare(Comparison::Gt, s[2], s[0]);
      return {b.select(wins, s[2], s[0]), b.select(wins, s[3], s[1])};
    });
    return op.getResult(1);
  }

  /// The positions of the elements, from the greatest down.
  Value argsort(Value x) {
    Values inputs{x, b.iota(b.getI32Type(), shapeOf(x), 0)};
    auto op = SortOp::create(b, inputs, 0);
    b.buildBody(op.getBody(), inputs, [](GraphBuilder &b, ValueRange s) -> Values {
      return {b.compare(Comparison::Gt, s[0], s[2])};
    });
    return op.getResult(1);
  }

  Value runningSum(Value x) {
    auto op = ScanOp::create(b, x, b.constant(elementOf(x), 0), 0);
    b.buildCombiner(op.getBody(), x, BinaryKind::Add);
    return op.getResult(0);
  }

  Program program;
  GraphBuilder b = program.getBuilder();
  std::optional<::plait::Compilation> compilation;

private:
  SpecAttr spec(const std::string &dims) {
    return cast<SpecAttr>(parseAttribute(
        "#sharding.spec<#sharding.mesh<" + mesh + ">, " + dims + ">", b.getContext()));
  }

  std::string mesh;
  std::map<unsigned, SpecAttr> specs;
};

TEST(Partitioning, PaddingDoesNotLeak) {
  Sharded s;
  GraphBuilder &b = s.b;
  Value x = s.split({10, 3}, scrambled(30));
  auto along = [&](BinaryKind combiner, Value y) { return b.reduce(combiner, y, 0); };
  auto spread = [&](Value row) { return b.broadcast(row, {10, 3}, 1); };
  auto mean = [&](Value y) {
    return b.div(along(BinaryKind::Add, y), b.constant(b.getF32Type(), 10));
  };
  Value centred = b.sub(x, spread(mean(x))), most = along(BinaryKind::Max, x);
  Value exponential = b.unary(UnaryKind::Exp, b.sub(x, spread(most))), ones = b.div(x, x);
  auto results = s.run({most, s.contractRows(ones, ones), mean(x), mean(b.mul(centred, centred)),
                        along(BinaryKind::Mul, x), s.argmax(x),
                        b.div(exponential, spread(along(BinaryKind::Add, exponential)))},
                       16);
  EXPECT_THAT(results[0], Each(testing::Lt(0)));
  EXPECT_THAT(results[1], Each(10));
}

TEST(Partitioning, EmptyAndTinyShards) {
  for (int64_t rows : {0, 1, 2, 5}) {
    Sharded s;
    Value x = s.split({rows, 4}, sequence(rows * 4, 1));
    auto results = s.run({s.sum(x), s.shard(x, R"([{}, {"x"}])"), s.shard(x, "[{}, {}]"), x});
    EXPECT_THAT(results[0], ElementsAre(rows * 4 * (rows * 4 + 1) / 2));
    EXPECT_THAT(ArrayRef(results).drop_front(), Each(sequence(rows * 4, 1)));
  }
}

TEST(Partitioning, RollsOfOneElementShards) {
  Sharded s;
  Value x = s.split({4}, {1, 10, 100, 1000}), zero = s.b.constant(s.b.getF32Type(), 0);
  auto roll = [&](int64_t n) {
    return s.b.concatenate({s.b.padDim(x, zero, 0, n - 4, 0), s.b.padDim(x, zero, 0, 0, -n)}, 0);
  };
  EXPECT_THAT(s.run(s.b.add(roll(1), roll(3)))[0], ElementsAre(1010, 101, 1010, 101));
}

TEST(Partitioning, PartialSumsAreNotValues) {
  Sharded s;
  GraphBuilder &b = s.b;
  Value total = s.sum(s.split({10, 3}, sequence(30)));
  Value halves = s.split({10, 1}, Numbers(10, 0.5)), ones = s.split({10, 1}, Numbers(10, 1));
  auto five = [&] { return s.contractRows(halves, ones); };
  Value squared = five(), three = b.constant(b.getF32Type(), 3);
  EXPECT_THAT(
      s.run({b.add(total, b.constantLike(total, 10)), total, b.add(five(), three),
             b.binary(BinaryKind::Min, five(), three), b.mul(squared, squared),
             b.convert(five(), b.getI32Type())}),
      ElementsAre(Numbers{445}, Numbers{435}, Numbers{8}, Numbers{3}, Numbers{25}, Numbers{5}));
}

TEST(Partitioning, CombinersUseGlobalPositions) {
  Sharded s;
  Value x = s.split({10}, {1, 4, 9, 2, 4, 0, 3, 9, 5, 8});
  Numbers holed = sequence(10);
  holed[4] = NAN;
  auto results = s.run({s.argmax(x), s.b.sliceDim(s.argsort(x), 0, 0, 3), s.argsort(s.b.add(x, x)),
                        s.runningSum(x), s.b.reduce(BinaryKind::Max, s.split({10}, holed), 0)});
  EXPECT_THAT(results,
              ElementsAre(Numbers{2}, Numbers{2, 7, 9}, Numbers{2, 7, 9, 8, 1, 4, 6, 3, 0, 5},
                          Numbers{1, 5, 14, 16, 20, 20, 23, 32, 37, 45},
                          ElementsAre(testing::IsNan())));
}

TEST(Partitioning, LongSortsAreStable) {
  for (auto [mesh, count] :
       {std::pair(R"(["x"=2])", 8200), {R"(["x"=3])", 9001}, {R"(["x"=8])", 8191}}) {
    Sharded s(mesh);
    Numbers ties = scrambled(count);
    for (double &x : ties)
      x = std::floor(x / 100);
    s.run(s.argsort(s.split({count}, ties)));
    EXPECT_EQ(s.compilation->warnings, "");
    EXPECT_THAT(s.program.toString(), testing::Not(testing::HasSubstr("all_gather")));
  }
}

TEST(Partitioning, PaddedTapsMeetNoInfinity) {
  // Each tile of the window has 2 taps, so the third tile has one that is padding, and the last
  // two.
  Sharded s;
  Numbers image = sequence(7, 1);
  image[6] = INFINITY;
  Value x = s.split({1, 7, 1, 1}, image), window = s.split({5, 1, 1, 1}, Numbers(5, 1));
  Value y = ConvolutionOp::create(s.b, x, window, Dims{1}, Dims{0}, Dims{0}, Dims{1}, Dims{1});
  EXPECT_THAT(s.run(y)[0], ElementsAre(15, 20, INFINITY));
  EXPECT_EQ(s.compilation->warnings, "");
}

TEST(Partitioning, UnusedAndPermutedAxes) {
  for (const char *mesh : {R"(["x"=4, "y"=2])", R"(["x"=4, "y"=1])", R"(["y"=4, "x"=1])",
                           R"(["x"=4, "y"=2], device_ids=[7, 6, 5, 4, 3, 2, 1, 0])"}) {
    Sharded s(mesh);
    auto join = [&](const Numbers &first, const Numbers &second) {
      return s.b.concatenate({s.split({4}, first), s.split({12}, second)}, 0);
    };
    EXPECT_THAT(s.run({join(Numbers(4, 1), Numbers(12, 1)), join(sequence(4), sequence(12, 4))}),
                ElementsAre(Numbers(16, 1), sequence(16)));
  }
}

TEST(Partitioning, ViewsCrossBorders) {
  Sharded s;
  GraphBuilder &b = s.b;
  Value x = s.split({10, 3}, sequence(30));
  auto results =
      s.run({b.reshape(x, {30}), b.reshape(x, {5, 6}), b.reverse(x, {0, 1}),
             b.sliceDim(x, 0, 0, 10, 3), b.sub(b.sliceDim(x, 0, 1, 10), b.sliceDim(x, 0, 0, 9))});
  EXPECT_THAT(results,
              ElementsAre(sequence(30), sequence(30), sequence(30, 29, -1),
                          Numbers{0, 1, 2, 9, 10, 11, 18, 19, 20, 27, 28, 29}, Numbers(27, 3)));
}

TEST(Partitioning, WindowsCrossBorders) {
  for (int64_t inputDilation : {1, 2})
    for (int64_t windowDilation : {1, 2})
      for (int64_t padding : {3, 10}) {
        Sharded s;
        GraphBuilder &b = s.b;
        Value x = s.split({9}, scrambled(9)), filter = s.whole({7, 1, 1, 1}, sequence(7, 1));
        Dims stride{2}, edge{padding}, holes{inputDilation}, gaps{windowDilation};
        auto pool = ReduceWindowOp::create(b, x, b.constant(b.getF32Type(), -INFINITY), Dims{7},
                                           stride, edge, edge, holes, gaps);
        b.buildCombiner(pool.getBody(), x, BinaryKind::Max);
        Value convolved = ConvolutionOp::create(b, b.reshape(x, {1, 9, 1, 1}), filter, stride, edge,
                                                edge, holes, gaps);
        s.run({s.shard(pool.getResult(0), R"([{"x"}])"),
               s.shard(b.add(convolved, b.constantLike(convolved, 1)), R"([{}, {"x"}, {}, {}])")});
      }
}

TEST(Partitioning, GatherAndScatter) {
  Sharded s;
  GraphBuilder &b = s.b;
  Value table = s.split({10, 4}, sequence(40)), updates = s.split({4, 1, 4}, Numbers(16, 100));
  Values results;
  for (const Numbers &numbers : {Numbers{0, 9, 9, 3}, Numbers{-1, 10, 11, 3}}) {
    Value indices = s.split({4}, numbers, "i32");
    auto scatter =
        ScatterOp::create(b, table.getType(), table, indices, updates, Dims{0}, Dims{-1});
    b.buildCombiner(scatter.getBody(), table, BinaryKind::Add);
    Value rows = GatherOp::create(b, table, indices, Dims{0}, Dims{-1}, Dims{1, 4});
    results.append({b.reduce(BinaryKind::Min, rows, {1, 2}),
                    b.reduce(BinaryKind::Min, scatter.getResult(0), 1)});
  }
  EXPECT_THAT(s.run(results),
              ElementsAre(Numbers{0, 36, 36, 12}, Numbers{100, 4, 8, 112, 16, 20, 24, 28, 32, 236},
                          Numbers{0, 36, 36, 12}, Numbers{0, 4, 8, 112, 16, 20, 24, 28, 32, 36}));
}

TEST(Partitioning, RowsMoveAndNotTensors) {
  constexpr int64_t kRowBytes = 256 * sizeof(float);
  auto bytesSent = [](function_ref<Value(Sharded &, Value)> build) {
    Sharded s;
    Numbers numbers = sequence(1024 * 256);
    for (double &number : numbers)
      number = std::fmod(number, 251);
    s.run(build(s, s.split({1024, 256}, numbers)));
    return s.compilation->statistics.bytesSentPerDevice;
  };
  EXPECT_EQ(bytesSent([](Sharded &s, Value x) { return s.runningSum(x); }), 3 * kRowBytes);
  EXPECT_EQ(bytesSent([](Sharded &s, Value x) { return s.b.sliceDim(x, 0, 0, 1023); }), 0);
  EXPECT_EQ(bytesSent([](Sharded &s, Value x) { return s.b.sliceDim(x, 0, 1, 1024); }), kRowBytes);
  EXPECT_EQ(bytesSent([](Sharded &s, Value x) -> Value {
              Values starts{s.whole({}, {700}, "i32"), s.b.integer(s.b.getI32Type(), 0)};
              return DynamicSliceOp::create(s.b, x, starts, Dims{1, 256});
            }),
            kRowBytes * 3 / 2);
}

TEST(Partitioning, ContractionsAreReproducible) {
  Sharded s;
  Random random(1);
  auto matrix = [&](int64_t columns) {
    Numbers numbers(1000 * columns);
    std::ranges::generate(numbers, [&] { return 2 + random.real(); });
    return s.split({1000, columns}, numbers);
  };
  Value x = matrix(37);
  s.run(s.contractRows(x, matrix(19)), 64);
  ::plait::Array first = s.runCompiled(1)[0];
  for (int call : llvm::seq(200))
    ASSERT_TRUE(std::ranges::equal(s.runCompiled(1 << call % 3)[0].values<uint32_t>(),
                                   first.values<uint32_t>()));
}

} // namespace
} // namespace mlir::plait::properties
