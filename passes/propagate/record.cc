// Writes the shardings of a graph's nodes into its function.
#include "dialects/sharding/axes.h"
#include "passes/propagate/annotations.h"
#include "passes/propagate/graph.h"

namespace mlir::plait::propagation {
namespace {

using namespace sharding;

/// The sharding of `node`, closed. Where it is as `stated`, it keeps that one's axes of size 1.
SpecAttr close(const Node &node, MeshAttr mesh, SpecAttr stated) {
  SmallVector<DimSharding> dims;
  for (auto [d, dim] : llvm::enumerate(node.dims))
    dims.push_back({stated && join(stated.getDims()[d].axes) == dim.axes ? stated.getDims()[d].axes
                                                                         : dim.axes});
  return SpecAttr::get(mesh.getContext(), mesh, dims, {},
                       stated ? stated.getUnreduced() : ArrayRef<Axis>(),
                       stated ? stated.getCombiner() : Combiner::Sum);
}

class Recorder {
public:
  Recorder(func::FuncOp function, const Graph &graph, RecordOptions options)
      : function(function), graph(graph), options(options) {}

  void run() {
    function.walk([&](Operation *op) { record(op); });
    recordPorts();
  }

private:
  ArrayAttr originsOf(const Node &node) {
    return ArrayAttr::get(function.getContext(), llvm::to_vector_of<Attribute>(node.origins));
  }

  void record(Operation *op) {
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
      manual.setInShardingsAttr(ArrayAttr::get(function.getContext(), specs));
    }
    if (sharded == nodes.end())
      return;
    SmallVector<Attribute> specs, origins;
    for (auto [result, node] : llvm::zip_equal(op->getResults(), nodes)) {
      specs.push_back(
          close(*node, node->mesh ? node->mesh : (*sharded)->mesh, getStatedSharding(result)));
      if (options.recordOrigins)
        origins.push_back(originsOf(*node));
    }
    if (auto shard = dyn_cast<ShardOp>(op))
      shard.setShardingAttr(cast<SpecAttr>(specs.front()));
    else if (manual)
      manual.setOutShardingsAttr(ArrayAttr::get(function.getContext(), specs));
    else
      op->setDiscardableAttr(kShardingAttr, ArrayAttr::get(function.getContext(), specs));
    if (options.recordOrigins)
      op->setDiscardableAttr(kOriginsAttr, ArrayAttr::get(function.getContext(), origins));
  }

  DictionaryAttr recordPort(DictionaryAttr port, Node node) {
    NamedAttrList attributes(port);
    if (node.mesh) {
      auto stated = dyn_cast_if_present<SpecAttr>(attributes.get(kShardingAttr));
      if (options.evenBoundary)
        makeEven(node);
      attributes.set(kShardingAttr, close(node, node.mesh, stated));
      if (options.recordOrigins)
        attributes.set(kOriginsAttr, originsOf(node));
    }
    return attributes.getDictionary(function.getContext());
  }

  void recordPorts() {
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

  func::FuncOp function;
  const Graph &graph;
  RecordOptions options;
};

} // namespace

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

void record(func::FuncOp function, const Graph &graph, RecordOptions options) {
  Recorder(function, graph, options).run();
}

} // namespace mlir::plait::propagation
