// Gradients of the ops that combine or order elements.
#include "dialects/autodiff/rules.h"

namespace mlir::plait::autodiff {
namespace {

template <typename Op>
std::optional<BinaryKind> requireCombiner(Op op, Backward &b) {
  std::optional<BinaryKind> combiner = matchCombiner(op.getBody());
  if (!combiner)
    b.refuse(op, "its body must add, multiply, or take the least or greatest of one tensor");
  return combiner;
}

/// Whether each result is the sum of its own input, as for the two parts of complex numbers.
bool sumsEach(ReduceOp op) {
  Block &body = op.getBody().front();
  return llvm::all_of(body.getTerminator()->getOpOperands(), [&](OpOperand &result) {
    auto sum = result.get().getDefiningOp<BinaryOp>();
    unsigned i = result.getOperandNumber();
    return sum && sum.getKind() == BinaryKind::Add && sum.getLhs() == body.getArgument(i) &&
           sum.getRhs() == body.getArgument(op.getNumResults() + i);
  });
}

void reduceGradient(ReduceOp op, Backward &b) {
  std::optional<BinaryKind> combiner = sumsEach(op) ? BinaryKind::Add : requireCombiner(op, b);
  if (!combiner)
    return;
  Value x = op.getInputs()[0], init = op.getInits()[0], y = op.getResult(0);
  auto spread = [&](Value reduced) {
    return b.broadcast(reduced, shapeOf(x), otherDims(rankOf(x), op.getDims()));
  };
  if (combiner == BinaryKind::Add) {
    for (OpResult sum : op.getResults()) {
      Value g = b.gradientOf(sum);
      b.contribute(op.getInputs()[sum.getResultNumber()], [&] { return spread(g); });
      b.contribute(op.getInits()[sum.getResultNumber()], [&] { return b.sumAll(g); });
    }
    return;
  }
  Value g = b.gradientOf(y);
  if (combiner == BinaryKind::Mul) {
    auto combine = [&](BinaryKind kind, Value t) {
      return spread(b.reduce(kind, t, op.getDims()));
    };
    b.contribute(x, [&] { return b.mul(spread(b.mul(g, init)), emitCofactors(b, x, combine)); });
    b.contribute(init, [&] { return b.sumAll(b.mul(g, b.reduce(*combiner, x, op.getDims()))); });
  } else {
    // Equal extremes share the gradient. The initial value gets it where no element reaches it.
    Value wins = b.compare(Comparison::Eq, x, spread(y));
    Value count = b.reduce(BinaryKind::Add, b.convert(wins, elementOf(x)), op.getDims());
    b.contribute(x, [&] { return b.masked(wins, spread(b.div(g, count))); });
    b.contribute(init, [&] {
      return b.sumAll(b.masked(b.compare(Comparison::Eq, count, b.zerosLike(count)), g));
    });
  }
}

/// Sums, for each input element, the gradients of the windows that hold it.
Value emitWindowSums(ReduceWindowOp op, Backward &b, Value g) {
  Dims low, high;
  for (auto [window, inputSize, count] :
       llvm::zip_equal(op.getWindow(), shapeOf(op.getInputs()[0]), shapeOf(g))) {
    WindowDim back = transposeWindow(window, inputSize, count);
    low.push_back(back.low);
    high.push_back(back.high);
  }
  Value zero = b.constant(elementOf(g), 0);
  auto sums = ReduceWindowOp::create(b, ValueRange(g), ValueRange(zero), op.getSizes(),
                                     op.getInputDilation(), low, high, op.getStrides(),
                                     op.getWindowDilation());
  b.buildCombiner(sums.getBody(), g, BinaryKind::Add);
  return sums.getResult(0);
}

/// The row-major position, among the dimensions `dims`, of each window's first extreme, or -1.
Value emitWindowChoices(ReduceWindowOp op, Backward &b, BinaryKind combiner,
                        ArrayRef<int64_t> dims) {
  Value x = op.getInputs()[0], position = b.integer(b.getI64Type(), 0, shapeOf(x));
  for (int64_t dim : dims)
    position = b.add(b.mul(position, b.integerLike(position, shapeOf(x)[dim])),
                     b.iota(b.getI64Type(), shapeOf(x), dim));
  SmallVector<Value> inputs{x, position}, inits{op.getInits()[0], b.integer(b.getI64Type(), -1)};
  auto choices =
      ReduceWindowOp::create(b, inputs, inits, op.getSizes(), op.getStrides(), op.getLow(),
                             op.getHigh(), op.getInputDilation(), op.getWindowDilation());
  b.buildBody(
      choices.getBody(), inputs, [&](GraphBuilder &body, ValueRange v) -> SmallVector<Value> {
        Value isBetter =
            body.compare(combiner == BinaryKind::Max ? Comparison::Gt : Comparison::Lt, v[2], v[0]);
        return {body.binary(combiner, v[0], v[2]), body.select(isBetter, v[3], v[1])};
      });
  return choices.getResult(1);
}

/// Gives each window's gradient to its chosen element.
Value emitToChoices(ReduceWindowOp op, Backward &b, BinaryKind combiner, Value g) {
  Value x = op.getInputs()[0];
  Dims dims, batch;
  for (auto [dim, window] : llvm::enumerate(op.getWindow())) {
    batch.push_back(window.isTrivial() && dim + 1 < shapeOf(x).size() ? static_cast<int64_t>(dim)
                                                                      : -1);
    if (batch.back() < 0)
      dims.push_back(static_cast<int64_t>(dim));
  }
  // The remainders of -1 put it out of bounds, where the scatter drops it.
  Value rest = emitWindowChoices(op, b, combiner, dims);
  SmallVector<Value> indices(dims.size());
  for (auto [dim, index] : llvm::reverse(llvm::zip_equal(dims, indices))) {
    Value size = b.integerLike(rest, shapeOf(x)[dim]);
    index = dim == dims.front() ? rest : b.binary(BinaryKind::Rem, rest, size);
    rest = b.div(rest, size);
  }
  Dims blocks(shapeOf(g));
  blocks.append(dims.size(), 1);
  return emitScatter(b, BinaryKind::Add, b.zerosLike(x), indices, b.reshape(g, blocks), dims,
                     batch);
}

void reduceWindowGradient(ReduceWindowOp op, Backward &b) {
  std::optional<BinaryKind> combiner = requireCombiner(op, b);
  if (!combiner)
    return;
  Value x = op.getInputs()[0], init = op.getInits()[0], g = b.gradientOf(op.getResult(0));
  if (combiner == BinaryKind::Add) {
    b.contribute(x, [&] { return emitWindowSums(op, b, g); });
    return b.contribute(init, [&] { return b.sumAll(g); });
  }
  if (combiner == BinaryKind::Mul || rankOf(x) == 0)
    return b.refuse(op, "only sums and extremes over windows have gradients");
  b.contribute(x, [&] { return emitToChoices(op, b, *combiner, g); });
  b.contribute(init, [&] {
    return b.sumAll(b.masked(b.compare(Comparison::Eq, op.getResult(0), init), g));
  });
}

// With y[i] = f(y[i - 1], x[i]), the whole gradient of y[i] is s[i] = g[i] + s[i + 1] times the
// derivative of y[i + 1] by y[i]. That is a scan over linear functions, in the other direction.
void scanGradient(ScanOp op, Backward &b) {
  std::optional<BinaryKind> combiner = requireCombiner(op, b);
  if (!combiner)
    return;
  Value x = op.getInputs()[0], init = op.getInits()[0], y = op.getResult(0), g = b.gradientOf(y);
  int64_t dim = op.getDimAttr().getInt(), ahead = op.getReverse() ? -1 : 1;
  Value zero = b.constant(elementOf(x), 0), one = b.constant(elementOf(x), 1);
  Value before = b.padDim(y, init, dim, ahead, -ahead);
  auto partial = [&](int side, Value t) {
    return emitPartial(b, *combiner, side, before, x, y, t);
  };
  ScanOp totals;
  if (combiner == BinaryKind::Add) {
    totals = ScanOp::create(b, ValueRange(g), ValueRange(zero), op.getDim(), !op.getReverse());
    b.buildCombiner(totals.getBody(), g, BinaryKind::Add);
  } else {
    SmallVector<Value> lines{g,
                             b.padDim(partial(0, b.constantLike(x, 1)), zero, dim, -ahead, ahead)};
    totals = ScanOp::create(b, lines, ValueRange{zero, one}, op.getDim(), !op.getReverse());
    b.buildBody(totals.getBody(), lines,
                [](GraphBuilder &body, ValueRange v) -> SmallVector<Value> {
                  return {body.add(body.mul(v[0], v[3]), v[2]), body.mul(v[1], v[3])};
                });
  }
  b.contribute(x, [&] { return partial(1, totals.getResult(0)); });
  b.contribute(init, [&] {
    int64_t first = op.getReverse() ? shapeOf(x)[dim] - 1 : 0;
    return b.sumAll(b.sliceDim(partial(0, totals.getResult(0)), dim, first, first + 1));
  });
}

// Sorting again, with each element's position, tells where it came from.
void sortGradient(SortOp op, Backward &b) {
  int64_t dim = op.getDimAttr().getInt();
  SmallVector<Value> inputs(op.getInputs());
  Dims shape(shapeOf(inputs[0])), batch = otherDims(std::ssize(shape), {});
  inputs.push_back(b.iota(b.getI64Type(), shape, dim));
  auto again = SortOp::create(b, inputs, op.getDim());
  IRMapping mapping;
  op.getBody().cloneInto(&again.getBody(), mapping);
  again.getBody().insertArgument(op.getNumResults(), scalarType(b.getI64Type()), b.getLoc());
  again.getBody().addArgument(scalarType(b.getI64Type()), b.getLoc());
  batch[dim] = -1;
  shape.push_back(1);
  for (auto [x, y] : llvm::zip_equal(op.getInputs(), op.getResults()))
    if (b.hasGradient(y) && b.wants(x))
      b.setGradient(x,
                    emitScatter(b, BinaryKind::Add, b.gradientOf(x), again.getResults().take_back(),
                                b.reshape(b.gradientOf(y), shape), dim, batch));
}

} // namespace

// Dividing the product by a factor would fail at zeros, so those are counted instead.
Value emitCofactors(Backward &b, Value factors, function_ref<Value(BinaryKind, Value)> combine) {
  Value isZero = b.compare(Comparison::Eq, factors, b.zerosLike(factors));
  Value nonzero = b.select(isZero, b.constantLike(factors, 1), factors);
  Value own = b.convert(isZero, b.getI32Type());
  return b.masked(b.compare(Comparison::Eq, combine(BinaryKind::Add, own), own),
                  b.div(combine(BinaryKind::Mul, nonzero), nonzero));
}

WindowDim transposeWindow(const WindowDim &window, int64_t inputSize, int64_t resultSize) {
  int64_t reach = (window.size - 1) * window.windowDilation;
  int64_t high =
      (inputSize - 1) * window.inputDilation - (resultSize - 1) * window.stride + window.low;
  return {window.size, window.inputDilation, reach - window.low,
          high,        window.stride,        window.windowDilation};
}

void attachReductionRules(MLIRContext &context) {
  attachRules<reduceGradient, reduceWindowGradient, scanGradient, sortGradient>(context);
}

} // namespace mlir::plait::autodiff
