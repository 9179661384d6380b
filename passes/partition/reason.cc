#include "passes/partition/reason.h"

#include "dialects/plait/ops.h"

#include "mlir/IR/Builders.h"

namespace mlir::plait::partition {
namespace {

constexpr StringLiteral kText = "plait.reason", kOrigins = "origins", kFallback = "fallback";

SmallVector<NameLoc, 2> readOrigins(Attribute origins) {
  SmallVector<NameLoc, 2> names;
  if (auto list = dyn_cast_if_present<ArrayAttr>(origins))
    for (Attribute origin : list)
      if (auto name = dyn_cast<NameLoc>(origin))
        names.push_back(name);
  return names;
}

NameLoc describeManualOperand(ManualOp op, unsigned number) {
  std::string spec = cast<sharding::SpecAttr>(op.getInShardings()[number]).describe();
  return NameLoc::get(StringAttr::get(op.getContext(), "operand of manual " + spec), op.getLoc());
}

} // namespace

void Reason::addOrigins(ArrayRef<NameLoc> more) {
  for (NameLoc origin : more)
    if (!llvm::is_contained(origins, origin))
      origins.push_back(origin);
}

SmallVector<NameLoc, 2> originsOf(Value value) {
  if (auto result = dyn_cast<OpResult>(value)) {
    auto lists = result.getOwner()->getAttrOfType<ArrayAttr>(kOriginsAttr);
    unsigned number = result.getResultNumber();
    return readOrigins(lists && number < lists.size() ? lists[number] : nullptr);
  }
  Operation *holder = value.getParentBlock()->getParentOp();
  unsigned number = cast<BlockArgument>(value).getArgNumber();
  if (auto function = dyn_cast<func::FuncOp>(holder))
    return readOrigins(function.getArgAttr(number, kOriginsAttr));
  if (auto manual = dyn_cast<ManualOp>(holder))
    return {describeManualOperand(manual, number)};
  return originsOf(holder->getResult(number));
}

SmallVector<NameLoc, 2> originsOf(OpOperand &operand) {
  Operation *op = operand.getOwner();
  unsigned number = operand.getOperandNumber();
  if (isa<func::ReturnOp>(op))
    return readOrigins(cast<func::FuncOp>(op->getParentOp()).getResultAttr(number, kOriginsAttr));
  if (auto manual = dyn_cast<ManualOp>(op))
    return {describeManualOperand(manual, number)};
  Operation *taker = isa<YieldOp>(op) ? op->getParentOp() : op;
  return number < taker->getNumResults() ? originsOf(taker->getResult(number))
                                         : SmallVector<NameLoc, 2>();
}

Location withReason(const Reason &reason) {
  Builder b(reason.location.getContext());
  return b.getFusedLoc(
      reason.location,
      b.getDictionaryAttr(
          {{kText, b.getStringAttr(reason.text)},
           {kOrigins, b.getArrayAttr(llvm::to_vector_of<Attribute>(reason.origins))},
           {kFallback, b.getBoolAttr(reason.isFallback)}}));
}

SmallVector<Reason, 1> readReasons(Location location) {
  SmallVector<Reason, 1> reasons;
  location->walk([&](Location part) {
    auto fused = dyn_cast<FusedLoc>(part);
    auto fields = dyn_cast_if_present<DictionaryAttr>(fused ? fused.getMetadata() : Attribute());
    // A location in the input may look like a reason.
    auto origins = fields ? fields.getAs<ArrayAttr>(kOrigins) : ArrayAttr();
    if (!origins || !llvm::all_of(origins, llvm::IsaPred<NameLoc>) ||
        !fields.getAs<StringAttr>(kText) || !fields.getAs<BoolAttr>(kFallback))
      return WalkResult::advance();
    reasons.push_back({fused.getLocations().empty() ? part : fused.getLocations().front(),
                       fields.getAs<StringAttr>(kText).str(),
                       llvm::to_vector<2>(origins.getAsRange<NameLoc>()),
                       fields.getAs<BoolAttr>(kFallback).getValue()});
    return WalkResult::advance();
  });
  return reasons;
}

} // namespace mlir::plait::partition
