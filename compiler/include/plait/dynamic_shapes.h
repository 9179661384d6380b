// Programs whose arguments leave sizes open, as `?`. See docs/serving.md.
#ifndef PLAIT_DYNAMIC_SHAPES_H
#define PLAIT_DYNAMIC_SHAPES_H

#include "plait/module.h"
#include "plait/types.h"

#include <span>

namespace plait {

struct ArgumentType {
  std::string name; ///< As in Compilation::argumentNames.
  ArrayType type;   ///< A size that is left open is -1.
};

/// The arguments of `function`, if any leaves a size open. Otherwise nothing.
absl::StatusOr<std::vector<ArgumentType>> listOpenArguments(const Module &module,
                                                            const std::string &function = "main");

/// A module that can be compiled. Each of `sizes` stands for one `?` of the arguments, in order. It
/// is a number, or "NAME:BOUND[:LEAST[:MULTIPLE]]" for a dynamic dimension, or a name that came
/// before.
absl::StatusOr<Module> withSizes(const Module &module, const std::vector<std::string> &sizes,
                                 const std::string &function = "main");

/// The same for arguments in which the open sizes are `sizes`, and for as many others of their
/// class as the program allows. Sizes that are equal become one dimension.
absl::StatusOr<Module> withSizesLike(const Module &module, std::span<const int64_t> sizes,
                                     const std::string &function = "main");

} // namespace plait

#endif
