// Atoms, and the way between index expressions and the ops that spell them.
#include "dialects/simd/index.h"
#include "dialects/tile/tile.h"

#include <numeric>

namespace mlir::plait::simd {

/// No position in a tensor is further from zero.
constexpr int64_t kUnknownReach = int64_t{1} << 48;

Atom &IndexSpace::addAtom(int64_t least, int64_t greatest, int64_t width) {
  return atoms.emplace_back(Atom{this, atoms.size(), least, greatest, width});
}

IndexExpr IndexSpace::unknown(int64_t least, int64_t greatest, int64_t width) {
  return least == greatest ? IndexExpr(least) : IndexExpr(&addAtom(least, greatest, width));
}

IndexExpr IndexSpace::adopt(Value value, int64_t least, int64_t greatest) {
  Atom &atom = addAtom(least, greatest, w->wrap(value).width());
  atom.variable = w->wrap(value);
  return known[value] = IndexExpr(&atom);
}

IndexExpr IndexSpace::variable(Lanes value, int64_t least, int64_t greatest) {
  if (least == greatest)
    return least;
  if (std::optional<int64_t> number = value.knownInteger())
    return *number;
  return adopt(tile::AssumeOp::create(*w, value.value(), least, greatest), least, greatest);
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

Value IndexSpace::emit(const Atom &atom) {
  if (atom.variable)
    return atom.variable.value();
  if (Lanes earlier = emitted.lookup(&atom); w->canUse(earlier))
    return earlier.value();
  Value value;
  if (atom.dividend.isConstant())
    value = tile::LanesOp::create(*w, vectorOf(w->getI32Type(), atom.width));
  else if (atom.divisor != 0)
    value = tile::QuotientOp::create(*w, emit(atom.dividend).value(), atom.divisor);
  else
    value = tile::ClampOp::create(*w, emit(atom.dividend).value(), atom.least, atom.greatest);
  emitted[&atom] = w->wrap(value);
  return value;
}

Type IndexSpace::typeOf(const IndexExpr &x) const {
  bool isNarrow = x.width() > 1 && llvm::isInt<32>(x.least()) && llvm::isInt<32>(x.greatest());
  return w->getIntegerType(isNarrow ? 32 : 64);
}

Lanes IndexSpace::emit(const IndexExpr &x) {
  if (x.isConstant())
    return w->i64(x.constant());
  SmallVector<Value> terms;
  SmallVector<int64_t> factors;
  for (auto [atom, factor] : x.terms()) {
    terms.push_back(emit(*atom));
    factors.push_back(factor);
  }
  Type type = vectorOf(typeOf(x), x.width());
  if (x == IndexExpr(x.terms()[0].atom) && terms[0].getType() == type)
    return w->wrap(terms[0]);
  return w->wrap(tile::IndexOp::create(*w, type, terms, factors, x.constant()));
}

IndexExpr IndexSpace::read(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (std::optional<int64_t> number = w->wrap(value).knownInteger())
    return *number;
  IndexExpr x;
  if (auto sum = value.getDefiningOp<tile::IndexOp>()) {
    x = sum.getOffsetAttr().getInt();
    for (auto [term, factor] : llvm::zip_equal(sum.getTerms(), sum.getFactors()))
      x = x + read(term) * factor;
  } else if (value.getDefiningOp<tile::LanesOp>()) {
    x = lanes(w->wrap(value).width());
  } else if (auto division = value.getDefiningOp<tile::QuotientOp>()) {
    x = read(division.getOperand()) / division.getDivisorAttr().getInt();
  } else if (auto bounded = value.getDefiningOp<tile::ClampOp>()) {
    x = clamp(read(bounded.getOperand()), bounded.getLeastAttr().getInt(),
              bounded.getGreatestAttr().getInt());
  } else if (auto promise = value.getDefiningOp<tile::AssumeOp>()) {
    x = adopt(value, promise.getLeastAttr().getInt(), promise.getGreatestAttr().getInt());
  } else {
    x = adopt(value, -kUnknownReach, kUnknownReach);
  }
  return known[value] = x;
}

Lanes IndexSpace::isNegative(const IndexExpr &x) {
  if (x.greatest() < 0 || x.least() >= 0)
    return w->boolean(x.greatest() < 0);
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
    return w->boolean(false);
  return ~isNegative(x - least) & isNegative(x - limit);
}

LanesList IndexSpace::loop(int64_t count, ArrayRef<Lanes> inits,
                           function_ref<LanesList(IndexExpr, ArrayRef<Lanes>)> body) {
  if (count <= 1)
    return count == 1 ? body(0, inits) : LanesList(inits);
  return w->loop(w->i64(0), w->i64(count), 1, inits, [&](Lanes i, ArrayRef<Lanes> carried) {
    return body(variable(i, 0, count - 1), carried);
  });
}

void IndexSpace::loop(int64_t count, function_ref<void(IndexExpr)> body) {
  loop(count, {}, [&](IndexExpr i, ArrayRef<Lanes>) {
    body(std::move(i));
    return LanesList();
  });
}

} // namespace mlir::plait::simd
