#include "tools/plait_opt/driver.h"

#include "compiler/module_state.h"
#include "dialects/vhlo/artifact.h"
#include "plait/mlir.h"
#include "runtime/files/other_kinds.h"
#include "tools/version.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

namespace plait::tool {
namespace {

/// A portable artifact goes through Plait's own reader, which checks it, and reaches the driver as
/// text.
std::unique_ptr<llvm::MemoryBuffer> readInput(const std::string &path, std::string &error) {
  std::unique_ptr<llvm::MemoryBuffer> input = mlir::openInputFile(path, llvm::Align(64), &error);
  if (!input)
    return nullptr;
  if (std::optional<std::string> kind = runtime::describeNonProgram(input->getBuffer())) {
    error = path + ": error: " + *kind;
    return nullptr;
  }
  if (!mlir::plait::vhlo::isArtifact(input->getBuffer()))
    return input;
  absl::StatusOr<Module> module = Module::parse(input->getBuffer(), path);
  if (!module.ok()) {
    error = std::string(module.status().message());
    return nullptr;
  }
  std::string text;
  llvm::raw_string_ostream out(text);
  module->state().op->print(out, mlir::OpPrintingFlags().enableDebugInfo());
  return llvm::MemoryBuffer::getMemBufferCopy(text, path);
}

/// When a pass fails, writes the input and the pipeline to a temporary file. Unlike MLIR's crash
/// recovery, it adds no diagnostic, and so can always be on.
class ReproducerWriter : public mlir::PassInstrumentation {
public:
  explicit ReproducerWriter(mlir::PassManager &manager) : manager(manager) {}

  void runBeforePass(mlir::Pass *, mlir::Operation *op) override {
    if (!op->getParentOp() && !input)
      input = op->clone();
  }

  void runAfterPassFailed(mlir::Pass *, mlir::Operation *op) override {
    llvm::SmallString<128> path;
    if (op->getParentOp() || llvm::sys::fs::createTemporaryFile("plait-reproducer", "mlir", path))
      return;
    mlir::makeReproducer(op->getName().getStringRef(), manager.getPasses(), *input, path,
                         /*disableThreads=*/true, /*verifyPasses=*/true);
    llvm::errs() << "note: to repeat this, run: plait-opt --run-reproducer " << path << "\n";
  }

private:
  mlir::PassManager &manager;
  mlir::OwningOpRef<mlir::Operation *> input;
};

mlir::LogicalResult run(const std::string &inputPath, const std::string &outputPath,
                        mlir::DialectRegistry &registry) {
  const mlir::MlirOptMainConfig given = mlir::MlirOptMainConfig::createFromCLOptions();
  mlir::MlirOptMainConfig config = given;
  config.allowUnregisteredDialects(true);
  if (!given.shouldVerifyDiagnostics() && !given.shouldRunReproducer())
    config.setPassPipelineSetupFn([&](mlir::PassManager &manager) {
      manager.addInstrumentation(std::make_unique<ReproducerWriter>(manager));
      return given.setupPassPipeline(manager);
    });
  bool onlyLists = given.shouldShowDialects() || given.shouldListPasses();
  std::string error;
  auto input = onlyLists ? llvm::MemoryBuffer::getMemBuffer("") : readInput(inputPath, error);
  auto output = input ? mlir::openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << "\n";
    return mlir::failure();
  }
  if (failed(mlir::MlirOptMain(output->os(), std::move(input), registry, config)))
    return mlir::failure();
  output->keep();
  return mlir::success();
}

} // namespace

int runOptDriver(int argc, char **argv) {
  const llvm::InitLLVM handlers(argc, argv);
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  llvm::cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "plait-opt " << kVersion << ", on MLIR " LLVM_VERSION_STRING "\n";
  });
  // The shared LLVM registers hundreds of flags that mean nothing here. Of the others, the passes
  // and MLIR's own flags are registered next.
  for (auto &entry : llvm::cl::getRegisteredOptions())
    if (!llvm::is_contained({"help", "help-hidden", "version"}, entry.second->ArgStr))
      entry.second->setHiddenFlag(llvm::cl::Hidden);
  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv,
      "Runs Plait's passes on a StableHLO or plait file. --plait-pipeline runs them all.\n",
      registry);
  return mlir::asMainReturnCode(run(input, output, registry));
}

} // namespace plait::tool
