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

/// Loads a run that may reach beyond the memory. The lanes there get any value.
///
/// A masked load would do, but few CPUs have one for every type, and LLVM 22 miscompiles those
/// whose masks span several registers and are partly known.
Lanes loadRunAtEdge(const Memory &memory, Lanes start, int64_t width) {
  Writer &w = start.writer();
  Type element = storedType(memory.element);
  auto copyWhatIsInside = [&] {
    Lanes copy = allocateOnStack(w, element, width);
    w.loop(max(-start, w.i64(0)), min(memory.size - start, w.i64(width)), 1, [&](Lanes lane) {
      storeAt(advance(copy, element, lane), loadRun(memory, start + lane, 1));
    });
    return LanesList{loadAt(copy, element, width)};
  };
  Lanes isInside =
      width > memory.size ? w.boolean(false) : lessUnsigned(start, w.i64(memory.size - width + 1));
  return w.branch(
      isInside, [&] { return LanesList{loadRun(memory, start, width)}; }, copyWhatIsInside)[0];
}

int64_t spanOf(ArrayRef<int64_t> offsets) {
  return *llvm::max_element(offsets) - *llvm::min_element(offsets) + 1;
}

bool isOneRun(ArrayRef<int64_t> offsets) {
  return spanOf(offsets) <= kMaxSpread * std::ssize(offsets);
}

/// Loads lanes at known distances from `base`. Unless they are one run, all must be in bounds.
Lanes loadPattern(const Memory &memory, Lanes base, ArrayRef<int64_t> offsets,
                  bool isInBounds = true) {
  if (isOneRun(offsets)) {
    int64_t first = *llvm::min_element(offsets), span = spanOf(offsets);
    Lanes run = (isInBounds ? loadRun : loadRunAtEdge)(memory, base + first, span);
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
    if ((valid.width() == 1 || width == 1) && spanOf(*offsets) <= memory.size)
      return loadPattern(memory, select(any(valid), base, w.i64(-*llvm::min_element(*offsets))),
                         *offsets);
    if (isOneRun(*offsets))
      return loadPattern(memory, base, *offsets, /*isInBounds=*/false);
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

void store(IndexSpace &space, const Memory &memory, const IndexExpr &position, Lanes value) {
  int64_t width = position.width();
  value = convert(value, storedType(memory.element), /*isUnsigned=*/true);
  std::optional<SmallVector<int64_t>> offsets = position.laneOffsets();
  if (isConsecutive(offsets))
    return storeAt(addressOf(space, memory, position.uniformPart()), value.widenTo(width));
  Lanes base = space.emit(offsets ? position.uniformPart() : position);
  for (int64_t lane : llvm::seq(width)) {
    Lanes at = offsets ? base + (*offsets)[lane] : extractLane(base, lane);
    storeAt(advance(memory.pointer, memory.element, at), extractLane(value, lane));
  }
}

int64_t accessCost(const IndexExpr &position, int64_t lanes) {
  std::optional<SmallVector<int64_t>> offsets = position.laneOffsets();
  if (!offsets)
    return 5 * position.width();
  int64_t span = spanOf(*offsets);
  if (isConsecutive(offsets))
    return llvm::divideCeilSigned(span, lanes);
  if (isOneRun(*offsets))
    return llvm::divideCeilSigned(span, lanes) +
           2 * llvm::divideCeilSigned(position.width(), lanes);
  return 3 * position.width();
}

} // namespace mlir::plait::simd
