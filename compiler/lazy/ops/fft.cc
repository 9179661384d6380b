#include "plait/ops/fft.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/library_calls.h"
#include "compiler/lazy/ops/checks.h"
#include "dialects/plait/library_calls.h"
#include "plait/ops/arithmetic.h"

namespace plait::fft {

using namespace lazy;
using Kind = mlir::plait::FftKind;

namespace {

/// Of one library call.
constexpr int64_t kMostDimensions = 3;

Shape checkLengths(const char *op, Kind kind, const Tensor &x, const Shape &dims, Shape lengths) {
  if (dims.empty())
    fail(op, ": there is no axis to transform, in a tensor of ", describe(x.shape()));
  if (lengths.empty()) {
    lengths = pick(x.shape(), dims);
    if (kind == Kind::ToReal)
      lengths.back() = 2 * (lengths.back() - 1);
  }
  if (lengths.size() != dims.size())
    fail(op, ": there are ", lengths.size(), " lengths for ", dims.size(), " axes");
  for (int64_t length : lengths)
    checkAmount(op, "length", length, 1);
  return lengths;
}

/// `x` has the sizes that `lengths` ask for.
Tensor transformAlong(Kind kind, const Tensor &x, const Shape &dims, const Shape &lengths) {
  if (int64_t extra = std::ssize(dims) - kMostDimensions; extra > 0) {
    auto first = [&](Kind own, const Tensor &y) {
      return transformAlong(own, y, {dims.begin(), dims.begin() + extra},
                            {lengths.begin(), lengths.begin() + extra});
    };
    auto last = [&](const Tensor &y) {
      return transformAlong(kind, y, {dims.begin() + extra, dims.end()},
                            {lengths.begin() + extra, lengths.end()});
    };
    return kind == Kind::Inverse || kind == Kind::ToReal ? last(first(Kind::Inverse, x))
                                                         : first(Kind::Forward, last(x));
  }
  Shape order = joined(otherDims(x.rank(), dims), dims);
  DType part = partType(x.dtype());
  ArrayType type{kind == Kind::ToReal ? part : complexOf(part), pick(x.shape(), order)};
  type.shape.back() = kind == Kind::FromReal ? lengths.back() / 2 + 1 : lengths.back();
  Tensor y = callLibrary("fft", {permute(x, order)}, {type}, x.rank() - std::ssize(dims),
                         joined({static_cast<int64_t>(kind)}, lengths))[0];
  llvm::SmallVector<int64_t> back = mlir::plait::invertPermutation(order);
  return permute(y, {back.begin(), back.end()});
}

Tensor transform(const char *op, Kind kind, const Tensor &x, const Axes &axes, const Shape &given) {
  Shape dims = checkAxes(op, axes, x), lengths = checkLengths(op, kind, x, dims, given);
  DType part = promoteTypes(partType(isInexact(x.dtype()) ? x.dtype() : DType::F64), DType::F32);
  if (kind == Kind::FromReal && isComplex(x.dtype()))
    refuseComplex(op);
  Padding padding(x.rank());
  for (size_t i = 0; i < dims.size(); ++i) {
    bool isHalved = kind == Kind::ToReal && i + 1 == dims.size();
    padding[dims[i]].second = (isHalved ? lengths[i] / 2 + 1 : lengths[i]) - x.shape()[dims[i]];
  }
  Tensor y = cast(x, kind == Kind::FromReal ? part : complexOf(part));
  return transformAlong(kind, padding == Padding(x.rank()) ? y : pad(y, padding, 0), dims, lengths);
}

} // namespace

Tensor fftn(const Operand &x, const Axes &axes, const Shape &lengths) {
  return transform("fft", Kind::Forward, x, axes, lengths);
}
Tensor ifftn(const Operand &x, const Axes &axes, const Shape &lengths) {
  return transform("ifft", Kind::Inverse, x, axes, lengths);
}
Tensor rfftn(const Operand &x, const Axes &axes, const Shape &lengths) {
  return transform("rfft", Kind::FromReal, x, axes, lengths);
}
Tensor irfftn(const Operand &x, const Axes &axes, const Shape &lengths) {
  return transform("irfft", Kind::ToReal, x, axes, lengths);
}

} // namespace plait::fft
