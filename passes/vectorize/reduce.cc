// Reductions that are vectorized along what they reduce.
#include "passes/vectorize/loop_nest.h"

namespace mlir::plait {
namespace {

/// Partial results, one for each lane.
///
/// An exact float maximum or minimum takes six instructions on x86, so it is found from three
/// integer extremes of the bits instead. Floats that are not negative order as signed integers, the
/// negative ones the other way round as unsigned integers, and a NaN lies at the far end of either.
class LaneState {
public:
  LaneState(const Accumulator &accumulator, Lanes identity)
      : accumulator(accumulator), identity(identity) {
    std::optional<BinaryKind> kind = accumulator.combiner();
    isMax = kind == BinaryKind::Max;
    usesBits = identity.isFloat() && (isMax || kind == BinaryKind::Min);
  }

  LanesList start(int64_t width) const { return of(identity.widenTo(width)); }
  LanesList of(Lanes x) const { return usesBits ? LanesList(3, bitsOf(x)) : LanesList{x}; }

  LanesList combine(ArrayRef<Lanes> a, ArrayRef<Lanes> b) const {
    if (!usesBits)
      return accumulator.combine(a, b);
    return {simd::apply("llvm.smax", {a[0], b[0]}), simd::apply("llvm.umax", {a[1], b[1]}),
            simd::apply("llvm.umin", {a[2], b[2]})};
  }

  Lanes fold(ArrayRef<Lanes> state) const {
    if (!usesBits)
      return foldLanes(state[0], [&](Lanes a, Lanes b) { return accumulator.combine(a, b)[0]; });
    auto fold = [&](size_t i, StringRef extreme) {
      Lanes bits =
          foldLanes(state[i], [&](Lanes a, Lanes b) { return simd::apply(extreme, {a, b}); });
      return std::pair(bits, bitcast(bits, identity.elementType()));
    };
    auto [topBits, top] = fold(0, "llvm.smax");
    auto [bottomBits, bottom] = fold(1, "llvm.umax");
    Lanes nearestZero = fold(2, "llvm.umin").second;
    Lanes extreme = isMax ? select(topBits >= 0, top, nearestZero)
                          : select(bottomBits < 0, bottom, nearestZero);
    return select(top != top, top, select(bottom != bottom, bottom, extreme));
  }

private:
  const Accumulator &accumulator;
  Lanes identity;
  bool isMax, usesBits;
};

} // namespace

bool vectorizeRowReduction(const Computation &stage, ReduceOp op) {
  KernelBuilder &k = stage.k;
  const Span &span = stage.span;
  Accumulator accumulator(k.emitter, op.getBody());
  if (!accumulator.combiner() || span.count == 0)
    return false;
  Value input = op.getInputs()[0], result = op.getResult(0);
  Dims reduced = pick(shapeOf(input), op.getDims());
  int64_t terms = llvm::product_of(reduced), lanes = stage.lanes();
  auto termAt = [&](const IndexExpr &row, const IndexExpr &term) {
    Coordinates at = simd::unflatten(row, shapeOf(result)), inner = simd::unflatten(term, reduced);
    for (auto [dim, coordinate] : llvm::zip_equal(op.getDims(), inner))
      at.insert(at.begin() + dim, coordinate);
    return at;
  };
  auto read = [&](const IndexExpr &row, const IndexExpr &term) {
    return accumulator.read(input, {termAt(row, term)})[0];
  };
  auto analyze = [&](const IndexExpr &row, const IndexExpr &term) {
    return analyzeAccesses(k.space, input, termAt(row, term), lanes);
  };
  LaneState state(accumulator, accumulator.identity());
  int64_t registers = std::min<int64_t>(stage.registers(), state.start(1).size() > 1 ? 2 : 4);
  Vectors along = chooseVectors(k, reduced, terms, lanes, registers, [&](const IndexExpr &term) {
    return analyze(k.unknown(countOf(result)), term);
  });
  if (span.count > 1 && !(along.isContiguous && along.run >= 4 * lanes)) {
    Vectors across =
        chooseVectors(k, shapeOf(result), span.count, lanes, registers,
                      [&](const IndexExpr &row) { return analyze(row, k.unknown(terms)); });
    constexpr double kFoldCost = 12;
    // The estimate charges for each row of results, which is paid once here and not for each term.
    if (across.cost - 8.0 / static_cast<double>(across.run) <
        along.cost + kFoldCost / static_cast<double>(terms))
      return false;
  }

  int64_t width = along.width, left = along.run % width;
  k.forUnits(span.count, [&](const IndexExpr &local) {
    IndexExpr row = span.first + local;
    LanesList total = accumulator.read(op.getInits(), {});
    // Whole vectors first, then the ragged ends of all runs.
    for (auto [first, step, count] :
         {std::tuple<int64_t, int64_t, int64_t>{0, width, along.run / width},
          {along.run - left, left, left > 0}}) {
      if (count == 0)
        continue;
      Dims steps{terms / along.run, count};
      auto combine = [&](const Coordinates &at, ArrayRef<Lanes> partial) {
        return state.combine(partial, state.of(read(row, at[0] * along.run + first + at[1] * step +
                                                             k.space.lanes(step))));
      };
      auto combineRun = [&](const IndexExpr &run, ArrayRef<Lanes> outer) {
        return k.space.loop(count, outer, [&](const IndexExpr &i, ArrayRef<Lanes> inner) {
          return combine({run, i}, inner);
        });
      };
      LanesList partial = isLongSum(elementOf(input), steps[0] * count, kReductionBlock)
                              ? accumulator.accumulate(steps, step, state.start(step), combine)
                              : k.space.loop(steps[0], state.start(step), combineRun);
      total = accumulator.combine(total, state.fold(partial));
    }
    stage.store(result, simd::unflatten(row, shapeOf(result)), accumulator.finish(total)[0]);
  });
  return true;
}

} // namespace mlir::plait
