#include "passes/partition/reason.h"

#include "dialects/plait/ops.h"

#include "mlir/IR/Builders.h"

namespace mlir::plait::partition {
namespace {

constexpr StringLiteral kText = "plait.reason", kOrigins = "origins", kFallback = "fallback";

} // namespace

void Reason::addOrigins(ArrayRef<NameLoc> more) {
  for (NameLoc origin : more)
    if (!llvm::is_contained(origins, origin))
      origins.push_back(origin);
}

void recordReason(Block &block, Operation *last, const Reason &reason) {
  Builder b(reason.location.getContext());
  for (Operation &op :
       llvm::make_range(last ? std::next(last->getIterator()) : block.begin(), block.end()))
    if (isa<IsCollective>(op))
      op.setLoc(b.getFusedLoc(
          reason.location,
          b.getDictionaryAttr(
              {{kText, b.getStringAttr(reason.text)},
               {kOrigins, b.getArrayAttr(llvm::to_vector_of<Attribute>(reason.origins))},
               {kFallback, b.getBoolAttr(reason.isFallback)}})));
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
