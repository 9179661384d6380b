#include "passes/import/custom_calls.h"

#include "dialects/plait/ops/routine_rule.h"
#include "passes/import/importer.h"

namespace mlir::plait::importer {

Tensors importUserCall(SourceOp &op, StringRef target) {
  if (!op.requireStaticResults())
    return {};
  auto declared =
      op.source->getParentOfType<ModuleOp>()->getAttrOfType<DictionaryAttr>(kCustomCallsAttr);
  auto rule = declared ? declared.getAs<StringAttr>(target) : nullptr;
  if (!op.require(rule != nullptr, "the target @", target, " is not supported"))
    return {};
  op.require(isInFunction(op.b.getBlock()), "@", target, " cannot stand in a scalar body");
  for (TypeRange types : {TypeRange(op.source->getOperands()), TypeRange(op.source->getResults())})
    for (Type type : types)
      op.require(isa<RankedTensorType>(type) &&
                     !isa<ComplexType>(cast<ShapedType>(type).getElementType()),
                 "@", target, " takes and gives only real tensors, not ", type);
  auto typed = dyn_cast_if_present<DictionaryAttr>(op.find("mhlo.backend_config"));
  op.require(!typed || typed.empty(), "@", target, " takes only a string as its backend_config");
  StringRef config = op.find("backend_config") ? op.string("backend_config") : "";
  if (!op.ok())
    return {};
  auto call =
      RoutineOp::create(op.b, partTypesOf(op.results), ("@" + target).str(), partsOf(op.operands),
                        llvm::to_vector_of<double>(config.bytes()), 0);
  if (!rule.empty())
    call->setAttr(kRuleAttr, rule);
  return op.absorb(succeeded(call.verify())) ? fromParts(call.getResults(), op.results) : Tensors();
}

} // namespace mlir::plait::importer
