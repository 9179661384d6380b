// Ops in which devices exchange data.
#include "dialects/plait/ops.h"

namespace mlir::plait {
namespace {

bool checkForm(const ShapeRule &rule, Attribute groups) {
  auto listed = dyn_cast<DenseIntElementsAttr>(groups);
  bool isMatrix = listed && listed.getType().getRank() == 2 && listed.getType().getDimSize(1) > 0 &&
                  listed.getElementType().isSignlessInteger(64);
  return rule.require(isMatrix || isa<sharding::GroupsAttr>(groups),
                      "groups must be #sharding.groups or a matrix of i64");
}

/// Checks a list of devices, and that the mesh of symbolic groups is the module's.
LogicalResult verifyGroups(Operation *op, Attribute groups) {
  ShapeRule rule(op);
  auto module = op->getParentOfType<ModuleOp>();
  int64_t devices = module ? getDeviceCount(module) : 1;
  bool isPermute = isa<CollectivePermuteOp>(op);
  if (auto symbolic = dyn_cast<sharding::GroupsAttr>(groups))
    return success(rule.require(!isPermute, "the pairs must be listed") &&
                   rule.require(symbolic.getMesh().getDeviceCount() == devices, "the mesh has ",
                                symbolic.getMesh().getDeviceCount(),
                                " devices, but the module has ", devices));
  auto listed = cast<DenseIntElementsAttr>(groups);
  if (isPermute ? groupSizeOf(groups) != 2 : listed.getNumElements() != devices)
    return isPermute ? rule.error("each row must be a source and a target")
                     : rule.error("the groups must hold each of the ", devices, " devices");
  DenseSet<std::pair<int64_t, size_t>> seen;
  for (auto [i, device] : llvm::enumerate(listed.getValues<int64_t>()))
    if (!rule.require(device >= 0 && device < devices, "there is no device ", device, " among ",
                      devices) ||
        !rule.require(seen.insert({device, isPermute ? i % 2 : 0}).second, "device ", device,
                      " is named twice"))
      return failure();
  return success();
}

/// Each result is its operand, divided along `split` and multiplied along `join` by the group's
/// size.
template <typename Adaptor>
LogicalResult inferTypes(const ShapeRule &rule, Adaptor op, IntegerAttr split, IntegerAttr join,
                         SmallVectorImpl<Type> &results) {
  if (!rule.tensors(op.getInputs()) || !checkForm(rule, op.getGroups()))
    return failure();
  int64_t members = groupSizeOf(op.getGroups());
  for (Value input : op.getInputs()) {
    Dims shape(shapeOf(input));
    if (split) {
      if (!rule.dims("dim", split.getInt(), rankOf(input)) ||
          !rule.require(shape[split.getInt()] % members == 0, "dim ", split.getInt(), " of ",
                        describeShape(shape), " does not divide into ", members, " parts"))
        return failure();
      shape[split.getInt()] /= members;
    }
    if (join) {
      if (!rule.dims("dim", join.getInt(), rankOf(input)) ||
          !rule.span(shape[join.getInt()], members))
        return failure();
      shape[join.getInt()] *= members;
    }
    results.push_back(typeOf(input).clone(shape));
  }
  return success();
}

bool checkCombiner(const ShapeRule &rule, BinaryKind kind, ValueRange inputs) {
  return rule.require(isCombiner(kind), stringifyEnum(kind), " is no combiner") &&
         rule.tensors(inputs) &&
         llvm::all_of(llvm::map_range(inputs, elementOf), [&](Type element) {
           unsigned bits = element.getIntOrFloatBitWidth();
           return rule.require(element.isInteger() ? bits == 1 || bits >= 8
                                                   : bits >= 16 && kind <= BinaryKind::Max,
                               "cannot combine ", element, " by ", stringifyEnum(kind));
         });
}

/// Inside a manual region, the other axes may split all but the dimensions that are `exchanged`.
sharding::FactorMap factorsOf(Operation *op, ArrayRef<uint64_t> exchanged) {
  sharding::FactorMap map(op);
  for (auto [input, from, to] : llvm::zip_equal(op->getOperands(), map.operands, map.results))
    for (auto [dim, size] : llvm::enumerate(shapeOf(input)))
      if (!llvm::is_contained(exchanged, dim))
        map.tie({&from[dim], &to[dim]}, size);
  return map;
}

double totalBytes(TypeRange types) {
  return static_cast<double>(llvm::sum_of(llvm::map_range(types, bytesOf)));
}

/// The part of a tensor that does not stay where it is.
double movedFraction(IsCollective op) { return 1 - 1 / static_cast<double>(op.getGroupSize()); }

} // namespace

int64_t groupSizeOf(Attribute groups) {
  if (auto symbolic = dyn_cast<sharding::GroupsAttr>(groups))
    return sharding::sizeOf(symbolic.getAxes());
  return cast<DenseIntElementsAttr>(groups).getType().getDimSize(1);
}

std::vector<std::vector<int64_t>> listGroupsOf(Attribute groups) {
  if (auto symbolic = dyn_cast<sharding::GroupsAttr>(groups))
    return symbolic.listDevices();
  std::vector<std::vector<int64_t>> rows;
  for (int64_t device : cast<DenseIntElementsAttr>(groups).getValues<int64_t>()) {
    if (rows.empty() || std::ssize(rows.back()) == groupSizeOf(groups))
      rows.emplace_back();
    rows.back().push_back(device);
  }
  return rows;
}

LogicalResult AllReduceOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                            Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "all_reduce");
  return checkCombiner(rule, op.getCombiner(), op.getInputs())
             ? inferTypes(rule, op, {}, {}, results)
             : failure();
}

LogicalResult AllGatherOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                            Adaptor op, SmallVectorImpl<Type> &results) {
  return inferTypes({location, "all_gather"}, op, {}, op.getDimAttr(), results);
}

LogicalResult ReduceScatterOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                                Adaptor op, SmallVectorImpl<Type> &results) {
  ShapeRule rule(location, "reduce_scatter");
  return checkCombiner(rule, op.getCombiner(), op.getInputs())
             ? inferTypes(rule, op, op.getDimAttr(), {}, results)
             : failure();
}

LogicalResult AllToAllOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                           Adaptor op, SmallVectorImpl<Type> &results) {
  return inferTypes({location, "all_to_all"}, op, op.getSplitDimAttr(), op.getJoinDimAttr(),
                    results);
}

LogicalResult CollectivePermuteOp::inferReturnTypes(MLIRContext *, std::optional<Location> location,
                                                    Adaptor op, SmallVectorImpl<Type> &results) {
  return inferTypes({location, "collective_permute"}, op, {}, {}, results);
}

LogicalResult verifyCollective(Operation *op) {
  Attribute groups = cast<IsCollective>(op).getGroups();
  return checkForm(ShapeRule(op), groups) ? verifyGroups(op, groups) : failure();
}

sharding::FactorMap AllReduceOp::getFactors() { return factorsOf(*this, {}); }
sharding::FactorMap AllGatherOp::getFactors() { return factorsOf(*this, getDim()); }
sharding::FactorMap ReduceScatterOp::getFactors() { return factorsOf(*this, getDim()); }
sharding::FactorMap AllToAllOp::getFactors() {
  return factorsOf(*this, {getSplitDim(), getJoinDim()});
}
sharding::FactorMap CollectivePermuteOp::getFactors() { return factorsOf(*this, {}); }

double AllReduceOp::getBytesSent() {
  return 2 * movedFraction(*this) * totalBytes(getOperandTypes());
}
double AllGatherOp::getBytesSent() { return movedFraction(*this) * totalBytes(getResultTypes()); }
double ReduceScatterOp::getBytesSent() {
  return movedFraction(*this) * totalBytes(getOperandTypes());
}
double AllToAllOp::getBytesSent() { return movedFraction(*this) * totalBytes(getOperandTypes()); }
double CollectivePermuteOp::getBytesSent() { return totalBytes(getOperandTypes()); }

} // namespace mlir::plait
