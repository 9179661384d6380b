// A range is a weak tensor that cannot be a plain number: it has dimensions, or is a view.
#include "compiler/lazy/ranges.h"

#include "compiler/lazy/ops/checks.h"

namespace plait::lazy {
namespace {

bool differsFromNumbers(const Tensor &x) {
  const Primitive *primitive = x.node()->primitive;
  return x.rank() > 0 || (primitive && primitive->isView);
}

} // namespace

bool isRange(const Tensor &x) { return x.isWeak() && differsFromNumbers(x); }

Tensor asRange(const Tensor &x) {
  return Tensor((differsFromNumbers(x) ? x : reshaped(reshaped(x, {1}), {})).node(), true);
}

void RangeRule::addOperand(const Tensor &x) {
  if (x.isWeak())
    hasRange |= isRange(x);
  else
    hasOthers |= x.rank() > 0 || !isSignedInteger(x.dtype());
}

Tensor RangeRule::apply(Tensor result) const {
  if (!hasRange || hasOthers)
    return result;
  DType type = result.dtype();
  if (type == DType::I64 || type == DType::Bool)
    return asRange(result);
  return convert(result, type == DType::F64          ? DType::F32
                         : type == DType::Complex128 ? DType::Complex64
                                                     : type);
}

Tensor followRange(const Tensor &x, Tensor result) {
  RangeRule rule;
  rule.addOperand(x);
  return rule.apply(std::move(result));
}

} // namespace plait::lazy
