// Loops that update part of a carry, on some trips only: under a branch, under a select, or with
// elements that the same trip has read. Buffers are reused in place there.
#include "test/properties/compiled.h"

namespace mlir::plait::properties {
namespace {

class LoopCase {
public:
  explicit LoopCase(uint64_t seed) : random(seed), b(program.getBuilder()) {
    element = program.parseType(random.among({"f32", "f32", "i32", "f64", "i8", "i64", "ui16"}));
    shape = {random.among({1, 3, 8, 65, 1000, 4099}), random.among({1, 2, 7, 16})};
  }

  void check(const Twine &name) {
    SmallVector<Value> inits(random.between(1, 4));
    for (Value &init : inits)
      init = program.addIntegers(RankedTensorType::get(shape, element), random, 4);
    ValueRange results = repeat(b, random.between(0, 5), inits, [&](Value trip, ValueRange old) {
      SmallVector<Value> carries(old);
      for (int64_t steps = random.between(1, 3); steps > 0; --steps) {
        int64_t target = random.between(0, std::ssize(carries) - 1);
        // What is read may be the carry as it came in, after it has been updated.
        Value other = random.oneIn(2) ? random.among(old) : random.among(carries);
        carries[target] = updateSometimes(trip, carries[target], other);
      }
      if (random.oneIn(4))
        std::swap(carries.front(), carries.back());
      // As a multistep method keeps its history.
      if (random.oneIn(3))
        for (size_t i = 0; i + 1 < carries.size(); ++i)
          carries[i] = old[i + 1];
      return carries;
    });
    for (Value result : results)
      program.addResult(result);
    if (random.oneIn(3))
      program.addResult(b.add(inits[0], results[0]));
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, name, {.threads = random.between(1, 3)}));
  }

private:
  /// A number that changes from trip to trip, and may lie just outside [0, limit).
  Value vary(Value trip, int64_t limit) {
    Value step = b.mul(trip, b.integerLike(trip, random.between(1, limit + 1)));
    Value moved = b.add(step, b.integerLike(trip, random.between(0, limit)));
    return b.sub(b.binary(BinaryKind::Rem, moved, b.integerLike(trip, limit + 2)),
                 b.integerLike(trip, 1));
  }

  Value update(Value trip, Value x, Value other) {
    Dims block{random.between(1, std::min<int64_t>(shape[0], 9)),
               random.oneIn(2) ? shape[1] : random.between(1, shape[1])};
    auto starts = [&] { return SmallVector<Value>{vary(trip, shape[0]), vary(trip, shape[1])}; };
    Value rows = DynamicSliceOp::create(b, other, starts(), block);
    rows = random.oneIn(2) ? rows : b.add(rows, DynamicSliceOp::create(b, x, starts(), block));
    if (random.oneIn(2))
      return DynamicUpdateOp::create(b, x, rows, starts());
    Value places = b.add(b.iota(b.getI32Type(), block[0], 0), vary(trip, shape[0]));
    auto op =
        ScatterOp::create(b, x.getType(), ValueRange(x), ValueRange(places),
                          ValueRange(b.reshape(rows, {block[0], 1, block[1]})), Dims{0}, Dims{-1});
    b.buildCombiner(op.getBody(), x, random.among({BinaryKind::Add, BinaryKind::Max}));
    return op.getResult(0);
  }

  Value updateSometimes(Value trip, Value x, Value other) {
    Value choice = vary(trip, 2);
    if (random.oneIn(4))
      return update(trip, x, other);
    if (random.oneIn(2))
      return b.select(b.compare(Comparison::Gt, choice, b.integerLike(choice, 0)),
                      update(trip, x, other), x);
    auto op = CaseOp::create(b, x.getType(), choice, random.between(2, 3));
    OpBuilder::InsertionGuard guard(b);
    for (Region &branch : op.getBranches()) {
      b.createBlock(&branch);
      YieldOp::create(b, random.oneIn(2) ? update(trip, x, other) : random.among({x, x, other}));
    }
    return op.getResult(0);
  }

  Program program;
  Random random;
  GraphBuilder b;
  Type element;
  Dims shape;
};

void sweep(uint64_t count) {
  for (uint64_t seed : seeds(count))
    LoopCase(seed).check("seed " + Twine(seed));
}

TEST(Loops, ConditionalUpdates) { sweep(25); }
TEST(SlowLoops, ConditionalUpdates) { sweep(300); }

} // namespace
} // namespace mlir::plait::properties
