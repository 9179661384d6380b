// Checkpoints in the safetensors format.
#ifndef PLAIT_SAFETENSORS_H
#define PLAIT_SAFETENSORS_H

#include "plait/tensor.h"

#include <functional>
#include <map>

namespace plait {

using NamedTensors = std::map<std::string, Tensor>;
/// The strings that a file holds beside its tensors.
using SafetensorsMetadata = std::map<std::string, std::string>;
using ShardingChooser =
    std::function<std::optional<Sharding>(const std::string &name, const ArrayType &type)>;

/// Reads every tensor of a file, or of the files that an index (.json) lists, with the sharding
/// that `choose` gives it. Each shard is copied straight from its part of the file. `metadata`,
/// unless null, is given the file's.
NamedTensors loadSafetensors(const std::string &path, const ShardingChooser &choose = {},
                             SafetensorsMetadata *metadata = nullptr, CallSite = {});

/// The same, but hands over each tensor before the next is read, so that a model can be converted
/// without ever being in memory whole. Returns the file's metadata.
SafetensorsMetadata
visitSafetensors(const std::string &path,
                 const std::function<void(const std::string &name, Tensor tensor)> &visit,
                 const ShardingChooser &choose = {}, CallSite = {});

/// Writes whole tensors, so that they load on any mesh. Whatever happens, `path` holds either what
/// it held before or the complete new file. Under mpirun, every rank calls this and writes its
/// share. Without `metadata`, that of the file which is replaced is kept.
void saveSafetensors(const std::string &path, const NamedTensors &tensors,
                     const std::optional<SafetensorsMetadata> &metadata = {}, CallSite = {});

} // namespace plait

#endif
