// Moves elements across the borders of tiles, along one dimension.
#ifndef PLAIT_PASSES_PARTITION_EXCHANGE_H
#define PLAIT_PASSES_PARTITION_EXCHANGE_H

#include "passes/partition/device_builder.h"

namespace mlir::plait::partition {

/// A run of elements for each device along `axes`, in positions of the whole tensor.
struct Request {
  Axes axes;
  std::function<int64_t(int64_t)> startOf;
  int64_t length;
  /// Only positions from `low` up to `high` are needed. The others come out undefined.
  int64_t low = 0, high = kMaxElements;
  /// The tensor repeats: the position after its last is its first again.
  bool wraps = false;

  /// Runs that follow each other from position `first` on.
  static Request evenly(const Axes &axes, int64_t length, int64_t first = 0) {
    return {axes, [=](int64_t tile) { return first + tile * length; }, length};
  }
};

/// Gives each device its run of `x`, which is split over the request's axes or not at all. The
/// size of its tiles is that of `x`, whatever `source` would round to.
Value fetch(DeviceBuilder &b, Value x, const Strip &source, const Request &request);

/// For each collective that `fetch` would build, the elements along the dimension that a device
/// sends.
SmallVector<int64_t, 2> countFetched(int64_t tileSize, const Strip &source, const Request &request);

/// The same elements in tiles of another size.
Value retile(DeviceBuilder &b, Value x, const Strip &strip, int64_t tileSize);

/// Gives every device the positions from `low` up to `high`.
Value collect(DeviceBuilder &b, Value x, const Strip &source, int64_t low, int64_t high);

} // namespace mlir::plait::partition

#endif
