// The light nodes that tensors record. They hold nothing of MLIR.
#ifndef PLAIT_COMPILER_LAZY_NODE_H
#define PLAIT_COMPILER_LAZY_NODE_H

#include "compiler/lazy/errors.h"
#include "compiler/lazy/primitive.h"

#include <absl/container/inlined_vector.h>

#include <mutex>

namespace plait::lazy {

struct Graph;
struct Program;
struct Scope;

/// The kinds of node that tracing and evaluation tell apart. The order matters: leaves end with
/// Constant, and those with one result end with Result.
enum class Op : uint8_t {
  Data,      ///< Has had its value from the start.
  Scalar,    ///< `bits`, given to the program as an argument.
  Parameter, ///< Of a traced function. It never has a value.
  Constant,  ///< `bits`, compiled into the program.
  Primitive, ///< What `primitive` computes from its operands.
  Shard,
  /// Its operand, whose elements must be between its two attributes.
  Check,
  // The ops of the autodiff dialect.
  Variable,
  Stop,
  Known,
  /// Result number `bits` of its operand, which is one of the ops below.
  Result,
  TuplePrimitive, ///< A Primitive with several results.
  // The operands of these end with what each region captures.
  While, ///< `bits` is the number of steps, or kUnknownSteps.
  Case,
  Call,
  Gradient, ///< The results of its region, then the first one's gradient for each parameter.
};

constexpr int64_t kUnknownSteps = INT64_MAX;

/// All that a node says about its computation, apart from its operands.
struct Operation {
  Op op = Op::Data;
  const Primitive *primitive = nullptr;
  ArrayType type;
  /// The kind of a pointwise op or the combiner of a reduction, as the dialect spells it.
  const char *function = "";
  std::vector<Shape> attributes;
  uint64_t bits = 0;
  std::shared_ptr<const Sharding> sharding;
  std::vector<std::shared_ptr<const Graph>> regions;
  SourceLine line;

  const char *name() const;
  Cost cost() const;
};

using NodePtr = std::shared_ptr<Node>;
using Operands = absl::InlinedVector<NodePtr, 3>;

/// A node's use count tells whether anything outside a graph still needs its value.
struct Node : Operation {
  explicit Node(Operation &&operation) : Operation(std::move(operation)) {}
  /// Frees a chain of any length without recursion.
  ~Node();

  /// The mesh of the marked tensors that this depends on.
  std::optional<Mesh> mesh;
  /// The innermost traced function whose parameters this depends on.
  std::shared_ptr<Scope> scope;
  /// How many traces had begun in the process when this was recorded.
  uint64_t era = 0;
  /// The least era of this and all that it was computed from.
  uint64_t oldestEra = 0;
  /// Whether the user made this from a shape alone, as one makes an example of an input.
  bool isPlaceholder = false;
  /// Whether this is a Call that runs as a program of its own.
  bool isReplay = false;
  /// The Result nodes that refer to this one.
  std::vector<std::weak_ptr<Node>> results;

  // Guarded by graphMutex(), as is `sharding`, which evaluation sets to that of `value`.
  /// Released by evaluation, unless a gradient may still have to flow through them.
  Operands operands;
  std::optional<DeviceArray> value;
  std::weak_ptr<const Program> producer;
  /// What `producer` ran for. Its own graph has the lines of the first that it was compiled for.
  std::shared_ptr<const Graph> producerGraph;
  /// Of `value`, once they have been asked for.
  std::shared_ptr<const Bounds> bounds;
  /// Why `value` holds nothing: it was donated to a run that lost touch with another rank.
  absl::Status loss;
  /// Whether a queued run has failed to compute this, so that the next try must report its error.
  bool hasFailed = false;
  /// Whether a thread is evaluating this.
  bool isClaimed = false;
  /// Whether only nodes that were evaluated with this refer to it. Its operands may be donated.
  bool isInterior = false;
};

/// No node may be destroyed under it: freeing foreign memory can take a foreign lock.
std::mutex &graphMutex();

/// The mesh of an op on tensors of these two. Throws if they differ.
void joinMesh(std::optional<Mesh> &mesh, const std::optional<Mesh> &other);

/// Throws if no tensor may have this type.
void checkType(const ArrayType &type);

/// Makes a node at the current line. The operands must satisfy the op's shape rule.
NodePtr record(Operation &&operation, Operands operands = {});

/// Records an op that has several results.
Tensors recordMany(Operation &&operation, Operands operands, std::span<const ArrayType> types);

/// A tensor that has its value.
Tensor recordData(DeviceArray value, std::optional<Sharding> sharding = {});

/// Returns `created`, which is a placeholder if the user asked for it.
Tensor asPlaceholder(Tensor created, CallSite site);

Operands nodesOf(std::span<const Tensor> tensors);

} // namespace plait::lazy

#endif
