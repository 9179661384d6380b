#include "tools/plait_run/flags.h"

#include "runtime/errors.h"
#include "runtime/files/extension.h"
#include "runtime/status_macros.h"
#include "tools/command_line.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

namespace plait::tool {
namespace {

using Value = const std::string &;

/// A comma separates paths, unless it is part of an existing file's name.
void addInputs(Flags &flags, Value value) {
  if (access(value.c_str(), F_OK) == 0)
    return flags.inputs.push_back(value);
  for (absl::string_view path : absl::StrSplit(value, ',', absl::SkipEmpty()))
    flags.inputs.emplace_back(path);
}

std::vector<Flag> listFlags(Flags &f) {
  return {
      {"inputs", "=FILE,...", "the whole arguments, in .npz, .npy or .safetensors files",
       [&](Value paths) { addInputs(f, paths); }},
      {"random-inputs", "", "make up the arguments", [&](Value) { f.randomInputs = true; }},
      {"outputs", "=FILE", "write the whole results to a .npz or .npy file, and print no summary",
       [&](Value path) { f.outputs = path; }},
      dynamicFlag(f.sizes),
      {"no-cache", "", "compile from nothing", [&](Value) { f.compile.useCache = false; }},
      {"profile", "[=FILE]", "print each kernel's time, and write a Chrome trace to FILE",
       [&](Value path) {
         f.profile = f.compile.profileLoops = true;
         f.trace = path;
       }},
      {"explain", "[=F.html]", "show each sharding and collective; without inputs, do not run",
       [&](Value path) { f.explain = path; }},
      {"verify", "", "also run unsharded in the interpreter, and name the first op that differs",
       [&](Value) { f.verify = true; }},
      {"benchmark", "", "time at least 3 runs, for at least a second",
       [&](Value) { f.benchmark = true; }},
      {"json", "", "print one JSON object of figures, and nothing else",
       [&](Value) { f.json = true; }}};
}

} // namespace

absl::StatusOr<std::optional<Flags>> parseFlags(int argc, char **argv) {
  constexpr const char *kSummary =
      "Compiles a StableHLO or plait program, and runs it on the mesh that it declares.";
  Flags flags;
  PLAIT_ASSIGN_OR_RETURN(
      std::optional<std::string> file,
      readCommandLine(argc, argv, "plait-run", kSummary, listFlags(flags), flags.compile));
  if (!file)
    return std::nullopt;
  if (flags.randomInputs && !flags.inputs.empty())
    return invalid("give either --inputs or --random-inputs, not both");
  if (flags.explain && !flags.explain->empty() && !flags.explain->ends_with(".html"))
    return invalid("--explain writes a page, so the name ", *flags.explain, " must end in .html");
  PLAIT_RETURN_IF_ERROR(runtime::chooseExtension(flags.outputs, {".npz", ".npy"}).status());
  PLAIT_RETURN_IF_ERROR(runtime::chooseExtension(flags.trace, {".json"}).status());
  flags.file = *file;
  return flags;
}

} // namespace plait::tool
