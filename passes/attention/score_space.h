// The tensors of an attention that have an element for each query and key, and how their dimensions
// correspond. Knowing that makes the rest independent of transposes, reshapes and grouped heads.
#ifndef PLAIT_PASSES_ATTENTION_SCORE_SPACE_H
#define PLAIT_PASSES_ATTENTION_SCORE_SPACE_H

#include "dialects/plait/builder.h"

#include <map>

namespace mlir::plait::attention {

/// For each dimension of a tensor, the axes that it runs over, major first. An axis is a batch
/// axis, the queries, the keys, or a feature that a product contracts or keeps.
using AxisMap = SmallVector<Dims, 4>;

bool hasAxis(const AxisMap &map, int64_t axis);

/// A tensor, with the meaning of its dimensions. It counts as repeated along the axes that it
/// lacks.
struct Mapped {
  Value value;
  AxisMap axes;

  bool has(int64_t axis) const { return hasAxis(axes, axis); }
  bool operator==(const Mapped &) const = default;
};

/// The same for whatever an operand holds at the time.
struct MappedOperand {
  OpOperand *operand = nullptr;
  AxisMap axes;

  Mapped get() const { return {operand->get(), axes}; }
};

/// A product of queries and keys, in either order.
struct ScoreProduct {
  MappedOperand lhs, rhs;
  Dims features;
};

/// An op that makes something smaller from a tensor of the space.
struct Consumer {
  enum Kind : uint8_t { Maximum, Sum, Product } kind;
  Operation *op;
  MappedOperand weights;
  /// A product's other operand, and the axes that only it and the result have.
  MappedOperand factor;
  Dims features;
  AxisMap resultAxes;

  Mapped result() const { return {op->getResult(0), resultAxes}; }
};

class ScoreSpace {
public:
  /// Explores the tensors that are connected to `seed` and have its size. Returns whether they come
  /// from products of queries and keys, and end only in consumers.
  bool explore(Value seed);

  /// Whether `value` is computed from a score product by pointwise ops and views.
  bool contains(Value value) const { return members.contains(value); }
  auto values() const { return llvm::make_first_range(members); }
  /// Null if `value` is no such product.
  const ScoreProduct *productOf(Value value) const;
  size_t countProducts() const { return products.size(); }
  bool isScoreOperand(const Mapped &x) const;
  /// The operand of `product` that has `axis`.
  Mapped sideOf(const ScoreProduct &product, int64_t axis) const;

  /// An operand of the pointwise op or view that makes `x`, unless its dimensions split an axis.
  std::optional<Mapped> operandOf(const Mapped &x, unsigned number) const;
  /// What `x` is a view of.
  Mapped skipViews(Mapped x) const;

  /// `x` with a dimension for each batch axis, followed by those of `last`. Without `repeats`, an
  /// axis that `x` lacks has size 1.
  Value toBatchMajor(GraphBuilder &b, const Mapped &x, ArrayRef<Dims> last,
                     bool repeats = true) const;
  /// The inverse, for a tensor that runs over the batch axes and then over `last`. It is summed
  /// along the axes that `like` lacks, and gets the type of `like`.
  Value fromBatchMajor(GraphBuilder &b, Value x, ArrayRef<int64_t> last, const Mapped &like) const;

  int64_t sizeOf(ArrayRef<int64_t> axes) const { return llvm::product_of(pick(sizes, axes)); }
  Dims batchAxes() const { return otherDims(scoreRank, {queryAxis, keyAxis}); }

  /// The keys are what a maximum runs along. Without one, the two could as well be exchanged.
  int64_t queryAxis = -1, keyAxis = -1;
  /// The type in which products are computed: f64 if any of them is, and otherwise f32.
  Type element;
  std::vector<Consumer> consumers;

private:
  bool addIfMember(const Mapped &x);
  bool addProduct(DotOp dot, const AxisMap &axes);
  bool addUse(OpOperand &use, const AxisMap &axes);
  bool addReduction(ReduceOp op, const AxisMap &axes);
  bool addContraction(DotOp dot, unsigned side, const AxisMap &axes);
  /// Gives `dims` of `x` feature axes, which it appends to `features`.
  void nameFeatures(Value x, ArrayRef<int64_t> dims, AxisMap &axes, Dims &features);
  std::optional<AxisMap> regroup(const AxisMap &axes, ArrayRef<int64_t> shape) const;
  void widenFor(Value x);

  Block *block = nullptr;
  /// The size of each axis. The first `scoreRank` are those of the scores.
  Dims sizes;
  int64_t scoreRank = 0, scoreCount = 0, visits = 0;
  bool isConsistent = true;
  /// Equal features get equal axes, by their position and size, so that operands can be compared.
  std::map<std::pair<size_t, int64_t>, int64_t> featureAxes;
  llvm::MapVector<Value, AxisMap> members;
  DenseSet<Value> outsiders;
  DenseMap<Value, ScoreProduct> products;
};

} // namespace mlir::plait::attention

#endif
