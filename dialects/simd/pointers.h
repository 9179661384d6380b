// Memory as LLVM sees it, for code that is written after the tile dialect has been lowered.
#ifndef PLAIT_DIALECTS_SIMD_POINTERS_H
#define PLAIT_DIALECTS_SIMD_POINTERS_H

#include "dialects/simd/lanes.h"

namespace mlir::plait::simd {

Type pointerType(MLIRContext *context);
/// Integers of under 8 bits take a byte each.
Type storedType(Type element);

/// pointer + offset elements.
Lanes advance(Lanes pointer, Type element, Lanes offset);

/// Consecutive elements. `element` takes whole bytes. If nothing in this function writes the
/// memory, saying that it `isReadOnly` lets the load move past any store.
Lanes loadAt(Lanes pointer, Type element, int64_t width = 1, bool isReadOnly = false);
/// One element for each pointer of a vector.
Lanes gather(Lanes pointers, Type element);
void storeAt(Lanes pointer, Lanes value);
/// Asks for the cache line, which need not exist. One that `isFar` ahead stops short of L1.
void prefetch(Lanes pointer, bool isFar = false);
/// Stack memory that lasts as long as the function.
Lanes allocateOnStack(Writer &w, Type element, int64_t count);

} // namespace mlir::plait::simd

#endif
