#include "passes/attention/score_space.h"

namespace mlir::plait::attention {
namespace {

/// Bounds the search, and the ops that a kernel's innermost loop gets.
constexpr int64_t kMaxVisits = 2000, kMaxMembers = 200;
/// A block of queries with more features than this would not stay in the cache.
constexpr int64_t kMaxFeatures = 512;
/// With fewer queries or keys, the scores are no larger than an operand, and blocks are too thin.
constexpr int64_t kLeastSide = 32;

Dims flatten(ArrayRef<Dims> groups) {
  Dims axes;
  for (const Dims &group : groups)
    axes.append(group);
  return axes;
}

Dims positionsIn(ArrayRef<int64_t> order, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector(
      axes, [&](int64_t axis) -> int64_t { return llvm::find(order, axis) - order.begin(); });
}

bool isRearrangement(Operation *op) { return isa<BroadcastOp, TransposeOp, ReshapeOp>(op); }

bool holdsScores(Value x) {
  return isa<FloatType>(elementOf(x)) && elementOf(x).getIntOrFloatBitWidth() >= 16;
}

} // namespace

bool hasAxis(const AxisMap &map, int64_t axis) { return llvm::is_contained(flatten(map), axis); }

std::optional<AxisMap> ScoreSpace::regroup(const AxisMap &axes, ArrayRef<int64_t> shape) const {
  Dims flat = flatten(axes);
  AxisMap groups;
  size_t next = 0;
  for (int64_t size : shape) {
    Dims &group = groups.emplace_back();
    while (sizeOf(group) < size && next < flat.size())
      group.push_back(flat[next++]);
    if (sizeOf(group) != size)
      return std::nullopt;
  }
  return groups;
}

std::optional<Mapped> ScoreSpace::operandOf(const Mapped &x, unsigned number) const {
  Operation *op = x.value.getDefiningOp();
  Mapped operand{op->getOperand(number), x.axes};
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    operand.axes = AxisMap(pick(x.axes, invertPermutation(transpose.getDims())));
  } else if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    operand.axes.clear();
    for (auto [size, dim] : llvm::zip_equal(shapeOf(operand.value), broadcast.getDims()))
      operand.axes.push_back(size == 1 ? Dims() : x.axes[dim]);
  } else if (isa<ReshapeOp>(op)) {
    std::optional<AxisMap> groups = regroup(x.axes, shapeOf(operand.value));
    if (!groups)
      return std::nullopt;
    operand.axes = *groups;
  }
  return operand;
}

Mapped ScoreSpace::skipViews(Mapped x) const {
  while (x.value.getDefiningOp() && isRearrangement(x.value.getDefiningOp())) {
    std::optional<Mapped> operand = operandOf(x, 0);
    if (!operand)
      break;
    x = *operand;
  }
  return x;
}

const ScoreProduct *ScoreSpace::productOf(Value value) const {
  auto found = products.find(value);
  return found == products.end() ? nullptr : &found->second;
}

Mapped ScoreSpace::sideOf(const ScoreProduct &product, int64_t axis) const {
  return skipViews((hasAxis(product.lhs.axes, axis) ? product.lhs : product.rhs).get());
}

bool ScoreSpace::isScoreOperand(const Mapped &x) const {
  return llvm::any_of(llvm::make_second_range(products), [&](const ScoreProduct &product) {
    return llvm::is_contained({sideOf(product, queryAxis).value, sideOf(product, keyAxis).value},
                              skipViews(x).value);
  });
}

void ScoreSpace::widenFor(Value x) {
  if (elementOf(x).isF64())
    element = elementOf(x);
}

void ScoreSpace::nameFeatures(Value x, ArrayRef<int64_t> dims, AxisMap &axes, Dims &features) {
  for (int64_t dim : dims) {
    if (shapeOf(x)[dim] == 1)
      continue;
    auto [entry, isNew] = featureAxes.try_emplace({features.size(), shapeOf(x)[dim]}, sizes.size());
    if (isNew)
      sizes.push_back(shapeOf(x)[dim]);
    features.push_back(entry->second);
    axes[dim] = {entry->second};
  }
}

bool ScoreSpace::addProduct(DotOp dot, const AxisMap &axes) {
  ScoreProduct product{{&dot.getLhsMutable(), AxisMap(rankOf(dot.getLhs()))},
                       {&dot.getRhsMutable(), AxisMap(rankOf(dot.getRhs()))}};
  const Dims *next = axes.begin();
  for (auto [left, right] : llvm::zip_equal(dot.getLhsBatch(), dot.getRhsBatch()))
    product.lhs.axes[left] = product.rhs.axes[right] = *next++;
  Dims rows, columns, same;
  for (int64_t dim : dot.getLhsFree())
    rows.append(product.lhs.axes[dim] = *next++);
  for (int64_t dim : dot.getRhsFree())
    columns.append(product.rhs.axes[dim] = *next++);
  nameFeatures(dot.getLhs(), dot.getLhsContracted(), product.lhs.axes, product.features);
  nameFeatures(dot.getRhs(), dot.getRhsContracted(), product.rhs.axes, same);
  if (!holdsScores(dot) || rows.empty() || columns.empty() || countOf(dot.getLhs()) == 0)
    return false;

  auto longest = [&](ArrayRef<int64_t> among) {
    return *llvm::max_element(among, [&](int64_t a, int64_t b) { return sizes[a] < sizes[b]; });
  };
  int64_t first = products.empty() ? longest(rows) : queryAxis,
          second = products.empty() ? longest(columns) : keyAxis;
  auto isAcross = [&](int64_t row, int64_t column) {
    return llvm::is_contained(rows, row) && llvm::is_contained(columns, column);
  };
  int64_t side = std::min(sizes[first], sizes[second]);
  if ((!isAcross(first, second) && !isAcross(second, first)) || side < kLeastSide ||
      sizeOf(product.features) > std::min(kMaxFeatures, 2 * side))
    return false;
  std::tie(queryAxis, keyAxis) = std::pair(first, second);
  widenFor(dot);
  products[dot] = product;
  return true;
}

bool ScoreSpace::addIfMember(const Mapped &x) {
  if (auto known = members.find(x.value); known != members.end()) {
    isConsistent &= known->second == x.axes;
    return true;
  }
  Operation *op = x.value.getDefiningOp();
  isConsistent &= ++visits < kMaxVisits;
  if (!isConsistent || !op || op->getBlock() != block || countOf(x.value) != scoreCount ||
      outsiders.contains(x.value))
    return false;
  bool isMember = false;
  if (auto dot = dyn_cast<DotOp>(op))
    isMember = addProduct(dot, x.axes);
  else if (op->hasTrait<Pointwise>() || isRearrangement(op))
    for (unsigned number : llvm::seq(op->getNumOperands()))
      if (std::optional<Mapped> operand = operandOf(x, number))
        isMember |= addIfMember(*operand);
  if (isMember)
    members[x.value] = x.axes;
  else
    outsiders.insert(x.value);
  return isMember;
}

bool ScoreSpace::addReduction(ReduceOp op, const AxisMap &axes) {
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  if (!holdsScores(op.getResult(0)) || (combiner != BinaryKind::Add && combiner != BinaryKind::Max))
    return false;
  Consumer consumer{combiner == BinaryKind::Max ? Consumer::Maximum : Consumer::Sum,
                    op,
                    {&op->getOpOperand(0), axes}};
  consumer.resultAxes = AxisMap(pick(axes, otherDims(std::ssize(axes), op.getDims())));
  auto init = dyn_cast_or_null<FloatAttr>(matchSplat(op.getInits()[0]));
  consumers.push_back(consumer);
  if (consumer.kind == Consumer::Sum)
    return init && init.getValue().isZero();
  return init && init.getValue().isNegInfinity() &&
         std::ssize(flatten(consumer.resultAxes)) == scoreRank - 1;
}

bool ScoreSpace::addContraction(DotOp dot, unsigned side, const AxisMap &axes) {
  Dims batch[] = {Dims(dot.getLhsBatch()), Dims(dot.getRhsBatch())};
  Dims summed[] = {Dims(dot.getLhsContracted()), Dims(dot.getRhsContracted())};
  Dims free[] = {dot.getLhsFree(), dot.getRhsFree()};
  unsigned other = 1 - side;
  Value factor = dot.getOperand(other);
  AxisMap factorAxes(rankOf(factor));
  for (auto [own, its] :
       llvm::zip_equal(concat(batch[side], summed[side]), concat(batch[other], summed[other])))
    factorAxes[its] = axes[own];
  Dims features;
  nameFeatures(factor, free[other], factorAxes, features);

  AxisMap resultAxes(pick(axes, batch[side]));
  for (unsigned operand : {0, 1})
    resultAxes.append(pick(operand == side ? axes : factorAxes, free[operand]));
  consumers.push_back({Consumer::Product,
                       dot,
                       {&dot->getOpOperand(side), axes},
                       {&dot->getOpOperand(other), factorAxes},
                       features,
                       resultAxes});
  // The factor must run along the one of the two axes that is summed.
  bool hasKeys = hasAxis(factorAxes, keyAxis);
  return holdsScores(dot) && countOf(factor) > 0 && sizeOf(features) <= kMaxFeatures &&
         hasKeys != hasAxis(factorAxes, queryAxis) &&
         !hasAxis(resultAxes, hasKeys ? keyAxis : queryAxis);
}

bool ScoreSpace::addUse(OpOperand &use, const AxisMap &axes) {
  Operation *op = use.getOwner();
  if (op->getBlock() != block)
    return false;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return addReduction(reduce, axes);
  if (auto dot = dyn_cast<DotOp>(op))
    return addContraction(dot, use.getOperandNumber(), axes);
  if (!op->hasTrait<Pointwise>() && !isRearrangement(op))
    return false;
  Value result = op->getResult(0);
  std::optional<AxisMap> mapped = axes;
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    mapped = AxisMap(pick(axes, transpose.getDims()));
  } else if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    mapped = AxisMap(rankOf(result));
    for (auto [group, dim] : llvm::zip_equal(axes, broadcast.getDims()))
      (*mapped)[dim] = group;
  } else if (isa<ReshapeOp>(op)) {
    mapped = regroup(axes, shapeOf(result));
  }
  return mapped && addIfMember({result, *mapped});
}

bool ScoreSpace::explore(Value seed) {
  block = seed.getParentBlock();
  element = Float32Type::get(seed.getContext());
  AxisMap axes;
  for (int64_t size : shapeOf(seed)) {
    axes.push_back(size == 1 ? Dims() : Dims{scoreRank++});
    if (size != 1)
      sizes.push_back(size);
  }
  scoreCount = countOf(seed);
  if (scoreRank < 2 || scoreCount == 0 || !addIfMember({seed, axes}))
    return false;
  for (size_t i = 0; i < members.size(); ++i) {
    auto [value, map] = members.begin()[i]; // A copy, since the list grows.
    for (OpOperand &use : value.getUses())
      if (!addUse(use, map) || members.size() > kMaxMembers)
        return false;
  }
  llvm::sort(consumers,
             [](const Consumer &a, const Consumer &b) { return a.op->isBeforeInBlock(b.op); });
  auto maximum =
      llvm::find_if(consumers, [](const Consumer &c) { return c.kind == Consumer::Maximum; });
  if (maximum != consumers.end() && hasAxis(maximum->resultAxes, keyAxis))
    std::swap(queryAxis, keyAxis);
  return isConsistent && llvm::all_of(consumers, [&](const Consumer &consumer) {
           widenFor(consumer.op->getResult(0));
           return !hasAxis(consumer.resultAxes, keyAxis) ||
                  (consumer.kind != Consumer::Maximum && !hasAxis(consumer.resultAxes, queryAxis));
         });
}

Value ScoreSpace::toBatchMajor(GraphBuilder &b, const Mapped &x, ArrayRef<Dims> last,
                               bool repeats) const {
  Dims own = flatten(x.axes), order = concat(batchAxes(), flatten(last));
  auto sizeIn = [&](ArrayRef<int64_t> group) {
    return repeats || llvm::any_of(group, [&](int64_t axis) { return x.has(axis); }) ? sizeOf(group)
                                                                                     : 1;
  };
  Dims split = llvm::map_to_vector(order, [&](int64_t axis) { return sizeIn(axis); });
  Dims shape(ArrayRef(split).take_front(scoreRank - 2));
  shape.append(llvm::map_to_vector(last, sizeIn));
  return b.reshape(
      b.broadcast(b.reshape(x.value, pick(sizes, own)), split, positionsIn(order, own)), shape);
}

Value ScoreSpace::fromBatchMajor(GraphBuilder &b, Value x, ArrayRef<int64_t> last,
                                 const Mapped &like) const {
  Dims order = concat(batchAxes(), last), wanted = flatten(like.axes);
  x = b.reshape(x, pick(sizes, order));
  Dims summed = otherDims(std::ssize(order), positionsIn(order, wanted));
  if (!summed.empty())
    x = b.reduce(BinaryKind::Add, x, summed);
  order = pick(order, otherDims(std::ssize(order), summed));
  return b.convert(b.reshape(b.transpose(x, positionsIn(order, wanted)), shapeOf(like.value)),
                   elementOf(like.value));
}

} // namespace mlir::plait::attention
