#include "runtime/files/mapping.h"

#include "runtime/files/atomic_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

namespace plait::runtime {

absl::StatusOr<Mapping> mapFile(const std::string &path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0)
    return fileError(path, "read");
  if (!S_ISREG(status.st_mode))
    return fileError(path, "read", S_ISDIR(status.st_mode) ? EISDIR : ESPIPE);
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file || fstat(fileno(file.get()), &status) != 0)
    return fileError(path, "read");
  auto size = static_cast<size_t>(status.st_size);
  if (size == 0)
    return Mapping();
  void *data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (data == MAP_FAILED)
    return fileError(path, "read");
  return Mapping{std::shared_ptr<void>(data, [size](void *own) { munmap(own, size); }),
                 {static_cast<const char *>(data), size}};
}

} // namespace plait::runtime
