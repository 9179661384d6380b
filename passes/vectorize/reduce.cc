// Reductions with loops of their own: those that are vectorized along what they reduce, and sums
// of products that share their factors.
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

/// Whether each result is the sum of its own input, which is a product of floats.
bool areSumsOfProducts(ReduceOp op) {
  Block &body = op.getBody().front();
  return llvm::all_of(llvm::seq(op.getNumResults()), [&](unsigned i) {
    auto sum = body.back().getOperand(i).getDefiningOp<BinaryOp>();
    auto product = op.getInputs()[i].getDefiningOp<BinaryOp>();
    return sum && sum.getKind() == BinaryKind::Add && sum.getLhs() == body.getArgument(i) &&
           sum.getRhs() == body.getArgument(i + op.getNumResults()) && product &&
           product.getKind() == BinaryKind::Mul &&
           product.getType() == op.getInputs()[0].getType() &&
           isa<Float32Type, Float64Type>(elementOf(product));
  });
}

/// Where a term of the result's element at `at` lies in the inputs.
Coordinates placeOfTerm(ReduceOp op, Coordinates at, ArrayRef<IndexExpr> term) {
  for (auto [dim, coordinate] : llvm::zip_equal(op.getDims(), term))
    at.insert(at.begin() + dim, coordinate);
  return at;
}

} // namespace

// The innermost loop is unrolled, so that a factor that one sum has loaded serves the next sum too.
bool vectorizeSumsOfProducts(const Computation &stage, ReduceOp op) {
  constexpr int64_t kMaxUnroll = 8;
  KernelBuilder &k = stage.k;
  int64_t count = op.getNumResults(), lanes = stage.lanes();
  if (count < 2 || op.getDims().empty() || op.countTerms() < 2 || stage.span.count == 0 ||
      !areSumsOfProducts(op))
    return false;
  ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
  Dims lines = pick(shapeOf(op.getInputs()[0]), op.getDims());
  auto anyTerm = llvm::map_to_vector(lines, [&](int64_t size) { return k.unknown(size); });
  // Enough sums for their latency, and for each step a register for either factor.
  int64_t registers = count <= 4 && k.cpu().vectorRegisters > 16 ? 2 : 1;
  int64_t most =
      std::clamp<int64_t>((k.cpu().vectorRegisters / registers - count - 1) / 2, 1, kMaxUnroll);
  int64_t length = lines.pop_back_val();
  int64_t unroll = length / llvm::divideCeilSigned(length, most);
  Vectors vectors =
      chooseVectors(k, shape, stage.span.count, lanes, registers, [&](const IndexExpr &position) {
        return analyzeAccesses(k.space, op.getInputs()[0],
                               placeOfTerm(op, simd::unflatten(position, shape), anyTerm), lanes);
      });
  // Terms lie far apart, so they are prefetched. The rows of one matrix of results mostly read the
  // same memory, as the lines of a filter do.
  int64_t ahead = llvm::product_of(shape.take_back(2));
  forEachVector(k, stage.span, vectors, k.mayRepeat(), [&](const IndexExpr &position) {
    Coordinates at = simd::unflatten(position, shape),
                later = simd::unflatten(position + ahead, shape);
    auto addSteps = [&](const IndexExpr &line, const IndexExpr &first, int64_t steps,
                        ArrayRef<Lanes> carried) {
      LanesList sums(carried);
      Coordinates term = simd::unflatten(line, lines);
      term.emplace_back();
      for (int64_t step : llvm::seq(steps)) {
        term.back() = first + step;
        for (Value factor : op.getInputs().back().getDefiningOp()->getOperands())
          k.prefetch(factor, placeOfTerm(op, later, term));
      }
      for (auto [sum, input] : llvm::zip_equal(sums, op.getInputs()))
        for (int64_t step : llvm::seq(steps)) {
          term.back() = first + step;
          Index index{placeOfTerm(op, at, term)};
          auto product = input.getDefiningOp<BinaryOp>();
          Lanes x = k.emitter.element(product.getLhs(), index);
          sum = mulAdd(x, k.emitter.element(product.getRhs(), index), sum);
        }
      return sums;
    };
    auto addLine = [&](const IndexExpr &line, ArrayRef<Lanes> carried) {
      LanesList sums =
          k.space.loop(length / unroll, carried, [&](const IndexExpr &i, ArrayRef<Lanes> inner) {
            return addSteps(line, i * unroll, unroll, inner);
          });
      return addSteps(line, length - length % unroll, length % unroll, sums);
    };
    auto inits = llvm::map_to_vector<2>(op.getInits(), [&](Value init) {
      return k.emitter.element(init, {}).widenTo(position.width());
    });
    LanesList sums = k.space.loop(llvm::product_of(lines), inits, addLine);
    for (auto [result, sum] : llvm::zip_equal(op.getResults(), sums))
      stage.store(result, at, sum);
  });
  return true;
}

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
    return placeOfTerm(op, simd::unflatten(row, shapeOf(result)), simd::unflatten(term, reduced));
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
