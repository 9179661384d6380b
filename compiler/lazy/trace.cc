#include "compiler/lazy/trace.h"

#include "compiler/lazy/backlog.h"
#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/primitives.h"

namespace plait::lazy {
namespace {

std::atomic<uint64_t> tracesBegun = 0, nextKey = 0;
thread_local Trace *innermost = nullptr;
thread_local std::shared_ptr<Scope> innermostScope;

void (*collectGarbage)() = nullptr;

Tensor keyConstant(uint64_t bits) { return scalar(Op::Constant, DType::U64, bits); }

/// The line of the last node that something other than `closure` keeps alive.
std::optional<SourceLine> findEscape(const Closure &closure) {
  std::vector<NodePtr> alive;
  for (const std::weak_ptr<Node> &weak : closure.computed)
    if (NodePtr node = weak.lock())
      alive.push_back(std::move(node));
  absl::flat_hash_map<const Node *, long> uses;
  for (const NodePtr &capture : closure.captures)
    ++uses[capture.get()];
  std::lock_guard lock(graphMutex());
  for (const NodePtr &node : alive)
    for (const NodePtr &operand : node->operands)
      ++uses[operand.get()];
  std::optional<SourceLine> line;
  for (const NodePtr &node : alive)
    if (node.use_count() > uses[node.get()] + 1)
      line = node->line;
  return line;
}

} // namespace

const std::shared_ptr<Scope> &Scope::current() { return innermostScope; }
uint64_t Scope::countBegun() { return tracesBegun.load(std::memory_order_relaxed); }

Scope *openScopeOf(const Node &node) {
  Scope *scope = node.scope.get();
  while (scope && !scope->isOpen)
    scope = scope->outer.get();
  return scope;
}

void joinScope(std::shared_ptr<Scope> &scope, const Node &operand) {
  const std::shared_ptr<Scope> *open = &operand.scope;
  for (; *open && !(*open)->isOpen; open = &(*open)->outer)
    if ((*open)->kind != Scope::Kind::Gradient)
      fail("this uses a tensor that was recorded at ", operand.line.toString(),
           " inside a traced function, which has returned. Make it a result of that function");
  if (*open && (!scope || scope->era < (*open)->era))
    scope = *open;
}

bool isRecordingReplay() {
  const Scope *scope = innermostScope.get();
  while (scope && scope->kind != Scope::Kind::Replay)
    scope = scope->outer.get();
  return scope != nullptr;
}

bool runsWhatIsRecorded() {
  const Scope *scope = innermostScope.get();
  while (scope && scope->kind == Scope::Kind::Gradient)
    scope = scope->outer.get();
  return scope == nullptr;
}

void setGarbageCollector(void (*collect)()) { collectGarbage = collect; }

void Closure::refuseSideEffects() {
  std::optional<SourceLine> line = findEscape(*this);
  if (line && collectGarbage) {
    collectGarbage();
    line = findEscape(*this);
  }
  computed = std::vector<std::weak_ptr<Node>>();
  if (line)
    raise(absl::StatusCode::kInvalidArgument,
          "a traced function assigns this tensor to state that it captures, which would happen "
          "once and never again. Pass that state as an argument, and return its new value",
          *line);
}

std::vector<ArrayType> Closure::resultTypes() const {
  std::vector<ArrayType> types;
  for (Slot output : graph->outputs)
    types.push_back(graph->typeOf(output));
  return types;
}

Trace::Trace(Scope::Kind kind)
    : scope(std::make_shared<Scope>()), outer(std::exchange(innermost, this)), line(currentLine()) {
  scope->kind = kind;
  scope->era = ++tracesBegun;
  scope->outer = std::exchange(innermostScope, scope);
}

Trace::~Trace() {
  innermost = outer;
  innermostScope = scope->outer;
  setCurrentLine(line);
  // What was kept for a gradient's sake passes to the trace around this one, or is released.
  std::vector<NodePtr> garbage;
  std::lock_guard lock(graphMutex());
  scope->isOpen = false;
  for (const std::weak_ptr<Node> &weak : std::exchange(scope->kept, {})) {
    NodePtr node = weak.lock();
    if (node && scope->outer)
      scope->outer->kept.push_back(weak);
    else if (node)
      std::ranges::move(Operands(std::exchange(node->operands, {})), std::back_inserter(garbage));
    garbage.push_back(std::move(node));
  }
}

Tensor Trace::addParameter(ArrayType type, std::optional<Mesh> mesh) {
  NodePtr node = record({.op = Op::Parameter, .type = std::move(type)});
  node->mesh = std::move(mesh);
  node->scope = scope;
  node->era = scope->era;
  computed.emplace_back(node);
  return Tensor(parameters.emplace_back(std::move(node)));
}

Tensor Trace::addParameter(const Tensor &argument) {
  if (scope->kind != Scope::Kind::Gradient)
    return addParameter(argument, argument.shape());
  NodePtr node = record({.op = Op::Variable, .type = argument.type()}, {argument.node()});
  node->scope = scope;
  return Tensor(parameters.emplace_back(std::move(node)), argument.isWeak());
}

Tensor Trace::addParameter(const Tensor &argument, Shape shape) {
  return Tensor(
      addParameter(ArrayType{argument.dtype(), std::move(shape)}, argument.node()->mesh).node(),
      argument.isWeak());
}

Tensors Trace::addParameters(const Tensors &arguments) {
  Tensors standIns;
  for (const Tensor &argument : arguments)
    standIns.push_back(addParameter(argument));
  return standIns;
}

Tensor Trace::addCounter() {
  return *(counter = addParameter(ArrayType{DType::I64}, std::nullopt));
}

Closure Trace::finish(const Tensors &results) {
  setCurrentLine(line);
  Operands outputs = nodesOf(results);
  for (std::shared_ptr<Scope> unused; const NodePtr &output : outputs)
    joinScope(unused, *output);
  auto isInside = [&](const Node &node) {
    if (node.era < scope->era || node.op <= Op::Parameter)
      return false;
    return !node.value || (scope->kind == Scope::Kind::Gradient && !node.operands.empty());
  };
  Cone cone(parameters);
  std::lock_guard lock(graphMutex());
  for (const NodePtr &output : outputs)
    cone.add(output, isInside);
  std::shared_ptr<const Graph> graph = cone.toGraph(outputs);
  return {graph, Operands(cone.inputs.begin() + std::ssize(parameters), cone.inputs.end()),
          std::move(computed)};
}

// A tensor that is made from nothing may be kept, as a cache does, and so may a mark.
void Trace::watch(const NodePtr &node) {
  Trace *trace = innermost;
  while (trace && trace->scope->kind == Scope::Kind::Gradient)
    trace = trace->outer;
  if (trace && (node->scope || (node->oldestEra < trace->scope->era && node->op != Op::Shard)))
    trace->computed.emplace_back(node);
}

void Trace::seedKeys(uint64_t first) { nextKey = first; }

Tensor Trace::takeKeys(int64_t count) { return takeKeys(innermost, count); }

Tensor Trace::takeKeys(Trace *trace, int64_t count) {
  if (!trace)
    return scalar(Op::Scalar, DType::U64, nextKey.fetch_add(count));
  if (trace->scope->kind == Scope::Kind::Replay) {
    if (!trace->firstKey)
      trace->firstKey = trace->addParameter(ArrayType{DType::U64}, std::nullopt);
    return binary("add", *trace->firstKey,
                  keyConstant(std::exchange(trace->keyCount, trace->keyCount + count)));
  }
  Tensor key = takeKeys(trace->outer, count);
  if (!trace->counter)
    return key;
  // Two large odd factors keep the keys of different draws, steps and nested loops far apart.
  Tensor step = convert(*trace->counter, DType::U64);
  return binary("add", binary("mul", key, keyConstant(0xd1342543de82ef95)),
                binary("mul", step, keyConstant(0x9e3779b97f4a7c15)));
}

Replay::Replay(const Function &function, const Tensors &arguments) {
  {
    Trace trace(Scope::Kind::Replay);
    closure = trace.finish(function(trace.addParameters(arguments)));
    keyCount = trace.keysTaken();
  }
  closure.refuseSideEffects();
  resultTypes = closure.resultTypes();
}

// The call is only recorded. By the time it runs, the caller has usually dropped the arguments that
// its results replace, and they can be donated. One whose indices may be out of range runs at
// once, so that an error finds the caller with its arguments.
Tensors Replay::operator()(const Tensors &arguments) const {
  Operands operands = nodesOf(arguments);
  if (keyCount > 0)
    operands.push_back(Trace::takeKeys(keyCount).node());
  operands.insert(operands.end(), closure.captures.begin(), closure.captures.end());
  if (!innermost) {
    runLastReplay();
    evaluateInputs(operands);
  }
  bool mayFail = !innermost && !provesChecks(*closure.graph, operands);
  Tensors results =
      recordMany({.op = Op::Call, .regions = {closure.graph}}, std::move(operands), resultTypes);
  if (mayFail)
    evaluate(results);
  return results;
}

void Replay::appendSignature(std::string &signature, const Tensor &argument, bool withShape) {
  appendKey(signature,
            withShape ? argument.type() : ArrayType{argument.dtype(), {argument.rank()}});
  signature.push_back(argument.isWeak() ? 'w' : 's');
  const std::optional<Mesh> &mesh = argument.node()->mesh;
  appendKey(signature, mesh ? mesh->deviceCount() : 0);
  if (!mesh)
    return;
  for (int64_t device : mesh->deviceIds())
    appendKey(signature, device);
  signature.append(mesh->toString()).push_back('\0');
}

} // namespace plait::lazy
