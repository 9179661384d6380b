// The fields' numbers are those of XLA's compile_options.proto and xla_data.proto.
#include "compiler/pjrt/messages.h"

#include "compiler/pjrt/table.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <numeric>
#include <variant>

namespace plait::pjrt {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

bool isAt(const pbf_reader &message, uint32_t field, Wire wire = Wire::length_delimited) {
  return message.tag() == field && message.wire_type() == wire;
}

/// Reads the field if it is number `field` and holds integers, packed or not.
template <typename T>
bool readList(pbf_reader &message, uint32_t field, std::vector<T> &list) {
  if (isAt(message, field, Wire::varint))
    return list.push_back(T(message.get_int64())), true;
  if (!isAt(message, field))
    return false;
  for (int64_t value : message.get_packed_int64())
    list.push_back(T(value));
  return true;
}

/// The message lists the replicas of each partition.
std::vector<int64_t> readAssignment(pbf_reader message) {
  std::vector<std::vector<int64_t>> byReplica;
  while (message.next(3, Wire::length_delimited)) {
    std::vector<int64_t> ids;
    for (pbf_reader partition = message.get_message(); partition.next();)
      if (!readList(partition, 1, ids))
        partition.skip();
    byReplica.resize(std::max(byReplica.size(), ids.size()));
    for (size_t replica = 0; replica < ids.size(); ++replica)
      byReplica[replica].push_back(ids[replica]);
  }
  std::vector<int64_t> joined;
  for (const std::vector<int64_t> &ids : byReplica)
    joined.insert(joined.end(), ids.begin(), ids.end());
  return joined;
}

void readBuildOptions(pbf_reader message, Request &request) {
  while (message.next()) {
    if (isAt(message, 4, Wire::varint))
      request.replicas = message.get_int64();
    else if (isAt(message, 5, Wire::varint))
      request.partitions = message.get_int64();
    else if (isAt(message, 9))
      request.deviceIds = readAssignment(message.get_message());
    else if (!readList(message, 12, request.mayShardResults) &&
             !readList(message, 18, request.mayShardArguments))
      message.skip();
  }
}

using OptionValue = std::variant<std::monostate, std::string, bool, double>;

OptionValue readOptionValue(pbf_reader message) {
  if (!message.next())
    return {};
  if (isAt(message, 1))
    return message.get_string();
  if (isAt(message, 2, Wire::varint))
    return message.get_int64() != 0;
  if (isAt(message, 3, Wire::varint))
    return double(message.get_int64());
  return isAt(message, 4, Wire::fixed64) ? message.get_double() : OptionValue();
}

template <typename T>
absl::Status assign(const std::string &name, const OptionValue &value, const char *kind, T &field) {
  if (!std::holds_alternative<T>(value))
    return invalid("the compiler option ", name, " must be ", kind);
  field = std::get<T>(value);
  return absl::OkStatus();
}

absl::Status applyOption(const std::string &name, OptionValue value, Request &request) {
  CompileOptions &options = request.options;
  const std::pair<const char *, bool &> flags[] = {{"plait_max_autotune", options.maxAutotune},
                                                   {"plait_strict", options.strict},
                                                   {"plait_skip_masked", options.skipMasked},
                                                   {"plait_winograd", options.winograd},
                                                   {"plait_cache", options.useCache}};
  std::string known;
  for (auto [flagName, flag] : flags) {
    if (name == flagName)
      return assign(name, value, "a boolean", flag);
    absl::StrAppend(&known, flagName, ", ");
  }
  if (name == "plait_autotune_seconds") {
    if (const auto *seconds = std::get_if<double>(&value); seconds && !(*seconds > 0))
      value = {};
    return assign(name, value, "a positive number", options.autotuneSeconds);
  }
  if (name == "plait_explain" || name == "plait_profile") {
    if (const auto *flag = std::get_if<bool>(&value))
      value = std::string(*flag ? "-" : "");
    std::string &path = name == "plait_explain" ? request.explanationPath : request.profilePath;
    absl::Status status = assign(name, value, "a boolean or a file's path", path);
    options.profileLoops = !request.profilePath.empty();
    return status;
  }
  if (const auto *flag = std::get_if<bool>(&value); flag && name == "plait_auto_shard") {
    request.shardsOnOwnMesh = *flag;
    return absl::OkStatus();
  }
  for (std::string field : {"auto-shard", "memory-limit", "device-flops", "links"}) {
    std::string own = "plait_" + absl::StrReplaceAll(field, {{"-", "_"}}), text;
    absl::StrAppend(&known, own, ", ");
    if (name != own)
      continue;
    if (const auto *number = std::get_if<double>(&value))
      value = absl::StrFormat("%.17g", *number);
    PLAIT_RETURN_IF_ERROR(assign(name, value, "a string or a number", text));
    return within(name, options.planning.set(field, text));
  }
  // A program that tunes XLA should still run.
  if (!name.starts_with("plait"))
    return absl::OkStatus();
  return invalid("Plait has no compiler option '", name, "'; its options are ", known,
                 "plait_autotune_seconds, plait_explain and plait_profile");
}

absl::Status readOption(pbf_reader entry, Request &request) {
  std::string name;
  OptionValue value;
  while (entry.next()) {
    if (isAt(entry, 1))
      name = entry.get_string();
    else if (isAt(entry, 2))
      value = readOptionValue(entry.get_message());
    else
      entry.skip();
  }
  return applyOption(name, std::move(value), request);
}

} // namespace

absl::StatusOr<Request> decodeRequest(std::string_view bytes) try {
  Request request;
  for (pbf_reader message(bytes.data(), bytes.size()); message.next();) {
    if (isAt(message, 3))
      readBuildOptions(message.get_message(), request);
    else if (isAt(message, 7))
      PLAIT_RETURN_IF_ERROR(readOption(message.get_message(), request));
    else
      message.skip();
  }
  return request;
} catch (const protozero::exception &) {
  return invalid("the compile options are not a serialized CompileOptionsProto");
}

std::string encodeAssignment(const Request &request) {
  std::string bytes;
  protozero::pbf_writer message(bytes);
  message.add_int64(1, request.replicas);
  message.add_int64(2, request.partitions);
  for (int64_t partition = 0; partition < request.partitions; ++partition) {
    protozero::pbf_writer list(message, 3);
    for (int64_t replica = 0; replica < request.replicas; ++replica)
      list.add_int64(1, request.deviceIds[replica * request.partitions + partition]);
  }
  return bytes;
}

DeviceGrid::DeviceGrid(const Placement &placement)
    : sizes(placement.tileCounts), devices(placement.tileOfDevice.size()) {
  const std::vector<int64_t> &termOf = placement.termOfDevice;
  std::iota(devices.begin(), devices.end(), 0);
  std::ranges::sort(devices, {}, [&](int64_t device) {
    return std::tuple(placement.tileOfDevice[device], termOf.empty() ? 0 : termOf[device], device);
  });
  terms = termOf.empty() ? 1 : std::ranges::max(termOf) + 1;
  replicas = std::ssize(devices) / (std::ranges::max(placement.tileOfDevice) + 1) / terms;
  for (int64_t size : {terms, replicas})
    if (size > 1)
      sizes.push_back(size);
}

std::string DeviceGrid::encode() const {
  enum Kind : uint8_t { kReplicated = 0, kTiled = 3, kUnreduced = 6 };
  std::string bytes;
  if (isReplicated())
    return bytes;
  protozero::pbf_writer message(bytes);
  if (terms == std::ssize(devices))
    return message.add_enum(1, kUnreduced), bytes;
  message.add_enum(1, kTiled);
  message.add_packed_int64(3, sizes.begin(), sizes.end());
  message.add_packed_int64(4, devices.begin(), devices.end());
  if (terms > 1)
    message.add_enum(8, kUnreduced);
  if (replicas > 1)
    terms > 1 ? message.add_enum(8, kReplicated) : message.add_bool(6, true);
  return bytes;
}

std::string DeviceGrid::toString() const {
  if (isReplicated())
    return "{replicated}";
  const char *tail = replicas > 1 ? " last_tile_dim_replicate" : "";
  if (terms > 1)
    tail = replicas > 1 ? " last_tile_dims={unreduced, replicated}" : " last_tile_dims={unreduced}";
  return absl::StrCat("{devices=[", absl::StrJoin(sizes, ","), "]", absl::StrJoin(devices, ","),
                      tail, "}");
}

} // namespace plait::pjrt
