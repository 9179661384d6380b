// Meshes, their queues, shardings, and the processes of a job.
#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/ranges.h"
#include "compiler/lazy/thread_settings.h"
#include "plait/environment.h"
#include "python/bindings/bindings.h"

#include <nanobind/operators.h>
#include <nanobind/stl/variant.h>

#include <cmath>

namespace plait::python {
namespace {

using Names = std::vector<std::string>;
using SpecEntry = std::optional<std::variant<std::string, Names>>;

PartitionSpec toSpec(const std::vector<SpecEntry> &entries) {
  PartitionSpec spec;
  for (const SpecEntry &entry : entries) {
    const std::string *name = entry ? std::get_if<std::string>(&*entry) : nullptr;
    spec.emplace_back(name ? Names{*name} : entry ? std::get<Names>(*entry) : Names());
  }
  return spec;
}

nb::typed<nb::tuple, SpecEntry, nb::ellipsis> specOf(const Sharding &sharding) {
  nb::list entries;
  for (const Names &names : sharding.spec())
    entries.append(names.empty()       ? nb::none()
                   : names.size() == 1 ? nb::cast(names[0])
                                       : toTuple(names));
  return nb::tuple(entries);
}

template <typename T>
auto tupleGetter(const std::vector<T> &(Mesh::*getter)() const) {
  return [=](const Mesh &mesh) -> nb::typed<nb::tuple, T, nb::ellipsis> {
    return toTuple((mesh.*getter)());
  };
}

void waitOrThrow(absl::FunctionRef<absl::Status()> wait) {
  lazy::runWaiting([&] {
    if (absl::Status status = wait(); !status.ok())
      lazy::raise(status.code(), std::string(status.message()));
  });
}

Tensor &mark(Tensor &tensor, const Sharding &sharding) {
  Tensor marked = tensor;
  return tensor = lazy::followRange(tensor, markSharding(marked, sharding));
}

/// Makes a function that would fall back on a default raise an error for a bad variable instead.
template <typename T>
auto checkingEnvironment(T (*read)()) {
  return [=] {
    lazy::throwIfError(checkEnvironment());
    return read();
  };
}

/// Python's Event, which stands for all the runs of one call.
struct Events {
  std::vector<Event> events;

  bool isDone() const { return std::ranges::all_of(events, &Event::isDone); }

  bool wait(std::optional<double> timeout) const {
    using Seconds = std::chrono::duration<double>;
    auto start = std::chrono::steady_clock::now();
    auto left = [&] {
      return Seconds(timeout.value_or(INFINITY)) - (std::chrono::steady_clock::now() - start);
    };
    // In slices, between which Python's signal handlers run.
    for (const Event &event : events) {
      while (!event.isDone()) {
        if (!(left().count() > 0))
          return false;
        auto slice = std::min<Seconds>(left(), Seconds(0.05));
        lazy::runWaiting(
            [&] { event.waitFor(std::chrono::ceil<std::chrono::microseconds>(slice)); });
      }
      waitOrThrow([&] { return event.wait(); });
    }
    return true;
  }
};

void bindWaiting(nb::module_ &m) {
  nb::class_<Events>(m, "Event", "The end of work that runs in the background.")
      .def("wait", &Events::wait, "timeout"_a = nb::none(), AtCaller(),
           "Returns whether the work ended within so many seconds, or raises its error.")
      .def_prop_ro("is_done", &Events::isDone,
                   "Whether the work has ended, with or without an error.");
  m.def(
      "_evaluate_async", [](const Tensors &tensors) { return Events{evaluateAsync(tensors)}; },
      "tensors"_a, AtCaller());
  m.def("process_index", checkingEnvironment(processIndex),
        "This process's rank under a launcher, and otherwise 0.");
  m.def("process_count", checkingEnvironment(processCount),
        "The number of ranks under a launcher, and otherwise 1.");
  m.def(
      "barrier", [] { waitOrThrow(barrier); }, AtCaller(),
      "Waits until every process has called it.");
}

void bindPlanning(nb::module_ &m) {
  using Setting = std::shared_ptr<const Planning>;
  struct Handle {
    Setting planning;
  };
  nb::class_<Handle>(m, "_Planning")
      .def(
          "__init__",
          [](Handle *self, const std::optional<Mesh> &mesh, const Names &names,
             const Names &texts) {
            Planning planning{mesh};
            lazy::throwIfError(planning.check());
            for (size_t i = 0; i < names.size(); ++i)
              lazy::throwIfError(planning.set(names[i], texts.at(i)));
            new (self) Handle{std::make_shared<Planning>(std::move(planning))};
          },
          "mesh"_a.none(), "names"_a, "texts"_a, AtCaller());
  m.def(
      "_set_planning",
      [](const Handle &next) {
        return Handle{std::exchange(lazy::threadSettings().planning, next.planning)};
      },
      "planning"_a);
}

} // namespace

void bindMeshes(nb::module_ &m) {
  using lazy::valueOrThrow;
  bindWaiting(m);
  nb::sig equality("def __eq__(self, other: object, /) -> bool");
  m.def("devices", checkingEnvironment(devices),
        "The default devices. A mesh of any size can be made regardless.");

  nb::class_<Mesh>(m, "Mesh", "A grid of virtual devices with named axes.")
      .def(
          "__init__",
          [](Mesh *self, const Shape &shape, const Names &names, const Shape &ids) {
            new (self) Mesh(valueOrThrow(Mesh::create(shape, names, ids)));
          },
          "shape"_a, "axis_names"_a, "device_ids"_a = nb::tuple(), AtCaller())
      .def_prop_ro("shape", tupleGetter(&Mesh::shape), "The number of devices along each axis.")
      .def_prop_ro("axis_names", tupleGetter(&Mesh::axisNames), "The name of each axis.")
      .def_prop_ro("device_ids", tupleGetter(&Mesh::deviceIds), "The devices, in row-major order.")
      .def_prop_ro("size", &Mesh::deviceCount, "The number of devices.")
      .def(
          "submesh",
          [](const Mesh &mesh, const Shape &offset, const Shape &shape) {
            return valueOrThrow(mesh.submesh(offset, shape));
          },
          "offset"_a, "shape"_a, AtCaller(),
          "The block of devices of this shape that starts at the offset.")
      .def(
          "split",
          [](const Mesh &mesh, const Shape &shape) { return valueOrThrow(mesh.split(shape)); },
          "shape"_a, AtCaller(), "Cuts the mesh into submeshes of this shape.")
      .def(
          "reshape",
          [](const Mesh &mesh, const Shape &shape, const Names &names) {
            return valueOrThrow(mesh.reshape(shape, names));
          },
          "shape"_a, "axis_names"_a, AtCaller(), "The same devices as a grid with other axes.")
      .def(
          "local", [](const Mesh &mesh) { return valueOrThrow(mesh.local()); }, AtCaller(),
          "The same layout within this process, so that each rank keeps its own data.")
      .def(
          "synchronize", [](const Mesh &mesh) { lazy::runWaiting([&] { mesh.synchronize(); }); },
          "Waits until the work in this mesh's queue has ended, whatever its outcome.")
      .def(
          "close", [](const Mesh &mesh) { lazy::runWaiting([&] { mesh.close(); }); },
          "Cancels the work of this mesh and its descendants, and makes their use an error.")
      .def_prop_ro("is_closed", &Mesh::isClosed,
                   "Whether this mesh, or one that it stems from, has been closed.")
      .def(nb::self == nb::self, equality) // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Mesh &mesh) { return nb::hash(toTuple(mesh.shape())); })
      .def("__repr__", [](const Mesh &mesh) {
        const Shape &ids = mesh.deviceIds();
        bool hasDefaultIds = std::ranges::is_sorted(ids) && ids.back() == std::ssize(ids) - 1;
        return nb::str(hasDefaultIds ? "Mesh({0}, {1}){3}" : "Mesh({0}, {1}, {2}){3}")
            .format(toTuple(mesh.shape()), toTuple(mesh.axisNames()), toTuple(ids),
                    mesh.isLocal() ? ".local()" : "");
      });

  nb::class_<Sharding>(m, "Sharding", "For each dimension, the mesh axes that split it.")
      .def(
          "__init__",
          [](Sharding *self, const Mesh &mesh, const std::vector<SpecEntry> &spec) {
            new (self) Sharding(mesh, toSpec(spec));
          },
          "mesh"_a, "spec"_a, AtCaller())
      .def_prop_ro(
          "mesh", [](const Sharding &sharding) { return sharding.mesh(); },
          "The mesh that the tensor is split over.")
      .def_prop_ro("spec", &specOf,
                   "For each dimension: None, the name of a mesh axis, or a tuple of names.")
      .def(nb::self == nb::self, equality) // NOLINT(misc-redundant-expression)
      .def("__hash__", [](const Sharding &sharding) { return nb::hash(specOf(sharding)); })
      .def("__repr__", [](const Sharding &sharding) {
        return nb::str("Sharding({}, {})").format(Mesh(sharding.mesh()), specOf(sharding));
      });

  bindPlanning(m);
  m.def(
      "mark_sharding",
      [](Tensor &tensor, const Mesh &mesh, const std::vector<SpecEntry> &spec) -> Tensor & {
        return mark(tensor, Sharding(mesh, toSpec(spec)));
      },
      "tensor"_a, "mesh"_a, "spec"_a, AtCaller(), nb::rv_policy::none,
      "Splits the tensor over the mesh, and returns it.");
  m.def("mark_sharding", &mark, "tensor"_a, "sharding"_a, AtCaller(), nb::rv_policy::none,
        "The same with a Sharding, such as that of another tensor.");
}

} // namespace plait::python
