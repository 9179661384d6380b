#include "plait/array_files.h"

#include "runtime/errors.h"
#include "runtime/files/atomic_file.h"
#include "runtime/files/extension.h"
#include "runtime/files/mapping.h"
#include "runtime/files/npy.h"
#include "runtime/files/other_kinds.h"
#include "runtime/files/safetensors.h"
#include "runtime/status_macros.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <zip.h>

#include <algorithm>

namespace plait {

using namespace runtime;

namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

absl::Status unreadable(zip_error_t *error) {
  return invalid("cannot unpack: ", zip_error_strerror(error));
}

struct Entry {
  int64_t number; ///< N for arr_N, and -1 for any other name.
  zip_uint64_t index;
  std::string name; ///< For messages.
  std::string key;  ///< As NumPy was given it, or empty for arr_N.
};

absl::StatusOr<std::vector<Entry>> listArrays(zip_t *archive) {
  std::vector<Entry> entries;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    const char *path = zip_get_name(archive, index, 0);
    if (!path)
      return unreadable(zip_get_error(archive));
    absl::string_view name = path;
    name.remove_prefix(name.rfind('/') + 1);
    if (name.empty() || name.front() == '.')
      continue; // A folder, or what an archiver adds.
    Entry entry{-1, zip_uint64_t(index), absl::Utf8SafeCEscape(name)};
    absl::ConsumeSuffix(&name, ".npy");
    if (!absl::ConsumePrefix(&name, "arr_") || !absl::SimpleAtoi(name, &entry.number))
      entry.number = -1;
    if (entry.number < 0)
      entry.key = std::string(absl::StripSuffix(path, ".npy"));
    entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, {},
                    [](const Entry &entry) { return std::pair(entry.number, entry.index); });
  for (int64_t i = 0; i < std::ssize(entries) && entries.back().number >= 0; ++i)
    if (entries[i].number != i)
      return invalid("found ", entries[i].name, " where arr_", i,
                     ".npy should be; save the arrays all by position, or all by name");
  return entries;
}

absl::StatusOr<Array> readEntry(zip_t *archive, const Entry &entry, std::optional<DType> expected) {
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0),
                                                          zip_fclose);
  if (!file)
    return unreadable(zip_get_error(archive));
  auto read = [&](std::span<std::byte> buffer) -> absl::StatusOr<size_t> {
    constexpr size_t kMostAtOnce = 1 << 30; // zlib counts in 32 bits.
    size_t done = 0;
    for (zip_int64_t count = 1; count > 0 && done < buffer.size(); done += count) {
      count = zip_fread(file.get(), &buffer[done], std::min(buffer.size() - done, kMostAtOnce));
      if (count < 0)
        return unreadable(zip_file_get_error(file.get()));
    }
    return done;
  };
  return readNpy(read, expected);
}

absl::StatusOr<std::vector<NamedArray>> readNpz(const std::string &path, ExpectedType expected) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (code == ZIP_ER_OPNOTSUPP)
    return invalid("a .npz file cannot be read from a pipe");
  if (!archive)
    return invalid("this is not a whole .npz file: it is truncated or damaged");
  PLAIT_ASSIGN_OR_RETURN(std::vector<Entry> entries, listArrays(archive.get()));
  std::vector<NamedArray> arrays;
  for (const Entry &entry : entries) {
    auto array = readEntry(archive.get(), entry, expected(entry.key, arrays.size()));
    PLAIT_RETURN_IF_ERROR(within(entry.name, array.status()));
    arrays.push_back({entry.key, *std::move(array)});
  }
  return arrays;
}

absl::StatusOr<std::vector<NamedArray>> readEither(const std::string &path, ExpectedType expected) {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file)
    return absl::ErrnoToStatus(errno, "cannot open");
  // A zip archive starts with "PK". Only one byte can be looked at and put back.
  if (std::ungetc(std::fgetc(file.get()), file.get()) == 'P')
    return readNpz(path, expected);
  auto read = [&](std::span<std::byte> buffer) -> absl::StatusOr<size_t> {
    size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()))
      return absl::ErrnoToStatus(errno, "cannot read");
    return count;
  };
  PLAIT_ASSIGN_OR_RETURN(Array array, readNpy(read, expected("", 0)));
  return std::vector{NamedArray{"", array}};
}

/// The bytes of an entry, where they lie in the archive, or nothing if they are compressed.
std::string_view findStored(zip_t *archive, zip_source_t *source, const Entry &entry,
                            std::string_view whole) {
  zip_stat_t facts;
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0),
                                                          zip_fclose);
  // libzip tells no offsets, but reading an entry's first byte leaves the source just after it.
  char first = 0;
  if (!file || zip_stat_index(archive, entry.index, 0, &facts) != 0 ||
      facts.comp_method != ZIP_CM_STORE || zip_fread(file.get(), &first, 1) != 1)
    return {};
  zip_int64_t next = zip_source_tell(source);
  return next > 0 ? whole.substr(next - 1, facts.size) : std::string_view();
}

absl::StatusOr<std::vector<NamedArray>> mapEither(const std::string &path, ExpectedType expected) {
  Mapping file = mapFile(path).value_or(Mapping());
  if (!file.bytes.starts_with("PK")) {
    std::optional<Array> array = viewNpy(file.bytes, file.memory, expected("", 0));
    return array ? std::vector{NamedArray{"", *array}} : readEither(path, expected);
  }
  zip_source_t *source = zip_source_buffer_create(file.bytes.data(), file.bytes.size(), 0, nullptr);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    return readEither(path, expected);
  }
  PLAIT_ASSIGN_OR_RETURN(std::vector<Entry> entries, listArrays(archive.get()));
  std::vector<NamedArray> arrays;
  for (const Entry &entry : entries) {
    std::optional<DType> type = expected(entry.key, arrays.size());
    std::optional<Array> view =
        viewNpy(findStored(archive.get(), source, entry, file.bytes), file.memory, type);
    absl::StatusOr<Array> array = view ? *view : readEntry(archive.get(), entry, type);
    PLAIT_RETURN_IF_ERROR(within(entry.name, array.status()));
    arrays.push_back({entry.key, *std::move(array)});
  }
  return arrays;
}

absl::StatusOr<std::vector<NamedArray>> readSafetensors(const std::string &path, Reading reading) {
  PLAIT_ASSIGN_OR_RETURN(Safetensors file, mapSafetensors(path));
  std::vector<NamedArray> arrays;
  for (const auto &[name, mapped] : file.tensors) {
    PLAIT_ASSIGN_OR_RETURN(Array array, reading == Reading::OnDemand
                                            ? mapped
                                            : Array::copyOf({mapped.type(), mapped.data()}));
    arrays.push_back({name, array});
  }
  return arrays;
}

absl::Status writeNpy(std::FILE *file, const Array &array) {
  std::string preamble = npyPreamble(array.type());
  std::fwrite(preamble.data(), 1, preamble.size(), file);
  std::fwrite(array.data(), 1, array.type().byteSize(), file);
  return absl::OkStatus();
}

/// `preamble` and `array` must outlive the archive.
bool addEntry(zip_t *archive, size_t number, std::string &preamble, const Array &array) {
  preamble = npyPreamble(array.type());
  zip_buffer_fragment_t fragments[] = {
      {reinterpret_cast<zip_uint8_t *>(preamble.data()), preamble.size()},
      {reinterpret_cast<zip_uint8_t *>(const_cast<std::byte *>(array.data())),
       zip_uint64_t(array.type().byteSize())}};
  zip_source_t *source = zip_source_buffer_fragment(archive, fragments, 2, 0);
  if (zip_file_add(archive, absl::StrCat("arr_", number, ".npy").c_str(), source, 0) < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, number, ZIP_CM_STORE, 0) == 0;
}

absl::Status writeNpz(std::FILE *file, std::span<const Array> arrays) {
  if (arrays.empty()) { // libzip writes nothing at all for an empty archive.
    constexpr char kEndOfDirectory[22] = "PK\5\6";
    std::fwrite(kEndOfDirectory, 1, sizeof kEndOfDirectory, file);
    return absl::OkStatus();
  }
  // The archive is put together in memory, since libzip cannot write to a stream.
  std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  Archive archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive)
    return absl::ResourceExhaustedError("cannot pack: out of memory");
  zip_source_keep(memory.get());
  std::vector<std::string> preambles(arrays.size());
  bool added = true;
  for (size_t i = 0; added && i < arrays.size(); ++i)
    added = addEntry(archive.get(), i, preambles[i], arrays[i]);
  if (!added || zip_close(archive.get()) != 0)
    return absl::InternalError(absl::StrCat("cannot pack: ", zip_strerror(archive.get())));
  std::ignore = archive.release(); // Closing has freed it.

  std::vector<char> chunk(1 << 20);
  zip_int64_t count = zip_source_open(memory.get());
  while (count >= 0 && (count = zip_source_read(memory.get(), chunk.data(), chunk.size())) > 0)
    std::fwrite(chunk.data(), 1, count, file);
  return count == 0 ? absl::OkStatus() : absl::InternalError("cannot read the packed arrays");
}

absl::StatusOr<bool> isNpyName(const std::string &path, size_t count) {
  PLAIT_ASSIGN_OR_RETURN(std::string_view extension, chooseExtension(path, {".npz", ".npy"}));
  if (extension == ".npy" && count != 1)
    return invalid(path, ": a .npy file holds one array, not ", count, "; name it .npz");
  return extension == ".npy";
}

} // namespace

absl::StatusOr<std::vector<NamedArray>> readNamedArrays(const std::string &path,
                                                        ExpectedType expected, Reading reading) {
  if (path.ends_with(".safetensors") || path.ends_with(".safetensors.index.json"))
    return readSafetensors(path, reading);
  absl::StatusOr<std::vector<NamedArray>> arrays =
      (reading == Reading::OnDemand ? mapEither : readEither)(path, expected);
  return arrays.ok() ? arrays : blameKindOfFile(path, within(path, arrays.status()));
}

absl::StatusOr<std::vector<Array>> readArrayFile(const std::string &path,
                                                 std::span<const ArrayType> expected) {
  auto byPosition = [&](const std::string &, size_t index) {
    return index < expected.size() ? std::optional(expected[index].dtype) : std::nullopt;
  };
  PLAIT_ASSIGN_OR_RETURN(std::vector<NamedArray> named, readNamedArrays(path, byPosition));
  if (named.size() > 1 && !named[0].name.empty())
    return invalid(path, ": its arrays have names, and no order; read it with readNamedArrays");
  std::vector<Array> arrays;
  for (NamedArray &entry : named)
    arrays.push_back(std::move(entry.array));
  return arrays;
}

absl::Status checkArrayFileName(const std::string &path, size_t count) {
  return isNpyName(path, count).status();
}

absl::Status writeArrayFile(const std::string &path, std::span<const Array> arrays) {
  PLAIT_ASSIGN_OR_RETURN(bool isNpy, isNpyName(path, arrays.size()));
  PLAIT_ASSIGN_OR_RETURN(runtime::AtomicFile file, runtime::AtomicFile::begin(path));
  PLAIT_RETURN_IF_ERROR(within(path, isNpy ? writeNpy(file.stream(), arrays.front())
                                           : writeNpz(file.stream(), arrays)));
  return file.commit();
}

} // namespace plait
