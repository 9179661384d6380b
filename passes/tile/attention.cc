#include "dialects/simd/math.h"
#include "passes/tile/attention_tiler.h"

#include <cmath>
#include <numeric>

namespace mlir::plait {
namespace {

int64_t widthOf(Value matrices) { return shapeOf(matrices).back(); }

int64_t roundUp(int64_t size, int64_t unit) { return llvm::divideCeilSigned(size, unit) * unit; }

/// Exponentials, and so their total, are kept times 2 to this power.
int liftOf(Type element) { return element.isF64() ? 64 : 32; }

} // namespace

AttentionTiler::AttentionTiler(KernelBuilder &k, const Stage &stage, Operation *attention)
    : k(k), w(k.w), op(attention), places(stage.places), limiter(stage.limiter),
      kind(simd::MicrokernelKind::choose(k.cpu())), element(elementOf(op.queries[0])),
      lanes(k.lanesFor(element)),
      panelWidth(std::min(kind.vectors * lanes, roundUp(op.queryCount, lanes))) {
  int64_t allPanels = llvm::divideCeilSigned(op.queryCount, panelWidth);
  // Each block of queries reads all the keys. If those come from beyond L2, it pays to have fewer.
  bool areKeysFar = op.keyCount * widthOf(op.keys[0]) * elementBytes(element) >= k.cpu().l2Bytes;
  int64_t mostQueries = op.isForward && areKeysFar ? 2 * kBlockQueries : kBlockQueries;
  int64_t blocks = llvm::divideCeilSigned(allPanels, mostQueries / panelWidth);
  blockQueries = llvm::divideCeilSigned(allPanels, blocks) * panelWidth;
  auto block = [&](Type type, int64_t rows) { return k.scratch(type, rows * blockQueries); };

  int64_t widest = 0;
  for (Value x : llvm::concat<Value>(op.keys, op.values))
    widest = std::max(widest, widthOf(x));
  packedKeys = k.scratch(element, kBlockKeys * widest);
  for (Value x : op.queries)
    packedQueries.push_back(block(element, widthOf(x)));
  for (Value x : op.values)
    sums.push_back(block(element, widthOf(x)));
  for (Value x : op.queryValues)
    packedQueryValues.push_back(block(element, roundUp(widthOf(x), lanes)));
  while (scores.size() < std::max(op.queries.size(), op.values.size() + op.queryValues.size()))
    scores.push_back(block(element, kBlockKeys));
  for (Value x : op.captures)
    packedCaptures.push_back(
        variesByQuery(x) ? block(arithmeticType(elementOf(x)), variesByKey(x) ? kBlockKeys : 1)
                         : Memory());
  maxima = block(element, 1);
  totals = block(element, 1);
  ceilings = k.scratch(w.getF64Type(), llvm::divideCeilSigned(op.keyCount, kGroupKeys));
  keyMagnitudes = k.scratch(element, std::ssize(op.keys));
  measuredBatches = k.scratch(w.getI64Type(), std::ssize(op.keys));
  for (int64_t i : llvm::seq(std::ssize(op.keys)))
    simd::store(k.space, measuredBatches, i, w.i64(-1));
}

void AttentionTiler::write() {
  int64_t blocks = llvm::divideCeilSigned(op.queryCount, blockQueries);
  // Blocks that add to the same sums over the queries must stay on one thread.
  int64_t parts = op.queryValues.empty() ? blocks : shapeOf(op.op->getResults().back())[0];
  int64_t entries = llvm::product_of(op.batch);
  plan::Limits demand = op.isForward ? plan::getLimits(op.op, plan::kDemandAttr) : plan::Limits();
  Dims rows{entries, op.queryCount};
  Lanes queryCount = limiter.reach(plan::alongDimension(demand, rows, 1), op.queryCount);
  keyCount = limiter.reach(plan::getLimits(op.op, plan::kSupportAttr), op.keyCount);
  plan::Limits needed =
      plan::fromDimension(plan::alongDimension(demand, rows, 0), {entries, parts}, 0);
  limiter.forUnits(entries * parts, needed, [&](const IndexExpr &unit) {
    batch = unit / parts;
    part = unit % parts;
    for (Value place : places.take_back(op.queryValues.size())) {
      int64_t count = op.keyCount * widthOf(place);
      fill(addressOf(place, (part * entries + batch) * count), count, 0);
    }
    // Under a causal mask later queries see more keys. They go first, and each part gets its share.
    w.loop(k.space.emit(part), w.i64(blocks), parts, [&](Lanes fromLast) {
      Lanes first = (blocks - 1 - fromLast) * blockQueries;
      queries = {first, simd::min(queryCount - first, w.i64(blockQueries))};
      panels = divideUnsigned(queries.count + (panelWidth - 1), w.i64(panelWidth));
      w.when(demand.empty() ? w.boolean(true) : queries.count > 0, [&] { writeQueryBlock(); });
    });
  });
}

void AttentionTiler::writeQueryBlock() {
  for (auto [x, packed] : llvm::zip_equal(op.queries, packedQueries))
    packTransposed(x, {w.i64(0), w.i64(widthOf(x))}, packed);
  for (auto [x, packed] : llvm::zip_equal(op.captures, packedCaptures))
    if (variesByQuery(x) && !variesByKey(x))
      packTransposed(x, {w.i64(0), w.i64(1)}, packed);
  for (auto [x, packed] : llvm::zip_equal(op.queryValues, packedQueryValues))
    packRows(x, queries, blockQueries, packed, packed.size / blockQueries);
  for (const Memory &sum : sums)
    fill({sum, w.i64(0)}, sum.size, 0);
  if (op.isForward) {
    fill({maxima, w.i64(0)}, blockQueries, -INFINITY);
    fill({totals, w.i64(0)}, blockQueries, 0);
  }
  forEachKeyBlock([&](const Run &keys) { writeKeyBlock(keys); });
  if (op.isForward)
    finishSoftmax();
  for (auto [sum, place] : llvm::zip(sums, places.drop_front(op.isForward ? 2 : 0)))
    storeTransposed(sum, place);
}

void AttentionTiler::multiply(const Gemm &gemm, Lanes row, int64_t rows, int64_t column,
                              Lanes count, int64_t columns) {
  auto operand = [&](const Address &first, Lanes offset, int64_t stride) {
    return std::tuple(first.memory.buffer.value(), (first + offset).position.value(),
                      w.i64(stride).value());
  };
  auto [lhs, lhsAt, lhsStride] = operand(gemm.lhs, row * gemm.lhsRowStride, gemm.lhsRowStride);
  auto [rhs, rhsAt, rhsStride] = operand(gemm.rhs, w.i64(column), columns);
  auto [out, outAt, outStride] =
      operand(gemm.result, row * gemm.resultStride + column, gemm.resultStride);
  tile::MicrokernelOp::create(w, lhs, lhsAt, lhsStride, rhs, rhsAt, rhsStride, out, outAt,
                              outStride, count.value(), gemm.depth.value(),
                              w.boolean(gemm.accumulates).value(), Value(), kind.name, rows,
                              columns, gemm.lhsDepthStride, gemm.rhsStride,
                              std::gcd(gemm.depthUnit, simd::MicrokernelKind::kMaxUnroll));
}

void AttentionTiler::writeKeyBlock(const Run &keys) {
  Lanes zero = w.i64(0);
  for (auto [x, packed, product] : llvm::zip(op.keys, packedQueries, scores)) {
    int64_t depth = widthOf(x);
    packRows(x, keys, kGroupKeys, packedKeys, depth);
    Gemm gemm{{packedKeys, zero},   depth,        1,
              {packed, zero},       blockQueries, {product, zero},
              blockQueries,         w.i64(depth), depth,
              /*accumulates=*/false};
    // The last tile may run on into stale rows, whose scores are not used.
    w.loop(zero, keys.count, kind.rows,
           [&](Lanes row) { multiply(gemm, row, kind.rows, 0, panels, panelWidth); });
  }
  for (auto [x, packed] : llvm::zip_equal(op.captures, packedCaptures))
    if (variesByQuery(x) && variesByKey(x))
      packTransposed(x, keys, packed);
  if (op.isForward)
    writeSoftmax(keys);
  else
    writeWeights(keys);
  for (size_t number : llvm::seq(op.values.size()))
    addKeySums(keys, number);
  for (size_t number : llvm::seq(op.queryValues.size()))
    addQuerySums(keys, number);
}

LanesList AttentionTiler::argumentsAt(const Run &keys, Lanes key, Lanes query) {
  LanesList arguments;
  for (const Memory &product : ArrayRef(scores).take_front(op.queries.size()))
    arguments.push_back(simd::loadAt(at(product, key, query), panelWidth));
  for (auto [x, packed] : llvm::zip_equal(op.captures, packedCaptures)) {
    if (!variesByQuery(x)) {
      arguments.push_back(read(x, 0, below(keys.first + key, op.keyCount)));
      continue;
    }
    Address place = at(packed, variesByKey(x) ? key : w.i64(0), query);
    arguments.push_back(fromArithmetic(simd::loadAt(place, panelWidth), elementOf(x)));
  }
  return arguments;
}

// The weights and the sums are kept divided by the total so far. Sums of values then stay within
// the range of the values, where dividing at the end could overflow.
void AttentionTiler::writeSoftmax(const Run &keys) {
  ValueRange yielded = op.body().front().getTerminator()->getOperands();
  Lanes zero = w.i64(0);
  forEachPanel([&](Lanes query) {
    auto load = [&](const Memory &block, Lanes row) {
      return simd::loadAt(at(block, row, query), panelWidth);
    };
    auto store = [&](const Memory &block, Lanes row, Lanes x) {
      simd::storeAt(at(block, row, query), x.widenTo(panelWidth));
    };
    auto evaluate = [&](Lanes key, Value wanted) {
      return k.emitter.apply(op.body(), argumentsAt(keys, key, query), wanted)[0];
    };
    Lanes before = load(maxima, zero);
    Lanes maximum = w.loop(zero, keys.count, 1, before, [&](Lanes key, ArrayRef<Lanes> greatest) {
      Lanes score = evaluate(key, yielded[0]);
      store(scores[0], key, score);
      return LanesList{simd::max(score, greatest[0])};
    })[0];
    Lanes shift = select(maximum == -INFINITY, maximum.constant(0), maximum);
    Lanes kept = load(totals, zero) * exp(before - shift);
    Lanes total = kept + w.loop(zero, keys.count, 1, kept.constant(0).widenTo(panelWidth),
                                [&](Lanes key, ArrayRef<Lanes> sum) {
                                  Lanes weight =
                                      liftedExp(load(scores[0], key) - shift, liftOf(element));
                                  store(scores[0], key, weight);
                                  prefetchNextBlock(keys, key, query);
                                  return LanesList{sum[0] + weight};
                                })[0];
    store(maxima, zero, maximum);
    store(totals, zero, total);
    if (op.values.empty())
      return;
    Lanes scale = select(total == 0, total, 1 / total), fading = kept * scale;
    w.loop(zero, keys.count, 1, [&](Lanes key) {
      Lanes weight = load(scores[0], key) * scale;
      store(scores[0], key, yielded.size() > 1 ? weight * evaluate(key, yielded[1]) : weight);
    });
    w.loop(zero, w.i64(widthOf(op.values[0])), 1,
           [&](Lanes row) { store(sums[0], row, load(sums[0], row) * fading); });
  });
}

void AttentionTiler::finishSoftmax() {
  w.loop(w.i64(0), queries.count, 1, [&](Lanes query) {
    Lanes total = simd::loadAt(at(totals, w.i64(0), query));
    Lanes maximum = simd::loadAt(at(maxima, w.i64(0), query));
    IndexExpr position = batch * op.queryCount + below(queries.first + query, op.queryCount);
    total = select(maximum == INFINITY, maximum, total * std::ldexp(1.0, -liftOf(element)));
    // The running maximum passes over a NaN, which the total keeps.
    simd::storeAt(addressOf(places[0], position), select(total != total, total, maximum));
    simd::storeAt(addressOf(places[1], position), total);
    if (!sums.empty())
      w.when(total == 0, [&] {
        w.loop(w.i64(0), w.i64(widthOf(op.values[0])), 1,
               [&](Lanes row) { simd::storeAt(at(sums[0], row, query), total.constant(NAN)); });
      });
  });
}

void AttentionTiler::writeWeights(const Run &keys) {
  forEachPanel([&](Lanes query) {
    w.loop(w.i64(0), keys.count, 1, [&](Lanes key) {
      prefetchNextBlock(keys, key, query);
      LanesList weights = k.emitter.apply(op.body(), argumentsAt(keys, key, query));
      for (auto [weight, block] : llvm::zip(weights, scores))
        simd::storeAt(at(block, key, query), weight.widenTo(panelWidth));
    });
  });
}

void AttentionTiler::addKeySums(const Run &keys, size_t number) {
  int64_t width = widthOf(op.values[number]), left = width % kind.rows;
  packRows(op.values[number], keys, kGroupKeys, packedKeys, width);
  Lanes zero = w.i64(0);
  Gemm gemm{{packedKeys, zero},
            1,
            width,
            {scores[number], zero},
            blockQueries,
            {sums[number], zero},
            blockQueries,
            keys.count,
            std::gcd(op.keyCount, kGroupKeys),
            /*accumulates=*/true};
  if (width >= kind.rows)
    w.loop(w.i64(0), w.i64(width - left), kind.rows,
           [&](Lanes row) { multiply(gemm, row, kind.rows, 0, panels, panelWidth); });
  if (left > 0)
    multiply(gemm, w.i64(width - left), left, 0, panels, panelWidth);
}

void AttentionTiler::addQuerySums(const Run &keys, size_t number) {
  Value result = places[op.values.size() + number];
  int64_t width = widthOf(result), columns = kind.vectors * lanes;
  IndexExpr firstRow =
      (part * llvm::product_of(op.batch) + batch) * op.keyCount + below(keys.first, op.keyCount);
  const Memory &packed = packedQueryValues[number];
  Gemm gemm{{scores[op.values.size() + number], w.i64(0)},
            blockQueries,
            1,
            {packed, w.i64(0)},
            packed.size / blockQueries,
            addressOf(result, firstRow * width),
            width,
            queries.count,
            std::gcd(op.queryCount, blockQueries),
            true};
  auto strip = [&](Lanes row, int64_t rows) {
    if (width >= columns)
      multiply(gemm, row, rows, 0, w.i64(width / columns), columns);
    if (width % columns > 0)
      multiply(gemm, row, rows, width - width % columns, w.i64(1), width % columns);
  };
  Lanes whole = keys.count - remainderUnsigned(keys.count, w.i64(kind.rows));
  w.loop(w.i64(0), whole, kind.rows, [&](Lanes row) { strip(row, kind.rows); });
  if (int64_t left = op.keyCount % kind.rows; left > 0)
    w.when(whole < keys.count, [&] { strip(whole, left); });
}

void tileAttention(KernelBuilder &k, const Stage &stage, Operation *op) {
  AttentionTiler(k, stage, op).write();
}

} // namespace mlir::plait
