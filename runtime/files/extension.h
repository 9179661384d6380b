// What the name of a file that is to be written says about its format.
#ifndef PLAIT_RUNTIME_FILES_EXTENSION_H
#define PLAIT_RUNTIME_FILES_EXTENSION_H

#include <absl/status/statusor.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace plait::runtime {

/// The one of `extensions`, such as ".npz", that `path` has in any case. A name without one, such
/// as /dev/stdout, gets the first, and any other is refused. Suffixes that name no format, as in
/// "model.so.1" and "out.npz.tmp", are looked past.
absl::StatusOr<std::string_view>
chooseExtension(const std::string &path, std::initializer_list<std::string_view> extensions);

} // namespace plait::runtime

#endif
