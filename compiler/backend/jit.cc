#include "compiler/backend/jit.h"

#include "runtime/environment.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FormatVariadic.h"

#include <unistd.h>

namespace plait {
namespace {

namespace orc = llvm::orc;

/// One library's code. It is a session of its own, so libraries share no lock and no symbol.
class Session {
public:
  explicit Session(std::unique_ptr<orc::ExecutorProcessControl> process)
      : session(std::move(process)), linker(session) {
    // A failed lookup gives the same reason to the caller.
    session.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });
  }
  ~Session() { llvm::consumeError(session.endSession()); }

  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
};

/// Adds the functions to the file in which perf looks for the names of generated code.
void nameForPerf(llvm::ArrayRef<std::string> objects, const Addresses &addresses) {
  std::string lines;
  for (const std::string &bytes : objects) {
    auto object = llvm::cantFail(llvm::object::ObjectFile::createELFObjectFile({bytes, ""}));
    for (llvm::object::ELFSymbolRef symbol : object->symbols())
      if (llvm::StringRef name = llvm::cantFail(symbol.getName());
          symbol.getSize() > 0 && addresses.contains(name))
        lines +=
            llvm::formatv("{0:x-} {1:x-} plait::{2}\n",
                          reinterpret_cast<uintptr_t>(addresses.at(name)), symbol.getSize(), name);
  }
  std::error_code error;
  llvm::raw_fd_ostream file(llvm::formatv("/tmp/perf-{0}.map", getpid()).str(), error,
                            llvm::sys::fs::OF_Append);
  if (!error)
    file << lines;
  file.flush();
  file.clear_error();
}

} // namespace

llvm::Expected<std::shared_ptr<void>> linkObjects(llvm::ArrayRef<std::string> objects,
                                                  const Addresses &imports, Addresses &exports) {
  auto process = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process)
    return process.takeError();
  auto code = std::make_shared<Session>(std::move(*process));
  orc::JITDylib &library = code->session.createBareJITDylib("kernels");
  // For memcpy and its like, and for libm's part in rare cases.
  auto system = orc::DynamicLibrarySearchGenerator::Load("libm.so.6", /*GlobalPrefix=*/0);
  if (!system)
    return system.takeError();
  library.addGenerator(std::move(*system));
  orc::SymbolMap known;
  for (const auto &[name, address] : imports)
    known[code->session.intern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                         llvm::JITSymbolFlags::Callable};
  if (llvm::Error error = library.define(orc::absoluteSymbols(std::move(known))))
    return error;
  for (const std::string &object : objects)
    if (llvm::Error error = code->linker.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)))
      return error;

  orc::SymbolLookupSet wanted;
  for (llvm::StringRef name : exports.keys())
    wanted.add(code->session.intern(name));
  auto symbols = code->session.lookup(orc::makeJITDylibSearchOrder(&library), wanted);
  if (!symbols)
    return symbols.takeError();
  for (const auto &[name, symbol] : *symbols)
    exports[*name] = symbol.getAddress().toPtr<void *>();
  if (runtime::Settings::read().namesForPerf)
    nameForPerf(objects, exports);
  return code;
}

} // namespace plait
