// What the bindings need of CPython beyond its stable ABI. One binary serves several releases, so
// these functions are looked up at run time.
#ifndef PLAIT_PYTHON_BINDINGS_INTERPRETER_H
#define PLAIT_PYTHON_BINDINGS_INTERPRETER_H

#include <nanobind/nanobind.h>

namespace plait::python {

/// Call once, when the module is imported. Throws if this Python lacks one of them.
void findInterpreterFunctions();

bool holdsGil();
bool isFinalizing();

/// Whether nothing but the expression under way refers to `object`.
bool isTemporary(nanobind::handle object);

} // namespace plait::python

#endif
