// Factors of small matrices, and solves with them. Each lane has a problem of its own, and works in
// its place in the result.
#include "passes/vectorize/loop_nest.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// Up to this size there are no loops, and LLVM forwards each stored element to its loads.
constexpr int64_t kMostUnrolled = 4;

class MatrixWriter {
public:
  using Step = function_ref<Lanes(const IndexExpr &, Lanes)>;

  /// `at` has the panel and the lanes.
  MatrixWriter(const Computation &stage, Operation *op, Coordinates at)
      : stage(stage), k(stage.k), result(op->getResult(0)), n(shapeOf(op->getOperand(0))[1]),
        at(std::move(at)), zero(k.w.floating(elementOf(result), 0).widenTo(this->at[3].width())) {}

  void write(plan::CholeskyOp op) {
    Lanes least = fold(0, n, zero + 1, [&](const IndexExpr &j, Lanes before) {
      auto remainder = [&](const IndexExpr &i) {
        return fold(0, j, read(op.getOperand(), i, j), [&](const IndexExpr &t, Lanes sum) {
          return mulAdd(-get(i, t), get(j, t), sum);
        });
      };
      Lanes pivot = remainder(j), root = simd::apply("llvm.sqrt", {pivot});
      set(j, j, root);
      repeat(j + 1, n, [&](const IndexExpr &i) {
        set(i, j, remainder(i) / root);
        set(j, i, zero);
      });
      return select(pivot > 0, before, zero);
    });
    k.w.when(simd::any(least == 0), [&] {
      k.space.loop(n * n, [&](const IndexExpr &i) {
        set(i / n, i % n, select(least == 0, zero.constant(double{NAN}), get(i / n, i % n)));
      });
    });
  }

  void write(plan::LuOp op) {
    repeat(0, n, [&](const IndexExpr &i) {
      repeat(0, n, [&](const IndexExpr &j) { set(i, j, read(op.getOperand(), i, j)); });
      set(n + 1, i, numberOf(i));
    });
    repeat(0, n, [&](const IndexExpr &j) {
      exchangeRows(j, findPivot(j));
      Lanes pivot = get(j, j);
      pivot = select(pivot == 0, zero + 1, pivot);
      repeat(j + 1, n, [&](const IndexExpr &i) {
        Lanes factor = get(i, j) / pivot;
        set(i, j, factor);
        repeat(j + 1, n,
               [&](const IndexExpr &t) { set(i, t, mulAdd(-factor, get(j, t), get(i, t))); });
      });
    });
  }

  void write(plan::TriangularSolveOp op) {
    k.space.loop(shapeOf(result)[2], [&](const IndexExpr &column) {
      repeat(0, n, [&](const IndexExpr &step) {
        auto rowOf = [&](const IndexExpr &i) { return op.getLower() ? i : n - 1 - i; };
        IndexExpr i = rowOf(step);
        Lanes x = fold(0, step, read(op.getB(), i, column), [&](const IndexExpr &j, Lanes sum) {
          return mulAdd(-read(op.getA(), i, rowOf(j)), get(rowOf(j), column), sum);
        });
        set(i, column, op.getUnitDiagonal() ? x : x / read(op.getA(), i, i));
      });
    });
  }

private:
  Coordinates placeOf(const IndexExpr &i, const IndexExpr &j) const { return {at[0], i, j, at[3]}; }
  Lanes read(Value operand, const IndexExpr &i, const IndexExpr &j) const {
    return k.emitter.element(operand, {placeOf(i, j)}).widenTo(zero.width());
  }
  Lanes get(const IndexExpr &i, const IndexExpr &j) const {
    return stage.load(result, placeOf(i, j));
  }
  void set(const IndexExpr &i, const IndexExpr &j, Lanes x) const {
    stage.store(result, placeOf(i, j), x);
  }
  Lanes numberOf(const IndexExpr &i) const {
    return convert(k.space.emit(i), zero.elementType()).widenTo(zero.width());
  }

  Lanes fold(const IndexExpr &begin, const IndexExpr &end, Lanes value, Step step) const {
    if (n > kMostUnrolled)
      return k.w.loop(k.space.emit(begin), k.space.emit(end), 1, value,
                      [&](Lanes i, ArrayRef<Lanes> before) -> LanesList {
                        return {step(k.space.variable(i, 0, n - 1), before[0])};
                      })[0];
    for (int64_t i = begin.constant(); i < end.constant(); ++i)
      value = step(i, value);
    return value;
  }

  void repeat(const IndexExpr &begin, const IndexExpr &end,
              function_ref<void(const IndexExpr &)> body) const {
    fold(begin, end, zero, [&](const IndexExpr &i, Lanes unused) { return body(i), unused; });
  }

  /// The first row from j on whose element in column j is the largest.
  Lanes findPivot(const IndexExpr &j) const {
    set(n, j, numberOf(j));
    fold(j + 1, n, abs(get(j, j)), [&](const IndexExpr &i, Lanes largest) {
      Lanes size = abs(get(i, j));
      set(n, j, select(size > largest, numberOf(i), get(n, j)));
      return simd::max(size, largest);
    });
    return get(n, j);
  }

  /// Lanes differ in their pivots, so each row is exchanged where it is the pivot's.
  void exchangeRows(const IndexExpr &j, Lanes pivot) const {
    repeat(j + 1, n, [&](const IndexExpr &i) {
      Lanes isPivot = pivot == numberOf(i);
      auto exchange = [&](const Coordinates &first, const Coordinates &second) {
        Lanes x = get(first[0], first[1]), y = get(second[0], second[1]);
        set(first[0], first[1], select(isPivot, y, x));
        set(second[0], second[1], select(isPivot, x, y));
      };
      k.w.when(simd::any(isPivot), [&] {
        repeat(0, n, [&](const IndexExpr &t) { exchange({j, t}, {i, t}); });
        exchange({n + 1, j}, {n + 1, i});
      });
    });
  }

  const Computation &stage;
  KernelBuilder &k;
  Value result;
  int64_t n;
  Coordinates at;
  Lanes zero;
};

} // namespace

void vectorizeSmallMatrices(const Computation &stage, Operation *op) {
  Dims problems(shapeOf(op->getResult(0)));
  int64_t size = std::exchange(problems[1], 1) * std::exchange(problems[2], 1);
  int64_t run = problems.back(),
          width = std::min(run, stage.k.lanesFor(elementOf(op->getResult(0))));
  Vectors vectors{.run = run, .width = width, .alignment = std::gcd(run, width)};
  Span span{stage.span.first / size, stage.span.count / size};
  // Two threads must not work in one place, so no lane may come twice.
  forEachVector(stage.k, span, vectors, /*mayRepeat=*/false, [&](const IndexExpr &position) {
    MatrixWriter writer(stage, op, simd::unflatten(position, problems));
    TypeSwitch<Operation *>(op).Case<plan::CholeskyOp, plan::LuOp, plan::TriangularSolveOp>(
        [&](auto own) { writer.write(own); });
  });
}

} // namespace mlir::plait
