// Writes ops of the tile dialect inside a tile.kernel.
#ifndef PLAIT_PASSES_KERNEL_KERNEL_BUILDER_H
#define PLAIT_PASSES_KERNEL_KERNEL_BUILDER_H

#include "dialects/plait/builder.h"
#include "dialects/plan/plan.h"
#include "dialects/tile/tile.h"
#include "passes/kernel/accesses.h"

namespace mlir::plait {

using simd::Address;
using simd::Memory;

/// A run of a tensor's elements, in row-major order.
struct Span {
  IndexExpr first;
  int64_t count = 0;
};

class KernelBuilder {
public:
  /// `w` writes in `kernel`.
  KernelBuilder(simd::Writer &w, tile::KernelOp kernel)
      : w(w), space(&w), emitter(space, w), kernel(kernel) {}

  const simd::Cpu &cpu() const { return w.cpu(); }
  /// Builds tensors where `w` now writes.
  GraphBuilder graph() const;
  /// Lanes in a register for elements of this type.
  int64_t lanesFor(Type element) const;
  /// An index in [0, count), for analysis.
  IndexExpr unknown(int64_t count) { return space.unknown(0, count - 1); }

  /// Between how many tasks forUnits divides its work here: 1 inside another forUnits.
  int64_t parallelTasks() const;
  /// Runs this task's share of `count` independent units of work.
  void forUnits(int64_t count, function_ref<void(IndexExpr)> body);
  void forUnits(Lanes count, function_ref<void(Lanes)> body);
  /// Whether an element may be computed and stored twice: not if that overwrites an input.
  bool mayRepeat() { return !kernel.getOverwrites(); }

  Memory scratch(Type element, int64_t count) { return simd::allocate(w, element, count); }
  /// A tensor of `type` in `memory`. Without strides, it is in row-major order.
  Value tensorIn(const Memory &memory, Type type, const IndexExpr &offset = 0,
                 ArrayRef<int64_t> strides = {});
  /// A place is a tile.tensor, or a view of one.
  Address addressOf(Value place, const Coordinates &at) { return emitAddress(emitter, place, at); }
  void store(Value place, const Coordinates &at, Lanes value);
  /// Prefetches the bulk of what the lanes at `at` read, as it lies `ahead` elements later, if that
  /// is too large to be in the cache. `at` need not be in bounds.
  void prefetch(Value tensor, const Coordinates &at, int64_t ahead = 0);

  simd::Writer &w;
  simd::IndexSpace space;
  ElementEmitter emitter;

private:
  tile::KernelOp kernel;
};

/// Has `rewrite` write the replacement of each op of `module`'s tile kernels that `matches`, just
/// before it, and then erases the op and whatever only it needed.
void rewriteBlockOps(ModuleOp module, const simd::Cpu &cpu, function_ref<bool(Operation *)> matches,
                     function_ref<void(KernelBuilder &, Operation *)> rewrite);

/// Erases the ops of `kernel` that have neither uses nor effects.
void eraseUnused(tile::KernelOp kernel);

/// Into how many tasks the work of `kernel` is worth dividing.
int64_t countTasks(plan::KernelOp kernel, const simd::Cpu &cpu);

/// The CPU that a pass's options name. Reports an unknown one at `op`.
FailureOr<simd::Cpu> describeCpu(Operation *op, StringRef name, int64_t threads);

} // namespace mlir::plait

#endif
