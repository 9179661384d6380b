// Depthwise convolutions, in register tiles. A tile is a strip of neighbouring pixels, with one
// vector of channels in each. Its windows overlap, so it loads each pixel and weight only once.
#include "passes/vectorize/loop_nest.h"

#include <numeric>

namespace mlir::plait {
namespace {

/// The taps along a line of the image are unrolled.
constexpr int64_t kMaxLineTaps = 32;
/// A shorter strip shares too little.
constexpr int64_t kMinStrip = 3;

/// Finds where an element reads a convolution, through pointwise ops and views.
class ConvolutionFinder : public ReadVisitor {
public:
  ConvolutionFinder(simd::IndexSpace &space, Value tensor, const Coordinates &at) : space(space) {
    ConvolutionFinder::read(tensor, {at});
  }

  void read(Value tensor, const Index &index) override {
    Operation *op = tensor.getDefiningOp();
    if (convolution || !op || !seen.insert(op).second)
      return;
    if ((convolution = dyn_cast<ConvolutionOp>(op)))
      place = index.coordinates;
    else if (op->hasTrait<Pointwise>() || (op->hasTrait<View>() && op->getNumOperands() == 1))
      cast<HasFormula>(op).visitReads(*this, boundIndex(space, index, shapeOf(tensor)));
  }
  IndexExpr position(Value, const Index &, int64_t least, int64_t) override { return least; }

  ConvolutionOp convolution;
  Coordinates place;

private:
  simd::IndexSpace &space;
  DenseSet<Operation *> seen;
};

bool isDepthwise(ConvolutionOp op) {
  ArrayRef<int64_t> filter = shapeOf(op.getRhs());
  return filter.size() > 3 && filter.back() == 1 && filter.end()[-3] == 1 &&
         filter.end()[-4] <= kMaxLineTaps && countOf(op.getLhs()) > 0 &&
         llvm::product_of(op.getInputDilation()) == 1 && !elementOf(op).isInteger(1) &&
         op.countTerms() > 1 && op.countTerms() <= 2 * kProductBlock;
}

/// The elements at `first` and at the next pixels of its line. Terms are added in the formula's
/// order, so the bits are the formula's.
LanesList emitStrip(KernelBuilder &k, ConvolutionOp op, const Coordinates &first, int64_t pixels) {
  GraphBuilder b = k.graph();
  Type element = elementOf(op);
  Value image = b.pad(b.convert(op.getLhs(), element), b.constant(element, 0),
                      concat({0}, op.getLow(), {0, 0}), concat({0}, op.getHigh(), {0, 0}),
                      Dims(rankOf(op), 0));
  Value filter = b.convert(op.getRhs(), element);
  SmallVector<WindowDim> window = op.getWindow();
  ArrayRef<int64_t> lines = shapeOf(filter).take_front(window.size() - 1);
  const IndexExpr &channels = first.end()[-2];
  LanesList zeros(pixels,
                  k.w.constant(k.w.getZeroAttr(arithmeticType(element))).widenTo(channels.width()));
  return k.space.loop(llvm::product_of(lines), zeros,
                      [&](const IndexExpr &line, ArrayRef<Lanes> carried) {
                        LanesList sums(carried);
                        Coordinates tap = simd::unflatten(line, lines);
                        tap.append({0, 0, channels, 0});
                        for (int64_t step : llvm::seq(window.back().size)) {
                          tap[lines.size()] = step;
                          Lanes weight = k.emitter.number(filter, {tap});
                          Coordinates at = first;
                          for (auto [i, dim] : llvm::enumerate(window))
                            at[1 + i] = first[1 + i] * dim.stride + tap[i] * dim.windowDilation;
                          for (Lanes &sum : sums) {
                            sum = mulAdd(k.emitter.number(image, {at}), weight, sum);
                            at[window.size()] = at[window.size()] + window.back().stride;
                          }
                        }
                        return sums;
                      });
}

/// Strips visit memory in an order that the hardware does not foresee. This asks for the last
/// pixel of the window at `at`, as it lies one strip later.
void prefetchImage(KernelBuilder &k, ConvolutionOp op, Coordinates at, int64_t pixels) {
  for (auto [i, dim] : llvm::enumerate(op.getWindow()))
    at[1 + i] = at[1 + i] * dim.stride + (dim.size - 1) * dim.windowDilation - dim.low;
  k.prefetch(op.getLhs(), at, pixels * op.getStrides().back() * shapeOf(op).end()[-2]);
}

} // namespace

bool vectorizeDepthwise(const Computation &stage) {
  KernelBuilder &k = stage.k;
  const Span &span = stage.span;
  Value result = stage.ops.back()->getResult(0);
  ArrayRef<int64_t> shape = shapeOf(result);
  if (span.count == 0 || llvm::none_of(stage.ops, llvm::IsaPred<ConvolutionOp>))
    return false;
  auto find = [&](const IndexExpr &position) {
    return ConvolutionFinder(k.space, result, simd::unflatten(position, shape));
  };
  ConvolutionOp op = find(k.unknown(countOf(result))).convolution;
  if (!op || !isDepthwise(op))
    return false;
  Type element = elementOf(op);
  int64_t channels = shapeOf(op).end()[-2], lanes = std::min(k.lanesFor(element), channels);
  if (2 * lanes < k.lanesFor(element) || countOf(op) != countOf(result) ||
      span.count % channels != 0)
    return false;
  // The span may hold only a part of a line.
  int64_t line = std::gcd(shapeOf(op).end()[-3], span.count / channels);
  // Each pixel has a sum in a register, and keeps what it has loaded for the next taps.
  int64_t most = (k.cpu().vectorRegisters - 2) / (1 + op.getStrides().back());
  int64_t strips = llvm::divideCeilSigned(line, std::max(most, kMinStrip));
  while (!k.mayRepeat() && line % strips != 0)
    ++strips;
  int64_t pixels = llvm::divideCeilSigned(line, strips);
  if (pixels < kMinStrip || span.first % (line * channels) != IndexExpr() ||
      (channels % lanes != 0 && !k.mayRepeat()))
    return false;
  IndexExpr anyPosition = k.unknown(countOf(result));
  if (simd::flatten(find(anyPosition).place, shapeOf(op)) != anyPosition)
    return false;

  Memory sums = k.scratch(registerType(element), pixels * lanes);
  k.forUnits(span.count / (line * channels) * strips, [&](const IndexExpr &unit) {
    Coordinates corner =
        simd::unflatten(span.first + unit / strips * (line * channels), shapeOf(op));
    corner.end()[-3] = corner.end()[-3] + startOfVector(k, unit % strips, line, pixels, 1);
    k.space.loop(llvm::divideCeilSigned(channels, lanes), [&](const IndexExpr &vector) {
      Coordinates first = corner;
      first.end()[-2] = startOfVector(k, vector, channels, lanes, 1) + k.space.lanes(lanes);
      for (auto [pixel, sum] : llvm::enumerate(emitStrip(k, op, first, pixels)))
        simd::storeAt({sums, k.w.i64(static_cast<int64_t>(pixel) * lanes)},
                      fromArithmetic(sum, element));
      // What is fused after the convolution is written once, and not for each pixel.
      k.space.loop(pixels, [&](const IndexExpr &pixel) {
        IndexExpr position = simd::flatten(first, shapeOf(op)) + pixel * channels;
        Coordinates at = simd::unflatten(position, shape);
        prefetchImage(k, op, simd::unflatten(position, shapeOf(op)), pixels);
        k.prefetch(stage.placeOf(result), at, pixels * channels);
        k.emitter.remember(op, {find(position).place},
                           simd::loadAt({sums, k.space.emit(pixel * lanes)}, lanes));
        stage.store(result, at, k.emitter.element(result, {at}));
      });
    });
  });
  return true;
}

} // namespace mlir::plait
