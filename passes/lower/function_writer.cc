#include "passes/lower/function_writer.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::plait {
namespace {

Block *createFunction(Operation *before, StringRef name, ArrayRef<Type> arguments) {
  OpBuilder builder(before);
  auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(before->getContext()), arguments);
  auto function = LLVM::LLVMFuncOp::create(builder, before->getLoc(), name, type);
  function.setNoUnwind(true);
  return function.addEntryBlock(builder);
}

SmallVector<Type> abiArguments(MLIRContext *context) {
  Type pointer = simd::pointerType(context), i64 = IntegerType::get(context, 64);
  return {pointer, i64, i64, pointer};
}

} // namespace

FunctionWriter::FunctionWriter(Operation *before, StringRef name, ArrayRef<Type> arguments,
                               const simd::Cpu &cpu)
    : entry(createFunction(before, name, arguments)), w(entry, before->getLoc(), cpu) {}

FunctionWriter::~FunctionWriter() { LLVM::ReturnOp::create(w, ValueRange()); }

AbiWriter::AbiWriter(Operation *before, StringRef name, const simd::Cpu &cpu)
    : FunctionWriter(before, name, abiArguments(before->getContext()), cpu) {}

Lanes AbiWriter::buffer(int64_t number) {
  Type pointer = simd::pointerType(w.getContext());
  return simd::loadAt(simd::advance(argument(0), pointer, w.i64(number)), pointer);
}

Lanes AbiWriter::workerField(size_t offset) {
  return simd::loadAt(simd::advance(worker(), w.getI8Type(), w.i64(static_cast<int64_t>(offset))),
                      simd::pointerType(w.getContext()));
}

} // namespace mlir::plait
