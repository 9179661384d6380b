#include "passes/search/space.h"

#include "dialects/plait/wording.h"
#include "passes/propagate/annotations.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace mlir::plait::search {
namespace {

using namespace sharding;
using propagation::Graph;

/// The groups that are tried: the heaviest few, unless they are next to nothing.
constexpr size_t kMostGroups = 12;
constexpr double kLeastShare = 1e-3;
/// How many kinds of tensors outline a plan.
constexpr size_t kOutlinedKinds = 8;
/// An uneven split may pad a dimension by one part in this many.
constexpr int64_t kLeastEvenness = 8;

/// Pairs each donated argument with the first result of its type that is left, as buffers will be.
SmallVector<std::pair<Node *, Node *>> findTwins(func::FuncOp function, const Graph &graph) {
  DenseMap<Type, SmallVector<Node *>> waiting;
  for (OpOperand &result : llvm::reverse(function.front().getTerminator()->getOpOperands()))
    waiting[result.get().getType()].push_back(graph.ofOperand.at(&result));
  SmallVector<std::pair<Node *, Node *>> twins;
  for (BlockArgument argument : function.getArguments())
    if (SmallVector<Node *> &results = waiting[argument.getType()];
        function.getArgAttr(argument.getArgNumber(), kDonatedAttr) && !results.empty())
      twins.emplace_back(graph.ofValue.at(argument), results.pop_back_val());
  return twins;
}

DenseSet<const Node *> findPorts(func::FuncOp function, const Graph &graph) {
  DenseSet<const Node *> ports;
  for (Value argument : function.getArguments())
    ports.insert(graph.ofValue.at(argument));
  for (OpOperand &result : function.front().getTerminator()->getOpOperands())
    ports.insert(graph.ofOperand.at(&result));
  return ports;
}

/// The nodes in manual regions and on their borders, which the user has split by hand.
DenseSet<const Node *> findManualNodes(func::FuncOp function, const Graph &graph) {
  DenseSet<const Node *> nodes;
  forEachValue(function, [&](Value value) {
    if (value.getDefiningOp<ManualOp>() || value.getParentRegion()->getParentOfType<ManualOp>())
      nodes.insert(graph.ofValue.lookup(value));
  });
  for (auto [operand, node] : graph.ofOperand)
    if (isa<ManualOp>(operand->getOwner()))
      nodes.insert(node);
  return nodes;
}

void close(Node &node) {
  for (DimSharding &dim : node.dims)
    dim.open = false;
}

} // namespace

Space::Space(func::FuncOp function, Graph &graph, const std::deque<Node> &stated, MeshAttr mesh,
             Options options)
    : mesh(mesh), options(options), function(function), graph(graph), planner(function) {
  if (!options.followsPropagation)
    twins = findTwins(function, graph);
  forEachValue(function, [&](Value value) {
    if (Node *node = graph.ofValue.lookup(value))
      bytes[node] +=
          static_cast<double>(bytesOf(value.getType())) * countRuns(value.getParentBlock());
  });
  groups.emplace(graph, twins, bytes);
  classifyNodes(stated);
}

const Layout *Space::layoutOf(const Node &node) {
  Layout layout = Layout::of(node.annotation, std::ssize(node.shape));
  layout.mesh = node.mesh;
  for (auto [axes, dim] : llvm::zip_equal(layout.dims, node.dims))
    axes = dim.axes;
  return planner.layouts().intern(layout);
}

void Space::classifyNodes(const std::deque<Node> &stated) {
  DenseSet<const Node *> ports = findPorts(function, graph),
                         manual = findManualNodes(function, graph);
  std::map<Dims, unsigned> known;
  DenseMap<const Node *, const Node *> statedOf;
  for (auto [node, before] : llvm::zip_equal(graph.nodes, stated))
    statedOf[&node] = &before;
  for (const Node &node : graph.nodes) {
    bool isPort = ports.contains(&node);
    NodeKind kind{node, groups->of(node), nullptr, nullptr, isPort && options.evenBoundary};
    if (kind.mustBeEven && node.mesh)
      propagation::makeEven(kind.node);
    kind.propagated = layoutOf(kind.node);
    if (manual.contains(&node) || (isPort && options.followsPropagation) ||
        (node.mesh && node.mesh != mesh))
      close(kind.node);
    else
      kind.node = *statedOf[&node];
    Dims key = concat(node.shape, llvm::to_vector_of<int64_t>(kind.groups),
                      {kind.mustBeEven, std::bit_cast<int64_t>(kind.propagated),
                       std::bit_cast<int64_t>(layoutOf(kind.node))});
    for (const DimSharding &dim : kind.node.dims)
      key.push_back(dim.open);
    for (Axis axis : kind.node.barred)
      key.append({axis.index, axis.preSize, axis.size});
    auto [entry, isNew] = known.try_emplace(key, kinds.size());
    if (isNew)
      kinds.push_back(std::move(kind));
    kindOf[&node] = entry->second;
  }
  for (auto [argument, result] : twins) {
    if (!result->annotation)
      kindOf[result] = kindOf[argument];
    else if (!argument->annotation)
      kindOf[argument] = kindOf[result];
  }
  for (auto [value, node] : graph.ofValue)
    kindOfValue[value] = kindOf[node];
  std::vector<double> weights(kinds.size());
  for (const Node &node : graph.nodes)
    weights[kindOf[&node]] += bytes.lookup(&node);
  heaviestKinds = llvm::to_vector(llvm::seq<unsigned>(kinds.size()));
  std::ranges::sort(heaviestKinds, {},
                    [&](unsigned kind) { return std::pair(-weights[kind], kind); });
  heaviestKinds.truncate(std::min(kinds.size(), kOutlinedKinds));
}

Role Space::listPicks(Axis axis) {
  std::vector<double> weights(groups->groups.size());
  for (const Node &node : graph.nodes)
    for (auto [group, axes] :
         llvm::zip_equal(groups->of(node), kinds[kindOf[&node]].propagated->dims))
      if (group != DimensionGroups::kNone &&
          (!options.followsPropagation || without(axes, axis) != axes))
        weights[group] += bytes.lookup(&node);
  Role picks;
  size_t count = 0;
  for (auto [group, weight] : llvm::enumerate(weights)) {
    if (weight == 0 || weight < kLeastShare * *llvm::max_element(weights) || ++count > kMostGroups)
      continue;
    picks.push_back({static_cast<int>(group)});
    if (groups->groups[group].isRepeated)
      picks.push_back({static_cast<int>(group), true});
  }
  if (!options.followsPropagation)
    picks.push_back({Pick::kLargest});
  return picks;
}

const Layout *Space::layOut(const NodeKind &kind, const Assignment &assignment) {
  Node node = kind.node;
  Axes taken = node.barred;
  for (const DimSharding &dim : node.dims)
    taken.append(dim.axes);
  auto tileOf = [&](size_t dim) { return node.shape[dim] / sizeOf(node.dims[dim].axes); };
  auto findDim = [&](Pick pick, Axis axis) {
    std::optional<size_t> found;
    for (auto [dim, size, sharding, group] : llvm::enumerate(node.shape, node.dims, kind.groups)) {
      int64_t tiles = sizeOf(sharding.axes) * axis.size;
      int64_t padding = static_cast<int64_t>(llvm::alignTo(size, tiles)) - size;
      if (!sharding.open || group == DimensionGroups::kNone ||
          (kind.mustBeEven ? padding > 0 : padding * kLeastEvenness > size))
        continue;
      if (pick.group == Pick::kLargest ? !found || tileOf(dim) > tileOf(*found)
                                       : group == pick.group && (!found || pick.takesLast))
        found = dim;
    }
    return found;
  };
  for (const auto &[axis, role] : assignment) {
    if (without(axis, taken) != Axes{axis})
      continue;
    for (Pick pick : role)
      if (std::optional<size_t> dim = findDim(pick, axis)) {
        node.dims[*dim].axes = join(node.dims[*dim].axes, axis);
        node.mesh = mesh;
        break;
      }
  }
  return layoutOf(node);
}

const Layout *Space::ofValue(Value value) {
  auto kind = kindOfValue.find(value);
  return kind == kindOfValue.end() ? planner.layouts().whole(rankOf(value))
                                   : kinds[kind->second].current;
}

const Layout *Space::ofOperand(OpOperand &operand) {
  return kinds[kindOf.at(graph.ofOperand.at(&operand))].current;
}

void Space::plan(const Assignment &assignment) {
  for (NodeKind &kind : kinds)
    kind.current = assignment.empty() ? kind.propagated : layOut(kind, assignment);
  planner.plan(*this);
}

double Space::estimateNetwork(const Assignment &assignment) {
  plan(assignment);
  return search::estimateNetwork(planner);
}

Estimate Space::estimate(const Assignment &assignment) {
  if (!estimator)
    estimator.emplace(function);
  plan(assignment);
  Estimate estimate = estimator->estimate(planner);
  for (unsigned kind : heaviestKinds)
    for (const Axes &axes : kinds[kind].current->dims)
      estimate.outline.push_back(sizeOf(axes));
  return estimate;
}

void Space::apply(const Assignment &assignment) {
  plan(assignment);
  for (Node &node : graph.nodes) {
    const NodeKind &kind = kinds[kindOf[&node]];
    for (auto [dim, axes] : llvm::zip_equal(node.dims, kind.current->dims))
      dim.axes = axes;
    // What the search leaves whole is written down too, so that propagation will not split it.
    if (kind.current->mesh || !node.mesh)
      node.mesh = kind.current->mesh ? kind.current->mesh : mesh;
  }
}

std::string Space::describe(Pick pick) const {
  if (pick.group == Pick::kLargest)
    return "the largest dimension";
  std::string text;
  forEachValue(function, [&](Value value) {
    Node *node = graph.ofValue.lookup(value);
    if (!text.empty() || !node || !llvm::is_contained(groups->of(*node), pick.group))
      return;
    size_t dim = llvm::find(groups->of(*node), pick.group) - groups->of(*node).begin();
    auto argument = dyn_cast<BlockArgument>(value);
    std::string tensor = argument && isa<func::FuncOp>(argument.getOwner()->getParentOp())
                             ? "argument " + std::to_string(argument.getArgNumber())
                             : "a tensor at " + placeOf(value.getLoc());
    if (auto name = dyn_cast<NameLoc>(value.getLoc()); name && argument)
      tensor += " (" + name.getName().str() + ")";
    text = llvm::formatv("dimension {0} of {1}, {2}{3}", dim, tensor, describeType(typeOf(value)),
                         pick.takesLast ? ", where it comes last" : "");
  });
  return text;
}

} // namespace mlir::plait::search
