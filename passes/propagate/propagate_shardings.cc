// Gives every value a closed sharding that follows from the annotations.
#include "dialects/plait/builder.h"
#include "dialects/sharding/axes.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"
#include "passes/propagate/graph.h"

namespace mlir::plait {
#define GEN_PASS_DEF_PROPAGATESHARDINGS
#include "passes/passes.h.inc"

namespace {

using namespace sharding;
using propagation::Graph;
using propagation::Node;

/// Partitioning fills what a device lacks of a sum, or of a lookup, with zeros. f8E8M0FNU has none,
/// so such an op is done in f32, which changes no result.
void widenIfZeroIsLacking(Operation *op) {
  auto lacksZero = [](Value x) { return isa<Float8E8M0FNUType>(elementOf(x)); };
  bool hasBody = isa<ReduceOp, ReduceWindowOp, ScanOp>(op);
  bool needsZeros = hasBody ? matchCombiner(op->getRegion(0)) == BinaryKind::Add
                            : isa<GatherOp, DynamicSliceOp, DotOp, ConvolutionOp>(op);
  if (!needsZeros || !lacksZero(op->getResult(0)))
    return;
  GraphBuilder b(op);
  for (OpOperand &operand : op->getOpOperands())
    if (lacksZero(operand.get()))
      operand.set(b.convert(operand.get(), b.getF32Type()));
  Value result = op->getResult(0);
  Type narrow = elementOf(result);
  result.setType(typeOf(result).clone(b.getF32Type()));
  if (hasBody) {
    op->getRegion(0).getBlocks().clear();
    b.buildCombiner(op->getRegion(0), result, BinaryKind::Add);
  }
  b.setInsertionPointAfter(op);
  Value rounded = b.convert(result, narrow);
  result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

/// Takes back the inferred axes of `node` that are sub-axes or split unevenly.
void makeEven(Node &node) {
  for (auto [d, dim] : llvm::enumerate(node.dims)) {
    int64_t stated = node.annotation ? sizeOf(node.annotation.getDims()[d].axes) : 1;
    auto isWhole = [&](Axis axis) { return axis == node.mesh.getAxis(axis.index); };
    while (sizeOf(dim.axes) > stated &&
           (node.shape[d] % sizeOf(dim.axes) != 0 || !llvm::all_of(dim.axes, isWhole)))
      dim.axes.pop_back();
    if (sizeOf(dim.axes) < stated)
      dim.axes = join(node.annotation.getDims()[d].axes);
  }
}

/// The sharding of `node`, closed. Where it is as `stated`, it keeps that one's axes of size 1.
SpecAttr close(const Node &node, MeshAttr mesh, SpecAttr stated) {
  SmallVector<DimSharding> dims;
  for (auto [d, dim] : llvm::enumerate(node.dims))
    dims.push_back({stated && join(stated.getDims()[d].axes) == dim.axes ? stated.getDims()[d].axes
                                                                         : dim.axes});
  return SpecAttr::get(mesh.getContext(), mesh, dims, {},
                       stated ? stated.getUnreduced() : ArrayRef<Axis>());
}

class PropagateShardings : public impl::PropagateShardingsBase<PropagateShardings> {
public:
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      FailureOr<bool> annotated = checkAnnotations(function);
      if (annotated.value_or(false))
        function.walk(widenIfZeroIsLacking);
      Graph graph;
      if (failed(annotated) || (*annotated && failed(buildGraph(function, graph))))
        return signalPassFailure();
      if (!*annotated)
        continue;
      solve(graph);
      function.walk([&](Operation *op) { record(op, graph); });
      recordPorts(function, graph);
    }
  }

private:
  ArrayAttr originsOf(const Node &node) {
    return ArrayAttr::get(&getContext(), llvm::to_vector_of<Attribute>(node.origins));
  }

  void record(Operation *op, const Graph &graph) {
    if (isa<ShardingGroupOp>(op))
      return op->erase();
    auto nodes = llvm::map_to_vector(op->getResults(),
                                     [&](Value result) { return graph.ofValue.lookup(result); });
    auto *sharded = llvm::find_if(nodes, [](Node *node) { return node && node->mesh; });
    auto manual = dyn_cast<ManualOp>(op);
    if (manual) {
      SmallVector<Attribute> specs;
      for (auto [operand, stated] :
           llvm::zip_equal(op->getOpOperands(), manual.getInShardings().getAsRange<SpecAttr>()))
        specs.push_back(close(*graph.ofOperand.at(&operand), stated.getMesh(), stated));
      manual.setInShardingsAttr(ArrayAttr::get(&getContext(), specs));
    }
    if (sharded == nodes.end())
      return;
    SmallVector<Attribute> specs, origins;
    for (auto [result, node] : llvm::zip_equal(op->getResults(), nodes)) {
      specs.push_back(
          close(*node, node->mesh ? node->mesh : (*sharded)->mesh, getStatedSharding(result)));
      if (recordOrigins)
        origins.push_back(originsOf(*node));
    }
    if (auto shard = dyn_cast<ShardOp>(op))
      shard.setShardingAttr(cast<SpecAttr>(specs.front()));
    else if (manual)
      manual.setOutShardingsAttr(ArrayAttr::get(&getContext(), specs));
    else
      op->setDiscardableAttr(kShardingAttr, ArrayAttr::get(&getContext(), specs));
    if (recordOrigins)
      op->setDiscardableAttr(kOriginsAttr, ArrayAttr::get(&getContext(), origins));
  }

  DictionaryAttr recordPort(DictionaryAttr port, Node node) {
    NamedAttrList attributes(port);
    if (node.mesh) {
      auto stated = dyn_cast_if_present<SpecAttr>(attributes.get(kShardingAttr));
      if (evenBoundary)
        makeEven(node);
      attributes.set(kShardingAttr, close(node, node.mesh, stated));
      if (recordOrigins)
        attributes.set(kOriginsAttr, originsOf(node));
    }
    return attributes.getDictionary(&getContext());
  }

  void recordPorts(func::FuncOp function, const Graph &graph) {
    SmallVector<DictionaryAttr> arguments, results;
    for (BlockArgument argument : function.getArguments())
      arguments.push_back(recordPort(function.getArgAttrDict(argument.getArgNumber()),
                                     *graph.ofValue.at(argument)));
    for (OpOperand &operand : function.front().getTerminator()->getOpOperands())
      results.push_back(recordPort(function.getResultAttrDict(operand.getOperandNumber()),
                                   *graph.ofOperand.at(&operand)));
    function.setAllArgAttrs(arguments);
    function.setAllResultAttrs(results);
  }
};

} // namespace
} // namespace mlir::plait
