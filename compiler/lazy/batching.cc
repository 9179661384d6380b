#include "compiler/lazy/batching.h"

#include "compiler/lazy/ops/checks.h"
#include "compiler/lazy/trace.h"
#include "plait/lazy.h"

namespace plait::lazy {
namespace {

using Values = std::span<const BatchValue>;

Tensors tensorsOf(Values values) {
  Tensors tensors;
  for (const BatchValue &value : values)
    tensors.push_back(value.tensor);
  return tensors;
}

BatchValues labelled(const Tensors &tensors, bool isBatched) {
  BatchValues values;
  for (const Tensor &tensor : tensors)
    values.push_back({Tensor(tensor.node()), isBatched});
  return values;
}

BatchValues concatenated(BatchValues first, Values second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The inputs of a graph that follow its parameters.
size_t countCaptures(const Graph &graph) { return graph.inputs.size() - graph.parameterCount; }

/// For each example, its row of `onTrue` or of `onFalse`.
Tensor selectRows(const Tensor &mask, const Tensor &onTrue, const Tensor &onFalse) {
  return select(broadcast(mask, onTrue.shape(), {0}), onTrue, onFalse);
}

/// Gives the examples that are not active the inputs of one that is. They can then run along,
/// without a bad index, an endless loop or a NaN in a gradient that the program never asked for.
BatchValues imitateActive(const Tensor &isActive, Values inputs) {
  Tensor model = argmax(isActive, 0);
  BatchValues values(inputs.begin(), inputs.end());
  for (auto &[x, isBatched] : values)
    if (isBatched) {
      Tensor row = dynamicSlice(stopGradient(x), model, 1, 0, IndexMode::Clip);
      x = selectRows(isActive, x, stretch(row, x.shape()));
    }
  return values;
}

/// Records graphs for a batch of at least one example.
class Batcher {
public:
  explicit Batcher(int64_t size) : size(size) {}

  BatchValues run(const Graph &graph, Values inputs) const;

private:
  BatchValues runOne(const Instruction &instruction, Values x,
                     std::span<const ArrayType> types) const;
  BatchValues runGradient(const Graph &graph, Values x) const;
  BatchValues runCase(const Instruction &instruction, Values x) const;
  BatchValues runWhile(const Instruction &instruction, Values x) const;

  Tensors rowsOf(Values values) const {
    Tensors rows;
    for (const BatchValue &value : values)
      rows.push_back(value.rows(size));
    return rows;
  }

  int64_t size;
};

BatchValues Batcher::run(const Graph &graph, Values inputs) const {
  size_t count = graph.instructions.size();
  // A result that nothing reads has no instruction, and is recorded with any type.
  std::vector<std::vector<ArrayType>> types(count);
  std::vector<int64_t> uses(count);
  for (size_t i = 0; const Instruction &instruction : graph.instructions) {
    types[i++] = {instruction.type};
    if (instruction.op == Op::Result) {
      std::vector<ArrayType> &all = types[instruction.operands[0]];
      all.resize(std::max<size_t>(all.size(), instruction.bits + 1));
      all[instruction.bits] = instruction.type;
    }
    for (Slot slot : instruction.operands)
      if (slot >= 0)
        ++uses[slot];
  }
  for (Slot slot : graph.outputs)
    if (slot >= 0)
      ++uses[slot];

  // A value is dropped at its last use, or an evaluation on the way would keep it.
  std::vector<BatchValues> results(count);
  auto read = [&](Slot slot, size_t number = 0) {
    BatchValue value = slot < 0 ? inputs[~slot] : results[slot][number];
    if (slot >= 0 && --uses[slot] == 0)
      results[slot].clear();
    return value;
  };
  for (size_t i = 0; i < count; ++i) {
    const Instruction &instruction = graph.instructions[i];
    PinnedLine line(instruction.line);
    BatchValues operands;
    for (Slot slot : instruction.operands)
      operands.push_back(read(slot, instruction.op == Op::Result ? instruction.bits : 0));
    results[i] = runOne(instruction, operands, types[i]);
  }
  BatchValues outputs;
  for (Slot slot : graph.outputs)
    outputs.push_back(read(slot));
  return outputs;
}

BatchValues Batcher::runOne(const Instruction &instruction, Values x,
                            std::span<const ArrayType> types) const {
  Op op = instruction.op;
  if (op == Op::Result || op == Op::Variable || op == Op::Known)
    return {x[0]};
  if (op == Op::Call)
    return run(*instruction.regions[0], x);
  if (std::ranges::none_of(x, &BatchValue::isBatched))
    return labelled(recordAgain(instruction, tensorsOf(x), types), false);
  if (op == Op::Gradient)
    return runGradient(*instruction.regions[0], x);
  if (op == Op::Case || op == Op::While)
    return op == Op::Case ? runCase(instruction, x) : runWhile(instruction, x);
  return labelled(recordBatched(instruction, {x.begin(), x.end()}, types, size), true);
}

// Each example gets variables of its own, so the gradient of the sum holds those of the examples.
BatchValues Batcher::runGradient(const Graph &graph, Values x) const {
  std::vector<bool> isBatched;
  auto total = [&](const Tensors &variables) {
    BatchValues outputs =
        run(graph, concatenated(labelled(variables, true), x.subspan(graph.parameterCount)));
    for (const BatchValue &output : outputs)
      isBatched.push_back(output.isBatched);
    Tensors results = tensorsOf(outputs);
    results.insert(results.begin(), sum(outputs[0].rows(size)));
    return results;
  };
  auto [values, gradients] = valueAndGrad(total, rowsOf(x.first(graph.parameterCount)));
  BatchValues results;
  for (size_t i = 0; i < isBatched.size(); ++i)
    results.push_back({values[i + 1], isBatched[i]});
  return concatenated(std::move(results), labelled(gradients, true));
}

// If the examples disagree, each branch that some example takes runs for the whole batch.
BatchValues Batcher::runCase(const Instruction &instruction, Values x) const {
  const Graph &onFalse = *instruction.regions[0], &onTrue = *instruction.regions[1];
  Values ofFalse = x.subspan(1, countCaptures(onFalse)), ofTrue = x.last(countCaptures(onTrue));
  Tensor isTrue = convert(x[0].tensor, DType::Bool);
  if (!x[0].isBatched)
    return labelled(cond(
                        isTrue, [&] { return rowsOf(run(onTrue, ofTrue)); },
                        [&] { return rowsOf(run(onFalse, ofFalse)); }),
                    true);
  auto runFor = [&](const Tensor &isActive, const Graph &branch, Values captures) {
    auto skip = [&] {
      Tensors unused;
      for (Slot output : branch.outputs) {
        const ArrayType &type = branch.typeOf(output);
        unused.push_back(zeros(joined({size}, type.shape), type.dtype));
      }
      return unused;
    };
    return cond(
        any(isActive), [&] { return rowsOf(run(branch, imitateActive(isActive, captures))); },
        skip);
  };
  Tensors results = runFor(isTrue, onTrue, ofTrue), others = runFor(~isTrue, onFalse, ofFalse);
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = selectRows(isTrue, results[i], others[i]);
  return labelled(results, true);
}

// If the examples disagree, the loop runs until the last one ends, and the others keep their
// values. The first carried value counts the steps, and is always shared.
BatchValues Batcher::runWhile(const Instruction &instruction, Values x) const {
  const Graph &test = *instruction.regions[0], &step = *instruction.regions[1];
  Values ofTest = x.subspan(step.parameterCount, countCaptures(test));
  Values ofStep = x.last(countCaptures(step));
  BatchValues carry(x.begin(), x.begin() + step.parameterCount);
  auto addCarry = [&](Trace &trace) {
    BatchValues parameters = carry;
    for (BatchValue &parameter : parameters)
      parameter.tensor = trace.addParameter(parameter.tensor);
    return parameters;
  };
  auto advance = [&](const BatchValues &now) {
    BatchValue goesOn = run(test, concatenated(now, ofTest))[0];
    BatchValues inputs = concatenated(now, ofStep);
    if (!goesOn.isBatched)
      return run(step, inputs);
    bool mayGoAstray = step.hasChecks || step.repetitions == kUnknownSteps;
    BatchValues next = run(step, mayGoAstray ? imitateActive(goesOn.tensor, inputs) : inputs);
    for (size_t i = 1; i < next.size(); ++i)
      next[i] = {selectRows(goesOn.tensor, next[i].rows(size), now[i].rows(size)), true};
    return next;
  };

  // A value that becomes batched in a step must be so from the start, and may make others so.
  Closure condition, body;
  while (!body.graph) {
    BatchValues next;
    {
      Trace trace(Scope::Kind::Region);
      next = advance(addCarry(trace));
      bool isSettled = true;
      Tensors outputs;
      for (size_t i = 0; i < next.size(); ++i) {
        isSettled &= carry[i].isBatched || !next[i].isBatched;
        outputs.push_back(carry[i].isBatched ? next[i].rows(size) : next[i].tensor);
      }
      if (isSettled)
        body = trace.finish(outputs);
    }
    for (size_t i = 0; i < next.size(); ++i)
      if (next[i].isBatched)
        carry[i] = {carry[i].rows(size), true};
  }
  {
    Trace trace(Scope::Kind::Region);
    condition = trace.finish({any(run(test, concatenated(addCarry(trace), ofTest))[0].tensor)});
  }
  Operands operands = nodesOf(tensorsOf(carry));
  for (const Closure *closure : {&condition, &body})
    operands.insert(operands.end(), closure->captures.begin(), closure->captures.end());
  Tensors results = recordMany(
      {.op = Op::While, .bits = instruction.bits, .regions = {condition.graph, body.graph}},
      std::move(operands), body.resultTypes());
  for (size_t i = 0; i < carry.size(); ++i)
    carry[i].tensor = results[i];
  return carry;
}

} // namespace

BatchValues mapOverBatch(const Function &function, const Tensors &arguments, int64_t size) {
  Closure closure;
  {
    Trace trace(Scope::Kind::Region);
    trace.addCounter();
    Tensors examples;
    for (const Tensor &argument : arguments) {
      if (argument.rank() == 0 || argument.shape()[0] != size)
        fail("vmap: an argument of shape ", describe(argument.shape()), " does not have ", size,
             " rows");
      examples.push_back(
          trace.addParameter(argument, {argument.shape().begin() + 1, argument.shape().end()}));
    }
    closure = trace.finish(function(examples));
  }
  // An empty batch is recorded as one of a single example, of which no row is kept.
  int64_t recorded = std::max<int64_t>(size, 1);
  BatchValues inputs{{iota(DType::I64, {recorded}, 0), true}};
  for (const Tensor &argument : arguments) {
    Shape shape = argument.shape();
    shape[0] = recorded;
    inputs.push_back({size > 0 ? Tensor(argument.node()) : zeros(shape, argument.dtype()), true});
  }
  for (const NodePtr &capture : closure.captures)
    inputs.push_back({Tensor(capture), false});
  BatchValues results = Batcher(recorded).run(*closure.graph, inputs);
  for (auto &[tensor, isBatched] : results)
    if (size == 0 && isBatched) {
      Shape shape = tensor.shape();
      shape[0] = 0;
      tensor = zeros(shape, tensor.dtype());
    }
  return results;
}

} // namespace plait::lazy
