// Dots, einsums and convolutions.
#include "dialects/decompose/complex_dot.h"
#include "dialects/decompose/einsum.h"
#include "dialects/decompose/expression.h"
#include "passes/import/source_op.h"
#include "passes/import/window.h"

namespace mlir::plait::importer {
namespace {

using Bilinear = function_ref<Value(Value, Value)>;

/// The element type in which a product of real parts loses nothing before it is rounded.
Type chooseElement(Type lhs, Type rhs, Type result) {
  if (lhs == rhs && rhs == result)
    return result;
  Builder builder(result.getContext());
  Type types[] = {result, lhs, rhs};
  if (llvm::any_of(types, llvm::IsaPred<FloatType>))
    return llvm::any_of(types, llvm::IsaPred<Float64Type>) ? builder.getF64Type()
                                                           : builder.getF32Type();
  // Integers wrap, so the result's width is enough, unless it only asks for nonzero.
  return result.isInteger(1) ? builder.getI64Type() : result;
}

/// Applies a product of real tensors to operands of any types, giving the op's element type.
Tensor multiply(SourceOp &op, Tensor lhs, Tensor rhs, Bilinear product) {
  GraphBuilder &b = op.b;
  Type element = op.result().getElementType();
  Type common = chooseElement(elementOf(lhs.re), elementOf(rhs.re), partOf(element));
  auto widen = [&](Value part) { return b.convert(part, common); };
  lhs = lhs.map(widen);
  rhs = rhs.map(widen);
  Tensor result = lhs.map([&](Value part) { return product(part, rhs.re); });
  if (rhs.isComplex()) {
    Tensor turned = lhs.map([&](Value part) { return product(part, rhs.im); });
    result = lhs.isComplex() ? Tensor(b.sub(result.re, turned.im), b.add(result.im, turned.re))
                             : Tensor(result.re, turned.re);
  }
  return convert(b, result, element);
}

void requirePairs(SourceOp &op, StringRef role, const DimPairs &pairs) {
  if (!op.require(pairs.lhs.size() == pairs.rhs.size(), "lhs has ", pairs.lhs.size(), " ", role,
                  " dimensions, but rhs has ", pairs.rhs.size()))
    return;
  for (auto [i, j] : llvm::zip_equal(pairs.lhs, pairs.rhs))
    if (op[0].shape()[i] != op[1].shape()[j])
      op.require(false, role, " sizes differ: lhs dim ", i, " is ", op[0].shape()[i], " (",
                 describeShape(op[0].shape()), "), rhs dim ", j, " is ", op[1].shape()[j], " (",
                 describeShape(op[1].shape()), ")");
}

/// The op's result is the dot's, transposed by `order` if that is given.
Tensors buildDot(SourceOp &op, const DimPairs &batch, const DimPairs &contracted,
                 ArrayRef<int64_t> order = {}) {
  op.requireDims("the dimensions of lhs", concat(batch.lhs, contracted.lhs), op[0].rank());
  op.requireDims("the dimensions of rhs", concat(batch.rhs, contracted.rhs), op[1].rank());
  requirePairs(op, "batch", batch);
  requirePairs(op, "contracted", contracted);
  if (!op.ok())
    return {};
  Dims shape = concat(pick(op[0].shape(), batch.lhs),
                      pick(op[0].shape(), otherDims(op[0].rank(), batch.lhs, contracted.lhs)),
                      pick(op[1].shape(), otherDims(op[1].rank(), batch.rhs, contracted.rhs)));
  if (!op.requireResultShape(order.empty() ? shape : pick(shape, order)))
    return {};
  Type element = op.result().getElementType();
  if (op[0].isComplex() && op[0].element() == element && op[1].element() == element)
    return {transpose(op.b, dot(op.b, op[0], op[1], batch, contracted), order)};
  return {multiply(op, op[0], op[1], [&](Value x, Value y) {
    return op.b.transpose(
        DotOp::create(op.b, x, y, batch.lhs, batch.rhs, contracted.lhs, contracted.rhs), order);
  })};
}

Tensors importDotGeneral(SourceOp &op) {
  op.unpack("dot_dimension_numbers");
  return buildDot(
      op, {op.integers("lhs_batching_dimensions"), op.integers("rhs_batching_dimensions")},
      {op.integers("lhs_contracting_dimensions"), op.integers("rhs_contracting_dimensions")});
}

/// Copies `x` for each group, along a new first dimension, with zeros where `ragged` is outside the
/// group. `sizes` has the groups' sizes last, and before them nothing or the dimensions `leading`.
Tensor maskGroups(SourceOp &op, Tensor x, int64_t ragged, Dims leading, Tensor sizes) {
  GraphBuilder &b = op.b;
  if (sizes.rank() == 1)
    leading.clear();
  op.requireKind("the group sizes", sizes.element(), kInt);
  int64_t groups = sizes.rank() > 0 ? sizes.shape().back() : 1;
  Dims shape = concat(groups, x.shape());
  op.requireShape("the group sizes", sizes.shape(), concat(pick(x.shape(), leading), groups));
  if (!op.require(isGraphTensor(typeOf(x.re).clone(shape)), "there are too many groups"))
    return x;
  Value lengths = b.convert(sizes.re, b.getI64Type());
  auto ends = ScanOp::create(b, lengths, b.integer(b.getI64Type(), 0), sizes.rank() - 1, false);
  b.buildCombiner(ends.getBody(), lengths, BinaryKind::Add);
  Dims placed = concat(llvm::map_to_vector(leading, [](int64_t dim) { return dim + 1; }), {0});
  Expr end(b, b.broadcast(ends.getResult(0), shape, placed)),
      at(b, b.iota(b.getI64Type(), shape, ragged + 1));
  Expr inside = (at < end) & (at >= end - end.with(b.broadcast(lengths, shape, placed)));
  x = broadcast(b, x, shape, llvm::to_vector(llvm::seq<int64_t>(1, x.rank() + 1)));
  return select(b, inside, x, zeros(b, x.type()));
}

Tensors importRaggedDot(SourceOp &op) {
  op.unpack("ragged_dot_dimension_numbers");
  DimPairs batch{op.dims("lhs_batching_dimensions", op[0].rank()),
                 op.integers("rhs_batching_dimensions")};
  DimPairs contracted{op.dims("lhs_contracting_dimensions", op[0].rank()),
                      op.integers("rhs_contracting_dimensions")};
  int64_t ragged = op.list("lhs_ragged_dimensions", 1, 0)[0];
  op.requireDims("the dimensions of lhs", concat(batch.lhs, contracted.lhs), op[0].rank());
  if (!op.requireDims("lhs_ragged_dimensions", ragged, op[0].rank()) ||
      llvm::is_contained(batch.lhs, ragged))
    return buildDot(op, batch, contracted);
  bool isContracted = llvm::is_contained(contracted.lhs, ragged);
  Dims peers = isContracted ? contracted.lhs : otherDims(op[0].rank(), batch.lhs, contracted.lhs);
  peers.erase(llvm::find(peers, ragged), peers.end());
  op.operands[0] = maskGroups(op, op[0], ragged, concat(batch.lhs, peers), op[2]);
  for (int64_t &dim : llvm::concat<int64_t>(batch.lhs, contracted.lhs))
    ++dim;
  if (!isContracted) {
    contracted.lhs.push_back(0);
    contracted.rhs.append(op.list("rhs_group_dimensions", 1, 0));
    return buildDot(op, batch, contracted);
  }
  // The dot has the groups after the batch, and the op before it.
  int64_t groups = std::ssize(batch.lhs),
          rank = op[0].rank() + op[1].rank() - groups - 2 * std::ssize(contracted.lhs);
  return buildDot(op, batch, contracted, concat(groups, otherDims(std::max(rank, groups), groups)));
}

Tensors importDot(SourceOp &op) {
  for (Tensor x : op.operands)
    op.require(x.rank() == 1 || x.rank() == 2, "takes vectors and matrices, not ", x.type());
  return buildDot(op, {}, {{op[0].rank() - 1}, {0}});
}

Tensors importEinsum(SourceOp &op) {
  std::string config = op.string("einsum_config").str();
  if (op.operands.size() == 1) {
    op.operands.push_back(op.b.constant(elementOf(op[0].re), 1));
    config.insert(std::min(config.find("->"), config.size()), ",");
  }
  auto plan = decompose::planEinsum(config, {op[0].shape(), op[1].shape()});
  if (!plan) {
    op.require(false, llvm::toString(plan.takeError()));
    return {};
  }
  if (!op.requireResultShape(plan->shape))
    return {};
  return {multiply(op, op[0], op[1], [&](Value x, Value y) {
    return einsum(op.b, *plan, {Tensor(x), Tensor(y)}).re;
  })};
}

/// The dimensions of one of a convolution's tensors: `first`, the spatial ones, then `last`.
Dims readLayout(SourceOp &op, StringRef role, StringRef first, StringRef last) {
  int64_t rank = op[0].rank();
  Dims layout = concat(op.integer((role + first).str(), 0, 0),
                       op.list((role + "_spatial_dimensions").str(), rank - 2, 0),
                       op.integer((role + last).str(), 0, 0));
  op.requireDims(role, layout, rank);
  return layout;
}

/// Views [batch, spatial..., feature] as [batch, spatial..., group, feature].
Value splitGroups(GraphBuilder &b, Value x, int64_t featureGroups, int64_t batchGroups) {
  ArrayRef<int64_t> shape = shapeOf(x);
  if (batchGroups == 1)
    return b.reshape(x, concat(shape.drop_back(), {featureGroups, shape.back() / featureGroups}));
  int64_t rank = rankOf(x);
  x = b.reshape(x, concat({batchGroups, shape[0] / batchGroups}, shape.drop_front()));
  return b.transpose(x, concat(llvm::to_vector(llvm::seq<int64_t>(1, rank)), {0, rank}));
}

Tensors importConvolution(SourceOp &op) {
  GraphBuilder &b = op.b;
  int64_t rank = op[0].rank();
  if (!op.require(rank >= 2 && op[1].rank() == rank,
                  "lhs and rhs must have one rank of at least 2, not ", rank, " and ",
                  op[1].rank()))
    return {};
  op.unpack("dimension_numbers");
  Dims input = readLayout(op, "input", "_batch_dimension", "_feature_dimension");
  Dims kernel = readLayout(op, "kernel", "_input_feature_dimension", "_output_feature_dimension");
  Dims restore = readLayout(op, "output", "_batch_dimension", "_feature_dimension");
  int64_t featureGroups = op.integer("feature_group_count", 1, 1);
  int64_t batchGroups = op.integer("batch_group_count", 1, 1);
  Dims reversal = op.list("window_reversal", rank - 2, 0, 0), reversed;
  if (!op.require(featureGroups == 1 || batchGroups == 1,
                  "cannot have both feature and batch groups"))
    return {};
  restore = invertPermutation(restore);
  std::rotate(kernel.begin(), kernel.begin() + 1, kernel.end() - 1);
  Tensor lhs = transpose(b, op[0], input), rhs = transpose(b, op[1], kernel);
  int64_t groups = featureGroups * batchGroups, batch = lhs.shape()[0],
          features = lhs.shape().back();
  op.require(batch % batchGroups == 0, "a batch of ", batch, " does not divide into ", groups,
             " groups");
  op.require(rhs.shape().back() % groups == 0, rhs.shape().back(),
             " output features do not divide into ", groups, " groups");
  op.require(features % featureGroups == 0 && features / featureGroups == rhs.shape()[rank - 2],
             "lhs has ", features, " features in ", featureGroups, " groups, but rhs takes ",
             rhs.shape()[rank - 2], " in each");
  Window window(op, lhs.shape().slice(1, rank - 2), rhs.shape().drop_back(2), "lhs_dilation",
                "rhs_dilation");
  Dims shape = concat(batch / batchGroups, window.counts, rhs.shape().back());
  if (!op.requireResultShape(pick(shape, restore)))
    return {};
  if (countOf(lhs.re) == 0 || countOf(rhs.re) == 0)
    return {zeros(b, op.result())};
  for (int64_t dim : llvm::seq(rank - 2))
    if (reversal[dim])
      reversed.push_back(dim);
  return {multiply(op, lhs, rhs, [&](Value x, Value y) {
    x = splitGroups(b, x, featureGroups, batchGroups);
    y = splitGroups(b, b.reverse(y, reversed), groups, 1);
    Value result = ConvolutionOp::create(b, x, y, window.strides, window.low, window.high,
                                         window.inputDilation, window.windowDilation);
    return b.transpose(b.reshape(result, shape), restore);
  })};
}

Tensors importDynamicConvolution(SourceOp &op) {
  op.takeConstantOperand("padding");
  return importConvolution(op);
}

} // namespace

void addProductRules(Rules &rules) {
  rules["chlo.ragged_dot"] = {importRaggedDot, 3};
  rules["stablehlo.convolution"] = {importConvolution, 2};
  rules["stablehlo.dot"] = {importDot, 2};
  rules["stablehlo.dot_general"] = {importDotGeneral, 2};
  rules["stablehlo.dynamic_conv"] = {importDynamicConvolution, 3};
  rules["stablehlo.einsum"] = {importEinsum, 2};
  rules["stablehlo.unary_einsum"] = {importEinsum, 1};
}

} // namespace mlir::plait::importer
