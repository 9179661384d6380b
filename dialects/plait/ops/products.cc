// Sums of products: the general dot and convolution, and the packed layout of their weights.
#include "dialects/plait/builder.h"
#include "dialects/plait/formula.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::plait {
namespace {

using sharding::FactorKind;
using sharding::FactorMap;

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

/// Maps a window's position and an offset in it to the input, in one spatial dimension.
using WindowPosition = function_ref<IndexExpr(size_t, const IndexExpr &, const IndexExpr &)>;

/// Where the two factors of one term of the result's element at `index` lie.
std::pair<Coordinates, Coordinates> factorsAt(const Product &product, const Index &index,
                                              const Coordinates &term, WindowPosition inImage) {
  auto ordered = pick(index, product.resultOrder);
  ArrayRef<IndexExpr> result = ordered, batch = result.take_front(product.batch.size());
  auto place = [&](ArrayRef<IndexExpr> free, ArrayRef<int64_t> order) {
    Coordinates at(batch);
    llvm::append_range(at, free);
    at.append(term);
    return Coordinates(pick(at, invertPermutation(order)));
  };
  Coordinates lhs = place(result.slice(batch.size(), product.rows.size()), product.lhsOrder);
  size_t spatial = product.window.size();
  for (size_t i : llvm::seq(spatial))
    lhs[1 + i] = inImage(i, lhs[1 + i], lhs[1 + spatial + i]);
  if (spatial > 0)
    lhs.erase(lhs.begin() + 1 + spatial, lhs.end() - 2);
  return {lhs, place(result.take_back(product.columns.size()), product.rhsOrder)};
}

/// One element of a product, by a plain loop over its depth.
Lanes emitSum(ElementEmitter &emitter, IsProduct op, const Index &index) {
  Product product = op.getProduct();
  Type element = elementOf(op->getResult(0));
  auto factor = [&](Value tensor, const Index &at) {
    return toArithmetic(emitConversion(emitter.element(tensor, at), elementOf(tensor), element),
                        element);
  };
  auto step = [&](const Coordinates &term, ArrayRef<Lanes> sum) -> LanesList {
    Lanes inside = emitter.w.boolean(true);
    auto [left, right] = factorsAt(
        product, index, term, [&](size_t i, const IndexExpr &at, const IndexExpr &offset) {
          return emitWindowPosition(emitter, product.window[i], shapeOf(product.lhs)[1 + i], at,
                                    offset, inside);
        });
    Lanes x = factor(product.lhs, index.with(left).where(inside));
    x = select(inside, x, x.constant(0));
    Lanes y = factor(product.rhs, index.with(right));
    return {element.isInteger(1) ? (x & y) | sum[0] : mulAdd(x, y, sum[0])};
  };
  Lanes zero = emitter.w.constant(emitter.w.getZeroAttr(arithmeticType(element)));
  return fromArithmetic(
      emitSums(emitter, product.depth, kProductBlock, emitter.widthAt(index), zero, step)[0],
      element);
}

void visitFactors(ReadVisitor &visitor, const Product &product, const Index &index) {
  visitor.loop(product.depth, [&](const Coordinates &term) {
    auto [left, right] = factorsAt(product, index, term,
                                   [&](size_t i, const IndexExpr &at, const IndexExpr &offset) {
                                     return visitor.windowPosition(product.window[i], at, offset);
                                   });
    visitor.read(product.lhs, index.with(left));
    visitor.read(product.rhs, index.with(right));
  });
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

double depthOf(IsProduct op) {
  return static_cast<double>(llvm::product_of(op.getProduct().depth));
}

/// Where an element of the panels lies in the matrices, or would if they had more columns.
Index inMatrices(PackOp op, Index index) {
  Coordinates &at = index.coordinates;
  IndexExpr lane = at.pop_back_val(), step = at.pop_back_val(), panel = at.pop_back_val();
  at.append({step, panel * op.getWidthAttr().getInt() + lane});
  return index;
}

/// The inferred type has the elements of lhs, but the result may have any.
bool haveSameShapes(TypeRange first, TypeRange second) {
  return succeeded(verifyCompatibleShapes(first, second));
}

} // namespace

LogicalResult DotOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                      SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "dot");
  Value lhs = op.getLhs(), rhs = op.getRhs();
  Dims lhsUsed = concat(op.getLhsBatch(), op.getLhsContracted());
  Dims rhsUsed = concat(op.getRhsBatch(), op.getRhsContracted());
  if (!rule.tensors({lhs, rhs}) || !rule.dims("lhs", lhsUsed, rankOf(lhs)) ||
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
  return {pick(shapeOf(lhs), getLhsBatch()),
          pick(shapeOf(lhs), rows),
          pick(shapeOf(rhs), columns),
          pick(shapeOf(lhs), getLhsContracted()),
          lhs,
          rhs,
          concat(getLhsBatch(), rows, getLhsContracted()),
          concat(getRhsBatch(), columns, getRhsContracted()),
          dimRange(0, rankOf(*this))};
}

bool DotOp::isCompatibleReturnTypes(TypeRange x, TypeRange y) { return haveSameShapes(x, y); }

double DotOp::countTerms() { return depthOf(*this); }

double DotOp::countMultiplyAdds() { return countTerms() * static_cast<double>(countOf(*this)); }

Elements DotOp::emitElements(ElementEmitter &emitter, const Index &index) {
  return emitSum(emitter, *this, index);
}

void DotOp::visitReads(ReadVisitor &visitor, const Index &index) {
  visitFactors(visitor, getProduct(), index);
}

LogicalResult ConvolutionOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                              Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "convolution");
  Value lhs = op.getLhs(), rhs = op.getRhs();
  if (!rule.tensors({lhs, rhs}))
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
// depth.
Product ConvolutionOp::getProduct() {
  ArrayRef<int64_t> shape = getType().getShape();
  int64_t group = std::ssize(shape) - 2, feature = group + 1, spatial = group - 1;
  Dims leading = dimRange(0, group);
  return {{shape[group]},
          Dims(shape.drop_back(2)),
          {shape[feature]},
          Dims(shapeOf(getRhs()).drop_back(2)),
          getLhs(),
          getRhs(),
          concat(group + spatial, dimRange(0, group + spatial), feature + spatial),
          concat({group, feature}, leading),
          concat(group, leading, feature),
          getWindow()};
}

bool ConvolutionOp::isCompatibleReturnTypes(TypeRange x, TypeRange y) {
  return haveSameShapes(x, y);
}

double ConvolutionOp::countTerms() { return depthOf(*this); }

double ConvolutionOp::countMultiplyAdds() {
  double share = 1;
  for (auto [dim, window] : llvm::enumerate(getWindow()))
    share *= shareOnInput(window, shapeOf(getLhs())[dim + 1]);
  return share * countTerms() * static_cast<double>(countOf(*this));
}

Elements ConvolutionOp::emitElements(ElementEmitter &emitter, const Index &index) {
  return emitSum(emitter, *this, index);
}

void ConvolutionOp::visitReads(ReadVisitor &visitor, const Index &index) {
  visitFactors(visitor, getProduct(), index);
}

void convertFactors(IsProduct op) {
  GraphBuilder b(op);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(b.convert(operand.get(), elementOf(op->getResult(0))));
}

LogicalResult PackOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                       SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "pack");
  int64_t width = op.getWidthAttr().getInt();
  if (!rule.tensors(op.getOperand()) || !rule.list("the width", width, 1, 1) ||
      !rule.require(rankOf(op.getOperand()) >= 2, "the operand must have at least 2 dimensions"))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(op.getOperand());
  Dims panels{llvm::divideCeilSigned(shape.back(), width), shape.end()[-2], width};
  results.push_back(typeOf(op.getOperand()).clone(concat(shape.drop_back(2), panels)));
  return success();
}

// A shard's panels would be cut at other columns, so matrices stay whole.
FactorMap PackOp::getFactors() { return FactorMap(*this); }

Elements PackOp::emitElements(ElementEmitter &emitter, const Index &index) {
  Index source = inMatrices(*this, index);
  Lanes inside = emitter.space.within(source.coordinates.back(), 0, shapeOf(getOperand()).back());
  Lanes element = emitter.element(getOperand(), source.where(inside));
  return select(inside, element, element.constant(0));
}

void PackOp::visitReads(ReadVisitor &visitor, const Index &index) {
  visitor.read(getOperand(), inMatrices(*this, index));
}

LogicalResult UnpackOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                         Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "unpack");
  int64_t columns = op.getColumnsAttr().getInt();
  if (!rule.tensors(op.getOperand()) || !rule.list("the columns", columns, 1, 0) ||
      !rule.require(rankOf(op.getOperand()) >= 3, "the operand must have at least 3 dimensions"))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(op.getOperand());
  if (columns > shape.end()[-3] * shape.back())
    return rule.error("panels of ", describeShape(shape), " do not hold ", columns, " columns");
  results.push_back(
      typeOf(op.getOperand()).clone(concat(shape.drop_back(3), {shape.end()[-2], columns})));
  return success();
}

FactorMap UnpackOp::getFactors() { return FactorMap(*this); }

void UnpackOp::visitReads(ReadVisitor &visitor, const Index &index) {
  Coordinates at = index.coordinates;
  IndexExpr column = at.pop_back_val(), step = at.pop_back_val();
  int64_t width = shapeOf(getOperand()).back();
  at.append({column / width, step, column % width});
  visitor.read(getOperand(), index.with(at));
}

} // namespace mlir::plait
