// Functions of functions: gradients, tracing once, and control flow inside the graph.
#ifndef PLAIT_TRANSFORMS_H
#define PLAIT_TRANSFORMS_H

#include "plait/tensor.h"

#include <functional>
#include <map>

namespace plait {

using Function = std::function<Tensors(const Tensors &)>;
using ScalarFunction = std::function<Tensor(const Tensors &)>;

struct ValueAndGrad {
  Tensors values;    ///< What the function returned.
  Tensors gradients; ///< Of values[0], one for each argument.
};

/// Calls `function`, whose first result is a float scalar, and differentiates that in reverse mode.
/// The function may read values, and may itself take gradients.
ValueAndGrad valueAndGrad(const Function &function, const Tensors &arguments, CallSite = {});
Tensors grad(const ScalarFunction &function, const Tensors &arguments, CallSite = {});

/// The same values, through which no gradient flows.
Tensor stopGradient(const Operand &x);

/// A function that calls `function` once for each list of argument types, and from then on replays
/// what it recorded. What `function` captures is fixed by that call; its random numbers are not.
/// Storing a tensor that it computes anywhere but in its results is an error, here and below.
Function compile(Function function, CallSite = {});

struct DynamicShapes {
  /// For each of the first arguments, the names of its dynamic axes. Axes of one name have one
  /// size.
  std::vector<std::map<int64_t, std::string>> axes;
  /// A greater size is an error. Without a bound, there is a program for each class of sizes.
  std::map<std::string, int64_t> bounds;
};

/// The same, but one program serves many sizes. `function` is called at several of them, and may
/// use a dynamic size only in sums, products, their inverses and roots, and never to choose what to
/// do. See docs/serving.md.
Function compile(const Function &function, DynamicShapes dynamic, CallSite = {});

// The functions below are called to record them, not for each step, and cannot read values that
// depend on their arguments. A carried value keeps its type.

struct ScanResult {
  Tensors carry, outputs;
};
using ScanStep = std::function<ScanResult(const Tensors &carry, const Tensors &inputs)>;

struct ScanOptions {
  /// Needed only if there are no inputs.
  std::optional<int64_t> length;
  bool reverse = false;
};

/// Applies `step` to each slice of `inputs` along their first dimension, and stacks its outputs.
ScanResult scan(const ScanStep &step, Tensors carry, const Tensors &inputs,
                const ScanOptions &options = {}, CallSite = {});

/// Repeats `body` while `condition` gives true. Unlike scan, it has no gradient.
Tensors whileLoop(const ScalarFunction &condition, const Function &body, Tensors carry,
                  CallSite = {});

/// Runs one of two branches, which give results of the same types.
Tensors cond(const Operand &condition, const std::function<Tensors()> &onTrue,
             const std::function<Tensors()> &onFalse);

} // namespace plait

#endif
