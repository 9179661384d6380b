// From a graph to an executable. This is where MLIR begins, though none shows here.
#ifndef PLAIT_COMPILER_LAZY_PROGRAM_H
#define PLAIT_COMPILER_LAZY_PROGRAM_H

#include "compiler/lazy/graph.h"
#include "plait/executable.h"
#include "plait/planning.h"

namespace plait::lazy {

struct ProgramSource {
  std::shared_ptr<const Graph> graph;
  std::optional<Mesh> mesh;
  /// With a mesh, one for each argument: null if propagation is to choose.
  std::vector<std::shared_ptr<const Sharding>> shardings;
  /// For each argument, whether nothing needs it after the run. Empty means none.
  std::vector<bool> isDead;
  bool maxAutotune = false;
  /// Null for the defaults.
  std::shared_ptr<const Planning> planning;
  /// Whether the program evaluates the graph's Checks. Otherwise they are known to hold.
  bool runsChecks = false;
  /// Of the first arguments, for an exported program. A name may be empty.
  std::vector<std::string> argumentNames;
  /// The values of the last inputs, for a module that holds them and does not take them.
  std::vector<Array> constants;
  /// If there are any, `graph` is only the first of `instances`, which has one for each of
  /// sampleSizes(dimensions), and the program serves all their sizes.
  std::vector<DynamicDimension> dimensions;
  std::vector<std::shared_ptr<const Graph>> instances;
};

/// Makes the shardings that propagation chose, unchecked.
struct ShardingAccess {
  static Sharding fromAxes(Mesh mesh, Sharding::Dimensions dimensions) {
    Sharding sharding(std::move(mesh), {});
    sharding.axes = std::move(dimensions);
    return sharding;
  }
};

struct Program {
  ProgramSource source;
  Executable executable;
  /// Empty without a mesh.
  std::vector<Sharding::Dimensions> argumentShardings, resultShardings;
  /// Of all devices together.
  int64_t flops = 0;
  /// About the ops that could not be split.
  std::string warnings;
};

/// For a process that is about to exit, and so to destroy LLVM's globals: waits for the threads
/// that are in the functions below, and makes all later callers wait for ever.
void closeCompiler();

/// Throws if these cannot be the dynamic dimensions of a program.
std::vector<Shape> sampleSizes(const std::vector<DynamicDimension> &dimensions);

// Each of these builds MLIR in a context of its own, and throws the diagnostics of a failure.

Program compileProgram(const ProgramSource &source);
/// The same for dynamic dimensions, but nothing if kernels would compute much of the padding.
std::optional<Program> compileUnlessWasteful(const ProgramSource &source);
/// The shardings that the results would get. There must be a mesh.
std::vector<Sharding::Dimensions> inferShardings(const ProgramSource &source);
std::string explainProgram(const ProgramSource &source);
/// The module in the plait dialect, with its gradients expanded.
std::string printProgram(const ProgramSource &source);

} // namespace plait::lazy

#endif
