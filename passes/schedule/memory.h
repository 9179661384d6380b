// How much memory a fused function plans on a device.
#ifndef PLAIT_PASSES_SCHEDULE_MEMORY_H
#define PLAIT_PASSES_SCHEDULE_MEMORY_H

#include "passes/schedule/storage.h"

namespace mlir::plait {

struct MemoryUse {
  struct Tensor {
    enum Role : uint8_t { Argument, Result, Temporary };
    Location location;
    RankedTensorType type;
    Role role;
  };

  /// Each port counts, even one that shares its memory with another by donation.
  int64_t arguments = 0, results = 0, arena = 0;
  /// Those in memory when the arena is fullest, the largest first.
  SmallVector<Tensor, 0> tensors;

  int64_t total() const;
  /// A sentence about the total and the tensors that take most of it.
  std::string describe() const;
};

/// The storage of a function as it now is, and the moment at which its arena is fullest.
class Survey {
  using Marks = SmallVector<std::pair<plan::KernelOp, DenseI64ArrayAttr>>;
  static Marks readMarks(SymbolTable &kernels);

  Marks marks;
  func::FuncOp function;

public:
  /// `function` must have passed prepareForStorage.
  Survey(func::FuncOp function, SymbolTable &kernels);
  MemoryUse measure() &&;

  StoragePlan storage;
  int64_t peak = 0;
};

} // namespace mlir::plait

#endif
