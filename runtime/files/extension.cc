#include "runtime/files/extension.h"

#include "runtime/errors.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace plait::runtime {
namespace {

bool namesNoFormat(const std::string &extension) {
  constexpr std::string_view kStages[] = {".bak", ".new", ".old", ".part", ".tmp"};
  return extension.size() == 1 || absl::ascii_isdigit(extension[1]) ||
         std::ranges::count(kStages, extension) > 0;
}

} // namespace

absl::StatusOr<std::string_view>
chooseExtension(const std::string &path, std::initializer_list<std::string_view> extensions) {
  std::filesystem::path name = absl::AsciiStrToLower(path);
  while (name.has_extension() && namesNoFormat(name.extension()))
    name = name.stem();
  if (!name.has_extension())
    return *extensions.begin();
  if (const auto *found = std::ranges::find(extensions, name.extension().native());
      found != extensions.end())
    return *found;
  return invalid(
      path, ": cannot write this as a ", name.extension().native(), " file; name it ",
      absl::StrJoin(std::vector<std::string>(extensions.begin(), extensions.end()), " or "));
}

} // namespace plait::runtime
