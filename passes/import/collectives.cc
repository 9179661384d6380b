// Ops in which devices exchange data, and those that tell devices apart.
#include "dialects/decompose/expression.h"
#include "passes/import/importer.h"
#include "passes/import/scalar_body.h"

namespace mlir::plait::importer {

using namespace decompose;

namespace {

using Rows = std::vector<Dims>;

/// What the numbers in an op's groups stand for, as the specification names it.
enum class Mode : uint8_t { kCrossReplica, kCrossPartition, kCrossReplicaAndPartition, kFlattened };

/// `withChannel` is the op's mode if it has a channel and no global ids.
Mode readMode(SourceOp &op, Mode withChannel) {
  op.unpack("channel_handle");
  bool hasChannel = op.integer(op.find("channel_id") ? "channel_id" : "handle", INT64_MIN, 0) > 0;
  if (!op.flag("use_global_device_ids"))
    return hasChannel ? withChannel : Mode::kCrossReplica;
  op.require(hasChannel, "use_global_device_ids needs a channel");
  return Mode::kFlattened;
}

/// The rows of a matrix, without the -1 that pads the shorter ones, or of groups along mesh axes.
Rows readRows(SourceOp &op, StringRef name) {
  Rows rows;
  if (auto symbolic = dyn_cast_or_null<DictionaryAttr>(op.find(name))) {
    Location location = op.b.getLoc();
    op.unpack(name);
    sharding::MeshAttr mesh = op.importer.shardings.findMesh(op, location);
    sharding::Axes axes = mesh ? readAxes(op, "axes", mesh, location) : sharding::Axes();
    auto groups = op.ok()
                      ? sharding::GroupsAttr::getChecked([&] { return emitError(location); },
                                                         op.b.getContext(), mesh, ArrayRef(axes))
                      : nullptr;
    if (op.absorb(static_cast<bool>(groups)))
      for (ArrayRef<int64_t> group : groups.listDevices())
        rows.emplace_back(group);
    return rows;
  }
  auto matrix = op.get<DenseIntElementsAttr>(name, "a matrix of integers");
  Dims ids = op.integers(name);
  if (ids.empty() || !op.require(matrix.getType().getRank() == 2, name, " must be a matrix"))
    return rows;
  for (auto [i, id] : llvm::enumerate(ids)) {
    if (i % matrix.getType().getDimSize(1) == 0)
      rows.emplace_back();
    if (id != -1)
      rows.back().push_back(id);
  }
  llvm::erase_if(rows, [](const Dims &row) { return row.empty(); });
  return rows;
}

int64_t countIds(const Shardings &grid, Mode mode) {
  if (mode == Mode::kFlattened)
    return grid.getDeviceCount();
  return mode == Mode::kCrossPartition ? grid.partitions : grid.replicas;
}

void requireDistinct(SourceOp &op, Mode mode, ArrayRef<int64_t> ids) {
  std::vector<bool> seen(countIds(op.importer.shardings, mode));
  for (int64_t id : ids)
    if (op.require(id >= 0 && id < std::ssize(seen), "the id ", id, " is not between 0 and ",
                   seen.size() - 1) &&
        op.require(!seen[id], "the id ", id, " is repeated"))
      seen[id] = true;
}

/// Turns rows of ids into rows of devices.
Rows toDevices(const Shardings &grid, Mode mode, const Rows &rows) {
  if (mode == Mode::kFlattened)
    return rows;
  bool ofPartitions = mode == Mode::kCrossPartition;
  Rows devices;
  for (const Dims &row : rows)
    for (int64_t other : llvm::seq(ofPartitions ? grid.replicas : grid.partitions)) {
      if (other == 0 || mode != Mode::kCrossReplicaAndPartition)
        devices.emplace_back();
      for (int64_t id : row)
        devices.back().push_back(ofPartitions ? other * grid.partitions + id
                                              : id * grid.partitions + other);
    }
  return devices;
}

Dims flatten(const Rows &rows) {
  Dims all;
  for (const Dims &row : rows)
    all.append(row);
  return all;
}

Attribute toMatrix(const Rows &rows, Builder &b) {
  auto type = RankedTensorType::get({std::ssize(rows), std::ssize(rows[0])}, b.getI64Type());
  return DenseIntElementsAttr::get(type, flatten(rows));
}

/// Groups that hold every device once. None if the op is then not ok().
Rows readGroups(SourceOp &op, Mode withChannel) {
  Mode mode = readMode(op, withChannel);
  int64_t count = countIds(op.importer.shardings, mode);
  Rows rows = readRows(op, "replica_groups");
  if (rows.empty())
    rows.push_back(llvm::to_vector(llvm::seq(count)));
  Dims ids = flatten(rows);
  requireDistinct(op, mode, ids);
  if (!op.require(std::ssize(ids) == count, "replica_groups must hold all ", count, " ids, not ",
                  ids.size()))
    return {};
  return toDevices(op.importer.shardings, mode, rows);
}

bool areUniform(const Rows &groups) {
  return llvm::all_equal(llvm::map_range(groups, [](const Dims &group) { return group.size(); }));
}

Attribute readUniformGroups(SourceOp &op, Mode withChannel) {
  Rows groups = readGroups(op, withChannel);
  op.require(!op.operands.empty(), "there are no operands");
  return op.require(areUniform(groups), "the groups differ in size") ? toMatrix(groups, op.b)
                                                                     : nullptr;
}

/// Checks the results' shapes, given the attributes that name the dimensions which are split among
/// a group's members and joined from them. A name may be empty. Returns those dimensions.
std::pair<int64_t, int64_t> readDims(SourceOp &op, Attribute groups, StringRef splitName,
                                     StringRef joinName) {
  int64_t split = 0, join = 0, members = op.ok() ? groupSizeOf(groups) : 1;
  op.require(op.operands.size() == op.results.size(), "each operand must have a result");
  for (auto [x, result] : llvm::zip(op.operands, op.results)) {
    Dims shape(x.shape());
    if (!splitName.empty() && (split = op.dim(splitName, x.rank()), op.ok())) {
      op.require(shape[split] % members == 0, "dim ", split, " of ", x.type(),
                 " does not divide into ", members, " parts");
      shape[split] /= members;
    }
    if (!joinName.empty() && (join = op.dim(joinName, x.rank()), op.ok()) &&
        op.requireSpan(shape[join], members))
      shape[join] *= members;
    op.requireShape("a result", result.getShape(), shape);
  }
  return {split, join};
}

template <typename Op, typename... Attributes>
Tensors exchange(GraphBuilder &b, ArrayRef<Tensor> inputs, Attribute groups,
                 Attributes... attributes) {
  return fromParts(Op::create(b, ValueRange(partsOf(inputs)), groups, attributes...).getResults(),
                   typesOf(inputs));
}

/// The running device's entry in a table of all devices.
Expr lookUpDevice(GraphBuilder &b, ArrayRef<int64_t> table) {
  Value device = DeviceIndexOp::create(b, scalarType(b.getI32Type()));
  Value entry =
      DynamicSliceOp::create(b, ConstantOp::create(b, b.getI64TensorAttr(table)), device, Dims{1});
  return {b, b.reshape(entry, {})};
}

/// Combines the members' tensors, in their order, by gathering them first.
Tensor gatherAndCombine(SourceOp &op, ScalarBody &body, Tensor x, const Rows &groups) {
  GraphBuilder &b = op.b;
  // Groups of different sizes gather from all devices, ordered by group.
  bool uniform = areUniform(groups);
  Rows gathered = uniform ? groups : Rows{flatten(groups)};
  int64_t count = std::ssize(gathered[0]);
  if (!op.requireSpan(std::max<int64_t>(countOf(x.re), 1), count))
    return x;
  Tensor all =
      exchange<AllGatherOp>(b, reshape(b, x, {1, countOf(x.re)}), toMatrix(gathered, b), 0)[0];
  auto rows = [&](Tensor from, int64_t start, int64_t limit, int64_t stride = 1) {
    return from.map([&](Value part) { return b.sliceDim(part, 0, start, limit, stride); });
  };
  auto combine = [&](Tensor members) {
    for (int64_t left = members.shape()[0]; left > 1; left = members.shape()[0]) {
      Tensor even = rows(members, 0, left - 1, 2), odd = rows(members, 1, left, 2);
      Tensor pairs = body.apply({even, odd}, odd.shape())[0];
      members = left % 2 == 0
                    ? pairs
                    : pairs.zip(rows(members, left - 1, left), [&](Value first, Value last) {
                        return b.concatenate({first, last}, 0);
                      });
    }
    return reshape(b, members, x.shape());
  };
  if (uniform)
    return combine(all);
  Dims starts(count);
  for (int64_t start = 0; const Dims &group : groups) {
    for (int64_t device : group)
      starts[device] = start;
    start += std::ssize(group);
  }
  Expr own = lookUpDevice(b, starts);
  for (const Dims &group : groups) {
    int64_t start = starts[group[0]];
    x = select(b, equal(own, start), combine(rows(all, start, start + std::ssize(group))), x);
  }
  return x;
}

/// The type in which the plait collectives combine `element` to the same effect.
Type widenForCombining(Builder &b, Type element) {
  unsigned width = element.getIntOrFloatBitWidth();
  if (isa<FloatType>(element))
    return width < 16 ? b.getF32Type() : element;
  return width == 1 || width >= 8
             ? element
             : IntegerType::get(b.getContext(), 8, cast<IntegerType>(element).getSignedness());
}

/// An all-reduce of `x`, or given `dim`, a reduce-scatter.
Tensor reduceAcross(SourceOp &op, Tensor x, const Rows &groups, std::optional<int64_t> dim) {
  GraphBuilder &b = op.b;
  x = promoteFor(op, op.region(), x)[0];
  ScalarBody body(op, op.region(), "the body", ScalarBody::Form::kCombiner, x);
  if (!op.ok())
    return x;
  if (auto combiner = body.getCombiner(); combiner && areUniform(groups)) {
    Tensor wide = convert(b, x, widenForCombining(b, x.element()));
    Attribute matrix = toMatrix(groups, b);
    return convert(b,
                   dim ? exchange<ReduceScatterOp>(b, wide, matrix, *combiner, *dim)[0]
                       : exchange<AllReduceOp>(b, wide, matrix, *combiner)[0],
                   x.element());
  }
  Tensor total = gatherAndCombine(op, body, x, groups);
  if (!dim)
    return total;
  Dims sizes(x.shape()), offsets(op.importer.shardings.getDeviceCount());
  sizes[*dim] /= std::ssize(groups[0]);
  for (const Dims &group : groups)
    for (int64_t member : llvm::seq(std::ssize(group)))
      offsets[group[member]] = member * sizes[*dim];
  SmallVector<Value> starts(x.rank(), b.integer(b.getI64Type(), 0));
  starts[*dim] = lookUpDevice(b, offsets);
  return total.map([&](Value part) { return DynamicSliceOp::create(b, part, starts, sizes); });
}

Tensors importAllReduce(SourceOp &op) {
  Rows groups = readGroups(op, Mode::kCrossReplicaAndPartition);
  return llvm::map_to_vector<2>(
      op.operands, [&](Tensor x) { return reduceAcross(op, x, groups, std::nullopt); });
}

Tensors importReduceScatter(SourceOp &op) {
  Rows groups = readGroups(op, Mode::kCrossReplicaAndPartition);
  if (!op.require(areUniform(groups), "the groups differ in size"))
    return {};
  int64_t dim = readDims(op, toMatrix(groups, op.b), "scatter_dimension", "").first;
  return {reduceAcross(op, op[0], groups, dim)};
}

Tensors importCrossReplicaSum(SourceOp &op) {
  Attribute groups = readUniformGroups(op, Mode::kCrossReplica);
  if (!op.ok())
    return {};
  Tensor wide =
      op[0].map([&](Value x) { return op.b.convert(x, widenForCombining(op.b, elementOf(x))); });
  return {convert(op.b, exchange<AllReduceOp>(op.b, wide, groups, BinaryKind::Add)[0],
                  op[0].element())};
}

Tensors importAllGather(SourceOp &op) {
  Attribute groups = readUniformGroups(op, Mode::kCrossReplicaAndPartition);
  int64_t dim = readDims(op, groups, "", "all_gather_dim").second;
  return op.ok() ? exchange<AllGatherOp>(op.b, op.operands, groups, dim) : Tensors();
}

Tensors importAllToAll(SourceOp &op) {
  Attribute groups = readUniformGroups(op, Mode::kCrossPartition);
  auto [split, join] = readDims(op, groups, "split_dimension", "concat_dimension");
  int64_t count = op.integer("split_count", 1);
  if (!op.ok() || !op.require(count == groupSizeOf(groups), "split_count is ", count,
                              ", but a group has ", groupSizeOf(groups), " members"))
    return {};
  return exchange<AllToAllOp>(op.b, op.operands, groups, split, join);
}

Tensor permute(GraphBuilder &b, Tensor x, const Rows &pairs) {
  return pairs.empty() ? zeros(b, x.type())
                       : exchange<CollectivePermuteOp>(b, x, toMatrix(pairs, b))[0];
}

Tensors importPermute(SourceOp &op) {
  Mode mode = readMode(op, Mode::kCrossPartition);
  Rows pairs = readRows(op, "source_target_pairs");
  Dims sources, targets;
  for (const Dims &pair : pairs) {
    op.require(pair.size() == 2, "each row of source_target_pairs must be a source and a target");
    sources.push_back(pair.front());
    targets.push_back(pair.back());
  }
  requireDistinct(op, mode, sources);
  requireDistinct(op, mode, targets);
  return op.ok() ? Tensors{permute(op.b, op[0], toDevices(op.importer.shardings, mode, pairs))}
                 : Tensors();
}

/// In each round, the members that have the tensor pass it on to as many others.
Tensors importCollectiveBroadcast(SourceOp &op) {
  GraphBuilder &b = op.b;
  const Shardings &grid = op.importer.shardings;
  Mode mode = readMode(op, Mode::kCrossPartition);
  Rows groups = readRows(op, "replica_groups");
  if (groups.empty())
    groups.push_back(llvm::to_vector(llvm::seq(countIds(grid, mode))));
  requireDistinct(op, mode, flatten(groups));
  if (!op.require(!op.flag("has_dynamic_root"), "a dynamic root is not supported") || !op.ok())
    return {};
  groups = toDevices(grid, mode, groups);
  Dims places(grid.getDeviceCount(), INT64_MAX);
  for (const Dims &group : groups)
    for (int64_t place : llvm::seq(std::ssize(group)))
      places[group[place]] = place;
  Expr place = lookUpDevice(b, places);
  Tensor x = select(b, equal(place, 0), op[0], zeros(b, op[0].type()));
  for (int64_t reached = 1;; reached *= 2) {
    Rows pairs;
    for (const Dims &group : groups)
      for (int64_t i = 0; i < std::min(reached, std::ssize(group) - reached); ++i)
        pairs.push_back({group[i], group[i + reached]});
    if (pairs.empty())
      return {x};
    Tensor received = permute(b, x, pairs);
    x = select(b, place < reached, x, received);
  }
}

Tensors importId(bool ofPartition, SourceOp &op) {
  GraphBuilder &b = op.b;
  const Shardings &grid = op.importer.shardings;
  Type type = b.getIntegerType(32, /*isSigned=*/false);
  if ((ofPartition ? grid.partitions : grid.replicas) == 1)
    return {b.integer(type, 0)};
  Expr device = Expr(b, DeviceIndexOp::create(b, scalarType(b.getI32Type()))).to(type);
  return {Value(ofPartition ? device % grid.partitions : device / grid.partitions)};
}

} // namespace

void addCollectiveRules(Rules &rules) {
  rules["stablehlo.all_gather"] = {importAllGather, kAnyCount, kAnyCount};
  rules["stablehlo.all_reduce"] = {importAllReduce, kAnyCount, kAnyCount, 1};
  rules["stablehlo.all_to_all"] = {importAllToAll, kAnyCount, kAnyCount};
  rules["stablehlo.collective_broadcast"] = {importCollectiveBroadcast, 1};
  rules["stablehlo.collective_permute"] = {importPermute, 1};
  rules["stablehlo.cross-replica-sum"] = {importCrossReplicaSum, 1};
  rules["stablehlo.partition_id"] = {std::bind_front(importId, true), 0};
  rules["stablehlo.reduce_scatter"] = {importReduceScatter, 1, 1, 1};
  rules["stablehlo.replica_id"] = {std::bind_front(importId, false), 0};
}

} // namespace mlir::plait::importer
