// Register tiles that read their operands where they lie, for skinny and tiny products.
#include "dialects/simd/register_tile.h"
#include "passes/kernel/matrices.h"
#include "passes/kernel/ranges.h"
#include "passes/vectorize/vectorizers.h"

namespace mlir::plait {
namespace {

/// A direct register tile is unrolled along the depth up to this many instructions.
constexpr int64_t kMaxUnrolledProducts = 96;

class GemmVectorizer {
public:
  GemmVectorizer(KernelBuilder &k, tile::GemmOp op)
      : k(k), w(k.w), op(op), element(registerType(elementOf(op.getLhs()))),
        layout(k.space, op.getRhs(), k.cpu()), batch(k.space.read(op.getBatch())),
        rows(Range::between(w, {shapeOf(op.getLhs())[1], op.getSteps()[0]}, op.getRowBegin(),
                            op.getRowEnd())),
        columns(Range::between(w, {layout.rows, op.getSteps()[1]}, op.getColumnBegin(),
                               op.getColumnEnd())) {
    if (layout.isStreamed() && layout.strides)
      streamed = {layout.strides->across * layout.sourceBytes,
                  layout.strides->depth * layout.sourceBytes};
  }

  void write() {
    rows.forEach(k.space, [&](const IndexExpr &row, Lanes, int64_t height) {
      columns.forEach(k.space, [&](const IndexExpr &column, Lanes, int64_t width) {
        if (op.getTiling().getStrategy() == tile::Strategy::Dots)
          writeDotsTile(row, height, column, width);
        else
          writeDirectTile(row, height, column, width);
      });
    });
  }

private:
  Lanes lhs(const IndexExpr &row, const IndexExpr &step) {
    return k.emitter.element(op.getLhs(), {{batch, row, step}});
  }
  Lanes rhs(const IndexExpr &column, const IndexExpr &step) {
    return k.emitter.element(op.getRhs(), {{batch, column, step}});
  }

  /// An rhs that comes from memory is prefetched this many of its rows or columns ahead.
  int64_t linesAhead() const { return k.cpu().streamsToL1 ? 8 : 16; }

  void prefetch(const IndexExpr &column, const IndexExpr &step, Lanes skip, int64_t bytes) {
    Address first = k.addressOf(op.getRhs(), {batch, column, step});
    for (int64_t byte = 0; byte < bytes; byte += simd::kCacheLine)
      simd::prefetch(first, skip + byte, /*isFar=*/!k.cpu().streamsToL1);
  }

  /// Prefetches the share of the next K block that falls to one step of a direct tile.
  void prefetchNextBlock(const IndexExpr &row, const IndexExpr &column, int64_t width,
                         const IndexExpr &step, int64_t stride) {
    // With one row of lhs, collisions cost no measurable time.
    if (rows.axis.size == 1 || !k.cpu().streamsCollide(stride))
      return prefetch(column, step, w.i64(linesAhead() * stride), width * layout.sourceBytes);
    // Each tile prefetches along one row instead: `side` tiles in a row cover their square of the
    // next K block, transposed. The tiles of lhs's other rows each take a piece of the same
    // stretch.
    int64_t side = op.getSteps()[2], bytes = columns.axis.step * layout.sourceBytes;
    int64_t piece = llvm::divideCeilSigned(bytes, rows.axis.groups());
    Lanes tile = (k.space.emit(column) - w.wrap(op.getColumnBegin())) / columns.axis.step;
    Lanes place = tile - tile / side * side, line = k.space.emit(step) - w.wrap(op.getDepthBegin());
    prefetch(column, step,
             (place - line + side) * stride - place * bytes +
                 (k.space.emit(row) / rows.axis.step * side + line) * piece,
             piece);
  }

  void writeDirectTile(const IndexExpr &row, int64_t height, const IndexExpr &column,
                       int64_t width) {
    simd::RegisterTile tile(w, element, height, width);
    auto forEachSum = [&](function_ref<void(Lanes &, const Coordinates &)> visit) {
      tile.forEachVector([&](Lanes &sum, int64_t i, int64_t j) {
        visit(sum, {batch, row + i, column + j + k.space.lanes(sum.width())});
      });
    };
    LanesList zeros = tile.sums;
    tile.sums = w.branch(
        w.wrap(op.getAccumulate()),
        [&] {
          forEachSum([&](Lanes &sum, const Coordinates &at) {
            sum = k.emitter.element(op.getSums(), {at});
          });
          return tile.sums;
        },
        [&] { return zeros; });

    bool isWhole = op.getExtents()[2] >= layout.depth;
    const simd::MicrokernelKind &kind = simd::MicrokernelKind::choose(k.cpu());
    auto add = [&](const IndexExpr &step) {
      if (streamed && !isWhole)
        prefetchNextBlock(row, column, width, step, streamed->depth);
      tile.addProducts(
          kind, [&](int64_t i) { return lhs(row + i, step); },
          [&](int64_t j, int64_t count) { return rhs(column + j + k.space.lanes(count), step); });
    };
    if (isWhole && layout.depth * std::ssize(tile.sums) <= kMaxUnrolledProducts)
      llvm::for_each(llvm::seq(layout.depth), add);
    else
      tile.sums = w.loop(w.wrap(op.getDepthBegin()), w.wrap(op.getDepthEnd()), 1, tile.sums,
                         [&](Lanes step, ArrayRef<Lanes> carried) {
                           tile.sums.assign(carried);
                           add(k.space.variable(step, 0, layout.depth - 1));
                           return tile.sums;
                         });
    forEachSum([&](Lanes &sum, const Coordinates &at) { k.store(op.getSums(), at, sum); });
  }

  /// Takes the whole depth at once.
  void writeDotsTile(const IndexExpr &row, int64_t height, const IndexExpr &column, int64_t width) {
    // A small tile gets its independent sums from wider vectors.
    int64_t area = rows.axis.step * columns.axis.step;
    int64_t vector = k.lanesFor(element) * (area <= 2 ? 4 : area <= 4 ? 2 : 1);
    Lanes zero = w.constant(w.getZeroAttr(element));
    LanesList totals(height * width, zero);
    int64_t left = layout.depth % vector;
    for (auto [first, size, count] :
         {std::tuple<int64_t, int64_t, int64_t>{0, vector, layout.depth / vector},
          {layout.depth - left, left, left > 0}}) {
      if (count == 0)
        continue;
      auto add = [&](const Coordinates &i, ArrayRef<Lanes> carried) {
        IndexExpr start = first + i[0] * size, steps = start + k.space.lanes(size);
        for (int64_t j = 0; streamed && j < width; ++j)
          prefetch(column + j, start, w.i64(linesAhead() * streamed->across), 1);
        LanesList next;
        for (int64_t n : llvm::seq(height * width))
          next.push_back(
              mulAdd(lhs(row + n / width, steps), rhs(column + n % width, steps), carried[n]));
        return next;
      };
      LanesList zeros(totals.size(), zero.widenTo(size));
      LanesList parts =
          isLongSum(element, count, kProductBlock)
              ? emitSums(k.emitter, count, kProductBlock, size, zeros, add)
              : k.space.loop(count, zeros, [&](const IndexExpr &i, ArrayRef<Lanes> carried) {
                  return add({i}, carried);
                });
      for (auto [total, part] : llvm::zip_equal(totals, parts))
        total = total + foldLanes(part, [](Lanes x, Lanes y) { return x + y; });
    }
    for (int64_t n : llvm::seq(height * width))
      k.store(op.getSums(), {batch, row + n / width, column + n % width}, totals[n]);
  }

  KernelBuilder &k;
  simd::Writer &w;
  tile::GemmOp op;
  Type element;
  /// That of rhs, and if it is streamed from memory, its strides in bytes.
  MatrixLayout layout;
  std::optional<MatrixLayout::Strides> streamed;
  IndexExpr batch;
  Range rows, columns;
};

} // namespace

void vectorizeGemm(KernelBuilder &k, tile::GemmOp op) { GemmVectorizer(k, op).write(); }

} // namespace mlir::plait
