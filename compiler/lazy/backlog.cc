#include "compiler/lazy/backlog.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/trace.h"

namespace plait {
namespace lazy {
namespace {

/// A guess: well above a step of most models, and still compiled in seconds. The backlog is cut
/// when it holds between one and three times this many operations.
constexpr int64_t kLeastCut = 2048;

struct Backlog {
  std::vector<std::weak_ptr<Node>> nodes;
  /// Counts the operations of `nodes`, with their regions.
  int64_t weight = 0;
  /// Cutting a loop at the same line each time gives the same program each time.
  SourceLine lastCut;
  bool wantsCut = false;
  std::weak_ptr<Node> lastReplay, lastGradient;
};

thread_local Backlog backlog;

int64_t weightOf(const Node &node) {
  int64_t weight = 1;
  if (node.op != Op::Call)
    for (const auto &region : node.regions)
      weight += region->weight;
  return weight;
}

/// Drops the other nodes from the backlog, and returns those that are alive and have no value.
std::vector<NodePtr> keepAwaited() {
  std::vector<NodePtr> alive, awaited;
  for (const std::weak_ptr<Node> &weak : backlog.nodes)
    if (NodePtr node = weak.lock())
      alive.push_back(std::move(node));
  backlog.nodes.clear();
  backlog.weight = 0;
  std::lock_guard lock(graphMutex());
  for (NodePtr &node : alive) {
    // A queued run keeps its interior nodes alive.
    if (node->value || (node->isInterior && !node->isClaimed))
      continue;
    backlog.nodes.emplace_back(node);
    backlog.weight += weightOf(*node);
    awaited.push_back(std::move(node));
  }
  return awaited;
}

/// The nodes of the backlog that something outside it refers to.
std::vector<NodePtr> findRoots() {
  std::vector<NodePtr> awaited = keepAwaited(), roots;
  absl::flat_hash_map<const Node *, long> uses;
  std::lock_guard lock(graphMutex());
  for (const NodePtr &node : awaited)
    for (const NodePtr &operand : node->operands)
      ++uses[operand.get()];
  for (const NodePtr &node : awaited)
    // Another thread's job refers to its interior nodes too.
    if (node->op <= Op::Result && !node->isInterior && node.use_count() > uses[node.get()] + 1)
      roots.push_back(node);
  return roots;
}

void pruneBacklog() {
  keepAwaited();
  backlog.wantsCut &= backlog.weight >= kLeastCut;
}

} // namespace

// Pruning takes no longer than a few times what the evaluation has just taken.
void noteEvaluated(size_t count) {
  if (backlog.nodes.size() <= 8 * count)
    pruneBacklog();
}

void makeRoomInBacklog() {
  if ((backlog.weight < 2 * kLeastCut && !backlog.wantsCut) || Scope::current())
    return;
  if (!std::exchange(backlog.wantsCut, true))
    pruneBacklog();
  bool isOverdue = !backlog.lastCut.file || backlog.weight >= 3 * kLeastCut;
  if (backlog.wantsCut && (isOverdue || currentLine() == backlog.lastCut)) {
    backlog.lastCut = currentLine();
    sync();
  }
}

void addToBacklog(const NodePtr &node) {
  if (Scope::current())
    return;
  backlog.nodes.emplace_back(node);
  backlog.weight += weightOf(*node);
  if (node->op == Op::Call)
    backlog.lastReplay = node;
  if (node->op == Op::Gradient)
    backlog.lastGradient = node;
}

void runLastReplay() {
  NodePtr call = std::exchange(backlog.lastReplay, {}).lock();
  if (!call)
    return;
  for (const std::weak_ptr<Node> &weak : call->results)
    if (NodePtr result = weak.lock())
      return evaluateNodes({&result, 1});
}

void finishLastGradient() {
  NodePtr gradient = Scope::current() ? nullptr : backlog.lastGradient.lock();
  if (!gradient)
    return;
  std::unique_lock lock(graphMutex());
  bool isAwaited = !gradient->isInterior;
  lock.unlock();
  gradient.reset();
  if (isAwaited)
    sync();
}

} // namespace lazy

void sync() {
  std::vector<lazy::NodePtr> roots = lazy::findRoots();
  // A tensor that cannot be computed must not fail every later sync.
  lazy::backlog = {.lastCut = lazy::backlog.lastCut};
  lazy::evaluateNodes(roots);
}

} // namespace plait
