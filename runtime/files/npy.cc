#include "runtime/files/npy.h"

#include "plait/elements.h"
#include "runtime/errors.h"
#include "runtime/memory/box_copy.h"
#include "runtime/status_macros.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace plait::runtime {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kSignature = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 1 << 20;

/// NumPy's names for types, without the byte order. The last two are what ml_dtypes writes.
constexpr std::pair<std::string_view, DType> kCodes[] = {
    {"b1", DType::Bool},      {"i1", DType::I8},          {"i2", DType::I16},
    {"i4", DType::I32},       {"i8", DType::I64},         {"u1", DType::U8},
    {"u2", DType::U16},       {"u4", DType::U32},         {"u8", DType::U64},
    {"f2", DType::F16},       {"f4", DType::F32},         {"f8", DType::F64},
    {"c8", DType::Complex64}, {"c16", DType::Complex128}, {"V2", DType::BF16},
    {"f1", DType::F8E5M2}};
constexpr std::string_view kRawByte = "V1";

/// NumPy itself cannot load "f1", so it is never written.
std::string_view codeOf(DType type) {
  const auto *found = std::ranges::find(kCodes, type, &std::pair<std::string_view, DType>::second);
  return found == std::end(kCodes) || type == DType::F8E5M2 ? kRawByte : found->first;
}

struct Header {
  std::optional<std::string> descr;
  std::optional<bool> fortranOrder;
  std::optional<Shape> shape;
};

/// Parses text such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  absl::StatusOr<Header> parse() {
    if (!take("{") || !takeList("}", [&] { return takeEntry(); }) || !header.descr ||
        !header.fortranOrder || !header.shape) {
      if (isStructured)
        return invalid("arrays of structures are not supported");
      return invalid("the header is damaged before \"",
                     absl::CEscape(std::string(rest.substr(0, 20))), "\"");
    }
    return header;
  }

private:
  bool take(std::string_view token) {
    while (!rest.empty() && absl::ascii_isspace(rest.front()))
      rest.remove_prefix(1);
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  bool takeList(std::string_view closer, absl::FunctionRef<bool()> takeItem) {
    while (!take(closer)) {
      if (!takeItem())
        return false;
      if (!take(","))
        return take(closer);
    }
    return true;
  }

  std::optional<std::string> takeString() {
    size_t end = take("'") ? rest.find('\'') : take("\"") ? rest.find('"') : std::string::npos;
    if (end == std::string::npos)
      return std::nullopt;
    std::string text(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    return text;
  }

  bool takeSize() {
    int64_t size = 0;
    auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
    if (error != std::errc() || size < 0)
      return false;
    rest.remove_prefix(end - rest.data());
    take("L"); // Python 2's long integers.
    header.shape->push_back(size);
    return true;
  }

  bool takeEntry() {
    std::optional<std::string> key = takeString();
    if (!take(":"))
      return false;
    if (key == "descr") {
      isStructured = take("[");
      return !isStructured && (header.descr = takeString());
    }
    if (key == "fortran_order") {
      header.fortranOrder = take("True");
      return *header.fortranOrder || take("False");
    }
    header.shape.emplace();
    return key == "shape" && take("(") && takeList(")", [&] { return takeSize(); });
  }

  std::string_view rest;
  Header header;
  bool isStructured = false;
};

absl::Status readAll(ByteReader read, std::span<std::byte> buffer, const char *what) {
  PLAIT_ASSIGN_OR_RETURN(size_t count, read(buffer));
  if (count < buffer.size())
    return invalid("the file is truncated: it has ", count, " of the ", buffer.size(), " bytes of ",
                   what);
  return absl::OkStatus();
}

absl::StatusOr<Header> readHeader(ByteReader read) {
  char start[kSignature.size() + 2] = {};
  PLAIT_ASSIGN_OR_RETURN(size_t count, read(std::as_writable_bytes(std::span(start))));
  if (count < sizeof start || std::string_view(start, kSignature.size()) != kSignature)
    return invalid(count == 0 ? "the file is empty" : "this is not a NumPy file",
                   "; write one with numpy.save or numpy.savez");
  int version = start[kSignature.size()];
  if (version < 1 || version > 3)
    return invalid("version ", version, " of the .npy format is not supported");
  uint32_t length = 0;
  PLAIT_RETURN_IF_ERROR(readAll(
      read, {reinterpret_cast<std::byte *>(&length), version == 1 ? 2u : 4u}, "a header's length"));
  if (length > kMaxHeaderBytes)
    return invalid("the header has ", length, " bytes, but the limit is ", kMaxHeaderBytes);
  std::string text(length, 0);
  PLAIT_RETURN_IF_ERROR(readAll(read, std::as_writable_bytes(std::span(text)), "its header"));
  return HeaderParser(text).parse();
}

absl::StatusOr<DType> typeOf(const std::string &descr, std::optional<DType> expected) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  for (auto [known, type] : kCodes)
    if (code == known)
      return type;
  if (code == kRawByte && expected && codeOf(*expected) == kRawByte)
    return *expected;
  if (code == kRawByte)
    return invalid("the elements are raw bytes, as of an 8-bit float or a 4-bit type, but ",
                   expected ? std::string(toString(*expected)) : "no such array", " is expected");
  return invalid("the element type '", absl::CEscape(descr), "' is not a supported number type");
}

/// Brings stored elements into Plait's form: the host's byte order, and 0 or 1 for a Bool.
void normalize(std::span<std::byte> bytes, DType type, bool bigEndian) {
  if (int64_t size = byteSize(partType(type)); bigEndian && size > 1)
    for (auto part = bytes.begin(); part != bytes.end(); part += size)
      std::reverse(part, part + size);
  if (type == DType::Bool)
    for (std::byte &value : bytes)
      value = std::byte{value != std::byte{0}};
}

} // namespace

absl::StatusOr<Array> readNpy(ByteReader read, std::optional<DType> expected) {
  PLAIT_ASSIGN_OR_RETURN(Header header, readHeader(read));
  PLAIT_ASSIGN_OR_RETURN(DType dtype, typeOf(*header.descr, expected));
  ArrayType type{dtype, *header.shape};
  auto fill = [&](std::span<std::byte> bytes) -> absl::Status {
    PLAIT_RETURN_IF_ERROR(readAll(read, bytes, "its elements"));
    normalize(bytes, dtype, header.descr->starts_with('>'));
    // Reading past the end is also what makes a zip entry's checksum be verified.
    std::byte extra{};
    PLAIT_ASSIGN_OR_RETURN(size_t count, read({&extra, 1}));
    return count ? invalid("more data follows the array of type ", type.toString())
                 : absl::OkStatus();
  };
  PLAIT_ASSIGN_OR_RETURN(Array stored, Array::create(type, fill));
  if (!*header.fortranOrder)
    return stored;
  Strides strides = rowMajorStrides({dtype, {type.shape.rbegin(), type.shape.rend()}});
  return Array::copyOf({type, stored.data(), {strides.rbegin(), strides.rend()}});
}

std::optional<Array> viewNpy(std::string_view bytes, const std::shared_ptr<const void> &owner,
                             std::optional<DType> expected) {
  absl::StatusOr<Header> header = readHeader([&](std::span<std::byte> buffer) {
    size_t count = bytes.copy(reinterpret_cast<char *>(buffer.data()), buffer.size());
    bytes.remove_prefix(count);
    return count;
  });
  absl::StatusOr<DType> dtype = header.ok() ? typeOf(*header->descr, expected) : header.status();
  if (!dtype.ok() || *dtype == DType::Bool || *header->fortranOrder ||
      header->descr->starts_with('>'))
    return std::nullopt;
  absl::StatusOr<Array> array = Array::share({*dtype, *header->shape}, {owner, bytes.data()});
  return array.ok() && array->type().byteSize() == std::ssize(bytes) ? std::optional(*array)
                                                                     : std::nullopt;
}

std::string npyPreamble(const ArrayType &type) {
  constexpr size_t kAlignment = 64, kFixedBytes = kSignature.size() + 4;
  std::string header =
      absl::StrCat("{'descr': '", byteSize(type.dtype) == 1 ? "|" : "<",
                   std::string(codeOf(type.dtype)), "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(type.shape, ", "), type.shape.size() == 1 ? "," : "", "), }");
  header.append(-(kFixedBytes + header.size() + 1) % kAlignment, ' ').push_back('\n');
  return std::string(kSignature) +
         std::string{1, 0, char(header.size()), char(header.size() >> 8)} + header;
}

} // namespace plait::runtime
