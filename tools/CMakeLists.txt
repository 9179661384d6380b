configure_file(version.h.in version.h)

add_library(plait_opt_driver OBJECT plait_opt/driver.cc)
plait_use_mlir(plait_opt_driver)
target_link_libraries(plait_opt_driver PRIVATE plait_compiler)

add_executable(plait-opt plait_opt/main.cc)
plait_link_compiler(plait-opt plait_compiler plait_opt_driver)

add_library(plait_command_line OBJECT command_line.cc)
target_include_directories(plait_command_line PRIVATE ${PROJECT_BINARY_DIR})
plait_link_compiler(plait_command_line plait_compiler)

add_executable(plait-compile plait_compile.cc $<TARGET_OBJECTS:plait_command_line>)
plait_link_compiler(plait-compile plait_array_files plait_compiler)

add_executable(plait-run plait_run/flags.cc plait_run/inputs.cc plait_run/main.cc plait_run/report.cc
               $<TARGET_OBJECTS:plait_command_line>)
plait_link_compiler(plait-run plait_array_files plait_compiler)

foreach(tool plait_command_line plait-compile plait-run)
  target_link_libraries(${tool} PRIVATE absl::str_format)
endforeach()

find_library(PLAIT_LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR})
if(PLAIT_LLD_ELF)
  add_library(plait_ld_driver OBJECT EXCLUDE_FROM_ALL plait_ld/driver.cc)
  target_link_libraries(plait_ld_driver PRIVATE plait_mlir)
endif()
if(PLAIT_PORTABLE)
  add_executable(plait-ld plait_ld/main.cc)
  plait_link_compiler(plait-ld)
endif()
