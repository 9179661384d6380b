// What the property tests share: a program with its arguments, and the comparison of results.
#ifndef PLAIT_TEST_PROPERTIES_PROGRAM_H
#define PLAIT_TEST_PROPERTIES_PROGRAM_H

#include "dialects/plait/builder.h"
#include "passes/interpret/interpreter.h"

#include <gtest/gtest.h>

#include <random>

namespace mlir::plait::properties {

/// Draws the same numbers with any standard library.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  uint64_t bits() { return engine(); }
  /// Both ends are included.
  int64_t between(int64_t least, int64_t greatest) {
    return least + static_cast<int64_t>(bits() % (greatest - least + 1));
  }
  bool oneIn(int64_t n) { return between(1, n) == 1; }
  /// From -1 to 1.
  double real() { return static_cast<double>(static_cast<int64_t>(bits())) * 0x1p-63; }
  template <typename Range>
  auto among(const Range &range) {
    return *std::next(std::begin(range), between(0, std::ssize(range) - 1));
  }
  template <typename T>
  T among(std::initializer_list<T> list) {
    return among(ArrayRef(list));
  }
  Dims permutation(int64_t count);

private:
  std::mt19937_64 engine;
};

/// A module whose function @main is being written, or has been, with a context of its own.
class Program {
public:
  Program();

  ModuleOp getModule() const { return *module; }
  func::FuncOp getMain() const { return cast<func::FuncOp>(getModule().getBody()->front()); }
  /// Inserts at the end of @main.
  GraphBuilder getBuilder() const;
  Type parseType(StringRef text) const;

  Value addArgument(const reference::Literal &value);
  /// An argument of integers from -`reach` to `reach`, in no pattern.
  Value addIntegers(Type type, Random &random, int64_t reach);
  /// The result may be `tolerance` steps of its type away from the interpreter's.
  void addResult(Value value, double tolerance = 0);
  /// The result may differ by `error` times its greatest finite magnitude, or times 1 if that is
  /// more.
  void addCloseResult(Value value, double error);
  /// Ends @main, with the results that were added.
  void finish();

  const reference::Literals &getArguments() const { return arguments; }
  std::string toString() const;
  /// The reference interpreter's results for the module as it now is.
  reference::Literals interpret() const;
  /// Runs a pass pipeline, such as "plait-simplify{fold=false}".
  LogicalResult transform(StringRef pipeline);
  /// Any NaN equals any other. Zeros must agree in sign.
  testing::AssertionResult compare(ArrayRef<reference::Literal> actual,
                                   ArrayRef<reference::Literal> expected) const;

private:
  std::unique_ptr<MLIRContext> context;
  OwningOpRef<ModuleOp> module;
  reference::Literals arguments;
  SmallVector<Value> results;
  struct Tolerance {
    double steps = 0, error = 0;
  };
  SmallVector<Tolerance> tolerances;
};

/// Builds a loop of `trips` trips. `step` gets the trip's number and the carries, and gives the
/// next.
ValueRange repeat(GraphBuilder &b, int64_t trips, SmallVector<Value> carries,
                  function_ref<SmallVector<Value>(Value, ValueRange)> step);

/// The seeds from 0 up to `count`, or else those that PLAIT_SEEDS gives, as in "17" or "100-200".
std::vector<uint64_t> seeds(uint64_t count);

/// For each seed, makes a Case of it, has `build` write its graph, and calls its `check`.
template <typename Case, typename Built>
void sweep(Built (Case::*build)(), uint64_t count) {
  for (uint64_t seed : seeds(count)) {
    Case one(seed);
    if constexpr (std::is_void_v<Built>) {
      (one.*build)();
      one.check("seed " + Twine(seed));
    } else {
      one.check((one.*build)(), "seed " + Twine(seed));
    }
  }
}

} // namespace mlir::plait::properties

#endif
