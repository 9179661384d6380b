// Counter-based random bits, from iota and integer ops, so that no bit depends on the mesh.
// The generators are those of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
#ifndef PLAIT_DIALECTS_DECOMPOSE_RANDOM_BITS_H
#define PLAIT_DIALECTS_DECOMPOSE_RANDOM_BITS_H

#include "dialects/decompose/expression.h"

namespace mlir::plait::decompose {

/// Unsigned integers of 32 bits, the least significant first.
using Words = SmallVector<Expr, 4>;

/// The two halves of an unsigned integer of 64 bits, and the reverse.
Words splitWords(Expr x);
Expr joinWords(Expr low, Expr high);

/// The scalar `start` plus each element's row-major position.
Expr countFrom(Expr start, ArrayRef<int64_t> shape);

/// ThreeFry-2x32-20 of the two words `x`, under a key of 64 bits.
Words threeFry(Expr key, Words x);
/// The four words of Philox-4x32-10. Each argument has 64 bits.
Words philox(Expr key, Expr counterLow, Expr counterHigh);

} // namespace mlir::plait::decompose

#endif
