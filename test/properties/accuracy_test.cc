// A long f32 sum of equal terms shows the worst growth of rounding errors, in each kind of kernel.
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

class LongSums : public testing::Test {
protected:
  Value filled(ArrayRef<int64_t> shape, double number = 0.1) {
    auto type = RankedTensorType::get(shape, b.getF32Type());
    return program.addArgument(
        reference::Literal::filled(type, reference::Encoding(b.getF32Type()).fromDouble(number)));
  }

  Value dot(Value x, int64_t left, Value y, int64_t right) {
    return DotOp::create(b, x, y, Dims{}, Dims{}, Dims{left}, Dims{right});
  }

  Value attend(Value scores, Value values) {
    auto spread = [&](BinaryKind kind, Value x) {
      return b.broadcast(b.reduce(kind, x, 1), shapeOf(x), 0);
    };
    Value powers = b.unary(UnaryKind::Exp, b.sub(scores, spread(BinaryKind::Max, scores)));
    Value weights = b.div(powers, spread(BinaryKind::Add, powers));
    return dot(weights, 1, values, 0);
  }

  /// The interpreter sums in a wider type, and rounds once.
  void expectWithin(double ulps, ValueRange results) {
    for (Value result : results)
      program.addResult(result, ulps);
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, "this test", {.threads = 2}));
  }

  Program program;
  GraphBuilder b = program.getBuilder();
};

TEST_F(LongSums, Running) {
  Value x = filled({300'000}), zero = b.constant(b.getF32Type(), 0);
  auto sums = ScanOp::create(b, ValueRange(x), ValueRange(zero), uint64_t{0}, /*reverse=*/false);
  b.buildCombiner(sums.getBody(), x, BinaryKind::Add);
  expectWithin(1, sums.getResults());
}

TEST_F(LongSums, AlongRowsAndAcrossThem) {
  expectWithin(24, {b.reduce(BinaryKind::Add, filled({16, 40'000}), 1),
                    b.reduce(BinaryKind::Add, filled({16, 5000, 8}), 1),
                    b.reduce(BinaryKind::Add, filled({300, 3, 200}), {0, 2}),
                    b.reduce(BinaryKind::Add, filled({500'000}), 0)});
}

TEST_F(LongSums, OverAWindow) {
  Value x = filled({20'010}), zero = b.constant(b.getF32Type(), 0);
  auto sums = ReduceWindowOp::create(b, ValueRange(x), ValueRange(zero), Dims{20'000}, Dims{1},
                                     Dims{0}, Dims{0}, Dims{1}, Dims{1});
  b.buildCombiner(sums.getBody(), x, BinaryKind::Add);
  expectWithin(24, sums.getResults());
}

TEST_F(LongSums, InThinProducts) {
  Value tall = filled({100'000, 8}), wide = filled({2, 200'000});
  expectWithin(128, {dot(tall, 0, tall, 0), dot(wide, 1, wide, 1),
                     dot(filled({2, 9000}), 1, filled({9000, 150}), 0)});
}

TEST_F(LongSums, OfHugeValuesUnderASoftmax) {
  Value scores = dot(filled({40, 4}), 1, filled({300, 4}), 1);
  expectWithin(64, attend(scores, filled({300, 5}, 3e38)));
}

TEST_F(LongSums, OfValuesThatOnlySubnormalWeightsReach) {
  // Every key but the first scores 95 less, and has a huge value.
  Value first =
      b.compare(Comparison::Eq, b.iota(b.getI32Type(), {64, 1}, 0), b.integer(b.getI32Type(), 0));
  Value keys = b.select(first, filled({64, 1}, 0), filled({64, 1}, -95));
  expectWithin(2000, attend(dot(filled({32, 1}, 1), 1, keys, 1),
                            b.select(first, filled({64, 1}, 0), filled({64, 1}, 3e38))));
}

} // namespace
} // namespace mlir::plait::properties
