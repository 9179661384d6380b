// Turns a function whose reshards are all explicit into the one that each device runs on its
// shards.
#include "passes/partition/planner.h"
#include "passes/partition/progress.h"
#include "passes/partition/reason.h"
#include "passes/partition/reshard.h"
#include "passes/partition/rule.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::plait {
#define GEN_PASS_DEF_LOWERSHARDS
#include "passes/passes.h.inc"

namespace {

using namespace partition;

using sharding::SpecAttr;

/// Takes the reason, if there is one, out of the location of `op`.
std::optional<Reason> takeReason(Operation *op) {
  auto fused = dyn_cast<FusedLoc>(op->getLoc());
  SmallVector<Reason, 1> reasons =
      fused && fused.getMetadata() ? readReasons(fused) : SmallVector<Reason, 1>();
  if (reasons.empty())
    return std::nullopt;
  op->setLoc(reasons[0].location);
  return reasons[0];
}

class Lowering {
public:
  explicit Lowering(func::FuncOp function)
      : function(function), router(MeshModel(function->getParentOfType<ModuleOp>())),
        stated(router.layouts) {}

  void run() {
    Region body;
    block = &body.emplaceBlock();
    for (Value argument : function.getArguments())
      addArgument(argument, stated.ofValue(argument));
    Operation *terminator = lowerBlock(function.front());
    DeviceBuilder b(terminator->getLoc(), block, {});
    ValueRange results =
        func::ReturnOp::create(b, localsOf(terminator->getOperands())).getOperands();
    eraseDeadOps(*block);
    function.setAllArgAttrs(lowerPorts(function.getAllArgAttrs(), function.getArgumentTypes()));
    function.setAllResultAttrs(lowerPorts(function.getAllResultAttrs(), function.getResultTypes()));
    function.setType(b.getFunctionType(block->getArgumentTypes(), results.getTypes()));
    function.getBody().takeBody(body);
  }

private:
  struct Shard {
    const Layout *layout;
    /// If it is partial, its floats may be wider than the value's.
    Value local;
  };

  /// Gives the attributes of the arguments or results their partitioned form.
  SmallVector<DictionaryAttr> lowerPorts(ArrayAttr ports, TypeRange types) {
    SmallVector<DictionaryAttr> lowered;
    int64_t devices = getDeviceCount(function->getParentOfType<ModuleOp>());
    for (auto [i, type] : llvm::enumerate(types)) {
      NamedAttrList attributes(ports ? cast<DictionaryAttr>(ports[i]) : nullptr);
      attributes.erase(kOriginsAttr);
      // What a mesh of one device places, in a program of several, is on all of them.
      if (auto spec = dyn_cast_if_present<SpecAttr>(attributes.erase(kShardingAttr));
          spec && spec.getMesh().getDeviceCount() == devices) {
        auto dims = llvm::map_to_vector(
            spec.getDims(), [](const auto &dim) { return sharding::DimSharding{dim.axes}; });
        attributes.set(kShardingAttr, SpecAttr::get(type.getContext(), spec.getMesh(), dims, {},
                                                    spec.getUnreduced(), spec.getCombiner()));
        attributes.set(kWholeTypeAttr, TypeAttr::get(type));
      }
      lowered.push_back(attributes.getDictionary(type.getContext()));
    }
    return lowered;
  }

  void addArgument(Value argument, const Layout *layout) {
    shards[argument] = {
        layout, block->addArgument(layout->localType(argument.getType()), argument.getLoc())};
  }

  SmallVector<Value> localsOf(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) {
      DeviceBuilder b(value.getLoc(), block, {});
      return b.convert(shards.at(value).local, elementOf(value));
    });
  }

  void define(ValueRange results, ValueRange locals) {
    for (auto [result, local] : llvm::zip_equal(results, locals)) {
      const Layout *layout = stated.ofValue(result);
      DeviceBuilder b(result.getLoc(), block, {});
      shards[result] = {layout,
                        layout->partial.empty() ? b.convert(local, elementOf(result)) : local};
    }
  }

  /// Returns the terminator, which is left to the caller.
  Operation *lowerBlock(Block &whole) {
    for (Operation &op : whole.without_terminator()) {
      auto isEmpty = [](Value result) { return countOf(result) == 0; };
      if (isa<WhileOp, CaseOp, BarrierOp>(op))
        lowerRegions(&op);
      else if (auto manual = dyn_cast<ManualOp>(op))
        lowerManual(manual);
      else if (op.getNumResults() > 0 && llvm::all_of(op.getResults(), isEmpty) &&
               isMemoryEffectFree(&op))
        lowerEmpty(&op);
      else if (auto shard = dyn_cast<ShardOp>(op))
        lowerReshard(shard);
      else if (!op.getDiscardableAttr(kPlacementAttr))
        lowerByRule(&op);
    }
    return whole.getTerminator();
  }

  void lowerEmpty(Operation *op) {
    DeviceBuilder b(op->getLoc(), block, {});
    for (Value result : op->getResults())
      define(result, b.integer(elementOf(result), 0,
                               stated.ofValue(result)->localType(result.getType()).getShape()));
  }

  /// Has `build` append ops, and records `reason` on the collectives among them.
  void withCollectivesFor(const std::optional<Reason> &reason, function_ref<void()> build) {
    Operation *last = block->empty() ? nullptr : &block->back();
    build();
    if (reason)
      for (Operation &op :
           llvm::make_range(last ? std::next(last->getIterator()) : block->begin(), block->end()))
        if (isa<IsCollective>(op))
          op.setLoc(withReason(*reason));
  }

  void lowerReshard(ShardOp op) {
    std::optional<Reason> reason = takeReason(op);
    Value value = op.getOperand();
    auto [from, local] = shards.at(value);
    for (const Step &step : router.find(op.getType(), from, stated.ofValue(op)).steps) {
      // A reduction is the rest of the op that left its result partial.
      bool combines = step.kind == Step::Kind::AllReduce || step.kind == Step::Kind::ReduceScatter;
      DeviceBuilder b(combines ? value.getLoc() : op.getLoc(), block, {});
      std::optional<Reason> own = reason;
      if (own && combines)
        std::tie(own->location, own->isFallback) = std::pair(b.getLoc(), false);
      withCollectivesFor(
          own, [&] { local = emitStep(b, local, shapeOf(value), step, router.manualAxes()); });
      if (step.after.partial.empty())
        local = b.convert(local, elementOf(value));
    }
    define(op.getResult(), local);
  }

  /// Builds the regions of a loop or branch, and then the op.
  void lowerRegions(Operation *op) {
    OperationState state(op->getLoc(), op->getName(), localsOf(op->getOperands()), {});
    for (Value result : op->getResults())
      state.addTypes(stated.ofValue(result)->localType(result.getType()));
    for (Region &region : op->getRegions()) {
      llvm::SaveAndRestore inner(block, &state.addRegion()->emplaceBlock());
      for (auto [argument, result] : llvm::zip(region.getArguments(), op->getResults()))
        addArgument(argument, stated.ofValue(result));
      Operation *terminator = lowerBlock(region.front());
      DeviceBuilder b(terminator->getLoc(), block, {});
      YieldOp::create(b, localsOf(terminator->getOperands()));
    }
    define(op->getResults(),
           DeviceBuilder(op->getLoc(), block, {}).OpBuilder::create(state)->getResults());
  }

  void lowerManual(ManualOp op) {
    for (auto [operand, argument] :
         llvm::zip_equal(op->getOpOperands(), op.getBody().getArguments())) {
      Layout inside = crossBorder(op, *stated.ofOperand(operand), argument).second;
      Value local = localsOf(operand.get())[0];
      shards[argument] = {router.layouts.intern(inside), local};
    }
    Axes outer = router.manualAxes();
    router.setManual(addManualAxes(op, outer));
    for (auto [value, result] :
         llvm::zip_equal(lowerBlock(op.getBody().front())->getOperands(), op.getResults())) {
      Layout outside = crossBorder(op, *stated.ofValue(result), value).first;
      Value local = localsOf(value)[0];
      shards[result] = {router.layouts.intern(outside), local};
    }
    router.setManual(outer);
  }

  void lowerByRule(Operation *op) {
    std::optional<Reason> reason = takeReason(op);
    SmallVector<Value> inputs;
    Placement placement;
    for (Value operand : op->getOperands()) {
      inputs.push_back(shards.contains(operand) ? operand : operand.getDefiningOp()->getOperand(0));
      placement.operands.push_back(*shards.at(inputs.back()).layout);
    }
    for (Value result : op->getResults())
      placement.results.push_back(*stated.ofValue(result));
    for (const Layout &layout : llvm::concat<Layout>(placement.operands, placement.results))
      placement.mesh = placement.mesh ? placement.mesh : layout.mesh;
    DeviceBuilder b(op->getLoc(), block, placement.mesh);
    Site site{{op, std::move(placement), inputs}, b, localsOf(inputs)};
    withCollectivesFor(isa<IsCollective>(op) ? std::nullopt : reason,
                       [&] { define(op->getResults(), applyRule(site)); });
  }

  func::FuncOp function;
  Router router;
  StatedTargets stated;
  DenseMap<Value, Shard> shards;
  /// The block of the device's program that is being built.
  Block *block = nullptr;
};

struct LowerShards : impl::LowerShardsBase<LowerShards> {
  void runOnOperation() override {
    auto lower = [](func::FuncOp function) {
      Lowering(function).run();
      return success();
    };
    if (failed(advance(getOperation(), kExplicit, "", lower)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
