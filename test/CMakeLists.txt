# Every test is a CTest test with a time limit. Those labelled `slow` run only on request.

find_package(GTest REQUIRED CONFIG)

# plait_add_test(NAME [SLOW] COMMAND arguments...): registers any command as a test.
function(plait_add_test name)
  cmake_parse_arguments(ARG "SLOW" "" "COMMAND" ${ARGN})
  add_test(NAME ${name} COMMAND ${ARG_COMMAND})
  # Tests must not touch the user's cache.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PLAIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test/cache)
  if(ARG_SLOW)
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 LABELS slow)
  else()
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
  endif()
endfunction()

# plait_gtest(NAME SOURCES... [MLIR] [SLOW] [LINKS libraries...]): the GoogleTest binary
# build/test/NAME. MLIR lets it include MLIR. With SLOW, its suites named Slow* are a slow test.
function(plait_gtest name)
  cmake_parse_arguments(ARG "MLIR;SLOW" "" "LINKS" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARG_LINKS} GTest::gmock_main)
  if(ARG_MLIR)
    plait_use_mlir(${name})
  else()
    # Optimizing GoogleTest's macros takes far longer than running them.
    target_compile_options(${name} PRIVATE -O0)
  endif()
  if(ARG_SLOW)
    plait_add_test(${name} COMMAND ${name} --gtest_filter=-Slow*)
    plait_add_test(${name}.slow SLOW COMMAND ${name} --gtest_filter=Slow*)
  else()
    plait_add_test(${name} COMMAND ${name})
  endif()
endfunction()

if(PLAIT_RUNTIME_ONLY)
  add_subdirectory(unit/runtime)
  add_subdirectory(fuzz)
  return()
endif()

find_program(PLAIT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(PLAIT_FILE_CHECK FileCheck
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm REQUIRED)
cmake_path(GET PLAIT_FILE_CHECK PARENT_PATH test_utilities)

function(plait_has_numpy result python)
  execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(PLAIT_PYTHON python3 VALIDATOR plait_has_numpy REQUIRED DOC "A Python with NumPy")

# build/bin/plait-lit runs the lit tests in the files or folders that it is given.
set(lit_wrapper ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plait-lit)
file(CONFIGURE OUTPUT ${lit_wrapper} @ONLY CONTENT
"#!/bin/sh
exec '${PLAIT_LIT}' --succinct --verbose --no-progress-bar \\
  -D 'build=${PROJECT_BINARY_DIR}' \\
  -D 'llvm_tools=${LLVM_TOOLS_BINARY_DIR}:${test_utilities}' -D 'python=${PLAIT_PYTHON}' \"$@\"
")
file(CHMOD ${lit_wrapper} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
plait_add_test(lit COMMAND ${lit_wrapper} ${CMAKE_CURRENT_SOURCE_DIR}/lit)

add_subdirectory(unit)
add_subdirectory(properties)
add_subdirectory(install)
add_subdirectory(docs)
add_subdirectory(benchmarks)
add_subdirectory(fuzz)
if(PLAIT_BUILD_PJRT)
  add_subdirectory(pjrt)
endif()
if(PLAIT_BUILD_PYTHON)
  add_subdirectory(python)
endif()

plait_add_test(layers COMMAND ${PLAIT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)
