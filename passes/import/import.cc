// The pass plait-import: replaces a module's contents by its entry function, in plait ops.
#include "dialects/stablehlo/conventions.h"
#include "dialects/vhlo/dialect.h"
#include "passes/import/importer.h"
#include "passes/import/program_limits.h"
#include "passes/import/replicas.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_IMPORT
#include "passes/passes.h.inc"

namespace importer {
namespace {

NamedAttrList keepOwnAttributes(ArrayRef<NamedAttribute> attributes) {
  NamedAttrList kept;
  for (NamedAttribute attribute : attributes)
    if (attribute.getName().getValue().starts_with("plait."))
      kept.push_back(attribute);
  return kept;
}

/// The arguments or the results of the imported function.
struct Ports {
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;

  /// `leaves` are the tensors inside `sourceTypes`, with no size left open.
  Ports(TypeRange sourceTypes, ArrayRef<RankedTensorType> leaves, ArrayAttr sourceAttributes,
        ArrayRef<sharding::SpecAttr> specs) {
    for (auto [i, type] : llvm::enumerate(sourceTypes)) {
      NamedAttrList own;
      if (sourceAttributes && isa<RankedTensorType>(type)) {
        auto given = cast<DictionaryAttr>(sourceAttributes[i]);
        own = keepOwnAttributes(given.getValue());
        if (stablehlo::isDonor(given))
          own.set(kDonatedAttr, UnitAttr::get(type.getContext()));
      }
      for (RankedTensorType leaf : leaves.slice(types.size(), leavesOf(type).size()))
        add(leaf, own, specs[types.size()]);
    }
  }

  void add(RankedTensorType type, NamedAttrList own, sharding::SpecAttr spec) {
    MLIRContext *context = type.getContext();
    if (auto complex = dyn_cast<ComplexType>(type.getElementType())) {
      type = RankedTensorType::get(concat(type.getShape(), 2), complex.getElementType());
      own.set(kComplexAttr, UnitAttr::get(context));
      if (spec) {
        SmallVector<sharding::DimSharding> dims(spec.getDims());
        dims.emplace_back();
        spec = spec.withDims(dims);
      }
    }
    if (spec)
      own.set(kShardingAttr, spec);
    types.push_back(type);
    attributes.push_back(own.getDictionary(context));
  }
};

Tensors addArguments(GraphBuilder &b, func::FuncOp source, Block *block, const Ports &ports) {
  Tensors arguments;
  for (Value original : source.getArguments())
    for (RankedTensorType leaf : leavesOf(original.getType())) {
      Value argument = block->addArgument(ports.types[arguments.size()], original.getLoc());
      arguments.push_back(isa<ComplexType>(leaf.getElementType()) ? deinterleave(b, argument)
                                                                  : argument);
    }
  return arguments;
}

/// The types of the arguments' tensors, with `sizes` for those that are left open.
FailureOr<TensorTypes> fillInSizes(func::FuncOp source, ArrayRef<int64_t> sizes) {
  TensorTypes types;
  for (Value argument : source.getArguments())
    for (RankedTensorType leaf : leavesOf(argument.getType())) {
      if (leaf.getNumDynamicDims() > sizes.size())
        return emitError(argument.getLoc())
               << "argument " << types.size() << " is " << leaf
               << ", but nothing says what size or "
               << "bound each ? has. Give inputs, or name them as in --dynamic=batch:8,length:512";
      Dims shape(leaf.getShape());
      for (int64_t &size : shape)
        if (ShapedType::isDynamic(size))
          size = sizes.consume_front();
      if (failed(checkShape(argument.getLoc(), shape)))
        return failure();
      types.push_back(leaf.clone(shape));
    }
  if (!sizes.empty())
    return emitError(source.getLoc()) << "there are " << sizes.size() << " more sizes than the "
                                      << "arguments of @" << source.getName() << " leave open";
  return types;
}

OwningOpRef<func::FuncOp> importEntry(func::FuncOp source, Shardings &shardings,
                                      const ImportOptions &options) {
  FailureOr<Specs> inSpecs = shardings.ofArguments(source), outSpecs = shardings.ofResults(source);
  if (failed(inSpecs) || failed(outSpecs))
    return {};
  FailureOr<TensorTypes> leaves = fillInSizes(source, options.sizes);
  if (failed(leaves))
    return {};
  Ports inputs(source.getArgumentTypes(), *leaves, source.getArgAttrsAttr(), *inSpecs);

  Importer importer(source->getParentOfType<ModuleOp>(), shardings);
  importer.keepsAssertions = options.keepAssertions;
  GraphBuilder &b = importer.builder;
  OwningOpRef<func::FuncOp> function =
      func::FuncOp::create(source.getLoc(), source.getName(), b.getFunctionType(inputs.types, {}),
                           keepOwnAttributes(source->getAttrs()).getAttrs());
  function->setAllArgAttrs(inputs.attributes);
  b.setLoc(source.getLoc());
  Block *block = b.createBlock(&function->getBody());
  FailureOr<Tensors> results =
      importer.importFunction(source, addArguments(b, source, block, inputs));
  if (failed(results))
    return {};
  Ports outputs(source.getResultTypes(), typesOf(*results), source.getResAttrsAttr(), *outSpecs);
  function->setFunctionType(b.getFunctionType(inputs.types, outputs.types));
  function->setAllResultAttrs(outputs.attributes);
  b.setLoc(source.front().back().getLoc());
  func::ReturnOp::create(b,
                         llvm::map_to_vector(*results, [&](Tensor x) { return interleave(b, x); }));
  if (failed(importer.manualRegions.outline(*function)))
    return {};
  if (shardings.replicas > 1)
    stackReplicas(*function, shardings);
  return function;
}

/// Null, after an error that lists the functions, if there is none of that name.
func::FuncOp findEntry(ModuleOp module, StringRef name) {
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.getName() == name)
      return function;
    names.push_back(function.getName());
  }
  InFlightDiagnostic error = emitError(module.getLoc()) << "there is no function @" << name;
  if (!names.empty())
    error << "; the module has @" << llvm::join(names, ", @");
  return nullptr;
}

struct Import : impl::ImportBase<Import> {
  using ImportBase::ImportBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(vhlo::convertToStablehlo(module)))
      return signalPassFailure();
    func::FuncOp source = findEntry(module, function);
    if (!source || failed(checkProgram(source)))
      return signalPassFailure();
    FailureOr<Shardings> shardings = Shardings::collect(module);
    if (failed(shardings))
      return signalPassFailure();
    OwningOpRef<func::FuncOp> function = importEntry(
        source, *shardings, {.sizes = llvm::to_vector(sizes), .keepAssertions = keepAssertions});
    if (!function)
      return signalPassFailure();

    // The passes over the graph take a product's operands to have its result's type.
    function->walk(convertFactors);
    module.getBody()->clear();
    module.push_back(function.release());
    Builder builder(module);
    NamedAttrList attributes = keepOwnAttributes(module->getAttrs());
    attributes.set(kDevicesAttr, builder.getI64IntegerAttr(shardings->getDeviceCount()));
    module->setDiscardableAttrs(attributes.getDictionary(&getContext()));
    setFormatVersion(module);
  }
};

} // namespace
} // namespace importer
} // namespace mlir::plait
