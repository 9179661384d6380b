// Scatter, in place. Each element gets its updates in order, from one thread.
#include "passes/vectorize/vectorizers.h"

namespace mlir::plait {
namespace {

/// How many positions a thread sifts for its own at a time.
constexpr int64_t kSifted = 256;

class ScatterWriter {
public:
  ScatterWriter(const Computation &stage, ScatterOp op)
      : stage(stage), k(stage.k), op(op), table(shapeOf(op.getResult(0))),
        positions(shapeOf(op.getIndices()[0])),
        block(shapeOf(op.getUpdates()[0]).drop_front(positions.size())),
        blockDims(op.getBlockDims()), lanes(stage.lanes()) {}

  void write() {
    // Different entries of a batch dimension never meet. Failing that, each thread goes through all
    // the indices and takes those that start in its part of the table, if blocks are worth the
    // test or miss the cache.
    Dims batched = llvm::filter_to_vector(llvm::to_vector(llvm::seq(std::ssize(positions))),
                                          [&](int64_t i) { return op.getBatch()[i] >= 0; });
    // The inner ones are left where they are, so that memory is walked in order.
    while (!batched.empty() &&
           llvm::product_of(pick(positions, ArrayRef(batched).drop_back())) >= k.parallelTasks())
      batched.pop_back();
    Dims others = otherDims(std::ssize(positions), batched);
    int64_t entries = llvm::product_of(pick(positions, batched));
    bool isOneRow = block[llvm::find(blockDims, op.getDims()[0]) - blockDims.begin()] == 1;
    bool isCostly = llvm::product_of(block) >= 2 * lanes ||
                    bytesOf(op.getResultTypes()[0]) > k.cpu().l3Bytes / 2;
    if (entries == 1 && isOneRow && isCostly)
      owners = std::min({k.parallelTasks(), k.cpu().threads, table[op.getDims()[0]]});
    Dims order(batched);
    order.append(others);
    auto positionAt = [&](const IndexExpr &entry, const IndexExpr &other) {
      Coordinates joined = simd::unflatten(entry, pick(positions, batched));
      joined.append(simd::unflatten(other, pick(positions, others)));
      return Coordinates(ArrayRef<IndexExpr>(pick(joined, invertPermutation(order))));
    };
    int64_t count = llvm::product_of(pick(positions, others));
    k.forUnits(entries * owners, [&](const IndexExpr &unit) {
      if (owners > 1)
        return writeOwnBlocks(unit, count, [&](const IndexExpr &i) { return positionAt(0, i); });
      k.space.loop(count, [&](const IndexExpr &i) { writeBlock(positionAt(unit, i)); });
    });
  }

private:
  /// Lists the owner's positions first, since a branch on each would be mispredicted half the time.
  void writeOwnBlocks(const IndexExpr &owner, int64_t count,
                      function_ref<Coordinates(const IndexExpr &)> positionAt) {
    simd::Writer &w = k.w;
    int64_t dim = op.getDims()[0], share = llvm::divideCeilSigned(table[dim], owners);
    Memory list = k.scratch(w.getI64Type(), kSifted);
    auto slot = [&](Lanes i) { return k.space.variable(i, 0, kSifted - 1); };
    w.loop(w.i64(0), w.i64(count), kSifted, [&](Lanes first) {
      auto sift = [&](Lanes i, ArrayRef<Lanes> listed) -> LanesList {
        IndexExpr start = k.emitter.position(
            op.getIndices()[0], {positionAt(k.space.variable(i, 0, count - 1))}, -1, table[dim]);
        simd::store(k.space, list, slot(listed[0]), i);
        return {listed[0] +
                convert(k.space.within(start - owner * share, 0, share), w.getI64Type(), true)};
      };
      Lanes listed = w.loop(first, simd::min(first + kSifted, w.i64(count)), 1, w.i64(0), sift)[0];
      w.loop(w.i64(0), listed, 1, [&](Lanes i) {
        writeBlock(positionAt(k.space.variable(simd::load(k.space, list, slot(i)), 0, count - 1)));
      });
    });
  }

  void writeBlock(const Coordinates &position) {
    Coordinates start(table.size());
    for (auto [dim, at] : llvm::zip_equal(op.getBatch(), position))
      if (dim >= 0)
        start[dim] = at;
    for (auto [dim, indices] : llvm::zip_equal(op.getDims(), op.getIndices())) {
      int64_t size = block[llvm::find(blockDims, dim) - blockDims.begin()];
      start[dim] = k.emitter.position(indices, {position}, -size, table[dim]);
    }

    // Vectors run along the last dimension of the block, unless an index may shift it out of
    // bounds.
    int64_t run = llvm::is_contained(op.getDims(), blockDims.back()) ? 1 : block.back();
    int64_t width = std::min(run, 4 * lanes), left = run % width;
    k.space.loop(llvm::product_of(block) / run, [&](const IndexExpr &row) {
      k.space.loop(run / width, [&](const IndexExpr &i) {
        update(position, start, row * run + i * width + k.space.lanes(width));
      });
      if (left > 0)
        update(position, start, row * run + (run - left) + k.space.lanes(left));
    });
  }

  void update(Coordinates source, Coordinates target, const IndexExpr &inBlock) {
    Coordinates offsets = simd::unflatten(inBlock, block);
    source.append(offsets);
    for (auto [dim, offset] : llvm::zip_equal(blockDims, offsets))
      target[dim] = target[dim] + offset;
    Lanes inside = k.w.boolean(true);
    for (int64_t dim : op.getDims())
      inside = inside & k.space.within(target[dim], 0, table[dim]);
    k.w.when(inside, [&] {
      LanesList arguments;
      for (Value result : op.getResults())
        arguments.push_back(stage.load(result, target));
      for (Value updates : op.getUpdates())
        arguments.push_back(k.emitter.element(updates, {source}));
      LanesList values = k.emitter.apply(op.getBody(), arguments);
      for (auto [result, value] : llvm::zip_equal(op.getResults(), values))
        stage.store(result, target, value);
    });
  }

  const Computation &stage;
  KernelBuilder &k;
  ScatterOp op;
  ArrayRef<int64_t> table, positions, block;
  Dims blockDims;
  int64_t lanes, owners = 1;
};

} // namespace

void vectorizeScatter(const Computation &stage, ScatterOp op) {
  if (countOf(op.getUpdates()[0]) > 0)
    ScatterWriter(stage, op).write();
}

} // namespace mlir::plait
