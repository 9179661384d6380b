// Factorizations and solves, for real and complex matrices in the last two dimensions.
//
// Integers become F64, and narrow floats F32. A matrix that is singular, not positive definite or
// not finite gives NaN or infinity, and no error.
#ifndef PLAIT_OPS_LINALG_H
#define PLAIT_OPS_LINALG_H

#include "plait/tensor.h"

namespace plait::linalg {

/// The x of a x = b. Leading dimensions broadcast, and a b of one dimension is one column.
Tensor solve(const Operand &a, const Operand &b);
Tensor inv(const Operand &a);

struct TriangularOptions {
  /// Which triangle of a is read.
  bool lower = false;
  bool unitDiagonal = false;
  /// Whether the equation is x a = b.
  bool onRight = false;
};
Tensor solveTriangular(const Operand &a, const Operand &b, const TriangularOptions &options = {});

/// The lower triangle l of a = l adjoint(l). Only the lower triangle of `a` is read.
Tensor cholesky(const Operand &a);

struct Lu {
  /// u, with l below its diagonal. The diagonal of l is ones.
  Tensor factors;
  /// Step i exchanged row i with row pivots[i]. Row i of l u is row permutation[i] of a. Both are
  /// I32.
  Tensor pivots, permutation;
};
Lu luFactor(const Operand &a);
Tensor det(const Operand &a);
/// The sign of the determinant, and the logarithm of its magnitude.
std::pair<Tensor, Tensor> slogdet(const Operand &a);

/// q and r. With `complete`, q is square; of a tall matrix, they then have no gradient.
std::pair<Tensor, Tensor> qr(const Operand &a, bool complete = false);
/// As LAPACK's geqrf and orgqr. These two have no gradient.
std::pair<Tensor, Tensor> householderQr(const Operand &a);
Tensor householderProduct(const Operand &reflectors, const Operand &taus);

// Each gives the eigenvalues, and the eigenvectors as columns.
/// Of a Hermitian matrix, of which only the lower triangle is read. The values rise.
std::pair<Tensor, Tensor> eigh(const Operand &a);
/// Both are complex.
std::pair<Tensor, Tensor> eig(const Operand &a);

struct Svd {
  Tensor u, values, vh;
};
/// a = u diag(values) vh, with falling values. With `fullMatrices`, u and vh are square, and the
/// larger has no gradient.
Svd svd(const Operand &a, bool fullMatrices = false);
Tensor svdvals(const Operand &a);

} // namespace plait::linalg

#endif
