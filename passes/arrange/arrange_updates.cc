// Rewrites what surrounds an update, so that the tensor can stay where it is and only the updated
// elements are touched. The spellings here are what vmap and differentiation make of an update.
#include "passes/arrange/rewrites.h"
#include "passes/fuse/overwrites.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_ARRANGEUPDATES
#include "passes/passes.h.inc"

namespace {

/// The op that makes `value`, if that is in `block` and has no other use.
Operation *soleProducer(Value value, Block *block) {
  Operation *op = value.getDefiningOp();
  return op && op->hasOneUse() && op->getNumResults() == 1 && op->getBlock() == block ? op
                                                                                      : nullptr;
}

ArrayRef<int64_t> blockOf(ScatterOp op) {
  return shapeOf(op.getUpdates()[0]).drop_front(op.getBatch().size());
}

/// `index`, in a type that also holds `size`.
Value widenIndex(GraphBuilder &b, Value index, int64_t size) {
  int64_t bits = elementOf(index).getIntOrFloatBitWidth();
  return llvm::isIntN(bits, size) ? index : b.convert(index, b.getI64Type());
}

bool variesAlong(Value x, int64_t dim) {
  auto broadcast = x.getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return true;
  const int64_t *source = llvm::find(broadcast.getDims(), dim);
  return source != broadcast.getDims().end() &&
         shapeOf(broadcast.getOperand())[source - broadcast.getDims().begin()] > 1;
}

/// A scatter's blocks are kept or dropped whole.
bool canMask(Operation *update, Value mask) {
  auto scatter = dyn_cast<ScatterOp>(update);
  return !scatter ||
         llvm::all_of_zip(scatter.getBlockDims(), blockOf(scatter), [&](int64_t dim, int64_t size) {
           return size == 1 || !variesAlong(mask, dim);
         });
}

/// Applies `update` to `target`, wherever `mask` holds.
Value applyMasked(GraphBuilder &b, Operation *update, Value target, Value mask) {
  Operation *masked = b.clone(*update);
  masked->setOperand(0, target);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(masked);
  if (auto op = dyn_cast<DynamicUpdateOp>(masked)) {
    auto blockIn = [&](Value x) {
      return DynamicSliceOp::create(b, x, op.getStarts(), shapeOf(op.getUpdate()));
    };
    Value chosen = blockIn(mask);
    op.getUpdateMutable().set(b.select(chosen, op.getUpdate(), blockIn(target)));
    return op;
  }
  auto op = cast<ScatterOp>(masked);
  int64_t size = shapeOf(target)[op.getDims()[0]];
  Value index = widenIndex(b, op.getIndices()[0], size);
  Value isKept = GatherOp::create(b, mask, op.getIndices(), op.getDims(), op.getBatch(),
                                  Dims(blockOf(op).size(), 1));
  isKept = b.reshape(isKept, shapeOf(index));
  op.getIndicesMutable()[0].set(b.select(isKept, index, b.integerLike(index, size)));
  return op.getResult(0);
}

/// select(c, update(x), x), with any number of updates on either side.
Value maskUpdates(SelectOp op) {
  Value bases[] = {op.getOnTrue(), op.getOnFalse()};
  SmallVector<Operation *> chains[2];
  for (auto [base, chain] : llvm::zip_equal(bases, chains))
    for (Operation *update; (update = soleProducer(base, op->getBlock())) &&
                            update->hasTrait<Update>() && canMask(update, op.getCondition());
         base = update->getOperand(0))
      chain.push_back(update);
  if (bases[0] != bases[1])
    return {};
  GraphBuilder b(op);
  Value result = bases[0],
        masks[] = {op.getCondition(), b.unary(UnaryKind::Not, op.getCondition())};
  for (auto [mask, chain] : llvm::zip_equal(masks, chains))
    for (Operation *update : llvm::reverse(chain))
      result = applyMasked(b, update, result, mask);
  return result;
}

bool isZero(Value x) {
  TypedAttr element = matchSplat(x);
  auto real = dyn_cast_or_null<FloatAttr>(element);
  return real ? real.getValue().isZero()
              : element && cast<IntegerAttr>(element).getValue().isZero();
}

/// Whether `x` is a sum of blocks, each put into zeros. If so, lists the ops that put them there.
bool collectBlocks(Value x, Block *block, SmallVectorImpl<Operation *> &found) {
  Operation *op = soleProducer(x, block);
  if (isZero(x) || !op)
    return isZero(x);
  if (auto sum = dyn_cast<BinaryOp>(op))
    return sum.getKind() == BinaryKind::Add && collectBlocks(sum.getRhs(), block, found) &&
           collectBlocks(sum.getLhs(), block, found);
  found.push_back(op);
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return matchCombiner(scatter.getBody()) == BinaryKind::Add && !isNarrowFloat(elementOf(x)) &&
           collectBlocks(op->getOperand(0), block, found);
  if (auto pad = dyn_cast<PadOp>(op))
    return isZero(pad.getFill()) && 4 * countOf(pad.getOperand()) <= countOf(x) &&
           llvm::all_of(pad.getInterior(), [](int64_t n) { return n == 0; }) &&
           llvm::all_of(llvm::concat<const int64_t>(pad.getLow(), pad.getHigh()),
                        [](int64_t n) { return n >= 0; });
  return isa<DynamicUpdateOp>(op) && isZero(op->getOperand(0));
}

Value addBlock(GraphBuilder &b, Value total, Operation *op) {
  if (isa<ScatterOp>(op)) {
    Operation *scatter = b.clone(*op);
    scatter->setOperand(0, total);
    return scatter->getResult(0);
  }
  auto pad = dyn_cast<PadOp>(op);
  Value block = op->getOperand(pad ? 0 : 1);
  SmallVector<Value> starts(op->getOperands().drop_front(2));
  if (pad)
    for (int64_t start : pad.getLow())
      starts.push_back(b.integer(b.getI64Type(), start));
  Value old = DynamicSliceOp::create(b, total, starts, shapeOf(block));
  return DynamicUpdateOp::create(b, total, b.add(old, block), starts);
}

bool isCarried(Value x) {
  while (x.getDefiningOp() && x.getDefiningOp()->hasTrait<Update>())
    x = x.getDefiningOp()->getOperand(cast<OpResult>(x).getResultNumber());
  return isa<BlockArgument>(x) && isa<WhileOp>(x.getParentBlock()->getParentOp());
}

/// total + update(zeros), where the total is in memory already, or the zeros would have to be.
Value accumulateInPlace(BinaryOp op) {
  if (op.getKind() != BinaryKind::Add)
    return {};
  for (auto [total, term] :
       {std::pair<Value, Value>(op.getLhs(), op.getRhs()), {op.getRhs(), op.getLhs()}}) {
    SmallVector<Operation *> blocks;
    bool isInMemory = isCarried(total);
    if ((!isInMemory && !term.getDefiningOp<ScatterOp>()) ||
        !collectBlocks(term, op->getBlock(), blocks) || blocks.empty())
      continue;
    GraphBuilder b(op);
    for (Operation *block : llvm::reverse(blocks))
      total = addBlock(b, total, block);
    return total;
  }
  return {};
}

/// A scatter into a constant that has one index for each entry of its batch, as in a one-hot
/// encoding. As a comparison, it need not be stored.
Value compareWithIndices(ScatterOp op) {
  Value table = op.getInputs()[0], updates = op.getUpdates()[0];
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  bool overwrites = op.getBody().front().back().getOperand(0) == op.getBody().getArgument(1);
  ArrayRef<int64_t> shape = shapeOf(table), positions = shapeOf(op.getIndices()[0]);
  auto isBatch = [](int64_t dim, int64_t size) { return dim >= 0 || size == 1; };
  auto isWholeOrOne = [&](int64_t dim, int64_t size) {
    return size == (llvm::is_contained(op.getDims(), dim) ? 1 : shape[dim]);
  };
  if (op.getNumResults() > 1 || !matchSplat(table) || (!combiner && !overwrites) ||
      !llvm::all_of_zip(op.getBatch(), positions, isBatch) ||
      !llvm::all_of_zip(op.getBlockDims(), blockOf(op), isWholeOrOne))
    return {};
  GraphBuilder b(op);
  Dims batch = llvm::filter_to_vector<6>(op.getBatch(), [](int64_t dim) { return dim >= 0; });
  Value isHit;
  for (auto [dim, narrow] : llvm::zip_equal(op.getDims(), op.getIndices())) {
    Value index = b.reshape(widenIndex(b, narrow, shape[dim]), pick(shape, batch));
    Value places = b.iota(elementOf(index), shape, dim);
    Value isEqual = b.compare(Comparison::Eq, places, b.broadcast(index, shape, batch));
    isHit = isHit ? b.binary(BinaryKind::And, isHit, isEqual) : isEqual;
  }
  updates = b.broadcast(b.reshape(updates, concat(pick(shape, batch), blockOf(op))), shape,
                        concat(batch, op.getBlockDims()));
  return b.select(isHit, combiner ? b.binary(*combiner, table, updates) : updates, table);
}

/// Moves `reader`, and what it needs, ahead of `writer`, unless it needs that or much else.
void hoistAbove(Operation *reader, Operation *writer) {
  constexpr size_t kMaxMoved = 64;
  llvm::SetVector<Operation *> moved;
  moved.insert(reader);
  for (size_t i = 0; i < moved.size(); ++i) {
    if (moved[i] == writer || !isa<HasFormula>(moved[i]) || moved.size() > kMaxMoved)
      return;
    for (Value operand : moved[i]->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && source->getBlock() == writer->getBlock() && !source->isBeforeInBlock(writer))
        moved.insert(source);
  }
  SmallVector<Operation *> ops(moved.takeVector());
  llvm::sort(ops, [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
  for (Operation *op : ops)
    op->moveBefore(writer);
}

void arrangeUpdates(func::FuncOp function) {
  if (!function
           .walk([](Operation *op) {
             return op->hasTrait<Update>() || isa<WhileOp>(op) ? WalkResult::interrupt()
                                                               : WalkResult::advance();
           })
           .wasInterrupted())
    return;
  function.walk([](BinaryOp op) { replaceIfAny(op, accumulateInPlace(op)); });
  eraseDeadOps(function.front());
  function.walk([](SelectOp op) { replaceIfAny(op, maskUpdates(op)); });
  function.walk([](ScatterOp op) { replaceIfAny(op, compareWithIndices(op)); });
  eraseDeadOps(function.front());
  Overwrites overwrites(function);
  SmallVector<std::pair<Operation *, Operation *>> late;
  function.walk([&](Operation *op) {
    if (Operation *writer = overwrites.findRival(op); writer && writer->isBeforeInBlock(op))
      late.emplace_back(op, writer);
  });
  for (auto [reader, writer] : late)
    if (writer->isBeforeInBlock(reader))
      hoistAbove(reader, writer);
}

struct ArrangeUpdates : impl::ArrangeUpdatesBase<ArrangeUpdates> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        arrangeUpdates(function);
  }
};

} // namespace
} // namespace mlir::plait
