#include "compiler/explain/facts.h"

#include "passes/partition/progress.h"
#include "passes/partition/reason.h"
#include "passes/propagate/annotations.h"
#include "passes/schedule/memory.h"

#include "llvm/ADT/StringSet.h"

#include <cmath>
#include <map>
#include <span>

namespace plait::explanation {
namespace {

using namespace mlir;
using namespace mlir::plait;
using sharding::SpecAttr;

std::string nameOf(Operation *op) {
  return isa<ShardOp>(op) ? "constraint" : partition::nameOf(op).str();
}

/// Ops with one position are one call in the user's code, such as of a random generator. Null if
/// there is no position.
Attribute callOf(Operation *op) { return op->getLoc()->findInstanceOf<FileLineColRange>(); }

/// The library function that `op` is inlined from, as JAX names it in `jit(f)/jit(_normal)`, or
/// else the op's own name.
std::string nameCall(Operation *op) {
  auto inlined = dyn_cast<CallSiteLoc>(op->getLoc());
  while (inlined && isa<CallSiteLoc>(inlined.getCaller()))
    inlined = cast<CallSiteLoc>(inlined.getCaller());
  auto caller = inlined ? dyn_cast<NameLoc>(inlined.getCaller()) : NameLoc();
  StringRef name = caller ? caller.getName().getValue().rsplit("/jit(").second : "";
  return name.consume_back(")") && !name.contains('/') ? name.ltrim('_').str() : nameOf(op);
}

/// The sharding in which `result` is computed, if that leaves it partial.
SpecAttr findPartial(OpResult result, partition::LayoutTable &layouts) {
  std::optional<partition::Choice> choice = partition::readChoice(result.getOwner(), layouts);
  const partition::Layout *layout = choice ? choice->results[result.getResultNumber()] : nullptr;
  return layout && !layout->partial.empty() ? layout->toSpec(layout->mesh) : nullptr;
}

/// Appends `fact`, or counts it if `key` has been seen.
template <typename Fact>
void tally(std::vector<Fact> &facts, llvm::StringMap<size_t> &seen, const std::string &key,
           Fact fact) {
  if (auto [entry, isNew] = seen.try_emplace(key, facts.size()); isNew)
    facts.push_back(std::move(fact));
  else
    ++facts[entry->second].count;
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
  // Combined collectives often come from one line, layer after layer.
  llvm::StringSet<> seen;
  std::erase_if(fact.causes,
                [&](const Cause &cause) { return !seen.insert(cause.place + cause.text).second; });
  if (fact.causes.empty())
    fact.causes.push_back({placeOf(op.getLoc()), "written in the program"});
  return fact;
}

} // namespace

std::string ValueFact::describeSharding() const {
  return spec ? partition::Layout::of(spec, type.getRank()).describe() : "whole";
}

void addValues(Facts &facts, func::FuncOp function) {
  llvm::StringMap<size_t> seen;
  auto add = [&](Value value, Location location, std::string name, SpecAttr spec) {
    if (spec && !llvm::is_contained(facts.meshes, spec.getMesh()))
      facts.meshes.push_back(spec.getMesh());
    ValueFact fact{placeOf(location), std::move(name), typeOf(value), spec};
    tally(facts.values, seen,
          fact.place + fact.name + describeType(fact.type) + fact.describeSharding(), fact);
  };
  for (auto [i, argument] : llvm::enumerate(function.getArguments())) {
    auto given = dyn_cast<NameLoc>(argument.getLoc());
    add(argument, argument.getLoc(),
        "argument " + std::to_string(i) + (given ? " (" + given.getName().str() + ")" : ""),
        function.getArgAttrOfType<SpecAttr>(i, kShardingAttr));
  }
  DenseSet<Value> freeValues = findFreeValues(function);
  partition::LayoutTable layouts;
  forEachTensorOp(function, [&](Operation *op) {
    auto isOutside = [&](Operation *user) {
      return !callOf(op) || callOf(user) != callOf(op) || isa<func::ReturnOp>(user);
    };
    for (OpResult result : op->getResults()) {
      SpecAttr partial = findPartial(result, layouts);
      bool matters = partial || isa<IsProduct, ShardOp>(op);
      if (!freeValues.contains(result) && !isa<ConstantOp>(op) &&
          (matters || llvm::any_of(result.getUsers(), isOutside)))
        add(result, op->getLoc(), matters ? nameOf(op) : nameCall(op),
            partial ? partial : getStatedSharding(result));
    }
  });
  Operation *terminator = function.front().getTerminator();
  for (auto [i, value] : llvm::enumerate(terminator->getOperands()))
    add(value, terminator->getLoc(), "result " + std::to_string(i),
        function.getResultAttrOfType<SpecAttr>(i, kShardingAttr));
  if (auto lines = function->getParentOp()->getAttrOfType<ArrayAttr>(kSearchAttr))
    for (Attribute line : lines)
      if (auto text = dyn_cast<StringAttr>(line))
        facts.search.push_back(text.str());
}

LogicalResult addCollectivesAndMemory(Facts &facts, func::FuncOp function) {
  llvm::StringMap<size_t> seen;
  double bytesSent = 0;
  function.walk([&](IsCollective op) {
    CollectiveFact fact = describeCollective(op);
    // The search has annotated every value, so no annotation says more than its own report does.
    for (Cause &cause : facts.search.empty() ? std::span<Cause>() : fact.causes)
      cause.annotations.clear();
    std::string key = fact.name + std::to_string(fact.bytes);
    for (const Cause &cause : fact.causes)
      key += cause.place + cause.text;
    tally(facts.collectives, seen, key, std::move(fact));
    bytesSent += op.getBytesSent();
    ++facts.collectiveCount;
  });
  facts.bytesSent = std::llround(bytesSent);
  std::ranges::sort(facts.collectives, {}, [](const CollectiveFact &fact) {
    return std::tuple(-static_cast<double>(fact.bytes) * static_cast<double>(fact.count),
                      fact.causes[0].place, fact.name, fact.causes[0].text);
  });

  if (failed(prepareForStorage(function)))
    return failure();
  SymbolTable kernels(function->getParentOp());
  MemoryUse use = Survey(function, kernels).measure();
  std::tie(facts.peakBytes, facts.argumentBytes, facts.resultBytes, facts.temporaryBytes) =
      std::tuple(use.total(), use.arguments, use.results, use.arena);
  std::map<std::string, MemoryFact> lines;
  for (const auto &[location, type, role] : use.tensors) {
    // An argument's location may be its name alone, and a model has hundreds.
    bool hasLine =
        role != MemoryUse::Tensor::Argument || location->findInstanceOf<FileLineColRange>();
    MemoryFact &line = lines[hasLine ? placeOf(location) : "arguments"];
    line.bytes += std::min(bytesOf(type), INT64_MAX - line.bytes);
    ++line.tensors;
  }
  for (const auto &[place, line] : lines)
    facts.memory.push_back({place, line.bytes, line.tensors});
  std::ranges::sort(facts.memory, {},
                    [](const MemoryFact &line) { return std::pair(-line.bytes, line.place); });
  return success();
}

std::string describeMesh(sharding::MeshAttr mesh) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(llvm::zip_equal(mesh.getNames(), mesh.getSizes()), os,
                        [&](auto axis) { os << std::get<0>(axis) << '=' << std::get<1>(axis); });
  return text;
}

std::string describePeak(const Facts &facts) {
  return describeBytes(facts.peakBytes) + " on a device, with " +
         describeBytes(facts.argumentBytes) + " of arguments, " + describeBytes(facts.resultBytes) +
         " of results and " + describeBytes(facts.temporaryBytes) + " of temporaries";
}

} // namespace plait::explanation
