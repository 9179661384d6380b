// How each op that reads along a dimension is kept from reading its padding.
#include "passes/dynamic/padder.h"

#include "mlir/IR/IRMapping.h"

#include <cmath>

namespace mlir::plait::dynamic {
namespace {

constexpr StringLiteral kNoFormula = "a number in it is no sum or product of dynamic sizes";

/// The float constants that programs compute from a size: itself, its inverse, and their roots.
struct FloatForm {
  bool isRoot, isInverse;

  double apply(double size) const {
    double x = isRoot ? std::sqrt(size) : size;
    return isInverse ? 1 / x : x;
  }
  /// The size that gives `number`, to the precision of its type.
  std::optional<int64_t> undo(FloatAttr number) const {
    double given = number.getValueAsDouble(), x = isInverse ? 1 / given : given;
    double size = std::round(isRoot ? x * x : x);
    double ulp = std::ldexp(
        1.0, 1 - static_cast<int>(cast<FloatType>(number.getType()).getFPMantissaWidth()));
    double slack = isRoot || isInverse ? ulp * std::abs(given) : 0;
    bool fits = std::abs(size) <= kMaxElements && std::abs(apply(size) - given) <= slack;
    return fits ? std::optional(static_cast<int64_t>(size)) : std::nullopt;
  }
};

/// Copies the ops of a scalar body, and returns what it yields.
SmallVector<Value> inlineBody(GraphBuilder &b, Region &body, ValueRange first, ValueRange second) {
  IRMapping mapping;
  mapping.map(body.getArguments(), llvm::to_vector(llvm::concat<Value>(first, second)));
  for (Operation &op : body.front().without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(body.front().back().getOperands(),
                             [&](Value x) { return mapping.lookup(x); });
}

SmallVector<Value> valuesOf(ArrayRef<Padded> tensors) {
  return llvm::map_to_vector(tensors, [](const Padded &x) { return x.value; });
}

} // namespace

void Padder::defineLike(Operation *op, Value padded, const Padded &like, ArrayRef<int64_t> dims) {
  Value result = op->getResult(0);
  Padded defined{padded, like.dims};
  for (auto [dim, extent] : llvm::enumerate(defined.dims)) {
    if (llvm::is_contained(dims, dim))
      extent = b.dense(trueShapeOf(result)[dim]);
    for (Digit &digit : extent.digits)
      digit.fill = Fill::Undefined;
  }
  values[result] = defined;
}

// If the shift of a softmax is -inf or NaN, or its divisor is 0, the padding is NaN. So is the
// result.
void Padder::followFill(Operation *op, const Operands &x) {
  auto unary = dyn_cast<UnaryOp>(op);
  auto binary = dyn_cast<BinaryOp>(op);
  auto after = [&](Fill fill, bool isOtherUniform) {
    if (isa<ConvertOp>(op) &&
        isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(elementOf(op->getResult(0))))
      return fill;
    if (unary && unary.getKind() == UnaryKind::Exp && fill == Fill::MinusInfinity)
      return Fill::Zero;
    BinaryKind keeping = fill == Fill::Zero ? BinaryKind::Div : BinaryKind::Sub;
    return binary && binary.getKind() == keeping && isOtherUniform ? fill : Fill::Undefined;
  };
  if (!unary && !binary && !isa<ConvertOp>(op))
    return;
  for (auto [to, from, other] :
       llvm::zip_equal(values[op->getResult(0)].dims, x[0].dims, x.back().dims))
    for (auto [digit, source] : llvm::zip_equal(to.digits, from.digits))
      digit.fill = after(source.fill, other.isUniform);
}

LogicalResult Padder::pad(ConstantOp op, Operands &x) {
  SmallVector<Attribute> numbers;
  bool isFixed = true;
  for (Operation *other : instances.counterpartsOf(op)) {
    DenseElementsAttr elements = (other ? cast<ConstantOp>(other) : op).getElements();
    isFixed &= elements == op.getElements();
    numbers.push_back(elements.isSplat() ? elements.getSplatValue<Attribute>() : nullptr);
  }
  if (isFixed) {
    defineDense(op, b.clone(*op)->getResult(0));
    return success();
  }
  if (llvm::is_contained(numbers, nullptr))
    return refuse(op, "its elements depend on the sizes");

  Value scalar;
  if (llvm::all_equal(numbers))
    scalar = b.splat(cast<TypedAttr>(numbers[0]));
  for (FloatForm form : {FloatForm{false, false}, {false, true}, {true, false}, {true, true}}) {
    Samples samples;
    for (Attribute number : numbers) {
      if (auto whole = dyn_cast<IntegerAttr>(number))
        samples.push_back(whole.getType().isUnsignedInteger() || whole.getType().isInteger(1)
                              ? static_cast<int64_t>(whole.getValue().getZExtValue())
                              : whole.getValue().getSExtValue());
      else if (std::optional<int64_t> size = form.undo(cast<FloatAttr>(number)))
        samples.push_back(*size);
    }
    AffineExpr size = !scalar && samples.size() == numbers.size() ? sizes.fit(samples) : nullptr;
    if (!size)
      continue;
    scalar = b.valueOf(size);
    if (form.isRoot || form.isInverse)
      scalar = b.convert(scalar, b.getF64Type());
    if (form.isRoot)
      scalar = b.unary(UnaryKind::Sqrt, scalar);
    if (form.isInverse)
      scalar = b.div(b.constantLike(scalar, 1), scalar);
  }
  if (!scalar)
    return refuse(op, kNoFormula);
  Padded result = matchLayouts(op, x)[0];
  values[op] = {b.broadcast(b.convert(scalar, elementOf(op)), paddedTypeOf(op).getShape()),
                result.dims};
  return success();
}

LogicalResult Padder::pad(SliceOp op, Operands &x) {
  Dims cut;
  for (int64_t dim : llvm::seq(rankOf(op))) {
    AffineExpr start = attributeOf(op, "starts", dim), size = trueShapeOf(op)[dim];
    if (!start)
      return refuse(op, kNoFormula);
    if (start == 0 && op.getStrides()[dim] == 1 && sizes.areEqual(size, b.sizeOf(x[0].dims[dim])))
      continue;
    cut.push_back(dim);
    b.makeDense(x[0], dim);
  }
  Value y = x[0].value;
  for (int64_t dim : cut) {
    AffineExpr start = attributeOf(op, "starts", dim);
    int64_t stride = op.getStrides()[dim], first = sizes.boundOf(start);
    int64_t span = std::max<int64_t>((paddedTypeOf(op).getDimSize(dim) - 1) * stride + 1, 0);
    if (!sizes.isStatic(start) && !isDynamic(op, dim)) {
      SmallVector<Value> starts(rankOf(y), b.valueOf(sizes.constant(0)));
      Dims block(shapeOf(y));
      std::tie(starts[dim], block[dim]) = std::pair(b.valueOf(start), span);
      y = DynamicSliceOp::create(b, y, starts, block);
    } else if (!sizes.isStatic(start)) {
      y = b.shift(y, dim, b.valueOf(-start), span);
    }
    first = sizes.isStatic(start) ? first : 0;
    y = b.sliceDim(y, dim, first, first + span, stride);
  }
  defineLike(op, y, x[0], cut);
  return success();
}

LogicalResult Padder::pad(PadOp op, Operands &x) {
  Value fill = x[1].value;
  Dims padded, low(rankOf(op)), high(rankOf(op));
  SmallVector<std::pair<int64_t, AffineExpr>> shifts;
  for (int64_t dim : llvm::seq(rankOf(op))) {
    AffineExpr before = attributeOf(op, "low", dim), after = attributeOf(op, "high", dim);
    if (!before || !after)
      return refuse(op, kNoFormula);
    if (before == 0 && after == 0 && op.getInterior()[dim] == 0)
      continue;
    padded.push_back(dim);
    b.makeDense(x[0], dim);
    if (*llvm::max_element(sizes.samplesOf(after)) > 0)
      b.mask(x[0], dim, fill);
    if (sizes.isStatic(before))
      std::tie(low[dim], high[dim]) = std::pair(sizes.boundOf(before), sizes.boundOf(after));
    else
      shifts.emplace_back(dim, before);
  }
  Value y = b.pad(x[0].value, fill, low, high, op.getInterior());
  for (auto [dim, before] : shifts)
    y = b.shift(y, dim, b.valueOf(before), paddedTypeOf(op).getDimSize(dim), fill);
  // The fill along one dimension is the same at all positions of another, padding included.
  defineLike(op, y, x[0], padded);
  return success();
}

LogicalResult Padder::pad(ConcatenateOp op, Operands &x) {
  auto dim = static_cast<int64_t>(op.getDim());
  Padded result = matchLayouts(op, x)[0];
  if (llvm::none_of(op.getInputs().drop_back(), [&](Value part) { return isDynamic(part, dim); })) {
    rebuild(op, x, {result});
    return success();
  }
  ArrayRef<int64_t> shape = paddedTypeOf(op).getShape();
  AffineExpr offset = sizes.constant(0);
  for (auto [source, part] : llvm::zip_equal(op.getInputs(), x)) {
    int64_t length = shapeOf(part.value)[dim], low = sizes.boundOf(offset);
    if (length == 0)
      continue;
    Value placed;
    if (length == 1)
      placed = b.broadcast(part.value, shape, dimRange(0, shape.size()));
    else if (sizes.isStatic(offset))
      placed =
          b.padDim(part.value, b.constant(elementOf(op), 0), dim, low, shape[dim] - low - length);
    else
      placed = b.shift(part.value, dim, b.valueOf(offset), shape[dim]);
    result.value = result.value
                       ? b.select(b.isBelow(shape, dim, b.valueOf(offset)), result.value, placed)
                       : placed;
    offset = offset + trueShapeOf(source)[dim];
  }
  values[op] = result;
  return success();
}

LogicalResult Padder::pad(ReverseOp op, Operands &x) {
  Value y = matchAndRebuild(op, x)->getResult(0);
  for (int64_t dim : dynamicAmong(op, op.getDims())) {
    int64_t bound = shapeOf(y)[dim];
    y = b.shift(y, dim, b.valueOf(trueShapeOf(op)[dim] - bound), bound);
  }
  values[op].value = y;
  return success();
}

Value Padder::clampStart(Value start, AffineExpr whole, AffineExpr block) {
  if (elementOf(start).isUnsignedInteger(64))
    start = b.binary(BinaryKind::Min, start, b.integerLike(start, kMaxElements));
  Value wide =
      b.binary(BinaryKind::Min, b.convert(start, b.getI64Type()), b.valueOf(whole - block));
  return b.binary(BinaryKind::Max, wide, b.integerLike(wide, 0));
}

LogicalResult Padder::pad(DynamicSliceOp op, Operands &x) {
  Padded result = matchLayouts(op, x)[0];
  for (auto [dim, whole, block] : llvm::enumerate(trueShapeOf(op.getOperand()), trueShapeOf(op))) {
    if (sizes.areEqual(whole, block) || (sizes.isStatic(whole) && sizes.isStatic(block)))
      continue;
    x[dim + 1].value = clampStart(x[dim + 1].value, whole, block);
    // The block may be far shorter than its bound, and start that much later.
    if (!sizes.isStatic(block))
      x[0].value = b.padDim(x[0].value, b.constant(elementOf(op), 0), static_cast<int64_t>(dim), 0,
                            sizes.boundOf(block));
  }
  cast<DynamicSliceOp>(rebuild(op, x, {result})).setSizes(paddedTypeOf(op).getShape());
  return success();
}

LogicalResult Padder::pad(DynamicUpdateOp op, Operands &x) {
  Padded result = matchLayouts(op, x)[0];
  ArrayRef<AffineExpr> whole = trueShapeOf(op), block = trueShapeOf(op.getUpdate());
  auto partial = llvm::filter_to_vector(dimRange(0, whole.size()), [&](int64_t dim) {
    return !sizes.areEqual(whole[dim], block[dim]);
  });
  bool hasPadding = !dynamicAmong(op.getUpdate(), partial).empty();
  for (int64_t dim : hasPadding ? partial : dynamicAmong(op, partial))
    x[dim + 2].value = clampStart(x[dim + 2].value, whole[dim], block[dim]);
  if (!hasPadding) {
    rebuild(op, x, {result});
    return success();
  }
  ArrayRef<int64_t> shape = shapeOf(x[0].value);
  Value placed = x[1].value, inside = b.constant(b.getI1Type(), 1, shape);
  for (int64_t dim : partial) {
    Value start = x[dim + 2].value, isBefore = b.isBelow(shape, dim, start);
    placed = b.shift(placed, dim, start, shape[dim]);
    inside = b.binary(BinaryKind::And, inside, b.unary(UnaryKind::Not, isBefore));
    inside = b.binary(BinaryKind::And, inside,
                      b.isBelow(shape, dim, b.add(start, b.valueOf(block[dim]))));
  }
  values[op] = {b.select(inside, placed, x[0].value), result.dims};
  return success();
}

LogicalResult Padder::pad(GatherOp op, Operands &x) {
  Padded result = matchLayouts(op, x)[0];
  ArrayRef<AffineExpr> whole = trueShapeOf(op.getOperand());
  Dims blockDims = op.getBlockDims();
  ArrayRef<AffineExpr> block = trueShapeOf(op).take_back(blockDims.size());
  for (auto [i, dim] : llvm::enumerate(op.getDims())) {
    AffineExpr size = block[llvm::find(blockDims, dim) - blockDims.begin()];
    if (!sizes.isStatic(size) && !sizes.areEqual(size, whole[dim]))
      return refuse(op, "its blocks have a dynamic size along a dimension that it indexes");
    if (!sizes.isStatic(whole[dim]))
      x[i + 1].value = clampStart(x[i + 1].value, whole[dim], size);
  }
  cast<GatherOp>(rebuild(op, x, {result}))
      .setSizes(paddedTypeOf(op).getShape().take_back(blockDims.size()));
  return success();
}

// An update that falls into the padding does no harm, but one that comes from there must be
// dropped.
LogicalResult Padder::pad(ScatterOp op, Operands &x) {
  Dims blockDims = op.getBlockDims();
  for (auto [dim, size] :
       llvm::zip_equal(blockDims, trueShapeOf(op.getUpdates()[0]).take_back(blockDims.size())))
    if (!sizes.isStatic(size) && (!sizes.areEqual(size, trueShapeOf(op.getResult(0))[dim]) ||
                                  llvm::is_contained(op.getDims(), dim)))
      return refuse(op, "its blocks have a dynamic size, and do not span the tensor");
  for (Padded &operand : x) {
    b.makeDense(operand);
    for (Extent &extent : operand.dims)
      extent.isUniform = false;
  }
  Padded &indices = x[op.getInputs().size()];
  if (Value inside = b.isInside(indices, dimRange(0, indices.dims.size())))
    indices.value = b.select(inside, b.convert(indices.value, b.getI64Type()),
                             b.integer(b.getI64Type(), -kMaxElements));
  matchAndRebuild(op, x);
  return success();
}

LogicalResult Padder::pad(DotOp op, Operands &x) {
  SmallVector<Padded, 1> results = matchLayouts(op, x);
  b.mask(x[0], op.getLhsContracted(), b.constant(elementOf(op.getLhs()), 0));
  b.mask(x[1], op.getRhsContracted(), b.constant(elementOf(op.getRhs()), 0));
  rebuild(op, x, results);
  return success();
}

LogicalResult Padder::pad(ConvolutionOp op, Operands &x) {
  int64_t spatial = rankOf(op) - 3;
  for (auto [operand, summed] : llvm::zip_equal(
           x, std::array{concat(dimRange(1, spatial), spatial + 2), dimRange(0, spatial + 1)})) {
    for (int64_t dim : summed)
      b.makeDense(operand, dim);
    b.mask(operand, summed, b.constant(elementOf(operand.value), 0));
  }
  matchAndRebuild(op, x);
  return success();
}

bool Padder::maskWithIdentity(Operation *op, Padded &x, ArrayRef<int64_t> dims) {
  if (dynamicAmong(op->getOperand(0), dims).empty())
    return true;
  std::optional<BinaryKind> combiner = matchCombiner(op->getRegion(0));
  if (combiner)
    b.mask(x, dims, b.splat(getIdentity(*combiner, elementOf(x.value))));
  return combiner.has_value();
}

LogicalResult Padder::pad(ReduceOp op, Operands &x) {
  SmallVector<Padded, 1> results = matchLayouts(op, x);
  if (maskWithIdentity(op, x[0], op.getDims())) {
    // The later steps of a softmax then start from the masked scores too.
    if (matchCombiner(op.getBody()) == BinaryKind::Max &&
        op.getOperand(0).getParentBlock() == op->getBlock())
      values[op.getOperand(0)] = x[0];
    rebuild(op, x, results);
    return success();
  }
  // Any other body carries along whether each side is real.
  size_t count = op.getNumResults();
  SmallVector<Value> inputs = valuesOf(ArrayRef(x).take_front(count)),
                     inits = valuesOf(ArrayRef(x).drop_front(count));
  inputs.push_back(b.isInside(x[0], op.getDims()));
  inits.push_back(b.constant(b.getI1Type(), 1));
  auto guarded = ReduceOp::create(b, inputs, inits, op.getDims());
  b.buildBody(guarded.getBody(), inputs, [&](GraphBuilder &body, ValueRange scalars) {
    ValueRange first = scalars.take_front(count), second = scalars.slice(count + 1, count);
    SmallVector<Value> combined = inlineBody(body, op.getBody(), first, second);
    for (auto [both, left, right] : llvm::zip_equal(combined, first, second))
      both = body.select(scalars.back(), body.select(scalars[count], both, right), left);
    combined.push_back(body.binary(BinaryKind::Or, scalars[count], scalars.back()));
    return combined;
  });
  for (auto [result, fresh, padded] : llvm::zip(op.getResults(), guarded.getResults(), results))
    values[result] = {fresh, padded.dims};
  return success();
}

LogicalResult Padder::pad(ReduceWindowOp op, Operands &x) {
  SmallVector<Padded, 1> results = matchLayouts(op, x);
  Dims overhanging = llvm::filter_to_vector(dimRange(0, op.getHigh().size()),
                                            [&](int64_t dim) { return op.getHigh()[dim] > 0; });
  if (!maskWithIdentity(op, x[0], overhanging))
    return refuse(op, "its windows reach beyond the end, and its body has no identity");
  rebuild(op, x, results);
  return success();
}

LogicalResult Padder::pad(ScanOp op, Operands &x) {
  SmallVector<Padded, 1> results = matchLayouts(op, x);
  if (op.getReverse() && !maskWithIdentity(op, x[0], static_cast<int64_t>(op.getDim())))
    return refuse(op, "it starts from the end, and its body has no identity");
  rebuild(op, x, results);
  return success();
}

LogicalResult Padder::pad(SortOp op, Operands &x) {
  SmallVector<Padded, 1> results = matchLayouts(op, x);
  Value inside = b.isInside(x[0], static_cast<int64_t>(op.getDim()));
  if (!inside) {
    rebuild(op, x, results);
    return success();
  }
  size_t count = x.size();
  SmallVector<Value> inputs = valuesOf(x);
  inputs.push_back(inside);
  auto guarded = SortOp::create(b, inputs, op.getDim());
  b.buildBody(guarded.getBody(), inputs, [&](GraphBuilder &body, ValueRange scalars) {
    Value precedes = inlineBody(body, op.getBody(), scalars.take_front(count),
                                scalars.slice(count + 1, count))[0];
    precedes = body.binary(BinaryKind::Or, precedes, body.unary(UnaryKind::Not, scalars.back()));
    return SmallVector<Value>{body.binary(BinaryKind::And, scalars[count], precedes)};
  });
  for (auto [result, fresh, padded] : llvm::zip(op.getResults(), guarded.getResults(), results))
    values[result] = {fresh, padded.dims};
  return success();
}

LogicalResult Padder::pad(RoutineOp op, Operands &x) {
  if (op.getCallee() == "check.index") {
    // It is given an index that is out of range, or else 0.
    SmallVector<Value> operands{b.convert(x[0].value, b.getI64Type())};
    for (size_t end : {0, 1}) {
      AffineExpr limit =
          sizes.fit(llvm::map_to_vector<8>(instances.counterpartsOf(op), [&](Operation *other) {
            return static_cast<int64_t>(cast<RoutineOp>(other).getParameters()[end]);
          }));
      if (!limit)
        return refuse(op, kNoFormula);
      operands.push_back(b.valueOf(limit));
    }
    Value isAbove = b.compare(Comparison::Ge, operands[0], operands[1]);
    operands.insert(
        operands.begin(),
        b.binary(BinaryKind::And, isAbove, b.compare(Comparison::Le, operands[0], operands[2])));
    StringRef message = "{0} is out of range: it must be between {1} and {2}";
    RoutineOp::create(b, TypeRange(), "check.assertion", operands,
                      llvm::to_vector_of<double>(message.bytes()), 0);
    return success();
  }
  // Users' code must not see padding.
  bool isOwn =
      op.getNumResults() > 0 && op.getCallee() != "callback" && !op.getCallee().starts_with("@");
  for (Value tensor : llvm::concat<Value>(op.getOperands(), op.getResults()))
    if (size_t first = isOwn ? op.getBatchRank() : 0;
        !dynamicAmong(tensor, dimRange(first, rankOf(tensor) - first)).empty())
      return refuse(op, "only the batch of a library call may be dynamic");
  matchAndRebuild(op, x);
  return success();
}

} // namespace mlir::plait::dynamic
