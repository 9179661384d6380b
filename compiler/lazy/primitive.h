// All that the lazy layer knows of an op on tensors. It holds nothing of MLIR.
#ifndef PLAIT_COMPILER_LAZY_PRIMITIVE_H
#define PLAIT_COMPILER_LAZY_PRIMITIVE_H

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>

namespace mlir {
class Value;
}

namespace plait::lazy {

struct Bounds;
struct Emission;
struct Instruction;

/// Gives the range of an integer operand, by its slot.
using BoundsOf = absl::FunctionRef<Bounds(int32_t)>;

/// What it takes to compute a value again, rather than keep it.
enum class Cost : uint8_t {
  Free,   ///< Less than keeping it.
  Fused,  ///< Little, since it disappears into the kernel of its user.
  Kernel, ///< A kernel's work, so a gradient keeps the value.
};

/// An op of the plait dialect, or a decomposition into several. Each is a constant beside the
/// function that records it, and nodes point to it.
struct Primitive {
  /// With the operation's `function`, this identifies it in the keys of graphs, so must be unique.
  const char *name;
  /// Builds the ops, when a program is compiled. Several results must be all those of one op, of
  /// which this returns the first.
  mlir::Value (*emit)(const Emission &);
  Cost cost = Cost::Fused;
  /// Whether result i only selects and rearranges the elements of operand i.
  bool isView = false;
  /// The range of an integer result, from those of the operands. Without a rule, or a view's, an
  /// index that is computed by this is checked as the program runs.
  std::optional<Bounds> (*bounds)(const Instruction &, BoundsOf) = nullptr;
  /// Whether it builds its ops from complex operands too, which have their parts along a last
  /// dimension. Otherwise it is recorded for each part, if it is linear.
  bool takesComplex = false;
};

} // namespace plait::lazy

#endif
