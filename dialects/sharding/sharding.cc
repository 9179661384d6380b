#include "dialects/sharding/sharding.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialects/sharding/dialect.cc.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/sharding/attributes.cc.inc"

namespace mlir::plait::sharding {
namespace {

using EmitError = function_ref<InFlightDiagnostic()>;

struct MeshAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;
  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    if (!isa<MeshAttr>(attribute))
      return AliasResult::NoAlias;
    os << "mesh";
    return AliasResult::FinalAlias;
  }
};

LogicalResult verifyAxes(EmitError emitError, MeshAttr mesh, ArrayRef<Axis> axes) {
  for (auto [i, axis] : llvm::enumerate(axes)) {
    if (axis.index < 0 || axis.index >= std::ssize(mesh.getSizes()))
      return emitError() << "the mesh has no axis number " << axis.index;
    int64_t whole = mesh.getSizes()[axis.index];
    if (axis.preSize < 1 || axis.size < 1 || whole % axis.preSize ||
        whole / axis.preSize % axis.size)
      return emitError() << "sub-axis " << mesh.describe(axis)
                         << " does not divide its axis, of size " << whole;
    if (llvm::any_of(axes.take_front(i), [&](Axis other) { return other.conflictsWith(axis); }))
      return emitError() << "mesh axis " << mesh.getNames()[axis.index] << " is used twice";
  }
  return success();
}

} // namespace

void ShardingDialect::initialize() {
  addAttributes<MeshAttr, SpecAttr, GroupsAttr>();
  addInterfaces<MeshAliases>();
}

bool Axis::conflictsWith(Axis other) const {
  if (index != other.index)
    return false;
  return *this == other ||
         (other.preSize % (preSize * size) != 0 && preSize % (other.preSize * other.size) != 0);
}

int64_t sizeOf(ArrayRef<Axis> axes) {
  int64_t size = 1;
  for (Axis axis : axes)
    size *= axis.size;
  return size;
}

LogicalResult MeshAttr::verify(EmitError emitError, ArrayRef<StringAttr> names,
                               ArrayRef<int64_t> sizes, ArrayRef<int64_t> deviceIds) {
  if (names.size() != sizes.size())
    return emitError() << "a mesh needs one name for each axis";
  int64_t count = 1;
  for (auto [i, name, size] : llvm::enumerate(names, sizes)) {
    if (llvm::is_contained(names.take_front(i), name))
      return emitError() << "the mesh has two axes named " << name;
    if (size < 1)
      return emitError() << "mesh axis " << name << " has size " << size << "; the least is 1";
    if (size > kMaxDevices / count)
      return emitError() << "a mesh may have at most " << kMaxDevices << " devices";
    count *= size;
  }
  if (deviceIds.empty() || (names.empty() && deviceIds.size() == 1 && deviceIds[0] >= 0))
    return success();
  SmallVector<int64_t> sorted(deviceIds);
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(count)))
    return emitError() << "device_ids must hold each of 0 to " << count - 1 << " once";
  return success();
}

int64_t MeshAttr::getDeviceCount() const { return llvm::product_of(getSizes()); }

int64_t MeshAttr::getDeviceAt(int64_t position) const {
  return getDeviceIds().empty() ? position : getDeviceIds()[position];
}

std::optional<Axis> MeshAttr::findAxis(StringRef name) const {
  for (auto [index, candidate] : llvm::enumerate(getNames()))
    if (candidate == name)
      return getAxis(static_cast<int64_t>(index));
  return std::nullopt;
}

int64_t MeshAttr::getStride(Axis axis) const {
  return llvm::product_of(getSizes().drop_front(axis.index)) / (axis.preSize * axis.size);
}

int64_t MeshAttr::getCoordinate(int64_t position, ArrayRef<Axis> axes) const {
  int64_t coordinate = 0;
  for (Axis axis : axes)
    coordinate = coordinate * axis.size + position / getStride(axis) % axis.size;
  return coordinate;
}

LogicalResult SpecAttr::verify(EmitError emitError, MeshAttr mesh, ArrayRef<DimSharding> dims,
                               ArrayRef<Axis> replicated, ArrayRef<Axis> unreduced, Combiner) {
  Axes used(replicated);
  llvm::append_range(used, unreduced);
  for (const DimSharding &dim : dims)
    used.append(dim.axes);
  return verifyAxes(emitError, mesh, used);
}

SpecAttr SpecAttr::getWhole(MeshAttr mesh, int64_t rank) {
  return get(mesh.getContext(), mesh, SmallVector<DimSharding>(rank), {}, {});
}

SpecAttr SpecAttr::withDims(ArrayRef<DimSharding> dims) const {
  return get(getContext(), getMesh(), dims, getReplicated(), getUnreduced(), getCombiner());
}

SmallVector<int64_t> SpecAttr::getTileCounts() const {
  return llvm::map_to_vector(getDims(), [](const DimSharding &dim) { return sizeOf(dim.axes); });
}

RankedTensorType SpecAttr::getShardType(RankedTensorType whole) const {
  SmallVector<int64_t> shape;
  for (auto [size, tiles] : llvm::zip_equal(whole.getShape(), getTileCounts()))
    shape.push_back(llvm::divideCeilSigned(size, tiles));
  return whole.clone(shape);
}

LogicalResult SpecAttr::verifyFor(Type type, EmitError emitError) const {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getRank() != std::ssize(getDims()))
    return emitError() << "sharding " << describe() << " has " << getDims().size()
                       << " dimensions, which does not fit " << type;
  auto real = dyn_cast<FloatType>(tensor.getElementType());
  if (real && getCombiner() >= Combiner::And)
    return emitError() << "sharding " << describe() << " combines bits, but " << real
                       << " is no integer type";
  if (real && !getUnreduced().empty() && getCombiner() == Combiner::Sum &&
      !APFloat::semanticsHasZero(real.getFloatSemantics()))
    return emitError() << "sharding " << describe() << " is unreduced, but " << real
                       << " has no zero for the other devices to hold; convert to f32 first";
  return success();
}

LogicalResult GroupsAttr::verify(EmitError emitError, MeshAttr mesh, ArrayRef<Axis> axes) {
  return verifyAxes(emitError, mesh, axes);
}

std::vector<std::vector<int64_t>> GroupsAttr::listDevices() const {
  MeshAttr mesh = getMesh();
  std::vector<int64_t> offsets = {0};
  for (Axis axis : getAxes()) {
    std::vector<int64_t> finer;
    for (int64_t offset : offsets)
      for (int64_t step : llvm::seq(axis.size))
        finer.push_back(offset + step * mesh.getStride(axis));
    offsets = std::move(finer);
  }
  std::vector<std::vector<int64_t>> groups;
  for (int64_t first : llvm::seq(mesh.getDeviceCount())) {
    if (mesh.getCoordinate(first, getAxes()) != 0)
      continue;
    std::vector<int64_t> &group = groups.emplace_back();
    for (int64_t offset : offsets)
      group.push_back(mesh.getDeviceAt(first + offset));
  }
  return groups;
}

} // namespace mlir::plait::sharding
