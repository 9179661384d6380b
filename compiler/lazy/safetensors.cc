#include "plait/safetensors.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/primitives.h"
#include "compiler/lazy/shared_file.h"
#include "compiler/lazy/thread_settings.h"
#include "runtime/files/extension.h"
#include "runtime/files/safetensors.h"

namespace plait {

using namespace lazy;

namespace {

/// Empty unless there is a safetensors file to replace.
SafetensorsMetadata metadataToKeep(const std::string &path) {
  absl::StatusOr<runtime::Safetensors> old = runtime::mapSafetensors(path);
  return old.ok() ? old->metadata : SafetensorsMetadata();
}

} // namespace

SafetensorsMetadata
visitSafetensors(const std::string &path,
                 const std::function<void(const std::string &name, Tensor tensor)> &visit,
                 const ShardingChooser &choose, CallSite) {
  runtime::Safetensors file = valueOrThrow(runtime::mapSafetensors(path));
  for (const auto &[name, array] : file.tensors) {
    const ArrayType &type = array.type();
    std::optional<Sharding> sharding = choose ? choose(name, type) : std::nullopt;
    if (sharding && sharding->dimensions().size() != type.shape.size())
      fail("the sharding ", sharding->toString(), " does not fit \"", name, "\", which is ",
           describe(type.shape));
    Placement placement =
        sharding ? sharding->placement() : Placement::replicated(std::ssize(type.shape), 1);
    std::optional<DeviceArray> copy;
    runWaiting([&] {
      copy = valueOrThrow(DeviceArray::fromHost(ArrayView{type, array.data()}, placement));
    });
    runtime::releaseMappedPages(array);
    visit(name, recordData(*std::move(copy), sharding));
  }
  return file.metadata;
}

NamedTensors loadSafetensors(const std::string &path, const ShardingChooser &choose,
                             SafetensorsMetadata *metadata, CallSite) {
  NamedTensors tensors;
  SafetensorsMetadata strings = visitSafetensors(
      path, [&](const std::string &name, Tensor tensor) { tensors[name] = std::move(tensor); },
      choose);
  if (metadata)
    *metadata = std::move(strings);
  return tensors;
}

void saveSafetensors(const std::string &path, const NamedTensors &tensors,
                     const std::optional<SafetensorsMetadata> &metadata, CallSite) {
  throwIfError(runtime::chooseExtension(path, {".safetensors"}).status());
  std::vector<std::pair<std::string, ArrayType>> types;
  for (const auto &[name, tensor] : tensors)
    types.emplace_back(name, tensor.type());
  // With the widest elements first, every tensor is aligned.
  std::ranges::sort(types, {}, [](const auto &named) {
    return std::pair(-byteSize(named.second.dtype), named.first);
  });
  std::string header = valueOrThrow(
      runtime::encodeSafetensorsHeader(types, metadata ? *metadata : metadataToKeep(path)));
  Tensors all;
  for (const auto &[name, type] : types)
    all.push_back(tensors.at(name));
  evaluate(all);
  std::vector<DeviceArray> arrays;
  for (const Tensor &tensor : all)
    arrays.push_back(tensor.toDevices());
  runWaiting([&] { writeFromAllRanks(path, header, arrays); });
}

} // namespace plait
