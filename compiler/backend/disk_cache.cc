#include "compiler/backend/disk_cache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <link.h>

// An entry's file holds the digest of its name and contents, then each part as "<size>\n<bytes>".
// The name covers the build, so the layout needs no version of its own.
namespace plait {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{1} << 30, kMaxEntries = 20000;

std::string digestOf(llvm::ArrayRef<llvm::StringRef> parts) {
  llvm::BLAKE3 hasher;
  for (llvm::StringRef part : parts) {
    hasher.update(std::to_string(part.size()) + "\n");
    hasher.update(part);
  }
  return llvm::toHex(hasher.final(), /*LowerCase=*/true);
}

/// The linker's hash of the executable or library that holds `address`, or nothing.
std::string buildIdAt(const void *address) {
  struct Search {
    uintptr_t address;
    std::string id;
  } search{reinterpret_cast<uintptr_t>(address)};
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *data) {
        auto &search = *static_cast<Search *>(data);
        llvm::ArrayRef segments(object->dlpi_phdr, object->dlpi_phnum);
        if (llvm::none_of(segments, [&](const auto &segment) {
              return segment.p_type == PT_LOAD &&
                     search.address - object->dlpi_addr - segment.p_vaddr < segment.p_memsz;
            }))
          return 0;
        for (const auto &segment : segments) {
          const char *next = reinterpret_cast<const char *>(object->dlpi_addr + segment.p_vaddr),
                     *end = next + segment.p_memsz;
          while (segment.p_type == PT_NOTE && segment.p_align == 4 && next < end) {
            const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(next);
            const char *contents = next + sizeof(*note) + llvm::alignTo(note->n_namesz, 4);
            if (note->n_type == NT_GNU_BUILD_ID)
              search.id.assign(contents, note->n_descsz);
            next = contents + llvm::alignTo(note->n_descsz, 4);
          }
        }
        return 1;
      },
      &search);
  return search.id;
}

} // namespace

DiskCache::DiskCache(const mlir::plait::simd::Cpu &cpu, bool isOn) {
  static const std::string plait = buildIdAt(&kMaxBytes);
  std::string sizes = llvm::formatv("{0} {1} {2}", cpu.l1Bytes, cpu.l2Bytes, cpu.threads);
  circumstances =
      digestOf({plait, LLVM_VERSION_STRING, cpu.triple, cpu.model, cpu.features, sizes});
  llvm::SmallString<128> folder;
  if (const char *chosen = std::getenv("PLAIT_CACHE_DIR"); chosen && *chosen)
    folder = chosen;
  else if (llvm::sys::path::cache_directory(folder))
    llvm::sys::path::append(folder, "plait");
  if (isOn && !plait.empty())
    path = folder.str();
}

std::string DiskCache::keyOf(llvm::StringRef subject) const {
  return digestOf({circumstances, subject});
}

// LLVM's pruning touches only files with this prefix.
std::string DiskCache::fileOf(llvm::StringRef key) const {
  return path + "/llvmcache-" + key.str();
}

std::optional<DiskCache::Entry> DiskCache::read(llvm::StringRef key) const {
  if (path.empty())
    return std::nullopt;
  auto file =
      llvm::MemoryBuffer::getFile(fileOf(key), /*IsText=*/false, /*RequiresNullTerminator=*/false,
                                  /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  auto [digest, rest] = (*file)->getBuffer().split('\n');
  if (digest != digestOf({key, rest}))
    return std::nullopt;
  Entry entry;
  for (size_t size = 0; !rest.consumeInteger(10, size) && rest.consume_front("\n");
       rest = rest.substr(size))
    entry.push_back(rest.take_front(size).str());
  return entry;
}

void DiskCache::write(llvm::StringRef key, const Entry &entry) const {
  if (path.empty() || llvm::sys::fs::create_directories(path, true, llvm::sys::fs::owner_all))
    return;
  std::string contents;
  for (const std::string &part : entry)
    contents += std::to_string(part.size()) + "\n" + part;
  // Written beside its place and then renamed, so a reader sees all of an entry or none.
  int descriptor = -1;
  llvm::SmallString<128> draft;
  if (llvm::sys::fs::createUniqueFile(fileOf(key) + "-%%%%%%%%", descriptor, draft))
    return;
  llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  stream << digestOf({key, contents}) << '\n' << contents;
  stream.close();
  if (stream.has_error() || llvm::sys::fs::rename(draft, fileOf(key)))
    (void)llvm::sys::fs::remove(draft);
  stream.clear_error();

  llvm::CachePruningPolicy policy;
  // Listing a full cache takes a tenth of a second.
  policy.Interval = std::chrono::minutes(20);
  policy.MaxSizeBytes = kMaxBytes;
  policy.MaxSizeFiles = kMaxEntries;
  llvm::pruneCache(path, policy);
}

} // namespace plait
