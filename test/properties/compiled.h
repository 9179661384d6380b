// Compares a program's compiled results with the reference interpreter's.
#ifndef PLAIT_TEST_PROPERTIES_COMPILED_H
#define PLAIT_TEST_PROPERTIES_COMPILED_H

#include "compiler/pipeline.h"
#include "test/properties/program.h"

namespace mlir::plait::properties {

/// The CPU descriptions whose code this machine can run.
std::vector<std::string> runnableCpus();

/// A failure, or a crash, prints `name`, the options and the module. Each argument ends just before
/// memory that cannot be read.
testing::AssertionResult compiledEqualsInterpreted(const Program &program, const Twine &name,
                                                   const ::plait::PipelineOptions &options = {});

/// The same for each of runnableCpus().
testing::AssertionResult rightOnEveryCpu(const Program &program, const Twine &name,
                                         ::plait::PipelineOptions options = {});

} // namespace mlir::plait::properties

#endif
