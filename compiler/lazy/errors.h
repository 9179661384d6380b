// The user's current line, and errors that name it.
#ifndef PLAIT_COMPILER_LAZY_ERRORS_H
#define PLAIT_COMPILER_LAZY_ERRORS_H

#include "plait/tensor.h"

#include <absl/strings/str_cat.h>

namespace plait::lazy {

struct SourceLine {
  const char *file = nullptr; ///< Lives as long as the process.
  int line = 0;

  /// As in "model.py:12", or empty if unknown.
  std::string toString() const { return file ? absl::StrCat(file, ":", line) : ""; }
  bool operator==(const SourceLine &) const = default;
};

/// The line of the last CallSite on this thread.
SourceLine currentLine();
void setCurrentLine(SourceLine line);

/// For bindings to other languages: while this lives, the current line ignores CallSites.
class PinnedLine {
public:
  explicit PinnedLine(SourceLine line);
  PinnedLine(const PinnedLine &) = delete;
  ~PinnedLine();

private:
  SourceLine outerLine;
  bool wasPinned;
};

[[noreturn]] void raise(absl::StatusCode code, const std::string &message,
                        SourceLine line = currentLine());

/// Throws an InvalidArgument error whose message is the current line and then `pieces`.
template <typename... Pieces>
[[noreturn]] void fail(const Pieces &...pieces) {
  raise(absl::StatusCode::kInvalidArgument, absl::StrCat(pieces...));
}

inline void throwIfError(const absl::Status &status) {
  if (!status.ok())
    raise(status.code(), std::string(status.message()));
}

template <typename T>
T valueOrThrow(absl::StatusOr<T> result) {
  throwIfError(result.status());
  return *std::move(result);
}

/// As in "8x64", or "scalar".
std::string describe(const Shape &shape);
inline std::string describe(DType dtype) { return std::string(toString(dtype)); }

} // namespace plait::lazy

#endif
