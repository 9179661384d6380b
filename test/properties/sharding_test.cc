// A partitioned graph computes what the whole one does, whatever the mesh and the annotations.
// The interpreter poisons the arguments' padding, and checks that replicas agree.
#include "dialects/sharding/axes.h"
#include "test/properties/compiled.h"
#include "test/properties/random_graph.h"

#include "llvm/Support/PrettyStackTrace.h"

namespace mlir::plait::properties {
namespace {

using namespace sharding;

/// Draws meshes of one size, and annotations on them.
class Annotator {
public:
  explicit Annotator(uint64_t seed) : random(~seed) {
    for (int64_t axes = random.between(1, 3); axes > 0; --axes)
      sizes.push_back(random.oneIn(3) ? 2 : random.between(1, 5));
  }

  Value annotate(GraphBuilder &b, Value x) {
    if (meshes.empty()) {
      meshes = {drawMesh(b), drawMesh(b)};
      b.getBlock()->getParent()->getParentOfType<ModuleOp>()->setAttr(
          kDevicesAttr, b.getI64IntegerAttr(meshes[0].getDeviceCount()));
    }
    if (random.oneIn(12))
      return wrapInManual(b, x, meshes[0], {});
    bool joinsGroup = x.getDefiningOp<BinaryOp>() && random.oneIn(4);
    if (random.oneIn(12))
      x = BarrierOp::create(b, x.getType(), x).getResult(0);
    if (random.oneIn(3))
      x = ShardOp::create(b, x, drawSpec(x, true));
    if (joinsGroup)
      ShardingGroupOp::create(b, x, llvm::hash_combine_range(shapeOf(x)) >> 1);
    return x;
  }

  void annotatePorts(Program &program) {
    func::FuncOp main = program.getMain();

    if (meshes.empty())
      return;
    for (auto [i, argument] : llvm::enumerate(main.getArguments()))
      if (!random.oneIn(4))
        main.setArgAttr(i, kShardingAttr, drawSpec(argument, false));
    for (auto [i, result] : llvm::enumerate(main.front().getTerminator()->getOperands()))
      if (random.oneIn(3))
        main.setResultAttr(i, kShardingAttr, drawSpec(result, true));
  }

private:
  MeshAttr drawMesh(Builder &b) {
    SmallVector<StringAttr> names;
    for (size_t i : llvm::seq(sizes.size()))
      names.push_back(b.getStringAttr(StringRef("xyz").substr(i, 1)));
    Dims order = random.oneIn(2) ? random.permutation(llvm::product_of(sizes)) : Dims();
    return MeshAttr::get(b.getContext(), names, pick(sizes, random.permutation(std::ssize(sizes))),
                         order);
  }

  /// The axes of `mesh` but the `taken` ones, shuffled, and now and then cut into sub-axes.
  Axes drawAxes(MeshAttr mesh, ArrayRef<Axis> taken) {
    Axes axes;
    for (int64_t index : llvm::seq(std::ssize(sizes))) {
      Axis axis = mesh.getAxis(index);
      if (llvm::is_contained(taken, axis))
        continue;
      if (axis.size == 4 && random.oneIn(3))
        axes.append({{index, 1, 2}, {index, 2, 2}});
      else
        axes.push_back(axis);
    }
    return Axes(pick(axes, random.permutation(std::ssize(axes))));
  }

  SpecAttr drawSpec(MeshAttr mesh, SmallVector<DimSharding> dims, ArrayRef<Axis> taken,
                    bool mayBeUnreduced) {
    Axes replicated, unreduced;
    for (Axis axis : drawAxes(mesh, taken)) {
      if (mayBeUnreduced && random.oneIn(12))
        unreduced.push_back(axis);
      else if (random.oneIn(12))
        replicated.push_back(axis);
      else if (!dims.empty() && !random.oneIn(4))
        dims[random.between(0, std::ssize(dims) - 1)].axes.push_back(axis);
    }
    for (DimSharding &dim : dims) {
      dim.open = random.oneIn(3);
      dim.priority = random.oneIn(6) ? random.between(1, 2) : 0;
    }
    return SpecAttr::get(mesh.getContext(), mesh, dims, replicated, unreduced);
  }

  /// Only integers are left unreduced, since terms of floats need not keep the sign of a zero.
  SpecAttr drawSpec(Value x, bool mayBeUnreduced) {
    return drawSpec(meshes[random.oneIn(10) ? 1 : 0], SmallVector<DimSharding>(rankOf(x)), {},
                    mayBeUnreduced && elementOf(x).isInteger());
  }

  /// A region that reverses each manual part and picks from all the parts. It may hold another.
  Value wrapInManual(GraphBuilder &b, Value x, MeshAttr mesh, Axes taken) {
    Axis axis = mesh.getAxis(random.between(0, std::ssize(sizes) - 1));
    if (rankOf(x) == 0 || llvm::is_contained(taken, axis))
      return x;
    taken.push_back(axis);
    int64_t dim = random.between(0, rankOf(x) - 1);
    SmallVector<DimSharding> dims(rankOf(x));
    Dims shape(shapeOf(x));
    if (shape[dim] % axis.size == 0) {
      dims[dim].axes.push_back(axis);
      shape[dim] /= axis.size;
    }
    auto op =
        ManualOp::create(b, x.getType(), x, b.getArrayAttr(drawSpec(mesh, dims, taken, false)),
                         b.getArrayAttr(drawSpec(mesh, dims, taken, false)),
                         b.getArrayAttr(mesh.getNames()[axis.index]));
    OpBuilder::InsertionGuard guard(b);
    Value y = b.createBlock(&op.getBody(), {}, typeOf(x).clone(shape), b.getLoc())->getArgument(0);
    y = ShardOp::create(b, b.reverse(y, dim),
                        drawSpec(mesh, SmallVector<DimSharding>(rankOf(x)), taken, false));
    y = AllGatherOp::create(b, y, GroupsAttr::get(b.getContext(), mesh, axis), dim).getResult(0);
    y = b.sliceDim(y, dim, 0, shape[dim] * axis.size, axis.size);
    YieldOp::create(b, random.oneIn(2) ? wrapInManual(b, y, mesh, taken) : y);
    return op.getResult(0);
  }

  Random random;
  Dims sizes;
  SmallVector<MeshAttr> meshes;
};

Program makeShardedGraph(uint64_t seed, bool large = false) {
  Annotator annotator(seed);
  Program program =
      makeRandomGraph(seed, {.large = large, .annotate = [&](GraphBuilder &b, Value x) {
                               return annotator.annotate(b, x);
                             }});
  annotator.annotatePorts(program);
  return program;
}

TEST(Sharded, CompiledEqualsUnsharded) {
  for (uint64_t seed : seeds(30))
    ASSERT_TRUE(
        compiledEqualsInterpreted(makeShardedGraph(seed), "seed " + Twine(seed), {.threads = 2}));
}

TEST(Sharded, EqualsUnsharded) {
  for (uint64_t seed : seeds(400)) {
    Program program = makeShardedGraph(seed);
    std::string description = "seed " + std::to_string(seed) + ":\n" + program.toString();
    SCOPED_TRACE(description);
    llvm::PrettyStackTraceString onCrash(description.c_str());
    reference::Literals expected = program.interpret();
    ASSERT_TRUE(succeeded(program.transform(
        seed % 4 ? "plait-propagate-shardings,plait-partition,plait-combine-collectives"
                 : "plait-simplify,plait-propagate-shardings{even-boundary record-origins},"
                   "plait-partition{record-reasons},plait-simplify,plait-combine-collectives")));
    FailureOr<reference::Literals> actual =
        reference::runPartitioned(program.getMain(), program.getArguments());
    ASSERT_TRUE(succeeded(actual)) << program.toString();
    ASSERT_TRUE(program.compare(*actual, expected)) << program.toString();
  }
}

TEST(Sharded, CheapestPlanEqualsUnsharded) {
  // On links this slow, even these small programs are worth a search.
  ::plait::PipelineOptions options{.threads = 2, .overlaps = true};
  for (uint64_t seed : seeds(12)) {
    Program program = makeShardedGraph(seed, /*large=*/true);
    Builder b(program.getModule());
    Attribute slow = b.getDenseF64ArrayAttr({1e6, 1e-3});
    Attribute links = b.getDictionaryAttr({{"x", slow}, {"y", slow}, {"z", slow}});
    program.getModule()->setAttr(kMachineAttr, b.getDictionaryAttr({{"links", links}}));
    ASSERT_TRUE(compiledEqualsInterpreted(program, "seed " + Twine(seed), options));
  }
}

} // namespace
} // namespace mlir::plait::properties
