// Giving nodes their values.
#ifndef PLAIT_COMPILER_LAZY_EVALUATION_H
#define PLAIT_COMPILER_LAZY_EVALUATION_H

#include "compiler/lazy/program.h"

#include <absl/container/flat_hash_map.h>

namespace plait::lazy {

/// Evaluates `roots`, with one program for each mesh among them.
void evaluateNodes(std::span<const NodePtr> roots);

/// For some nodes, aligned memory of their size. It may be that of an input that is not needed
/// again.
using Destinations = absl::flat_hash_map<const Node *, std::shared_ptr<void>>;

/// As evaluateNodes, but has programs write to `destinations` where they can. The caller learns
/// from a value's address whether they did.
void evaluateInto(std::span<const NodePtr> roots, const Destinations &destinations);

/// Evaluates `node`. The value may still be in a queue.
DeviceArray valueOf(const NodePtr &node);

/// Evaluates those of `nodes` that a program cannot yet take as arguments.
void evaluateInputs(std::span<const NodePtr> nodes);

/// Whether a program would have to compute `node`. Call under graphMutex().
inline bool isPending(const Node &node) { return !node.value && node.op != Op::Scalar; }

/// The program of `graph` for these arguments, as they are sharded now. Call under graphMutex().
ProgramSource describeProgram(std::shared_ptr<const Graph> graph, std::span<const NodePtr> inputs);

/// A program that nothing has claimed, with the numbers that it uses as constants.
struct PendingProgram {
  ProgramSource source;
  std::vector<NodePtr> inputs;
};

/// Whether `node` is computed by such a program, and is not an input. Call under graphMutex().
inline bool isDescribed(const Node &node) {
  return node.op != Op::Parameter && (!node.value || node.op == Op::Scalar);
}

/// That of `roots` alone. Its inputs are `arguments`, and then the other nodes that have values.
PendingProgram describePending(std::span<const NodePtr> roots,
                               std::span<const NodePtr> arguments = {});

/// What computed `result`, or without one, what this thread last ran: if its program is still
/// cached.
std::optional<ProgramSource> sourceOfRun(const Node *result);

} // namespace plait::lazy

#endif
