// Walks a source program, and builds its plait ops by the rule for each op.
#ifndef PLAIT_PASSES_IMPORT_IMPORTER_H
#define PLAIT_PASSES_IMPORT_IMPORTER_H

#include "passes/import/constants.h"
#include "passes/import/manual_regions.h"
#include "passes/import/shardings.h"
#include "passes/import/source_op.h"

#include "mlir/IR/SymbolTable.h"

namespace mlir::plait::importer {

/// Every function that fails has reported why.
class Importer {
public:
  Importer(ModuleOp module, Shardings &shardings);

  GraphBuilder builder;
  Shardings &shardings;
  ConstantEvaluator constants;
  ManualRegions manualRegions;
  /// See stablehlo::isWrittenForXla.
  const bool followsXla;
  /// Whether shape assertions that hold here are checked again as the program runs.
  bool keepsAssertions = false;

  /// The program must have passed checkProgram, here and in all that follows.
  /// Imports the body of `function` at the builder, and returns what it returns.
  FailureOr<Tensors> importFunction(func::FuncOp function, ArrayRef<Tensor> arguments);

  /// Inlines the function that `op` names in `attribute`, on the op's operands.
  Tensors inlineCall(SourceOp &op, StringRef attribute);

  /// Imports a region of `op` at the builder, and returns what it returns. `role` names it in
  /// errors. It must take `arguments`, and return `results` unless those are absent.
  Tensors inlineRegion(SourceOp &op, Region &region, StringRef role, ArrayRef<Tensor> arguments,
                       std::optional<ArrayRef<RankedTensorType>> results);

  /// The same for an op's one region, which may use no value from outside, and return any types.
  /// `ownIteration`, unless it is null, is what getIteration gives there.
  Tensors inlineIsolated(SourceOp &op, StringRef role, ArrayRef<Tensor> arguments,
                         Value ownIteration);

  /// Gives `target` a block that takes the parts of `arguments` and yields what `body` returns.
  void buildRegion(Region &target, ArrayRef<RankedTensorType> arguments,
                   function_ref<Tensors(Tensors)> body);

  /// Builds a loop, whose regions are given the carried values. The condition returns a boolean.
  Tensors buildWhile(ArrayRef<Tensor> inits, function_ref<Tensors(Tensors)> condition,
                     function_ref<Tensors(Tensors)> body);
  /// The same for `count` iterations. The body is also given the iteration's number, as an i64.
  Tensors buildFor(int64_t count, ArrayRef<Tensor> inits,
                   function_ref<Tensors(Value, Tensors)> body);

  /// A ui64 that tells apart the iterations of the loops around the builder, and the shards of the
  /// manual regions around it, for stablehlo.rng.
  Value getIteration();
  /// The first of consecutive iterations for a loop or a manual region that starts at the builder.
  /// Null if the program has no use for them.
  Value getInnerIteration();
  /// Whether the builder is in a scalar body, or in a region that is cut off from a loop around it.
  bool isIterationHidden() const { return hidesIteration; }

  /// A number that no earlier call has returned.
  int64_t takeSerial() { return ++serial; }

private:
  /// The values of one inlined call.
  struct Frame {
    LocationAttr caller;
    DenseMap<Value, Tensors> values = DenseMap<Value, Tensors>();
  };

  FailureOr<Tensors> importBlock(Block &block, ArrayRef<Tensor> arguments);
  LogicalResult importOp(Operation *source);
  FailureOr<Tensors> lookUpOperands(Operation *source);
  void define(ValueRange sources, ArrayRef<Tensor> tensors);
  Tensors copyPlaitOp(SourceOp &op);
  Location locate(Location source) const;

  SymbolTable functions;
  Frame *frame = nullptr;
  int64_t serial = 0;
  /// Whether the program has a stablehlo.rng. Only then do loops carry an `iteration`.
  bool countsIterations = false;
  Value iteration;
  bool hidesIteration = false;
};

} // namespace mlir::plait::importer

#endif
