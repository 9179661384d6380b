// The standard MLIR driver, with Plait's dialects, passes and pipelines.
#ifndef PLAIT_TOOLS_PLAIT_OPT_DRIVER_H
#define PLAIT_TOOLS_PLAIT_OPT_DRIVER_H

namespace plait::tool {

/// Apart from main, so that it can live in the one library that holds MLIR.
int runOptDriver(int argc, char **argv);

} // namespace plait::tool

#endif
