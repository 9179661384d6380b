// The loops of attention and of its backward op.
//
//   for each batch entry and block of queries               (shared between threads)
//     pack the queries
//     for each block of keys that the mask does not hide
//       scores  = keys @ queries.T                          (microkernels)
//       weights = the body, and the online softmax          (vectors)
//       sums   += values.T @ weights                        (microkernels)
//
// Scores are held transposed, so vectors run along the queries. A softmax then needs no reduction
// across lanes, and the weights are already a packed rhs.
#ifndef PLAIT_PASSES_TILE_ATTENTION_TILER_H
#define PLAIT_PASSES_TILE_ATTENTION_TILER_H

#include "dialects/plan/attention.h"
#include "dialects/simd/microkernels.h"
#include "passes/tile/intervals.h"
#include "passes/tile/stage_tilers.h"

namespace mlir::plait {

class AttentionTiler {
public:
  AttentionTiler(KernelBuilder &k, const Stage &stage, Operation *op);
  void write();

private:
  static constexpr int64_t kGroupKeys = plan::kGroupKeys;
  /// With these, the packed queries and a block's scores each take about half of an L1 cache.
  static constexpr int64_t kBlockQueries = 64, kBlockKeys = 4 * kGroupKeys;
  /// The most rows and columns that are transposed at once.
  static constexpr int64_t kSquare = 8;

  /// A run of queries or keys.
  struct Run {
    Lanes first, count;
  };
  /// result = lhs @ rhs, or with `accumulates`, result += lhs @ rhs. Strides are in elements.
  struct Gemm {
    Address lhs;
    int64_t lhsRowStride, lhsDepthStride;
    Address rhs;
    int64_t rhsStride;
    Address result;
    int64_t resultStride;
    /// The depth is a multiple of `depthUnit`.
    Lanes depth;
    int64_t depthUnit;
    bool accumulates;
  };

  // In attention.cc.
  void writeQueryBlock();
  void writeKeyBlock(const Run &keys);
  /// The body's arguments for one key and a panel of queries.
  LanesList argumentsAt(const Run &keys, Lanes key, Lanes query);
  void writeSoftmax(const Run &keys);
  void writeWeights(const Run &keys);
  void addKeySums(const Run &keys, size_t number);
  void addQuerySums(const Run &keys, size_t number);
  /// Computes `rows` rows from `row` on, in `panels` panels of `columns` from `column` on.
  void multiply(const Gemm &gemm, Lanes row, int64_t rows, int64_t column, Lanes panels,
                int64_t columns);
  void finishSoftmax();

  // In attention_packing.cc.
  /// Writes `rows` of `tensor` to `to`, `stride` apart.
  void packRows(Value tensor, const Run &rows, int64_t step, const Memory &to, int64_t stride);
  /// Writes `columns` of the block's queries to `to`, each as a row of the block's width. Past the
  /// last query, that one is repeated.
  void packTransposed(Value tensor, const Run &columns, const Memory &to);
  /// One panel's share of prefetching the rows that follow `key` by a block.
  void prefetchNextBlock(const Run &keys, Lanes key, Lanes query);
  void storeTransposed(const Memory &from, Value place);
  void fill(const Address &to, int64_t count, double number);

  // In attention_skipping.cc.
  /// Calls `body` for blocks that together hold every key whose weight may not be zero.
  void forEachKeyBlock(function_ref<void(const Run &)> body);
  /// For each product, whether a bias is added to it, so that skipping needs its magnitude.
  SmallVector<bool> findBiasedProducts() const;
  Interval boundProduct(size_t number);
  Interval boundCapture(Value capture, const Run &keys);
  Lanes countGroups() const {
    return divideUnsigned(keyCount + (kGroupKeys - 1), w.i64(kGroupKeys));
  }
  /// Fills `ceilings`, and returns the highest.
  Lanes boundKeyGroups();

  /// `tensor` with one batch dimension, along which it may be repeated.
  Value asMatrices(Value tensor);
  Coordinates coordinatesIn(Value tensor, const IndexExpr &row, const IndexExpr &column) const;
  Lanes read(Value tensor, const IndexExpr &row, const IndexExpr &column);
  Address addressOf(Value place, const IndexExpr &position);
  bool variesByQuery(Value capture) const { return shapeOf(capture).end()[-2] > 1; }
  bool variesByKey(Value capture) const { return shapeOf(capture).back() > 1; }
  IndexExpr below(Lanes x, int64_t limit) { return k.space.variable(x, 0, limit - 1); }
  /// The place of a query in a row of a block.
  Address at(const Memory &block, Lanes row, Lanes query) const {
    return {block, row * blockQueries + query};
  }
  void forEachPanel(function_ref<void(Lanes)> body) {
    w.loop(w.i64(0), queries.count, panelWidth, body);
  }

  KernelBuilder &k;
  simd::Writer &w;
  plan::Attention op;
  ArrayRef<Value> places;
  const Limiter &limiter;
  const simd::MicrokernelKind &kind;
  Type element;
  int64_t lanes, panelWidth, blockQueries;

  /// The keys up to the end of the last group that is not padding.
  Lanes keyCount;

  // Where the loops now are.
  IndexExpr batch, part;
  Run queries;
  Lanes panels;

  // Scratch memory. Each of these has a row of `blockQueries` for each feature or key.
  SmallVector<Memory> packedQueries, packedCaptures, sums;
  /// The products, which are overwritten by the weights.
  SmallVector<Memory> scores;
  /// The softmax so far: each query's greatest score, and its sum of exponentials.
  Memory maxima, totals;
  /// Rows of keys or of values, and of each of the query values.
  Memory packedKeys;
  SmallVector<Memory> packedQueryValues;
  /// For each group of keys, a bound on its scores: minus infinity if it is hidden, or done.
  Memory ceilings;
  /// For each product, the greatest magnitude among its keys, and the batch entry that this is of.
  Memory keyMagnitudes, measuredBatches;
};

} // namespace mlir::plait

#endif
