#include "passes/cost/mesh_model.h"

namespace mlir::plait {
namespace {

double secondsOn(MeshModel::Link link, double bytes) {
  return MeshModel::kTick + bytes / link.bytesPerSecond +
         link.latency * std::min(bytes / MeshModel::kSmallCollectiveBytes, 1.0);
}

} // namespace

MeshModel::MeshModel(ModuleOp module) : devices(getDeviceCount(module)) {
  auto machine = module->getAttrOfType<DictionaryAttr>(kMachineAttr);
  if (!machine)
    return;
  if (auto rate = machine.getAs<FloatAttr>("flops"))
    flops = rate.getValueAsDouble();
  if (auto count = machine.getAs<IntegerAttr>("processes"))
    processes = count.getValue().getSExtValue();
  links = machine.getAs<DictionaryAttr>("links");
}

MeshModel::Link MeshModel::linkOf(sharding::MeshAttr mesh, sharding::Axis axis) const {
  if (auto given = links ? links.getAs<DenseF64ArrayAttr>(mesh.getNames()[axis.index]) : nullptr)
    return {given[0], given[1]};
  bool staysInProcess = processes > 1 && mesh.getDeviceIds().empty() &&
                        devicesInProcess() % (mesh.getStride(axis) * axis.size) == 0;
  return staysInProcess ? kSharedMemory : kNetwork;
}

// The slowest link sets the pace.
double MeshModel::collectiveSeconds(double bytes, sharding::MeshAttr mesh,
                                    ArrayRef<sharding::Axis> axes) const {
  double seconds = axes.empty() ? secondsOn(kNetwork, bytes) : 0;
  for (sharding::Axis axis : axes)
    seconds = std::max(seconds, secondsOn(linkOf(mesh, axis), bytes));
  return seconds;
}

double MeshModel::collectiveSeconds(IsCollective op) const {
  if (auto groups = dyn_cast<sharding::GroupsAttr>(op.getGroups()))
    return collectiveSeconds(op.getBytesSent(), groups.getMesh(), groups.getAxes());
  return secondsOn(kNetwork, op.getBytesSent());
}

} // namespace mlir::plait
