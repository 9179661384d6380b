#ifndef PLAIT_SHARDING_TD
#define PLAIT_SHARDING_TD

include "mlir/IR/AttrTypeBase.td"

def Sharding_Dialect : Dialect {
  let name = "sharding";
  let cppNamespace = "::mlir::plait::sharding";
  let summary = "Meshes, and how tensors are split over them";
  let description = [{
    Attributes only. Their meaning and the syntax of their bodies are Shardy's, but a sharding holds
    its mesh rather than a symbol, so it can be verified and used without a module.
  }];
  let useDefaultAttributePrinterParser = 1;
}

class Sharding_Attr<string name, string keyword> : AttrDef<Sharding_Dialect, name> {
  let mnemonic = keyword;
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Sharding_MeshAttr : Sharding_Attr<"Mesh", "mesh"> {
  let summary = "Devices arranged along named axes";
  let description = [{
    `#sharding.mesh<["x"=2, "y"=2], device_ids=[3, 2, 1, 0]>`. Positions are row-major. Without
    `device_ids`, position i is device i. A mesh without axes may name one device.
  }];
  let parameters = (ins ArrayRefParameter<"StringAttr">:$names,
                        ArrayRefParameter<"int64_t">:$sizes,
                        ArrayRefParameter<"int64_t">:$deviceIds);
  let extraClassDeclaration = [{
    int64_t getDeviceCount() const;
    int64_t getDeviceAt(int64_t position) const;
    Axis getAxis(int64_t index) const { return {index, 1, getSizes()[index]}; }
    std::optional<Axis> findAxis(StringRef name) const;
    /// The distance between positions that are neighbours along `axis`.
    int64_t getStride(Axis axis) const;
    /// The row-major coordinate of `position` along `axes`.
    int64_t getCoordinate(int64_t position, ArrayRef<Axis> axes) const;
    /// As in `{"x", "y":(2)2}`.
    std::string describe(ArrayRef<Axis> axes) const;
  }];
}

def Sharding_Dims : AttrOrTypeParameter<"ArrayRef<DimSharding>", "a sharding for each dimension"> {
  let cppStorageType = "SmallVector<DimSharding>";
  let allocator = "$_dst = $_allocator.copyInto($_self);";
}

def Sharding_SpecAttr : Sharding_Attr<"Spec", "spec"> {
  let summary = "The sharding of one tensor";
  let description = [{
    `#sharding.spec<#mesh, [{"x"}, {"y":(1)2, ?}p1], replicated={"z"}, unreduced={"w"}>`.
    Each dimension is split over its axes, major first, into tiles of the size rounded up.
    Propagation may add axes to an open (`?`) dimension, lower priority numbers first, but never a
    `replicated` axis. Along `unreduced` axes, devices hold terms whose sum is the tensor. With
    `unreduced=max{"w"}` it is their maximum, and likewise for `min`, `product`, `and`, `or` and
    `xor`.
  }];
  let parameters = (ins "MeshAttr":$mesh, Sharding_Dims:$dims,
                        ArrayRefParameter<"Axis">:$replicated, ArrayRefParameter<"Axis">:$unreduced,
                        "Combiner":$combiner);
  let builders = [
    AttrBuilder<(ins "MeshAttr":$mesh, "ArrayRef<DimSharding>":$dims, "ArrayRef<Axis>":$replicated,
                     "ArrayRef<Axis>":$unreduced),
                "return $_get($_ctxt, mesh, dims, replicated, unreduced, Combiner::Sum);">];
  let extraClassDeclaration = [{
    /// Closed in every dimension, and split in none.
    static SpecAttr getWhole(MeshAttr mesh, int64_t rank);
    SpecAttr withDims(ArrayRef<DimSharding> dims) const;
    SmallVector<int64_t> getTileCounts() const;
    RankedTensorType getShardType(RankedTensorType whole) const;
    LogicalResult verifyFor(Type type, function_ref<InFlightDiagnostic()> emitError) const;
    /// The text after the mesh.
    std::string describe() const;
  }];
}

def Sharding_GroupsAttr : Sharding_Attr<"Groups", "groups"> {
  let summary = "The groups of devices that differ only along some axes";
  let description = [{
    `#sharding.groups<#mesh, {"x", "y"}>`. A group is ordered by its row-major coordinate along the
    axes. Unlike a list of devices, this takes the same room on any mesh.
  }];
  let parameters = (ins "MeshAttr":$mesh, ArrayRefParameter<"Axis">:$axes);
  let extraClassDeclaration = [{
    std::vector<std::vector<int64_t>> listDevices() const;
  }];
}

#endif
