#include "runtime/linalg/lapack.h"

#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>

#include <dlfcn.h>

namespace plait::runtime::linalg {
namespace {

struct Library {
  void *handle = nullptr;
  /// Before each symbol's name.
  std::string prefix;

  void *find(std::string_view name) const {
    return dlsym(handle, (prefix + std::string(name)).c_str());
  }
};

/// The wheel scipy-openblas32, where the host or the library search path leads to it.
auto &preferred = *new std::string("libscipy_openblas.so");

absl::StatusOr<Library> open(const char *path) {
  bool isHosts = dlopen(path, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  Library library{dlopen(path, RTLD_LAZY | RTLD_LOCAL)};
  if (!library.handle)
    return absl::NotFoundError(dlerror());
  library.prefix = library.find("scipy_dgemm_") ? "scipy_" : "";
  if (!library.find("dgemm_") || !library.find("zgeqp3_"))
    return absl::NotFoundError(absl::StrCat(path, " is no LAPACK with 32-bit integers"));
  // A library that the host uses, or may use later, keeps its own settings.
  if (!isHosts && !library.prefix.empty()) {
    reinterpret_cast<void (*)(int)>(library.find("openblas_set_num_threads"))(1);
    if (void *endThreads = dlsym(library.handle, "blas_thread_shutdown_"))
      reinterpret_cast<int (*)()>(endThreads)();
  }
  return library;
}

absl::StatusOr<Library> search() {
  if (const char *chosen = std::getenv("PLAIT_LAPACK"); chosen && *chosen) {
    absl::StatusOr<Library> library = open(chosen);
    if (library.ok())
      return library;
    return absl::FailedPreconditionError(absl::StrCat(
        "this needs LAPACK, but PLAIT_LAPACK cannot be loaded: ", library.status().message()));
  }
  // Debian's OpenBLAS without threads comes before the system's default, which may have them.
  for (const char *path :
       {preferred.c_str(), "/usr/$LIB/openblas-serial/libopenblas.so.0", "liblapack.so.3"})
    if (absl::StatusOr<Library> library = open(path); library.ok())
      return library;
  return absl::FailedPreconditionError(
      "this needs LAPACK, and none was found. Install Debian's libopenblas0-serial or the Python "
      "package scipy-openblas32, or set PLAIT_LAPACK to the path of a library");
}

const absl::StatusOr<Library> &library() {
  static const auto &found = *new auto(search());
  return found;
}

} // namespace

void preferLapack(std::string_view path) { preferred = path; }

absl::Status loadLapack() { return library().status(); }

void *findFunction(char letter, std::string_view names) {
  size_t bar = names.find('|');
  std::string_view name =
      letter == 'c' || letter == 'z' ? names.substr(bar + 1) : names.substr(0, bar);
  return library()->find(letter + std::string(name) + '_');
}

} // namespace plait::runtime::linalg
