#include "runtime/files/atomic_file.h"

#include "runtime/hash.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <random>

namespace plait::runtime {
namespace {

namespace fs = std::filesystem;

constexpr const char *kDraftPrefix = ".plait-";

/// The file that the links lead to, which need not exist yet.
fs::path followLinks(fs::path path) {
  constexpr int kMaxLinks = 40; // As in Linux.
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

/// The file's name enters as a hash, since it may be as long as a name can be. A process that means
/// another file then finds no draft to join.
fs::path beside(const std::string &path, const std::string &draft) {
  fs::path target = followLinks(path);
  return target.replace_filename(
      absl::StrCat(draft, "-", absl::Hex(fnv1a(target.filename().native()))));
}

/// How the names of this host's drafts begin.
std::string hostPrefix() {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  return absl::StrCat(kDraftPrefix, absl::Hex(fnv1a(host)), "-");
}

/// Removes the drafts whose writers were killed, which shows in that nobody holds their lock. Some
/// file systems keep locks to one host, so another host's draft must also have lain for an hour.
void removeAbandonedDrafts(const fs::path &folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    std::string name = entry->path().filename();
    if (!name.starts_with(kDraftPrefix) || std::ranges::count(name, '-') != 3 ||
        name.find_first_not_of("0123456789abcdef-", std::strlen(kDraftPrefix)) != std::string::npos)
      continue;
    int draft = open(entry->path().c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (draft < 0)
      continue;
    struct stat status = {};
    if (fstat(draft, &status) == 0 &&
        (name.starts_with(hostPrefix()) || std::time(nullptr) - status.st_mtime > 3600) &&
        flock(draft, LOCK_SH | LOCK_NB) == 0)
      unlink(entry->path().c_str());
    close(draft);
  }
}

/// Returns false if another writer has just taken the new draft for an abandoned one.
bool lockDraft(std::FILE *file) {
  while (flock(fileno(file), LOCK_EX) != 0 && errno == EINTR) {
  }
  struct stat status = {};
  return fstat(fileno(file), &status) != 0 || status.st_nlink > 0;
}

} // namespace

absl::Status fileError(const std::string &path, const char *action, int number) {
  return {number == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnavailable,
          absl::StrCat(path, ": cannot ", action, ": ", std::strerror(number))};
}

absl::StatusOr<AtomicFile> AtomicFile::begin(const std::string &path) {
  struct stat old = {};
  bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT)
    return fileError(path, "write");
  if (exists && !S_ISREG(old.st_mode)) {
    File file(std::fopen(path.c_str(), "wbe"));
    if (!file)
      return fileError(path, "write");
    return AtomicFile(path, "", /*ownsDraft=*/false, std::move(file));
  }
  removeAbandonedDrafts(followLinks(path).parent_path());
  for (;;) {
    std::string draft = absl::StrCat(hostPrefix(), std::random_device()());
    File file(std::fopen(beside(path, draft).c_str(), "wbxe"));
    if (!file)
      return fileError(path, "write");
    if (!lockDraft(file.get()))
      continue;
    if (exists)
      fchmod(fileno(file.get()), old.st_mode);
    return AtomicFile(path, draft, /*ownsDraft=*/true, std::move(file));
  }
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
