#include "python/bindings/interpreter.h"

#include <dlfcn.h>

#include <string>

namespace plait::python {
namespace {

int (*checkGil)() = nullptr;
int (*checkFinalizing)() = nullptr;
/// Null before Python 3.14, where a count of one proves as much.
int (*checkTemporary)(PyObject *) = nullptr;

template <typename Function>
void find(Function *&function, const char *name) {
  function = reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
  if (!function)
    throw nanobind::import_error((std::string("plait needs ") + name + " from Python").c_str());
}

} // namespace

void findInterpreterFunctions() {
  find(checkGil, "PyGILState_Check");
  find(checkFinalizing, Py_Version >= 0x030d0000 ? "Py_IsFinalizing" : "_Py_IsFinalizing");
  if (Py_Version >= 0x030e0000)
    find(checkTemporary, "PyUnstable_Object_IsUniqueReferencedTemporary");
}

bool holdsGil() { return checkGil() != 0; }

bool isFinalizing() { return checkFinalizing() != 0; }

bool isTemporary(nanobind::handle object) {
  return checkTemporary ? checkTemporary(object.ptr()) != 0 : Py_REFCNT(object.ptr()) == 1;
}

} // namespace plait::python
