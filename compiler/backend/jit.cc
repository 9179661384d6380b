#include "compiler/backend/jit.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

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
  return code;
}

} // namespace plait
