// LLVM's linker, which the wheel carries so that plait-compile needs no toolchain.
#ifndef PLAIT_TOOLS_PLAIT_LD_DRIVER_H
#define PLAIT_TOOLS_PLAIT_LD_DRIVER_H

namespace plait::tool {

/// Apart from main, so that it can live in the one library that holds LLVM.
int runLinker(int argc, char **argv);

} // namespace plait::tool

#endif
