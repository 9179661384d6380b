// Programs of the kinds that other compilers have got wrong: updates that read their own output,
// loop tails, odd ranks, and products with shared operands and results.
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

class Hazards : public testing::Test {
protected:
  /// Integers from -`reach` to `reach`, in no pattern.
  Value argument(StringRef type, int64_t reach = 4) {
    return program.addIntegers(program.parseType(("tensor<" + type + ">").str()), random, reach);
  }

  Value dot(Value x, int64_t left, Value y, int64_t right, ArrayRef<int64_t> batch = {}) {
    return DotOp::create(b, x, y, batch, batch, ArrayRef(left), ArrayRef(right));
  }

  /// Three rounds of `step`.
  ValueRange repeat(ArrayRef<Value> carries, function_ref<SmallVector<Value>(ValueRange)> step) {
    return properties::repeat(b, 3, llvm::to_vector(carries),
                              [&](Value, ValueRange old) { return step(old); });
  }

  void expectRight(ValueRange results) {
    for (Value result : results)
      program.addResult(result);
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, "this test", {.threads = 2}));
  }

  Value shiftRowsDown(Value x) {
    Value next = b.add(x, b.constantLike(x, 1));
    SmallVector<Value> starts = {b.integer(b.getI32Type(), 1), b.integer(b.getI32Type(), 0)};
    return DynamicUpdateOp::create(b, next, b.sliceDim(next, 0, 0, 7), starts);
  }

  Value sumOfSquares(StringRef rows, StringRef matrix) {
    Value x = argument(rows), product = dot(x, 1, argument(matrix), 0);
    return b.reduce(BinaryKind::Add, b.mul(product, product), 1);
  }

  Program program;
  Random random{0};
  GraphBuilder b = program.getBuilder();
};

TEST_F(Hazards, UpdateReadsItsOwnOutput) {
  Value x = argument("8x16xi32", 1000), once = b.reshape(shiftRowsDown(x), {1, 8, 16});
  expectRight({once, repeat({x}, [&](ValueRange old) {
                 return SmallVector<Value>{shiftRowsDown(old[0])};
               })[0]});
}

TEST_F(Hazards, MatrixPlusItsTransposeInPlace) {
  expectRight(repeat({argument("37x37xi32", 1000)}, [&](ValueRange old) {
    return SmallVector<Value>{b.sub(b.add(old[0], old[0]), b.transpose(old[0], {1, 0}))};
  }));
}

TEST_F(Hazards, CarriesSwap) {
  expectRight(
      repeat({argument("500xf32"), argument("500xf32"), argument("f32"), argument("f32")},
             [](ValueRange old) { return SmallVector<Value>{old[1], old[0], old[3], old[2]}; }));
}

TEST_F(Hazards, InlinedKernelReadsWhatAnotherWrote) {
  Value init = argument("i32");
  expectRight(repeat({argument("4xi32")}, [&](ValueRange old) {
    auto sums = ScanOp::create(b, old, ValueRange(init), uint64_t{0}, /*reverse=*/true);
    b.buildCombiner(sums.getBody(), init, BinaryKind::Add);
    return SmallVector<Value>{b.sub(old[0], sums.getResult(0))};
  }));
}

TEST_F(Hazards, LastOfManyShortRows) {
  expectRight({sumOfSquares("32769x3xf32", "3x3xf32"), sumOfSquares("16385x3xf64", "3x3xf64")});
}

TEST_F(Hazards, RankSeven) {
  Value x = argument("3x1x2x2x8x8x8xf32"), y = argument("3x1x2x2x8x8x8xf32");
  expectRight(b.reduce(BinaryKind::Add, b.mul(x, y), 3));
}

TEST_F(Hazards, ReductionsAroundTheirSplit) {
  SmallVector<Value> sums;
  for (StringRef type : {"65535xf32", "65536xf32", "65537xf32", "15x65537xi32", "16x4099xf32"}) {
    Value x = argument(type);
    sums.push_back(b.reduce(BinaryKind::Add, x, rankOf(x) - 1));
    sums.push_back(b.reduce(BinaryKind::Max, x, 0));
  }
  expectRight(sums);
}

TEST_F(Hazards, ProductOfOneBufferWithItself) {
  Value batch = argument("2x3x3xf32"), square = argument("128x128xi32", 1 << 20);
  expectRight({dot(batch, 2, batch, 1, 0), dot(batch, 1, batch, 2, 0), dot(square, 1, square, 0)});
}

TEST_F(Hazards, WeightsPackedAheadOfALoop) {
  Value weights = argument("150x150xf32", 1), narrow = argument("64x64xf64", 1);
  expectRight(repeat({argument("20x150xf32", 1), argument("13x64xf64", 1)}, [&](ValueRange old) {
    return SmallVector<Value>{dot(old[0], 1, weights, 1), dot(old[1], 1, narrow, 0)};
  }));
}

TEST_F(Hazards, ConstantWeightsPackedWhileCompiling) {
  auto weights = [&](StringRef type) -> Value {
    argument(type);
    return ConstantOp::create(b, program.getArguments().back().toAttribute());
  };
  expectRight({dot(argument("24x70xf32"), 1, weights("70x150xf32"), 0),
               dot(argument("30x33xf64"), 1, weights("67x33xf64"), 1)});
}

TEST_F(Hazards, RowsThatNoBlockDivides) {
  SmallVector<Value> results;
  for (StringRef type : {"1021x100xf32", "13x40009xf32", "257x3x7xi32"}) {
    Value x = argument(type);
    int64_t last = rankOf(x) - 1;
    auto spread = [&](Value rows) { return b.broadcast(rows, shapeOf(x), dimRange(0, last)); };
    Value centred = b.sub(x, spread(b.reduce(BinaryKind::Max, x, last)));
    results.append({centred, b.sub(centred, spread(b.reduce(BinaryKind::Add, centred, last)))});
  }
  Value batch = argument("211x9x400xf32"), products = dot(batch, 2, batch, 2, 0);
  results.append({products, b.reduce(BinaryKind::Max, products, {1, 2})});
  expectRight(results);
}

TEST_F(Hazards, KernelsThatDifferOnlyInSize) {
  SmallVector<Value> results;
  for (int64_t i : llvm::seq(70)) {
    std::string rows = std::to_string(14 + i % 2 * 6), depth = std::to_string(20 + i),
                columns = std::to_string(37 + i % 3 * 64);
    Value product =
        dot(argument(rows + "x" + depth + "xf32"), 1, argument(depth + "x" + columns + "xf32"), 0);
    results.push_back(b.add(product, b.constantLike(product, static_cast<double>(1 + i % 2))));
  }
  expectRight(results);
}

TEST_F(Hazards, PoolsWhoseVectorsAreHalfPadding) {
  auto pool = [&](StringRef type, Dims sizes, Dims strides, Dims low, Dims high) {
    Value x = argument(type), init = b.constant(elementOf(x), -9);
    Dims ones(sizes.size(), 1);
    auto op = ReduceWindowOp::create(b, ValueRange(x), ValueRange(init), sizes, strides, low, high,
                                     ones, ones);
    b.buildCombiner(op.getBody(), x, BinaryKind::Max);
    return op.getResult(0);
  };
  expectRight({pool("8x8x2x8xf32", {3, 1, 3, 1}, {1, 1, 1, 1}, {1, 0, 2, 0}, {1, 0, 0, 0}),
               pool("10x40x8xi16", {7, 1, 7}, {2, 1, 1}, {3, 0, 1}, {3, 0, 1})});
}

TEST_F(Hazards, ALoneWindowWhoseStrideWouldLeaveRoomForAnother) {
  Value x = argument("18x18x7xi32");
  Dims sizes{10, 17, 1}, strides{20, 1, 1}, low{-1, 3, -1}, high{4, 4, 0}, ones{1, 1, 1};
  auto op = ReduceWindowOp::create(b, ValueRange(x), ValueRange(b.constant(elementOf(x), 0)), sizes,
                                   strides, low, high, ones, ones);
  b.buildCombiner(op.getBody(), x, BinaryKind::Add);
  expectRight({op.getResult(0)});
}

TEST_F(Hazards, GradientOfAStridedConvolutionOfOneChannel) {
  Value result = ConvolutionOp::create(b, argument("2x1537x1x8xf32"), argument("3x8x1x1xf32"),
                                       Dims{1}, Dims{0}, Dims{1}, Dims{2}, Dims{1});
  expectRight(b.add(result, b.constantLike(result, 0)));
}

TEST_F(Hazards, LongChainOfViews) {
  SmallVector<Value> results;
  for (auto [type, links] : {std::pair("210xi32", 300), {"30030xi32", 9}}) {
    Value x = argument(type, 100'000);
    for (int link = 0; link < links; ++link) {
      int64_t rows = random.among({2, 3, 6, 7, 10, 14, 15, 35});
      x = b.transpose(b.reshape(x, {rows, countOf(x) / rows}), {1, 0});
    }
    results.push_back(x);
  }
  expectRight(results);
}

TEST_F(Hazards, ProductOverNothing) {
  Value x = argument("5x0xf32");
  expectRight(dot(x, 1, x, 1));
}

TEST_F(Hazards, ProductBothRawAndScaledThenPermuted) {
  Value x = argument("2x33x40xf32"), product = dot(x, 2, argument("2x40x21xf32"), 1, 0);
  expectRight({product, b.transpose(b.mul(product, b.constantLike(product, 0.5)), {2, 0, 1})});
}

} // namespace
} // namespace mlir::plait::properties
