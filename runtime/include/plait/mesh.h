// Devices, and grids of them.
#ifndef PLAIT_MESH_H
#define PLAIT_MESH_H

#include "plait/types.h"

#include <absl/status/statusor.h>

#include <memory>
#include <stop_token>

namespace plait {

/// The ids of the default devices: PLAIT_NUM_DEVICES of them, or else one. Devices are virtual, so
/// this bounds nothing: a mesh of any size can be made at any time.
std::vector<int64_t> devices();

/// A grid of devices with named axes. Device number i of a plan or a placement is the mesh's i-th
/// device in row-major order. Copies refer to the same mesh, and any thread may use them.
class Mesh {
public:
  static constexpr int64_t kMaxDevices = 1 << 20;

  /// `deviceIds` are in row-major order, and default to 0, 1, 2...
  static absl::StatusOr<Mesh> create(Shape shape, std::vector<std::string> axisNames,
                                     std::vector<int64_t> deviceIds = {});

  /// One device, and no axes.
  Mesh();

  const Shape &shape() const;
  const std::vector<std::string> &axisNames() const;
  const std::vector<int64_t> &deviceIds() const;
  int64_t deviceCount() const { return std::ssize(deviceIds()); }
  /// As in `["data"=4, "model"=2]`.
  std::string toString() const;

  // These make children, which may overlap. Each has a queue of its own, and closes with its
  // parent.

  /// The box of `shape` that starts at `offset`.
  absl::StatusOr<Mesh> submesh(const Shape &offset, const Shape &shape) const;
  /// Cuts the mesh into boxes of `shape`, and returns them in row-major order.
  absl::StatusOr<std::vector<Mesh>> split(const Shape &shape) const;
  /// The same devices in the same order, on other axes.
  absl::StatusOr<Mesh> reshape(Shape shape, std::vector<std::string> axisNames) const;
  /// The same layout, with all its devices in this process, so that each rank of a job computes on
  /// its own data. A mesh that is not spread over ranks is returned as it is.
  absl::StatusOr<Mesh> local() const;
  /// Whether local() keeps this mesh from being spread over ranks.
  bool isLocal() const;

  /// Waits until the work that was enqueued on this mesh has ended, whatever its outcome.
  void synchronize() const;

  /// Cancels the running and queued work of this mesh and its descendants, and makes their further
  /// use an error. Arrays stay valid. Closing is optional, and may be repeated.
  void close() const;
  bool isClosed() const { return closing().stop_requested(); }
  /// Is stopped when the mesh closes, so that work of your own can end with it.
  const std::stop_token &closing() const;

  /// Compares layouts: shape, axis names, devices and isLocal().
  bool operator==(const Mesh &other) const;

private:
  friend class Executable;
  struct State;
  explicit Mesh(std::shared_ptr<State> state) : state(std::move(state)) {}
  absl::StatusOr<Mesh> makeChild(Shape shape, std::vector<std::string> axisNames,
                                 std::vector<int64_t> deviceIds) const;

  std::shared_ptr<State> state;
};

} // namespace plait

#endif
