#include "dialects/simd/lanes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::plait::simd {
namespace {

int64_t widthOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

SmallVector<Value> valuesOf(ArrayRef<Lanes> list) {
  return llvm::map_to_vector(list, [](Lanes lanes) { return lanes.value(); });
}

SmallVector<Value> widened(ArrayRef<Lanes> list) {
  int64_t width = 1;
  for (Lanes lanes : list)
    width = std::max(width, lanes.width());
  return llvm::map_to_vector(list, [&](Lanes lanes) { return lanes.widenTo(width).value(); });
}

/// The values of two integer scalars, if both are known. Sizes and bounds mostly are.
std::optional<std::pair<APInt, APInt>> knownScalars(Lanes x, Lanes y) {
  std::optional<int64_t> a = x.knownInteger(), b = a ? y.knownInteger() : std::nullopt;
  if (!a || !b || x.width() > 1 || y.width() > 1)
    return std::nullopt;
  return std::pair(APInt(x.bits(), *a, /*isSigned=*/true), APInt(x.bits(), *b, true));
}

template <typename Op>
std::optional<APInt> fold(const APInt &x, const APInt &y) {
  if (std::is_same_v<Op, LLVM::AddOp> || std::is_same_v<Op, LLVM::SubOp>)
    return std::is_same_v<Op, LLVM::AddOp> ? x + y : x - y;
  if (std::is_same_v<Op, LLVM::MulOp>)
    return x * y;
  if ((std::is_same_v<Op, LLVM::UDivOp> || std::is_same_v<Op, LLVM::URemOp>) && !y.isZero())
    return std::is_same_v<Op, LLVM::UDivOp> ? x.udiv(y) : x.urem(y);
  return std::is_same_v<Op, LLVM::OrOp> ? std::optional(x | y) : std::nullopt;
}

template <typename IntegerOp, typename FloatOp = IntegerOp>
Lanes binary(Lanes x, Lanes y) {
  Writer &w = x.writer();
  if (auto known = knownScalars(x, y))
    if (std::optional<APInt> result = fold<IntegerOp>(known->first, known->second))
      return x.constant(result->getSExtValue());
  SmallVector<Value> operands = widened({x, y});
  if (x.isFloat())
    return w.wrap(FloatOp::create(w, operands[0], operands[1]));
  return w.wrap(IntegerOp::create(w, operands[0], operands[1]));
}

Lanes compare(LLVM::ICmpPredicate onIntegers, LLVM::FCmpPredicate onFloats, Lanes x, Lanes y) {
  Writer &w = x.writer();
  if (auto known = knownScalars(x, y)) {
    using enum LLVM::ICmpPredicate;
    const auto &[a, b] = *known;
    return w.boolean(onIntegers == slt   ? a.slt(b)
                     : onIntegers == sle ? a.sle(b)
                     : onIntegers == ult ? a.ult(b)
                                         : (a == b) == (onIntegers == eq));
  }
  SmallVector<Value> operands = widened({x, y});
  if (x.isFloat())
    return w.wrap(LLVM::FCmpOp::create(w, onFloats, operands[0], operands[1]));
  return w.wrap(LLVM::ICmpOp::create(w, onIntegers, operands[0], operands[1]));
}

template <typename CastOp>
Lanes castTo(Lanes x, Type element) {
  return x.writer().wrap(CastOp::create(x.writer(), vectorOf(element, x.width()), x.value()));
}

} // namespace

Type vectorOf(Type element, int64_t width) {
  return width == 1 ? element : VectorType::get({width}, element);
}

Type Lanes::elementType() const { return getElementTypeOrSelf(ssa.getType()); }

int64_t Lanes::width() const { return widthOf(ssa.getType()); }

Lanes Lanes::widenTo(int64_t count) const {
  if (width() == count)
    return *this;
  if (auto constant = ssa.getDefiningOp<LLVM::ConstantOp>())
    return owner->constant(
        DenseElementsAttr::get(VectorType::get({count}, elementType()), constant.getValue()));
  Lanes first = insertLane(owner->poison(elementType(), count), 0, *this);
  return shuffleLanes(first, first, SmallVector<int64_t>(count, 0));
}

Lanes Lanes::constant(double number) const {
  return isFloat() ? owner->floating(elementType(), number) : integer(static_cast<int64_t>(number));
}

Lanes Lanes::integer(int64_t number) const {
  return isFloat() ? constant(static_cast<double>(number)) : owner->integer(elementType(), number);
}

std::optional<int64_t> Lanes::knownInteger() const {
  auto constant = ssa.getDefiningOp<LLVM::ConstantOp>();
  APInt number;
  if (!constant || !matchPattern(constant.getValue(), m_ConstantInt(&number)))
    return std::nullopt;
  return number.getSExtValue();
}

Writer::Writer(Block *entry, Location location, const Cpu &cpu)
    : ImplicitLocOpBuilder(location, location.getContext()), entry(entry), target(cpu) {
  setInsertionPointToEnd(entry);
  for (Operation &op : *entry) {
    auto known = dyn_cast<LLVM::ConstantOp>(op);
    if (!known)
      break;
    constants[known.getValue()] = known;
  }
}

Lanes Writer::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(entry);
    known = LLVM::ConstantOp::create(*this, value.getType(), value);
  }
  return wrap(known);
}

Lanes Writer::integer(Type type, int64_t number) {
  return constant(
      getIntegerAttr(type, APInt(64, number).sextOrTrunc(type.getIntOrFloatBitWidth())));
}

Lanes Writer::integers(Type type, ArrayRef<int64_t> numbers) {
  if (numbers.size() == 1)
    return integer(type, numbers[0]);
  auto elements = llvm::map_to_vector(numbers, [&](int64_t number) {
    return APInt(64, number).sextOrTrunc(type.getIntOrFloatBitWidth());
  });
  return constant(DenseElementsAttr::get(VectorType::get({std::ssize(numbers)}, type), elements));
}

Lanes Writer::poison(Type element, int64_t width) {
  return wrap(LLVM::PoisonOp::create(*this, vectorOf(element, width)));
}

bool Writer::canUse(Lanes lanes) const {
  return lanes && lanes.value().getParentRegion()->isAncestor(getInsertionBlock()->getParent());
}

LanesList Writer::wrapAll(ValueRange values) {
  return llvm::map_to_vector<2>(values, [&](Value value) { return wrap(value); });
}

void Writer::yield(ArrayRef<Lanes> values, TypeRange types) {
  SmallVector<Value> operands;
  for (auto [lanes, type] : llvm::zip_equal(values, types))
    operands.push_back(lanes.widenTo(widthOf(type)).value());
  scf::YieldOp::create(*this, operands);
}

LanesList Writer::loop(Lanes begin, Lanes end, int64_t step, ArrayRef<Lanes> inits,
                       function_ref<LanesList(Lanes, ArrayRef<Lanes>)> body) {
  std::optional<int64_t> first = begin.knownInteger(), limit = end.knownInteger();
  if (first && limit && *limit - *first <= step) {
    LanesList state = *limit > *first ? body(begin, inits) : LanesList(inits);
    for (auto [next, init] : llvm::zip_equal(state, inits))
      next = next.widenTo(init.width());
    return state;
  }
  auto op = scf::ForOp::create(*this, begin.value(), end.value(), i64(step).value(),
                               valuesOf(inits), [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  yield(body(wrap(op.getInductionVar()), wrapAll(op.getRegionIterArgs())), op.getResultTypes());
  return wrapAll(op.getResults());
}

void Writer::loop(Lanes begin, Lanes end, int64_t step, function_ref<void(Lanes)> body) {
  loop(begin, end, step, {}, [&](Lanes i, ArrayRef<Lanes>) {
    body(i);
    return LanesList();
  });
}

LanesList Writer::loopWhile(ArrayRef<Lanes> inits, function_ref<Lanes(ArrayRef<Lanes>)> condition,
                            function_ref<LanesList(ArrayRef<Lanes>)> body) {
  SmallVector<Value> operands = valuesOf(inits);
  auto op = scf::WhileOp::create(*this, ValueRange(operands).getTypes(), operands);
  SmallVector<Location> locations(operands.size(), getLoc());
  InsertionGuard guard(*this);
  Block *before = createBlock(&op.getBefore(), {}, op.getResultTypes(), locations);
  Lanes proceed = condition(wrapAll(before->getArguments()));
  scf::ConditionOp::create(*this, proceed.value(), before->getArguments());
  Block *after = createBlock(&op.getAfter(), {}, op.getResultTypes(), locations);
  yield(body(wrapAll(after->getArguments())), op.getResultTypes());
  return wrapAll(op.getResults());
}

LanesList Writer::branch(Lanes condition, function_ref<LanesList()> onTrue,
                         function_ref<LanesList()> onFalse) {
  if (std::optional<int64_t> known = condition.knownInteger())
    return *known != 0 ? onTrue() : onFalse();
  // The result types are known only once both sides are written, so these move to a second op.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition.value(), true, true);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(draft.thenBlock());
  LanesList first = onTrue();
  setInsertionPointToEnd(draft.elseBlock());
  LanesList second = onFalse();
  SmallVector<Type> types;
  for (auto [a, b] : llvm::zip_equal(first, second))
    types.push_back(vectorOf(a.elementType(), std::max(a.width(), b.width())));
  yield(second, types);
  setInsertionPointToEnd(draft.thenBlock());
  yield(first, types);
  setInsertionPointAfter(draft);
  auto op = scf::IfOp::create(*this, types, condition.value(), false, false);
  op.getThenRegion().takeBody(draft.getThenRegion());
  op.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return wrapAll(op.getResults());
}

void Writer::when(Lanes condition, function_ref<void()> body) {
  auto onTrue = [&] {
    body();
    return LanesList();
  };
  branch(condition, onTrue, [] { return LanesList(); });
}

Lanes Writer::call(StringRef name, ArrayRef<Lanes> arguments, Type result) {
  SmallVector<Value> operands = valuesOf(arguments);
  auto type = LLVM::LLVMFunctionType::get(result ? result : LLVM::LLVMVoidType::get(getContext()),
                                          llvm::to_vector(ValueRange(operands).getTypes()));
  Operation *table = SymbolTable::getNearestSymbolTable(entry->getParentOp());
  if (!SymbolTable::lookupSymbolIn(table, name)) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&table->getRegion(0).front());
    LLVM::LLVMFuncOp::create(*this, name, type);
  }
  auto op = LLVM::CallOp::create(*this, type, name, operands);
  return result ? wrap(op.getResult()) : Lanes();
}

Lanes Writer::intrinsic(StringRef name, ArrayRef<Lanes> arguments, Type result) {
  return wrap(LLVM::CallIntrinsicOp::create(*this, result, getStringAttr(name), valuesOf(arguments))
                  .getResult(0));
}

// Index arithmetic is full of zeros and ones, and masks are mostly known: leave those out.
Lanes operator+(Lanes x, Lanes y) {
  if (y.width() == 1 && y.knownInteger() == 0)
    return x;
  return x.width() == 1 && x.knownInteger() == 0 ? y : binary<LLVM::AddOp, LLVM::FAddOp>(x, y);
}

Lanes operator*(Lanes x, Lanes y) {
  return y.width() == 1 && y.knownInteger() == 1 ? x : binary<LLVM::MulOp, LLVM::FMulOp>(x, y);
}

Lanes operator&(Lanes x, Lanes y) {
  if (x.knownInteger() == -1 || y.knownInteger() == 0)
    return y;
  return y.knownInteger() == -1 || x.knownInteger() == 0 ? x : binary<LLVM::AndOp>(x, y);
}

Lanes operator-(Lanes x, Lanes y) {
  return y.width() == 1 && y.knownInteger() == 0 ? x : binary<LLVM::SubOp, LLVM::FSubOp>(x, y);
}

Lanes divideUnsigned(Lanes x, Lanes y) {
  return y.width() == 1 && y.knownInteger() == 1 ? x : binary<LLVM::UDivOp>(x, y);
}

Lanes operator/(Lanes x, Lanes y) { return binary<LLVM::SDivOp, LLVM::FDivOp>(x, y); }
Lanes operator%(Lanes x, Lanes y) { return binary<LLVM::SRemOp, LLVM::FRemOp>(x, y); }
Lanes operator|(Lanes x, Lanes y) { return binary<LLVM::OrOp>(x, y); }
Lanes operator^(Lanes x, Lanes y) { return binary<LLVM::XOrOp>(x, y); }
Lanes operator<<(Lanes x, Lanes y) { return binary<LLVM::ShlOp>(x, y); }
Lanes operator>>(Lanes x, Lanes y) { return binary<LLVM::AShrOp>(x, y); }
Lanes remainderUnsigned(Lanes x, Lanes y) { return binary<LLVM::URemOp>(x, y); }
Lanes shiftRightUnsigned(Lanes x, Lanes y) { return binary<LLVM::LShrOp>(x, y); }

using OnIntegers = LLVM::ICmpPredicate;
using OnFloats = LLVM::FCmpPredicate;
Lanes operator==(Lanes x, Lanes y) { return compare(OnIntegers::eq, OnFloats::oeq, x, y); }
Lanes operator!=(Lanes x, Lanes y) { return compare(OnIntegers::ne, OnFloats::une, x, y); }
Lanes operator<(Lanes x, Lanes y) { return compare(OnIntegers::slt, OnFloats::olt, x, y); }
Lanes operator<=(Lanes x, Lanes y) { return compare(OnIntegers::sle, OnFloats::ole, x, y); }
Lanes lessUnsigned(Lanes x, Lanes y) { return compare(OnIntegers::ult, OnFloats::olt, x, y); }

Lanes operator-(Lanes x) {
  return x.isFloat() ? x.writer().wrap(LLVM::FNegOp::create(x.writer(), x.value())) : 0 - x;
}

Lanes operator~(Lanes x) {
  std::optional<int64_t> known = x.knownInteger();
  return known ? x.constant(~*known) : x ^ -1;
}

Lanes select(Lanes condition, Lanes onTrue, Lanes onFalse) {
  if (std::optional<int64_t> known = condition.knownInteger())
    return *known != 0 ? onTrue : onFalse;
  Writer &w = condition.writer();
  // A scalar condition on vectors would become a branch.
  SmallVector<Value> operands = widened({condition, onTrue, onFalse});
  return w.wrap(LLVM::SelectOp::create(w, operands[0], operands[1], operands[2]));
}

Lanes min(Lanes x, Lanes y) { return select(x < y, x, y); }
Lanes max(Lanes x, Lanes y) { return select(x > y, x, y); }

Lanes fma(Lanes x, Lanes y, Lanes z) {
  SmallVector<Value> operands = widened({x, y, z});
  return x.writer().wrap(LLVM::FMAOp::create(x.writer(), operands[0], operands[1], operands[2]));
}

Lanes mulAdd(Lanes x, Lanes y, Lanes z) {
  return x.isFloat() && x.writer().cpu().hasFma ? fma(x, y, z) : x * y + z;
}

Lanes apply(StringRef intrinsic, ArrayRef<Lanes> arguments) {
  Writer &w = arguments[0].writer();
  auto operands = llvm::map_to_vector(widened(arguments), [&](Value v) { return w.wrap(v); });
  return w.intrinsic(intrinsic, operands, operands[0].value().getType());
}

Lanes abs(Lanes x) { return x.isFloat() ? apply("llvm.fabs", x) : max(x, -x); }

Lanes convert(Lanes x, Type element, bool isUnsigned) {
  if (x.elementType() == element)
    return x;
  bool grows = element.getIntOrFloatBitWidth() > x.bits();
  if (x.isFloat() && isa<FloatType>(element))
    return grows ? castTo<LLVM::FPExtOp>(x, element) : castTo<LLVM::FPTruncOp>(x, element);
  if (x.isFloat())
    return isUnsigned ? castTo<LLVM::FPToUIOp>(x, element) : castTo<LLVM::FPToSIOp>(x, element);
  if (isa<FloatType>(element))
    return isUnsigned ? castTo<LLVM::UIToFPOp>(x, element) : castTo<LLVM::SIToFPOp>(x, element);
  if (!grows)
    return castTo<LLVM::TruncOp>(x, element);
  return isUnsigned ? castTo<LLVM::ZExtOp>(x, element) : castTo<LLVM::SExtOp>(x, element);
}

Lanes bitcast(Lanes x, Type element) {
  return x.elementType() == element ? x : castTo<LLVM::BitcastOp>(x, element);
}

Lanes bitsOf(Lanes x) { return bitcast(x, x.writer().getIntegerType(x.bits())); }

Lanes extractLane(Lanes x, int64_t lane) {
  Writer &w = x.writer();
  return x.width() == 1 ? x
                        : w.wrap(LLVM::ExtractElementOp::create(w, x.value(), w.i64(lane).value()));
}

Lanes insertLane(Lanes x, int64_t lane, Lanes scalar) {
  Writer &w = x.writer();
  if (x.width() == 1)
    return scalar;
  return w.wrap(LLVM::InsertElementOp::create(w, x.value(), scalar.value(), w.i64(lane).value()));
}

Lanes shuffleLanes(Lanes x, Lanes y, ArrayRef<int64_t> lanes) {
  if (lanes.size() == 1)
    return extractLane(lanes[0] < x.width() ? x : y, lanes[0] % x.width());
  if (llvm::equal(lanes, llvm::seq(x.width())))
    return x;
  SmallVector<int32_t> mask(lanes.begin(), lanes.end());
  return x.writer().wrap(LLVM::ShuffleVectorOp::create(x.writer(), x.value(), y.value(), mask));
}

Lanes subvector(Lanes x, int64_t first, int64_t width) {
  return x.width() == 1 ? x : shuffleLanes(x, x, llvm::to_vector(llvm::seq(first, first + width)));
}

void transposeVectors(MutableArrayRef<Lanes> vectors) {
  // Each round swaps the off-diagonal blocks of a size, which x86 and Arm both do in one shuffle.
  int64_t side = std::ssize(vectors);
  for (Lanes &vector : vectors)
    vector = vector.widenTo(side);
  for (int64_t block = 1; block < side; block *= 2)
    for (int64_t i : llvm::seq(side)) {
      if ((i & block) != 0)
        continue;
      SmallVector<int64_t> low, high;
      for (int64_t lane : llvm::seq(side)) {
        low.push_back((lane & block) != 0 ? side + lane - block : lane);
        high.push_back(low.back() + block);
      }
      Lanes x = vectors[i], y = vectors[i + block];
      vectors[i] = shuffleLanes(x, y, low);
      vectors[i + block] = shuffleLanes(x, y, high);
    }
}

Lanes any(Lanes mask) {
  if (mask.width() == 1)
    return mask;
  Writer &w = mask.writer();
  return w.wrap(LLVM::BitcastOp::create(w, w.getIntegerType(mask.width()), mask.value())) != 0;
}

Lanes foldLanes(Lanes x, function_ref<Lanes(Lanes, Lanes)> combine) {
  int64_t half = x.width() / 2;
  if (half == 0)
    return x;
  Lanes folded = foldLanes(combine(subvector(x, 0, half), subvector(x, half, half)), combine);
  return x.width() % 2 != 0 ? combine(folded, extractLane(x, 2 * half)) : folded;
}

} // namespace mlir::plait::simd
