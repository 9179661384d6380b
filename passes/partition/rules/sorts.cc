// Sorts along a split dimension: a top-k merges the best of each tile, and a full sort exchanges.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

using Values = SmallVector<Value>;

/// How many leading elements of `sorted` along `dim` are ever read.
int64_t usedLength(ValueRange sorted, int64_t dim) {
  int64_t length = 1;
  for (Value tensor : sorted)
    for (Operation *user : tensor.getUsers()) {
      auto slice = dyn_cast<SliceOp>(user);
      length = std::max(length, slice                ? slice.getLimits()[dim]
                                : isa<ShardOp>(user) ? usedLength(user->getResults(), dim)
                                                     : kMaxElements);
    }
  return length;
}

/// Sorts as `op` does. An extra tensor of booleans is false for padding, which goes last. One of
/// integers holds positions, which order equal elements, and which from `size` on are padding.
Values sortLocally(DeviceBuilder &b, SortOp op, const Values &inputs, int64_t size) {
  size_t count = op.getNumResults();
  auto sort = SortOp::create(b, inputs, op.getDim());
  b.buildBody(sort.getBody(), inputs, [&](GraphBuilder &inner, ValueRange scalars) -> Values {
    ValueRange first = scalars.take_front(inputs.size()), second = scalars.take_back(inputs.size());
    auto precedes = [&](ValueRange x, ValueRange y) {
      return inlineBody(inner, op.getBody(), x.take_front(count), y.take_front(count))[0];
    };
    Value before = precedes(first, second);
    if (inputs.size() == count)
      return {before};
    Value isReal[] = {first.back(), second.back()};
    if (!elementOf(first.back()).isInteger(1)) {
      Value isEarlier = inner.compare(Comparison::Lt, first.back(), second.back());
      before = inner.select(precedes(second, first), before,
                            inner.binary(BinaryKind::Or, before, isEarlier));
      for (Value &x : isReal)
        x = inner.compare(Comparison::Lt, x, inner.integerLike(x, size));
    }
    return {inner.select(isReal[1], inner.binary(BinaryKind::And, isReal[0], before), isReal[0])};
  });
  return sort.getResults();
}

/// The first k of all are among each tile's first k.
Shares emitTopK(Site &site, const Strip &strip) {
  DeviceBuilder &b = site.b;
  auto op = cast<SortOp>(site.op);
  Values tensors = site.operands;
  if (Value real = b.unpadded(shapeOf(tensors[0]), strip))
    tensors.push_back(real);
  tensors = sortLocally(b, op, tensors, strip.size);
  for (Value &x : tensors)
    x = b.sliceDim(x, strip.dim, 0, usedLength(op.getResults(), strip.dim));
  tensors = sortLocally(b, op, b.allGather(tensors, strip.axes, strip.dim), strip.size);
  tensors.truncate(op.getNumResults());
  for (Value &x : tensors)
    x = b.windowAt(x, strip.dim, {}, 0, strip.size);
  return tensors;
}

/// Columnsort needs its s columns to be at least 2 (s - 1)^2 long, and to divide into 2 s parts.
int64_t columnLength(const Strip &strip) {
  int64_t columns = strip.tiles();
  return static_cast<int64_t>(
      llvm::alignTo(std::max(strip.tileSize(), 2 * (columns - 1) * (columns - 1)), 2 * columns));
}

/// Leighton's columnsort, with a column on each device: four local sorts and three exchanges of
/// fixed sizes, however many devices there are. Positions travel along, to keep it stable.
class Columnsort {
public:
  Columnsort(Site &site, const Strip &strip)
      : b(site.b), op(cast<SortOp>(site.op)), strip(strip), length(columnLength(strip)) {
    for (Value x : site.operands)
      tensors.push_back(b.padDim(x, b.zeroLike(x), strip.dim, 0, length - strip.tileSize()));
    ArrayRef<int64_t> shape = shapeOf(tensors[0]);
    Type index = llvm::isInt<32>(length * strip.tiles()) ? b.getI32Type() : b.getI64Type();
    Value positions = b.add(b.iota(index, shape, strip.dim), b.convert(b.offset(strip), index));
    tensors.push_back(b.select(b.within(shape, strip.dim, {}, b.position(strip.tileSize())),
                               positions, b.integerLike(positions, strip.size)));
  }

  Shares run() {
    for (bool dealsRoundRobin : {true, false}) {
      tensors = sorted(tensors);
      deal(dealsRoundRobin);
    }
    tensors = sorted(tensors);
    mergeWithNeighbours();
    tensors.pop_back();
    for (Value &x : tensors)
      x = retile(b, x, strip, strip.tileSize());
    return tensors;
  }

private:
  Values sorted(const Values &inputs) { return sortLocally(b, op, inputs, strip.size); }

  /// Gives each device an equal share of every column: each s-th element, or else one run.
  void deal(bool isRoundRobin) {
    int64_t dim = strip.dim, columns = strip.tiles();
    Dims flat(shapeOf(tensors[0])), shares = flat;
    shares[dim] = length / columns;
    shares.insert(shares.begin() + dim + (isRoundRobin ? 1 : 0), columns);
    for (Value &x : tensors)
      x = b.reshape(b.allToAll(b.reshape(x, shares), strip.axes, isRoundRobin ? dim + 1 : dim,
                               isRoundRobin ? dim : dim + 1),
                    flat);
  }

  /// Sends `x` to the device `step` places on.
  Value shift(Value x, int64_t step) {
    Dims pairs;
    for (const std::vector<int64_t> &group : b.groups(strip.axes).listDevices())
      for (int64_t source : llvm::seq(strip.tiles()))
        if (source + step >= 0 && source + step < strip.tiles())
          pairs.append({group[source], group[source + step]});
    return b.permute(x, pairs);
  }

  /// Sorts the second half of each column together with the first half of the next.
  void mergeWithNeighbours() {
    int64_t dim = strip.dim;
    auto half = [&](Value x, int64_t which) {
      return b.sliceDim(x, dim, which * length / 2, (which + 1) * length / 2);
    };
    Values merged = sorted(llvm::map_to_vector(
        tensors, [&](Value x) { return b.concatenate({shift(half(x, 1), 1), half(x, 0)}, dim); }));
    Value place = b.coordinate(strip.axes);
    Value isFirst = b.compare(Comparison::Eq, place, b.position(0));
    Value isLast = b.compare(Comparison::Eq, place, b.position(strip.tiles() - 1));
    for (auto [x, both] : llvm::zip_equal(tensors, merged)) {
      Value low = b.select(isFirst, half(x, 0), half(both, 1));
      x = b.concatenate({low, b.select(isLast, half(x, 1), shift(half(both, 0), -1))}, dim);
    }
  }

  DeviceBuilder &b;
  SortOp op;
  Strip strip;
  int64_t length;
  Values tensors;
};

bool quoteSort(Quote &quote) {
  auto op = cast<SortOp>(quote.op);
  Strip strip = quote.operandStrip(0, static_cast<int64_t>(op.getDim()));
  if (!strip.isSplit())
    return true;
  if (int64_t k = usedLength(op.getResults(), strip.dim); k <= strip.tileSize()) {
    quote.gather(strip, k, op.getNumResults());
    for (Layout &layout : quote.placement.results)
      layout.dims[strip.dim].clear();
    return true;
  }
  int64_t length = columnLength(strip), bytes = 4;
  for (Value input : quote.inputs)
    bytes += elementBytes(elementOf(input));
  int64_t lines = quote.operandType(0).getNumElements() / strip.tileSize();
  double column = static_cast<double>(lines) * static_cast<double>(length * bytes);
  double dealt = 1 - 1 / static_cast<double>(strip.tiles());
  for (double share : {dealt, dealt, 0.5, 0.5})
    quote.send(share * column, strip.axes);
  // A column that is longer than all the elements together would gain nothing over a gather.
  return length < strip.size;
}

Shares emitSort(Site &site) {
  Strip strip = site.operandStrip(0, static_cast<int64_t>(cast<SortOp>(site.op).getDim()));
  if (!strip.isSplit())
    return resultsOf(site.clone());
  return site.resultStrip(strip.dim).isSplit() ? Columnsort(site, strip).run()
                                               : emitTopK(site, strip);
}

} // namespace

void addSortRules(RuleTable &table) { addRule<SortOp>(table, {quoteSort, emitSort}); }

} // namespace mlir::plait::partition
