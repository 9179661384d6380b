// Fourier transforms and small matrices, whose generated code depends on the width of a vector.
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

class TransformCase {
public:
  explicit TransformCase(uint64_t seed)
      : random(seed), b(program.getBuilder()),
        element(random.oneIn(2) ? b.getF32Type() : Type(b.getF64Type())) {}

  ValueRange fft() {
    Dims lengths{random.oneIn(2) ? random.between(1, 70)
                                 : random.among({64, 96, 128, 143, 148, 331})};
    if (random.oneIn(3))
      lengths.insert(lengths.begin(), random.between(1, 20));
    Dims shape = concat(random.among({1, 1, 3, 8, 21}), lengths), half = shape;
    half.back() = half.back() / 2 + 1;
    int64_t kind = random.between(0, 3);
    SmallVector<Value> inputs(kind == 2 ? 1 : 2);
    for (Value &input : inputs)
      input = integers(kind == 3 ? half : shape);
    SmallVector<Type> types(kind == 3 ? 1 : 2,
                            RankedTensorType::get(kind == 2 ? half : shape, element));
    return call("fft", inputs, types, concat(kind, lengths));
  }

  ValueRange cholesky() {
    Value a = dominantMatrices();
    return call("cholesky", a, a.getType(), {});
  }

  ValueRange lu() {
    Value a = dominantMatrices();
    // Neighbouring matrices need different pivots.
    Value isOdd = b.convert(b.binary(BinaryKind::And, b.iota(b.getI32Type(), shapeOf(a), 0),
                                     b.integer(b.getI32Type(), 1)),
                            b.getI1Type());
    a = b.select(isOdd, a, b.reverse(a, 1));
    Type indices = RankedTensorType::get(shapeOf(a).drop_back(), b.getI32Type());
    return call("lu", a, {a.getType(), indices, indices}, {});
  }

  ValueRange solve() {
    Value a = dominantMatrices();
    Dims flags = llvm::map_to_vector(llvm::seq(4), [&](int) { return random.between(0, 1); });
    // With a unit diagonal, the solution would grow with the other elements.
    a = b.div(a, b.constantLike(a, 256));
    Dims shape(shapeOf(a));
    shape[flags[3] ? 1 : 2] = random.among({1, 2, 5, 8, 19});
    Value sides = integers(shape);
    return call("triangular_solve", {a, sides}, sides.getType(), flags);
  }

  void check(ValueRange results, const Twine &name) {
    for (Value result : results)
      program.addCloseResult(result, element.isF32() ? 2e-6 : 4e-15);
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, name, {.fold = false, .threads = random.between(1, 3)}));
  }

private:
  Value integers(ArrayRef<int64_t> shape) {
    return program.addIntegers(RankedTensorType::get(shape, element), random, 4);
  }

  Value dominantMatrices() {
    int64_t n = random.among({1, 2, 3, 4, 5, 9, 16, 24, 25});
    Dims shape{random.among({1, 1, 2, 8, 37}), n, n};
    Value isDiagonal =
        b.compare(Comparison::Eq, b.iota(element, shape, 1), b.iota(element, shape, 2));
    return b.select(isDiagonal, b.constant(element, 200, shape), integers(shape));
  }

  ValueRange call(StringRef name, ValueRange inputs, TypeRange types, const Dims &parameters) {
    return RoutineOp::create(b, types, name, inputs, llvm::to_vector_of<double>(parameters), 1)
        .getResults();
  }

  Random random;
  Program program;
  GraphBuilder b;
  Type element;
};

TEST(Transforms, Ffts) { sweep(&TransformCase::fft, 20); }
TEST(Transforms, Cholesky) { sweep(&TransformCase::cholesky, 10); }
TEST(Transforms, Lu) { sweep(&TransformCase::lu, 10); }
TEST(Transforms, TriangularSolves) { sweep(&TransformCase::solve, 20); }
TEST(SlowTransforms, Ffts) { sweep(&TransformCase::fft, 300); }
TEST(SlowTransforms, TriangularSolves) { sweep(&TransformCase::solve, 200); }

} // namespace
} // namespace mlir::plait::properties
