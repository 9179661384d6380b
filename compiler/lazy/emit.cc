#include "compiler/lazy/emit.h"

#include "dialects/autodiff/ops.h"
#include "dialects/plait/builder.h"

#include "mlir/AsmParser/AsmParser.h"

namespace plait::lazy {
namespace {

namespace ir = mlir::plait;
namespace autodiff = ir::autodiff;
using ir::Comparison;
using ir::GraphBuilder;
using mlir::Value;
using mlir::ValueRange;
using Values = llvm::SmallVector<Value>;

ir::BinaryKind binaryKindOf(const Instruction &instruction) {
  return *ir::symbolizeBinaryKind(instruction.function);
}

/// Whether `x` comes before `y` in rising order, with NaN last.
Value emitPrecedes(GraphBuilder &b, Value x, Value y) {
  Value isLess = b.compare(Comparison::Lt, x, y);
  if (!isa<mlir::FloatType>(ir::elementOf(x)))
    return isLess;
  Value onlySecondIsNan = b.binary(ir::BinaryKind::And, b.compare(Comparison::Eq, x, x),
                                   b.compare(Comparison::Ne, y, y));
  return b.binary(ir::BinaryKind::Or, isLess, onlySecondIsNan);
}

class Emitter {
public:
  Emitter(mlir::MLIRContext &context, const ProgramSource &source)
      : source(source), b(mlir::UnknownLoc::get(&context), &context),
        mesh(source.mesh ? emitMesh(*source.mesh, context) : nullptr) {}

  mlir::ModuleOp emitModule();

private:
  mlir::RankedTensorType typeOf(const ArrayType &type);
  ir::sharding::SpecAttr specOf(const Sharding &sharding);

  /// Emits `graph` at the insertion point, and returns its outputs.
  Values emitGraph(const Graph &graph, ValueRange inputs);
  /// Takes what `graph` captures off the front of `captures`.
  Values emitRegion(mlir::Region &region, const Graph &graph, ValueRange &captures);
  Values emitMany(const Instruction &instruction, ValueRange x);
  Values emitGradient(const Graph &graph, ValueRange x);
  Value emitOne(const Instruction &instruction, ValueRange x);
  Value emitConstant(mlir::RankedTensorType type, uint64_t bits);
  Value emitScatter(const Instruction &instruction, ValueRange x);
  Value emitCheck(Value indices, int64_t least, int64_t greatest);
  template <typename Reduction, typename... Attributes>
  Value emitReduction(const Instruction &instruction, Value x, Attributes... attributes);

  const ProgramSource &source;
  GraphBuilder b;
  ir::sharding::MeshAttr mesh;
  llvm::SmallDenseMap<int, mlir::Type> elements;
};

mlir::RankedTensorType Emitter::typeOf(const ArrayType &type) {
  mlir::Type &element = elements[static_cast<int>(type.dtype)];
  if (!element)
    element = mlir::parseType(toString(type.dtype), b.getContext());
  return mlir::RankedTensorType::get(type.shape, element);
}

ir::sharding::SpecAttr Emitter::specOf(const Sharding &sharding) {
  llvm::SmallVector<ir::sharding::DimSharding> dims;
  for (const auto &axes : sharding.dimensions()) {
    dims.emplace_back();
    for (Sharding::Axis axis : axes)
      dims.back().axes.push_back({axis.index, axis.preSize, axis.size});
  }
  return ir::sharding::SpecAttr::get(b.getContext(), mesh, dims, {}, {});
}

Value Emitter::emitConstant(mlir::RankedTensorType type, uint64_t bits) {
  llvm::APInt value = llvm::APInt(64, bits).zextOrTrunc(type.getElementTypeBitWidth());
  if (auto real = dyn_cast<mlir::FloatType>(type.getElementType()))
    return b.splat(b.getFloatAttr(real, llvm::APFloat(real.getFloatSemantics(), value)));
  return b.splat(b.getIntegerAttr(type.getElementType(), value));
}

template <typename Reduction, typename... Attributes>
Value Emitter::emitReduction(const Instruction &instruction, Value x, Attributes... attributes) {
  Value init = b.splat(ir::getIdentity(binaryKindOf(instruction), ir::elementOf(x)));
  auto op = Reduction::create(b, ValueRange(x), ValueRange(init), attributes...);
  b.buildCombiner(op.getBody(), x, binaryKindOf(instruction));
  return op.getResult(0);
}

// The operands are the tensor, the updates, and the indices.
Value Emitter::emitScatter(const Instruction &instruction, ValueRange x) {
  auto op = ir::ScatterOp::create(b, x.take_front().getTypes(), x.take_front(), x.drop_front(2),
                                  x.slice(1, 1), llvm::ArrayRef(instruction.attributes[0]),
                                  llvm::ArrayRef(instruction.attributes[1]));
  if (*instruction.function)
    b.buildCombiner(op.getBody(), x[0], binaryKindOf(instruction));
  else
    b.buildBody(op.getBody(), x[0], [](GraphBuilder &, ValueRange old) { return Values{old[1]}; });
  return op.getResult(0);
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
  llvm::SmallVector<llvm::ArrayRef<int64_t>> a(instruction.attributes.begin(),
                                               instruction.attributes.end());
  switch (instruction.op) {
    // clang-format off
  case Op::Scalar: case Op::Constant: return emitConstant(type, instruction.bits);
  case Op::Iota: return b.iota(type.getElementType(), type.getShape(), a[0][0]);
  case Op::Unary: return b.unary(*ir::symbolizeUnaryKind(instruction.function), x[0]);
  case Op::Binary: return b.binary(binaryKindOf(instruction), x[0], x[1]);
  case Op::Compare: return b.compare(*ir::symbolizeComparison(instruction.function), x[0], x[1]);
  case Op::Select: return b.select(x[0], x[1], x[2]);
  case Op::Convert: return b.convert(x[0], type.getElementType());
  case Op::Bitcast: return b.bitcast(x[0], type.getElementType());
  case Op::Broadcast: return b.broadcast(x[0], type.getShape(), a[0]);
  case Op::Transpose: return b.transpose(x[0], a[0]);
  case Op::Reshape: return b.reshape(x[0], type.getShape());
  case Op::Slice: return b.slice(x[0], a[0], a[1], a[2]);
  case Op::Reverse: return b.reverse(x[0], a[0]);
  case Op::Pad: return b.pad(x[0], x[1], a[0], a[1], a[2]);
  case Op::Concatenate: return b.concatenate(x, a[0][0]);
  case Op::DynamicSlice: return ir::DynamicSliceOp::create(b, x[0], x.drop_front(), a[0]);
  case Op::DynamicUpdate: return ir::DynamicUpdateOp::create(b, x[0], x[1], x.drop_front(2));
  case Op::Gather: return ir::GatherOp::create(b, x[0], x.drop_front(), a[0], a[1], a[2]);
  case Op::Scatter: return emitScatter(instruction, x);
  case Op::Reduce: return b.reduce(binaryKindOf(instruction), x[0], a[0]);
  case Op::ReduceWindow:
    return emitReduction<ir::ReduceWindowOp>(instruction, x[0], a[0], a[1], a[2], a[3], a[4], a[5]);
  case Op::Scan: return emitReduction<ir::ScanOp>(instruction, x[0], uint64_t(a[0][0]), false);
  case Op::Dot: return ir::DotOp::create(b, x[0], x[1], a[0], a[1], a[2], a[3]);
  case Op::Convolution:
    return ir::ConvolutionOp::create(b, x[0], x[1], a[0], a[1], a[2], a[3], a[4]);
  case Op::Shard: return ir::ShardOp::create(b, x[0], specOf(*instruction.sharding));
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
  if (instruction.op == Op::Sort) {
    auto op = ir::SortOp::create(b, x, static_cast<uint64_t>(instruction.attributes[0][0]));
    b.buildBody(op.getBody(), x, [&](GraphBuilder &body, ValueRange scalars) {
      Value first = scalars[0], second = scalars[x.size()];
      bool isFalling = instruction.bits != 0;
      return Values{emitPrecedes(body, isFalling ? second : first, isFalling ? first : second)};
    });
    return op.getResults();
  }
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
  module->setAttr(ir::kVersionAttr, b.getI64IntegerAttr(ir::kFormatVersion));
  module->setAttr(ir::kDevicesAttr, b.getI64IntegerAttr(mesh ? mesh.getDeviceCount() : 1));
  b.setInsertionPointToEnd(module.getBody());
  auto types = llvm::map_to_vector(
      source.graph->inputs, [&](const ArrayType &type) -> mlir::Type { return typeOf(type); });
  auto function = mlir::func::FuncOp::create(b, "main", b.getFunctionType(types, {}));
  for (auto [i, sharding] : llvm::enumerate(source.shardings))
    if (sharding)
      function.setArgAttr(i, ir::kShardingAttr, specOf(*sharding));
  for (auto [i, isDead] : llvm::enumerate(source.isDead))
    if (isDead)
      function.setArgAttr(i, ir::kDonatedAttr, b.getUnitAttr());
  b.setInsertionPointToEnd(function.addEntryBlock());
  for (auto [argument, line] : llvm::zip(function.getArguments(), source.graph->inputLines))
    if (line.file)
      argument.setLoc(mlir::FileLineColLoc::get(b.getContext(), line.file, line.line, 0));
  for (auto [argument, name] : llvm::zip(function.getArguments(), source.argumentNames))
    if (!name.empty())
      argument.setLoc(mlir::NameLoc::get(b.getStringAttr(name), argument.getLoc()));
  Values results = emitGraph(*source.graph, function.getArguments());
  if (!results.empty())
    b.setLoc(results.front().getLoc());
  mlir::func::ReturnOp::create(b, results);
  function.setType(b.getFunctionType(types, ValueRange(results).getTypes()));
  return module;
}

} // namespace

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
