// The ops that apply a body to scalars.
#include "passes/interpret/boxes.h"
#include "passes/interpret/families.h"
#include "passes/interpret/interpreter.h"
#include "passes/interpret/scalars.h"
#include "passes/interpret/windows.h"

namespace mlir::plait::reference {
namespace {

using Tuple = SmallVector<Bits, 4>;

Tuple tupleAt(Operands tensors, int64_t i) {
  return llvm::map_to_vector<4>(tensors, [&](const Literal &x) { return x.get(i); });
}

void setTuple(Literals &tensors, int64_t i, const Tuple &tuple) {
  for (auto [tensor, bits] : llvm::zip_equal(tensors, tuple))
    tensor.set(i, bits);
}

Literals blankResults(Operation *op) {
  return llvm::map_to_vector<1>(op->getResultTypes(), [](Type type) { return Literal(type); });
}

Literals transposeAll(Operands tensors, ArrayRef<int64_t> dims) {
  return llvm::map_to_vector<1>(tensors, [&](const Literal &x) { return transposed(x, dims); });
}

/// The permutation that moves `dims` to the end.
Dims moveLast(int64_t rank, ArrayRef<int64_t> dims) {
  Dims order = otherDims(rank, dims);
  llvm::append_range(order, dims);
  return order;
}

/// A body, as a function of two tuples.
class Body {
public:
  explicit Body(Region &region) : block(region.front()) {
    DenseMap<Value, size_t> slotOf;
    auto define = [&](Value value, Bits bits) {
      slotOf[value] = slots.size();
      slots.push_back(bits);
    };
    for (Value argument : block.getArguments())
      define(argument, 0);
    for (Operation &op : block.without_terminator()) {
      auto constant = dyn_cast<ConstantOp>(op);
      onlyScalars = (constant || op.hasTrait<Pointwise>()) && rankOf(op.getResult(0)) == 0;
      if (!onlyScalars)
        return;
      if (!constant) {
        steps.push_back({getScalarFunction(&op), slots.size()});
        for (OpOperand &operand : op.getOpOperands())
          steps.back().operands[operand.getOperandNumber()] = slotOf[operand.get()];
      }
      define(op.getResult(0), constant ? Literal(constant.getElements()).get(0) : 0);
    }
    for (Value value : block.getTerminator()->getOperands())
      yielded.push_back(slotOf[value]);
  }

  Tuple operator()(const Tuple &first, const Tuple &second) {
    llvm::copy(second, llvm::copy(first, slots.begin()));
    if (!onlyScalars)
      return runOnLiterals();
    for (const auto &[function, result, operands] : steps)
      slots[result] = function(slots[operands[0]], slots[operands[1]], slots[operands[2]]);
    return llvm::map_to_vector<4>(yielded, [&](size_t slot) { return slots[slot]; });
  }

private:
  struct Step {
    ScalarFunction function;
    size_t result;
    std::array<size_t, 3> operands = {};
  };

  Tuple runOnLiterals() {
    DenseMap<Value, Literal> values;
    for (auto [argument, bits] : llvm::zip_first(block.getArguments(), slots))
      values.try_emplace(argument, Literal::filled(argument.getType(), bits));
    auto operandsOf = [&](Operation *op) {
      return llvm::map_to_vector<1>(op->getOperands(), [&](Value x) { return values.at(x); });
    };
    for (Operation &op : block.without_terminator())
      for (auto [result, value] : llvm::zip_equal(op.getResults(), evaluate(&op, operandsOf(&op))))
        values.try_emplace(result, value);
    return tupleAt(operandsOf(block.getTerminator()), 0);
  }

  Block &block;
  bool onlyScalars = true;
  std::vector<Bits> slots;
  std::vector<Step> steps;
  SmallVector<size_t> yielded;
};

/// Folds elements into the initial values. A plain sum or product of floats is rounded only once.
class Accumulator {
public:
  Accumulator(Region &region, Operands inits)
      : body(region), initial(tupleAt(inits, 0)), type(inits[0].getEncoding()) {
    std::optional<BinaryKind> combiner = matchCombiner(region);
    if (type.isFloat() && (combiner == BinaryKind::Add || combiner == BinaryKind::Mul))
      wideCombiner = combiner;
  }

  void reset() {
    state = initial;
    wide = type.toDouble(initial[0]);
  }
  void add(Operands tensors, int64_t i) {
    if (wideCombiner)
      wide = applyPrecisely(*wideCombiner, wide, tensors[0].getDouble(i));
    else
      state = body(state, tupleAt(tensors, i));
  }
  Tuple get() const { return wideCombiner ? Tuple{type.round(static_cast<double>(wide))} : state; }

private:
  Body body;
  Tuple initial, state;
  Encoding type;
  std::optional<BinaryKind> wideCombiner;
  long double wide = 0;
};

/// Calls `visit` for each line along `dim`, in tensors where it is the contiguous range given.
Literals mapLines(Operands operands, int64_t dim,
                  function_ref<void(Operands, Literals &, int64_t, int64_t)> visit) {
  Dims order = moveLast(operands[0].getRank(), dim);
  Literals inputs = transposeAll(operands, order);
  auto results = llvm::map_to_vector<1>(inputs, [](const Literal &x) { return x.clone(); });
  int64_t length = inputs[0].getShape().back();
  for (int64_t begin = 0; begin < inputs[0].size(); begin += length)
    visit(inputs, results, begin, begin + length);
  return transposeAll(results, invertPermutation(order));
}

/// A stable merge sort that stays in bounds even if `before` is no strict weak order.
void mergeSort(MutableArrayRef<int64_t> items, function_ref<bool(int64_t, int64_t)> before) {
  if (items.size() < 2)
    return;
  size_t half = items.size() / 2;
  mergeSort(items.take_front(half), before);
  mergeSort(items.drop_front(half), before);
  Dims left(items.take_front(half));
  for (size_t i = 0, j = half, out = 0; i < half; ++out)
    items[out] = j < items.size() && before(items[j], left[i]) ? items[j++] : left[i++];
}

Literals compute(ReduceOp op, Operands operands) {
  size_t count = op.getNumResults();
  Literals inputs =
      transposeAll(operands.take_front(count), moveLast(operands[0].getRank(), op.getDims()));
  int64_t length = ShapedType::getNumElements(pick(operands[0].getShape(), op.getDims()));
  Literals results = blankResults(op);
  Accumulator accumulator(op.getBody(), operands.drop_front(count));
  for (int64_t i : llvm::seq(results[0].size())) {
    accumulator.reset();
    for (int64_t k : llvm::seq(length))
      accumulator.add(inputs, i * length + k);
    setTuple(results, i, accumulator.get());
  }
  return results;
}

Literals compute(ReduceWindowOp op, Operands operands) {
  Literals results = blankResults(op);
  Accumulator accumulator(op.getBody(), operands.drop_front(results.size()));
  SmallVector<WindowDim> window = windowOf(op, op.getSizes());
  ArrayRef<int64_t> shape = operands[0].getShape();
  forEachIndex(results[0].getShape(), [&](ArrayRef<int64_t> place, int64_t i) {
    accumulator.reset();
    forEachIndex(op.getSizes(), [&](ArrayRef<int64_t> tap, int64_t) {
      if (std::optional<int64_t> position = locateTap(window, shape, place, tap))
        accumulator.add(operands.take_front(results.size()), *position);
    });
    setTuple(results, i, accumulator.get());
  });
  return results;
}

Literals compute(ScanOp op, Operands operands) {
  size_t count = op.getNumResults();
  Accumulator accumulator(op.getBody(), operands.drop_front(count));
  bool reverse = op.getReverse();
  return mapLines(operands.take_front(count), op.getDim(),
                  [&](Operands inputs, Literals &results, int64_t begin, int64_t end) {
                    accumulator.reset();
                    for (int64_t k : llvm::seq(end - begin)) {
                      int64_t i = reverse ? end - 1 - k : begin + k;
                      accumulator.add(inputs, i);
                      setTuple(results, i, accumulator.get());
                    }
                  });
}

Literals compute(SortOp op, Operands operands) {
  Body before(op.getBody());
  return mapLines(operands, op.getDim(),
                  [&](Operands inputs, Literals &results, int64_t begin, int64_t end) {
                    Dims order = llvm::to_vector(llvm::seq(begin, end));
                    mergeSort(order, [&](int64_t i, int64_t j) {
                      return before(tupleAt(inputs, i), tupleAt(inputs, j))[0] != 0;
                    });
                    for (int64_t i : llvm::seq(begin, end))
                      setTuple(results, i, tupleAt(inputs, order[i - begin]));
                  });
}

Literals compute(ScatterOp op, Operands operands) {
  size_t count = op.getNumResults();
  Operands indices = operands.drop_front(count).drop_back(count);
  Operands updates = operands.take_back(count);
  auto results = llvm::map_to_vector<1>(operands.take_front(count),
                                        [](const Literal &x) { return x.clone(); });
  ArrayRef<int64_t> shape = results[0].getShape(), dims = op.getDims(), batch = op.getBatch();
  Dims blockDims = otherDims(std::ssize(shape), batch);
  int64_t blockSize = ShapedType::getNumElements(updates[0].getShape().drop_front(batch.size()));
  Layout layout = Layout::of(shape);
  Body body(op.getBody());
  forEachIndex(updates[0].getShape(), [&](ArrayRef<int64_t> position, int64_t i) {
    Dims target(shape.size(), 0);
    for (auto [dim, index] : llvm::zip_equal(dims, indices))
      target[dim] = index.getIndex(i / blockSize);
    for (auto [dim, index] : llvm::zip_first(batch, position))
      if (dim >= 0)
        target[dim] = index;
    for (auto [dim, index] : llvm::zip_equal(blockDims, position.drop_front(batch.size())))
      target[dim] += index;
    for (auto [index, size] : llvm::zip_equal(target, shape))
      if (index < 0 || index >= size)
        return;
    int64_t at = layout.at(target);
    setTuple(results, at, body(tupleAt(results, at), tupleAt(updates, i)));
  });
  return results;
}

} // namespace

std::optional<Literals> computeReduction(Operation *op, Operands operands) {
  return TypeSwitch<Operation *, std::optional<Literals>>(op)
      .Case<ReduceOp, ReduceWindowOp, ScanOp, SortOp, ScatterOp>(
          [&](auto typed) { return compute(typed, operands); })
      .Default(std::nullopt);
}

} // namespace mlir::plait::reference
