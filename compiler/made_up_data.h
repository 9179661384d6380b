// What a module needs to be run on made-up data.
#ifndef PLAIT_COMPILER_MADE_UP_DATA_H
#define PLAIT_COMPILER_MADE_UP_DATA_H

#include "plait/module.h"

#include <vector>

namespace plait {

/// Gives values to the constants whose data the file lacks, and returns how many there were. It
/// changes `module`, so call it before anything else uses that.
int64_t makeUpElidedWeights(const Module &module);

/// For each argument of `function`, how many positions the smallest dimension offers that it helps
/// to index. That is INT64_MAX for an argument that leads to no index.
absl::StatusOr<std::vector<int64_t>> countValidIndices(const Module &module,
                                                       const std::string &function);

} // namespace plait

#endif
