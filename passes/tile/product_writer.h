// The loops of a tiled product, from independent blocks of the result down to register tiles.
//
//   for each matrix, block of rows and block of columns     (shared between threads)
//     for each run of the depth
//       pack the block of rhs                               (stays in L2)
//       for each strip of rows                              (stays in L1)
//         for each panel of columns: a register tile
//         after the last run: the epilogue on the strip
//
// Holding the strip of lhs still, rather than the panel of rhs, means that a row-major lhs needs no
// packing and that the result is walked in order.
#ifndef PLAIT_PASSES_TILE_PRODUCT_WRITER_H
#define PLAIT_PASSES_TILE_PRODUCT_WRITER_H

#include "passes/tile/product_packing.h"
#include "passes/tile/product_registers.h"

namespace mlir::plait {

class ProductWriter {
public:
  ProductWriter(KernelWriter &k, ArrayRef<Operation *> stage, IsProduct op, const Span &span);
  void write();

private:
  /// Groups of strips that are packed together across the depth, so that whole cache lines are
  /// used.
  static constexpr int64_t kGroupsPerPack = 2;
  /// Elements after each packed row, which keep the rows out of one cache set and absorb whole
  /// vectors.
  static constexpr int64_t kLhsPadding = 16;

  /// One independent block, and within it the present run of the depth.
  struct Block {
    IndexExpr b;
    Range rows, columns, depth;
    Lanes isFirst, isLast;
  };

  Block blockAt(const IndexExpr &unit, const IndexExpr &run);

  void writeEpilogue(const Block &block, const Range &rows);
  Lanes sumsAt(const Block &block, const IndexExpr &row, const IndexExpr &column);
  Lanes at(Lanes base, Lanes offset) const { return simd::advance(base, view.arithmetic, offset); }

  // In product_unpacked.cc.
  void writeRun(Block block, const IndexExpr &run);
  /// Adds the block's sums to `totals`, and replaces them by those.
  void addToTotals(const Block &block, Lanes isFirst);
  void writeDirectTile(const Block &block, const IndexExpr &row, int64_t rows,
                       const IndexExpr &column, int64_t columns);
  void writeDotsTile(const Block &block, const IndexExpr &row, int64_t rows,
                     const IndexExpr &column, int64_t columns);

  // In product_packed.cc.
  /// `next` is what this thread is likely to do after `block`, if its rhs is worth fetching.
  void writePackedRun(const Block &block, const std::optional<Block> &next);

  // In product_fetching.cc.
  /// An unpacked rhs that comes from memory is fetched this many of its rows or columns ahead.
  int64_t linesAhead() const { return k.cpu().streamsToL1 ? 8 : 16; }
  /// Fetches the share of rhs that falls to one step of a direct tile.
  void fetchNextRun(const Block &block, const IndexExpr &row, const IndexExpr &column,
                    int64_t columns, const IndexExpr &depth);
  /// The bytes that each trip of the inner loop must pass, so that a strip fetches `bytes`.
  int64_t fetchingStep(int64_t bytes, int64_t unroll) const;
  /// Shares the rhs of `next` between the strips of a block, each of which starts `stripBytes`
  /// further.
  Microkernel::Ahead fetchRhs(const Block &next, int64_t unroll, int64_t &stripBytes);
  bool streamsLhs() const;
  /// The strip that follows `strip`.
  Microkernel::Ahead fetchLhs(const Block &block, Lanes strip, int64_t unroll);
  SmallVector<Memory> findLargeCompanions();
  Microkernel::Ahead fetchCompanions(const Block &block, const IndexExpr &row,
                                     const IndexExpr &column, int64_t unroll);

  KernelWriter &k;
  simd::Writer &w;
  ProductView view;
  plan::TilingAttr tiling;
  Value product, root;
  Axis rowAxis, columnAxis, depthAxis;
  int64_t runs, greatestRun, greatestPanels, sumsStride = 0;
  /// Where sums are kept, if not in the stage's own result.
  std::optional<Memory> sums;
  /// Direct tiles continue their sums from run to run. A deep product restarts them at intervals,
  /// and adds them up here, in f64.
  std::optional<Memory> totals;
  Memory packedLhs, packedRhs;
  /// A result that is worth fetching, then what the epilogue reads at the same positions.
  SmallVector<Memory> companions;
  std::optional<ProductView::Strides> lhsStrides;
  std::optional<int64_t> rhsPanelStride;
  /// Asked once, since each answer takes trial code.
  std::optional<ProductView::Source> rhsSource;
  bool streamsRhs;
  Dims units;
};

} // namespace mlir::plait

#endif
