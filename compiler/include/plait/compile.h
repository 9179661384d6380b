// From a module to an executable.
#ifndef PLAIT_COMPILE_H
#define PLAIT_COMPILE_H

#include "plait/executable.h"
#include "plait/module.h"
#include "plait/planning.h"

#include <functional>

namespace plait {

struct CompileOptions {
  std::string function = "main";
  /// If false, nothing is evaluated at compile time but what shapes need.
  bool fold = true;
  /// The most threads to compile with, and to cut kernels for. 0 means usableThreads().
  int threads = 0;
  /// Whether keys that a mask hides from attention may be skipped, NaNs and all.
  bool skipMasked = true;
  /// Whether a convolution may use Winograd's algorithm, which rounds differently.
  bool winograd = true;
  /// Whether to keep machine code in the cache, in memory and on disk, and to look for it there.
  bool useCache = true;
  /// Whether to time several tilings of each product, for up to about `autotuneSeconds` in all.
  bool maxAutotune = false;
  double autotuneSeconds = 60;
  /// If set, it is told what a long compilation is doing, a line at a time.
  std::function<void(const std::string &)> progress;
  /// Makes it an error, not a warning, when an op cannot be split and so gathers its operand.
  bool strict = false;
  /// Infers for arguments and results only even splits over whole axes, as JAX needs.
  bool evenBoundary = false;
  /// Keeps all devices in this process, even if it is one of several ranks. See Mesh::local.
  bool local = false;
  /// Whether a Profile shows the steps inside native loops. Each then takes a few nanoseconds more,
  /// and some tens while it is profiled.
  bool profileLoops = false;
  Planning planning;
  /// If not empty, device i of the executable plays the part of the module's device deviceOrder[i].
  std::vector<int64_t> deviceOrder;
};

struct CompileStatistics {
  double milliseconds = 0;
  /// The distinct ones.
  int64_t kernels = 0;
  /// Twice the multiply-adds of the products and convolutions, each op counted once.
  int64_t flopsPerDevice = 0;
  /// By the collectives, each counted once.
  int64_t bytesSentPerDevice = 0;
  /// Whether all the machine code came from the cache, and how many kernels did not.
  bool isCached = false;
  int64_t kernelsCompiled = 0;
};

/// It does not depend on the module that it came from.
struct Compilation {
  Executable executable;
  /// The mesh that the module declares. Any other with as many devices will do as well.
  Mesh mesh;
  CompileStatistics statistics;
  /// Lines such as "model.py:12:4: warning: ...", or nothing.
  std::string warnings;
  /// For each argument, the name in its location, as in `loc("x")`, or else as the text spells it,
  /// as in `%x`. It is empty if there is neither.
  std::vector<std::string> argumentNames;
};

absl::StatusOr<Compilation> compile(const Module &module, const CompileOptions &options = {});

/// The module in the plait dialect, with a sharding written on every value: those that compile()
/// would use with these options. It can be printed, edited, stored and compiled.
absl::StatusOr<Module> annotate(const Module &module, const CompileOptions &options = {});

} // namespace plait

#endif
