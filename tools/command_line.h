// What the command lines of plait-run and plait-compile share.
#ifndef PLAIT_TOOLS_COMMAND_LINE_H
#define PLAIT_TOOLS_COMMAND_LINE_H

#include "plait/compile.h"

namespace plait::tool {

struct Flag {
  const char *name;
  /// As --help shows it: empty, "=VALUE", or "[=VALUE]" where it is optional.
  const char *value;
  const char *help;
  std::function<void(const std::string &)> apply;
  /// Its short form, as in -o, if it has one.
  char letter = 0;
};

/// Reads `flags`, and those that set `options`. Returns the program's file, or nothing once it has
/// answered --help, which starts with `summary`, or --version.
absl::StatusOr<std::optional<std::string>> readCommandLine(int argc, char **argv, const char *tool,
                                                           const char *summary,
                                                           std::vector<Flag> flags,
                                                           CompileOptions &options);

/// --dynamic, which fills `sizes` as withSizes takes them.
Flag dynamicFlag(std::vector<std::string> &sizes);

/// Runs a tool, prints its error if it has one, and returns its exit status.
int runMain(const char *tool, absl::FunctionRef<absl::Status()> body);

} // namespace plait::tool

#endif
