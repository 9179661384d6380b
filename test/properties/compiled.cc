#include "test/properties/compiled.h"

#include "dialects/simd/cpu.h"
#include "plait/executable.h"
#include "runtime/status_macros.h"

#include "llvm/Support/Memory.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <sys/mman.h>

namespace mlir::plait::properties {
namespace {

using reference::Literal;
using reference::Literals;

std::shared_ptr<const void> copyBeforeGuardPage(ArrayRef<char> bytes) {
  using llvm::sys::Memory;
  size_t page = llvm::sys::Process::getPageSizeEstimate(),
         usable = llvm::alignTo(bytes.size(), page);
  std::error_code error;
  auto block = std::make_shared<llvm::sys::OwningMemoryBlock>(Memory::allocateMappedMemory(
      usable + page, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  llvm::cantFail(llvm::errorCodeToError(error));
  char *guard = static_cast<char *>(block->base()) + usable;
  char *start = guard - llvm::alignTo(bytes.size(), PLAIT_BUFFER_ALIGNMENT);
  llvm::copy(bytes, start);
  mprotect(guard, page, PROT_NONE);
  return {block, start};
}

absl::StatusOr<Literals> runCompiled(const Program &program, ::plait::PipelineOptions options) {
  options.verify = true;
  options.useCache = false;
  // Most programs here are tiny, and both efforts of LLVM need testing.
  options.hurriesIfTiny = options.cpu == "host";
  OwningOpRef<ModuleOp> graph = program.getModule().clone();
  DialectRegistry registry;
  ::plait::registerDialects(registry);
  graph->getContext()->appendDialectRegistry(registry);
  PassManager passes(graph->getContext());
  ::plait::addGraphPasses(passes, options);
  FailureOr<::plait::CompiledProgram> compiled;
  if (failed(passes.run(*graph)) || failed(compiled = ::plait::compileGraph(*graph, options)))
    return absl::InternalError("it does not compile");

  PLAIT_ASSIGN_OR_RETURN(auto executable, ::plait::Executable::create(std::move(compiled->plan)));
  PLAIT_ASSIGN_OR_RETURN(auto mesh, ::plait::Mesh::create({executable.deviceCount()}, {"devices"}));
  std::vector<::plait::DeviceArray> arguments;
  for (auto [i, port, value] : llvm::enumerate(executable.arguments(), program.getArguments())) {
    auto array = ::plait::Array::share(port.type, copyBeforeGuardPage(value.getBytes()));
    PLAIT_ASSIGN_OR_RETURN(auto placed, executable.placeArgument(i, array));
    arguments.push_back(placed);
  }
  PLAIT_ASSIGN_OR_RETURN(
      auto run, executable.run(mesh, arguments, {.threads = static_cast<int>(options.threads)}));
  Literals results;
  for (auto [result, type] : llvm::zip_equal(run.results, program.getMain().getResultTypes())) {
    PLAIT_ASSIGN_OR_RETURN(auto array, result.toHost());
    results.emplace_back(type, array.data());
  }
  return results;
}

testing::AssertionResult compiledEquals(const Literals &expected, const Program &program,
                                        const Twine &name,
                                        const ::plait::PipelineOptions &options) {
  [[maybe_unused]] static bool printsCrashes =
      (llvm::sys::PrintStackTraceOnErrorSignal(""), llvm::EnablePrettyStackTrace(), true);
  std::string description =
      llvm::formatv("{0}, cpu={1} threads={2} fold={3}:\n{4}", name, options.cpu, options.threads,
                    options.fold, program.toString());
  llvm::PrettyStackTraceString onCrash(description.c_str());
  absl::StatusOr<Literals> actual = runCompiled(program, options);
  if (!actual.ok())
    return testing::AssertionFailure() << actual.status() << ", in " << description;
  testing::AssertionResult agrees = program.compare(*actual, expected);
  return agrees << ", in " << description;
}

} // namespace

std::vector<std::string> runnableCpus() {
  std::vector<std::string> names;
  for (const char *name : {"host", "avx2", "avx512", "neon", "portable"})
    if (llvm::cantFail(simd::Cpu::named(name, 1)).runsOnHost())
      names.emplace_back(name);
  return names;
}

testing::AssertionResult compiledEqualsInterpreted(const Program &program, const Twine &name,
                                                   const ::plait::PipelineOptions &options) {
  return compiledEquals(program.interpret(), program, name, options);
}

testing::AssertionResult rightOnEveryCpu(const Program &program, const Twine &name,
                                         ::plait::PipelineOptions options) {
  Literals expected = program.interpret();
  for (const std::string &cpu : runnableCpus()) {
    options.cpu = cpu;
    if (testing::AssertionResult agrees = compiledEquals(expected, program, name, options); !agrees)
      return agrees;
  }
  return testing::AssertionSuccess();
}

} // namespace mlir::plait::properties
