// Computing single elements of a graph: what ops' formulas are written against.
#ifndef PLAIT_DIALECTS_PLAIT_FORMULA_H
#define PLAIT_DIALECTS_PLAIT_FORMULA_H

#include "dialects/plait/ops.h"
#include "dialects/simd/memory.h"

namespace mlir::plait {

using simd::Coordinates;
using simd::IndexExpr;
using simd::Lanes;
using simd::LanesList;

/// Marks a float `mul` that its one user may contract to an FMA. Deciding that once, on the graph,
/// keeps a value the same in every kernel that recomputes it.
constexpr StringLiteral kFmaAttr = "plan.fma";

/// A position in a tensor for each lane.
struct Index {
  Coordinates coordinates;
  /// If not null, lanes where this is false may be out of bounds, and their values are not used.
  Lanes valid;

  const IndexExpr &operator[](size_t dim) const { return coordinates[dim]; }
  /// Other coordinates under the same mask.
  Index with(Coordinates others) const { return {std::move(others), valid}; }
  /// The same coordinates, with lanes also masked by `condition`.
  Index where(Lanes condition) const;
  int64_t width() const;
};

/// Lanes hold an element as this type: signless, and a narrow float as its bits.
Type registerType(Type element);
/// Arithmetic on an element takes place in this type: f32 for a narrow float.
Type arithmeticType(Type element);
Lanes toArithmetic(Lanes x, Type element);
Lanes fromArithmetic(Lanes x, Type element);
/// Applies `kind` to operands of arithmeticType(element).
Lanes emitBinary(BinaryKind kind, Lanes x, Lanes y, Type element);

/// As plait.convert, between the register types of two elements.
Lanes emitConversion(Lanes x, Type from, Type to);

/// The same position in a tensor of `shape`, in expressions of bounded size.
Index boundIndex(simd::IndexSpace &space, Index index, ArrayRef<int64_t> shape);

/// The tensor that `view` is a view of, and where its element at `at` lies there. Stages, and views
/// that depend on run-time values, are not looked through.
std::pair<Value, Coordinates> followViews(simd::IndexSpace &space, Value view, Coordinates at);

/// Where an element lies, if its tensor is a view of one in a buffer.
std::optional<simd::Address> locate(simd::IndexSpace &space, Value tensor, const Coordinates &at);

/// Is told by an op which elements of its operands go into one element of its result.
class ReadVisitor {
public:
  virtual ~ReadVisitor() = default;

  virtual void read(Value operand, const Index &index) = 0;
  /// An integer element that is used as an index, clamped to [least, greatest].
  virtual IndexExpr position(Value tensor, const Index &index, int64_t least, int64_t greatest) = 0;
  /// The op checks a coordinate against bounds, and the reads that follow may be masked.
  virtual void test(const IndexExpr &coordinate) {}
  /// The op reads what `body` does for each position of `shape`.
  virtual void loop(ArrayRef<int64_t> shape, function_ref<void(const Coordinates &)> body) {}

  /// Where element `offset` of window `position` lies in the input.
  IndexExpr windowPosition(const WindowDim &window, const IndexExpr &position,
                           const IndexExpr &offset);
};

/// Emits elements on demand, by following formulas back to tensors that lie in buffers. An element
/// that is already at hand is not computed again, so those buffers must not change meanwhile.
class ElementEmitter {
public:
  explicit ElementEmitter(simd::IndexSpace &space, simd::Writer &writer)
      : space(space), w(writer) {}

  Lanes element(Value tensor, const Index &index);
  /// The element in arithmeticType.
  Lanes number(Value tensor, const Index &index);
  /// An integer element as an index, clamped to [least, greatest].
  IndexExpr position(Value tensor, const Index &index, int64_t least, int64_t greatest);
  /// Supplies an element that was computed in another way.
  void remember(Value tensor, const Index &index, Lanes value);
  Lanes constant(TypedAttr element);
  /// What a scalar body yields for `arguments`, or else the body's values `wanted`.
  LanesList apply(Region &body, ArrayRef<Lanes> arguments, ValueRange wanted = {});
  /// The width that a loop must carry to compute an element at `index`.
  int64_t widthAt(const Index &index) const { return std::max(index.width(), argumentWidth); }

  simd::IndexSpace &space;
  simd::Writer &w;

private:
  struct Known {
    Index index;
    Lanes value;
  };
  Lanes lookUp(Value tensor, const Index &index) const;

  DenseMap<std::pair<Value, unsigned>, SmallVector<Known, 1>> known;
  int64_t argumentWidth = 1;
};

/// Gives the next state of a loop from its position and its state.
using LoopBody = function_ref<LanesList(const Coordinates &, ArrayRef<Lanes>)>;

/// Combines elements by a reduction's body. A sum or product of narrow floats is held in f32.
class Accumulator {
public:
  Accumulator(ElementEmitter &emitter, Region &body);

  /// Set if the body is one commutative op, so that elements may be combined in any order.
  std::optional<BinaryKind> combiner() const { return kind; }
  /// The identity, as a state. Needs a combiner.
  Lanes identity() const;
  /// The elements of `tensors` at `index`, as a state.
  LanesList read(ValueRange tensors, const Index &index) const;
  LanesList combine(ArrayRef<Lanes> state, ArrayRef<Lanes> next) const;
  LanesList finish(ArrayRef<Lanes> state) const;
  /// As emitLoops, for a body that combines elements into its state.
  LanesList accumulate(ArrayRef<int64_t> shape, int64_t width, ArrayRef<Lanes> inits,
                       LoopBody step) const;

private:
  ElementEmitter &emitter;
  Region &body;
  std::optional<BinaryKind> kind;
};

/// Where element `offset` of window `position` lies in an input dimension of `size`. Clears lanes
/// of `inside` that fall on padding or a hole.
IndexExpr emitWindowPosition(ElementEmitter &emitter, const WindowDim &window, int64_t size,
                             const IndexExpr &position, const IndexExpr &offset, Lanes &inside);

/// Runs `body` over `shape` in row-major order. Loops are unrolled while they stay short.
LanesList emitLoops(ElementEmitter &emitter, ArrayRef<int64_t> shape, int64_t width,
                    ArrayRef<Lanes> inits, LoopBody body);

/// How many terms a float sum takes in a row before it starts afresh, which bounds its rounding
/// error whatever its length. A product's are as many as in the K block of a BLAS.
constexpr int64_t kReductionBlock = 64, kProductBlock = 256;

/// Whether a sum of this many terms in a row is long enough to be taken in blocks.
inline bool isLongSum(Type type, int64_t terms, int64_t block) {
  return isa<FloatType>(type) && terms > 2 * block;
}

/// As emitLoops, for a body that adds a term to each sum of its state. A long sum is taken `block`
/// terms at a time, and the blocks are added in f64.
LanesList emitSums(ElementEmitter &emitter, ArrayRef<int64_t> shape, int64_t block, int64_t width,
                   ArrayRef<Lanes> inits, LoopBody body);

} // namespace mlir::plait

#endif
