#include "tools/plait_ld/driver.h"

#include "lld/Common/Driver.h"

#include <cstdlib>
#include <vector>

LLD_HAS_DRIVER(elf)

/// Stands for the parts of LLVM that only link-time optimization would use.
extern "C" void plaitOmittedFromLinker() {}

namespace plait::tool {

int runLinker(int argc, char **argv) {
  std::vector<const char *> arguments(argv, argv + argc);
  return lld::elf::link(arguments, llvm::outs(), llvm::errs(), /*exitEarly=*/true,
                        /*disableOutput=*/false)
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}

} // namespace plait::tool
