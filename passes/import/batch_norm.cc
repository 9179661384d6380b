// Batch normalization. Floats narrower than f32 are computed in it.
#include "dialects/decompose/normalization.h"
#include "passes/import/source_op.h"

namespace mlir::plait::importer {

using namespace decompose;

namespace {

class BatchNorm {
public:
  /// The operands are vectors over the features, but for the first and the `alsoWhole`-th.
  explicit BatchNorm(SourceOp &op, size_t alsoWhole = 0)
      : op(op), shape(op[0].shape()), feature(op.dim("feature_index", op[0].rank())),
        epsilon(op.real("epsilon")) {
    if (!op.requireKind("the operand", op[0].element(), kFloat))
      return;
    for (auto [i, x] : llvm::enumerate(op.operands))
      op.requireType(
          "an operand", x,
          op[0].type().clone(i == 0 || i == alsoWhole ? shape : shape.slice(feature, 1)));
  }

  Expr operator[](size_t i) const { return widen({op.b, op[i].re}); }
  Expr spread(Expr x) const { return x.with(op.b.broadcast(x, shape, feature)); }
  Dims reduced() const { return otherDims(std::ssize(shape), feature); }
  Expr sum(Expr x) const { return x.with(op.b.reduce(BinaryKind::Add, x, reduced())); }
  Expr perElement(Expr total) const { return total / llvm::product_of(pick(shape, reduced())); }
  SecondMoment momentOf(Expr centered) const { return secondMoment(centered, reduced(), epsilon); }
  Expr inverseDeviation(Expr variance) const { return 1 / sqrt(variance + epsilon); }

  Expr normalize(Expr centered, Expr inverse) const {
    return centered * spread((*this)[1] * inverse) + spread((*this)[2]);
  }

  Tensors round(ArrayRef<Expr> results) const {
    return llvm::map_to_vector<2>(results, [&](Expr x) { return Tensor(x.to(op[0].element())); });
  }

private:
  SourceOp &op;
  ArrayRef<int64_t> shape;
  int64_t feature;
  double epsilon;
};

Tensors importInference(SourceOp &op) {
  BatchNorm norm(op);
  if (!op.ok())
    return {};
  return norm.round(norm.normalize(norm[0] - norm.spread(norm[3]), norm.inverseDeviation(norm[4])));
}

Tensors importTraining(SourceOp &op) {
  BatchNorm norm(op);
  if (!op.ok())
    return {};
  Expr mean = norm.perElement(norm.sum(norm[0])), centered = norm[0] - norm.spread(mean);
  auto [variance, inverse] = norm.momentOf(centered);
  return norm.round({norm.normalize(centered, inverse), mean, variance});
}

Tensors importGradient(SourceOp &op) {
  BatchNorm norm(op, 4);
  if (!op.ok())
    return {};
  Expr gradient = norm[4], inverse = norm.inverseDeviation(norm[3]);
  Expr normalized = (norm[0] - norm.spread(norm[2])) * norm.spread(inverse);
  Expr ofOffset = norm.sum(gradient), ofScale = norm.sum(gradient * normalized);
  Expr projected = gradient - norm.spread(norm.perElement(ofOffset)) -
                   normalized * norm.spread(norm.perElement(ofScale));
  return norm.round({projected * norm.spread(norm[1] * inverse), ofScale, ofOffset});
}

} // namespace

void addBatchNormRules(Rules &rules) {
  rules["stablehlo.batch_norm_grad"] = {importGradient, 5, 3};
  rules["stablehlo.batch_norm_inference"] = {importInference, 5};
  rules["stablehlo.batch_norm_training"] = {importTraining, 3, 3};
}

} // namespace mlir::plait::importer
