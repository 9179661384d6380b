#include "test/properties/program.h"

#include "passes/passes.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Verifier.h"

#include <cmath>

namespace mlir::plait::properties {

using reference::Literal;
using reference::Literals;

namespace {

bool isNear(const Literal &actual, const Literal &expected, int64_t i, double tolerance) {
  double x = actual.getDouble(i), y = expected.getDouble(i);
  if (std::isnan(x) || std::isnan(y))
    return std::isnan(x) && std::isnan(y);
  return std::signbit(x) == std::signbit(y) &&
         actual.getEncoding().stepsBetween(actual.get(i), expected.get(i)) <= tolerance;
}

double scaleOf(const Literal &x) {
  double scale = 1;
  for (int64_t i : llvm::seq(x.size()))
    if (std::isfinite(x.getDouble(i)))
      scale = std::max(scale, std::abs(x.getDouble(i)));
  return scale;
}

} // namespace

Dims Random::permutation(int64_t count) {
  Dims order = llvm::to_vector(llvm::seq(count));
  for (int64_t i : llvm::seq(count))
    std::swap(order[i], order[between(0, i)]);
  return order;
}

Program::Program() : context(std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED)) {
  context->loadDialect<PlaitDialect>();
  GraphBuilder b(UnknownLoc::get(context.get()), context.get());
  module = ModuleOp::create(b);
  b.setInsertionPointToEnd(module->getBody());
  func::FuncOp::create(b, "main", b.getFunctionType({}, {})).addEntryBlock();
}

GraphBuilder Program::getBuilder() const {
  GraphBuilder b(getMain());
  b.setInsertionPointToEnd(&getMain().front());
  return b;
}

Type Program::parseType(StringRef text) const { return mlir::parseType(text, context.get()); }

Value Program::addArgument(const Literal &value) {
  arguments.push_back(value);
  return getMain().front().addArgument(value.getType(), getMain().getLoc());
}

Value Program::addIntegers(Type type, Random &random, int64_t reach) {
  Literal values(type);
  for (int64_t i : llvm::seq(values.size()))
    values.setDouble(i, static_cast<double>(random.between(-reach, reach)));
  return addArgument(values);
}

void Program::addCloseResult(Value value, double error) {
  results.push_back(value);
  tolerances.push_back({.error = error});
}

void Program::addResult(Value value, double tolerance) {
  results.push_back(value);
  tolerances.push_back({.steps = tolerance});
}

void Program::finish() {
  GraphBuilder b = getBuilder();
  func::ReturnOp::create(b, results);
  getMain().setType(
      b.getFunctionType(getMain().front().getArgumentTypes(), ValueRange(results).getTypes()));
  if (failed(verify(*module)))
    llvm::report_fatal_error(Twine("a test wrote a malformed program:\n") + toString());
}

std::string Program::toString() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

Literals Program::interpret() const {
  return reference::run(getMain(), arguments).value_or(Literals());
}

LogicalResult Program::transform(StringRef pipeline) {
  [[maybe_unused]] static bool registered = (registerPlaitPasses(), true);
  PassManager passes(context.get());
  return failed(parsePassPipeline(pipeline, passes)) ? failure() : passes.run(*module);
}

testing::AssertionResult Program::compare(ArrayRef<Literal> actual,
                                          ArrayRef<Literal> expected) const {
  if (actual.size() != tolerances.size() || expected.size() != tolerances.size())
    return testing::AssertionFailure() << "a run failed, or gave the wrong number of results";
  for (auto [number, x, y, tolerance] : llvm::enumerate(actual, expected, tolerances)) {
    if (x.getType() != y.getType())
      return testing::AssertionFailure() << "result " << number << " has another type";
    double slack = tolerance.error == 0 ? 0 : tolerance.error * scaleOf(y);
    for (int64_t i : llvm::seq(x.size()))
      if (!(std::abs(x.getDouble(i) - y.getDouble(i)) < slack) && !isNear(x, y, i, tolerance.steps))
        return testing::AssertionFailure()
               << "result " << number << " has " << x.describe(i) << " at "
               << reference::describePosition(x.getShape(), i) << ", not " << y.describe(i);
  }
  return testing::AssertionSuccess();
}

ValueRange repeat(GraphBuilder &b, int64_t trips, SmallVector<Value> carries,
                  function_ref<SmallVector<Value>(Value, ValueRange)> step) {
  carries.push_back(b.integer(b.getI32Type(), 0));
  auto loop = WhileOp::create(b, ValueRange(carries).getTypes(), carries);
  OpBuilder::InsertionGuard guard(b);
  SmallVector<Location> locations(carries.size(), b.getLoc());
  auto enter = [&](Region &region) -> ValueRange {
    return b.createBlock(&region, {}, loop.getResultTypes(), locations)->getArguments();
  };
  Value count = enter(loop.getCondition()).back();
  YieldOp::create(b, b.compare(Comparison::Lt, count, b.integerLike(count, trips)));
  ValueRange old = enter(loop.getBody());
  SmallVector<Value> next = step(old.back(), old.drop_back());
  next.push_back(b.add(old.back(), b.integerLike(count, 1)));
  YieldOp::create(b, next);
  return loop.getResults().drop_back();
}

std::vector<uint64_t> seeds(uint64_t count) {
  uint64_t first = 0, last = count - 1;
  if (const char *chosen = std::getenv("PLAIT_SEEDS")) {
    auto [from, to] = StringRef(chosen).split('-');
    if (from.getAsInteger(10, first) || (to.empty() ? from : to).getAsInteger(10, last) ||
        last < first)
      llvm::report_fatal_error("PLAIT_SEEDS must be a number, or a range such as 100-200", false);
  }
  auto range = llvm::seq_inclusive(first, last);
  return {range.begin(), range.end()};
}

} // namespace mlir::plait::properties
