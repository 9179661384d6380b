// Cuts a long reduction, scan or scatter into parts, which threads can share. The parts
// depend on the shape alone, so the result has the same bits for any number of threads.
#include "dialects/plan/plan.h"
#include "passes/arrange/rewrites.h"
#include "passes/cost/cost_model.h"
#include "passes/passes.h"

namespace mlir::plait {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "passes/passes.h.inc"

namespace {

/// The elements that one part reads: enough to hide the cost of combining parts.
constexpr int64_t kPartElements = 16384;
/// With this many independent rows, there is enough to share already.
constexpr int64_t kEnoughRows = 16;

/// Reduces x along `dims`, with dimension `dim` among them taken in `parts` runs of `length`.
Value reduceByParts(GraphBuilder &b, BinaryKind combiner, Value x, ArrayRef<int64_t> dims,
                    int64_t dim, int64_t parts, int64_t length) {
  Dims shape = withDim(shapeOf(x), dim, {parts, length});
  Dims inner = llvm::map_to_vector(dims, [&](int64_t d) { return d >= dim ? d + 1 : d; });
  return b.reduce(combiner, b.reshape(b.sliceDim(x, dim, 0, parts * length), shape), inner);
}

void splitReduce(ReduceOp op) {
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  Value x = op.getInputs()[0];
  ArrayRef<int64_t> shape = shapeOf(x), dims = op.getDims();
  const int64_t *first = llvm::find_if(dims, [&](int64_t d) { return shape[d] > 1; });
  if (!combiner || first == dims.end() || countOf(x) < 4 * kPartElements)
    return;
  int64_t dim = *first, size = shape[dim], slab = llvm::product_of(shape.drop_front(dim + 1));
  int64_t terms = llvm::product_of(pick(shape, dims));
  // Each part must still shrink its input a good deal.
  int64_t length = std::max({kPartElements / slab, 32 * size / terms, int64_t{1}});
  if (llvm::product_of(shape.take_front(dim)) >= kEnoughRows || size < 4 * length)
    return;
  for (int64_t even = length; 2 * even > length; --even)
    if (size % even == 0) {
      length = even;
      break;
    }

  GraphBuilder b(op);
  Type element = elementOf(x);
  Type wide =
      isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32 ? b.getF32Type() : element;
  x = b.convert(x, wide);
  int64_t parts = size / length;
  Value partial = reduceByParts(b, *combiner, x, dims, dim, parts, length);
  Value total = b.reduce(*combiner, partial, dim - (first - dims.begin()));
  if (parts * length < size)
    total = b.binary(*combiner, total,
                     b.reduce(*combiner, b.sliceDim(x, dim, parts * length, size), dims));
  op.getResult(0).replaceAllUsesWith(
      b.convert(b.binary(*combiner, b.convert(op.getInits()[0], wide), total), element));
  op.erase();
}

/// The combiner of a body, unless grouping its terms anew could overflow where they did not.
std::optional<BinaryKind> matchRegroupable(Region &body) {
  std::optional<BinaryKind> combiner = matchCombiner(body);
  bool isProduct = combiner == BinaryKind::Mul && isa<FloatType>(elementOf(body.getArgument(0)));
  return isProduct ? std::nullopt : combiner;
}

/// Each run is scanned from the total of those before it, which a first pass finds.
Value splitScan(ScanOp op) {
  std::optional<BinaryKind> combiner = matchRegroupable(op.getBody());
  Value x = op.getInputs()[0];
  int64_t dim = op.getDimAttr().getInt(), size = shapeOf(x)[dim];
  if (!combiner || countOf(x) < 16 * kPartElements)
    return {};
  int64_t slab = llvm::product_of(shapeOf(x).drop_front(dim + 1));
  int64_t vectors = llvm::divideCeilSigned(slab, 2 * CostModel::generic().lanes());
  int64_t run = std::max<int64_t>(kPartElements / slab, 64),
          runs = llvm::divideCeilSigned(size, run);
  if (llvm::product_of(shapeOf(x).take_front(dim)) * vectors >= kEnoughRows || runs < 4)
    return {};
  GraphBuilder b(op);
  Type element = elementOf(x);
  Type carried = combiner == BinaryKind::Add && isa<FloatType>(element) ? b.getF64Type() : element;
  Value terms = b.convert(x, carried);
  Value totals = reduceByParts(b, *combiner, op.getReverse() ? b.reverse(terms, dim) : terms, dim,
                               dim, runs - 1, run);
  Value identity = b.splat(getIdentity(*combiner, carried));
  totals = b.padDim(totals, identity, dim, 1, 0);
  auto inits = ScanOp::create(b, totals, b.convert(op.getInits()[0], carried), dim, false);
  b.buildCombiner(inits.getBody(), totals, *combiner);
  return copyBody(op, plan::ScanRunsOp::create(b, op.getResultTypes(), op.getInputs(),
                                               inits.getResults(), dim, run, op.getReverse()))[0];
}

/// Many small updates of a small table, as in a histogram: each part has a table of its own.
Value splitScatter(ScatterOp op) {
  constexpr int64_t kMaxTables = 64, kUpdatesPerEntry = 8;
  std::optional<BinaryKind> combiner = matchRegroupable(op.getBody());
  Value table = op.getInputs()[0];
  int64_t count = countOf(op.getIndices()[0]);
  ArrayRef<int64_t> block = shapeOf(op.getUpdates()[0]).drop_front(op.getBatch().size());
  int64_t least = std::max(kPartElements, kUpdatesPerEntry * countOf(table));
  int64_t parts = std::min({countOf(op.getUpdates()[0]) / least, count, kMaxTables});
  if (!combiner || isNarrowFloat(elementOf(table)) || parts < 2 ||
      std::ssize(block) != rankOf(table))
    return {};
  parts = static_cast<int64_t>(llvm::bit_floor<uint64_t>(parts));
  GraphBuilder b(op);
  // Scatters the positions from `first` on, in the shape `positions`.
  auto scatter = [&](Value into, int64_t first, ArrayRef<int64_t> positions, const Dims &batch) {
    auto take = [&](Value x, ArrayRef<int64_t> inner) {
      x = b.reshape(x, concat(count, inner));
      return b.reshape(b.sliceDim(x, 0, first, first + llvm::product_of(positions)),
                       concat(positions, inner));
    };
    auto indices = llvm::map_to_vector(op.getIndices(), [&](Value x) { return take(x, {}); });
    auto dims = llvm::map_to_vector(
        op.getDims(), [&](int64_t dim) { return dim + rankOf(into) - rankOf(table); });
    return copyBody(op, ScatterOp::create(b, into.getType(), into, indices,
                                          take(op.getUpdates()[0], block), dims, batch))[0];
  };
  Value tables = b.splat(getIdentity(*combiner, elementOf(table)), concat(parts, shapeOf(table)));
  tables = scatter(tables, 0, {parts, count / parts}, {0, -1});
  Value total = b.binary(*combiner, table, b.reduce(*combiner, tables, 0));
  int64_t left = count % parts;
  return left == 0 ? total : scatter(total, count - left, left, {-1});
}

struct SplitReductions : impl::SplitReductionsBase<SplitReductions> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<plan::PlanDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (auto reduce = dyn_cast<ReduceOp>(op))
        splitReduce(reduce);
      else if (auto scan = dyn_cast<ScanOp>(op))
        replaceIfAny(op, splitScan(scan));
      else if (auto scatter = dyn_cast<ScatterOp>(op))
        replaceIfAny(op, splitScatter(scatter));
    });
  }
};

} // namespace
} // namespace mlir::plait
