// Daemon threads that are inside the library when the interpreter exits.
//
// Python ends such a thread when it next asks for the GIL, by unwinding its stack. That would run
// destructors without the GIL, and abort in the first function that must not throw.
#ifndef PLAIT_PYTHON_BINDINGS_FINALIZATION_H
#define PLAIT_PYTHON_BINDINGS_FINALIZATION_H

namespace plait::python {

/// Call once, when the module is imported.
void prepareForFinalization();

/// If another thread is finalizing the interpreter, or has, waits for the process to end.
void parkIfFinalizing();

/// Stops that unwinding. Declare it last before a call that may take the GIL.
struct ParkAtExit {
  ParkAtExit() = default;
  ParkAtExit(const ParkAtExit &) = delete;
  ~ParkAtExit() { parkIfFinalizing(); }
};

} // namespace plait::python

#endif
