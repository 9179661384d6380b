#include "dialects/sdy/dialect.h"

#include "dialects/sharding/sharding.h"
#include "dialects/stablehlo/syntax.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::plait::sdy {
namespace {

using Delimiter = AsmParser::Delimiter;
using Operands = SmallVector<OpAsmParser::UnresolvedOperand>;
using AttributeParser = ParseResult (*)(AsmParser &, Attribute &);

template <Delimiter kDelimiter, AttributeParser kParseEntry>
ParseResult parseList(AsmParser &parser, Attribute &list) {
  SmallVector<Attribute> entries;
  if (parser.parseCommaSeparatedList(kDelimiter,
                                     [&] { return kParseEntry(parser, entries.emplace_back()); }))
    return failure();
  list = parser.getBuilder().getArrayAttr(entries);
  return success();
}

ParseResult parseField(AsmParser &parser, NamedAttrList &fields, StringRef name,
                       AttributeParser parse) {
  Attribute value;
  if (parse(parser, value))
    return failure();
  fields.set(name, value);
  return success();
}

/// Parses `name=value` if `name` comes next.
ParseResult parseOptionalField(AsmParser &parser, NamedAttrList &fields, StringRef name,
                               AttributeParser parse) {
  return failure(succeeded(parser.parseOptionalKeyword(name)) &&
                 (parser.parseEqual() || parseField(parser, fields, name, parse)));
}

ParseResult parseAxis(AsmParser &parser, Attribute &axis) {
  NamedAttrList fields;
  if (parseField(parser, fields, "name", stablehlo::parseValue) ||
      (succeeded(parser.parseOptionalColon()) &&
       parseField(parser, fields, "sub_axis_info", stablehlo::parseValue)))
    return failure();
  axis = fields.getDictionary(parser.getContext());
  return success();
}

constexpr AttributeParser kParseAxes = parseList<Delimiter::Braces, parseAxis>;
constexpr AttributeParser kParseNames = parseList<Delimiter::Braces, stablehlo::parseValue>;

ParseResult parseDim(AsmParser &parser, Attribute &dim) {
  Builder &builder = parser.getBuilder();
  NamedAttrList fields;
  SmallVector<Attribute> axes;
  auto parseEntry = [&]() -> ParseResult {
    if (fields.get("open"))
      return parser.emitError(parser.getCurrentLocation(), "'?' must come last in a dimension");
    if (failed(parser.parseOptionalQuestion()))
      return parseAxis(parser, axes.emplace_back());
    fields.set("open", builder.getUnitAttr());
    return success();
  };
  if (parser.parseCommaSeparatedList(Delimiter::Braces, parseEntry))
    return failure();
  fields.set("axes", builder.getArrayAttr(axes));
  SMLoc start = parser.getCurrentLocation();
  if (StringRef word; succeeded(parser.parseOptionalKeyword(&word))) {
    int64_t priority = 0;
    if (!word.consume_front("p") || word.getAsInteger(10, priority))
      return parser.emitError(start, "expected a priority such as p1");
    fields.set("priority", builder.getI64IntegerAttr(priority));
  }
  dim = fields.getDictionary(parser.getContext());
  return success();
}

ParseResult parseMesh(AsmParser &parser, Attribute &mesh) {
  if (failed(parser.parseOptionalLess()))
    return parser.parseAttribute(mesh);
  return failure(!(mesh = sharding::parseMeshBody(parser)) || parser.parseGreater());
}

ParseResult parseMeshOrSymbol(AsmParser &parser, Attribute &mesh) {
  if (succeeded(parser.parseOptionalKeyword("mesh")))
    return parseMesh(parser, mesh);
  return parser.parseAttribute(mesh);
}

ParseResult parseSharding(AsmParser &parser, Attribute &sharding) {
  NamedAttrList fields;
  fields.set("at", LocationAttr(parser.getEncodedSourceLoc(parser.getCurrentLocation())));
  // Wherever a sharding stands, it may also be spelled with its dialect, or by an alias.
  if (failed(parser.parseOptionalLess()))
    return parser.parseAttribute(sharding);
  if (parseField(parser, fields, "mesh", parseMeshOrSymbol) || parser.parseComma() ||
      parseField(parser, fields, "dims", parseList<Delimiter::Square, parseDim>))
    return failure();
  while (succeeded(parser.parseOptionalComma())) {
    bool isReplicated = succeeded(parser.parseOptionalKeyword("replicated"));
    if ((!isReplicated && parser.parseKeyword("unreduced", " or 'replicated'")) ||
        parser.parseEqual())
      return failure();
    if (!isReplicated)
      fields.set("combiner", parser.getBuilder().getI64IntegerAttr(
                                 static_cast<int64_t>(sharding::parseOptionalCombiner(parser))));
    if (parseField(parser, fields, isReplicated ? "replicated" : "unreduced", kParseAxes))
      return failure();
  }
  sharding = fields.getDictionary(parser.getContext());
  return parser.parseGreater();
}

constexpr AttributeParser kParseShardings = parseList<Delimiter::Square, parseSharding>;

/// `{"x"}`, or in an all_to_all, `{"x"}: 0->1`.
ParseResult parseMovedAxes(AsmParser &parser, Attribute &axes) {
  int64_t dim = 0;
  return failure(kParseAxes(parser, axes) ||
                 (succeeded(parser.parseOptionalColon()) &&
                  (parser.parseInteger(dim) || parser.parseArrow() || parser.parseInteger(dim))));
}

/// `@name = <["x"=2]> {attributes}`
ParseResult parseMeshOp(OpAsmParser &parser, OperationState &state) {
  StringAttr name;
  return failure(parser.parseSymbolName(name, "sym_name", state.attributes) ||
                 parser.parseEqual() || parseField(parser, state.attributes, "mesh", parseMesh) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

/// `%a <@mesh, [...]> : T`
ParseResult parseConstraint(OpAsmParser &parser, OperationState &state) {
  Operands operands(1);
  return failure(parser.parseOperand(operands[0]) ||
                 parseField(parser, state.attributes, "sharding", parseSharding) ||
                 stablehlo::parseSignature(parser, state, operands));
}

/// `%a name=value : T`
ParseResult parseMarker(OpAsmParser &parser, OperationState &state) {
  Operands operands(1);
  NamedAttrList &fields = state.attributes;
  if (parser.parseOperand(operands[0]) ||
      parseOptionalField(parser, fields, "sharding", parseSharding) ||
      parseOptionalField(parser, fields, "out_sharding", parseSharding) ||
      parseOptionalField(parser, fields, "group_id", stablehlo::parseValue) ||
      parseOptionalField(parser, fields, "allowed_direction", stablehlo::parseValue) ||
      stablehlo::parseSignature(parser, state, operands))
    return failure();
  if (state.name.stripDialect() == "sharding_group")
    state.types.clear();
  return success();
}

/// `max axes %a out_sharding=<...> : T`. The shardings imply the combiner and the axes, which are
/// dropped.
template <AttributeParser kParseOwnAxes>
ParseResult parseCollective(OpAsmParser &parser, OperationState &state) {
  Attribute axes;
  sharding::parseOptionalCombiner(parser);
  return failure(kParseOwnAxes(parser, axes) || parseMarker(parser, state));
}

/// `<"name">(%a) in_shardings=[...] out_shardings=[...] manual_axes={...} (%b: B) {...} : ...`
ParseResult parseComputation(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  SmallVector<OpAsmParser::Argument> arguments;
  NamedAttrList &fields = state.attributes;
  return failure(
      (succeeded(parser.parseOptionalLess()) &&
       (parseField(parser, fields, "name", stablehlo::parseValue) || parser.parseGreater())) ||
      parser.parseOperandList(operands, Delimiter::Paren) ||
      parseOptionalField(parser, fields, "in_shardings", kParseShardings) ||
      parseOptionalField(parser, fields, "out_shardings", kParseShardings) ||
      parseOptionalField(parser, fields, "manual_axes", kParseNames) ||
      parser.parseArgumentList(arguments, Delimiter::Paren, /*allowType=*/true) ||
      parser.parseRegion(*state.addRegion(), arguments, /*enableNameShadowing=*/true) ||
      stablehlo::parseSignature(parser, state, operands));
}

ParseResult parseOp(OpAsmParser &parser, OperationState &state) {
  auto parse = llvm::StringSwitch<ParseResult (*)(OpAsmParser &, OperationState &)>(
                   state.name.stripDialect())
                   .Case("mesh", parseMeshOp)
                   .Case("constant", stablehlo::parseConstant)
                   .Case("return", stablehlo::parseReturn)
                   .Cases({"sharding_constraint", "reshard"}, parseConstraint)
                   .Cases({"manual_computation", "named_computation"}, parseComputation)
                   .Cases({"all_reduce", "replicated_to_unreduced"}, parseCollective<kParseAxes>)
                   .Cases({"all_gather", "all_slice", "all_to_all", "reduce_scatter",
                           "sharded_to_unreduced"},
                          parseCollective<parseList<Delimiter::Square, parseMovedAxes>>)
                   .Default(parseMarker);
  return parse(parser, state);
}

struct SdyDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SdyDialect)
  static StringRef getDialectNamespace() { return "sdy"; }
  explicit SdyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, resolveTypeID()) {
    context->loadDialect<sharding::ShardingDialect>();
    allowUnknownOperations();
    addBytecodeReader(*this);
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override { return parseOp; }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    StringRef kind;
    if (parser.parseKeyword(&kind))
      return {};
    if (kind == "sharding_per_value" && parser.parseLess())
      return {};
    auto parse = llvm::StringSwitch<AttributeParser>(kind)
                     .Case("mesh", parseMesh)
                     .Case("sharding", parseSharding)
                     .Case("sharding_per_value", kParseShardings)
                     .Case("manual_axes", kParseNames)
                     .Case("axis_ref", parseAxis)
                     .Default(nullptr);
    // The others, such as an op's sharding rule, say what Plait works out for itself.
    Attribute attribute = parser.getBuilder().getUnitAttr();
    return parse && parse(parser, attribute) ? Attribute() : attribute;
  }
};

} // namespace

void registerDialect(DialectRegistry &registry) { registry.insert<SdyDialect>(); }

} // namespace mlir::plait::sdy
