plait_mlir_library(plait_compiler
  ahead_of_time/compile.cc
  ahead_of_time/header.cc
  ahead_of_time/link.cc
  backend/autotune.cc
  backend/build_plan.cc
  backend/code_cache.cc
  backend/code_generation.cc
  backend/disk_cache.cc
  backend/export_plan.cc
  backend/fatal_errors.cc
  backend/jit.cc
  backend/llvm_backend.cc
  compile.cc
  custom_calls.cc
  diagnostics.cc
  dynamic_shapes.cc
  explain/explain.cc
  explain/facts.cc
  explain/html.cc
  explain/text.cc
  explain/verify.cc
  large_stack.cc
  machine.cc
  made_up_data.cc
  module.cc
  nesting.cc
  pipeline.cc
  planning.cc
  rehearsal.cc
  size_classes.cc
  source.cc
  LINKS plait_passes plait_runtime)
target_include_directories(plait_compiler PUBLIC include)
# The disk cache tells builds apart by this.
target_link_options(plait_compiler INTERFACE LINKER:--build-id)
add_subdirectory(lazy)
if(PLAIT_BUILD_PJRT)
  add_subdirectory(pjrt)
endif()
