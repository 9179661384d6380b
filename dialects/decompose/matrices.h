// Linear algebra on batches of real or complex matrices, written with C++'s operators.
#ifndef PLAIT_DIALECTS_DECOMPOSE_MATRICES_H
#define PLAIT_DIALECTS_DECOMPOSE_MATRICES_H

#include "dialects/decompose/complex_tensor.h"
#include "dialects/plait/library_calls.h"

namespace mlir::plait::decompose {

/// A tensor whose last two dimensions are those of matrices. In all that follows, a real operand
/// may meet a complex one, and the batches are equal.
class Matrices {
public:
  Matrices(GraphBuilder &b, Tensor x) : b(&b), x(x) {}

  operator Tensor() const { return x; }
  GraphBuilder &builder() const { return *b; }
  Matrices with(Tensor other) const { return {*b, other}; }
  ArrayRef<int64_t> batch() const { return x.shape().drop_back(2); }
  int64_t rows() const { return x.shape().end()[-2]; }
  int64_t columns() const { return x.shape().back(); }
  /// The type of a tensor with this batch and these elements, followed by `last`.
  RankedTensorType typeWith(ArrayRef<int64_t> last) const {
    return x.type().clone(concat(batch(), last));
  }

  Matrices real() const { return with(x.re); }
  Matrices conjugate() const;
  Matrices transposed() const;
  Matrices adjoint() const { return transposed().conjugate(); }
  Matrices leftColumns(int64_t count) const;
  Matrices topRows(int64_t count) const;
  /// The elements whose row compares so with their column, and zeros elsewhere.
  Matrices where(Comparison kind) const;
  /// Real matrices of this shape.
  Matrices filled(double number) const { return with(b->constantLike(x.re, number)); }
  Matrices identity() const { return filled(1).where(Comparison::Eq); }
  /// Matrices of this shape in which element (i, j) is element i of `vectors`, or element j.
  Matrices byRow(Tensor vectors) const;
  Matrices byColumn(Tensor vectors) const;
  Tensor diagonal() const;

  // Element by element.
  Matrices times(const Matrices &other) const;
  Matrices over(const Matrices &other) const;
  /// Row i of the result is row `order[i]`.
  Matrices permuted(Value order) const;

private:
  GraphBuilder *b;
  Tensor x;
};

Matrices operator+(const Matrices &x, const Matrices &y);
Matrices operator-(const Matrices &x);
inline Matrices operator-(const Matrices &x, const Matrices &y) { return x + -y; }
Matrices operator*(const Matrices &x, const Matrices &y);

/// A plait.routine on the parts of `inputs`.
Tensors callLibrary(GraphBuilder &b, StringRef name, ArrayRef<Tensor> inputs,
                    ArrayRef<RankedTensorType> results, ArrayRef<double> parameters,
                    int64_t batchRank);

/// The Fourier transform along the last dimensions, in which the signal has these `lengths`.
Tensor transform(GraphBuilder &b, FftKind kind, Tensor x, ArrayRef<int64_t> lengths);
/// The kind of `op`, if it is an FFT that is well formed and not empty.
std::optional<FftKind> matchFft(RoutineOp op);

// These take matrices of one type, with parts of f32 or f64.
Matrices solveTriangular(const Matrices &a, const Matrices &b, TriangularSolve form);
/// The x of a x = b, or of adjoint(a) x = b.
Matrices solve(const Matrices &a, const Matrices &b, bool isAdjoint);
/// The factors q and r of tall matrices, where q has this many columns.
std::pair<Matrices, Matrices> factorQr(const Matrices &a, int64_t columns);

/// The inverse of each permutation along the last dimension.
Value invertPermutations(GraphBuilder &b, Value order);

} // namespace mlir::plait::decompose

#endif
