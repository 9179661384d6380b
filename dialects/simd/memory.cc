#include "dialects/simd/memory.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::plait::simd {
namespace {

/// Lanes spread over at most this many times their number are loaded as one run and shuffled.
constexpr int64_t kMaxSpread = 4;

Type storedType(Type element) {
  return element.isIntOrFloat() && element.getIntOrFloatBitWidth() < 8
             ? IntegerType::get(element.getContext(), 8)
             : element;
}

unsigned alignmentOf(Type element) {
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() / 8 : sizeof(void *);
}

/// Read-only loads are in this scope, and no store aliases it. It has no name, so that LLVM makes a
/// new one wherever it inlines the function: one kernel of a loop writes what the next only reads.
ArrayAttr readOnlyScope(Writer &w) {
  constexpr StringLiteral kKey = "read_only_scope";
  auto function = w.getInsertionBlock()->getParent()->getParentOfType<LLVM::LLVMFuncOp>();
  if (!function->hasAttr(kKey))
    function->setAttr(kKey, w.getArrayAttr(LLVM::AliasScopeAttr::get(
                                LLVM::AliasScopeDomainAttr::get(w.getContext()))));
  return function->getAttrOfType<ArrayAttr>(kKey);
}

Lanes loadRun(const Memory &memory, Lanes position, int64_t width) {
  Type element = storedType(memory.element);
  Lanes run = loadAt(advance(memory.pointer, element, position), element, width);
  if (memory.isReadOnly)
    run.value().getDefiningOp<LLVM::LoadOp>().setAliasScopesAttr(readOnlyScope(run.writer()));
  return run;
}

bool isConsecutive(const std::optional<SmallVector<int64_t>> &offsets) {
  return offsets && llvm::equal(*offsets, llvm::seq(std::ssize(*offsets)));
}

/// Loads lanes at known distances from `base`, all of which are in bounds.
Lanes loadPattern(const Memory &memory, Lanes base, ArrayRef<int64_t> offsets) {
  int64_t first = *llvm::min_element(offsets), span = *llvm::max_element(offsets) - first + 1;
  if (span <= kMaxSpread * std::ssize(offsets)) {
    Lanes run = loadRun(memory, base + first, span);
    if (span == 1)
      return run;
    return shuffleLanes(run, run,
                        llvm::map_to_vector(offsets, [&](int64_t at) { return at - first; }));
  }
  Lanes result = base.writer().poison(storedType(memory.element), std::ssize(offsets));
  for (int64_t lane : llvm::seq(std::ssize(offsets)))
    result = insertLane(result, lane, loadRun(memory, base + offsets[lane], 1));
  return result;
}

/// Loads the valid lanes as one masked run. Null if they lie far apart, or two are the same.
Lanes loadMaskedPattern(const Memory &memory, Lanes base, ArrayRef<int64_t> offsets, Lanes valid) {
  Writer &w = base.writer();
  int64_t width = std::ssize(offsets), first = *llvm::min_element(offsets),
          span = *llvm::max_element(offsets) - first + 1;
  if (span > kMaxSpread * width)
    return {};
  auto places = llvm::map_to_vector(offsets, [&](int64_t at) { return at - first; });
  bool isPlain = llvm::equal(places, llvm::seq(width));
  if (!isPlain) {
    // The gaps, and what rounds the run up to whole registers, take a lane of zeros.
    SmallVector<int64_t> owners(llvm::PowerOf2Ceil(span), width);
    for (auto [lane, place] : llvm::enumerate(places))
      if (std::exchange(owners[place], lane) != width)
        return {};
    valid = shuffleLanes(valid, w.boolean(false).widenTo(width), owners);
  }
  Type element = storedType(memory.element), type = vectorOf(element, valid.width());
  Lanes run = w.wrap(LLVM::MaskedLoadOp::create(
      w, type, advance(memory.pointer, element, base + first).value(), valid.value(),
      LLVM::ZeroOp::create(w, type), alignmentOf(element)));
  return isPlain ? run : shuffleLanes(run, run, places);
}

Lanes loadStored(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes valid) {
  Writer &w = memory.pointer.writer();
  Type element = storedType(memory.element);
  int64_t width = position.width();
  if (memory.size == 0 || (valid && valid.knownInteger() == 0))
    return element.isInteger() ? w.integer(element, 0) : w.floating(element, 0);
  if (valid &&
      (valid.knownInteger() || (position.least() >= 0 && position.greatest() < memory.size)))
    valid = {};

  if (std::optional<SmallVector<int64_t>> offsets = position.laneOffsets()) {
    Lanes base = space.emit(position.uniformPart());
    if (!valid)
      return loadPattern(memory, base, *offsets);
    int64_t first = *llvm::min_element(*offsets), last = *llvm::max_element(*offsets);
    if ((valid.width() == 1 || width == 1) && last - first < memory.size)
      return loadPattern(memory, select(any(valid), base, w.i64(-first)), *offsets);
    if (Lanes lanes = loadMaskedPattern(memory, base, *offsets, valid.widenTo(width)))
      return lanes;
  }
  Lanes positions = space.emit(position);
  if (valid)
    positions = select(valid, positions, positions.constant(0));
  Value addresses = advance(memory.pointer, element, positions).value();
  return w.wrap(LLVM::masked_gather::create(w, vectorOf(element, width), addresses,
                                            w.boolean(true).widenTo(width).value(), ValueRange(),
                                            alignmentOf(element)));
}

} // namespace

Type pointerType(MLIRContext *context) { return LLVM::LLVMPointerType::get(context); }

Lanes advance(Lanes pointer, Type element, Lanes offset) {
  Writer &w = pointer.writer();
  if (offset.knownInteger() == 0 && offset.width() == 1)
    return pointer;
  return w.wrap(LLVM::GEPOp::create(w, vectorOf(pointer.elementType(), offset.width()),
                                    storedType(element), pointer.value(),
                                    ValueRange(offset.value())));
}

Lanes addressOf(IndexSpace &space, const Memory &memory, const IndexExpr &position) {
  return advance(memory.pointer, memory.element, space.emit(position));
}

Lanes loadAt(Lanes pointer, Type element, int64_t width) {
  Writer &w = pointer.writer();
  return w.wrap(
      LLVM::LoadOp::create(w, vectorOf(element, width), pointer.value(), alignmentOf(element)));
}

void storeAt(Lanes pointer, Lanes value) {
  Writer &w = pointer.writer();
  LLVM::StoreOp::create(w, value.value(), pointer.value(), alignmentOf(value.elementType()))
      .setNoaliasScopesAttr(readOnlyScope(w));
}

void prefetch(Lanes pointer, bool isFar) {
  LLVM::Prefetch::create(pointer.writer(), pointer.value(), /*rw=*/0, /*hint=*/isFar ? 2 : 3,
                         /*cache=*/1);
}

Lanes allocateOnStack(Writer &w, Type element, int64_t count) {
  // LLVM keeps in registers only what is allocated as one object.
  Lanes size = w.i64(1);
  OpBuilder::InsertionGuard guard(w);
  w.setInsertionPointAfterValue(size.value());
  return w.wrap(LLVM::AllocaOp::create(w, pointerType(w.getContext()),
                                       LLVM::LLVMArrayType::get(storedType(element), count),
                                       size.value(), /*alignment=*/16));
}

Lanes load(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes valid) {
  return convert(loadStored(space, memory, position, valid), memory.element);
}

void store(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes value,
           Lanes valid) {
  Writer &w = value.writer();
  int64_t width = position.width();
  value = convert(value, storedType(memory.element), /*isUnsigned=*/true);
  valid = valid ? valid : w.boolean(true);
  std::optional<SmallVector<int64_t>> offsets = position.laneOffsets();
  if (isConsecutive(offsets)) {
    Lanes address = addressOf(space, memory, position.uniformPart());
    if (valid.width() == 1)
      w.when(valid, [&] { storeAt(address, value.widenTo(width)); });
    else
      LLVM::MaskedStoreOp::create(w, value.widenTo(width).value(), address.value(), valid.value(),
                                  alignmentOf(value.elementType()));
    return;
  }
  Lanes base = space.emit(offsets ? position.uniformPart() : position);
  for (int64_t lane : llvm::seq(width))
    w.when(extractLane(valid, lane), [&] {
      Lanes at = offsets ? base + (*offsets)[lane] : extractLane(base, lane);
      storeAt(advance(memory.pointer, memory.element, at), extractLane(value, lane));
    });
}

int64_t accessCost(const IndexExpr &position, int64_t lanes) {
  std::optional<SmallVector<int64_t>> offsets = position.laneOffsets();
  if (!offsets)
    return 5 * position.width();
  int64_t span = *llvm::max_element(*offsets) - *llvm::min_element(*offsets) + 1;
  if (isConsecutive(offsets))
    return llvm::divideCeilSigned(span, lanes);
  if (span <= kMaxSpread * position.width())
    return llvm::divideCeilSigned(span, lanes) +
           2 * llvm::divideCeilSigned(position.width(), lanes);
  return 3 * position.width();
}

} // namespace mlir::plait::simd
