// Pools, pads and convolutions whose windows are padded, strided and dilated in several dimensions.
// The sizes make vectors of every width straddle the edges of short rows and of long ones.
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

class WindowCase {
public:
  explicit WindowCase(uint64_t seed) : random(seed), b(program.getBuilder()) {
    element =
        program.parseType(random.among({"f32", "f32", "f32", "f64", "bf16", "f16", "i8", "ui8",
                                        "i16", "ui16", "i32", "i64", "i1", "f8E4M3FN"}));
  }

  Value pool() {
    Value x = operand(shape(random.between(1, 4)));
    Window w = windowOver(shapeOf(x));
    Value init = argument({});
    auto op = ReduceWindowOp::create(b, ValueRange(x), ValueRange(init), w.sizes, w.strides, w.low,
                                     w.high, w.inputDilation, w.windowDilation);
    b.buildCombiner(op.getBody(), x,
                    random.among({BinaryKind::Max, BinaryKind::Min, BinaryKind::Add}));
    return op.getResult(0);
  }

  /// Sums shifted copies of a padded tensor, as stencils and the gradients of pools do.
  Value stencil() {
    Value x = operand(shape(random.between(1, 4))), total;
    Window w = windowOver(shapeOf(x));
    Dims interior = llvm::map_to_vector(w.inputDilation, [](int64_t step) { return step - 1; });
    Value padded = b.pad(x, argument({}), w.low, w.high, interior);
    for (int64_t taps = random.between(1, 3); taps > 0; --taps) {
      Dims starts, limits;
      for (auto [size, window] : llvm::zip_equal(shapeOf(padded), w.sizes)) {
        starts.push_back(random.between(0, window - 1));
        limits.push_back(starts.back() + size - window + 1);
      }
      Value tap = b.slice(padded, starts, limits, w.strides);
      total = total ? b.add(total, tap) : tap;
    }
    return total;
  }

  /// Has few channels, as the first layer of a network and its gradient do.
  Value convolution() {
    Dims space = shape(random.between(1, 3), 4200);
    Window w = windowOver(space);
    int64_t groups = random.among({1, 1, 1, 2, 8}), inputs = random.among({1, 1, 2, 3, 8});
    int64_t outputs = groups * inputs > 8 ? 1 : random.among({1, 1, 2, 8});
    Value image = operand(concat(random.between(1, 2), space, {groups, inputs}));
    Value filter = operand(concat(w.sizes, {inputs, groups, outputs}));
    Value result = ConvolutionOp::create(b, image, filter, w.strides, w.low, w.high,
                                         w.inputDilation, w.windowDilation);
    // Adding +0 settles the sign of a zero.
    return isa<FloatType>(element) ? b.add(result, b.constantLike(result, 0)) : result;
  }

  void check(Value x, const Twine &name) {
    if (random.oneIn(3))
      x = b.binary(BinaryKind::Max, x, argument(shapeOf(x)));
    if (random.oneIn(4))
      x = b.transpose(x, random.permutation(rankOf(x)));
    program.addResult(x);
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, name, {.threads = random.between(1, 3)}));
  }

private:
  struct Window {
    Dims sizes, strides, low, high, inputDilation, windowDilation;
  };

  Dims shape(int64_t rank, int64_t most = 20'000) {
    Dims sizes(rank);
    do
      std::ranges::generate(sizes, [&] {
        return random.oneIn(4) ? random.among({33, 48, 100, 1000, 2048, 2053, 3072, 4096})
                               : random.among({1, 2, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16});
      });
    while (llvm::product_of(sizes) > most);
    return sizes;
  }

  /// Leaves at least one window, of at most 49 elements, and a result that is quick to interpret.
  Window windowOver(ArrayRef<int64_t> input) {
    Window w;
    int64_t spread = 1;
    for (int64_t size : input) {
      WindowDim dim;
      if (!random.oneIn(3))
        dim = {random.among({1, 2, 3, 3, llvm::product_of(w.sizes) <= 7 ? 7 : 1}),
               random.among({1, 1, 2, 3}),
               random.among({-1, 0, 0, 1, 2, 3, 9}),
               random.among({-1, 0, 0, 1, 2, 3}),
               spread < 3 ? random.among({1, 1, 2, 3}) : 1,
               random.among({1, 1, 2})};
      dim.size = dim.size * llvm::product_of(w.sizes) > 49 ? 1 : dim.size;
      int64_t length = dim.low + (size - 1) * dim.inputDilation + 1;
      dim.high = std::max(dim.high, (dim.size - 1) * dim.windowDilation + 1 - length);
      spread *= dim.inputDilation;
      w.sizes.push_back(dim.size);
      w.strides.push_back(dim.stride);
      w.low.push_back(dim.low);
      w.high.push_back(dim.high);
      w.inputDilation.push_back(dim.inputDilation);
      w.windowDilation.push_back(dim.windowDilation);
    }
    return w;
  }

  Value argument(ArrayRef<int64_t> sizes) {
    return program.addIntegers(RankedTensorType::get(sizes, element), random, 4);
  }

  Value operand(ArrayRef<int64_t> sizes) {
    Dims order = random.permutation(std::ssize(sizes));
    if (random.oneIn(3))
      return b.transpose(argument(pick(sizes, order)), invertPermutation(order));
    return random.oneIn(6) ? b.reverse(argument(sizes), order[0]) : argument(sizes);
  }

  Program program;
  Random random;
  GraphBuilder b;
  Type element;
};

TEST(Windows, Pools) { sweep(&WindowCase::pool, 25); }
TEST(Windows, Stencils) { sweep(&WindowCase::stencil, 25); }
TEST(Windows, Convolutions) { sweep(&WindowCase::convolution, 15); }
TEST(SlowWindows, Pools) { sweep(&WindowCase::pool, 300); }
TEST(SlowWindows, Stencils) { sweep(&WindowCase::stencil, 300); }
TEST(SlowWindows, Convolutions) { sweep(&WindowCase::convolution, 200); }

} // namespace
} // namespace mlir::plait::properties
