// Gradients of the general dot and of convolution, which are again such products.
#include "dialects/autodiff/rules.h"

namespace mlir::plait::autodiff {
namespace {

/// One operand of a dot, by the roles of its dimensions.
struct Side {
  Value tensor;
  Dims batch, contracted, free;
  /// Where its free dimensions begin in the result.
  int64_t firstInResult;
};

/// The operands keep their order where that saves a transpose, as it does for a plain product.
Value emitDotGradient(Backward &b, Value g, const Side &own, const Side &other, bool isLhs) {
  Dims batch = dimRange(0, own.batch.size()),
       summed = dimRange(other.firstInResult, other.free.size());
  Value product = isLhs ? DotOp::create(b, g, other.tensor, batch, other.batch, summed, other.free)
                        : DotOp::create(b, other.tensor, g, other.batch, batch, other.free, summed);
  // The contracted dimensions now stand in the order that they have in the other operand.
  Dims order = dimRange(0, own.contracted.size());
  llvm::sort(order,
             [&](int64_t i, int64_t j) { return other.contracted[i] < other.contracted[j]; });
  Dims contracted = pick(own.contracted, order), sources = own.batch;
  sources.append(isLhs ? own.free : contracted);
  sources.append(isLhs ? contracted : own.free);
  return b.transpose(product, invertPermutation(sources));
}

void packGradient(PackOp op, Backward &b) {
  b.contribute(op.getOperand(), [&]() -> Value {
    return UnpackOp::create(b, b.gradientOf(op), shapeOf(op.getOperand()).back());
  });
}

void unpackGradient(UnpackOp op, Backward &b) {
  b.contribute(op.getOperand(), [&] {
    ArrayRef<int64_t> shape = shapeOf(op.getOperand());
    int64_t dim = std::ssize(shape) - 3;
    Value panels = PackOp::create(b, b.gradientOf(op), shape.back());
    return b.padDim(panels, b.constant(elementOf(op), 0), dim, 0,
                    shape[dim] - shapeOf(panels)[dim]);
  });
}

void dotGradient(DotOp op, Backward &b) {
  int64_t batchRank = std::ssize(op.getLhsBatch());
  Side lhs{op.getLhs(), Dims(op.getLhsBatch()), Dims(op.getLhsContracted()), op.getLhsFree(),
           batchRank};
  Side rhs{op.getRhs(), Dims(op.getRhsBatch()), Dims(op.getRhsContracted()), op.getRhsFree(),
           batchRank + std::ssize(lhs.free)};
  Value g = b.gradientOf(op);
  b.contribute(lhs.tensor, [&] { return emitDotGradient(b, g, lhs, rhs, true); });
  b.contribute(rhs.tensor, [&] { return emitDotGradient(b, g, rhs, lhs, false); });
}

void convolutionGradient(ConvolutionOp op, Backward &b) {
  Value x = op.getLhs(), filter = op.getRhs(), g = b.gradientOf(op);
  int64_t n = rankOf(x) - 3;
  auto swapped = [&](Value t, int64_t i, int64_t j) {
    Dims dims = dimRange(0, n + 3);
    std::swap(dims[i], dims[j]);
    return b.transpose(t, dims);
  };
  Dims backLow, backHigh, filterHigh;
  for (auto [i, window] : llvm::enumerate(op.getWindow())) {
    WindowDim back = transposeWindow(window, shapeOf(x)[i + 1], shapeOf(g)[i + 1]);
    backLow.push_back(back.low);
    backHigh.push_back(back.high);
    filterHigh.push_back(back.low + window.low - back.high);
  }
  b.contribute(x, [&]() -> Value {
    Value flipped = swapped(b.reverse(filter, dimRange(0, n)), n, n + 2);
    return ConvolutionOp::create(b, g, flipped, op.getInputDilation(), backLow, backHigh,
                                 op.getStrides(), op.getWindowDilation());
  });
  // The gradient slides over the input as a window would, and the batch is what is summed.
  b.contribute(filter, [&] {
    Dims firstToThirdLast = dimRange(0, n + 3);
    std::rotate(firstToThirdLast.begin(), firstToThirdLast.begin() + 1, firstToThirdLast.end() - 2);
    Value lhs = swapped(x, 0, n + 2), rhs = b.transpose(g, firstToThirdLast);
    return b.transpose(ConvolutionOp::create(b, lhs, rhs, op.getWindowDilation(), op.getLow(),
                                             filterHigh, op.getInputDilation(), op.getStrides()),
                       firstToThirdLast);
  });
}

} // namespace

void attachProductRules(MLIRContext &context) {
  attachRules<dotGradient, convolutionGradient, packGradient, unpackGradient>(context);
}

} // namespace mlir::plait::autodiff
