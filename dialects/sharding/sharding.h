// The sharding dialect: meshes, shardings and groups of devices.
#ifndef PLAIT_DIALECTS_SHARDING_SHARDING_H
#define PLAIT_DIALECTS_SHARDING_SHARDING_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

namespace mlir::plait::sharding {

constexpr int64_t kMaxDevices = 1 << 20;

/// A mesh axis or a part of one. Seen as [preSize, size, rest], it is the axis's middle factor.
struct Axis {
  int64_t index = 0, preSize = 1, size = 1;

  /// Whether the two cannot be used together: they share a part, or fit no one factorization.
  bool conflictsWith(Axis other) const;
  bool operator==(const Axis &) const = default;
  friend llvm::hash_code hash_value(Axis axis) { // NOLINT(readability-identifier-naming)
    return llvm::hash_combine(axis.index, axis.preSize, axis.size);
  }
};

using Axes = SmallVector<Axis, 2>;

/// The number of parts that `axes` split something into.
int64_t sizeOf(ArrayRef<Axis> axes);

/// What makes a tensor of the terms that devices hold along unreduced axes.
enum class Combiner : uint8_t { Sum, Product, Min, Max, And, Or, Xor };
constexpr StringLiteral kCombinerNames[] = {"sum", "product", "min", "max", "and", "or", "xor"};

struct DimSharding {
  Axes axes;
  bool open = false;
  int64_t priority = 0;

  bool operator==(const DimSharding &) const = default;
  friend llvm::hash_code
  hash_value(const DimSharding &dim) { // NOLINT(readability-identifier-naming)
    return llvm::hash_combine(llvm::hash_combine_range(dim.axes), dim.open, dim.priority);
  }
};

} // namespace mlir::plait::sharding

#include "dialects/sharding/dialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/sharding/attributes.h.inc"

namespace mlir::plait::sharding {

/// Parses `["x"=2], device_ids=[...]`. Returns null after an error.
MeshAttr parseMeshBody(AsmParser &parser);

/// Parses the name of a combiner, if one comes next. Otherwise it is a sum.
Combiner parseOptionalCombiner(AsmParser &parser);

} // namespace mlir::plait::sharding

#endif
