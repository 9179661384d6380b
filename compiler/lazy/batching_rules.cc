// The batch is always the first dimension. The simplifier removes most transposes that this takes.
#include "compiler/lazy/batching_rules.h"

#include "compiler/lazy/ops/checks.h"
#include "compiler/lazy/program.h"
#include "plait/lazy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace plait::lazy {
namespace {

/// One op that is being batched. A rule edits `operation`, and then records it.
struct Site {
  Operation operation;
  const BatchValues &x;
  std::span<const ArrayType> types;
  int64_t size;

  Shape &attribute(size_t i) { return operation.attributes[i]; }
  void prepend(size_t i, int64_t value) { attribute(i).insert(attribute(i).begin(), value); }
  /// Moves a list of dimensions past the batch. A -1 stands for no dimension.
  void shift(size_t i) {
    for (int64_t &dim : attribute(i))
      dim += dim >= 0 ? 1 : 0;
  }

  Shape batchedShape() const { return joined({size}, types[0].shape); }
  Tensors allRows() const {
    Tensors rows;
    for (const BatchValue &value : x)
      rows.push_back(value.rows(size));
    return rows;
  }
  bool isBatchedFrom(size_t first) const {
    return std::any_of(x.begin() + first, x.end(), std::mem_fn(&BatchValue::isBatched));
  }

  Tensors record(const Tensors &operands) const {
    std::vector<ArrayType> batched;
    for (const ArrayType &type : types)
      batched.push_back({type.dtype, joined({size}, type.shape)});
    return recordAgain(operation, operands, batched);
  }
  Tensor record(const Tensors &operands, Shape shape) const {
    return recordAgain(operation, operands, {{{types[0].dtype, std::move(shape)}}})[0];
  }
};

Tensors loopOverExamples(Site &s) {
  Tensors batched;
  for (const BatchValue &value : s.x)
    if (value.isBatched)
      batched.push_back(value.tensor);
  auto step = [&](const Tensors &, const Tensors &rows) {
    Tensors operands;
    for (size_t next = 0; const BatchValue &value : s.x)
      operands.push_back(value.isBatched ? rows[next++] : value.tensor);
    return ScanResult{{}, recordAgain(s.operation, operands, s.types)};
  };
  return scan(step, {}, batched).outputs;
}

Tensors batchPlainly(Site &s) { return s.record(s.allRows()); }

/// For an op whose first attribute lists the dimensions that it works along.
Tensors batchAlongDims(Site &s) {
  s.shift(0);
  return batchPlainly(s);
}

/// For an op whose first attribute has a dimension for each of the operand's.
Tensors batchDimMap(Site &s) {
  s.shift(0);
  s.prepend(0, 0);
  return batchPlainly(s);
}

/// For an op whose operands may be scalars.
Tensors batchPointwise(Site &s) {
  Tensors operands;
  for (const auto &[tensor, isBatched] : s.x)
    operands.push_back(isBatched ? broadcast(tensor, s.batchedShape(), sequence(tensor.rank()))
                       : tensor.rank() > 0 ? stretch(tensor, s.batchedShape())
                                           : tensor);
  return s.record(operands);
}

Tensors batchShard(Site &s) {
  Sharding::Dimensions dimensions = s.operation.sharding->dimensions();
  dimensions.emplace(dimensions.begin());
  s.operation.sharding = std::make_shared<Sharding>(
      ShardingAccess::fromAxes(s.operation.sharding->mesh(), dimensions));
  return batchPlainly(s);
}

Tensors batchSlice(Site &s) {
  s.prepend(0, 0);
  s.prepend(1, s.size);
  s.prepend(2, 1);
  return batchPlainly(s);
}

Tensors batchPad(Site &s) {
  for (size_t i = 0; i < 3; ++i)
    s.prepend(i, 0);
  Tensor x = s.x[0].rows(s.size), fill = s.x[1].tensor;
  if (!s.x[1].isBatched)
    return s.record({x, fill});
  auto withZeros = [&](const Tensor &y) {
    return padded(y, zeros({}, y.dtype()), s.attribute(0), s.attribute(1), s.attribute(2));
  };
  return {select(withZeros(ones(x.shape(), DType::Bool)), withZeros(x),
                 broadcast(fill, s.batchedShape(), {0}))};
}

Tensors batchReduceWindow(Site &s) {
  // The sizes, the strides, the two paddings and the two dilations.
  for (size_t i = 0; int64_t neutral : {1, 1, 0, 0, 1, 1})
    s.prepend(i++, neutral);
  return batchPlainly(s);
}

/// With one side batched, the examples are more rows or columns of a single product.
Tensors batchDot(Site &s) {
  const auto &[lhs, rhs] = std::tie(s.x[0], s.x[1]);
  for (size_t side : {0, 1})
    if (s.x[side].isBatched) {
      s.shift(side);
      s.shift(side + 2);
    }
  if (lhs.isBatched && rhs.isBatched) {
    s.prepend(0, 0);
    s.prepend(1, 0);
    return batchPlainly(s);
  }
  int64_t at =
      lhs.isBatched ? std::ssize(s.attribute(0)) : lhs.tensor.rank() - std::ssize(s.attribute(2));
  Shape shape = s.types[0].shape;
  shape.insert(shape.begin() + at, s.size);
  return {moveaxis(s.record({lhs.tensor, rhs.tensor}, shape), at, 0)};
}

/// The subscripts of the result of an equation without an arrow.
std::string impliedOutput(const std::string &inputs) {
  std::string letters;
  for (char c : inputs)
    if (absl::ascii_isalpha(c) && std::ranges::count(inputs, c) == 1)
      letters += c;
  std::ranges::sort(letters);
  return inputs.find('.') == std::string::npos ? letters : "..." + letters;
}

/// The batch gets a letter of its own.
Tensors batchEinsum(Site &s) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string equation(s.attribute(0).begin(), s.attribute(0).end());
  std::erase(equation, ' ');
  size_t unused = kLetters.find_first_not_of(equation), arrow = equation.find("->");
  if (unused == std::string::npos)
    return loopOverExamples(s);
  std::string inputs = equation.substr(0, arrow);
  std::string output =
      arrow == std::string::npos ? impliedOutput(inputs) : equation.substr(arrow + 2);
  std::vector<std::string> terms = absl::StrSplit(inputs, ',');
  Tensors operands;
  for (const auto &[tensor, isBatched] : s.x) {
    terms[operands.size()].insert(0, isBatched ? 1 : 0, kLetters[unused]);
    operands.push_back(tensor);
  }
  return {einsum(absl::StrJoin(terms, ",") + "->" + kLetters[unused] + output, operands)};
}

/// Merges the batch into dimension `dim` of an example, as its outer part.
Tensor mergeBatch(const Tensor &x, int64_t dim) {
  Shape shape(x.shape().begin() + 1, x.shape().end());
  shape[dim] *= x.shape()[0];
  return reshaped(moveaxis(x, 0, dim), shape);
}

/// The examples become more images, more output channels, or with both sides batched, more groups.
Tensors batchConvolution(Site &s) {
  Tensor lhs = s.x[0].tensor, rhs = s.x[1].tensor;
  Shape merged = s.types[0].shape, apart = merged;
  int64_t last = std::ssize(merged) - 1;
  int64_t dim = !s.x[1].isBatched ? 0 : !s.x[0].isBatched ? last : last - 1;
  merged[dim] *= s.size;
  apart.insert(apart.begin() + dim, s.size);
  Tensor result = s.record({s.x[0].isBatched ? mergeBatch(lhs, dim) : lhs,
                            s.x[1].isBatched ? mergeBatch(rhs, dim) : rhs},
                           merged);
  return {moveaxis(reshaped(result, apart), dim, 0)};
}

/// The operands up to `first` with their rows, and then the starts, led by the batch's.
Tensors withSharedStarts(const Site &s, size_t first) {
  Tensors operands;
  for (size_t i = 0; i < s.x.size(); ++i)
    operands.push_back(i < first ? s.x[i].rows(s.size) : s.x[i].tensor);
  DType type = s.x.size() > first ? operands.back().dtype() : DType::I64;
  operands.insert(operands.begin() + first, zeros({}, type));
  return operands;
}

/// [example, i]: the positions of each example's block of `count` elements out of `total`.
Tensor blockPositions(const Tensor &starts, int64_t count, int64_t total) {
  Tensor clipped = limitIndices("vmap", starts, 0, total - count, IndexMode::Clip);
  return expandDims(clipped, 1) + iota(DType::I64, {count}, 0);
}

Tensors batchDynamicSlice(Site &s) {
  if (!s.isBatchedFrom(1)) {
    s.prepend(0, s.size);
    return s.record(withSharedStarts(s, 1));
  }
  BatchValue block = s.x[0];
  for (int64_t dim = 0; int64_t count : s.types[0].shape) {
    Tensor starts = s.x[++dim].rows(s.size);
    int64_t total = block.tensor.shape()[block.isBatched ? dim : dim - 1];
    if (count == total)
      continue;
    Tensor positions = blockPositions(starts, count, total);
    if (std::exchange(block.isBatched, true)) {
      Shape shape = block.tensor.shape();
      shape[dim] = count;
      block.tensor =
          takeAlongAxis(block.tensor, broadcast(positions, shape, {0, dim}), dim, IndexMode::Clip);
    } else {
      block.tensor = moveaxis(take(block.tensor, positions, dim - 1, IndexMode::Clip), dim - 1, 0);
    }
  }
  return {block.rows(s.size)};
}

Tensors batchDynamicUpdate(Site &s) {
  if (!s.isBatchedFrom(2))
    return s.record(withSharedStarts(s, 2));
  Tensor x = s.x[0].rows(s.size), block = s.x[1].rows(s.size);
  Shape partial = sequence(x.rank());
  std::erase_if(partial, [&](int64_t dim) { return x.shape()[dim] == block.shape()[dim]; });
  if (partial.size() != 1)
    return partial.empty() ? Tensors{block} : loopOverExamples(s);
  int64_t dim = partial[0];
  Tensor positions = blockPositions(s.x[dim + 1].rows(s.size), block.shape()[dim], x.shape()[dim]);
  Tensor updated = update(moveaxis(x, dim, 1), {iota(DType::I64, positions.shape(), 0), positions},
                          moveaxis(block, dim, 1), Combine::Set, IndexMode::Drop);
  return {moveaxis(updated, 1, dim)};
}

/// The table's first dimension runs in step with that of the indices.
Tensors batchTableAndIndices(Site &s) {
  s.shift(0);
  s.shift(1);
  s.prepend(1, 0);
  return batchPlainly(s);
}

Tensors batchGather(Site &s) {
  if (s.x[0].isBatched)
    return batchTableAndIndices(s);
  Tensors operands = s.allRows();
  operands[0] = s.x[0].tensor;
  s.prepend(1, -1);
  return s.record(operands);
}

/// See library_calls.cc for the attributes. A composite has no rank of its batch.
Tensors batchCall(Site &s) {
  for (int64_t &batchRank : s.attribute(1))
    ++batchRank;
  for (size_t i = 2; i < s.operation.attributes.size(); ++i)
    s.attribute(i).insert(s.attribute(i).begin() + 1, s.size);
  return batchPlainly(s);
}

/// One draw of the whole batch's shape, under the first example's key.
Tensors batchRandomBits(Site &s) {
  return s.record({reshaped(sliceDim(s.x[0].tensor, 0, 0, 1), {})});
}

constexpr std::pair<std::string_view, Tensors (*)(Site &)> kRules[] = {
    {"binary", batchPointwise},
    {"bitcast", batchPlainly},
    {"broadcast", batchDimMap},
    {"call", batchCall},
    {"check", batchPlainly},
    {"compare", batchPointwise},
    {"complex", batchPlainly},
    {"composite", batchCall},
    {"concatenate", batchAlongDims},
    {"convert", batchPlainly},
    {"convolution", batchConvolution},
    {"dot", batchDot},
    {"dynamic_slice", batchDynamicSlice},
    {"dynamic_update", batchDynamicUpdate},
    {"einsum", batchEinsum},
    {"elementary", batchPlainly},
    {"gather", batchGather},
    {"inverse_rms", batchAlongDims},
    {"pad", batchPad},
    {"part", batchPlainly},
    {"reduce", batchAlongDims},
    {"reduce_window", batchReduceWindow},
    {"reshape", batchPlainly},
    {"reverse", batchAlongDims},
    {"scan", batchAlongDims},
    {"scatter", batchTableAndIndices},
    {"select", batchPointwise},
    {"shard", batchShard},
    {"slice", batchSlice},
    {"sort", batchAlongDims},
    {"stop", batchPlainly},
    {"three_fry", batchRandomBits},
    {"transpose", batchDimMap},
    {"unary", batchPlainly}};

} // namespace

Tensor BatchValue::rows(int64_t size) const {
  return isBatched ? tensor : stretch(tensor, joined({size}, tensor.shape()));
}

Tensors recordAgain(Operation operation, const Tensors &operands,
                    std::span<const ArrayType> types) {
  // An op that has been evaluated has the sharding of that value.
  if (operation.op != Op::Shard)
    operation.sharding = nullptr;
  if (operation.op > Op::Result)
    return recordMany(std::move(operation), nodesOf(operands), types);
  operation.type = types[0];
  return {Tensor(record(std::move(operation), nodesOf(operands)))};
}

Tensors recordBatched(const Operation &operation, const BatchValues &operands,
                      std::span<const ArrayType> types, int64_t size) {
  Site site{operation, operands, types, size};
  for (auto [name, rule] : kRules)
    if (name == operation.name())
      return rule(site);
  return loopOverExamples(site);
}

} // namespace plait::lazy
