// Where a program's arguments come from.
#ifndef PLAIT_TOOLS_PLAIT_RUN_INPUTS_H
#define PLAIT_TOOLS_PLAIT_RUN_INPUTS_H

#include "tools/plait_run/flags.h"

namespace plait::tool {

/// Reads or makes up the arguments of a program, and puts them on its devices.
absl::StatusOr<std::vector<DeviceArray>> loadArguments(const Flags &flags, const Module &module,
                                                       const Compilation &compilation);

} // namespace plait::tool

#endif
