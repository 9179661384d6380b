// NumPy's .npy and .npz files. These are in the library plait_array_files, which needs libzip.
#ifndef PLAIT_ARRAY_FILES_H
#define PLAIT_ARRAY_FILES_H

#include "plait/array.h"

namespace plait {

struct NamedArray {
  std::string name; ///< Empty for an array that was saved by position.
  Array array;
};

/// The element type that is expected of the array with this name, or else at this position.
using ExpectedType =
    absl::FunctionRef<std::optional<DType>(const std::string &name, size_t position)>;

enum class Reading : uint8_t {
  AtOnce,
  /// Arrays that are stored as they lie in memory stay in the file, and a page is read when it is
  /// used. The file must not change meanwhile, and the checksums of a .npz file are not verified.
  OnDemand,
};

/// Reads the array of a .npy file, or those of a .npz file: either arr_0, arr_1... by number, or
/// arrays with names. Any element order, byte order and compression will do. A file that is named
/// .safetensors or .safetensors.index.json is read as that.
///
/// NumPy saves the types that it lacks as raw bytes. Two are read as BF16. One is read as the
/// `expected` type, which must then be one of those types.
absl::StatusOr<std::vector<NamedArray>>
readNamedArrays(const std::string &path, ExpectedType expected, Reading reading = Reading::AtOnce);

/// The same, by position. Several arrays with names have none, and are refused.
absl::StatusOr<std::vector<Array>> readArrayFile(const std::string &path,
                                                 std::span<const ArrayType> expected = {});

/// Whether a file of this name can hold so many arrays.
absl::Status checkArrayFileName(const std::string &path, size_t count);

/// Writes a .npy file, or a .npz file with arr_0, arr_1... as the name's extension says. Without
/// one, it is the latter. A file that is already there is replaced only by a complete one.
absl::Status writeArrayFile(const std::string &path, std::span<const Array> arrays);

} // namespace plait

#endif
