#include "compiler/made_up_data.h"

#include "compiler/custom_calls.h"
#include "compiler/module_state.h"
#include "dialects/plait/ops.h"
#include "passes/passes.h"

#include "mlir/IR/DialectResourceBlobManager.h"

#include <cstring>
#include <random>

namespace plait {
namespace {

namespace ir = mlir::plait;
using mlir::Value;

/// Matrices and filters are scaled so that a product keeps its operand's size. Vectors are
/// positive, since they may be variances. Integers are 0 or 1, since they may be indices.
mlir::DenseElementsAttr drawWeights(mlir::ShapedType type, std::mt19937_64 &random) {
  auto complex = dyn_cast<mlir::ComplexType>(type.getElementType());
  mlir::Type part = complex ? complex.getElementType() : type.getElementType();
  int64_t count = type.getNumElements() * (complex ? 2 : 1);
  if (part.isInteger(1))
    return mlir::DenseElementsAttr::get(type, true);
  std::uniform_real_distribution<double> draw(0.5, 1.5);
  if (type.getRank() > 1 && count > 0) {
    int64_t terms = count / std::min(type.getShape().front(), type.getShape().back());
    double bound = std::sqrt(3 / static_cast<double>(terms));
    draw = std::uniform_real_distribution<double>(-bound, bound);
  }
  // Rounding to the type is slow, so the elements are chosen from a palette.
  std::vector<uint64_t> palette(std::min<int64_t>(count, 4096));
  for (uint64_t &bits : palette)
    bits = isa<mlir::FloatType>(part)
               ? mlir::FloatAttr::get(part, draw(random)).getValue().bitcastToAPInt().getZExtValue()
               : random() % 2;
  int64_t size = ir::elementBytes(part);
  std::vector<char> bytes(count * size);
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(&bytes[i * size], &palette[random() % palette.size()], size);
  return mlir::DenseElementsAttr::getFromRawBuffer(type, bytes);
}

/// Follows indices back to the integers that they are computed from.
class IndexTracer {
public:
  void limit(mlir::ValueRange indices, int64_t positions) {
    for (llvm::SmallVector<Value> pending(indices); !pending.empty();) {
      Value x = pending.pop_back_val();
      if (!ir::elementOf(x).isInteger() || ir::elementOf(x).isInteger(1) || positions >= limitOf(x))
        continue;
      limits[x] = positions;
      addSources(x, pending);
    }
  }

  int64_t limitOf(Value x) const { return limits.lookup_or(x, INT64_MAX); }

private:
  static void addSources(Value x, llvm::SmallVectorImpl<Value> &sources) {
    auto argument = dyn_cast<mlir::BlockArgument>(x);
    mlir::Operation *op = argument ? argument.getOwner()->getParentOp() : x.getDefiningOp();
    if (auto loop = dyn_cast<ir::WhileOp>(op)) {
      unsigned i = argument ? argument.getArgNumber() : cast<mlir::OpResult>(x).getResultNumber();
      sources.append({loop.getInits()[i], loop.getBody().front().back().getOperand(i)});
    } else if (isa<ir::GatherOp, ir::DynamicSliceOp>(op)) {
      sources.push_back(op->getOperand(0));
    } else if (!isa<mlir::func::FuncOp>(op)) {
      llvm::append_range(sources, op->getOperands());
      for (mlir::Region &region : op->getRegions())
        llvm::append_range(sources, region.front().back().getOperands());
    }
  }

  llvm::DenseMap<Value, int64_t> limits;
};

void limitIndicesOf(mlir::Operation *op, IndexTracer &tracer) {
  auto limitStarts = [&](Value whole, mlir::ValueRange starts, llvm::ArrayRef<int64_t> block) {
    for (auto [start, size, taken] : llvm::zip_equal(starts, ir::shapeOf(whole), block))
      tracer.limit(start, size - taken + 1);
  };
  auto limitIndices = [&](auto op, Value whole, Value blocks) {
    llvm::SmallVector<int64_t> positions(ir::shapeOf(whole)), spanned = op.getBlockDims();
    for (auto [dim, taken] :
         llvm::zip_equal(spanned, ir::shapeOf(blocks).take_back(spanned.size())))
      positions[dim] -= taken - 1;
    for (auto [index, dim] : llvm::zip_equal(op.getIndices(), op.getDims()))
      tracer.limit(index, positions[dim]);
  };
  llvm::TypeSwitch<mlir::Operation *>(op)
      .Case([&](ir::DynamicSliceOp op) {
        limitStarts(op.getOperand(), op.getStarts(), op.getSizes());
      })
      .Case([&](ir::DynamicUpdateOp op) {
        limitStarts(op.getOperand(), op.getStarts(), ir::shapeOf(op.getUpdate()));
      })
      .Case([&](ir::GatherOp op) { limitIndices(op, op.getOperand(), op.getResult()); })
      .Case([&](ir::ScatterOp op) { limitIndices(op, op.getInputs()[0], op.getUpdates()[0]); });
}

} // namespace

int64_t makeUpElidedWeights(const Module &module) {
  std::lock_guard lock(module.state().mutex);
  std::mt19937_64 random(0);
  int64_t count = 0;
  module.state().op->walk([&](mlir::Operation *op) {
    auto value = op->getAttrOfType<mlir::DenseResourceElementsAttr>("value");
    if (!value || value.getRawHandle().getBlob() || !value.getType().hasStaticShape())
      return;
    auto complex = dyn_cast<mlir::ComplexType>(value.getElementType());
    if (!ir::isGraphElement(complex ? complex.getElementType() : value.getElementType()) ||
        value.getNumElements() < 0 || std::cmp_greater(value.getNumElements(), Module::kMaxBytes))
      return;
    op->setAttr("value", drawWeights(value.getType(), random));
    ++count;
  });
  return count;
}

absl::StatusOr<std::vector<int64_t>> countValidIndices(const Module &module,
                                                       const std::string &function) {
  return module.state().transformCopy<std::vector<int64_t>>(
      [&](mlir::OpPassManager &manager) {
        addCustomCallDeclarations(manager);
        manager.addPass(ir::createImport({function}));
      },
      [&](mlir::ModuleOp graph) {
        IndexTracer tracer;
        graph.walk([&](mlir::Operation *op) { limitIndicesOf(op, tracer); });
        std::vector<int64_t> counts;
        for (Value argument : graph.lookupSymbol<mlir::func::FuncOp>(function).getArguments())
          counts.push_back(std::max<int64_t>(tracer.limitOf(argument), 1));
        return counts;
      });
}

} // namespace plait
