#include "python/bindings/finalization.h"

#include "compiler/lazy/program.h"
#include "python/bindings/interpreter.h"

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace plait::python {
namespace {

namespace nb = nanobind;

/// It may go on using tensors, as from a finalizer.
thread_local bool isExitingThread = false;

} // namespace

void prepareForFinalization() {
  // A module that is first imported by an exit handler is too late for one of its own.
  nb::module_ threading = nb::module_::import_("threading");
  isExitingThread = threading.attr("current_thread")().is(threading.attr("main_thread")());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] { isExitingThread = true; }));
  Py_AtExit(lazy::closeCompiler);
}

void parkIfFinalizing() {
  while (isFinalizing() && !isExitingThread)
    pause();
}

} // namespace plait::python
