// On the disk, a library is stored under the key of its first function. Its parts are its object
// files, the keys of its dependencies, and a line for each function. The key of another function
// has an entry of one part, which is that first key.
#include "compiler/backend/code_cache.h"

#include "compiler/backend/jit.h"

#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <mutex>
#include <pthread.h>
#include <sstream>

namespace plait {
namespace {

using LibraryPtr = std::shared_ptr<const Library>;

/// Beyond these, the oldest libraries stay loaded only while a program uses them.
constexpr size_t kMaxLoaded = 512, kMaxLoadedBytes = 64 << 20;
/// Each takes a file. The other functions of a library are found once it is loaded.
constexpr size_t kMaxKeysOnDisk = 256;

struct LoadedLibraries {
  std::mutex mutex;
  /// By the cache's folder, followed by a function's key.
  llvm::StringMap<std::weak_ptr<const Library>> byKey;
  /// With their folders.
  std::deque<std::pair<std::string, LibraryPtr>> oldestFirst;
  size_t bytes = 0;
};

/// A forked child starts anew, since a thread that it lacks may hold the lock.
LoadedLibraries *loaded = [] {
  pthread_atfork(nullptr, nullptr, [] { loaded = new LoadedLibraries; });
  return new LoadedLibraries;
}();

bool hasCode(const CachedFunction &function) { return function.symbol != CachedFunction::kInlined; }

llvm::Expected<LibraryPtr> link(llvm::ArrayRef<std::string> objects,
                                llvm::ArrayRef<CachedFunction> functions,
                                std::vector<LibraryPtr> dependencies) {
  Addresses imports, exports;
  for (const LibraryPtr &dependency : dependencies)
    for (const auto &[key, function] : dependency->functions)
      imports[function.symbol] = function.address;
  for (const CachedFunction &function : llvm::make_filter_range(functions, hasCode))
    exports[function.symbol] = nullptr;
  auto library = std::make_shared<Library>();
  if (llvm::Error error = linkObjects(objects, imports, exports).moveInto(library->code))
    return error;
  for (CachedFunction function : functions) {
    function.address = exports.lookup(function.symbol);
    library->functions.try_emplace(function.key, function);
  }
  library->dependencies = std::move(dependencies);
  for (const std::string &object : objects)
    library->bytes += object.size();
  return library;
}

} // namespace

LibraryPtr CodeCache::findLoaded(llvm::StringRef key) const {
  const std::scoped_lock lock(loaded->mutex);
  return isOn ? loaded->byKey.lookup(disk.folder() + key.str()).lock() : nullptr;
}

LibraryPtr CodeCache::find(llvm::StringRef key) const { return read(key, /*mayDepend=*/true); }

LibraryPtr CodeCache::read(llvm::StringRef key, bool mayDepend) const {
  if (LibraryPtr library = findLoaded(key))
    return library;
  std::optional<DiskCache::Entry> entry = disk.read(key);
  if (entry && entry->size() == 1)
    entry = disk.read(entry->front());
  if (!entry || entry->size() < 3)
    return nullptr;

  std::vector<CachedFunction> functions;
  std::istringstream lines(entry->back());
  for (CachedFunction next; lines >> next.key >> next.symbol >> next.tasks >> next.scratchBytes;)
    functions.push_back(next);
  // Another library may have taken the place of the one that the key led to.
  if (llvm::none_of(functions, [&](const auto &own) { return own.key == key && hasCode(own); }))
    return nullptr;
  std::vector<LibraryPtr> dependencies;
  std::istringstream keys(entry->end()[-2]);
  for (std::string needed; keys >> needed;)
    if (!mayDepend || !dependencies.emplace_back(read(needed, /*mayDepend=*/false)))
      return nullptr;
  LibraryPtr library =
      llvm::expectedToOptional(link(llvm::ArrayRef(*entry).drop_back(2), functions, dependencies))
          .value_or(nullptr);
  if (library)
    remember(library);
  return library;
}

llvm::Expected<LibraryPtr> CodeCache::add(llvm::ArrayRef<std::string> objects,
                                          llvm::ArrayRef<CachedFunction> functions,
                                          std::vector<LibraryPtr> dependencies) const {
  llvm::Expected<LibraryPtr> library = link(objects, functions, dependencies);
  if (!library || !isOn)
    return library;
  remember(*library);

  std::ostringstream needed, lines;
  for (const LibraryPtr &dependency : dependencies)
    needed << dependency->functions.begin()->second.key << '\n';
  std::vector<std::string> keys;
  for (const CachedFunction &function : functions) {
    lines << function.key << ' ' << function.symbol << ' ' << function.tasks << ' '
          << function.scratchBytes << '\n';
    if (hasCode(function) && keys.size() < kMaxKeysOnDisk)
      keys.push_back(function.key);
  }
  DiskCache::Entry entry = objects;
  entry.insert(entry.end(), {needed.str(), lines.str()});
  disk.write(keys[0], entry);
  for (const std::string &key : llvm::drop_begin(keys))
    disk.write(key, {keys[0]});
  return library;
}

void CodeCache::remember(const LibraryPtr &library) const {
  const std::scoped_lock lock(loaded->mutex);
  for (const auto &[key, function] : library->functions)
    if (hasCode(function))
      loaded->byKey[disk.folder() + function.key] = library;
  loaded->oldestFirst.emplace_back(disk.folder(), library);
  loaded->bytes += library->bytes;
  while (loaded->oldestFirst.size() > kMaxLoaded || loaded->bytes > kMaxLoadedBytes) {
    const auto &[folder, oldest] = loaded->oldestFirst.front();
    for (llvm::StringRef key : oldest->functions.keys())
      if (loaded->byKey.lookup(folder + key.str()).lock() == oldest)
        loaded->byKey.erase(folder + key.str());
    loaded->bytes -= oldest->bytes;
    loaded->oldestFirst.pop_front();
  }
}

} // namespace plait
