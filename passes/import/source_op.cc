#include "passes/import/source_op.h"

#include "passes/import/importer.h"
#include "passes/import/program_limits.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::plait::importer {
namespace {

std::string describe(Kinds kinds) {
  SmallVector<StringRef> names;
  const StringRef all[] = {"boolean", "integer", "float", "complex"};
  for (auto [bit, name] : llvm::enumerate(all))
    if (kinds >> bit & 1)
      names.push_back(name);
  return llvm::join(names, " or ");
}

} // namespace

Kinds kindOf(Type element) {
  if (isa<IntegerType>(element))
    return element.isInteger(1) ? kBool : kInt;
  return isa<FloatType>(element) ? kFloat : kComplex;
}

SourceOp::SourceOp(Operation *source, Importer &importer, Tensors operands)
    : Fields(importer.builder.getLoc(), source->getName().getStringRef(),
             source->getAttrDictionary()),
      source(source), importer(importer), b(importer.builder), operands(std::move(operands)),
      results(leavesOf(source->getResultTypes())) {
  if (source->isRegistered())
    return;
  if (auto properties = dyn_cast_or_null<DictionaryAttr>(source->getPropertiesAsAttribute()))
    for (NamedAttribute property : properties)
      set(property.getName(), property.getValue());
}

bool SourceOp::requireKind(StringRef role, Type element, Kinds kinds) {
  if (kindOf(element) & kinds)
    return ok();
  return require(false, role, " must be ", describe(kinds), ", not ", element);
}

bool SourceOp::requireType(StringRef role, Tensor x, RankedTensorType type) {
  return require(x.type() == type, role, " must be ", type, ", not ", x.type());
}

bool SourceOp::requireShape(StringRef role, ArrayRef<int64_t> shape, ArrayRef<int64_t> expected) {
  if (shape == expected)
    return ok();
  return require(false, "the shape of ", role, " must be ", describeShape(expected), ", not ",
                 describeShape(shape));
}

bool SourceOp::requireSameShapes(StringRef role, ArrayRef<Tensor> tensors) {
  require(!tensors.empty(), "there are no ", role);
  for (Tensor x : tensors)
    if (x.shape() != tensors[0].shape())
      return require(false, "the ", role, " differ in shape: ", describeShape(tensors[0].shape()),
                     " and ", describeShape(x.shape()));
  return ok();
}

bool SourceOp::requireUniform(Kinds kinds) {
  for (Tensor x : operands)
    require(x.type() == operands[0].type(), "the operands differ in type: ", operands[0].type(),
            " and ", x.type());
  return requireKind("the elements", operands[0].element(), kinds);
}

bool SourceOp::requireResultShape(ArrayRef<int64_t> shape, size_t number) {
  if (!require(number < results.size(), "has no result"))
    return false;
  RankedTensorType &type = results[number];
  if (type.hasStaticShape())
    return requireShape("the result", type.getShape(), shape);
  if (!require(succeeded(verifyCompatibleShape(type.getShape(), shape)),
               "the result is declared as ", type, ", but has the shape ", describeShape(shape)) ||
      !absorb(succeeded(checkShape(b.getLoc(), shape))))
    return false;
  type = type.clone(shape);
  return true;
}

bool SourceOp::requireStaticResults() {
  for (RankedTensorType type : results)
    require(type.hasStaticShape(), "nothing says what the sizes of the result ", type, " are");
  return ok();
}

void SourceOp::takeConstantOperand(StringRef name) {
  Tensor x = operands.pop_back_val();
  if (!requireKind(name, x.element(), kInt) ||
      !require(countOf(x.re) <= 2 * kMaxRank, name, " has too many entries: ", countOf(x.re)))
    return;
  DenseElementsAttr value = importer.constants.evaluate(x.re);
  if (require(static_cast<bool>(value), name,
              " must follow from constants and shapes, and not from data"))
    set(name, value);
}

} // namespace mlir::plait::importer
