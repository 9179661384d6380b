#include "compiler/backend/export_plan.h"

#include "dialects/plait/dynamic.h"
#include "dialects/plan/plan.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace plait {
namespace {

namespace ir = mlir::plait;
using ir::plan::BufferAttr;
using mlir::cast;

std::string describeLocation(mlir::Location location) {
  auto position = location->findInstanceOf<mlir::FileLineColRange>();
  return position ? llvm::formatv("{0}:{1}:{2}", position.getFilename().getValue(),
                                  position.getStartLine(), position.getStartColumn())
                        .str()
                  : "";
}

ArrayType arrayTypeOf(mlir::Type type) {
  auto tensor = cast<mlir::RankedTensorType>(type);
  std::string name;
  llvm::raw_string_ostream(name) << tensor.getElementType();
  return {parseDType(name).value_or(DType::F32), tensor.getShape().vec()};
}

std::vector<ArrayType> arrayTypesOf(mlir::TypeRange types) {
  std::vector<ArrayType> result;
  llvm::append_range(result, llvm::map_range(types, arrayTypeOf));
  return result;
}

/// Adds and multiplies by writing steps.
struct Postfix {
  using Kind = SizeFormula::Kind;

  Postfix then(const Postfix &operand, Kind kind) const {
    Postfix both = *this;
    llvm::append_range(both.formula.steps, operand.formula.steps);
    both.formula.steps.push_back({kind});
    return both;
  }
  Postfix operator+(const Postfix &other) const { return then(other, Kind::Add); }
  Postfix operator*(const Postfix &other) const { return then(other, Kind::Multiply); }
  static Postfix of(Kind kind, int64_t value) { return {{{{kind, value}}}}; }

  SizeFormula formula;
};

SizeFormula formulaOf(mlir::AffineExpr size) {
  using enum SizeFormula::Kind;
  auto leaf = [](mlir::AffineExpr x) {
    auto symbol = llvm::dyn_cast<mlir::AffineSymbolExpr>(x);
    return symbol ? Postfix::of(Dimension, symbol.getPosition())
                  : Postfix::of(Number, cast<mlir::AffineConstantExpr>(x).getValue());
  };
  auto divide = [](const Postfix &x, int64_t y) { return x.then(Postfix::of(Number, y), Divide); };
  return ir::evaluateSize<Postfix>(size, leaf, divide).formula;
}

std::vector<Port> portsOf(mlir::TypeRange types, mlir::ArrayAttr attributes, int64_t devices) {
  std::vector<Port> ports;
  for (auto [type, own] : llvm::zip_equal(types, attributes.getAsRange<mlir::DictionaryAttr>())) {
    auto whole = own.getAs<mlir::TypeAttr>(ir::kWholeTypeAttr);
    Port &port = ports.emplace_back(arrayTypeOf(whole ? whole.getValue() : type));
    port.placement = Placement::replicated(std::ssize(port.type.shape), devices);
    if (auto spec = own.getAs<ir::sharding::SpecAttr>(ir::kShardingAttr)) {
      port.placement = placementOf(spec, devices);
      port.sharding = spec.describe();
    }
    if (own.contains(ir::kComplexAttr)) {
      port.type.dtype = port.type.dtype == DType::F32 ? DType::Complex64 : DType::Complex128;
      port.type.shape.pop_back();
      port.placement.tileCounts.pop_back();
    }
    if (auto sizes = own.getAs<mlir::AffineMapAttr>(ir::kSizesAttr))
      for (mlir::AffineExpr size : sizes.getValue().getResults().take_front(port.type.shape.size()))
        port.sizes.push_back(formulaOf(size));
  }
  return ports;
}

runtime::BufferRef referenceTo(BufferAttr buffer) {
  return {static_cast<runtime::BufferRef::Space>(buffer.getSpace()), buffer.getPosition(),
          ir::bytesOf(buffer.getTensor())};
}

template <typename StepOp>
std::vector<runtime::BufferRef> buffersOf(StepOp op) {
  std::vector<runtime::BufferRef> buffers;
  for (mlir::ArrayAttr list : {op.getInputs(), op.getOutputs()})
    llvm::append_range(buffers, llvm::map_range(list.getAsRange<BufferAttr>(), referenceTo));
  return buffers;
}

runtime::Collective collectiveOf(ir::plan::ExchangeOp op) {
  runtime::Collective collective{static_cast<runtime::Collective::Kind>(op.getKind()),
                                 static_cast<runtime::Collective::Combiner>(op.getCombiner()),
                                 op.getSplitDimAttr().getInt(), op.getJoinDimAttr().getInt(),
                                 ir::listGroupsOf(op.getGroups())};
  for (auto [from, to] : llvm::zip_equal(op.getInputs().getAsRange<BufferAttr>(),
                                         op.getOutputs().getAsRange<BufferAttr>()))
    collective.parts.push_back({referenceTo(from), referenceTo(to), arrayTypeOf(from.getTensor())});
  return collective;
}

/// Writes `matrix` in panels of `width` columns. The padding of the last is left as it is.
void writePanels(mlir::DenseElementsAttr matrix, int64_t depthDim, int64_t width, std::byte *to) {
  int64_t depth = matrix.getType().getDimSize(depthDim);
  int64_t columns = matrix.getType().getDimSize(1 - depthDim);
  int64_t bytes = ir::elementBytes(matrix.getElementType());
  llvm::ArrayRef<char> from = matrix.getRawData();
  for (int64_t first = 0; first < columns; first += width)
    for (int64_t step : llvm::seq(depth))
      for (int64_t column : llvm::seq(first, std::min(first + width, columns))) {
        int64_t source = depthDim == 0 ? step * columns + column : column * depth + step;
        std::memcpy(to + (first * depth + step * width + column - first) * bytes,
                    &from[source * bytes], bytes);
      }
}

class Exporter {
public:
  Exporter(mlir::ModuleOp module, runtime::Plan &plan) : functions(module), plan(plan) {}

  void addSteps(mlir::Region &region) {
    for (mlir::Operation &step : region.front())
      llvm::TypeSwitch<mlir::Operation *>(&step)
          .Case<ir::plan::DataOp, ir::plan::RoutineOp, ir::plan::LaunchOp, ir::plan::InvokeOp,
                ir::plan::CopyOp, ir::plan::ExchangeOp, ir::plan::LoopOp, ir::plan::SwitchOp>(
              [&](auto op) { add(op); });
  }

  llvm::MapVector<llvm::StringRef, int64_t> kernels;

private:
  int64_t here() const { return std::ssize(plan.steps); }
  template <typename Action>
  Action &actionAt(int64_t step) {
    return std::get<Action>(plan.steps[step].action);
  }
  template <typename Action>
  int64_t append(mlir::Operation *op, Action action, llvm::StringRef name = "") {
    runtime::Step &step =
        plan.steps.emplace_back(std::move(action), describeLocation(op->getLoc()), name.str());
    if (auto flops = op->getAttrOfType<mlir::FloatAttr>(ir::plan::kFlopsAttr))
      step.flops = flops.getValueAsDouble();
    op->getAttrDictionary().walk([&](BufferAttr buffer) {
      step.bytes += static_cast<double>(ir::bytesOf(buffer.getTensor()));
    });
    return here() - 1;
  }

  void add(ir::plan::DataOp op) {
    auto elements = cast<mlir::DenseElementsAttr>(op.getValue());
    int64_t start = op.getBuffer().getPosition(),
            size = ir::elementBytes(elements.getElementType());
    std::byte *next = plan.constants.data() + start;
    if (mlir::IntegerAttr depthDim = op.getDepthDimAttr())
      return writePanels(elements, depthDim.getInt(), op.getBuffer().getTensor().getDimSize(2),
                         next);
    if (elements.getElementType().getIntOrFloatBitWidth() < 8) {
      mlir::Type bits = mlir::IntegerType::get(op.getContext(),
                                               elements.getElementType().getIntOrFloatBitWidth());
      for (const llvm::APInt &element : elements.bitcast(bits).getValues<llvm::APInt>())
        *next++ = static_cast<std::byte>(element.getZExtValue());
      return;
    }
    // A splat holds its element once.
    llvm::ArrayRef<char> raw = elements.getRawData();
    for (int64_t done = 0; done < elements.getNumElements() * size; done += std::ssize(raw))
      std::memcpy(next + done, raw.data(), raw.size());
  }

  void add(ir::plan::RoutineOp op) {
    plan.routines.push_back({op.getCallee().str(), op.getParameters().vec(),
                             arrayTypesOf(op.getSignature().getInputs()),
                             arrayTypesOf(op.getSignature().getResults()),
                             describeLocation(op.getLoc())});
  }

  void add(ir::plan::LaunchOp op) {
    int64_t tasks = functions.lookup(op.getKernel())
                        ->getAttrOfType<mlir::IntegerAttr>(ir::plan::kTasksAttr)
                        .getInt();
    int64_t number = kernels.try_emplace(op.getKernel(), kernels.size()).first->second;
    append(op, runtime::Launch{number, tasks, buffersOf(op)}, op.getKernel());
  }

  void add(ir::plan::InvokeOp op) {
    append(op, runtime::CallRoutine{op.getRoutineAttr().getInt(), buffersOf(op)},
           plan.routines[op.getRoutine()].name);
  }
  void add(ir::plan::ExchangeOp op) { append(op, collectiveOf(op), stringifyEnum(op.getKind())); }
  void add(ir::plan::CopyOp op) {
    append(op,
           runtime::Copy{referenceTo(op.getFrom()), referenceTo(op.getTo()),
                         ir::bytesOf(op.getTo().getTensor())},
           "copy");
  }

  void add(ir::plan::LoopOp op) {
    int64_t start = here();
    addSteps(op.getCondition());
    int64_t test = append(op, runtime::Switch{referenceTo(op.getFlag()), DType::Bool});
    addSteps(op.getRegion(1));
    append(op, runtime::Jump{start});
    actionAt<runtime::Switch>(test).targets = {here(), test + 1};
  }

  void add(ir::plan::SwitchOp op) {
    int64_t choice = append(op, runtime::Switch{referenceTo(op.getSelector()), DType::I32});
    llvm::SmallVector<int64_t> exits;
    for (mlir::Region &branch : op.getBranches()) {
      actionAt<runtime::Switch>(choice).targets.push_back(here());
      addSteps(branch);
      exits.push_back(append(op, runtime::Jump{}));
    }
    for (int64_t exit : exits)
      actionAt<runtime::Jump>(exit).target = here();
  }

  mlir::SymbolTable functions;
  runtime::Plan &plan;
};

} // namespace

Placement placementOf(ir::sharding::SpecAttr spec, int64_t devices) {
  ir::sharding::Axes axes;
  for (const ir::sharding::DimSharding &dim : spec.getDims())
    axes.append(dim.axes);
  Placement placement = Placement::replicated(std::ssize(spec.getDims()), devices);
  llvm::copy(spec.getTileCounts(), placement.tileCounts.begin());
  // A maximum or a minimum is its own term on every device, and so lies as if it were replicated.
  if (ir::sharding::sizeOf(spec.getUnreduced()) > 1 && !ir::isIdempotent(ir::combinerOf(spec)))
    placement.termOfDevice.resize(devices);
  ir::sharding::MeshAttr mesh = spec.getMesh();
  for (int64_t position = 0; position < devices && mesh.getDeviceCount() == devices; ++position) {
    placement.tileOfDevice[mesh.getDeviceAt(position)] = mesh.getCoordinate(position, axes);
    if (!placement.termOfDevice.empty())
      placement.termOfDevice[mesh.getDeviceAt(position)] =
          mesh.getCoordinate(position, spec.getUnreduced());
  }
  return placement;
}

mlir::LogicalResult exportPlan(mlir::ModuleOp module, runtime::Plan &plan,
                               std::vector<std::string> &kernels) {
  auto programs = module.getOps<ir::plan::ProgramOp>();
  if (!llvm::hasSingleElement(programs))
    return mlir::emitError(module.getLoc(), "the module must hold exactly one function to compile");
  ir::plan::ProgramOp program = *programs.begin();
  plan.deviceCount = ir::getDeviceCount(module);
  plan.arguments = portsOf(program.getSignature().getInputs(), program.getArgumentAttributes(),
                           plan.deviceCount);
  plan.results =
      portsOf(program.getSignature().getResults(), program.getResultAttributes(), plan.deviceCount);
  for (auto [argument, result] : llvm::zip_equal(plan.arguments, program.getDonations()))
    argument.donatedTo = result;
  for (auto own : program.getArgumentAttributes().getAsRange<mlir::DictionaryAttr>())
    if (std::optional<ir::Dimension> dimension = ir::Dimension::read(own.get(ir::kDimensionAttr)))
      plan.dimensions.push_back(
          {dimension->name, dimension->bound, dimension->least, dimension->multiple});
  plan.arenaBytes = program.getArenaBytesAttr().getInt();
  for (mlir::Operation &function : module.getOps()) {
    auto tasks = function.getAttrOfType<mlir::IntegerAttr>(ir::plan::kTasksAttr);
    auto bytes = function.getAttrOfType<mlir::IntegerAttr>(ir::plan::kScratchAttr);
    plan.hasParallelKernels |= tasks && tasks.getInt() > 1;
    if (bytes && bytes.getInt() != 0) {
      plan.scratchBytes = std::max(plan.scratchBytes, bytes.getInt());
      plan.scratchUses.push_back({tasks.getInt(), bytes.getInt()});
    }
  }
  int64_t constantBytes = 0;
  program.walk([&](ir::plan::DataOp op) {
    constantBytes = std::max(constantBytes, op.getBuffer().getPosition() +
                                                ir::bytesOf(op.getBuffer().getTensor()));
  });
  plan.constants.resize(constantBytes);
  Exporter exporter(module, plan);
  exporter.addSteps(program.getSteps());
  for (auto [name, number] : exporter.kernels)
    kernels.push_back(name.str());
  return mlir::success();
}

} // namespace plait
