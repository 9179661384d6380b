// Has other devices play the parts of a partitioned program.
#include "dialects/plait/builder.h"
#include "passes/passes.h"

#include "mlir/IR/AttrTypeSubElements.h"

namespace mlir::plait {
#define GEN_PASS_DEF_RENUMBERDEVICES
#include "passes/passes.h.inc"

namespace {

using sharding::MeshAttr;

struct RenumberDevices : impl::RenumberDevicesBase<RenumberDevices> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Dims parts(order.begin(), order.end()), all = dimRange(0, getDeviceCount(module));
    if (!std::ranges::is_permutation(parts, all)) {
      emitError(module.getLoc()) << "the order of devices must name each of the " << all.size()
                                 << " devices once";
      return signalPassFailure();
    }
    Dims players = invertPermutation(parts);
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](MeshAttr mesh) {
      auto playerAt = [&](int64_t position) { return players[mesh.getDeviceAt(position)]; };
      return mesh.getDeviceCount() == std::ssize(all)
                 ? MeshAttr::get(&getContext(), mesh.getNames(), mesh.getSizes(),
                                 llvm::map_to_vector(all, playerAt))
                 : mesh;
    });
    replacer.recursivelyReplaceElementsIn(module);
    module.walk([&](IsCollective op) {
      if (auto listed = dyn_cast<DenseIntElementsAttr>(op.getGroups()))
        op->setAttr("groups", listed.mapValues(listed.getElementType(), [&](const APInt &device) {
          return APInt(64, players[device.getSExtValue()]);
        }));
    });
    module.walk([&](DeviceIndexOp op) {
      GraphBuilder b(op);
      Value table = ConstantOp::create(b, b.getI32TensorAttr(llvm::to_vector_of<int32_t>(parts)));
      Value own = DeviceIndexOp::create(b, op.getType());
      op.replaceAllUsesWith(b.reshape(DynamicSliceOp::create(b, table, own, Dims{1}), {}));
      op.erase();
    });
  }
};

} // namespace
} // namespace mlir::plait
