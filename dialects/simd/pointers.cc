#include "dialects/simd/pointers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::plait::simd {
namespace {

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

} // namespace

Type pointerType(MLIRContext *context) { return LLVM::LLVMPointerType::get(context); }

Type storedType(Type element) {
  return element.isIntOrFloat() && element.getIntOrFloatBitWidth() < 8
             ? IntegerType::get(element.getContext(), 8)
             : element;
}

Lanes advance(Lanes pointer, Type element, Lanes offset) {
  Writer &w = pointer.writer();
  if (offset.knownInteger() == 0 && offset.width() == 1)
    return pointer;
  return w.wrap(LLVM::GEPOp::create(w, vectorOf(pointer.elementType(), offset.width()),
                                    storedType(element), pointer.value(),
                                    ValueRange(offset.value())));
}

Lanes loadAt(Lanes pointer, Type element, int64_t width, bool isReadOnly) {
  Writer &w = pointer.writer();
  auto load =
      LLVM::LoadOp::create(w, vectorOf(element, width), pointer.value(), alignmentOf(element));
  if (isReadOnly)
    load.setAliasScopesAttr(readOnlyScope(w));
  return w.wrap(load);
}

Lanes gather(Lanes pointers, Type element) {
  Writer &w = pointers.writer();
  return w.wrap(LLVM::masked_gather::create(
      w, vectorOf(element, pointers.width()), pointers.value(),
      w.boolean(true).widenTo(pointers.width()).value(), ValueRange(), alignmentOf(element)));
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

} // namespace mlir::plait::simd
