// A bounded store of compiled code, shared by the processes of one user.
#ifndef PLAIT_COMPILER_BACKEND_DISK_CACHE_H
#define PLAIT_COMPILER_BACKEND_DISK_CACHE_H

#include "dialects/simd/cpu.h"

#include <optional>
#include <vector>

namespace plait {

/// Nothing here fails: an entry that is missing, damaged or cannot be written is only a miss.
class DiskCache {
public:
  using Entry = std::vector<std::string>;

  /// What this build of Plait compiles for `cpu`. It lives in PLAIT_CACHE_DIR, or else in the
  /// folder "plait" of the user's cache. Unless `isOn`, it holds nothing.
  DiskCache(const mlir::plait::simd::Cpu &cpu, bool isOn);

  /// A word that stands for `subject`, and for all else that its code depends on.
  std::string keyOf(llvm::StringRef subject) const;
  std::optional<Entry> read(llvm::StringRef key) const;
  void write(llvm::StringRef key, const Entry &entry) const;

  /// Empty if there is none.
  const std::string &folder() const { return path; }

private:
  std::string fileOf(llvm::StringRef key) const;

  std::string path, circumstances;
};

} // namespace plait

#endif
