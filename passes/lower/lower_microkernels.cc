// Microkernels: functions that multiply a few rows of lhs by a run of packed panels of rhs.
#include "dialects/plan/plan.h"
#include "dialects/simd/register_tile.h"
#include "passes/lower/lowerings.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::plait {
namespace {

/// The function's parameters. A stream adds its width, stride and step, and then its pointers.
enum Parameter : uint8_t {
  Lhs,
  LhsStride,
  Rhs,
  PanelStride,
  Sums,
  SumsStride,
  Panels,
  Depth,
  Accumulates,
  StreamWidth,
  StreamStride,
  StreamStep,
  FirstStream
};

/// A load that stays where it is. LLVM would join it to those of the next steps, and so spill a
/// sum.
Lanes loadInOrder(Lanes pointer, Type element, int64_t width) {
  Lanes vector = simd::loadAt(pointer, element, width);
  vector.value().getDefiningOp<LLVM::LoadOp>().setVolatile_(true);
  return vector;
}

/// Asks for the byte at `row` + `offset` of each stream, and returns the next such pair. A burst of
/// requests would stall the core, so they are spread between the multiplications.
LanesList prefetchStreams(FunctionWriter &f, int64_t streams, Lanes row, Lanes offset) {
  for (int64_t i : llvm::seq(streams))
    simd::prefetch(simd::advance(f.argument(FirstStream + i), f.w.getI8Type(), row + offset),
                   /*isFar=*/true);
  Lanes next = offset + f.argument(StreamStep), isInRow = next < f.argument(StreamWidth),
        zero = next.constant(0);
  return {row + select(isInRow, zero, f.argument(StreamStride)), select(isInRow, next, zero)};
}

void writeMicrokernel(FunctionWriter &f, tile::MicrokernelOp op, const simd::MicrokernelKind &kind,
                      Type element, int64_t streams) {
  simd::Writer &w = f.w;
  int64_t rows = op.getRowsAttr().getInt(), columns = op.getColumnsAttr().getInt(),
          lhsStep = op.getLhsStepAttr().getInt(), rhsStep = op.getRhsStepAttr().getInt();
  int64_t bytes = element.getIntOrFloatBitWidth() / 8, lineElements = simd::kCacheLine / bytes,
          lanes = w.cpu().vectorBytes / bytes;
  auto at = [&](Lanes base, Lanes offset) { return simd::advance(base, element, offset); };
  Lanes lhs = f.argument(Lhs), lhsStride = f.argument(LhsStride);
  // Where the streams are: the start of a row, and an offset in it.
  LanesList walked(streams > 0 ? 2 : 0, w.i64(0));
  w.loop(w.i64(0), f.argument(Panels), 1, walked, [&](Lanes panel, ArrayRef<Lanes> resumed) {
    Lanes sums = at(f.argument(Sums), panel * columns),
          rhs = at(f.argument(Rhs), panel * f.argument(PanelStride));
    auto sumAt = [&](int64_t row, int64_t column) {
      return at(at(sums, f.argument(SumsStride) * row), w.i64(column));
    };
    for (int64_t row : llvm::seq(rows))
      for (int64_t column = columns - 1; column >= 0; column -= lineElements)
        simd::prefetch(sumAt(row, column));
    // Each panel prefetches a little of the rows that come next.
    for (int64_t row = 0; lhsStep == 1 && row < rows; ++row)
      simd::prefetch(at(lhs, lhsStride * (row + rows) + panel * lineElements));
    // Panels are padded to whole registers, and a ragged load would be slow.
    simd::RegisterTile tile(w, element, rows, llvm::divideCeilSigned(columns, lanes) * lanes);
    if (op.getCorrected())
      tile.forEachVector([&](Lanes &sum, int64_t, int64_t column) {
        sum = sum -
              simd::loadAt(at(rhs, f.argument(PanelStride) + (column - rhsStep)), element, lanes);
      });
    LanesList state = tile.sums;
    llvm::append_range(state, resumed);
    auto multiply = [&](Lanes begin, Lanes end, int64_t steps) {
      state = w.loop(begin, end, steps, state, [&](Lanes first, ArrayRef<Lanes> carried) {
        tile.sums.assign(carried.drop_back(resumed.size()));
        LanesList next = streams > 0
                             ? prefetchStreams(f, streams, carried.end()[-2], carried.back())
                             : LanesList();
        for (int64_t step : llvm::seq(steps)) {
          Lanes column = at(at(lhs, first * lhsStep), w.i64(step * lhsStep));
          Lanes row = at(at(rhs, first * rhsStep), w.i64(step * rhsStep));
          tile.addProducts(
              kind, [&](int64_t i) { return simd::loadAt(at(column, lhsStride * i), element); },
              [&](int64_t j, int64_t) { return loadInOrder(at(row, w.i64(j)), element, lanes); });
        }
        return llvm::to_vector<2>(llvm::concat<Lanes>(tile.sums, next));
      });
    };
    Lanes depth = f.argument(Depth);
    int64_t unroll = simd::MicrokernelKind::unrollFor(llvm::divideCeilSigned(columns, lanes));
    bool isRagged = op.getDepthUnitAttr().getInt() % unroll != 0;
    Lanes whole = isRagged ? depth & w.i64(-unroll) : depth;
    multiply(w.i64(0), whole, unroll);
    if (isRagged)
      multiply(whole, depth, 1);
    tile.sums.assign(ArrayRef(state).drop_back(resumed.size()));
    tile.trim(columns);
    LanesList products = tile.sums;
    tile.sums = w.branch(
        f.argument(Accumulates),
        [&] {
          tile.forEachVector([&](Lanes &sum, int64_t row, int64_t column) {
            sum = sum + simd::loadAt(sumAt(row, column), element, sum.width());
          });
          return tile.sums;
        },
        [&] { return products; });
    tile.forEachVector(
        [&](Lanes &sum, int64_t row, int64_t column) { simd::storeAt(sumAt(row, column), sum); });
    return LanesList(ArrayRef(state).take_back(resumed.size()));
  });
}

} // namespace

void lowerMicrokernel(simd::Writer &w, tile::MicrokernelOp op, const simd::MicrokernelKind &kind,
                      function_ref<LoweredBuffer(Value)> bufferOf) {
  // Buffers come as plain values, since their types may have changed by now.
  SmallVector<Lanes> arguments;
  for (unsigned first : {0, 3, 6})
    arguments.append({bufferOf(op->getOperand(first)).at(w.wrap(op->getOperand(first + 1))),
                      w.wrap(op->getOperand(first + 2))});
  arguments.append({w.wrap(op.getPanels()), w.wrap(op.getDepth()), w.wrap(op.getAccumulate())});
  int64_t streams = 0;
  if (auto stream = op.getStream() ? op.getStream().getDefiningOp<tile::StreamOp>() : nullptr) {
    streams = std::ssize(stream.getBuffers());
    arguments.append({w.wrap(stream.getWidth()), w.i64(stream.getStrideAttr().getInt()),
                      w.i64(stream.getStepAttr().getInt())});
    for (auto [buffer, position] : llvm::zip_equal(stream.getBuffers(), stream.getPositions()))
      arguments.push_back(simd::advance(bufferOf(buffer).at(w.wrap(position)), w.getI8Type(),
                                        w.wrap(stream.getSkip())));
  }

  Type element = bufferOf(op->getOperand(0)).element;
  std::string name =
      llvm::formatv("microkernel_{0}_{1}_{2}x{3}_{4}_{5}_{6}_{7}{8}", kind.name, element,
                    op.getRows(), op.getColumns(), op.getRhsStep(), op.getLhsStepAttr().getInt(),
                    op.getDepthUnit(), streams, op.getCorrected() ? "_corrected" : "");
  // Standing first, these are quick to find.
  if (auto module = op->getParentOfType<ModuleOp>(); !module.lookupSymbol(name)) {
    auto types = llvm::map_to_vector(arguments, [](Lanes x) { return x.value().getType(); });
    FunctionWriter f(&module.getBody()->front(), name, types, w.cpu());
    writeMicrokernel(f, op, kind, element, streams);
    f.function()->setAttr(plan::kSharedAttr, w.getUnitAttr());
  }
  w.call(name, arguments);
}

} // namespace mlir::plait
