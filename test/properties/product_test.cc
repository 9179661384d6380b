// Products on both sides of every threshold of passes/tile. Elements are small integers, so any
// order of summing is exact, and one wrong, missing or repeated term shows.
#include "dialects/simd/cpu.h"
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

/// A dot's sizes are listed in this order.
enum Role : uint8_t { Batch, Rows, Depth, Columns };

/// Keeps the interpreter's share of a case to some milliseconds.
bool isQuick(ArrayRef<int64_t> n) {
  return llvm::product_of(n) <= 12'000'000 &&
         n[Batch] * std::max({n[Rows] * n[Depth], n[Depth] * n[Columns], n[Rows] * n[Columns]}) <=
             600'000;
}

class ProductCase {
public:
  explicit ProductCase(uint64_t seed) : random(seed), b(program.getBuilder()) {
    element = program.parseType(random.among(
        {"f32", "f32", "f32", "f32", "f64", "f64", "i32", "i32", "i8", "i64", "bf16", "ui16"}));
  }

  /// Widens every operand from a type for which some CPUs have a dot-product instruction.
  Value widenedDot() {
    useNarrowFactors();
    return dot();
  }
  Value widenedConvolution() {
    useNarrowFactors();
    return convolution();
  }

  Value dot() {
    Dims sizes;
    do
      sizes = {random.among({1, 1, 1, 1, 2, 3, 8, 17, 100}), size(), size(), size()};
    while (!isQuick(sizes));
    return dotOf(sizes, [](Value x, ArrayRef<int64_t>) { return x; });
  }

  /// Has a result or an lhs that is too large for the cache, and so is fetched ahead.
  Value streamedDot() {
    int64_t wide = random.between(250, 260), narrow = random.between(13, 20);
    Dims sizes{1, 2111, narrow, wide};
    if (random.oneIn(2))
      std::swap(sizes[Depth], sizes[Columns]);
    return dotOf(sizes, [](Value x, ArrayRef<int64_t>) { return x; });
  }

  /// Splits one of the batch, the rows, the depth and the columns over four devices.
  Value shardedDot() {
    int64_t split = random.between(Batch, Columns);
    Dims sizes;
    do {
      sizes = {random.among({1, 1, 3}), size(), size(), size()};
      // 10 leaves the last shard short, and 5 leaves it empty.
      sizes[split] = random.among<int64_t>({10, 10, 5, 5, 1, sizes[split]});
    } while (!isQuick(sizes));
    program.getModule()->setAttr(kDevicesAttr, b.getI64IntegerAttr(4));
    auto mesh = sharding::MeshAttr::get(b.getContext(), b.getStringAttr("x"), 4, {});
    return dotOf(sizes, [&](Value x, ArrayRef<int64_t> roles) -> Value {
      SmallVector<sharding::DimSharding> dims(roles.size());
      for (auto [dim, role] : llvm::zip_equal(dims, roles))
        if (role == split)
          dim.axes = {mesh.getAxis(0)};
      return ShardOp::create(b, x, sharding::SpecAttr::get(b.getContext(), mesh, dims, {}, {}));
    });
  }

  Value convolution() {
    int64_t groups = random.among({1, 1, 1, 2, 3, 8, 20});
    auto channels = [&] {
      return groups > 3 ? random.between(1, 2) : random.among({1, 3, 7, 8, 16, 17, 33});
    };
    Dims image{random.between(1, 3)}, filter, strides, low, high, inputDilation, windowDilation;
    for (int64_t rank = random.between(1, 2); rank > 0; --rank) {
      image.push_back(random.among({1, 4, 7, 8, 13, 16, 25}));
      filter.push_back(random.among({1, 2, 3, 3, 5}));
      strides.push_back(random.among({1, 1, 2, 3}));
      low.push_back(random.between(-1, 2));
      high.push_back(random.between(0, 3));
      inputDilation.push_back(random.among({1, 1, 1, 2}));
      windowDilation.push_back(random.among({1, 1, 1, 2}));
    }
    image.append({groups, channels()});
    filter.append({image.back(), groups, channels()});
    Value lhs = operand(image), rhs = operand(filter);
    return ConvolutionOp::create(b, lhs, rhs, strides, low, high, inputDilation, windowDilation);
  }

  /// Has lines of several strips, and channels of whole and ragged vectors.
  Value depthwiseConvolution() {
    if (random.oneIn(4))
      useNarrowFactors();
    Dims image{random.between(1, 2)}, filter, strides, low, high, inputDilation, windowDilation;
    for (int64_t rank = random.between(1, 2); rank > 0; --rank) {
      image.push_back(rank > 1 ? random.among({1, 5, 8}) : random.among({3, 7, 14, 16, 23, 37}));
      filter.push_back(random.among({1, 2, 3, 3, 3, 5, 7}));
      strides.push_back(random.among({1, 1, 1, 2, 3}));
      low.push_back(random.between(-1, 3));
      high.push_back(random.between(-1, 3));
      inputDilation.push_back(random.among({1, 1, 1, 1, 2}));
      windowDilation.push_back(random.among({1, 1, 1, 2}));
    }
    int64_t groups = random.among({4, 8, 9, 16, 24, 32, 41});
    image.append({groups, 1});
    filter.append({1, groups, 1});
    Value lhs = operand(image), rhs = operand(filter);
    return ConvolutionOp::create(b, lhs, rhs, strides, low, high, inputDilation, windowDilation);
  }

  /// The window runs along an image that is too large for the cache.
  Value depthwiseFilterGradient() {
    element = random.oneIn(4) ? b.getF64Type() : b.getF32Type();
    int64_t groups = random.among({3, 16, 24, 64}), rank = random.between(1, 2), pixels = groups;
    Dims image{1}, cotangent, strides, low, high, windowDilation;
    for (int64_t dim : llvm::seq(rank)) {
      int64_t taps = dim + 1 < rank ? random.between(1, 3) : random.among({1, 2, 3, 3, 5, 9});
      cotangent.push_back(rank == 1 ? random.among({50, 263, 600}) : random.among({10, 14, 19}));
      strides.push_back(random.among({1, 1, 2}));
      windowDilation.push_back(random.among({1, 1, 2}));
      low.push_back(random.between(-1, 2));
      high.push_back(random.between(-1, 2));
      image.push_back((taps - 1) * strides[dim] + (cotangent[dim] - 1) * windowDilation[dim] + 1 -
                      low[dim] - high[dim]);
      pixels *= cotangent[dim];
    }
    int64_t batch = 66'000 / pixels + 1;
    Value lhs = operand(concat(image, {groups, batch}));
    Value rhs = operand(concat(cotangent, {batch, groups, 1}));
    return ConvolutionOp::create(b, lhs, rhs, strides, low, high, Dims(rank, 1), windowDilation);
  }

  /// Each window falls between the elements of the dilated image.
  Value convolutionOfHoles() {
    Value lhs = operand({1, 13, 1, 16}), rhs = operand({1, 16, 1, 8});
    return ConvolutionOp::create(b, lhs, rhs, Dims{2}, Dims{-1}, Dims{2}, Dims{2}, Dims{1});
  }

  void check(Value product, const Twine &name) {
    if (random.oneIn(3))
      program.addResult(product);
    program.addResult(epilogue(product));
    program.finish();
    std::vector<std::string> cpus = runnableCpus();
    if (!factors.empty() && llvm::cantFail(simd::Cpu::named("avx2+avxvnni", 1)).runsOnHost())
      cpus.insert(cpus.end(), {"host", "avx2+avxvnni"});
    EXPECT_TRUE(compiledEqualsInterpreted(
        program, name, {.cpu = random.among(cpus), .threads = random.among({1, 2, 2, 3, 8})}));
  }

private:
  void useNarrowFactors() {
    factors = {b.getBF16Type()};
    element = b.getF32Type();
    if (random.oneIn(3))
      return;
    factors = {b.getI8Type(), b.getIntegerType(8, /*isSigned=*/false)};
    if (random.oneIn(4))
      factors.push_back(b.getI16Type());
    element = b.getI32Type();
  }

  /// Each operand has its dimensions in any order. `annotate` sees it, with their roles.
  Value dotOf(ArrayRef<int64_t> sizes, function_ref<Value(Value, ArrayRef<int64_t>)> annotate) {
    Dims left = pick(Dims{Batch, Rows, Depth}, random.permutation(3));
    Dims right = pick(Dims{Batch, Depth, Columns}, random.permutation(3));
    Value lhs = annotate(operand(pick(sizes, left)), left);
    Value rhs = annotate(operand(pick(sizes, right)), right);
    auto dimOf = [](const Dims &roles, Role role) {
      return Dims{llvm::find(roles, role) - roles.begin()};
    };
    return DotOp::create(b, lhs, rhs, dimOf(left, Batch), dimOf(right, Batch), dimOf(left, Depth),
                         dimOf(right, Depth));
  }

  /// Near the sizes of register tiles, vectors, runs of the depth and blocks, or a prime.
  int64_t size() {
    if (random.oneIn(6))
      return random.oneIn(12) ? 0 : random.among({1, 1, 1, 2, 19, 53, 101, 211, 1009});
    int64_t threshold = random.oneIn(3)
                            ? random.among({96, 128, 192, 256, 384, 512, 768, 1536, 2048})
                            : random.among({2, 4, 6, 8, 12, 16, 24, 32, 48, 64});
    return threshold + random.between(-1, 1);
  }

  Value argument(Type type, ArrayRef<int64_t> shape) {
    if (!factors.empty() && type == element)
      return b.convert(argument(factors[random.between(0, std::ssize(factors) - 1)], shape),
                       element);
    // Integer sums are exact whatever the values, so bytes take their whole range.
    auto [least, greatest] = factors.size() < 2         ? std::pair(-5, 6)
                             : type.isUnsignedInteger() ? std::pair(0, 255)
                                                        : std::pair(-128, 127);
    reference::Literal values(RankedTensorType::get(shape, type));
    for (int64_t i : llvm::seq(values.size()))
      values.setDouble(i, static_cast<double>(random.between(least, greatest)));
    return program.addArgument(values);
  }

  /// An argument, perhaps through something that packing must fuse.
  Value operand(ArrayRef<int64_t> shape) {
    Dims order = random.permutation(std::ssize(shape)), larger(shape);
    switch (random.between(0, 9)) {
    case 0:
    case 1:
      return b.transpose(argument(element, pick(shape, order)), invertPermutation(order));
    case 2:
      return b.convert(argument(b.getI8Type(), shape), element);
    case 3:
      larger[order[0]] += 3;
      return b.sliceDim(argument(element, larger), order[0], 1, 1 + shape[order[0]]);
    case 4:
      return b.reverse(argument(element, shape), order[0]);
    default:
      return argument(element, shape);
    }
  }

  Value epilogue(Value x) {
    Dims order = random.permutation(rankOf(x));
    auto along = [&](int64_t dim) {
      return b.broadcast(argument(element, shapeOf(x)[dim]), shapeOf(x), dim);
    };
    switch (random.between(0, 6)) {
    case 0:
      return b.binary(BinaryKind::Max, b.add(x, along(order[0])), b.constantLike(x, 0));
    case 1:
      return b.add(x, argument(element, shapeOf(x)));
    case 2:
      return b.transpose(b.mul(x, b.constantLike(x, 3)), order);
    case 3:
      return b.convert(x, element.isF64() ? b.getF32Type() : b.getF64Type());
    case 4:
      return b.reduce(BinaryKind::Max, x, order[0]);
    default:
      return x;
    }
  }

  Program program;
  Random random;
  GraphBuilder b;
  Type element;
  /// What operands are widened from, if anything.
  SmallVector<Type> factors;
};

TEST(Products, Dots) { sweep(&ProductCase::dot, 100); }
TEST(Products, StreamedDots) { sweep(&ProductCase::streamedDot, 8); }
TEST(Products, ShardedDots) { sweep(&ProductCase::shardedDot, 50); }
TEST(Products, Convolutions) { sweep(&ProductCase::convolution, 30); }
TEST(Products, DepthwiseConvolutions) { sweep(&ProductCase::depthwiseConvolution, 40); }
TEST(Products, DepthwiseFilterGradients) { sweep(&ProductCase::depthwiseFilterGradient, 10); }
TEST(Products, ConvolutionsOfHoles) { sweep(&ProductCase::convolutionOfHoles, 6); }
TEST(Products, WidenedDots) { sweep(&ProductCase::widenedDot, 40); }
TEST(Products, WidenedConvolutions) { sweep(&ProductCase::widenedConvolution, 15); }
TEST(SlowProducts, WidenedDots) { sweep(&ProductCase::widenedDot, 600); }
TEST(SlowProducts, DepthwiseConvolutions) { sweep(&ProductCase::depthwiseConvolution, 400); }
TEST(SlowProducts, DepthwiseFilterGradients) { sweep(&ProductCase::depthwiseFilterGradient, 100); }
TEST(SlowProducts, Dots) { sweep(&ProductCase::dot, 2000); }
TEST(SlowProducts, StreamedDots) { sweep(&ProductCase::streamedDot, 100); }
TEST(SlowProducts, ShardedDots) { sweep(&ProductCase::shardedDot, 1000); }
TEST(SlowProducts, Convolutions) { sweep(&ProductCase::convolution, 600); }

} // namespace
} // namespace mlir::plait::properties
