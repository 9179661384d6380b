// Replaces the consumers of a score space by attention ops, after which its tensors are dead.
#include "dialects/plan/plan.h"
#include "passes/attention/score_body.h"
#include "passes/attention/weights.h"
#include "passes/passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::plait {
#define GEN_PASS_DEF_ARRANGEATTENTION
#include "passes/passes.h.inc"

namespace attention {
namespace {

/// A sum over the queries is cut into parts until threads have this many to share, each of at least
/// this many queries. Every part takes memory of the size of the keys.
constexpr int64_t kWantedParts = 8, kLeastPartQueries = 128;

/// The ops before `anchor` that depend on some `sources`. One op can stand at `anchor` for all the
/// sources if it needs none of those, which then move behind it.
class Dependents {
public:
  Dependents(ArrayRef<Operation *> sources, Operation *anchor) : anchor(anchor) {
    marked.insert_range(sources);
    for (Operation *op = sources[0]; op != anchor; op = op->getNextNode())
      if (!marked.contains(op) && isNeededBy(op)) {
        marked.insert(op);
        ops.push_back(op);
      }
  }

  bool contains(Value value) const { return marked.contains(value.getDefiningOp()); }
  bool isNeededBy(Operation *user) const {
    return user
        ->walk([&](Operation *inner) {
          bool reads = llvm::any_of(inner->getOperands(), [&](Value x) { return contains(x); });
          return reads ? WalkResult::interrupt() : WalkResult::advance();
        })
        .wasInterrupted();
  }
  bool canMove() const { return llvm::all_of(ops, isMemoryEffectFree); }
  void moveToAnchor() const {
    for (Operation *op : ops)
      op->moveBefore(anchor);
  }

private:
  Operation *anchor;
  DenseSet<Operation *> marked;
  SmallVector<Operation *> ops;
};

/// A softmax that has become an op.
struct Softmax {
  plan::AttentionOp op;
  Mapped scores;
  /// Set if the op's last result is just the softmax times these.
  Mapped values;
};

class Rewriter {
public:
  Rewriter(ScoreSpace &space, bool skipsHidden) : space(space), skipsHidden(skipsHidden) {}

  /// Recomputing scores pays in attention. It does not in the gradient of a softmax over logits,
  /// which multiplies the weights only by the operands that the logits came from.
  bool isAttention() const {
    auto isOfKind = [](Consumer::Kind kind) {
      return [=](const Consumer &consumer) { return consumer.kind == kind; };
    };
    auto mixesValues = [&](const Consumer &consumer) {
      return consumer.kind == Consumer::Product && !space.isScoreOperand(consumer.factor.get());
    };
    auto maximum = llvm::find_if(space.consumers, isOfKind(Consumer::Maximum));
    return llvm::any_of(space.consumers, isOfKind(Consumer::Product)) &&
           (maximum == space.consumers.end() || space.countProducts() > 1 ||
            llvm::any_of(space.consumers, mixesValues) || findMixing(*maximum));
  }

  void rewrite() {
    for (const Consumer &consumer : space.consumers)
      if (consumer.kind == Consumer::Maximum)
        raiseSoftmax(consumer);
    SmallVector<const Consumer *> rest;
    for (const Consumer &consumer : space.consumers)
      if (!replaced.contains(consumer.op) && !deriveFromSoftmax(consumer))
        rest.push_back(&consumer);
    while (!rest.empty())
      raiseBackward(takeGroup(rest));
  }

private:
  /// The weights of `consumer`, if it sums along the keys the exponentials of `scores`.
  std::optional<Weights> weightsOf(const Consumer &consumer, const Mapped &scores) const {
    if (consumer.kind == Consumer::Maximum || consumer.result().has(space.keyAxis) ||
        (consumer.kind == Consumer::Product && !consumer.factor.get().has(space.keyAxis)))
      return std::nullopt;
    std::optional<Weights> weights = Weights::match(space, consumer.weights.get());
    return weights && weights->scores == scores ? weights : std::nullopt;
  }

  Mapped scoresOf(const Consumer &maximum) const { return space.skipViews(maximum.weights.get()); }
  bool variesByKey(const Factor &factor) const { return factor.tensor.has(space.keyAxis); }

  /// The product of this maximum's softmax with values, if one op can compute both.
  const Consumer *findMixing(const Consumer &maximum) const {
    for (const Consumer &consumer : space.consumers) {
      std::optional<Weights> weights = weightsOf(consumer, scoresOf(maximum));
      if (consumer.kind != Consumer::Product || !weights || !weights->products.empty() ||
          replaced.contains(consumer.op) || consumer.op->isBeforeInBlock(maximum.op))
        continue;
      Dependents later(maximum.op, consumer.op);
      auto needsSoftmax = [&](const Factor &factor) {
        return variesByKey(factor) && later.contains(factor.tensor.value);
      };
      if (later.canMove() && !later.contains(consumer.factor.get().value) &&
          llvm::none_of(weights->factors, needsSoftmax))
        return &consumer;
    }
    return nullptr;
  }

  /// Whether the weights are exp(scores - maximum) divided by their sum, and nothing more.
  bool isPlainSoftmax(const Weights &weights, const Consumer &maximum) const {
    if (weights.shift != maximum.result() || weights.isNegated || weights.factors.size() != 1 ||
        !weights.factors[0].divides)
      return false;
    Mapped divisor = skipRounding(space, weights.factors[0].tensor);
    return llvm::any_of(space.consumers, [&](const Consumer &sum) {
      return sum.kind == Consumer::Sum && sum.result() == divisor &&
             countOf(divisor.value) == countOf(weights.shift.value) &&
             !divisor.has(space.keyAxis) &&
             skipRounding(space, sum.weights.get()) == weights.exponential;
    });
  }

  Value forEachQuery(GraphBuilder &b, const Mapped &x) const {
    return space.toBatchMajor(b, x, Dims{space.queryAxis});
  }

  /// The sum of `weights` along the keys, without their score products. All their factors must be
  /// the same for every key.
  Value sumOf(GraphBuilder &b, plan::AttentionOp op, const Weights &weights) const {
    Value maximum = op.getResult(0),
          shift = b.convert(forEachQuery(b, weights.shift), space.element);
    Value sum = b.mul(op.getResult(1), b.unary(UnaryKind::Exp, b.sub(maximum, shift)));
    for (const Factor &factor : weights.factors)
      sum = factor.apply(b, sum, forEachQuery(b, factor.tensor));
    return weights.isNegated ? b.unary(UnaryKind::Neg, sum) : sum;
  }

  /// Likewise, the sum of the weights times the op's values.
  Value weightedSumOf(GraphBuilder &b, plan::AttentionOp op, const Weights &weights) const {
    Value mean = op.getResult(2), maximum = op.getResult(0);
    auto spread = [&](Value x) { return b.broadcast(x, shapeOf(mean), dimRange(0, rankOf(x))); };
    Value seesNothing = b.compare(Comparison::Eq, maximum, b.constantLike(maximum, -INFINITY));
    return b.mul(b.select(spread(seesNothing), b.constantLike(mean, 0), mean),
                 spread(sumOf(b, op, weights)));
  }

  /// `x` is batch-major, and its rows run along `axis`.
  void replace(GraphBuilder &b, const Consumer &consumer, Value x, int64_t axis) {
    consumer.op->getResult(0).replaceAllUsesWith(
        space.fromBatchMajor(b, x, concat(axis, consumer.features), consumer.result()));
    replaced.insert(consumer.op);
  }

  RankedTensorType batchOf(ArrayRef<int64_t> last, ArrayRef<int64_t> first = {}) const {
    Dims batch =
        llvm::map_to_vector(space.batchAxes(), [&](int64_t axis) { return space.sizeOf(axis); });
    return RankedTensorType::get(concat(first, batch, last), space.element);
  }

  void raiseSoftmax(const Consumer &maximum) {
    const Consumer *mixing = findMixing(maximum);
    Operation *anchor = mixing ? mixing->op : maximum.op;
    Dependents later(maximum.op, anchor);
    Softmax softmax{.scores = scoresOf(maximum)};
    GraphBuilder b(anchor);
    ScoreBody body(space, b);
    int64_t queries = space.sizeOf(space.queryAxis);
    SmallVector<Value> yielded{body.elementOf(softmax.scores)}, values;
    SmallVector<Type> types(2, batchOf(queries));

    // Factors that come from the softmax itself, as its divisor does, are applied to the result.
    auto isAppliedAfter = [&](const Factor &factor) { return later.contains(factor.tensor.value); };
    std::optional<Weights> weights = mixing ? weightsOf(*mixing, softmax.scores) : std::nullopt;
    if (weights) {
      for (const Factor &factor :
           llvm::make_filter_range(weights->factors, std::not_fn(isAppliedAfter))) {
        if (yielded.size() == 1)
          yielded.push_back(body.b.constant(space.element, 1));
        yielded[1] = factor.apply(body.b, yielded[1], body.elementOf(factor.tensor));
      }
      llvm::erase_if(weights->factors, std::not_fn(isAppliedAfter));
      values.push_back(body.matrices(mixing->factor.get(), space.keyAxis, mixing->features));
      types.push_back(batchOf({queries, space.sizeOf(mixing->features)}));
      if (yielded.size() == 1)
        softmax.values = skipRounding(space, mixing->factor.get());
    }
    softmax.op = plan::AttentionOp::create(b, types, body.queries, body.keys, body.captures, values,
                                           skipsHidden);
    body.finish(softmax.op, yielded);
    softmaxes.push_back(softmax);

    Value greatest =
        space.fromBatchMajor(b, softmax.op.getResult(0), space.queryAxis, maximum.result());
    later.moveToAnchor();
    if (weights)
      replace(b, *mixing,
              isPlainSoftmax(*weights, maximum) ? softmax.op.getResult(2)
                                                : weightedSumOf(b, softmax.op, *weights),
              space.queryAxis);
    maximum.op->getResult(0).replaceAllUsesWith(greatest);
    replaced.insert(maximum.op);
  }

  /// Replaces a sum along the keys by what a softmax has already computed, if it can. One is the
  /// softmax's divisor. Another is in its gradient: the sum of weights * (g @ values.T) is the sum
  /// of g * (weights @ values).
  bool deriveFromSoftmax(const Consumer &consumer) {
    if (consumer.kind != Consumer::Sum)
      return false;
    for (const Softmax &softmax : softmaxes) {
      std::optional<Weights> weights = weightsOf(consumer, softmax.scores);
      if (!weights || weights->products.size() > 1 || consumer.op->isBeforeInBlock(softmax.op) ||
          llvm::any_of(weights->factors, [&](const Factor &factor) { return variesByKey(factor); }))
        continue;
      GraphBuilder b(consumer.op);
      if (weights->products.empty()) {
        replace(b, consumer, sumOf(b, softmax.op, *weights), space.queryAxis);
        return true;
      }
      const ScoreProduct &product = *weights->products[0];
      if (skipRounding(space, space.sideOf(product, space.keyAxis)) != softmax.values)
        continue;
      Value gradient = space.toBatchMajor(b, space.sideOf(product, space.queryAxis),
                                          {Dims{space.queryAxis}, product.features});
      Value terms =
          b.mul(b.convert(gradient, space.element), weightedSumOf(b, softmax.op, *weights));
      replace(b, consumer, b.reduce(BinaryKind::Add, terms, rankOf(terms) - 1), space.queryAxis);
      return true;
    }
    return false;
  }

  static SmallVector<Operation *> opsOf(ArrayRef<const Consumer *> group) {
    return llvm::map_to_vector(group, [](const Consumer *consumer) { return consumer->op; });
  }

  /// Takes the first consumers, for as long as one op can compute them all.
  static SmallVector<const Consumer *> takeGroup(SmallVector<const Consumer *> &rest) {
    llvm::sort(rest, [](auto *a, auto *b) { return a->op->isBeforeInBlock(b->op); });
    SmallVector<const Consumer *> group{rest[0]};
    for (const Consumer *next : llvm::drop_begin(rest)) {
      Dependents later(opsOf(group), next->op);
      if (!later.canMove() || later.isNeededBy(next->op))
        break;
      group.push_back(next);
    }
    rest.erase(rest.begin(), rest.begin() + std::ssize(group));
    return group;
  }

  void raiseBackward(SmallVector<const Consumer *> group) {
    Dependents later(opsOf(group), group.back()->op);
    GraphBuilder b(group.back()->op);
    ScoreBody body(space, b);
    auto sumsKeys = [&](const Consumer *consumer) {
      return consumer->kind == Consumer::Product ? consumer->factor.get().has(space.keyAxis)
                                                 : !consumer->result().has(space.keyAxis);
    };
    auto ordered = llvm::filter_to_vector(group, sumsKeys);
    llvm::append_range(ordered, llvm::make_filter_range(group, std::not_fn(sumsKeys)));
    int64_t queries = space.sizeOf(space.queryAxis), keys = space.sizeOf(space.keyAxis);
    int64_t parts = std::min(llvm::divideCeilSigned(kWantedParts, space.sizeOf(space.batchAxes())),
                             llvm::divideCeilSigned(queries, kLeastPartQueries));

    SmallVector<Value> yielded, values, queryValues;
    SmallVector<Type> types;
    for (const Consumer *consumer : ordered) {
      bool isOverKeys = sumsKeys(consumer);
      Mapped factor = consumer->kind == Consumer::Product ? consumer->factor.get()
                                                          : Mapped{b.constant(space.element, 1)};
      (isOverKeys ? values : queryValues)
          .push_back(body.matrices(factor, isOverKeys ? space.keyAxis : space.queryAxis,
                                   consumer->features));
      yielded.push_back(body.elementOf(consumer->weights.get()));
      int64_t width = space.sizeOf(consumer->features);
      types.push_back(isOverKeys ? batchOf({queries, width}) : batchOf({keys, width}, parts));
    }
    auto op = plan::AttentionBackwardOp::create(b, types, body.queries, body.keys, body.captures,
                                                values, skipsHidden, queryValues);
    body.finish(op, yielded);
    for (auto [consumer, result] : llvm::zip_equal(ordered, op.getResults()))
      if (sumsKeys(consumer))
        replace(b, *consumer, result, space.queryAxis);
      else
        replace(b, *consumer, parts == 1 ? Value(result) : b.reduce(BinaryKind::Add, result, 0),
                space.keyAxis);
    later.moveToAnchor();
  }

  ScoreSpace &space;
  bool skipsHidden;
  std::vector<Softmax> softmaxes;
  DenseSet<Operation *> replaced;
};

} // namespace
} // namespace attention

namespace {

struct ArrangeAttention : impl::ArrangeAttentionBase<ArrangeAttention> {
  using ArrangeAttentionBase::ArrangeAttentionBase;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    SmallVector<Value> seeds;
    getOperation().walk([&](UnaryOp op) {
      if (op.getKind() == UnaryKind::Exp && rankOf(op) >= 2)
        seeds.push_back(op);
    });
    DenseSet<Value> explored;
    bool changed = false;
    for (Value seed : seeds) {
      if (explored.contains(seed))
        continue;
      attention::ScoreSpace space;
      bool isClosed = space.explore(seed);
      explored.insert_range(space.values());
      if (attention::Rewriter rewriter(space, skipMasked); isClosed && rewriter.isAttention()) {
        rewriter.rewrite();
        changed = true;
      }
    }
    // The scores are now dead, and the views around each op mostly cancel.
    OpPassManager cleanUp(ModuleOp::getOperationName());
    cleanUp.addPass(createSimplify({.fold = false}));
    if (changed && failed(runPipeline(cleanUp, getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::plait
