// Compiled functions that programs share, in this process and through the disk.
#ifndef PLAIT_COMPILER_BACKEND_CODE_CACHE_H
#define PLAIT_COMPILER_BACKEND_CODE_CACHE_H

#include "compiler/backend/disk_cache.h"

#include "llvm/ADT/StringMap.h"

namespace plait {

/// A kernel, a native loop or a microkernel.
struct CachedFunction {
  std::string key;
  /// The name in the object files, or kInlined for a kernel that only a loop holds a copy of.
  std::string symbol;
  int64_t tasks = 0, scratchBytes = 0;
  void *address = nullptr;

  static constexpr llvm::StringLiteral kInlined = "-";
};

/// Functions that were compiled together, loaded.
struct Library {
  /// By their keys.
  llvm::StringMap<CachedFunction> functions;
  std::vector<std::shared_ptr<const Library>> dependencies;
  std::shared_ptr<void> code;
  size_t bytes = 0;
};

/// Several threads may use the cache at once. One that is not on holds nothing.
class CodeCache {
public:
  CodeCache(const mlir::plait::simd::Cpu &cpu, bool isOn) : disk(cpu, isOn), isOn(isOn) {}

  std::string keyOf(llvm::StringRef subject) const { return disk.keyOf(subject); }

  /// A library in which the function has an address, or null.
  std::shared_ptr<const Library> find(llvm::StringRef key) const;
  /// The same, without looking on the disk.
  std::shared_ptr<const Library> findLoaded(llvm::StringRef key) const;

  /// Loads object files that define `functions`, and call those of `dependencies`. Each of these
  /// must hold one function, and depend on nothing.
  llvm::Expected<std::shared_ptr<const Library>>
  add(llvm::ArrayRef<std::string> objects, llvm::ArrayRef<CachedFunction> functions,
      std::vector<std::shared_ptr<const Library>> dependencies = {}) const;

private:
  std::shared_ptr<const Library> read(llvm::StringRef key, bool mayDepend) const;
  void remember(const std::shared_ptr<const Library> &library) const;

  DiskCache disk;
  bool isOn;
};

} // namespace plait

#endif
