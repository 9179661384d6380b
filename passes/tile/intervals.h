// Interval arithmetic at run time: bounds on what a scalar body yields for a block of arguments.
#ifndef PLAIT_PASSES_TILE_INTERVALS_H
#define PLAIT_PASSES_TILE_INTERVALS_H

#include "dialects/plait/formula.h"

namespace mlir::plait {

/// Two f64 scalars, both included. An end that is NaN says nothing. A boolean is 0 or 1.
struct Interval {
  Lanes least, greatest;

  Lanes isZero() const { return (least == 0) & (greatest == 0); }
};

/// exp(x) is zero below this, in any float type as wide as `element` or narrower.
double exponentUnderflow(Type element);

/// Emits bounds on the values of a body, from bounds on its arguments.
///
/// Zero times anything counts as zero, so the bounds hold for every value but the NaN that
/// 0 * infinity, 0 * NaN and 0 / 0 give.
class IntervalEmitter {
public:
  IntervalEmitter(simd::Writer &w, function_ref<Interval(unsigned argument)> ofArgument)
      : w(w), ofArgument(ofArgument) {}

  Interval of(Value value);

private:
  Interval ofOp(Operation *op);
  Interval ofUnary(UnaryOp op);
  Interval ofBinary(BinaryOp op);
  Interval ofComparison(CompareOp op);
  /// Allows for what `element` does to an exact result: it rounds or wraps.
  Interval fit(Interval x, Type element);
  Interval between(double least, double greatest);

  simd::Writer &w;
  function_ref<Interval(unsigned)> ofArgument;
  DenseMap<Value, Interval> known;
};

} // namespace mlir::plait

#endif
