#include "passes/dynamic/instances.h"

#include "dialects/plait/builder.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::plait::dynamic {
namespace {

constexpr StringLiteral kDiffers = "the program does something else here at other sizes";

/// The attributes in which the instances of an op may differ.
SmallVector<StringRef> sizeAttributesOf(Operation *op) {
  if (auto routine = dyn_cast<RoutineOp>(op); routine && routine.getCallee() == "check.index")
    return {"parameters"};
  return TypeSwitch<Operation *, SmallVector<StringRef>>(op)
      .Case([](ConstantOp) { return SmallVector<StringRef>{"value"}; })
      .Case([](SliceOp) { return SmallVector<StringRef>{"starts", "limits"}; })
      .Case([](PadOp) { return SmallVector<StringRef>{"low", "high"}; })
      .Case<DynamicSliceOp, GatherOp>([](auto) { return SmallVector<StringRef>{"sizes"}; })
      .Default([](Operation *) { return SmallVector<StringRef>(); });
}

bool areAlike(Operation *op, Operation *other) {
  auto sameKind = [](Value x, Value y) {
    return rankOf(x) == rankOf(y) && elementOf(x) == elementOf(y);
  };
  if (!other || op->getName() != other->getName() || op->getLoc() != other->getLoc() ||
      op->getNumRegions() != other->getNumRegions() ||
      !llvm::all_of_zip(op->getOperands(), other->getOperands(), sameKind) ||
      !llvm::all_of_zip(op->getResults(), other->getResults(), sameKind))
    return false;
  NamedAttrList own(op->getAttrDictionary()), theirs(other->getAttrDictionary());
  for (StringRef name : sizeAttributesOf(op)) {
    own.erase(name);
    theirs.erase(name);
  }
  return own == theirs;
}

/// The ops that no use of a result leads to.
SmallVector<Operation *> rootsOf(Block &block) {
  return llvm::filter_to_vector(llvm::make_pointer_range(block),
                                [](Operation *op) { return op->use_empty(); });
}

} // namespace

LogicalResult refuse(Operation *op, const Twine &reason) {
  return emitError(op->getLoc()) << op->getName().stripDialect()
                                 << " cannot take a dynamic dimension: " << reason;
}

FailureOr<Instances> Instances::align(ArrayRef<func::FuncOp> functions) {
  Instances instances;
  instances.count = functions.size();
  for (func::FuncOp function : functions)
    eraseDeadOps(function.front());
  func::FuncOp reference = functions.front();
  for (size_t i : llvm::seq(functions.size()))
    if (failed(instances.alignBlock(reference.front(), func::FuncOp(functions[i]).front(), i)))
      return failure();
  return instances;
}

LogicalResult Instances::link(Value value, Value other, size_t instance) {
  Value &place = values.try_emplace(value, count).first->second[instance];
  if ((place && place != other) || rankOf(value) != rankOf(other) ||
      elementOf(value) != elementOf(other))
    return emitError(value.getLoc()) << "a dimension cannot be dynamic: " << kDiffers;
  place = other;
  return success();
}

std::pair<Value, Value> Instances::findLinkedResult(Operation *op, size_t instance) const {
  for (Value result : op->getResults())
    if (auto found = values.find(result); found != values.end() && found->second[instance])
      return {result, found->second[instance]};
  return {};
}

// The walk goes backwards, so that each op's users have said what stands for it.
LogicalResult Instances::alignBlock(Block &reference, Block &other, size_t instance) {
  SmallVector<Operation *> roots = rootsOf(other);
  if (reference.getNumArguments() != other.getNumArguments() ||
      rootsOf(reference).size() != roots.size())
    return refuse(&reference.back(), kDiffers);
  for (auto [own, theirs] : llvm::zip_equal(reference.getArguments(), other.getArguments()))
    if (failed(link(own, theirs, instance)))
      return failure();
  for (Operation &op : llvm::reverse(reference)) {
    ops.try_emplace(&op, count);
    auto [result, linked] = findLinkedResult(&op, instance);
    // Only an op that this instance lacks has used it.
    if (!op.use_empty() && !linked)
      continue;
    Operation *counterpart = linked ? linked.getDefiningOp() : roots.pop_back_val();
    if (areAlike(&op, counterpart)) {
      if (failed(alignOp(&op, counterpart, instance)))
        return failure();
    } else if (!linked || !isa<ReshapeOp, BroadcastOp, SliceOp, PadOp>(op)) {
      return refuse(&op, kDiffers);
    } else if (failed(link(op.getOperand(0), linked, instance))) {
      return failure();
    }
  }
  return success();
}

LogicalResult Instances::alignOp(Operation *op, Operation *other, size_t instance) {
  ops[op][instance] = other;
  for (auto [own, theirs] :
       llvm::zip_equal(llvm::concat<Value>(op->getResults(), op->getOperands()),
                       llvm::concat<Value>(other->getResults(), other->getOperands())))
    if (failed(link(own, theirs, instance)))
      return failure();
  for (auto [own, theirs] : llvm::zip_equal(op->getRegions(), other->getRegions())) {
    if (isa<WhileOp, CaseOp>(op)) {
      if (failed(alignBlock(own.front(), theirs.front(), instance)))
        return failure();
    } else if (!OperationEquivalence::isRegionEquivalentTo(&own, &theirs,
                                                           OperationEquivalence::IgnoreLocations)) {
      return refuse(op, "its body depends on the sizes");
    }
  }
  return success();
}

Samples Instances::sizeOf(Value tensor, int64_t dim) const {
  return llvm::map_to_vector<8>(values.at(tensor),
                                [&](Value own) { return shapeOf(own ? own : tensor)[dim]; });
}

} // namespace mlir::plait::dynamic
