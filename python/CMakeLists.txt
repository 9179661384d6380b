# The package plait. In a build folder it lands in python/, for PYTHONPATH.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# In a wheel, the extension uses only the stable ABI. The rest of nanobind then comes from the
# package nanobind-backend, which has a build for each Python.
if(SKBUILD_SABI_VERSION)
  set(stable_abi BACKEND_MODULE nanobind_backend)
endif()
nanobind_add_module(plait_python NB_SUPPRESS_WARNINGS NB_DOMAIN plait ${stable_abi}
  bindings/arrays.cc
  bindings/creation.cc
  bindings/elementwise.cc
  bindings/finalization.cc
  bindings/interpreter.cc
  bindings/interrupt.cc
  bindings/layers.cc
  bindings/meshes.cc
  bindings/module.cc
  bindings/numerics.cc
  bindings/reductions.cc
  bindings/shapes.cc
  bindings/tensor.cc
  bindings/transforms.cc
  bindings/watch.cc)
set_source_files_properties(bindings/module.cc PROPERTIES
  COMPILE_DEFINITIONS PLAIT_VERSION="${PROJECT_VERSION}")
plait_link_compiler(plait_python plait_lazy)
# Other extensions in the process have their own LLVM and Abseil, and must not bind to these.
target_link_options(plait_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/plait)
set_target_properties(plait_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
configure_file(../runtime/include/plait/program.h ${package}/include/plait/program.h COPYONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(source IN LISTS sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()

if(TARGET plait_pjrt)
  file(CREATE_LINK ../../lib/pjrt_plugin_plait.so ${package}/pjrt_plugin_plait.so SYMBOLIC)
endif()

# JAX and PyTorch find Plait by its entry points, which the build folder must offer too.
set(project_file ${PROJECT_SOURCE_DIR}/pyproject.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${project_file})
execute_process(COMMAND ${Python_EXECUTABLE} -c [[
import sys, tomllib
for group, points in tomllib.load(sys.stdin.buffer)["project"]["entry-points"].items():
    print(f"[{group}]", *(f"{name} = {value}" for name, value in points.items()), sep="\n")
]] INPUT_FILE ${project_file} OUTPUT_VARIABLE entry_points COMMAND_ERROR_IS_FATAL ANY)
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/plait-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/entry_points.txt "${entry_points}")
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: plait\nVersion: ${PROJECT_VERSION}\n")
