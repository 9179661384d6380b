// Moving attention's operands into its blocks, and its sums out of them. Whatever was fused into an
// operand is computed on the way.
#include "passes/tile/attention_writer.h"
#include "passes/tile/loop_nest.h"

namespace mlir::plait {

Lanes AttentionWriter::read(Value tensor, const IndexExpr &row, const IndexExpr &column) {
  Coordinates coordinates = simd::unflatten(batch, op.batch);
  coordinates.append({row, column});
  for (auto [coordinate, size] : llvm::zip_equal(coordinates, shapeOf(tensor)))
    coordinate = size == 1 ? 0 : coordinate;
  return k.emitter.element(tensor, {coordinates}).widenTo(column.width());
}

Lanes AttentionWriter::widenBits(Lanes x) {
  return x.bits() < 32 ? convert(x, w.getI32Type(), /*isUnsigned=*/true) : x;
}

void AttentionWriter::forEachVector(int64_t size, int64_t width,
                                    function_ref<void(const IndexExpr &)> body) {
  k.space.loop(llvm::divideCeilSigned(size, width), [&](const IndexExpr &i) {
    body(size % width == 0 ? i * width : k.space.clamp(i * width, 0, size - width));
  });
}

void AttentionWriter::fill(Lanes to, int64_t count, double number) {
  int64_t width = std::min(count, 2 * lanes);
  forEachVector(count, width, [&](const IndexExpr &start) {
    simd::storeAt(simd::advance(to, element, k.space.emit(start)),
                  w.floating(element, number).widenTo(width));
  });
}

void AttentionWriter::packRows(Value tensor, Lanes first, Lanes count, Lanes to, int64_t stride) {
  int64_t rows = shapeOf(tensor).end()[-2], columns = shapeOf(tensor).back();
  int64_t width = std::min<int64_t>(llvm::bit_floor<uint64_t>(columns), 4 * lanes);
  w.loop(w.i64(0), count, 1, [&](Lanes i) {
    IndexExpr row = below(simd::min(first + i, w.i64(rows - 1)), rows);
    forEachVector(columns, width, [&](const IndexExpr &start) {
      Lanes x = widenBits(read(tensor, row, start + k.space.lanes(width)));
      simd::storeAt(simd::advance(to, x.elementType(), i * stride + k.space.emit(start)), x);
    });
  });
}

void AttentionWriter::packTransposed(Value tensor, const Run &columns, const Memory &to) {
  int64_t size = shapeOf(tensor).back(), side = std::min(lanes, kSquare),
          width = std::min(side, size);
  Memory square = k.scratch(to.element, side * side);
  w.loop(w.i64(0), panels * panelWidth, side, [&](Lanes query) {
    w.loop(w.i64(0), columns.count, width, [&](Lanes offset) {
      Lanes start = simd::min(columns.first + offset, w.i64(size - width));
      IndexExpr column = below(start, size - width + 1) + k.space.lanes(width);
      k.space.loop(side, [&](const IndexExpr &i) {
        Lanes row = simd::min(queries.first + query + k.space.emit(i), w.i64(op.queryCount - 1));
        simd::store(k.space, square, i * side + k.space.lanes(width),
                    widenBits(read(tensor, below(row, op.queryCount), column)));
      });
      SmallVector<Lanes> vectors;
      for (int64_t i : llvm::seq(side))
        vectors.push_back(simd::load(k.space, square, i * side + k.space.lanes(side)));
      transposeVectors(vectors);
      for (int64_t i : llvm::seq(width))
        simd::storeAt(at(to, start - columns.first + i, query), vectors[i]);
    });
  });
}

void AttentionWriter::storeTransposed(const Memory &from, Value result) {
  int64_t size = shapeOf(result).back(), side = std::min(lanes, kSquare),
          width = std::min(side, size);
  w.loop(w.i64(0), queries.count, side, [&](Lanes query) {
    forEachVector(size, width, [&](const IndexExpr &start) {
      SmallVector<Lanes> vectors;
      for (int64_t i : llvm::seq(side))
        vectors.push_back(simd::loadAt(
            at(from, k.space.emit(start + std::min(i, width - 1)), query), element, side));
      transposeVectors(vectors);
      // Lanes past the last query hold copies of it.
      for (int64_t i : llvm::seq(side)) {
        Lanes row = simd::min(queries.first + query + i, w.i64(op.queryCount - 1));
        simd::store(k.space, k.memoryOf(result),
                    (batch * op.queryCount + below(row, op.queryCount)) * size + start +
                        k.space.lanes(width),
                    subvector(vectors[i], 0, width));
      }
    });
  });
}

} // namespace mlir::plait
