// What a device's work and its collectives cost, in seconds. The rates are the module's, and never
// the host's, so that all the ranks of a job choose one plan.
#ifndef PLAIT_PASSES_COST_MESH_MODEL_H
#define PLAIT_PASSES_COST_MESH_MODEL_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

class MeshModel {
public:
  struct Link {
    double bytesPerSecond, latency;
  };

  /// The defaults: each device is a server, on a network of 100 Gbit/s.
  static constexpr double kFlops = 2e12;
  static constexpr Link kNetwork{12.5e9, 3e-6};
  /// Between the devices of one process, in a job of several.
  static constexpr Link kSharedMemory{100e9, 1e-6};
  /// Collectives up to this size are merged with others, and so share their latency.
  static constexpr int64_t kSmallCollectiveBytes = 64 << 10;

  explicit MeshModel(ModuleOp module);

  /// For a collective in which a device sends `bytes` to others along `axes`.
  double collectiveSeconds(double bytes, sharding::MeshAttr mesh,
                           ArrayRef<sharding::Axis> axes) const;
  double collectiveSeconds(IsCollective op) const;
  double productSeconds(double multiplyAdds) const { return 2 * multiplyAdds / flops; }
  /// For other arithmetic, with instructions counted for each element.
  double arithmeticSeconds(double instructions) const { return 4 * instructions / flops; }
  /// To read or write a device's own memory.
  double memorySeconds(double bytes) const { return 2 * bytes / flops; }

  /// The time of one byte on the network. Fractions of it decide between equal costs.
  static constexpr double kTick = 1 / kNetwork.bytesPerSecond;

  /// How many devices share the memory of one process.
  int64_t devicesInProcess() const { return llvm::divideCeilSigned(devices, processes); }

private:
  Link linkOf(sharding::MeshAttr mesh, sharding::Axis axis) const;

  double flops = kFlops;
  int64_t devices, processes = 1;
  DictionaryAttr links;
};

} // namespace mlir::plait

#endif
