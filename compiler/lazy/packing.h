// Weights in the layout in which a product reads them without packing them again.
#ifndef PLAIT_COMPILER_LAZY_PACKING_H
#define PLAIT_COMPILER_LAZY_PACKING_H

#include "plait/tensor.h"

namespace plait::lazy {

/// Whether a product with this many rows is faster for having its rhs, of depth x columns, packed.
bool gainsFromPacking(int64_t rows, int64_t depth, int64_t columns);

/// The panels of a matrix, as plait.pack makes them for this CPU, and the matrix again.
Tensor pack(const Tensor &matrix);
Tensor unpack(const Tensor &panels, int64_t columns);

} // namespace plait::lazy

#endif
