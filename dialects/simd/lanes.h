// Arithmetic on scalars and vectors, written as C++ expressions and emitted as LLVM-dialect ops
// inside scf loops. Emitting those directly spares the compile time of dialect conversion.
#ifndef PLAIT_DIALECTS_SIMD_LANES_H
#define PLAIT_DIALECTS_SIMD_LANES_H

#include "dialects/simd/cpu.h"

#include "mlir/IR/Builders.h"

#include <concepts>

namespace mlir::plait::simd {

class Writer;

/// A scalar or a vector of f32, f64, signless integers or pointers. An operation on a scalar and a
/// vector repeats the scalar, so one formula serves any width, and uniform work stays scalar.
class Lanes {
public:
  Lanes() = default;
  Lanes(Writer &writer, Value value) : owner(&writer), ssa(value) {}

  explicit operator bool() const { return owner != nullptr; }
  Writer &writer() const { return *owner; }
  Value value() const { return ssa; }
  Type elementType() const;
  unsigned bits() const { return elementType().getIntOrFloatBitWidth(); }
  bool isFloat() const { return isa<FloatType>(elementType()); }
  /// 1 for a scalar.
  int64_t width() const;
  Lanes widenTo(int64_t width) const;

  /// A scalar constant with this element type.
  Lanes constant(double number) const;
  Lanes constant(std::integral auto number) const { return integer(static_cast<int64_t>(number)); }
  /// The value of an integer constant that is the same in all lanes; true is -1.
  std::optional<int64_t> knownInteger() const;

private:
  Lanes integer(int64_t number) const;

  Writer *owner = nullptr;
  Value ssa;
};

using LanesList = SmallVector<Lanes, 2>;

/// Appends code to one function. The context must have the llvm and scf dialects loaded.
class Writer : public ImplicitLocOpBuilder {
public:
  /// Writes at the end of `entry`. Constants are kept at its start, and those there are reused.
  Writer(Block *entry, Location location, const Cpu &cpu);

  const Cpu &cpu() const { return target; }
  Lanes wrap(Value value) { return {*this, value}; }
  Lanes constant(TypedAttr value);
  Lanes floating(Type type, double number) { return constant(getFloatAttr(type, number)); }
  Lanes integer(Type type, int64_t number);
  Lanes i64(int64_t number) { return integer(getI64Type(), number); }
  Lanes boolean(bool truth) { return integer(getI1Type(), truth); }
  Lanes integers(Type type, ArrayRef<int64_t> numbers);
  Lanes poison(Type element, int64_t width);

  /// Whether `lanes` was computed on every path to the insertion point.
  bool canUse(Lanes lanes) const;

  /// for (i = begin; i < end; i += step) carried = body(i, carried), with i64 bounds. What the body
  /// returns is widened to match `inits`. A single trip is written without a loop.
  LanesList loop(Lanes begin, Lanes end, int64_t step, ArrayRef<Lanes> inits,
                 function_ref<LanesList(Lanes, ArrayRef<Lanes>)> body);
  void loop(Lanes begin, Lanes end, int64_t step, function_ref<void(Lanes)> body);
  /// while (condition(carried)) carried = body(carried).
  LanesList loopWhile(ArrayRef<Lanes> inits, function_ref<Lanes(ArrayRef<Lanes>)> condition,
                      function_ref<LanesList(ArrayRef<Lanes>)> body);
  /// A real branch on a scalar condition. Results are as wide as the wider side's.
  LanesList branch(Lanes condition, function_ref<LanesList()> onTrue,
                   function_ref<LanesList()> onFalse);
  void when(Lanes condition, function_ref<void()> body);

  /// Calls a function of the enclosing module, declaring it there if need be. `result` may be null.
  Lanes call(StringRef name, ArrayRef<Lanes> arguments, Type result = {});
  /// Calls an LLVM intrinsic such as "llvm.sqrt"; the arguments are taken as they are.
  Lanes intrinsic(StringRef name, ArrayRef<Lanes> arguments, Type result);

private:
  LanesList wrapAll(ValueRange values);
  void yield(ArrayRef<Lanes> values, TypeRange types);

  Block *entry;
  const Cpu &target;
  DenseMap<Attribute, Value> constants;
};

/// `element` for a width of 1, else a vector of it.
Type vectorOf(Type element, int64_t width);

// Floats follow IEEE 754 exactly, with no contraction. Integers wrap, and count as signed. As in
// LLVM, dividing by 0 and shifting by the width or more are undefined. Comparisons give i1.
Lanes operator+(Lanes x, Lanes y);
Lanes operator-(Lanes x, Lanes y);
Lanes operator*(Lanes x, Lanes y);
Lanes operator/(Lanes x, Lanes y);
Lanes operator%(Lanes x, Lanes y);
Lanes operator&(Lanes x, Lanes y);
Lanes operator|(Lanes x, Lanes y);
Lanes operator^(Lanes x, Lanes y);
Lanes operator<<(Lanes x, Lanes y);
Lanes operator>>(Lanes x, Lanes y);
Lanes operator==(Lanes x, Lanes y);
Lanes operator!=(Lanes x, Lanes y); ///< The only comparison that holds for a NaN.
Lanes operator<(Lanes x, Lanes y);
Lanes operator<=(Lanes x, Lanes y);
inline Lanes operator>(Lanes x, Lanes y) { return y < x; }
inline Lanes operator>=(Lanes x, Lanes y) { return y <= x; }
Lanes operator-(Lanes x);
Lanes operator~(Lanes x);

template <typename T>
concept Number = std::is_arithmetic_v<T>;

#define PLAIT_WITH_NUMBER(OP)                                                                      \
  Lanes operator OP(Lanes x, Number auto y) { return x OP x.constant(y); }                         \
  Lanes operator OP(Number auto x, Lanes y) { return y.constant(x) OP y; }
// clang-format off
PLAIT_WITH_NUMBER(+) PLAIT_WITH_NUMBER(-) PLAIT_WITH_NUMBER(*) PLAIT_WITH_NUMBER(/)
PLAIT_WITH_NUMBER(%) PLAIT_WITH_NUMBER(&) PLAIT_WITH_NUMBER(|) PLAIT_WITH_NUMBER(^)
PLAIT_WITH_NUMBER(<<) PLAIT_WITH_NUMBER(>>) PLAIT_WITH_NUMBER(==) PLAIT_WITH_NUMBER(!=)
PLAIT_WITH_NUMBER(<) PLAIT_WITH_NUMBER(<=) PLAIT_WITH_NUMBER(>) PLAIT_WITH_NUMBER(>=)
#undef PLAIT_WITH_NUMBER

Lanes divideUnsigned(Lanes x, Lanes y);
// clang-format on
Lanes remainderUnsigned(Lanes x, Lanes y);
Lanes shiftRightUnsigned(Lanes x, Lanes y);
Lanes lessUnsigned(Lanes x, Lanes y);

Lanes select(Lanes condition, Lanes onTrue, Lanes onFalse);
/// x < y ? x : y and x > y ? x : y, so a NaN on either side gives y. One instruction on x86.
Lanes min(Lanes x, Lanes y);
Lanes max(Lanes x, Lanes y);
/// x * y + z, rounded once. Slow where the CPU has no FMA.
Lanes fma(Lanes x, Lanes y, Lanes z);
/// x * y + z, fused where the CPU can.
Lanes mulAdd(Lanes x, Lanes y, Lanes z);
/// An intrinsic whose arguments and result have one type, such as "llvm.floor" or "llvm.copysign".
Lanes apply(StringRef intrinsic, ArrayRef<Lanes> arguments);
Lanes abs(Lanes x);

/// Between floats, between integers, or from one to the other. Out of range, a conversion from
/// float to integer is poison.
Lanes convert(Lanes x, Type element, bool isUnsigned = false);
Lanes bitcast(Lanes x, Type element);
/// A float's bits as an integer of its width.
Lanes bitsOf(Lanes x);

Lanes extractLane(Lanes x, int64_t lane);
Lanes insertLane(Lanes x, int64_t lane, Lanes scalar);
/// Picks from the lanes of x followed by those of y, which has the same type.
Lanes shuffleLanes(Lanes x, Lanes y, ArrayRef<int64_t> lanes);
Lanes subvector(Lanes x, int64_t first, int64_t width);
/// Exchanges the lane number with the vector's number in a square of a power-of-two size.
void transposeVectors(MutableArrayRef<Lanes> vectors);
/// Whether any lane of an i1 vector is set, as a scalar.
Lanes any(Lanes mask);
/// Combines the lanes into a scalar, by halves.
Lanes foldLanes(Lanes x, function_ref<Lanes(Lanes, Lanes)> combine);

} // namespace mlir::plait::simd

#endif
