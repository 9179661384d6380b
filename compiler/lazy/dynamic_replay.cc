#include "compiler/lazy/dynamic_replay.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/program_cache.h"
#include "compiler/lazy/thread_settings.h"
#include "compiler/lazy/trace.h"
#include "runtime/files/atomic_file.h"
#include "runtime/files/extension.h"

#include <absl/strings/str_join.h>

namespace plait::lazy {
namespace {

/// Sizes get a program of their own once they make up half of this many calls in a row. Calls are
/// counted and not timed, so that all ranks decide alike.
constexpr size_t kRecentCalls = 16;
/// After this many searches in vain, a function is taken to be static by nature.
constexpr int kMostRefusals = 2;
/// Broadcasting and squeezing treat a size of 1 as no other.
constexpr int64_t kLeastSize = 2;

/// A function, traced at each of the sizes that its program is made from.
struct Instances {
  ProgramSource source;
  Operands captures;
  int64_t keyCount = 0;
};

bool haveSameValue(const NodePtr &first, const NodePtr &second) {
  if (first == second)
    return true;
  if (first->type != second->type)
    return false;
  Array x = Tensor(first).toHost(), y = Tensor(second).toHost();
  return std::ranges::equal(x.values<std::byte>(), y.values<std::byte>());
}

Instances traceInstances(const SizedFunction &function, const Tensors &arguments,
                         const std::vector<DynamicDimension> &dimensions) {
  Instances traced;
  std::vector<std::shared_ptr<const Graph>> graphs;
  for (const Shape &sizes : dimensions.empty() ? std::vector<Shape>(1) : sampleSizes(dimensions)) {
    Closure closure;
    {
      Trace trace(Scope::Kind::Replay);
      Tensors standIns;
      for (Shape &shape : function.shapesAt(sizes))
        standIns.push_back(trace.addParameter(arguments.at(standIns.size()), std::move(shape)));
      closure = trace.finish(function.call(standIns, sizes));
      traced.keyCount = std::max(traced.keyCount, trace.keysTaken());
    }
    closure.refuseSideEffects();
    if (graphs.empty())
      traced.captures = closure.captures;
    else if (!std::ranges::equal(traced.captures, closure.captures, haveSameValue))
      fail("a dimension cannot be dynamic: the function makes a tensor from data that depend on "
           "its size");
    graphs.push_back(closure.graph);
  }
  Operands inputs = nodesOf(arguments);
  if (traced.keyCount > 0)
    inputs.push_back(record({.op = Op::Scalar, .type = {DType::U64}}));
  inputs.insert(inputs.end(), traced.captures.begin(), traced.captures.end());
  evaluateInputs(traced.captures);
  {
    std::lock_guard lock(graphMutex());
    traced.source = describeProgram(graphs.front(), inputs);
  }
  traced.source.runsChecks =
      !std::ranges::all_of(graphs, [](auto &graph) { return provesChecks(*graph); });
  traced.source.dimensions = dimensions;
  traced.source.instances = std::move(graphs);
  return traced;
}

/// Finds the dimensions that only ever lead an argument, by what a step along each changes.
void markLeading(const SizedFunction &function, Shape sizes,
                 std::vector<SizedDimension> &dimensions) {
  std::vector<Shape> shapes = function.shapesAt(sizes);
  for (size_t i = 0; i < dimensions.size(); ++i) {
    sizes[i] += dimensions[i].range.multiple;
    std::vector<Shape> stepped = function.shapesAt(sizes);
    dimensions[i].isLeading =
        stepped != shapes &&
        std::ranges::equal(shapes, stepped, [](const Shape &x, const Shape &y) {
          return x.empty() || std::equal(x.begin() + 1, x.end(), y.begin() + 1);
        });
    sizes[i] = dimensions[i].size;
  }
}

Shape sizesOf(const std::vector<SizedDimension> &dimensions) {
  Shape sizes;
  for (const SizedDimension &dimension : dimensions)
    sizes.push_back(dimension.size);
  return sizes;
}

std::string describeRanges(const std::vector<DynamicDimension> &ranges) {
  return absl::StrJoin(ranges, " and ", [](std::string *text, const DynamicDimension &range) {
    absl::StrAppend(text, range.name, " from ", range.least, " to ", range.bound);
  });
}

} // namespace

void exportDynamic(const std::string &path, const SizedFunction &function, const Tensors &arguments,
                   std::vector<std::string> names,
                   const std::vector<DynamicDimension> &dimensions) {
  throwIfError(runtime::chooseExtension(path, {".mlir"}).status());
  Instances traced = traceInstances(function, arguments, dimensions);
  if (traced.keyCount > 0)
    fail("export: the function draws random numbers");
  traced.source.argumentNames = std::move(names);
  for (const NodePtr &capture : traced.captures)
    traced.source.constants.push_back(Tensor(capture).toHost());
  runWaiting(
      [&] { throwIfError(runtime::writeFileAtomically(path, printProgram(traced.source))); });
}

struct DynamicReplay::Variant {
  bool serves(const Shape &sizes) const {
    return std::ranges::equal(program.source.dimensions, sizes, [](auto &range, int64_t size) {
      return size >= range.least && size <= range.bound;
    });
  }

  Program program;
  Operands captures;
  int64_t keyCount = 0;
};

bool DynamicReplay::recurs(const Shape &sizes) {
  recent.push_back(sizes);
  if (recent.size() > kRecentCalls)
    recent.pop_front();
  if (2 * std::ranges::count(recent, sizes) >= static_cast<int64_t>(kRecentCalls))
    specialized.insert(sizes);
  return specialized.contains(sizes);
}

std::shared_ptr<const DynamicReplay::Variant>
DynamicReplay::compile(const SizedFunction &function, const Tensors &arguments,
                       std::vector<SizedDimension> dimensions) {
  markLeading(function, sizesOf(dimensions), dimensions);
  bool areStated = std::ranges::all_of(dimensions, &SizedDimension::isStated), wasWasteful = false;
  std::shared_ptr<const Variant> variant;
  searchSizeClasses(dimensions, [&](const std::vector<DynamicDimension> &ranges) {
    try {
      Instances traced = traceInstances(function, arguments, ranges);
      std::optional<Program> program;
      runWaiting([&] {
        program = areStated || wasWasteful ? compileProgram(traced.source)
                                           : compileUnlessWasteful(traced.source);
      });
      if (wasWasteful = !program; wasWasteful)
        return PaddingWork::Computed;
      noteCompiled(*program, "it serves " + describeRanges(ranges));
      variant = std::make_shared<Variant>(*std::move(program), std::move(traced.captures),
                                          traced.keyCount);
      return PaddingWork::Skipped;
    } catch (const Error &error) {
      if (areStated || absl::IsCancelled(error.status()))
        throw;
      std::lock_guard lock(mutex);
      refusal = error.what();
      return PaddingWork::Refused;
    }
  });
  return variant;
}

std::optional<Tensors> DynamicReplay::run(const SizedFunction &function, const Tensors &arguments,
                                          std::vector<SizedDimension> dimensions) {
  Shape sizes = sizesOf(dimensions);
  for (SizedDimension &dimension : dimensions) {
    dimension.range.least = std::max(dimension.range.least, kLeastSize);
    if (dimension.size < dimension.range.least || dimension.size > dimension.range.bound)
      return std::nullopt;
  }
  // Inside a trace, the function's ops become part of another program.
  if (Scope::current() || dimensions.empty())
    return std::nullopt;
  std::shared_ptr<const Variant> variant;
  {
    std::lock_guard lock(mutex);
    auto found = std::ranges::find_if(variants, [&](auto &known) { return known->serves(sizes); });
    if (recurs(sizes))
      return std::nullopt;
    if (found == variants.end() && refusals >= kMostRefusals)
      return noteRefusal(refusal), std::nullopt;
    variant = found == variants.end() ? nullptr : *found;
  }
  Operands inputs = nodesOf(arguments);
  evaluateNodes(inputs);
  if (!variant) {
    variant = compile(function, arguments, std::move(dimensions));
    std::lock_guard lock(mutex);
    if (!variant) {
      ++refusals;
      return std::nullopt;
    }
    variants.push_back(variant);
  }

  if (variant->keyCount > 0)
    inputs.push_back(Trace::takeKeys(variant->keyCount).node());
  inputs.insert(inputs.end(), variant->captures.begin(), variant->captures.end());
  std::vector<DeviceArray> values;
  for (const NodePtr &input : inputs)
    values.push_back(valueOf(input));
  const Program &program = variant->program;
  std::optional<Mesh> mesh = program.source.mesh;
  RunResult outcome;
  runWaiting([&] {
    outcome = valueOrThrow(program.executable.run(
        mesh.value_or(Mesh()), values, {.stop = threadSettings().stop, .dimensionSizes = sizes}));
  });
  countExecution(program, 0);
  Tensors results;
  for (DeviceArray &value : outcome.results) {
    std::optional<Sharding> sharding;
    if (mesh)
      sharding = ShardingAccess::fromAxes(*mesh, program.resultShardings[results.size()]);
    results.push_back(recordData(std::move(value), sharding));
  }
  return results;
}

NamedDimensions::NamedDimensions(const DynamicShapes &declared, const Tensors &arguments)
    : arguments(arguments) {
  if (declared.axes.size() > arguments.size())
    fail("compile: dynamic dimensions are named for ", declared.axes.size(),
         " arguments, but there are ", arguments.size());
  for (const Tensor &argument : arguments)
    shapes.push_back(argument.shape());
  for (size_t i = 0; i < declared.axes.size(); ++i)
    for (const auto &[axis, name] : declared.axes[i]) {
      int64_t rank = arguments[i].rank();
      if (axis < -rank || axis >= rank)
        fail("compile: the dimension ", name, " is axis ", axis, " of argument ", i,
             ", whose shape is ", describe(arguments[i].shape()));
      int64_t dim = axis < 0 ? axis + rank : axis, size = arguments[i].shape()[dim];
      auto known = std::ranges::find(dimensions, name, [](auto &x) { return x.range.name; });
      shapes[i][dim] = ~(known - dimensions.begin());
      if (known != dimensions.end() && known->size != size)
        fail("compile: the dimension ", name, " is ", known->size, ", but axis ", axis,
             " of argument ", i, " is ", size);
      if (known != dimensions.end())
        continue;
      auto bound = declared.bounds.find(name);
      bool isStated = bound != declared.bounds.end();
      if (isStated && size > bound->second)
        fail("compile: the dimension ", name, " is ", size, ", which is beyond its bound, ",
             bound->second);
      dimensions.push_back({{name, isStated ? bound->second : INT32_MAX}, size, isStated});
    }
  for (const auto &[name, bound] : declared.bounds)
    if (std::ranges::count(dimensions, name, [](auto &x) { return x.range.name; }) == 0)
      fail("compile: there is a bound for ", name,
           ", but no argument has a dimension of that name");
}

std::vector<Shape> NamedDimensions::shapesAt(const Shape &sizes) const {
  std::vector<Shape> filled = shapes;
  for (Shape &shape : filled)
    for (int64_t &size : shape)
      size = size < 0 ? sizes[~size] : size;
  return filled;
}

void NamedDimensions::appendSignature(std::string &signature) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    Replay::appendSignature(signature, arguments[i], /*withShape=*/false);
    appendKey(signature, ArrayType{DType::Bool, shapes[i]});
  }
}

} // namespace plait::lazy
