// The protocol buffers that cross the interface.
#ifndef PLAIT_COMPILER_PJRT_MESSAGES_H
#define PLAIT_COMPILER_PJRT_MESSAGES_H

#include "plait/compile.h"

namespace plait::pjrt {

/// What a CompileOptionsProto asks for.
struct Request {
  int64_t replicas = 1, partitions = 1;
  /// The id of each replica's partitions, a replica after another. If empty, they are 0, 1, 2...
  std::vector<int64_t> deviceIds;
  /// Whether Plait may choose a sharding that is not stated: one flag for all, or one for each.
  std::vector<bool> mayShardArguments, mayShardResults;
  CompileOptions options{.evenBoundary = true, .local = true};
  /// Whether to shard automatically, on the mesh that the program declares.
  bool shardsOnOwnMesh = false;
  /// Where to write an explanation: nowhere if empty, standard error if "-", and otherwise a file.
  std::string explanationPath;
  /// Likewise, for the profile of each run.
  std::string profilePath;
};

absl::StatusOr<Request> decodeRequest(std::string_view bytes);

/// As a DeviceAssignmentProto. `deviceIds` is not empty.
std::string encodeAssignment(const Request &request);

/// XLA's way to write a placement: a grid of the devices, with a dimension for each of the array's.
struct DeviceGrid {
  explicit DeviceGrid(const Placement &placement);

  /// As an OpSharding.
  std::string encode() const;
  /// As in the attribute mhlo.sharding.
  std::string toString() const;

private:
  bool isReplicated() const { return replicas == std::ssize(devices); }

  /// After the array's dimensions come `terms` and `replicas`, each if it is more than 1.
  std::vector<int64_t> sizes, devices;
  int64_t terms = 1, replicas = 1;
};

} // namespace plait::pjrt

#endif
