#include "dialects/plait/formula.h"

#include "dialects/simd/narrow.h"

namespace mlir::plait {
namespace {

/// Inner loops of at most this many steps in all are unrolled: a 3x3 window, a 3-vector.
constexpr int64_t kMaxUnrolled = 9;

unsigned hashOf(const Index &index) { return llvm::hash_combine_range(index.coordinates); }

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

void ElementEmitter::bind(Value tensor, Source source) { sources[tensor] = std::move(source); }

void ElementEmitter::bind(Value tensor, const simd::Memory &memory, const IndexExpr &first) {
  bind(tensor, [=, this](const Index &index) {
    IndexExpr position = simd::flatten(index.coordinates, shapeOf(tensor)) - first;
    loads.push_back({memory, position, simd::load(space, memory, position, index.valid)});
    return loads.back().result;
  });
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
  if (auto source = sources.find(tensor); source != sources.end()) {
    Lanes value = source->second(index);
    remember(tensor, index, value);
    return value;
  }
  auto op = tensor.getDefiningOp<HasFormula>();
  SmallVector<Value, 2> values = op.emitElements(*this, index).values;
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

IndexExpr emitWindowPosition(ElementEmitter &emitter, const WindowDim &window, int64_t size,
                             const IndexExpr &position, const IndexExpr &offset, Lanes &inside) {
  IndexExpr dilated = position * window.stride + offset * window.windowDilation - window.low;
  inside = inside & emitter.space.within(dilated, 0, (size - 1) * window.inputDilation + 1) &
           emitter.space.within(dilated % window.inputDilation, 0, 1);
  return dilated / window.inputDilation;
}

LanesList emitLoops(ElementEmitter &emitter, ArrayRef<int64_t> shape, int64_t width,
                    ArrayRef<Lanes> inits,
                    function_ref<LanesList(const Coordinates &, ArrayRef<Lanes>)> body) {
  if (llvm::product_of(shape) <= kMaxUnrolled) {
    LanesList state(inits);
    for (int64_t step : llvm::seq(llvm::product_of(shape)))
      state = body(simd::unflatten(step, shape), state);
    return state;
  }
  auto wide = llvm::map_to_vector<2>(inits, [&](Lanes init) { return init.widenTo(width); });
  return emitter.space.loop(shape[0], wide, [&](const IndexExpr &outer, ArrayRef<Lanes> carried) {
    return emitLoops(emitter, shape.drop_front(), width, carried,
                     [&](Coordinates inner, ArrayRef<Lanes> state) {
                       inner.insert(inner.begin(), outer);
                       return body(inner, state);
                     });
  });
}

} // namespace mlir::plait
