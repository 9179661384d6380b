// Moving attention's operands into its blocks, and its sums out of them.
#include "passes/tile/attention_tiler.h"

namespace mlir::plait {

Value AttentionTiler::asMatrices(Value tensor) {
  GraphBuilder b = k.graph();
  ArrayRef<int64_t> matrix = shapeOf(tensor).take_back(2);
  return b.reshape(b.broadcast(tensor, concat(op.batch, matrix), dimRange(0, rankOf(tensor))),
                   concat(llvm::product_of(op.batch), matrix));
}

Coordinates AttentionTiler::coordinatesIn(Value tensor, const IndexExpr &row,
                                          const IndexExpr &column) const {
  Coordinates coordinates = simd::unflatten(batch, op.batch);
  coordinates.append({row, column});
  for (auto [coordinate, size] : llvm::zip_equal(coordinates, shapeOf(tensor)))
    coordinate = size == 1 ? 0 : coordinate;
  return coordinates;
}

Lanes AttentionTiler::read(Value tensor, const IndexExpr &row, const IndexExpr &column) {
  return k.emitter.element(tensor, {coordinatesIn(tensor, row, column)}).widenTo(column.width());
}

Address AttentionTiler::addressOf(Value place, const IndexExpr &position) {
  return k.addressOf(place, simd::unflatten(position, shapeOf(place)));
}

void AttentionTiler::fill(const Address &to, int64_t count, double number) {
  int64_t width = std::min(count, 2 * lanes);
  w.loop(w.i64(0), w.i64(count), width, [&](Lanes start) {
    simd::storeAt(to + simd::min(start, w.i64(count - width)),
                  w.floating(element, number).widenTo(width));
  });
}

void AttentionTiler::packRows(Value tensor, const Run &rows, int64_t step, const Memory &to,
                              int64_t stride) {
  Value matrices = asMatrices(tensor), entry = k.space.emit(batch).value();
  tile::PackOp::create(w, tile::PackedLayout::Rows, matrices, entry, rows.first.value(),
                       (rows.first + rows.count).value(), w.i64(0).value(),
                       w.i64(shapeOf(tensor).back()).value(), to.buffer.value(),
                       Dims{step, 4 * lanes}, stride, /*width=*/1, /*along_depth=*/true);
}

void AttentionTiler::packTransposed(Value tensor, const Run &columns, const Memory &to) {
  Value matrices = asMatrices(tensor), entry = k.space.emit(batch).value();
  Value queryLimit = (queries.first + queries.count).value();
  tile::PackOp::create(w, tile::PackedLayout::Panels, matrices, entry, queries.first.value(),
                       queryLimit, columns.first.value(), (columns.first + columns.count).value(),
                       to.buffer.value(),
                       Dims{blockQueries, shapeOf(tensor).back() > 1 ? kSquare : 1},
                       /*stride=*/0, blockQueries, /*along_depth=*/true);
}

void AttentionTiler::prefetchNextBlock(const Run &keys, Lanes key, Lanes query) {
  IndexExpr row =
      below(simd::min(keys.first + keys.count + key, w.i64(op.keyCount - 1)), op.keyCount);
  for (Value x : llvm::concat<Value>(op.keys, op.values)) {
    int64_t bytes = shapeOf(x).back() * elementBytes(element);
    std::optional<Address> address = locate(k.space, x, coordinatesIn(x, row, 0));
    if (!address || 8 * bytes * op.keyCount <= k.cpu().l2Bytes)
      continue;
    int64_t bytesPerQuery = llvm::divideCeilSigned(bytes, blockQueries);
    for (int64_t skip = 0; skip < bytesPerQuery * panelWidth; skip += simd::kCacheLine)
      simd::prefetch(*address, query * bytesPerQuery + skip, /*isFar=*/true);
  }
}

void AttentionTiler::storeTransposed(const Memory &from, Value place) {
  int64_t size = shapeOf(place).back(), side = std::min(lanes, kSquare),
          width = std::min(side, size);
  w.loop(w.i64(0), queries.count, side, [&](Lanes query) {
    w.loop(w.i64(0), w.i64(size), width, [&](Lanes column) {
      Lanes start = simd::min(column, w.i64(size - width));
      SmallVector<Lanes> vectors;
      for (int64_t i : llvm::seq(side))
        vectors.push_back(simd::loadAt(at(from, start + std::min(i, width - 1), query), side));
      simd::transposeVectors(vectors);
      // Lanes past the last query go to its place, where it then overwrites them.
      for (int64_t i : llvm::reverse(llvm::seq(side))) {
        Lanes row = simd::min(queries.first + query + i, w.i64(op.queryCount - 1));
        simd::storeAt(addressOf(place, (batch * op.queryCount + below(row, op.queryCount)) * size) +
                          start,
                      subvector(vectors[i], 0, width));
      }
    });
  });
}

} // namespace mlir::plait
