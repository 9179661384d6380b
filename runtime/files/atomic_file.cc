#include "runtime/files/atomic_file.h"

#include "runtime/hash.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_cat.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <random>

namespace plait::runtime {
namespace {

std::filesystem::path followLinks(const std::string &path) {
  std::error_code error;
  std::filesystem::path target = std::filesystem::canonical(path, error);
  return error ? std::filesystem::path(path) : target;
}

/// The file's name enters as a hash, since it may be as long as a name can be. A process that means
/// another file then finds no draft to join.
std::filesystem::path beside(const std::string &path, const std::string &draft) {
  std::filesystem::path target = followLinks(path);
  return target.replace_filename(
      absl::StrCat(draft, "-", absl::Hex(fnv1a(target.filename().native()))));
}

} // namespace

absl::Status fileError(const std::string &path, const char *action, int number) {
  return {number == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
          absl::StrCat(path, ": cannot ", action, ": ", std::strerror(number))};
}

absl::StatusOr<AtomicFile> AtomicFile::begin(const std::string &path) {
  struct stat old = {};
  bool exists = stat(path.c_str(), &old) == 0, isDirect = exists && !S_ISREG(old.st_mode);
  std::string draft =
      isDirect ? "" : absl::StrCat(".plait-", getpid(), "-", std::random_device()());
  std::filesystem::path written = isDirect ? std::filesystem::path(path) : beside(path, draft);
  File file(std::fopen(written.c_str(), isDirect ? "wbe" : "wbxe"));
  if (!file)
    return fileError(path, "write");
  if (exists && !isDirect)
    fchmod(fileno(file.get()), old.st_mode);
  return AtomicFile(path, draft, !isDirect, std::move(file));
}

absl::StatusOr<AtomicFile> AtomicFile::join(const std::string &path, const std::string &draftName) {
  std::filesystem::path written = beside(path, draftName);
  File file(std::fopen(written.c_str(), "r+be"));
  if (!file)
    return fileError(path, "write, since it is not a file that all ranks share");
  return AtomicFile(path, draftName, false, std::move(file));
}

AtomicFile::~AtomicFile() {
  if (file && ownsDraft)
    unlink(beside(path, draft).c_str());
}

absl::Status AtomicFile::writeAt(int64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty())
    return absl::OkStatus();
  // A pipe takes what is written in order, but cannot seek.
  if ((offset != position && fseeko(stream(), offset, SEEK_SET) != 0) ||
      std::fwrite(bytes.data(), 1, bytes.size(), stream()) != bytes.size())
    return fileError(path, "write");
  position = offset + std::ssize(bytes);
  return absl::OkStatus();
}

absl::Status AtomicFile::flush() {
  if (std::fflush(stream()) != 0 || std::ferror(stream()) ||
      (!draft.empty() && fsync(fileno(stream())) != 0))
    return fileError(path, "write");
  return absl::OkStatus();
}

absl::Status AtomicFile::commit() {
  PLAIT_RETURN_IF_ERROR(flush());
  if (ownsDraft && std::rename(beside(path, draft).c_str(), followLinks(path).c_str()) != 0)
    return fileError(path, "write");
  ownsDraft = false;
  return absl::OkStatus();
}

absl::Status writeFileAtomically(const std::string &path, const std::string &contents) {
  PLAIT_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::begin(path));
  PLAIT_RETURN_IF_ERROR(file.writeAt(0, std::as_bytes(std::span(contents))));
  return file.commit();
}

} // namespace plait::runtime
