// Ops that combine, order or map elements by a scalar body.
#include "passes/import/elementwise.h"
#include "passes/import/scalar_body.h"
#include "passes/import/window.h"

namespace mlir::plait::importer {
namespace {

using Form = ScalarBody::Form;

/// The largest window for which select_and_scatter is a sum of shifted tensors. A guess: the work
/// and the code grow with the window, and a scatter's do not.
constexpr int64_t kMaxUnrolledWindow = 16;

/// The operands of a reduction, in the types of its body.
struct Reduction {
  explicit Reduction(SourceOp &op) {
    size_t count = op.results.size();
    if (!op.require(op.operands.size() == 2 * count, "there are ", op.operands.size(),
                    " operands for ", count, " results; expected inputs and initial values"))
      return;
    inputs = Tensors(ArrayRef(op.operands).take_front(count));
    inits = Tensors(ArrayRef(op.operands).take_back(count));
    op.requireSameShapes("inputs", inputs);
    for (auto [input, init] : llvm::zip_equal(inputs, inits))
      op.requireType("an initial value", init, scalarType(input.element()));
    inputs = promoteFor(op, op.region(), inputs);
    inits = promoteFor(op, op.region(), inits);
  }

  template <typename Op, typename... Attributes>
  Tensors build(GraphBuilder &b, ScalarBody &body, Attributes... attributes) const {
    Operation *op =
        Op::create(b, ValueRange(partsOf(inputs)), ValueRange(partsOf(inits)), attributes...);
    body.moveInto(op);
    return fromParts(op->getResults(), typesOf(inputs));
  }

  Tensors inputs, inits;
};

Tensors importReduce(SourceOp &op) {
  Reduction reduction(op);
  ScalarBody body(op, op.region(), "the body", Form::kCombiner, reduction.inputs);
  if (!op.ok())
    return {};
  Dims dims = op.dims("dimensions", op[0].rank());
  llvm::sort(dims);
  return reduction.build<ReduceOp>(op.b, body, ArrayRef(dims));
}

/// Whether it makes no difference how often `init` is combined into a result.
bool isAbsorbed(BinaryKind combiner, Value init) {
  if (combiner != BinaryKind::Add && combiner != BinaryKind::Mul && combiner != BinaryKind::Xor)
    return true;
  TypedAttr value = matchSplat(init);
  auto real = dyn_cast_or_null<FloatAttr>(value);
  return value == getIdentity(combiner, elementOf(init)) ||
         (combiner == BinaryKind::Add && real && real.getValue().isZero());
}

/// The dimension along which each window holds all elements up to, or from, its own.
std::optional<int64_t> findRunningDim(const Window &window, ArrayRef<int64_t> shape) {
  auto sliding = llvm::filter_to_vector(llvm::seq(std::ssize(shape)),
                                        [&](int64_t dim) { return !window[dim].isTrivial(); });
  if (sliding.size() != 1)
    return std::nullopt;
  WindowDim along = window[sliding[0]];
  bool isRunning = along.size == shape[sliding[0]] && along.stride == 1 &&
                   along.inputDilation == 1 && along.windowDilation == 1 &&
                   std::min(along.low, along.high) == 0 && along.low + along.high == along.size - 1;
  return isRunning ? std::optional(sliding[0]) : std::nullopt;
}

/// Writes the window's padding and holes into the inputs, as initial values.
void padExplicitly(SourceOp &op, Reduction &reduction, Window &window) {
  Dims interior, shape;
  for (auto [dim, size] : llvm::enumerate(op[0].shape())) {
    interior.push_back(window.inputDilation[dim] - 1);
    shape.push_back(size + std::max<int64_t>(size - 1, 0) * interior[dim] + window.low[dim] +
                    window.high[dim]);
  }
  if (!op.require(isGraphTensor(typeOf(op[0].re).clone(shape)), "the padded input, of ",
                  describeShape(shape), ", is too large"))
    return;
  for (auto [input, init] : llvm::zip_equal(reduction.inputs, reduction.inits))
    input = input.zip(init, [&](Value x, Value fill) {
      return op.b.pad(x, fill, window.low, window.high, interior);
    });
  window.low = window.high = Dims(shape.size(), 0);
  window.inputDilation.assign(shape.size(), 1);
}

Tensors importReduceWindow(SourceOp &op) {
  Reduction reduction(op);
  ScalarBody body(op, op.region(), "the body", Form::kCombiner, reduction.inputs);
  if (!op.ok())
    return {};
  Window window(op, op[0].shape(), op.list("window_dimensions", op[0].rank(), 1), "base_dilations",
                "window_dilations");
  if (!op.requireResultShape(window.counts))
    return {};
  std::optional<BinaryKind> combiner = body.getCombiner();
  bool absorbed = combiner && isAbsorbed(*combiner, reduction.inits[0].re);
  // The specification leaves open how often the initial value counts, so a scan is always right.
  // It is passed over only where it is known to differ from what padding gives.
  if (auto dim = findRunningDim(window, op[0].shape()); dim && (absorbed || !combiner)) {
    // In reverse, what a scan has accumulated comes later in the window than its next element.
    bool isReverse = window.low[*dim] == 0;
    if (isReverse)
      body.swapArguments();
    return reduction.build<ScanOp>(op.b, body, *dim, isReverse);
  }
  if (!absorbed && op.result().getNumElements() != 0)
    padExplicitly(op, reduction, window);
  return reduction.build<ReduceWindowOp>(
      op.b, body, ArrayRef(window.sizes), ArrayRef(window.strides), ArrayRef(window.low),
      ArrayRef(window.high), ArrayRef(window.inputDilation), ArrayRef(window.windowDilation));
}

/// The part of select_and_scatter that comes after its checks.
class WindowScatter {
public:
  WindowScatter(SourceOp &op, const Window &window)
      : op(op), b(op.b), window(window), shape(op[0].shape()), steps(shape.size(), 0) {
    int64_t count = 1;
    for (int64_t dim : llvm::reverse(llvm::seq(op[0].rank())))
      if (!window[dim].isTrivial()) {
        steps[dim] = count;
        count *= shape[dim];
      }
    position = count <= INT32_MAX ? b.getI32Type() : b.getI64Type();
  }

  /// The position of each window's selected element, or -1 if the window is all padding.
  Expr findSelected(ScalarBody &prefers) {
    Dims ones(shape.size(), 1);
    Tensors inputs{op[0], Value(positionsIn(shape, ones))};
    Tensors inits{zeros(b, scalarType(op[0].element())), b.integer(position, -1)};
    auto reduce = ReduceWindowOp::create(b, partsOf(inputs), partsOf(inits), window.sizes,
                                         window.strides, window.low, window.high, ones, ones);
    ScalarBody body(op, "the select region", typesOf(inits), [&](Tensors scalars) -> Tensors {
      Expr held(b, scalars[1].re), offered(b, scalars[3].re);
      Expr preferred(b, prefers.apply({scalars[0], scalars[2]}, {})[0].re);
      Expr keep = (offered < 0) | ((held >= 0) & preferred);
      return {select(b, keep, scalars[0], scalars[2]), Value(select(keep, held, offered))};
    });
    body.moveInto(reduce);
    return {b, reduce.getResults().back()};
  }

  /// Combines into `result` what lands on it from each place in the window.
  Value combineShifted(BinaryKind combiner, Expr selected, Value source, Value result) {
    Value identity = b.splat(getIdentity(combiner, elementOf(source)));
    Expr relative = selected - positionsIn(window.counts, window.strides);
    // Later places first, so that an element meets its sources in their own order.
    for (int64_t place : llvm::reverse(llvm::seq(llvm::product_of(window.sizes)))) {
      Dims low(shape.size()), high(shape.size()), interior(shape.size());
      uint64_t offset = 0;
      for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
        low[dim] = place % window.sizes[dim] - window.low[dim];
        place /= window.sizes[dim];
        interior[dim] = window.counts[dim] > 1 ? window.strides[dim] - 1 : 0;
        high[dim] = shape[dim] - low[dim] - (window.counts[dim] - 1) * window.strides[dim] - 1;
        offset += static_cast<uint64_t>(low[dim]) * steps[dim];
      }
      // A place in the padding may share its number with a real one, but the pad cuts it off.
      Value landing = b.select(equal(relative, offset), source, identity);
      result = b.binary(combiner, result, b.pad(landing, identity, low, high, interior));
    }
    return result;
  }

  /// Where windows do not overlap, each element need only ask its own whether it was selected.
  Value combineOwn(BinaryKind combiner, Expr selected, Value source, Value result) {
    auto spread = [&](Value x, Value fill) {
      for (int64_t dim : llvm::seq(std::ssize(shape))) {
        Dims sizes(shapeOf(x));
        int64_t stride = window.counts[dim] > 1 ? window.strides[dim] : window.sizes[dim];
        Dims repeated = sizes;
        repeated.insert(repeated.begin() + dim + 1, stride);
        sizes[dim] *= stride;
        if (stride > 1)
          x = b.reshape(b.broadcast(x, repeated, otherDims(std::ssize(repeated), dim + 1)), sizes);
        x = b.padDim(x, fill, dim, -window.low[dim], shape[dim] + window.low[dim] - sizes[dim]);
      }
      return x;
    };
    Value identity = b.splat(getIdentity(combiner, elementOf(source)));
    Expr isSelected = equal(positionsIn(shape, Dims(shape.size(), 1)),
                            selected.with(spread(selected, b.integer(position, -1))));
    return b.binary(combiner, result, b.select(isSelected, spread(source, identity), identity));
  }

  Tensor scatter(ScalarBody &body, Expr selected, Tensor source, Tensor result) {
    SmallVector<Value> indices;
    Dims dims, batch(shape.size(), -1);
    for (int64_t dim : llvm::seq(std::ssize(shape))) {
      if (steps[dim] == 0) {
        batch[dim] = dim;
        continue;
      }
      dims.push_back(dim);
      indices.push_back(select(selected < 0, -1, selected / steps[dim] % shape[dim]));
    }
    if (dims.empty())
      return body.apply({result, source}, shape)[0];
    source = reshape(b, source, concat(window.counts, Dims(dims.size(), 1)));
    auto scatter = ScatterOp::create(b, partTypesOf(result.type()), partsOf(result), indices,
                                     partsOf(source), dims, batch);
    body.moveInto(scatter);
    return fromParts(scatter.getResults(), result.type())[0];
  }

private:
  /// Numbers the points of a grid over the operand, by the dimensions that the window slides along.
  Expr positionsIn(ArrayRef<int64_t> grid, ArrayRef<int64_t> strides) {
    Expr sum(b, b.integer(position, 0, grid));
    for (int64_t dim : llvm::seq(std::ssize(grid)))
      if (steps[dim] != 0)
        sum = sum + Expr(b, b.iota(position, grid, dim)) *
                        (static_cast<uint64_t>(steps[dim]) * strides[dim]);
    return sum;
  }

  SourceOp &op;
  GraphBuilder &b;
  const Window &window;
  ArrayRef<int64_t> shape;
  /// What a step along each dimension adds to a position.
  Dims steps;
  Type position;
};

Tensors importSelectAndScatter(SourceOp &op) {
  Window window(op, op[0].shape(), op.list("window_dimensions", op[0].rank(), 1, 1), "", "");
  op.requireShape("the source", op[1].shape(), window.counts);
  op.requireType("the source", op[1], op[0].type().clone(op[1].shape()));
  op.requireType("the initial value", op[2], scalarType(op[0].element()));
  Tensor source = promoteFor(op, op.region(1), op[1])[0];
  Tensor init = promoteFor(op, op.region(1), op[2])[0];
  ScalarBody prefers(op, op.region(0), "the select region", Form::kComparator, op[0]);
  ScalarBody body(op, op.region(1), "the scatter region", Form::kCombiner, source);
  if (!op.ok())
    return {};
  Tensor result = broadcast(op.b, init, op[0].shape());
  if (countOf(source.re) == 0 || countOf(result.re) == 0)
    return {result};
  WindowScatter scatter(op, window);
  Expr selected = scatter.findSelected(prefers);
  int64_t room = kMaxUnrolledWindow;
  for (int64_t size : window.sizes)
    room /= size;
  std::optional<BinaryKind> combiner = body.getCombiner();
  bool isTiling = llvm::all_of(llvm::seq(op[0].rank()), [&](int64_t dim) {
    return window.counts[dim] == 1 || window.strides[dim] == window.sizes[dim];
  });
  if (combiner && isTiling && op[0].rank() < kMaxRank)
    return {scatter.combineOwn(*combiner, selected, source.re, result.re)};
  if (combiner && room > 0)
    return {scatter.combineShifted(*combiner, selected, source.re, result.re)};
  return {scatter.scatter(body, selected, source, result)};
}

Tensors importMap(SourceOp &op) {
  if (!op.requireSameShapes("inputs", op.operands))
    return {};
  op.require(llvm::equal(op.integers("dimensions"), llvm::seq(op[0].rank())),
             "dimensions must list all ", op[0].rank(), " dimensions in order");
  ScalarBody body(op, op.region(), "the body", Form::kMap, op.operands);
  return op.ok() ? body.apply(op.operands, op[0].shape()) : Tensors();
}

Tensors importSort(SourceOp &op) {
  if (!op.requireSameShapes("inputs", op.operands))
    return {};
  int64_t rank = op[0].rank(), dim = op.integer("dimension", -rank, -1);
  dim += dim < 0 ? rank : 0;
  op.requireDims("dimension", dim, rank);
  ScalarBody body(op, op.region(), "the comparator", Form::kComparator, op.operands);
  if (!op.ok())
    return {};
  auto sort = SortOp::create(op.b, partsOf(op.operands), dim);
  body.moveInto(sort);
  return fromParts(sort.getResults(), typesOf(op.operands));
}

Tensors importTopK(SourceOp &op) {
  GraphBuilder &b = op.b;
  int64_t k = op.integer("k", 0), last = op[0].rank() - 1;
  op.require(!op[0].isComplex() && last >= 0, "cannot order the rows of ", op[0].type());
  if (!op.ok() || !op.require(k <= op[0].shape()[last], "k is ", k, ", but a row has only ",
                              op[0].shape()[last], " elements"))
    return {};
  SmallVector<Value> inputs{op[0].re, b.iota(b.getI32Type(), op[0].shape(), last)};
  auto sort = SortOp::create(b, inputs, last);
  b.buildBody(sort.getBody(), inputs,
              [](GraphBuilder &b, ValueRange scalars) -> SmallVector<Value> {
                Expr first = getOrderKey({b, scalars[0]}), second = getOrderKey({b, scalars[2]});
                return {first > second};
              });
  return {b.sliceDim(sort.getResult(0), last, 0, k), b.sliceDim(sort.getResult(1), last, 0, k)};
}

} // namespace

void addReductionRules(Rules &rules) {
  rules["chlo.top_k"] = {importTopK, 1, 2};
  rules["stablehlo.map"] = {importMap, kAnyCount, 1, 1};
  rules["stablehlo.reduce"] = {importReduce, kAnyCount, kAnyCount, 1};
  rules["stablehlo.reduce_window"] = {importReduceWindow, kAnyCount, kAnyCount, 1};
  rules["stablehlo.select_and_scatter"] = {importSelectAndScatter, 3, 1, 2};
  rules["stablehlo.sort"] = {importSort, kAnyCount, kAnyCount, 1};
}

} // namespace mlir::plait::importer
