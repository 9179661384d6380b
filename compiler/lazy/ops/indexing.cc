// An index expression is a strided window, and then a gather or scatter inside that window.
#include "plait/ops/indexing.h"

#include "compiler/lazy/emission.h"
#include "compiler/lazy/index_bounds.h"
#include "compiler/lazy/ops/checks.h"
#include "plait/lazy.h"

namespace plait {

using namespace lazy;

namespace {

/// The operands are the tensor, the updates, and the indices. Without a combiner, an update wins.
mlir::Value emitScatter(const Emission &e) {
  mlir::ValueRange x = e.operands;
  auto op = ir::ScatterOp::create(e.b, x.take_front().getTypes(), x.take_front(), x.drop_front(2),
                                  x.slice(1, 1), e.list(0), e.list(1));
  if (*e.operation.function)
    e.b.buildCombiner(op.getBody(), x[0], e.binaryKind());
  else
    e.b.buildBody(op.getBody(), x[0], [](ir::GraphBuilder &, mlir::ValueRange scalars) {
      return llvm::SmallVector<mlir::Value>{scalars[1]};
    });
  return op.getResult(0);
}

std::optional<Bounds> boundsOfUpdate(const Instruction &instruction, BoundsOf of) {
  return of(instruction.operands[0]).unite(of(instruction.operands[1]));
}

constexpr Primitive kDynamicSlice{.name = "dynamic_slice",
                                  .emit = [](const Emission &e) -> mlir::Value {
                                    return ir::DynamicSliceOp::create(
                                        e.b, e[0], e.operands.drop_front(), e.list(0));
                                  },
                                  .isView = true};

constexpr Primitive kDynamicUpdate{.name = "dynamic_update",
                                   .emit = [](const Emission &e) -> mlir::Value {
                                     return ir::DynamicUpdateOp::create(e.b, e[0], e[1],
                                                                        e.operands.drop_front(2));
                                   },
                                   .bounds = boundsOfUpdate};

constexpr Primitive kGather{.name = "gather",
                            .emit = [](const Emission &e) -> mlir::Value {
                              return ir::GatherOp::create(e.b, e[0], e.operands.drop_front(),
                                                          e.list(0), e.list(1), e.list(2));
                            },
                            .cost = Cost::Kernel,
                            .isView = true};

constexpr Primitive kScatter{.name = "scatter", .emit = emitScatter, .cost = Cost::Kernel};

/// The elements that are chosen along one dimension, in increasing order.
struct Run {
  int64_t start = 0, count = 0, stride = 1;
  bool isReversed = false;
  /// Whether `start` is a run-time argument, since the same line may give another next time.
  bool moves = false;
  /// How far the slice's end lies beyond the last element. With it, `count` is a formula of the
  /// sizes.
  int64_t slack = 0;

  int64_t extent() const { return count == 0 ? 0 : (count - 1) * stride + 1; }
};

struct Selection {
  std::vector<Run> runs;
  /// I64 tensors of one shape, and the dimensions that they index.
  Tensors positions;
  Shape indexedDims;
  /// The result's shape without that of the positions, and where that is put in.
  Shape basicShape;
  int64_t positionsAt = 0;

  Shape each(int64_t Run::*field) const {
    Shape values;
    for (const Run &run : runs)
      values.push_back(run.*field);
    return values;
  }
  Shape positionsShape() const { return positions.empty() ? Shape() : positions[0].shape(); }
  /// Takes the positions' dimensions from the front to their place.
  Shape order() const {
    int64_t count = std::ssize(positionsShape());
    Shape dims = sequence(count + std::ssize(basicShape));
    std::rotate(dims.begin(), dims.begin() + count, dims.begin() + count + positionsAt);
    return dims;
  }
  /// The shape of a gather's result.
  Shape blocksShape() const {
    Shape sizes = each(&Run::count);
    for (int64_t dim : indexedDims)
      sizes[dim] = 1;
    return joined(positionsShape(), sizes);
  }
};

template <typename... Pieces>
[[noreturn]] void outOfRange(const Pieces &...pieces) {
  raise(absl::StatusCode::kOutOfRange, absl::StrCat("index: ", pieces...));
}

Run runOf(const Slice &slice, int64_t size) {
  if (slice.step == 0)
    fail("index: a slice's step must not be 0");
  // A longer step chooses the same, but could overflow. An ordinary one is the same at every size.
  int64_t longest = std::max<int64_t>(size + 1, 1 << 16);
  int64_t step = std::clamp(slice.step, -longest, longest), least = step > 0 ? 0 : -1;
  auto bound = [&](std::optional<int64_t> given, bool isUpper) {
    int64_t at = !given ? (isUpper ? size : -1) : *given < 0 ? *given + size : *given;
    return std::clamp(at, least, least + size);
  };
  int64_t first = bound(slice.start, step < 0), end = bound(slice.stop, step > 0);
  int64_t count = (end - first + step - (step > 0 ? 1 : -1)) / step;
  if (count <= 0)
    return {};
  return {step > 0 ? first : first + (count - 1) * step,
          count,
          std::abs(step),
          step < 0,
          slice.start && slice.stop && count < size,
          step > 0 ? end - first - (count - 1) * step - 1 : 0};
}

bool isMask(const Index &index) {
  const auto *tensor = std::get_if<Tensor>(&index);
  return tensor && tensor->dtype() == DType::Bool;
}

int64_t dimsTakenBy(const Index &index) {
  if (isMask(index))
    return std::get<Tensor>(index).rank();
  return std::holds_alternative<NewAxis>(index) || std::holds_alternative<Ellipsis>(index) ? 0 : 1;
}

void checkMask(const Tensor &mask, const Tensor &x, int64_t dim) {
  if (mask.rank() == 0 || dim + mask.rank() > x.rank() ||
      pick(x.shape(), sequence(mask.rank(), dim)) != mask.shape())
    outOfRange("a mask of ", describe(mask.shape()), " does not match ", describe(x.shape()),
               " at axis ", dim);
}

/// The coordinates of the true elements, a tensor for each dimension.
Tensors findTrue(const Tensor &mask) {
  std::vector<Shape> coordinates(mask.rank());
  Array flags = mask.toHost();
  for (int64_t i = 0; i < mask.size(); ++i)
    for (int64_t d = mask.rank() - 1, rest = i; d >= 0 && flags.values<bool>()[i];
         rest /= mask.shape()[d--])
      coordinates[d].push_back(rest % mask.shape()[d]);
  Tensors tensors;
  for (const Shape &list : coordinates)
    tensors.push_back(tensor(list, {std::ssize(list)}));
  return tensors;
}

/// As I64, with negative positions counted from the end.
Tensor wrapped(const char *op, const Tensor &given, int64_t size, IndexMode mode) {
  if (size == 0 && given.size() > 0)
    outOfRange("an axis of size 0 has no elements to choose from");
  Tensor positions = limitIndices(op, given, -size, size - 1, mode);
  Tensor wide =
      cast(positions.dtype() == DType::U64 ? minimum(positions, size) : positions, DType::I64);
  return isSignedInteger(positions.dtype()) ? where(wide < 0, wide + size, wide) : wide;
}

void refuseDrop(const char *op, IndexMode mode) {
  if (mode == IndexMode::Drop)
    fail(op, ": an index that is out of range can be clipped here, but not dropped");
}

void addIndex(Selection &selection, const Tensor &x, const Index &index, int64_t ellipsisRank,
              IndexMode mode) {
  int64_t dim = std::ssize(selection.runs);
  auto keep = [&](Run run) {
    selection.runs.push_back(run);
    selection.basicShape.push_back(run.count);
  };
  if (std::holds_alternative<NewAxis>(index)) {
    selection.basicShape.push_back(1);
  } else if (std::holds_alternative<Ellipsis>(index)) {
    for (int64_t d : sequence(ellipsisRank, dim))
      keep({0, x.shape()[d]});
  } else if (const auto *slice = std::get_if<Slice>(&index)) {
    keep(runOf(*slice, x.shape()[dim]));
  } else if (const auto *at = std::get_if<int64_t>(&index)) {
    int64_t size = x.shape()[dim];
    if (*at < -size || *at >= size)
      outOfRange(*at, " is out of range for axis ", dim, " of ", describe(x.shape()));
    selection.runs.push_back({.start = *at < 0 ? *at + size : *at, .count = 1, .moves = size > 1});
  } else {
    const auto &given = std::get<Tensor>(index);
    if (isMask(index))
      checkMask(given, x, dim);
    for (const Tensor &positions : isMask(index) ? findTrue(given) : Tensors{given}) {
      selection.positions.push_back(
          isMask(index) ? positions : wrapped("index", positions, x.shape()[dim], mode));
      selection.indexedDims.push_back(dim);
      selection.runs.push_back({0, x.shape()[dim++]});
    }
  }
}

Selection interpret(const Tensor &x, std::vector<Index> indices, IndexMode mode) {
  int64_t ellipses = 0, ellipsisRank = x.rank();
  for (const Index &index : indices) {
    ellipses += std::holds_alternative<Ellipsis>(index) ? 1 : 0;
    ellipsisRank -= dimsTakenBy(index);
  }
  if (ellipses > 1 || ellipsisRank < 0)
    outOfRange("too many ", ellipses > 1 ? "ellipses" : "indices", " for ", describe(x.shape()));
  if (ellipses == 0)
    indices.emplace_back(Ellipsis{});

  // NumPy puts the positions' dimensions where the tensors and integers stand, if those all stand
  // together, and otherwise first.
  Selection selection;
  int groups = 0;
  for (bool wasPosition = false; const Index &index : indices) {
    bool isPosition =
        std::holds_alternative<Tensor>(index) || std::holds_alternative<int64_t>(index);
    if (isPosition && !wasPosition)
      selection.positionsAt = ++groups == 1 ? std::ssize(selection.basicShape) : 0;
    wasPosition = isPosition;
    addIndex(selection, x, index, ellipsisRank, mode);
  }
  Shape common;
  for (const Tensor &positions : selection.positions)
    common = broadcastShapes("index", common, positions.shape());
  for (Tensor &positions : selection.positions)
    positions = stretch(positions, common);
  if (variableNumber() == Op::Constant)
    for (Run &run : selection.runs)
      run.moves = false;
  return selection;
}

Operands withStarts(Operands operands, const Selection &selection) {
  for (const Run &run : selection.runs)
    operands.push_back(scalar(run.moves ? Op::Scalar : Op::Constant, DType::I64, run.start).node());
  return operands;
}

Shape extentsOf(const Selection &selection) {
  Shape extents;
  for (const Run &run : selection.runs)
    extents.push_back(run.extent());
  return extents;
}

Tensor flipReversed(const Tensor &x, const Selection &selection) {
  Shape dims = sequence(x.rank());
  std::erase_if(dims, [&](int64_t dim) { return !selection.runs[dim].isReversed; });
  return flip(x, dims);
}

/// Every so many elements of the box around the runs.
Tensor readBox(const Tensor &x, const Selection &selection, const Shape &strides) {
  Shape extents = extentsOf(selection), starts = selection.each(&Run::start);
  if (std::ranges::any_of(selection.runs, &Run::moves))
    return slice(apply(kDynamicSlice, withStarts({x.node()}, selection), extents, {extents}),
                 Shape(x.rank(), 0), extents, strides);
  Shape limits = starts;
  for (size_t d = 0; d < limits.size(); ++d)
    limits[d] += extents[d] + (strides[d] > 1 ? selection.runs[d].slack : 0);
  return slice(x, starts, limits, strides);
}

Tensor readWindow(const Tensor &x, const Selection &selection) {
  return flipReversed(readBox(x, selection, selection.each(&Run::stride)), selection);
}

Tensor writeWindow(const Tensor &x, const Selection &selection, const Tensor &window) {
  Tensor box = flipReversed(window, selection);
  if (box.shape() != extentsOf(selection)) {
    Shape none(x.rank(), 0), gaps = selection.each(&Run::stride);
    for (int64_t &gap : gaps)
      --gap;
    auto spread = [&](const Tensor &t) {
      return padded(t, zeros({}, t.dtype()), none, none, gaps);
    };
    Tensor isChosen = spread(ones(box.shape(), DType::Bool)),
           old = readBox(x, selection, Shape(x.rank(), 1));
    box = select(isChosen, spread(box), old);
  }
  return apply(kDynamicUpdate, withStarts({x.node(), box.node()}, selection), x.shape());
}

Tensor gather(const Tensor &x, const Tensors &positions, const Shape &dims, const Shape &batch,
              const Shape &shape) {
  if (productOf(shape) == 0)
    return zeros(shape, x.dtype());
  Operands operands = nodesOf(positions);
  operands.insert(operands.begin(), x.node());
  return apply(kGather, std::move(operands), shape,
               {dims, batch, Shape(shape.begin() + std::ssize(batch), shape.end())});
}

/// As in an assignment, leading dimensions of size 1 may be dropped.
Tensor fitValue(const Tensor &value, DType type, const Shape &shape) {
  Shape sizes = value.shape();
  while (sizes.size() > shape.size() && sizes[0] == 1)
    sizes.erase(sizes.begin());
  if (broadcastShapes("update", sizes, shape) != shape)
    fail("update: cannot put a value of ", describe(value.shape()), " into a selection of ",
         describe(shape));
  return stretch(reshaped(cast(value, type), sizes), shape);
}

Operands withStartAlong(const char *op, Operands operands, const Tensor &start, int64_t dim,
                        int64_t size, IndexMode mode) {
  checkIndices(op, start);
  refuseDrop(op, mode);
  if (start.size() != 1)
    fail(op, ": the start must have one element, but is ", describe(start.shape()));
  Tensor at = reshaped(start, {}), zero = zeros({}, start.dtype());
  // The op itself clips.
  if (mode == IndexMode::Raise)
    at = limitIndices(op, at, 0, operands[0]->type.shape[dim] - size, mode);
  for (int64_t d : sequence(std::ssize(operands[0]->type.shape)))
    operands.push_back((d == dim ? at : zero).node());
  return operands;
}

} // namespace

Tensor index(const Operand &x, const std::vector<Index> &indices, IndexMode mode) {
  refuseDrop("index", mode);
  Selection selection = interpret(x, indices, mode);
  Tensor chosen = readWindow(x, selection);
  Shape front = selection.positionsShape();
  if (!selection.positions.empty())
    chosen = gather(chosen, selection.positions, selection.indexedDims, Shape(front.size(), -1),
                    selection.blocksShape());
  return permute(reshaped(chosen, joined(front, selection.basicShape)), selection.order());
}

Tensor update(const Operand &x, const std::vector<Index> &indices, const Operand &value,
              Combine combine, IndexMode mode) {
  const char *combiner =
      std::array{"", "add", "mul", "min", "max"}.at(static_cast<size_t>(combine));
  auto combined = [&](const Tensor &old, const Tensor &fresh) {
    return combine == Combine::Set ? fresh : binary(combiner, old, fresh);
  };
  if (indices.size() == 1 && isMask(indices[0]) && value.rank() == 0) {
    const auto &mask = std::get<Tensor>(indices[0]);
    checkMask(mask, x, 0);
    Tensor isChosen = broadcast(mask, x.shape(), sequence(mask.rank()));
    return select(isChosen, combined(x, cast(value, x.dtype())), x);
  }

  Selection selection = interpret(x, indices, mode);
  Shape front = selection.positionsShape(), order = selection.order(), back = order;
  for (int64_t d : sequence(std::ssize(order)))
    back[order[d]] = d;
  Tensor fitted = fitValue(value, x.dtype(), pick(joined(front, selection.basicShape), order));
  if (fitted.size() == 0)
    return x;
  Tensor blocks = reshaped(permute(fitted, back), selection.blocksShape());
  Tensor window = readWindow(x, selection);
  if (selection.positions.empty())
    return writeWindow(x, selection, combined(window, blocks));
  Operands operands = nodesOf(selection.positions);
  operands.insert(operands.begin(), {window.node(), blocks.node()});
  return writeWindow(x, selection,
                     apply(kScatter, std::move(operands), window.shape(),
                           {selection.indexedDims, Shape(front.size(), -1)}, combiner));
}

Tensor take(const Operand &x, const Operand &indices, int64_t axis, IndexMode mode) {
  checkIndices("take", indices);
  std::vector<Index> all(checkAxis("take", axis, x), Slice{});
  all.emplace_back(mode == IndexMode::Clip ? maximum(indices, 0) : Tensor(indices));
  return index(x, all, mode);
}

Tensor takeAlongAxis(const Operand &x, const Operand &indices, int64_t axis, IndexMode mode) {
  refuseDrop("take_along_axis", mode);
  int64_t dim = checkAxis("take_along_axis", axis, x);
  bool fits = indices.rank() == x.rank();
  Shape shape = indices.shape(), tableShape = x.shape(), batch = sequence(x.rank());
  for (int64_t d : fits ? otherDims(x.rank(), {dim}) : Shape()) {
    fits &= shape[d] == tableShape[d] || shape[d] == 1 || tableShape[d] == 1;
    shape[d] = tableShape[d] = shape[d] == 1 ? tableShape[d] : shape[d];
  }
  if (!fits)
    fail("take_along_axis: the shapes ", describe(x.shape()), " and ", describe(indices.shape()),
         " may differ only along axis ", dim);
  batch[dim] = -1;
  Tensor positions = stretch(wrapped("take_along_axis", indices, tableShape[dim], mode), shape);
  return reshaped(gather(stretch(x, tableShape), {positions}, {dim}, batch, joined(shape, {1})),
                  shape);
}

Tensor dynamicSlice(const Operand &x, const Operand &start, int64_t size, int64_t axis,
                    IndexMode mode) {
  int64_t dim = checkAxis("dynamic_slice", axis, x);
  Shape shape = x.shape();
  if (size < 0 || size > std::exchange(shape[dim], size))
    fail("dynamic_slice: cannot take ", size, " elements along axis ", dim, " of ",
         describe(x.shape()));
  return apply(kDynamicSlice, withStartAlong("dynamic_slice", {x.node()}, start, dim, size, mode),
               shape, {shape});
}

Tensor dynamicUpdateSlice(const Operand &x, const Operand &value, const Operand &start,
                          int64_t axis, IndexMode mode) {
  const char *op = "dynamic_update_slice";
  int64_t dim = checkAxis(op, axis, x);
  Shape others = otherDims(x.rank(), {dim});
  if (value.rank() != x.rank() || value.shape()[dim] > x.shape()[dim] ||
      pick(value.shape(), others) != pick(x.shape(), others))
    fail(op, ": ", describe(value.shape()), " is no slice of ", describe(x.shape()), " along axis ",
         dim);
  return apply(kDynamicUpdate,
               withStartAlong(op, {x.node(), cast(value, x.dtype()).node()}, start, dim,
                              value.shape()[dim], mode),
               x.shape());
}

} // namespace plait
