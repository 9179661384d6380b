#include "passes/schedule/storage.h"

#include "dialects/sharding/axes.h"
#include "passes/fuse/overwrites.h"
#include "plait/abi.h"

namespace mlir::plait {
namespace {

/// Whether the kernel's one result may be written over `argument`: element i of the argument is
/// read for element i of the result alone.
bool canOverwrite(plan::KernelOp kernel, Value argument) {
  if (kernel.getStages().size() != 1 || kernel.getYielded().size() != 1 ||
      argument.getType() != kernel.getYielded()[0].getType())
    return false;
  llvm::SetVector<Operation *> users(argument.user_begin(), argument.user_end());
  for (size_t i = 0; i < users.size(); ++i) {
    if (!users[i]->hasTrait<Pointwise>() && !isa<ReshapeOp, YieldOp>(users[i]))
      return false;
    users.insert_range(users[i]->getUsers());
  }
  return true;
}

/// A port's sharding without its axes of size 1, or null if that leaves none.
Attribute plainSharding(Attribute port) {
  auto spec = dyn_cast_if_present<sharding::SpecAttr>(port);
  if (!spec)
    return {};
  auto dims = llvm::map_to_vector(spec.getDims(), [](const sharding::DimSharding &dim) {
    return sharding::DimSharding{sharding::join(dim.axes)};
  });
  spec = sharding::SpecAttr::get(port.getContext(), spec.getMesh(), dims, {},
                                 sharding::join(spec.getUnreduced()), spec.getCombiner());
  return spec == sharding::SpecAttr::getWhole(spec.getMesh(), std::ssize(dims)) ? nullptr : spec;
}

} // namespace

SmallVector<int64_t> matchDonations(func::FuncOp function) {
  SmallVector<int64_t> donations(function.getNumArguments(), -1);
  DenseMap<std::tuple<Type, Attribute, Attribute, Attribute>, SmallVector<int64_t>> waiting;
  auto resultsLike = [&](Type type, const NamedAttrList &port) -> SmallVector<int64_t> & {
    Attribute whole = port.get(kWholeTypeAttr);
    return waiting[{type, plainSharding(port.get(kShardingAttr)),
                    whole ? whole : TypeAttr::get(type), port.get(kComplexAttr)}];
  };
  for (int64_t i : llvm::reverse(llvm::seq<int64_t>(function.getNumResults())))
    resultsLike(function.getResultTypes()[i], function.getResultAttrDict(i)).push_back(i);
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto &results = resultsLike(type, function.getArgAttrDict(i));
    if (function.getArgAttr(i, kDonatedAttr) && !results.empty())
      donations[i] = results.pop_back_val();
  }
  return donations;
}

LogicalResult prepareForStorage(func::FuncOp function) {
  // The kernels and their order are settled, so a barrier has done its work.
  function.walk([](BarrierOp op) {
    op.replaceAllUsesWith(op.getInputs());
    op.erase();
  });
  WalkResult check = function.getBody().walk([](Operation *op) -> WalkResult {
    if (isa<plan::CallOp, IsCollective, RoutineOp, WhileOp, CaseOp, YieldOp, ConstantOp,
            plan::PackedConstantOp, DeviceIndexOp, ReshapeOp, func::ReturnOp>(op))
      return WalkResult::advance();
    return emitError(op->getLoc())
           << "cannot plan buffers for " << op->getName() << "; fuse the module first";
  });
  return failure(check.wasInterrupted() || failed(checkIsGraph(function)));
}

StoragePlan::StoragePlan(func::FuncOp function, SymbolTable &kernels)
    : kernels(kernels), donations(matchDonations(function)) {
  Block &body = function.front();
  measure(body);
  SmallVector<Storage *> results;
  for (auto [i, type] : llvm::enumerate(function.getResultTypes())) {
    results.push_back(create(type, &body, -1));
    results.back()->space = plan::Space::Result;
    results.back()->offset = static_cast<int64_t>(i);
  }
  for (auto [argument, result] : llvm::zip_equal(body.getArguments(), donations)) {
    Storage *storage = result >= 0 ? results[result] : create(argument.getType(), nullptr, -1);
    if (result < 0) {
      storage->space = plan::Space::Argument;
      storage->offset = argument.getArgNumber();
    }
    assign(argument, storage);
  }
  planBlock(body, results);
}

ArrayRef<StorageCopy> StoragePlan::copiesBefore(Operation *op) const {
  auto found = copies.find(op);
  return found == copies.end() ? ArrayRef<StorageCopy>() : found->second;
}

SmallVector<Storage *> StoragePlan::allStorages() {
  SmallVector<Storage *> result;
  for (Storage &storage : all)
    if (!storage.movedTo)
      result.push_back(&storage);
  return result;
}

int64_t StoragePlan::place() {
  SmallVector<Allocation *> arena;
  int64_t constantBytes = 0;
  for (Storage *storage : allStorages()) {
    if (storage->space == plan::Space::Constant) {
      storage->offset = constantBytes;
      constantBytes +=
          static_cast<int64_t>(llvm::alignTo(storage->bytes + 1, PLAIT_BUFFER_ALIGNMENT));
    } else if (storage->space == plan::Space::Arena) {
      if (storage->bytes <= plan::kSmallBufferBytes)
        std::tie(storage->first, storage->last) = std::pair(-1, INT64_MAX);
      arena.push_back(storage);
    }
  }
  return packArena(arena);
}

// A read from inside a region lasts until the end of the op that holds it, which may repeat it.
void StoragePlan::measure(Block &block) {
  for (Operation &op : block) {
    int64_t first = clock++;
    for (Region &region : op.getRegions())
      measure(region.front());
    spans[&op] = {first, op.getNumRegions() == 0 ? first : clock++};
  }
  auto findLastRead = [&](Value value) {
    int64_t last = -1;
    for (Operation *user : value.getUsers()) {
      Operation *holder = block.findAncestorOpInBlock(*user);
      last = std::max(last, holder == user ? spans[user].first : spans[holder].last);
      if (holder == user && isa<ReshapeOp>(user))
        last = std::max(last, lastReads[user->getResult(0)]);
    }
    lastReads[value] = last;
  };
  for (Operation &op : llvm::reverse(block))
    llvm::for_each(op.getResults(), findLastRead);
  llvm::for_each(block.getArguments(), findLastRead);
}

Storage *StoragePlan::create(Type type, Block *owner, int64_t moment) {
  Storage &storage = all.emplace_back();
  storage.type = cast<RankedTensorType>(type);
  storage.bytes = bytesOf(type);
  storage.owner = owner;
  storage.first = storage.last = moment;
  return &storage;
}

void StoragePlan::assign(Value value, Storage *storage) {
  storages[value] = storage;
  storage->last = std::max(storage->last, lastReads[value]);
}

Storage *StoragePlan::copyOf(Storage *from, Operation *before) {
  Storage *to = create(from->type, before->getBlock(), spans[before].first);
  copies[before].push_back({from, to});
  return to;
}

/// Storage that holds the operand and that its op may overwrite: its own if nothing else needs it.
Storage *StoragePlan::takeOver(OpOperand &operand) {
  Operation *op = operand.getOwner();
  Storage *storage = storageOf(operand.get());
  auto isSame = [&](Value other) { return storageOf(other) == storage; };
  if (storage->owner == op->getBlock() &&
      lastReads[skipReshapes(operand.get())] <= spans[op].first &&
      llvm::count_if(op->getOperands(), isSame) == 1)
    return storage;
  return copyOf(storage, op);
}

/// The tensor from outside `choice` that `value`, in one of its branches, is an update of.
Value StoragePlan::findOrigin(Value value, Operation *choice) const {
  value = skipReshapes(value);
  if (!choice->isAncestor(value.getParentBlock()->getParentOp()))
    return value;
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return {};
  Operation *op = result.getOwner();
  size_t number = result.getResultNumber();
  if (isa<WhileOp>(op))
    return findOrigin(op->getOperand(number), choice);
  if (auto call = dyn_cast<plan::CallOp>(op)) {
    ArrayRef<int64_t> targets = kernels.lookup<plan::KernelOp>(call.getKernel()).getInPlace();
    return number < targets.size() ? findOrigin(op->getOperand(targets[number]), choice) : Value();
  }
  for (Region &branch : op->getRegions())
    if (Value origin = findOrigin(branch.front().getTerminator()->getOperand(number), choice))
      return origin;
  return {};
}

/// For each result, the tensor whose memory it takes over, or null: one that a branch passes on or
/// updates, and that nothing needs afterwards.
SmallVector<Value> StoragePlan::findHeirlooms(CaseOp op) {
  SmallVector<Value> origins(op.getNumResults());
  DenseSet<Value> taken;
  for (auto [i, origin] : llvm::enumerate(origins))
    for (Region &branch : op.getBranches()) {
      Value found = findOrigin(branch.front().getTerminator()->getOperand(i), op);
      if (!origin && found && storageOf(found)->owner == op->getBlock() &&
          lastReads[found] <= spans[op].last && taken.insert(found).second)
        origin = found;
    }
  return origins;
}

/// The last moment in `block` at which a tensor from outside it, or a reshape of that, is read.
int64_t StoragePlan::lastReadIn(Block &block, Value value) {
  int64_t last = -1;
  for (Operation *user : value.getUsers()) {
    if (Operation *holder = block.findAncestorOpInBlock(*user))
      last = std::max(last, spans[holder].last);
    if (isa<ReshapeOp>(user))
      last = std::max(last, lastReadIn(block, user->getResult(0)));
  }
  return last;
}

void StoragePlan::planBlock(Block &block, ArrayRef<Storage *> destinations) {
  for (Operation &op : block.without_terminator())
    planOp(&op);
  deliver(block.getTerminator(), destinations);
}

void StoragePlan::planOp(Operation *op) {
  if (isa<ReshapeOp>(op))
    return assign(op->getResult(0), storageOf(op->getOperand(0)));
  Span span = spans[op];
  SmallVector<Storage *> results;
  if (isa<WhileOp>(op))
    for (OpOperand &init : op->getOpOperands())
      results.push_back(takeOver(init));
  if (auto call = dyn_cast<plan::CallOp>(op))
    for (int64_t target : kernels.lookup<plan::KernelOp>(call.getKernel()).getInPlace())
      results.push_back(takeOver(op->getOpOperand(target)));
  SmallVector<Value> heirlooms;
  if (auto choice = dyn_cast<CaseOp>(op))
    heirlooms = findHeirlooms(choice);
  for (OpResult result : op->getResults().drop_front(results.size())) {
    if (Value heirloom = heirlooms.empty() ? Value() : heirlooms[result.getResultNumber()]) {
      results.push_back(storageOf(heirloom));
      continue;
    }
    results.push_back(create(result.getType(), op->getBlock(), span.first));
    results.back()->writer = op;
  }
  if (isa<ConstantOp, plan::PackedConstantOp, DeviceIndexOp>(op)) {
    results[0]->space = isa<DeviceIndexOp>(op) ? plan::Space::DeviceIndex : plan::Space::Constant;
    results[0]->owner = nullptr;
  }

  for (Region &region : op->getRegions()) {
    // A loop's condition only reads the carried values, and its verdict stays where it is.
    bool isCondition = isa<WhileOp>(op) && region.getRegionNumber() == 0;
    for (Storage *storage : results) {
      storage->owner = isCondition ? nullptr : &region.front();
      storage->last = span.first;
    }
    for (Value heirloom : heirlooms)
      if (heirloom) {
        lastReads[heirloom] = lastReadIn(region.front(), heirloom);
        assign(heirloom, storageOf(heirloom));
      }
    for (auto [argument, storage] : llvm::zip(region.getArguments(), results))
      assign(argument, storage);
    planBlock(region.front(), isCondition ? ArrayRef<Storage *>() : results);
  }
  for (auto [result, storage] : llvm::zip_equal(op->getResults(), results)) {
    if (op->getNumRegions() > 0)
      storage->owner = op->getBlock();
    storage->last = std::max(storage->last, span.last);
    assign(result, storage);
  }
}

/// Whether what is computed in `from` can be computed in `to` instead.
bool StoragePlan::canRedirect(Storage *from, Storage *to, Block *block) {
  if (from->owner != block || from->space != plan::Space::Arena ||
      from->first < spans[&block->front()].first)
    return false;
  if (to->last != from->first)
    return to->last < from->first;
  auto call = dyn_cast_or_null<plan::CallOp>(from->writer);
  if (!call)
    return false;
  auto kernel = kernels.lookup<plan::KernelOp>(call.getKernel());
  llvm::SetVector<int64_t> overwritten(kernel.getOverwritten().begin(),
                                       kernel.getOverwritten().end());
  for (auto [input, argument] :
       llvm::zip_equal(call.getInputs(), kernel.getBody().getArguments())) {
    if (storageOf(input) != to)
      continue;
    if (!canOverwrite(kernel, argument))
      return false;
    overwritten.insert(argument.getArgNumber());
  }
  kernel.setOverwritten(overwritten.getArrayRef());
  return true;
}

void StoragePlan::deliver(Operation *terminator, ArrayRef<Storage *> destinations) {
  SmallVector<StorageCopy> pending;
  DenseMap<Storage *, int64_t> readers;
  for (auto [value, to] : llvm::zip(terminator->getOperands(), destinations)) {
    Storage *from = storageOf(value);
    if (from != to && canRedirect(from, to, terminator->getBlock())) {
      from->movedTo = to;
      to->last = from->last;
    } else if (from != to) {
      pending.push_back({from, to});
      ++readers[from];
    }
  }
  // The copies happen as if at once, so a destination is written only when it has been read.
  DenseMap<Storage *, StorageCopy *> copyInto;
  for (StorageCopy &copy : pending)
    copyInto[copy.to] = &copy;
  DenseMap<Storage *, int64_t> readersLeft = readers;
  SmallVector<StorageCopy *> ordered;
  auto emitFrom = [&](Storage *to) {
    while (StorageCopy *copy = readersLeft[to] == 0 ? copyInto.lookup(to) : nullptr) {
      ordered.push_back(copy);
      copyInto.erase(to);
      to = copy->from;
      --readersLeft[to];
    }
  };
  for (StorageCopy &copy : pending)
    emitFrom(copy.to);
  // What is left are cycles.
  for (StorageCopy &copy : pending)
    if (copyInto.contains(copy.to)) {
      Storage *source = std::exchange(copy.from, copyOf(copy.from, terminator));
      readers[copy.from] = 1;
      readersLeft[source] = 0;
      emitFrom(source);
    }
  if (auto loop = dyn_cast<WhileOp>(terminator->getParentOp())) {
    // A chain of swaps starts at a temporary, and goes on through the carried values that it fills.
    DenseSet<Storage *> swappedInto;
    for (StorageCopy *copy : llvm::reverse(ordered)) {
      Storage *from = copy->from;
      bool isTemporary = !from->movedTo && from->owner == terminator->getBlock() &&
                         from->first > spans[loop].first;
      copy->maySwap = readers[from] == 1 && from->bytes > plan::kSmallBufferBytes &&
                      (isTemporary || swappedInto.contains(from));
      if (copy->maySwap)
        swappedInto.insert(copy->to);
      if (copy->maySwap && isTemporary)
        std::tie(from->first, from->last) = std::pair(spans[loop].first, spans[loop].last);
    }
  }
  llvm::append_range(copies[terminator], llvm::make_pointee_range(ordered));
}

} // namespace mlir::plait
