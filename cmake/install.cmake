# What `cmake --install` and CPack give: the tools, the headers, the libraries and a CMake package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(tools plait-compile plait-opt plait-run)
set(public_libraries plait_runtime plait_array_files)
install(DIRECTORY runtime/include/plait TYPE INCLUDE)
if(NOT PLAIT_RUNTIME_ONLY)
  list(APPEND public_libraries plait_lazy)
  install(DIRECTORY compiler/include/plait TYPE INCLUDE)
  set_target_properties(${tools} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${tools})
endif()
if(TARGET plait_pjrt)
  install(TARGETS plait_pjrt DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET plait_shared)
  install(TARGETS plait_shared)
  foreach(user ${tools} plait_pjrt)
    if(TARGET ${user})
      set_target_properties(${user} PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
    endif()
  endforeach()
endif()
install(DIRECTORY docs/ TYPE DOC)

# The archives are Plait's own affair: the package's targets list them.
plait_list_dependencies(archives abseil ${public_libraries})
install(TARGETS ${archives} ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/plait)
set(compiler_archives ${archives})
list(REMOVE_ITEM compiler_archives plait_runtime plait_array_files)
plait_list_dependencies(unused runtime_abseil plait_runtime)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Plait)
configure_package_config_file(cmake/PlaitConfig.cmake.in PlaitConfig.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(PlaitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/PlaitConfig.cmake ${PROJECT_BINARY_DIR}/PlaitConfigVersion.cmake
        DESTINATION ${package})

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME plait-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
