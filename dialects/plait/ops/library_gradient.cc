// The gradients of Fourier transforms, factorizations and solves. In comments, a star is the
// adjoint.
#include "dialects/autodiff/composites.h"
#include "dialects/autodiff/rules.h"
#include "dialects/decompose/matrices.h"

namespace mlir::plait::autodiff {
namespace {

using namespace decompose;
using enum Comparison;

Matrices gradientOfMatrices(Backward &b, Tensor x) { return {b, gradientOf(b, x)}; }

/// Multiplies the diagonal by a half.
Matrices halveDiagonal(const Matrices &x) { return x - x.where(Eq).times(x.filled(0.5)); }

/// The gradient of a Hermitian matrix that is read from its lower triangle alone.
Matrices ontoLowerTriangle(const Matrices &x) { return halveDiagonal((x + x.adjoint()).where(Ge)); }

/// x / (values[j] - values[i]) off the diagonal, and zeros on it.
Matrices overGaps(const Matrices &x, Tensor values) {
  Matrices columns = x.byColumn(values), gaps = columns - x.byRow(values);
  return x.where(Ne).over(gaps + x.identity());
}

/// The x of a* x = b, or of x a* = b.
Matrices solveAdjoint(const Matrices &a, const Matrices &b, TriangularSolve form) {
  form.isTransposed = !form.isTransposed;
  return solveTriangular(a.conjugate(), b, form);
}

Matrices callSolve(const Matrices &a, const Matrices &b, bool isAdjoint) {
  Tensor sides = b;
  auto op = CompositeOp::create(a.builder(), partTypesOf(sides.type()),
                                isAdjoint ? "solve_adjoint" : "solve", partsOf({Tensor(a), sides}));
  return a.with(tensorsOf(op.getResults(), sides.isComplex())[0]);
}

void fftGradient(RoutineOp op, Backward &b) {
  auto kind = static_cast<FftKind>(op.getParameters()[0]);
  auto lengths = llvm::to_vector_of<int64_t>(op.getParameters().drop_front());
  Tensor x = tensorsOf(op.getInputs(), kind != FftKind::FromReal)[0];
  contribute(b, x, [&]() -> Tensor {
    Tensor g = gradientOf(b, tensorsOf(op.getResults(), kind != FftKind::ToReal)[0]);
    auto count = static_cast<double>(llvm::product_of(lengths));
    int64_t last = g.rank() - 1, length = lengths.back();
    // A real signal's spectrum holds each term once, and stands for its mirror image too.
    auto weighted = [&](Tensor spectrum, double ofEnds, double ofOthers) {
      Value k = b.iota(b.getI64Type(), spectrum.shape(), last), twice = b.add(k, k);
      Value isFirst = b.compare(Eq, k, b.integerLike(k, 0));
      Value isEnd =
          b.binary(BinaryKind::Or, isFirst, b.compare(Eq, twice, b.integerLike(k, length)));
      Value atEnds = b.constantLike(spectrum.re, ofEnds);
      Value weights = b.select(isEnd, atEnds, b.constantLike(spectrum.re, ofOthers));
      return spectrum.map([&](Value part) { return b.mul(part, weights); });
    };
    auto scaled = [&](Tensor y, double factor) {
      return y.map([&](Value part) { return b.mul(part, b.constantLike(part, factor)); });
    };
    switch (kind) {
    case FftKind::Forward:
      return scaled(transform(b, FftKind::Inverse, g, lengths), count);
    case FftKind::Inverse:
      return scaled(transform(b, FftKind::Forward, g, lengths), 1 / count);
    case FftKind::FromReal:
      return transform(b, FftKind::ToReal, weighted(g, count, count / 2), lengths);
    case FftKind::ToReal:
      break;
    }
    return weighted(transform(b, FftKind::FromReal, g, lengths), 1 / count, 2 / count);
  });
}

void choleskyGradient(RoutineOp op, Backward &b) {
  bool isComplex = op.getNumOperands() == 2;
  Matrices l(b, tensorsOf(op.getResults(), isComplex)[0]);
  contribute(b, tensorsOf(op.getInputs(), isComplex)[0], [&]() -> Tensor {
    Matrices g = gradientOfMatrices(b, l), s = halveDiagonal((l.adjoint() * g).where(Ge));
    s = solveAdjoint(l, s, {.isLower = true});
    return ontoLowerTriangle(solveTriangular(l, s, {.isLower = true, .isOnRight = true}));
  });
}

void triangularSolveGradient(RoutineOp op, Backward &b) {
  bool isComplex = op.getNumResults() == 2;
  auto form = TriangularSolve::read(op.getParameters());
  Tensors inputs = tensorsOf(op.getInputs(), isComplex);
  Matrices a(b, inputs[0]), x(b, tensorsOf(op.getResults(), isComplex)[0]);
  Matrices ofSides = solveAdjoint(a, gradientOfMatrices(b, x), form);
  contribute(b, inputs[1], [&]() -> Tensor { return ofSides; });
  contribute(b, a, [&]() -> Tensor {
    Matrices whole = -(form.isOnRight ? x.adjoint() * ofSides : ofSides * x.adjoint());
    return (form.isTransposed ? whole.transposed() : whole)
        .where(form.isLower ? (form.hasUnitDiagonal ? Gt : Ge) : (form.hasUnitDiagonal ? Lt : Le));
  });
}

void luGradient(RoutineOp op, Backward &b) {
  bool isComplex = op.getNumOperands() == 2;
  Matrices lu(b, tensorsOf(op.getResults().drop_back(2), isComplex)[0]);
  if (lu.rows() != lu.columns())
    return b.refuse(op, "LU factors have a gradient only if they are square");
  contribute(b, tensorsOf(op.getInputs(), isComplex)[0], [&]() -> Tensor {
    Matrices g = gradientOfMatrices(b, lu), l = lu.where(Gt) + lu.identity(), u = lu.where(Le);
    Matrices below = (l.adjoint() * g.where(Gt)).where(Gt);
    Matrices s = below + (g.where(Le) * u.adjoint()).where(Le);
    s = solveAdjoint(lu, s, {.isLower = true, .hasUnitDiagonal = true});
    s = solveAdjoint(lu, s, {.isOnRight = true});
    return s.permuted(invertPermutations(b, op.getResults().back()));
  });
}

void eighGradient(RoutineOp op, Backward &b) {
  bool isComplex = op.getNumOperands() == 2;
  Matrices v(b, tensorsOf(op.getResults().drop_back(), isComplex)[0]);
  Value values = op.getResults().back();
  contribute(b, tensorsOf(op.getInputs(), isComplex)[0], [&]() -> Tensor {
    Matrices left = v.times(v.byColumn(b.gradientOf(values)));
    // Without a gradient of the vectors, equal values are no obstacle.
    if (hasGradient(b, v))
      left = left + v * overGaps(v.adjoint() * gradientOfMatrices(b, v), values);
    return ontoLowerTriangle(left * v.adjoint());
  });
}

void svdGradient(RoutineOp op, Backward &b) {
  bool isComplex = op.getNumOperands() == 2;
  Matrices a(b, tensorsOf(op.getInputs(), isComplex)[0]);
  Value values = op.getResult(0);
  Tensors vectors = tensorsOf(op.getResults().drop_front(), isComplex);
  if (vectors.empty()) {
    TensorTypes types{typeOf(values), Tensor(a).type(), a.typeWith({a.columns(), a.columns()})};
    vectors = callLibrary(b, "svd", Tensor(a), types, {}, std::ssize(a.batch()));
    vectors.erase(vectors.begin());
  }
  Matrices u(b, vectors[0]), vh(b, vectors[1]);
  bool usesVectors = hasGradient(b, u) || hasGradient(b, vh);
  if (hasGradient(b, u) && u.columns() != a.columns())
    return b.refuse(op, "the singular vectors have a gradient only without full matrices");
  contribute(b, a, [&]() -> Tensor {
    Matrices gu = gradientOfMatrices(b, u).leftColumns(a.columns());
    u = u.leftColumns(a.columns());
    Matrices left = u.times(u.byColumn(b.gradientOf(values)));
    if (!usesVectors)
      return left * vh;
    Matrices ofU = u.adjoint() * gu, ofV = vh * gradientOfMatrices(b, vh).adjoint();
    Matrices skewU = ofU - ofU.adjoint(), skewV = ofV - ofV.adjoint();
    Matrices columns = ofU.byColumn(values), rows = ofU.byRow(values);
    Matrices inner = overGaps(skewU.times(columns) + skewV.times(rows), b.mul(values, values));
    if (isComplex)
      inner = inner + skewU.over(columns + columns).where(Eq);
    left = left + u * inner;
    if (a.rows() > a.columns())
      left = left + (gu - u * ofU).over(u.byColumn(values));
    return left * vh;
  });
}

void eigGradient(RoutineOp op, Backward &b) {
  if (op.getParameters() != ArrayRef<double>({0, 1}))
    return b.refuse(op, "eigenvalues have a gradient only with the right vectors alone");
  Tensors results = tensorsOf(op.getResults(), true);
  Matrices v(b, results[1]);
  contribute(b, tensorsOf(op.getInputs(), op.getNumOperands() == 2)[0], [&]() -> Tensor {
    Matrices inner = v.byColumn(gradientOf(b, results[0])).where(Eq);
    if (hasGradient(b, v)) {
      // The vectors keep a length of 1.
      Matrices g = gradientOfMatrices(b, v);
      Matrices across = g - v.times(v.byColumn((v.adjoint() * g).diagonal().re));
      inner = inner + overGaps((v.adjoint() * across).conjugate(), results[0]).conjugate();
    }
    return callSolve(v, inner * v.adjoint(), /*isAdjoint=*/true);
  });
}

void libraryGradient(RoutineOp op, Backward &b) {
  auto *rule = llvm::StringSwitch<void (*)(RoutineOp, Backward &)>(op.getCallee())
                   .Case("fft", fftGradient)
                   .Case("cholesky", choleskyGradient)
                   .Case("triangular_solve", triangularSolveGradient)
                   .Case("lu", luGradient)
                   .Case("eigh", eighGradient)
                   .Case("svd", svdGradient)
                   .Case("eig", eigGradient)
                   .Default(nullptr);
  if (!rule)
    return b.refuse(op, op.getCallee() + " has no gradient rule");
  rule(op, b);
}

/// Whether the op takes and gives this many batches of matrices, all real or all complex.
bool takesMatrices(CompositeOp op, unsigned operands, unsigned results) {
  unsigned parts = op.getNumOperands() / operands;
  auto all = llvm::to_vector(llvm::concat<Type>(op.getOperandTypes(), op.getResultTypes()));
  ArrayRef<int64_t> first = shapeOf(op.getOperand(0));
  if (parts > 2 || op.getNumOperands() != parts * operands ||
      op.getNumResults() != parts * results || first.size() < 2)
    return false;
  return llvm::all_of(llvm::seq(all.size()), [&](size_t i) {
    ArrayRef<int64_t> shape = cast<ShapedType>(all[i]).getShape();
    return all[i] == all[i / parts * parts] && shape.size() == first.size() &&
           shape.drop_back(2) == first.drop_back(2);
  });
}

Composite solveComposite(bool isAdjoint) {
  auto fits = [](CompositeOp op) {
    Value a = op.getOperand(0), sides = op.getInputs().back();
    return takesMatrices(op, 2, 1) && sides.getType() == op.getResult(0).getType() &&
           llvm::all_equal({shapeOf(a).back(), shapeOf(a).end()[-2], shapeOf(sides).end()[-2]});
  };
  auto expand = [=](GraphBuilder &b, CompositeOp op) -> Tensors {
    Tensors inputs = tensorsOf(op.getInputs(), op.getNumResults() == 2);
    return {solve({b, inputs[0]}, {b, inputs[1]}, isAdjoint)};
  };
  // Both solves factor the same matrix, and the simplifier merges those calls.
  auto differentiate = [=](Backward &b, CompositeOp op) {
    bool isComplex = op.getNumResults() == 2;
    Tensors inputs = tensorsOf(op.getInputs(), isComplex);
    Matrices a(b, inputs[0]), x(b, tensorsOf(op.getResults(), isComplex)[0]);
    Matrices ofSides = callSolve(a, gradientOfMatrices(b, x), !isAdjoint);
    contribute(b, inputs[1], [&]() -> Tensor { return ofSides; });
    contribute(b, a, [&]() -> Tensor {
      return -(isAdjoint ? x * ofSides.adjoint() : ofSides * x.adjoint());
    });
  };
  return {fits, expand, differentiate};
}

bool fitsQr(CompositeOp op) {
  if (!takesMatrices(op, 1, 2))
    return false;
  auto sizesOf = [](Value x) { return std::pair(shapeOf(x).end()[-2], shapeOf(x).back()); };
  auto [rows, columns] = sizesOf(op.getOperand(0));
  auto [height, kept] = sizesOf(op.getResult(0));
  return height == rows && columns <= kept && kept <= rows &&
         sizesOf(op.getResults().back()) == std::pair(kept, columns);
}

Tensors expandQr(GraphBuilder &b, CompositeOp op) {
  auto [q, r] = factorQr({b, tensorsOf(op.getInputs(), op.getNumOperands() == 2)[0]},
                         shapeOf(op.getResult(0)).back());
  return {q, r};
}

void qrGradient(Backward &b, CompositeOp op) {
  bool isComplex = op.getNumOperands() == 2;
  Tensors factors = tensorsOf(op.getResults(), isComplex);
  Matrices q(b, factors[0]), r(b, factors[1]);
  if (r.rows() != r.columns())
    return b.refuse(op, "QR factors have a gradient only if they are reduced");
  contribute(b, tensorsOf(op.getInputs(), isComplex)[0], [&]() -> Tensor {
    Matrices gq = gradientOfMatrices(b, q), ofR = gradientOfMatrices(b, r) * r.adjoint();
    Matrices upper = (ofR - q.adjoint() * gq).where(Le);
    return solveAdjoint(r, gq + q * halveDiagonal(upper + upper.adjoint()), {.isOnRight = true});
  });
}

} // namespace

void addMatrixComposites(Composites &composites) {
  composites["solve"] = solveComposite(/*isAdjoint=*/false);
  composites["solve_adjoint"] = solveComposite(/*isAdjoint=*/true);
  composites["qr"] = {fitsQr, expandQr, qrGradient};
}

void attachLibraryRules(MLIRContext &context) { attachRules<libraryGradient>(context); }

} // namespace mlir::plait::autodiff
