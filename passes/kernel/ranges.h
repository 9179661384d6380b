// Parts of a dimension that are known at run time, and whose last group may be ragged.
#ifndef PLAIT_PASSES_KERNEL_RANGES_H
#define PLAIT_PASSES_KERNEL_RANGES_H

#include "dialects/simd/index.h"

namespace mlir::plait {

/// A dimension of `size` elements, in groups of `step`; the last group may be short.
struct Axis {
  int64_t size, step;

  int64_t wholeGroups() const { return size / step; }
  int64_t groups() const { return llvm::divideCeilSigned(size, step); }
  int64_t left() const { return size % step; }
};

/// The groups [begin, end) of an axis.
struct Range {
  using Lanes = simd::Lanes;

  /// Part `number` of `parts` that are as equal as can be.
  static Range part(simd::IndexSpace &space, Axis axis, int64_t parts,
                    const simd::IndexExpr &number);
  /// The groups that hold the elements [first, limit), as a block op gives them.
  static Range between(simd::Writer &w, Axis axis, Value first, Value limit);

  // In elements.
  Lanes first() const { return begin * axis.step; }
  Lanes limit() const;
  Lanes length() const { return limit() - first(); }
  /// first(), as a multiple of the step.
  simd::IndexExpr start(simd::IndexSpace &space) const;
  Lanes wholeEnd() const;

  /// Calls body(first element, group's number from `begin`, width) for each whole group, then for
  /// the short one, if it is in the range.
  void forEach(simd::IndexSpace &space,
               function_ref<void(const simd::IndexExpr &, Lanes, int64_t)> body) const;
  /// The same elements, one to a group.
  Range elements() const { return {{axis.size, 1}, first(), limit()}; }
  /// The same elements in groups of `step`, which divides the present one.
  Range finer(int64_t step) const;

  Axis axis;
  Lanes begin, end;
};

} // namespace mlir::plait

#endif
