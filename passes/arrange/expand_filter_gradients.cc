// Turns the filter gradient of a depthwise convolution into reductions. By its formula, each tap
// would make a pass of its own over both images. As one reduction of several tensors, the taps
// share a pass, row by row, and threads share the rows.
#include "dialects/plait/builder.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_EXPANDFILTERGRADIENTS
#include "passes/passes.h.inc"

namespace {

/// Each tap is code to compile.
constexpr int64_t kMaxTaps = 81;
/// Each tap of a pass keeps its sum in a register. These are left for operands and masks.
constexpr int64_t kSpareRegisters = 7;

/// Sums each of `terms` along `dim`, in one op.
ValueRange sumTogether(GraphBuilder &b, ValueRange terms, int64_t dim) {
  SmallVector<Value> zeros(terms.size(), b.constant(elementOf(terms[0]), 0));
  auto sums = ReduceOp::create(b, terms, zeros, ArrayRef(dim));
  b.buildBody(sums.getBody(), terms, [&](GraphBuilder &inner, ValueRange x) {
    return llvm::map_to_vector(llvm::seq(terms.size()),
                               [&](size_t i) { return inner.add(x[i], x[i + terms.size()]); });
  });
  return sums.getResults();
}

void expand(ConvolutionOp op) {
  SmallVector<WindowDim> window = op.getWindow();
  ArrayRef<int64_t> result = shapeOf(op), taps = result.slice(1, window.size());
  int64_t spatial = std::ssize(window), count = llvm::product_of(taps);
  const simd::Cpu &cpu = CostModel::generic().cpu;
  // Images that stay in the cache from one tap to the next gain nothing.
  bool isCached = 2 * bytesOf(op.getRhs().getType()) < cpu.l2Bytes;
  auto isPlain = [](const WindowDim &dim) { return dim.inputDilation == 1; };
  if (wantsTiles(op) || !isa<Float32Type, Float64Type>(elementOf(op)) || spatial == 0 ||
      result.front() != 1 || result.back() != 1 || count == 0 || count > kMaxTaps ||
      window.back().size <= taps.back() || isCached || !llvm::all_of(window, isPlain))
    return;

  // Both operands become [summed feature, spatial..., group].
  GraphBuilder b(op);
  Dims along = llvm::to_vector(llvm::seq(spatial)), none(spatial + 2, 0), low(none), high(none);
  Dims imageOrder{spatial + 1}, weightOrder{spatial};
  imageOrder.append(along);
  imageOrder.push_back(spatial);
  weightOrder.append(along);
  weightOrder.push_back(spatial + 1);
  Value image = b.transpose(b.reshape(op.getLhs(), shapeOf(op.getLhs()).drop_front()), imageOrder);
  Value weights =
      b.transpose(b.reshape(op.getRhs(), shapeOf(op.getRhs()).drop_back()), weightOrder);
  for (int64_t dim : along)
    std::tie(low[dim + 1], high[dim + 1]) = std::pair(window[dim].low, window[dim].high);

  SmallVector<Value> terms, totals;
  for (int64_t tap : llvm::seq(count)) {
    Dims starts(none), limits(shapeOf(weights)), steps(none.size(), 1);
    for (int64_t rest = tap; int64_t dim : llvm::reverse(along)) {
      starts[dim + 1] = rest % taps[dim] * window[dim].stride;
      steps[dim + 1] = window[dim].windowDilation;
      limits[dim + 1] = starts[dim + 1] + (window[dim].size - 1) * steps[dim + 1] + 1;
      rest /= taps[dim];
    }
    // A pad that many ops shared would be stored.
    Value padded = b.pad(image, b.constant(elementOf(op), 0), low, high, none);
    terms.push_back(b.mul(b.slice(padded, starts, limits, steps), weights));
  }
  int64_t tapsPerPass = cpu.vectorRegisters - kSpareRegisters;
  for (int64_t first = 0; first < count; first += tapsPerPass)
    for (Value rows :
         sumTogether(b, ArrayRef(terms).drop_front(first).take_front(tapsPerPass), spatial))
      totals.push_back(b.reduce(BinaryKind::Add, rows, along));
  op.replaceAllUsesWith(b.reshape(b.concatenate(totals, 0), result));
  op.erase();
}

struct ExpandFilterGradients : impl::ExpandFilterGradientsBase<ExpandFilterGradients> {
  void runOnOperation() override { getOperation().walk(expand); }
};

} // namespace
} // namespace mlir::plait
