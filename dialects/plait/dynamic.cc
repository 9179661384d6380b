#include "dialects/plait/dynamic.h"

#include "mlir/IR/Builders.h"

namespace mlir::plait {
namespace {

bool dividesByConstants(AffineExpr size) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(size);
  if (!binary)
    return true;
  auto divisor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  bool divides = size.getKind() != AffineExprKind::Add && size.getKind() != AffineExprKind::Mul;
  return (!divides || (divisor && divisor.getValue() > 0)) && dividesByConstants(binary.getLHS()) &&
         dividesByConstants(binary.getRHS());
}

} // namespace

std::optional<Dimension> Dimension::read(Attribute attribute) {
  auto fields = dyn_cast_or_null<DictionaryAttr>(attribute);
  auto name = fields ? fields.getAs<StringAttr>("name") : nullptr;
  if (!name)
    return std::nullopt;
  auto number = [&](StringRef key) -> int64_t {
    auto value = fields.getAs<IntegerAttr>(key);
    return value && value.getType().isSignlessInteger(64) ? value.getInt() : -1;
  };
  Dimension dimension{name.str(), number("bound"), number("least"), number("multiple")};
  bool isValid = dimension.least >= 0 && dimension.least <= dimension.bound &&
                 dimension.bound <= kMaxElements && dimension.multiple >= 1;
  return isValid ? std::optional(dimension) : std::nullopt;
}

DictionaryAttr Dimension::toAttribute(MLIRContext *context) const {
  Builder b(context);
  return b.getDictionaryAttr({b.getNamedAttr("name", b.getStringAttr(name)),
                              b.getNamedAttr("bound", b.getI64IntegerAttr(bound)),
                              b.getNamedAttr("least", b.getI64IntegerAttr(least)),
                              b.getNamedAttr("multiple", b.getI64IntegerAttr(multiple))});
}

ArrayRef<BlockArgument> sizeArgumentsOf(func::FuncOp function) {
  ArrayRef<BlockArgument> all = function.getArguments();
  size_t first = all.size();
  while (first > 0 && function.getArgAttr(first - 1, kDimensionAttr))
    --first;
  return all.drop_front(first);
}

LogicalResult verifyDynamicAttribute(func::FuncOp function, Location location, Type type,
                                     NamedAttribute attribute) {
  if (!function || function.isExternal())
    return emitError(location) << attribute.getName().strref() << " needs a function with a body";
  size_t count = sizeArgumentsOf(function).size();
  if (attribute.getName() == kDimensionAttr) {
    bool comesLast =
        llvm::none_of(llvm::seq<size_t>(function.getNumArguments() - count),
                      [&](size_t i) { return function.getArgAttr(i, kDimensionAttr); });
    if (comesLast && type == scalarType(IntegerType::get(type.getContext(), 64)) &&
        Dimension::read(attribute.getValue()))
      return success();
    return emitError(location) << kDimensionAttr << " must give a name, a bound, a least size and "
                               << "a multiple to one of the last arguments, of type tensor<i64>";
  }
  auto sizes = dyn_cast<AffineMapAttr>(attribute.getValue());
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (sizes && tensor && sizes.getValue().getNumDims() == 0 &&
      sizes.getValue().getNumSymbols() == count &&
      sizes.getValue().getNumResults() == tensor.getRank() &&
      llvm::all_of(sizes.getValue().getResults(), dividesByConstants))
    return success();
  return emitError(location) << kSizesAttr << " must map the function's " << count
                             << " dynamic dimensions, as symbols, to a shape like that of " << type;
}

} // namespace mlir::plait
