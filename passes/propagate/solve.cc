// The worklist that spreads axes along factors. docs/sharding.md explains the order.
#include "dialects/sharding/projection.h"
#include "passes/propagate/graph.h"

#include "llvm/ADT/BitVector.h"

#include <set>

namespace mlir::plait::propagation {
namespace {

using namespace sharding;

/// Each stage allows all that the earlier ones do. Whatever reaches a dimension first stays, so the
/// links along which a disagreement would cost the most come first.
enum class Stage : uint8_t {
  Results,
  UnsharedPassThrough,
  PassThrough,
  ParallelFactors,
  AllFactors,
  BroadcastsForward,
};

enum class Flow : uint8_t { None, Backward, Both };

Flow flowOf(const Link &link, Stage stage) {
  if (stage == Stage::Results)
    return link.kind == Link::Kind::Result ? Flow::Backward : Flow::None;
  if (link.kind == Link::Kind::Result || link.kind == Link::Kind::PassThrough)
    return link.sharesOperand && stage < Stage::PassThrough ? Flow::Backward : Flow::Both;
  if (stage < Stage::ParallelFactors)
    return Flow::None;
  // A disagreement across a broadcast is best settled on its small side.
  return link.kind == Link::Kind::Broadcast && stage < Stage::BroadcastsForward ? Flow::Backward
                                                                                : Flow::Both;
}

/// What the tensors of a link propose for its factors.
struct Proposal {
  MeshAttr mesh;
  FactorAxes axes;
  /// The largest tensor that has a factor's axes. It prevails when two factors want one axis.
  SmallVector<Node *, 4> sources;
};

class Solver {
public:
  explicit Solver(Graph &graph) : graph(graph), queued(graph.links.size()) {}

  void run() {
    std::set<int64_t> priorities;
    for (const Node &node : graph.nodes)
      for (const DimSharding &dim : node.dims)
        priorities.insert(dim.priority);
    for (int64_t current : priorities) {
      priority = current;
      for (Stage next : {Stage::Results, Stage::UnsharedPassThrough, Stage::PassThrough,
                         Stage::ParallelFactors, Stage::AllFactors, Stage::BroadcastsForward}) {
        stage = next;
        runStage();
      }
    }
  }

private:
  void runStage() {
    for (unsigned link : llvm::reverse(llvm::seq<unsigned>(graph.links.size())))
      enqueue(link);
    while (!worklist.empty()) {
      unsigned link = worklist.pop_back_val();
      queued.reset(link);
      visit(graph.links[link]);
    }
  }

  void enqueue(unsigned link) {
    if (!queued.test(link) && flowOf(graph.links[link], stage) != Flow::None) {
      queued.set(link);
      worklist.push_back(link);
    }
  }

  void visit(const Link &link) {
    size_t operands = link.map.operands.size();
    bool backward = flowOf(link, stage) == Flow::Backward;
    Proposal proposal = propose(link, backward ? operands : 0);
    if (!proposal.mesh)
      return;
    for (size_t i = operands; !backward && i < link.nodes.size(); ++i)
      extend(link, i, proposal);
    // An operand gains nothing from matching another, if the result goes its own way.
    if (link.pointwise)
      for (auto [axes, taken] : llvm::zip_equal(proposal.axes, project(link, operands)))
        axes = commonPrefix(axes, taken);
    for (size_t i : llvm::seq(operands))
      extend(link, i, proposal);
  }

  FactorAxes project(const Link &link, size_t i) const {
    FactorAxes factors(link.map.factors.size());
    for (auto [dim, sharding] : llvm::zip_equal(link.tensor(i), link.nodes[i]->dims))
      if (sharding.priority <= priority)
        projectOnFactors(link.map, dim, sharding.axes, factors);
    return factors;
  }

  /// For each factor, the longest axes that agree with all the tensors from number `first` on.
  Proposal propose(const Link &link, size_t first) const {
    Proposal proposal;
    size_t count = link.map.factors.size();
    SmallVector<bool> diverged(count);
    for (size_t i : llvm::seq(first, link.nodes.size())) {
      Node *node = link.nodes[i];
      if (!node || (proposal.mesh && node->mesh != proposal.mesh) ||
          llvm::all_of(node->dims, [](const DimSharding &dim) { return dim.axes.empty(); }))
        continue;
      proposal.mesh = node->mesh;
      proposal.axes.resize(count);
      proposal.sources.resize(count);
      for (auto [f, axes] : llvm::enumerate(project(link, i))) {
        if (axes.empty() ||
            (stage < Stage::AllFactors && link.map.factors[f].kind != FactorKind::Parallel))
          continue;
        Axes &best = proposal.axes[f];
        Node *&source = proposal.sources[f];
        if (best != axes && isPrefix(best, axes) && !diverged[f]) {
          best = axes;
          source = node;
        } else if (!isPrefix(axes, best)) {
          best = commonPrefix(best, axes);
          diverged[f] = true;
        } else if (best == axes &&
                   llvm::product_of(node->shape) > llvm::product_of(source->shape)) {
          source = node;
        }
      }
    }
    return proposal;
  }

  /// The dimensions of tensor `i` that may gain axes, each with its factor that has the best claim.
  SmallVector<std::pair<size_t, unsigned>> rankClaims(const Link &link, size_t i,
                                                      const Proposal &proposal) const {
    SmallVector<std::pair<size_t, unsigned>> claims;
    for (auto [d, dim, sharding] : llvm::enumerate(link.tensor(i), link.nodes[i]->dims))
      if (sharding.open && sharding.priority <= priority && !dim.empty() &&
          !proposal.axes[dim.front()].empty())
        claims.emplace_back(d, dim.front());
    auto rank = [&](unsigned factor) {
      Node *source = proposal.sources[factor];
      return std::tuple(link.pointwise ? -sizeOf(proposal.axes[factor]) : 0,
                        -llvm::product_of(source->shape), llvm::find(link.nodes, source), factor);
    };
    std::ranges::sort(claims, {}, [&](auto claim) { return rank(claim.second); });
    return claims;
  }

  void extend(const Link &link, size_t i, const Proposal &proposal) {
    Node *node = link.nodes[i];
    if (!node || (node->mesh && node->mesh != proposal.mesh))
      return;
    for (auto [d, factor] : rankClaims(link, i, proposal)) {
      Axes wanted = collectFromFactors(link.map, link.tensor(i)[d], proposal.axes);
      // What is cut from a split dimension is not worth splitting into empty shards.
      if (link.map.factors[factor].kind == FactorKind::Crossing)
        while (!wanted.empty() && sizeOf(wanted) > node->shape[d])
          wanted.pop_back();
      if (wanted == node->dims[d].axes)
        continue;
      Axes taken = node->barred;
      for (const DimSharding &dim : node->dims)
        taken.append(dim.axes);
      Axes extended = extendTowards(node->dims[d].axes, wanted, taken);
      if (extended == node->dims[d].axes)
        continue;
      node->dims[d].axes = std::move(extended);
      node->mesh = proposal.mesh;
      inherit(*node, *proposal.sources[factor]);
      for (unsigned neighbour : node->links)
        enqueue(neighbour);
    }
  }

  static void inherit(Node &node, const Node &source) {
    // A few origins explain as well as many.
    constexpr size_t kMaxOrigins = 4;
    for (size_t i = 0; i < source.origins.size() && node.origins.size() < kMaxOrigins; ++i)
      if (!llvm::is_contained(node.origins, source.origins[i]))
        node.origins.push_back(source.origins[i]);
  }

  Graph &graph;
  SmallVector<unsigned> worklist;
  llvm::BitVector queued;
  int64_t priority = 0;
  Stage stage = Stage::Results;
};

} // namespace

void solve(Graph &graph) { Solver(graph).run(); }

} // namespace mlir::plait::propagation
