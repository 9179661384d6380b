// The plait dialect: the tensor graph that every front end produces.
#ifndef PLAIT_DIALECTS_PLAIT_OPS_H
#define PLAIT_DIALECTS_PLAIT_OPS_H

#include "dialects/plait/interface_types.h"
#include "dialects/sharding/factors.h"
#include "dialects/sharding/sharding.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::plait {

/// The newest version of the dialect's text and bytecode, which added dynamic dimensions. A module
/// without kVersionAttr has version 1.
constexpr int64_t kFormatVersion = 2;

// Attributes of the module.
constexpr StringLiteral kVersionAttr = "plait.version";
/// How many devices run the program. Absent, it is 1.
constexpr StringLiteral kDevicesAttr = "plait.devices";
/// The rates that shardings are chosen for, as in `{flops = 1.0e11, processes = 2, links = {x =
/// array<f64: 1.25e9, 3.0e-5>}}`. A link has its bytes a second and its latency. All are optional.
constexpr StringLiteral kMachineAttr = "plait.machine";
/// What the search for shardings chose and why, as an array of sentences.
constexpr StringLiteral kSearchAttr = "plait.search";

/// Between the passes of partitioning: on an op, the shardings that it takes and gives, and on a
/// function, how far those passes have come.
constexpr StringLiteral kPlacementAttr = "plait.placement";

// Attributes of a function's arguments and results.
/// A SpecAttr. On an op, an array with one for each result.
constexpr StringLiteral kShardingAttr = "plait.sharding";
/// The annotations that a sharding came from: an array of NameLocs, each with a description and a
/// place. It stands beside kShardingAttr, and so on an op it has one such array for each result.
constexpr StringLiteral kOriginsAttr = "plait.origins";
/// After partitioning, the type of the whole tensor, of which the function sees a shard.
constexpr StringLiteral kWholeTypeAttr = "plait.whole_type";
/// The caller's array is complex: the last dimension, of size 2, is (real, imaginary).
constexpr StringLiteral kComplexAttr = "plait.complex";
/// The caller gives up this argument, so a result may take its memory.
constexpr StringLiteral kDonatedAttr = "plait.donated";

int64_t getDeviceCount(ModuleOp module);

/// Gives `module` the oldest version that has all that it uses, so that older releases can read it.
void setFormatVersion(ModuleOp module);

/// Checks that `function` is one block, which takes and gives only the dialect's tensors, as the
/// importer leaves it.
LogicalResult checkIsGraph(func::FuncOp function);

/// Reports `version` at `location`, unless this release reads it.
LogicalResult checkFormatVersion(Location location, Attribute version);

template <typename Op>
struct Pointwise : OpTrait::TraitBase<Op, Pointwise> {};
template <typename Op>
struct View : OpTrait::TraitBase<Op, View> {};
template <typename Op>
struct ReadsOnce : OpTrait::TraitBase<Op, ReadsOnce> {};
template <typename Op>
struct Update : OpTrait::TraitBase<Op, Update> {};

/// For each element, in vector instructions of the same time: a step of a scan, whose lanes depend
/// on each other, and a step of merging, which is scalar code.
constexpr double kScanInstructions = 16, kMergeInstructions = 40;

/// The default of IsFusible::countInstructions.
double countPlainInstructions(Operation *op);

/// For the `groups` of a collective.
int64_t groupSizeOf(Attribute groups);
std::vector<std::vector<int64_t>> listGroupsOf(Attribute groups);
LogicalResult verifyCollective(Operation *op);

} // namespace mlir::plait

#include "dialects/plait/dialect.h.inc"
#include "dialects/plait/enums.h.inc"
#include "dialects/plait/interfaces.h.inc"
#define GET_OP_CLASSES
#include "dialects/plait/ops.h.inc"

namespace mlir::plait {

/// Whether `kind` is associative and commutative, and so has an identity.
bool isCombiner(BinaryKind kind);

/// Whether `combiner` gives x of x and x.
inline bool isIdempotent(BinaryKind combiner) {
  return combiner >= BinaryKind::Min && combiner <= BinaryKind::Or;
}

/// The two kinds list their combiners in one order.
inline BinaryKind combinerOf(sharding::SpecAttr spec) {
  static_assert(static_cast<int>(sharding::Combiner::Xor) == static_cast<int>(BinaryKind::Xor));
  return static_cast<BinaryKind>(spec.getCombiner());
}

/// The number of trips of `for (i = first; i < limit; i += step)` with constants.
std::optional<int64_t> countTrips(WhileOp loop);

/// The element that leaves any other unchanged under `combiner`.
TypedAttr getIdentity(BinaryKind combiner, Type elementType);

/// The combiner that a body of two scalars applies to them, if it does nothing else.
std::optional<BinaryKind> matchCombiner(Region &body);

/// Gives a product whose operands have types of their own the conversions that those stand for.
void convertFactors(IsProduct op);

/// The one element of `value`, if it is a constant with all elements equal, or a view of one.
TypedAttr matchSplat(Value value);

/// Checks that a region takes `arguments` and yields `results`. `role` names it in errors.
LogicalResult verifyRegion(Operation *op, Region &region, StringRef role, TypeRange arguments,
                           TypeRange results);

/// Checks a body that takes a scalar for each of `tensors`, twice over, and has only ops with a
/// formula. It yields `results`, or if that is empty, a scalar for each tensor.
LogicalResult verifyScalarBody(Operation *op, ValueRange tensors, TypeRange results = {});

} // namespace mlir::plait

#endif
