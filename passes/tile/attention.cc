#include "dialects/simd/math.h"
#include "passes/tile/attention_writer.h"
#include "passes/tile/product_registers.h"
#include "passes/tile/stage_writers.h"

#include <cmath>
#include <numeric>

namespace mlir::plait {
namespace {

int64_t widthOf(Value matrices) { return shapeOf(matrices).back(); }

int64_t roundUp(int64_t size, int64_t unit) { return llvm::divideCeilSigned(size, unit) * unit; }

} // namespace

AttentionWriter::AttentionWriter(KernelWriter &k, Operation *attention)
    : k(k), w(k.w), op(attention), element(elementOf(op.queries[0])), lanes(k.lanesFor(element)),
      panelWidth(std::min(k.cpu().panelVectors() * lanes, roundUp(op.queryCount, lanes))),
      tileRows(k.cpu().hasFma ? 6 : 4) {
  int64_t allPanels = llvm::divideCeilSigned(op.queryCount, panelWidth);
  int64_t blocks = llvm::divideCeilSigned(allPanels, kBlockQueries / panelWidth);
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
  for (Value x : op.captures) {
    Type type = elementBytes(elementOf(x)) < 4 ? w.getI32Type() : registerType(elementOf(x));
    Memory &memory = packedCaptures.emplace_back();
    if (variesByQuery(x)) {
      memory = block(type, variesByKey(x) ? kBlockKeys + 2 * kSquare : 1);
      if (variesByKey(x))
        memory.pointer = at(memory, w.i64(kSquare), w.i64(0));
    }
  }
  maxima = block(element, 1);
  totals = block(element, 1);
  ceilings = k.scratch(w.getF64Type(), llvm::divideCeilSigned(op.keyCount, kGroupKeys));
  keyMagnitudes = k.scratch(element, std::ssize(op.keys));
  measuredBatches = k.scratch(w.getI64Type(), std::ssize(op.keys));
  for (int64_t i : llvm::seq(std::ssize(op.keys)))
    simd::store(k.space, measuredBatches, i, w.i64(-1));
}

void AttentionWriter::write() {
  int64_t blocks = llvm::divideCeilSigned(op.queryCount, blockQueries);
  // Blocks that add to the same sums over the queries must stay on one thread.
  int64_t parts = op.queryValues.empty() ? blocks : shapeOf(op.op->getResults().back())[0];
  int64_t entries = llvm::product_of(op.batch);
  k.forUnits(entries * parts, [&](const IndexExpr &unit) {
    batch = unit / parts;
    part = unit % parts;
    for (Value result : op.op->getResults().take_back(op.queryValues.size())) {
      int64_t count = op.keyCount * widthOf(result);
      fill(simd::addressOf(k.space, k.memoryOf(result), (part * entries + batch) * count), count,
           0);
    }
    // Under a causal mask later queries see more keys. They go first, and each part gets its share.
    w.loop(k.space.emit(part), w.i64(blocks), parts, [&](Lanes fromLast) {
      Lanes first = (blocks - 1 - fromLast) * blockQueries;
      queries = {first, simd::min(op.queryCount - first, w.i64(blockQueries))};
      panels = divideUnsigned(queries.count + (panelWidth - 1), w.i64(panelWidth));
      writeQueryBlock();
    });
  });
}

void AttentionWriter::writeQueryBlock() {
  for (auto [x, packed] : llvm::zip_equal(op.queries, packedQueries))
    packTransposed(x, {w.i64(0), w.i64(widthOf(x))}, packed);
  for (auto [x, packed] : llvm::zip_equal(op.captures, packedCaptures))
    if (variesByQuery(x) && !variesByKey(x))
      packRows(x, queries.first, panels * panelWidth, packed.pointer, 1);
  for (auto [x, packed] : llvm::zip_equal(op.queryValues, packedQueryValues))
    packRows(x, queries.first, queries.count, packed.pointer, packed.size / blockQueries);
  for (const Memory &sum : sums)
    fill(sum.pointer, sum.size, 0);
  if (op.isForward) {
    fill(maxima.pointer, blockQueries, -INFINITY);
    fill(totals.pointer, blockQueries, 0);
  }
  forEachKeyBlock([&](const Run &keys) { writeKeyBlock(keys); });
  if (op.isForward)
    finishSoftmax();
  for (auto [sum, result] : llvm::zip(sums, op.op->getResults().drop_front(op.isForward ? 2 : 0)))
    storeTransposed(sum, result);
}

void AttentionWriter::multiply(const Gemm &gemm, Lanes row, int64_t rows, int64_t column,
                               Lanes count, int64_t columns) {
  // A tile of 24 vectors hides the loop's cost, and unrolled it makes LLVM spill.
  int64_t unroll = columns > 2 * lanes ? 1 : std::gcd(gemm.depthUnit, 4);
  Microkernel kernel{element, rows, columns, gemm.rhsStride, gemm.lhsDepthStride, unroll, false};
  kernel.call(k,
              {simd::advance(gemm.lhs, element, row * gemm.lhsRowStride), w.i64(gemm.lhsRowStride),
               simd::advance(gemm.rhs, element, w.i64(column)), w.i64(columns), count,
               simd::advance(gemm.result, element, row * gemm.resultStride + column),
               w.i64(gemm.resultStride), gemm.depth, w.boolean(gemm.accumulates)});
}

void AttentionWriter::writeKeyBlock(const Run &keys) {
  Lanes padded = divideUnsigned(keys.count + (tileRows - 1), w.i64(tileRows)) * tileRows;
  for (auto [x, packed, product] : llvm::zip(op.keys, packedQueries, scores)) {
    int64_t depth = widthOf(x);
    packRows(x, keys.first, padded, packedKeys.pointer, depth);
    Gemm gemm{
        packedKeys.pointer, depth,        1,     packed.pointer, blockQueries, product.pointer,
        blockQueries,       w.i64(depth), depth, false};
    w.loop(w.i64(0), padded, tileRows,
           [&](Lanes row) { multiply(gemm, row, tileRows, 0, panels, panelWidth); });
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

LanesList AttentionWriter::argumentsAt(const Run &keys, Lanes key, Lanes query) {
  LanesList arguments;
  for (const Memory &product : ArrayRef(scores).take_front(op.queries.size()))
    arguments.push_back(simd::loadAt(at(product, key, query), element, panelWidth));
  for (auto [x, packed] : llvm::zip_equal(op.captures, packedCaptures)) {
    if (!variesByQuery(x)) {
      arguments.push_back(read(x, 0, below(keys.first + key, op.keyCount)));
      continue;
    }
    Lanes place = at(packed, variesByKey(x) ? key : w.i64(0), query);
    arguments.push_back(
        convert(simd::loadAt(place, packed.element, panelWidth), registerType(elementOf(x))));
  }
  return arguments;
}

// The weights and the sums are kept divided by the total so far. Sums of values then stay within
// the range of the values, where dividing at the end could overflow.
void AttentionWriter::writeSoftmax(const Run &keys) {
  ValueRange yielded = op.body().front().getTerminator()->getOperands();
  Lanes zero = w.i64(0);
  forEachPanel([&](Lanes query) {
    auto load = [&](const Memory &block, Lanes row) {
      return simd::loadAt(at(block, row, query), element, panelWidth);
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
    Lanes shift = select(abs(maximum) < INFINITY, maximum, maximum.constant(0));
    Lanes kept = load(totals, zero) * exp(before - shift);
    Lanes total = kept + w.loop(zero, keys.count, 1, kept.constant(0).widenTo(panelWidth),
                                [&](Lanes key, ArrayRef<Lanes> sum) {
                                  Lanes weight = exp(load(scores[0], key) - shift);
                                  store(scores[0], key, weight);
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

void AttentionWriter::finishSoftmax() {
  w.loop(w.i64(0), queries.count, 1, [&](Lanes query) {
    Lanes total = simd::loadAt(at(totals, w.i64(0), query), element);
    Lanes maximum = simd::loadAt(at(maxima, w.i64(0), query), element);
    IndexExpr position = batch * op.queryCount + below(queries.first + query, op.queryCount);
    // The running maximum passes over a NaN, which the total keeps.
    simd::store(k.space, k.memoryOf(op.op->getResult(0)), position,
                select(total != total, total, maximum));
    simd::store(k.space, k.memoryOf(op.op->getResult(1)), position, total);
    if (!sums.empty())
      w.when(total == 0, [&] {
        w.loop(w.i64(0), w.i64(widthOf(op.values[0])), 1,
               [&](Lanes row) { simd::storeAt(at(sums[0], row, query), total.constant(NAN)); });
      });
  });
}

void AttentionWriter::writeWeights(const Run &keys) {
  forEachPanel([&](Lanes query) {
    w.loop(w.i64(0), keys.count, 1, [&](Lanes key) {
      LanesList weights = k.emitter.apply(op.body(), argumentsAt(keys, key, query));
      for (auto [weight, block] : llvm::zip(weights, scores))
        simd::storeAt(at(block, key, query), weight.widenTo(panelWidth));
    });
  });
}

void AttentionWriter::addKeySums(const Run &keys, size_t number) {
  int64_t width = widthOf(op.values[number]), left = width % tileRows;
  packRows(op.values[number], keys.first, keys.count, packedKeys.pointer, width);
  Gemm gemm{packedKeys.pointer,
            1,
            width,
            scores[number].pointer,
            blockQueries,
            sums[number].pointer,
            blockQueries,
            keys.count,
            std::gcd(op.keyCount, kGroupKeys),
            true};
  if (width >= tileRows)
    w.loop(w.i64(0), w.i64(width - left), tileRows,
           [&](Lanes row) { multiply(gemm, row, tileRows, 0, panels, panelWidth); });
  if (left > 0)
    multiply(gemm, w.i64(width - left), left, 0, panels, panelWidth);
}

void AttentionWriter::addQuerySums(const Run &keys, size_t number) {
  Value result = op.op->getResult(op.values.size() + number);
  int64_t width = widthOf(result), columns = k.cpu().panelVectors() * lanes;
  IndexExpr firstRow =
      (part * llvm::product_of(op.batch) + batch) * op.keyCount + below(keys.first, op.keyCount);
  const Memory &packed = packedQueryValues[number];
  Gemm gemm{scores[op.values.size() + number].pointer,
            blockQueries,
            1,
            packed.pointer,
            packed.size / blockQueries,
            simd::addressOf(k.space, k.memoryOf(result), firstRow * width),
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
  Lanes whole = keys.count - remainderUnsigned(keys.count, w.i64(tileRows));
  w.loop(w.i64(0), whole, tileRows, [&](Lanes row) { strip(row, tileRows); });
  if (int64_t left = op.keyCount % tileRows; left > 0)
    w.when(whole < keys.count, [&] { strip(whole, left); });
}

void emitAttention(KernelWriter &k, Operation *op) { AttentionWriter(k, op).write(); }

} // namespace mlir::plait
