// Writing a file so that a failure or a crash leaves the old one whole.
#ifndef PLAIT_RUNTIME_FILES_ATOMIC_FILE_H
#define PLAIT_RUNTIME_FILES_ATOMIC_FILE_H

#include <absl/status/statusor.h>

#include <cstdio>
#include <memory>
#include <span>

namespace plait::runtime {

struct CloseFile {
  void operator()(std::FILE *file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// "`path`: cannot `action`: ...", for an errno. Its code is NotFound or Unavailable.
absl::Status fileError(const std::string &path, const char *action, int number = errno);

/// A draft beside `path`, which replaces it on commit and is otherwise removed. That of a killed
/// process is removed by the next that writes to the folder. A symbolic link is followed, and a
/// device or a pipe is written directly. Errors name `path`.
class AtomicFile {
public:
  static absl::StatusOr<AtomicFile> begin(const std::string &path);
  /// Joins in writing the draft that another process has begun, and will commit.
  static absl::StatusOr<AtomicFile> join(const std::string &path, const std::string &draftName);
  AtomicFile(AtomicFile &&) = default;
  ~AtomicFile();

  const std::string &draftName() const { return draft; }
  /// Errors may be left in the stream: flush and commit report them.
  std::FILE *stream() const { return file.get(); }
  absl::Status writeAt(int64_t offset, std::span<const std::byte> bytes);
  /// Waits until what was written is on the disk.
  absl::Status flush();
  absl::Status commit();

private:
  AtomicFile(std::string path, std::string draft, bool ownsDraft, File file)
      : path(std::move(path)), draft(std::move(draft)), ownsDraft(ownsDraft),
        file(std::move(file)) {}

  /// `draft` is empty where `path` is written directly.
  std::string path, draft;
  bool ownsDraft;
  File file;
  int64_t position = 0;
};

absl::Status writeFileAtomically(const std::string &path, const std::string &contents);

} // namespace plait::runtime

#endif
