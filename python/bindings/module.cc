// The module's entry point, and how the library lives in Python: lines, errors and the GIL.
#include "compiler/lazy/evaluation.h"
#include "compiler/lazy/packing.h"
#include "compiler/lazy/program_cache.h"
#include "compiler/lazy/thread_settings.h"
#include "compiler/lazy/trace.h"
#include "plait/profile.h"
#include "python/bindings/binder.h"
#include "python/bindings/interrupt.h"
#include "runtime/files/safetensors.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>

#include <thread>

namespace plait::python {
namespace {

/// Whose lines no message names: the package's, and those of a framework that calls it.
auto &hiddenFolders = *new std::vector<std::string>;

/// As evaluateInto, and returns the profile's table. The steps that this thread does are done
/// inside the context manager that `span` makes of their names and sources.
std::string evaluateProfiled(const Tensors &tensors, const std::vector<nb::object> &arrays,
                             const nb::typed<nb::callable, nb::object(nb::str, nb::str)> &span) {
  Profile profile;
  profile.around = [&, caller = std::this_thread::get_id()](const runtime::Step &step, auto &work) {
    if (std::this_thread::get_id() != caller)
      return work();
    nb::gil_scoped_acquire lock;
    bool isDone = false;
    try {
      nb::object context = span(step.name, step.location);
      context.attr("__enter__")();
      {
        nb::gil_scoped_release unlocked;
        work();
        isDone = true;
      }
      context.attr("__exit__")(nb::none(), nb::none(), nb::none());
    } catch (nb::python_error &error) {
      error.discard_as_unraisable(span);
    }
    if (!isDone)
      work();
  };
  std::unique_ptr<Profile, void (*)(Profile *)> guard(
      &profile, [](Profile *) { lazy::threadSettings().profile = nullptr; });
  lazy::threadSettings().profile = &profile;
  evaluateInto(tensors, arrays);
  return profile.table();
}

/// A file's name as text that is never freed, or null if it is hidden.
const char *internFile(nb::handle name) {
  static nb::handle files = nb::dict().release();
  if (PyObject *known = PyDict_GetItem(files.ptr(), name.ptr()))
    return known == Py_None ? nullptr : PyBytes_AsString(known);
  nb::bytes text(name.attr("encode")("utf-8", "replace"));
  bool isHidden = std::ranges::any_of(hiddenFolders, [&](const std::string &folder) {
    return std::string_view(text.c_str()).starts_with(folder + "/");
  });
  files.attr("setdefault")(name, isHidden ? nb::none() : nb::object(text));
  return internFile(name);
}

lazy::SourceLine findCallerLine() {
  static nb::handle fileName = PyUnicode_InternFromString("co_filename"),
                    caller = PyUnicode_InternFromString("f_back");
  auto *innermost = reinterpret_cast<PyObject *>(PyEval_GetFrame());
  for (nb::object frame = innermost ? nb::borrow(innermost) : nb::none(); !frame.is_none();
       frame = nb::getattr(frame, caller)) {
    auto *raw = reinterpret_cast<PyFrameObject *>(frame.ptr());
    nb::object code = nb::steal(reinterpret_cast<PyObject *>(PyFrame_GetCode(raw)));
    if (const char *file = internFile(nb::getattr(code, fileName)))
      return {file, PyFrame_GetLineNumber(raw)};
  }
  return {};
}

/// Raises what Python's handler of a pending signal does, with the place where the run ended.
void checkSignals(const std::exception_ptr &failure) {
  if (PyErr_CheckSignals() == 0)
    return;
  try {
    if (failure && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
      std::rethrow_exception(failure);
  } catch (const std::exception &error) {
    PyErr_Format(PyExc_KeyboardInterrupt, "%s", error.what());
  }
  throw nb::python_error();
}

// No destructor takes the GIL back: at exit, that unwinds the stack of a daemon thread.
void runWithoutGil(absl::FunctionRef<void()> work) {
  parkIfFinalizing();
  if (!holdsGil())
    return work();
  StopScope interruptible(interruptToken());
  // A Ctrl-C from before the token was made would never stop it.
  checkSignals(nullptr);
  std::exception_ptr failure;
  PyThreadState *thread = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  {
    ParkAtExit parking;
    parkIfFinalizing();
    PyEval_RestoreThread(thread);
  }
  releaseDroppedArrays();
  if (failure) {
    checkSignals(failure);
    std::rethrow_exception(failure);
  }
}

void warn(const std::string &warnings) {
  parkIfFinalizing();
  ParkAtExit whileAcquiring;
  nb::gil_scoped_acquire gil;
  ParkAtExit whileWarning;
  if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s", warnings.c_str()) != 0)
    throw nb::python_error();
}

PyObject *exceptionFor(absl::StatusCode code) {
  switch (code) {
    // clang-format off
  case absl::StatusCode::kInvalidArgument: case absl::StatusCode::kDataLoss: return PyExc_ValueError;
  case absl::StatusCode::kOutOfRange: return PyExc_IndexError;
  case absl::StatusCode::kResourceExhausted: return PyExc_MemoryError;
  case absl::StatusCode::kNotFound: return PyExc_FileNotFoundError;
  case absl::StatusCode::kUnavailable: return PyExc_OSError;
  default: return PyExc_RuntimeError;
    // clang-format on
  }
}

void translateError(const std::exception_ptr &exception, void *) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error &error) {
    PyErr_Format(exceptionFor(error.status().code()), "%s", error.what());
  }
}

void bindEvaluation(nb::module_ &m) {
  using Path = std::filesystem::path;
  m.def("sync", &plait::sync, AtCaller(), "Computes every tensor of this thread that is in use.");
  m.def("_evaluate", [](const Tensors &tensors) { evaluate(tensors); }, "tensors"_a, AtCaller());
  m.def("_evaluate_into", &evaluateInto, "tensors"_a, "arrays"_a, AtCaller());
  m.def("_evaluate_profiled", &evaluateProfiled, "tensors"_a, "arrays"_a, "span"_a, AtCaller());
  m.def("_hide_folder", [](const Path &folder) { hiddenFolders.push_back(folder); }, "folder"_a);
  m.def("_gains_from_packing", &lazy::gainsFromPacking, "rows"_a, "depth"_a, "columns"_a);
  m.def("_pack", &lazy::pack, "matrix"_a, AtCaller());
  m.def("_unpack", &lazy::unpack, "panels"_a, "columns"_a, AtCaller());
  m.def(
      "_borrow", [](nb::handle capsule) { return importCapsule(capsule, Copying::IfNeeded); },
      "capsule"_a, AtCaller());
  m.def(
      "_set_max_autotune",
      [](bool isOn) { return std::exchange(lazy::threadSettings().maxAutotune, isOn); }, "is_on"_a);
  m.def(
      "_explain", [](const Tensors &tensors) { return explain(tensors); }, "tensors"_a, AtCaller());
  m.def(
      "explain_last_compile", &explainLastCompile,
      "How the last program that this thread compiled differs from the most similar earlier one.");
  m.def(
      "_export",
      [](const Path &path, const Tensors &tensors,
         const std::optional<std::vector<std::pair<std::string, Tensor>>> &named) {
        if (!named)
          return exportGraph(path, tensors);
        std::vector<ExportedArgument> arguments;
        for (const auto &[name, tensor] : *named)
          arguments.push_back({tensor, name});
        return exportGraph(path, tensors, arguments);
      },
      "path"_a, "tensors"_a, "arguments"_a.none(), AtCaller());
  m.def(
      "metrics",
      [] {
        Metrics now = metrics();
        return std::map<std::string, int64_t>{{"compiles", now.compiles},
                                              {"cache_hits", now.cacheHits},
                                              {"executions", now.executions},
                                              {"flops", now.flops},
                                              {"donated_bytes", now.donatedBytes}};
      },
      "How much the whole process has compiled, taken from the cache, run and donated.");

  using Choice = std::optional<Sharding>;
  m.def(
      "_visit_safetensors",
      [](const Path &path, const Callable<void(std::string, Tensor)> &visit,
         const std::optional<Callable<Choice(std::string, Shape)>> &choose) {
        auto chooser = [&](const std::string &name, const ArrayType &type) {
          return choose ? callBack<Choice>(*choose, name, type.shape) : std::nullopt;
        };
        return visitSafetensors(
            path,
            [&](const std::string &name, const Tensor &tensor) { callBack(visit, name, tensor); },
            chooser);
      },
      "path"_a, "visit"_a, "sharding"_a.none(), AtCaller());
  m.def(
      "_read_metadata",
      [](const Path &path) {
        absl::StatusOr<runtime::Safetensors> file = runtime::mapSafetensors(path);
        return file.ok() ? file->metadata : SafetensorsMetadata();
      },
      "path"_a, "Empty unless there is a valid safetensors file or index.");
  m.def(
      "_save_safetensors",
      [](const Path &path, const NamedTensors &tensors,
         const std::optional<SafetensorsMetadata> &metadata) {
        saveSafetensors(path, tensors, metadata);
      },
      "path"_a, "tensors"_a, "metadata"_a.none(), AtCaller());
}

} // namespace

CallerLine::CallerLine() : PinnedLine(findCallerLine()) {}

} // namespace plait::python

NB_MODULE(_core, module) {
  using namespace plait::python;
  // Tensors in globals may well outlive the module.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translateError);
  plait::lazy::setWaitWrapper(runWithoutGil);
  plait::lazy::setWarningHandler(warn);
  plait::lazy::setGarbageCollector([] { callBack(nb::module_::import_("gc").attr("collect")); });
  findInterpreterFunctions();
  prepareForFinalization();
  nb::class_<plait::Tensor> tensor(module, "Tensor", nb::is_weak_referenceable(),
                                   "A lazy array. An update in place changes no other tensor.");
  module.attr("_version") = PLAIT_VERSION;
  bindMeshes(module);
  bindTensor(module, tensor);
  for (auto bind : {bindCreation, bindElementwise, bindShapes, bindReductions, bindLayers})
    bind({module, tensor});
  bindNumerics(module);
  bindTransforms(module);
  bindWatch(module);
  bindEvaluation(module);
}
