#include "passes/kernel/ranges.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::plait {

using simd::IndexExpr;
using simd::Lanes;

namespace {

/// How many groups of `step` hold `elements`. A range's ends were mostly made from that number, as
/// a multiple or the minimum of one and a size, and are taken apart rather than divided.
Lanes countGroups(Lanes elements, int64_t step) {
  simd::Writer &w = elements.writer();
  if (step == 1)
    return elements;
  if (auto product = elements.value().getDefiningOp<LLVM::MulOp>())
    if (std::optional<int64_t> factor = w.wrap(product.getRhs()).knownInteger();
        factor && *factor % step == 0)
      return w.wrap(product.getLhs()) * (*factor / step);
  if (auto choice = elements.value().getDefiningOp<LLVM::SelectOp>())
    return select(w.wrap(choice.getCondition()), countGroups(w.wrap(choice.getTrueValue()), step),
                  countGroups(w.wrap(choice.getFalseValue()), step));
  return divideUnsigned(elements + (step - 1), w.i64(step));
}

} // namespace

Range Range::part(simd::IndexSpace &space, Axis axis, int64_t parts, const IndexExpr &number) {
  auto boundary = [&](const IndexExpr &i) { return space.emit(i * axis.groups() / parts); };
  return {axis, boundary(number), boundary(number + 1)};
}

Range Range::between(simd::Writer &w, Axis axis, Value first, Value limit) {
  return {axis, countGroups(w.wrap(first), axis.step), countGroups(w.wrap(limit), axis.step)};
}

Lanes Range::limit() const {
  return axis.left() == 0 ? end * axis.step : simd::min(end * axis.step, end.constant(axis.size));
}

IndexExpr Range::start(simd::IndexSpace &space) const {
  return space.variable(begin, 0, axis.groups() - 1) * axis.step;
}

Lanes Range::wholeEnd() const {
  return axis.left() == 0 ? end : simd::min(end, end.constant(axis.wholeGroups()));
}

Range Range::finer(int64_t step) const {
  Axis fine{axis.size, step};
  int64_t ratio = axis.step / step;
  if (ratio == 1)
    return *this;
  return {fine, begin * ratio,
          axis.left() == 0 ? end * ratio : simd::min(end * ratio, end.constant(fine.groups()))};
}

void Range::forEach(simd::IndexSpace &space,
                    function_ref<void(const IndexExpr &, Lanes, int64_t)> body) const {
  int64_t whole = axis.wholeGroups();
  if (whole > 0)
    space.writer().loop(begin, wholeEnd(), 1, [&](Lanes group) {
      body(space.variable(group, 0, whole - 1) * axis.step, group - begin, axis.step);
    });
  if (axis.left() > 0)
    space.writer().when(end > whole, [&] { body(whole * axis.step, whole - begin, axis.left()); });
}

} // namespace mlir::plait
