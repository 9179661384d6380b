#include "passes/dynamic/padded.h"

#include "dialects/decompose/expression.h"

namespace mlir::plait::dynamic {

using decompose::Expr;

namespace {

Dims boundsOf(ArrayRef<Digit> digits) {
  return llvm::map_to_vector(digits, [](const Digit &digit) { return digit.bound; });
}

Dims replaced(ArrayRef<int64_t> shape, int64_t dim, ArrayRef<int64_t> sizes) {
  return concat(shape.take_front(dim), sizes, shape.drop_front(dim + 1));
}

} // namespace

PaddedBuilder::PaddedBuilder(Location location, Block *entry, const Sizes &sizes, size_t dimensions)
    : GraphBuilder(location, entry, entry->end()), sizes(sizes),
      sizeArguments(ValueRange(entry->getArguments().take_back(dimensions))),
      anchor(integer(getI64Type(), 0).getDefiningOp()) {}

Value PaddedBuilder::valueOf(AffineExpr size) {
  Value &value = computed[size];
  if (value)
    return value;
  GraphBuilder top(anchor);
  auto leaf = [&](AffineExpr x) -> Expr {
    if (auto symbol = dyn_cast<AffineSymbolExpr>(x))
      return {top, sizeArguments[symbol.getPosition()]};
    return {top, top.integer(getI64Type(), cast<AffineConstantExpr>(x).getValue())};
  };
  // A dividend is negative only in the size of an empty tensor, which any rounding leaves empty.
  return value = evaluateSize<Expr>(size, leaf, [](Expr x, int64_t y) { return x / y; });
}

AffineExpr PaddedBuilder::sizeOf(const Extent &extent) const {
  AffineExpr product = sizes.constant(1);
  for (const Digit &digit : extent.digits)
    product = product * digit.size;
  return product;
}

bool PaddedBuilder::haveSameDigits(const Extent &x, const Extent &y) const {
  return llvm::all_of_zip(x.digits, y.digits, [&](const Digit &a, const Digit &b) {
    return sizes.areEqual(a.size, b.size);
  });
}

Value PaddedBuilder::takeAlong(Value x, int64_t dim, Value positions) {
  int64_t count = rankOf(positions);
  Value blocks = GatherOp::create(*this, x, positions, Dims{dim}, Dims(count, -1),
                                  replaced(shapeOf(x), dim, 1));
  Dims others = pick(shapeOf(x), otherDims(rankOf(x), dim));
  return transpose(
      reshape(blocks, concat(shapeOf(positions), others)),
      concat(dimRange(count, dim), dimRange(0, count), dimRange(count + dim, others.size() - dim)));
}

void PaddedBuilder::makeDense(Padded &x, int64_t dim) {
  Extent &extent = x.dims[dim];
  if (extent.digits.size() == 1)
    return;
  if (!extent.isUniform) {
    Expr rest(*this, iota(getI64Type(), shapeOf(x.value)[dim], 0)), position = rest.like(0);
    int64_t stride = 1;
    for (const Digit &digit : llvm::reverse(extent.digits)) {
      Expr size = rest.with(valueOf(digit.size));
      position = position + rest % size * stride;
      rest = rest / size;
      stride *= digit.bound;
    }
    x.value = takeAlong(x.value, dim, position);
  }
  extent.digits = dense(sizeOf(extent)).digits;
}

void PaddedBuilder::makeDense(Padded &x) {
  for (int64_t dim : llvm::seq(rankOf(x.value)))
    makeDense(x, dim);
}

// A static digit joins the one before it, so that equal layouts have equal digits.
SmallVector<Digit, 2> PaddedBuilder::merged(ArrayRef<Digit> digits) const {
  SmallVector<Digit, 2> result{{1, sizes.constant(1)}};
  for (const Digit &digit : digits) {
    Digit &last = result.back();
    if (sizes.isStatic(digit.size))
      last = {last.bound * digit.bound, last.size * digit.bound, last.fill};
    else if (last.bound == 1 && sizes.isStatic(last.size))
      last = digit;
    else
      result.push_back(digit);
  }
  return result;
}

std::optional<SmallVector<Extent, 4>> PaddedBuilder::regroup(ArrayRef<Extent> dims,
                                                             ArrayRef<AffineExpr> shape) const {
  SmallVector<Digit, 2> left;
  for (const Extent &extent : dims)
    left.append(extent.digits);
  left = merged(left);
  SmallVector<Extent, 4> result(shape.size());
  for (auto [extent, size] : llvm::reverse(llvm::zip_equal(result, shape))) {
    for (int64_t needed = sizes.boundOf(size); needed > 1;) {
      if (left.empty())
        return std::nullopt;
      Digit &inner = left.back(), taken = inner;
      auto isMultiple = [&](int64_t sample) { return sample % needed == 0; };
      if (needed % inner.bound == 0) {
        left.pop_back();
      } else if (llvm::all_of(sizes.samplesOf(inner.size), isMultiple)) {
        taken = {needed, sizes.constant(needed)};
        inner = {inner.bound / needed, inner.size.floorDiv(needed), inner.fill};
      } else {
        return std::nullopt;
      }
      needed /= taken.bound;
      extent.digits.insert(extent.digits.begin(), taken);
    }
    extent.digits = merged(extent.digits);
    if (!sizes.areEqual(sizeOf(extent), size))
      return std::nullopt;
    if (extent.digits.size() == 1)
      extent.digits[0].size = size;
  }
  return result;
}

Padded PaddedBuilder::reshapeTo(Padded x, ArrayRef<AffineExpr> shape) {
  Dims bounds = llvm::map_to_vector(shape, [&](AffineExpr size) { return sizes.boundOf(size); });
  if (countOf(x.value) == 0)
    return {reshape(x.value, bounds),
            llvm::map_to_vector<4>(shape, [&](AffineExpr size) { return dense(size); })};
  if (std::optional<SmallVector<Extent, 4>> dims = regroup(x.dims, shape))
    return {reshape(x.value, bounds), *dims};

  // The dimensions between those that stay become one, from which each element is fetched.
  size_t front = 0, back = 0, common = std::min(x.dims.size(), shape.size()) - 1;
  while (front < common && sizes.areEqual(sizeOf(x.dims[front]), shape[front]))
    ++front;
  while (front + back < common &&
         sizes.areEqual(sizeOf(x.dims.rbegin()[back]), shape.rbegin()[back]))
    ++back;
  Extent middle;
  for (const Extent &extent : ArrayRef(x.dims).drop_front(front).drop_back(back))
    middle.digits.append(extent.digits);
  x.value = reshape(x.value, concat(shapeOf(x.value).take_front(front),
                                    llvm::product_of(boundsOf(middle.digits)),
                                    shapeOf(x.value).take_back(back)));
  x.dims.erase(x.dims.begin() + front + 1, x.dims.end() - back);
  x.dims[front] = {merged(middle.digits)};
  auto dim = static_cast<int64_t>(front);
  makeDense(x, dim);

  ArrayRef<AffineExpr> parts = shape.drop_front(front).drop_back(back);
  ArrayRef<int64_t> grid = ArrayRef(bounds).drop_front(front).drop_back(back);
  Value position = integer(getI64Type(), 0, grid);
  for (int64_t i : llvm::seq(std::ssize(parts))) {
    position = mul(position, valueOf(parts[i]));
    position = add(position, iota(getI64Type(), grid, i));
  }
  x.value = takeAlong(x.value, dim, position);
  x.dims.erase(x.dims.begin() + front);
  for (AffineExpr size : llvm::reverse(parts))
    x.dims.insert(x.dims.begin() + front, dense(size));
  return x;
}

Value PaddedBuilder::isBelow(ArrayRef<int64_t> shape, int64_t dim, Value limit) {
  Type type = shape[dim] <= INT32_MAX / 2 ? getI32Type() : getI64Type();
  Value positions = iota(type, shape[dim], 0);
  return broadcast(compare(Comparison::Lt, positions, convert(limit, type)), shape, dim);
}

Value PaddedBuilder::isInside(const Padded &x, ArrayRef<int64_t> dims) {
  Value all;
  for (int64_t dim : dims) {
    ArrayRef<Digit> digits = x.dims[dim].digits;
    for (int64_t i : llvm::seq(std::ssize(digits))) {
      if (sizes.isStatic(digits[i].size))
        continue;
      Value own = isBelow(boundsOf(digits), i, valueOf(digits[i].size));
      own = broadcast(reshape(own, countOf(own)), shapeOf(x.value), dim);
      all = all ? binary(BinaryKind::And, all, own) : own;
    }
  }
  return all;
}

void PaddedBuilder::mask(Padded &x, ArrayRef<int64_t> dims, Value fill) {
  SmallVector<Digit *> padded;
  for (int64_t dim : dims)
    for (Digit &digit : x.dims[dim].digits)
      if (!sizes.isStatic(digit.size))
        padded.push_back(&digit);
  auto number = dyn_cast_or_null<FloatAttr>(matchSplat(fill));
  bool isZero = number && number.getValue().isZero();
  bool isLeast = number && number.getValue().isNegInfinity();
  if (padded.empty() ||
      (padded.size() == 1 && ((isZero && padded[0]->fill == Fill::Zero) ||
                              (isLeast && padded[0]->fill == Fill::MinusInfinity))))
    return;
  x.value = select(isInside(x, dims), x.value, fill);
  for (Digit *digit : padded)
    digit->fill = isLeast ? Fill::MinusInfinity : Fill::Undefined;
  for (int64_t dim : dims)
    x.dims[dim].isUniform &= !isDynamic(x.dims[dim]);
}

Value PaddedBuilder::shift(Value x, int64_t dim, Value offset, int64_t length, Value fill) {
  // With this much around it, the slice's own clamping never changes what it reads.
  Value wide = padDim(x, fill ? fill : constant(elementOf(x), 0), dim, length, length);
  SmallVector<Value> starts(rankOf(x), integerLike(offset, 0));
  starts[dim] = sub(integerLike(offset, length), offset);
  return DynamicSliceOp::create(*this, wide, starts, replaced(shapeOf(x), dim, length));
}

} // namespace mlir::plait::dynamic
