// Imports a program whose shapes are left open, at several sizes, and pads it to its bounds.
#include "passes/dynamic/pad_to_bounds.h"
#include "passes/passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::plait {
#define GEN_PASS_DEF_PADDYNAMICSHAPES
#include "passes/passes.h.inc"

namespace {

/// What each `?` of the arguments is.
struct OpenSizes {
  LogicalResult add(Location location, StringRef entry) {
    if (int64_t size = 0; !entry.getAsInteger(10, size)) {
      entries.push_back({.size = size});
      return success();
    }
    SmallVector<StringRef> fields;
    entry.split(fields, ':');
    auto *known =
        llvm::find_if(dimensions, [&](const Dimension &x) { return x.name == fields[0]; });
    entries.push_back({.dimension = known - dimensions.begin()});
    if (known != dimensions.end() && fields.size() == 1)
      return success();
    bool isValid =
        known == dimensions.end() && !fields[0].empty() && fields.size() > 1 && fields.size() <= 4;
    Dimension &fresh = dimensions.emplace_back(Dimension{fields[0].str()});
    for (auto [text, number] : llvm::zip(llvm::drop_begin(fields),
                                         std::array{&fresh.bound, &fresh.least, &fresh.multiple}))
      isValid &= !text.getAsInteger(10, *number);
    if (isValid)
      return success();
    return emitError(location) << "cannot understand the dimension \"" << entry
                               << "\": it must be a "
                               << "size, NAME:BOUND[:LEAST[:MULTIPLE]], or a name that came before";
  }

  Dims at(ArrayRef<int64_t> point) const {
    return llvm::map_to_vector(entries, [&](Entry entry) {
      return entry.dimension < 0 ? entry.size : point[entry.dimension];
    });
  }

  struct Entry {
    int64_t dimension = -1, size = 0;
  };
  SmallVector<Entry> entries;
  SmallVector<Dimension> dimensions;
};

struct PadDynamicShapes : impl::PadDynamicShapesBase<PadDynamicShapes> {
  using PadDynamicShapesBase::PadDynamicShapesBase;

  void runOnOperation() override {
    if (failed(pad(getOperation())))
      signalPassFailure();
  }

  LogicalResult pad(ModuleOp module) {
    OpenSizes open;
    for (const std::string &entry : dimensions)
      if (failed(open.add(module.getLoc(), entry)))
        return failure();
    auto import = [&](ModuleOp instance, ArrayRef<int64_t> point) {
      OpPassManager passes(ModuleOp::getOperationName());
      passes.addPass(createImport({function, open.at(point), !point.empty()}));
      return runPipeline(passes, instance);
    };
    if (open.dimensions.empty())
      return import(module, {});
    if (std::optional<std::string> fault = dynamic::findFault(open.dimensions))
      return emitError(module.getLoc(), *fault);

    // A pass may run others only on ops within its own.
    OwningOpRef<ModuleOp> source = module.clone();
    module.getBody()->clear();
    module->setDiscardableAttrs(DictionaryAttr::get(&getContext()));
    SmallVector<ModuleOp> instances;
    for (const Dims &point : dynamic::chooseSamplePoints(open.dimensions)) {
      module.push_back(instances.emplace_back(source->clone()));
      instances.back().removeSymNameAttr();
      if (failed(import(instances.back(), point)))
        return failure();
    }
    if (failed(dynamic::padToBounds(open.dimensions, instances)))
      return failure();
    Operation *padded = &instances.front().getBody()->front();
    module->setDiscardableAttrs(instances.front()->getDiscardableAttrDictionary());
    padded->moveBefore(instances.front());
    for (ModuleOp instance : instances)
      instance.erase();
    return success();
  }
};

} // namespace
} // namespace mlir::plait
