#include "passes/fuse/demand.h"

#include "dialects/plan/attention.h"
#include "dialects/plan/demand.h"

namespace mlir::plait {
namespace {

using plan::Limit;
using plan::Limits;
using sharding::FactorMap;

/// Bounds the recursion into the ops that make a mask.
constexpr int kMaxDepth = 16;

/// Carries limits between two tensors of an op, along the dimensions that run in step.
Limits carry(const Limits &limits, const FactorMap &map, const FactorMap::Tensor &from,
             Value source, const FactorMap::Tensor &to, Value target) {
  Limits carried;
  for (int64_t dim : llvm::seq(limits.empty() ? 0 : rankOf(source))) {
    const auto *twin = llvm::find(to, from[dim]);
    if (from[dim].size() == 1 && twin != to.end() &&
        map.factors[from[dim][0]].kind == sharding::FactorKind::Parallel)
      carried.append(plan::fromDimension(plan::alongDimension(limits, shapeOf(source), dim),
                                         shapeOf(target), twin - to.begin()));
  }
  return carried;
}

Value skipConversions(Value x) {
  while (auto conversion = x.getDefiningOp<ConvertOp>())
    x = conversion.getOperand();
  return x;
}

class DemandAnalysis {
public:
  explicit DemandAnalysis(func::FuncOp function)
      : function(function), sizes(sizeArgumentsOf(function)) {}

  void run() {
    if (sizes.empty())
      return;
    for (OpOperand &result : function.front().back().getOpOperands())
      need(result.get(), limitsOfResult(result));
    for (Operation &op : llvm::reverse(function.front().without_terminator()))
      visit(&op);
  }

private:
  void need(Value tensor, const Limits &limits) {
    auto [known, isNew] = demands.try_emplace(tensor, limits);
    if (!isNew)
      known->second = plan::unite(known->second, limits);
  }

  // A shard holds no more than the whole, so a true size bounds it too.
  Limits limitsOfResult(OpOperand &result) {
    Limits limits;
    ArrayRef<int64_t> shape = shapeOf(result.get());
    if (auto map =
            function.getResultAttrOfType<AffineMapAttr>(result.getOperandNumber(), kSizesAttr))
      for (auto [dim, size] : llvm::enumerate(map.getValue().getResults()))
        if (!isa<AffineConstantExpr>(size) && countOf(result.get()) > 0)
          limits.append(
              plan::fromDimension(Limit{1, shape[dim], size}, shape, static_cast<int64_t>(dim)));
    return limits;
  }

  /// The formula of a tensor whose elements are all one size, or null.
  AffineExpr matchSize(Value x, int depth = 0) const {
    if (const auto *size = llvm::find(sizes, x); size != sizes.end())
      return getAffineSymbolExpr(size - sizes.begin(), x.getContext());
    Operation *op = x.getDefiningOp();
    if (!op || depth > kMaxDepth ||
        !(elementOf(x).isSignlessInteger(32) || elementOf(x).isSignlessInteger(64)))
      return nullptr;
    if (TypedAttr number = matchSplat(x))
      return getAffineConstantExpr(cast<IntegerAttr>(number).getInt(), x.getContext());
    if (isa<BroadcastOp, ReshapeOp, ConvertOp>(op))
      return matchSize(op->getOperand(0), depth + 1);
    auto binary = dyn_cast<BinaryOp>(op);
    AffineExpr lhs = binary ? matchSize(binary.getLhs(), depth + 1) : nullptr;
    AffineExpr rhs = lhs ? matchSize(binary.getRhs(), depth + 1) : nullptr;
    if (!rhs)
      return nullptr;
    auto divisor = dyn_cast<AffineConstantExpr>(rhs);
    if (binary.getKind() == BinaryKind::Div && divisor && divisor.getValue() > 0)
      return lhs.floorDiv(rhs);
    return binary.getKind() == BinaryKind::Add   ? lhs + rhs
           : binary.getKind() == BinaryKind::Sub ? lhs - rhs
           : binary.getKind() == BinaryKind::Mul ? lhs * rhs
                                                 : nullptr;
  }

  /// What `find` gives for the tensor that `x` is a view of, in the positions of `x`.
  static Limits throughViews(Value x, int depth, function_ref<Limits(Operation *)> find) {
    Operation *op = x.getDefiningOp();
    if (!op || depth > kMaxDepth || countOf(x) == 0)
      return {};
    if (!isa<BroadcastOp, ReshapeOp, TransposeOp>(op))
      return find(op);
    Limits inner = throughViews(op->getOperand(0), depth + 1, find);
    if (isa<ReshapeOp>(op))
      return inner;
    FactorMap map = cast<HasFactors>(op).getFactors();
    return carry(inner, map, map.operands[0], op->getOperand(0), map.results[0], x);
  }

  /// Beyond these, `mask` is false.
  Limits supportOfMask(Value mask, int depth = 0) const {
    return throughViews(mask, depth, [&](Operation *op) -> Limits {
      if (isa<ConvertOp>(op))
        return supportOfMask(op->getOperand(0), depth + 1);
      if (auto both = dyn_cast<BinaryOp>(op); both && both.getKind() == BinaryKind::And) {
        Limits limits = supportOfMask(both.getLhs(), depth + 4);
        limits.append(supportOfMask(both.getRhs(), depth + 4));
        return limits;
      }
      auto compare = dyn_cast<CompareOp>(op);
      AffineExpr size =
          compare && compare.getKind() == Comparison::Lt ? matchSize(compare.getRhs()) : nullptr;
      if (!size || isa<AffineConstantExpr>(size))
        return {};
      return throughViews(compare.getLhs(), 0, [&](Operation *source) -> Limits {
        auto iota = dyn_cast<IotaOp>(source);
        if (!iota)
          return {};
        auto dim = static_cast<int64_t>(iota.getDim());
        return plan::fromDimension(Limit{1, shapeOf(iota)[dim], size}, shapeOf(iota), dim);
      });
    });
  }

  /// Beyond these, `x` is zero.
  Limits supportOf(Value x) const {
    return throughViews(skipConversions(x), 0, [&](Operation *op) -> Limits {
      auto select = dyn_cast<SelectOp>(op);
      auto zero = select ? dyn_cast_or_null<FloatAttr>(matchSplat(select.getOnFalse())) : nullptr;
      return zero && zero.getValue().isZero() ? supportOfMask(select.getCondition()) : Limits();
    });
  }

  /// A term is left out only if both its factors are zero, since zero times NaN is NaN.
  Limits supportOfTerms(DotOp dot) const {
    Limits lhs = supportOf(dot.getLhs()), rhs = supportOf(dot.getRhs()), terms;
    for (auto [i, j] : llvm::zip_equal(dot.getLhsContracted(), dot.getRhsContracted()))
      terms.append(
          plan::fromDimension(plan::unite(plan::alongDimension(lhs, shapeOf(dot.getLhs()), i),
                                          plan::alongDimension(rhs, shapeOf(dot.getRhs()), j)),
                              shapeOf(dot.getLhs()), i));
    return terms;
  }

  /// The keys beyond which every score is minus infinity, and every value zero.
  Limits supportOfKeys(const plan::Attention &op) const {
    auto captured = [&](Value x) {
      x = skipConversions(x);
      auto argument = dyn_cast<BlockArgument>(x);
      size_t first = op.queries.size();
      return argument && argument.getArgNumber() >= first
                 ? op.captures[argument.getArgNumber() - first]
                 : x;
    };
    Operation &yield = op.body().front().back();
    auto select = skipConversions(yield.getOperand(0)).getDefiningOp<SelectOp>();
    auto fill =
        select ? dyn_cast_or_null<FloatAttr>(matchSplat(captured(select.getOnFalse()))) : nullptr;
    if (!fill || !fill.getValue().isNegInfinity() || yield.getNumOperands() > 1)
      return {};
    Value mask = captured(select.getCondition());
    if (rankOf(mask) == 0)
      return {};
    Limits keys = plan::alongDimension(supportOfMask(mask), shapeOf(mask), rankOf(mask) - 1);
    for (Value x : op.values)
      keys = plan::unite(keys, plan::alongDimension(supportOf(x), shapeOf(x), rankOf(x) - 2));
    llvm::erase_if(
        keys, [&](const Limit &limit) { return limit.stride != 1 || limit.size != op.keyCount; });
    keys.truncate(std::min<size_t>(keys.size(), 1));
    return keys;
  }

  /// `rows` are limits on the batch and the queries.
  void visitAttention(const plan::Attention &op, const Limits &rows) {
    Limits keys = supportOfKeys(op), groups = keys;
    for (Limit &limit : groups)
      limit.extent = limit.extent.ceilDiv(plan::kGroupKeys) * plan::kGroupKeys;
    plan::setLimits(op.op, plan::kSupportAttr, groups, sizes.size());
    Dims rowShape = concat(op.batch, op.queryCount);
    int64_t batchRank = std::ssize(op.batch);
    auto needAlong = [&](Value x, bool hasQueries, const Limits &own, int64_t keyDim) {
      Limits limits = shapeOf(x)[keyDim] == op.keyCount
                          ? plan::fromDimension(own, shapeOf(x), keyDim)
                          : Limits();
      for (int64_t dim : llvm::seq(batchRank + (hasQueries ? 1 : 0)))
        if (shapeOf(x)[dim] == rowShape[dim])
          limits.append(
              plan::fromDimension(plan::alongDimension(rows, rowShape, dim), shapeOf(x), dim));
      need(x, limits);
    };
    for (Value x : op.queries)
      needAlong(x, true, {}, batchRank);
    for (Value x : op.keys)
      needAlong(x, false, keys, batchRank);
    for (Value x : op.values)
      needAlong(x, false, groups, batchRank);
    for (Value x : op.captures)
      needAlong(x, true, groups, batchRank + 1);
  }

  /// What the users need of the op's results, in the positions of the first.
  Limits demandOf(Operation *op) const {
    std::optional<Limits> all;
    for (Value result : op->getResults()) {
      auto found = demands.find(result);
      if (found == demands.end())
        continue;
      int64_t rows = countOf(op->getResult(0)), count = countOf(result);
      Limits own = count == rows ? found->second
                   : isa<plan::AttentionOp>(op) && count > 0
                       ? plan::inBlocks(found->second, count / rows, count)
                       : Limits();
      all = all ? plan::unite(*all, own) : own;
    }
    return all.value_or(Limits());
  }

  /// Slices and pads move a prefix of a dimension by a fixed amount.
  static void addMoved(Limits &limits, const Limits &demand, Value result, Value operand,
                       int64_t dim, int64_t offset) {
    int64_t size = shapeOf(operand)[dim];
    for (const Limit &limit : plan::alongDimension(demand, shapeOf(result), dim))
      if (limit.span() == shapeOf(result)[dim] && size != limit.span() && countOf(operand) > 0)
        limits.append(plan::fromDimension(Limit{1, size, limit.extent * limit.stride + offset},
                                          shapeOf(operand), dim));
  }

  Limits demandOfOperand(OpOperand &operand, const Limits &demand) const {
    Operation *op = operand.getOwner();
    if (auto select = dyn_cast<SelectOp>(op); select && &operand == &select.getOnTrueMutable()) {
      Limits limits = supportOfMask(select.getCondition());
      for (const Limit &limit : demand)
        if (llvm::none_of(limits, [&](const Limit &x) { return x.stride == limit.stride; }))
          limits.push_back(limit);
      return limits;
    }
    if (op->hasTrait<Pointwise>() || isa<ReshapeOp>(op))
      return demand;
    if (demand.empty() || !isa<HasFactors>(op) || !isa<IsFusible>(op))
      return {};
    FactorMap map = cast<HasFactors>(op).getFactors();
    Value result = op->getResult(0), x = operand.get();
    Limits limits =
        carry(demand, map, map.results[0], result, map.operands[operand.getOperandNumber()], x);
    for (int64_t dim : llvm::seq(rankOf(x))) {
      if (auto slice = dyn_cast<SliceOp>(op); slice && slice.getStrides()[dim] == 1)
        addMoved(limits, demand, result, x, dim, slice.getStarts()[dim]);
      if (auto pad = dyn_cast<PadOp>(op); pad && pad.getInterior()[dim] == 0)
        addMoved(limits, demand, result, x, dim, -pad.getLow()[dim]);
    }
    return limits;
  }

  void visit(Operation *op) {
    Limits demand = demandOf(op);
    if (op->hasAttr(plan::kStageAttr))
      plan::setLimits(op, plan::kDemandAttr, demand, sizes.size());
    if (auto dot = dyn_cast<DotOp>(op); dot && op->hasAttr(plan::kTilingAttr))
      plan::setLimits(op, plan::kSupportAttr, supportOfTerms(dot), sizes.size());
    if (isa<plan::AttentionOp>(op))
      return visitAttention(plan::Attention(op), demand);
    for (OpOperand &operand : op->getOpOperands())
      need(operand.get(), demandOfOperand(operand, demand));
    if (isa<WhileOp, CaseOp>(op))
      op->walk([&](Operation *inner) {
        llvm::for_each(inner->getOperands(), [&](Value x) { need(x, {}); });
      });
  }

  func::FuncOp function;
  ArrayRef<BlockArgument> sizes;
  /// A tensor that is absent has no users so far.
  DenseMap<Value, Limits> demands;
};

} // namespace

void markDemand(func::FuncOp function) { DemandAnalysis(function).run(); }

} // namespace mlir::plait
