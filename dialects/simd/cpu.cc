#include "dialects/simd/cpu.h"

#include "dialects/simd/microkernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <unistd.h>

namespace mlir::plait::simd {
namespace {

constexpr llvm::StringLiteral kX86 = "x86_64-unknown-linux-gnu", kArm = "aarch64-unknown-linux-gnu";

// Code for an unknown maker's core avoids what is slow on any of them.
Cpu avx2() {
  Cpu cpu{kX86.str(), "x86-64-v3", "+avx2,+bmi2,+f16c,+fma", 32, 16, /*hasFma=*/true};
  cpu.prefetchFillsL1 = true;
  return cpu;
}

Cpu avx512() {
  Cpu cpu{kX86.str(), "x86-64-v4", "+avx512bw,+avx512dq,+avx512f,+avx512vl", 64, 32, true};
  cpu.l2Bytes = 1 << 20;
  return cpu;
}

Cpu neon() { return {kArm.str(), "generic", "+neon", 16, 32, /*hasFma=*/true}; }

llvm::Triple hostTriple() { return llvm::Triple(llvm::sys::getProcessTriple()); }

Cpu portable() { return {hostTriple().str(), hostTriple().isX86() ? "x86-64" : "generic", ""}; }

const llvm::StringMap<bool> &hostFeatures() {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features;
}

Cpu detectHost() {
  Cpu cpu = portable();
  for (const Cpu &candidate : {neon(), avx2(), avx512()})
    if (candidate.runsOnHost())
      cpu = candidate;
  cpu.triple = hostTriple().str();
  cpu.model = llvm::sys::getHostCPUName();
  llvm::SmallVector<std::string> features;
  for (const auto &feature : hostFeatures())
    features.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(features);
  cpu.features = llvm::join(features, ",");
#ifdef __x86_64__
  cpu.streamsToL1 = __builtin_cpu_is("intel");
  cpu.prefetchFillsL1 &= __builtin_cpu_is("amd") != 0;
#endif
  // Virtual machines and most Arm kernels report no sizes; the defaults then stand.
  if (int64_t bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes >= 16 << 10)
    cpu.l1Bytes = bytes;
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes >= 128 << 10)
    cpu.l2Bytes = std::min<int64_t>(bytes, 2 << 20);
  return cpu;
}

} // namespace

llvm::Expected<Cpu> Cpu::named(llvm::StringRef name, int64_t threads) {
  static const Cpu host = detectHost();
  const std::pair<llvm::StringRef, Cpu> known[] = {{"host", host},
                                                   {"avx2", avx2()},
                                                   {"avx512", avx512()},
                                                   {"neon", neon()},
                                                   {"portable", portable()}};
  auto [base, extras] = name.split('+');
  for (auto [candidate, cpu] : known) {
    if (candidate != base)
      continue;
    cpu.threads = std::max<int64_t>(threads, 1);
    for (llvm::StringRef feature : llvm::split(extras, '+'))
      if (!feature.empty())
        cpu.features += (cpu.features.empty() ? "+" : ",+") + feature.str();
    return cpu;
  }
  return llvm::createStringError("unknown CPU '" + name +
                                 "'; the choices are host, avx2, avx512, neon and portable");
}

bool Cpu::has(llvm::StringRef feature) const {
  return llvm::is_contained(llvm::split(features, ','), "+" + feature.str());
}

int64_t Cpu::panelBytes() const { return MicrokernelKind::choose(*this).vectors * vectorBytes; }

int64_t Cpu::panelWidth(int64_t columns, int64_t elementBytes) const {
  auto fitting = static_cast<int64_t>(llvm::PowerOf2Ceil(columns * elementBytes));
  return std::clamp(fitting, vectorBytes, panelBytes()) / elementBytes;
}

bool Cpu::runsOnHost() const {
  if (llvm::Triple(triple).getArch() != hostTriple().getArch())
    return false;
  return llvm::all_of(llvm::split(features, ','), [](llvm::StringRef feature) {
    return !feature.consume_front("+") || hostFeatures().lookup(feature);
  });
}

} // namespace mlir::plait::simd
