#include "tools/command_line.h"

#include "plait/environment.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"
#include "tools/version.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <getopt.h>

#include <iostream>

namespace plait::tool {
namespace {

using Value = const std::string &;

constexpr int kMaxThreads = 4096;

/// `fault` gets the first error in the value of a flag for planning.
void addCompileFlags(std::vector<Flag> &flags, CompileOptions &options, absl::Status &fault) {
  auto setThreads = [&](Value value) {
    if (!absl::SimpleAtoi(value, &options.threads) || options.threads < 1)
      options.threads = -1;
    options.threads = std::min(options.threads, kMaxThreads);
  };
  auto setAutotune = [&](Value value) {
    options.maxAutotune = true;
    options.progress = [](Value line) { std::cerr << line + "\n"; };
    if (!value.empty() && !absl::SimpleAtod(value, &options.autotuneSeconds))
      options.autotuneSeconds = -1;
  };
  flags.insert(flags.end(),
               {{"function", "=NAME", "the function to compile (default: main)",
                 [&](Value name) { options.function = name.substr(name.starts_with('@')); }},
                {"threads", "=N", "use at most N threads (default: the usable cores)", setThreads},
                {"max-autotune", "[=SECONDS]",
                 "time several tilings of each product (default: 60 s at most)", setAutotune},
                {"no-skip-masked", "", "compute even the scores that a mask hides",
                 [&](Value) { options.skipMasked = false; }},
                {"no-winograd", "", "compute every convolution as a plain sum",
                 [&](Value) { options.winograd = false; }},
                {"no-fold", "", "evaluate nothing at compile time but what shapes need",
                 [&](Value) { options.fold = false; }},
                {"strict", "", "fail where an op cannot be split and gathers its operand",
                 [&](Value) { options.strict = true; }}});
  auto addPlanningFlag = [&](const char *name, const char *value, const char *help) {
    flags.push_back({name, value, help, [&, name](Value text) {
                       fault.Update(
                           within(absl::StrCat("--", name), options.planning.set(name, text)));
                     }});
  };
  addPlanningFlag("auto-shard", "=x=4,y=8", "choose the shardings for a mesh with these axes");
  addPlanningFlag("memory-limit", "=BYTES", "plan at most this much for a device, as in 9GiB");
  addPlanningFlag("device-flops", "=N", "plan for devices of N flop/s (default: 2e12)");
  addPlanningFlag("links", "=x=B[:S],...",
                  "plan for B bytes/s and S seconds of latency along axis x");
}

/// Leaves `optind` at the arguments that are not flags.
absl::Status applyFlags(const std::vector<Flag> &flags, int argc, char **argv) {
  constexpr int kFirstCode = 256; // Above the codes of single letters.
  std::vector<option> options;
  std::string letters = ":";
  for (const Flag &flag : flags) {
    int takes = *flag.value == '=' ? required_argument
                : *flag.value      ? optional_argument
                                   : no_argument;
    options.push_back({flag.name, takes, nullptr, kFirstCode + int(options.size())});
    if (flag.letter)
      letters += std::string(1, flag.letter) + (takes == required_argument ? ":" : "");
  }
  options.push_back({});
  for (int code;
       (code = getopt_long(argc, argv, letters.c_str(), options.data(), nullptr)) != -1;) {
    if (code == '?')
      return invalid("cannot understand ",
                     optopt > 0 && optopt < kFirstCode ? std::string{'-', char(optopt)}
                                                       : argv[optind - 1],
                     "; see --help");
    int found = code == ':' ? optopt : code;
    const Flag &flag = found < kFirstCode ? *std::ranges::find(flags, found, &Flag::letter)
                                          : flags[found - kFirstCode];
    // An abbreviation would stop working once another flag began with it.
    std::string_view written = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
    if (found >= kFirstCode && written.substr(2, written.find('=') - 2) != flag.name)
      return invalid("cannot understand ", std::string(written), "; did you mean --", flag.name,
                     "?");
    if (code == ':' || (optarg && !*optarg))
      return invalid("--", flag.name, " needs a value, as in --", flag.name, flag.value);
    flag.apply(optarg ? optarg : "");
  }
  return absl::OkStatus();
}

} // namespace

absl::StatusOr<std::optional<std::string>> readCommandLine(int argc, char **argv, const char *tool,
                                                           const char *summary,
                                                           std::vector<Flag> flags,
                                                           CompileOptions &options) {
  bool wantsHelp = false, wantsVersion = false;
  absl::Status fault;
  addCompileFlags(flags, options, fault);
  flags.push_back({"help", "", "print this text", [&](Value) { wantsHelp = true; }, 'h'});
  flags.push_back({"version", "", "print the version", [&](Value) { wantsVersion = true; }});
  PLAIT_RETURN_IF_ERROR(applyFlags(flags, argc, argv));
  PLAIT_RETURN_IF_ERROR(fault);
  if (wantsHelp) {
    std::cout
        << "usage: " << tool << " FILE [flags]\n\n"
        << summary
        << "\nFILE is MLIR text or bytecode, or - for standard input. The status is 0 on success,\n"
           "and otherwise 1, with a message on standard error.\n\n";
    for (const Flag &flag : flags)
      std::cout << absl::StrFormat("  --%-22s %s\n", absl::StrCat(flag.name, flag.value),
                                   flag.help);
  } else if (wantsVersion) {
    std::cout << tool << " " << kVersion << "\n";
  }
  if (wantsHelp || wantsVersion)
    return std::nullopt;
  if (optind == argc)
    return invalid("name a program; see --help");
  if (optind + 1 < argc)
    return invalid("got both ", argv[optind], " and ", argv[optind + 1],
                   " as the program; see --help");
  if (options.threads < 0)
    return invalid("--threads needs a whole number of at least 1");
  if (!(options.autotuneSeconds >= 0 && options.autotuneSeconds <= 1e6))
    return invalid("--max-autotune needs a number of seconds from 0 to 1e6");
  return argv[optind];
}

Flag dynamicFlag(std::vector<std::string> &sizes) {
  return {"dynamic", "=SIZE,...",
          "for each ? of the arguments: a size, NAME:BOUND, or an earlier name",
          [&](Value list) { sizes = absl::StrSplit(list, ','); }};
}

int runMain(const char *tool, absl::FunctionRef<absl::Status()> body) {
  absl::Status status;
  try {
    status = within(tool, checkEnvironment());
    if (status.ok())
      status = body();
  } catch (const std::exception &error) {
    status = within(tool, absl::InternalError(error.what()));
  }
  if (!status.ok())
    std::cerr << std::string(status.message()) + "\n"; // In one piece: ranks share the stream.
  return status.ok() ? 0 : 1;
}

} // namespace plait::tool
