// A tensor that is stored at its bounds, and where its true elements lie in it.
#ifndef PLAIT_PASSES_DYNAMIC_PADDED_H
#define PLAIT_PASSES_DYNAMIC_PADDED_H

#include "dialects/plait/builder.h"
#include "passes/dynamic/sizes.h"

namespace mlir::plait::dynamic {

/// What the padding along a digit holds, wherever the other digits are within their sizes.
/// Following this through a softmax leaves it with one mask, in the form that attention is
/// recognized by.
enum class Fill : uint8_t { Undefined, MinusInfinity, Zero };

/// A factor of a dimension, of which the first `size` positions out of `bound` are real.
struct Digit {
  int64_t bound;
  AffineExpr size;
  Fill fill = Fill::Undefined;
};

/// A dimension, as its digits, major first. It has several after a reshape has merged a dynamic
/// dimension into another: the padding then stays where it was, between the true elements, since a
/// later reshape usually splits them again. With one digit, it is *dense*.
struct Extent {
  SmallVector<Digit, 2> digits;
  /// Whether all positions hold the same, padding included, so that any digits would do.
  bool isUniform = false;
};

struct Padded {
  Value value;
  SmallVector<Extent, 4> dims;
};

/// Builds the ops that move and mask padded tensors.
class PaddedBuilder : public GraphBuilder {
public:
  /// Inserts at the end of `entry`, whose last arguments are the sizes of the dimensions.
  PaddedBuilder(Location location, Block *entry, const Sizes &sizes, size_t dimensions);

  /// As an i64 scalar, which is computed at the start of the function.
  Value valueOf(AffineExpr size);
  AffineExpr sizeOf(const Extent &extent) const;
  bool isDynamic(const Extent &extent) const { return !sizes.isStatic(sizeOf(extent)); }
  bool haveSameDigits(const Extent &x, const Extent &y) const;
  Extent dense(AffineExpr size) const { return {{{sizes.boundOf(size), size}}}; }

  /// Moves the true elements along `dim` to its front.
  void makeDense(Padded &x, int64_t dim);
  void makeDense(Padded &x);
  /// The true elements, in row-major order, as a tensor of that true shape.
  Padded reshapeTo(Padded x, ArrayRef<AffineExpr> shape);

  /// Booleans of `shape` that tell whether the position along `dim` is below the scalar `limit`.
  Value isBelow(ArrayRef<int64_t> shape, int64_t dim, Value limit);
  /// Booleans that are false in the padding along `dims`. Null if there is none.
  Value isInside(const Padded &x, ArrayRef<int64_t> dims);
  /// Puts the scalar `fill` into the padding along `dims`.
  void mask(Padded &x, ArrayRef<int64_t> dims, Value fill);
  /// `length` positions along `dim`, of which i holds position i - `offset` of `x`, or else `fill`.
  Value shift(Value x, int64_t dim, Value offset, int64_t length, Value fill = {});

private:
  /// Replaces `dim` by the dimensions of `positions`.
  Value takeAlong(Value x, int64_t dim, Value positions);
  SmallVector<Digit, 2> merged(ArrayRef<Digit> digits) const;
  std::optional<SmallVector<Extent, 4>> regroup(ArrayRef<Extent> dims,
                                                ArrayRef<AffineExpr> shape) const;

  const Sizes &sizes;
  SmallVector<Value> sizeArguments;
  /// Sizes are computed just before this.
  Operation *anchor;
  DenseMap<AffineExpr, Value> computed;
};

} // namespace mlir::plait::dynamic

#endif
