#include "dialects/decompose/einsum.h"

#include "dialects/decompose/complex_dot.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

namespace mlir::plait::decompose {
namespace {

using llvm::is_contained;

/// A label for each dimension: a letter, or for an ellipsis -1, -2... from its end.
using Labels = Dims;
using Sizes = std::map<int64_t, int64_t>;

int64_t positionOf(ArrayRef<int64_t> labels, int64_t label) {
  return llvm::find(labels, label) - labels.begin();
}

/// `ellipsisRank` is given the number of letters.
llvm::Expected<Labels> parseLabels(StringRef text, function_ref<int64_t(int64_t)> ellipsisRank) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of(before, llvm::isAlpha) || !llvm::all_of(after, llvm::isAlpha))
    return llvm::createStringError("\"" + text + "\" may hold only letters and one ellipsis");
  Labels labels(before.begin(), before.end());
  if (text.contains("..."))
    for (int64_t label = -ellipsisRank(std::ssize(before) + std::ssize(after)); label < 0; ++label)
      labels.push_back(label);
  labels.append(after.begin(), after.end());
  return labels;
}

llvm::Expected<Sizes> findSizes(ArrayRef<Labels> terms, ArrayRef<ArrayRef<int64_t>> shapes) {
  Sizes sizes;
  std::map<int64_t, ArrayRef<int64_t>> sources;
  for (auto [labels, shape] : llvm::zip_equal(terms, shapes)) {
    for (auto [label, size] : llvm::zip_equal(labels, shape)) {
      int64_t &known = sizes.try_emplace(label, 1).first->second;
      bool repeats = shape[positionOf(labels, label)] != size;
      if (repeats || (known != 1 && size != 1 && known != size))
        return llvm::createStringError(
            "the sizes of \"" + (label < 0 ? "..." : std::string(1, static_cast<char>(label))) +
            "\" differ between " + describeShape(repeats ? shape : sources[label]) + " and " +
            describeShape(shape));
      if (size != 1) {
        known = size;
        sources[label] = shape;
      }
    }
  }
  return sizes;
}

/// The ellipsis, then the letters that occur once, in order.
Labels impliedOutput(ArrayRef<Labels> terms, const Sizes &sizes) {
  Labels all, output;
  for (const Labels &labels : terms)
    all.append(labels);
  for (auto [label, size] : sizes)
    if (label < 0 || llvm::count(all, label) == 1)
      output.push_back(label);
  return output;
}

/// Keeps the labels of the tensors that are left as the plan grows.
class Planner {
public:
  Planner(SmallVector<Labels> terms, Labels output, Sizes sizes)
      : terms(std::move(terms)), output(std::move(output)), sizes(std::move(sizes)) {}

  EinsumPlan plan(ArrayRef<ArrayRef<int64_t>> shapes) {
    EinsumPlan plan;
    for (auto [i, shape] : llvm::enumerate(shapes))
      plan.ofOperands.push_back(reduce(i, shape));
    while (terms.size() > 1) {
      auto [i, j] = choosePair();
      plan.contractions.push_back(contract(i, j));
    }
    plan.ofResult = reduce(0, sizesOf(terms[0]));
    for (int64_t label : output)
      plan.order.push_back(positionOf(terms[0], label));
    plan.shape = sizesOf(output);
    return plan;
  }

private:
  Dims sizesOf(ArrayRef<int64_t> labels) const {
    return llvm::map_to_vector(labels, [&](int64_t label) { return sizes.at(label); });
  }

  /// The labels of the output, and of the terms other than numbers i and j.
  Labels labelsBeyond(size_t i, size_t j) const {
    Labels needed = output;
    for (auto [k, labels] : llvm::enumerate(terms))
      if (k != i && k != j)
        needed.append(labels);
    return needed;
  }

  /// Takes diagonals, and sums the dimensions that only broadcast or that nothing else has.
  EinsumPlan::Reduction reduce(size_t i, ArrayRef<int64_t> shape) {
    EinsumPlan::Reduction step;
    Labels needed = labelsBeyond(i, i), &labels = terms[i];
    for (int64_t dim : llvm::seq(std::ssize(labels))) {
      int64_t label = labels[dim], first = positionOf(labels, label);
      if (first != dim)
        step.diagonals.emplace_back(first, dim);
      if (first != dim || !is_contained(needed, label) || shape[dim] != sizes.at(label))
        step.summed.push_back(dim);
    }
    labels = pick(labels, otherDims(std::ssize(labels), step.summed));
    return step;
  }

  /// The first pair of terms whose product is smallest.
  std::pair<size_t, size_t> choosePair() const {
    std::map<double, std::pair<size_t, size_t>> bySize;
    for (size_t j = 1; j < terms.size(); ++j) {
      for (size_t i = 0; i < j; ++i) {
        Labels needed = labelsBeyond(i, j), own = concat(terms[i], terms[j]);
        double count = 1;
        for (auto [label, size] : sizes)
          if (is_contained(needed, label) && is_contained(own, label))
            count *= static_cast<double>(size);
        bySize.try_emplace(count, i, j);
      }
    }
    return bySize.begin()->second;
  }

  EinsumPlan::Contraction contract(size_t i, size_t j) {
    EinsumPlan::Contraction step{i, j};
    Labels needed = labelsBeyond(i, j), &lhs = terms[i], &rhs = terms[j];
    for (int64_t dim : llvm::seq(std::ssize(lhs))) {
      if (!is_contained(rhs, lhs[dim]))
        continue;
      bool isBatch = is_contained(needed, lhs[dim]);
      (isBatch ? step.lhsBatch : step.lhsContracted).push_back(dim);
      (isBatch ? step.rhsBatch : step.rhsContracted).push_back(positionOf(rhs, lhs[dim]));
    }
    lhs = concat(pick(lhs, step.lhsBatch),
                 pick(lhs, otherDims(std::ssize(lhs), step.lhsBatch, step.lhsContracted)),
                 pick(rhs, otherDims(std::ssize(rhs), step.rhsBatch, step.rhsContracted)));
    step.shape = sizesOf(lhs);
    terms.erase(terms.begin() + j);
    return step;
  }

  SmallVector<Labels> terms;
  Labels output;
  Sizes sizes;
};

Value buildReduction(GraphBuilder &b, const EinsumPlan::Reduction &step, Value x) {
  auto positions = [&](int64_t dim) { return b.iota(b.getI64Type(), shapeOf(x), dim); };
  for (auto [first, second] : step.diagonals) {
    Value row = positions(first), isOnDiagonal = b.compare(Comparison::Eq, row, positions(second));
    x = b.select(isOnDiagonal, x, b.constantLike(x, 0));
  }
  return b.reduce(BinaryKind::Add, x, step.summed);
}

} // namespace

llvm::Expected<EinsumPlan> planEinsum(StringRef equation, ArrayRef<ArrayRef<int64_t>> shapes) {
  std::string text = equation.str();
  std::erase(text, ' ');
  auto [left, right] = StringRef(text).split("->");
  SmallVector<StringRef> inputs;
  left.split(inputs, ',');
  if (inputs.size() != shapes.size())
    return llvm::createStringError("\"" + text + "\" names " + Twine(inputs.size()) +
                                   " operands, but got " + Twine(shapes.size()));
  SmallVector<Labels> terms;
  for (auto [input, shape] : llvm::zip_equal(inputs, shapes)) {
    int64_t rank = std::ssize(shape);
    auto labels = parseLabels(input, [&](int64_t letters) { return rank - letters; });
    if (!labels)
      return labels.takeError();
    if (std::ssize(*labels) != rank)
      return llvm::createStringError("\"" + input + "\" does not match the shape " +
                                     describeShape(shape));
    terms.push_back(std::move(*labels));
  }
  llvm::Expected<Sizes> sizes = findSizes(terms, shapes);
  if (!sizes)
    return sizes.takeError();
  auto ellipsisRank = [&](int64_t) { return sizes->empty() ? 0 : -sizes->begin()->first; };
  llvm::Expected<Labels> output =
      left.size() == text.size() ? impliedOutput(terms, *sizes) : parseLabels(right, ellipsisRank);
  if (!output)
    return output.takeError();
  for (int64_t label : *output)
    if (!sizes->contains(label) || llvm::count(*output, label) > 1)
      return llvm::createStringError("each letter of the output \"" + right +
                                     "\" must be new, and in an operand");
  return Planner(std::move(terms), std::move(*output), std::move(*sizes)).plan(shapes);
}

Tensor einsum(GraphBuilder &b, const EinsumPlan &plan, ArrayRef<Tensor> operands) {
  auto reduced = [&](const EinsumPlan::Reduction &step, Tensor x) {
    return x.map([&](Value part) { return buildReduction(b, step, part); });
  };
  Tensors terms;
  for (auto [step, x] : llvm::zip_equal(plan.ofOperands, operands))
    terms.push_back(reduced(step, x));
  for (const EinsumPlan::Contraction &step : plan.contractions) {
    terms[step.lhs] = dot(b, terms[step.lhs], terms[step.rhs], {step.lhsBatch, step.rhsBatch},
                          {step.lhsContracted, step.rhsContracted});
    terms.erase(terms.begin() + step.rhs);
  }
  return transpose(b, reduced(plan.ofResult, terms[0]), plan.order);
}

} // namespace mlir::plait::decompose
