# The compiled files of the Python wheel. The folder of the package plait is also a prefix, with
# bin, include and lib.

include(CMakePackageConfigHelpers)

# plait_add_to_wheel(FOLDER SEARCH_PATH TARGETS...)
function(plait_add_to_wheel folder search_path)
  set_target_properties(${ARGN} PROPERTIES INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${ARGN} DESTINATION ${folder})
  add_dependencies(plait_wheel ${ARGN})
endfunction()

add_custom_target(plait_wheel)
plait_add_to_wheel(plait $ORIGIN/lib plait_pjrt plait_python)
plait_add_to_wheel(plait/bin $ORIGIN/../lib plait-compile plait-opt plait-run)
# LAPACK comes from the package scipy-openblas32, which lies beside plait.
plait_add_to_wheel(plait/lib "$ORIGIN;$ORIGIN/../../scipy_openblas32/lib" plait_c_runtime plait_shared)

install(FILES runtime/include/plait/program.h DESTINATION plait/include/plait)
write_basic_package_version_file(PlaitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/PlaitConfigVersion.cmake DESTINATION plait/lib/cmake/Plait)
install(FILES cmake/PlaitWheelConfig.cmake DESTINATION plait/lib/cmake/Plait RENAME PlaitConfig.cmake)

if(PLAIT_PORTABLE)
  plait_add_to_wheel(plait/bin $ORIGIN/../lib plait-ld)
  foreach(library plait_c_runtime plait_pjrt plait_shared)
    target_sources(${library} PRIVATE third_party/older_symbols.c)
    target_link_options(${library} PRIVATE
      LINKER:--wrap=arc4random,--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE)
  endforeach()
  # It keeps its name, where auditwheel would change that. A process then loads only one libgomp,
  # and PyTorch's idle threads do not spin beside Plait's busy ones.
  find_file(PLAIT_GOMP libgomp.so.1 HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
  file(REAL_PATH ${PLAIT_GOMP} gomp)
  install(FILES ${gomp} DESTINATION plait/lib RENAME libgomp.so.1)
endif()
