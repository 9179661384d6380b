#include "passes/propagate/annotations.h"

#include "dialects/sharding/axes.h"

namespace mlir::plait {
namespace {

using namespace sharding;

/// Bounds the work that is repeated for a free value, and the recursion that repeats it.
constexpr int kMaxFreeDepth = 24;

/// Calls `visit` with each sharding in `function`, its place, and the op that it is written on.
void forEachAnnotation(func::FuncOp function,
                       function_ref<void(SpecAttr, Location, Operation *)> visit) {
  for (BlockArgument argument : function.getArguments())
    if (auto spec = function.getArgAttrOfType<SpecAttr>(argument.getArgNumber(), kShardingAttr))
      visit(spec, argument.getLoc(), function);
  for (unsigned i : llvm::seq(function.getNumResults()))
    if (auto spec = function.getResultAttrOfType<SpecAttr>(i, kShardingAttr))
      visit(spec, function.getLoc(), function);
  function.walk([&](Operation *op) {
    for (OpResult result : op->getResults())
      if (SpecAttr spec = getStatedSharding(result))
        visit(spec, op->getLoc(), op);
    if (auto manual = dyn_cast<ManualOp>(op))
      for (SpecAttr spec : manual.getInShardings().getAsRange<SpecAttr>())
        visit(spec, op->getLoc(), op);
  });
}

LogicalResult checkAnnotation(SpecAttr spec, Location location, Operation *op, int64_t devices) {
  MeshAttr mesh = spec.getMesh();
  if (mesh.getDeviceCount() != 1 && mesh.getDeviceCount() != devices)
    return emitError(location) << "sharding " << spec.describe() << " is on a mesh of "
                               << mesh.getDeviceCount() << " devices, but the program runs on "
                               << devices;
  if (auto own = dyn_cast<ManualOp>(op); own && getMeshOf(own) != mesh)
    return emitError(location) << "sharding " << spec.describe()
                               << " is on another mesh than the region's first sharding";
  Axes used = join(spec.getUnreduced());
  for (const DimSharding &dim : spec.getDims())
    used = join(used, dim.axes);
  for (auto manual = op->getParentOfType<ManualOp>(); manual && !used.empty();
       manual = manual->getParentOfType<ManualOp>()) {
    Axes manualAxes = getManualAxes(manual, mesh);
    bool otherMesh = getMeshOf(manual) && getMeshOf(manual) != mesh;
    if (!otherMesh && without(used, manualAxes) == used)
      continue;
    InFlightDiagnostic error = emitError(location) << "sharding " << spec.describe();
    if (otherMesh)
      error << " is on another mesh than the manual region around it";
    else
      error << " uses one of the axes " << mesh.describe(manualAxes) << ", which are manual here";
    error.attachNote(manual.getLoc()) << "the manual region is here";
    return error;
  }
  return success();
}

bool isPartitioned(func::FuncOp function) {
  auto hasWholeType = [](ArrayAttr ports) {
    return ports && llvm::any_of(ports.getAsRange<DictionaryAttr>(),
                                 [](DictionaryAttr port) { return port.contains(kWholeTypeAttr); });
  };
  return hasWholeType(function.getAllArgAttrs()) || hasWholeType(function.getAllResultAttrs());
}

} // namespace

FailureOr<bool> checkAnnotations(func::FuncOp function) {
  if (function.isExternal() || isPartitioned(function))
    return false;
  int64_t devices = getDeviceCount(function->getParentOfType<ModuleOp>());
  bool annotated = false, valid = true;
  forEachAnnotation(function, [&](SpecAttr spec, Location location, Operation *op) {
    annotated = true;
    valid = valid && succeeded(checkAnnotation(spec, location, op, devices));
  });
  Operation *call = nullptr;
  function.walk([&](Operation *op) {
    annotated |= isa<ShardingGroupOp, ManualOp>(op);
    call = isa<CallOpInterface>(op) ? op : call;
  });
  if (annotated && call)
    return emitError(call->getLoc(), "calls must be inlined before shardings are propagated");
  if (!valid || (annotated && failed(checkIsGraph(function))))
    return failure();
  return annotated;
}

SpecAttr getStatedSharding(OpResult result) {
  Operation *op = result.getOwner();
  if (auto shard = dyn_cast<ShardOp>(op))
    return shard.getSharding();
  auto manual = dyn_cast<ManualOp>(op);
  auto specs = manual ? manual.getOutShardings()
                      : dyn_cast_if_present<ArrayAttr>(op->getDiscardableAttr(kShardingAttr));
  return specs ? cast<SpecAttr>(specs[result.getResultNumber()]) : SpecAttr();
}

MeshAttr getMeshOf(ManualOp op) {
  ArrayAttr specs = op.getInputs().empty() ? op.getOutShardings() : op.getInShardings();
  return specs.empty() ? MeshAttr() : cast<SpecAttr>(specs[0]).getMesh();
}

Axes getManualAxes(ManualOp op, MeshAttr mesh) {
  Axes axes;
  for (StringRef name : op.getManualAxes().getAsValueRange<StringAttr>())
    if (std::optional<Axis> axis = mesh.findAxis(name))
      axes.push_back(*axis);
  return unite(axes);
}

MeshAttr findMesh(func::FuncOp function) {
  MeshAttr found;
  forEachAnnotation(function, [&](SpecAttr spec, Location, Operation *) {
    if (!found || spec.getMesh().getDeviceCount() > found.getDeviceCount())
      found = spec.getMesh();
  });
  return found;
}

void forEachTensorOp(func::FuncOp function, function_ref<void(Operation *)> visit) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isa<WhileOp, CaseOp, ManualOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
}

void forEachValue(func::FuncOp function, function_ref<void(Value)> visit) {
  llvm::for_each(function.getArguments(), visit);
  forEachTensorOp(function, [&](Operation *op) {
    llvm::for_each(op->getResults(), visit);
    if (isa<WhileOp, ManualOp>(op))
      for (Region &region : op->getRegions())
        llvm::for_each(region.getArguments(), visit);
  });
}

DenseSet<Value> findFreeValues(func::FuncOp function) {
  DenseMap<Value, int> depths;
  function.walk([&](Operation *op) {
    if (!isa<ConstantOp, IotaOp>(op) && !op->hasTrait<Pointwise>() && !op->hasTrait<View>())
      return;
    OpResult result = op->getResult(0);
    if (rankOf(result) == 0 || getStatedSharding(result) ||
        llvm::any_of(result.getUsers(), llvm::IsaPred<ShardingGroupOp>))
      return;
    int depth = 0;
    for (Value operand : op->getOperands())
      if (rankOf(operand) > 0)
        depth = std::max(depth, depths.lookup_or(operand, kMaxFreeDepth));
    if (depth < kMaxFreeDepth)
      depths[result] = depth + 1;
  });
  return {llvm::from_range, llvm::make_first_range(depths)};
}

} // namespace mlir::plait
