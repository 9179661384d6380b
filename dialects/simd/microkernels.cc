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

Lanes addInt8Quads(Lanes unsignedBytes, Lanes signedBytes, Lanes sums) {
  Writer &w = sums.writer();
  return w.intrinsic(
      sums.width() == 16 ? "llvm.x86.avx512.vpdpbusd.512" : "llvm.x86.avx512.vpdpbusd.256",
      {sums, reinterpret(unsignedBytes, w.getI8Type()), reinterpret(signedBytes, w.getI8Type())},
      sums.value().getType());
}

Lanes addUInt8Quads(Lanes x, Lanes y, Lanes sums) { return addInt8Quads(y, x, sums); }

bool suits(Factors wanted, Factors given) {
  return wanted == given || wanted == Factors::Any ||
         (wanted == Factors::Int16 && given >= Factors::Int8);
}

// Six rows are what x86 can address without running out of pointers. Without FMA, a product needs a
// register of its own. The last row serves any CPU.
constexpr MicrokernelKind kKinds[] = {
    {"avx512_bf16", Factors::BFloat16, "avx512bf16", 64, 6, 4, addBFloat16Pairs},
    {"avx512_i8", Factors::Int8, "avx512vnni", 64, 6, 4, addInt8Quads},
    {"avx512_u8", Factors::UInt8, "avx512vnni", 64, 6, 4, addUInt8Quads},
    {"avx512_i16", Factors::Int16, "avx512bw", 64, 6, 4, addInt16Pairs},
    {"avx512", Factors::Any, "avx512f", 64, 6, 4, mulAdd},
    {"avx2_i8", Factors::Int8, "avxvnni", 32, 6, 2, addInt8Quads},
    {"avx2_u8", Factors::UInt8, "avxvnni", 32, 6, 2, addUInt8Quads},
    {"avx2_i16", Factors::Int16, "avx2", 32, 6, 2, addInt16Pairs},
    {"avx2", Factors::Any, "avx2", 32, 6, 2, mulAdd},
    {"neon", Factors::Any, "neon", 16, 6, 4, mulAdd},
    {"portable", Factors::Any, "", 16, 4, 2, mulAdd},
};

} // namespace

const MicrokernelKind &MicrokernelKind::choose(const Cpu &cpu, Factors factors) {
  return *std::find_if(kKinds, std::end(kKinds) - 1, [&](const MicrokernelKind &kind) {
    return suits(kind.factors, factors) && kind.vectorBytes == cpu.vectorBytes &&
           cpu.has(kind.feature);
  });
}

const MicrokernelKind *MicrokernelKind::named(StringRef name) {
  const auto *found =
      llvm::find_if(kKinds, [&](const MicrokernelKind &kind) { return kind.name == name; });
  return found == std::end(kKinds) ? nullptr : found;
}

// A tile of 24 vectors hides the loop's cost, and unrolled it makes LLVM spill.
int64_t MicrokernelKind::unrollFor(int64_t vectors) { return vectors > 2 ? 1 : kMaxUnroll; }

Lanes narrowFactor(Lanes x, int64_t group) {
  return convert(x.isFloat() ? bitsOf(x) >> 16 : x, x.writer().getIntegerType(32 / group));
}

Lanes joinNeighbours(Lanes factors, Type sums) { return reinterpret(factors, sums); }

Lanes joinFactors(ArrayRef<Lanes> factors, Type sums) {
  auto word = [](Lanes part) { return convert(part, part.writer().getI32Type(), true); };
  Lanes joined = word(factors[0]);
  for (int64_t i : llvm::seq<int64_t>(1, std::ssize(factors)))
    joined = joined | (word(factors[i]) << (i * factors[i].bits()));
  return bitcast(joined, sums);
}

} // namespace mlir::plait::simd
