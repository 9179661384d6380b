// The bytes of a program on their way to MLIR's parser.
//
// Text spends two bytes on each of a constant's, and the parser copies a literal twice more. So
// large literals are decoded here, and the parser sees only a reference to a resource.
#ifndef PLAIT_COMPILER_SOURCE_H
#define PLAIT_COMPILER_SOURCE_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

#include <span>

namespace plait {

class Source {
public:
  /// The caller keeps `bytes`.
  static Source borrow(llvm::StringRef bytes) { return {bytes, false}; }
  /// takeBuffer() destroys the contents of `bytes`, to save their memory.
  static Source consume(std::span<char> bytes) { return {{bytes.data(), bytes.size()}, true}; }

  /// What the parser is to read, with the same lines as the source. Null if memory runs out.
  std::unique_ptr<llvm::MemoryBuffer> takeBuffer(llvm::StringRef name);

  /// Turns the resources of the module parsed from that buffer into ordinary constants, and frees
  /// them. One that does not fit its type is left for the importer, which reports it.
  void restoreConstants(mlir::ModuleOp module);

  llvm::StringRef bytes;

private:
  Source(llvm::StringRef bytes, bool isConsumable) : bytes(bytes), isConsumable(isConsumable) {}

  void readOnce(llvm::StringRef part, llvm::function_ref<void(llvm::StringRef)> read) const;
  void setAside(const std::string &key, llvm::StringRef digits);
  std::string extractLiterals();

  bool isConsumable;
  /// By the keys of their resources.
  llvm::StringMap<mlir::AsmResourceBlob> literals;
};

} // namespace plait

#endif
