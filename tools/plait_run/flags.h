// The command line of plait-run.
#ifndef PLAIT_TOOLS_PLAIT_RUN_FLAGS_H
#define PLAIT_TOOLS_PLAIT_RUN_FLAGS_H

#include "plait/compile.h"

namespace plait::tool {

struct Flags {
  std::string file, outputs, trace;
  std::vector<std::string> inputs, sizes;
  bool randomInputs = false, profile = false, benchmark = false, json = false, verify = false;
  /// The page to write, or empty for text.
  std::optional<std::string> explain;
  CompileOptions compile;
};

/// Nothing, once it has answered --help or --version.
absl::StatusOr<std::optional<Flags>> parseFlags(int argc, char **argv);

} // namespace plait::tool

#endif
