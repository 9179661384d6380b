// Turns the filter gradient of a depthwise convolution into reductions. By its formula, each tap
// would make a pass of its own over both images. Here the images are cut into blocks, which threads
// share. The taps of one line of the filter are summed together, and the other lines follow while
// the block is in the cache.
#include "dialects/plait/formula.h"
#include "dialects/plan/plan.h"
#include "passes/arrange/rewrites.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/passes.h"

#include <numeric>

namespace mlir::plait {
#define GEN_PASS_DEF_EXPANDFILTERGRADIENTS
#include "passes/passes.h.inc"

namespace {

/// Each tap of a line is code to compile, and keeps its sum in a register during its pass.
constexpr int64_t kMaxLineTaps = 64, kMaxTapsPerPass = 8;
/// Each block has a partial sum for each tap. This bounds their memory, beside the image's.
constexpr int64_t kMaxTapsPerPixel = 4;
/// The most groups in a block.
constexpr int64_t kBlockGroups = 32;

/// Sums each of `terms` along `dims`, in one op.
ValueRange sumTogether(GraphBuilder &b, ValueRange terms, ArrayRef<int64_t> dims) {
  SmallVector<Value> zeros(terms.size(), b.constant(elementOf(terms[0]), 0));
  auto sums = ReduceOp::create(b, terms, zeros, dims);
  b.buildBody(sums.getBody(), terms, [&](GraphBuilder &inner, ValueRange x) {
    return llvm::map_to_vector(llvm::seq(terms.size()),
                               [&](size_t i) { return inner.add(x[i], x[i + terms.size()]); });
  });
  return sums.getResults();
}

/// The shape of a block of `pixels`, in as few dimensions as it takes. It has up to kProductBlock
/// pixels, unless only tiny blocks would divide a line.
Dims chooseBlock(ArrayRef<int64_t> pixels) {
  constexpr int64_t kLeastPixels = 16;
  Dims block;
  for (int64_t size : llvm::reverse(pixels)) {
    int64_t part = std::clamp<int64_t>(kProductBlock / llvm::product_of(block), 1, size);
    while (size % part != 0)
      --part;
    part = block.empty() && part < kLeastPixels ? size : part;
    if (part > 1)
      block.insert(block.begin(), part);
    if (part < size)
      break;
  }
  return block;
}

bool gainsFromExpanding(ConvolutionOp op) {
  SmallVector<WindowDim> window = op.getWindow();
  ArrayRef<int64_t> result = shapeOf(op);
  // Images that stay in the cache from one tap to the next gain nothing.
  bool isCached = 2 * bytesOf(op.getRhs().getType()) < CostModel::generic().cpu.l2Bytes;
  return !wantsTiles(op) && isa<Float32Type, Float64Type>(elementOf(op)) && !window.empty() &&
         result.front() == 1 && result.back() == 1 && countOf(op) > 0 && !isCached &&
         result.end()[-3] <= kMaxLineTaps && result.end()[-3] < window.back().size &&
         llvm::product_of(op.getInputDilation()) == 1 && 2 * rankOf(op) <= kMaxRank;
}

void expand(ConvolutionOp op) {
  if (!gainsFromExpanding(op))
    return;
  GraphBuilder b(op);
  int64_t spatial = rankOf(op) - 3, groups = shapeOf(op).end()[-2];
  ArrayRef<int64_t> taps = shapeOf(op).slice(1, spatial);
  Dims pixels = concat(shapeOf(op.getRhs())[spatial], shapeOf(op.getRhs()).take_front(spatial));
  Dims block = chooseBlock(pixels);
  if (llvm::product_of(taps) > kMaxTapsPerPixel * llvm::product_of(block))
    return;
  // Both operands become [summed feature, spatial..., group, 1].
  Value image = b.transpose(op.getLhs(), concat(spatial + 2, dimRange(1, spatial + 1), Dims{0}));
  Value weights =
      b.transpose(op.getRhs(), concat(spatial, dimRange(0, spatial), {spatial + 1, spatial + 2}));
  for (Value x : {image, weights})
    if (groups >= CostModel::generic().lanes() && !isContiguousAlong(x, spatial + 1))
      markAsStored(x);
  int64_t blocks = llvm::product_of(pixels) / llvm::product_of(block),
          lines = llvm::product_of(taps.drop_back());
  int64_t width = groups % (kBlockGroups / 2) == 0 ? std::gcd(groups, kBlockGroups) : groups;
  Dims blocked = concat(concat(blocks, block), {lines, groups / width, width});
  int64_t rank = std::ssize(blocked);
  // [block, block of groups, line of the filter, pixels in the block..., group]
  auto arrange = [&](Value x) {
    return b.transpose(b.reshape(x, blocked),
                       concat({0, rank - 2, rank - 3}, dimRange(1, rank - 4), Dims{rank - 1}));
  };
  weights = arrange(b.broadcast(b.reshape(weights, concat(pixels, groups)),
                                concat(pixels, {lines, groups}),
                                concat(dimRange(0, spatial + 1), spatial + 2)));

  SmallVector<Value> terms, totals;
  for (int64_t tap : llvm::seq(taps.back())) {
    // A pad that many ops shared would be stored.
    Value padded = b.pad(image, b.constant(elementOf(image), 0), concat({0}, op.getLow(), {0, 0}),
                         concat({0}, op.getHigh(), {0, 0}), Dims(spatial + 3, 0));
    Value windows =
        plan::WindowsOp::create(b, typeOf(image).clone(concat(pixels, taps, {groups, 1})), padded,
                                op.getWindowDilation(), op.getStrides());
    terms.push_back(
        b.mul(b.convert(arrange(b.sliceDim(windows, 2 * spatial, tap, tap + 1)), elementOf(op)),
              b.convert(weights, elementOf(op))));
  }
  int64_t passes = llvm::divideCeilSigned(taps.back(), kMaxTapsPerPass),
          together = llvm::divideCeilSigned(taps.back(), passes);
  for (int64_t first = 0; first < taps.back(); first += together)
    for (Value sums : sumTogether(b, ArrayRef(terms).drop_front(first).take_front(together),
                                  dimRange(3, rank - 4)))
      totals.push_back(b.reshape(b.transpose(b.reduce(BinaryKind::Add, sums, 0), {1, 0, 2}),
                                 {lines, 1, groups}));
  op.replaceAllUsesWith(b.reshape(b.concatenate(totals, 1), shapeOf(op)));
  op.erase();
}

struct ExpandFilterGradients : impl::ExpandFilterGradientsBase<ExpandFilterGradients> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override { getOperation().walk(expand); }
};

} // namespace
} // namespace mlir::plait
