// The loops of a tiled product, from independent blocks of the result down to strips of rows.
//
//   for each matrix, block of rows and block of columns     (shared between threads)
//     for each K block
//       for each strip of rows                              (a packed product only)
//         tile.gemm
//         after the last K block: tile.map, for the epilogue
//
// A block of rhs stays in L2, and a strip of lhs in L1. Holding the strip still, rather than a
// panel of rhs, means that a row-major lhs needs no packing and that the result is walked in order.
#ifndef PLAIT_PASSES_TILE_GEMM_TILER_H
#define PLAIT_PASSES_TILE_GEMM_TILER_H

#include "passes/kernel/matrices.h"
#include "passes/kernel/ranges.h"
#include "passes/tile/gemm_view.h"
#include "passes/tile/stage_tilers.h"

namespace mlir::plait {

class GemmTiler {
public:
  GemmTiler(KernelBuilder &k, const Stage &stage, const GemmView &view, tile::TilingAttr tiling);
  void write();

private:
  /// One independent block of the result, and within it one K block.
  struct Block {
    IndexExpr batch;
    Range rows, columns, depth;
    Lanes isFirst, isLast;
  };
  /// The ends of a block's ranges of columns and of the depth, as a block op takes them.
  struct Ends {
    Value batch, firstColumn, columnLimit, firstStep, stepLimit;
  };

  bool isPacked() const { return tiling.getStrategy() == tile::Strategy::Packed; }
  Block blockAt(const IndexExpr &unit, const IndexExpr &kBlock);
  Ends endsOf(const Block &block);
  /// A tensor in `memory` whose first element is that of `block`.
  Value placeIn(const Memory &memory, Type element, const Block &block);
  Value sumsFor(const Block &block);
  /// The stage's result, as matrices, if `sums` holds the product.
  Value buildEpilogue(Value sums);
  void writeGemm(const Block &block, const Ends &ends, Value sums, Value stream = {});
  void writeMap(const Block &block, const Ends &ends, Value value, Value place);
  void writeEpilogue(const Block &block, const Ends &ends, Value sums);
  /// `next` is what this thread is likely to do after `block`, if its rhs is worth prefetching.
  void writeStrips(const Block &block, const std::optional<Block> &next);
  void writeUnpacked(Block block, const IndexExpr &kBlock);
  void writeKBlock(const IndexExpr &unit, const IndexExpr &kBlock);

  // In gemm_prefetching.cc.
  /// The bytes that each trip of the inner loop must pass, so that a strip prefetches `bytes`.
  int64_t prefetchStep(int64_t bytes) const;
  /// Shares the rhs of `next` between the strips of a block. `skipped` strips came before these.
  Value prefetchRhs(const Block &next, Lanes skipped);
  bool streamsLhs() const;
  /// The strip that follows each of `strips`.
  Value prefetchLhs(const Block &strips);
  SmallVector<Memory> findLargeCompanions();
  Value prefetchCompanions(const Block &strips);

  KernelBuilder &k;
  simd::Writer &w;
  const Stage &stage;
  const GemmView &view;
  tile::TilingAttr tiling;
  const simd::MicrokernelKind &kind;
  MatrixLayout lhs, rhs;
  Type element;
  int64_t lanes;
  Axis rowAxis, columnAxis, depthAxis;
  /// Those that are not padding.
  plan::Limits neededRows, neededColumns;
  /// The matrices to compute, and the blocks of their rows and of their columns.
  Dims units;
  IndexExpr firstMatrix;
  int64_t kBlocks;
  /// The most rows, columns and steps of the depth that one tile.gemm takes.
  Dims extents;
  /// The stage's result, as matrices.
  Value result;
  /// Where sums are kept, if not in the result, and the distance between their rows either way.
  std::optional<Memory> scratchSums;
  int64_t sumsStride = 0;
  /// Direct tiles continue their sums from one K block to the next. A deep product restarts them at
  /// intervals, and adds them up here, in f64.
  std::optional<Memory> totals;
  /// A result that is worth prefetching, then what the epilogue reads at the same positions.
  SmallVector<Memory> companions;
};

} // namespace mlir::plait

#endif
