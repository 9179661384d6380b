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
  /// OpenBLAS that is built without threads has no locks either, so calls at once share buffers.
  bool isThreadSafe = true;

  void *find(std::string_view name) const {
    return dlsym(handle, (prefix + std::string(name)).c_str());
  }
};

/// The wheel scipy-openblas32, where the host or the library search path leads to it.
auto &preferred = *new std::string("libscipy_openblas.so");

/// With `isShared`, the host may use the library too, now or later, so it keeps its settings.
absl::StatusOr<Library> open(const char *path, bool isShared) {
  isShared |= dlopen(path, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  Library library{dlopen(path, RTLD_LAZY | RTLD_LOCAL)};
  if (!library.handle)
    return absl::NotFoundError(dlerror());
  library.prefix = library.find("scipy_dgemm_") ? "scipy_" : "";
  if (!library.find("dgemm_") || !library.find("zgeqp3_"))
    return absl::NotFoundError(absl::StrCat(path, " is no LAPACK with 32-bit integers"));
  auto threading = reinterpret_cast<int (*)()>(library.find("openblas_get_parallel"));
  library.isThreadSafe = !threading || threading() != 0;
  if (threading && !isShared) {
    reinterpret_cast<void (*)(int)>(library.find("openblas_set_num_threads"))(1);
    if (void *endThreads = dlsym(library.handle, "blas_thread_shutdown_"))
      reinterpret_cast<int (*)()>(endThreads)();
  }
  return library;
}

absl::StatusOr<Library> search() {
  if (const char *chosen = std::getenv("PLAIT_LAPACK"); chosen && *chosen) {
    absl::StatusOr<Library> library = open(chosen, /*isShared=*/false);
    if (library.ok())
      return library;
    return absl::FailedPreconditionError(absl::StrCat(
        "this needs LAPACK, but PLAIT_LAPACK cannot be loaded: ", library.status().message()));
  }
  for (auto [path, isShared] : {std::pair(preferred.c_str(), false),
                                {"/usr/$LIB/openblas-pthread/libopenblas.so.0", false},
                                {"liblapack.so.3", true}})
    if (absl::StatusOr<Library> library = open(path, isShared); library.ok())
      return library;
  return absl::FailedPreconditionError(
      "this needs LAPACK, and none was found. Install Debian's libopenblas0-pthread or the Python "
      "package scipy-openblas32, or set PLAIT_LAPACK to the path of a library");
}

const absl::StatusOr<Library> &library() {
  static const auto &found = *new auto(search());
  return found;
}

} // namespace

void preferLapack(std::string_view path) { preferred = path; }

absl::Status loadLapack() { return library().status(); }

std::unique_lock<std::mutex> awaitTurn() {
  static auto &mutex = *new std::mutex;
  return library()->isThreadSafe ? std::unique_lock<std::mutex>() : std::unique_lock(mutex);
}

void *findFunction(char letter, std::string_view names) {
  size_t bar = names.find('|');
  std::string_view name =
      letter == 'c' || letter == 'z' ? names.substr(bar + 1) : names.substr(0, bar);
  return library()->find(letter + std::string(name) + '_');
}

} // namespace plait::runtime::linalg
