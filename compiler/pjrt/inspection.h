// What a framework may ask about the way in which a program is split.
#ifndef PLAIT_COMPILER_PJRT_INSPECTION_H
#define PLAIT_COMPILER_PJRT_INSPECTION_H

#include "compiler/module_state.h"
#include "plait/compile.h"

namespace plait::pjrt {

/// Removes the custom calls "plait.inspect" from the module. Each holds the key of a callback,
/// which is given the sharding that its operand will have, as an OpSharding after its size in 64
/// bits.
absl::Status reportShardings(ModuleState &state, const CompileOptions &options);

/// The text of what each device computes.
absl::StatusOr<std::string> printPartitioned(ModuleState &state, const CompileOptions &options);

} // namespace plait::pjrt

#endif
