// Attention and its gradient, in many spellings, with masks and biases. The interpreter evaluates
// the graph as it is written, and the compiler turns it into attention ops.
#include "dialects/plan/attention.h"
#include "test/properties/compiled.h"

#include <cmath>

namespace mlir::plait::properties {
namespace {

using enum BinaryKind;

/// Tensors are [entry, head, row, column].
class AttentionCase {
public:
  explicit AttentionCase(uint64_t seed) : random(seed), b(program.getBuilder()) {
    element = program.parseType(random.among({"f32", "f32", "f32", "f32", "f64", "bf16", "f16"}));
    auto length = [&] { return random.among({32, 33, 47, 48, 63, 64, 65, 96, 97, 130, 200}); };
    shape = {random.between(1, 2), random.between(1, 3), length(), 0};
    shape[3] = random.oneIn(2) ? shape[2] : length();
    depth = random.among({1, 3, 8, 16, 20, 40});
  }

  void forward() {
    write();
    addResult(output);
  }

  /// As reverse mode writes it, by the quotient rule or by the softmax's own rule.
  void backward() {
    write();
    Value gradient = matrices(shape[2], shapeOf(output)[3]);
    Value byWeight = dropOut(product(gradient, 3, value, 3)), byScore;
    if (random.oneIn(2)) {
      Value scaled = b.mul(b.div(byWeight, spread(b.mul(total, total))), powers);
      Value byTotal = b.reduce(Add, b.unary(UnaryKind::Neg, scaled), 3);
      byScore = b.mul(b.add(b.div(byWeight, spread(total)), spread(byTotal)), powers);
    } else {
      byScore = b.mul(weights, b.sub(byWeight, spread(b.reduce(Add, b.mul(weights, byWeight), 3))));
    }
    if (visible)
      byScore = b.select(visible, byScore, b.constantLike(byScore, 0));
    addResult(product(byScore, 3, key, 2));
    addResult(product(byScore, 2, query, 2));
    addResult(product(mixed, 2, gradient, 2));
    if (random.oneIn(3))
      addResult(b.reduce(Add, byScore, {1, 2}));
    if (random.oneIn(2))
      addResult(output);
  }

  void check(const Twine &name) {
    program.finish();
    EXPECT_TRUE(rightOnEveryCpu(program, name,
                                {.threads = random.between(1, 3), .skipMasked = !random.oneIn(6)}));
    ASSERT_TRUE(succeeded(program.transform("plait-simplify,plait-arrange-attention")));
    EXPECT_TRUE(program.getMain().getOps<DotOp>().empty())
        << name.str() << " still stores its scores:\n"
        << program.toString();
  }

private:
  void addResult(Value x) {
    // The graph rounds each weight to its type, and the ops need not.
    auto precision = static_cast<int>(cast<FloatType>(element).getFPMantissaWidth());
    program.addCloseResult(x, std::ldexp(isNarrowFloat(element) ? 24 : 256, -precision));
  }

  Value data(Type type, ArrayRef<int64_t> sizes, function_ref<double(int64_t)> draw) {
    reference::Literal values(RankedTensorType::get(sizes, type));
    for (int64_t i : llvm::seq(values.size()))
      values.setDouble(i, draw(i));
    return program.addArgument(values);
  }

  /// Quarters, so that scores are exact in any order of summing. They lie in memory in any order.
  Value matrices(int64_t rows, int64_t columns, bool sharesHeads = false) {
    Dims sizes{shape[0], sharesHeads ? 1 : shape[1], rows, columns};
    Dims order = random.oneIn(2) ? Dims{0, 1, 2, 3} : random.permutation(4);
    Value stored = data(element, pick(sizes, order),
                        [&](int64_t) { return static_cast<double>(random.between(-4, 4)) / 4; });
    return b.broadcast(stored, {shape[0], shape[1], rows, columns}, order);
  }

  Value product(Value x, int64_t left, Value y, int64_t right) {
    if (!random.oneIn(3))
      return DotOp::create(b, x, y, Dims{0, 1}, Dims{0, 1}, Dims{left}, Dims{right});
    // With one batch dimension, and the operands exchanged.
    auto merge = [&](Value z) {
      return b.reshape(z, concat(shape[0] * shape[1], shapeOf(z).drop_front(2)));
    };
    Value swapped =
        DotOp::create(b, merge(y), merge(x), Dims{0}, Dims{0}, Dims{right - 1}, Dims{left - 1});
    return b.transpose(
        b.reshape(swapped, concat({shape[0], shape[1]}, shapeOf(swapped).drop_front())),
        {0, 1, 3, 2});
  }

  Value spread(Value rows) { return b.broadcast(rows, shape, {0, 1, 2}); }
  Value position(int64_t dim) { return b.iota(b.getI32Type(), shape, dim); }

  /// Hides the first keys of each entry, or the last.
  Value padding(Type type, double seen, double hidden) {
    Dims lengths{random.between(0, shape[3]), random.between(1, shape[3])};
    bool isLeft = random.oneIn(2);
    return b.broadcast(data(type, {shape[0], shape[3]},
                            [&](int64_t i) {
                              bool isFront = i % shape[3] < lengths[i / shape[3]];
                              return isFront != isLeft ? seen : hidden;
                            }),
                       shape, {0, 3});
  }

  /// Has whole squares of one value.
  Value squares(Type type, double seen, double hidden) {
    uint64_t pattern = random.bits();
    Value stored = data(type, {shape[2], shape[3]}, [&](int64_t i) {
      return (pattern >> (i / shape[3] / 70 * 8 + i % shape[3] / 30) & 1) != 0 ? seen : hidden;
    });
    return b.broadcast(stored, shape, {2, 3});
  }

  Value mask() {
    Value distance = b.sub(position(2), position(3)), zero = b.integerLike(distance, 0);
    switch (random.between(0, 5)) {
    case 0:
      return b.compare(Comparison::Ge, position(2), position(3));
    case 1:
      return b.compare(Comparison::Le, b.unary(UnaryKind::Abs, distance),
                       b.integerLike(distance, random.between(0, 40)));
    case 2:
      return b.binary(And, b.compare(Comparison::Ge, distance, zero), padding(b.getI1Type(), 1, 0));
    case 3:
      return squares(b.getI1Type(), 1, 0);
    case 4: {
      Value size = b.integerLike(distance, random.between(1, 80));
      return b.compare(Comparison::Eq, b.div(position(2), size), b.div(position(3), size));
    }
    default:
      return b.compare(Comparison::Ne, padding(b.getI8Type(), 1, 0),
                       b.integer(b.getI8Type(), 0, shape));
    }
  }

  /// Some are low enough to hide a key, some are not, and some hide it only beside higher scores.
  double low() {
    return random.among<double>({-INFINITY, element.isF16() ? -6e4 : -1e9, -10'000, -100, -8});
  }

  Value bias() {
    if (random.oneIn(4))
      return b.mul(b.convert(b.sub(position(3), position(2)), element),
                   b.constant(element, random.among({0.125, 2.0}), shape));
    return random.oneIn(2) ? padding(element, 0, low()) : squares(element, 1, low());
  }

  Value dropOut(Value x) {
    if (!kept)
      return x;
    x = b.mul(x, b.constantLike(x, 2));
    return dropsBySelect ? b.select(kept, x, b.constantLike(x, 0))
                         : b.mul(x, b.convert(kept, element));
  }

  void write() {
    bool sharesHeads = random.oneIn(4);
    query = matrices(shape[2], depth);
    key = matrices(shape[3], depth, sharesHeads);
    value = matrices(shape[3], random.oneIn(2) ? depth : random.among({2, 7, 24}), sharesHeads);
    Value scores = product(query, 3, key, 3);
    if (random.oneIn(2))
      scores = b.mul(scores, b.constantLike(scores, random.among({0.25, 2.0})));
    if (random.oneIn(2))
      scores = b.add(scores, bias());
    if (!random.oneIn(3)) {
      visible = mask();
      scores = b.select(visible, scores, b.constantLike(scores, low()));
    }
    // The mask may be applied again, to make zeros for a query that sees nothing.
    dropsBySelect = random.oneIn(2);
    if (visible && random.oneIn(4))
      kept = visible;
    else if (random.oneIn(5))
      kept = data(b.getI1Type(), shape, [&](int64_t) { return random.between(0, 1); });

    // The careful spelling gives zeros for a query that sees nothing, where the plain one gives
    // NaN.
    bool isCareful = random.oneIn(2);
    Value peak = b.reduce(Max, scores, 3);
    Value isBlind = b.compare(Comparison::Eq, peak, b.constantLike(peak, -INFINITY));
    if (isCareful)
      peak = b.select(isBlind, b.constantLike(peak, 0), peak);
    powers = b.unary(UnaryKind::Exp, b.sub(scores, spread(peak)));
    total = b.reduce(Add, powers, 3);
    if (isCareful)
      total = b.select(isBlind, b.constantLike(total, 1), total);
    weights = b.div(powers, spread(total));
    mixed = dropOut(weights);
    output = product(mixed, 3, value, 2);
  }

  Program program;
  Random random;
  GraphBuilder b;
  Type element;
  Dims shape;
  int64_t depth;
  bool dropsBySelect = false;
  Value query, key, value, visible, kept, powers, total, weights, mixed, output;
};

TEST(Attention, Forward) { sweep(&AttentionCase::forward, 16); }
TEST(Attention, Backward) { sweep(&AttentionCase::backward, 8); }
TEST(SlowAttention, Forward) { sweep(&AttentionCase::forward, 150); }
TEST(SlowAttention, Backward) { sweep(&AttentionCase::backward, 80); }

} // namespace
} // namespace mlir::plait::properties
