#include "compiler/lazy/ops/checks.h"

#include "compiler/lazy/complex.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/ranges.h"
#include "compiler/lazy/trace.h"
#include "plait/ops/arithmetic.h"
#include "runtime/threads/float_mode.h"

#include <absl/numeric/int128.h>
#include <absl/strings/str_format.h>

namespace plait {
namespace lazy {
namespace {

constexpr int64_t kMaxAmount = int64_t{1} << 48;

int kindOf(DType type) {
  return isComplex(type) ? 3 : isFloat(type) ? 2 : type == DType::Bool ? 0 : 1;
}

DType signedOfWidth(int bits) {
  return bits <= 8 ? DType::I8 : bits <= 16 ? DType::I16 : bits <= 32 ? DType::I32 : DType::I64;
}

/// The bits of a weak number in `dtype`, which is Bool, an integer, F32 or F64.
uint64_t convertNumber(const Node &number, DType dtype) {
  double value = elementValue(number.type.dtype, &number.bits);
  if (dtype == DType::F32) {
    runtime::DefaultFloatMode mode;
    // Being volatile keeps the rounding within the mode.
    volatile double wide = value;
    volatile float rounded = static_cast<float>(wide);
    return std::bit_cast<uint32_t>(float{rounded});
  }
  if (dtype == DType::F64)
    return std::bit_cast<uint64_t>(value);
  if (dtype == DType::Bool)
    return value != 0 ? 1 : 0;
  int bits = bitWidth(dtype), valueBits = bits - (isSignedInteger(dtype) ? 1 : 0);
  uint64_t magnitude = value < 0 ? ~number.bits : number.bits;
  if ((value < 0 && !isSignedInteger(dtype)) || (valueBits < 64 && magnitude >> valueBits != 0))
    fail("the number ", elementToString(number.type.dtype, &number.bits), " does not fit in ",
         describe(dtype));
  return number.bits & (~uint64_t{0} >> (64 - bits));
}

template <typename T>
std::vector<T> perDimension(const char *op, const char *role, const std::vector<T> &given,
                            size_t count, T fallback) {
  if (given.size() > 1 && given.size() != count)
    fail(op, ": expected 1 or ", count, " entries for the ", role, ", got ", given.size());
  return given.size() == count ? given : std::vector<T>(count, given.empty() ? fallback : given[0]);
}

/// The tensor whose elements `view` only selects and rearranges.
NodePtr sourceOfView(NodePtr view) {
  std::vector<NodePtr> path{std::move(view)};
  std::lock_guard lock(graphMutex());
  for (const Node *node = path.back().get(); !node->value; node = path.back().get()) {
    bool isView = node->op == Op::Shard || (node->primitive && node->primitive->isView);
    if (!isView)
      break;
    path.push_back(node->operands[0]);
  }
  return path.back();
}

/// An index that is out of range, if one can be found without computing more than a view.
std::optional<__int128> findStray(const Tensor &indices, const Bounds &range) {
  std::optional<Bounds> bounds = measureBounds(sourceOfView(indices.node()));
  if (!bounds || range.contains(*bounds))
    return std::nullopt;
  evaluate({indices});
  bounds = measureBounds(indices.node());
  if (!bounds || range.contains(*bounds))
    return std::nullopt;
  return bounds->least < range.least ? bounds->least : bounds->greatest;
}

} // namespace

int64_t checkAxis(const char *op, int64_t axis, int64_t rank, const Shape &shape) {
  if (axis < -rank || axis >= rank)
    fail(op, ": axis ", axis, " is out of range for the shape ", describe(shape));
  return axis < 0 ? axis + rank : axis;
}

Shape checkAxes(const char *op, const Axes &axes, const Tensor &x) {
  if (!axes.list)
    return sequence(x.rank());
  Shape dims;
  for (int64_t axis : *axes.list) {
    dims.push_back(checkAxis(op, axis, x));
    if (std::ranges::count(dims, dims.back()) > 1)
      fail(op, ": axis ", dims.back(), " is repeated");
  }
  return dims;
}

Shape sortedAxes(const char *op, const Axes &axes, const Tensor &x) {
  Shape dims = checkAxes(op, axes, x);
  std::ranges::sort(dims);
  return dims;
}

int64_t checkAmount(const char *op, const char *role, int64_t amount, int64_t least) {
  least = std::max(least, -kMaxAmount);
  if (amount < least || amount > kMaxAmount)
    fail(op, ": the ", role, " must be between ", least, " and ", kMaxAmount, ", not ", amount);
  return amount;
}

void checkIndices(const char *op, const Tensor &indices) {
  if (!isInteger(indices.dtype()))
    fail(op, ": indices must be integers, not ", describe(indices.dtype()));
}

Tensor limitIndices(const char *op, const Tensor &indices, int64_t least, int64_t greatest,
                    IndexMode mode) {
  checkIndices(op, indices);
  if (mode == IndexMode::Drop || indices.size() == 0)
    return indices;
  if (greatest < least)
    raise(absl::StatusCode::kOutOfRange, absl::StrCat(op, ": there is nothing to choose from"));
  if (mode == IndexMode::Clip) {
    Tensor wide = indices.dtype() == DType::U64 ? minimum(indices, greatest) : indices;
    return minimum(maximum(cast(wide, DType::I64), least), greatest);
  }
  // What a traced function records may never run, as in a branch that is not taken.
  if (runsWhatIsRecorded())
    if (std::optional<__int128> stray = findStray(indices, {least, greatest}))
      raise(absl::StatusCode::kOutOfRange,
            absl::StrFormat("%s: %d is out of range: it must be between %d and %d", op,
                            absl::int128(*stray), least, greatest));
  return Tensor(record({.op = Op::Check, .type = indices.type(), .attributes = {{least, greatest}}},
                       {indices.node()}));
}

Shape broadcastShapes(const char *op, const Shape &a, const Shape &b) {
  Shape shape = a.size() >= b.size() ? a : b;
  for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
    int64_t x = a[a.size() - i], y = b[b.size() - i];
    if (x != y && x != 1 && y != 1)
      fail(op, ": the shapes ", describe(a), " and ", describe(b), " do not broadcast together");
    shape[shape.size() - i] = x == 1 ? y : x;
  }
  return shape;
}

Tensor stretch(const Tensor &x, const Shape &shape) {
  return x.shape() == shape ? x
                            : broadcast(x, shape, sequence(x.rank(), std::ssize(shape) - x.rank()));
}

DType promote(std::span<const Tensor> tensors) {
  DType strong = DType::Bool, weak = DType::Bool;
  bool hasRange = false;
  for (const Tensor &tensor : tensors) {
    if (!tensor.isWeak())
      strong = promoteTypes(strong, tensor.dtype());
    else if (tensor.dtype() == DType::I64 && isRange(tensor))
      hasRange = true;
    else if (kindOf(tensor.dtype()) > kindOf(weak) || tensor.dtype() == DType::I64)
      weak = isInexact(weak) && !isComplex(tensor.dtype()) ? weak : tensor.dtype();
  }
  if (hasRange && !isInexact(strong))
    strong = promoteTypes(strong, DType::I64);
  if (isComplex(weak) && isFloat(strong))
    return complexOf(strong);
  return kindOf(weak) > kindOf(strong) ? weak : strong;
}

Tensor cast(const Tensor &x, DType dtype) {
  const Node &node = *x.node();
  bool isNumber = node.op == Op::Scalar || node.op == Op::Constant;
  if (!isNumber || x.dtype() == dtype || isComplex(dtype) ||
      (isFloat(x.dtype()) && isInteger(dtype)))
    return convert(x, dtype);
  if (!x.isWeak() || (isFloat(dtype) && dtype != DType::F32 && dtype != DType::F64))
    return convert(x, dtype);
  return scalar(node.op, dtype, convertNumber(node, dtype));
}

DType floatFor(DType dtype) {
  if (isInexact(dtype))
    return dtype;
  return bitWidth(dtype) <= 8 ? DType::F16 : bitWidth(dtype) <= 16 ? DType::F32 : DType::F64;
}

Tensor widen(const Tensor &x) { return cast(x, promoteTypes(x.dtype(), DType::F32)); }

Window checkWindow(const char *op, const Shape &input, const Shape &sizes, const Shape &strides,
                   const Padding &padding, const Shape &inputDilation,
                   const Shape &windowDilation) {
  size_t rank = input.size();
  Window window{.strides = perDimension<int64_t>(op, "strides", strides, rank, 1),
                .inputDilation = perDimension<int64_t>(op, "dilation", inputDilation, rank, 1),
                .windowDilation = perDimension<int64_t>(op, "dilation", windowDilation, rank, 1)};
  auto span = [&](int64_t size, int64_t dilation) {
    checkAmount(op, "dilation", dilation, 1);
    return size == 0 ? 0 : checkAmount(op, "dilated size", productOf({size - 1, dilation}), 0) + 1;
  };
  for (size_t d = 0; auto [low, high] : perDimension(op, "padding", padding, rank, {})) {
    window.low.push_back(checkAmount(op, "padding", low, -kMaxAmount));
    window.high.push_back(checkAmount(op, "padding", high, -kMaxAmount));
    int64_t room = span(input[d], window.inputDilation[d]) + low + high -
                   span(checkAmount(op, "window's size", sizes[d], 1), window.windowDilation[d]);
    if (room < 0)
      fail(op, ": a window of ", describe(sizes), " does not fit in the padded input, of ",
           describe(input));
    window.counts.push_back(room / checkAmount(op, "stride", window.strides[d++], 1) + 1);
  }
  return window;
}

} // namespace lazy

DType promoteTypes(DType a, DType b) {
  using namespace lazy;
  if (a == b)
    return a;
  if (isComplex(a) || isComplex(b))
    return complexOf(promoteTypes(partType(a), partType(b)));
  if (std::pair(kindOf(a), bitWidth(a)) < std::pair(kindOf(b), bitWidth(b)))
    std::swap(a, b);
  if (b == DType::Bool)
    return a;
  if (isFloat(a) && !isFloat(b))
    return bitWidth(b) <= 8 && bitWidth(a) >= 16 ? a : promoteTypes(a, floatFor(b));
  if (isFloat(a))
    return bitWidth(a) > bitWidth(b) && bitWidth(a) >= 16 ? a : DType::F32;
  if (isSignedInteger(a) == isSignedInteger(b) || (isSignedInteger(a) && bitWidth(a) > bitWidth(b)))
    return a;
  return bitWidth(a) == 64 ? DType::F64 : signedOfWidth(2 * bitWidth(a));
}

} // namespace plait
