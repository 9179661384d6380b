#include "passes/import/replicas.h"

namespace mlir::plait::importer {
namespace {

using sharding::MeshAttr;
using sharding::SpecAttr;

/// The new axis comes last, so that shardings, which refer to axes by number, stay as they are.
MeshAttr withReplicas(MeshAttr mesh, StringAttr axis, int64_t replicas) {
  SmallVector<StringAttr> names(mesh.getNames());
  names.push_back(axis);
  int64_t partitions = mesh.getDeviceCount();
  Dims ids;
  for (int64_t position : llvm::seq(partitions))
    for (int64_t replica : llvm::seq(replicas))
      ids.push_back(replica * partitions + (partitions == 1 ? 0 : mesh.getDeviceAt(position)));
  if (llvm::is_sorted(ids))
    ids.clear();
  return MeshAttr::get(mesh.getContext(), names, concat(mesh.getSizes(), replicas), ids);
}

StringAttr unusedAxisName(func::FuncOp function, MeshAttr mainMesh) {
  DenseSet<StringRef> used;
  AttrTypeWalker walker;
  walker.addWalk([&](MeshAttr mesh) { used.insert_range(mesh.getNames()); });
  walker.walk(mainMesh);
  function.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  std::string name = "replica";
  while (used.contains(name))
    name += "_";
  return StringAttr::get(function.getContext(), name);
}

/// What the arguments or the results become.
struct Stacks {
  SmallVector<Type> types;
  SmallVector<Attribute> specs;
  SmallVector<DictionaryAttr> ports;

  Stacks(TypeRange oldTypes, ArrayAttr oldPorts, MeshAttr mesh) {
    for (auto [i, type] : llvm::enumerate(oldTypes)) {
      auto tensor = cast<RankedTensorType>(type);
      NamedAttrList port(oldPorts ? cast<DictionaryAttr>(oldPorts[i]) : nullptr);
      auto spec = dyn_cast_if_present<SpecAttr>(port.get(kShardingAttr));
      spec = spec ? spec : SpecAttr::getWhole(mesh, tensor.getRank());
      MeshAttr own = spec.getMesh();
      SmallVector<sharding::DimSharding> dims = {{{own.getAxis(std::ssize(own.getNames()) - 1)}}};
      llvm::append_range(dims, spec.getDims());
      specs.push_back(spec.withDims(dims));
      types.push_back(tensor.clone(concat(mesh.getSizes().back(), tensor.getShape())));
      port.set(kShardingAttr, specs.back());
      ports.push_back(port.getDictionary(mesh.getContext()));
    }
  }
};

} // namespace

void stackReplicas(func::FuncOp function, const Shardings &shardings) {
  StringAttr axis = unusedAxisName(function, shardings.getMainMesh());
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](MeshAttr mesh) {
    return std::pair(withReplicas(mesh, axis, shardings.replicas), WalkResult::skip());
  });
  replacer.recursivelyReplaceElementsIn(function);
  MeshAttr mesh = withReplicas(shardings.getMainMesh(), axis, shardings.replicas);
  Stacks inputs(function.getArgumentTypes(), function.getArgAttrsAttr(), mesh);
  Stacks outputs(function.getResultTypes(), function.getResAttrsAttr(), mesh);

  Block *body = &function.front();
  Operation *end = body->getTerminator();
  GraphBuilder b(end);
  YieldOp::create(b, llvm::map_to_vector(end->getOperands(), [&](Value result) {
                    return b.reshape(result, concat(int64_t{1}, shapeOf(result)));
                  }));
  end->erase();
  SmallVector<Location> locations;
  b.setInsertionPointToStart(body);
  for (BlockArgument argument : llvm::to_vector(body->getArguments())) {
    locations.push_back(argument.getLoc());
    b.setLoc(argument.getLoc());
    Value entry = body->addArgument(typeOf(argument).clone(concat(int64_t{1}, shapeOf(argument))),
                                    argument.getLoc());
    argument.replaceAllUsesWith(b.reshape(entry, shapeOf(argument)));
  }
  body->eraseArguments(0, locations.size());

  b.setLoc(function.getLoc());
  Block *outer = b.createBlock(body, inputs.types, locations);
  auto manual =
      ManualOp::create(b, outputs.types, outer->getArguments(), b.getArrayAttr(inputs.specs),
                       b.getArrayAttr(outputs.specs), b.getArrayAttr({axis}));
  func::ReturnOp::create(b, manual.getResults());
  body->moveBefore(&manual.getBody(), manual.getBody().end());
  function.setType(b.getFunctionType(inputs.types, outputs.types));
  function.setAllArgAttrs(inputs.ports);
  function.setAllResultAttrs(outputs.ports);
}

} // namespace mlir::plait::importer
