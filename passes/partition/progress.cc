#include "passes/partition/progress.h"

#include "passes/propagate/annotations.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::plait::partition {

using sharding::SpecAttr;

LogicalResult advance(ModuleOp module, StringRef before, StringRef after,
                      function_ref<LogicalResult(func::FuncOp)> step) {
  for (auto function : module.getOps<func::FuncOp>()) {
    FailureOr<bool> annotated = checkAnnotations(function);
    auto reached = dyn_cast_if_present<StringAttr>(function->removeAttr(kPlacementAttr));
    if (failed(annotated))
      return failure();
    if (!*annotated)
      continue;
    if (!before.empty() && (!reached || reached != before))
      return emitError(function.getLoc())
             << "@" << function.getName() << " is not ready for this pass; run "
             << (before == kChosen ? "plait-choose-placements" : "plait-insert-reshards")
             << " just before it";
    if (failed(step(function)))
      return failure();
    if (!after.empty())
      function->setAttr(kPlacementAttr, StringAttr::get(module.getContext(), after));
  }
  return success();
}

void writeChoice(Operation *op, const Choice &choice, MeshAttr anyMesh) {
  auto isWhole = [](const Layout *layout) { return layout->isWhole(); };
  if (llvm::all_of(choice.operands, isWhole) && llvm::all_of(choice.results, isWhole) &&
      !choice.fallback)
    return;
  Builder b(op->getContext());
  auto list = [&](ArrayRef<const Layout *> layouts) {
    return b.getArrayAttr(llvm::map_to_vector(
        layouts, [&](const Layout *layout) -> Attribute { return layout->toSpec(anyMesh); }));
  };
  NamedAttrList fields;
  fields.set("operands", list(choice.operands));
  fields.set("results", list(choice.results));
  if (choice.fallback)
    fields.set("gathers",
               b.getDenseI64ArrayAttr({choice.fallback->first, choice.fallback->second}));
  op->setDiscardableAttr(kPlacementAttr, fields.getDictionary(b.getContext()));
}

std::optional<Choice> readChoice(Operation *op, LayoutTable &layouts) {
  auto fields = dyn_cast_if_present<DictionaryAttr>(op->getDiscardableAttr(kPlacementAttr));
  auto read = [&](StringRef name, ValueRange values, SmallVectorImpl<const Layout *> &into) {
    auto specs = fields ? fields.getAs<ArrayAttr>(name) : ArrayAttr();
    for (auto [i, value] : llvm::enumerate(values)) {
      auto spec = specs && i < specs.size() ? dyn_cast<SpecAttr>(specs[i]) : SpecAttr();
      if (fields && (!spec || std::ssize(spec.getDims()) != rankOf(value)))
        return false;
      into.push_back(layouts.intern(Layout::of(spec, rankOf(value))));
    }
    return true;
  };
  Choice choice;
  if (auto place = fields ? fields.getAs<DenseI64ArrayAttr>("gathers") : nullptr;
      place && place.size() == 2)
    choice.fallback = {place[0], place[1]};
  if (!read("operands", op->getOperands(), choice.operands) ||
      !read("results", op->getResults(), choice.results))
    return std::nullopt;
  return choice;
}

StringRef nameOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, StringRef>(op)
      .Case([](RoutineOp routine) { return routine.getCallee(); })
      .Case<UnaryOp, BinaryOp>([](auto arithmetic) { return stringifyEnum(arithmetic.getKind()); })
      .Default(op->getName().stripDialect());
}

} // namespace mlir::plait::partition
