// Sums of products: the general dot and convolution.
#include "dialects/plait/formula.h"

namespace mlir::plait {
namespace {

using sharding::FactorKind;
using sharding::FactorMap;

bool checkElements(const ShapeRule &rule, Value lhs, Value rhs) {
  return rule.tensors({lhs, rhs}) &&
         rule.require(elementOf(lhs) == elementOf(rhs), "element types differ: ", elementOf(lhs),
                      " and ", elementOf(rhs));
}

bool checkPairs(const ShapeRule &rule, StringRef role, Value lhs, ArrayRef<int64_t> lhsDims,
                Value rhs, ArrayRef<int64_t> rhsDims) {
  return rule.require(lhsDims.size() == rhsDims.size(), "lhs has ", lhsDims.size(), " ", role,
                      " dims, but rhs has ", rhsDims.size()) &&
         llvm::all_of_zip(lhsDims, rhsDims, [&](int64_t i, int64_t j) {
           return shapeOf(lhs)[i] == shapeOf(rhs)[j] ||
                  rule.require(false, role, " sizes differ: lhs dim ", i, " is ", shapeOf(lhs)[i],
                               " (", describeShape(shapeOf(lhs)), "), rhs dim ", j, " is ",
                               shapeOf(rhs)[j], " (", describeShape(shapeOf(rhs)), ")");
         });
}

/// The view in which b, row and column run over these dimensions of `tensor`.
Product::View viewOf(Value tensor, const Dims &batch, const Dims &rows, const Dims &columns) {
  return [=](ElementEmitter &, const IndexExpr &b, const IndexExpr &row, const IndexExpr &column) {
    Coordinates coordinates(rankOf(tensor));
    auto spread = [&](const IndexExpr &position, ArrayRef<int64_t> dims) {
      Coordinates parts = simd::unflatten(position, pick(shapeOf(tensor), dims));
      for (auto [dim, part] : llvm::zip_equal(dims, parts))
        coordinates[dim] = part;
    };
    spread(b, batch);
    spread(row, rows);
    spread(column, columns);
    return Index{coordinates};
  };
}

/// One element of a product, by a plain loop over its depth.
Lanes emitSum(ElementEmitter &emitter, const Product &product, const Index &index,
              const IndexExpr &b, const IndexExpr &row, const IndexExpr &column) {
  Type element = elementOf(product.lhs);
  auto factor = [&](Value operand, const Index &at) {
    Lanes x = emitter.number(operand, index.valid ? at.where(index.valid) : at);
    return at.valid ? select(at.valid, x, x.constant(0)) : x;
  };
  auto step = [&](const Coordinates &inner, ArrayRef<Lanes> sum) -> LanesList {
    IndexExpr k = simd::flatten(inner, product.depth);
    Lanes x = factor(product.lhs, product.lhsAt(emitter, b, row, k));
    Lanes y = factor(product.rhs, product.rhsAt(emitter, b, k, column));
    return {element.isInteger(1) ? (x & y) | sum[0] : mulAdd(x, y, sum[0])};
  };
  Lanes zero = emitter.w.constant(emitter.w.getZeroAttr(arithmeticType(element)));
  return fromArithmetic(
      emitSums(emitter, product.depth, kProductBlock, emitter.widthAt(index), zero, step)[0],
      element);
}

/// The share of a window's taps that fall on the input, rather than on padding or a hole.
double shareOnInput(const WindowDim &window, int64_t size) {
  constexpr int64_t kMaxCounted = 1 << 24;
  int64_t positions = window.resultSize(size), hits = 0;
  if (positions == 0 || window.size == 0 || window.size > kMaxCounted / positions)
    return 1;
  for (int64_t position : llvm::seq(positions))
    for (int64_t tap : llvm::seq(window.size)) {
      int64_t at = position * window.stride + tap * window.windowDilation - window.low;
      hits += at >= 0 && at % window.inputDilation == 0 && at / window.inputDilation < size ? 1 : 0;
    }
  return static_cast<double>(hits) / static_cast<double>(positions * window.size);
}

double countTerms(IsProduct op) {
  return static_cast<double>(llvm::product_of(op.getProduct().depth)) *
         static_cast<double>(countOf(op->getResult(0)));
}

} // namespace

LogicalResult DotOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                      SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "dot");
  Value lhs = op.getLhs(), rhs = op.getRhs();
  Dims lhsUsed = concat(op.getLhsBatch(), op.getLhsContracted());
  Dims rhsUsed = concat(op.getRhsBatch(), op.getRhsContracted());
  if (!checkElements(rule, lhs, rhs) || !rule.dims("lhs", lhsUsed, rankOf(lhs)) ||
      !rule.dims("rhs", rhsUsed, rankOf(rhs)) ||
      !checkPairs(rule, "batch", lhs, op.getLhsBatch(), rhs, op.getRhsBatch()) ||
      !checkPairs(rule, "contracted", lhs, op.getLhsContracted(), rhs, op.getRhsContracted()))
    return failure();
  Dims shape = pick(shapeOf(lhs), concat(op.getLhsBatch(), otherDims(rankOf(lhs), lhsUsed)));
  shape.append(pick(shapeOf(rhs), otherDims(rankOf(rhs), rhsUsed)));
  results.push_back(typeOf(lhs).clone(shape));
  return success();
}

Dims DotOp::getLhsFree() { return otherDims(rankOf(getLhs()), getLhsBatch(), getLhsContracted()); }
Dims DotOp::getRhsFree() { return otherDims(rankOf(getRhs()), getRhsBatch(), getRhsContracted()); }

FactorMap DotOp::getFactors() {
  FactorMap map(*this);
  FactorMap::Tensor &lhs = map.operands[0], &rhs = map.operands[1];
  FactorMap::Dim *result = map.results[0].data();
  for (auto [i, j] : llvm::zip_equal(getLhsBatch(), getRhsBatch()))
    map.tie({&lhs[i], &rhs[j], result++}, shapeOf(getLhs())[i]);
  for (int64_t i : getLhsFree())
    map.tie({&lhs[i], result++}, shapeOf(getLhs())[i]);
  for (int64_t j : getRhsFree())
    map.tie({&rhs[j], result++}, shapeOf(getRhs())[j]);
  for (auto [i, j] : llvm::zip_equal(getLhsContracted(), getRhsContracted()))
    map.tie({&lhs[i], &rhs[j]}, shapeOf(getLhs())[i], FactorKind::Reduction);
  return map;
}

Product DotOp::getProduct() {
  Value lhs = getLhs(), rhs = getRhs();
  Dims rows = getLhsFree(), columns = getRhsFree();
  size_t batchRank = getLhsBatch().size();
  return {pick(shapeOf(lhs), getLhsBatch()),
          pick(shapeOf(lhs), rows),
          pick(shapeOf(rhs), columns),
          pick(shapeOf(lhs), getLhsContracted()),
          lhs,
          rhs,
          viewOf(lhs, Dims(getLhsBatch()), rows, Dims(getLhsContracted())),
          viewOf(rhs, Dims(getRhsBatch()), Dims(getRhsContracted()), columns),
          viewOf(*this, dimRange(0, batchRank), dimRange(batchRank, rows.size()),
                 dimRange(batchRank + rows.size(), columns.size()))};
}

double DotOp::countMultiplyAdds() { return countTerms(*this); }

Elements DotOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Product product = getProduct();
  ArrayRef<IndexExpr> at = index.coordinates;
  return emitSum(emitter, product, index,
                 simd::flatten(at.take_front(product.batch.size()), product.batch),
                 simd::flatten(at.slice(product.batch.size(), product.rows.size()), product.rows),
                 simd::flatten(at.take_back(product.columns.size()), product.columns));
}

LogicalResult ConvolutionOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                              Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "convolution");
  Value lhs = op.getLhs(), rhs = op.getRhs();
  if (!checkElements(rule, lhs, rhs))
    return failure();
  int64_t spatial = rankOf(lhs) - 3;
  if (spatial < 0 || rankOf(rhs) != rankOf(lhs))
    return rule.error("the operands need one rank, of at least 3, but are ",
                      describeShape(shapeOf(lhs)), " and ", describeShape(shapeOf(rhs)));
  ArrayRef<int64_t> input = shapeOf(lhs).slice(1, spatial),
                    sizes = shapeOf(rhs).take_front(spatial);
  if (!checkPairs(rule, "group", lhs, spatial + 1, rhs, spatial + 1) ||
      !checkPairs(rule, "input feature", lhs, spatial + 2, rhs, spatial) ||
      !rule.window(op, input, sizes))
    return failure();
  Dims shape{shapeOf(lhs)[0]};
  for (auto [dim, window] : llvm::enumerate(windowOf(op, sizes)))
    shape.push_back(window.resultSize(input[dim]));
  results.push_back(typeOf(lhs).clone(concat(shape, shapeOf(rhs).take_back(2))));
  return success();
}

SmallVector<WindowDim> ConvolutionOp::getWindow() {
  return windowOf(*this, shapeOf(getRhs()).drop_back(3));
}

FactorMap ConvolutionOp::getFactors() {
  FactorMap map(*this);
  FactorMap::Tensor &lhs = map.operands[0], &rhs = map.operands[1], &result = map.results[0];
  ArrayRef<int64_t> shape = getType().getShape();
  size_t group = shape.size() - 2, feature = group + 1;
  map.tie({&lhs.front(), &result.front()}, shape[0]);
  for (auto [i, window] : llvm::enumerate(getWindow())) {
    // In a filter's gradient it is the window, not the result, that runs along the image.
    if (window.size > shape[i + 1])
      map.tie({&lhs[i + 1], &rhs[i]}, window.size, FactorKind::Reduction);
    else
      map.tie({&lhs[i + 1], &result[i + 1]}, shape[i + 1],
              window.isTrivial() ? FactorKind::Parallel : FactorKind::Crossing);
  }
  map.tieAll(group, shape[group]);
  map.tie({&rhs[feature], &result[feature]}, shape[feature]);
  map.tie({&lhs[feature], &rhs[group - 1]}, shapeOf(getLhs())[feature], FactorKind::Reduction);
  return map;
}

// A group is a batch entry, an output position a row, and the window with the input features the
// depth. No matrix of patches is ever stored: packing reads the input through this view.
Product ConvolutionOp::getProduct() {
  SmallVector<WindowDim> window = getWindow();
  ArrayRef<int64_t> input = shapeOf(getLhs()), shape = getType().getShape();
  Dims rows(shape.drop_back(2)), depth(shapeOf(getRhs()).drop_back(2));
  auto patchesAt = [=](ElementEmitter &emitter, const IndexExpr &group, const IndexExpr &row,
                       const IndexExpr &k) {
    Coordinates at = simd::unflatten(row, rows), offsets = simd::unflatten(k, depth);
    Lanes inside = emitter.w.boolean(true);
    for (auto [i, dim] : llvm::enumerate(window))
      if (dim.low > 0 || dim.high > 0 || dim.inputDilation > 1)
        at[i + 1] = emitWindowPosition(emitter, dim, input[i + 1], at[i + 1], offsets[i], inside);
      else
        at[i + 1] = at[i + 1] * dim.stride + offsets[i] * dim.windowDilation - dim.low;
    at.append({group, offsets.back()});
    return Index{at}.where(inside);
  };
  Dims leading = dimRange(0, rows.size()), group = dimRange(rows.size(), 1);
  Dims feature = dimRange(rows.size() + 1, 1);
  return {pick(shape, group),
          rows,
          pick(shape, feature),
          depth,
          getLhs(),
          getRhs(),
          patchesAt,
          viewOf(getRhs(), group, leading, feature),
          viewOf(*this, group, leading, feature)};
}

double ConvolutionOp::countMultiplyAdds() {
  double share = 1;
  for (auto [dim, window] : llvm::enumerate(getWindow()))
    share *= shareOnInput(window, shapeOf(getLhs())[dim + 1]);
  return share * countTerms(*this);
}

Elements ConvolutionOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Product product = getProduct();
  ArrayRef<IndexExpr> at = index.coordinates;
  return emitSum(emitter, product, index, at[at.size() - 2],
                 simd::flatten(at.drop_back(2), product.rows), at.back());
}

} // namespace mlir::plait
