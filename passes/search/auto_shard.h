// The pass plait-auto-shard, for a caller that knows the rest of the pipeline.
#ifndef PLAIT_PASSES_SEARCH_AUTO_SHARD_H
#define PLAIT_PASSES_SEARCH_AUTO_SHARD_H

#include "passes/passes.h"

namespace mlir::plait {

/// `addScheduling` adds the passes from a graph with its shardings to ordered calls of kernels.
/// They show how much memory a plan really takes. Without it, that is the registered pipeline
/// plait-fusion-pipeline.
std::unique_ptr<Pass> createAutoShard(const AutoShardOptions &options,
                                      std::function<void(OpPassManager &)> addScheduling);

} // namespace mlir::plait

#endif
