// The safetensors format. A file is the length of a JSON header, as 8 little-endian bytes, the
// header, and then the data. The header gives each tensor's dtype, shape and data_offsets, which
// cover the data exactly.
//
// A type that the format lacks, or packs into less than a byte, is written as U8 with a byte for
// each element, and complex<f64> as pairs of F64. The tensor's field plait_dtype then names the
// true type. Other readers ignore that field, so they can still open the file.
#ifndef PLAIT_RUNTIME_FILES_SAFETENSORS_H
#define PLAIT_RUNTIME_FILES_SAFETENSORS_H

#include "plait/array.h"

#include <map>

namespace plait::runtime {

struct Safetensors {
  using Metadata = std::map<std::string, std::string>;

  /// They lie in the mapped file, perhaps unaligned. Copy them out soon: the file may change.
  std::vector<std::pair<std::string, Array>> tensors;
  /// The format allows only strings. Any other value is kept as its JSON text.
  Metadata metadata;
};

/// Maps a file, or if its name ends in .json, the files beside it that such an index lists.
absl::StatusOr<Safetensors> mapSafetensors(const std::string &path);

/// Takes one of those tensors out of the process's resident memory. It can still be read.
void releaseMappedPages(const Array &tensor);

/// All that comes before the data of these tensors, which follow in this order.
absl::StatusOr<std::string>
encodeSafetensorsHeader(std::span<const std::pair<std::string, ArrayType>> tensors,
                        const Safetensors::Metadata &metadata);

} // namespace plait::runtime

#endif
