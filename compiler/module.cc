#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "compiler/nesting.h"
#include "compiler/pipeline.h"
#include "compiler/rehearsal.h"
#include "compiler/source.h"
#include "dialects/plait/ops.h"
#include "dialects/vhlo/artifact.h"
#include "runtime/files/other_kinds.h"
#include "runtime/memory/pages.h"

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

mlir::LogicalResult parseInto(ModuleState &state, Source source) {
  mlir::Location nowhere = mlir::UnknownLoc::get(&state.context);
  if (std::optional<std::string> kind = runtime::describeNonProgram(source.bytes))
    return mlir::emitError(nowhere, *kind);
  if (source.bytes.size() > Module::kMaxBytes)
    return mlir::emitError(nowhere, "the program exceeds the limit of ")
           << (Module::kMaxBytes >> 30) << " GiB";
  source.bytes.consume_front("\xef\xbb\xbf"); // A byte-order mark.
  if (source.bytes.trim().empty())
    return mlir::emitError(nowhere, "the program is empty");
  if (mlir::plait::vhlo::isArtifact(source.bytes)) {
    state.op = mlir::plait::vhlo::readArtifact(source.bytes, state.context);
    return state.op ? mlir::verify(*state.op) : mlir::failure();
  }
  std::unique_ptr<llvm::MemoryBuffer> buffer = source.takeBuffer(state.name);
  if (!buffer)
    return mlir::emitError(nowhere, "out of memory");
  bool isText = !mlir::isBytecode(*buffer);
  llvm::StringRef text = buffer->getBuffer();
  if (isText && failed(checkText(text, state)))
    return mlir::failure();

  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), {});
  mlir::ParserConfig config(&state.context, /*verifyAfterParse=*/false);
  state.op = mlir::parseSourceFile<mlir::ModuleOp>(sources, config);
  if (!state.op) {
    blameNewerFormat(text, state.context);
    return mlir::failure();
  }
  if (regionsNestTooDeeply(*state.op)) {
    state.op.release(); // Even destroying it would recurse.
    return mlir::emitError(nowhere, "nesting exceeds the limit of ") << Module::kMaxNesting;
  }
  if (isText)
    recoverArgumentNames(state, sources);
  sources = {};
  source.restoreConstants(*state.op);
  return mlir::verify(*state.op);
}

absl::StatusOr<Module> parseSource(Source source, std::string name) {
  auto state = std::make_shared<ModuleState>(std::move(name));
  ErrorCollector errors(state->context, state->name);
  if (failed(parseInto(*state, std::move(source))))
    return errors.failure();
  return Module(state);
}

/// The module written anew, or else the message of the error.
std::string bytecodeOrError(std::span<char> bytes, const std::string &name) {
  ModuleState state(name);
  ErrorCollector errors(state.context, state.name);
  std::string bytecode;
  bytecode.reserve(2 * bytes.size()); // Growing would hold it twice.
  llvm::raw_string_ostream out(bytecode);
  if (failed(parseInto(state, Source::consume(bytes))) ||
      failed(mlir::writeBytecodeToFile(*state.op, out)))
    return std::string(errors.failure().message());
  return bytecode;
}

/// It grows by realloc, which moves pages rather than copying them.
using Bytes = llvm::SmallVector<char, 0>;

/// Stops once the text is longer than a module may be, so that an endless stream ends too.
absl::Status readStream(std::FILE *file, const std::string &name, Bytes &bytes) {
  std::string chunk(1 << 16, 0);
  while (bytes.size() <= Module::kMaxBytes && !std::feof(file)) {
    bytes.append(chunk.data(), chunk.data() + std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file))
      return absl::ErrnoToStatus(errno, name + ": cannot read");
  }
  return absl::OkStatus();
}

} // namespace

ModuleState::ModuleState(std::string name) : name(std::move(name)) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // Other tools leave their attributes. The importer refuses their ops and types.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
}

absl::StatusOr<Module> Module::parse(std::string_view source, std::string name) {
  return parseSource(Source::borrow(source), std::move(name));
}

absl::StatusOr<Module> Module::parseFile(const std::string &path) {
  bool isStdin = path == "-";
  std::string name = isStdin ? "<stdin>" : path;
  std::FILE *file = isStdin ? stdin : std::fopen(path.c_str(), "rbe");
  if (!file)
    return absl::ErrnoToStatus(errno, name + ": cannot open");
  Bytes bytes;
  absl::Status status = readStream(file, name, bytes);
  if (!isStdin)
    std::fclose(file);
  if (!status.ok())
    return status;
  if (llvm::StringRef whole(bytes.data(), bytes.size());
      !mlir::isBytecode({whole, name}) || mlir::plait::vhlo::isArtifact(whole))
    return parseSource(Source::consume(bytes), name);
  // MLIR's reader trusts the counts and references in bytecode, which has no checksum. It can
  // corrupt the heap and still return, so only the child reads the file's own bytes.
  std::optional<std::string> answer =
      rehearse([&] { return bytecodeOrError(bytes, name); }, bytes.size());
  runtime::consume(std::as_writable_bytes(std::span(bytes)), [](auto) {});
  if (!answer)
    return absl::InvalidArgumentError(name + ": error: the bytecode is damaged");
  if (!mlir::isBytecode({*answer, name}))
    return absl::InvalidArgumentError(*answer);
  return parseSource(Source::consume(*answer), name);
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

absl::StatusOr<Module> ModuleState::detach(mlir::ModuleOp graph) {
  for (auto function : graph.getOps<mlir::func::FuncOp>())
    for (mlir::BlockArgument argument : function.getArguments())
      if (std::string own = nameOf(argument);
          !own.empty() && !isa<mlir::NameLoc>(argument.getLoc()))
        argument.setLoc(
            mlir::NameLoc::get(mlir::StringAttr::get(&context, own), argument.getLoc()));
  ErrorCollector errors(context, name);
  std::string bytecode;
  llvm::raw_string_ostream out(bytecode);
  if (failed(mlir::writeBytecodeToFile(graph, out)))
    return errors.failure();
  return parseSource(Source::consume(bytecode), name);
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
