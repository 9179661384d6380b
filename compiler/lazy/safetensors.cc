// A file is the length of a JSON header, as 8 little-endian bytes, the header, and then the data.
// The header gives each tensor's dtype, shape and data_offsets, which cover the data exactly.
#include "plait/safetensors.h"

#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/primitives.h"
#include "compiler/lazy/shared_file.h"
#include "runtime/files/atomic_file.h"
#include "runtime/files/extension.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace plait {

using namespace lazy;
namespace json = llvm::json;

namespace {

constexpr uint64_t kLengthBytes = 8, kMaxHeaderBytes = 100'000'000;
constexpr int kMaxNesting = 16;
constexpr llvm::StringLiteral kMetadataKey = "__metadata__";

constexpr std::pair<llvm::StringLiteral, DType> kTypes[] = {
    {"BOOL", DType::Bool},        {"I8", DType::I8},          {"I16", DType::I16},
    {"I32", DType::I32},          {"I64", DType::I64},        {"U8", DType::U8},
    {"U16", DType::U16},          {"U32", DType::U32},        {"U64", DType::U64},
    {"F8_E4M3", DType::F8E4M3FN}, {"F8_E5M2", DType::F8E5M2}, {"F8_E8M0", DType::F8E8M0FNU},
    {"BF16", DType::BF16},        {"F16", DType::F16},        {"F32", DType::F32},
    {"F64", DType::F64}};

struct Entry {
  std::string name;
  ArrayType type;
  int64_t begin = 0, end = 0;
};

template <typename... Pieces>
[[noreturn]] void damaged(const std::string &path, const Pieces &...pieces) {
  raise(absl::StatusCode::kDataLoss,
        absl::StrCat(path, " is no valid safetensors file: ", pieces...));
}

/// LLVM's parser recurses, so the depth must be known first.
bool nestsTooDeeply(llvm::StringRef text) {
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

Entry parseEntry(const std::string &path, const std::string &name, const json::Value &value) {
  Entry entry{name};
  std::string dtype;
  std::vector<int64_t> offsets;
  json::Path::Root root;
  json::ObjectMapper fields(value, root);
  if (!fields || !fields.map("dtype", dtype) || !fields.map("shape", entry.type.shape) ||
      !fields.map("data_offsets", offsets) || offsets.size() != 2)
    damaged(path, "\"", name, "\" needs a dtype, a shape and two data_offsets");
  const auto *known = llvm::find_if(kTypes, [&](auto type) { return type.first == dtype; });
  if (known == std::end(kTypes))
    damaged(path, "\"", name, "\" has the unsupported dtype ", dtype);
  entry.type.dtype = known->second;
  entry.begin = offsets[0];
  entry.end = offsets[1];
  int64_t bytes = byteSize(entry.type.dtype);
  bool isSane = entry.begin >= 0 && entry.end >= entry.begin;
  for (int64_t size : entry.type.shape)
    isSane &= size >= 0 && !__builtin_mul_overflow(bytes, size, &bytes);
  if (!isSane || bytes != entry.end - entry.begin)
    damaged(path, "\"", name, "\" is ", describe(entry.type.shape), " of ", dtype,
            ", which does not match its offsets, ", entry.begin, " and ", entry.end);
  return entry;
}

/// Takes the header off the front of `bytes`.
json::Object parseHeader(const std::string &path, llvm::StringRef &bytes) {
  if (bytes.size() < kLengthBytes)
    damaged(path, "it has only ", bytes.size(), " bytes");
  uint64_t length = llvm::support::endian::read64le(bytes.data());
  if (length > std::min(bytes.size() - kLengthBytes, kMaxHeaderBytes))
    damaged(path, "its header claims ", length, " bytes, but the file has ", bytes.size(),
            " and the limit is ", kMaxHeaderBytes);
  llvm::StringRef text = bytes.substr(kLengthBytes, length);
  bytes = bytes.drop_front(kLengthBytes + length);
  if (nestsTooDeeply(text))
    damaged(path, "its header nests more than ", kMaxNesting, " deep");
  llvm::Expected<json::Value> header = json::parse(text);
  if (!header || !header->getAsObject())
    damaged(path, "its header is no JSON object. ", llvm::toString(header.takeError()));
  return std::move(*header->getAsObject());
}

/// The format allows only strings. Any other value is kept as its JSON text.
SafetensorsMetadata metadataOf(const json::Object &header) {
  SafetensorsMetadata metadata;
  if (const json::Object *fields = header.getObject(kMetadataKey))
    for (const auto &[key, value] : *fields)
      metadata[key.str()] =
          value.getAsString() ? value.getAsString()->str() : llvm::formatv("{0}", value).str();
  return metadata;
}

/// The file is mapped, so a page is read only when it is needed.
std::unique_ptr<llvm::MemoryBuffer> mapFile(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    throwIfError(runtime::fileError(path, "read", file.getError().value()));
  return std::move(*file);
}

/// Empty unless there is a safetensors file to replace.
SafetensorsMetadata metadataToKeep(const std::string &path) {
  if (!llvm::sys::fs::is_regular_file(path))
    return {};
  try {
    std::unique_ptr<llvm::MemoryBuffer> file = mapFile(path);
    llvm::StringRef bytes = file->getBuffer();
    return metadataOf(parseHeader(path, bytes));
  } catch (const Error &) {
    return {};
  }
}

/// `bytes` is what follows the header.
std::vector<Entry> entriesOf(const std::string &path, const json::Object &header,
                             llvm::StringRef bytes) {
  std::vector<Entry> entries;
  for (const auto &[name, value] : header)
    if (llvm::StringRef(name) != kMetadataKey)
      entries.push_back(parseEntry(path, name.str(), value));
  std::ranges::sort(entries, {}, [](const Entry &e) { return std::tie(e.begin, e.end, e.name); });
  int64_t covered = 0;
  for (const Entry &entry : entries)
    if (entry.begin != std::exchange(covered, entry.end))
      damaged(path, "the data of \"", entry.name, "\" overlap others, or follow a gap");
  if (covered != static_cast<int64_t>(bytes.size()))
    damaged(path, "its tensors take ", covered, " bytes, but ", bytes.size(), " follow the header");
  return entries;
}

std::string makeHeader(llvm::ArrayRef<const NamedTensors::value_type *> tensors,
                       const SafetensorsMetadata &metadata) {
  json::Object header, fields;
  for (const auto &[key, value] : metadata) {
    if (!json::isUTF8(key) || !json::isUTF8(value))
      fail("safetensors: the metadata \"", key, "\" is not UTF-8");
    fields[key] = value;
  }
  if (!fields.empty())
    header[kMetadataKey] = std::move(fields);
  int64_t offset = 0;
  for (const auto &[name, tensor] : llvm::make_pointee_range(tensors)) {
    const auto *known = llvm::find_if(kTypes, [&](auto t) { return t.second == tensor.dtype(); });
    if (known == std::end(kTypes) || name == kMetadataKey || !json::isUTF8(name))
      fail("safetensors cannot hold a tensor named \"", name, "\" of ", describe(tensor.dtype()));
    int64_t begin = std::exchange(offset, offset + tensor.type().byteSize());
    header[name] = json::Object{{"dtype", known->first},
                                {"shape", json::Array(tensor.shape())},
                                {"data_offsets", {begin, offset}}};
  }
  std::string text =
      std::string(kLengthBytes, 0) + llvm::formatv("{0}", json::Value(std::move(header))).str();
  text.resize(llvm::alignTo(text.size(), kLengthBytes), ' ');
  llvm::support::endian::write64le(text.data(), text.size() - kLengthBytes);
  return text;
}

} // namespace

NamedTensors loadSafetensors(const std::string &path, const ShardingChooser &choose,
                             SafetensorsMetadata *metadata, CallSite) {
  std::unique_ptr<llvm::MemoryBuffer> file = mapFile(path);
  llvm::StringRef data = file->getBuffer();
  json::Object header = parseHeader(path, data);
  if (metadata)
    *metadata = metadataOf(header);
  NamedTensors tensors;
  for (const Entry &entry : entriesOf(path, header, data)) {
    llvm::StringRef bytes = data.slice(entry.begin, entry.end);
    if (entry.type.dtype == DType::Bool &&
        llvm::any_of(bytes.bytes(), [](uint8_t b) { return b > 1; }))
      damaged(path, "\"", entry.name, "\" has a boolean that is neither 0 nor 1");
    std::optional<Sharding> sharding = choose ? choose(entry.name, entry.type) : std::nullopt;
    if (sharding && sharding->dimensions().size() != entry.type.shape.size())
      fail("the sharding ", sharding->toString(), " does not fit \"", entry.name, "\", which is ",
           describe(entry.type.shape));
    Placement placement =
        sharding ? sharding->placement() : Placement::replicated(std::ssize(entry.type.shape), 1);
    runWaiting([&] {
      tensors[entry.name] = recordData(
          valueOrThrow(DeviceArray::fromHost(ArrayView{entry.type, bytes.data()}, placement)),
          sharding);
    });
  }
  return tensors;
}

void saveSafetensors(const std::string &path, const NamedTensors &tensors,
                     const std::optional<SafetensorsMetadata> &metadata, CallSite) {
  throwIfError(runtime::chooseExtension(path, {".safetensors"}).status());
  // With the widest elements first, every tensor is aligned.
  auto ordered = llvm::to_vector(llvm::make_pointer_range(tensors));
  std::ranges::sort(ordered, {}, [](auto *named) {
    return std::pair(-byteSize(named->second.dtype()), named->first);
  });
  std::string header = makeHeader(ordered, metadata ? *metadata : metadataToKeep(path));
  Tensors all;
  for (const auto *named : ordered)
    all.push_back(named->second);
  evaluate(all);
  std::vector<DeviceArray> arrays;
  for (const Tensor &tensor : all)
    arrays.push_back(tensor.toDevices());
  runWaiting([&] { writeFromAllRanks(path, header, arrays); });
}

} // namespace plait
