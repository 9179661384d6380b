// Copying blocks of a product's operands into the order in which microkernels read them. Whatever
// was fused into an operand is computed on the way.
#include "dialects/simd/microkernels.h"
#include "passes/kernel/matrices.h"
#include "passes/kernel/ranges.h"
#include "passes/vectorize/vectorizers.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// x followed by zeros, so that no stale subnormal or NaN slows the lanes that are never stored.
Lanes padded(Lanes x, int64_t used, int64_t width) {
  if (used == width)
    return x.widenTo(width);
  Lanes zeros = x.constant(0);
  if (used == 1)
    return insertLane(zeros.widenTo(width), 0, x);
  SmallVector<int64_t> lanes;
  for (int64_t lane : llvm::seq(width))
    lanes.push_back(std::min(lane, used));
  return shuffleLanes(x.widenTo(used), zeros.widenTo(used), lanes);
}

class Packer {
public:
  Packer(KernelBuilder &k, tile::PackOp op)
      : k(k), w(k.w), op(op), to(w.wrap(op.getBuffer())), lanes(k.lanesFor(to.element)),
        stride(op.getStrideAttr().getInt()), width(op.getWidthAttr().getInt()),
        group(static_cast<int64_t>(op.getGroup())), batch(k.space.read(op.getBatch())),
        rows(Range::between(w, {shapeOf(op.getSource())[1], op.getSteps()[0]}, op.getRowBegin(),
                            op.getRowEnd())),
        depth(Range::between(w, {shapeOf(op.getSource())[2], op.getSteps()[1]}, op.getDepthBegin(),
                             op.getDepthEnd())) {
    depth.axis = {depth.axis.size / group, depth.axis.step / group};
    run = MatrixLayout(k.space, op.getSource(), k.cpu()).runLength(op.getAlongDepth());
  }

  void write() {
    if (op.getLayout() == tile::PackedLayout::Rows)
      packRows();
    else if (op.getLayout() == tile::PackedLayout::Strips)
      packStrips();
    else if (op.getAlongDepth())
      packPanelsBySquares();
    else
      packPanels();
  }

private:
  /// Lanes that may cross the end of a run would be gathered one by one. So the end of that run and
  /// the start of the next are read instead, and joined.
  Lanes readSource(Coordinates at) {
    size_t dim = op.getAlongDepth() ? 2 : 1;
    int64_t count = at[dim].width(), size = shapeOf(op.getSource())[dim];
    if (run < count || run == size || (at[dim] / run).width() == 1)
      return k.emitter.number(op.getSource(), {at});
    IndexExpr first = at[dim].uniformPart(), number = first / run;
    Lanes offset = k.space.emit(first % run), start = simd::min(offset, w.i64(run - count));
    auto readAt = [&](const IndexExpr &position) {
      at[dim] = position + k.space.lanes(count);
      return k.emitter.number(op.getSource(), {at}).widenTo(count);
    };
    Lanes own = readAt(number * run + k.space.variable(start, 0, run - count));
    auto join = [&] {
      Address both{k.scratch(own.elementType(), 2 * count), w.i64(0)};
      simd::storeAt(both, own);
      simd::storeAt(both + w.i64(count),
                    readAt(k.space.variable(k.space.emit(number + 1), 0, size / run - 1) * run));
      return LanesList{simd::loadAt(both + (offset - start), count)};
    };
    return w.branch(offset > start, join, [&] { return LanesList{own}; })[0];
  }

  /// The element as it is packed. `step` counts groups.
  Lanes read(const IndexExpr &row, const IndexExpr &step) {
    if (group == 1)
      return readSource({batch, row, step});
    auto factor = [&](const IndexExpr &at) {
      return simd::narrowFactor(readSource({batch, row, at}), group);
    };
    if (step.width() == 1)
      return simd::joinFactors(
          llvm::map_to_vector(llvm::seq(group),
                              [&](int64_t i) { return factor(step * group + i); }),
          to.element);
    int64_t count = group * step.width();
    return simd::joinNeighbours(
        factor(step.uniformPart() * group + k.space.lanes(count)).widenTo(count), to.element);
  }

  void packRows() {
    rows.elements().forEach(k.space, [&](const IndexExpr &row, Lanes number, int64_t) {
      depth.forEach(k.space, [&](const IndexExpr &at, Lanes part, int64_t count) {
        simd::storeAt({to, number * stride + part * depth.axis.step},
                      read(row, at + k.space.lanes(count)).widenTo(count));
      });
    });
  }

  void packStrips() {
    constexpr int64_t kVector = tile::kStripVector;
    // A row's index arithmetic is repeated for each vector, and so belongs to the outer loop.
    rows.forEach(k.space, [&](const IndexExpr &first, Lanes part, int64_t count) {
      depth.elements().forEach(k.space, [&](const IndexExpr &at, Lanes step, int64_t) {
        LanesList vectors;
        for (int64_t row = 0; row < count; row += kVector) {
          int64_t used = std::min(kVector, count - row);
          vectors.push_back(padded(read(first + row + k.space.lanes(used), at), used, kVector));
        }
        // What a whole vector holds beyond its strip is overwritten at the next step.
        for (int64_t row = 0; row < count; row += width) {
          size_t source = row / kVector;
          Lanes strip =
              shuffleLanes(vectors[source], vectors[std::min(source + 1, vectors.size() - 1)],
                           llvm::to_vector(llvm::seq(row % kVector, row % kVector + kVector)));
          Lanes number = part * (rows.axis.step / width) + row / width;
          simd::storeAt({to, number * stride + step * width}, strip);
        }
      });
    });
  }

  void packPanels() {
    depth.elements().forEach(k.space, [&](const IndexExpr &at, Lanes step, int64_t) {
      rows.forEach(k.space, [&](const IndexExpr &first, Lanes panel, int64_t count) {
        int64_t filled = std::min<int64_t>(width, llvm::alignTo(count, lanes));
        simd::storeAt({to, panel * stride + step * width},
                      padded(read(first + k.space.lanes(count), at), count, filled));
      });
    });
  }

  /// Squares are read along the depth and transposed. Past the last row, it is read again.
  void packPanelsBySquares() {
    int64_t side = std::gcd(std::gcd(std::min<int64_t>(lanes, 8), depth.axis.step), width);
    int64_t last = rows.axis.size - 1;
    Range panels{{rows.axis.groups() * width, width}, rows.begin, rows.end};
    panels.forEach(k.space, [&](const IndexExpr &first, Lanes panel, int64_t) {
      k.space.loop(width / side, [&](const IndexExpr &part) {
        SmallVector<IndexExpr> sources;
        for (int64_t i : llvm::seq(side)) {
          IndexExpr row = first + part * side + i;
          sources.push_back(
              row.greatest() <= last
                  ? row
                  : k.space.variable(simd::min(k.space.emit(row), w.i64(last)), 0, last));
        }
        depth.finer(side).forEach(k.space, [&](const IndexExpr &at, Lanes square, int64_t count) {
          SmallVector<Lanes> vectors;
          for (const IndexExpr &row : sources)
            vectors.push_back(padded(read(row, at + k.space.lanes(count)), count, side));
          simd::transposeVectors(vectors);
          Address corner{to, panel * stride + square * (side * width) + k.space.emit(part * side)};
          for (int64_t i : llvm::seq(count))
            simd::storeAt(corner + w.i64(i * width), vectors[i]);
        });
      });
    });
  }

  KernelBuilder &k;
  simd::Writer &w;
  tile::PackOp op;
  Memory to;
  int64_t lanes, stride, width, group, run = 0;
  IndexExpr batch;
  Range rows, depth;
};

} // namespace

void vectorizePack(KernelBuilder &k, tile::PackOp op) { Packer(k, op).write(); }

} // namespace mlir::plait
