// Checks that the ranks which hold the same part of an array have the same elements there.
#ifndef PLAIT_RUNTIME_CLUSTER_REPLICAS_H
#define PLAIT_RUNTIME_CLUSTER_REPLICAS_H

#include "plait/device_array.h"
#include "runtime/cluster/meeting.h"

namespace plait::runtime {

/// Whether some tile is on more than one rank.
bool isReplicatedOverRanks(const Placement &placement);

/// Fails on every rank if the replicas of one of `arrays` differ. The ranks must have agreed on
/// `topic`, and give arrays of the same types and placements. Each array is read only until it has
/// passed once. `purpose`, such as "an input of the program", names the arrays in the error.
absl::Status compareReplicas(const Meeting &meeting, const Topic &topic,
                             std::span<const DeviceArray *const> arrays,
                             const std::string &purpose);

/// The same for one array, in a meeting of its own if one is needed.
absl::Status compareReplicas(const DeviceArray &array, const std::string &purpose);

} // namespace plait::runtime

#endif
