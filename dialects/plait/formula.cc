#include "dialects/plait/formula.h"

#include "dialects/simd/narrow.h"

namespace mlir::plait {
namespace {

/// Inner loops of at most this many steps in all are unrolled: a 3x3 window, a 3-vector.
constexpr int64_t kMaxUnrolled = 9;

/// Each reshape that mixes dimensions multiplies an index's terms and its apparent range. Past
/// these bounds, which layouts in real use stay far within, a coordinate is computed and started
/// afresh.
constexpr int64_t kMaxIndexDepth = 6, kMaxIndexTerms = 24;
constexpr double kMaxIndexReach = 0x1p52;

IndexExpr dilatedPosition(const WindowDim &window, const IndexExpr &position,
                          const IndexExpr &offset) {
  return position * window.stride + offset * window.windowDilation - window.low;
}

bool hasPadding(const WindowDim &window) {
  return window.low > 0 || window.high > 0 || window.inputDilation > 1;
}

unsigned hashOf(const Index &index) { return llvm::hash_combine_range(index.coordinates); }

/// The body for the loops inside one whose position is `outer`.
auto nestedIn(const IndexExpr &outer, LoopBody body) {
  return [=](Coordinates inner, ArrayRef<Lanes> state) {
    inner.insert(inner.begin(), outer);
    return body(inner, state);
  };
}

/// Adds to `totals`, which are f64, what `body` adds to `zeros` in each block.
LanesList addBlocks(ElementEmitter &emitter, ArrayRef<int64_t> shape, int64_t block,
                    ArrayRef<Lanes> zeros, ArrayRef<Lanes> totals, LoopBody body) {
  int64_t count = shape[0], inner = llvm::product_of(shape.drop_front());
  if (inner > block)
    return emitter.space.loop(count, totals, [&](const IndexExpr &i, ArrayRef<Lanes> carried) {
      return addBlocks(emitter, shape.drop_front(), block, zeros, carried, nestedIn(i, body));
    });
  simd::Writer &w = emitter.w;
  int64_t group = block / inner;
  return w.loop(w.i64(0), w.i64(count), group, totals, [&](Lanes first, ArrayRef<Lanes> carried) {
    LanesList sums =
        w.loop(first, simd::min(first + group, w.i64(count)), 1, zeros,
               [&](Lanes i, ArrayRef<Lanes> state) {
                 return emitLoops(emitter, shape.drop_front(), zeros[0].width(), state,
                                  nestedIn(emitter.space.variable(i, 0, count - 1), body));
               });
    for (auto [sum, total] : llvm::zip_equal(sums, carried))
      sum = total + convert(sum, w.getF64Type());
    return sums;
  });
}

} // namespace

Elements::Elements(Lanes only) : values{only.value()} {}

Elements::Elements(const SmallVectorImpl<Lanes> &all)
    : values(llvm::map_to_vector<2>(all, [](Lanes lanes) { return lanes.value(); })) {}

Index Index::where(Lanes condition) const {
  if (condition.knownInteger() == -1)
    return *this;
  return {coordinates, valid ? valid & condition : condition};
}

int64_t Index::width() const {
  int64_t width = valid ? valid.width() : 1;
  for (const IndexExpr &coordinate : coordinates)
    width = std::max(width, coordinate.width());
  return width;
}

Type registerType(Type element) {
  if (isa<FloatType>(element) && !isNarrowFloat(element))
    return element;
  return IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth());
}

Type arithmeticType(Type element) {
  return isNarrowFloat(element) ? Float32Type::get(element.getContext()) : registerType(element);
}

Lanes toArithmetic(Lanes x, Type element) {
  return isNarrowFloat(element) ? simd::decodeFloat(x, cast<FloatType>(element)) : x;
}

Lanes fromArithmetic(Lanes x, Type element) {
  return isNarrowFloat(element) ? simd::encodeFloat(x, cast<FloatType>(element)) : x;
}

Index boundIndex(simd::IndexSpace &space, Index index, ArrayRef<int64_t> shape) {
  double stride = 1;
  for (auto [coordinate, size] : llvm::reverse(llvm::zip(index.coordinates, shape))) {
    if (coordinate.depth() > kMaxIndexDepth || std::ssize(coordinate.terms()) > kMaxIndexTerms ||
        coordinate.reach() * stride > kMaxIndexReach)
      coordinate = space.clamp(coordinate, 0, size - 1);
    stride *= static_cast<double>(size);
  }
  return index;
}

std::optional<simd::Address> locate(simd::IndexSpace &space, Value tensor, const Coordinates &at) {
  auto [source, place] = followViews(space, tensor, at);
  std::optional<simd::StridedTensor> stored = simd::StridedTensor::match(space, source);
  if (!stored)
    return std::nullopt;
  return simd::Address{stored->memory, space.emit(stored->positionOf(place).uniformPart())};
}

std::pair<Value, Coordinates> followViews(simd::IndexSpace &space, Value view, Coordinates at) {
  struct Follower : ReadVisitor {
    void read(Value operand, const Index &index) override { found = {operand, index.coordinates}; }
    IndexExpr position(Value, const Index &, int64_t least, int64_t) override { return least; }
    std::pair<Value, Coordinates> found;
  } follower;
  follower.found = {view, std::move(at)};
  for (Operation *op; (op = follower.found.first.getDefiningOp()) && op->hasTrait<View>() &&
                      op->getNumOperands() == 1 && op->getDiscardableAttrs().empty();)
    cast<HasFormula>(op).visitReads(
        follower, boundIndex(space, {follower.found.second}, shapeOf(follower.found.first)));
  return follower.found;
}

IndexExpr ReadVisitor::windowPosition(const WindowDim &window, const IndexExpr &position,
                                      const IndexExpr &offset) {
  IndexExpr dilated = dilatedPosition(window, position, offset);
  if (hasPadding(window))
    test(dilated);
  return dilated / window.inputDilation;
}

void readAtSameIndex(Operation *op, ReadVisitor &visitor, const Index &index) {
  for (Value operand : op->getOperands())
    visitor.read(operand, index);
}

Elements emitWhatIsRead(Operation *op, ElementEmitter &emitter, const Index &index) {
  struct Reader : ReadVisitor {
    explicit Reader(ElementEmitter &emitter) : emitter(emitter) {}
    void read(Value operand, const Index &at) override { element = emitter.element(operand, at); }
    IndexExpr position(Value tensor, const Index &at, int64_t least, int64_t greatest) override {
      return emitter.position(tensor, at, least, greatest);
    }
    ElementEmitter &emitter;
    Lanes element;
  } reader(emitter);
  cast<HasFormula>(op).visitReads(reader, index);
  return reader.element;
}

Lanes ElementEmitter::lookUp(Value tensor, const Index &index) const {
  auto found = known.find({tensor, hashOf(index)});
  if (found != known.end())
    for (const Known &entry : llvm::reverse(found->second))
      if (entry.index.coordinates == index.coordinates && w.canUse(entry.value) &&
          (!entry.index.valid || entry.index.valid.value() == index.valid.value()))
        return entry.value;
  return {};
}

void ElementEmitter::remember(Value tensor, const Index &index, Lanes value) {
  known[{tensor, hashOf(index)}].push_back({index, value});
}

Lanes ElementEmitter::element(Value tensor, const Index &index) {
  if (index.valid && rankOf(tensor) == 0)
    return element(tensor, {});
  if (countOf(tensor) == 0)
    return constant(w.getZeroAttr(elementOf(tensor)));
  if (Lanes value = lookUp(tensor, index))
    return value;
  Index bounded = boundIndex(space, index, shapeOf(tensor));
  if (std::optional<simd::StridedTensor> stored = simd::StridedTensor::match(space, tensor)) {
    Lanes value =
        simd::load(space, stored->memory, stored->positionOf(bounded.coordinates), bounded.valid);
    remember(tensor, index, value);
    return value;
  }
  auto op = tensor.getDefiningOp<HasFormula>();
  SmallVector<Value, 2> values = op.emitElements(*this, bounded).values;
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
    remember(result, index, w.wrap(value));
  return w.wrap(values[cast<OpResult>(tensor).getResultNumber()]);
}

Lanes ElementEmitter::number(Value tensor, const Index &index) {
  return toArithmetic(element(tensor, index), elementOf(tensor));
}

IndexExpr ElementEmitter::position(Value tensor, const Index &index, int64_t least,
                                   int64_t greatest) {
  if (least == greatest)
    return least;
  Lanes x = element(tensor, index);
  bool isUnsigned = elementOf(tensor).isUnsignedInteger() || x.bits() == 1;
  bool isNarrow =
      x.width() > 1 && x.bits() <= 32 && llvm::isInt<32>(least) && llvm::isInt<32>(greatest);
  x = convert(x, w.getIntegerType(isNarrow ? 32 : 64), isUnsigned);
  x = simd::apply(isUnsigned ? "llvm.umin" : "llvm.smin", {x, x.constant(greatest)});
  return space.variable(simd::max(x, x.constant(least)), least, greatest);
}

Lanes ElementEmitter::constant(TypedAttr element) {
  Type type = registerType(element.getType());
  if (isa<FloatType>(type))
    return w.constant(element);
  auto number = dyn_cast<FloatAttr>(element);
  return w.constant(w.getIntegerAttr(type, number ? number.getValue().bitcastToAPInt()
                                                  : cast<IntegerAttr>(element).getValue()));
}

LanesList ElementEmitter::apply(Region &body, ArrayRef<Lanes> arguments, ValueRange wanted) {
  // What is known of the body's values holds for these arguments only.
  ElementEmitter inner(space, w);
  for (auto [argument, value] : llvm::zip_equal(body.getArguments(), arguments)) {
    inner.remember(argument, {}, value);
    inner.argumentWidth = std::max(inner.argumentWidth, value.width());
  }
  return llvm::map_to_vector<2>(wanted.empty() ? body.front().getTerminator()->getOperands()
                                               : wanted,
                                [&](Value result) { return inner.element(result, {}); });
}

Accumulator::Accumulator(ElementEmitter &emitter, Region &body)
    : emitter(emitter), body(body), kind(matchCombiner(body)) {}

Lanes Accumulator::identity() const {
  Type element = elementOf(body.getArgument(0));
  if (isNarrowFloat(element))
    element = arithmeticType(element);
  return emitter.constant(getIdentity(kind.value_or(BinaryKind::Add), element));
}

LanesList Accumulator::read(ValueRange tensors, const Index &index) const {
  return llvm::map_to_vector<2>(tensors, [&](Value tensor) {
    return kind ? emitter.number(tensor, index) : emitter.element(tensor, index);
  });
}

LanesList Accumulator::combine(ArrayRef<Lanes> state, ArrayRef<Lanes> next) const {
  if (kind)
    return {emitBinary(*kind, state[0], next[0], elementOf(body.getArgument(0)))};
  LanesList arguments(state);
  llvm::append_range(arguments, next);
  return emitter.apply(body, arguments);
}

LanesList Accumulator::finish(ArrayRef<Lanes> state) const {
  return kind ? LanesList{fromArithmetic(state[0], elementOf(body.getArgument(0)))}
              : LanesList(state);
}

LanesList Accumulator::accumulate(ArrayRef<int64_t> shape, int64_t width, ArrayRef<Lanes> inits,
                                  LoopBody step) const {
  return kind == BinaryKind::Add ? emitSums(emitter, shape, kReductionBlock, width, inits, step)
                                 : emitLoops(emitter, shape, width, inits, step);
}

IndexExpr emitWindowPosition(ElementEmitter &emitter, const WindowDim &window, int64_t size,
                             const IndexExpr &position, const IndexExpr &offset, Lanes &inside) {
  IndexExpr dilated = dilatedPosition(window, position, offset);
  if (hasPadding(window))
    inside = inside & emitter.space.within(dilated, 0, (size - 1) * window.inputDilation + 1) &
             emitter.space.within(dilated % window.inputDilation, 0, 1);
  return dilated / window.inputDilation;
}

LanesList emitLoops(ElementEmitter &emitter, ArrayRef<int64_t> shape, int64_t width,
                    ArrayRef<Lanes> inits, LoopBody body) {
  if (llvm::product_of(shape) <= kMaxUnrolled) {
    LanesList state(inits);
    for (int64_t step : llvm::seq(llvm::product_of(shape)))
      state = body(simd::unflatten(step, shape), state);
    return state;
  }
  auto wide = llvm::map_to_vector<2>(inits, [&](Lanes init) { return init.widenTo(width); });
  return emitter.space.loop(shape[0], wide, [&](const IndexExpr &outer, ArrayRef<Lanes> carried) {
    return emitLoops(emitter, shape.drop_front(), width, carried, nestedIn(outer, body));
  });
}

LanesList emitSums(ElementEmitter &emitter, ArrayRef<int64_t> shape, int64_t block, int64_t width,
                   ArrayRef<Lanes> inits, LoopBody body) {
  Type type = inits[0].elementType();
  if (!isLongSum(type, llvm::product_of(shape), block))
    return emitLoops(emitter, shape, width, inits, body);
  LanesList zeros(inits.size(), inits[0].constant(-0.0).widenTo(width));
  auto convertAll = [&](ArrayRef<Lanes> sums, Type to) {
    return llvm::map_to_vector<2>(sums, [&](Lanes sum) { return convert(sum, to).widenTo(width); });
  };
  return convertAll(
      addBlocks(emitter, shape, block, zeros, convertAll(inits, emitter.w.getF64Type()), body),
      type);
}

} // namespace mlir::plait
