#include "passes/fuse/stages.h"

#include "dialects/plait/formula.h"
#include "dialects/plan/attention.h"
#include "passes/cost/cost_model.h"
#include "passes/cost/op_costs.h"
#include "passes/fuse/overwrites.h"

namespace mlir::plait {
namespace {

/// An op is stored rather than emitted in more places than this.
constexpr size_t kMaxCopies = 8;
/// Computing this many times an op's elements, as under a little padding, counts as computing them
/// once.
constexpr double kMaxPadding = 1.125;

/// One place where an op would be emitted.
struct Use {
  Operation *stage;
  /// Stands for the views between the stage and the op. 0 where elements correspond one to one.
  size_t path;
  double elements;
  enum Kind : uint8_t {
    Plain,
    /// Feeds a product that reads each element once, where recomputing saves the most traffic.
    Streamed,
    /// Feeds a product that packs it, perhaps several times, unless it is in memory already.
    Packed
  } kind = Plain;
};

/// What it takes to recompute a value from the tensors that will be stored anyway.
struct Recipe {
  double cost = 0;
  /// The one large tensor that it reads, if any.
  Value source;
  bool isCheap = true;
};

/// Whether `value` might be computed from `target` within one stage.
bool mayRead(Value value, Value target, int64_t &budget) {
  Operation *op = value.getDefiningOp();
  if (value == target || --budget < 0)
    return true;
  return op && isa<HasFormula>(op) && !wantsTiles(op) && !isLongReduction(op) &&
         llvm::any_of(op->getOperands(),
                      [&](Value operand) { return mayRead(operand, target, budget); });
}

/// An update of something that must be copied anyway is better done on the fly by its readers.
bool updatesArgument(Operation *op) { return isa<HasFormula>(op) && isReadOnly(op->getOperand(0)); }

bool needsOwnLoops(Operation *op) {
  return !isa<HasFormula>(op) || isLongReduction(op) ||
         (updatesInPlace(op) && !updatesArgument(op)) ||
         (isa<ConcatenateOp>(op) && op->getNumOperands() > 4);
}

/// Whether a product that uses each element of `operand` this often is better off not packing it,
/// even if its elements are the costliest that are ever recomputed.
bool isReadInPlace(Value operand, int64_t reuse) {
  const CostModel &model = CostModel::generic();
  GemmShape gemm{.rows = reuse, .columns = countOf(operand), .depth = 1};
  while (model.isCheaperThanMoving(gemm.readCost, 2))
    ++gemm.readCost;
  return model.directGemmSeconds(gemm, CostModel::kStreams) < model.packedGemmSeconds(gemm);
}

bool isScalarCode(Operation *op) {
  return countOf(op->getResult(0)) == 1 && isa<func::FuncOp, WhileOp, CaseOp>(op->getParentOp());
}

/// Scalars gain little from it, and are what programs count, compare and seed with, so they round
/// as written.
void markContraction(Operation *op) {
  auto sum = dyn_cast<BinaryOp>(op);
  if (!sum || (sum.getKind() != BinaryKind::Add && sum.getKind() != BinaryKind::Sub) ||
      !isa<Float32Type, Float64Type>(elementOf(sum)) || isScalarCode(sum))
    return;
  for (Value operand : sum.getOperands()) {
    auto product = operand.getDefiningOp<BinaryOp>();
    if (product && product.getKind() == BinaryKind::Mul && product->hasOneUse() &&
        product->getBlock() == op->getBlock())
      return product->setAttr(kFmaAttr, UnitAttr::get(op->getContext()));
  }
}

class StageChooser {
public:
  explicit StageChooser(func::FuncOp function) : overwrites(function) {}

  void findRecipes(Block &block);
  void choose(Block &block);

private:
  bool staysInline(Operation *op, ArrayRef<Use> own);
  bool becomesEpilogue(Operation *op, ArrayRef<Use> own);
  void passOn(Operation *op, ArrayRef<Use> own);
  void addUse(Value value, Use use);
  void require(Value value) { required.insert(value.getDefiningOp()); }

  Overwrites overwrites;
  DenseMap<Value, Recipe> recipes;
  DenseMap<Operation *, SmallVector<Use, 2>> uses;
  /// Ops whose results something other than a formula reads.
  DenseSet<Operation *> required;
  DenseMap<Operation *, int64_t> stageSizes;
  DenseSet<Operation *> stagesWithTiles;
};

void StageChooser::findRecipes(Block &block) {
  for (Operation &op : block) {
    if (isa<WhileOp, CaseOp>(op))
      for (Region &region : op.getRegions())
        findRecipes(region.front());
    else if (isa<HasFormula, ScanOp>(op))
      op.walk(markContraction);
    if (!isFusible(&op) || needsOwnLoops(&op) || wantsTiles(&op))
      continue;

    Recipe recipe{elementCost(&op)};
    for (Value operand : llvm::SmallSetVector<Value, 4>(op.operand_begin(), op.operand_end())) {
      auto known = recipes.find(operand);
      Recipe part =
          known != recipes.end() && known->second.isCheap ? known->second : Recipe{0, operand};
      recipe.cost += part.cost;
      // A tensor that is broadcast stays in the cache.
      if (!part.source || countOf(part.source) * 4 <= countOf(op.getResult(0)))
        continue;
      recipe.isCheap &= !recipe.source || recipe.source == part.source;
      recipe.source = part.source;
    }
    // What reads one large tensor is recomputed by each user, if a store and a load would take
    // longer.
    recipe.isCheap = isFree(&op) || updatesInPlace(&op) ||
                     (recipe.isCheap && CostModel::generic().isCheaperThanMoving(recipe.cost, 2));
    for (Value result : op.getResults())
      recipes[result] = recipe;
  }
}

void StageChooser::choose(Block &block) {
  for (Operation &op : llvm::reverse(block)) {
    if (!isFusible(&op)) {
      for (Region &region : op.getRegions())
        choose(region.front());
      llvm::for_each(op.getOperands(), [&](Value operand) { require(operand); });
      continue;
    }
    SmallVector<Use, 2> own = std::move(uses[&op]);
    bool isRequired = required.contains(&op) || op.hasAttr(plan::kStageAttr);
    if (isRequired && isa<ReshapeOp>(op)) { // The same buffer serves both.
      require(op.getOperand(0));
      continue;
    }
    // A small splat that must be in memory is data. Formulas still take it as an immediate.
    if (isa<ConstantOp>(op) &&
        (!isRequired || bytesOf(op.getResultTypes()[0]) <= plan::kSmallBufferBytes))
      continue;
    if (!isRequired && own.empty())
      continue;
    if (isRequired || !(wantsTiles(&op) ? becomesEpilogue(&op, own) : staysInline(&op, own))) {
      op.setAttr(plan::kStageAttr, UnitAttr::get(op.getContext()));
      own = {{&op, 0, static_cast<double>(countOf(op.getResult(0)))}};
    }
    passOn(&op, own);
  }
}

bool StageChooser::staysInline(Operation *op, ArrayRef<Use> own) {
  if (isa<IotaOp>(op) || op->hasAttr(kFmaAttr))
    return true;
  auto isFull = [&](const Use &use) { return stageSizes[use.stage] >= kMaxStageOps; };
  if (needsOwnLoops(op) || llvm::any_of(own, isFull))
    return false;
  if (Operation *writer = overwrites.findRival(op); writer && op->isBeforeInBlock(writer))
    for (const Use &use : own)
      if (Operation *stage = op->getBlock()->findAncestorOpInBlock(*use.stage);
          writer->isBeforeInBlock(stage) || (stage == writer && stage != use.stage))
        return false;
  if (isFree(op))
    return true;
  // Neighbouring pixels share their loads only where they are computed in their own order.
  if (auto convolution = dyn_cast<ConvolutionOp>(op);
      convolution && convolution.countTerms() > 2 &&
      llvm::any_of(own, [](const Use &use) { return use.path != 0; }))
    return false;
  double elements = 0;
  Use::Kind kind = Use::Plain;
  for (const Use &use : own) {
    if (use.stage->getBlock() != op->getBlock())
      return false;
    elements += use.elements;
    kind = std::max(kind, use.kind);
  }
  if (own.size() > kMaxCopies || (kind == Use::Packed && !isa<ConvertOp, PadOp>(op)))
    return false;
  Recipe recipe = recipes.lookup(op->getResult(0));
  double repeats = elements / static_cast<double>(std::max<int64_t>(countOf(op->getResult(0)), 1));
  if (repeats <= kMaxPadding && kind == Use::Plain)
    return true;
  // Many repeats come from a broadcast, of something small that costs little to store.
  return recipe.isCheap && (repeats <= kMaxCopies || recipe.cost <= 2);
}

bool StageChooser::becomesEpilogue(Operation *op, ArrayRef<Use> own) {
  return own.size() == 1 && own[0].path == 0 && own[0].stage->getBlock() == op->getBlock() &&
         stagesWithTiles.insert(own[0].stage).second;
}

void StageChooser::passOn(Operation *op, ArrayRef<Use> own) {
  bool isTiled = wantsTiles(op), isInPlace = own[0].stage == op && updatesInPlace(op);
  if (isTiled)
    op->setAttr(plan::kTilingAttr, UnitAttr::get(op->getContext()));
  for (const Use &use : own)
    ++stageSizes[use.stage];
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    auto readsTarget = [&](Value target) {
      int64_t budget = 64;
      return mayRead(value, skipReshapes(target), budget);
    };
    if (isInPlace &&
        (operand.getOperandNumber() < op->getNumResults() ||
         llvm::any_of(op->getOperands().take_front(op->getNumResults()), readsTarget))) {
      require(value);
      continue;
    }
    for (Use use : own) {
      // A reduction reads all its inputs at one index.
      if (!op->hasTrait<Pointwise>() && !isa<ReshapeOp>(op))
        use.path =
            llvm::hash_combine(use.path, op, isa<ReduceOp>(op) ? 0 : operand.getOperandNumber()) |
            1;
      use.elements *= readsPerElement(operand);
      if (isTiled) {
        Product product = cast<IsProduct>(op).getProduct();
        int64_t reuse =
            llvm::product_of(operand.getOperandNumber() == 0 ? product.columns : product.rows);
        use.elements = static_cast<double>(countOf(value));
        use.kind = reuse == 1                    ? Use::Plain
                   : isReadInPlace(value, reuse) ? Use::Streamed
                                                 : Use::Packed;
      }
      // A scatter reads its indices one by one, and so updates that do not fill a vector.
      if (auto scatter = dyn_cast<ScatterOp>(op)) {
        int64_t block = countOf(value) / std::max<int64_t>(countOf(scatter.getIndices()[0]), 1);
        int64_t lanes = std::min(countOf(value), CostModel::generic().lanes());
        use.elements *=
            static_cast<double>(std::max<int64_t>(lanes / std::max<int64_t>(block, 1), 1));
      }
      // Attention reads what belongs to a query once, and the rest for each block of queries.
      if (plan::isAttention(op) && !llvm::is_contained(plan::Attention(op).queries, value) &&
          !llvm::is_contained(plan::Attention(op).queryValues, value))
        use.kind = Use::Packed;
      if (countOf(value) == 1) // Hoisted out of every loop.
        use = {use.stage, 1, 1};
      addUse(value, use);
    }
  }
}

void StageChooser::addUse(Value value, Use use) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return;
  SmallVector<Use, 2> &all = uses[op];
  // Beyond this many, the op or what it is a view of is stored, however many more there are.
  if (all.size() > kMaxCopies)
    return;
  if (llvm::none_of(all, [&](const Use &other) {
        return other.stage == use.stage && other.path == use.path;
      }))
    all.push_back(use);
}

} // namespace

bool isFusible(Operation *op) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return constant.getElements().isSplat();
  return isa<IsFusible>(op);
}

void chooseStages(func::FuncOp function) {
  StageChooser chooser(function);
  chooser.findRecipes(function.front());
  chooser.choose(function.front());
}

bool isStored(Value value) {
  Operation *op = value.getDefiningOp();
  return !op || !isFusible(op) || op->hasAttr(plan::kStageAttr);
}

} // namespace mlir::plait
