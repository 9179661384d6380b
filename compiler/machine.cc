#include "compiler/machine.h"

#include "passes/propagate/annotations.h"

#include "mlir/IR/Builders.h"

namespace plait {
namespace {

namespace ir = mlir::plait;

struct DescribeMachine : mlir::PassWrapper<DescribeMachine, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DescribeMachine)

  DescribeMachine(Planning planning, int64_t processes)
      : planning(std::move(planning)), processes(processes) {}

  bool hasAxis(const std::string &name) {
    if (planning.autoShard)
      return llvm::is_contained(planning.autoShard->axisNames(), name);
    // A program on no mesh has no links, and may be one of many that get the same options.
    return llvm::all_of(getOperation().getOps<mlir::func::FuncOp>(), [&](auto function) {
      ir::sharding::MeshAttr mesh = ir::findMesh(function);
      return !mesh || mesh.findAxis(name);
    });
  }

  void runOnOperation() override {
    mlir::ModuleOp module = getOperation();
    mlir::Builder b(module);
    mlir::NamedAttrList fields(module->getAttrOfType<mlir::DictionaryAttr>(ir::kMachineAttr));
    mlir::NamedAttrList links(llvm::dyn_cast_if_present<mlir::DictionaryAttr>(fields.get("links")));
    for (const Link &link : planning.links) {
      if (!hasAxis(link.axis)) {
        mlir::emitError(module.getLoc())
            << "a link is given for the axis \"" << link.axis << "\", which the mesh does not have";
        return signalPassFailure();
      }
      links.set(link.axis, b.getDenseF64ArrayAttr({link.bytesPerSecond, link.latency}));
    }
    if (!links.empty())
      fields.set("links", links.getDictionary(&getContext()));
    if (planning.deviceFlops > 0)
      fields.set("flops", b.getF64FloatAttr(planning.deviceFlops));
    if (processes > 1)
      fields.set("processes", b.getI64IntegerAttr(processes));
    module->setAttr(ir::kMachineAttr, fields.getDictionary(&getContext()));
  }

  Planning planning;
  int64_t processes;
};

} // namespace

void addMachineDescription(mlir::OpPassManager &manager, const PipelineOptions &options) {
  const Planning &planning = options.planning;
  if (planning.deviceFlops > 0 || !planning.links.empty() || options.processes > 1)
    manager.addPass(std::make_unique<DescribeMachine>(planning, options.processes));
}

std::string spellMesh(const Mesh &mesh) {
  std::string text;
  for (auto [name, size] : llvm::zip_equal(mesh.axisNames(), mesh.shape()))
    text += (text.empty() ? "" : ",") + name + "=" + std::to_string(size);
  return text;
}

} // namespace plait
