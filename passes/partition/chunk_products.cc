// Cuts a product and the large collective that it feeds, or that feeds it, into chunks. One chunk
// then travels while the next is computed, though the program has no other work to hide it.
#include "dialects/plait/builder.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_CHUNKPRODUCTS
#include "passes/passes.h.inc"

namespace {

using sharding::FactorMap;

constexpr int64_t kMostChunks = 4;
/// A chunk must be worth its latency, and tall enough for a product at full speed.
constexpr int64_t kLeastChunkBytes = 512 << 10, kLeastChunkElements = 64;

/// A dimension of a product's result that the collective beside it does not work along.
struct Cut {
  /// For each operand, its own dimension, or -1.
  std::array<int64_t, 2> operandDims;
  int64_t dim, chunks;

  Value take(GraphBuilder &b, Value x, int64_t along, int64_t chunk) const {
    int64_t size = along < 0 ? 0 : shapeOf(x)[along];
    return along < 0 ? x : b.sliceDim(x, along, chunk * size / chunks, (chunk + 1) * size / chunks);
  }
};

/// The outermost cut that `allows` accepts.
std::optional<Cut> findCut(DotOp dot, IsCollective collective,
                           function_ref<bool(const Cut &)> allows) {
  FactorMap map = dot.getFactors();
  int64_t most =
      std::min<int64_t>(kMostChunks, std::llround(collective.getBytesSent()) / kLeastChunkBytes);
  for (auto [dim, factors] : llvm::enumerate(map.results[0])) {
    Cut cut{{-1, -1}, static_cast<int64_t>(dim)};
    for (auto [own, tensor] : llvm::zip_equal(cut.operandDims, map.operands))
      if (const auto *found = llvm::find(tensor, factors); found != tensor.end())
        own = found - tensor.begin();
    int64_t size = shapeOf(dot)[dim], across = llvm::product_of(shapeOf(dot).drop_back());
    cut.chunks = std::min(
        {most, size, (dim + 1 < map.results[0].size() ? across : size) / kLeastChunkElements});
    if (cut.chunks > 1 && allows(cut))
      return cut;
  }
  return std::nullopt;
}

/// The same op on other operands.
Value repeat(GraphBuilder &b, Operation *op, ValueRange operands, int64_t dim, int64_t size) {
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  Dims shape(shapeOf(op->getResult(0)));
  shape[dim] = size;
  copy->getResult(0).setType(typeOf(op->getResult(0)).clone(shape));
  return copy->getResult(0);
}

/// `collective` is an all-gather of an operand of `dot`, or else a reduction of its result.
void chunk(DotOp dot, IsCollective collective) {
  auto gather = dyn_cast<AllGatherOp>(*collective);
  auto scatter = dyn_cast<ReduceScatterOp>(*collective);
  int side = gather && dot.getRhs() == gather.getResult(0) ? 1 : 0;
  std::optional<Cut> cut = findCut(dot, collective, [&](const Cut &cut) {
    return gather ? cut.operandDims[side] >= 0 &&
                        std::cmp_not_equal(cut.operandDims[side], gather.getDim())
                  : !scatter || std::cmp_not_equal(cut.dim, scatter.getDim());
  });
  if (!cut)
    return;
  Operation *first = collective, *last = dot;
  if (!gather)
    std::swap(first, last);
  GraphBuilder b(last);
  SmallVector<Value> parts;
  for (int64_t i : llvm::seq(cut->chunks)) {
    SmallVector<Value> operands(dot->getOperands());
    if (gather)
      operands[side] = gather.getInputs()[0];
    int64_t size = 0;
    for (auto [x, dim] : llvm::zip_equal(operands, cut->operandDims)) {
      x = cut->take(b, x, dim, i);
      size = dim < 0 ? size : shapeOf(x)[dim];
    }
    if (gather)
      operands[side] = repeat(b, gather, operands[side], cut->operandDims[side], size);
    Value part = repeat(b, dot, operands, cut->dim, size);
    parts.push_back(gather ? part : repeat(b, collective, part, cut->dim, size));
  }
  last->getResult(0).replaceAllUsesWith(b.concatenate(parts, cut->dim));
  last->erase();
  first->erase();
}

/// The product whose result only `collective` reads, or that alone reads the collective's.
DotOp findProduct(IsCollective collective) {
  if (collective->getNumOperands() != 1 || isa<AllToAllOp, CollectivePermuteOp>(*collective))
    return {};
  bool gathers = isa<AllGatherOp>(*collective);
  Value between = gathers ? collective->getResult(0) : collective->getOperand(0);
  if (!between.hasOneUse())
    return {};
  auto dot = dyn_cast_or_null<DotOp>(gathers ? *between.user_begin() : between.getDefiningOp());
  return dot && dot->getBlock() == collective->getBlock() ? dot : nullptr;
}

struct ChunkProducts : impl::ChunkProductsBase<ChunkProducts> {
  void runOnOperation() override {
    SmallVector<IsCollective> collectives;
    getOperation().walk([&](IsCollective op) { collectives.push_back(op); });
    for (IsCollective collective : collectives)
      if (DotOp dot = findProduct(collective))
        chunk(dot, collective);
  }
};

} // namespace
} // namespace mlir::plait
