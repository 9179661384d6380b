// Ops with a body: reduce, reduce_window and scan.
#include "passes/partition/rule.h"

namespace mlir::plait::partition {
namespace {

using Values = SmallVector<Value>;

ValueRange tensorsOf(const Site &site) {
  return ValueRange(site.operands).take_front(site.op->getNumResults());
}

ValueRange initsOf(const Site &site) {
  return ValueRange(site.operands).take_back(site.op->getNumResults());
}

/// The body of a reduction, with an identity. A body that has no known one, such as argmax's, gets
/// one from an extra boolean tensor that tells whether there is an element at all.
class Monoid {
public:
  explicit Monoid(const Site &site)
      : b(site.b), body(site.op->getRegion(0)), combiner(matchCombiner(body)) {
    for (Value x : initsOf(site))
      identity.push_back(combiner ? b.splat(getIdentity(*combiner, elementOf(x))) : b.zeroLike(x));
    if (!combiner)
      identity.push_back(b.integer(b.getI1Type(), 0));
  }

  /// The other methods work on lifted tensors.
  Values lift(ValueRange tensors) {
    Values lifted(tensors);
    if (!combiner)
      lifted.push_back(b.integer(b.getI1Type(), 1, shapeOf(tensors[0])));
    return lifted;
  }

  Values lower(ValueRange lifted) const { return lifted.take_front(body.getNumArguments() / 2); }

  /// Puts the identity where `mask` is false.
  Values keep(Value mask, Values lifted) {
    lifted.back() = b.keep(mask, lifted.back(), identity.back());
    return lifted;
  }

  template <typename Op, typename... Attributes>
  Op create(ValueRange lifted, ValueRange inits, Attributes... attributes) {
    auto op = Op::create(b, lifted, inits, attributes...);
    b.buildBody(op.getBody(), lifted,
                [&](GraphBuilder &inner, ValueRange scalars) { return combine(inner, scalars); });
    return op;
  }

  /// Reduces along `dims`, which stay, with size 1.
  Values total(ValueRange lifted, ValueRange inits, ArrayRef<int64_t> dims) {
    Dims shape(shapeOf(lifted[0]));
    for (int64_t dim : dims)
      shape[dim] = 1;
    return llvm::map_to_vector(create<ReduceOp>(lifted, inits, dims).getResults(),
                               [&](Value x) { return b.reshape(x, shape); });
  }

  Values identity;

private:
  Values combine(GraphBuilder &inner, ValueRange scalars) const {
    ValueRange old = scalars.take_front(identity.size()), next = scalars.take_back(identity.size());
    if (combiner)
      return {inner.binary(*combiner, old[0], next[0])};
    Values results = inlineBody(inner, body, lower(old), lower(next));
    for (auto [i, result] : llvm::enumerate(results))
      result = inner.select(next.back(), inner.select(old.back(), result, next[i]), old[i]);
    results.push_back(inner.binary(BinaryKind::Or, old.back(), next.back()));
    return results;
  }

  DeviceBuilder &b;
  Region &body;
  std::optional<BinaryKind> combiner;
};

/// Every device gets the others' results, and reduces them in order, after the initial values.
Shares reduceInOrder(Site &site, ReduceOp op, ArrayRef<Strip> strips) {
  DeviceBuilder &b = site.b;
  const Strip &strip = strips[0];
  Monoid monoid(site);
  Value real = b.unpadded(shapeOf(site.operands[0]), strips);
  Values inputs = monoid.keep(real, monoid.lift(tensorsOf(site)));
  Values parts = monoid.lower(monoid.total(inputs, monoid.identity, op.getDims()));
  int64_t filledTiles = llvm::divideCeilSigned(strip.size, strip.tileSize());
  for (auto [x, all] : llvm::zip(site.operands, b.allGather(parts, strip.axes, strip.dim)))
    x = b.sliceDim(all, strip.dim, 0, filledTiles);
  return resultsOf(site.clone());
}

bool quoteReduce(Quote &quote) {
  auto op = cast<ReduceOp>(quote.op);
  SmallVector<Strip> strips = quote.operandStrips(0, op.getDims());
  if (std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
      combiner || strips.empty()) {
    quote.leavePartial(strips, combiner.value_or(BinaryKind::Add));
    return true;
  }
  int64_t bytes = 0;
  for (unsigned i : llvm::seq(op.getNumResults()))
    bytes += bytesOf(quote.resultType(i)) * (strips[0].tiles() - 1);
  quote.send(static_cast<double>(bytes), strips[0].axes);
  // Only the tiles of the major dimension are runs of the row-major order.
  return strips.size() == 1 && llvm::none_of(op.getDims(), [&](int64_t dim) {
           return dim < strips[0].dim && quote.operandStrip(0, dim).size > 1;
         });
}

Shares emitReduce(Site &site) {
  auto op = cast<ReduceOp>(site.op);
  SmallVector<Strip> strips = site.operandStrips(0, op.getDims());
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  if (strips.empty())
    return resultsOf(site.clone());
  if (!combiner)
    return reduceInOrder(site, op, strips);
  site.reduceOver(strips, *combiner, 0, 1);
  return resultsOf(site.clone());
}

bool isPlainSum(OpOperand &operand) {
  auto op = cast<ReduceOp>(operand.getOwner());
  return firstOperand(operand) && matchCombiner(op.getBody()) == BinaryKind::Add &&
         isRepeatable(op.getInits()[0], BinaryKind::Add);
}

std::vector<Halo> halosOf(const Split &split) {
  std::vector<Halo> halos;
  for (auto [dim, window] : llvm::enumerate(cast<ReduceWindowOp>(split.op).getWindow()))
    if (Strip result = split.resultStrip(static_cast<int64_t>(dim));
        result.isSplit() && !window.isTrivial())
      halos.push_back(Halo::forResult(split.operandStrip(0, result.dim), window, result));
  return halos;
}

bool quoteReduceWindow(Quote &quote) {
  auto op = cast<ReduceWindowOp>(quote.op);
  for (auto [size, axes] : llvm::zip_equal(op.getSizes(), quote.placement.results[0].dims))
    if (size == 0 && !axes.empty())
      return false;
  std::vector<Halo> halos = halosOf(quote);
  for (unsigned i : llvm::seq(op.getNumResults()))
    quote.fetchHalos(quote.operandType(i), halos);
  return true;
}

Shares emitReduceWindow(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<ReduceWindowOp>(site.op);
  std::vector<Halo> halos = halosOf(site);
  if (halos.empty())
    return resultsOf(site.clone());
  Monoid monoid(site);
  Values inputs =
      llvm::map_to_vector(tensorsOf(site), [&](Value x) { return fetchHalos(b, x, halos); });
  Value real = maskHalos(b, shapeOf(inputs[0]), halos);
  inputs = monoid.keep(real, monoid.lift(inputs));
  for (auto [x, fill] : llvm::zip_equal(inputs, monoid.identity))
    x = alignHalos(b, x, fill, halos);
  auto local = monoid.create<ReduceWindowOp>(inputs, monoid.lift(initsOf(site)), op.getSizes(),
                                             op.getStrides(), op.getLow(), op.getHigh(),
                                             op.getInputDilation(), op.getWindowDilation());
  setLocalWindows(local, halos, 0);
  for (Value result : local.getResults())
    result.setType(site.resultType().clone(elementOf(result)));
  return monoid.lower(local.getResults());
}

bool quoteScan(Quote &quote) {
  Strip strip = quote.resultStrip(static_cast<int64_t>(cast<ScanOp>(quote.op).getDim()));
  if (strip.isSplit())
    quote.gather(strip, 1, quote.op->getNumResults());
  return true;
}

/// Devices exchange the totals of their tiles, and each scans on from the total of those before it.
Shares emitScan(Site &site) {
  DeviceBuilder &b = site.b;
  auto op = cast<ScanOp>(site.op);
  Strip strip = site.resultStrip(static_cast<int64_t>(op.getDim()));
  if (!strip.isSplit())
    return resultsOf(site.clone());
  auto inScanOrder = [&](Values tensors) {
    for (Value &x : tensors)
      x = op.getReverse() ? b.reverse(x, strip.dim) : x;
    return tensors;
  };
  if (std::optional<BinaryKind> combiner = matchCombiner(op.getBody()))
    site.widen(*combiner);
  Monoid monoid(site);
  // Going forward, padding comes after every element, and so reaches none.
  Value real = op.getReverse() ? b.unpadded(shapeOf(site.operands[0]), strip) : Value();
  Values inputs = inScanOrder(monoid.keep(real, monoid.lift(tensorsOf(site))));
  Values totals = inScanOrder(
      b.allGather(monoid.total(inputs, monoid.identity, strip.dim), strip.axes, strip.dim));
  Value place = b.coordinate(strip.axes);
  Value earlier = b.within(shapeOf(totals[0]), strip.dim, {},
                           op.getReverse() ? b.sub(b.position(strip.tiles() - 1), place) : place);
  totals = monoid.keep(earlier, totals);
  Values carries = monoid.total(totals, monoid.lift(initsOf(site)), strip.dim);
  for (auto [x, carry] : llvm::zip_equal(inputs, carries))
    x = b.concatenate({carry, x}, strip.dim);
  Values results =
      monoid.lower(monoid.create<ScanOp>(inputs, monoid.identity, op.getDim(), false).getResults());
  for (Value &x : results)
    x = b.sliceDim(x, strip.dim, 1, strip.tileSize() + 1);
  return inScanOrder(results);
}

} // namespace

void addReductionRules(RuleTable &table) {
  addRule<ReduceOp>(table, {quoteReduce, emitReduce, isPlainSum});
  addRule<ReduceWindowOp>(table, {quoteReduceWindow, emitReduceWindow});
  addRule<ScanOp>(table, {quoteScan, emitScan});
}

} // namespace mlir::plait::partition
