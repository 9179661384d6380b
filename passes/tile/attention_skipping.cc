// Which keys a block of queries may leave out. The body is evaluated on intervals for each group of
// keys, at run time, so any mask or bias counts, and only weights that are exactly zero are
// skipped.
#include "passes/tile/attention_tiler.h"

#include <cmath>

namespace mlir::plait {
namespace {

/// The greater magnitude, as bits. A NaN is greater than any other.
Lanes greaterMagnitude(Lanes x, Lanes y) { return simd::apply("llvm.umax", {x, y}); }

} // namespace

SmallVector<bool> AttentionTiler::findBiasedProducts() const {
  // For each value, the arguments that it depends on.
  DenseMap<Value, llvm::BitVector> sources;
  unsigned count = op.body().getNumArguments(), products = op.queries.size();
  for (BlockArgument argument : op.body().getArguments())
    sources.try_emplace(argument, count).first->second.set(argument.getArgNumber());
  auto isBias = [&](Value x) {
    return llvm::any_of(sources[x].set_bits(),
                        [&](unsigned argument) {
                          return argument >= products &&
                                 variesByKey(op.captures[argument - products]);
                        }) &&
           sources[x].find_first() >= static_cast<int>(products);
  };
  SmallVector<bool> isBiased(products);
  for (Operation &inner : op.body().front().without_terminator()) {
    llvm::BitVector all(count);
    for (Value operand : inner.getOperands())
      all |= sources[operand];
    auto sum = dyn_cast<BinaryOp>(inner);
    if (sum && (sum.getKind() == BinaryKind::Add || sum.getKind() == BinaryKind::Sub) &&
        llvm::any_of(sum.getOperands(), isBias))
      for (unsigned product : llvm::seq(products))
        isBiased[product] |= all[product];
    sources[inner.getResult(0)] = all;
  }
  return isBiased;
}

// No product exceeds the greatest sum of a query's magnitudes times the greatest of any key's.
Interval AttentionTiler::boundProduct(size_t number) {
  Value keys = op.keys[number];
  int64_t depth = shapeOf(keys).back(), place = static_cast<int64_t>(number);
  Lanes zero = w.integer(w.getIntegerType(element.getIntOrFloatBitWidth()), 0);
  auto toNumber = [&](Lanes bits) { return bitcast(foldLanes(bits, greaterMagnitude), element); };
  w.when(simd::load(k.space, measuredBatches, place) != k.space.emit(batch), [&] {
    int64_t width = std::min<int64_t>(llvm::bit_floor<uint64_t>(depth), 2 * lanes);
    Lanes greatest =
        emitLoops(k.emitter, {op.keyCount, llvm::divideCeilSigned(depth, width)}, width, zero,
                  [&](const Coordinates &i, ArrayRef<Lanes> sofar) -> LanesList {
                    IndexExpr start = k.space.clamp(i[1] * width, 0, depth - width);
                    Lanes x = read(keys, i[0], start + k.space.lanes(width));
                    return {greaterMagnitude(sofar[0], bitsOf(abs(x)))};
                  })[0];
    simd::store(k.space, keyMagnitudes, place, toNumber(greatest));
    simd::store(k.space, measuredBatches, place, k.space.emit(batch));
  });
  Lanes greatest =
      w.loop(w.i64(0), queries.count, panelWidth, zero.widenTo(panelWidth),
             [&](Lanes query, ArrayRef<Lanes> sofar) -> LanesList {
               Lanes sum =
                   w.loop(w.i64(0), w.i64(depth), 1, w.floating(element, 0).widenTo(panelWidth),
                          [&](Lanes row, ArrayRef<Lanes> partial) -> LanesList {
                            Address cell = at(packedQueries[number], row, query);
                            return {partial[0] + abs(simd::loadAt(cell, panelWidth))};
                          })[0];
               return {greaterMagnitude(sofar[0], bitsOf(abs(sum)))};
             })[0];
  // The margin is for rounding.
  Lanes bound = convert(toNumber(greatest), w.getF64Type()) * 1.01 *
                convert(simd::load(k.space, keyMagnitudes, place), w.getF64Type());
  return {-bound, bound};
}

Interval AttentionTiler::boundCapture(Value capture, const Run &keys) {
  Type type = elementOf(capture);
  bool isUnsigned = type.isUnsignedInteger() || type.isInteger(1);
  int64_t size = shapeOf(capture).back(), width = std::min(size, kSquare);
  auto numberAt = [&](Lanes row, Lanes start) {
    Lanes x = toArithmetic(read(capture, below(row, op.queryCount),
                                below(start, size - width + 1) + k.space.lanes(width)),
                           type);
    return x.bits() < 32 ? convert(x, w.getI32Type(), isUnsigned) : x;
  };
  auto extreme = [&](BinaryKind kind) {
    return [=](Lanes x, Lanes y) { return emitBinary(kind, x, y, type); };
  };
  auto startAt = [&](Lanes offset) { return simd::min(keys.first + offset, w.i64(size - width)); };

  // The third part of the state is a NaN if any element is, which spares exact minima and maxima.
  Lanes first = numberAt(queries.first, startAt(w.i64(0)));
  auto include = [&](Lanes x, ArrayRef<Lanes> sofar) -> LanesList {
    if (x.isFloat())
      return {simd::min(x, sofar[0]), simd::max(x, sofar[1]), select(x != x, x, sofar[2])};
    return {extreme(BinaryKind::Min)(x, sofar[0]), extreme(BinaryKind::Max)(x, sofar[1]), sofar[2]};
  };
  LanesList state = w.loop(
      queries.first, queries.first + (variesByQuery(capture) ? queries.count : w.i64(1)), 1,
      {first, first, first}, [&](Lanes row, ArrayRef<Lanes> outer) {
        return w.loop(w.i64(0), keys.count, width, outer, [&](Lanes offset, ArrayRef<Lanes> inner) {
          return include(numberAt(row, startAt(offset)), inner);
        });
      });
  auto end = [&](BinaryKind kind, Lanes lanes) {
    return convert(foldLanes(extreme(kind)(lanes, state[2]), extreme(kind)), w.getF64Type(),
                   isUnsigned);
  };
  return {end(BinaryKind::Min, state[0]), end(BinaryKind::Max, state[1])};
}

Lanes AttentionTiler::boundKeyGroups() {
  Lanes infinity = w.floating(w.getF64Type(), INFINITY);
  SmallVector<Interval> bounds;
  for (auto [number, isBiased] : llvm::enumerate(findBiasedProducts()))
    bounds.push_back(isBiased ? boundProduct(number) : Interval{-infinity, infinity});
  for (Value capture : op.captures)
    bounds.push_back(variesByKey(capture) ? Interval()
                                          : boundCapture(capture, {w.i64(0), w.i64(1)}));
  ValueRange yielded = op.body().front().getTerminator()->getOperands();
  return w.loop(w.i64(0), countGroups(), 1, -infinity, [&](Lanes number, ArrayRef<Lanes> best) {
    IndexExpr group = below(number, ceilings.size);
    Lanes first = k.space.emit(group * kGroupKeys);
    Run keys{first, simd::min(op.keyCount - first, w.i64(kGroupKeys))};
    auto ofArgument = [&](unsigned number) {
      return bounds[number].least ? bounds[number]
                                  : boundCapture(op.captures[number - op.queries.size()], keys);
    };
    IntervalEmitter intervals(w, ofArgument);
    Lanes ceiling = op.isForward ? intervals.of(yielded[0]).greatest : -infinity;
    for (Value weight : op.isForward ? ValueRange() : yielded)
      ceiling = select(intervals.of(weight).isZero(), ceiling, infinity);
    simd::store(k.space, ceilings, group, ceiling);
    return LanesList{simd::max(ceiling, best[0])};
  })[0];
}

void AttentionTiler::forEachKeyBlock(function_ref<void(const Run &)> body) {
  auto keysFrom = [&](Lanes first, Lanes count) {
    body({first, simd::min(keyCount - first, count)});
  };
  if (!op.skipsHidden || llvm::none_of(op.captures, [&](Value x) { return variesByKey(x); })) {
    int64_t blocks = llvm::divideCeilSigned(op.keyCount, kBlockKeys);
    int64_t step = llvm::divideCeilSigned(ceilings.size, blocks) * kGroupKeys;
    return w.loop(w.i64(0), keyCount, step, [&](Lanes first) { keysFrom(first, w.i64(step)); });
  }

  // A softmax first takes the groups whose ceilings are near the highest. Each query then has a
  // maximum, and a group is needed only if it reaches to within sight of the least of those.
  Lanes highest = boundKeyGroups(), groups = countGroups();
  auto leastMaximum = [&] {
    Lanes least = w.loop(w.i64(0), queries.count, 1, w.floating(element, INFINITY),
                         [&](Lanes query, ArrayRef<Lanes> sofar) -> LanesList {
                           Address cell = at(maxima, w.i64(0), query);
                           return {simd::min(simd::loadAt(cell), sofar[0])};
                         })[0];
    return LanesList{convert(least, w.getF64Type())};
  };
  k.space.loop(op.isForward ? 2 : 1, [&](const IndexExpr &sweep) {
    Lanes level =
        w.branch(k.space.within(sweep, 0, 1), [&] { return LanesList{highest}; }, leastMaximum)[0];
    auto isNeeded = [&](Lanes group) {
      IndexExpr place = below(simd::min(group, w.i64(ceilings.size - 1)), ceilings.size);
      Lanes ceiling = simd::load(k.space, ceilings, place);
      return (group < groups) & (ceiling != -INFINITY) &
             ~(ceiling - level < exponentUnderflow(element));
    };
    auto takeBlock = [&](ArrayRef<Lanes> state) -> LanesList {
      Lanes first = state[0];
      Lanes end = w.loopWhile(
          first,
          [&](ArrayRef<Lanes> group) {
            return (group[0] < first + kBlockKeys / kGroupKeys) & isNeeded(group[0]);
          },
          [&](ArrayRef<Lanes> group) -> LanesList {
            simd::store(k.space, ceilings, below(group[0], ceilings.size),
                        level.constant(-INFINITY));
            return {group[0] + 1};
          })[0];
      w.when(end > first, [&] { keysFrom(first * kGroupKeys, (end - first) * kGroupKeys); });
      return {simd::max(end, first + 1)};
    };
    w.loopWhile(w.i64(0), [&](ArrayRef<Lanes> group) { return group[0] < groups; }, takeBlock);
  });
}

} // namespace mlir::plait
