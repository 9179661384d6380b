// Recording a function on stand-ins for its arguments, to get its graph.
#ifndef PLAIT_COMPILER_LAZY_TRACE_H
#define PLAIT_COMPILER_LAZY_TRACE_H

#include "compiler/lazy/graph.h"
#include "plait/transforms.h"

#include <atomic>

namespace plait::lazy {

/// What nodes remember of the trace that they depend on.
struct Scope {
  enum class Kind : uint8_t {
    Gradient, ///< The only kind whose parameters have values.
    Replay,
    Region,
  };

  /// Of the innermost trace on this thread, or null.
  static const std::shared_ptr<Scope> &current();
  static uint64_t countBegun();

  Kind kind = Kind::Region;
  uint64_t era = 0;
  std::shared_ptr<Scope> outer;
  std::atomic<bool> isOpen = true;
  /// The nodes that were evaluated but kept their operands. Guarded by graphMutex().
  std::vector<std::weak_ptr<Node>> kept;
};

/// The innermost trace that is still open, of those that `node` may depend on, or null.
Scope *openScopeOf(const Node &node);

/// Makes `scope` the inner of itself and the operand's. Throws if the operand has outlived its own.
void joinScope(std::shared_ptr<Scope> &scope, const Node &operand);

/// Whether what is recorded now will be replayed, so that its numbers can never change.
bool isRecordingReplay();

/// Whether what is recorded now runs exactly as recorded: once, and on the values that it has now.
bool runsWhatIsRecorded();

/// For bindings to other languages: `collect` frees the tensors that only garbage refers to.
void setGarbageCollector(void (*collect)());

/// A traced function, and the nodes from outside that it uses.
struct Closure {
  std::shared_ptr<const Graph> graph;
  Operands captures;
  /// What the function computed from its parameters and from earlier tensors.
  std::vector<std::weak_ptr<Node>> computed;

  /// Throws if the function has stored any of that outside itself, which no run would do again.
  /// Call it once the trace has ended and its results have been dropped.
  void refuseSideEffects();
  std::vector<ArrayType> resultTypes() const;
};

/// While this lives, what its thread records belongs to a function.
class Trace {
public:
  explicit Trace(Scope::Kind kind);
  Trace(const Trace &) = delete;
  ~Trace();

  /// Adds a parameter that stands for `argument`.
  Tensor addParameter(const Tensor &argument);
  Tensors addParameters(const Tensors &arguments);
  /// The same for a tensor like `argument`, but of this shape.
  Tensor addParameter(const Tensor &argument, Shape shape);

  /// Adds the parameter that counts a loop's steps, from 0. It varies the loop's random numbers.
  Tensor addCounter();

  Closure finish(const Tensors &results);

  /// Call for each new node.
  static void watch(const NodePtr &node);

  /// The first of `count` consecutive U64 keys that nothing else will draw random numbers with.
  static Tensor takeKeys(int64_t count);
  static void seedKeys(uint64_t first);
  /// If a replay takes any keys, its last parameter is the first of them.
  int64_t keysTaken() const { return keyCount; }

private:
  static Tensor takeKeys(Trace *trace, int64_t count);
  Tensor addParameter(ArrayType type, std::optional<Mesh> mesh);

  std::shared_ptr<Scope> scope;
  Trace *outer;
  SourceLine line;
  std::vector<NodePtr> parameters;
  std::vector<std::weak_ptr<Node>> computed;
  std::optional<Tensor> counter, firstKey;
  int64_t keyCount = 0;
};

/// A function that was traced for arguments of one signature.
class Replay {
public:
  Replay(const Function &function, const Tensors &arguments);
  Tensors operator()(const Tensors &arguments) const;

  /// Appends all that tracing can learn of an argument.
  static void appendSignature(std::string &signature, const Tensor &argument,
                              bool withShape = true);

private:
  Closure closure;
  std::vector<ArrayType> resultTypes;
  int64_t keyCount = 0;
};

} // namespace plait::lazy

#endif
