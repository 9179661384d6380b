// Ops that read or write at positions which are known only at run time.
#include "dialects/plait/formula.h"
#include "dialects/simd/memory.h"

namespace mlir::plait {
namespace {

using sharding::FactorKind;
using sharding::FactorMap;

bool checkIntegers(const ShapeRule &rule, ValueRange indices) {
  return llvm::all_of(indices, [&](Value index) {
    return rule.require(elementOf(index).isInteger(), "an index must be an integer, not ",
                        elementOf(index));
  });
}

bool checkFits(const ShapeRule &rule, ArrayRef<int64_t> block, ArrayRef<int64_t> whole) {
  return rule.list("the block's sizes", block, std::ssize(whole), 0) &&
         rule.require(llvm::all_of_zip(block, whole, std::less_equal()), "a block of ",
                      describeShape(block), " does not fit in ", describeShape(whole));
}

bool checkBlock(const ShapeRule &rule, Value operand, ValueRange starts, ArrayRef<int64_t> sizes) {
  return rule.require(std::ssize(starts) == rankOf(operand), "expected ", rankOf(operand),
                      " starts, got ", starts.size()) &&
         llvm::all_of(
             starts,
             [&](Value start) { return rule.scalar("a start", start, elementOf(start)); }) &&
         checkIntegers(rule, starts) && checkFits(rule, sizes, shapeOf(operand));
}

/// What gather and scatter share. `sizes` is the shape of a block.
bool checkIndexing(const ShapeRule &rule, Value operand, ValueRange indices, ArrayRef<int64_t> dims,
                   ArrayRef<int64_t> batch, ArrayRef<int64_t> sizes) {
  if (!rule.sameShapes("indices", indices) || !checkIntegers(rule, indices) ||
      !rule.list("dims", dims, std::ssize(indices)) ||
      !rule.list("batch", batch, rankOf(indices[0]), -1))
    return false;
  Dims used(dims);
  llvm::copy_if(batch, std::back_inserter(used), [](int64_t dim) { return dim >= 0; });
  if (!rule.dims("dims and batch", used, rankOf(operand)))
    return false;
  for (auto [i, dim, size] : llvm::enumerate(batch, shapeOf(indices[0])))
    if (dim >= 0 && shapeOf(operand)[dim] != size)
      return rule.require(false, "batch sizes differ: operand dim ", dim, " is ",
                          shapeOf(operand)[dim], ", index dim ", i, " is ", size);
  return checkFits(rule, sizes, pick(shapeOf(operand), otherDims(rankOf(operand), batch)));
}

/// `tables` are the tensors that are indexed, and `blocks` those with a block for each index.
void tieIndexing(FactorMap &map, ArrayRef<FactorMap::Tensor *> tables, ArrayRef<int64_t> tableShape,
                 MutableArrayRef<FactorMap::Tensor> indices,
                 MutableArrayRef<FactorMap::Tensor> blocks, ArrayRef<int64_t> blocksShape,
                 ArrayRef<int64_t> batch, bool reads) {
  FactorKind indexed = reads ? FactorKind::Reduction : FactorKind::Crossing;
  FactorKind unbatched = reads ? FactorKind::Parallel : FactorKind::Reduction;
  Dims tableDims(batch);
  tableDims.append(otherDims(std::ssize(tableShape), batch));
  for (auto [i, dim, size] : llvm::enumerate(tableDims, blocksShape)) {
    SmallVector<FactorMap::Dim *> inTables, others;
    for (FactorMap::Tensor *table : tables)
      if (dim >= 0)
        inTables.push_back(&(*table)[dim]);
    for (FactorMap::Tensor &tensor : llvm::concat<FactorMap::Tensor>(indices, blocks))
      if (i < tensor.size())
        others.push_back(&tensor[i]);
    if (dim >= 0 && tableShape[dim] != size) {
      map.tie(inTables, tableShape[dim], indexed);
      continue;
    }
    others.append(inTables);
    map.tie(others, size, dim < 0 ? unbatched : FactorKind::Parallel);
  }
}

/// No hardware can guess which rows of a large table come next. So each vector of a row prefetches
/// its like in the row of an index that lies a little further on in memory.
class RowPrefetcher : public ReadVisitor {
public:
  RowPrefetcher(ElementEmitter &emitter, int64_t rowBytes)
      : emitter(emitter), ahead(std::clamp<int64_t>(kBytesAhead / rowBytes, 2, 24)) {}

  IndexExpr position(Value indices, const Index &at, int64_t least, int64_t greatest) override {
    std::optional<simd::Address> address = locate(emitter.space, indices, at.coordinates);
    isKnown = address && at.width() == 1;
    if (!address)
      return least;
    address->position =
        simd::min(address->position + ahead, emitter.w.i64(address->memory.size - 1));
    return emitter.space.variable(convert(simd::loadAt(*address), emitter.w.getI64Type()), least,
                                  greatest);
  }

  void read(Value table, const Index &at) override {
    std::optional<simd::Address> address = locate(emitter.space, table, at.coordinates);
    int64_t bytes = at.width() * elementBytes(elementOf(table));
    for (int64_t skip = 0; isKnown && address && skip < bytes; skip += simd::kCacheLine)
      simd::prefetch(*address, emitter.w.i64(skip), /*isFar=*/false);
  }

private:
  static constexpr int64_t kBytesAhead = 6144;

  ElementEmitter &emitter;
  int64_t ahead;
  bool isKnown = false;
};

} // namespace

LogicalResult DynamicSliceOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                               Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "dynamic_slice");
  if (!rule.tensors(op.getOperands()) ||
      !checkBlock(rule, op.getOperand(), op.getStarts(), op.getSizes()))
    return failure();
  results.push_back(typeOf(op.getOperand()).clone(op.getSizes()));
  return success();
}

OpFoldResult DynamicSliceOp::fold(FoldAdaptor) {
  return getOperand().getType() == getType() ? getOperand() : Value();
}

FactorMap DynamicSliceOp::getFactors() {
  FactorMap map(*this);
  for (auto [dim, size] : llvm::enumerate(shapeOf(getOperand()))) {
    if (getSizes()[dim] == size)
      map.tieAll(dim, size);
    else
      map.tie(&map.operands[0][dim], size, FactorKind::Reduction);
  }
  return map;
}

void DynamicSliceOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates source;
  for (auto [at, start, size, whole] :
       llvm::zip_equal(index.coordinates, getStarts(), getSizes(), shapeOf(getOperand())))
    source.push_back(at + visitor.position(start, {}, 0, whole - size));
  visitor.read(getOperand(), index.with(source));
}

LogicalResult DynamicUpdateOp::verify() {
  ShapeRule rule(*this);
  return success(rule.require(elementOf(getUpdate()) == elementOf(getOperand()), "cannot put ",
                              elementOf(getUpdate()), " into ", getType()) &&
                 checkBlock(rule, getOperand(), getStarts(), shapeOf(getUpdate())));
}

OpFoldResult DynamicUpdateOp::fold(FoldAdaptor) {
  if (getUpdate().getType() == getType())
    return getUpdate();
  return countOf(getUpdate()) == 0 ? getOperand() : Value();
}

FactorMap DynamicUpdateOp::getFactors() {
  FactorMap map(*this);
  for (auto [dim, size] : llvm::enumerate(getType().getShape())) {
    if (shapeOf(getUpdate())[dim] == size)
      map.tieAll(dim, size);
    else if (matchSplat(getStarts()[dim])) // Then it is known which devices need which part.
      map.tieAll(dim, size, FactorKind::Crossing);
    else
      map.tie({&map.operands[0][dim], &map.results[0][dim]}, size, FactorKind::Crossing);
  }
  return map;
}

Elements DynamicUpdateOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Lanes inside = emitter.w.boolean(true);
  Coordinates source;
  for (auto [at, start, size, whole] : llvm::zip_equal(
           index.coordinates, getStarts(), shapeOf(getUpdate()), getType().getShape())) {
    source.push_back(at - emitter.position(start, {}, 0, whole - size));
    if (size != whole)
      inside = inside & emitter.space.within(source.back(), 0, size);
  }
  Lanes update = emitter.element(getUpdate(), index.with(source).where(inside));
  return select(inside, update, emitter.element(getOperand(), index));
}

void DynamicUpdateOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates source;
  for (auto [at, start, size, whole] : llvm::zip_equal(
           index.coordinates, getStarts(), shapeOf(getUpdate()), getType().getShape())) {
    source.push_back(at - visitor.position(start, {}, 0, whole - size));
    if (size != whole)
      visitor.test(source.back());
  }
  visitor.read(getUpdate(), index.with(source));
  visitor.read(getOperand(), index);
}

LogicalResult GatherOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                         Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "gather");
  if (!rule.tensors(op.getOperands()) || !checkIndexing(rule, op.getOperand(), op.getIndices(),
                                                        op.getDims(), op.getBatch(), op.getSizes()))
    return failure();
  Dims shape(shapeOf(op.getIndices()[0]));
  llvm::append_range(shape, op.getSizes());
  results.push_back(typeOf(op.getOperand()).clone(shape));
  return success();
}

// An index is loaded, clamped and scaled.
double GatherOp::countInstructions() { return 4; }

Dims GatherOp::getBlockDims() { return otherDims(rankOf(getOperand()), getBatch()); }

// A block that spans a whole dimension starts at 0 there, whatever its index says.
FactorMap GatherOp::getFactors() {
  FactorMap map(*this);
  tieIndexing(map, map.operands.data(), shapeOf(getOperand()),
              MutableArrayRef(map.operands).drop_front(), map.results, getType().getShape(),
              getBatch(), /*reads=*/true);
  return map;
}

Elements GatherOp::emitElements(ElementEmitter &emitter, const Index &index) {
  int64_t rowBytes = llvm::product_of(getSizes()) * elementBytes(elementOf(*this));
  if (bytesOf(getOperand().getType()) > 2 * emitter.w.cpu().l2Bytes && getIndices().size() == 1 &&
      2 * rowBytes >= simd::kCacheLine && !index.valid) {
    RowPrefetcher prefetcher(emitter, rowBytes);
    visitReads(prefetcher, index);
  }
  return emitWhatIsRead(*this, emitter, index);
}

void GatherOp::visitReads(ReadVisitor &visitor, const Index &index) {
  ArrayRef<IndexExpr> at = index.coordinates;
  Index ofIndices = index.with(Coordinates(at.take_front(getBatch().size())));
  Coordinates source(rankOf(getOperand()));
  Dims slack(shapeOf(getOperand()));
  for (auto [dim, position] : llvm::zip(getBatch(), at))
    if (dim >= 0)
      source[dim] = position;
  Dims blockDims = getBlockDims();
  for (auto [dim, size, offset] :
       llvm::zip_equal(blockDims, getSizes(), at.take_back(blockDims.size()))) {
    source[dim] = offset;
    slack[dim] -= size;
  }
  for (auto [dim, indices] : llvm::zip_equal(getDims(), getIndices()))
    source[dim] = source[dim] + visitor.position(indices, ofIndices, 0, slack[dim]);
  visitor.read(getOperand(), index.with(source));
}

LogicalResult ScatterOp::verify() {
  ShapeRule rule(*this);
  if (!rule.sameShapes("inputs", getInputs()) || !rule.sameShapes("updates", getUpdates()) ||
      !rule.require(llvm::equal(getInputs().getTypes(), getResultTypes()),
                    "the results must have the inputs' types"))
    return failure();
  if (!llvm::equal(llvm::map_range(getInputs(), elementOf),
                   llvm::map_range(getUpdates(), elementOf)))
    return rule.error("each input needs updates of its own element type");
  ArrayRef<int64_t> updates = shapeOf(getUpdates()[0]);
  size_t batchRank = std::min(getBatch().size(), updates.size());
  if (!checkIndexing(rule, getInputs()[0], getIndices(), getDims(), getBatch(),
                     updates.drop_front(batchRank)))
    return failure();
  if (updates.take_front(batchRank) != shapeOf(getIndices()[0]))
    return rule.error("the updates' shape, ", describeShape(updates),
                      ", must begin with the indices', ", describeShape(shapeOf(getIndices()[0])));
  return verifyScalarBody(*this, getInputs());
}

Dims ScatterOp::getBlockDims() { return otherDims(rankOf(getInputs()[0]), getBatch()); }

FactorMap ScatterOp::getFactors() {
  FactorMap map(*this);
  MutableArrayRef<FactorMap::Tensor> operands = map.operands;
  size_t count = getInputs().size();
  SmallVector<FactorMap::Tensor *> tables;
  for (size_t i : llvm::seq(count))
    tables.append({&operands[i], &map.results[i]});
  // Starts are not clamped, so even a block that spans an indexed dimension moves along it.
  Dims blocksShape(shapeOf(getUpdates()[0]));
  for (auto [i, dim] : llvm::enumerate(getBlockDims()))
    if (llvm::is_contained(getDims(), dim))
      blocksShape[getBatch().size() + i] = -1;
  tieIndexing(map, tables, shapeOf(getInputs()[0]), operands.slice(count, getIndices().size()),
              operands.take_back(count), blocksShape, getBatch(), /*reads=*/false);
  return map;
}

} // namespace mlir::plait
