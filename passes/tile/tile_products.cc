// Chooses how each matrix product and convolution is cut up, from its shape, the layout of its
// operands and the description of the CPU. The runs of the depth never depend on the number of
// threads, and so neither do the bits of the result.
#include "passes/fuse/cost.h"
#include "passes/passes.h"
#include "passes/tile/product_packing.h"
#include "passes/tile/tiling_variants.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

namespace mlir::plait {
#define GEN_PASS_DEF_TILEPRODUCTS
#include "passes/passes.h.inc"

namespace {

using llvm::divideCeilSigned;
using plan::Packing;
using plan::Strategy;

/// Rows of a large rhs that a vector is multiplied by side by side: hardware prefetchers follow
/// about this many streams. Several rows of lhs take twice as many, since their sums cost more to
/// reload, unless they would collide in L1.
constexpr int64_t kStreams = 8;
/// Up to this many rows, much of the time goes to fetching rhs. Its blocks are then small, since a
/// thread's first is not fetched ahead.
constexpr int64_t kFewRows = 256;
/// A run of the depth is not cut below this for the sake of wider blocks, or below half of it
/// where packing transposes lhs.
constexpr int64_t kLeastRunBytes = 1536;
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
  Tiler(const ProductView &view, const TilingVariant &variant)
      : view(view), variant(variant), cpu(view.k.cpu()), bytes(elementBytes(view.arithmetic)) {}

  plan::TilingAttr choose() const {
    Choice choice = chooseStrategy();
    int64_t strips = divideCeilSigned(view.rows, rowsPackedTogether(choice.packLhs, choice.rows)),
            panels = divideCeilSigned(view.columns, choice.columns);
    int64_t columnBlocks =
        divideCeilSigned(panels, std::max<int64_t>(choice.blockColumns / choice.columns, 1));
    int64_t rowBlocks = divideCeilSigned(view.rows, kMaxBlockRows);
    // Cutting the columns repeats no packing of rhs, and cutting the rows none of lhs.
    int64_t threads = std::min(cpu.threads, view.k.parallelTiles());
    auto isBalanced = [&] {
      int64_t units = view.batch * rowBlocks * columnBlocks;
      return units % threads == 0 || units >= 16 * threads;
    };
    while (!isBalanced() && (rowBlocks < strips || columnBlocks < panels)) {
      int64_t width = view.columns / columnBlocks, height = view.rows / rowBlocks;
      bool prefersColumns = width * (choice.packLhs == Packing::None ? 4 : 1) >= height;
      ++((prefersColumns && columnBlocks < panels) || rowBlocks == strips ? columnBlocks
                                                                          : rowBlocks);
    }
    return plan::TilingAttr::get(view.arithmetic.getContext(), choice.strategy, choice.rows,
                                 choice.columns, choice.depth, rowBlocks, columnBlocks,
                                 choice.packLhs, choice.packRhs);
  }

private:
  Choice chooseStrategy() const {
    bool rhsRunsAlongDepth =
        view.columns == 1 || view.readCost(false, true) < view.readCost(false, false);
    if (variant.packsRhs)
      return packed(rhsRunsAlongDepth);
    int64_t rhsBytes = view.depth * view.columns * bytes;
    bool isNarrow = view.rows <= kSkinnyRows || 2 * view.columns <= view.lanes;
    if (isNarrow && view.depth >= 2 * view.lanes &&
        (rhsRunsAlongDepth || (view.columns < view.lanes && rhsBytes <= cpu.l1Bytes &&
                               view.readCost(false, true) <= 4)) &&
        view.readCost(true, true) <= 4)
      return dots();
    bool isTiny = view.rows * view.columns * view.depth <= 512;
    // A lone small product is packed, since shared microkernels cost no compile time.
    bool isSmall = view.batch > 1 && rhsBytes <= cpu.l1Bytes / 4 &&
                   view.rows * view.depth * bytes <= cpu.l1Bytes / 4;
    if (isTiny || (!rhsRunsAlongDepth && (view.rows <= kSkinnyRows || isSmall) &&
                   (view.rows == 1 || view.lhsStrides())))
      return direct(rhsBytes);
    return packed(rhsRunsAlongDepth);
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

  int64_t streams() const {
    if (view.rows == 1)
      return kStreams;
    std::optional<ProductView::Source> source = view.rhsSource();
    return source && cpu.streamsCollide(source->strides.depth) ? kStreams : 2 * kStreams;
  }

  Choice direct(int64_t rhsBytes) const {
    int64_t vectors = divideCeilSigned(view.columns, view.lanes);
    int64_t rows = evenGroup(view.rows, vectors == 1 ? 8 : 6);
    int64_t columns =
        std::min(vectors, rows == 1 ? int64_t{8} : std::min<int64_t>(vectorsFor(rows), 4)) *
        view.lanes;
    // An rhs that is not in the cache is read a few whole rows at a time, as it lies in memory.
    bool isStreamed = rhsBytes > cpu.l2Bytes / 2 && view.columns > 2 * columns;
    bool isDeep = isLongSum(view.arithmetic, view.depth, 2 * kProductBlock);
    return {Strategy::Direct, rows, columns,
            isStreamed ? scaled(streams(), variant.depth)
            : isDeep   ? 2 * kProductBlock
                       : view.depth,
            isStreamed ? scaled(cpu.l1Bytes / 2 / (view.rows * bytes), variant.block)
                       : view.columns + columns};
  }

  Choice packed(bool rhsRunsAlongDepth) const {
    // Six rows are what x86 can address without running out of pointers.
    int64_t vectors = std::min(cpu.panelVectors(), divideCeilSigned(view.columns, view.lanes));
    vectors = vectors == 3 ? 4 : vectors;
    Choice choice{Strategy::Packed,
                  std::min<int64_t>(view.rows, vectors == 1 ? 8
                                               : cpu.hasFma ? 6
                                                            : 4),
                  vectors * view.lanes};
    int64_t factorBytes = view.pairsDepth() ? bytes / 2 : bytes;
    // The widest panels push a strip of lhs out of L1 anyway, so longer runs cost them nothing.
    bool isWidest = cpu.vectorBytes == 64;
    choice.depth = evenGroup(
        view.depth, scaled(cpu.l1Bytes * 3 / (isWidest ? 32 : 64) / factorBytes, variant.depth));
    int64_t blockBytes = cpu.l2Bytes *
                         (view.rows <= kFewRows && view.streamsRhs(view.rhsSource()) ? 3
                          : isWidest                                                 ? 6
                                                                                     : 8) /
                         16;
    choice.packRhs = rhsRunsAlongDepth ? Packing::AlongDepth : Packing::AcrossDepth;
    std::optional<ProductView::Strides> strides = view.lhsStrides();
    if (!strides || std::abs(strides->depth) * bytes > 64 || variant.packsLhs || view.pairsDepth())
      choice.packLhs = view.readCost(true, true) <= view.readCost(true, false)
                           ? Packing::AlongDepth
                           : Packing::AcrossDepth;
    int64_t area = scaled(blockBytes, variant.block) / factorBytes;
    // Each block of columns packs lhs anew, which costs more than adding to the sums again.
    if (choice.packLhs != Packing::None) {
      int64_t spanning = area / static_cast<int64_t>(llvm::alignTo(view.columns, choice.columns));
      int64_t least =
          scaled(kLeastRunBytes / (choice.packLhs == Packing::AcrossDepth ? 2 : 1) / factorBytes,
                 variant.depth);
      choice.depth = evenGroup(view.depth, std::min(choice.depth, std::max(spanning, least)));
    }
    choice.blockColumns = area / choice.depth;
    return choice;
  }

  const ProductView &view;
  const TilingVariant &variant;
  const simd::Cpu &cpu;
  int64_t bytes;
};

void tileProducts(plan::KernelOp kernel, const simd::Cpu &cpu, const TilingVariant &variant) {
  auto lacksTiling = [](IsProduct op) { return op->hasAttrOfType<UnitAttr>(plan::kTilingAttr); };
  if (llvm::none_of(kernel.getOps<IsProduct>(), lacksTiling))
    return;
  // Layouts are found by writing trial code, into a function that is then dropped.
  Operation *draft = nullptr;
  {
    KernelWriter k(kernel, cpu);
    draft = k.function();
    k.forEachStage([&](ArrayRef<Operation *> stage, const Span &span) {
      for (Operation *op : stage)
        if (auto product = dyn_cast<IsProduct>(op); product && lacksTiling(product))
          op->setAttr(plan::kTilingAttr, Tiler(ProductView(k, product, span), variant).choose());
    });
  }
  draft->erase();
}

struct TileProducts : impl::TileProductsBase<TileProducts> {
  using TileProductsBase::TileProductsBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, threads);
    if (failed(target) || !ShapeRule(getOperation().getLoc(), getArgument())
                               .require(variant >= 0 && variant < std::ssize(kTilingVariants),
                                        "there is no variant ", variant.getValue()))
      return signalPassFailure();
    for (auto kernel : llvm::to_vector(getOperation().getOps<plan::KernelOp>()))
      tileProducts(kernel, *target, kTilingVariants[variant]);
  }
};

} // namespace
} // namespace mlir::plait
