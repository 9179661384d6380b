// The .npy format: a signature, a header that is a Python dictionary, and the elements.
#ifndef PLAIT_RUNTIME_FILES_NPY_H
#define PLAIT_RUNTIME_FILES_NPY_H

#include "plait/array.h"

namespace plait::runtime {

/// Fills a buffer, or less of it at the end of the data, and returns how many bytes it read.
using ByteReader = absl::FunctionRef<absl::StatusOr<size_t>(std::span<std::byte>)>;

/// Reads to the end of the data. `expected` gives a meaning to elements of one raw byte.
absl::StatusOr<Array> readNpy(ByteReader read, std::optional<DType> expected);

/// The array of the .npy data that is all of `bytes`, in that same memory, which `owner` keeps
/// alive. Nothing if the elements would have to be rearranged, or anything is amiss.
std::optional<Array> viewNpy(std::string_view bytes, const std::shared_ptr<const void> &owner,
                             std::optional<DType> expected);

/// All that comes before the elements.
std::string npyPreamble(const ArrayType &type);

} // namespace plait::runtime

#endif
