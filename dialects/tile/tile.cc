#include "dialects/tile/tile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialects/tile/dialect.cc.inc"
#include "dialects/tile/enums.cc.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/tile/attributes.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tile/ops.cc.inc"

namespace mlir::plait::tile {
namespace {

LogicalResult require(Operation *op, bool holds, const Twine &rule) {
  return holds ? success() : op->emitOpError(rule);
}

int64_t widthOf(Value x) {
  auto vector = dyn_cast<VectorType>(x.getType());
  return vector ? vector.getNumElements() : 1;
}

unsigned bitsOf(Value x) { return getElementTypeOrSelf(x).getIntOrFloatBitWidth(); }

ArrayRef<int64_t> shapeOf(Value x) { return cast<ShapedType>(x.getType()).getShape(); }

bool arePositive(ArrayRef<int64_t> numbers, size_t count) {
  return numbers.size() == count && llvm::all_of(numbers, [](int64_t x) { return x > 0; });
}

/// A place is a tile.tensor, perhaps rearranged by ops of one operand.
LogicalResult verifyPlace(Operation *op, Value place) {
  Operation *source = place.getDefiningOp();
  while (source && !isa<TensorOp>(source) && source->getNumOperands() == 1)
    source = source->getOperand(0).getDefiningOp();
  return require(op, isa_and_nonnull<TensorOp>(source),
                 "can write only to a view of a tile.tensor");
}

LogicalResult verifyAccess(Operation *op, Value buffer, Value position, Value value) {
  if (getElementTypeOrSelf(value) != getElementTypeOrSelf(buffer))
    return op->emitOpError("cannot move ") << value.getType() << " in " << buffer.getType();
  return require(op,
                 widthOf(position) == 1 ? position.getType().isInteger(64)
                                        : widthOf(position) == widthOf(value),
                 "needs an i64 position, or a position for each lane");
}

template <typename Op>
LogicalResult verifyRange(Op op) {
  return require(op, op.getLeastAttr().getInt() <= op.getGreatestAttr().getInt(),
                 "has an empty range");
}

} // namespace

void TileDialect::initialize() {
  addAttributes<TilingAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialects/tile/ops.cc.inc"
      >();
}

LogicalResult TilingAttr::verify(function_ref<InFlightDiagnostic()> emitError, Strategy strategy,
                                 int64_t rows, int64_t columns, int64_t depth, int64_t rowBlocks,
                                 int64_t columnBlocks, Packing packLhs, Packing packRhs) {
  if (std::min({rows, columns, depth, rowBlocks, columnBlocks}) < 1)
    return emitError() << "the sizes of a tiling must be positive";
  if (strategy != Strategy::Packed && (packLhs != Packing::None || packRhs != Packing::None))
    return emitError() << "only the packed strategy packs";
  return success();
}

// tile.kernel @name(%a: memref<8xf32>, ...) attributes {...} { ... }
ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &result) {
  StringAttr name;
  SmallVector<OpAsmParser::Argument> arguments;
  if (parser.parseSymbolName(name, getSymNameAttrName(result.name), result.attributes) ||
      parser.parseArgumentList(arguments, OpAsmParser::Delimiter::Paren, /*allowType=*/true) ||
      parser.parseOptionalAttrDictWithKeyword(result.attributes) ||
      parser.parseRegion(*result.addRegion(), arguments))
    return failure();
  if (result.regions[0]->empty())
    result.regions[0]->emplaceBlock();
  return success();
}

void KernelOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  llvm::interleaveComma(getBody()->getArguments(), printer,
                        [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ')';
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(), getSymNameAttrName().getValue());
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult KernelOp::verify() {
  auto isBuffer = [](Type type) {
    auto buffer = dyn_cast<MemRefType>(type);
    return buffer && buffer.hasStaticShape() && buffer.getRank() == 1;
  };
  if (!llvm::all_of(getBody()->getArgumentTypes(), isBuffer))
    return emitOpError("takes only one-dimensional buffers");
  return require(
      *this,
      llvm::all_of(getReadOnly(), [&](uint64_t i) { return i < getBody()->getNumArguments(); }),
      "lists a buffer as read_only that it does not take");
}

// tile.parallel %i to %count { ... }
ParseResult ParallelOp::parse(OpAsmParser &parser, OperationState &result) {
  OpAsmParser::Argument counter;
  OpAsmParser::UnresolvedOperand count;
  counter.type = parser.getBuilder().getI64Type();
  return failure(parser.parseArgument(counter) || parser.parseKeyword("to") ||
                 parser.parseOperand(count) ||
                 parser.resolveOperand(count, counter.type, result.operands) ||
                 parser.parseRegion(*result.addRegion(), counter));
}

void ParallelOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getBody()->getArgument(0) << " to " << getCount() << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult ParallelOp::verify() {
  if (!llvm::equal(getBody()->getArgumentTypes(), TypeRange(getCount().getType())))
    return emitOpError("needs a body that takes one i64");
  return require(*this,
                 (*this)->getParentOfType<KernelOp>() && !(*this)->getParentOfType<ParallelOp>(),
                 "must be in a tile.kernel, and not in another tile.parallel");
}

// tile.index 3 + 16 * %i + -1 * %j : i64, i32 -> i64
ParseResult IndexOp::parse(OpAsmParser &parser, OperationState &result) {
  int64_t offset = 0;
  SmallVector<int64_t> factors;
  SmallVector<OpAsmParser::UnresolvedOperand> terms;
  SmallVector<Type> types;
  if (parser.parseInteger(offset))
    return failure();
  while (succeeded(parser.parseOptionalPlus()))
    if (parser.parseInteger(factors.emplace_back()) || parser.parseStar() ||
        parser.parseOperand(terms.emplace_back()))
      return failure();
  result.addAttribute(getOffsetAttrName(result.name),
                      parser.getBuilder().getI64IntegerAttr(offset));
  result.addAttribute(getFactorsAttrName(result.name),
                      parser.getBuilder().getDenseI64ArrayAttr(factors));
  return failure(parser.parseColonTypeList(types) || parser.parseArrowTypeList(result.types) ||
                 parser.resolveOperands(terms, types, parser.getNameLoc(), result.operands));
}

void IndexOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getOffsetAttr().getInt();
  for (auto [factor, term] : llvm::zip_equal(getFactors(), getTerms()))
    printer << " + " << factor << " * " << term;
  printer << " : " << getTerms().getTypes() << " -> " << getType();
}

LogicalResult IndexOp::verify() {
  if (getTerms().empty() || getFactors().size() != getTerms().size())
    return emitOpError("needs at least one term, and a factor for each");
  int64_t widest = 1;
  for (Value term : getTerms())
    widest = std::max(widest, widthOf(term));
  auto fits = [&](Value term) { return widthOf(term) == 1 || widthOf(term) == widest; };
  return require(*this, llvm::all_of(getTerms(), fits) && widthOf(*this) == widest,
                 "needs as many lanes as its terms have");
}

LogicalResult AssumeOp::verify() { return verifyRange(*this); }
LogicalResult ClampOp::verify() { return verifyRange(*this); }

LogicalResult TensorOp::verify() {
  if (getStrides().size() != shapeOf(*this).size())
    return emitOpError("needs a stride for each dimension");
  return require(*this, bitsOf(getBuffer()) == bitsOf(*this),
                 "needs elements as wide as the buffer's");
}

LogicalResult ComputeOp::verify() {
  Operation *root = getValues().empty() ? nullptr : getValues()[0].getDefiningOp();
  if (!root || isa<TensorOp>(root) || !llvm::equal(getValues(), root->getResults()) ||
      !llvm::equal(getValues().getTypes(), getPlaces().getTypes()))
    return emitOpError("needs all the results of one op, and a place of the same type for each");
  if (getCount() == 0 ||
      getCount() > static_cast<uint64_t>(ShapedType::getNumElements(shapeOf(getValues()[0]))))
    return emitOpError("needs a count from 1 to the number of elements");
  return success(
      llvm::all_of(getPlaces(), [&](Value place) { return succeeded(verifyPlace(*this, place)); }));
}

LogicalResult MapOp::verify() { return verifyPlace(*this, getPlace()); }

LogicalResult GemmOp::verify() {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  if (lhs[0] != rhs[0] || lhs[2] != rhs[2] ||
      shapeOf(getSums()) != ArrayRef<int64_t>({lhs[0], lhs[1], rhs[1]}))
    return emitOpError("needs operands of B x M x K and B x N x K, and sums of B x M x N");
  if (!arePositive(getSteps(), 3) || !arePositive(getExtents(), 3))
    return emitOpError("needs three positive steps, and three positive extents");
  if ((getTiling().getStrategy() == Strategy::Packed) != getMicrokernel().has_value())
    return emitOpError("names a microkernel if, and only if, it is packed");
  return verifyPlace(*this, getSums());
}

LogicalResult PackOp::verify() {
  if (!arePositive(getSteps(), 2) || getWidthAttr().getInt() < 1 ||
      getSteps()[0] % getWidthAttr().getInt() != 0)
    return emitOpError("needs two positive steps, and a width that divides the first");
  auto group = static_cast<int64_t>(getGroup());
  return require(*this,
                 llvm::is_contained({1, 2, 4}, group) && getSteps()[1] % group == 0 &&
                     shapeOf(getSource())[2] % group == 0,
                 "needs a group of 1, 2 or 4 that divides the depth and its step");
}

LogicalResult MicrokernelOp::verify() {
  if (!arePositive({getRowsAttr().getInt(), getColumnsAttr().getInt(), getDepthUnitAttr().getInt()},
                   3))
    return emitOpError("needs positive rows, columns and depth unit");
  Type element = getElementTypeOrSelf(getSums());
  return require(
      *this, getElementTypeOrSelf(getLhs()) == element && getElementTypeOrSelf(getRhs()) == element,
      "needs buffers of one element type");
}

LogicalResult LoadOp::verify() { return verifyAccess(*this, getBuffer(), getPosition(), *this); }

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getBuffer(), getPosition(), getValue());
}

} // namespace mlir::plait::tile
