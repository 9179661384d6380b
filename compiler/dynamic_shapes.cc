#include "plait/dynamic_shapes.h"

#include "compiler/custom_calls.h"
#include "compiler/diagnostics.h"
#include "compiler/module_state.h"
#include "compiler/size_classes.h"
#include "dialects/vhlo/dialect.h"
#include "passes/dynamic/pad_to_bounds.h"
#include "passes/import/tensor.h"
#include "passes/passes.h"
#include "runtime/errors.h"
#include "runtime/status_macros.h"

#include "mlir/Pass/PassManager.h"

namespace plait {

namespace ir = mlir::plait;

namespace {

bool leavesSizesOpen(mlir::ModuleOp module) {
  auto isOpen = [](mlir::RankedTensorType type) { return !type.hasStaticShape(); };
  for (mlir::Operation &function : module.getOps())
    for (mlir::Region &body : function.getRegions())
      if (!body.empty() && llvm::any_of(ir::importer::leavesOf(body.getArgumentTypes()), isOpen))
        return true;
  return false;
}

} // namespace

absl::StatusOr<std::vector<ArgumentType>> listOpenArguments(const Module &module,
                                                            const std::string &function) {
  ModuleState &state = module.state();
  std::lock_guard lock(state.mutex);
  std::vector<ArgumentType> arguments;
  if (!leavesSizesOpen(*state.op))
    return arguments;
  ErrorCollector errors(state.context, state.name);
  mlir::OwningOpRef<mlir::ModuleOp> copy = state.op->clone();
  if (failed(ir::vhlo::convertToStablehlo(*copy)))
    return errors.failure();
  auto entry = copy->lookupSymbol<mlir::func::FuncOp>(function);
  bool isOpen = false;
  for (mlir::Value argument :
       entry && !entry.isExternal() ? entry.getArguments() : mlir::ValueRange())
    for (mlir::RankedTensorType leaf : ir::importer::leavesOf(argument.getType())) {
      std::string element;
      llvm::raw_string_ostream(element) << leaf.getElementType();
      Shape shape = leaf.getShape().vec();
      std::ranges::replace(shape, mlir::ShapedType::kDynamic, -1);
      isOpen |= !leaf.hasStaticShape();
      arguments.push_back(
          {state.nameOf(argument), {parseDType(element).value_or(DType::F32), shape}});
    }
  return isOpen ? arguments : std::vector<ArgumentType>();
}

absl::StatusOr<Module> withSizes(const Module &module, const std::vector<std::string> &sizes,
                                 const std::string &function) {
  ModuleState &state = module.state();
  return state.transformCopy<Module>(
      [&](mlir::OpPassManager &manager) {
        addCustomCallDeclarations(manager);
        manager.addPass(ir::createPadDynamicShapes({function, {sizes.begin(), sizes.end()}}));
      },
      [&](mlir::ModuleOp copy) { return state.detach(copy); });
}

absl::StatusOr<Module> withSizesLike(const Module &module, std::span<const int64_t> sizes,
                                     const std::string &function) {
  std::vector<std::string> exact;
  for (int64_t size : sizes)
    exact.push_back(absl::StrCat(size));
  // This reports what is wrong with these very sizes.
  PLAIT_ASSIGN_OR_RETURN(Module chosen, withSizes(module, exact, function));
  PLAIT_ASSIGN_OR_RETURN(std::vector<ArgumentType> arguments, listOpenArguments(module, function));
  std::vector<SizedDimension> dimensions;
  std::vector<size_t> numbers;
  for (const ArgumentType &argument : arguments)
    for (auto [dim, declared] : llvm::enumerate(argument.type.shape)) {
      if (declared >= 0)
        continue;
      int64_t size = sizes[numbers.size()];
      if (size == 0 || size > INT32_MAX / 4)
        return chosen;
      numbers.push_back(std::ranges::find(dimensions, size, &SizedDimension::size) -
                        dimensions.begin());
      if (numbers.back() == dimensions.size())
        dimensions.push_back(
            {{absl::StrCat("size", numbers.back()), INT32_MAX}, size, false, true});
      dimensions[numbers.back()].isLeading &= dim == 0;
    }
  absl::StatusOr<Module> padded = chosen;
  bool isFound = searchSizeClasses(dimensions, [&](const std::vector<DynamicDimension> &ranges) {
    std::vector<std::string> entries;
    for (size_t declared = 0; size_t number : numbers) {
      const DynamicDimension &range = ranges[number];
      entries.push_back(number < declared
                            ? range.name
                            : absl::StrCat(range.name, ":", range.bound, ":", range.least));
      declared = std::max(declared, number + 1);
    }
    padded = withSizes(module, entries, function);
    return !padded.ok()                                        ? PaddingWork::Refused
           : ir::dynamic::computesPadding(*padded->state().op) ? PaddingWork::Computed
                                                               : PaddingWork::Skipped;
  });
  return isFound ? padded : chosen;
}

} // namespace plait
