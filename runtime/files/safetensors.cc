#include "runtime/files/safetensors.h"

#include "runtime/errors.h"
#include "runtime/files/atomic_file.h"
#include "runtime/files/mapping.h"
#include "runtime/files/other_kinds.h"
#include "runtime/status_macros.h"

#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <set>

namespace plait::runtime {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kLengthBytes = 8, kMaxHeaderBytes = 100'000'000;
constexpr int kMaxNesting = 16;
constexpr const char *kMetadataKey = "__metadata__", *kOwnTypeKey = "plait_dtype";
/// Two elements share a byte, with the first in its low half.
constexpr std::string_view kPackedType = "F4";

constexpr std::pair<std::string_view, DType> kTypes[] = {{"BOOL", DType::Bool},
                                                         {"I8", DType::I8},
                                                         {"I16", DType::I16},
                                                         {"I32", DType::I32},
                                                         {"I64", DType::I64},
                                                         {"U8", DType::U8},
                                                         {"U16", DType::U16},
                                                         {"U32", DType::U32},
                                                         {"U64", DType::U64},
                                                         {"F8_E4M3", DType::F8E4M3FN},
                                                         {"F8_E5M2", DType::F8E5M2},
                                                         {"F8_E8M0", DType::F8E8M0FNU},
                                                         {"BF16", DType::BF16},
                                                         {"F16", DType::F16},
                                                         {"F32", DType::F32},
                                                         {"F64", DType::F64},
                                                         {"C64", DType::Complex64},
                                                         {"F8_E4M3FNUZ", DType::F8E4M3FNUZ},
                                                         {"F8_E5M2FNUZ", DType::F8E5M2FNUZ}};

std::optional<std::string_view> nameOf(DType dtype) {
  const auto *known = std::ranges::find(kTypes, dtype, &std::pair<std::string_view, DType>::second);
  return known == std::end(kTypes) ? std::nullopt : std::optional(known->first);
}

/// A type of the format that has the same bytes.
ArrayType storedType(ArrayType type) {
  if (nameOf(type.dtype))
    return type;
  if (type.dtype != DType::Complex128)
    return {DType::U8, type.shape};
  type.shape.push_back(2);
  return {DType::F64, type.shape};
}

struct Entry {
  std::string name;
  ArrayType type;
  int64_t begin = 0, end = 0;
  bool isPacked = false;
};

template <typename... Pieces>
absl::Status damaged(const std::string &path, const Pieces &...pieces) {
  return absl::DataLossError(absl::StrCat(path, " is no valid safetensors file: ", pieces...));
}

/// Printing a value recurses, so the depth must be known first.
bool nestsTooDeeply(std::string_view text) {
  int depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    if (text[i] == '"')
      isInString = !isInString;
    else if (isInString)
      i += text[i] == '\\' ? 1 : 0;
    else
      depth += text[i] == '[' || text[i] == '{' ? 1 : text[i] == ']' || text[i] == '}' ? -1 : 0;
  }
  return depth > kMaxNesting;
}

absl::StatusOr<Json> parseObject(const std::string &path, const char *role, std::string_view text) {
  if (nestsTooDeeply(text))
    return damaged(path, role, " nests more than ", kMaxNesting, " deep");
  Json parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!parsed.is_object())
    return damaged(path, role, " is no JSON object");
  return parsed;
}

std::optional<Shape> integersAt(const Json &object, const char *key) {
  auto found = object.find(key);
  if (found == object.end() || !found->is_array() ||
      !std::ranges::all_of(*found, &Json::is_number_integer))
    return std::nullopt;
  return found->get<Shape>();
}

absl::StatusOr<Entry> parseEntry(const std::string &path, const std::string &name,
                                 const Json &value) {
  std::optional<Shape> shape = integersAt(value, "shape"),
                       offsets = integersAt(value, "data_offsets");
  if (!shape || !offsets || offsets->size() != 2 || !value.contains("dtype") ||
      !value["dtype"].is_string())
    return damaged(path, "\"", name, "\" needs a dtype, a shape and two data_offsets");
  auto dtype = value["dtype"].get<std::string>();
  const auto *known = std::ranges::find_if(kTypes, [&](auto type) { return type.first == dtype; });
  bool isPacked = dtype == kPackedType;
  if (known == std::end(kTypes) && !isPacked)
    return damaged(path, "\"", name, "\" has the unsupported dtype ", dtype);
  Entry entry{name,
              {isPacked ? DType::F4E2M1FN : known->second, *shape},
              offsets->front(),
              offsets->back(),
              isPacked};
  int64_t bytes = byteSize(entry.type.dtype);
  bool isSane = entry.begin >= 0 && entry.end >= entry.begin;
  for (int64_t size : *shape)
    isSane &= size >= 0 && !__builtin_mul_overflow(bytes, size, &bytes);
  isSane &= !isPacked || bytes % 2 == 0;
  if (!isSane || (isPacked ? bytes / 2 : bytes) != entry.end - entry.begin)
    return damaged(path, "\"", name, "\" is ",
                   shape->empty() ? "scalar" : absl::StrJoin(*shape, "x"), " of ", dtype,
                   ", which does not match its offsets, ", entry.begin, " and ", entry.end);
  if (auto own = value.find(kOwnTypeKey); own != value.end()) {
    std::optional<DType> type =
        own->is_string() ? parseDType(own->get<std::string>()) : std::nullopt;
    if (type == DType::Complex128 && !shape->empty())
      shape->pop_back();
    if (!type || storedType({*type, *shape}) != entry.type)
      return damaged(path, "\"", name, "\" is stored as ", entry.type.toString(),
                     ", which cannot hold its ", kOwnTypeKey, ", ", own->dump());
    entry.type = {*type, *shape};
  }
  return entry;
}

/// The memory is a shared mapping, which keeps its contents when releaseMappedPages() is called.
absl::StatusOr<Array> unpack(const Entry &entry, std::string_view packed) {
  size_t size = 2 * packed.size();
  void *data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED)
    return absl::ResourceExhaustedError(absl::StrCat("no memory to unpack \"", entry.name, "\""));
  for (auto *next = static_cast<uint8_t *>(data); uint8_t pair : packed) {
    *next++ = pair & 15;
    *next++ = pair >> 4;
  }
  return Array::share(entry.type,
                      std::shared_ptr<void>(data, [size](void *own) { munmap(own, size); }));
}

/// Takes the header off the front of `bytes`.
absl::StatusOr<Json> parseHeader(const std::string &path, std::string_view &bytes) {
  if (bytes.size() < kLengthBytes)
    return damaged(path, "it has only ", bytes.size(), " bytes");
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > std::min(bytes.size() - kLengthBytes, kMaxHeaderBytes))
    return damaged(path, "its header claims ", length, " bytes, but the file has ", bytes.size(),
                   " and the limit is ", kMaxHeaderBytes);
  std::string_view text = bytes.substr(kLengthBytes, length);
  bytes.remove_prefix(kLengthBytes + length);
  return parseObject(path, "its header", text);
}

absl::Status addFile(const std::string &path, Safetensors &all) {
  PLAIT_ASSIGN_OR_RETURN(Mapping file, mapFile(path));
  std::string_view data = file.bytes;
  absl::StatusOr<Json> header = parseHeader(path, data);
  if (!header.ok())
    return blameKindOfFile(path, header.status());
  std::vector<Entry> entries;
  for (const auto &[name, value] : header->items()) {
    if (name != kMetadataKey) {
      PLAIT_ASSIGN_OR_RETURN(entries.emplace_back(), parseEntry(path, name, value));
    } else if (value.is_object()) {
      for (const auto &[key, field] : value.items())
        all.metadata[key] = field.is_string() ? field.get<std::string>() : field.dump();
    }
  }
  std::ranges::sort(entries, {}, [](const Entry &e) { return std::tie(e.begin, e.end, e.name); });
  int64_t covered = 0;
  for (const Entry &entry : entries)
    if (entry.begin != std::exchange(covered, entry.end))
      return damaged(path, "the data of \"", entry.name, "\" overlap others, or follow a gap");
  if (covered != std::ssize(data))
    return damaged(path, "its tensors take ", covered, " bytes, but ", data.size(),
                   " follow the header");
  for (const Entry &entry : entries) {
    std::string_view bytes = data.substr(entry.begin, entry.end - entry.begin);
    if (entry.type.dtype == DType::Bool &&
        std::ranges::any_of(bytes, [](uint8_t b) { return b > 1; }))
      return damaged(path, "\"", entry.name, "\" has a boolean that is neither 0 nor 1");
    PLAIT_ASSIGN_OR_RETURN(Array array,
                           entry.isPacked && !bytes.empty()
                               ? unpack(entry, bytes)
                               : Array::share(entry.type, {file.memory, bytes.data()}));
    all.tensors.emplace_back(entry.name, std::move(array));
  }
  return absl::OkStatus();
}

absl::Status addIndexed(const std::string &path, Safetensors &all) {
  PLAIT_ASSIGN_OR_RETURN(Mapping file, mapFile(path));
  absl::StatusOr<Json> index = parseObject(path, "the index", file.bytes);
  if (!index.ok())
    return blameKindOfFile(path, index.status());
  const Json &places = (*index)["weight_map"];
  if (!places.is_object() || !std::ranges::all_of(places, &Json::is_string))
    return damaged(path, "an index needs a weight_map from the names of tensors to those of files");
  std::set<std::string> files, found;
  for (const Json &place : places)
    files.insert(place.get<std::string>());
  for (const std::string &name : files) {
    if (name.find('/') != std::string::npos)
      return damaged(path, "the index lists ", name, ", which does not lie beside it");
    PLAIT_RETURN_IF_ERROR(addFile(std::filesystem::path(path).replace_filename(name), all));
  }
  for (const auto &[name, array] : all.tensors)
    if (!found.insert(name).second)
      return damaged(path, "two files of the index hold \"", name, "\"");
  for (const auto &[name, place] : places.items())
    if (!found.contains(name))
      return damaged(path, "no file of the index holds \"", name, "\"");
  return absl::OkStatus();
}

} // namespace

void releaseMappedPages(const Array &tensor) {
  std::span<const std::byte> bytes = tensor.values<std::byte>();
  size_t before = reinterpret_cast<uintptr_t>(bytes.data()) % getpagesize();
  if (!bytes.empty())
    madvise(const_cast<std::byte *>(bytes.data()) - before, before + bytes.size(), MADV_DONTNEED);
}

absl::StatusOr<Safetensors> mapSafetensors(const std::string &path) {
  Safetensors all;
  PLAIT_RETURN_IF_ERROR(path.ends_with(".json") ? addIndexed(path, all) : addFile(path, all));
  return all;
}

absl::StatusOr<std::string>
encodeSafetensorsHeader(std::span<const std::pair<std::string, ArrayType>> tensors,
                        const Safetensors::Metadata &metadata) {
  Json header = Json::object();
  if (!metadata.empty())
    header[kMetadataKey] = metadata;
  int64_t offset = 0;
  for (const auto &[name, type] : tensors) {
    if (name == kMetadataKey)
      return invalid("safetensors cannot hold a tensor named \"", name, "\"");
    ArrayType stored = storedType(type);
    int64_t begin = std::exchange(offset, offset + type.byteSize());
    header[name] = {{"dtype", *nameOf(stored.dtype)},
                    {"shape", stored.shape},
                    {"data_offsets", {begin, offset}}};
    if (stored.dtype != type.dtype)
      header[name][kOwnTypeKey] = toString(type.dtype);
  }
  std::string text(kLengthBytes, 0);
  try {
    text += header.dump();
  } catch (const Json::type_error &) {
    return invalid("safetensors: a name or the metadata is not UTF-8");
  }
  text.append(-text.size() % kLengthBytes, ' ');
  uint64_t length = text.size() - kLengthBytes;
  std::memcpy(text.data(), &length, kLengthBytes);
  return text;
}

} // namespace plait::runtime
