// plait-compile: compiles a program ahead of time. docs/plait-compile.md has its contract.
#include "plait/ahead_of_time.h"
#include "plait/dynamic_shapes.h"
#include "runtime/errors.h"
#include "runtime/files/atomic_file.h"
#include "runtime/files/extension.h"
#include "runtime/status_macros.h"
#include "tools/command_line.h"

#include <absl/strings/ascii.h>

#include <filesystem>
#include <iostream>

namespace plait::tool {
namespace {

constexpr const char *kTool = "plait-compile";
constexpr const char *kSummary =
    "Compiles a StableHLO or plait program to an artifact and a C header, as in\n"
    "`plait-compile model.mlir -o model.so`. The artifact runs without LLVM.";

std::string identifierFrom(std::string text) {
  std::ranges::replace_if(text, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return text.empty() || absl::ascii_isdigit(text[0]) ? "model_" + text : text;
}

absl::Status runTool(int argc, char **argv) {
  using Value = const std::string &;
  ArtifactOptions options{.name = ""};
  std::filesystem::path output, header;
  std::vector<std::string> sizes;
  std::vector<Flag> flags{
      {"output", "=FILE", "the artifact; also as -o FILE", [&](Value path) { output = path; }, 'o'},
      {"header", "=FILE", "the header (default: the artifact's name with .h)",
       [&](Value path) { header = path; }},
      {"name", "=NAME", "starts the names in the header (default: the artifact's name)",
       [&](Value name) { options.name = name; }},
      {"cpu", "=NAME", "host (the default), avx2, avx512, neon or portable",
       [&](Value name) { options.cpu = name; }},
      dynamicFlag(sizes)};
  auto file = readCommandLine(argc, argv, kTool, kSummary, flags, options.compile);
  if (!file.ok() || !*file)
    return within(kTool, file.status());
  if (output.empty())
    return invalid(kTool, ": name the artifact, as in -o model.so");
  if (header.empty())
    (header = output).replace_extension(".h");
  auto isSame = [](const std::filesystem::path &a, const std::filesystem::path &b) {
    return weakly_canonical(absolute(a)) == weakly_canonical(absolute(b));
  };
  if (isSame(output, header) || isSame(output, **file) || isSame(header, **file))
    return invalid(kTool, ": the program, the artifact and the header must be three files");
  PLAIT_RETURN_IF_ERROR(runtime::chooseExtension(output, {".so"}).status());
  PLAIT_RETURN_IF_ERROR(runtime::chooseExtension(header, {".h", ".hh", ".hpp"}).status());
  if (options.name.empty())
    options.name = identifierFrom(output.stem());

  PLAIT_ASSIGN_OR_RETURN(Module module, Module::parseFile(**file));
  if (!sizes.empty()) {
    PLAIT_ASSIGN_OR_RETURN(module, withSizes(module, sizes, options.compile.function));
  }
  PLAIT_ASSIGN_OR_RETURN(ArtifactFiles files, compileAheadOfTime(module, options));
  if (!files.warnings.empty())
    std::cerr << files.warnings << "\n";
  PLAIT_RETURN_IF_ERROR(runtime::writeFileAtomically(output, files.artifact));
  return runtime::writeFileAtomically(header, files.header);
}

} // namespace
} // namespace plait::tool

int main(int argc, char **argv) {
  return plait::tool::runMain(plait::tool::kTool, [&] { return plait::tool::runTool(argc, argv); });
}
