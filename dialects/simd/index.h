// Symbolic indices. Knowing them as sums of terms with ranges is what lets a chain of views end in
// one contiguous load, and lets most bounds checks vanish.
#ifndef PLAIT_DIALECTS_SIMD_INDEX_H
#define PLAIT_DIALECTS_SIMD_INDEX_H

#include "dialects/simd/lanes.h"

#include <deque>

namespace mlir::plait::simd {

struct Atom;
class IndexSpace;

/// A constant plus multiples of atoms. A remainder is kept as x - n * (x / n), so splitting an
/// index into coordinates and joining them again gives it back.
class IndexExpr {
public:
  struct Term {
    const Atom *atom;
    int64_t factor;
    bool operator==(const Term &) const = default;
  };

  IndexExpr(int64_t constant = 0) : offset(constant) {}
  explicit IndexExpr(const Atom *atom) : parts{{atom, 1}} {}

  int64_t constant() const { return offset; }
  ArrayRef<Term> terms() const { return parts; }
  bool isConstant() const { return parts.empty(); }
  int64_t least() const;
  int64_t greatest() const;
  /// A bound on the magnitude of any partial sum of the terms. It cannot overflow.
  double reach() const;
  /// How deeply quotients nest in this.
  int64_t depth() const;
  /// The number of lanes, or 1 if they all agree.
  int64_t width() const;
  /// The part that all lanes share, with the constant.
  IndexExpr uniformPart() const;
  /// What each lane adds to uniformPart(), if that is known at compile time.
  std::optional<SmallVector<int64_t>> laneOffsets() const;
  /// How much this grows when `variable` grows by 1, if that is constant.
  std::optional<int64_t> strideIn(const IndexExpr &variable) const;

  friend IndexExpr operator+(const IndexExpr &x, const IndexExpr &y);
  friend IndexExpr operator*(const IndexExpr &x, int64_t factor);
  friend IndexExpr operator-(const IndexExpr &x, const IndexExpr &y) { return x + y * -1; }
  /// Rounds down. The divisor is positive.
  friend IndexExpr operator/(const IndexExpr &x, int64_t divisor);
  friend IndexExpr operator%(const IndexExpr &x, int64_t n) { return x - x / n * n; }
  bool operator==(const IndexExpr &) const = default;
  friend llvm::hash_code hash_value(const IndexExpr &x); // NOLINT(readability-identifier-naming)

private:
  int64_t offset = 0;
  SmallVector<Term, 3> parts; // In order of creation of their atoms.
};

using Coordinates = SmallVector<IndexExpr, 4>;

/// A value known at run time, the lane's number, a quotient, or an index that is clamped.
struct Atom {
  IndexSpace *space;
  size_t number;
  int64_t least, greatest, width;
  Lanes variable;
  /// What is divided, or if there is no divisor, what is clamped to the atom's range.
  IndexExpr dividend;
  int64_t divisor = 0;
  int64_t depth = 0;
  /// The variables and lane numbers that the dividend depends on.
  SmallVector<const Atom *, 0> sources;
  /// Each lane's value, if it is known at compile time.
  SmallVector<int64_t, 0> laneValues;
};

/// Owns atoms, and turns indices into the tile dialect's index ops and back.
class IndexSpace {
public:
  /// Without a writer, indices can only be analysed.
  explicit IndexSpace(Writer *writer = nullptr) : w(writer) {}

  /// An integer that is promised to lie in [least, greatest].
  IndexExpr variable(Lanes value, int64_t least, int64_t greatest);
  /// Stands for any such integer in an analysis, and cannot be emitted.
  IndexExpr unknown(int64_t least, int64_t greatest, int64_t width = 1);
  /// 0, 1, ..., width - 1.
  IndexExpr lanes(int64_t width);
  /// `x` brought into [least, greatest], as one term that later arithmetic does not look into.
  IndexExpr clamp(const IndexExpr &x, int64_t least, int64_t greatest);

  /// As i64; or for a vector whose values fit, as i32.
  Lanes emit(const IndexExpr &x);
  /// The inverse of emit. Any other integer is a variable of which nothing is known.
  IndexExpr read(Value value);
  /// Whether least <= x < limit. Constant or uniform, wherever ranges and alignment show it.
  Lanes within(const IndexExpr &x, int64_t least, int64_t limit);

  /// Runs `body` for 0 <= i < count, with no loop if the count is 0 or 1.
  LanesList loop(int64_t count, ArrayRef<Lanes> inits,
                 function_ref<LanesList(IndexExpr, ArrayRef<Lanes>)> body);
  void loop(int64_t count, function_ref<void(IndexExpr)> body);

  Writer &writer() const { return *w; }
  /// The element type that `emit` gives `x`.
  Type typeOf(const IndexExpr &x) const;

private:
  friend IndexExpr operator/(const IndexExpr &x, int64_t divisor);
  Atom &addAtom(int64_t least, int64_t greatest, int64_t width);
  Atom &derive(const IndexExpr &x, int64_t least, int64_t greatest);
  IndexExpr quotient(const IndexExpr &dividend, int64_t divisor);
  IndexExpr adopt(Value value, int64_t least, int64_t greatest);
  Value emit(const Atom &atom);
  Lanes isNegative(const IndexExpr &x);

  Writer *w;
  std::deque<Atom> atoms;
  DenseMap<int64_t, const Atom *> laneAtoms;
  DenseMap<size_t, SmallVector<const Atom *, 1>> quotients;
  DenseMap<const Atom *, Lanes> emitted;
  DenseMap<Value, IndexExpr> known;
};

/// Writes x as step * quotient + rest, where the least value of the rest is in [0, step).
std::pair<IndexExpr, IndexExpr> splitMultiples(const IndexExpr &x, int64_t step);

/// The row-major position of `coordinates`, and its inverse.
IndexExpr flatten(ArrayRef<IndexExpr> coordinates, ArrayRef<int64_t> shape);
Coordinates unflatten(const IndexExpr &position, ArrayRef<int64_t> shape);

} // namespace mlir::plait::simd

#endif
