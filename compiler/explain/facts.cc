#include "compiler/explain/facts.h"

#include "passes/partition/reason.h"
#include "passes/propagate/annotations.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace plait::explanation {
namespace {

using namespace mlir;
using namespace mlir::plait;
using sharding::SpecAttr;

/// The file and line, or else the name that the front end gave.
std::string placeOf(Location location) {
  if (auto position = location->findInstanceOf<FileLineColRange>())
    return llvm::formatv("{0}:{1}", position.getFilename().getValue(), position.getStartLine());
  auto name = location->findInstanceOf<NameLoc>();
  return name ? name.getName().str() : "unknown";
}

std::string nameOf(Operation *op) {
  if (auto unary = dyn_cast<UnaryOp>(op))
    return stringifyEnum(unary.getKind()).str();
  if (isa<ShardOp>(op))
    return "constraint";
  if (auto binary = dyn_cast<BinaryOp>(op))
    return stringifyEnum(binary.getKind()).str();
  return op->getName().stripDialect().str();
}

/// Visits the ops on tensors in order, and not those in the scalar bodies of reductions.
void forEachOp(func::FuncOp function, function_ref<void(Operation *)> visit) {
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    visit(op);
    return isa<HasFactors>(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

CollectiveFact describeCollective(IsCollective op) {
  CollectiveFact fact{nameOf(op), std::llround(op.getBytesSent())};
  if (auto groups = dyn_cast<sharding::GroupsAttr>(op.getGroups()))
    fact.name += " over " + groups.getMesh().describe(groups.getAxes());
  else if (!isa<CollectivePermuteOp>(op))
    fact.name += " in groups of " + std::to_string(op.getGroupSize());
  for (const partition::Reason &reason : partition::readReasons(op.getLoc())) {
    Cause &cause =
        fact.causes.emplace_back(Cause{placeOf(reason.location), reason.text, reason.isFallback});
    for (NameLoc origin : reason.origins)
      cause.annotations.push_back(origin.getName().str() + " at " + placeOf(origin.getChildLoc()));
  }
  if (fact.causes.empty())
    fact.causes.push_back({placeOf(op.getLoc()), "written in the program"});
  return fact;
}

} // namespace

void addValues(Facts &facts, func::FuncOp function) {
  auto add = [&](Value value, Location location, std::string name, SpecAttr spec) {
    if (spec && !llvm::is_contained(facts.meshes, spec.getMesh()))
      facts.meshes.push_back(spec.getMesh());
    if (auto given = dyn_cast<NameLoc>(location))
      name += " (" + given.getName().str() + ")";
    facts.values.push_back({placeOf(location), std::move(name), typeOf(value), spec});
  };
  for (auto [i, argument] : llvm::enumerate(function.getArguments()))
    add(argument, argument.getLoc(), "argument " + std::to_string(i),
        function.getArgAttrOfType<SpecAttr>(i, kShardingAttr));
  DenseSet<Value> freeValues = findFreeValues(function);
  forEachOp(function, [&](Operation *op) {
    for (OpResult result : op->getResults())
      if (!freeValues.contains(result) && !isa<ConstantOp>(op))
        add(result, op->getLoc(), nameOf(op), getStatedSharding(result));
  });
  Operation *terminator = function.front().getTerminator();
  for (auto [i, value] : llvm::enumerate(terminator->getOperands()))
    add(value, terminator->getLoc(), "result " + std::to_string(i),
        function.getResultAttrOfType<SpecAttr>(i, kShardingAttr));
}

void addCollectivesAndMemory(Facts &facts, func::FuncOp function) {
  llvm::MapVector<std::string, MemoryFact, std::map<std::string, unsigned>> lines;
  auto count = [&](Value value) {
    if (rankOf(value) == 0)
      return;
    MemoryFact &line = lines[placeOf(value.getLoc())];
    line.bytes += bytesOf(value.getType());
    ++line.tensors;
  };
  llvm::for_each(function.getArguments(), count);
  DenseSet<Value> freeValues = findFreeValues(function);
  double bytesSent = 0;
  forEachOp(function, [&](Operation *op) {
    if (auto collective = dyn_cast<IsCollective>(op)) {
      facts.collectives.push_back(describeCollective(collective));
      bytesSent += collective.getBytesSent();
    }
    for (Value result : op->getResults())
      if (!op->hasTrait<View>() && !freeValues.contains(result))
        count(result);
  });
  facts.bytesSent = std::llround(bytesSent);
  for (const auto &[place, line] : lines)
    facts.memory.push_back({place, line.bytes, line.tensors});
  std::ranges::sort(facts.memory, {},
                    [](const MemoryFact &line) { return std::pair(-line.bytes, line.place); });
}

std::string describeMesh(sharding::MeshAttr mesh) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(llvm::zip_equal(mesh.getNames(), mesh.getSizes()), os,
                        [&](auto axis) { os << std::get<0>(axis) << '=' << std::get<1>(axis); });
  return text;
}

std::string describeType(RankedTensorType type) {
  return llvm::formatv("{0}[{1}]", type.getElementType(),
                       type.getRank() == 0 ? "" : describeShape(type.getShape()));
}

} // namespace plait::explanation
