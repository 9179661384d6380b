#include "compiler/lazy/emit.h"

#include "compiler/lazy/emission.h"
#include "dialects/autodiff/ops.h"

#include "mlir/AsmParser/AsmParser.h"

namespace plait::lazy {
namespace {

namespace autodiff = ir::autodiff;
using ir::Comparison;
using ir::GraphBuilder;
using mlir::Value;
using mlir::ValueRange;
using Values = llvm::SmallVector<Value>;

ir::Dims storedShape(const ArrayType &type) {
  return isComplex(type.dtype) ? ir::concat(type.shape, 2) : llvm::to_vector(type.shape);
}

class Emitter {
public:
  Emitter(mlir::MLIRContext &context, const ProgramSource &source)
      : source(source), b(mlir::UnknownLoc::get(&context), &context),
        mesh(source.mesh ? emitMesh(*source.mesh, context) : nullptr) {}

  mlir::ModuleOp emitModule();

private:
  mlir::RankedTensorType typeOf(const ArrayType &type);
  ir::sharding::SpecAttr specOf(const Sharding &sharding, mlir::Value tensor);

  /// Emits `graph` at the insertion point, and returns its outputs.
  Values emitGraph(const Graph &graph, ValueRange inputs);
  /// Takes what `graph` captures off the front of `captures`.
  Values emitRegion(mlir::Region &region, const Graph &graph, ValueRange &captures);
  Values emitMany(const Instruction &instruction, ValueRange x);
  Values emitGradient(const Graph &graph, ValueRange x);
  Value emitOne(const Instruction &instruction, ValueRange x);
  Value emitConstant(mlir::RankedTensorType type, uint64_t bits);
  Value emitArray(const Array &array);
  Value emitCheck(Value indices, int64_t least, int64_t greatest);

  const ProgramSource &source;
  GraphBuilder b;
  ir::sharding::MeshAttr mesh;
  llvm::SmallDenseMap<int, mlir::Type> elements;
};

mlir::RankedTensorType Emitter::typeOf(const ArrayType &type) {
  mlir::Type &element = elements[static_cast<int>(type.dtype)];
  if (!element)
    element = emitType({type.dtype}, *b.getContext()).getElementType();
  return mlir::RankedTensorType::get(storedShape(type), element);
}

ir::sharding::SpecAttr Emitter::specOf(const Sharding &sharding, Value tensor) {
  llvm::SmallVector<ir::sharding::DimSharding> dims;
  for (const auto &axes : sharding.dimensions()) {
    dims.emplace_back();
    for (Sharding::Axis axis : axes)
      dims.back().axes.push_back({axis.index, axis.preSize, axis.size});
  }
  dims.resize(ir::rankOf(tensor));
  return ir::sharding::SpecAttr::get(b.getContext(), mesh, dims, {}, {});
}

Value Emitter::emitConstant(mlir::RankedTensorType type, uint64_t bits) {
  llvm::APInt value = llvm::APInt(64, bits).zextOrTrunc(type.getElementTypeBitWidth());
  if (auto real = dyn_cast<mlir::FloatType>(type.getElementType()))
    return b.splat(b.getFloatAttr(real, llvm::APFloat(real.getFloatSemantics(), value)));
  return b.splat(b.getIntegerAttr(type.getElementType(), value));
}

Value Emitter::emitArray(const Array &array) {
  mlir::RankedTensorType type = typeOf(array.type());
  std::span<const char> bytes = array.values<char>();
  if (array.type().dtype == DType::Bool)
    return ir::ConstantOp::create(
        b, mlir::DenseElementsAttr::get(type, llvm::to_vector_of<bool>(bytes)));
  return ir::ConstantOp::create(
      b, mlir::DenseElementsAttr::getFromRawBuffer(type, {bytes.data(), bytes.size()}));
}

// One reduction picks an index that is out of range, or else 0, which is always in range.
Value Emitter::emitCheck(Value indices, int64_t least, int64_t greatest) {
  if (!source.runsChecks)
    return indices;
  mlir::Type bits = b.getIntegerType(64, /*isSigned=*/false);
  bool isUnsigned = ir::elementOf(indices).isUnsignedInteger();
  Value wide = b.convert(indices, isUnsigned ? bits : b.getI64Type());
  Value isStray =
      b.binary(ir::BinaryKind::Or,
               b.compare(Comparison::Lt, wide, b.integerLike(wide, isUnsigned ? 0 : least)),
               b.compare(Comparison::Gt, wide, b.integerLike(wide, greatest)));
  Value stray = b.convert(b.select(isStray, wide, b.integerLike(wide, 0)), bits);
  if (int64_t rank = std::ssize(ir::shapeOf(stray)); rank > 0)
    stray = b.reduce(ir::BinaryKind::Max, stray, llvm::to_vector(llvm::seq(rank)));
  ir::RoutineOp::create(b, mlir::TypeRange(), "check.index", b.convert(stray, ir::elementOf(wide)),
                        {static_cast<double>(least), static_cast<double>(greatest)}, 0);
  return indices;
}

Value Emitter::emitOne(const Instruction &instruction, ValueRange x) {
  mlir::RankedTensorType type = typeOf(instruction.type);
  const std::vector<Shape> &a = instruction.attributes;
  switch (instruction.op) {
    // clang-format off
  case Op::Scalar: case Op::Constant: return emitConstant(type, instruction.bits);
  case Op::Primitive: return instruction.primitive->emit({b, instruction, x, type});
  case Op::Shard: return ir::ShardOp::create(b, x[0], specOf(*instruction.sharding, x[0]));
  case Op::Check: return emitCheck(x[0], a[0][0], a[0][1]);
  case Op::Variable: return x[0];
  case Op::Stop: return autodiff::StopOp::create(b, x[0]);
  case Op::Known: return autodiff::KnownOp::create(b, x[0], x[1]);
    // clang-format on
  default:
    llvm_unreachable("data and parameters are inputs, and the other ops have many results");
  }
}

Values Emitter::emitRegion(mlir::Region &region, const Graph &graph, ValueRange &captures) {
  mlir::OpBuilder::InsertionGuard guard(b);
  mlir::Block *block = b.createBlock(&region);
  Values inputs;
  for (const ArrayType &type : llvm::ArrayRef(graph.inputs).take_front(graph.parameterCount))
    inputs.push_back(block->addArgument(typeOf(type), b.getLoc()));
  size_t count = graph.inputs.size() - graph.parameterCount;
  llvm::append_range(inputs, captures.take_front(count));
  captures = captures.drop_front(count);
  return ir::YieldOp::create(b, emitGraph(graph, inputs)).getValues();
}

Values Emitter::emitGradient(const Graph &graph, ValueRange x) {
  Values inputs(x);
  auto variables = llvm::MutableArrayRef(inputs).take_front(graph.parameterCount);
  for (Value &variable : variables)
    variable = autodiff::VariableOp::create(b, variable);
  Values results = emitGraph(graph, inputs);
  auto op =
      autodiff::GradientOp::create(b, ValueRange(variables).getTypes(), results[0], variables);
  llvm::append_range(results, op.getResults());
  return results;
}

Values Emitter::emitMany(const Instruction &instruction, ValueRange x) {
  if (instruction.op == Op::TuplePrimitive)
    return instruction.primitive->emit({b, instruction, x, {}}).getDefiningOp()->getResults();
  const Graph &last = *instruction.regions.back();
  if (instruction.op == Op::Call || instruction.op == Op::Gradient)
    return instruction.op == Op::Call ? emitGraph(last, x) : emitGradient(last, x);

  llvm::SmallVector<mlir::Type> types;
  for (Slot output : last.outputs)
    types.push_back(typeOf(last.typeOf(output)));
  size_t count = instruction.op == Op::Case ? 1 : types.size();
  mlir::Operation *op =
      instruction.op == Op::Case
          ? ir::CaseOp::create(b, types, x[0], instruction.regions.size()).getOperation()
          : ir::WhileOp::create(b, types, x.take_front(count)).getOperation();
  ValueRange captures = x.drop_front(count);
  for (auto [region, graph] : llvm::zip_equal(op->getRegions(), instruction.regions))
    emitRegion(region, *graph, captures);
  return op->getResults();
}

Values Emitter::emitGraph(const Graph &graph, ValueRange inputs) {
  mlir::Location outer = b.getLoc();
  std::vector<Values> results;
  auto valuesOf = [&](llvm::ArrayRef<Slot> slots) {
    return llvm::map_to_vector(slots, [&](Slot s) { return s < 0 ? inputs[~s] : results[s][0]; });
  };
  for (const Instruction &instruction : graph.instructions) {
    SourceLine line = instruction.line;
    b.setLoc(line.file ? mlir::FileLineColLoc::get(b.getContext(), line.file, line.line, 0)
                       : outer);
    if (instruction.op == Op::Result)
      results.push_back({results[instruction.operands[0]][instruction.bits]});
    else if (instruction.op > Op::Result)
      results.push_back(emitMany(instruction, valuesOf(instruction.operands)));
    else
      results.push_back({emitOne(instruction, valuesOf(instruction.operands))});
  }
  b.setLoc(outer);
  return valuesOf(graph.outputs);
}

mlir::ModuleOp Emitter::emitModule() {
  auto module = mlir::ModuleOp::create(b);
  ir::setFormatVersion(module);
  module->setAttr(ir::kDevicesAttr, b.getI64IntegerAttr(mesh ? mesh.getDeviceCount() : 1));
  b.setInsertionPointToEnd(module.getBody());
  auto types = llvm::map_to_vector(
      source.graph->inputs, [&](const ArrayType &type) -> mlir::Type { return typeOf(type); });
  auto function = mlir::func::FuncOp::create(b, "main", b.getFunctionType(types, {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [i, type] : llvm::enumerate(source.graph->inputs))
    if (isComplex(type.dtype))
      function.setArgAttr(i, ir::kComplexAttr, b.getUnitAttr());
  for (auto [i, sharding] : llvm::enumerate(source.shardings))
    if (sharding)
      function.setArgAttr(i, ir::kShardingAttr, specOf(*sharding, function.getArgument(i)));
  for (auto [i, isDead] : llvm::enumerate(source.isDead))
    if (isDead)
      function.setArgAttr(i, ir::kDonatedAttr, b.getUnitAttr());
  for (auto [argument, line] : llvm::zip(function.getArguments(), source.graph->inputLines))
    if (line.file)
      argument.setLoc(mlir::FileLineColLoc::get(b.getContext(), line.file, line.line, 0));
  for (auto [argument, name] : llvm::zip(function.getArguments(), source.argumentNames))
    if (!name.empty())
      argument.setLoc(mlir::NameLoc::get(b.getStringAttr(name), argument.getLoc()));
  Values inputs(ValueRange(function.getArguments()));
  for (const Array &array : llvm::reverse(source.constants)) {
    types.pop_back();
    inputs[types.size()] = emitArray(array);
    (void)function.eraseArgument(types.size());
  }
  Values results = emitGraph(*source.graph, inputs);
  if (!results.empty())
    b.setLoc(results.front().getLoc());
  mlir::func::ReturnOp::create(b, results);
  function.setType(b.getFunctionType(types, ValueRange(results).getTypes()));
  for (auto [i, output] : llvm::enumerate(source.graph->outputs))
    if (isComplex(source.graph->typeOf(output).dtype))
      function.setResultAttr(i, ir::kComplexAttr, b.getUnitAttr());
  return module;
}

} // namespace

mlir::RankedTensorType emitType(const ArrayType &type, mlir::MLIRContext &context) {
  return mlir::RankedTensorType::get(storedShape(type),
                                     mlir::parseType(toString(partType(type.dtype)), &context));
}

ir::sharding::MeshAttr emitMesh(const Mesh &mesh, mlir::MLIRContext &context) {
  auto names = llvm::map_to_vector(mesh.axisNames(), [&](const std::string &name) {
    return mlir::StringAttr::get(&context, name);
  });
  return ir::sharding::MeshAttr::get(&context, names, mesh.shape(), {});
}

mlir::OwningOpRef<mlir::ModuleOp> emitModule(const ProgramSource &source,
                                             mlir::MLIRContext &context) {
  context.loadDialect<ir::PlaitDialect, autodiff::AutodiffDialect>();
  return Emitter(context, source).emitModule();
}

} // namespace plait::lazy
