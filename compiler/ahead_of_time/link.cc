#include "compiler/ahead_of_time/parts.h"
#include "runtime/artifact/cpu_features.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace plait {
namespace {

std::optional<std::string> findLinker(const std::string &architecture) {
  // The wheel has one beside its tools.
  std::string program = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  if (auto path = llvm::sys::findProgramByName("plait-ld", llvm::sys::path::parent_path(program)))
    return *path;
  std::vector<std::string> names{"ld.lld-22", "ld.lld", architecture + "-linux-gnu-ld"};
  if (architecture == runtime::hostArchitecture())
    names.emplace_back("ld");
  for (const std::string &name : names)
    if (auto path = llvm::sys::findProgramByName(name))
      return *path;
  return std::nullopt;
}

std::string contentsOf(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

} // namespace

absl::StatusOr<std::string> linkLibrary(const std::vector<std::string> &objects,
                                        const std::string &architecture) {
  std::optional<std::string> linker = findLinker(architecture);
  if (!linker)
    return absl::NotFoundError("no linker for " + architecture + " is on the path; install lld");
  llvm::SmallString<128> folder;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("plait-link", folder))
    return absl::InternalError("cannot make a temporary folder: " + error.message());
  llvm::scope_exit cleanUp([&] { llvm::sys::fs::remove_directories(folder); });

  std::string library = (folder + "/kernels.so").str(), log = (folder + "/log").str();
  std::vector<std::string> command{*linker, "-shared",     "-Bsymbolic", "-s",
                                   "-z",    "noexecstack", "-o",         library};
  for (auto [i, object] : llvm::enumerate(objects)) {
    command.push_back((folder + "/" + llvm::Twine(i) + ".o").str());
    llvm::Error error = llvm::writeToOutput(command.back(), [&](llvm::raw_ostream &out) {
      out << object;
      return llvm::Error::success();
    });
    if (error)
      return absl::InternalError(llvm::toString(std::move(error)));
  }
  int status = llvm::sys::ExecuteAndWait(*linker, llvm::to_vector_of<llvm::StringRef>(command),
                                         std::nullopt, {llvm::StringRef(), log, log});
  std::string bytes = contentsOf(library);
  if (status != 0 || bytes.empty())
    return absl::InternalError(*linker + " failed: " + contentsOf(log));
  return bytes;
}

} // namespace plait
