#include "test/properties/random_graph.h"

#include "test/properties/value_pool.h"

namespace mlir::plait::properties {
namespace {

/// A function is within 2.5 ULP, and the interpreter's result within half of one.
constexpr double kFunctionTolerance = 3;

bool isFloat(Value x) { return isa<FloatType>(elementOf(x)); }
bool isBool(Value x) { return elementOf(x).isInteger(1); }
bool isWideFloat(Value x) { return elementOf(x).isF32() || elementOf(x).isF64(); }

/// Random draws are made in statements of their own, since C++ does not order a call's arguments.
class Generator : ValuePool {
public:
  using ValuePool::ValuePool;

  void write() {
    for (int i = 0; i < options.steps; ++i)
      step();
    for (Value value : values)
      if (value.use_empty() || random.oneIn(8))
        program.addResult(value);
    program.finish();
  }

private:
  void step() {
    using G = Generator;
    static constexpr void (G::*kSteps[])() = {
        &G::unary,     &G::unary,        &G::function,     &G::binary,    &G::binary,
        &G::binary,    &G::binary,       &G::power,        &G::compare,   &G::convert,
        &G::convert,   &G::bitcast,      &G::broadcast,    &G::transpose, &G::transpose,
        &G::reshape,   &G::reshape,      &G::slice,        &G::slice,     &G::reverse,
        &G::pad,       &G::concatenate,  &G::dynamicSlice, &G::gather,    &G::scatter,
        &G::reduce,    &G::reduce,       &G::reduceWindow, &G::scan,      &G::sort,
        &G::dot,       &G::dot,          &G::convolution,  &G::loop,      &G::branch,
        &G::transform, &G::dynamicUpdate};
    (this->*random.among(kSteps))();
  }

  void addAll(ValueRange results) {
    for (Value result : results)
      add(result);
  }

  Dims someDims(int64_t rank) {
    Dims dims = random.permutation(rank);
    dims.resize(random.between(std::min<int64_t>(rank, 1), rank));
    return dims;
  }

  Dims draw(size_t count, int64_t least, int64_t greatest, int64_t usual) {
    Dims numbers(count);
    for (int64_t &number : numbers)
      number = random.oneIn(2) ? usual : random.between(least, greatest);
    return numbers;
  }

  // Pointwise ops.

  Value anyFloat() {
    Value x = any();
    return isFloat(x) ? x : b.convert(x, b.getF32Type());
  }

  /// Rounds what is within a few ULP of one of a handful of values, none of them near a tie.
  void addSettled(Value x) {
    Value bounded = b.binary(BinaryKind::Min, x, splat(x, 100));
    Value scaled = b.unary(UnaryKind::RoundEven, b.mul(bounded, splat(x, 2.71)));
    add(b.add(scaled, splat(x, 0)));
  }

  /// For an op on `x` that is only nearly exact. `make` passes its operands through its argument.
  void addInexact(Value x, function_ref<Value(function_ref<Value(Value)>)> make) {
    if (depth == 0 && random.oneIn(2))
      program.addResult(make([](Value operand) { return operand; }),
                        isWideFloat(x) ? kFunctionTolerance : 1);
    else
      addSettled(make([&](Value operand) { return tame(b.convert(operand, b.getF32Type())); }));
  }

  void unary() {
    using enum UnaryKind;
    Value x = any();
    add(b.unary(isFloat(x) ? random.among({Neg, Abs, Sign, Floor, Ceil, RoundEven, RoundAway, Sqrt})
                : isBool(x) ? Not
                            : random.among({Neg, Abs, Sign, Not, Popcount, Clz}),
                x));
  }

  void function() {
    using enum UnaryKind;
    Value x = anyFloat();
    auto kind = random.among(
        {Rsqrt, Cbrt, Exp, Expm1, Log, Log2, Log10, Log1p, Logistic, Tanh, Sin, Cos, Tan, Erf});
    addInexact(x, [&](auto prepare) { return b.unary(kind, prepare(x)); });
  }

  void power() {
    Value x = anyFloat();
    Value y = random.oneIn(2) ? like(x) : splat(x, static_cast<double>(random.between(-5, 9)) / 2);
    BinaryKind kind = random.oneIn(3) ? BinaryKind::Atan2 : BinaryKind::Pow;
    addInexact(x, [&](auto prepare) {
      Value first = prepare(x);
      return b.binary(kind, first, prepare(y));
    });
  }

  void binary() {
    using enum BinaryKind;
    Value x = any(), y = random.oneIn(5) ? splat(x, random.among({0, 1, 2, 3, 4, -1})) : like(x);
    BinaryKind kind = isFloat(x)  ? random.among({Add, Add, Sub, Mul, Div, Rem, Min, Max})
                      : isBool(x) ? random.among({Add, Mul, Min, Max, And, Or, Xor})
                                  : random.among({Add, Mul, Min, Max, And, Or, Xor, Sub, Div, Rem,
                                                  Pow, Shl, ShrLogical, ShrArithmetic});
    if (random.oneIn(4))
      std::swap(x, y);
    // A product may be contracted into a later sum.
    if (kind == Mul && isWideFloat(x)) {
      if (depth == 0 && random.oneIn(3))
        return program.addResult(b.mul(x, y));
      x = tame(x);
      y = tame(y);
    }
    add(b.binary(kind, x, y));
  }

  void compare() {
    Value x = any(), y = like(x);
    Value holds = b.compare(static_cast<Comparison>(random.between(0, 5)), x, y);
    add(random.oneIn(3) ? holds : b.select(holds, like(x), y));
  }

  void convert() {
    Value x = any();
    add(b.convert(x, element()));
  }

  void bitcast() {
    Value x = any();
    for (int tries = 0; tries < 20; ++tries)
      if (Type to = element(); to.getIntOrFloatBitWidth() == elementOf(x).getIntOrFloatBitWidth())
        return add(b.bitcast(withoutNaN(x), to));
  }

  // Views and joins.

  void broadcast() {
    Value x = any();
    Dims dims = random.permutation(rankOf(x) + (rankOf(x) < 4 ? random.between(0, 2) : 0));
    Dims shape = draw(dims.size(), 1, 5, 2);
    dims.resize(rankOf(x));
    if (random.oneIn(2))
      llvm::sort(dims);
    for (auto [dim, size] : llvm::zip_equal(dims, shapeOf(x)))
      shape[dim] = size == 1 ? shape[dim] : size;
    add(b.broadcast(x, shape, dims));
  }

  void transpose() {
    Value x = any(2);
    add(b.transpose(x, random.permutation(rankOf(x))));
  }

  void reshape() {
    Value x = any();
    Dims shape(random.between(1, 4), 1);
    for (int64_t rest = countOf(x), factor = 2; rest > 1; ++factor)
      for (; rest % factor == 0; rest /= factor)
        shape[random.between(0, std::ssize(shape) - 1)] *= factor;
    shape[0] *= countOf(x) != 0;
    if (random.oneIn(3)) { // Only dimensions of size 1 come and go.
      shape.assign(shapeOf(x).begin(), shapeOf(x).end());
      llvm::erase(shape, 1);
      if (random.oneIn(2))
        shape.insert(shape.begin() + random.between(0, std::ssize(shape)), 1);
    }
    add(b.reshape(x, shape));
  }

  void slice() {
    Value x = any(1);
    Dims starts(rankOf(x), 0), limits(shapeOf(x)), strides(rankOf(x), 1);
    for (int64_t dim : someDims(rankOf(x))) {
      starts[dim] = random.between(0, std::max<int64_t>(limits[dim] - 1, 0));
      limits[dim] = random.between(std::min(starts[dim] + 1, limits[dim]), limits[dim]);
      strides[dim] = random.among({1, 1, 2, 3});
    }
    add(b.slice(x, starts, limits, strides));
  }

  void reverse() {
    Value x = any(1);
    add(b.reverse(x, someDims(rankOf(x))));
  }

  void pad() {
    Value x = any(1);
    Dims low = draw(rankOf(x), -2, 3, 0), high = draw(rankOf(x), -2, 3, 0);
    Dims interior = draw(rankOf(x), 0, random.oneIn(3) ? 2 : 0, 0);
    for (auto [size, before, after] : llvm::zip_equal(shapeOf(x), low, high))
      after = std::max(after, 1 - size - before);
    add(b.pad(x, like(elementOf(x), {}), low, high, interior));
  }

  void concatenate() {
    SmallVector<Value> inputs = {any(1)};
    Dims shape(shapeOf(inputs[0]));
    int64_t dim = random.between(0, std::ssize(shape) - 1);
    for (int64_t more = random.between(1, 3); more > 0; --more) {
      shape[dim] = random.oneIn(2) ? shape[dim] : random.between(0, 9);
      Value input = like(elementOf(inputs[0]), shape);
      inputs.insert(random.oneIn(2) ? inputs.begin() : inputs.end(), input);
    }
    add(b.concatenate(inputs, dim));
  }

  // Indexing.

  Dims blockOf(ArrayRef<int64_t> shape) {
    return llvm::map_to_vector(shape, [&](int64_t size) {
      return size == 0 || random.oneIn(3) ? size : random.oneIn(2) ? 1 : random.between(1, size);
    });
  }

  SmallVector<Value> startsIn(Value x) {
    return llvm::map_to_vector(shapeOf(x), [&](int64_t size) { return indices({}, size); });
  }

  void dynamicSlice() {
    Value x = any(1);
    SmallVector<Value> starts = startsIn(x);
    add(DynamicSliceOp::create(b, x, starts, blockOf(shapeOf(x))));
  }

  void dynamicUpdate() {
    Value x = any(1), update = like(elementOf(x), blockOf(shapeOf(x)));
    add(DynamicUpdateOp::create(b, x, update, startsIn(x)));
  }

  struct Indexing {
    SmallVector<Value> indices;
    Dims dims, batch, sizes;
  };

  Indexing indexInto(Value table) {
    Indexing indexing;
    Dims unused = random.permutation(rankOf(table)), shape;
    for (int64_t rank = random.between(0, 2); rank > 0; --rank) {
      bool inStep = unused.size() > 1 && random.oneIn(4);
      indexing.batch.push_back(inStep ? unused.pop_back_val() : -1);
      shape.push_back(inStep ? shapeOf(table)[indexing.batch.back()]
                             : random.among({1, 2, 3, 5, 9}));
    }
    indexing.sizes = blockOf(pick(shapeOf(table), otherDims(rankOf(table), indexing.batch)));
    indexing.dims.assign(unused.begin(), unused.begin() + random.between(1, std::ssize(unused)));
    for (int64_t dim : indexing.dims)
      indexing.indices.push_back(indices(shape, shapeOf(table)[dim]));
    return indexing;
  }

  void gather() {
    Value table = any(1);
    auto [positions, dims, batch, sizes] = indexInto(table);
    add(GatherOp::create(b, table, positions, dims, batch, sizes));
  }

  void scatter() {
    // A scatter rounds after each update, and in 8 bits even a sum of small integers then depends
    // on their order.
    Value table = any(1);
    Fold fold =
        foldOf(table, /*mayAdd=*/!isFloat(table) || elementOf(table).getIntOrFloatBitWidth() > 8);
    auto [positions, dims, batch, sizes] = indexInto(fold.inputs[0]);
    sizes.insert(sizes.begin(), shapeOf(positions[0]).begin(), shapeOf(positions[0]).end());
    SmallVector<Value> updates = operandsFor(fold, sizes);
    finish(fold, ScatterOp::create(b, ValueRange(fold.inputs).getTypes(), fold.inputs, positions,
                                   updates, dims, batch));
  }

  // Reductions.

  /// Tensors, and an associative body for them.
  struct Fold {
    SmallVector<Value> inputs;
    std::function<SmallVector<Value>(GraphBuilder &, ValueRange)> body;
    /// Makes an operand fit for the body.
    std::function<Value(Value)> prepare = [](Value x) { return x; };
  };

  static SmallVector<Value> keepFirstGreatest(GraphBuilder &b, ValueRange s) {
    Value greater = b.compare(Comparison::Gt, s[2], s[0]);
    Value key = b.select(greater, s[2], s[0]);
    return {key, b.select(greater, s[3], s[1])};
  }

  /// Composes two maps x -> a x + b, which depends on their order.
  static SmallVector<Value> composeAffine(GraphBuilder &b, ValueRange s) {
    Value slope = b.mul(s[0], s[2]);
    return {slope, b.add(b.mul(s[1], s[2]), s[3])};
  }

  Fold foldOf(Value x, bool mayAdd = true) {
    using enum BinaryKind;
    Fold fold{{x}};
    if (int64_t choice = random.between(0, 7); choice == 0) {
      fold.body = [](GraphBuilder &, ValueRange s) { return SmallVector<Value>{s[1]}; };
    } else if (choice == 1) {
      fold = {{x, like(element(), shapeOf(x))}, keepFirstGreatest, [this](Value v) {
                return withoutNaN(v);
              }};
    } else if (choice == 2 && !isFloat(x)) {
      fold = {{x, like(x)}, composeAffine};
    } else {
      BinaryKind kind = isFloat(x) ? random.among({Add, Add, Add, Mul, Min, Max})
                                   : random.among({Add, Add, Mul, Min, Max, And, Or, Xor});
      kind = kind == Add && !mayAdd ? Max : kind;
      fold.body = [kind](GraphBuilder &b, ValueRange s) {
        return SmallVector<Value>{b.binary(kind, s[0], s[1])};
      };
      if (kind == Add || kind == Mul)
        fold.prepare = [this, kind](Value v) { return tame(v, kind == Add ? 3 : 1); };
    }
    for (Value &input : fold.inputs)
      input = fold.prepare(input);
    return fold;
  }

  SmallVector<Value> operandsFor(const Fold &fold, ArrayRef<int64_t> shape = {}) {
    return llvm::map_to_vector(fold.inputs,
                               [&](Value x) { return fold.prepare(like(elementOf(x), shape)); });
  }

  void finish(const Fold &fold, Operation *op) {
    b.buildBody(op->getRegion(0), fold.inputs, fold.body);
    addAll(op->getResults());
  }

  void reduce() {
    Fold fold = foldOf(any(1));
    Dims dims = someDims(rankOf(fold.inputs[0]));
    llvm::sort(dims);
    finish(fold, ReduceOp::create(b, fold.inputs, operandsFor(fold), ArrayRef(dims)));
  }

  struct Window {
    Dims sizes, strides, low, high, inputDilation, windowDilation;
  };

  Window windowOver(size_t rank) {
    return {draw(rank, 1, 3, rank > 2 ? 1 : 3),
            draw(rank, 1, 3, 1),
            draw(rank, -1, 2, 0),
            draw(rank, 0, 3, 1),
            draw(rank, 1, random.oneIn(3) ? 2 : 1, 1),
            draw(rank, 1, 2, 1)};
  }

  void reduceWindow() {
    Fold fold = foldOf(any(1));
    Window w = windowOver(rankOf(fold.inputs[0]));
    finish(fold, ReduceWindowOp::create(b, fold.inputs, operandsFor(fold), w.sizes, w.strides,
                                        w.low, w.high, w.inputDilation, w.windowDilation));
  }

  void scan() {
    Fold fold = foldOf(any(1));
    uint64_t dim = random.between(0, rankOf(fold.inputs[0]) - 1);
    bool reverse = random.oneIn(2);
    finish(fold, ScanOp::create(b, fold.inputs, operandsFor(fold), dim, reverse));
  }

  void sort() {
    Fold fold{{withoutNaN(any(1))}};
    if (random.oneIn(2))
      fold.inputs.push_back(like(element(), shapeOf(fold.inputs[0])));
    Comparison order = random.among({Comparison::Lt, Comparison::Gt});
    fold.body = [order](GraphBuilder &b, ValueRange s) {
      return SmallVector<Value>{b.compare(order, s[0], s[s.size() / 2])};
    };
    uint64_t dim = random.between(0, rankOf(fold.inputs[0]) - 1);
    finish(fold, SortOp::create(b, ValueRange(fold.inputs), dim));
  }

  // Products.

  /// Adding +0 settles the sign of a zero, which depends on whether the sum started from one.
  void addProduct(Value product) {
    add(isFloat(product) ? b.add(product, splat(product, 0)) : product);
  }

  void dot() {
    Value lhs = tame(any(1));
    Dims shared = someDims(rankOf(lhs)), sizes = pick(shapeOf(lhs), shared);
    for (int64_t free = random.between(0, 2); free > 0; --free)
      sizes.push_back(free == 1 && countOf(lhs) <= 20'000 ? size() : random.between(1, 3));
    Dims order = random.permutation(std::ssize(sizes)), places = invertPermutation(order);
    Value rhs = tame(like(elementOf(lhs), pick(sizes, order)));
    size_t batch = random.oneIn(2) ? 0 : random.between(0, std::ssize(shared));
    ArrayRef<int64_t> left = shared, right = ArrayRef(places).take_front(shared.size());
    addProduct(DotOp::create(b, lhs, rhs, left.take_front(batch), right.take_front(batch),
                             left.drop_front(batch), right.drop_front(batch)));
  }

  void convolution() {
    Value x = any();
    Dims shape(shapeOf(x));
    if (shape.size() < 3 || shape.size() > 5) {
      shape = draw(random.between(4, 5), 1, 7, 3);
      shape.end()[-2] = random.among({1, 1, 2, 9});
    }
    Value image = tame(like(elementOf(x), shape));
    Window w = windowOver(shape.size() - 3);
    w.sizes.append({shape.back(), shape.end()[-2], random.among({1, 1, 2, 5, 17})});
    Value filter = tame(like(elementOf(x), w.sizes));
    // Inserted zeros may or may not be multiplied, so a NaN weight has no one result there.
    if (llvm::product_of(w.inputDilation) > 1)
      filter = withoutNaN(filter);
    addProduct(ConvolutionOp::create(b, image, filter, w.strides, w.low, w.high, w.inputDilation,
                                     w.windowDilation));
  }

  // Control flow and routines.

  /// Writes a few steps in `block`, and yields what `finish` makes of them.
  void fill(Region &region, TypeRange arguments, int64_t steps,
            function_ref<SmallVector<Value>(ValueRange)> results) {
    OpBuilder::InsertionGuard guard(b);
    size_t outer = values.size();
    Block *block =
        b.createBlock(&region, {}, arguments, SmallVector<Location>(arguments.size(), b.getLoc()));
    llvm::append_range(values, block->getArguments());
    for (++depth; steps > 0; --steps)
      step();
    --depth;
    YieldOp::create(b, results(block->getArguments()));
    values.truncate(outer);
  }

  void loop() {
    if (depth > 1)
      return;
    SmallVector<Value> inits = {b.integer(b.getI32Type(), 0)};
    for (int64_t more = random.between(1, 3); more > 0; --more)
      inits.push_back(random.oneIn(3) ? like(inits.back()) : any());
    auto op = WhileOp::create(b, ValueRange(inits).getTypes(), inits);
    fill(op.getCondition(), op.getResultTypes(), 0, [&](ValueRange carried) -> SmallVector<Value> {
      return {
          b.compare(Comparison::Lt, carried[0], splat(carried[0], random.among({0, 1, 2, 3, 3})))};
    });
    fill(op.getBody(), op.getResultTypes(), random.between(1, 4), [&](ValueRange carried) {
      SmallVector<Value> next = {b.add(carried[0], splat(carried[0], 1))};
      for (Value old : carried.drop_front())
        next.push_back(random.oneIn(2) ? like(old)
                                       : b.binary(isBool(old) ? BinaryKind::Xor : BinaryKind::Sub,
                                                  old, like(old)));
      return next;
    });
    addAll(op.getResults().drop_front(random.between(0, 1)));
  }

  void branch() {
    if (depth > 1)
      return;
    SmallVector<Type> types;
    for (int64_t more = random.between(1, 2); more > 0; --more)
      types.push_back(any().getType());
    Value index = b.convert(indices({}, 2), b.getI32Type());
    auto op = CaseOp::create(b, types, index, random.between(1, 3));
    for (Region &region : op.getBranches())
      fill(region, {}, random.between(0, 2), [&](ValueRange) {
        return llvm::map_to_vector(op.getResults(), [&](Value result) { return like(result); });
      });
    addAll(op.getResults());
  }

  /// There and back again, since the signal is then known to be far from a tie.
  void transform() {
    Value x = withoutNaN(tame(b.convert(any(1), b.getF32Type())));
    auto fft = [&](double kind, ValueRange parts) {
      return RoutineOp::create(b, TypeRange{x.getType(), x.getType()}, "fft", parts,
                               ArrayRef{kind, static_cast<double>(shapeOf(x).back())},
                               rankOf(x) - 1)
          .getResults();
    };
    addSettled(fft(1, fft(0, {x, x}))[0]);
  }

  /// How many regions enclose the insertion point.
  int depth = 0;
};

} // namespace

Program makeRandomGraph(uint64_t seed, const GraphOptions &options) {
  Program program;
  Generator(program, seed, options).write();
  return program;
}

} // namespace mlir::plait::properties
