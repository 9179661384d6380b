// Ops at the sizes at which the passes in passes/arrange choose another algorithm for them.
// Elements are small integers, so that every order of summing gives the same result, and ties are
// common.
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

using Values = SmallVector<Value>;

class AlgorithmCase {
public:
  explicit AlgorithmCase(uint64_t seed) : random(seed), b(program.getBuilder()) {}

  void winograd() {
    pickType({"f32", "f32", "f64"});
    int64_t groups = random.among({1, 1, 2}), inputs = random.between(24, 50);
    Dims space{random.between(9, 22), random.between(9, 22)}, taps{3, 3};
    if (random.oneIn(4)) {
      space.insert(space.begin(), 3);
      taps.insert(taps.begin(), random.between(1, 2));
    }
    Dims ones(space.size(), 1), low(space.size()), high(low);
    for (int64_t &edge : llvm::concat<int64_t>(low, high))
      edge = random.among({0, 1, 1, 2});
    Value image = operand(concat(random.between(1, 3), space, {groups, inputs}));
    Value filter = operand(concat(taps, {inputs, groups, random.between(24, 50)}));
    addSum(ConvolutionOp::create(b, image, filter, ones, low, high, ones, ones));
  }

  /// Vectors cross from one pixel or row into the next, in a convolution and in its filter's
  /// gradient.
  void raggedConvolution() {
    pickType({"f32", "f32", "f64", "bf16", "i32"});
    int64_t features = random.between(1, 30), batch = random.between(1, 3);
    Dims space{random.between(3, 13), random.between(5, 21)}, ones{1, 1}, low{1, 2}, high{1, 0};
    Dims taps{random.between(1, 3), random.between(2, 5)};
    if (random.oneIn(2)) {
      std::swap(features, batch);
      taps = {space[0] + 3 - taps[0], space[1] + 3 - taps[1]};
    }
    Value image = operand(concat(batch, space, {1, features}));
    Value filter = operand(concat(taps, {features, 1, random.between(1, 20)}));
    addSum(ConvolutionOp::create(b, image, filter, ones, low, high, ones, ones));
  }

  void transposedConvolution() {
    pickType({"f32", "f32", "f64", "i32"});
    Dims space(random.between(1, 2)), taps, strides, low, high, holes, dilations;
    for (int64_t &size : space) {
      size = random.between(1, 12);
      holes.push_back(random.among({1, 2, 2, 3, 4, 8}));
      taps.push_back(random.between(1, 2 * holes.back() + 1));
      strides.push_back(random.among({1, 1, 1, 2, 3}));
      dilations.push_back(random.among({1, 1, 1, 2, 3}));
      int64_t reach = (taps.back() - 1) * dilations.back();
      low.push_back(random.between(-1, reach + 1));
      high.push_back(
          std::max(random.between(-1, reach + 1), reach - low.back() - (size - 1) * holes.back()));
    }
    int64_t groups = random.among({1, 1, 3}), inputs = random.among({1, 3, 8});
    Value image = operand(concat(random.between(1, 2), space, {groups, inputs}));
    Value filter = operand(concat(taps, {inputs, groups, random.among({1, 3, 8})}));
    addSum(ConvolutionOp::create(b, image, filter, strides, low, high, holes, dilations));
  }

  void largePool() {
    pickType({"f32", "f32", "f64", "i32", "i8", "bf16"});
    int64_t rank = random.between(1, 3);
    Dims shape, sizes, strides, low, high, ones(rank, 1);
    for (int64_t dim : llvm::seq(rank)) {
      int64_t size = random.oneIn(3) ? 1 : random.between(2, rank == 1 ? 400 : 40 / (rank - dim));
      sizes.push_back(size);
      strides.push_back(random.among<int64_t>({1, 1, 2, size, size, (size + 1) / 2, 2 * size}));
      low.push_back(random.between(-1, size / 2));
      high.push_back(random.between(0, size / 2));
      shape.push_back(size + random.between(1, rank == 1 ? 3000 : 60 / rank));
    }
    // As in a pool's gradient.
    Dims holes = ones;
    if (random.oneIn(3)) {
      for (auto [size, stride] : llvm::zip_equal(shape, strides))
        size = llvm::divideCeilSigned(size, stride) + 1;
      std::swap(holes, strides);
    }
    Value x = operand(shape);
    auto op = ReduceWindowOp::create(b, ValueRange(x), ValueRange(argument({})), sizes, strides,
                                     low, high, holes, ones);
    b.buildCombiner(op.getBody(), x, anyCombiner());
    addSum(op.getResult(0));
  }

  void sort() {
    pickType({"i32", "i32", "i64", "ui8", "i16"});
    auto [shape, dim] = oneLongDim(random.among({70'000, 3000, 150}));
    Values inputs{program.addIntegers(RankedTensorType::get(shape, element), random,
                                      random.among({3, 100, 1'000'000})),
                  b.iota(b.getI32Type(), shape, dim)};
    auto op = SortOp::create(b, inputs, dim);
    Comparison order = random.among({Comparison::Lt, Comparison::Gt});
    b.buildBody(op.getBody(), inputs, [&](GraphBuilder &inner, ValueRange x) {
      return Values{inner.compare(order, x[0], x[2])};
    });
    int64_t length = shape[dim],
            kept = random.oneIn(3) ? length : random.between(1, length / 40 + 1);
    int64_t first = random.oneIn(3) ? length - kept : 0;
    for (Value result : op.getResults())
      program.addResult(b.sliceDim(result, dim, first, first + kept));
  }

  void scan() {
    pickType({"f32", "f32", "f64", "i32", "i8", "i64", "i1"});
    auto [shape, dim] = oneLongDim(random.oneIn(2) ? 400'000 : 300);
    Value x = operand(shape);
    auto op = ScanOp::create(b, x, argument({}), dim, random.oneIn(2));
    b.buildCombiner(op.getBody(), x, anyCombiner());
    addSum(op.getResult(0));
  }

  /// As JAX spells it. Where ties go to the later position, the op must be left as it is.
  void argmax() {
    pickType({"f32", "f32", "bf16", "i32", "ui8"});
    auto [shape, dim] = oneLongDim(random.oneIn(3) ? 100'000 : 300);
    Value x = operand(shape);
    if (isa<FloatType>(element) && random.oneIn(2))
      x = b.div(x, operand(shape));
    Values inputs{x, b.iota(b.getI32Type(), shape, dim)};
    Values inits{argument({}), b.integer(b.getI32Type(), 0)};
    auto op = ReduceOp::create(b, inputs, inits, ArrayRef(dim));
    Comparison order = random.among({Comparison::Lt, Comparison::Gt});
    Comparison ties = random.oneIn(5) ? Comparison::Gt : Comparison::Lt;
    b.buildBody(op.getBody(), inputs, [&](GraphBuilder &inner, ValueRange s) {
      Value wins = inner.binary(BinaryKind::Or, inner.compare(order, s[0], s[2]),
                                inner.compare(Comparison::Ne, s[0], s[0]));
      Value ahead = inner.binary(BinaryKind::And, inner.compare(Comparison::Eq, s[0], s[2]),
                                 inner.compare(ties, s[1], s[3]));
      return Values{inner.select(wins, s[0], s[2]),
                    inner.select(inner.binary(BinaryKind::Or, wins, ahead), s[1], s[3])};
    });
    program.addResult(op.getResult(1));
  }

  void histogram() {
    pickType({"f32", "i32", "f64", "i8"});
    int64_t rows = random.between(1, 120), width = random.among({1, 1, 3, 20});
    Dims positions{random.between(1, 3), random.between(30'000, 70'000) / width};
    addSum(scatter(operand({rows, width}), indices(positions, rows), {1, width}, {-1, -1}, 0));
  }

  void oneHot() {
    pickType({"f32", "i32", "bf16"});
    int64_t rows = random.between(1, 9), classes = random.between(1, 120),
            width = random.between(1, 3);
    Value table =
        b.constant(element, static_cast<double>(random.between(0, 1)), {rows, classes, width});
    addSum(scatter(table, indices({rows}, classes), {1, width}, {0}, 1));
  }

  /// What the gradient of reads in a loop, and vmap of a while loop, do to a carry.
  void carriedUpdates() {
    pickType({"f32", "i32", "f64"});
    Dims shape{random.between(1, 5), random.between(8, 60), random.between(1, 9)};
    Value zeros = b.constant(element, 0, shape), flags = operand({shape[0]});
    Values next = repeat(b, 3, {argument(shape)}, [&](Value trip, ValueRange carries) {
      auto update = [&](Value x) -> Value {
        if (random.oneIn(2))
          return scatter(x, b.add(indices({shape[0]}, shape[1]), b.convert(trip, b.getI32Type())),
                         {random.between(1, 2), shape[2]}, {0}, 1);
        return DynamicUpdateOp::create(b, x, operand({1, 2, shape[2]}), Values{trip, trip, trip});
      };
      Value x = carries[0], zero = b.constant(element, 0);
      if (random.oneIn(2)) {
        Value edge = b.padDim(operand({shape[0], 1, shape[2]}), zero, 1, 2, shape[1] - 3);
        return Values{b.add(x, b.add(update(zeros), random.oneIn(2) ? edge : update(zeros)))};
      }
      Value mask = random.oneIn(4) ? operand(shape) : b.broadcast(flags, shape, {0});
      Value onTrue = random.oneIn(2) ? update(x) : update(update(x));
      return Values{
          b.select(b.compare(Comparison::Gt, mask, zero), onTrue, random.oneIn(2) ? x : update(x))};
    });
    addSum(next[0]);
  }

  void check(const Twine &name) {
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, name, {.threads = random.between(1, 5)}));
  }

private:
  void pickType(std::initializer_list<const char *> names) {
    element = program.parseType(random.among(names));
  }

  BinaryKind anyCombiner() {
    return random.among({BinaryKind::Add, BinaryKind::Add, BinaryKind::Max, BinaryKind::Min});
  }

  /// A shape of up to `most` elements, and the dimension that has most of them.
  std::pair<Dims, int64_t> oneLongDim(int64_t most) {
    Dims shape{random.among({1, 1, 2}), 1, random.among({1, 1, 1, 3})};
    shape[1] = random.between(most / 2, most) / llvm::product_of(shape);
    return {shape, 1};
  }

  Value argument(ArrayRef<int64_t> shape) {
    return program.addIntegers(RankedTensorType::get(shape, element), random, 4);
  }

  Value operand(ArrayRef<int64_t> shape) {
    Dims order = random.permutation(std::ssize(shape));
    return random.oneIn(3) ? b.transpose(argument(pick(shape, order)), invertPermutation(order))
                           : argument(shape);
  }

  /// About half are out of bounds.
  Value indices(ArrayRef<int64_t> shape, int64_t size) {
    return program.addIntegers(RankedTensorType::get(shape, b.getI32Type()), random, size);
  }

  Value scatter(Value table, Value places, ArrayRef<int64_t> block, const Dims &batch,
                int64_t dim) {
    Value updates = operand(concat(shapeOf(places), block));
    auto op = ScatterOp::create(b, table.getType(), table, places, updates, Dims{dim}, batch);
    b.buildCombiner(op.getBody(), table, anyCombiner());
    return op.getResult(0);
  }

  /// Adding +0 settles the sign of a zero.
  void addSum(Value x) {
    program.addResult(isa<FloatType>(element) ? b.add(x, b.constantLike(x, 0)) : x);
  }

  Program program;
  Random random;
  GraphBuilder b;
  Type element;
};

TEST(Algorithms, Winograd) { sweep(&AlgorithmCase::winograd, 8); }
TEST(Algorithms, RaggedConvolutions) { sweep(&AlgorithmCase::raggedConvolution, 16); }
TEST(Algorithms, TransposedConvolutions) { sweep(&AlgorithmCase::transposedConvolution, 25); }
TEST(Algorithms, LargePools) { sweep(&AlgorithmCase::largePool, 25); }
TEST(Algorithms, Sorts) { sweep(&AlgorithmCase::sort, 12); }
TEST(Algorithms, Scans) { sweep(&AlgorithmCase::scan, 16); }
TEST(Algorithms, Argmax) { sweep(&AlgorithmCase::argmax, 12); }
TEST(Algorithms, Histograms) { sweep(&AlgorithmCase::histogram, 6); }
TEST(Algorithms, OneHot) { sweep(&AlgorithmCase::oneHot, 8); }
TEST(Algorithms, CarriedUpdates) { sweep(&AlgorithmCase::carriedUpdates, 25); }
TEST(SlowAlgorithms, Winograd) { sweep(&AlgorithmCase::winograd, 60); }
TEST(SlowAlgorithms, RaggedConvolutions) { sweep(&AlgorithmCase::raggedConvolution, 150); }
TEST(SlowAlgorithms, TransposedConvolutions) { sweep(&AlgorithmCase::transposedConvolution, 200); }
TEST(SlowAlgorithms, LargePools) { sweep(&AlgorithmCase::largePool, 200); }
TEST(SlowAlgorithms, Sorts) { sweep(&AlgorithmCase::sort, 60); }
TEST(SlowAlgorithms, Scans) { sweep(&AlgorithmCase::scan, 80); }
TEST(SlowAlgorithms, CarriedUpdates) { sweep(&AlgorithmCase::carriedUpdates, 200); }

} // namespace
} // namespace mlir::plait::properties
