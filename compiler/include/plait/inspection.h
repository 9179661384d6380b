// What the lazy tensors compile and run, and why. Nothing here evaluates a tensor.
#ifndef PLAIT_INSPECTION_H
#define PLAIT_INSPECTION_H

#include "plait/tensor.h"

namespace plait {

/// Counts for the whole process.
struct Metrics {
  int64_t compiles = 0, cacheHits = 0, executions = 0;
  /// Over all executions and devices, 2 x the multiply-adds of the products, each op counted once.
  int64_t flops = 0;
  /// The bytes of dead arguments that results were written over.
  int64_t donatedBytes = 0;
};

Metrics metrics();

/// The shardings, collectives and costs of the program that would compute `tensors`, or that did.
/// Without tensors, of the last program that this thread ran.
std::string explain(const Tensors &tensors = {}, CallSite = {});

/// How the last program that this thread compiled differs from the most similar earlier one.
std::string explainLastCompile();

/// Writes the graph of `tensors`, which are not yet evaluated, as a module for plait-opt and
/// plait-run. Returns the tensors that its function takes as arguments: those with values, the
/// results of zeros(), randn() and their like, and others made from nothing that are still in use.
Tensors exportGraph(const std::string &path, const Tensors &tensors, CallSite = {});

struct ExportedArgument {
  Tensor tensor;
  std::string name; ///< May be empty.
};

/// The same, for a function that takes `arguments`, evaluated or not, and after them the other
/// tensors with values that it needs. The rest is computed by the module.
Tensors exportGraph(const std::string &path, const Tensors &tensors,
                    const std::vector<ExportedArgument> &arguments, CallSite = {});

} // namespace plait

#endif
