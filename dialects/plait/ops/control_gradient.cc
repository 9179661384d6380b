// Gradients of branches, and of loops with a known number of steps.
#include "dialects/autodiff/rules.h"

namespace mlir::plait::autodiff {
namespace {

SmallVector<Value> wantedCaptures(Operation *op, Backward &b) {
  return llvm::filter_to_vector(capturesOf(op), [&](Value value) { return b.wants(value); });
}

SmallVector<Value> gradientsOf(ValueRange values, Backward &b) {
  return llvm::map_to_vector(values, [&](Value value) { return b.gradientOf(value); });
}

/// Computes `block` again at the insertion point of `inner`, and sweeps back over the copy. A null
/// entry of `seeds` gives no gradient to that yielded value.
LogicalResult sweepCopy(Backward &inner, Block &block, IRMapping &mapping, ArrayRef<Value> seeds) {
  SmallVector<Operation *> copies;
  for (Operation &op : block.without_terminator())
    copies.push_back(inner.clone(op, mapping));
  inner.spreadWants(copies);
  for (auto [yielded, seed] : llvm::zip_equal(block.back().getOperands(), seeds))
    if (seed)
      inner.contribute(mapping.lookupOrDefault(yielded), [&] { return seed; });
  return inner.sweep(copies);
}

void caseGradient(CaseOp op, Backward &b) {
  SmallVector<Value> captures = wantedCaptures(op, b);
  auto seeds = llvm::map_to_vector(op.getResults(), [&](Value result) {
    return b.hasGradient(result) ? b.gradientOf(result) : Value();
  });
  auto back = CaseOp::create(b, ValueRange(captures).getTypes(), op.getIndex(), op.getNumRegions());
  for (auto [branch, region] : llvm::zip_equal(op.getBranches(), back.getBranches())) {
    Backward inner(static_cast<GraphBuilder &>(b));
    inner.createBlock(&region);
    for (Value capture : captures) {
      inner.want(capture);
      if (b.hasGradient(capture))
        inner.setGradient(capture, b.gradientOf(capture));
    }
    IRMapping mapping;
    if (failed(sweepCopy(inner, branch.front(), mapping, seeds)))
      return b.abandon();
    YieldOp::create(inner, gradientsOf(captures, inner));
  }
  for (auto [capture, total] : llvm::zip_equal(captures, back.getResults()))
    b.setGradient(capture, total);
}

/// A carried integer that goes from `first` up by 1, for as long as it is below a constant.
struct Counter {
  unsigned position;
  int64_t first, steps;
};

std::optional<int64_t> matchInteger(Value value) {
  auto known = dyn_cast_or_null<IntegerAttr>(matchSplat(value));
  if (!known || !known.getType().isSignlessInteger() || known.getType().isInteger(1))
    return std::nullopt;
  return std::clamp(known.getInt(), -kMaxElements, kMaxElements);
}

std::optional<Counter> matchCounter(WhileOp op) {
  Block &condition = op.getCondition().front(), &body = op.getBody().front();
  auto test = condition.back().getOperand(0).getDefiningOp<CompareOp>();
  auto counter = test ? dyn_cast<BlockArgument>(test.getLhs()) : nullptr;
  if (!counter || counter.getOwner() != &condition || test.getKind() != Comparison::Lt)
    return std::nullopt;
  unsigned position = counter.getArgNumber();
  auto next = body.back().getOperand(position).getDefiningOp<BinaryOp>();
  std::optional<int64_t> first = matchInteger(op.getOperand(position)),
                         limit = matchInteger(test.getRhs());
  if (!first || !limit || !next || next.getKind() != BinaryKind::Add ||
      next.getLhs() != body.getArgument(position) || matchInteger(next.getRhs()) != 1)
    return std::nullopt;
  return Counter{position, *first, std::max<int64_t>(*limit - *first, 0)};
}

/// The positions of the carried values that come to depend on a wanted value.
Dims findWantedCarries(WhileOp op, Backward &b) {
  Block &body = op.getBody().front();
  auto ops = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  Backward probe(static_cast<GraphBuilder &>(b));
  for (Value capture : wantedCaptures(op, b))
    probe.want(capture);
  for (Dims carries;;) {
    probe.spreadWants(ops);
    Dims found;
    for (auto [i, init, next] : llvm::enumerate(op.getInits(), body.back().getOperands()))
      if (b.wants(init) || probe.wants(next))
        found.push_back(static_cast<int64_t>(i));
    if (found == std::exchange(carries, found))
      return carries;
    for (int64_t i : carries)
      probe.want(body.getArgument(i));
  }
}

/// Where row `row` of a stack of tensors like `like` starts.
SmallVector<Value> rowStarts(GraphBuilder &b, Value row, Value like) {
  SmallVector<Value> starts(rankOf(like) + 1, b.integerLike(row, 0));
  starts[0] = row;
  return starts;
}

Dims stackedShape(int64_t rows, Value like) {
  Dims shape{rows};
  llvm::append_range(shape, shapeOf(like));
  return shape;
}

/// Replaces the uses of `op` by a loop that also stacks the `saved` carried values as each step
/// finds them. Returns the stacks.
ValueRange saveCarries(WhileOp op, const Counter &counter, ArrayRef<int64_t> saved) {
  GraphBuilder b(op);
  SmallVector<Value> inits(op.getInits());
  for (Value init : pick(op.getInits(), saved))
    inits.push_back(b.constant(elementOf(init), 0, stackedShape(counter.steps, init)));
  auto loop = WhileOp::create(b, ValueRange(inits).getTypes(), inits);
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), loop->getRegions())) {
    IRMapping mapping;
    from.cloneInto(&to, mapping);
    for (Value stack : ArrayRef(inits).take_back(saved.size()))
      to.addArgument(stack.getType(), b.getLoc());
  }
  Block &body = loop.getBody().front();
  b.setInsertionPointToStart(&body);
  Value row = b.sub(b.convert(body.getArgument(counter.position), b.getI64Type()),
                    b.integer(b.getI64Type(), counter.first));
  for (auto [i, stack] : llvm::zip_equal(saved, body.getArguments().take_back(saved.size()))) {
    Value carry = body.getArgument(i);
    Value next = DynamicUpdateOp::create(b, stack, b.reshape(carry, stackedShape(1, carry)),
                                         rowStarts(b, row, carry));
    body.back().insertOperands(body.back().getNumOperands(), next);
  }
  op->replaceAllUsesWith(loop.getResults().drop_back(saved.size()));
  // The copy makes the checks now. They would keep the old loop alive.
  op.walk([](RoutineOp routine) {
    if (routine.getNumResults() == 0)
      routine.erase();
  });
  return loop.getResults().take_back(saved.size());
}

/// Gives the stand-ins for the carried values of step `row` their values. Only those that the
/// gradient still uses, and that change from step to step, are saved by the forward loop.
void restoreCarries(WhileOp op, const Counter &counter, ArrayRef<Operation *> standIns, Value row) {
  Block &body = op.getBody().front();
  Dims saved;
  for (auto [i, standIn] : llvm::enumerate(standIns))
    if (i != counter.position && !standIn->use_empty() &&
        body.back().getOperand(i) != body.getArgument(i))
      saved.push_back(static_cast<int64_t>(i));
  ValueRange stacks = saved.empty() ? ValueRange() : saveCarries(op, counter, saved);
  GraphBuilder b(standIns.front());
  for (auto [i, stack] : llvm::zip_equal(saved, stacks)) {
    Value like = op.getOperand(i);
    Value slice = DynamicSliceOp::create(b, stack, rowStarts(b, row, like), stackedShape(1, like));
    standIns[i]->setOperand(0, b.reshape(slice, shapeOf(like)));
  }
  Value count = b.add(row, b.integerLike(row, counter.first));
  standIns[counter.position]->setOperand(
      0, b.convert(count, elementOf(op.getOperand(counter.position))));
}

/// A loop of `steps` steps, whose first carried value counts them. Its body is left empty.
WhileOp buildCountedLoop(GraphBuilder b, int64_t steps, SmallVector<Value> inits) {
  inits.insert(inits.begin(), b.integer(b.getI64Type(), 0));
  auto loop = WhileOp::create(b, ValueRange(inits).getTypes(), inits);
  SmallVector<Location> locations(inits.size(), b.getLoc());
  b.createBlock(&loop.getBody(), {}, loop.getResultTypes(), locations);
  Value counter =
      b.createBlock(&loop.getCondition(), {}, loop.getResultTypes(), locations)->getArgument(0);
  YieldOp::create(b, b.compare(Comparison::Lt, counter, b.integerLike(counter, steps)));
  return loop;
}

// The backward loop computes each step again from its saved carried values, last step first. It
// carries the gradients of those values, and the sums for what the body uses from outside.
void whileGradient(WhileOp op, Backward &b) {
  std::optional<Counter> counter = matchCounter(op);
  if (!counter)
    return b.refuse(op, "its number of steps is not known at compile time. Use a scan");
  Dims carries = findWantedCarries(op, b);
  SmallVector<Value> captures = wantedCaptures(op, b), inits;
  for (Value result : pick(op.getResults(), carries))
    inits.push_back(b.gradientOf(result));
  if (counter->steps > 0) {
    inits.append(gradientsOf(captures, b));
    WhileOp back = buildCountedLoop(b, counter->steps, inits);
    Block &body = back.getBody().front();
    Backward inner(static_cast<GraphBuilder &>(b));
    inner.setInsertionPointToEnd(&body);
    Value step = body.getArgument(0),
          row = inner.sub(inner.integerLike(step, counter->steps - 1), step);
    IRMapping mapping;
    SmallVector<Operation *> standIns;
    for (auto [init, argument] : llvm::zip_equal(op.getInits(), op.getBody().getArguments())) {
      standIns.push_back(VariableOp::create(inner, init));
      mapping.map(argument, standIns.back()->getResult(0));
    }
    SmallVector<Value> seeds(standIns.size()), variables;
    for (auto [i, seed] : llvm::zip(carries, body.getArguments().drop_front())) {
      seeds[i] = seed;
      inner.want(variables.emplace_back(standIns[i]->getResult(0)));
    }
    for (auto [capture, total] :
         llvm::zip_equal(captures, body.getArguments().take_back(captures.size()))) {
      inner.want(variables.emplace_back(capture));
      inner.setGradient(capture, total);
    }
    if (failed(sweepCopy(inner, op.getBody().front(), mapping, seeds)))
      return b.abandon();
    SmallVector<Value> next = gradientsOf(variables, inner);
    next.insert(next.begin(), inner.add(step, inner.integerLike(step, 1)));
    YieldOp::create(inner, next);
    SmallVector<Operation *> kept(standIns);
    kept.push_back(row.getDefiningOp());
    eraseDeadOps(body, kept);
    restoreCarries(op, *counter, standIns, row);
    inits = back.getResults().drop_front();
    for (auto [capture, total] :
         llvm::zip_equal(captures, ArrayRef(inits).take_back(captures.size())))
      b.setGradient(capture, total);
  }
  for (auto [i, gradient] : llvm::zip(carries, inits))
    b.contribute(op.getOperand(i), [&] { return gradient; });
}

} // namespace

void attachControlRules(MLIRContext &context) { attachRules<caseGradient, whileGradient>(context); }

} // namespace mlir::plait::autodiff
