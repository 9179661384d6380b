// The text form of meshes, shardings and groups.
#include "dialects/sharding/sharding.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::plait::sharding {
namespace {

using Delimiter = AsmParser::Delimiter;

ParseResult parseAxis(AsmParser &parser, MeshAttr mesh, Axes &axes) {
  SMLoc start = parser.getCurrentLocation();
  std::string name;
  if (parser.parseString(&name))
    return failure();
  std::optional<Axis> axis = mesh.findAxis(name);
  if (!axis)
    return parser.emitError(start)
           << "unknown mesh axis \"" << name << "\"; the mesh has [" << mesh.getNames() << "]";
  if (succeeded(parser.parseOptionalColon()) &&
      (parser.parseLParen() || parser.parseInteger(axis->preSize) || parser.parseRParen() ||
       parser.parseInteger(axis->size)))
    return failure();
  axes.push_back(*axis);
  return success();
}

ParseResult parseAxes(AsmParser &parser, MeshAttr mesh, Axes &axes) {
  return parser.parseCommaSeparatedList(Delimiter::Braces,
                                        [&] { return parseAxis(parser, mesh, axes); });
}

ParseResult parseDim(AsmParser &parser, MeshAttr mesh, DimSharding &dim) {
  auto parseEntry = [&]() -> ParseResult {
    if (dim.open)
      return parser.emitError(parser.getCurrentLocation(), "'?' must come last in a dimension");
    dim.open = succeeded(parser.parseOptionalQuestion());
    return dim.open ? ParseResult(success()) : parseAxis(parser, mesh, dim.axes);
  };
  if (parser.parseCommaSeparatedList(Delimiter::Braces, parseEntry))
    return failure();
  SMLoc start = parser.getCurrentLocation();
  StringRef priority;
  if (succeeded(parser.parseOptionalKeyword(&priority)) &&
      (!priority.consume_front("p") || priority.getAsInteger(10, dim.priority)))
    return parser.emitError(start, "expected a priority such as p1");
  return success();
}

void printName(raw_ostream &os, StringAttr name) {
  os << '"';
  llvm::printEscapedString(name.getValue(), os);
  os << '"';
}

} // namespace

MeshAttr parseMeshBody(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<StringAttr> names;
  SmallVector<int64_t> sizes, deviceIds;
  auto parseNamedSize = [&]() -> ParseResult {
    std::string name;
    if (parser.parseString(&name) || parser.parseEqual())
      return failure();
    names.push_back(parser.getBuilder().getStringAttr(name));
    return parser.parseInteger(sizes.emplace_back());
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parseNamedSize))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("device_ids") || parser.parseEqual() ||
       parser.parseCommaSeparatedList(
           Delimiter::Square, [&] { return parser.parseInteger(deviceIds.emplace_back()); })))
    return {};
  return parser.getChecked<MeshAttr>(start, parser.getContext(), ArrayRef(names), ArrayRef(sizes),
                                     ArrayRef(deviceIds));
}

Combiner parseOptionalCombiner(AsmParser &parser) {
  for (auto [number, name] : llvm::enumerate(kCombinerNames))
    if (succeeded(parser.parseOptionalKeyword(name)))
      return static_cast<Combiner>(number);
  return Combiner::Sum;
}

/// Parses `[{"x"}, {}], replicated={...}, unreduced={...}`. Returns null after an error.
static SpecAttr parseSpecBody(AsmParser &parser, MeshAttr mesh) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<DimSharding> dims;
  if (parser.parseCommaSeparatedList(Delimiter::Square,
                                     [&] { return parseDim(parser, mesh, dims.emplace_back()); }))
    return {};
  Axes replicated, unreduced;
  Combiner combiner = Combiner::Sum;
  while (succeeded(parser.parseOptionalComma())) {
    bool isReplicated = succeeded(parser.parseOptionalKeyword("replicated"));
    if ((!isReplicated && parser.parseKeyword("unreduced", " or 'replicated'")) ||
        parser.parseEqual())
      return {};
    if (!isReplicated)
      combiner = parseOptionalCombiner(parser);
    if (parseAxes(parser, mesh, isReplicated ? replicated : unreduced))
      return {};
  }
  return parser.getChecked<SpecAttr>(start, parser.getContext(), mesh, ArrayRef(dims),
                                     ArrayRef(replicated), ArrayRef(unreduced), combiner);
}

Attribute MeshAttr::parse(AsmParser &parser, Type) {
  MeshAttr mesh = parser.parseLess() ? MeshAttr() : parseMeshBody(parser);
  return !mesh || parser.parseGreater() ? Attribute() : mesh;
}

void MeshAttr::print(AsmPrinter &printer) const {
  printer << "<[";
  llvm::interleaveComma(llvm::zip_equal(getNames(), getSizes()), printer, [&](auto axis) {
    printName(printer.getStream(), std::get<0>(axis));
    printer << '=' << std::get<1>(axis);
  });
  printer << ']';
  if (!getDeviceIds().empty())
    printer << ", device_ids=[" << getDeviceIds() << ']';
  printer << '>';
}

std::string MeshAttr::describe(ArrayRef<Axis> axes) const {
  std::string text = "{";
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(axes, os, [&](Axis axis) {
    printName(os, getNames()[axis.index]);
    if (axis != getAxis(axis.index))
      os << ":(" << axis.preSize << ')' << axis.size;
  });
  return text + "}";
}

Attribute SpecAttr::parse(AsmParser &parser, Type) {
  MeshAttr mesh;
  if (parser.parseLess() || parser.parseAttribute(mesh) || parser.parseComma())
    return {};
  SpecAttr spec = parseSpecBody(parser, mesh);
  return !spec || parser.parseGreater() ? Attribute() : spec;
}

void SpecAttr::print(AsmPrinter &printer) const {
  printer << '<' << Attribute(getMesh()) << ", " << describe() << '>';
}

std::string SpecAttr::describe() const {
  std::string text = "[";
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(getDims(), os, [&](const DimSharding &dim) {
    os << StringRef(getMesh().describe(dim.axes)).drop_back();
    if (dim.open)
      os << (dim.axes.empty() ? "?" : ", ?");
    os << '}';
    if (dim.priority != 0)
      os << 'p' << dim.priority;
  });
  os << ']';
  if (!getReplicated().empty())
    os << ", replicated=" << getMesh().describe(getReplicated());
  if (!getUnreduced().empty())
    os << ", unreduced="
       << (getCombiner() == Combiner::Sum ? "" : kCombinerNames[static_cast<int>(getCombiner())])
       << getMesh().describe(getUnreduced());
  return text;
}

Attribute GroupsAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  MeshAttr mesh;
  Axes axes;
  if (parser.parseLess() || parser.parseAttribute(mesh) || parser.parseComma() ||
      parseAxes(parser, mesh, axes) || parser.parseGreater())
    return {};
  return parser.getChecked<GroupsAttr>(start, parser.getContext(), mesh, ArrayRef(axes));
}

void GroupsAttr::print(AsmPrinter &printer) const {
  printer << '<' << Attribute(getMesh()) << ", " << getMesh().describe(getAxes()) << '>';
}

} // namespace mlir::plait::sharding
