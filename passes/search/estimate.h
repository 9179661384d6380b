// The time and the memory of a plan, worked out from its versions alone.
#ifndef PLAIT_PASSES_SEARCH_ESTIMATE_H
#define PLAIT_PASSES_SEARCH_ESTIMATE_H

#include "passes/partition/planner.h"

namespace mlir::plait::search {

/// For one device and one run. An op in a loop counts once for each trip.
struct Estimate {
  double productSeconds = 0, otherSeconds = 0, networkSeconds = 0;
  /// The shards of the arguments and results, exactly.
  double portBytes = 0;
  /// The peak of the temporaries, roughly: if each gathered tensor is kept until its last use, and
  /// if it is gathered again for that, which takes `regatherSeconds` more.
  double keptBytes = 0, leanBytes = 0, regatherSeconds = 0;
  /// Into how many tiles each dimension of the heaviest tensors is split. Plans that agree in this
  /// differ only in details.
  Dims outline;

  double seconds() const { return productSeconds + otherSeconds + networkSeconds; }
};

/// How often the ops of `block` run, with a guess for a loop whose trips are not known.
double countRuns(Block *block);

/// The time of a plan's collectives alone, which is quicker to find than an Estimator is to make.
double estimateNetwork(const partition::Planner &planner);

class Estimator {
public:
  /// Fuses a copy of `function`, unsharded, to learn which of its tensors take memory.
  explicit Estimator(func::FuncOp function);

  Estimate estimate(const partition::Planner &planner) const;

private:
  struct Traits {
    double runs = 1, instructions = 0;
    int64_t elementBytes = 0;
    /// It is written to memory, and that memory is a temporary of its own.
    bool isWritten = false, isTemporary = false;
    /// Only pointwise ops lie between it and the results, so it is computed as soon as it can be.
    bool isEager = false;
  };

  DenseMap<Value, Traits> traits;
};

} // namespace mlir::plait::search

#endif
