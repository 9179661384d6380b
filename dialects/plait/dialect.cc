#include "dialects/plait/dynamic.h"
#include "dialects/plait/ops/routine_rule.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringExtras.h"

#include "dialects/plait/dialect.cc.inc"
#include "dialects/plait/enums.cc.inc"
#include "dialects/plait/interfaces.cc.inc"
#define GET_OP_CLASSES
#include "dialects/plait/ops.cc.inc"

namespace mlir::plait {
namespace {

/// A misspelt attribute would otherwise be ignored.
LogicalResult checkName(Location location, NamedAttribute attribute, ArrayRef<StringRef> known) {
  if (llvm::is_contained(known, attribute.getName().strref()))
    return success();
  return emitError(location) << attribute.getName().strref()
                             << " is not an attribute that can stand here; there are "
                             << llvm::join(known, ", ");
}

/// Checks an attribute of an argument or result of type `type`.
LogicalResult verifyPortAttribute(Operation *op, Location location, Type type,
                                  NamedAttribute attribute) {
  auto emit = [&] { return emitError(location); };
  if (failed(checkName(location, attribute,
                       {kShardingAttr, kWholeTypeAttr, kComplexAttr, kDonatedAttr, kOriginsAttr,
                        kDimensionAttr, kSizesAttr})))
    return failure();
  if (attribute.getName() == kDimensionAttr || attribute.getName() == kSizesAttr)
    return verifyDynamicAttribute(dyn_cast<func::FuncOp>(op), location, type, attribute);
  if (attribute.getName() == kShardingAttr) {
    auto spec = dyn_cast<sharding::SpecAttr>(attribute.getValue());
    return spec ? spec.verifyFor(type, emit) : emit() << kShardingAttr << " must be a sharding";
  }
  if (attribute.getName() == kWholeTypeAttr) {
    auto whole = dyn_cast<TypeAttr>(attribute.getValue());
    if (!whole || !isGraphTensor(whole.getValue()))
      return emit() << kWholeTypeAttr << " must be a tensor type";
  }
  if (llvm::is_contained({kComplexAttr, kDonatedAttr}, attribute.getName().strref()) &&
      !isa<UnitAttr>(attribute.getValue()))
    return emit() << attribute.getName().strref() << " takes no value";
  if (attribute.getName() == kComplexAttr) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || tensor.getRank() == 0 || tensor.getShape().back() != 2 ||
        !isa<Float32Type, Float64Type>(tensor.getElementType()))
      return emit() << kComplexAttr << " needs f32 or f64 with a last dimension of 2, not " << type;
  }
  return success();
}

LogicalResult verifyMachine(Location location, Attribute machine) {
  auto isRate = [](double x) { return std::isfinite(x) && x > 0; };
  auto isLink = [&](NamedAttribute link) {
    auto numbers = dyn_cast<DenseF64ArrayAttr>(link.getValue());
    return numbers && numbers.size() == 2 && isRate(numbers[0]) && isRate(numbers[1] + 1e-300);
  };
  auto isField = [&](NamedAttribute field) {
    if (auto real = dyn_cast<FloatAttr>(field.getValue()))
      return field.getName() == "flops" && isRate(real.getValueAsDouble());
    if (auto count = dyn_cast<IntegerAttr>(field.getValue()))
      return field.getName() == "processes" && count.getValue().isStrictlyPositive() &&
             count.getValue().isIntN(31);
    auto links = dyn_cast<DictionaryAttr>(field.getValue());
    return field.getName() == "links" && links && llvm::all_of(links, isLink);
  };
  if (auto fields = dyn_cast<DictionaryAttr>(machine); fields && llvm::all_of(fields, isField))
    return success();
  return emitError(location) << kMachineAttr
                             << " must hold positive numbers, as in {flops = 1.0e11, processes = "
                                "2, links = {x = array<f64: 1.25e9, 3.0e-5>}}";
}

} // namespace

void PlaitDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/plait/ops.cc.inc"
      >();
}

Operation *PlaitDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                             Location location) {
  return ConstantOp::create(builder, location, type, cast<ElementsAttr>(value));
}

LogicalResult PlaitDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  auto integer = dyn_cast<IntegerAttr>(attribute.getValue());
  uint64_t number = integer ? integer.getValue().getLimitedValue() : 0;
  if (attribute.getName() == kVersionAttr)
    return checkFormatVersion(op->getLoc(), attribute.getValue());
  if (failed(checkName(op->getLoc(), attribute,
                       {kVersionAttr, kDevicesAttr, kCustomCallsAttr, kShardingAttr, kRuleAttr,
                        kOriginsAttr, kMachineAttr, kSearchAttr, kPlacementAttr})))
    return failure();
  if (attribute.getName() == kMachineAttr)
    return verifyMachine(op->getLoc(), attribute.getValue());
  if (attribute.getName() == kDevicesAttr && (number < 1 || number > sharding::kMaxDevices))
    return emitError(op->getLoc())
           << kDevicesAttr << " must be between 1 and " << sharding::kMaxDevices;
  if (attribute.getName() != kShardingAttr)
    return success();
  auto specs = dyn_cast<ArrayAttr>(attribute.getValue());
  if (!specs || specs.size() != op->getNumResults())
    return emitError(op->getLoc()) << kShardingAttr << " must list a sharding for each result";
  for (auto [spec, type] : llvm::zip_equal(specs, op->getResultTypes()))
    if (failed(verifyPortAttribute(op, op->getLoc(), type, {attribute.getName(), spec})))
      return failure();
  return success();
}

LogicalResult PlaitDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                     NamedAttribute attribute) {
  auto function = cast<FunctionOpInterface>(op);
  Location location = function.isExternal() ? op->getLoc() : function.getArgument(index).getLoc();
  return verifyPortAttribute(op, location, function.getArgumentTypes()[index], attribute);
}

LogicalResult PlaitDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                                        NamedAttribute attribute) {
  return verifyPortAttribute(op, op->getLoc(),
                             cast<FunctionOpInterface>(op).getResultTypes()[index], attribute);
}

LogicalResult checkFormatVersion(Location location, Attribute version) {
  auto integer = dyn_cast<IntegerAttr>(version);
  uint64_t number = integer ? integer.getValue().getLimitedValue() : 0;
  if (number >= 1 && number <= kFormatVersion)
    return success();
  InFlightDiagnostic error = emitError(location, "this module has format version ");
  integer ? error << llvm::toString(integer.getValue(), 10, /*Signed=*/true) : error << version;
  return error << ", but this Plait reads versions 1 to " << kFormatVersion;
}

void setFormatVersion(ModuleOp module) {
  bool isDynamic = llvm::any_of(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return !sizeArgumentsOf(function).empty();
  });
  module->setAttr(kVersionAttr, Builder(module).getI64IntegerAttr(isDynamic ? 2 : 1));
}

LogicalResult checkIsGraph(func::FuncOp function) {
  if (function.getBody().hasOneBlock() &&
      llvm::all_of(function.getArgumentTypes(), isGraphTensor) &&
      llvm::all_of(function.getResultTypes(), isGraphTensor))
    return success();
  return emitError(function.getLoc()) << "@" << function.getName()
                                      << " must be one block that takes and gives only statically "
                                         "shaped tensors; run plait-import first";
}

int64_t getDeviceCount(ModuleOp module) {
  auto count = module->getAttrOfType<IntegerAttr>(kDevicesAttr);
  return count ? count.getValue().getSExtValue() : 1;
}

double countPlainInstructions(Operation *op) {
  if (op->hasTrait<View>() || op->getNumOperands() == 0)
    return 0;
  size_t each = op->getNumRegions() == 0 ? 1 : op->getRegion(0).front().getOperations().size() - 1;
  return cast<IsFusible>(op).countTerms() * static_cast<double>(each);
}

} // namespace mlir::plait
