# With PLAIT_STATIC_LLVM: libplait.so, the one copy of Plait, MLIR and LLVM, which the tools, the
# PJRT plugin and the Python package all link.

add_library(plait_shared SHARED $<TARGET_OBJECTS:plait_opt_driver>)
set_target_properties(plait_shared PROPERTIES OUTPUT_NAME plait
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
plait_link_statically(plait_shared plait_lazy plait_array_files)
plait_export_only(plait_shared cmake/shared_library.map)
target_link_options(plait_shared PRIVATE LINKER:-Bsymbolic-functions)
plait_list_dependencies(unused abseil plait_lazy)
target_link_libraries(plait_shared PRIVATE plait_zip INTERFACE plait_abi ${abseil})
target_include_directories(plait_shared INTERFACE compiler/include)
if(PLAIT_BUILD_PJRT)
  target_sources(plait_shared PRIVATE $<TARGET_OBJECTS:plait_pjrt_program>)
endif()

if(PLAIT_PORTABLE)
  find_library(PLAIT_LLD_ELF lldELF HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  find_library(PLAIT_LLD_COMMON lldCommon HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  target_sources(plait_shared PRIVATE $<TARGET_OBJECTS:plait_ld_driver>)
  target_link_libraries(plait_shared PRIVATE ${PLAIT_LLD_ELF} ${PLAIT_LLD_COMMON})
  # For link-time optimization, which Plait never asks for, the linker would bring every back end.
  set(omitted _Z18getPollyPluginInfov)
  foreach(back_end IN LISTS LLVM_TARGETS_TO_BUILD)
    if(NOT back_end MATCHES "^(X86|AArch64)$")
      foreach(part AsmParser AsmPrinter Target TargetInfo TargetMC)
        list(APPEND omitted LLVMInitialize${back_end}${part})
      endforeach()
    endif()
  endforeach()
  list(TRANSFORM omitted REPLACE ".+" "LINKER:--wrap=\\0,--defsym=__wrap_\\0=plaitOmittedFromLinker")
  target_link_options(plait_shared PRIVATE ${omitted})
endif()
