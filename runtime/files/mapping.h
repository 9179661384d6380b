// A file as memory.
#ifndef PLAIT_RUNTIME_FILES_MAPPING_H
#define PLAIT_RUNTIME_FILES_MAPPING_H

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

namespace plait::runtime {

struct Mapping {
  std::shared_ptr<const void> memory;
  std::string_view bytes;
};

/// A page is read only when it is needed. Fails for anything but a regular file.
absl::StatusOr<Mapping> mapFile(const std::string &path);

} // namespace plait::runtime

#endif
