// Ops that read or write at positions that are known at run time.
#include "dialects/decompose/expression.h"
#include "passes/import/importer.h"
#include "passes/import/scalar_body.h"

namespace mlir::plait::importer {

using namespace decompose;

namespace {

void requireBlockFits(SourceOp &op, ArrayRef<int64_t> block, ArrayRef<int64_t> whole) {
  if (!llvm::all_of_zip(block, whole, std::less_equal()))
    op.require(false, "a block of ", describeShape(block), " does not fit in ",
               describeShape(whole));
}

/// The operands from `first` on, which are an integer scalar for each dimension of the first.
SmallVector<Value> readStarts(SourceOp &op, size_t first) {
  if (!op.require(op.operands.size() >= first, "there are too few operands"))
    return {};
  ArrayRef<Tensor> starts = ArrayRef(op.operands).drop_front(first);
  op.require(std::ssize(starts) == op[0].rank(), "expected ", op[0].rank(), " start indices, got ",
             starts.size());
  for (Tensor start : starts) {
    op.requireKind("a start index", start.element(), kInt);
    op.requireShape("a start index", start.shape(), {});
  }
  return partsOf(starts);
}

Tensors importDynamicSlice(SourceOp &op) {
  SmallVector<Value> starts = readStarts(op, 1);
  if (!op.ok())
    return {};
  Dims sizes = op.list("slice_sizes", op[0].rank(), 0);
  requireBlockFits(op, sizes, op[0].shape());
  if (!op.ok())
    return {};
  return {op[0].map([&](Value x) { return DynamicSliceOp::create(op.b, x, starts, sizes); })};
}

Tensors importDynamicUpdate(SourceOp &op) {
  SmallVector<Value> starts = readStarts(op, 2);
  if (!op.ok())
    return {};
  requireBlockFits(op, op[1].shape(), op[0].shape());
  if (!op.requireType("the update", op[1], op[0].type().clone(op[1].shape())))
    return {};
  return {op[0].zip(op[1], [&](Value x, Value update) {
    return DynamicUpdateOp::create(op.b, x, update, starts);
  })};
}

/// What gather and scatter call the same things.
struct IndexingNames {
  StringRef numbers, windowDims, droppedDims, tableBatch, indicesBatch, indexMap;
};
constexpr IndexingNames kGather = {"dimension_numbers",           "offset_dims",
                                   "collapsed_slice_dims",        "operand_batching_dims",
                                   "start_indices_batching_dims", "start_index_map"};
constexpr IndexingNames kScatter = {
    "scatter_dimension_numbers",     "update_window_dims",
    "inserted_window_dims",          "input_batching_dims",
    "scatter_indices_batching_dims", "scatter_dims_to_operand_dims"};

/// How blocks (a gather's result, a scatter's updates) relate to a table and its indices.
struct Indexing {
  Indexing(SourceOp &op, const IndexingNames &names, Tensor table, Tensor indices,
           int64_t blocksRank)
      : op(op), indices(indices.re), tableShape(table.shape()) {
    op.unpack(names.numbers);
    op.requireKind("the indices", indices.element(), kInt);
    windowDims = op.dims(names.windowDims, blocksRank);
    dropped = op.dims(names.droppedDims, table.rank());
    tableBatch = op.dims(names.tableBatch, table.rank());
    dims = op.dims(names.indexMap, table.rank());
    vectorDim = op.integer("index_vector_dim", 0, 0);
    op.require(vectorDim <= indices.rank(), "index_vector_dim is ", vectorDim,
               ", but the indices have rank ", indices.rank());
    op.require(llvm::is_sorted(windowDims), names.windowDims, " must be in increasing order");
    op.requireDims(names.tableBatch, concat(tableBatch, dropped), table.rank());
    op.requireDims(names.tableBatch, concat(tableBatch, dims), table.rank());
    if (!op.ok())
      return;
    int64_t vectorSize = vectorDim < indices.rank() ? indices.shape()[vectorDim] : 1;
    op.require(std::ssize(dims) == vectorSize, names.indexMap, " has ", dims.size(),
               " entries, but an index vector has ", vectorSize);
    positions = pick(indices.shape(), otherDims(indices.rank(), vectorDim));
    kept = otherDims(table.rank(), dropped, tableBatch);
    op.require(windowDims.size() == kept.size(), names.windowDims, " has ", windowDims.size(),
               " entries, but a block keeps ", kept.size(), " dimensions");
    op.require(blocksRank == std::ssize(positions) + std::ssize(kept), "the blocks have rank ",
               blocksRank, ", but the indices and ", names.windowDims, " give ",
               positions.size() + kept.size());
    order = concat(otherDims(blocksRank, windowDims), windowDims);
    readBatch(names);
  }

  void readBatch(const IndexingNames &names) {
    Dims indicesBatch = op.list(names.indicesBatch, std::ssize(tableBatch), 0);
    op.requireDims(names.indicesBatch, indicesBatch, rankOf(indices));
    if (!op.require(!llvm::is_contained(indicesBatch, vectorDim), names.indicesBatch,
                    " cannot hold index_vector_dim"))
      return;
    batch.assign(positions.size(), -1);
    for (auto [tableDim, dim] : llvm::zip_equal(tableBatch, indicesBatch)) {
      op.require(tableShape[tableDim] == shapeOf(indices)[dim], "batch sizes differ: operand dim ",
                 tableDim, " is ", tableShape[tableDim], ", indices dim ", dim, " is ",
                 shapeOf(indices)[dim]);
      batch[dim > vectorDim ? dim - 1 : dim] = tableDim;
    }
  }

  /// A tensor for each entry of the index vectors. The plait ops need at least one, so without
  /// any, the table gets a last dimension of size 1, which is indexed by zeros.
  SmallVector<Value> splitIndices() {
    if (dims.empty()) {
      dims.push_back(std::ssize(tableShape));
      tableShape.push_back(1);
      return {op.b.integer(op.b.getI32Type(), 0, positions)};
    }
    if (vectorDim == rankOf(indices))
      return {indices};
    return llvm::map_to_vector(llvm::seq(std::ssize(dims)),
                               [&](int64_t i) { return takeAt(op.b, indices, vectorDim, i); });
  }

  /// The shape of a block as the plait ops see it, given the sizes of the kept dimensions.
  Dims getBlockShape(ArrayRef<int64_t> window) const {
    Dims sizes(tableShape.size(), 1);
    for (auto [dim, size] : llvm::zip_equal(kept, window))
      sizes[dim] = size;
    return pick(sizes, otherDims(std::ssize(sizes), tableBatch));
  }

  /// Moves each window that is partly out of bounds wholly out of them. `starts` are the indices,
  /// as splitIndices gives them.
  void dropPartialWindows(MutableArrayRef<Value> starts, ArrayRef<int64_t> window) const {
    for (auto [dim, size] : llvm::zip_equal(kept, window)) {
      const int64_t *indexed = llvm::find(dims, dim);
      if (size == 1 || indexed == dims.end())
        continue;
      Value &start = starts[indexed - dims.begin()];
      Expr wide = Expr(op.b, start).to(op.b.getI64Type());
      start = select((wide >= 0) & (wide <= tableShape[dim] - size), wide, tableShape[dim]);
    }
  }

  SourceOp &op;
  Value indices;
  Dims tableShape, windowDims, dropped, tableBatch;
  int64_t vectorDim;
  /// The table's dimensions that the blocks have too.
  Dims kept;
  /// The shape of the indices without their vectors, and the attributes of the plait ops.
  Dims positions, dims, batch;
  /// Transposes the blocks into positions followed by the window.
  Dims order;
};

Tensors importGather(SourceOp &op) {
  Indexing indexing(op, kGather, op[0], op[1], op.result().getRank());
  Dims sizes = op.list("slice_sizes", op[0].rank(), 0);
  requireBlockFits(op, sizes, op[0].shape());
  for (int64_t dim : concat(indexing.dropped, indexing.tableBatch))
    op.require(sizes[dim] <= 1, "dim ", dim, " is dropped, but its slice size is ", sizes[dim]);
  if (!op.ok())
    return {};
  Dims window = pick(sizes, indexing.kept), shape = concat(indexing.positions, window);
  Dims restore = invertPermutation(indexing.order);
  if (!op.requireResultShape(pick(shape, restore)))
    return {};
  if (countOf(op[0].re) == 0)
    return {zeros(op.b, op[0].type().clone(op.result().getShape()))};
  SmallVector<Value> indices = indexing.splitIndices();
  return {op[0].map([&](Value x) {
    Value blocks = GatherOp::create(op.b, op.b.reshape(x, indexing.tableShape), indices,
                                    indexing.dims, indexing.batch, indexing.getBlockShape(window));
    return op.b.transpose(op.b.reshape(blocks, shape), restore);
  })};
}

Tensors importDynamicGather(SourceOp &op) {
  op.takeConstantOperand("slice_sizes");
  return importGather(op);
}

Tensors importScatter(SourceOp &op) {
  size_t count = op.results.size();
  if (!op.require(op.operands.size() == 2 * count + 1, "there are ", op.operands.size(),
                  " operands for ", count, " results; expected inputs, indices and updates"))
    return {};
  Tensors inputs(ArrayRef(op.operands).take_front(count));
  Tensors updates(ArrayRef(op.operands).take_back(count));
  if (!op.requireSameShapes("inputs", inputs) || !op.requireSameShapes("updates", updates))
    return {};
  for (auto [input, update] : llvm::zip_equal(inputs, updates))
    op.requireType("an update", update, input.type().clone(update.shape()));
  Indexing indexing(op, kScatter, inputs[0], op[count], updates[0].rank());
  if (!op.ok())
    return {};
  Dims window = pick(updates[0].shape(), indexing.windowDims), shape(inputs[0].shape());
  requireBlockFits(op, window, pick(shape, indexing.kept));
  op.requireShape("the updates", updates[0].shape(),
                  pick(concat(indexing.positions, window), invertPermutation(indexing.order)));
  inputs = promoteFor(op, op.region(), inputs);
  updates = promoteFor(op, op.region(), updates);
  ScalarBody body(op, op.region(), "the body", ScalarBody::Form::kCombiner, inputs);
  if (!op.ok() || countOf(inputs[0].re) == 0 || countOf(updates[0].re) == 0)
    return inputs;

  SmallVector<Value> indices = indexing.splitIndices();
  if (op.importer.followsXla)
    indexing.dropPartialWindows(indices, window);
  for (auto [input, update] : llvm::zip_equal(inputs, updates)) {
    input = reshape(op.b, input, indexing.tableShape);
    update = reshape(op.b, transpose(op.b, update, indexing.order),
                     concat(indexing.positions, indexing.getBlockShape(window)));
  }
  auto scatter = ScatterOp::create(op.b, partTypesOf(typesOf(inputs)), partsOf(inputs), indices,
                                   partsOf(updates), indexing.dims, indexing.batch);
  body.moveInto(scatter);
  return llvm::map_to_vector<2>(fromParts(scatter.getResults(), typesOf(inputs)),
                                [&](Tensor x) { return reshape(op.b, x, shape); });
}

Tensors importIndexSelect(SourceOp &op) {
  Tensor table = op[0], index = op[1];
  int64_t dim = op.integer("dim", -table.rank()),
          batchRank = op.integer("batch_dims", -index.rank());
  dim += dim < 0 ? table.rank() : 0;
  batchRank += batchRank < 0 ? index.rank() : 0;
  op.requireKind("the indices", index.element(), kInt);
  op.requireDims("dim", dim, table.rank());
  if (!op.require(batchRank <= std::min(dim, index.rank()), "batch_dims is ", batchRank,
                  ", beyond dim or the rank of the indices"))
    return {};
  op.requireShape("the indices' batch", index.shape().take_front(batchRank),
                  table.shape().take_front(batchRank));
  if (!op.requireResultShape(concat(table.shape().take_front(dim),
                                    index.shape().drop_front(batchRank),
                                    table.shape().drop_front(dim + 1))))
    return {};
  if (countOf(table.re) == 0)
    return {zeros(op.b, table.type().clone(op.result().getShape()))};
  Dims batch(index.rank(), -1), sizes(table.shape().drop_front(batchRank));
  std::iota(batch.begin(), batch.begin() + batchRank, 0);
  sizes[dim - batchRank] = 1;
  // The gather gives [batch, positions, before dim, dim, after dim].
  Dims order = llvm::to_vector(llvm::seq(index.rank() + std::ssize(sizes)));
  std::rotate(order.begin() + batchRank, order.begin() + index.rank(),
              order.begin() + index.rank() + dim - batchRank);
  return {table.map([&](Value x) {
    Value blocks = GatherOp::create(op.b, x, index.re, Dims{dim}, batch, sizes);
    return op.b.reshape(op.b.transpose(blocks, order), op.result().getShape());
  })};
}

} // namespace

void addIndexingRules(Rules &rules) {
  rules["stablehlo.dynamic_gather"] = {importDynamicGather, 3};
  rules["stablehlo.dynamic_slice"] = {importDynamicSlice};
  rules["stablehlo.dynamic_update_slice"] = {importDynamicUpdate};
  rules["stablehlo.gather"] = {importGather, 2};
  rules["stablehlo.scatter"] = {importScatter, kAnyCount, kAnyCount, 1};
  rules["stablehlo.torch_index_select"] = {importIndexSelect, 2};
}

} // namespace mlir::plait::importer
