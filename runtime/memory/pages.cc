#include "runtime/memory/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace plait::runtime {

void consume(std::span<std::byte> bytes, absl::FunctionRef<void(std::span<const std::byte>)> read) {
  constexpr size_t kPieceBytes = 4 << 20;
  const size_t page = getpagesize();
  while (!bytes.empty()) {
    std::span<std::byte> piece = bytes.first(std::min(bytes.size(), kPieceBytes));
    bytes = bytes.subspan(piece.size());
    read(piece);
    void *start = piece.data();
    if (size_t size = piece.size(); size == kPieceBytes && std::align(page, page, start, size))
      madvise(start, size - size % page, MADV_DONTNEED);
  }
}

void moveBytes(std::span<std::byte> from, void *to) {
  auto *next = static_cast<std::byte *>(to);
  consume(from,
          [&](std::span<const std::byte> piece) { next = std::ranges::copy(piece, next).out; });
}

} // namespace plait::runtime
