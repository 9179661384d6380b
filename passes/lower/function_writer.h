// Functions of the LLVM dialect, and the runtime's kernel ABI.
#ifndef PLAIT_PASSES_LOWER_FUNCTION_WRITER_H
#define PLAIT_PASSES_LOWER_FUNCTION_WRITER_H

#include "dialects/simd/pointers.h"

namespace mlir::plait {

using simd::Lanes;
using simd::LanesList;

/// Marks an scf.if whose condition nearly always holds, so that its other side is kept out of the
/// way.
constexpr StringLiteral kLikelyAttr = "plan.likely";

/// Appends an llvm.func that returns nothing to the module of `before`, ahead of that op.
class FunctionWriter {
public:
  FunctionWriter(Operation *before, StringRef name, ArrayRef<Type> arguments, const simd::Cpu &cpu);
  FunctionWriter(const FunctionWriter &) = delete;
  ~FunctionWriter();

  Lanes argument(unsigned number) { return w.wrap(entry->getArgument(number)); }
  Operation *function() const { return entry->getParentOp(); }

private:
  Block *entry;

public:
  simd::Writer w;
};

/// A function with the signature of PlaitKernel.
class AbiWriter : public FunctionWriter {
public:
  AbiWriter(Operation *before, StringRef name, const simd::Cpu &cpu);

  Lanes buffer(int64_t number);
  Lanes worker() { return argument(3); }
  /// Reads the pointer at this offset of PlaitWorker.
  Lanes workerField(size_t offset);
};

} // namespace mlir::plait

#endif
