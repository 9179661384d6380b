#include "passes/import/importer.h"

#include "dialects/stablehlo/conventions.h"
#include "passes/import/custom_calls.h"
#include "passes/import/program_limits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::plait::importer {
namespace {

const Rules &getRules() {
  static const Rules rules = [] {
    Rules all;
    for (auto add : {addAnnotationRules, addBatchNormRules, addCallbackRules, addCastRules,
                     addChloRules, addCollectiveRules, addControlRules, addElementwiseRules,
                     addIndexingRules, addProductRules, addRandomRules, addReductionRules,
                     addRoutineRules, addShapeRules, addSourceRules, addViewRules})
      add(all);
    return all;
  }();
  return rules;
}

void requireCount(SourceOp &op, StringRef what, int64_t count, int expected) {
  op.require(expected == kAnyCount || count == expected, "the number of ", what, " must be ",
             expected, ", not ", count);
}

Tensors applyRule(SourceOp &op) {
  Operation *source = op.source;
  std::string name = source->getName().getStringRef().str();
  bool isCustom = name == "stablehlo.custom_call";
  size_t shapeOperands = 0;
  if (isCustom) {
    name = ("@" + op.string("call_target_name")).str();
    shapeOperands = takeResultShapes(op);
  }
  auto found = getRules().find(name);
  if (found == getRules().end()) {
    if (isCustom)
      return importUserCall(op, StringRef(name).drop_front());
    op.require(false, "this op is not supported");
    return {};
  }
  const Rule &rule = found->second;
  requireCount(op, "operands", static_cast<int64_t>(source->getNumOperands() - shapeOperands),
               rule.operands);
  requireCount(op, "results", source->getNumResults(), rule.results);
  requireCount(op, "regions", source->getNumRegions(), rule.regions);
  if (!rule.takesTuples)
    for (TypeRange types : {TypeRange(source->getOperands()), TypeRange(source->getResults())})
      for (Type type : types)
        op.require(isa<RankedTensorType>(type), "takes and gives only tensors, not ", type);
  return op.ok() ? rule.build(op) : Tensors();
}

bool isReturn(Operation &op) {
  StringRef name = op.getName().getStringRef();
  return isa<func::ReturnOp, YieldOp>(op) || name == "stablehlo.return" || name == "sdy.return";
}

bool requireTypes(SourceOp &op, StringRef role, StringRef verb, ArrayRef<RankedTensorType> types,
                  ArrayRef<RankedTensorType> expected) {
  return op.require(conform(types, expected), role, " must ", verb, " (", expected, "), not (",
                    types, ")");
}

} // namespace

Importer::Importer(ModuleOp module, Shardings &shardings)
    : builder(module.getLoc(), module.getContext()), shardings(shardings),
      followsXla(stablehlo::isWrittenForXla(module)), functions(module) {
  module.walk(
      [&](Operation *op) { countsIterations |= op->getName().getStringRef() == "stablehlo.rng"; });
}

Location Importer::locate(Location source) const {
  return frame->caller ? CallSiteLoc::get(source, frame->caller) : source;
}

FailureOr<Tensors> Importer::importFunction(func::FuncOp function, ArrayRef<Tensor> arguments) {
  Frame callee{frame ? LocationAttr(builder.getLoc()) : nullptr};
  llvm::SaveAndRestore scope(frame, &callee);
  FailureOr<Tensors> results = importBlock(function.front(), arguments);
  // Only a func.return is verified against the function's type.
  if (succeeded(results) && !conform(typesOf(*results), leavesOf(function.getResultTypes())))
    return emitError(function.front().back().getLoc())
           << "@" << function.getName() << " must return (" << function.getResultTypes() << ")";
  return results;
}

Tensors Importer::inlineCall(SourceOp &op, StringRef attribute) {
  StringRef name = op.string(attribute);
  auto callee = functions.lookup<func::FuncOp>(name);
  if (!op.require(callee != nullptr, "there is no function @", name) ||
      !requireTypes(op, "the function", "take", leavesOf(callee.getArgumentTypes()),
                    typesOf(op.operands)))
    return {};
  FailureOr<Specs> inputs = shardings.ofArguments(callee), outputs = shardings.ofResults(callee);
  if (!op.absorb(succeeded(inputs) && succeeded(outputs)))
    return {};
  FailureOr<Tensors> results = importFunction(callee, constrain(builder, op.operands, *inputs));
  return op.absorb(succeeded(results)) ? constrain(builder, *results, *outputs) : Tensors();
}

Tensors Importer::inlineRegion(SourceOp &op, Region &region, StringRef role,
                               ArrayRef<Tensor> arguments,
                               std::optional<ArrayRef<RankedTensorType>> results) {
  if (!requireTypes(op, role, "take", leavesOf(region.getArgumentTypes()), typesOf(arguments)))
    return {};
  FailureOr<Tensors> returned = importBlock(region.front(), arguments);
  if (!op.absorb(succeeded(returned)) ||
      (results && !requireTypes(op, role, "return", typesOf(*returned), *results)))
    return {};
  return std::move(*returned);
}

Tensors Importer::inlineIsolated(SourceOp &op, StringRef role, ArrayRef<Tensor> arguments,
                                 Value ownIteration) {
  Frame inner{frame->caller};
  llvm::SaveAndRestore scope(frame, &inner);
  llvm::SaveAndRestore visible(iteration, ownIteration);
  llvm::SaveAndRestore hidden(hidesIteration, hidesIteration && !ownIteration);
  return inlineRegion(op, op.region(), role, arguments, std::nullopt);
}

void Importer::buildRegion(Region &target, ArrayRef<RankedTensorType> arguments,
                           function_ref<Tensors(Tensors)> body) {
  OpBuilder::InsertionGuard guard(builder);
  Operation *owner = target.getParentOp();
  bool hides = !owner || (iteration && owner->hasTrait<OpTrait::IsIsolatedFromAbove>());
  llvm::SaveAndRestore hidden(hidesIteration, hidesIteration || hides);
  llvm::SaveAndRestore visible(iteration, hides ? Value() : iteration);
  Block *block = builder.createBlock(&target);
  for (Type type : partTypesOf(arguments))
    block->addArgument(type, builder.getLoc());
  YieldOp::create(builder, partsOf(body(fromParts(block->getArguments(), arguments))));
}

Value Importer::getIteration() {
  return iteration ? iteration : builder.integer(builder.getIntegerType(64, /*isSigned=*/false), 0);
}

Value Importer::getInnerIteration() {
  if (!countsIterations)
    return {};
  // A large odd factor keeps the counts of an inner loop apart in each iteration of the outer.
  Value outer = getIteration();
  return builder.mul(outer, builder.integerLike(outer, 0x5851F42D4C957F2D));
}

Tensors Importer::buildWhile(ArrayRef<Tensor> inits, function_ref<Tensors(Tensors)> condition,
                             function_ref<Tensors(Tensors)> body) {
  Tensors carried(inits);
  if (Value first = getInnerIteration())
    carried.push_back(first);
  TensorTypes types = typesOf(carried);
  auto loop = WhileOp::create(builder, partTypesOf(types), partsOf(carried));
  auto fill = [&](Region &region, function_ref<Tensors(Tensors)> build) {
    buildRegion(region, types, [&](Tensors arguments) {
      llvm::SaveAndRestore scope(iteration,
                                 countsIterations ? arguments.pop_back_val().re : Value());
      Tensors results = build(arguments);
      if (countsIterations && &region == &loop.getBody())
        results.push_back(builder.add(iteration, builder.integerLike(iteration, 1)));
      return results;
    });
  };
  fill(loop.getCondition(), condition);
  fill(loop.getBody(), body);
  return fromParts(loop.getResults(), typesOf(inits));
}

Tensors Importer::buildFor(int64_t count, ArrayRef<Tensor> inits,
                           function_ref<Tensors(Value, Tensors)> body) {
  Tensors carried(inits);
  carried.push_back(builder.integer(builder.getI64Type(), 0));
  auto condition = [&](Tensors state) -> Tensors {
    return {builder.compare(Comparison::Lt, state.back().re,
                            builder.integerLike(state.back().re, count))};
  };
  Tensors results = buildWhile(carried, condition, [&](Tensors state) {
    Value i = state.pop_back_val().re;
    state = body(i, state);
    state.push_back(builder.add(i, builder.integerLike(i, 1)));
    return state;
  });
  results.pop_back();
  return results;
}

FailureOr<Tensors> Importer::importBlock(Block &block, ArrayRef<Tensor> arguments) {
  Location outer = builder.getLoc();
  define(block.getArguments(), arguments);
  for (Operation &op : block) {
    builder.setLoc(locate(op.getLoc()));
    if (&op == &block.back() && isReturn(op)) {
      FailureOr<Tensors> returned = lookUpOperands(&op);
      builder.setLoc(outer);
      return returned;
    }
    if (failed(importOp(&op)))
      return failure();
  }
  return emitError(builder.getLoc(), "a region must end in a return");
}

FailureOr<Tensors> Importer::lookUpOperands(Operation *source) {
  Tensors operands;
  for (OpOperand &operand : source->getOpOperands()) {
    auto found = frame->values.find(operand.get());
    if (found == frame->values.end() ||
        !operand.get().getParentRegion()->isAncestor(source->getParentRegion()))
      return emitError(builder.getLoc())
             << source->getName() << ": operand " << operand.getOperandNumber()
             << " is not defined in this region";
    operands.append(found->second);
  }
  return operands;
}

void Importer::define(ValueRange sources, ArrayRef<Tensor> tensors) {
  for (Value source : sources) {
    size_t count = leavesOf(source.getType()).size();
    frame->values[source] = Tensors(tensors.take_front(count));
    tensors = tensors.drop_front(count);
  }
}

LogicalResult Importer::importOp(Operation *source) {
  FailureOr<Tensors> operands = lookUpOperands(source);
  if (failed(operands))
    return failure();
  SourceOp op(source, *this, std::move(*operands));
  bool isPlait = isa_and_present<PlaitDialect>(source->getDialect());
  Tensors results = isPlait ? copyPlaitOp(op) : applyRule(op);
  TensorTypes types = typesOf(results);
  if (!op.require(conform(types, op.results), "the result is declared as (", op.results,
                  "), but is (", types, ")"))
    return failure();
  for (auto [type, declared] : llvm::zip_equal(types, op.results))
    if (type != declared && failed(checkShape(builder.getLoc(), type.getShape())))
      return failure();
  FailureOr<Specs> specs = shardings.ofResults(op);
  if (failed(specs))
    return failure();
  define(source->getResults(), constrain(builder, results, *specs));
  return success();
}

Tensors Importer::copyPlaitOp(SourceOp &op) {
  Operation *copy = builder.insert(op.source->cloneWithoutRegions());
  copy->setLoc(builder.getLoc());
  // Later passes trust the marks of earlier ones, which an edited dump may still carry.
  for (NamedAttribute attribute : op.source->getDiscardableAttrs())
    if (attribute.getName().strref().starts_with("plan."))
      copy->removeDiscardableAttr(attribute.getName());
  copy->setOperands(partsOf(op.operands));
  for (auto [from, to] : llvm::zip_equal(op.source->getRegions(), copy->getRegions()))
    buildRegion(to, leavesOf(from.getArgumentTypes()), [&](const Tensors &arguments) {
      return inlineRegion(op, from, "the region", arguments, std::nullopt);
    });
  return fromParts(copy->getResults(), op.results);
}

} // namespace mlir::plait::importer
