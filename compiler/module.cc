#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "compiler/nesting.h"
#include "compiler/pipeline.h"
#include "compiler/rehearsal.h"
#include "dialects/plait/ops.h"
#include "dialects/vhlo/artifact.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

#include <cstdio>
#include <cstring>

namespace plait {
namespace {

/// With the final zero that the lexer needs, and the alignment that bytecode may ask for.
std::unique_ptr<llvm::MemoryBuffer> copyToBuffer(llvm::StringRef source, llvm::StringRef name) {
  auto buffer =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(source.size(), name, llvm::Align(64));
  if (buffer)
    llvm::copy(source, buffer->getBufferStart());
  return buffer;
}

mlir::LogicalResult checkText(llvm::StringRef text, ModuleState &state) {
  std::optional<NestingFault> fault = findExcessiveNesting(text, Module::kMaxNesting);
  if (!fault)
    return mlir::success();
  llvm::StringRef before = text.take_front(fault->offset);
  auto place = mlir::FileLineColLoc::get(&state.context, state.name, before.count('\n') + 1,
                                         before.size() - before.rfind('\n'));
  return mlir::emitError(place, fault->message);
}

/// Bytecode is read without recursion, and its depth shows only afterwards.
bool regionsNestTooDeeply(mlir::Operation *root) {
  std::vector<std::pair<mlir::Operation *, size_t>> pending = {{root, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.back();
    pending.pop_back();
    if (depth > Module::kMaxNesting)
      return true;
    for (mlir::Region &region : op->getRegions())
      for (mlir::Operation &child : region.getOps())
        pending.emplace_back(&child, depth + 1);
  }
  return false;
}

/// A newer file may fail to parse before the verifier could look at its version.
void blameNewerFormat(llvm::StringRef text, mlir::MLIRContext &context) {
  llvm::StringRef rest = text.split(mlir::plait::kVersionAttr).second.ltrim();
  int64_t version = 0;
  if (rest.consume_front("=") && !(rest = rest.ltrim()).consumeInteger(10, version))
    (void)mlir::plait::checkFormatVersion(mlir::UnknownLoc::get(&context),
                                          mlir::Builder(&context).getI64IntegerAttr(version));
}

/// MLIR drops the names of values, but an argument's location is where its name stands.
void recoverArgumentNames(ModuleState &state, llvm::SourceMgr &sources) {
  for (auto function : state.op->getOps<mlir::func::FuncOp>()) {
    if (function.isExternal())
      continue;
    for (mlir::BlockArgument argument : function.getArguments()) {
      auto place = llvm::dyn_cast<mlir::FileLineColLoc>(argument.getLoc());
      if (!place || place.getFilename() != state.name)
        continue;
      const char *text =
          sources
              .FindLocForLineAndColumn(sources.getMainFileID(), place.getLine(), place.getColumn())
              .getPointer();
      if (text && *text == '%')
        state.spelledNames[place] = std::string(text + 1, std::strcspn(text + 1, ": \t\r\n"));
    }
  }
}

mlir::LogicalResult parseInto(ModuleState &state, llvm::StringRef source) {
  mlir::Location nowhere = mlir::UnknownLoc::get(&state.context);
  if (source.size() > Module::kMaxBytes)
    return mlir::emitError(nowhere, "the program exceeds the limit of ")
           << (Module::kMaxBytes >> 30) << " GiB";
  source.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  if (source.trim().empty())
    return mlir::emitError(nowhere, "the program is empty");
  if (mlir::plait::vhlo::isArtifact(source)) {
    state.op = mlir::plait::vhlo::readArtifact(source, state.context);
    return state.op ? mlir::verify(*state.op) : mlir::failure();
  }
  std::unique_ptr<llvm::MemoryBuffer> buffer = copyToBuffer(source, state.name);
  if (!buffer)
    return mlir::emitError(nowhere, "out of memory");
  if (!mlir::isBytecode(*buffer) && failed(checkText(source, state)))
    return mlir::failure();

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), {});
  mlir::ParserConfig config(&state.context, /*verifyAfterParse=*/false);
  state.op = mlir::parseSourceFile<mlir::ModuleOp>(sources, config);
  if (!state.op) {
    blameNewerFormat(source, state.context);
    return mlir::failure();
  }
  if (regionsNestTooDeeply(*state.op)) {
    state.op.release(); // Even destroying it would recurse.
    return mlir::emitError(nowhere, "nesting exceeds the limit of ") << Module::kMaxNesting;
  }
  if (failed(mlir::verify(*state.op)))
    return mlir::failure();
  recoverArgumentNames(state, sources);
  return mlir::success();
}

/// The module written anew, or else the message of the error.
std::string bytecodeOrError(llvm::StringRef source, const std::string &name) {
  ModuleState state(name);
  ErrorCollector errors(state.context, state.name);
  std::string bytecode;
  llvm::raw_string_ostream out(bytecode);
  if (failed(parseInto(state, source)) || failed(mlir::writeBytecodeToFile(*state.op, out)))
    return std::string(errors.failure().message());
  return bytecode;
}

/// Stops once the text is longer than a module may be, so that an endless stream ends too.
absl::StatusOr<std::string> readStream(std::FILE *file, const std::string &name) {
  std::string text, chunk(1 << 16, 0);
  while (text.size() <= Module::kMaxBytes && !std::feof(file)) {
    text.append(chunk, 0, std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file))
      return absl::ErrnoToStatus(errno, name + ": cannot read");
  }
  return text;
}

} // namespace

ModuleState::ModuleState(std::string name) : name(std::move(name)) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

absl::StatusOr<Module> Module::parse(std::string_view source, std::string name) {
  auto state = std::make_shared<ModuleState>(std::move(name));
  ErrorCollector errors(state->context, state->name);
  if (failed(parseInto(*state, source)))
    return errors.failure();
  return Module(state);
}

absl::StatusOr<Module> Module::parseFile(const std::string &path) {
  bool isStdin = path == "-";
  std::string name = isStdin ? "<stdin>" : path;
  std::FILE *file = isStdin ? stdin : std::fopen(path.c_str(), "rbe");
  if (!file)
    return absl::ErrnoToStatus(errno, name + ": cannot open");
  absl::StatusOr<std::string> source = readStream(file, name);
  if (!isStdin)
    std::fclose(file);
  if (!source.ok())
    return source.status();
  if (!mlir::isBytecode({*source, name}) || mlir::plait::vhlo::isArtifact(*source))
    return parse(*source, name);
  // MLIR's reader trusts the counts and references in bytecode, which has no checksum. It can
  // corrupt the heap and still return, so only the child reads the file's own bytes.
  std::optional<std::string> answer =
      rehearse([&] { return bytecodeOrError(*source, name); }, source->size());
  if (!answer)
    return absl::InvalidArgumentError(name + ": error: the bytecode is damaged");
  if (!mlir::isBytecode({*answer, name}))
    return absl::InvalidArgumentError(*answer);
  return parse(*answer, name);
}

std::string ModuleState::nameOf(mlir::Value argument) const {
  auto named = llvm::dyn_cast<mlir::NameLoc>(argument.getLoc());
  return named ? named.getName().str() : spelledNames.lookup(argument.getLoc());
}

std::vector<std::string> ModuleState::argumentNamesOf(mlir::ModuleOp graph) const {
  std::vector<std::string> names;
  for (auto function : graph.getOps<mlir::func::FuncOp>())
    for (mlir::BlockArgument argument : function.getArguments())
      names.push_back(nameOf(argument));
  return names;
}

const std::string &Module::name() const { return state().name; }

std::string Module::toString() const {
  std::lock_guard lock(state().mutex);
  std::string text;
  llvm::raw_string_ostream out(text);
  state().op->print(out);
  return text;
}

} // namespace plait
