// The custom call plait.callback, which calls a function of the program that hosts Plait.
#include "dialects/sharding/axes.h"
#include "passes/import/importer.h"

namespace mlir::plait::importer {
namespace {

/// A device for which `isCaller` is false calls nothing, and gets zeros.
SmallVector<Value> call(GraphBuilder &b, int64_t key, Value isCaller, ValueRange inputs,
                        TypeRange results) {
  SmallVector<Value> operands{isCaller};
  llvm::append_range(operands, inputs);
  return RoutineOp::create(b, results, "callback", operands,
                           ArrayRef<double>(static_cast<double>(key)), 0)
      .getResults();
}

/// Gives all devices the bits of `x`, which are zero on all but one.
Value spread(GraphBuilder &b, Value x, sharding::MeshAttr mesh) {
  unsigned width = elementOf(x).getIntOrFloatBitWidth();
  Type bits = b.getIntegerType(width);
  Value wide = b.convert(b.bitcast(x, bits), b.getIntegerType(std::max(width, 8U)));
  auto all = sharding::GroupsAttr::get(b.getContext(), mesh, sharding::allAxes(mesh));
  wide = AllReduceOp::create(b, ValueRange(wide), all, BinaryKind::Or).getResult(0);
  return b.bitcast(b.convert(wide, bits), elementOf(x));
}

/// The first device of each replica calls, with whole tensors.
SmallVector<Value> callOnce(Importer &importer, int64_t key, ValueRange inputs, TypeRange results) {
  GraphBuilder &b = importer.builder;
  sharding::MeshAttr mesh = importer.shardings.getMainMesh();
  auto whole = [&](TypeRange types) {
    return b.getArrayAttr(llvm::map_to_vector(types, [&](Type type) -> Attribute {
      return sharding::SpecAttr::getWhole(mesh, cast<ShapedType>(type).getRank());
    }));
  };
  auto manual = ManualOp::create(b, results, inputs, whole(inputs), whole(results),
                                 b.getArrayAttr(llvm::to_vector_of<Attribute>(mesh.getNames())));
  importer.buildRegion(manual.getBody(), leavesOf(inputs), [&](const Tensors &arguments) {
    Value device = DeviceIndexOp::create(b, scalarType(b.getI32Type()));
    Value partition =
        b.binary(BinaryKind::Rem, device, b.integerLike(device, importer.shardings.partitions));
    Value isFirst = b.compare(Comparison::Eq, partition, b.integerLike(device, 0));
    Tensors spreadResults;
    for (Value result : call(b, key, isFirst, partsOf(arguments), results))
      spreadResults.push_back(spread(b, result, mesh));
    return spreadResults;
  });
  return manual.getResults();
}

/// Its backend_config is "KEY,once" or "KEY,each".
Tensors importCallback(SourceOp &op) {
  if (!op.requireStaticResults())
    return {};
  GraphBuilder &b = op.b;
  auto [number, mode] = op.string("backend_config").split(',');
  int64_t key = 0;
  op.require(isInFunction(b.getBlock()), "cannot stand in a scalar body");
  if (!op.require(!number.getAsInteger(10, key) && key >> 53 == 0 &&
                      (mode == "once" || mode == "each"),
                  "backend_config must be a key below 2^53, a comma, and 'once' or 'each'"))
    return {};
  auto inputs = llvm::map_to_vector(op.operands, [&](Tensor x) { return interleave(b, x); });
  auto types = llvm::map_to_vector(op.results, [](RankedTensorType type) -> Type {
    Type part = partOf(type.getElementType());
    return part == type.getElementType() ? type : type.clone(concat(type.getShape(), 2), part);
  });
  SmallVector<Value> values = mode == "once" && op.importer.shardings.partitions > 1
                                  ? callOnce(op.importer, key, inputs, types)
                                  : call(b, key, b.integer(b.getI1Type(), 1), inputs, types);
  Tensors results;
  for (auto [value, type] : llvm::zip_equal(values, op.results))
    results.push_back(value.getType() == type ? value : deinterleave(b, value));
  return results;
}

} // namespace

void addCallbackRules(Rules &rules) {
  rules["@plait.callback"] = {importCallback, kAnyCount, kAnyCount, 0, true};
}

} // namespace mlir::plait::importer
