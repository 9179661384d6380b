#include "dialects/simd/microkernels.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <numeric>

namespace mlir::plait::simd {
namespace {

Lanes reinterpret(Lanes x, Type element) {
  int64_t width = x.width() * x.bits() / element.getIntOrFloatBitWidth();
  Writer &w = x.writer();
  return w.wrap(LLVM::BitcastOp::create(w, vectorOf(element, width), x.value()));
}

Lanes addBFloat16Pairs(Lanes x, Lanes y, Lanes sums) {
  Writer &w = x.writer();
  return w.intrinsic("llvm.x86.avx512bf16.dpbf16ps.512",
                     {sums, reinterpret(x, w.getBF16Type()), reinterpret(y, w.getBF16Type())},
                     sums.value().getType());
}

// With VNNI, LLVM makes one instruction of the product and the sum.
Lanes addInt16Pairs(Lanes x, Lanes y, Lanes sums) {
  Writer &w = x.writer();
  return sums +
         w.intrinsic(sums.width() == 16 ? "llvm.x86.avx512.pmaddw.d.512" : "llvm.x86.avx2.pmadd.wd",
                     {reinterpret(x, w.getI16Type()), reinterpret(y, w.getI16Type())},
                     sums.value().getType());
}

// Six rows are what x86 can address without running out of pointers. Without FMA, a product needs a
// register of its own. The last row serves any CPU.
constexpr MicrokernelKind kKinds[] = {
    {"avx512_bf16", Factors::BFloat16, "avx512bf16", 64, 6, 4, addBFloat16Pairs},
    {"avx512_i16", Factors::Int16, "avx512bw", 64, 6, 4, addInt16Pairs},
    {"avx512", Factors::Any, "avx512f", 64, 6, 4, mulAdd},
    {"avx2_i16", Factors::Int16, "avx2", 32, 6, 2, addInt16Pairs},
    {"avx2", Factors::Any, "avx2", 32, 6, 2, mulAdd},
    {"neon", Factors::Any, "neon", 16, 6, 4, mulAdd},
    {"portable", Factors::Any, "", 16, 4, 2, mulAdd},
};

} // namespace

const MicrokernelKind &MicrokernelKind::choose(const Cpu &cpu, Factors factors) {
  return *std::find_if(kKinds, std::end(kKinds) - 1, [&](const MicrokernelKind &kind) {
    return (kind.factors == factors || kind.factors == Factors::Any) &&
           kind.vectorBytes == cpu.vectorBytes && cpu.has(kind.feature);
  });
}

const MicrokernelKind *MicrokernelKind::named(StringRef name) {
  const auto *found =
      llvm::find_if(kKinds, [&](const MicrokernelKind &kind) { return kind.name == name; });
  return found == std::end(kKinds) ? nullptr : found;
}

// A tile of 24 vectors hides the loop's cost, and unrolled it makes LLVM spill.
int64_t MicrokernelKind::unrollFor(int64_t vectors) { return vectors > 2 ? 1 : kMaxUnroll; }

Lanes narrowFactor(Lanes x) {
  return convert(x.isFloat() ? bitsOf(x) >> 16 : x, x.writer().getI16Type());
}

Lanes joinPairs(Lanes neighbours, Type sums) { return reinterpret(neighbours, sums); }

Lanes joinPairs(Lanes first, Lanes second, Type sums) {
  auto word = [](Lanes half) { return convert(half, half.writer().getI32Type(), true); };
  return bitcast(word(first) | (word(second) << 16), sums);
}

} // namespace mlir::plait::simd
