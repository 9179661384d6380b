// What the parameters of a plait.routine mean, for the library calls that have several.
#ifndef PLAIT_DIALECTS_PLAIT_LIBRARY_CALLS_H
#define PLAIT_DIALECTS_PLAIT_LIBRARY_CALLS_H

#include "dialects/plait/shapes.h"

namespace mlir::plait {

/// The parameters of "fft" are this, and then the signal's length along each of its last
/// dimensions.
enum class FftKind : uint8_t { Forward, Inverse, FromReal, ToReal };

/// "triangular_solve" gives the x of a x = b.
struct TriangularSolve {
  /// Parameters that are left out are false.
  static TriangularSolve read(ArrayRef<double> parameters) {
    auto flag = [&](size_t i) { return i < parameters.size() && parameters[i] != 0; };
    return {flag(0), flag(1), flag(2), flag(3)};
  }
  SmallVector<double, 4> parameters() const {
    return {double(isLower), double(hasUnitDiagonal), double(isTransposed), double(isOnRight)};
  }

  /// Which triangle of a is read, before any transposition.
  bool isLower = false;
  bool hasUnitDiagonal = false;
  /// Whether the transpose of a stands for a. It is not conjugated.
  bool isTransposed = false;
  /// Whether the equation is x a = b.
  bool isOnRight = false;
};

} // namespace mlir::plait

#endif
