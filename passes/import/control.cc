// Calls, loops, branches and barriers, and the ops on tuples and tokens, which dissolve.
#include "passes/import/importer.h"

namespace mlir::plait::importer {
namespace {

Tensors importWhile(SourceOp &op) {
  Importer &importer = op.importer;
  TensorTypes carried = typesOf(op.operands), verdict{scalarType(op.b.getI1Type())};
  auto inlineAs = [&](unsigned region, StringRef role, ArrayRef<RankedTensorType> results) {
    return [&, region, role, results](const Tensors &arguments) {
      return importer.inlineRegion(op, op.region(region), role, arguments, results);
    };
  };
  return importer.buildWhile(op.operands, inlineAs(0, "the condition", verdict),
                             inlineAs(1, "the body", carried));
}

/// The body takes a slice of each input and the carries, and returns a slice of each output and the
/// new carries.
Tensors importScan(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  GraphBuilder &b = op.b;
  auto carries = static_cast<size_t>(op.list("operandSegmentSizes", 2, 0)[1]);
  if (!op.require(carries <= std::min(op.operands.size(), op.results.size()),
                  "each initial value needs a result"))
    return {};
  ArrayRef<Tensor> inputs = ArrayRef(op.operands).drop_back(carries);
  TensorTypes stacked = typesOf(inputs), returned;
  llvm::append_range(stacked, ArrayRef(op.results).drop_back(carries));
  int64_t dim = op.integer("dimension", 0), count = op.integer("scan_dim_size", 0, 0);
  for (RankedTensorType type : stacked)
    if (op.requireDims("dimension", dim, type.getRank()))
      count = type.getDimSize(dim);
  for (RankedTensorType type : stacked)
    op.require(op.ok() && type.getDimSize(dim) == count, type, " does not have ", count,
               " steps along dim ", dim);
  bool isReverse = op.flag("is_reverse");
  if (!op.ok())
    return {};
  auto sliceOf = [&](RankedTensorType type) {
    return pick(type.getShape(), otherDims(type.getRank(), dim));
  };
  Tensors state;
  for (RankedTensorType type : ArrayRef(stacked).drop_front(inputs.size())) {
    state.push_back(zeros(b, type));
    returned.push_back(type.clone(sliceOf(type)));
  }
  llvm::append_range(state, ArrayRef(op.operands).take_back(carries));
  returned.append(typesOf(ArrayRef(state).take_back(carries)));
  auto step = [&](Value i, Tensors carried) {
    auto locate = [&](Tensor x) {
      SmallVector<Value> starts(x.rank(), b.integerLike(i, 0));
      starts[dim] = isReverse ? b.sub(b.integerLike(i, count - 1), i) : i;
      Dims sizes(x.shape());
      sizes[dim] = 1;
      return std::pair(starts, sizes);
    };
    Tensors arguments;
    for (Tensor x : inputs) {
      auto [starts, sizes] = locate(x);
      arguments.push_back(reshape(
          b, x.map([&](Value part) { return DynamicSliceOp::create(b, part, starts, sizes); }),
          sliceOf(x.type())));
    }
    llvm::append_range(arguments, ArrayRef(carried).take_back(carries));
    Tensors results =
        op.importer.inlineRegion(op, op.region(), "the body", arguments, ArrayRef(returned));
    for (auto [result, output] : llvm::zip(results, ArrayRef(carried).drop_back(carries))) {
      auto [starts, sizes] = locate(output);
      result = output.zip(reshape(b, result, sizes), [&](Value whole, Value slice) {
        return DynamicUpdateOp::create(b, whole, slice, starts);
      });
    }
    return results;
  };
  return count == 0 ? state : op.importer.buildFor(count, state, step);
}

/// `index` is the op's one operand, or stands for it.
Tensors buildCase(SourceOp &op, Value index) {
  unsigned count = op.source->getNumRegions();
  if (!op.require(count > 0, "there are no branches"))
    return {};
  auto branches = CaseOp::create(op.b, partTypesOf(op.results), index, count);
  for (unsigned i : llvm::seq(count))
    op.importer.buildRegion(branches.getRegion(i), {}, [&](const Tensors &) {
      Tensors results =
          op.importer.inlineRegion(op, op.region(i), "a branch", {}, ArrayRef(op.results));
      // The first branch settles the sizes that are left open.
      if (op.ok())
        op.results = typesOf(results);
      return results;
    });
  for (auto [result, type] : llvm::zip_equal(branches.getResults(), partTypesOf(op.results)))
    result.setType(type);
  return op.ok() ? fromParts(branches.getResults(), op.results) : Tensors();
}

bool requireSelector(SourceOp &op, Type element) {
  Type type = op.source->getOperand(0).getType();
  return op.require(type == scalarType(element), "the operand must be ", scalarType(element),
                    ", not ", type);
}

Tensors importCase(SourceOp &op) {
  return requireSelector(op, op.b.getI32Type()) ? buildCase(op, op[0].re) : Tensors();
}

Tensors importIf(SourceOp &op) {
  if (!requireSelector(op, op.b.getI1Type()))
    return {};
  return buildCase(op, op.b.convert(op.b.unary(UnaryKind::Not, op[0].re), op.b.getI32Type()));
}

Tensors importTupleElement(SourceOp &op) {
  auto tuple = dyn_cast<TupleType>(op.source->getOperand(0).getType());
  size_t index = op.integer("index", 0);
  if (!op.require(tuple && index < tuple.size(), op.source->getOperand(0).getType(),
                  " has no element ", index))
    return {};
  return Tensors(ArrayRef(op.operands)
                     .slice(leavesOf(tuple.getTypes().take_front(index)).size(),
                            leavesOf(tuple.getType(index)).size()));
}

Tensors passThrough(SourceOp &op) { return op.operands; }

/// A scalar body becomes one formula, which has no place for a barrier.
Tensors importBarrier(SourceOp &op) {
  if (op.operands.empty() || !isInFunction(op.b.getBlock()))
    return op.operands;
  TensorTypes types = typesOf(op.operands);
  return fromParts(BarrierOp::create(op.b, partTypesOf(types), partsOf(op.operands)).getResults(),
                   types);
}

Tensors importAsyncStart(SourceOp &op) {
  return op.importer.inlineRegion(op, op.region(), "the body", op.operands, std::nullopt);
}

} // namespace

void addControlRules(Rules &rules) {
  for (auto [name, callee] :
       {std::pair("func.call", "callee"), {"stablehlo.composite", "decomposition"}})
    rules[name] = {[callee](SourceOp &op) { return op.importer.inlineCall(op, callee); }, kAnyCount,
                   kAnyCount, kAnyCount, true};
  rules["chlo.scan"] = {importScan, kAnyCount, kAnyCount, 1};
  rules["stablehlo.while"] = {importWhile, kAnyCount, kAnyCount, 2, true};
  rules["stablehlo.case"] = {importCase, 1, kAnyCount, kAnyCount, true};
  rules["stablehlo.if"] = {importIf, 1, kAnyCount, 2, true};
  rules["stablehlo.async_start"] = {importAsyncStart, kAnyCount, 1, 1, true};
  rules["stablehlo.async_done"] = {passThrough, 1, kAnyCount, 0, true};
  rules["stablehlo.get_tuple_element"] = {importTupleElement, 1, 1, 0, true};
  rules["stablehlo.tuple"] = {passThrough, kAnyCount, 1, 0, true};
  rules["stablehlo.after_all"] = {passThrough, kAnyCount, 1, 0, true};
  // All memory is of one kind, and layouts are the compiler's to choose.
  for (StringRef name : {"@annotate_device_placement", "@LayoutConstraint"})
    rules[name] = {passThrough, 1};
  rules["stablehlo.create_token"] = {passThrough, 0, 1, 0, true};
  rules["stablehlo.optimization_barrier"] = {importBarrier, kAnyCount, kAnyCount, 0, true};
}

} // namespace mlir::plait::importer
