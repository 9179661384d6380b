// Rewrites a function over whole tensors into the one that each device runs on its shards.
#include "passes/partition/rule.h"
#include "passes/partition/strategy.h"
#include "passes/passes.h"
#include "passes/propagate/annotations.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::plait {
#define GEN_PASS_DEF_PARTITION
#include "passes/passes.h.inc"

namespace {

using namespace partition;
using sharding::SpecAttr;

SmallVector<NameLoc, 2> readOrigins(Attribute origins) {
  SmallVector<NameLoc, 2> names;
  if (auto list = dyn_cast_if_present<ArrayAttr>(origins))
    for (Attribute origin : list)
      if (auto name = dyn_cast<NameLoc>(origin))
        names.push_back(name);
  return names;
}

/// For messages.
StringRef nameOf(Operation *op) {
  auto routine = dyn_cast<RoutineOp>(op);
  return routine ? routine.getCallee() : op->getName().stripDialect();
}

class Partitioner {
public:
  Partitioner(func::FuncOp function, const PartitionOptions &options)
      : function(function), strict(options.strict), shards(options.recordReasons),
        freeValues(findFreeValues(function)) {}

  LogicalResult run() {
    Region body;
    block = &body.emplaceBlock();
    SmallVector<DictionaryAttr> argumentPorts, resultPorts;
    for (BlockArgument argument : function.getArguments()) {
      DictionaryAttr port = function.getArgAttrDict(argument.getArgNumber());
      Shards::Entry entry = enterPort(port, argument);
      addArgument(argument, entry.target, entry.origins);
      argumentPorts.push_back(port);
    }
    Operation *terminator = partitionBlock(function.front());
    SmallVector<Value> results;
    for (auto [i, value] : llvm::enumerate(terminator->getOperands())) {
      DictionaryAttr port = function.getResultAttrDict(i);
      Shards::Entry entry = enterPort(port, value);
      results.push_back(shards.get(value, entry.target,
                                   {value.getLoc(), "result " + std::to_string(i), entry.origins}));
      resultPorts.push_back(port);
    }
    DeviceBuilder b(terminator->getLoc(), block, {});
    func::ReturnOp::create(b, results);
    // Layouts are made ahead of need, and views repeated, so some go unused.
    eraseDeadOps(*block);
    function.setType(b.getFunctionType(block->getArgumentTypes(), ValueRange(results).getTypes()));
    function.setAllArgAttrs(argumentPorts);
    function.setAllResultAttrs(resultPorts);
    function.getBody().takeBody(body);
    return success(valid);
  }

private:
  /// Reads the attributes of an argument or result, and gives them their partitioned form.
  Shards::Entry enterPort(DictionaryAttr &port, Value value) {
    NamedAttrList attributes(port);
    auto spec = dyn_cast_if_present<SpecAttr>(attributes.get(kShardingAttr));
    Shards::Entry entry{Layout::of(spec, rankOf(value)),
                        readOrigins(attributes.erase(kOriginsAttr))};
    attributes.erase(kShardingAttr);
    // What a mesh of one device places, in a program of several, is on all of them.
    if (spec &&
        spec.getMesh().getDeviceCount() == getDeviceCount(function->getParentOfType<ModuleOp>())) {
      auto dims = llvm::map_to_vector(
          spec.getDims(), [](const auto &dim) { return sharding::DimSharding{dim.axes}; });
      attributes.set(kShardingAttr, SpecAttr::get(value.getContext(), spec.getMesh(), dims, {},
                                                  spec.getUnreduced()));
      attributes.set(kWholeTypeAttr, TypeAttr::get(value.getType()));
    }
    port = attributes.getDictionary(value.getContext());
    return entry;
  }

  void addArgument(BlockArgument argument, const Layout &layout, ArrayRef<NameLoc> origins) {
    Value local = block->addArgument(layout.localType(argument.getType()), argument.getLoc());
    shards.add(argument, {layout, llvm::to_vector<2>(origins), block, {{layout, local}}});
  }

  /// Returns the terminator, which is left to the caller.
  Operation *partitionBlock(Block &whole) {
    for (Operation &op : whole.without_terminator()) {
      enterResults(&op);
      llvm::TypeSwitch<Operation *>(&op)
          .Case<ShardOp, BarrierOp, WhileOp, CaseOp, ManualOp>(
              [&](auto special) { partition(special); })
          .Case([](ShardingGroupOp) {})
          .Default([&](Operation *other) { partitionByRule(other); });
    }
    return whole.getTerminator();
  }

  void enterResults(Operation *op) {
    auto origins = dyn_cast_if_present<ArrayAttr>(op->removeDiscardableAttr(kOriginsAttr));
    for (auto [i, result] : llvm::enumerate(op->getResults()))
      shards.add(result,
                 {.target = Layout::of(getStatedSharding(result), rankOf(result)),
                  .origins = readOrigins(origins && i < origins.size() ? origins[i] : nullptr),
                  .block = block,
                  .isFree = freeValues.contains(result),
                  .isView = op->hasTrait<View>()});
    op->removeDiscardableAttr(kShardingAttr);
  }

  /// The shard of `value` that suits the target of `user`, a result of the op that asks.
  Value getFor(Value value, Value user, StringRef role) {
    return shards.get(value, shards[user].target,
                      {user.getLoc(), role.str(), shards[user].origins});
  }

  Value getWhole(Value scalar, Operation *user) {
    return shards.get(scalar, Layout(), {user->getLoc(), "the condition"});
  }

  void define(ValueRange results, ValueRange locals) {
    for (auto [result, local] : llvm::zip_equal(results, locals))
      shards[result].versions.push_back({shards[result].target, local});
  }

  void partition(ShardOp op) {
    define(op.getResult(), getFor(op.getOperand(), op, "the constraint"));
  }

  /// Builds the regions of a loop or branch, and then the op, so that what they need of outer
  /// values is built before it.
  void partitionRegions(Operation *op, ValueRange operands,
                        function_ref<SmallVector<Value>(Region &, ValueRange)> yield) {
    OperationState state(op->getLoc(), op->getName(), operands, {});
    for (Value result : op->getResults())
      state.addTypes(shards[result].target.localType(result.getType()));
    for (Region &region : op->getRegions()) {
      llvm::SaveAndRestore inner(block, &state.addRegion()->emplaceBlock());
      for (auto [argument, result] : llvm::zip(region.getArguments(), op->getResults()))
        addArgument(argument, shards[result].target, shards[result].origins);
      Operation *terminator = partitionBlock(region.front());
      SmallVector<Value> yielded = yield(region, terminator->getOperands());
      DeviceBuilder b(terminator->getLoc(), block, {});
      YieldOp::create(b, yielded);
    }
    define(op->getResults(),
           DeviceBuilder(op->getLoc(), block, {}).OpBuilder::create(state)->getResults());
  }

  SmallVector<Value> getForResults(ValueRange values, Operation *op, StringRef role) {
    SmallVector<Value> locals;
    for (auto [value, result] : llvm::zip_equal(values, op->getResults()))
      locals.push_back(getFor(value, result, role));
    return locals;
  }

  /// Its tensors are unrelated, so each keeps a sharding of its own.
  void partition(BarrierOp op) {
    SmallVector<Value> locals = getForResults(op.getInputs(), op, "the barrier");
    DeviceBuilder b(op.getLoc(), block, {});
    define(op.getResults(),
           BarrierOp::create(b, ValueRange(locals).getTypes(), locals).getResults());
  }

  void partition(WhileOp op) {
    auto carry = [&](ValueRange values) { return getForResults(values, op, "the loop's carry"); };
    partitionRegions(op, carry(op.getInits()), [&](Region &region, ValueRange yielded) {
      return &region == &op.getBody() ? carry(yielded)
                                      : SmallVector<Value>{getWhole(yielded[0], op)};
    });
  }

  void partition(CaseOp op) {
    partitionRegions(op, getWhole(op.getIndex(), op), [&](Region &, ValueRange yielded) {
      return getForResults(yielded, op, "the branch's result");
    });
  }

  /// The layouts of one shard as seen from outside and from inside a manual region.
  static std::pair<Layout, Layout> border(ManualOp op, SpecAttr spec, Value inner) {
    Layout outside = Layout::of(spec, rankOf(inner)), inside = outside;
    Axes manual = getManualAxes(op, spec.getMesh());
    inside.partial = sharding::without(inside.partial, manual);
    for (auto [size, all, free] : llvm::zip_equal(shapeOf(inner), outside.dims, inside.dims)) {
      free = sharding::without(all, manual);
      // Uneven tiles of the manual parts are not tiles of the whole.
      if (free != all && size % sharding::sizeOf(free) != 0)
        all = sharding::without(all, std::exchange(free, {}));
    }
    return {outside, inside};
  }

  void partition(ManualOp op) {
    Axes manual = shards.manual;
    for (auto [operand, spec, argument] :
         llvm::zip_equal(op.getInputs(), op.getInShardings().getAsRange<SpecAttr>(),
                         op.getBody().getArguments())) {
      auto [outside, inside] = border(op, spec, argument);
      NameLoc origin = NameLoc::get(
          StringAttr::get(op.getContext(), "operand of manual " + spec.describe()), op.getLoc());
      Value local = shards.get(operand, outside, {op.getLoc(), "the manual region", {origin}});
      shards.add(argument, {inside, {origin}, block, {{inside, local}}});
    }
    if (MeshAttr mesh = getMeshOf(op))
      manual.append(getManualAxes(op, mesh));
    llvm::SaveAndRestore inner(shards.manual, sharding::unite(manual));
    for (auto [value, spec, result] :
         llvm::zip_equal(partitionBlock(op.getBody().front())->getOperands(),
                         op.getOutShardings().getAsRange<SpecAttr>(), op.getResults())) {
      auto [outside, inside] = border(op, spec, value);
      Value local =
          shards.get(value, inside, {op.getLoc(), "the manual region", shards[result].origins});
      shards[result].versions.push_back({outside, local});
    }
  }

  void reportFallback(Operation *op, unsigned operand, int64_t dim) {
    Value value = op->getOperand(operand);
    const Layout &layout = shards[value].target;
    (strict ? emitError(op->getLoc()) : emitWarning(op->getLoc()))
        << nameOf(op) << ": cannot be split along dim " << dim << " of operand " << operand << " ("
        << describeShape(shapeOf(value)) << ", " << layout.describe()
        << "), so that is gathered over " << layout.mesh.describe(layout.dims[dim]);
    valid &= !strict;
  }

  void partitionByRule(Operation *op) {
    // A value that is free is made when it is asked for.
    if (op->getNumResults() > 0 && isMemoryEffectFree(op) &&
        llvm::all_of(op->getResults(), [&](Value result) { return shards[result].isFree; }))
      return;
    auto [inputs, placement, fallback] = chooseStrategy(op, shards);
    if (fallback)
      reportFallback(op, fallback->first, fallback->second);
    StringRef name = nameOf(op);
    Reason reason{op->getLoc(), name.str()};
    if (shards.recordReasons)
      for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
        reason.addOrigins(shards[tensor].origins);
    SmallVector<Value> operands;
    for (auto [i, operand, layout] : llvm::enumerate(inputs, placement.operands)) {
      reason.isFallback = fallback && fallback->first == i;
      operands.push_back(shards.get(operand, layout, reason));
    }
    DeviceBuilder b(op->getLoc(), block, placement.mesh);
    Operation *last = block->empty() ? nullptr : &block->back();
    Site site{op, b, placement, inputs, operands};
    SmallVector<Value> locals = applyRule(site).value();
    if (shards.recordReasons && !isa<IsCollective>(op))
      recordReason(*block, last,
                   {op->getLoc(), name.str() + " needs elements from other tiles", reason.origins});
    for (auto [result, layout, local] :
         llvm::zip_equal(op->getResults(), placement.results, locals)) {
      Shards::Entry &entry = shards[result];
      entry.versions.push_back(
          {layout, layout.partial.empty() ? b.convert(local, elementOf(result)) : local});
      if (layout == entry.target)
        continue;
      entry.origins = reason.origins;
      // One user gets what it needs directly. For several, the propagated sharding is the meeting
      // point, or each would put off the same collective and then pay for it alone.
      if (!result.hasOneUse())
        getFor(result, result, "its sharding");
    }
  }

  func::FuncOp function;
  bool strict, valid = true;
  Shards shards;
  DenseSet<Value> freeValues;
  /// The block of the device's program that is being built.
  Block *block = nullptr;
};

class Partition : public impl::PartitionBase<Partition> {
public:
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      FailureOr<bool> annotated = checkAnnotations(function);
      if (failed(annotated) ||
          (*annotated && failed(Partitioner(function, {strict, recordReasons}).run())))
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::plait
