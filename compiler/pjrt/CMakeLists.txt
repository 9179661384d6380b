# The PJRT plugin, which lands in lib/.

# Only these include MLIR, and the others compile faster without its precompiled header.
add_library(plait_pjrt_program OBJECT inspection.cc program.cc)
plait_use_mlir(plait_pjrt_program)
target_link_libraries(plait_pjrt_program PRIVATE plait_compiler)

add_library(plait_pjrt MODULE
  buffer.cc
  client.cc
  event.cc
  executable.cc
  execution.cc
  interrupts.cc
  layout.cc
  messages.cc
  profiler.cc
  table.cc
  $<TARGET_OBJECTS:plait_pjrt_program>)
target_include_directories(plait_pjrt PRIVATE ${PROJECT_SOURCE_DIR}
                           $<TARGET_PROPERTY:plait_compiler,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(plait_pjrt PRIVATE plait_protozero)
set_source_files_properties(client.cc PROPERTIES
  COMPILE_DEFINITIONS PLAIT_VERSION="${PROJECT_VERSION}")
set_target_properties(plait_pjrt PROPERTIES PREFIX "" OUTPUT_NAME pjrt_plugin_plait
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The host may have another LLVM, so the plugin holds its own, hidden.
plait_link_statically(plait_pjrt plait_compiler)
# Its threads run until the process ends, so it is never unloaded.
target_link_options(plait_pjrt PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--build-id,-z,nodelete,-z,defs
  LINKER:--gc-sections,--as-needed $<$<CONFIG:Release>:LINKER:--strip-all>)
