#include "plait/transforms.h"

#include "compiler/lazy/backlog.h"
#include "compiler/lazy/dynamic_replay.h"
#include "compiler/lazy/ops/checks.h"
#include "compiler/lazy/trace.h"
#include "compiler/lazy/trace_cache.h"
#include "plait/lazy.h"

namespace plait {

using namespace lazy;

namespace {

void append(Operands &operands, const Operands &more) {
  operands.insert(operands.end(), more.begin(), more.end());
}

Tensors recordRegions(Operation operation, Operands operands,
                      std::initializer_list<Closure> closures,
                      const std::vector<ArrayType> &types) {
  for (const Closure &closure : closures) {
    operation.regions.push_back(closure.graph);
    append(operands, closure.captures);
  }
  return recordMany(std::move(operation), std::move(operands), types);
}

Tensor truthOf(const char *op, const Tensor &condition) {
  if (condition.size() != 1)
    fail(op, ": the condition must have one element, but is ", describe(condition.shape()));
  return convert(reshaped(condition, {}), DType::Bool);
}

/// Gives the plain numbers among `carry` and `next` the type of their counterparts. Returns false
/// if that changed `carry`, which must then be traced again.
bool settleCarry(const char *op, Tensors &carry, Tensors &next) {
  if (carry.size() != next.size())
    fail(op, ": ", carry.size(), " values are carried, but the body returns ", next.size());
  bool isSettled = true;
  for (size_t i = 0; i < carry.size(); ++i) {
    if (next[i].isWeak() && promote({carry[i], next[i]}) == carry[i].dtype()) {
      next[i] = cast(next[i], carry[i].dtype());
    } else if (carry[i].isWeak() && carry[i].dtype() != next[i].dtype()) {
      carry[i] = cast(carry[i], promote({carry[i], next[i]}));
      isSettled = false;
    }
  }
  for (size_t i = 0; isSettled && i < carry.size(); ++i)
    if (carry[i].type() != next[i].type())
      fail(op, ": carried value ", i, " is ", carry[i].type().toString(), ", but the body returns ",
           next[i].type().toString());
  return isSettled;
}

/// Returns the next carry, and what to stack at position `at` of tensors with `length` rows.
using LoopStep = absl::FunctionRef<ScanResult(const Tensor &counter, const Tensors &, Tensor &at)>;
using LoopTest = absl::FunctionRef<Tensor(const Tensor &counter, const Tensors &)>;

/// A loop carries its counter, then the user's values, then the stacks of outputs.
ScanResult recordLoop(const char *op, LoopTest test, LoopStep step, Tensors carry, int64_t length) {
  Tensors stacks;
  Closure condition, body;
  while (!body.graph) {
    Trace trace(Scope::Kind::Region);
    Tensor counter = trace.addCounter(), at;
    ScanResult next = step(counter, trace.addParameters(carry), at);
    if (!settleCarry(op, carry, next.carry))
      continue;
    next.carry.insert(next.carry.begin(), counter + 1);
    for (const Tensor &output : next.outputs) {
      stacks.push_back(zeros(joined({length}, output.shape()), output.dtype()));
      Tensor stack = trace.addParameter(stacks.back());
      next.carry.push_back(
          length ? dynamicUpdateSlice(stack, expandDims(output, 0), at, 0, IndexMode::Clip)
                 : stack);
    }
    body = trace.finish(next.carry);
  }
  body.refuseSideEffects();
  {
    Trace trace(Scope::Kind::Region);
    Tensor counter = trace.addCounter();
    Tensor goesOn = truthOf(op, test(counter, trace.addParameters(carry)));
    trace.addParameters(stacks);
    condition = trace.finish({goesOn});
  }
  condition.refuseSideEffects();
  Operands inits{scalar(Op::Constant, DType::I64, 0).node()};
  append(inits, nodesOf(carry));
  append(inits, nodesOf(stacks));
  Tensors results = recordRegions({.op = Op::While, .bits = static_cast<uint64_t>(length)}, inits,
                                  {condition, body}, body.resultTypes());
  auto firstStack = results.end() - std::ssize(stacks);
  return {Tensors(results.begin() + 1, firstStack), Tensors(firstStack, results.end())};
}

int64_t scanLength(const Tensors &inputs, std::optional<int64_t> length) {
  for (const Tensor &input : inputs) {
    if (input.rank() == 0 || input.shape()[0] != length.value_or(input.shape()[0]))
      fail("scan: an input of shape ", describe(input.shape()), " does not have ",
           length ? absl::StrCat(*length, " ") : "", "rows");
    length = input.shape()[0];
  }
  if (length.value_or(-1) < 0)
    fail("scan: give inputs, or a length of at least 0");
  return *length;
}

} // namespace

ValueAndGrad valueAndGrad(const Function &function, const Tensors &arguments, CallSite) {
  for (size_t i = 0; i < arguments.size(); ++i)
    if (!isInexact(arguments[i].dtype()))
      fail("grad: only floats have gradients, but tensor ", i, " is ",
           arguments[i].type().toString());
  finishLastGradient();
  Closure closure;
  {
    Trace trace(Scope::Kind::Gradient);
    closure = trace.finish(function(trace.addParameters(arguments)));
  }
  std::vector<ArrayType> types = closure.resultTypes();
  if (types.empty() || !types[0].shape.empty() || !isFloat(types[0].dtype))
    fail("grad: the function must return a float scalar, not ",
         types.empty() ? "nothing" : types[0].toString());
  for (const Tensor &argument : arguments)
    types.push_back(argument.type());
  Tensors results = recordRegions({.op = Op::Gradient}, nodesOf(arguments), {closure}, types);
  auto firstGradient = results.end() - std::ssize(arguments);
  return {Tensors(results.begin(), firstGradient), Tensors(firstGradient, results.end())};
}

Tensors grad(const ScalarFunction &function, const Tensors &arguments, CallSite) {
  return valueAndGrad([&](const Tensors &x) { return Tensors{function(x)}; }, arguments).gradients;
}

Tensor stopGradient(const Operand &x) {
  if (!x.node()->scope)
    return x;
  return Tensor(record({.op = Op::Stop, .type = x.type()}, {x.node()}), x.isWeak());
}

Function compile(Function function, CallSite) {
  struct State {
    std::mutex mutex;
    TraceCache<Replay> replays;
  };
  return [state = std::make_shared<State>(), function = std::move(function),
          line = currentLine()](const Tensors &arguments) {
    setCurrentLine(line);
    std::string signature;
    for (const Tensor &argument : arguments)
      Replay::appendSignature(signature, argument);
    std::unique_lock lock(state->mutex);
    std::shared_ptr<const Replay> replay =
        state->replays.find(signature, [](const Replay &) { return true; });
    lock.unlock();
    if (!replay) {
      replay = std::make_shared<Replay>(function, arguments);
      lock.lock();
      std::shared_ptr<const Replay> evicted = state->replays.add(signature, replay);
      lock.unlock();
    }
    return (*replay)(arguments);
  };
}

Function compile(const Function &function, DynamicShapes dynamic, CallSite) {
  struct State {
    std::mutex mutex;
    std::map<std::string, DynamicReplay> replays;
  };
  return [state = std::make_shared<State>(), specialized = compile(function), function,
          dynamic = std::move(dynamic), line = currentLine()](const Tensors &arguments) {
    setCurrentLine(line);
    NamedDimensions named(dynamic, arguments);
    std::string signature;
    named.appendSignature(signature);
    std::unique_lock lock(state->mutex);
    DynamicReplay &replay = state->replays[signature];
    lock.unlock();
    SizedFunction sized{[&](const Shape &sizes) { return named.shapesAt(sizes); },
                        [&](const Tensors &standIns, const Shape &) { return function(standIns); }};
    std::optional<Tensors> results = replay.run(sized, arguments, named.dimensions);
    return results ? *std::move(results) : specialized(arguments);
  };
}

ScanResult scan(const ScanStep &step, Tensors carry, const Tensors &inputs,
                const ScanOptions &options, CallSite) {
  int64_t length = scanLength(inputs, options.length);
  auto test = [&](const Tensor &counter, const Tensors &) { return counter < length; };
  auto stepAt = [&](const Tensor &counter, const Tensors &current, Tensor &at) {
    at = options.reverse ? length - 1 - counter : counter;
    Tensors rows;
    for (const Tensor &input : inputs) {
      Shape row(input.shape().begin() + 1, input.shape().end());
      rows.push_back(length ? reshaped(dynamicSlice(input, at, 1, 0, IndexMode::Clip), row)
                            : zeros(row, input.dtype()));
    }
    return step(current, rows);
  };
  return recordLoop("scan", test, stepAt, std::move(carry), length);
}

Tensors whileLoop(const ScalarFunction &condition, const Function &body, Tensors carry, CallSite) {
  auto test = [&](const Tensor &, const Tensors &current) { return condition(current); };
  auto step = [&](const Tensor &, const Tensors &current, Tensor &) {
    return ScanResult{body(current)};
  };
  return recordLoop("while_loop", test, step, std::move(carry), kUnknownSteps).carry;
}

Tensors cond(const Operand &condition, const std::function<Tensors()> &onTrue,
             const std::function<Tensors()> &onFalse) {
  Tensor branch = convert(truthOf("cond", condition), DType::I32);
  Tensors last;
  // A plain number takes the type of what the other branch gave in its place, if that holds it.
  auto takesType = [](const Tensor &x, const Tensor &other) {
    return x.isWeak() && x.dtype() != other.dtype() && promote({x, other}) == other.dtype();
  };
  auto trace = [&](const std::function<Tensors()> &function) {
    Trace trace(Scope::Kind::Region);
    Tensors results = function();
    for (size_t i = 0; i < std::min(results.size(), last.size()); ++i)
      if (takesType(results[i], last[i]))
        results[i] = cast(results[i], last[i].dtype());
    return trace.finish(last = std::move(results));
  };
  Closure whenTrue = trace(onTrue);
  Tensors first = last;
  Closure whenFalse = trace(onFalse);
  if (first.size() == last.size() && !std::ranges::equal(first, last, std::not_fn(takesType)))
    whenTrue = trace(onTrue);
  first.clear();
  last.clear();
  whenTrue.refuseSideEffects();
  whenFalse.refuseSideEffects();
  std::vector<ArrayType> types = whenTrue.resultTypes(), others = whenFalse.resultTypes();
  if (types.size() != others.size())
    fail("cond: the branches return ", types.size(), " and ", others.size(), " tensors");
  for (size_t i = 0; i < types.size(); ++i)
    if (types[i] != others[i])
      fail("cond: result ", i, " is ", types[i].toString(), " if true, but ", others[i].toString(),
           " if false");
  return recordRegions({.op = Op::Case}, {branch.node()}, {whenFalse, whenTrue}, types);
}

} // namespace plait
