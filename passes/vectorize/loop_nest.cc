#include "passes/vectorize/loop_nest.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// So few elements are computed one by one, with every index known and nothing masked.
constexpr int64_t kMaxUnrolledElements = 4;

/// A wider vector is more code than it is worth.
constexpr int64_t kMaxRegisters = 8;

/// The widths worth trying for rows of `run` elements, which are made of rows of `inner`.
SmallVector<int64_t> widthsFor(int64_t run, int64_t inner, int64_t lanes, int64_t registers) {
  // Where registers are many, each element has a loop, whose indices are best read once.
  if (run <= lanes ||
      (registers > 2 && run == inner && run % lanes == 0 && run <= kMaxRegisters * lanes))
    return {run};
  int64_t width = lanes * registers;
  while (width > lanes && run % width != 0 && (run < 4 * width || run % lanes == 0))
    width /= 2;
  // With whole short rows in a vector, each lane's coordinates are known at compile time.
  if (inner < lanes && inner < run && !llvm::isPowerOf2_64(inner) && run >= inner * lanes)
    return {width, inner * lanes};
  return {width};
}

/// A width at which the quotients by `divisors` follow the same pattern in every vector, or 0.
int64_t repeatingWidth(ArrayRef<int64_t> divisors, int64_t run, int64_t lanes) {
  int64_t most = kMaxRegisters * lanes, period = 1;
  for (int64_t divisor : divisors)
    period = std::min(std::lcm(period, std::min(divisor, most + 1)), most + 1);
  int64_t width = std::lcm(period, lanes) <= most ? std::lcm(period, lanes) : period;
  return period == 1 || std::min(width, run) > most ? 0 : std::min(width, run);
}

/// Where the tensors are contiguous along another dimension than their last, reads squares along
/// that one and transposes them in registers. Returns false if no dimension suits.
bool emitTransposingLoops(const Computation &stage, ValueRange tensors, const Span &span,
                          function_ref<Coordinates(Coordinates)> placeOf) {
  KernelBuilder &k = stage.k;
  int64_t lanes = stage.lanes();
  Value tensor = tensors[0], result = stage.ops.back()->getResult(0);
  ArrayRef<int64_t> shape = shapeOf(tensor);
  while (shape.size() > 1 && shape.back() == 1)
    shape = shape.drop_back();
  int64_t side = std::min<int64_t>(lanes, 8), last = std::ssize(shape) - 1;
  if (tensors.size() > 1 || !k.mayRepeat() || shape.back() < side)
    return false;
  auto suits = [&](int64_t dim) {
    int64_t slab = llvm::product_of(shape.drop_front(dim));
    if (shape[dim] < side || span.count % slab != 0 || span.first % slab != IndexExpr())
      return false;
    auto at =
        llvm::map_to_vector<4>(shapeOf(tensor), [&](int64_t size) { return k.unknown(size); });
    at[dim] = k.unknown(shape[dim] / side) * side + k.space.lanes(side);
    return analyzeAccesses(k.space, tensor, at, lanes).isContiguous;
  };
  auto dims = llvm::reverse(llvm::seq(last));
  auto found = llvm::find_if(dims, suits);
  if (found == dims.end())
    return false;
  int64_t across = *found;
  // Two squares at a time use up a cache line of the source, while the result is written in order.
  int64_t squares = shape[across] % (2 * side) == side || shape[across] < 2 * side ? 1 : 2;
  // The strips of one matrix follow each other, so each can prefetch the source of the next.
  Dims units = concat(shape.take_front(across), shape.slice(across + 1, last - across - 1),
                      llvm::divideCeilSigned(shape[across], squares * side));
  int64_t line = simd::kCacheLine / elementBytes(elementOf(tensor));
  Memory square = k.scratch(registerType(elementOf(tensor)), side * side);
  int64_t slab = llvm::product_of(shape.drop_front(across)),
          unitsInSlab = llvm::product_of(ArrayRef(units).drop_front(across));
  k.forUnits(span.count / slab * unitsInSlab, [&](const IndexExpr &unit) {
    Coordinates at = simd::unflatten(span.first / slab * unitsInSlab + unit, units);
    IndexExpr strip = startOfVector(k, at.pop_back_val(), shape[across], squares * side, 1);
    at.insert(at.begin() + across, strip);
    at.resize(rankOf(tensor));
    k.space.loop(llvm::divideCeilSigned(shape[last], side), [&](const IndexExpr &i) {
      IndexExpr column = startOfVector(k, i, shape[last], side, 1);
      k.space.loop(squares, [&](const IndexExpr &s) {
        at[across] = strip + s * side + k.space.lanes(side);
        k.space.loop(side, [&](const IndexExpr &j) {
          at[last] = column + j;
          simd::store(k.space, square, j * side + k.space.lanes(side),
                      k.emitter.element(tensor, {at}));
          k.prefetch(tensor, at, line);
        });
        SmallVector<Lanes> vectors;
        for (int64_t j : llvm::seq(side))
          vectors.push_back(simd::load(k.space, square, j * side + k.space.lanes(side)));
        simd::transposeVectors(vectors);
        at[last] = column + k.space.lanes(side);
        for (int64_t j : llvm::seq(side)) {
          at[across] = strip + s * side + j;
          stage.store(result, placeOf(at), vectors[j]);
          k.prefetch(stage.placeOf(result), placeOf(at), 4 * line);
        }
      });
    });
  });
  return true;
}

} // namespace

IndexExpr startOfVector(KernelBuilder &k, const IndexExpr &i, int64_t run, int64_t width,
                        int64_t unit) {
  if (run % width == 0)
    return i * width;
  Lanes start = simd::min(k.space.emit(i * (width / unit)), k.w.i64((run - width) / unit));
  return k.space.variable(start, 0, (run - width) / unit) * unit;
}

Vectors chooseVectors(KernelBuilder &k, ArrayRef<int64_t> shape, int64_t count, int64_t lanes,
                      int64_t registers, function_ref<Accesses(const IndexExpr &)> analyze) {
  SmallVector<int64_t> runs;
  int64_t suffix = 1;
  for (int64_t size : llvm::reverse(shape)) {
    int64_t run = count % (suffix * size) == 0 ? suffix * size : count;
    if (size > 1 && (runs.empty() || run > runs.back()))
      runs.push_back(run);
    if ((suffix *= size) >= count)
      break;
  }
  Vectors best{.cost = INFINITY};
  auto consider = [&](int64_t run, int64_t width, bool isExact) {
    int64_t unit = isExact ? width : std::gcd(run, width);
    Accesses accesses = analyze(k.unknown(llvm::product_of(shape) / run) * run +
                                k.unknown((run - width) / unit + 1) * unit + k.space.lanes(width));
    // A store and the loop for each vector, and some index arithmetic for each row.
    double perVector =
        accesses.cost + static_cast<double>(llvm::divideCeilSigned(width, lanes) + 1);
    double cost = (static_cast<double>(llvm::divideCeilSigned(run, width)) * perVector + 8) /
                  static_cast<double>(run);
    if (cost < best.cost)
      best = {run, width, cost, unit, accesses.isContiguous, isExact};
    return accesses;
  };
  for (int64_t run : runs)
    for (int64_t width : widthsFor(run, runs[0], lanes, registers)) {
      Accesses accesses = consider(run, width, /*isExact=*/false);
      if (accesses.isContiguous && run >= 32 * lanes)
        return best;
      if (int64_t repeating = run == runs[0] ? repeatingWidth(accesses.divisors, run, lanes) : 0)
        consider(run, repeating, /*isExact=*/true);
    }
  return runs.empty() ? Vectors() : best;
}

void forEachVector(KernelBuilder &k, const Span &span, const Vectors &vectors, bool mayRepeat,
                   function_ref<void(const IndexExpr &)> body) {
  int64_t run = vectors.run, width = vectors.width, rows = span.count / run;
  mayRepeat &= !vectors.isExact;
  int64_t count = mayRepeat ? llvm::divideCeilSigned(run, width) : run / width;
  int64_t left = mayRepeat ? 0 : run % width;
  auto visit = [&](const IndexExpr &row, const IndexExpr &i) {
    IndexExpr start = mayRepeat ? startOfVector(k, i, run, width, vectors.alignment) : i * width;
    body(span.first + row * run + start + k.space.lanes(width));
  };
  auto visitRest = [&](const IndexExpr &row) {
    if (left > 0)
      body(span.first + row * run + (run - left) + k.space.lanes(left));
  };
  if (rows >= k.parallelTasks() || rows >= count) {
    if (count > 1 && left == 0 && rows < k.parallelTasks())
      return k.forUnits(rows * count, [&](const IndexExpr &i) { visit(i / count, i % count); });
    return k.forUnits(rows, [&](const IndexExpr &row) {
      k.space.loop(count, [&](const IndexExpr &i) { visit(row, i); });
      visitRest(row);
    });
  }
  k.space.loop(rows, [&](const IndexExpr &row) {
    k.forUnits(count, [&](const IndexExpr &i) { visit(row, i); });
  });
  if (left > 0)
    k.forUnits(rows, visitRest);
}

void emitElementLoops(const Computation &stage, ValueRange tensors, const Span &span,
                      const Coordinates &start) {
  KernelBuilder &k = stage.k;
  ArrayRef<int64_t> shape = shapeOf(tensors[0]);
  ValueRange results = stage.ops.back()->getResults();
  auto placeOf = [&](Coordinates at) {
    for (auto [coordinate, offset] : llvm::zip(at, start))
      coordinate = coordinate + offset;
    return at;
  };
  auto body = [&](const IndexExpr &position) {
    Index index{simd::unflatten(position, shape)};
    LanesList values = llvm::map_to_vector<2>(
        tensors, [&](Value tensor) { return k.emitter.element(tensor, index); });
    for (auto [result, value] : llvm::zip_equal(results, values))
      stage.store(result, placeOf(index.coordinates), value);
  };
  if (countOf(tensors[0]) <= kMaxUnrolledElements && k.parallelTasks() == 1) {
    for (int64_t i : llvm::seq(span.count))
      body(span.first + i);
    return;
  }
  if (span.count == 0)
    return;
  int64_t lanes = stage.lanes();
  Vectors vectors =
      chooseVectors(k, shape, span.count, lanes, stage.registers(), [&](const IndexExpr &position) {
        Coordinates at = simd::unflatten(position, shape);
        Accesses accesses = analyzeAccesses(k.space, tensors[0], at, lanes);
        // Lanes that are not neighbours in the result are stored one by one.
        auto stored = simd::LanePattern::of(simd::flatten(placeOf(at), shapeOf(results[0])));
        if (!stored || !stored->isConsecutive()) {
          accesses.cost += static_cast<double>((stored ? 2 : 4) * position.width());
          accesses.isContiguous = false;
        }
        return accesses;
      });
  if (vectors.isContiguous || span.count < 64 ||
      !emitTransposingLoops(stage, tensors, span, placeOf))
    forEachVector(k, span, vectors, k.mayRepeat(), body);
}

} // namespace mlir::plait
