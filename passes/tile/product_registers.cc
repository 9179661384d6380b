#include "passes/tile/product_registers.h"

#include "passes/tile/product_pairs.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::plait {
namespace {

/// A load that stays where it is. LLVM would join it to those of the next steps, and so spill a
/// sum.
Lanes loadInOrder(Lanes pointer, Type element, int64_t width) {
  Lanes vector = simd::loadAt(pointer, element, width);
  vector.value().getDefiningOp<LLVM::LoadOp>().setVolatile_(true);
  return vector;
}

/// Asks for the byte at `row` + `offset` of each region, and returns the next such pair.
LanesList fetchAhead(const Microkernel::Ahead &ahead, Lanes row, Lanes offset) {
  for (Lanes first : ahead.firsts)
    simd::prefetch(simd::advance(first, row.writer().getI8Type(), row + offset), /*isFar=*/true);
  Lanes next = offset + ahead.step, isInRow = next < ahead.width, zero = next.constant(0);
  return {row + select(isInRow, zero, ahead.stride), select(isInRow, next, zero)};
}

void defineMicrokernel(const Microkernel &shape, StringRef name, Operation *before,
                       const simd::Cpu &cpu) {
  Builder types(before->getContext());
  Type pointer = simd::pointerType(types.getContext()), i64 = types.getI64Type(),
       element = shape.element;
  SmallVector<Type> parameters{pointer, i64, pointer,          i64, i64, pointer,
                               i64,     i64, types.getI1Type()};
  if (shape.fetches) {
    parameters.append(3, i64);
    parameters.append(shape.fetches, pointer);
  }
  FunctionWriter f(before, name, parameters, cpu);
  simd::Writer &w = f.w;
  Microkernel::Arguments a{f.argument(0), f.argument(1), f.argument(2),
                           f.argument(3), f.argument(4), f.argument(5),
                           f.argument(6), f.argument(7), f.argument(8)};
  LanesList fetched; // The start of a row, and an offset in it.
  if (shape.fetches) {
    a.ahead = {{}, f.argument(9), f.argument(10), f.argument(11)};
    for (int64_t region : llvm::seq(shape.fetches))
      a.ahead.firsts.push_back(f.argument(12 + region));
    fetched = {w.i64(0), w.i64(0)};
  }
  auto at = [&](Lanes base, Lanes offset) { return simd::advance(base, element, offset); };
  int64_t lineElements = kCacheLine / elementBytes(element),
          lanes = cpu.vectorBytes / elementBytes(element);
  w.loop(w.i64(0), a.panels, 1, fetched, [&](Lanes panel, ArrayRef<Lanes> resumed) {
    Lanes result = at(a.result, panel * shape.columns), rhs = at(a.rhs, panel * a.panelStride);
    for (int64_t row : llvm::seq(shape.rows))
      for (int64_t column = shape.columns - 1; column >= 0; column -= lineElements)
        simd::prefetch(at(at(result, a.resultStride * row), w.i64(column)));
    // Each panel fetches a little of the rows that come next.
    for (int64_t row = 0; shape.lhsStep == 1 && row < shape.rows; ++row)
      simd::prefetch(at(a.lhs, a.lhsStride * (row + shape.rows) + panel * lineElements));
    // Panels are padded to whole registers, and a ragged load would be slow.
    RegisterTile tile(w, element, shape.rows, llvm::divideCeilSigned(shape.columns, lanes) * lanes,
                      shape.isPaired);
    LanesList state = tile.sums;
    llvm::append_range(state, resumed);
    state =
        w.loop(w.i64(0), a.depth, shape.unroll, state, [&](Lanes first, ArrayRef<Lanes> carried) {
          tile.sums.assign(carried.drop_back(resumed.size()));

          LanesList walked =
              shape.fetches ? fetchAhead(a.ahead, carried.end()[-2], carried.back()) : LanesList();
          for (int64_t step : llvm::seq(shape.unroll)) {
            Lanes lhs = at(at(a.lhs, first * shape.lhsStep), w.i64(step * shape.lhsStep));
            Lanes row = at(at(rhs, first * shape.panelWidth), w.i64(step * shape.panelWidth));
            tile.addProducts(
                [&](int64_t i) { return simd::loadAt(at(lhs, a.lhsStride * i), element); },
                [&](int64_t j, int64_t) { return loadInOrder(at(row, w.i64(j)), element, lanes); });
          }
          return llvm::to_vector<2>(llvm::concat<Lanes>(tile.sums, walked));
        });
    tile.sums.assign(ArrayRef(state).drop_back(resumed.size()));
    tile.trim(shape.columns);
    LanesList products = tile.sums;
    tile.sums = w.branch(
        a.accumulates,
        [&] {
          tile.addFrom(result, a.resultStride);
          return tile.sums;
        },
        [&] { return products; });
    tile.store(result, a.resultStride);
    return LanesList(ArrayRef(state).take_back(resumed.size()));
  });
}

} // namespace

RegisterTile::RegisterTile(simd::Writer &w, Type element, int64_t rows, int64_t columns,
                           bool isPaired)
    : element(element), rows(rows), columns(columns),
      lanes(w.cpu().vectorBytes / elementBytes(element)), isPaired(isPaired) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; column += lanes)
      sums.push_back(w.constant(w.getZeroAttr(element)).widenTo(std::min(lanes, columns - column)));
}

void RegisterTile::trim(int64_t count) {
  int64_t vectors = llvm::divideCeilSigned(columns, lanes);
  for (int64_t last = vectors - 1; last < std::ssize(sums); last += vectors)
    sums[last] = subvector(sums[last], 0, count - (vectors - 1) * lanes);
  columns = count;
}

void RegisterTile::addProducts(function_ref<Lanes(int64_t)> lhs,
                               function_ref<Lanes(int64_t, int64_t)> rhs) {
  int64_t vectors = llvm::divideCeilSigned(columns, lanes);
  LanesList scalars(rows), factors(vectors);
  auto add = [&](int64_t row, int64_t vector) {
    Lanes &sum = sums[row * vectors + vector], &x = scalars[row], &y = factors[vector];
    y = y ? y : rhs(vector * lanes, sum.width());
    x = x ? x : lhs(row).widenTo(sums[0].width());
    sum = isPaired ? mulAddPairs(x, y, sum) : mulAdd(subvector(x, 0, sum.width()), y, sum);
  };
  // The shorter side stays in registers, while the other passes through one.
  for (int64_t n : llvm::seq(rows * vectors))
    rows < vectors ? add(n % rows, n / rows) : add(n / vectors, n % vectors);
}

void RegisterTile::forEachVector(Lanes address, Lanes stride,
                                 function_ref<void(size_t, Lanes, int64_t)> visit) const {
  size_t number = 0;
  for (int64_t row : llvm::seq(rows)) {
    Lanes start = simd::advance(address, element, stride * row);
    for (int64_t column = 0; column < columns; column += lanes)
      visit(number++, simd::advance(start, element, stride.constant(column)),
            std::min(lanes, columns - column));
  }
}

void RegisterTile::load(Lanes address, Lanes stride) {
  forEachVector(address, stride, [&](size_t i, Lanes at, int64_t width) {
    sums[i] = simd::loadAt(at, element, width);
  });
}

void RegisterTile::addFrom(Lanes address, Lanes stride) {
  forEachVector(address, stride, [&](size_t i, Lanes at, int64_t width) {
    sums[i] = sums[i] + simd::loadAt(at, element, width);
  });
}

void RegisterTile::store(Lanes address, Lanes stride) const {
  forEachVector(address, stride, [&](size_t i, Lanes at, int64_t) { simd::storeAt(at, sums[i]); });
}

void Microkernel::call(KernelWriter &k, const Arguments &a) const {
  std::string name =
      llvm::formatv("microkernel_{0}_{1}x{2}_{3}_{4}_{5}_{6}{7}", element, rows, columns,
                    panelWidth, lhsStep, unroll, fetches, isPaired ? "_pairs" : "");
  Operation *module = k.function()->getParentOp();
  // Standing first, these are quick to find.
  if (!SymbolTable::lookupSymbolIn(module, name))
    defineMicrokernel(*this, name, &module->getRegion(0).front().front(), k.cpu());
  SmallVector<Lanes> arguments{a.lhs,    a.lhsStride,    a.rhs,   a.panelStride, a.panels,
                               a.result, a.resultStride, a.depth, a.accumulates};
  if (fetches) {
    arguments.append({a.ahead.width, a.ahead.stride, a.ahead.step});
    llvm::append_range(arguments, a.ahead.firsts);
  }
  k.w.call(name, arguments);
}

} // namespace mlir::plait
