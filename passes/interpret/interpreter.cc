// Control flow and devices. All the devices that reach an op run it together, so a collective has
// its members' operands at hand. Devices part at a branch or a loop, and meet again after it.
#include "passes/interpret/interpreter.h"

#include "passes/interpret/families.h"
#include "passes/interpret/shards.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace mlir::plait::reference {
namespace {

/// Bounds the size of each tensor.
constexpr int64_t kMaxBytes = int64_t{1} << 32;

using sharding::SpecAttr;

/// Some values on each of the devices that are at one place in the program.
using Spread = std::map<int64_t, Literals>;

/// Far above real programs, and far below what overflows a stack.
constexpr int kMaxDepth = 256;

/// The part of `spec` that is on the manual axes of `op`.
SpecAttr keepManualAxes(ManualOp op, Attribute sharding) {
  auto spec = cast<SpecAttr>(sharding);
  auto keep = [&](ArrayRef<sharding::Axis> axes) {
    return sharding::Axes(llvm::make_filter_range(axes, [&](sharding::Axis axis) {
      return llvm::is_contained(op.getManualAxes(), spec.getMesh().getNames()[axis.index]);
    }));
  };
  SmallVector<sharding::DimSharding> dims;
  for (const sharding::DimSharding &dim : spec.getDims())
    dims.push_back({keep(dim.axes)});
  return SpecAttr::get(op.getContext(), spec.getMesh(), dims, {}, keep(spec.getUnreduced()),
                       spec.getCombiner());
}

LogicalResult requireDevices(Operation *op, const Spread &present, ArrayRef<int64_t> devices) {
  for (int64_t device : devices)
    if (!present.contains(device))
      return op->emitError() << op->getName().stripDialect() << ": device " << device
                             << " never arrives";
  return success();
}

FailureOr<Spread> runPermute(CollectivePermuteOp op, const Spread &operands) {
  Spread results;
  for (const auto &[device, values] : operands)
    for (const Literal &value : values)
      results[device].emplace_back(value.getType());
  for (const std::vector<int64_t> &pair : listGroupsOf(op.getGroups())) {
    if (!operands.contains(pair[0]) && !operands.contains(pair[1]))
      continue;
    if (failed(requireDevices(op, operands, pair)))
      return failure();
    results[pair[1]] = operands.at(pair[0]);
  }
  return results;
}

FailureOr<Spread> runCollective(IsCollective op, const Spread &operands) {
  Spread results;
  for (const std::vector<int64_t> &group : op.listGroups()) {
    if (llvm::none_of(group, [&](int64_t device) { return operands.contains(device); }))
      continue;
    if (failed(requireDevices(op, operands, group)))
      return failure();
    for (size_t i : llvm::seq(op->getNumOperands())) {
      auto members = llvm::map_to_vector<1>(group, [&](int64_t d) { return operands.at(d)[i]; });
      for (auto [device, result] : llvm::zip_equal(group, exchange(op, members)))
        results[device].push_back(result);
    }
  }
  if (results.size() != operands.size())
    return op->emitError() << op->getName().stripDialect() << ": a device is in no group";
  return results;
}

/// Runs an op that involves no region and no other device.
FailureOr<Literals> runLocal(Operation *op, int64_t device, const Literals &operands) {
  if (canEvaluate(op))
    return evaluate(op, operands);
  if (auto routine = dyn_cast<RoutineOp>(op))
    return callRoutine(routine, operands);
  if (isa<DeviceIndexOp>(op))
    return Literals{Literal::filled(op->getResult(0).getType(), device)};
  if (isa<ShardOp, BarrierOp>(op))
    return operands;
  if (isa<ShardingGroupOp>(op))
    return Literals();
  return op->emitError() << "the interpreter cannot run " << op->getName();
}

class Machine {
public:
  Machine(const RunOptions &options, bool oneForAll) : options(options), oneForAll(oneForAll) {}

  FailureOr<Spread> call(func::FuncOp function, const Spread &arguments) {
    if (function.isExternal())
      return function.emitError() << "@" << function.getName() << " has no body";
    for (const Literals &values : llvm::make_second_range(arguments)) {
      auto types =
          llvm::map_to_vector(values, [](const Literal &x) -> Type { return x.getType(); });
      if (types != function.getArgumentTypes())
        return function.emitError() << "@" << function.getName() << " takes ("
                                    << function.getArgumentTypes() << "), not (" << types << ")";
    }
    Environment callers = std::exchange(environment, Environment());
    FailureOr<Spread> results = runRegion(function.getBody(), arguments);
    environment = std::move(callers);
    return results;
  }

private:
  using Environment = DenseMap<std::pair<Value, int64_t>, Literal>;

  FailureOr<Spread> runRegion(Region &region, const Spread &arguments) {
    if (depth == kMaxDepth)
      return region.getParentOp()->emitError()
             << "calls and regions nest deeper than the limit of " << kMaxDepth;
    ++depth;
    Block &block = region.front();
    define(block.getArguments(), arguments);
    for (Operation &op : block.without_terminator())
      if (failed(step(&op, read(op.getOperands(), arguments))))
        return failure();
    --depth;
    return read(block.getTerminator()->getOperands(), arguments);
  }

  LogicalResult step(Operation *op, const Spread &operands) {
    for (Type type : op->getResultTypes())
      if (!isGraphTensor(type) || bytesOf(type) > kMaxBytes)
        return op->emitError() << "the interpreter takes tensors of up to " << kMaxBytes
                               << " bytes, not " << type;
    FailureOr<Spread> results = dispatch(op, operands);
    if (failed(results))
      return failure();
    for (const auto &[device, values] : *results)
      if (options.observe && failed(options.observe(op, device, values)))
        return failure();
    define(op->getResults(), *results);
    for (Value value : op->getOperands())
      if (lastUser(value) == op)
        for (int64_t device : llvm::make_first_range(operands))
          environment.erase({value, device});
    return success();
  }

  FailureOr<Spread> dispatch(Operation *op, const Spread &operands) {
    return TypeSwitch<Operation *, FailureOr<Spread>>(op)
        .Case<WhileOp, CaseOp, ManualOp, func::CallOp>(
            [&](auto holder) { return enter(holder, operands); })
        .Case([&](CollectivePermuteOp permute) { return runPermute(permute, operands); })
        .Case([&](IsCollective collective) { return runCollective(collective, operands); })
        .Default([&](Operation *) -> FailureOr<Spread> {
          Spread results;
          for (const auto &[device, values] : operands) {
            FailureOr<Literals> local = runLocal(op, device, values);
            if (failed(local))
              return failure();
            results[device] = std::move(*local);
          }
          return results;
        });
  }

  FailureOr<Spread> enter(func::CallOp op, const Spread &operands) {
    return call(SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, op.getCalleeAttr()),
                operands);
  }

  FailureOr<Spread> enter(WhileOp op, const Spread &inits) {
    Spread finished;
    for (FailureOr<Spread> carried = inits; succeeded(carried);
         carried = runRegion(op.getBody(), *carried)) {
      FailureOr<Spread> verdicts = runRegion(op.getCondition(), *carried);
      if (failed(verdicts))
        break;
      for (const auto &[device, verdict] : *verdicts)
        if (!verdict[0].get(0))
          finished.insert(carried->extract(device));
      if (carried->empty())
        return finished;
      if (iterations++ == options.maxIterations)
        return op.emitError() << "while: loops ran for more than " << options.maxIterations
                              << " iterations";
    }
    return failure();
  }

  FailureOr<Spread> enter(CaseOp op, const Spread &selectors) {
    std::map<uint64_t, Spread> takers;
    for (const auto &[device, selector] : selectors)
      takers[std::min<uint64_t>(selector[0].get(0), op.getBranches().size() - 1)][device] = {};
    Spread results;
    for (const auto &[branch, devices] : takers) {
      FailureOr<Spread> taken = runRegion(op.getBranches()[branch], devices);
      if (failed(taken))
        return failure();
      results.merge(*taken);
    }
    return results;
  }

  FailureOr<Spread> enter(ManualOp op, const Spread &operands) {
    int64_t deviceCount = getDeviceCount(op->getParentOfType<ModuleOp>());
    for (Attribute spec : llvm::concat<const Attribute>(op.getInShardings().getValue(),
                                                        op.getOutShardings().getValue()))
      deviceCount = cast<SpecAttr>(spec).getMesh().getDeviceCount();

    Spread shards;
    for (int64_t device : llvm::seq(deviceCount)) {
      auto wholes = operands.find(oneForAll ? 0 : device);
      if (wholes == operands.end())
        continue;
      Literals &own = shards[device];
      for (auto [whole, spec] : llvm::zip_equal(wholes->second, op.getInShardings()))
        own.push_back(cutShard(whole, keepManualAxes(op, spec), device));
    }
    bool outside = std::exchange(oneForAll, false);
    FailureOr<Spread> yielded = runRegion(op.getBody(), shards);
    oneForAll = outside;
    return failed(yielded) ? yielded : joinManual(op, *yielded, operands);
  }

  static FailureOr<Spread> joinManual(ManualOp op, const Spread &shards, const Spread &devices) {
    Spread results;
    std::optional<int64_t> absent;
    for (int64_t device : llvm::make_first_range(devices)) {
      Literals &own = results[device];
      for (size_t i : llvm::seq(op.getNumResults()))
        own.push_back(joinShards(op.getType(i), keepManualAxes(op, op.getOutShardings()[i]), device,
                                 [&](int64_t holder) {
                                   if (!shards.contains(holder))
                                     absent = std::exchange(holder, device);
                                   return shards.at(holder)[i];
                                 }));
    }
    if (absent && failed(requireDevices(op, shards, *absent)))
      return failure();
    return results;
  }

  void define(ValueRange names, const Spread &spread) {
    for (const auto &[device, values] : spread)
      for (auto [name, value] : llvm::zip_equal(names, values))
        environment.insert_or_assign({name, device}, value);
  }

  /// The values of `names` on the devices of `devices`.
  Spread read(ValueRange names, const Spread &devices) const {
    Spread spread;
    for (int64_t device : llvm::make_first_range(devices))
      spread[device] =
          llvm::map_to_vector<1>(names, [&](Value name) { return environment.at({name, device}); });
    return spread;
  }

  /// The last op of the value's own block to use it, itself or in a region.
  Operation *lastUser(Value value) {
    auto [entry, isNew] = lastUsers.try_emplace(value, nullptr);
    if (isNew)
      for (Operation *user : value.getUsers()) {
        user = value.getParentBlock()->findAncestorOpInBlock(*user);
        if (!entry->second || entry->second->isBeforeInBlock(user))
          entry->second = user;
      }
    return entry->second;
  }

  const RunOptions &options;
  /// Whether device 0 stands for all, as it does outside manual regions before partitioning.
  bool oneForAll;
  Environment environment;
  DenseMap<Value, Operation *> lastUsers;
  int64_t iterations = 0;
  int depth = 0;
};

} // namespace

FailureOr<Literals> run(func::FuncOp function, ArrayRef<Literal> arguments,
                        const RunOptions &options) {
  FailureOr<Spread> results = Machine(options, true).call(function, {{0, Literals(arguments)}});
  if (failed(results))
    return failure();
  return results->at(0);
}

/// Runs a function on as many devices as there are lists of arguments.
static FailureOr<std::vector<Literals>>
runOnDevices(func::FuncOp function, ArrayRef<Literals> arguments, const RunOptions &options) {
  Spread spread;
  for (int64_t device : llvm::seq(std::ssize(arguments)))
    spread[device] = arguments[device];
  FailureOr<Spread> results = Machine(options, false).call(function, spread);
  if (failed(results))
    return failure();
  auto values = llvm::make_second_range(*results);
  return std::vector<Literals>(values.begin(), values.end());
}

FailureOr<Literals> runPartitioned(func::FuncOp function, ArrayRef<Literal> arguments,
                                   const RunOptions &options) {
  std::vector<Literals> inputs(getDeviceCount(function->getParentOfType<ModuleOp>()));
  for (auto [i, whole] : llvm::enumerate(arguments)) {
    SpecAttr spec;
    if (i < function.getNumArguments())
      spec = function.getArgAttrOfType<SpecAttr>(i, kShardingAttr);
    for (int64_t device : llvm::seq(std::ssize(inputs)))
      inputs[device].push_back(spec ? cutShard(whole, spec, device) : whole);
  }
  FailureOr<std::vector<Literals>> outputs = runOnDevices(function, inputs, options);
  if (failed(outputs))
    return failure();

  Literals results;
  for (unsigned i : llvm::seq(function.getNumResults())) {
    auto spec = function.getResultAttrOfType<SpecAttr>(i, kShardingAttr);
    auto whole = function.getResultAttrOfType<TypeAttr>(i, kWholeTypeAttr);
    auto shardOf = [&](int64_t device) { return (*outputs)[device][i]; };
    auto seenBy = [&](int64_t device) {
      return spec && whole ? joinShards(whole.getValue(), spec, device, shardOf) : shardOf(device);
    };
    results.push_back(seenBy(0));
    for (int64_t device : llvm::seq<int64_t>(1, std::ssize(inputs)))
      if (seenBy(device).getBytes() != results.back().getBytes())
        return function.emitError()
               << "result " << i << " differs between devices 0 and " << device;
  }
  return results;
}

} // namespace mlir::plait::reference
