// plait-run: compiles a program and runs it. docs/plait-run.md has its contract.
#include "compiler/made_up_data.h"
#include "plait/array_files.h"
#include "plait/cluster.h"
#include "plait/explain.h"
#include "plait/profile.h"
#include "runtime/cluster/meeting.h"
#include "runtime/cluster/redistribution.h"
#include "runtime/errors.h"
#include "runtime/files/atomic_file.h"
#include "runtime/status_macros.h"
#include "tools/command_line.h"
#include "tools/plait_run/flags.h"
#include "tools/plait_run/inputs.h"
#include "tools/plait_run/interrupt.h"
#include "tools/plait_run/report.h"

#include <algorithm>
#include <chrono>
#include <iostream>

namespace plait::tool {
namespace {

using Clock = std::chrono::steady_clock;

/// Under mpirun, only the first rank prints and writes, but for errors.
bool isSpokesman() { return processIndex() == 0; }

absl::Status reportProfile(const Flags &flags, const Profile &profile) {
  (flags.json ? std::cerr : std::cout) << profile.table();
  return flags.trace.empty() ? absl::OkStatus()
                             : runtime::writeFileAtomically(flags.trace, profile.chromeTrace());
}

/// The first run, which starts the threads and touches the memory, is never timed.
absl::StatusOr<Outcome> runAndTime(const Flags &flags, const Compilation &compilation,
                                   std::span<const DeviceArray> arguments) {
  Interrupt interrupt;
  RunOptions options{.threads = flags.compile.threads, .stop = interrupt.token()};
  auto run = [&] { return compilation.executable.run(compilation.mesh, arguments, options); };
  PLAIT_ASSIGN_OR_RETURN(RunResult last, run());

  Outcome outcome;
  Clock::time_point now = Clock::now(), end = now + std::chrono::seconds(1);
  for (runtime::Topic topic("times its runs"); flags.benchmark;) {
    bool wantsMore = outcome.milliseconds.size() < 3 || now < end;
    PLAIT_ASSIGN_OR_RETURN(std::string word, wordOfFirstRank(topic, wantsMore ? "more" : ""));
    if (word.empty())
      break;
    last = {};
    Clock::time_point start = Clock::now();
    PLAIT_ASSIGN_OR_RETURN(last, run());
    now = Clock::now();
    outcome.milliseconds.push_back(std::chrono::duration<double, std::milli>(now - start).count());
  }
  std::ranges::sort(outcome.milliseconds);

  if (flags.profile) {
    Profile profile;
    options.profile = &profile;
    last = {};
    PLAIT_ASSIGN_OR_RETURN(last, run());
    if (isSpokesman())
      PLAIT_RETURN_IF_ERROR(reportProfile(flags, profile));
  }

  outcome.checksPassed = last.checksPassed;
  for (const DeviceArray &result : last.results) {
    PLAIT_ASSIGN_OR_RETURN(std::optional<Array> whole, runtime::gatherOnFirstRank(result));
    if (whole)
      outcome.results.push_back(*std::move(whole));
  }
  return outcome;
}

absl::Status report(const Flags &flags, const Compilation &compilation, const Outcome &outcome) {
  if (!isSpokesman())
    return absl::OkStatus();
  if (!flags.outputs.empty())
    PLAIT_RETURN_IF_ERROR(writeArrayFile(flags.outputs, outcome.results));
  if (flags.json)
    std::cout << formatJson(compilation, outcome, flags.compile.threads);
  else
    std::cout << (flags.outputs.empty() ? formatResults(compilation, outcome) : "")
              << formatFigures(compilation, outcome);
  if (!std::cout.flush())
    return absl::ErrnoToStatus(errno, "cannot write to standard output");
  return absl::OkStatus();
}

absl::Status writeExplanation(const Flags &flags, const Module &module) {
  const std::string &path = *flags.explain;
  ExplanationFormat format = path.empty() ? ExplanationFormat::Text : ExplanationFormat::Html;
  PLAIT_ASSIGN_OR_RETURN(std::string text, explain(module, format, flags.compile));
  if (!path.empty())
    return runtime::writeFileAtomically(path, text);
  (flags.json ? std::cerr : std::cout) << text << std::flush;
  return absl::OkStatus();
}

absl::Status verifyOutcome(const Flags &flags, const Module &module,
                           std::span<const DeviceArray> arguments, const Outcome &outcome) {
  std::vector<Array> wholes;
  for (const DeviceArray &argument : arguments) {
    PLAIT_ASSIGN_OR_RETURN(std::optional<Array> whole, runtime::gatherOnFirstRank(argument));
    if (whole)
      wholes.push_back(*std::move(whole));
  }
  if (!isSpokesman())
    return absl::OkStatus();
  PLAIT_RETURN_IF_ERROR(verify(module, wholes, outcome.results, flags.compile));
  (flags.json ? std::cerr : std::cout)
      << "verified: the results agree with the unsharded reference\n";
  return absl::OkStatus();
}

/// A program with none of its sizes left open.
struct Source {
  Module module;
  /// The same for just the sizes of the inputs, if those are known.
  Module reference;
  /// Empty, unless they had to be read for their shapes.
  std::vector<Input> inputs;
};

absl::StatusOr<Source> settleSizes(const Flags &flags, const Module &module) {
  const std::string &function = flags.compile.function;
  Source source{module, module};
  if (!flags.sizes.empty()) {
    PLAIT_ASSIGN_OR_RETURN(source.module, withSizes(module, flags.sizes, function));
    source.reference = source.module;
  }
  PLAIT_ASSIGN_OR_RETURN(std::vector<ArgumentType> arguments, listOpenArguments(module, function));
  if (arguments.empty() || flags.inputs.empty())
    return source;
  PLAIT_ASSIGN_OR_RETURN(source.inputs, readInputs(flags, module, arguments));
  PLAIT_ASSIGN_OR_RETURN(Shape sizes, openSizesOf(arguments, source.inputs));
  if (flags.sizes.empty()) {
    PLAIT_ASSIGN_OR_RETURN(source.module, withSizesLike(module, sizes, function));
  }
  if (flags.verify) {
    std::vector<std::string> exact;
    for (int64_t size : sizes)
      exact.push_back(absl::StrCat(size));
    PLAIT_ASSIGN_OR_RETURN(source.reference, withSizes(module, exact, function));
  }
  return source;
}

absl::Status runTool(int argc, char **argv) {
  absl::StatusOr<std::optional<Flags>> parsed = parseFlags(argc, argv);
  if (!parsed.ok() || !*parsed)
    return within("plait-run", parsed.status());
  std::optional<Flags> &flags = *parsed;
  PLAIT_ASSIGN_OR_RETURN(Module parsedFile, Module::parseFile(flags->file));
  if (int64_t count = flags->randomInputs ? makeUpElidedWeights(parsedFile) : 0;
      count > 0 && isSpokesman())
    std::cerr << parsedFile.name() << ": note: the file lacks the data of " << count
              << " of its constants, so those are random too\n";
  PLAIT_ASSIGN_OR_RETURN(Source source, settleSizes(*flags, parsedFile));
  Module &module = source.module;
  // Otherwise the explanation and the compilation would each search.
  if (flags->explain && flags->compile.planning.autoShard) {
    PLAIT_ASSIGN_OR_RETURN(module, annotate(module, flags->compile));
    flags->compile.planning.autoShard.reset();
  }
  if (flags->explain && isSpokesman())
    PLAIT_RETURN_IF_ERROR(writeExplanation(*flags, module));
  PLAIT_ASSIGN_OR_RETURN(Compilation compilation, compile(module, flags->compile));
  if (!compilation.warnings.empty() && isSpokesman())
    std::cerr << compilation.warnings << "\n";
  bool wantsRun = flags->randomInputs || !flags->inputs.empty() || !flags->outputs.empty() ||
                  flags->benchmark || flags->profile || flags->verify;
  if (flags->explain && !wantsRun)
    return report(*flags, compilation, {});
  if (!flags->outputs.empty())
    PLAIT_RETURN_IF_ERROR(
        checkArrayFileName(flags->outputs, compilation.executable.results().size()));
  PLAIT_RETURN_IF_ERROR(within(
      module.name(), runtime::Ranks::ofProcess().checkSpread(compilation.mesh.deviceCount())));
  PLAIT_ASSIGN_OR_RETURN(std::vector<DeviceArray> arguments,
                         loadArguments(*flags, module, compilation, std::move(source.inputs)));
  absl::StatusOr<Outcome> outcome = runAndTime(*flags, compilation, arguments);
  if (!outcome.ok()) {
    // The place may be in the source that the file was exported from, or unknown.
    bool namesFile = std::string(outcome.status().message()).starts_with(module.name() + ":");
    return within(namesFile ? "" : module.name(), outcome.status());
  }
  if (flags->verify)
    PLAIT_RETURN_IF_ERROR(verifyOutcome(*flags, source.reference, arguments, *outcome));
  return report(*flags, compilation, *outcome);
}

} // namespace
} // namespace plait::tool

int main(int argc, char **argv) {
  return plait::tool::runMain("plait-run", [&] { return plait::tool::runTool(argc, argv); });
}
