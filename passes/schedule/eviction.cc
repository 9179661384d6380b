#include "passes/schedule/eviction.h"

#include "dialects/plait/builder.h"
#include "passes/fuse/overwrites.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::plait {
namespace {

/// Bounds the chain of ops that gets one tensor back.
constexpr int kMaxRecipeDepth = 3;
/// The peak may move to another moment that is as high, but not for ever.
constexpr int kMostFruitlessRounds = 24;

/// How to get a tensor back after the peak.
struct Recipe {
  /// To be repeated, in this order. The last gives the tensor.
  llvm::SmallSetVector<Operation *, 4> ops;
  /// What those read from before the peak.
  SmallVector<Value> reads;
  /// Of the tensors that then stay over the peak for this alone.
  int64_t keptBytes = 0;
  double seconds = 0;
};

struct Candidate {
  Value value;
  /// Of the value and its reshapes, after the peak.
  SmallVector<OpOperand *> uses;
  /// The op of the value's block that holds the first of them.
  Operation *next = nullptr;
  Recipe recipe;

  int64_t gain() const { return bytesOf(value.getType()) - recipe.keptBytes; }
};

/// Drops tensors that are idle at the peak, and gets them back before their next use.
class Evictor {
public:
  Evictor(const Survey &survey, SymbolTable &kernels, const MeshModel &model)
      : storage(survey.storage), peak(survey.peak), kernels(kernels), model(model) {}

  /// Frees about `wanted` bytes, the cheapest first. Returns the seconds that this adds, or nothing
  /// if no tensor could go.
  std::optional<double> run(func::FuncOp function, int64_t wanted) {
    SmallVector<Candidate, 0> candidates;
    function.walk([&](Operation *op) {
      for (Value result : op->getResults())
        if (std::optional<Candidate> candidate = consider(result))
          candidates.push_back(*std::move(candidate));
    });
    // Of tensors that cost the same, the one that is idle for longest helps at the most moments.
    std::ranges::sort(candidates, {}, [&](const Candidate &x) {
      int64_t made = storage.spanOf(x.value.getDefiningOp()).first;
      return std::tuple(x.recipe.seconds / static_cast<double>(x.gain()),
                        made - storage.spanOf(x.next).first, made,
                        cast<OpResult>(x.value).getResultNumber());
    });
    std::optional<double> seconds;
    DenseSet<Value> evicted, read;
    for (const Candidate &candidate : candidates) {
      if (wanted <= 0)
        break;
      if (read.contains(candidate.value) ||
          llvm::any_of(candidate.recipe.reads, [&](Value x) { return evicted.contains(x); }))
        continue;
      evicted.insert(candidate.value);
      read.insert_range(candidate.recipe.reads);
      apply(candidate);
      wanted -= candidate.gain();
      seconds = seconds.value_or(0) + candidate.recipe.seconds;
    }
    return seconds;
  }

private:
  /// The time of `op`, if it is of a kind that may be repeated.
  std::optional<double> priceOf(Operation *op) {
    if (auto gather = dyn_cast<AllGatherOp>(op))
      return model.collectiveSeconds(gather);
    auto call = dyn_cast<plan::CallOp>(op);
    if (!call)
      return std::nullopt;
    auto [entry, isNew] = isCheap.try_emplace(call.getKernelAttr());
    if (auto kernel = kernels.lookup<plan::KernelOp>(call.getKernel()); isNew)
      entry->second = kernel.getInPlace().empty() && plan::countFlops(kernel) == 0 &&
                      kernel.getBody().getOps<SortOp>().empty();
    double bytes = 0;
    for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
      bytes += static_cast<double>(bytesOf(tensor.getType()));
    return entry->second ? std::optional(model.memorySeconds(bytes)) : std::nullopt;
  }

  /// Returns false if `value` is in use at the peak.
  bool findLaterUses(Value value, Candidate &candidate) const {
    Block *block = candidate.value.getParentBlock();
    for (OpOperand &use : value.getUses()) {
      Operation *user = use.getOwner(), *holder = block->findAncestorOpInBlock(*user);
      if (isa<ReshapeOp>(user) && holder == user) {
        if (!findLaterUses(user->getResult(0), candidate))
          return false;
        continue;
      }
      auto [first, last] = storage.spanOf(holder);
      if (last < peak)
        continue;
      if (first <= peak)
        return false;
      candidate.uses.push_back(&use);
      if (!candidate.next || first < storage.spanOf(candidate.next).first)
        candidate.next = holder;
    }
    return true;
  }

  std::optional<Recipe> findRecipe(Operation *op, int depth = 1) {
    std::optional<double> seconds = priceOf(op);
    if (!seconds)
      return std::nullopt;
    Recipe recipe{.seconds = *seconds};
    for (Value operand : op->getOperands()) {
      Value source = skipReshapes(operand);
      Operation *producer = source.getDefiningOp();
      bool isThere = !producer || storage.lastReadOf(source) >= peak ||
                     storage.storageOf(source)->space != plan::Space::Arena;
      int64_t bytes = isThere ? 0 : bytesOf(source.getType());
      std::optional<Recipe> own;
      if (bytes > plan::kSmallBufferBytes && depth < kMaxRecipeDepth)
        own = findRecipe(producer, depth + 1);
      if (!own || own->keptBytes >= bytes)
        own = {.reads = {source}, .keptBytes = bytes};
      recipe.ops.insert_range(own->ops);
      recipe.reads.append(own->reads);
      recipe.keptBytes += own->keptBytes;
      recipe.seconds += own->seconds;
    }
    recipe.ops.insert(op);
    return recipe;
  }

  std::optional<Candidate> consider(Value value) {
    Operation *op = value.getDefiningOp();
    const Storage *own = storage.storageOf(value);
    Candidate candidate{value};
    if (own->space != plan::Space::Arena || own->writer != op ||
        own->bytes <= plan::kSmallBufferBytes || storage.spanOf(op).last >= peak ||
        !findLaterUses(value, candidate) || !candidate.next)
      return std::nullopt;
    std::optional<Recipe> recipe = findRecipe(op);
    if (!recipe)
      return std::nullopt;
    candidate.recipe = *std::move(recipe);
    return 4 * candidate.gain() >= own->bytes ? std::optional(std::move(candidate)) : std::nullopt;
  }

  static void apply(const Candidate &candidate) {
    OpBuilder b(candidate.next);
    IRMapping copies;
    auto copyOf = [&](Value x) {
      Value source = copies.lookupOrNull(skipReshapes(x));
      if (!source || source.getType() == x.getType())
        return source ? source : x;
      return Value(ReshapeOp::create(b, x.getLoc(), x.getType(), source));
    };
    for (Operation *op : candidate.recipe.ops) {
      SmallVector<Value> operands = llvm::map_to_vector(op->getOperands(), copyOf);
      b.clone(*op, copies)->setOperands(operands);
    }
    for (OpOperand *use : candidate.uses)
      use->set(copyOf(use->get()));
  }

  const StoragePlan &storage;
  int64_t peak;
  SymbolTable &kernels;
  const MeshModel &model;
  DenseMap<Attribute, bool> isCheap;
};

} // namespace

Fitting fitMemory(func::FuncOp function, SymbolTable &kernels, const MeshModel &model,
                  int64_t limit) {
  Fitting best{.use = Survey(function, kernels).measure()};
  best.before = best.use.total();
  double seconds = 0;
  int64_t total = best.before;
  for (int fruitless = 0; total > limit && fruitless < kMostFruitlessRounds; ++fruitless) {
    std::optional<double> added =
        Evictor(Survey(function, kernels), kernels, model).run(function, total - limit);
    if (!added)
      break;
    eraseDeadOps(function.front());
    seconds += *added;
    MemoryUse use = Survey(function, kernels).measure();
    total = use.total();
    if (total < best.use.total()) {
      best = {best.before, std::move(use), seconds};
      fruitless = -1;
    }
  }
  return best;
}

int64_t resolveLimit(int64_t limit, int64_t processMemory, const MeshModel &model) {
  return limit > 0           ? limit
         : processMemory > 0 ? processMemory / model.devicesInProcess()
                             : INT64_MAX;
}

} // namespace mlir::plait
