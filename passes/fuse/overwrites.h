// Which tensors are updated in place, and so must be read before that or else be copied.
#ifndef PLAIT_PASSES_FUSE_OVERWRITES_H
#define PLAIT_PASSES_FUSE_OVERWRITES_H

#include "dialects/plait/ops.h"

namespace mlir::plait {

/// The tensor whose memory `value` shares.
Value skipReshapes(Value value);

/// Whether `value` is an argument that the caller keeps.
bool isReadOnly(Value value);

class Overwrites {
public:
  explicit Overwrites(Operation *root);

  /// If `reader` takes a part of a tensor that its block goes on to overwrite, or has overwritten,
  /// the op of that block in which this happens. Storing that part is cheaper than a copy.
  Operation *findRival(Operation *reader) const;

private:
  /// The last update of each tensor, or the last loop that starts from it.
  DenseMap<Value, Operation *> writers;
};

} // namespace mlir::plait

#endif
