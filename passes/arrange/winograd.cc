// Winograd's F(2x2, 3x3), after Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks".
//
// A patch of 2 x 2 results takes 16 multiplications for each pair of features, in place of 36.
// Larger patches would save more. But with this size, each result depends only on the elements of
// its own window, so that a NaN or a large value spreads no further than in the plain sum.
#include "dialects/plan/plan.h"
#include "passes/arrange/rewrites.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"

namespace mlir::plait {
namespace {

constexpr int64_t kTaps = 3, kPatch = 2, kPoints = kPatch + kTaps - 1;
constexpr double kImageMatrix[] = {1, 0, -1, 0, 0, 1, 1, 0, 0, -1, 1, 0, 0, 1, 0, -1};
constexpr double kFilterMatrix[] = {1, 0, 0, 0.5, 0.5, 0.5, 0.5, -0.5, 0.5, 0, 0, 1};
constexpr double kResultMatrix[] = {1, 1, 1, 0, 0, 1, -1, -1};

/// The rounding error is a little larger, so a gain that is within the model's error is not taken.
constexpr double kLeastGain = 1.15;
/// Blocks that threads can share evenly, and the most rows of patches in one.
constexpr int64_t kEnoughBlocks = 8, kMaxBlockRows = 256;

/// The algorithm is applied to the last two spatial dimensions. The taps of the others are part of
/// the depth.
class WinogradWriter {
public:
  explicit WinogradWriter(ConvolutionOp op)
      : op(op), b(op), window(op.getWindow()), outer(std::ssize(window) - 2),
        patches(shapeOf(op).drop_back(2)), groups(shapeOf(op).end()[-2]),
        features(shapeOf(op).back()), inputs(shapeOf(op.getLhs()).back()),
        outerTaps(llvm::product_of(shapeOf(op.getRhs()).take_front(outer))) {
    for (int64_t &size : MutableArrayRef(patches).take_back(2))
      size = llvm::divideCeilSigned(size, kPatch);
  }

  /// Cuts the rows of patches into the best blocks. Returns whether they beat a plain GEMM.
  bool chooseBlocks() {
    const CostModel &model = CostModel::generic();
    int64_t bytes = elementBytes(elementOf(op)), depth = outerTaps * inputs;
    int64_t allRows = llvm::product_of(ArrayRef(patches).drop_back());
    double best = model.windowedSeconds({llvm::product_of(shapeOf(op).drop_back(2)), features,
                                         kTaps * kTaps * depth, bytes, bytes}) /
                  kLeastGain;
    for (int64_t rows = 1; rows <= std::min(allRows, kMaxBlockRows); ++rows) {
      if (allRows % rows != 0 || (rows < allRows && allRows / rows < kEnoughBlocks))
        continue;
      double seconds =
          model.winogradSeconds({allRows / rows, rows * patches.back(), depth, features, bytes});
      if (seconds < best)
        std::tie(best, blocks, blockRows) = std::tuple(seconds, allRows / rows, rows);
    }
    return blocks > 0;
  }

  Value write(const simd::Cpu &cpu) {
    Value filter = transformFilter(cpu), image = transformImage();
    Dims batch = dimRange(0, 4);
    Value sums = DotOp::create(b, image, filter, batch, batch, Dims{5}, Dims{4});
    sums = b.reshape(sums, {blocks, groups, kPoints, kPoints, blockRows, patches.back(), features});
    Value result = transform(b.transpose(sums, {0, 4, 2, 5, 3, 1, 6}), {2, 4}, kResultMatrix);
    Dims whole(shapeOf(op));
    for (int64_t dim : {outer + 1, outer + 2})
      whole[dim] = kPatch * patches[dim];
    return b.slice(b.reshape(result, whole), Dims(whole.size(), 0), shapeOf(op),
                   Dims(whole.size(), 1));
  }

private:
  Value transform(Value x, ArrayRef<int64_t> dims, ArrayRef<double> matrix) {
    Dims shape(shapeOf(x));
    shape[dims[0]] = shape[dims[1]] = std::ssize(matrix) / shape[dims[0]];
    return plan::WinogradTransformOp::create(b, typeOf(x).clone(shape), x, dims, matrix);
  }

  /// Block x group x point x point x depth x feature.
  Value transformFilter(const simd::Cpu &cpu) {
    Value filter = b.reshape(op.getRhs(), {outerTaps, kTaps, kTaps, inputs, groups, features});
    filter = b.reshape(b.transpose(filter, {4, 1, 2, 0, 3, 5}),
                       {groups, kTaps, kTaps, outerTaps * inputs, features});
    Value panels = PackOp::create(b, filter, cpu.panelWidth(features, elementBytes(elementOf(op))));
    filter = UnpackOp::create(b, transform(panels, {1, 2}, kFilterMatrix), features);
    return b.broadcast(filter, concat(blocks, shapeOf(filter)), dimRange(1, 5));
  }

  /// Block x group x point x point x patch x depth.
  Value transformImage() {
    // The transform reads each element four times or more.
    Value image = op.getLhs();
    markAsStored(image);
    size_t rank = rankOf(image);
    Dims low(rank), high(rank), sizes, strides, dilations;
    for (auto [i, dim] : llvm::enumerate(window)) {
      bool isPatched = static_cast<int64_t>(i) >= outer;
      low[i + 1] = dim.low;
      high[i + 1] = dim.high + (isPatched ? shapeOf(op)[i + 1] % kPatch : 0);
      sizes.push_back(isPatched ? kPoints : dim.size);
      strides.push_back(isPatched ? kPatch : dim.stride);
      dilations.push_back(dim.windowDilation);
    }
    image = b.pad(image, b.constant(elementOf(op), 0), low, high, Dims(rank));
    image = plan::WindowsOp::create(b, typeOf(op).clone(concat(patches, sizes, {groups, inputs})),
                                    image, strides, dilations);
    image = b.reshape(
        image, {blocks, blockRows, patches.back(), outerTaps, kPoints, kPoints, groups, inputs});
    image = transform(b.transpose(image, {0, 6, 4, 5, 1, 2, 3, 7}), {2, 3}, kImageMatrix);
    return b.reshape(
        image, {blocks, groups, kPoints, kPoints, blockRows * patches.back(), outerTaps * inputs});
  }

  ConvolutionOp op;
  GraphBuilder b;
  SmallVector<WindowDim> window;
  int64_t outer;
  /// Batch x spatial...
  Dims patches;
  int64_t groups, features, inputs, outerTaps, blocks = 0, blockRows = 0;
};

} // namespace

Value convolveByWinograd(ConvolutionOp op, const simd::Cpu &cpu) {
  SmallVector<WindowDim> window = op.getWindow();
  auto isPlain = [](const WindowDim &dim) {
    return dim.size == kTaps && dim.stride == 1 && dim.windowDilation == 1;
  };
  auto isOwnType = [&](Value x) { return elementOf(x) == elementOf(op); };
  if (window.size() < 2 || !llvm::all_of(ArrayRef(window).take_back(2), isPlain) ||
      llvm::product_of(op.getInputDilation()) != 1 || !wantsTiles(op) ||
      !isa<Float32Type, Float64Type>(elementOf(op)) || !llvm::all_of(op.getOperands(), isOwnType) ||
      std::min(shapeOf(op.getLhs()).back(), shapeOf(op).back()) < CostModel::generic().lanes())
    return {};
  WinogradWriter writer(op);
  return writer.chooseBlocks() ? writer.write(cpu) : Value();
}

} // namespace mlir::plait
