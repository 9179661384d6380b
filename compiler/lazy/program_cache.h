// The process's compiled programs, by their structure. The least recently used are dropped.
#ifndef PLAIT_COMPILER_LAZY_PROGRAM_CACHE_H
#define PLAIT_COMPILER_LAZY_PROGRAM_CACHE_H

#include "compiler/lazy/program.h"

namespace plait::lazy {

/// Which arguments are dead is no part of the key: it is never a reason to compile.
std::shared_ptr<const Program> findOrCompile(const ProgramSource &source);

/// For bindings to other languages: `handler` gets a new program's warnings, which otherwise go to
/// standard error. Set it before any tensor is used.
void setWarningHandler(void (*handler)(const std::string &warnings));

/// Counts a program that the cache does not hold, and gives its warnings.
void noteCompiled(const Program &program, const std::string &reason);
/// Why a function could not be compiled for dynamic dimensions, for the advice on recompiling.
void noteRefusal(const std::string &reason);
void countExecution(const Program &program, int64_t donatedBytes);

} // namespace plait::lazy

#endif
