// Tells the passes about the machines that a program is planned for.
#ifndef PLAIT_COMPILER_MACHINE_H
#define PLAIT_COMPILER_MACHINE_H

#include "compiler/pipeline.h"

namespace plait {

/// Adds a pass that writes the rates of `options` on the module, over those that it states itself.
void addMachineDescription(mlir::OpPassManager &manager, const PipelineOptions &options);

/// As in "x=4,y=8".
std::string spellMesh(const Mesh &mesh);

} // namespace plait

#endif
