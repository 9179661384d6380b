// The integers that differ between the instances of a program, and formulas for them.
#ifndef PLAIT_PASSES_DYNAMIC_SIZES_H
#define PLAIT_PASSES_DYNAMIC_SIZES_H

#include "dialects/plait/dynamic.h"

#include <map>

namespace mlir::plait::dynamic {

/// One integer, as each instance has it.
using Samples = SmallVector<int64_t, 8>;

/// The sizes of the dimensions for which a program is to be instantiated. The first has no special
/// size, and the last has the bounds. In between are a step along each dimension, the corners of
/// their ranges, and a further point, so that no formula that holds only in part can fit them all.
SmallVector<Dims> chooseSamplePoints(ArrayRef<Dimension> dimensions);

class Sizes {
public:
  Sizes(ArrayRef<Dimension> dimensions, MLIRContext *context);

  /// Null unless the samples are affine in the dimensions, or in a product of known sizes.
  AffineExpr fit(const Samples &samples);
  /// Offers a formula that no fit would find, such as the number of a strided window's positions.
  void propose(AffineExpr size) { known.try_emplace(samplesOf(size), size); }

  Samples samplesOf(AffineExpr size) const;
  int64_t boundOf(AffineExpr size) const { return samplesOf(size).back(); }
  bool isStatic(AffineExpr size) const { return llvm::all_equal(samplesOf(size)); }
  bool areEqual(AffineExpr x, AffineExpr y) const { return x == y || samplesOf(x) == samplesOf(y); }
  /// Whether the size is greatest at the bounds.
  bool grows(AffineExpr size) const;
  AffineExpr constant(int64_t number) const { return getAffineConstantExpr(number, context); }

private:
  AffineExpr fitAffine(const Samples &samples) const;
  AffineExpr fitProduct(const Samples &samples, int factors) const;

  ArrayRef<Dimension> dimensions;
  MLIRContext *context;
  SmallVector<Dims> points;
  std::map<Samples, AffineExpr> known;
};

} // namespace mlir::plait::dynamic

#endif
