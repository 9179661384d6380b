// Ops that combine or order elements by a scalar body.
#include "dialects/plait/formula.h"

namespace mlir::plait {
namespace {

using sharding::FactorKind;
using sharding::FactorMap;

template <typename Adaptor>
bool checkOperands(const ShapeRule &rule, Adaptor op) {
  return rule.tensors(op.getOperands()) && rule.sameShapes("inputs", op.getInputs()) &&
         rule.require(op.getOperands().size() % 2 == 0, "each input needs an initial value") &&
         llvm::all_of_zip(op.getInputs(), op.getInits(), [&](Value input, Value init) {
           return rule.scalar("an initial value", init, elementOf(input));
         });
}

LogicalResult withShape(ValueRange inputs, ArrayRef<int64_t> shape,
                        SmallVectorImpl<Type> &results) {
  for (Value input : inputs)
    results.push_back(typeOf(input).clone(shape));
  return success();
}

/// Where a term of the result's element at `index` lies in the inputs.
Index termAt(ReduceOp op, Index index, const Coordinates &term) {
  for (auto [dim, at] : llvm::zip_equal(op.getDims(), term))
    index.coordinates.insert(index.coordinates.begin() + dim, at);
  return index;
}

} // namespace

std::optional<BinaryKind> matchCombiner(Region &body) {
  if (body.getNumArguments() != 2)
    return std::nullopt;
  auto op = body.front().getTerminator()->getOperand(0).getDefiningOp<BinaryOp>();
  if (op && isCombiner(op.getKind()) && op.getLhs() != op.getRhs() &&
      llvm::all_of(op.getOperands(),
                   [&](Value x) { return llvm::is_contained(body.getArguments(), x); }))
    return op.getKind();
  return std::nullopt;
}

LogicalResult verifyScalarBody(Operation *op, ValueRange tensors, TypeRange results) {
  SmallVector<Type> scalars;
  for (size_t i : llvm::seq(2 * tensors.size()))
    scalars.push_back(scalarType(elementOf(tensors[i % tensors.size()])));
  Region &body = op->getRegion(0);
  if (failed(
          verifyRegion(op, body, "the body", scalars,
                       results.empty() ? TypeRange(scalars).take_front(tensors.size()) : results)))
    return failure();
  for (Operation &inner : body.front().without_terminator())
    if (!isa<HasFormula>(inner))
      return ShapeRule(&inner).error("not allowed in the body of ", op->getName().stripDialect());
  return success();
}

LogicalResult ReduceOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                         Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "reduce");
  if (!checkOperands(rule, op) || !rule.dims("dims", op.getDims(), rankOf(op.getInputs()[0])) ||
      !rule.require(llvm::is_sorted(op.getDims()), "dims must be in increasing order"))
    return failure();
  Value input = op.getInputs()[0];
  return withShape(op.getInputs(), pick(shapeOf(input), otherDims(rankOf(input), op.getDims())),
                   results);
}

LogicalResult ReduceOp::verify() { return verifyScalarBody(*this, getInputs()); }

double ReduceOp::countTerms() {
  return static_cast<double>(llvm::product_of(pick(shapeOf(getInputs()[0]), getDims())));
}

FactorMap ReduceOp::getFactors() {
  FactorMap map(*this);
  size_t kept = 0;
  for (auto [dim, size] : llvm::enumerate(shapeOf(getInputs()[0]))) {
    bool isReduced = llvm::is_contained(getDims(), dim);
    SmallVector<FactorMap::Dim *> dims;
    for (size_t i : llvm::seq(getInputs().size())) {
      dims.push_back(&map.operands[i][dim]);
      if (!isReduced)
        dims.push_back(&map.results[i][kept]);
    }
    kept += isReduced ? 0 : 1;
    map.tie(dims, size, isReduced ? FactorKind::Reduction : FactorKind::Parallel);
  }
  return map;
}

Elements ReduceOp::emitElements(ElementEmitter &emitter, const Index &index) {
  ArrayRef<int64_t> shape = shapeOf(getInputs()[0]);
  Accumulator accumulator(emitter, getBody());
  auto step = [&](const Coordinates &inner, ArrayRef<Lanes> state) {
    return accumulator.combine(state, accumulator.read(getInputs(), termAt(*this, index, inner)));
  };
  return accumulator.finish(accumulator.accumulate(pick(shape, getDims()), emitter.widthAt(index),
                                                   accumulator.read(getInits(), {}), step));
}

void ReduceOp::visitReads(ReadVisitor &visitor, const Index &index) {
  visitor.loop(pick(shapeOf(getInputs()[0]), getDims()), [&](const Coordinates &term) {
    for (Value input : getInputs())
      visitor.read(input, termAt(*this, index, term));
  });
}

LogicalResult ReduceWindowOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                               Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "reduce_window");
  if (!checkOperands(rule, op) || !rule.window(op, shapeOf(op.getInputs()[0]), op.getSizes()))
    return failure();
  Dims shape;
  for (auto [dim, window] : llvm::enumerate(windowOf(op, op.getSizes())))
    shape.push_back(window.resultSize(shapeOf(op.getInputs()[0])[dim]));
  return withShape(op.getInputs(), shape, results);
}

LogicalResult ReduceWindowOp::verify() { return verifyScalarBody(*this, getInputs()); }

SmallVector<WindowDim> ReduceWindowOp::getWindow() { return windowOf(*this, getSizes()); }

double ReduceWindowOp::countTerms() { return static_cast<double>(llvm::product_of(getSizes())); }

FactorMap ReduceWindowOp::getFactors() {
  SmallVector<WindowDim> window = getWindow();
  return FactorMap::pointwise(*this, [&](size_t dim) { return !window[dim].isTrivial(); });
}

Elements ReduceWindowOp::emitElements(ElementEmitter &emitter, const Index &index) {
  SmallVector<WindowDim> window = getWindow();
  Accumulator accumulator(emitter, getBody());
  auto step = [&](const Coordinates &offsets, ArrayRef<Lanes> state) {
    Lanes inside = emitter.w.boolean(true);
    Coordinates source = index.coordinates;
    for (auto [dim, size] : llvm::enumerate(shapeOf(getInputs()[0])))
      if (!window[dim].isTrivial())
        source[dim] =
            emitWindowPosition(emitter, window[dim], size, index[dim], offsets[dim], inside);
    LanesList next =
        accumulator.combine(state, accumulator.read(getInputs(), index.with(source).where(inside)));
    for (auto [fresh, old] : llvm::zip_equal(next, state))
      fresh = select(inside, fresh, old);
    return next;
  };
  return accumulator.finish(accumulator.accumulate(getSizes(), emitter.widthAt(index),
                                                   accumulator.read(getInits(), {}), step));
}

void ReduceWindowOp::visitReads(ReadVisitor &visitor, const Index &index) {
  visitor.loop(getSizes(), [&](const Coordinates &offsets) {
    Coordinates source;
    for (auto [window, at, offset] : llvm::zip_equal(getWindow(), index.coordinates, offsets))
      source.push_back(visitor.windowPosition(window, at, offset));
    for (Value input : getInputs())
      visitor.read(input, index.with(source));
  });
}

LogicalResult ScanOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                       SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "scan");
  if (!checkOperands(rule, op) ||
      !rule.dims("dim", op.getDimAttr().getInt(), rankOf(op.getInputs()[0])))
    return failure();
  return withShape(op.getInputs(), shapeOf(op.getInputs()[0]), results);
}

LogicalResult ScanOp::verify() { return verifyScalarBody(*this, getInputs()); }

double ScanOp::countInstructions() { return kScanInstructions; }

FactorMap ScanOp::getFactors() {
  return FactorMap::pointwise(*this, [&](size_t dim) { return dim == getDim(); });
}

LogicalResult SortOp::inferReturnTypes(MLIRContext *, std::optional<Location> location, Adaptor op,
                                       SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "sort");
  if (!rule.tensors(op.getOperands()) || !rule.sameShapes("inputs", op.getInputs()) ||
      !rule.dims("dim", op.getDimAttr().getInt(), rankOf(op.getInputs()[0])))
    return failure();
  return withShape(op.getInputs(), shapeOf(op.getInputs()[0]), results);
}

LogicalResult SortOp::verify() {
  Type verdict = scalarType(IntegerType::get(getContext(), 1));
  return verifyScalarBody(*this, getInputs(), verdict);
}

double SortOp::countInstructions() {
  return kMergeInstructions * std::log2(2 + shapeOf(getResult(0))[getDim()]);
}

FactorMap SortOp::getFactors() {
  return FactorMap::pointwise(*this, [&](size_t dim) { return dim == getDim(); });
}

} // namespace mlir::plait
