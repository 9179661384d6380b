// Shardy's ops, and the custom calls that XLA had for the same ends.
#include "passes/import/importer.h"

namespace mlir::plait::importer {
namespace {

Tensors importConstraint(StringRef attribute, SourceOp &op) {
  GraphBuilder &b = op.b;
  auto spec = op.importer.shardings.resolve(op.find(attribute), op[0].type(), b.getLoc());
  if (!op.absorb(succeeded(spec)))
    return {};
  return constrain(b, op.operands, *spec);
}

Tensors importEdge(SourceOp &op) {
  return op.find("sharding") ? importConstraint("sharding", op) : op.operands;
}

Tensors importGroup(SourceOp &op) {
  int64_t group = op.integer("group_id", 0);
  for (Value part : partsOf(op.operands))
    ShardingGroupOp::create(op.b, part, group);
  return {};
}

/// The shardings of a computation's operands or results.
Specs readSpecs(SourceOp &op, StringRef name, TypeRange types) {
  if (!op.ok())
    return {};
  FailureOr<Specs> specs = op.importer.shardings.resolveEach(op.find(name), types, op.b.getLoc());
  return op.absorb(succeeded(specs)) ? *specs : Specs();
}

Tensors importNamedComputation(SourceOp &op) {
  auto read = [&](StringRef name, TypeRange types) {
    return op.find(name) ? readSpecs(op, name, types) : Specs();
  };
  Tensors inputs = constrain(op.b, op.operands, read("in_shardings", op.source->getOperandTypes()));
  Tensors results =
      op.importer.inlineRegion(op, op.region(), "the body", inputs, ArrayRef(op.results));
  return constrain(op.b, results, read("out_shardings", op.source->getResultTypes()));
}

ArrayAttr listForParts(Builder &b, ArrayRef<sharding::SpecAttr> specs,
                       ArrayRef<RankedTensorType> types) {
  SmallVector<Attribute> list;
  for (auto [spec, type] : llvm::zip_equal(specs, types))
    list.append(partTypesOf(type).size(), spec);
  return b.getArrayAttr(list);
}

Tensors importManualComputation(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  GraphBuilder &b = op.b;
  Specs inputs = readSpecs(op, "in_shardings", op.source->getOperandTypes());
  Specs outputs = readSpecs(op, "out_shardings", op.source->getResultTypes());
  ArrayRef<Attribute> axes = op.array("manual_axes");
  if (!op.require(llvm::all_of(axes, llvm::IsaPred<StringAttr>), "manual_axes must be names"))
    return {};
  Tensors operands = op.operands;
  TensorTypes locals = leavesOf(op.region().getArgumentTypes());
  // Each shard draws its own random numbers, as each iteration of a loop does.
  Value iteration = op.importer.isIterationHidden() ? Value() : op.importer.getInnerIteration();
  if (iteration) {
    sharding::MeshAttr mesh = op.importer.shardings.getMainMesh();
    if (!inputs.empty() || !outputs.empty())
      mesh = (inputs.empty() ? outputs : inputs).front().getMesh();
    sharding::DimSharding split;
    for (auto [i, name] : llvm::enumerate(mesh.getNames()))
      if (llvm::is_contained(axes, name))
        split.axes.push_back(mesh.getAxis(static_cast<int64_t>(i)));
    Type count = elementOf(iteration);
    operands.push_back(b.add(b.iota(count, sharding::sizeOf(split.axes), 0), iteration));
    inputs.push_back(sharding::SpecAttr::get(b.getContext(), mesh, split, {}, {}));
    locals.push_back(RankedTensorType::get({1}, count));
  }
  auto manual = ManualOp::create(b, partTypesOf(op.results), partsOf(operands),
                                 listForParts(b, inputs, typesOf(operands)),
                                 listForParts(b, outputs, op.results), b.getArrayAttr(axes));
  op.importer.buildRegion(manual.getBody(), locals, [&](Tensors arguments) {
    Value own = iteration ? b.reshape(arguments.pop_back_val().re, {}) : Value();
    return op.importer.inlineIsolated(op, "the body", arguments, own);
  });
  if (!op.ok() || !op.absorb(succeeded(manual.verify())))
    return {};
  return fromParts(manual.getResults(), op.results);
}

/// Resolves an mhlo.sharding of `type`, and opens the dimensions that the op calls unspecified.
MeshedSharding readHloSharding(SourceOp &op, Attribute text, Type type) {
  auto resolved = op.importer.shardings.resolveHlo(text, type, op.b.getLoc());
  if (!op.absorb(succeeded(resolved)))
    return {};
  MeshedSharding result = resolved->front();
  StringRef config = op.find("backend_config") ? op.string("backend_config") : "";
  if (!result.spec || !config.consume_front("unspecified_dims=[") || !config.consume_back("]") ||
      config.empty())
    return result;
  SmallVector<sharding::DimSharding> dims(result.spec.getDims());
  for (StringRef entry : llvm::split(config, ','))
    if (size_t dim = 0; op.require(!entry.trim().getAsInteger(10, dim) && dim < dims.size(),
                                   "unspecified_dims: ", type, " has no dim ", entry))
      dims[dim].open = true;
  result.spec = result.spec.withDims(dims);
  return result;
}

Tensors importShardingCall(SourceOp &op) {
  Attribute text = op.take(kHloShardingAttr);
  return text ? constrain(op.b, op.operands, readHloSharding(op, text, op[0].type()).spec)
              : op.operands;
}

Attribute findHloSharding(Value source) {
  if (Operation *definition = source.getDefiningOp())
    return definition->getAttr(kHloShardingAttr);
  auto function = dyn_cast<func::FuncOp>(source.getParentBlock()->getParentOp());
  return function
             ? function.getArgAttr(cast<BlockArgument>(source).getArgNumber(), kHloShardingAttr)
             : nullptr;
}

Tensors importManualBorder(bool isExit, SourceOp &op) {
  MeshedSharding outer =
      readHloSharding(op, findHloSharding(op.source->getOperand(0)), op[0].type());
  MeshedSharding inner = readHloSharding(op, op.take(kHloShardingAttr), op.result());
  if (isExit)
    std::swap(outer, inner);
  if (op.importer.shardings.getDeviceCount() == 1)
    return op.operands;
  op.require(isInFunction(op.b.getBlock()), "cannot stand in a scalar body");
  SmallVector<Attribute> axes;
  // A wholly manual sharding is so on any mesh.
  if (outer.spec && !inner.manualAxes.empty())
    for (StringAttr axis :
         inner.spec ? ArrayRef(inner.manualAxes) : outer.spec.getMesh().getNames())
      if (!llvm::is_contained(outer.manualAxes, axis))
        axes.push_back(axis);
  if (!op.require(!axes.empty(),
                  "the sharding must be manual on the side of the shard, and only there"))
    return {};
  ManualBorder border{isExit, outer.spec, op.b.getArrayAttr(axes), inner.manualAxes.size()};
  return {op[0].map([&](Value x) {
    return !op.requireStaticResults()
               ? x
               : op.importer.manualRegions.cross(op.b, x, op.result().getShape(), border);
  })};
}

} // namespace

void addAnnotationRules(Rules &rules) {
  rules["@Sharding"] = {importShardingCall, 1};
  rules["@SPMDFullToShardShape"] = {std::bind_front(importManualBorder, false), 1};
  rules["@SPMDShardToFullShape"] = {std::bind_front(importManualBorder, true), 1};
  for (StringRef name : {"sdy.sharding_constraint", "sdy.reshard"})
    rules[name] = {std::bind_front(importConstraint, "sharding"), 1};
  // These say how to reach a sharding, which the partitioner works out for itself.
  for (StringRef name : {"sdy.all_gather", "sdy.all_reduce", "sdy.all_slice", "sdy.all_to_all",
                         "sdy.collective_permute", "sdy.reduce_scatter",
                         "sdy.replicated_to_unreduced", "sdy.sharded_to_unreduced"})
    rules[name] = {std::bind_front(importConstraint, "out_sharding"), 1};
  for (StringRef name :
       {"sdy.data_flow_edge", "sdy.func_data_flow_edge", "sdy.propagation_barrier"})
    rules[name] = {importEdge, 1};
  rules["sdy.sharding_group"] = {importGroup, 1, 0};
  rules["sdy.named_computation"] = {importNamedComputation, kAnyCount, kAnyCount, 1, true};
  rules["sdy.manual_computation"] = {importManualComputation, kAnyCount, kAnyCount, 1, true};
}

} // namespace mlir::plait::importer
