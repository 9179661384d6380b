#include "passes/lower/lowerings.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::plait {
namespace {

using simd::IndexExpr;
using simd::LanePattern;

Lanes loadRun(const LoweredBuffer &buffer, Lanes start, int64_t width) {
  return simd::loadAt(buffer.at(start), simd::storedType(buffer.element), width, buffer.isReadOnly);
}

/// Loads a run that may reach beyond the buffer. The lanes there get any value.
///
/// A masked load would do, but few CPUs have one for every type, and LLVM 22 miscompiles those
/// whose masks span several registers and are partly known.
Lanes loadRunAtEdge(const LoweredBuffer &buffer, Lanes start, int64_t width) {
  simd::Writer &w = start.writer();
  Type element = simd::storedType(buffer.element);
  auto copyWhatIsInside = [&] {
    Lanes copy = simd::allocateOnStack(w, element, width);
    w.loop(max(-start, w.i64(0)), min(buffer.size - start, w.i64(width)), 1, [&](Lanes lane) {
      simd::storeAt(simd::advance(copy, element, lane), loadRun(buffer, start + lane, 1));
    });
    return LanesList{simd::loadAt(copy, element, width)};
  };
  Lanes isInside =
      width > buffer.size ? w.boolean(false) : lessUnsigned(start, w.i64(buffer.size - width + 1));
  Lanes run = w.branch(
      isInside, [&] { return LanesList{loadRun(buffer, start, width)}; }, copyWhatIsInside)[0];
  if (auto choice = run.value().getDefiningOp<scf::IfOp>())
    choice->setAttr(kLikelyAttr, w.getUnitAttr());
  return run;
}

/// Loads lanes at known distances from `base`. Unless they are one run, all must be in bounds.
Lanes loadPattern(const LoweredBuffer &buffer, Lanes base, const LanePattern &pattern,
                  bool isInBounds) {
  int64_t width = std::ssize(pattern.offsets);
  if (pattern.isOneRun()) {
    Lanes run = (isInBounds ? loadRun : loadRunAtEdge)(buffer, base + pattern.first, pattern.span);
    if (pattern.span == 1)
      return run.widenTo(width);
    return shuffleLanes(run, run, llvm::map_to_vector(pattern.offsets, [&](int64_t at) {
                          return at - pattern.first;
                        }));
  }
  Lanes result = base.writer().poison(simd::storedType(buffer.element), width);
  for (int64_t lane : llvm::seq(width))
    result = insertLane(result, lane, loadRun(buffer, base + pattern.offsets[lane], 1));
  return result;
}

} // namespace

Lanes AccessLowering::compute(const simd::Atom &atom) {
  if (atom.variable) {
    auto promise = atom.variable.value().getDefiningOp<tile::AssumeOp>();
    return promise ? w.wrap(promise.getOperand()) : atom.variable;
  }
  if (Lanes earlier = computed.lookup(&atom); w.canUse(earlier))
    return earlier;
  Lanes x = compute(atom.dividend);
  if (atom.divisor != 0) // A dividend is never negative.
    return computed[&atom] = divideUnsigned(x, x.constant(atom.divisor));
  x = llvm::isInt<32>(atom.greatest) ? x : convert(x, w.getI64Type());
  return computed[&atom] = min(max(x, x.constant(atom.least)), x.constant(atom.greatest));
}

Lanes AccessLowering::compute(const IndexExpr &x) {
  Type type = space.typeOf(x);
  auto term = [&](IndexExpr::Term part) {
    const simd::Atom &atom = *part.atom;
    return (atom.laneValues.empty() ? convert(compute(atom), type)
                                    : w.integers(type, atom.laneValues)) *
           part.factor;
  };
  Lanes sum = w.integer(type, 0);
  for (IndexExpr::Term part : x.terms())
    if (part.atom->width == 1)
      sum = sum + term(part);
  sum = sum + x.constant();
  for (IndexExpr::Term part : x.terms())
    if (part.atom->width > 1)
      sum = sum + term(part);
  return sum;
}

Lanes AccessLowering::computeIndex(Value index) {
  Lanes wanted = w.wrap(index);
  return convert(compute(space.read(index)), wanted.elementType()).widenTo(wanted.width());
}

Lanes AccessLowering::load(tile::LoadOp op, const LoweredBuffer &buffer) {
  Lanes given = w.wrap(op.getPosition()), mask = op.getMask() ? w.wrap(op.getMask()) : Lanes();
  int64_t width = w.wrap(op).width();
  auto narrow = [&](Lanes stored) { return convert(stored, buffer.element).widenTo(width); };
  IndexExpr position = given.width() == 1 ? space.lanes(width) : space.read(op.getPosition());
  if (std::optional<LanePattern> pattern = LanePattern::of(position)) {
    Lanes base = given.width() == 1 ? given : compute(position.uniformPart());
    if (!mask)
      return narrow(loadPattern(buffer, base, *pattern, /*isInBounds=*/true));
    if ((mask.width() == 1 || width == 1) && pattern->span <= buffer.size)
      return narrow(loadPattern(buffer, select(any(mask), base, w.i64(-pattern->first)), *pattern,
                                /*isInBounds=*/true));
    if (pattern->isOneRun())
      return narrow(loadPattern(buffer, base, *pattern, /*isInBounds=*/false));
  }
  Lanes positions = compute(position);
  if (mask)
    positions = select(mask, positions, positions.constant(0));
  return narrow(simd::gather(buffer.at(positions), simd::storedType(buffer.element)));
}

void AccessLowering::store(tile::StoreOp op, const LoweredBuffer &buffer) {
  Lanes value =
      convert(w.wrap(op.getValue()), simd::storedType(buffer.element), /*isUnsigned=*/true);
  if (Lanes start = w.wrap(op.getPosition()); start.width() == 1)
    return simd::storeAt(buffer.at(start), value);
  IndexExpr position = space.read(op.getPosition());
  std::optional<LanePattern> pattern = LanePattern::of(position);
  Lanes base = compute(pattern ? position.uniformPart() : position);
  for (int64_t lane : llvm::seq(value.width())) {
    Lanes at =
        pattern ? base + pattern->offsets[lane % pattern->offsets.size()] : extractLane(base, lane);
    simd::storeAt(buffer.at(at), extractLane(value, lane));
  }
}

} // namespace mlir::plait
