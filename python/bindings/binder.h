// Defining the NumPy-level functions. Each names its caller's line, follows the rule for ranges,
// and must be given a docstring.
#ifndef PLAIT_PYTHON_BINDINGS_BINDER_H
#define PLAIT_PYTHON_BINDINGS_BINDER_H

#include "compiler/lazy/ranges.h"
#include "python/bindings/bindings.h"

#include <nanobind/stl/variant.h>

namespace plait::python {

using X = const Operand &;
using Axis = std::optional<int64_t>;
using Type = std::optional<DType>;

/// The array API's name for where a tensor lives. Meshes split tensors within this one device.
constexpr const char *kDevice = "cpu";
using Device = const std::optional<std::string> &;
void checkDevice(Device device);

template <typename Function>
struct Entry {
  const char *name;
  Function *function;
  const char *doc;
};
template <typename Function>
using Table = std::initializer_list<Entry<Function>>;

template <typename T>
void addArgument(lazy::RangeRule &rule, const T &argument) {
  if constexpr (std::is_base_of_v<Tensor, T>) {
    rule.addOperand(argument);
  } else if constexpr (std::is_same_v<T, DType>) {
    rule.disable();
  } else if constexpr (std::is_same_v<T, std::vector<Operand>>) {
    for (const Tensor &x : argument)
      rule.addOperand(x);
  } else if constexpr (std::is_same_v<T, std::optional<Operand>> || std::is_same_v<T, Type>) {
    if (argument)
      addArgument(rule, *argument);
  }
}

/// `function`, with the rule for ranges applied to its result if that is a tensor.
template <typename Function>
auto followingRanges(Function function) {
  return [&]<typename Result, typename... Arguments>(std::function<Result(Arguments...)> *) {
    if constexpr (std::is_same_v<Result, Tensor>)
      return [function](Arguments... arguments) {
        lazy::RangeRule rule;
        (addArgument(rule, arguments), ...);
        return rule.apply(function(arguments...));
      };
    else
      return function;
  }(static_cast<decltype(std::function(function)) *>(nullptr));
}

struct Binder {
  nb::module_ &module;
  nb::class_<Tensor> &tensor;

  template <typename Function, typename... Extra>
  void function(const char *name, const char *doc, Function body, const Extra &...extra) {
    module.def(name, followingRanges(body), extra..., AtCaller(), doc);
  }

  /// A function whose first parameter is `x`, and a method of the same name.
  template <typename Function, typename... Extra>
  void method(const char *name, const char *doc, Function body, const Extra &...extra) {
    function(name, doc, body, "x"_a, extra...);
    tensor.def(name, followingRanges(body), extra..., AtCaller(), doc);
  }

  /// Makes `name` a second name of a function.
  void alias(const char *name, const char *known) { module.attr(name) = module.attr(known); }
};

using AmountPair = std::pair<int64_t, int64_t>;
using PaddingArgument = std::variant<int64_t, std::vector<std::variant<int64_t, AmountPair>>>;
Padding toPadding(const PaddingArgument &argument);

inline Tensor flatUnless(Axis axis, const Tensor &x) { return axis ? x : reshape(x, {x.size()}); }

void bindCreation(Binder b);
void bindElementwise(Binder b);
void bindLayers(Binder b);
void bindReductions(Binder b);
void bindShapes(Binder b);

} // namespace plait::python

#endif
