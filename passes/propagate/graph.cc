#include "passes/propagate/graph.h"

#include "dialects/plait/builder.h"
#include "dialects/sharding/axes.h"
#include "passes/propagate/annotations.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::plait::propagation {
namespace {

using namespace sharding;

/// Links two tensors of one shape, apart from `parts[i]` as a major factor of the operand's dim i.
FactorMap sameDims(ArrayRef<int64_t> shape, ArrayRef<int64_t> parts = {}) {
  FactorMap map;
  FactorMap::Tensor &from = map.operands.emplace_back(shape.size());
  FactorMap::Tensor &to = map.results.emplace_back(shape.size());
  for (auto [i, size] : llvm::enumerate(shape)) {
    if (!parts.empty() && parts[i] > 1)
      map.tie({&from[i]}, parts[i]);
    map.tie({&from[i], &to[i]}, size);
  }
  return map;
}

Link::Kind classify(Operation *op, const FactorMap &map) {
  if (op->hasTrait<Pointwise>())
    return Link::Kind::PassThrough;
  if (!op->hasTrait<View>() || llvm::any_of(map.factors, [](const Factor &factor) {
        return factor.kind == FactorKind::Crossing;
      }))
    return Link::Kind::Other;
  int64_t growth = countOf(op->getResult(0)) - countOf(op->getOperand(0));
  return growth == 0 ? Link::Kind::PassThrough
                     : (growth > 0 ? Link::Kind::Broadcast : Link::Kind::Other);
}

/// Narrows `dim` to what `other` allows too, or returns false if nothing satisfies both.
bool intersect(DimSharding &dim, const DimSharding &other) {
  if (dim.open && isPrefix(dim.axes, other.axes)) {
    dim = other;
    return true;
  }
  return other.open ? isPrefix(other.axes, dim.axes) : dim.axes == other.axes;
}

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

class GraphMaker {
public:
  GraphMaker(func::FuncOp function, Graph &graph)
      : function(function), graph(graph), freeValues(findFreeValues(function)) {}

  LogicalResult run() {
    function.walk([&](Operation *op) { findEqualShardings(op); });
    for (BlockArgument argument : function.getArguments())
      annotatePort(*nodeOf(argument), function.getArgAttrDict(argument.getArgNumber()),
                   argument.getLoc(), "argument " + Twine(argument.getArgNumber()));
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      addOp(op);
      // The bodies of reductions and sorts hold scalars alone.
      return isa<HasFactors>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    function.walk([&](ShardOp op) { constrainOperand(op); });
    return success(valid);
  }

private:
  void findEqualShardings(Operation *op) {
    if (auto loop = dyn_cast<WhileOp>(op))
      for (Region &region : loop->getRegions())
        for (auto [result, argument] : llvm::zip_equal(loop.getResults(), region.getArguments()))
          equal.unionSets(result, argument);
    auto mark = dyn_cast<ShardingGroupOp>(op);
    if (!mark)
      return;
    ShardingGroupOp first = groups.try_emplace(mark.getGroup(), mark).first->second;
    bool sameShape = shapeOf(mark.getOperand()) == shapeOf(first.getOperand());
    if (sameShape && mark->getParentOfType<ManualOp>() == first->getParentOfType<ManualOp>()) {
      equal.unionSets(first.getOperand(), mark.getOperand());
      return;
    }
    valid = false;
    InFlightDiagnostic error = emitError(mark.getLoc()) << "sharding group " << mark.getGroup();
    if (sameShape)
      error << " has members both inside and outside a manual region";
    else
      error << " has members of shapes " << describeShape(shapeOf(first.getOperand())) << " and "
            << describeShape(shapeOf(mark.getOperand()));
    error.attachNote(first.getLoc()) << "its first member is here";
  }

  Node &addNode(ArrayRef<int64_t> shape) {
    Node &node = graph.nodes.emplace_back();
    node.shape = shape;
    node.dims.assign(shape.size(), DimSharding{.open = true});
    return node;
  }

  Node *nodeOf(Value value) {
    if (freeValues.contains(value))
      return nullptr;
    if (Node *known = graph.ofValue.lookup(value))
      return known;
    Node *&shared = graph.ofValue[equal.contains(value) ? equal.getLeaderValue(value) : value];
    Node *node = shared ? shared : (shared = &addNode(shapeOf(value)));
    return graph.ofValue[value] = node;
  }

  void annotate(Node &node, SpecAttr spec, Location location, const Twine &role) {
    bool agrees = !node.annotation || node.mesh == spec.getMesh();
    node.barred = join(join(node.barred, spec.getReplicated()), spec.getUnreduced());
    Axes used = node.barred;
    for (auto [dim, stated] : llvm::zip_equal(node.dims, spec.getDims())) {
      agrees &= intersect(dim, {join(stated.axes), stated.open, stated.priority});
      agrees &= prefixAvoiding(dim.axes, used) == dim.axes;
      used.append(dim.axes);
    }
    if (!agrees && node.annotation) {
      node.isContested = true;
      return;
    }
    node.mesh = spec.getMesh();
    node.annotation = spec;
    node.origins.push_back(
        NameLoc::get(StringAttr::get(spec.getContext(), role + " " + spec.describe()), location));
  }

  void annotatePort(Node &node, DictionaryAttr attributes, Location location, const Twine &role) {
    if (!attributes)
      return;
    if (auto spec = attributes.getAs<SpecAttr>(kShardingAttr))
      annotate(node, spec, location, role);
    if (attributes.contains(kComplexAttr))
      node.dims.back().open = false;
  }

  /// A value whose constraints are closed and agree is best computed with that sharding.
  void constrainOperand(ShardOp op) {
    Node *node = nodeOf(op.getOperand()), *constraint = nodeOf(op.getResult());
    SpecAttr spec = op.getSharding();
    auto differs = [&](Operation *user) {
      return isa<ShardOp>(user) && cast<ShardOp>(user).getSharding() != spec;
    };
    if (!node || node->mesh || !spec.getUnreduced().empty() ||
        llvm::any_of(spec.getDims(), [](const DimSharding &dim) { return dim.open; }) ||
        !llvm::all_of(node->dims, [](const DimSharding &dim) { return dim.open; }) ||
        llvm::any_of(op.getOperand().getUsers(), differs))
      return;
    node->mesh = constraint->mesh;
    node->dims = constraint->dims;
    node->origins = constraint->origins;
  }

  void addLink(Link link) {
    for (Node *node : link.nodes)
      if (node)
        node->links.push_back(graph.links.size());
    graph.links.push_back(std::move(link));
  }

  void addFlow(Value from, Node *to, Link::Kind kind = Link::Kind::PassThrough) {
    addLink({sameDims(to->shape), {nodeOf(from), to}, kind, false, !from.hasOneUse()});
  }

  void addOp(Operation *op) {
    if (op->getNumResults() == 1 && freeValues.contains(op->getResult(0)))
      return;
    for (OpResult result : op->getResults()) {
      Node *node = nodeOf(result);
      if (SpecAttr spec = getStatedSharding(result))
        annotate(*node, spec, op->getLoc(),
                 isa<ShardOp>(op) ? "constraint" : "result of " + op->getName().stripDialect());
    }
    if (auto factored = dyn_cast<HasFactors>(op))
      addFactors(factored);
    else if (auto manual = dyn_cast<ManualOp>(op))
      addManual(manual);
    else if (isa<func::ReturnOp>(op))
      addResults(op);
    else if (isa<ShardOp, BarrierOp, WhileOp>(op))
      addFlows(op->getOperands(), op->getResults());
    else if (isa<YieldOp>(op) && yieldsResults(*op->getParentRegion()))
      addFlows(op->getOperands(), op->getParentOp()->getResults());
  }

  static bool yieldsResults(Region &region) {
    auto loop = dyn_cast<WhileOp>(region.getParentOp());
    return loop ? &region == &loop.getBody() : isa<CaseOp>(region.getParentOp());
  }

  void addFlows(ValueRange sources, ValueRange targets) {
    for (auto [from, to] : llvm::zip_equal(sources, targets))
      addFlow(from, nodeOf(to));
  }

  void addFactors(HasFactors op) {
    Link link{op.getFactors()};
    if (link.map.factors.empty())
      return;
    link.kind = classify(op, link.map);
    link.pointwise = op->hasTrait<Pointwise>();
    for (Value operand : op->getOperands()) {
      link.nodes.push_back(nodeOf(operand));
      link.sharesOperand |= link.nodes.back() && rankOf(operand) > 0 && !operand.hasOneUse();
    }
    for (Value result : op->getResults())
      link.nodes.push_back(nodeOf(result));
    addLink(std::move(link));
  }

  void addResults(Operation *terminator) {
    for (OpOperand &operand : terminator->getOpOperands()) {
      unsigned i = operand.getOperandNumber();
      Node &node = *(graph.ofOperand[&operand] = &addNode(shapeOf(operand.get())));
      annotatePort(node, function.getResultAttrDict(i), function.getLoc(), "result " + Twine(i));
      addFlow(operand.get(), &node, Link::Kind::Result);
    }
  }

  void addManual(ManualOp op) {
    for (auto [operand, spec, inner] :
         llvm::zip_equal(op->getOpOperands(), op.getInShardings().getAsRange<SpecAttr>(),
                         op.getBody().getArguments())) {
      Node &outer = *(graph.ofOperand[&operand] = &addNode(shapeOf(operand.get())));
      annotate(outer, spec, op.getLoc(), "operand of manual");
      addFlow(operand.get(), &outer);
      addBorder(op, outer, inner);
    }
    for (auto [result, inner] :
         llvm::zip_equal(op.getResults(), op.getBody().front().getTerminator()->getOperands()))
      addBorder(op, *nodeOf(result), inner);
  }

  /// The manual axes fill a major factor that the inner tensor lacks, and so stay outside.
  void addBorder(ManualOp op, Node &outer, Value inner) {
    Axes manual = getManualAxes(op, outer.mesh);
    outer.barred.append(manual);
    Dims parts;
    for (const DimSharding &dim : outer.dims)
      parts.push_back(sizeOf(prefixWithin(dim.axes, manual)));
    addLink({sameDims(shapeOf(inner), parts), {&outer, nodeOf(inner)}, Link::Kind::PassThrough});
  }

  func::FuncOp function;
  Graph &graph;
  DenseSet<Value> freeValues;
  llvm::EquivalenceClasses<Value> equal;
  std::map<uint64_t, ShardingGroupOp> groups;
  bool valid = true;
};

/// Puts an open constraint after each member of a group whose annotations disagree, to stand for it
/// in the group and for all its users. Each annotation then holds where it is written, and a
/// reshard leads from there to the group's sharding. Returns whether there was such a group.
bool openContestedGroups(func::FuncOp function, const Graph &graph) {
  llvm::MapVector<Value, MeshAttr> members;
  function.walk([&](ShardingGroupOp mark) {
    if (const Node *node = graph.ofValue.lookup(mark.getOperand()); node && node->isContested)
      members[mark.getOperand()] = node->mesh;
  });
  OpBuilder b(function.getContext());
  for (auto [member, mesh] : members) {
    b.setInsertionPointAfterValue(member);
    SmallVector<DimSharding> dims(rankOf(member), DimSharding{.open = true});
    auto open = ShardOp::create(b, member.getLoc(), member,
                                SpecAttr::get(b.getContext(), mesh, dims, {}, {}));
    member.replaceAllUsesExcept(open, open);
  }
  return !members.empty();
}

} // namespace

LogicalResult buildGraph(func::FuncOp function, Graph &graph) {
  function.walk(widenIfZeroIsLacking);
  if (failed(GraphMaker(function, graph).run()))
    return failure();
  if (!openContestedGroups(function, graph))
    return success();
  graph = Graph();
  return GraphMaker(function, graph).run();
}

} // namespace mlir::plait::propagation
