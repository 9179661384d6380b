#include "dialects/simd/index.h"

#include <numeric>

namespace mlir::plait::simd {
namespace {

using llvm::divideFloorSigned;

/// Writes x as step * quotient + rest, where the quotient takes the terms that `step` divides. With
/// `takesParts`, it also takes the multiples out of the larger factors of quotients. Those arise
/// where coordinates are joined in another order than they were split in.
std::pair<IndexExpr, IndexExpr> split(const IndexExpr &x, int64_t step, bool takesParts) {
  IndexExpr quotient, rest = x.constant();
  for (auto [atom, factor] : x.terms()) {
    bool splits =
        factor % step == 0 || (takesParts && atom->divisor != 0 && std::abs(factor) > step);
    int64_t multiple = splits ? divideFloorSigned(factor, step) : 0;
    quotient = quotient + IndexExpr(atom) * multiple;
    rest = rest + IndexExpr(atom) * (factor - multiple * step);
  }
  int64_t shift = divideFloorSigned(rest.least(), step);
  return {quotient + shift, rest - shift * step};
}

} // namespace

std::pair<IndexExpr, IndexExpr> splitMultiples(const IndexExpr &x, int64_t step) {
  return split(x, step, /*takesParts=*/false);
}

int64_t IndexExpr::least() const {
  int64_t sum = offset;
  for (auto [atom, factor] : parts)
    sum += factor * (factor > 0 ? atom->least : atom->greatest);
  return sum;
}

int64_t IndexExpr::greatest() const { return -(*this * -1).least(); }

double IndexExpr::reach() const {
  auto magnitude = [](int64_t x) { return std::abs(static_cast<double>(x)); };
  double sum = magnitude(offset);
  for (auto [atom, factor] : parts)
    sum += magnitude(factor) * std::max(magnitude(atom->least), magnitude(atom->greatest));
  return sum;
}

int64_t IndexExpr::depth() const {
  int64_t depth = 0;
  for (Term term : parts)
    depth = std::max(depth, term.atom->depth);
  return depth;
}

int64_t IndexExpr::width() const {
  int64_t width = 1;
  for (Term term : parts)
    width = std::max(width, term.atom->width);
  return width;
}

IndexExpr IndexExpr::uniformPart() const {
  IndexExpr uniform = *this;
  llvm::erase_if(uniform.parts, [](Term term) { return term.atom->width > 1; });
  return uniform;
}

std::optional<SmallVector<int64_t>> IndexExpr::laneOffsets() const {
  SmallVector<int64_t> offsets(width(), 0);
  for (auto [atom, factor] : parts) {
    if (atom->width > 1 && atom->laneValues.empty())
      return std::nullopt;
    for (auto [sum, value] : llvm::zip(offsets, atom->laneValues))
      sum += factor * value;
  }
  return offsets;
}

std::optional<int64_t> IndexExpr::strideIn(const IndexExpr &variable) const {
  int64_t stride = 0;
  for (Term wanted : variable.parts)
    for (auto [atom, factor] : parts) {
      if (atom == wanted.atom)
        stride = factor;
      else if (llvm::is_contained(atom->sources, wanted.atom))
        return std::nullopt;
    }
  return stride;
}

IndexExpr operator+(const IndexExpr &x, const IndexExpr &y) {
  IndexExpr sum = x;
  sum.offset += y.offset;
  for (IndexExpr::Term term : y.parts) {
    auto *place = llvm::partition_point(
        sum.parts, [&](IndexExpr::Term other) { return other.atom->number < term.atom->number; });
    if (place == sum.parts.end() || place->atom != term.atom)
      sum.parts.insert(place, term);
    else if (place->factor += term.factor; place->factor == 0)
      sum.parts.erase(place);
  }
  return sum;
}

IndexExpr operator*(const IndexExpr &x, int64_t factor) {
  IndexExpr product = factor == 0 ? 0 : x;
  product.offset *= factor;
  for (IndexExpr::Term &term : product.parts)
    term.factor *= factor;
  return product;
}

IndexExpr operator/(const IndexExpr &x, int64_t divisor) {
  auto [whole, rest] = split(x, divisor, /*takesParts=*/true);
  if (rest.greatest() < divisor)
    return whole;
  // (step * a + b) / (step * n) is a / n where 0 <= b < step. This is how lanes drop out.
  for (IndexExpr::Term term : rest.parts) {
    int64_t step = std::gcd(term.factor, divisor);
    if (step == 1)
      continue;
    auto [coarse, fine] = splitMultiples(rest, step);
    if (fine.greatest() < step)
      return whole + coarse / (divisor / step);
  }
  const Atom &first = *rest.parts[0].atom;
  if (rest == IndexExpr(&first) && first.divisor != 0)
    return whole + first.dividend / (first.divisor * divisor);
  return whole + first.space->quotient(rest, divisor);
}

llvm::hash_code hash_value(const IndexExpr &x) { // NOLINT(readability-identifier-naming)
  llvm::hash_code hash = llvm::hash_value(x.offset);
  for (auto [atom, factor] : x.parts)
    hash = llvm::hash_combine(hash, atom, factor);
  return hash;
}

IndexExpr flatten(ArrayRef<IndexExpr> coordinates, ArrayRef<int64_t> shape) {
  IndexExpr position;
  for (auto [coordinate, size] : llvm::zip_equal(coordinates, shape))
    position = position * size + coordinate;
  return position;
}

Coordinates unflatten(const IndexExpr &position, ArrayRef<int64_t> shape) {
  Coordinates coordinates(shape.size());
  IndexExpr rest = position;
  size_t major = llvm::find_if(shape, [](int64_t size) { return size > 1; }) - shape.begin();
  for (size_t dim = shape.size(); dim-- > major + 1;) {
    IndexExpr outer = rest / std::max<int64_t>(shape[dim], 1);
    coordinates[dim] = rest - outer * shape[dim];
    rest = outer;
  }
  if (major < shape.size())
    coordinates[major] = rest;
  return coordinates;
}

} // namespace mlir::plait::simd
