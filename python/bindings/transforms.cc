// Nested lists, tuples and dicts of tensors, and the transforms on their flat lists of leaves.
#include "compiler/lazy/batching.h"
#include "compiler/lazy/dynamic_replay.h"
#include "compiler/lazy/ranges.h"
#include "compiler/lazy/trace.h"
#include "compiler/lazy/trace_cache.h"
#include "python/bindings/bindings.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

namespace plait::python {
namespace {

/// A nest without its tensors.
class Tree {
public:
  /// Appends the tensors, arrays and numbers of `object` to `leaves`.
  void flatten(nb::handle object, Tensors &leaves);
  /// Adds an object that only has to compare equal. It is no part of what is rebuilt.
  void addStatic(nb::handle object) { objects.push_back(nb::borrow(object)); }
  nb::object rebuild(const Tensors &leaves) const;
  bool hasObjectsOf(const Tree &other) const;

  /// A Kind for each object, in pre-order, and then a container's length.
  std::string code;

private:
  enum Kind : char { Leaf, Static, List, Tuple, NamedTuple, Dict };
  struct Reader;

  void addContainer(Kind kind, nb::handle container);

  /// Static objects, the classes of named tuples, and the keys of dicts.
  std::vector<nb::object> objects;
};

bool isStatic(nb::handle object) {
  return object.is_none() || nb::isinstance<nb::bool_>(object) || nb::isinstance<nb::str>(object) ||
         object.is_type() || nb::isinstance<Mesh>(object) || nb::isinstance<Sharding>(object);
}

void Tree::addContainer(Kind kind, nb::handle container) {
  size_t length = nb::len(container);
  code.push_back(kind);
  code.append(reinterpret_cast<const char *>(&length), sizeof length);
}

void Tree::flatten(nb::handle object, Tensors &leaves) {
  if (Py_EnterRecursiveCall(" in a nest of tensors"))
    throw nb::python_error();
  struct Leave {
    ~Leave() { Py_LeaveRecursiveCall(); }
  } leave;
  PyObject *raw = object.ptr();
  if (PyDict_Check(raw)) {
    addContainer(Dict, object);
    for (auto [key, value] : nb::borrow<nb::dict>(object)) {
      addStatic(key);
      flatten(value, leaves);
    }
  } else if (PyList_Check(raw) || PyTuple_Check(raw)) {
    bool isNamed = !PyTuple_CheckExact(raw) && !PyList_Check(raw) && nb::hasattr(object, "_make");
    addContainer(isNamed ? NamedTuple : PyList_Check(raw) ? List : Tuple, object);
    if (isNamed)
      addStatic(object.type());
    for (nb::handle item : object)
      flatten(item, leaves);
  } else if (!nb::isinstance<Tensor>(object) && isStatic(object)) {
    code.push_back(Static);
    addStatic(object);
  } else if (isTensorLike(object)) {
    code.push_back(Leaf);
    leaves.push_back(toTensor(object));
  } else {
    // Its tensors would silently keep their first values.
    throw nb::type_error(absl::StrCat("expected tensors, numbers or strings, in lists, tuples or "
                                      "dicts, but got an object of type ",
                                      nb::inst_name(raw).c_str())
                             .c_str());
  }
}

struct Tree::Reader {
  const char *code;
  const nb::object *object;
  std::span<const Tensor> leaves;

  nb::object read() {
    auto kind = static_cast<Kind>(*code++);
    if (kind == Static)
      return *object++;
    if (kind == Leaf) {
      if (leaves.empty())
        throw nb::value_error("there are too few tensors for this nest");
      return nb::cast(std::exchange(leaves, leaves.subspan(1))[0], nb::rv_policy::copy);
    }
    size_t length = 0;
    std::memcpy(&length, std::exchange(code, code + sizeof length), sizeof length);
    if (kind == Dict) {
      nb::dict entries;
      for (size_t i = 0; i < length; ++i) {
        nb::handle key = *object++;
        entries[key] = read();
      }
      return std::move(entries);
    }
    nb::handle type = kind == NamedTuple ? nb::handle(*object++) : nb::handle();
    nb::list items;
    for (size_t i = 0; i < length; ++i)
      items.append(read());
    return kind == List    ? nb::object(items)
           : kind == Tuple ? nb::tuple(items)
                           : type.attr("_make")(items);
  }
};

nb::object Tree::rebuild(const Tensors &leaves) const {
  return Reader{code.data(), objects.data(), leaves}.read();
}

bool Tree::hasObjectsOf(const Tree &other) const {
  return std::ranges::equal(objects, other.objects, [](nb::handle a, nb::handle b) {
    return a.is(b) || (a.type().is(b.type()) && a.equal(b));
  });
}

/// The traces of one function. The GIL guards them.
class Replays {
public:
  nb::object call(const nb::callable &function, nb::handle arguments, const nb::tuple &statics) {
    Tree tree;
    Tensors leaves;
    tree.flatten(arguments, leaves);
    for (nb::handle object : statics)
      tree.addStatic(object);
    std::string signature = tree.code;
    for (const Tensor &leaf : leaves)
      lazy::Replay::appendSignature(signature, leaf);
    std::shared_ptr<const Entry> entry = entries.find(
        signature, [&](const Entry &known) { return tree.hasObjectsOf(known.arguments); });
    if (!entry)
      entries.add(signature, entry = trace(function, tree, leaves));
    return entry->results.rebuild(entry->replay(leaves));
  }

private:
  struct Entry {
    Tree arguments, results;
    lazy::Replay replay;
  };

  static std::shared_ptr<const Entry> trace(const nb::callable &function, const Tree &tree,
                                            const Tensors &leaves) {
    Tree results;
    lazy::Replay replay(
        [&](const Tensors &standIns) {
          Tensors outputs;
          results.flatten(callBack(function, tree.rebuild(standIns)), outputs);
          return outputs;
        },
        leaves);
    return std::make_shared<Entry>(tree, std::move(results), std::move(replay));
  }

  lazy::TraceCache<Entry> entries;
};

using Range = std::tuple<std::string, int64_t, int64_t, int64_t>;
using ShapesAt = Callable<std::vector<Shape>(Shape)>;

DynamicDimension toDimension(const Range &range) {
  const auto &[name, least, bound, multiple] = range;
  return {name, bound, least, multiple};
}

/// A function that is called at sizes of which its caller knows nothing may well fail at them.
template <typename... Arguments>
nb::object callAtSample(nb::handle function, const Arguments &...arguments) {
  try {
    return callBack(function, arguments...);
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    throw Error(absl::InvalidArgumentError(nb::str(error.value()).c_str()));
  }
}

/// The same for arguments with dynamic dimensions. A call gives a tuple of the result, or None
/// where DynamicReplay declines. The function is also given the sizes that it is traced at.
class DynamicReplays {
public:
  nb::object callNamed(const nb::callable &function, nb::handle arguments, const nb::tuple &statics,
                       const std::vector<std::map<int64_t, std::string>> &axes,
                       const std::map<std::string, int64_t> &bounds) {
    Call call(arguments, statics);
    lazy::NamedDimensions named({axes, bounds}, call.leaves);
    named.appendSignature(call.signature);
    return run(
        call, function, [&](const Shape &sizes) { return named.shapesAt(sizes); },
        named.dimensions);
  }

  /// `statics` must tell apart all shapes that `shapesAt` may give.
  nb::object callSized(const nb::callable &function, nb::handle arguments, const nb::tuple &statics,
                       const std::vector<Range> &ranges, const Shape &sizes,
                       const ShapesAt &shapesAt) {
    Call call(arguments, statics);
    for (const Tensor &leaf : call.leaves)
      lazy::Replay::appendSignature(call.signature, leaf, /*withShape=*/false);
    std::vector<SizedDimension> dimensions;
    for (const Range &range : ranges)
      dimensions.push_back({toDimension(range), sizes.at(dimensions.size())});
    return run(
        call, function,
        [&](const Shape &own) { return callBack<std::vector<Shape>>(shapesAt, own); }, dimensions);
  }

private:
  struct Call {
    Call(nb::handle arguments, const nb::tuple &statics) {
      tree.flatten(arguments, leaves);
      for (nb::handle object : statics)
        tree.addStatic(object);
      signature = tree.code;
    }

    Tree tree;
    Tensors leaves;
    std::string signature;
  };
  struct Entry {
    Tree arguments;
    mutable Tree results;
    mutable lazy::DynamicReplay replay;
  };

  nb::object run(const Call &call, const nb::callable &function,
                 const std::function<std::vector<Shape>(const Shape &)> &shapesAt,
                 const std::vector<SizedDimension> &dimensions) {
    std::shared_ptr<const Entry> entry = entries.find(call.signature, [&](const Entry &known) {
      return call.tree.hasObjectsOf(known.arguments);
    });
    if (!entry)
      entries.add(call.signature, entry = std::make_shared<Entry>(call.tree));
    auto trace = [&](const Tensors &standIns, const Shape &sizes) {
      Tensors outputs;
      Tree results;
      results.flatten(callAtSample(function, call.tree.rebuild(standIns), sizes), outputs);
      if (entry->results.code.empty())
        entry->results = std::move(results);
      else if (results.code != entry->results.code || !results.hasObjectsOf(entry->results))
        lazy::fail(
            "a dimension cannot be dynamic: the function returns another nest at other sizes");
      return outputs;
    };
    std::optional<Tensors> results = entry->replay.run({shapesAt, trace}, call.leaves, dimensions);
    return results ? nb::object(nb::make_tuple(entry->results.rebuild(*results))) : nb::none();
  }

  lazy::TraceCache<Entry> entries;
};

void exportSized(const std::filesystem::path &path,
                 const Callable<Tensors(Tensors, Shape)> &function, const Tensors &arguments,
                 const std::vector<std::string> &names, const std::vector<Range> &ranges,
                 const ShapesAt &shapesAt) {
  std::vector<DynamicDimension> dimensions;
  std::ranges::transform(ranges, std::back_inserter(dimensions), toDimension);
  lazy::exportDynamic(
      path,
      {[&](const Shape &sizes) { return callBack<std::vector<Shape>>(shapesAt, sizes); },
       [&](const Tensors &standIns, const Shape &sizes) {
         return callBack<Tensors>(function, standIns, sizes);
       }},
      arguments, names, dimensions);
}

using OnTensors = Callable<Tensors(Tensors)>;

Function toFunction(const OnTensors &function) {
  return [&](const Tensors &arguments) { return callBack<Tensors>(function, arguments); };
}

/// A row of a range is one too.
Tensors likeRowsOf(const Tensors &wholes, Tensors rows) {
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = lazy::followRange(wholes[i], rows[i]);
  return rows;
}

/// Each result, and whether it has a row for each example.
std::vector<std::pair<Tensor, bool>> mapOverBatch(const OnTensors &function,
                                                  const Tensors &arguments, int64_t size) {
  auto onExample = [&](const Tensors &examples) {
    Tensors outputs = callBack<Tensors>(function, likeRowsOf(arguments, examples));
    // A plain number gets the type that it would have in a new tensor.
    for (Tensor &output : outputs)
      output = full(output.shape(), output);
    return outputs;
  };
  std::vector<std::pair<Tensor, bool>> results;
  for (const auto &[tensor, isBatched] : lazy::mapOverBatch(onExample, arguments, size))
    results.emplace_back(tensor, isBatched);
  return results;
}

} // namespace

void bindTransforms(nb::module_ &m) {
  using TwoLists = std::pair<Tensors, Tensors>;
  nb::class_<Tree>(m, "_Tree")
      .def("rebuild", &Tree::rebuild,
           nb::sig("def rebuild(self, leaves: collections.abc.Sequence[Tensor], /) -> typing.Any"));
  m.def(
      "_flatten_tree",
      [](nb::handle nest) {
        std::pair<Tensors, Tree> flat;
        flat.second.flatten(nest, flat.first);
        return flat;
      },
      "nest"_a.none(), AtCaller());
  nb::class_<Replays>(m, "_Replays")
      .def(nb::init<>())
      .def("call", &Replays::call, AtCaller(),
           nb::sig("def call(self, function: collections.abc.Callable[[typing.Any], object], "
                   "arguments: object, statics: tuple[object, ...], /) -> typing.Any"));
  nb::class_<DynamicReplays>(m, "_DynamicReplays")
      .def(nb::init<>())
      .def("call_named", &DynamicReplays::callNamed, AtCaller(),
           nb::sig("def call_named(self, function: collections.abc.Callable[[typing.Any, "
                   "list[int]], object], "
                   "arguments: object, statics: tuple[object, ...], axes: list[dict[int, str]], "
                   "bounds: dict[str, int], /) -> tuple[typing.Any] | None"))
      .def("call_sized", &DynamicReplays::callSized, AtCaller(),
           nb::sig("def call_sized(self, function: collections.abc.Callable[[typing.Any, "
                   "list[int]], object], "
                   "arguments: object, statics: tuple[object, ...], ranges: list[tuple[str, int, "
                   "int, int]], "
                   "sizes: list[int], shapes_at: collections.abc.Callable[[list[int]], "
                   "list[list[int]]], /) "
                   "-> tuple[typing.Any] | None"));
  m.def("_export_sized", &exportSized, "path"_a, "function"_a, "arguments"_a, "names"_a, "ranges"_a,
        "shapes_at"_a, AtCaller());

  m.def(
      "_value_and_grad",
      [](const OnTensors &function, const Tensors &arguments) {
        auto [values, gradients] = valueAndGrad(toFunction(function), arguments);
        return TwoLists(values, gradients);
      },
      AtCaller());
  m.def("_map_over_batch", &mapOverBatch, "function"_a, "arguments"_a, "size"_a, AtCaller());
  m.def(
      "_scan",
      [](const Callable<TwoLists(Tensors, Tensors)> &step, const Tensors &carry,
         const Tensors &inputs, std::optional<int64_t> length, bool reverse) {
        auto [last, outputs] = scan(
            [&](const Tensors &current, const Tensors &rows) {
              auto [next, row] = callBack<TwoLists>(step, current, likeRowsOf(inputs, rows));
              return ScanResult{next, row};
            },
            carry, inputs, {length, reverse});
        return TwoLists(last, outputs);
      },
      "step"_a, "carry"_a, "inputs"_a, "length"_a.none(), "reverse"_a, AtCaller());
  m.def(
      "_while_loop",
      [](const Callable<nb::object(Tensors)> &condition, const OnTensors &body,
         const Tensors &carry) {
        return whileLoop(
            [&](const Tensors &current) { return toTensor(callBack(condition, current)); },
            toFunction(body), carry);
      },
      AtCaller());
  m.def(
      "_cond",
      [](const Operand &condition, const Callable<Tensors()> &onTrue,
         const Callable<Tensors()> &onFalse) {
        return cond(
            condition, [&] { return callBack<Tensors>(onTrue); },
            [&] { return callBack<Tensors>(onFalse); });
      },
      AtCaller());
}

} // namespace plait::python
