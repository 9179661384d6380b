// Chooses how each matrix product and convolution is cut up, from its shape, the layout of its
// operands and the description of the CPU. The K blocks never depend on the number of threads, and
// so neither do the bits of the result.
#include "passes/cost/cost_model.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/kernel/matrices.h"
#include "passes/passes.h"
#include "passes/tile/gemm_view.h"
#include "passes/tile/tiling_variants.h"

namespace mlir::plait {
#define GEN_PASS_DEF_TILEPRODUCTS
#include "passes/passes.h.inc"

namespace {

using llvm::divideCeilSigned;
using tile::Packing;
using tile::Strategy;

/// Up to this many rows, much of the time goes to loading rhs. Its blocks are then small, since a
/// thread's first is not prefetched.
constexpr int64_t kFewRows = 256;
/// A K block is not cut below this for the sake of wider blocks, or below half of it
/// where packing transposes lhs.
constexpr int64_t kLeastKBlockBytes = 1536;
/// Bounds the scratch memory for sums that cannot be kept in the result.
constexpr int64_t kMaxBlockRows = 1536;

struct Choice {
  Strategy strategy;
  int64_t rows, columns, depth;
  /// The most columns that a block should have.
  int64_t blockColumns;
  Packing packLhs = Packing::None, packRhs = Packing::None;
};

/// The size of the groups when `size` is cut as evenly as possible into groups of at most `limit`.
int64_t evenGroup(int64_t size, int64_t limit) {
  return divideCeilSigned(size, divideCeilSigned(size, limit));
}

int64_t scaled(int64_t size, double factor) {
  return std::llround(static_cast<double>(size) * factor);
}

class Tiler {
public:
  /// `batch` matrices are computed at a time, by up to `tasks` tasks.
  Tiler(const GemmView &view, simd::IndexSpace &space, const simd::Cpu &cpu, int64_t batch,
        int64_t tasks, bool hasPaddedRows, const TilingVariant &variant)
      : view(view), lhs(space, view.lhs, cpu), rhs(space, view.rhs, cpu), variant(variant),
        cpu(cpu), bytes(elementBytes(elementOf(view.lhs))), lanes(cpu.vectorBytes / bytes),
        batch(batch), tasks(tasks), hasPaddedRows(hasPaddedRows) {}

  tile::TilingAttr choose() const {
    Choice choice = chooseStrategy();
    int64_t strips = divideCeilSigned(view.rows, rowsPackedTogether(choice.packLhs, choice.rows)),
            panels = divideCeilSigned(view.columns, choice.columns);
    int64_t columnBlocks =
        divideCeilSigned(panels, std::max<int64_t>(choice.blockColumns / choice.columns, 1));
    int64_t rowBlocks = divideCeilSigned(view.rows, kMaxBlockRows);
    // Cutting the columns repeats no packing of rhs, and cutting the rows none of lhs.
    int64_t threads = std::min(cpu.threads, tasks);
    while (hasPaddedRows && columnBlocks < panels && batch * columnBlocks % threads != 0)
      ++columnBlocks;
    auto isBalanced = [&] {
      int64_t units = batch * rowBlocks * columnBlocks;
      return units % threads == 0 || units >= 16 * threads;
    };
    while (!isBalanced() && (rowBlocks < strips || columnBlocks < panels)) {
      int64_t width = view.columns / columnBlocks, height = view.rows / rowBlocks;
      bool prefersColumns = width * (choice.packLhs == Packing::None ? 4 : 1) >= height;
      ++((prefersColumns && columnBlocks < panels) || rowBlocks == strips ? columnBlocks
                                                                          : rowBlocks);
    }
    return tile::TilingAttr::get(view.lhs.getContext(), choice.strategy, choice.rows,
                                 choice.columns, choice.depth, rowBlocks, columnBlocks,
                                 choice.packLhs, choice.packRhs);
  }

private:
  Choice chooseStrategy() const {
    bool rhsRunsAlongDepth =
        view.columns == 1 || rhs.readCost(/*alongDepth=*/true) < rhs.readCost(/*alongDepth=*/false);
    if (variant.packsRhs)
      return packed();
    int64_t rhsBytes = view.depth * view.columns * bytes;
    CostModel model(cpu);
    GemmShape gemm{view.rows,
                   view.columns,
                   view.depth,
                   bytes,
                   std::max<int64_t>(rhs.sourceBytes, 1),
                   std::max(rhs.readCost(rhsRunsAlongDepth), 1.0),
                   view.microkernel(cpu).group()};
    double packedSeconds = model.packedGemmSeconds(
        gemm, rhs.panelStride(cpu.panelWidth(view.columns, bytes)).has_value());
    bool isNarrow = model.dotsGemmSeconds(gemm) < packedSeconds || 2 * view.columns <= lanes;
    if (isNarrow && view.depth >= 2 * lanes &&
        (rhsRunsAlongDepth || (view.columns < lanes && rhsBytes <= cpu.l1Bytes &&
                               rhs.readCost(/*alongDepth=*/true) <= 4)) &&
        lhs.readCost(/*alongDepth=*/true) <= 4)
      return dots();
    bool isSkinny = model.directGemmSeconds(gemm, streams()) < packedSeconds;
    bool isTiny = view.rows * view.columns * view.depth <= 512;
    // A lone small product is packed, since shared microkernels cost no compile time.
    bool isSmall = batch > 1 && rhsBytes <= cpu.l1Bytes / 4 &&
                   view.rows * view.depth * bytes <= cpu.l1Bytes / 4;
    if (isTiny ||
        (!rhsRunsAlongDepth && (isSkinny || isSmall) && (view.rows == 1 || lhs.plainStrides())))
      return direct(rhsBytes);
    return packed();
  }

  /// The most vectors in a row of a tile with this many rows, leaving registers for the operands.
  int64_t vectorsFor(int64_t rows) const {
    int64_t spare = cpu.hasFma ? 1 : 2;
    return std::max<int64_t>((cpu.vectorRegisters - spare) / (rows + 1), 1);
  }

  Choice dots() const {
    int64_t rows = evenGroup(view.rows, view.columns < 4 ? 4 : 3);
    return {Strategy::Dots, rows,
            std::min(view.columns, rows == 1                                    ? 8
                                   : vectorsFor(rows) + (rows == 3 ? 1 : 0) > 4 ? 4
                                                                                : vectorsFor(rows)),
            view.depth, std::max<int64_t>(cpu.l2Bytes / 4 / (view.depth * bytes), 16)};
  }

  /// Several rows of lhs take twice the streams, since their sums cost more to reload, unless those
  /// would collide in L1.
  int64_t streams() const {
    bool collides = rhs.strides && cpu.streamsCollide(rhs.strides->depth * rhs.sourceBytes);
    return view.rows == 1 || collides ? CostModel::kStreams : 2 * CostModel::kStreams;
  }

  Choice direct(int64_t rhsBytes) const {
    int64_t vectors = divideCeilSigned(view.columns, lanes);
    int64_t rows = evenGroup(view.rows, vectors == 1 ? 8 : 6);
    int64_t columns =
        std::min(vectors, rows == 1 ? int64_t{8} : std::min<int64_t>(vectorsFor(rows), 4)) * lanes;
    // An rhs that is not in the cache is read a few whole rows at a time, as it lies in memory.
    bool isStreamed = rhsBytes > cpu.l2Bytes / 2 && view.columns > 2 * columns;
    bool isDeep = isLongSum(elementOf(view.lhs), view.depth, 2 * kProductBlock);
    return {Strategy::Direct, rows, columns,
            isStreamed ? scaled(streams(), variant.depth)
            : isDeep   ? 2 * kProductBlock
                       : view.depth,
            isStreamed ? scaled(cpu.l1Bytes / 2 / (view.rows * bytes), variant.block)
                       : view.columns + columns};
  }

  /// A tie goes to the direction in which packing need not transpose.
  static Packing choosePacking(const MatrixLayout &operand, bool transposesAlong = false) {
    double along = operand.readCost(/*alongDepth=*/true, /*isPacking=*/true),
           across = operand.readCost(/*alongDepth=*/false, /*isPacking=*/true);
    return along < across || (along == across && !transposesAlong) ? Packing::AlongDepth
                                                                   : Packing::AcrossDepth;
  }

  Choice packed() const {
    const simd::MicrokernelKind &kind = view.microkernel(cpu);
    int64_t vectors = cpu.panelWidth(view.columns, bytes) / lanes;
    // A tile of one vector needs more rows, to have enough independent sums.
    Choice choice{Strategy::Packed,
                  std::min(view.rows, vectors == 1 ? tile::kStripVector : kind.rows),
                  vectors * lanes};
    int64_t factorBytes = bytes / kind.group();
    // The widest panels push a strip of lhs out of L1 anyway, so longer K blocks cost them nothing.
    bool isWidest = cpu.vectorBytes == 64;
    choice.depth = evenGroup(
        view.depth, scaled(cpu.l1Bytes * 3 / (isWidest ? 32 : 64) / factorBytes, variant.depth));
    int64_t blockBytes = cpu.l2Bytes *
                         (view.rows <= kFewRows && rhs.isStreamed() ? 3
                          : isWidest                                ? 6
                                                                    : 8) /
                         16;
    choice.packRhs = choosePacking(rhs, /*transposesAlong=*/true);
    std::optional<MatrixLayout::Strides> strides = lhs.plainStrides();
    if (!strides || std::abs(strides->depth) * bytes > 64 || variant.packsLhs || kind.group() > 1)
      choice.packLhs = choosePacking(lhs);
    int64_t area = scaled(blockBytes, variant.block) / factorBytes;
    // Each block of columns packs lhs anew, which costs more than adding to the sums again.
    if (choice.packLhs != Packing::None) {
      int64_t spanning = area / static_cast<int64_t>(llvm::alignTo(view.columns, choice.columns));
      int64_t least =
          scaled(kLeastKBlockBytes / (choice.packLhs == Packing::AcrossDepth ? 2 : 1) / factorBytes,
                 variant.depth);
      choice.depth = evenGroup(view.depth, std::min(choice.depth, std::max(spanning, least)));
    }
    choice.blockColumns = area / choice.depth;
    return choice;
  }

  const GemmView &view;
  MatrixLayout lhs, rhs;
  const TilingVariant &variant;
  const simd::Cpu &cpu;
  int64_t bytes, lanes, batch, tasks;
  /// Whether any block of rows but the first may turn out to be padding.
  bool hasPaddedRows;
};

void tileProduct(IsProduct op, const simd::Cpu &cpu, const TilingVariant &variant) {
  auto kernel = cast<plan::KernelOp>(op->getParentOp());
  // The views are made only to be analysed.
  Block views;
  GraphBuilder b(op);
  b.setInsertionPointToEnd(&views);
  simd::IndexSpace space;
  GemmView view(b, space, op);
  int64_t batch = view.batch / static_cast<int64_t>(kernel.getRows()) *
                  static_cast<int64_t>(kernel.getBlockRows());
  int64_t tasks = kernel.getStages().size() == 1 ? countTasks(kernel, cpu) : 1;
  bool hasPaddedRows = !view.demandAlong(kernel.getStages().back(), 1).empty();
  op->setAttr(plan::kTilingAttr,
              Tiler(view, space, cpu, batch, tasks, hasPaddedRows, variant).choose());
}

struct TileProducts : impl::TileProductsBase<TileProducts> {
  using TileProductsBase::TileProductsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<tile::TileDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, threads);
    if (failed(target) || !ShapeRule(getOperation().getLoc(), getArgument())
                               .require(variant >= 0 && variant < std::ssize(kTilingVariants),
                                        "there is no variant ", variant.getValue()))
      return signalPassFailure();
    for (auto kernel : getOperation().getOps<plan::KernelOp>())
      for (auto op : kernel.getOps<IsProduct>())
        if (op->hasAttrOfType<UnitAttr>(plan::kTilingAttr))
          tileProduct(op, *target, kTilingVariants[variant]);
  }
};

} // namespace
} // namespace mlir::plait
