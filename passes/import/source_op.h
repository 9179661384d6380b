// One op of the source program, as the rule that imports it sees it.
#ifndef PLAIT_PASSES_IMPORT_SOURCE_OP_H
#define PLAIT_PASSES_IMPORT_SOURCE_OP_H

#include "passes/import/fields.h"
#include "passes/import/tensor.h"

namespace mlir::plait::importer {

class Importer;

/// Sets of element types.
enum Kinds : uint8_t {
  kBool = 1,
  kInt = 2,
  kFloat = 4,
  kComplex = 8,
  kBits = kBool | kInt,
  kInexact = kFloat | kComplex,
  kNumber = kInt | kInexact,
  kAny = kBool | kNumber,
};

Kinds kindOf(Type element);

/// The op's attributes, its imported operands and its declared result types, all of them of
/// supported types. Nothing else about them is known to be right.
class SourceOp : public Fields {
public:
  SourceOp(Operation *source, Importer &importer, Tensors operands);

  Operation *const source;
  Importer &importer;
  /// Inserts where the op's replacement belongs, with the op's location.
  GraphBuilder &b;
  Tensors operands;
  /// Their sizes may be left open.
  TensorTypes results;

  Tensor operator[](size_t i) const { return operands[i]; }
  RankedTensorType result() const { return results[0]; }
  Region &region(unsigned i = 0) const { return source->getRegion(i); }

  bool requireKind(StringRef role, Type element, Kinds kinds);
  bool requireType(StringRef role, Tensor x, RankedTensorType type);
  bool requireShape(StringRef role, ArrayRef<int64_t> shape, ArrayRef<int64_t> expected);
  /// There is at least one tensor, and all have one shape.
  bool requireSameShapes(StringRef role, ArrayRef<Tensor> tensors);
  /// The operands all have one type, of these kinds.
  bool requireUniform(Kinds kinds);
  /// The result is declared with this shape, whose sizes fill in any that are left open. The
  /// importer compares all results in the end; a rule checks early when it builds further ops on a
  /// shape that it has computed.
  bool requireResultShape(ArrayRef<int64_t> shape, size_t number = 0);
  /// For a rule that takes the results' shapes as they are declared.
  bool requireStaticResults();

  /// Takes the last operand, integers that must be known at compile time, as the attribute `name`.
  void takeConstantOperand(StringRef name);
};

constexpr int kAnyCount = -1;

/// How to import the ops of one name.
struct Rule {
  /// Checks the op's constraints, and returns its results. After a failure they are ignored.
  std::function<Tensors(SourceOp &)> build;
  int operands = kAnyCount, results = 1, regions = 0;
  /// Whether operands and results may be tuples and tokens, which are then flattened.
  bool takesTuples = false;
};

/// By the op's name. A custom call's is its target, as in "@check.expect_eq".
using Rules = llvm::StringMap<Rule>;

/// Fills in the results' shapes from the last operands of a custom call, if it says that those hold
/// them. Returns how many operands it took.
size_t takeResultShapes(SourceOp &op);

// Each family of ops is in the file of its name.
void addAnnotationRules(Rules &rules);
void addBatchNormRules(Rules &rules);
void addCallbackRules(Rules &rules);
void addCastRules(Rules &rules);
void addChloRules(Rules &rules);
void addCollectiveRules(Rules &rules);
void addControlRules(Rules &rules);
void addElementwiseRules(Rules &rules);
void addIndexingRules(Rules &rules);
void addProductRules(Rules &rules);
void addRandomRules(Rules &rules);
void addReductionRules(Rules &rules);
void addRoutineRules(Rules &rules);
void addShapeRules(Rules &rules);
void addSourceRules(Rules &rules);
void addViewRules(Rules &rules);

} // namespace mlir::plait::importer

#endif
