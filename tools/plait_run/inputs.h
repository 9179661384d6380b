// Where a program's arguments come from.
#ifndef PLAIT_TOOLS_PLAIT_RUN_INPUTS_H
#define PLAIT_TOOLS_PLAIT_RUN_INPUTS_H

#include "plait/dynamic_shapes.h"
#include "tools/plait_run/flags.h"

namespace plait::tool {

/// An array, with the file to blame for it.
struct Input {
  Array array;
  std::string origin;
};

/// Reads the arrays for these arguments from the files that `flags` name.
absl::StatusOr<std::vector<Input>> readInputs(const Flags &flags, const Module &module,
                                              std::span<const ArgumentType> arguments);

/// The sizes that `inputs` have where `arguments` leave them open.
absl::StatusOr<Shape> openSizesOf(std::span<const ArgumentType> arguments,
                                  std::span<const Input> inputs);

/// Puts the arguments of a program on its devices. Unless `inputs` has them, they are read or made
/// up.
absl::StatusOr<std::vector<DeviceArray>> loadArguments(const Flags &flags, const Module &module,
                                                       const Compilation &compilation,
                                                       std::vector<Input> inputs);

} // namespace plait::tool

#endif
