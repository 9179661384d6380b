#include "passes/import/shardings.h"

namespace mlir::plait::importer {
namespace {

using sharding::MeshAttr;
using sharding::SpecAttr;

constexpr StringLiteral kSdyAttr = "sdy.sharding";

/// Unlike leavesOf, this keeps the tokens, which have shardings too.
SmallVector<Type> flattenTuples(TypeRange types) {
  SmallVector<Type> values;
  for (Type type : types) {
    if (auto tuple = dyn_cast<TupleType>(type))
      tuple.getFlattenedTypes(values);
    else
      values.push_back(type);
  }
  return values;
}

/// Reads a #stablehlo.mesh.
MeshAttr readMesh(DictionaryAttr description, Location location) {
  Fields fields(location, "mesh", description);
  SmallVector<StringAttr> names;
  Dims sizes, deviceIds = fields.integers("device_ids");
  for (Attribute entry : fields.array("axes")) {
    Fields axis(location, "mesh", dyn_cast<DictionaryAttr>(entry));
    names.push_back(StringAttr::get(location.getContext(), axis.string("name")));
    sizes.push_back(axis.integer("size", 1));
    if (!axis.ok())
      return {};
  }
  if (!fields.ok())
    return {};
  return MeshAttr::getChecked([&] { return emitError(location); }, location.getContext(),
                              ArrayRef(names), ArrayRef(sizes), ArrayRef(deviceIds));
}

} // namespace

sharding::Axes readAxes(Fields &fields, StringRef name, MeshAttr mesh, Location location) {
  sharding::Axes axes;
  for (Attribute entry : fields.array(name)) {
    Fields axis(location, "sharding", dyn_cast<DictionaryAttr>(entry));
    StringRef axisName = axis.string("name");
    std::optional<sharding::Axis> whole = mesh.findAxis(axisName);
    axis.require(whole.has_value(), "unknown mesh axis \"", axisName, "\"; the mesh has [",
                 mesh.getNames(), "]");
    sharding::Axis &read = axes.emplace_back(whole.value_or(sharding::Axis()));
    if (axis.find("sub_axis_info")) {
      Dims part = axis.list("sub_axis_info", 2, 1);
      read = {read.index, part[0], part[1]};
    }
    if (!fields.absorb(axis.ok()))
      return {};
  }
  return axes;
}

LogicalResult Shardings::addDevices(int64_t count, Location location) {
  if (partitions == 1 && !mainMesh)
    partitions = count;
  if (count == partitions)
    return success();
  return emitError(location) << "this is laid out over " << count
                             << " devices, but the program has " << partitions;
}

LogicalResult Shardings::addMesh(MeshAttr mesh, Location location) {
  if (mesh.getNames().empty())
    return success();
  LogicalResult added = addDevices(mesh.getDeviceCount(), location);
  mainMesh = mainMesh ? mainMesh : mesh;
  return added;
}

LogicalResult Shardings::addHlo(StringAttr text, Location location) {
  if (!text || hloShardings.contains(text))
    return success();
  auto parsed = parseHloSharding(text, location);
  if (failed(parsed))
    return failure();
  for (HloSharding &sharding : *parsed) {
    if (sharding.devices.size() == 1) {
      bool isManual = llvm::is_contained(sharding.roles, HloSharding::Role::kManual);
      sharding = {.whole = isManual ? HloSharding::Role::kManual : HloSharding::Role::kReplicated};
    } else if (!sharding.devices.empty() &&
               failed(addDevices(std::ssize(sharding.devices), location))) {
      return failure();
    }
  }
  hloShardings[text] = std::move(*parsed);
  return success();
}

FailureOr<Shardings> Shardings::collect(ModuleOp module) {
  Shardings result;
  Fields fields(module.getLoc(), "module", module->getAttrDictionary());
  result.replicas = fields.integer("mhlo.num_replicas", 1, 1);
  result.partitions = fields.integer("mhlo.num_partitions", 1, plait::getDeviceCount(module));
  if (!fields.require(result.partitions <= sharding::kMaxDevices, "there may be at most ",
                      sharding::kMaxDevices, " partitions"))
    return failure();

  Location location = module.getLoc();
  AttrTypeWalker walker;
  walker.addWalk([&](MeshAttr mesh) { return WalkResult(result.addMesh(mesh, location)); });
  walker.addWalk([&](DictionaryAttr attributes) {
    return WalkResult(result.addHlo(attributes.getAs<StringAttr>(kHloShardingAttr), location));
  });
  WalkResult walked = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    location = op->getLoc();
    auto mesh = op->getAttrOfType<MeshAttr>("mesh");
    if (auto name = op->getAttrOfType<StringAttr>("sym_name"); name && mesh)
      result.meshes[name] = mesh;
    Attribute properties =
        op->getPropertiesStorageSize() ? op->getPropertiesAsAttribute() : nullptr;
    return properties && walker.walk(properties).wasInterrupted()
               ? WalkResult::interrupt()
               : walker.walk(op->getRawDictionaryAttrs());
  });
  if (walked.wasInterrupted() ||
      !fields.require(result.replicas <= sharding::kMaxDevices / result.partitions, result.replicas,
                      " replicas of ", result.partitions, " partitions exceed the limit of ",
                      sharding::kMaxDevices, " devices"))
    return failure();
  SmallVector<const HloSharding *> tiled;
  for (const auto &[text, shardings] : result.hloShardings)
    for (const HloSharding &sharding : shardings)
      if (!sharding.devices.empty())
        tiled.push_back(&sharding);
  result.hloMesh = findCommonMesh(module.getContext(), result.partitions, tiled);
  result.mainMesh = result.mainMesh ? result.mainMesh : result.hloMesh;
  if (tiled.empty())
    result.hloMesh = result.mainMesh;
  return result;
}

FailureOr<SmallVector<MeshedSharding>> Shardings::resolveHlo(Attribute text, TypeRange types,
                                                             Location location) {
  static const std::vector<HloSharding> replicated(1);
  if (text && !hloShardings.contains(text))
    return emitError(location) << kHloShardingAttr << " must be a string";
  const std::vector<HloSharding> &shardings = text ? hloShardings.find(text)->second : replicated;
  SmallVector<Type> values = flattenTuples(types);
  if (shardings.size() != 1 && shardings.size() != values.size())
    return emitError(location) << "there are " << shardings.size() << " shardings for "
                               << values.size() << " values";
  SmallVector<MeshedSharding> results;
  for (auto [i, type] : llvm::enumerate(values))
    for (RankedTensorType leaf : leavesOf(type)) {
      const HloSharding &sharding = shardings[i % shardings.size()];
      auto [entry, isNew] = placed.try_emplace({&sharding, leaf.getRank()});
      if (isNew)
        entry->second = placeOnMesh(sharding, hloMesh, leaf.getRank());
      results.push_back(entry->second);
      if (SpecAttr spec = results.back().spec;
          spec && failed(spec.verifyFor(leaf, [&] { return emitError(location); })))
        return failure();
    }
  return results;
}

FailureOr<Specs> Shardings::specsOfHlo(Attribute text, TypeRange types, Location location) {
  auto resolved = resolveHlo(text, types, location);
  if (failed(resolved))
    return failure();
  return llvm::map_to_vector(*resolved,
                             [](const MeshedSharding &sharding) { return sharding.spec; });
}

MeshAttr Shardings::findMesh(Fields &fields, Location location) {
  if (auto description = dyn_cast_or_null<DictionaryAttr>(fields.find("mesh"))) {
    MeshAttr mesh = readMesh(description, location);
    return fields.absorb(static_cast<bool>(mesh)) &&
                   fields.require(mesh.getDeviceCount() == getDeviceCount(), "the mesh has ",
                                  mesh.getDeviceCount(), " devices, but the program has ",
                                  getDeviceCount())
               ? mesh
               : nullptr;
  }
  if (auto mesh = dyn_cast_or_null<MeshAttr>(fields.find("mesh")))
    return mesh;
  StringRef name = fields.string("mesh");
  MeshAttr mesh = meshes.lookup(name);
  fields.require(static_cast<bool>(mesh), "there is no mesh @", name);
  return mesh;
}

FailureOr<SpecAttr> Shardings::resolve(Attribute sharding, RankedTensorType type,
                                       Location location) {
  auto dictionary = dyn_cast_or_null<DictionaryAttr>(sharding);
  if (!dictionary)
    return emitError(location, "expected a sharding, such as #sdy.sharding<@mesh, [{}]>");
  if (auto own = dictionary.getAs<LocationAttr>("at"))
    location = own;
  Fields fields(location, "sharding", dictionary);
  MeshAttr mesh = findMesh(fields, location);
  if (!fields.ok())
    return failure();
  // A tensor that is asked for on one device is kept on all.
  if (mesh.getNames().empty() && !mesh.getDeviceIds().empty())
    return SpecAttr::getWhole(mainMesh, type.getRank());
  SmallVector<sharding::DimSharding> dims;
  for (Attribute entry : fields.array("dims")) {
    Fields dim(location, "sharding", dyn_cast<DictionaryAttr>(entry));
    dims.push_back(
        {readAxes(dim, "axes", mesh, location), dim.flag("open"), dim.integer("priority", 0, 0)});
    if (!dim.ok())
      return failure();
  }
  sharding::Axes replicated = readAxes(fields, "replicated", mesh, location);
  sharding::Axes unreduced = readAxes(fields, "unreduced", mesh, location);
  int64_t combiner = fields.integer("combiner", 0, 0);
  fields.require(combiner < std::ssize(sharding::kCombinerNames), "there is no combiner ",
                 combiner);
  if (!fields.ok())
    return failure();
  auto emit = [&] { return emitError(location); };
  auto spec = SpecAttr::getChecked(
      emit, location.getContext(), mesh.getNames().empty() ? mainMesh : mesh, ArrayRef(dims),
      ArrayRef(replicated), ArrayRef(unreduced), static_cast<sharding::Combiner>(combiner));
  if (!spec || failed(spec.verifyFor(type, emit)))
    return failure();
  return spec;
}

FailureOr<Specs> Shardings::resolveEach(Attribute list, TypeRange types, Location location) {
  auto entries = dyn_cast_or_null<ArrayAttr>(list);
  SmallVector<Type> values = flattenTuples(types);
  // An op without results may still be placed on one device.
  if (values.empty())
    return Specs();
  if (!entries || entries.size() != values.size())
    return emitError(location) << "expected a list of " << values.size() << " shardings";
  Specs specs;
  for (auto [entry, type] : llvm::zip_equal(entries, values))
    for (RankedTensorType leaf : leavesOf(type)) {
      FailureOr<SpecAttr> spec = resolve(entry, leaf, location);
      if (failed(spec))
        return failure();
      specs.push_back(*spec);
    }
  return specs;
}

FailureOr<Specs> Shardings::ofValue(DictionaryAttr attributes, Type type, Location location) {
  Fields fields(location, "sharding", attributes);
  if (auto spec = dyn_cast_or_null<SpecAttr>(fields.find(kShardingAttr)))
    return Specs{spec};
  if (Attribute sharding = fields.find(kSdyAttr))
    return resolveEach(ArrayAttr::get(type.getContext(), sharding), type, location);
  if (Attribute text = fields.find(kHloShardingAttr))
    return specsOfHlo(text, type, location);
  return Specs(leavesOf(type).size());
}

FailureOr<Specs> Shardings::ofArguments(func::FuncOp function) {
  Specs specs;
  for (BlockArgument argument : function.getArguments()) {
    auto own = ofValue(function.getArgAttrDict(argument.getArgNumber()), argument.getType(),
                       argument.getLoc());
    if (failed(own))
      return failure();
    specs.append(*own);
  }
  return specs;
}

FailureOr<Specs> Shardings::ofResults(func::FuncOp function) {
  Specs specs;
  for (auto [i, type] : llvm::enumerate(function.getResultTypes())) {
    auto own = ofValue(function.getResultAttrDict(i), type, function.getLoc());
    if (failed(own))
      return failure();
    specs.append(*own);
  }
  return specs;
}

FailureOr<Specs> Shardings::ofResults(SourceOp &op) {
  if (Attribute list = op.find(kSdyAttr))
    return resolveEach(list, op.source->getResultTypes(), op.b.getLoc());
  if (Attribute text = op.find(kHloShardingAttr))
    return specsOfHlo(text, op.source->getResultTypes(), op.b.getLoc());
  return Specs();
}

Tensors constrain(GraphBuilder &b, ArrayRef<Tensor> tensors, ArrayRef<SpecAttr> specs) {
  Tensors results(tensors);
  for (auto [x, spec] : llvm::zip(results, specs))
    // A scalar is whole anyway, and a constraint in a reducer would hide which one it is.
    if (spec && (x.rank() > 0 || !spec.getUnreduced().empty()))
      x = x.map([&](Value part) { return ShardOp::create(b, part, spec); });
  return results;
}

} // namespace mlir::plait::importer
