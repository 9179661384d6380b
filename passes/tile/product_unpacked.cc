// Register tiles that read their operands where they lie, for skinny and tiny products.
#include "passes/tile/product_writer.h"

namespace mlir::plait {

/// A direct register tile is unrolled along the depth up to this many instructions.
constexpr int64_t kMaxUnrolledProducts = 96;

void ProductWriter::writeRun(Block block, const IndexExpr &run) {
  int64_t period = std::max<int64_t>(2 * kProductBlock / greatestRun, 1);
  if (totals)
    block.isFirst = k.space.within(run % period, 0, 1);
  block.rows.forEach(k, [&](const IndexExpr &row, Lanes, int64_t rows) {
    block.columns.forEach(k, [&](const IndexExpr &column, Lanes, int64_t columns) {
      if (tiling.getStrategy() == plan::Strategy::Dots)
        writeDotsTile(block, row, rows, column, columns);
      else
        writeDirectTile(block, row, rows, column, columns);
    });
  });
  if (totals)
    w.when(k.space.within(run % period, period - 1, period) | block.isLast,
           [&] { addToTotals(block, k.space.within(run, 0, period)); });
  writeEpilogue(block, block.rows);
}

void ProductWriter::addToTotals(const Block &block, Lanes isFirst) {
  block.rows.elements().forEach(k, [&](const IndexExpr &row, Lanes number, int64_t) {
    block.columns.forEach(k, [&](const IndexExpr &column, Lanes panel, int64_t count) {
      Type wide = totals->element;
      Lanes place = sumsAt(block, row, column);
      Lanes cell =
          simd::advance(totals->pointer, wide, (number * greatestPanels + panel) * columnAxis.step);
      Lanes sum = convert(simd::loadAt(place, view.arithmetic, count), wide);
      sum = select(isFirst, sum, simd::loadAt(cell, wide, count) + sum);
      simd::storeAt(cell, sum);
      simd::storeAt(place, convert(sum, view.arithmetic));
    });
  });
}

void ProductWriter::writeDirectTile(const Block &block, const IndexExpr &row, int64_t rows,
                                    const IndexExpr &column, int64_t columns) {
  RegisterTile tile(w, view.arithmetic, rows, columns);
  Lanes address = sumsAt(block, row, column), stride = w.i64(sumsStride);
  LanesList zeros = tile.sums;
  tile.sums = w.branch(
      block.isFirst, [&] { return zeros; },
      [&] {
        tile.load(address, stride);
        return tile.sums;
      });

  auto add = [&](const IndexExpr &depth) {
    if (rhsSource && runs > 1 && streamsRhs)
      fetchNextRun(block, row, column, columns, depth);
    tile.addProducts([&](int64_t i) { return view.lhs(block.b, row + i, depth); },
                     [&](int64_t j, int64_t width) {
                       return view.rhs(block.b, depth, column + j + k.space.lanes(width));
                     });
  };
  if (runs == 1 && view.depth * std::ssize(tile.sums) <= kMaxUnrolledProducts) {
    llvm::for_each(llvm::seq(view.depth), add);
  } else {
    Range depth = block.depth.elements();
    tile.sums =
        w.loop(depth.begin, depth.end, 1, tile.sums, [&](Lanes step, ArrayRef<Lanes> carried) {
          tile.sums.assign(carried);
          add(k.space.variable(step, 0, view.depth - 1));
          return tile.sums;
        });
  }
  tile.store(address, stride);
}

void ProductWriter::writeDotsTile(const Block &block, const IndexExpr &row, int64_t rows,
                                  const IndexExpr &column, int64_t columns) {
  // A small tile gets its independent sums from wider vectors.
  int64_t width = view.lanes * (rowAxis.step * columnAxis.step <= 2   ? 4
                                : rowAxis.step * columnAxis.step <= 4 ? 2
                                                                      : 1);
  Lanes zero = w.constant(w.getZeroAttr(view.arithmetic));
  LanesList totals(rows * columns, zero);
  int64_t left = view.depth % width;

  int64_t ahead = rhsSource && streamsRhs ? linesAhead() * rhsSource->strides.across : 0;
  for (auto [first, step, count] :
       {std::tuple<int64_t, int64_t, int64_t>{0, width, view.depth / width},
        {view.depth - left, left, left > 0}}) {
    if (count == 0)
      continue;
    auto add = [&](const Coordinates &i, ArrayRef<Lanes> carried) {
      IndexExpr start = first + i[0] * step, depth = start + k.space.lanes(step);
      for (int64_t j = 0; ahead && j < columns; ++j)
        simd::prefetch(
            simd::advance(view.rhsAddress(block.b, start, column + j), w.getI8Type(), w.i64(ahead)),
            /*isFar=*/!k.cpu().streamsToL1);
      LanesList next;
      for (int64_t n : llvm::seq(rows * columns))
        next.push_back(mulAdd(view.lhs(block.b, row + n / columns, depth),
                              view.rhs(block.b, depth, column + n % columns), carried[n]));
      return next;
    };
    LanesList zeros(totals.size(), zero.widenTo(step));
    LanesList parts =
        isLongSum(view.arithmetic, count, kProductBlock)
            ? emitSums(k.emitter, count, kProductBlock, step, zeros, add)
            : k.space.loop(count, zeros, [&](const IndexExpr &i, ArrayRef<Lanes> carried) {
                return add({i}, carried);
              });
    for (auto [total, part] : llvm::zip_equal(totals, parts))
      total = total + foldLanes(part, [](Lanes x, Lanes y) { return x + y; });
  }
  Lanes address = sumsAt(block, row, column);
  for (int64_t n : llvm::seq(rows * columns))
    simd::storeAt(at(address, w.i64(n / columns * sumsStride + n % columns)), totals[n]);
}

} // namespace mlir::plait
