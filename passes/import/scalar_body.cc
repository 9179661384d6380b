#include "passes/import/scalar_body.h"

#include "passes/import/importer.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::plait::importer {
namespace {

/// How many ops may lie between a constant and the body that uses it from outside.
constexpr int kMaxConstantDepth = 16;

/// Copies the ops that compute `value` from constants. Null if there are none such.
Value copyConstant(OpBuilder &builder, Value value, IRMapping &copies, int depth = 0) {
  if (Value copy = copies.lookupOrNull(value))
    return copy;
  if (Value source = skipBarrier(value); source != value && depth <= kMaxConstantDepth) {
    Value copy = copyConstant(builder, source, copies, depth + 1);
    copies.map(value, copy);
    return copy;
  }
  Operation *definition = value.getDefiningOp();
  if (!isa_and_present<HasFormula>(definition) || depth > kMaxConstantDepth)
    return nullptr;
  for (Value operand : definition->getOperands())
    if (!copyConstant(builder, operand, copies, depth + 1))
      return nullptr;
  builder.clone(*definition, copies);
  return copies.lookup(value);
}

} // namespace

ScalarBody::ScalarBody(SourceOp &op, Region &source, StringRef role, Form form,
                       ArrayRef<Tensor> tensors)
    : op(op), role(role) {
  if (!op.ok())
    return;
  TensorTypes scalars;
  for (Tensor x : tensors)
    scalars.push_back(scalarType(x.element()));
  results = scalars;
  if (form != Form::kCombiner)
    results = {scalarType(form == Form::kMap ? op.result().getElementType() : op.b.getI1Type())};
  if (form != Form::kMap)
    scalars.append(TensorTypes(scalars));
  op.importer.buildRegion(region, scalars, [&](const Tensors &arguments) {
    Tensors ordered = arguments;
    if (form == Form::kComparator)
      for (size_t i : llvm::seq(arguments.size()))
        ordered[i] = arguments[i / 2 + i % 2 * tensors.size()];
    return op.importer.inlineRegion(op, source, role, ordered, ArrayRef(results));
  });
}

ScalarBody::ScalarBody(SourceOp &op, StringRef role, const TensorTypes &scalars,
                       function_ref<Tensors(Tensors)> build)
    : op(op), role(role), results(scalars) {
  TensorTypes arguments = scalars;
  arguments.append(scalars);
  op.importer.buildRegion(region, arguments, build);
}

void ScalarBody::swapArguments() {
  for ([[maybe_unused]] unsigned i : llvm::seq(region.getNumArguments() / 2)) {
    BlockArgument first = region.getArgument(0);
    first.replaceAllUsesWith(region.addArgument(first.getType(), first.getLoc()));
    region.eraseArgument(0);
  }
}

void ScalarBody::moveInto(Operation *owner) {
  Block &block = region.front();
  auto builder = OpBuilder(owner->getContext());
  builder.setInsertionPointToStart(&block);
  IRMapping copies;
  for (Operation &inner : block) {
    if (!op.require(isa<HasFormula, YieldOp>(inner), role, " cannot hold ",
                    inner.getName().stripDialect(), ": it must be a formula on scalars"))
      return;
    for (OpOperand &operand : inner.getOpOperands()) {
      if (operand.get().getParentBlock() == &block)
        continue;
      Value copy = copyConstant(builder, operand.get(), copies);
      if (!op.require(copy != nullptr, role, " may use only constants from outside"))
        return;
      operand.set(copy);
    }
  }
  owner->getRegion(0).takeBody(region);
}

Tensors ScalarBody::apply(ArrayRef<Tensor> arguments, ArrayRef<int64_t> shape) {
  bool isPointwise = llvm::all_of(region.front().without_terminator(), [](Operation &inner) {
    return (inner.hasTrait<Pointwise>() || isa<ConstantOp>(inner)) && !rankOf(inner.getResult(0));
  });
  SmallVector<Value> parts = partsOf(arguments);
  return fromParts(isPointwise ? applyPointwise(parts, shape) : applyInLoop(parts, shape), results);
}

SmallVector<Value> ScalarBody::applyPointwise(ValueRange parts, ArrayRef<int64_t> shape) {
  GraphBuilder &b = op.b;
  IRMapping lifted;
  lifted.map(region.getArguments(), parts);
  auto lift = [&](Value scalar) { return b.broadcast(lifted.lookupOrDefault(scalar), shape); };
  for (Operation &inner : region.front().without_terminator()) {
    SmallVector<Value> operands = llvm::map_to_vector(inner.getOperands(), lift);
    Operation *copy = b.clone(inner, lifted);
    copy->setOperands(operands);
    if (!operands.empty())
      copy->getResult(0).setType(typeOf(copy->getResult(0)).clone(shape));
  }
  return llvm::map_to_vector(region.front().getTerminator()->getOperands(), lift);
}

SmallVector<Value> ScalarBody::applyInLoop(ValueRange parts, ArrayRef<int64_t> shape) {
  GraphBuilder &b = op.b;
  int64_t count = ShapedType::getNumElements(shape);
  Tensors flats;
  for (Type part : partTypesOf(results))
    flats.push_back(zeros(b, cast<RankedTensorType>(part).clone(ArrayRef(count))));
  auto step = [&](Value i, Tensors carried) {
    IRMapping scalars;
    for (auto [argument, part] : llvm::zip_equal(region.getArguments(), parts))
      scalars.map(Value(argument),
                  b.reshape(DynamicSliceOp::create(b, b.reshape(part, count), i, Dims{1}), {}));
    for (Operation &inner : region.front().without_terminator())
      b.clone(inner, scalars);
    for (auto [flat, result] :
         llvm::zip_equal(carried, region.front().getTerminator()->getOperands()))
      flat.re =
          DynamicUpdateOp::create(b, flat.re, b.reshape(scalars.lookupOrDefault(result), 1), i);
    return carried;
  };
  if (count > 0)
    flats = op.importer.buildFor(count, flats, step);
  return llvm::map_to_vector(flats, [&](Tensor flat) { return b.reshape(flat.re, shape); });
}

Tensors promoteFor(SourceOp &op, Region &combiner, ArrayRef<Tensor> tensors) {
  Tensors promoted(tensors);
  for (auto [x, scalar] : llvm::zip(promoted, leavesOf(combiner.getArgumentTypes()))) {
    Type from = x.element(), to = scalar.getElementType();
    if (op.require(kindOf(from) == kindOf(to) &&
                       partOf(from).getIntOrFloatBitWidth() <= partOf(to).getIntOrFloatBitWidth(),
                   "the body takes ", to, ", to which ", from, " cannot be promoted"))
      x = convert(op.b, x, to);
  }
  return promoted;
}

} // namespace mlir::plait::importer
