// Recognizing files that users give in place of a program or of arrays, to say what to do instead.
#ifndef PLAIT_RUNTIME_FILES_OTHER_KINDS_H
#define PLAIT_RUNTIME_FILES_OTHER_KINDS_H

#include <absl/status/status.h>

#include <optional>
#include <string>
#include <string_view>

namespace plait::runtime {

/// "this is ...", with advice, if `bytes` are those of a well-known kind that holds no MLIR.
std::optional<std::string> describeNonProgram(std::string_view bytes);

/// The error for a file that could not be read as arrays: what the file is, if
/// Plait reads nothing of that kind, and otherwise `error`.
absl::Status blameKindOfFile(const std::string &path, const absl::Status &error);

} // namespace plait::runtime

#endif
