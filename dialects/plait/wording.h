// Sizes and places, as messages and explanations spell them.
#ifndef PLAIT_DIALECTS_PLAIT_WORDING_H
#define PLAIT_DIALECTS_PLAIT_WORDING_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Location.h"

namespace mlir::plait {

/// As in "812 bytes" or "1.50 GiB".
std::string describeBytes(int64_t bytes);
/// As in "12.3 ms".
std::string describeSeconds(double seconds);
/// As in "f32[8x64]".
std::string describeType(RankedTensorType type);
/// The file and line, or else the name that the front end gave.
std::string placeOf(Location location);

} // namespace mlir::plait

#endif
