// Turns each packed tile.gemm into tile.pack ops for the operands that need them, and microkernels.
#include "dialects/simd/microkernels.h"
#include "passes/kernel/kernel_builder.h"
#include "passes/kernel/matrices.h"
#include "passes/kernel/ranges.h"
#include "passes/passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

namespace mlir::plait {
#define GEN_PASS_DEF_PACKOPERANDS
#include "passes/passes.h.inc"

namespace {

using tile::PackedLayout;
using tile::Packing;

/// Elements after each packed row of lhs, which keep the rows out of one cache set and absorb whole
/// vectors.
constexpr int64_t kLhsPadding = 16;

bool isPackedGemm(Operation *op) {
  auto gemm = dyn_cast<tile::GemmOp>(op);
  return gemm && gemm.getMicrokernel();
}

class GemmPacker {
public:
  GemmPacker(KernelBuilder &k, tile::GemmOp op, const simd::MicrokernelKind &kind)
      : k(k), w(k.w), op(op), kind(kind), tiling(op.getTiling()),
        element(registerType(elementOf(op.getLhs()))), group(kind.group()),
        packedDepth(op.getExtents()[2] / group), panelWidth(op.getSteps()[1]) {}

  void write() {
    // Every strip of rows uses the same block of rhs, so that is packed ahead of their loop.
    Operation *strips = op->getParentOp();
    auto loop = dyn_cast<scf::ForOp>(isa<scf::IfOp>(strips) ? strips->getParentOp() : strips);
    Value shared[] = {op.getRhs(),       op.getBatch(),      op.getColumnBegin(),
                      op.getColumnEnd(), op.getDepthBegin(), op.getDepthEnd()};
    if (loop && llvm::all_of(shared, [&](Value x) { return loop.isDefinedOutsideOfLoop(x); }))
      w.setInsertionPoint(loop);
    batch = k.space.read(op.getBatch());
    columns = Range::between(w, {shapeOf(op.getRhs())[1], panelWidth}, op.getColumnBegin(),
                             op.getColumnEnd());
    depth = Range::between(w, {shapeOf(op.getRhs())[2], op.getSteps()[2]}, op.getDepthBegin(),
                           op.getDepthEnd());
    prepareRhs();
    if (op.getShiftsLhs())
      writeCorrections();
    w.setInsertionPoint(op);
    multiplyStrips();
  }

private:
  /// An operand as the microkernel takes it, in whole groups of steps.
  Value factorsOf(bool isLhs) {
    GraphBuilder b = k.graph();
    Value x = isLhs ? op.getLhs() : op.getRhs();
    if (int64_t left = depth.axis.size % group)
      x = b.pad(x, b.constant(elementOf(x), 0), {0, 0, 0}, {0, 0, group - left}, {0, 0, 0});
    // Only the low byte is kept, in which adding 128 is also subtracting it.
    if (isLhs && op.getShiftsLhs())
      x = b.add(x, b.broadcast(b.constant(elementOf(x), 128), shapeOf(x)));
    return x;
  }

  /// The length of the K block, in packed elements.
  Lanes countSteps() {
    return divideUnsigned(w.wrap(op.getDepthEnd()) - w.wrap(op.getDepthBegin()) + (group - 1),
                          w.i64(group));
  }
  int64_t depthUnit() const {
    return std::gcd(
        std::gcd(llvm::divideCeilSigned(depth.axis.size, group), depth.axis.step / group),
        simd::MicrokernelKind::kMaxUnroll);
  }

  Memory pack(PackedLayout layout, Packing direction, bool isLhs, int64_t size, int64_t stride,
              int64_t width) {
    Memory buffer = k.scratch(element, size);
    tile::PackOp::create(
        w, layout, factorsOf(isLhs), op.getBatch(), isLhs ? op.getRowBegin() : op.getColumnBegin(),
        isLhs ? op.getRowEnd() : op.getColumnEnd(), op.getDepthBegin(), op.getDepthEnd(),
        buffer.buffer.value(), Dims{op.getSteps()[isLhs ? 0 : 1], op.getSteps()[2]}, stride, width,
        direction != Packing::AcrossDepth, group);
    return buffer;
  }

  /// An rhs that already lies in panels is read where it is.
  void prepareRhs() {
    std::optional<int64_t> stride =
        group > 1 ? std::nullopt
                  : MatrixLayout(k.space, op.getRhs(), k.cpu()).panelStride(panelWidth);
    panelStride = stride.value_or((packedDepth + 1) * panelWidth);
    panels =
        stride
            ? k.addressOf(op.getRhs(), {batch, columns.start(k.space), depth.start(k.space)})
            : Address{pack(PackedLayout::Panels, tiling.getPackRhs(), /*isLhs=*/false,
                           op.getExtents()[1] / panelWidth * panelStride, panelStride, panelWidth),
                      w.i64(0)};
  }

  /// Shifting lhs adds to each row of sums what a row of shifted zeros gives. That goes after the
  /// last step of each panel.
  void writeCorrections() {
    Memory zeros = k.scratch(element, 1);
    Value none = w.i64(0).value(), buffer = panels.memory.buffer.value();
    simd::storeAt({zeros, w.i64(0)}, w.integer(element, static_cast<int32_t>(0x80808080)));
    w.loop(w.i64(0), columns.end - columns.begin, 1, [&](Lanes panel) {
      Lanes start = panel * panelStride;
      tile::MicrokernelOp::create(w, zeros.buffer.value(), none, none, buffer, start.value(), none,
                                  buffer, (start + packedDepth * panelWidth).value(), none,
                                  w.i64(1).value(), countSteps().value(), w.boolean(false).value(),
                                  Value(), kind.name, /*rows=*/1, panelWidth, /*lhs_step=*/0,
                                  panelWidth, depthUnit());
    });
  }

  void multiplyStrips() {
    int64_t stripRows = tiling.getRows(), rowStride = packedDepth + kLhsPadding;
    std::optional<MatrixLayout::Strides> inPlace;
    if (tiling.getPackLhs() == Packing::None && group == 1)
      inPlace = MatrixLayout(k.space, op.getLhs(), k.cpu()).plainStrides();
    bool isAcross = tiling.getPackLhs() == Packing::AcrossDepth;
    MatrixLayout::Strides strides = inPlace.value_or(
        isAcross ? MatrixLayout::Strides{1, stripRows} : MatrixLayout::Strides{rowStride, 1});
    Memory packed;
    if (!inPlace)
      packed = pack(isAcross ? PackedLayout::Strips : PackedLayout::Rows, tiling.getPackLhs(),
                    /*isLhs=*/true, op.getExtents()[0] * rowStride,
                    isAcross ? stripRows * rowStride : rowStride, isAcross ? stripRows : 1);

    Range rows = Range::between(w, {shapeOf(op.getLhs())[1], op.getSteps()[0]}, op.getRowBegin(),
                                op.getRowEnd());
    rows.finer(stripRows).forEach(k.space, [&](const IndexExpr &row, Lanes strip, int64_t height) {
      Address lhs = inPlace ? k.addressOf(op.getLhs(), {batch, row, depth.start(k.space)})
                            : Address{packed, strip * (stripRows * rowStride)};
      multiply(lhs, strides, row, height, streamOf(strip));
    });
  }

  Value streamOf(Lanes strip) {
    if (!op.getStream() || op.getExtents()[0] == tiling.getRows())
      return op.getStream();
    auto first = op.getStream().getDefiningOp<tile::StreamOp>();
    Lanes skip = w.wrap(first.getSkip()) + strip * first.getAdvanceAttr().getInt();
    auto later = cast<tile::StreamOp>(w.clone(*first));
    later.getSkipMutable().set(skip.value());
    return later;
  }

  /// One microkernel takes the whole panels, and another a ragged last one.
  void multiply(const Address &lhs, MatrixLayout::Strides strides, const IndexExpr &row,
                int64_t height, Value stream) {
    int64_t lanes = k.lanesFor(element), left = columns.axis.left();
    IndexExpr anyRow = k.unknown(shapeOf(op.getSums())[1]);
    int64_t sumsStride = analyzeAccesses(k.space, op.getSums(), {batch, anyRow, 0})
                             .bulk()
                             ->position.strideIn(anyRow)
                             .value_or(0);
    Address sums = k.addressOf(op.getSums(), {batch, row, columns.start(k.space)});
    Lanes steps = countSteps();
    auto call = [&](Lanes firstPanel, Lanes count, int64_t width, Value prefetched) {
      Address rhs = panels + firstPanel * panelStride, out = sums + firstPanel * panelWidth;
      tile::MicrokernelOp::create(
          w, lhs.memory.buffer.value(), lhs.position.value(), w.i64(strides.across).value(),
          rhs.memory.buffer.value(), rhs.position.value(), w.i64(panelStride).value(),
          out.memory.buffer.value(), out.position.value(), w.i64(sumsStride).value(), count.value(),
          steps.value(), op.getAccumulate(), prefetched, kind.name, height, width, strides.depth,
          panelWidth, depthUnit(), op.getShiftsLhs());
    };
    Lanes whole = columns.wholeEnd() - columns.begin;
    if (columns.axis.wholeGroups() > 0)
      call(w.i64(0), whole, panelWidth, stream);
    if (left > 0)
      call(whole, columns.end - columns.wholeEnd(),
           op.getPadded() ? llvm::divideCeilSigned(left, lanes) * lanes : left, Value());
  }

  KernelBuilder &k;
  simd::Writer &w;
  tile::GemmOp op;
  const simd::MicrokernelKind &kind;
  tile::TilingAttr tiling;
  Type element;
  /// How many steps of the depth share a packed element, and the most of those in a K block.
  int64_t group, packedDepth;
  int64_t panelWidth, panelStride = 0;
  IndexExpr batch;
  Range columns, depth;
  Address panels;
};

struct PackOperands : impl::PackOperandsBase<PackOperands> {
  using PackOperandsBase::PackOperandsBase;

  void runOnOperation() override {
    FailureOr<simd::Cpu> target = describeCpu(getOperation(), cpu, /*threads=*/1);
    if (failed(target))
      return signalPassFailure();
    rewriteBlockOps(getOperation(), *target, isPackedGemm, [&](KernelBuilder &k, Operation *op) {
      auto gemm = cast<tile::GemmOp>(op);
      StringRef name = gemm.getMicrokernelAttr().getValue();
      if (const simd::MicrokernelKind *kind = simd::MicrokernelKind::named(name))
        return GemmPacker(k, gemm, *kind).write();
      emitError(op->getLoc()) << "there is no microkernel named '" << name << "'";
      signalPassFailure();
    });
  }
};

} // namespace
} // namespace mlir::plait
