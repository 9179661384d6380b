#include "passes/search/dimension_groups.h"

#include "llvm/ADT/IntEqClasses.h"

#include <map>
#include <set>

namespace mlir::plait::search {
namespace {

using propagation::Graph;
using propagation::Link;

/// Numbers the sets of tied dimensions, and gives each node's.
DenseMap<const Node *, SmallVector<int, 4>>
findSets(const Graph &graph, ArrayRef<std::pair<Node *, Node *>> twins, unsigned &count) {
  DenseMap<const Node *, unsigned> firstDim;
  unsigned dims = 0;
  for (const Node &node : graph.nodes)
    firstDim[&node] = std::exchange(dims, dims + node.shape.size());
  llvm::IntEqClasses sets(dims);
  for (const Link &link : graph.links) {
    // A split of a dimension goes to its major factor first, so only that one ties it.
    SmallVector<std::optional<unsigned>> holders(link.map.factors.size());
    for (auto [i, node] : llvm::enumerate(link.nodes))
      for (auto [dim, factors] : llvm::enumerate(link.tensor(i))) {
        if (!node || factors.empty() || node->shape[dim] <= 1)
          continue;
        unsigned own = firstDim[node] + dim;
        std::optional<unsigned> &holder = holders[factors.front()];
        sets.join(own, holder.value_or(own));
        holder = own;
      }
  }
  for (auto [one, other] : twins)
    for (unsigned dim : llvm::seq<unsigned>(one->shape.size()))
      sets.join(firstDim[one] + dim, firstDim[other] + dim);
  sets.compress();
  count = sets.getNumClasses();
  DenseMap<const Node *, SmallVector<int, 4>> ofNode;
  for (const Node &node : graph.nodes) {
    SmallVector<int, 4> &own = ofNode[&node];
    for (auto [dim, size] : llvm::enumerate(node.shape))
      own.push_back(size > 1 ? static_cast<int>(sets[firstDim[&node] + dim])
                             : DimensionGroups::kNone);
  }
  return ofNode;
}

/// A set of tied dimensions.
struct Set {
  /// Where it occurs: a shape, and the dimension's number after it.
  std::set<Dims> places;
  /// The other sets of its tensors.
  DenseSet<int> neighbours;
  int group = DimensionGroups::kNone;
};

/// Puts sets with the same places in one group. Neighbours, such as the features before and after a
/// square layer, take turns between two. Returns the number of groups.
int mergeLayers(MutableArrayRef<Set> sets) {
  std::map<std::pair<std::set<Dims>, bool>, int> groups;
  for (Set &set : sets) {
    if (set.places.empty())
      continue;
    auto usual = groups.find({set.places, false});
    bool isTaken = usual != groups.end() && llvm::any_of(set.neighbours, [&](int other) {
                     return sets[other].group == usual->second;
                   });
    set.group = groups.try_emplace({set.places, isTaken}, groups.size()).first->second;
  }
  return static_cast<int>(groups.size());
}

} // namespace

DimensionGroups::DimensionGroups(const Graph &graph, ArrayRef<std::pair<Node *, Node *>> twins,
                                 const DenseMap<const Node *, double> &bytes) {
  unsigned count = 0;
  ofNode = findSets(graph, twins, count);
  std::vector<Set> sets(count);
  for (const Node &node : graph.nodes)
    for (auto [dim, set] : llvm::enumerate(ofNode[&node])) {
      if (set == kNone)
        continue;
      sets[set].places.insert(concat(node.shape, static_cast<int64_t>(dim)));
      for (int other : ofNode[&node])
        if (other != kNone && other != set)
          sets[set].neighbours.insert(other);
    }

  std::vector<DimensionGroup> found(mergeLayers(sets));
  for (const Node &node : graph.nodes) {
    SmallVector<int, 4> &own = ofNode[&node];
    for (int &set : own)
      set = set == kNone ? kNone : sets[set].group;
    for (int group : own)
      if (group != kNone) {
        found[group].bytes += bytes.lookup(&node);
        found[group].isRepeated |= llvm::count(own, group) > 1;
      }
  }
  Dims order = dimRange(0, found.size());
  std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(-found[i].bytes, i); });
  Dims ranks = invertPermutation(order);
  llvm::append_range(groups, pick(found, order));
  for (SmallVector<int, 4> &own : llvm::make_second_range(ofNode))
    for (int &group : own)
      group = group == kNone ? kNone : static_cast<int>(ranks[group]);
}

} // namespace mlir::plait::search
