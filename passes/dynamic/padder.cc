#include "passes/dynamic/padder.h"

#include "passes/dynamic/pad_to_bounds.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::plait::dynamic {
namespace {

using sharding::FactorKind;
using sharding::FactorMap;

/// On a module, if computesPadding holds. It is no attribute of the dialect, and may be lost.
constexpr StringLiteral kComputesPaddingAttr = "dynamic.computes_padding";

/// Visits the blocks of tensor code, and their ops, in order.
LogicalResult visitValues(Block &block, function_ref<LogicalResult(Value)> visit) {
  for (Value argument : block.getArguments())
    if (failed(visit(argument)))
      return failure();
  for (Operation &op : block) {
    for (Region &region : isa<WhileOp, CaseOp>(op) ? op.getRegions() : MutableArrayRef<Region>())
      if (failed(visitValues(region.front(), visit)))
        return failure();
    for (Value result : op.getResults())
      if (failed(visit(result)))
        return failure();
  }
  return success();
}

FactorMap factorsOf(Operation *op) {
  if (isa<ShardOp>(op))
    return FactorMap::pointwise(op);
  return isa<HasFactors>(op) ? cast<HasFactors>(op).getFactors() : FactorMap(op);
}

/// Kernels leave out the padding of pointwise work, products and attention, but not that of these.
bool hasLargeOpOnPadding(func::FuncOp function, const Padder &padder, const Sizes &sizes) {
  int64_t largest = 0, largestWhole = 0;
  (void)visitValues(function.front(), [&](Value tensor) {
    if (llvm::all_of(padder.trueShapeOf(tensor), [&](AffineExpr x) { return sizes.isStatic(x); }))
      return success();
    largest = std::max(largest, countOf(tensor));
    if (llvm::any_of(tensor.getUsers(), llvm::IsaPred<ConvolutionOp, ReduceWindowOp, SortOp, ScanOp,
                                                      ScatterOp, RoutineOp, WhileOp, CaseOp>))
      largestWhole = std::max(largestWhole, countOf(tensor));
    return success();
  });
  return 64 * largestWhole > largest;
}

} // namespace

void Padder::proposeSizes(Operation *op) {
  auto propose = [&](int64_t dim, const WindowDim &window, AffineExpr size) {
    auto input = shapes.find(op->getOperand(0));
    if (input == shapes.end() || !size)
      return;
    AffineExpr room = (input->second[dim] - 1) * window.inputDilation + window.low + window.high -
                      (size - 1) * window.windowDilation;
    sizes.propose((room + window.stride).floorDiv(window.stride));
  };
  if (auto convolution = dyn_cast<ConvolutionOp>(op))
    for (auto [i, window] : llvm::enumerate(convolution.getWindow())) {
      auto dim = static_cast<int64_t>(i);
      propose(dim + 1, window, sizes.fit(instances.sizeOf(convolution.getRhs(), dim)));
    }
  if (auto pool = dyn_cast<ReduceWindowOp>(op))
    for (auto [dim, window] : llvm::enumerate(pool.getWindow()))
      propose(static_cast<int64_t>(dim), window, sizes.constant(window.size));
  if (auto slice = dyn_cast<SliceOp>(op))
    for (auto [dim, stride] : llvm::enumerate(slice.getStrides())) {
      Samples lengths;
      for (Operation *other : instances.counterpartsOf(op))
        if (auto own = cast_or_null<SliceOp>(other))
          lengths.push_back(own.getLimits()[dim] - own.getStarts()[dim]);
      if (stride > 1 && lengths.size() == instances.counterpartsOf(op).size())
        if (AffineExpr length = sizes.fit(lengths))
          sizes.propose((length + (stride - 1)).floorDiv(stride));
    }
}

LogicalResult Padder::fitShape(Value tensor, bool isNeeded) {
  SmallVector<AffineExpr, 4> shape;
  for (int64_t dim : llvm::seq(rankOf(tensor))) {
    shape.push_back(sizes.fit(instances.sizeOf(tensor, dim)));
    if (shape.back() && sizes.grows(shape.back()))
      continue;
    if (!isNeeded)
      return success();
    return emitError(tensor.getLoc())
           << "a dimension cannot be dynamic: the size of dim " << dim << " here "
           << (shape.back() ? "shrinks as it grows" : "is no sum or product of dynamic sizes");
  }
  shapes[tensor] = shape;
  return success();
}

// A size may be used before the window that explains it.
LogicalResult Padder::fitShapes(func::FuncOp function) {
  (void)visitValues(function.front(), [&](Value tensor) {
    if (Operation *op = tensor.getDefiningOp())
      proposeSizes(op);
    return fitShape(tensor, /*isNeeded=*/false);
  });
  return visitValues(function.front(), [&](Value tensor) {
    return shapes.contains(tensor) ? success() : fitShape(tensor, /*isNeeded=*/true);
  });
}

RankedTensorType Padder::paddedTypeOf(Value tensor) const {
  return typeOf(tensor).clone(llvm::map_to_vector(
      trueShapeOf(tensor), [&](AffineExpr size) { return sizes.boundOf(size); }));
}

void Padder::defineDense(Value tensor, Value padded) {
  values[tensor] = {padded, llvm::map_to_vector<4>(trueShapeOf(tensor),
                                                   [&](AffineExpr size) { return b.dense(size); })};
}

Dims Padder::dynamicAmong(Value tensor, ArrayRef<int64_t> dims) const {
  return llvm::filter_to_vector(dims, [&](int64_t dim) { return isDynamic(tensor, dim); });
}

AffineExpr Padder::attributeOf(Operation *op, StringRef name, size_t index) {
  return sizes.fit(llvm::map_to_vector<8>(instances.counterpartsOf(op), [&](Operation *other) {
    return other ? other->getAttrOfType<DenseI64ArrayAttr>(name)[index] : 0;
  }));
}

SmallVector<Padded, 1> Padder::matchLayouts(Operation *op, Operands &operands) {
  FactorMap map = factorsOf(op);
  SmallVector<Padded, 1> results;
  for (Value result : op->getResults()) {
    defineDense(result, {});
    results.push_back(values[result]);
  }
  using Place = std::pair<Padded *, int64_t>;
  SmallVector<SmallVector<Place, 3>> inputs(map.factors.size()), outputs(map.factors.size());
  auto collect = [&](auto &tensors, auto &factors, auto &places) {
    for (auto [tensor, dims] : llvm::zip_equal(tensors, factors))
      for (int64_t dim : llvm::seq(std::ssize(dims))) {
        if (dims[dim].size() == 1)
          places[dims[dim][0]].emplace_back(&tensor, dim);
        else
          b.makeDense(tensor, dim);
      }
  };
  collect(operands, map.operands, inputs);
  collect(results, map.results, outputs);

  auto extentAt = [](Place place) -> Extent & { return place.first->dims[place.second]; };
  for (auto [factor, from, to] : llvm::zip_equal(map.factors, inputs, outputs)) {
    auto all = llvm::to_vector(llvm::concat<Place>(from, to));
    auto varying = llvm::filter_to_vector(from, [&](Place x) { return !extentAt(x).isUniform; });
    if (all.empty())
      continue;
    Place model = varying.empty() ? all[0] : varying[0];
    bool isTied = (factor.kind == FactorKind::Parallel ||
                   (factor.kind == FactorKind::Reduction && isa<DotOp, ReduceOp>(op))) &&
                  llvm::all_of(all, [&](Place x) {
                    return sizes.areEqual(b.sizeOf(extentAt(x)), b.sizeOf(extentAt(model)));
                  });
    if (!isTied || llvm::any_of(varying, [&](Place x) {
          return !b.haveSameDigits(extentAt(x), extentAt(model));
        }))
      for (auto [tensor, dim] : from)
        b.makeDense(*tensor, dim);
    if (!isTied)
      continue;
    bool repeats = !from.empty() || isa<BroadcastOp, ConstantOp, IotaOp>(op);
    Extent chosen{extentAt(model).digits, varying.empty() && repeats};
    for (Digit &digit : chosen.digits)
      digit.fill = op->hasTrait<View>() ? digit.fill : Fill::Undefined;
    for (Place place : all)
      if (extentAt(place).isUniform || llvm::is_contained(to, place))
        extentAt(place) = {chosen.digits, chosen.isUniform || extentAt(place).isUniform};
  }
  return results;
}

Operation *Padder::rebuild(Operation *op, const Operands &operands,
                           SmallVector<Padded, 1> results) {
  Operation *copy = b.insert(isa<WhileOp, CaseOp>(op) ? op->cloneWithoutRegions() : op->clone());
  for (auto [place, operand] : llvm::zip_equal(copy->getOpOperands(), operands))
    place.set(operand.value);
  for (auto [result, fresh, padded] :
       llvm::zip_equal(op->getResults(), copy->getResults(), results)) {
    fresh.setType(paddedTypeOf(result));
    values[result] = {fresh, padded.dims};
  }
  return copy;
}

Operation *Padder::matchAndRebuild(Operation *op, Operands operands) {
  SmallVector<Padded, 1> results = matchLayouts(op, operands);
  return rebuild(op, operands, std::move(results));
}

LogicalResult Padder::padRegions(Operation *op, Operands &operands) {
  Operation *copy = matchAndRebuild(op, operands);
  for (auto [source, target] : llvm::zip_equal(op->getRegions(), copy->getRegions()))
    if (failed(padBlock(source.front(), target.emplaceBlock())))
      return failure();
  return success();
}

LogicalResult Padder::padOp(Operation *op) {
  auto x = llvm::map_to_vector<2>(op->getOperands(), [&](Value own) { return values.at(own); });
  b.setLoc(op->getLoc());
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ConstantOp, SliceOp, PadOp, ConcatenateOp, ReverseOp, DynamicSliceOp, DynamicUpdateOp,
            GatherOp, ScatterOp, DotOp, ConvolutionOp, ReduceOp, ReduceWindowOp, ScanOp, SortOp,
            RoutineOp>([&](auto own) { return pad(own, x); })
      .Case([&](ReshapeOp own) {
        values[own] = b.reshapeTo(x[0], trueShapeOf(own));
        return success();
      })
      .Case([&](IotaOp own) {
        matchAndRebuild(op, x);
        values[own].dims[own.getDim()].isUniform = false;
        return success();
      })
      .Case<WhileOp, CaseOp>([&](auto) { return padRegions(op, x); })
      .Default([&](Operation *) {
        bool ignoresPadding =
            op->hasTrait<Pointwise>() || isa<BroadcastOp, TransposeOp, ShardOp, ShardingGroupOp,
                                             BarrierOp, YieldOp, func::ReturnOp>(op);
        for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
          if (!ignoresPadding && !dynamicAmong(tensor, dimRange(0, rankOf(tensor))).empty())
            return refuse(op, "it has no rule for padding");
        SmallVector<Padded, 1> results = matchLayouts(op, x);
        rebuild(op, x, std::move(results));
        followFill(op, x);
        return success();
      });
}

LogicalResult Padder::padBlock(Block &source, Block &target) {
  for (BlockArgument argument : source.getArguments())
    defineDense(argument, target.insertArgument(argument.getArgNumber(), paddedTypeOf(argument),
                                                argument.getLoc()));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(&target);
  return success(llvm::all_of(source, [&](Operation &op) { return succeeded(padOp(&op)); }));
}

std::optional<std::string> findFault(ArrayRef<Dimension> dimensions) {
  if (dimensions.size() > kMaxDimensions)
    return llvm::formatv("there are {0} dynamic dimensions, but the limit is {1}",
                         dimensions.size(), kMaxDimensions)
        .str();
  for (const auto &[name, bound, least, multiple] : dimensions)
    if (least < 1 || multiple < 1 || bound < 1 || bound > INT32_MAX || bound % multiple != 0 ||
        bound - multiple < least)
      return llvm::formatv(
                 "the dimension {0} needs at least two sizes between 1 and {1}, the last of "
                 "them its bound, but runs from {2} to {3} in multiples of {4}",
                 name, INT32_MAX, least, bound, multiple)
          .str();
  return std::nullopt;
}

LogicalResult padToBounds(ArrayRef<Dimension> dimensions, ArrayRef<ModuleOp> instances) {
  auto functions = llvm::map_to_vector(
      instances, [](ModuleOp module) { return *module.getOps<func::FuncOp>().begin(); });
  FailureOr<Instances> aligned = Instances::align(functions);
  if (failed(aligned))
    return failure();
  func::FuncOp reference = functions.front();
  MLIRContext *context = reference.getContext();
  OwningOpRef<func::FuncOp> padded = cast<func::FuncOp>(reference->cloneWithoutRegions());
  Block &entry = padded->getBody().emplaceBlock();
  for (const Dimension &dimension : dimensions)
    entry.addArgument(scalarType(IntegerType::get(context, 64)),
                      NameLoc::get(StringAttr::get(context, dimension.name)));
  Sizes sizes(dimensions, context);
  PaddedBuilder b(reference.getLoc(), &entry, sizes, dimensions.size());
  Padder padder(*aligned, sizes, b);
  if (failed(padder.fitShapes(reference)) || failed(padder.padBlock(reference.front(), entry)))
    return failure();
  eraseDeadOps(entry);

  auto withSizes = [&](ArrayRef<NamedAttribute> own, Value tensor) {
    NamedAttrList attributes(own);
    auto map = AffineMap::get(0, dimensions.size(), padder.trueShapeOf(tensor), context);
    if (!map.isConstant())
      attributes.set(kSizesAttr, AffineMapAttr::get(map));
    return attributes.getDictionary(context);
  };
  SmallVector<DictionaryAttr> ofArguments, ofResults;
  for (BlockArgument argument : reference.getArguments())
    ofArguments.push_back(withSizes(
        function_interface_impl::getArgAttrs(reference, argument.getArgNumber()), argument));
  for (const Dimension &dimension : dimensions)
    ofArguments.push_back(
        b.getDictionaryAttr(b.getNamedAttr(kDimensionAttr, dimension.toAttribute(context))));
  for (auto [i, result] : llvm::enumerate(reference.front().back().getOperands()))
    ofResults.push_back(withSizes(function_interface_impl::getResultAttrs(reference, i), result));
  padded->setFunctionType(
      b.getFunctionType(entry.getArgumentTypes(), entry.back().getOperandTypes()));
  padded->setAllArgAttrs(ofArguments);
  padded->setAllResultAttrs(ofResults);

  ModuleOp module = instances.front();
  if (hasLargeOpOnPadding(reference, padder, sizes))
    module->setAttr(kComputesPaddingAttr, b.getUnitAttr());
  reference.erase();
  module.push_back(padded.release());
  setFormatVersion(module);
  return success();
}

bool computesPadding(ModuleOp padded) { return padded->hasAttr(kComputesPaddingAttr); }

} // namespace mlir::plait::dynamic
