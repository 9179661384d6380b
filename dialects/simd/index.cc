#include "dialects/simd/index.h"

#include <numeric>

namespace mlir::plait::simd {
namespace {

using llvm::divideFloorSigned;

/// Writes x as step * quotient + rest, where the quotient takes the terms that `step` divides. With
/// `takesParts`, it also takes the multiples out of the larger factors of quotients. Those arise
/// where coordinates are joined in another order than they were split in.
std::pair<IndexExpr, IndexExpr> splitMultiples(const IndexExpr &x, int64_t step,
                                               bool takesParts = false) {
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
  auto [whole, rest] = splitMultiples(x, divisor, /*takesParts=*/true);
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

Atom &IndexSpace::addAtom(int64_t least, int64_t greatest, int64_t width) {
  return atoms.emplace_back(Atom{this, atoms.size(), least, greatest, width});
}

IndexExpr IndexSpace::variable(Lanes value, int64_t least, int64_t greatest) {
  if (least == greatest)
    return least;
  if (std::optional<int64_t> known = value.knownInteger())
    return *known;
  Atom &atom = addAtom(least, greatest, value.width());
  atom.variable = value;
  return IndexExpr(&atom);
}

IndexExpr IndexSpace::lanes(int64_t width) {
  if (width == 1)
    return 0;
  const Atom *&known = laneAtoms[width];
  if (!known) {
    Atom &atom = addAtom(0, width - 1, width);
    llvm::append_range(atom.laneValues, llvm::seq(width));
    known = &atom;
  }
  return IndexExpr(known);
}

Atom &IndexSpace::derive(const IndexExpr &x, int64_t least, int64_t greatest) {
  Atom &atom = addAtom(least, greatest, x.width());
  atom.dividend = x;
  for (const IndexExpr::Term &term : x.terms())
    for (const Atom *source : term.atom->sources.empty() ? ArrayRef<const Atom *>(term.atom)
                                                         : ArrayRef(term.atom->sources))
      if (!llvm::is_contained(atom.sources, source))
        atom.sources.push_back(source);
  if (auto offsets = x.laneOffsets(); offsets && x.uniformPart().isConstant())
    for (int64_t offset : *offsets)
      atom.laneValues.push_back(x.constant() + offset);
  return atom;
}

IndexExpr IndexSpace::clamp(const IndexExpr &x, int64_t least, int64_t greatest) {
  if (x.isConstant() || least == greatest)
    return std::clamp(x.constant(), least, greatest);
  Atom &atom = derive(x, least, greatest);
  for (int64_t &value : atom.laneValues)
    value = std::clamp(value, least, greatest);
  return IndexExpr(&atom);
}

IndexExpr IndexSpace::quotient(const IndexExpr &dividend, int64_t divisor) {
  auto &candidates = quotients[llvm::hash_combine(dividend, divisor) >> 1];
  for (const Atom *atom : candidates)
    if (atom->dividend == dividend && atom->divisor == divisor)
      return IndexExpr(atom);
  Atom &atom = derive(dividend, dividend.least() / divisor, dividend.greatest() / divisor);
  atom.divisor = divisor;
  atom.depth = dividend.depth() + 1;
  for (int64_t &value : atom.laneValues)
    value /= divisor;
  candidates.push_back(&atom);
  return IndexExpr(&atom);
}

Lanes IndexSpace::emit(const Atom &atom, Type type) {
  if (!atom.laneValues.empty())
    return w.integers(type, atom.laneValues);
  if (atom.variable)
    return convert(atom.variable, type);
  if (!w.canUse(emitted.lookup(&atom))) {
    Lanes x = emit(atom.dividend);
    if (atom.divisor != 0) { // A dividend is never negative.
      emitted[&atom] = divideUnsigned(x, x.constant(atom.divisor));
    } else {
      x = llvm::isInt<32>(atom.greatest) ? x : convert(x, w.getI64Type());
      emitted[&atom] = min(max(x, x.constant(atom.least)), x.constant(atom.greatest));
    }
  }
  return convert(emitted[&atom], type);
}

Lanes IndexSpace::emit(const IndexExpr &x) {
  bool isNarrow = x.width() > 1 && llvm::isInt<32>(x.least()) && llvm::isInt<32>(x.greatest());
  Type type = w.getIntegerType(isNarrow ? 32 : 64);
  // Older atoms belong to outer loops. Summing them first lets LLVM hoist the most.
  Lanes sum = w.integer(type, 0);
  for (auto [atom, factor] : x.terms())
    if (atom->width == 1)
      sum = sum + emit(*atom, type) * factor;
  sum = sum + x.constant();
  for (auto [atom, factor] : x.terms())
    if (atom->width > 1)
      sum = sum + emit(*atom, type) * factor;
  return sum;
}

Lanes IndexSpace::isNegative(const IndexExpr &x) {
  if (x.greatest() < 0 || x.least() >= 0)
    return w.boolean(x.greatest() < 0);
  int64_t step = 0;
  IndexExpr uniform = x.uniformPart();
  for (IndexExpr::Term term : uniform.terms())
    step = std::gcd(step, term.factor);
  if (step > 1)
    if (auto [coarse, fine] = splitMultiples(x, step); fine.greatest() < step)
      return emit(coarse) < 0;
  return emit(x) < 0;
}

Lanes IndexSpace::within(const IndexExpr &x, int64_t least, int64_t limit) {
  if (least >= limit)
    return w.boolean(false);
  return ~isNegative(x - least) & isNegative(x - limit);
}

LanesList IndexSpace::loop(int64_t count, ArrayRef<Lanes> inits,
                           function_ref<LanesList(IndexExpr, ArrayRef<Lanes>)> body) {
  if (count <= 1)
    return count == 1 ? body(0, inits) : LanesList(inits);
  return w.loop(w.i64(0), w.i64(count), 1, inits, [&](Lanes i, ArrayRef<Lanes> carried) {
    return body(variable(i, 0, count - 1), carried);
  });
}

void IndexSpace::loop(int64_t count, function_ref<void(IndexExpr)> body) {
  loop(count, {}, [&](IndexExpr i, ArrayRef<Lanes>) {
    body(std::move(i));
    return LanesList();
  });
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
