// The one description of the machine, for the cost model and for code generation.
#ifndef PLAIT_DIALECTS_SIMD_CPU_H
#define PLAIT_DIALECTS_SIMD_CPU_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::plait::simd {

constexpr int64_t kCacheLine = 64;

struct Cpu {
  /// For LLVM.
  std::string triple, model, features;

  int64_t vectorBytes = 16;
  int64_t vectorRegisters = 16;
  bool hasFma = false;

  /// For each core.
  int64_t l1Bytes = 32 << 10, l2Bytes = 512 << 10;
  /// Shared, and a guess.
  int64_t l3Bytes = 16 << 20;

  // Rates of one core, rounded from measurements on a Zen 3. They serve for every CPU, since
  // choices depend on their ratios, which differ far less than the rates do.
  double hertz = 3e9;
  /// Vector instructions that start in a cycle, and the cycles until a float result can be used.
  double issueWidth = 2, floatLatency = 4;
  double l2BytesPerSecond = 64e9, l3BytesPerSecond = 30e9, memoryBytesPerSecond = 12e9;
  /// To hand work to another thread, and learn that it is done.
  double handOverSeconds = 1e-6;

  /// Whether a stream from memory is best fetched straight into L1. An Ice Lake streams a tenth
  /// faster so, and with requests for L2 it is slower than with none.
  bool streamsToL1 = false;
  /// Whether a prefetch may fill L1 whatever its hint, as on AMD's cores before AVX-512.
  bool prefetchFillsL1 = false;
  /// How many threads to cut work for. Results never depend on it.
  int64_t threads = 1;

  /// `name` is "host", "avx2", "avx512", "neon", or "portable" (the host's architecture, with no
  /// extension). More of LLVM's features may follow, as in "avx512+avx512vnni".
  static llvm::Expected<Cpu> named(llvm::StringRef name, int64_t threads);

  bool has(llvm::StringRef feature) const;
  /// Whether streams `stride` bytes apart evict each other from a set of L1, if they are prefetched
  /// side by side.
  bool streamsCollide(int64_t stride) const { return prefetchFillsL1 && stride % 4096 == 0; }
  /// The width of a packed panel, which is that of the microkernels' register tile.
  int64_t panelBytes() const;
  /// The elements in a row of a panel, for a matrix of this many columns.
  int64_t panelWidth(int64_t columns, int64_t elementBytes) const;
  /// Whether the host can run code made for this CPU.
  bool runsOnHost() const;
};

} // namespace mlir::plait::simd

#endif
