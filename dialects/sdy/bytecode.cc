// The wire format of sdy's attributes, which portable artifacts hold beside VHLO.
#include "dialects/sdy/dialect.h"

#include "dialects/sharding/sharding.h"
#include "dialects/stablehlo/bytecode.h"

#include "mlir/IR/Builders.h"

namespace mlir::plait::sdy {
namespace {

constexpr std::pair<StringRef, StringRef> kAttributes[] = {
    {"all_gather", "gathering_axes out_sharding"},
    {"all_reduce", "out_sharding reduction_axes"},
    {"all_slice", "out_sharding slicing_axes"},
    {"all_to_all", "out_sharding params"},
    {"collective_permute", "out_sharding"},
    {"constant", "value"},
    {"data_flow_edge", "sharding?"},
    {"manual_computation", "in_shardings manual_axes out_shardings"},
    {"mesh", "mesh sym_name"},
    {"named_computation", "in_shardings? name out_shardings?"},
    {"propagation_barrier", "allowed_direction"},
    {"reduce_scatter", "out_sharding reduce_scatter_axes"},
    {"replicated_to_unreduced", "axes out_sharding"},
    {"reshard", "sharding"},
    {"sharded_to_unreduced", "axes out_sharding"},
    {"sharding_constraint", "sharding"},
    {"sharding_group", "group_id"},
};

StringRef listAttributes(StringRef op) {
  return llvm::find_if(kAttributes, [&](auto entry) { return entry.first == op; })->second;
}

/// What an attribute is made of on the wire. The kinds are `a` for an attribute, `?` for an
/// optional one, `A` for a list of them, `i` for an integer, `I` for a list of them, `p` for an
/// optional one, `s` for a string, `c` for a combiner and `b` for a boolean. A field that has a
/// name goes into a dictionary. If none has, the attribute stands for its first field.
struct Layout {
  StringRef kinds, names = {};
};

constexpr uint64_t kMeshCode = 2;
/// By code.
constexpr Layout kLayouts[] = {
    {"A"},                           // Manual axes.
    {"si", "name size"},             // An axis of a mesh.
    {"AI", "axes device_ids"},       // A mesh.
    {"ii", "pre_size size"},         // A sub-axis.
    {"s?", "name sub_axis_info"},    // An axis of a sharding.
    {"Abp", "axes closed priority"}, // A dimension's sharding.
    {"aAA", "mesh dims replicated"}, // A tensor's sharding.
    {"A"},                           // One for each value.
    {"I"},                           // Three for an op's sharding rule.
    {"A"},
    {"IAAIIIIb"},
    {"A"}, // Four for the axes of collectives.
    {"A"},
    {"Aii"},
    {"A"},
    {"aAAA", "mesh dims replicated unreduced"}, // A tensor's sharding.
    {"A"},                                      // One for each value.
    {"aAAAc", "mesh dims replicated unreduced combiner"},
};

/// By their numbers on the wire.
constexpr sharding::Combiner kCombiners[] = {sharding::Combiner::Sum, sharding::Combiner::Max,
                                             sharding::Combiner::Min};

/// Null may be a field that is absent.
FailureOr<Attribute> readField(DialectBytecodeReader &reader, char kind) {
  Builder b(reader.getContext());
  Attribute attribute;
  SmallVector<Attribute> attributes;
  SmallVector<int64_t> numbers;
  int64_t number = 0;
  uint64_t natural = 0;
  StringRef text;
  bool flag = false, isRead = false;
  switch (kind) {
  case 'a':
    isRead = succeeded(reader.readAttribute(attribute));
    break;
  case '?':
    isRead = succeeded(reader.readOptionalAttribute(attribute));
    break;
  case 'A':
    isRead = succeeded(stablehlo::readList(reader, attributes));
    attribute = b.getArrayAttr(attributes);
    break;
  case 'i':
    isRead = succeeded(reader.readSignedVarInt(number));
    attribute = b.getI64IntegerAttr(number);
    break;
  case 'c':
    isRead = succeeded(reader.readSignedVarInt(number)) && number >= 0 &&
             number < std::ssize(kCombiners);
    attribute = b.getI64IntegerAttr(isRead ? static_cast<int64_t>(kCombiners[number]) : 0);
    break;
  case 'I':
    isRead = succeeded(stablehlo::readList(reader, numbers));
    attribute = b.getDenseI64ArrayAttr(numbers);
    break;
  case 'p':
    isRead = succeeded(reader.readVarIntWithFlag(natural, flag));
    attribute = flag ? b.getI64IntegerAttr(static_cast<int64_t>(natural)) : nullptr;
    break;
  case 's':
    isRead = succeeded(reader.readString(text));
    attribute = b.getStringAttr(text);
    break;
  default:
    isRead = succeeded(reader.readBool(flag));
    attribute = b.getBoolAttr(flag);
  }
  if (!isRead)
    return failure();
  return attribute;
}

Attribute buildMesh(DialectBytecodeReader &reader, const NamedAttrList &fields) {
  SmallVector<StringAttr> names;
  SmallVector<int64_t> sizes;
  for (Attribute entry : cast<ArrayAttr>(fields.get("axes"))) {
    NamedAttrList axis(dyn_cast<DictionaryAttr>(entry));
    auto name = dyn_cast_or_null<StringAttr>(axis.get("name"));
    auto size = dyn_cast_or_null<IntegerAttr>(axis.get("size"));
    if (!name || !size) {
      reader.emitError("an axis of a mesh must have a name and a size");
      return {};
    }
    names.push_back(name);
    sizes.push_back(static_cast<int64_t>(size.getValue().getLimitedValue()));
  }
  return sharding::MeshAttr::getChecked(
      [&] { return reader.emitError(); }, reader.getContext(), ArrayRef(names), ArrayRef(sizes),
      cast<DenseI64ArrayAttr>(fields.get("device_ids")).asArrayRef());
}

struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    Builder b(getContext());
    uint64_t code = 0;
    if (failed(reader.readVarInt(code)))
      return {};
    if (code >= std::size(kLayouts)) {
      reader.emitError() << "sdy attribute number " << code << " is not supported";
      return {};
    }
    SmallVector<Attribute> values;
    for (char kind : kLayouts[code].kinds) {
      FailureOr<Attribute> value = readField(reader, kind);
      if (failed(value))
        return {};
      values.push_back(*value);
    }
    if (kLayouts[code].names.empty())
      return values[0];
    SmallVector<StringRef> names;
    kLayouts[code].names.split(names, ' ');
    NamedAttrList fields;
    for (auto [name, value] : llvm::zip_equal(names, values))
      if (value)
        fields.set(name, value);
    if (fields.get("pre_size"))
      return b.getArrayAttr(values);
    if (fields.erase("closed") == b.getBoolAttr(false))
      fields.set("open", b.getUnitAttr());
    return code == kMeshCode ? buildMesh(reader, fields) : fields.getDictionary(getContext());
  }
};

} // namespace

void addBytecodeReader(Dialect &dialect) {
  dialect.addInterface<Bytecode>();
  for (auto [op, attributes] : kAttributes)
    stablehlo::readPropertiesAsAttributes<listAttributes>(
        {("sdy." + op).str(), dialect.getContext()});
}

} // namespace mlir::plait::sdy
