#include "dialects/plan/attention.h"

namespace mlir::plait::plan {
namespace {

/// Checks all but the results. The body yields `yields` scalars.
LogicalResult verifyOperands(Operation *op, ValueRange queries, ValueRange keys, size_t yields) {
  ShapeRule rule(op);
  auto hasRank = [&](Value x) { return rankOf(x) >= 2 && rankOf(x) == rankOf(queries[0]); };
  if (!rule.require(!queries.empty() && queries.size() == keys.size(),
                    "there must be as many keys as queries, and at least one") ||
      !rule.require(llvm::all_of(op->getOperands(), hasRank),
                    "the operands need one rank, of at least 2") ||
      !rule.require(isa<Float32Type, Float64Type>(elementOf(queries[0])),
                    "the queries must be f32 or f64"))
    return failure();
  Attention parts(op);
  Type element = elementOf(queries[0]);
  auto isMatrices = [&](StringRef role, Value x, int64_t rows, Value likeInColumns) {
    auto type =
        RankedTensorType::get(concat(parts.batch, {rows, shapeOf(likeInColumns).back()}), element);
    return rule.require(x.getType() == type && countOf(x) > 0, role, " must be ", type,
                        " and not empty, but are ", x.getType());
  };
  bool fits = true;
  for (auto [query, key] : llvm::zip_equal(queries, keys))
    fits = fits && isMatrices("queries", query, parts.queryCount, query) &&
           isMatrices("keys", key, parts.keyCount, query);
  for (Value x : parts.values)
    fits = fits && isMatrices("values", x, parts.keyCount, x);
  for (Value x : parts.queryValues)
    fits = fits && isMatrices("query_values", x, parts.queryCount, x);

  SmallVector<Type> arguments(queries.size(), scalarType(element));
  Dims scores = concat(parts.batch, {parts.queryCount, parts.keyCount});
  for (Value x : parts.captures) {
    auto repeatsTo = [](int64_t size, int64_t whole) { return size == 1 || size == whole; };
    fits = fits && rule.require(llvm::all_of_zip(shapeOf(x), scores, repeatsTo), "a capture of ",
                                describeShape(shapeOf(x)), " cannot be repeated to ",
                                describeShape(scores));
    arguments.push_back(scalarType(elementOf(x)));
  }
  if (!fits || failed(verifyRegion(op, parts.body(), "the body", arguments,
                                   SmallVector<Type>(yields, scalarType(element)))))
    return failure();
  for (Operation &inner : parts.body().front().without_terminator())
    if (!inner.hasTrait<Pointwise>() && !isa<ConstantOp>(inner))
      return ShapeRule(&inner).error("not allowed in the body of ", op->getName().stripDialect());
  return success();
}

LogicalResult verifyResults(Operation *op, ArrayRef<Dims> shapes) {
  auto types = llvm::map_to_vector(
      shapes, [&](const Dims &shape) -> Type { return typeOf(op->getOperand(0)).clone(shape); });
  return success(ShapeRule(op).require(!types.empty() && llvm::equal(op->getResultTypes(), types),
                                       "the results must be (", TypeRange(types), ")"));
}

} // namespace

Attention::Attention(Operation *op) : op(op), isForward(isa<AttentionOp>(op)) {
  auto take = [&](auto typed) {
    queries = typed.getQueries();
    keys = typed.getKeys();
    captures = typed.getCaptures();
    values = typed.getValues();
    skipsHidden = typed.getSkipHidden();
  };
  if (isForward) {
    take(cast<AttentionOp>(op));
  } else {
    take(cast<AttentionBackwardOp>(op));
    queryValues = cast<AttentionBackwardOp>(op).getQueryValues();
  }
  batch = shapeOf(queries[0]).drop_back(2);
  queryCount = shapeOf(queries[0]).end()[-2];
  keyCount = shapeOf(keys[0]).end()[-2];
}

double Attention::countMultiplyAdds() const {
  int64_t depth = 0;
  for (ValueRange operands : {queries, values, queryValues})
    for (Value x : operands)
      depth += shapeOf(x).back();
  return static_cast<double>(llvm::product_of(batch) * queryCount) *
         static_cast<double>(keyCount * depth);
}

LogicalResult AttentionOp::verify() {
  Block &block = getBody().front();
  bool hasFactor = !getValues().empty() && !block.empty() && block.back().getNumOperands() == 2;
  if (!ShapeRule(*this).require(getValues().size() <= 1, "there is at most one tensor of values") ||
      failed(verifyOperands(*this, getQueries(), getKeys(), hasFactor ? 2 : 1)))
    return failure();
  Attention parts(*this);
  SmallVector<Dims> shapes(2, concat(parts.batch, parts.queryCount));
  for (Value x : getValues())
    shapes.push_back(concat(shapes[0], shapeOf(x).back()));
  return verifyResults(*this, shapes);
}

LogicalResult AttentionBackwardOp::verify() {
  if (failed(verifyOperands(*this, getQueries(), getKeys(),
                            getValues().size() + getQueryValues().size())))
    return failure();
  Attention parts(*this);
  SmallVector<Dims> shapes;
  for (Value x : getValues())
    shapes.push_back(concat(parts.batch, {parts.queryCount, shapeOf(x).back()}));
  bool saysParts = getNumResults() > 0 && rankOf(getResults().back()) > 0;
  int64_t count = saysParts ? std::max<int64_t>(shapeOf(getResults().back())[0], 1) : 1;
  for (Value x : getQueryValues())
    shapes.push_back(concat(count, parts.batch, {parts.keyCount, shapeOf(x).back()}));
  return verifyResults(*this, shapes);
}

double AttentionOp::countInstructions() {
  return Attention(*this).countMultiplyAdds() / static_cast<double>(countOf(getResult(0)));
}

double AttentionBackwardOp::countInstructions() {
  return Attention(*this).countMultiplyAdds() / static_cast<double>(countOf(getResult(0)));
}

} // namespace mlir::plait::plan
