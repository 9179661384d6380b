// Reading and replacing parts of a tensor, with NumPy's indices.
#ifndef PLAIT_OPS_INDEXING_H
#define PLAIT_OPS_INDEXING_H

#include "plait/tensor.h"

#include <variant>

namespace plait {

/// As Python's start:stop:step.
struct Slice {
  std::optional<int64_t> start, stop;
  int64_t step = 1;
};
struct NewAxis {};
struct Ellipsis {};

/// What becomes of an element of an index tensor that is out of range.
enum class IndexMode : uint8_t {
  Raise, ///< An OutOfRange error, from the call or else from the evaluation.
  Clip,  ///< It stands for the nearest index that is in range.
  Drop,  ///< Its update, or its label, has no effect. Reads have no such mode.
};

/// Negative positions count from the end. A plain integer that is still out of range is an error in
/// every mode. A boolean tensor is evaluated if the number of its true elements is needed.
using Index = std::variant<int64_t, Slice, Tensor, NewAxis, Ellipsis>;

/// As x[indices].
Tensor index(const Operand &x, const std::vector<Index> &indices,
             IndexMode mode = IndexMode::Raise);

enum class Combine : uint8_t { Set, Add, Multiply, Min, Max };

/// A tensor like `x`, with `value` combined into x[indices]. Repeated positions apply in order.
Tensor update(const Operand &x, const std::vector<Index> &indices, const Operand &value,
              Combine combine = Combine::Set, IndexMode mode = IndexMode::Raise);

/// As in NumPy, Clip takes a negative index to 0.
Tensor take(const Operand &x, const Operand &indices, int64_t axis,
            IndexMode mode = IndexMode::Raise);
Tensor takeAlongAxis(const Operand &x, const Operand &indices, int64_t axis,
                     IndexMode mode = IndexMode::Raise);

/// `size` elements along `axis`, from a start that is in range if they all are.
Tensor dynamicSlice(const Operand &x, const Operand &start, int64_t size, int64_t axis,
                    IndexMode mode = IndexMode::Raise);
/// A tensor like `x`, with `value` in the place of such a slice.
Tensor dynamicUpdateSlice(const Operand &x, const Operand &value, const Operand &start,
                          int64_t axis, IndexMode mode = IndexMode::Raise);

} // namespace plait

#endif
