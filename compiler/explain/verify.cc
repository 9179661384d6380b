// Compares a run with the reference interpreter, and looks for the op at which they part.
#include "plait/explain.h"

#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "dialects/plait/builder.h"
#include "passes/interpret/interpreter.h"
#include "passes/passes.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"
#include "runtime/threads/float_mode.h"

#include "mlir/Pass/PassManager.h"

#include <cmath>

namespace plait {
namespace {

namespace reference = mlir::plait::reference;
using mlir::func::FuncOp;
using reference::Literal;

/// Room for another order of summation, as a part of an element or of its tensor's typical size.
double toleranceOf(mlir::FloatType type) {
  int bits = static_cast<int>(type.getFPMantissaWidth());
  return std::ldexp(1.0, std::min(-bits / 2, -2));
}

/// The first difference in words, if there is one beyond rounding.
std::optional<std::string> findDifference(const Literal &got, const Literal &expected) {
  auto type = mlir::dyn_cast<mlir::FloatType>(expected.getType().getElementType());
  double squares = 0;
  for (int64_t i = 0; type && i < expected.size(); ++i)
    if (double x = expected.getDouble(i); std::isfinite(x * x))
      squares += x * x / static_cast<double>(expected.size());
  for (int64_t i = 0; i < expected.size(); ++i) {
    double x = got.getDouble(i), y = expected.getDouble(i);
    bool isClose = type && std::isfinite(y) &&
                   std::abs(x - y) <= toleranceOf(type) * (std::abs(y) + std::sqrt(squares));
    if (got.get(i) != expected.get(i) && !isClose && !(std::isnan(x) && std::isnan(y)))
      return "element " + reference::describePosition(expected.getShape(), i) + " is " +
             got.describe(i) + ", but the unsharded reference has " + expected.describe(i);
  }
  return std::nullopt;
}

absl::StatusOr<reference::Literals> toLiterals(const char *role, mlir::TypeRange types,
                                               std::span<const Array> arrays) {
  if (types.size() != arrays.size())
    return invalid("expected ", types.size(), " ", role, "s, but got ", arrays.size());
  reference::Literals literals;
  for (auto [i, type] : llvm::enumerate(types)) {
    if (arrays[i].type().byteSize() != mlir::plait::bytesOf(type))
      return invalid(role, " ", i, " cannot be ", arrays[i].type().toString());
    literals.emplace_back(type, arrays[i].data());
  }
  return literals;
}

/// Makes `function` return every value of its outermost block, in order, with no sharding asked.
void returnEverything(FuncOp function) {
  llvm::SmallVector<mlir::Value> values;
  for (mlir::Operation &op : function.front())
    llvm::append_range(values, op.getResults());
  function.front().getTerminator()->setOperands(values);
  function.removeResAttrsAttr();
  function.setType(function.getFunctionType().clone(function.getArgumentTypes(),
                                                    mlir::ValueRange(values).getTypes()));
}

/// Gives the random numbers of `function` a fixed seed, and returns whether it draws any.
bool fixSeed(FuncOp function) {
  bool draws = false;
  function.walk([&](mlir::plait::RoutineOp op) {
    if (op.getCallee() != "seed" || op.getNumResults() != 1)
      return;
    mlir::Value seed = op.getResult(0);
    seed.replaceAllUsesWith(mlir::plait::GraphBuilder(op).integerLike(seed, 0));
    op.erase();
    draws = true;
  });
  return draws;
}

absl::StatusOr<std::vector<Array>> compileAndRun(mlir::ModuleOp graph,
                                                 std::span<const Array> arguments,
                                                 const CompileOptions &options) {
  std::string text;
  llvm::raw_string_ostream os(text);
  graph.print(os);
  PLAIT_ASSIGN_OR_RETURN(Module module, Module::parse(text));
  PLAIT_ASSIGN_OR_RETURN(Compilation compilation, compile(module, options));
  std::vector<DeviceArray> placed;
  for (const Array &argument : arguments) {
    PLAIT_ASSIGN_OR_RETURN(DeviceArray spread,
                           compilation.executable.placeArgument(placed.size(), argument));
    placed.push_back(std::move(spread));
  }
  PLAIT_ASSIGN_OR_RETURN(RunResult run, compilation.executable.run(compilation.mesh, placed,
                                                                   {.threads = options.threads}));
  std::vector<Array> results;
  for (const DeviceArray &result : run.results) {
    PLAIT_ASSIGN_OR_RETURN(Array whole, result.toHost());
    results.push_back(std::move(whole));
  }
  return results;
}

struct Difference {
  mlir::Value value;
  std::string text;
};

/// The first of the function's results that differs from the reference's.
absl::StatusOr<std::optional<Difference>> compare(FuncOp function,
                                                  const reference::Literals &arguments,
                                                  std::span<const Array> results,
                                                  const ErrorCollector &errors) {
  PLAIT_ASSIGN_OR_RETURN(reference::Literals got,
                         toLiterals("result", function.getResultTypes(), results));
  mlir::FailureOr<reference::Literals> expected = reference::run(function, arguments);
  if (failed(expected))
    return errors.failure();
  for (auto [i, value] : llvm::enumerate(function.front().getTerminator()->getOperands()))
    if (std::optional<std::string> text = findDifference(got[i], (*expected)[i]))
      return Difference{value, *text};
  return std::nullopt;
}

} // namespace

absl::Status verify(const Module &module, std::span<const Array> arguments,
                    std::span<const Array> results, const CompileOptions &options) {
  ModuleState &state = module.state();
  runtime::DefaultFloatMode floatMode;
  std::lock_guard lock(state.mutex);
  ErrorCollector errors(state.context, state.name);
  mlir::OwningOpRef<mlir::ModuleOp> graph = state.op->clone();
  mlir::PassManager manager(&state.context);
  manager.addPass(mlir::plait::createImport({options.function}));
  if (failed(manager.run(*graph)))
    return errors.failure();
  auto function = graph->lookupSymbol<FuncOp>(options.function);
  PLAIT_ASSIGN_OR_RETURN(reference::Literals inputs,
                         toLiterals("argument", function.getArgumentTypes(), arguments));
  // What one run has drawn cannot be drawn again.
  std::vector<Array> repeatable;
  if (fixSeed(function)) {
    PLAIT_ASSIGN_OR_RETURN(repeatable, compileAndRun(*graph, arguments, options));
    results = repeatable;
  }
  PLAIT_ASSIGN_OR_RETURN(std::optional<Difference> last,
                         compare(function, inputs, results, errors));
  if (!last)
    return absl::OkStatus();

  // Keeping every value changes the program, which may then not show the fault, or not even fit.
  returnEverything(function);
  absl::StatusOr<std::vector<Array>> values = compileAndRun(*graph, arguments, options);
  auto first = values.ok() ? compare(function, inputs, *values, errors) : values.status();
  bool isFound = first.ok() && first->has_value();
  const Difference &blamed = isFound ? **first : *last;
  mlir::Operation *op = blamed.value.getDefiningOp();
  emitError(blamed.value.getLoc())
      << (op ? op->getName().stripDialect() : "argument") << ": "
      << (isFound ? "the first value that differs: " : "a result differs: ") << blamed.text;
  return absl::DataLossError(errors.failure().message());
}

} // namespace plait
