// A function that is compiled once for many sizes of its arguments.
#ifndef PLAIT_COMPILER_LAZY_DYNAMIC_REPLAY_H
#define PLAIT_COMPILER_LAZY_DYNAMIC_REPLAY_H

#include "compiler/lazy/program.h"
#include "compiler/size_classes.h"
#include "plait/transforms.h"

#include <deque>
#include <set>

namespace plait::lazy {

/// A function of tensors whose shapes follow from the sizes of some dimensions.
struct SizedFunction {
  /// The shape of each argument.
  std::function<std::vector<Shape>(const Shape &sizes)> shapesAt;
  std::function<Tensors(const Tensors &arguments, const Shape &sizes)> call;
};

/// Writes the module of `function`, for arguments like these of any size, as exportGraph does.
void exportDynamic(const std::string &path, const SizedFunction &function, const Tensors &arguments,
                   std::vector<std::string> names, const std::vector<DynamicDimension> &dimensions);

/// The programs of one function, for arguments that differ only in their dynamic sizes. Any thread
/// may use it.
class DynamicReplay {
public:
  /// Runs a program that serves these sizes, and waits for it. Gives nothing if the caller should
  /// compile for these very sizes instead: because they keep recurring, or because the function
  /// depends on them in a way that cannot be followed. For stated ranges, the latter is an error.
  std::optional<Tensors> run(const SizedFunction &function, const Tensors &arguments,
                             std::vector<SizedDimension> dimensions);

private:
  struct Variant;

  std::shared_ptr<const Variant> compile(const SizedFunction &function, const Tensors &arguments,
                                         std::vector<SizedDimension> dimensions);
  /// Notes a call, and tells whether its sizes are worth a program of their own.
  bool recurs(const Shape &sizes);

  std::mutex mutex;
  std::vector<std::shared_ptr<const Variant>> variants;
  std::deque<Shape> recent;
  std::set<Shape> specialized;
  int refusals = 0;
  /// The reason for the last of them.
  std::string refusal;
};

/// Which dimensions of which arguments are dynamic, as the user of compile() names them.
class NamedDimensions {
public:
  /// Checks the arguments against the declaration.
  NamedDimensions(const DynamicShapes &declared, const Tensors &arguments);

  std::vector<Shape> shapesAt(const Shape &sizes) const;
  /// Appends all that tracing can learn of the arguments, but for the dynamic sizes.
  void appendSignature(std::string &signature) const;

  std::vector<SizedDimension> dimensions;

private:
  const Tensors &arguments;
  /// Dimension i stands as ~i.
  std::vector<Shape> shapes;
};

} // namespace plait::lazy

#endif
