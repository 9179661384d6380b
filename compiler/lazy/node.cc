#include "compiler/lazy/node.h"

#include "compiler/lazy/backlog.h"
#include "compiler/lazy/trace.h"
#include "plait/elements.h"

#include <absl/strings/str_join.h>

namespace plait::lazy {
namespace {

// The limits of a program that the compiler imports: see passes/import/program_limits.cc.
constexpr size_t kMaxRank = 32;
constexpr int64_t kMaxElements = int64_t{1} << 44;

NodePtr makeNode(Operation &&operation, Operands operands) {
  checkType(operation.type);
  auto node = std::make_shared<Node>(std::move(operation));
  node->line = currentLine();
  node->era = node->oldestEra = Scope::countBegun();
  if (node->sharding)
    node->mesh = node->sharding->mesh();
  for (const NodePtr &operand : operands) {
    joinMesh(node->mesh, operand->mesh);
    node->oldestEra = std::min(node->oldestEra, operand->oldestEra);
    if (operand->scope)
      joinScope(node->scope, *operand);
  }
  for (const auto &region : node->regions)
    joinMesh(node->mesh, region->mesh);
  node->operands = std::move(operands);
  Trace::watch(node);
  return node;
}

} // namespace

void checkType(const ArrayType &type) {
  if (type.shape.size() > kMaxRank)
    fail("a tensor may have at most ", kMaxRank, " dimensions, not ", type.shape.size());
  int64_t count = 1;
  for (int64_t size : type.shape) {
    if (size < 0)
      fail("the shape ", describe(type.shape), " has a negative size");
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > kMaxElements)
      fail("the shape ", describe(type.shape), " has more than ", kMaxElements, " elements");
  }
}

const char *Operation::name() const {
  static constexpr const char *kNames[] = {
      "data", "scalar", "parameter", "constant", "",      "shard", "check", "variable",
      "stop", "known",  "result",    "",         "while", "case",  "call",  "gradient"};
  static_assert(std::size(kNames) == static_cast<size_t>(Op::Gradient) + 1);
  return primitive ? primitive->name : kNames[static_cast<size_t>(op)];
}

Cost Operation::cost() const {
  if (primitive)
    return primitive->cost;
  if (op == Op::Constant || op == Op::Variable || op == Op::Stop)
    return Cost::Free;
  return op >= Op::Result ? Cost::Kernel : Cost::Fused;
}

Node::~Node() {
  // Only the outermost destructor on a thread releases nodes; the others hand theirs to it.
  static thread_local Operands *doomed = nullptr;
  if (doomed) {
    std::ranges::move(operands, std::back_inserter(*doomed));
    return;
  }
  doomed = &operands;
  while (!operands.empty()) {
    NodePtr last = std::move(operands.back());
    operands.pop_back();
  }
  doomed = nullptr;
}

std::mutex &graphMutex() {
  static std::mutex mutex;
  return mutex;
}

/// Says enough to tell `mesh` from `other`.
static std::string describe(const Mesh &mesh, const Mesh &other) {
  std::string text = mesh.toString();
  return text != other.toString()
             ? text
             : text + " on the devices " + absl::StrJoin(mesh.deviceIds(), ", ");
}

void joinMesh(std::optional<Mesh> &mesh, const std::optional<Mesh> &other) {
  if (!other)
    return;
  if (!mesh)
    mesh = other;
  else if (*mesh != *other)
    fail("the tensors are on different meshes, ", describe(*mesh, *other), " and ",
         describe(*other, *mesh), ": mark one with a sharding on the other's mesh to move it");
}

NodePtr record(Operation &&operation, Operands operands) {
  if (operation.op <= Op::Constant)
    return makeNode(std::move(operation), {});
  makeRoomInBacklog();
  NodePtr node = makeNode(std::move(operation), std::move(operands));
  addToBacklog(node);
  return node;
}

Tensors recordMany(Operation &&operation, Operands operands, std::span<const ArrayType> types) {
  NodePtr node = record(std::move(operation), std::move(operands));
  node->isReplay = node->op == Op::Call && !Scope::current();
  Tensors results;
  results.reserve(types.size());
  for (const ArrayType &type : types) {
    NodePtr result = makeNode({.op = Op::Result, .type = type, .bits = results.size()}, {node});
    result->era = node->era;
    node->results.emplace_back(result);
    addToBacklog(result);
    results.emplace_back(std::move(result));
  }
  return results;
}

Tensor recordData(DeviceArray value, std::optional<Sharding> sharding) {
  NodePtr node =
      record({.op = Op::Data,
              .type = value.type(),
              .sharding = sharding ? std::make_shared<Sharding>(*std::move(sharding)) : nullptr});
  node->value = std::move(value);
  return Tensor(std::move(node));
}

Tensor asPlaceholder(Tensor created, CallSite site) {
  created.node()->isPlaceholder = site.isUsers;
  return created;
}

Operands nodesOf(std::span<const Tensor> tensors) {
  Operands nodes;
  for (const Tensor &tensor : tensors)
    nodes.push_back(tensor.node());
  return nodes;
}

} // namespace plait::lazy
