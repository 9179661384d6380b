# The PJRT plugin, which lands in lib/.

# The part that needs MLIR. The rest compiles faster without its precompiled header.
add_library(plait_pjrt_program OBJECT inspection.cc messages.cc program.cc value_type.cc)
plait_use_mlir(plait_pjrt_program)
target_link_libraries(plait_pjrt_program PRIVATE plait_compiler plait_protozero)

add_library(plait_pjrt MODULE
  buffer.cc
  client.cc
  event.cc
  executable.cc
  execution.cc
  interrupts.cc
  layout.cc
  profiler.cc
  table.cc)
target_include_directories(plait_pjrt PRIVATE ${PROJECT_SOURCE_DIR}
                           $<TARGET_PROPERTY:plait_compiler,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(plait_pjrt PRIVATE plait_protozero)
set_source_files_properties(client.cc PROPERTIES
  COMPILE_DEFINITIONS PLAIT_VERSION="${PROJECT_VERSION}")
set_target_properties(plait_pjrt PROPERTIES PREFIX "" OUTPUT_NAME pjrt_plugin_plait
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
plait_export_only(plait_pjrt exports.map)

if(PLAIT_STATIC_LLVM)
  target_link_libraries(plait_pjrt PRIVATE plait_shared)
  target_link_options(plait_pjrt PRIVATE LINKER:-z,nodelete,-z,defs)
else()
  # The host may have another LLVM, so the plugin holds its own, hidden.
  target_sources(plait_pjrt PRIVATE $<TARGET_OBJECTS:plait_pjrt_program>)
  plait_link_statically(plait_pjrt plait_compiler)
endif()
