// The table of microkernels: what each kind of CPU can multiply, and in which register tile.
#ifndef PLAIT_DIALECTS_SIMD_MICROKERNELS_H
#define PLAIT_DIALECTS_SIMD_MICROKERNELS_H

#include "dialects/simd/lanes.h"

namespace mlir::plait::simd {

/// What a product's factors are known to be.
enum class Factors : uint8_t {
  /// Values of the sums' own type.
  Any,
  /// bf16 values, for sums of f32.
  BFloat16,
  /// Values that fit an i16, for sums of i32.
  Int16,
  /// Bytes, for sums of i32. Those of rhs are signed or unsigned, and those of lhs the opposite.
  Int8,
  UInt8
};

struct MicrokernelKind {
  /// The first row of the table that the CPU can run on such factors.
  static const MicrokernelKind &choose(const Cpu &cpu, Factors factors = Factors::Any);
  /// Null if there is none of that name.
  static const MicrokernelKind *named(StringRef name);

  /// How many steps of the depth share one element of a packed operand.
  int64_t group() const { return factors == Factors::Any ? 1 : factors < Factors::Int8 ? 2 : 4; }
  /// How many steps of the depth one trip of the inner loop takes: a power of two up to kMaxUnroll.
  static int64_t unrollFor(int64_t vectors);
  static constexpr int64_t kMaxUnroll = 4;

  StringLiteral name;
  Factors factors;
  /// What the CPU needs: one of LLVM's features, and vectors of this size.
  StringLiteral feature;
  int64_t vectorBytes;
  /// The greatest register tile.
  int64_t rows, vectors;
  /// Adds products to sums. For groups of factors, all three are whole registers.
  Lanes (*multiplyAdd)(Lanes x, Lanes y, Lanes sums);
};

/// The bits that hold the value of a factor, where `group` of them share 32.
Lanes narrowFactor(Lanes x, int64_t group);
/// Words that look like `sums`, from narrowed factors: from neighbouring lanes of one vector, or
/// from the same lanes of several.
Lanes joinNeighbours(Lanes factors, Type sums);
Lanes joinFactors(ArrayRef<Lanes> factors, Type sums);

} // namespace mlir::plait::simd

#endif
