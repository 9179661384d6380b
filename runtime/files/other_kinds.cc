#include "runtime/files/other_kinds.h"

#include "runtime/errors.h"
#include "runtime/files/mapping.h"

#include <algorithm>

namespace plait::runtime {
namespace {

using namespace std::string_view_literals;

struct Kind {
  const char *name;
  /// What to do with it, in place of a program and in place of arrays.
  const char *asProgram, *asArrays;
};

constexpr Kind kLfsPointer{"a Git LFS pointer, and not the file that it stands for",
                           "Fetch that with `git lfs pull`", "Fetch that with `git lfs pull`"};
constexpr Kind kOnnx{
    "an ONNX model, which Plait does not read",
    "Export the PyTorch model that it came from with plait.torch.export, or the JAX function with "
    "jax.export",
    "Convert its initializers with onnx.numpy_helper.to_array, and save them with numpy.savez"};
constexpr Kind kExportedProgram{
    "a .pt2 archive from torch.export.save",
    "Load it with torch.export.load, and pass its module() to plait.torch.export",
    "Load it with torch.export.load, and save its state_dict with safetensors.torch.save_file"};
constexpr Kind kPickle{
    "a pickle, as torch.save writes, which only Python can load",
    "Load the model in PyTorch, and write it as MLIR with plait.torch.export",
    "Load it with torch.load, and save the tensors with safetensors.torch.save_file"};
constexpr Kind kGguf{"a GGUF model, which Plait does not read",
                     "Export the model that it came from with plait.torch.export",
                     "Use the model's .safetensors files instead"};
constexpr Kind kHdf5{
    "an HDF5 file, which Plait does not read",
    "If it is a Keras model, export that from Keras's JAX back end with jax.export",
    "Read it with h5py, and save the arrays with numpy.savez"};
constexpr Kind kHloText{"XLA's HLO text, which Plait does not read",
                        "Save the StableHLO instead, as jax.jit(f).lower(...).as_text() gives it",
                        "Name a .npy, .npz or .safetensors file here"};
constexpr Kind kCompressed{"a compressed file", "Unpack it first", "Unpack it first"};

/// The format starts with the length of a JSON object, which may look like any signature.
bool isSafetensors(std::string_view bytes) {
  return bytes.size() > 8 && bytes.substr(4, 5) == "\0\0\0\0{"sv;
}

/// A zip archive lists the names of its members at its end.
bool hasMember(std::string_view archive, std::string_view name) {
  constexpr size_t kDirectoryBytes = 16 << 20;
  return archive.substr(archive.size() - std::min(archive.size(), kDirectoryBytes)).find(name) !=
         std::string_view::npos;
}

/// A protocol buffer whose first field is a small version, and whose next is one of a model's.
bool isOnnx(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 0 && bytes[1] < 32 &&
         "\x12\x1a\x22\x28\x32\x3a\x42"sv.find(bytes[2]) != std::string_view::npos;
}

const Kind *recognize(std::string_view bytes) {
  constexpr std::pair<std::string_view, const Kind *> kSignatures[] = {
      {"version https://git-lfs", &kLfsPointer},
      {"\x80\x02", &kPickle},
      {"\x80\x03", &kPickle},
      {"\x80\x04", &kPickle},
      {"\x80\x05", &kPickle},
      {"GGUF", &kGguf},
      {"\x89HDF", &kHdf5},
      {"HloModule ", &kHloText},
      {"\x1f\x8b", &kCompressed},
      {"\x28\xb5\x2f\xfd", &kCompressed},
      {"\xfd\x37zXZ", &kCompressed}};
  if (isSafetensors(bytes))
    return nullptr;
  for (auto [signature, kind] : kSignatures)
    if (bytes.starts_with(signature))
      return kind;
  if (!bytes.starts_with("PK\3\4"))
    return isOnnx(bytes) ? &kOnnx : nullptr;
  if (hasMember(bytes, "archive_format") || hasMember(bytes, "serialized_exported_program"))
    return &kExportedProgram;
  return hasMember(bytes, "data.pkl") ? &kPickle : nullptr;
}

} // namespace

std::optional<std::string> describeNonProgram(std::string_view bytes) {
  if (const Kind *kind = recognize(bytes))
    return absl::StrCat("this is ", kind->name, ". ", kind->asProgram);
  bool isZip = bytes.starts_with("PK\3\4");
  if (isSafetensors(bytes) || bytes.starts_with("\x93NUMPY") || (isZip && hasMember(bytes, ".npy")))
    return "this file holds arrays, and no program. Pass it to plait-run with --inputs";
  if (isZip)
    return "this is a zip archive. Unpack it first";
  if (bytes.ends_with("PLAITAOT"))
    return "this is a compiled artifact, which an application loads with plait/program.h. Name the "
           "program that it was compiled from";
  return std::nullopt;
}

absl::Status blameKindOfFile(const std::string &path, const absl::Status &error) {
  Mapping file = mapFile(path).value_or(Mapping());
  const Kind *kind = recognize(file.bytes);
  return kind ? invalid(path, ": this is ", kind->name, ". ", kind->asArrays) : error;
}

} // namespace plait::runtime
