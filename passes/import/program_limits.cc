#include "passes/import/program_limits.h"

#include "passes/import/tensor.h"

#include "mlir/IR/SymbolTable.h"

namespace mlir::plait::importer {
namespace {

constexpr int64_t kMaxInlinedOps = 4'000'000;
/// Of calls and regions together, and of tuples. The importer recurses on each.
constexpr int64_t kMaxDepth = 128;
constexpr int64_t kMaxTupleSize = 100'000;
// Decompositions add dimensions and pairs, and the graph's own limits must hold for them too.
constexpr int64_t kMaxSourceRank = kMaxRank / 2;
constexpr int64_t kMaxSourceElements = kMaxElements / 16;

bool isTooLarge(ArrayRef<int64_t> shape) {
  int64_t room = kMaxSourceElements;
  for (int64_t size : shape)
    room /= std::max<int64_t>(size, 1);
  return room == 0;
}

LogicalResult checkTensor(Location location, Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return emitError(location) << "the type " << type << " is not supported: it is not a tensor";
  if (!tensor.hasRank())
    return emitError(location) << "tensors of unknown rank are not supported: " << type;
  Type element = tensor.getElementType(), part = partOf(element);
  if (!isGraphElement(part) || (part != element && !part.isF32() && !part.isF64()))
    return emitError(location) << "the element type " << element << " is not supported";
  if (cast<RankedTensorType>(type).getEncoding())
    return emitError(location) << "tensors with an encoding are not supported: " << type;
  if (tensor.getRank() > kMaxSourceRank)
    return emitError(location) << "a tensor of rank " << tensor.getRank()
                               << " is beyond the limit of " << kMaxSourceRank;
  if (isTooLarge(tensor.getShape()))
    return emitError(location) << type << " is too large: the limit is " << kMaxSourceElements
                               << " elements";
  return success();
}

/// What something amounts to when it is unfolded.
struct Extent {
  int64_t size = 0, depth = 0;

  void addNested(Extent inner) {
    size += inner.size;
    depth = std::max(depth, inner.depth + 1);
  }
};

class Checker {
public:
  explicit Checker(Operation *module) : functions(module) {}

  FailureOr<Extent> measureFunction(func::FuncOp function, Location use, int64_t depth) {
    if (auto known = measured.find(function); known != measured.end()) {
      if (!known->second)
        return emitError(use) << "recursion is not supported: @" << function.getName()
                              << " calls itself";
      return *known->second;
    }
    if (function.isExternal())
      return emitError(use) << "the function @" << function.getName() << " has no body";
    measured[function] = std::nullopt;
    FailureOr<Extent> extent = measureRegion(function.getBody(), depth);
    if (succeeded(extent))
      measured[function] = *extent;
    return extent;
  }

private:
  FailureOr<Extent> measureRegion(Region &region, int64_t depth) {
    if (!region.hasOneBlock())
      return emitError(region.getLoc(), "a region must have exactly one block");
    for (Value argument : region.getArguments())
      if (failed(measureType(argument.getLoc(), argument.getType(), 0)))
        return failure();
    Extent total;
    for (Operation &op : region.front()) {
      FailureOr<Extent> extent = measureOp(op, depth);
      if (failed(extent))
        return failure();
      total = {total.size + extent->size, std::max(total.depth, extent->depth)};
      if (total.size > kMaxInlinedOps)
        return emitError(op.getLoc()) << "with its calls inlined, the program has more than "
                                      << kMaxInlinedOps << " ops, which is the limit";
    }
    return total;
  }

  FailureOr<Extent> measureOp(Operation &op, int64_t depth) {
    for (Type type : op.getResultTypes())
      if (failed(measureType(op.getLoc(), type, 0)))
        return failure();
    Extent total{1, 0};
    auto add = [&](FailureOr<Extent> inner) {
      total.addNested(inner.value_or(Extent()));
      return succeeded(inner);
    };
    if (depth <= kMaxDepth) {
      for (Region &region : op.getRegions())
        if (!add(measureRegion(region, depth + 1)))
          return failure();
      if (auto callee = findCallee(op);
          callee && !add(measureFunction(callee, op.getLoc(), depth + 1)))
        return failure();
    }
    if (depth + total.depth > kMaxDepth)
      return emitError(op.getLoc()) << "calls and regions are nested more than " << kMaxDepth
                                    << " deep, which is the limit";
    return total;
  }

  func::FuncOp findCallee(Operation &op) {
    Attribute name = op.getAttr(isa<func::CallOp>(op) ? "callee" : "decomposition");
    if (auto symbol = dyn_cast_or_null<FlatSymbolRefAttr>(name))
      name = symbol.getAttr();
    auto text = dyn_cast_or_null<StringAttr>(name);
    return text ? functions.lookup<func::FuncOp>(text.getValue()) : nullptr;
  }

  FailureOr<Extent> measureType(Location location, Type type, int64_t depth) {
    if (auto known = types.find(type); known != types.end())
      return known->second;
    auto tuple = dyn_cast<TupleType>(type);
    if (!tuple && !isa<NoneType>(type) && failed(checkTensor(location, type)))
      return failure();
    Extent total{1, 0};
    for (Type entry : tuple &&depth <= kMaxDepth ? tuple.getTypes() : ArrayRef<Type>()) {
      FailureOr<Extent> inner = measureType(location, entry, depth + 1);
      if (failed(inner))
        return failure();
      total.addNested(*inner);
    }
    if (depth + total.depth > kMaxDepth || total.size > kMaxTupleSize)
      return emitError(location) << "a tuple may hold at most " << kMaxTupleSize
                                 << " values, nested at most " << kMaxDepth << " deep";
    return types[type] = total;
  }

  SymbolTable functions;
  /// Without a value while the function is being measured.
  DenseMap<Operation *, std::optional<Extent>> measured;
  DenseMap<Type, Extent> types;
};

} // namespace

LogicalResult checkShape(Location location, ArrayRef<int64_t> shape) {
  if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    return emitError(location) << "the shape " << describeShape(shape) << " has a negative size";
  if (isTooLarge(shape))
    return emitError(location) << "the shape " << describeShape(shape)
                               << " is too large: the limit is " << kMaxSourceElements
                               << " elements";
  return success();
}

LogicalResult checkProgram(func::FuncOp entry) {
  return Checker(entry->getParentOp()).measureFunction(entry, entry.getLoc(), 0);
}

} // namespace mlir::plait::importer
