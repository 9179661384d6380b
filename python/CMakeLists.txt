# The package plait. In a build folder it lands in python/, for PYTHONPATH.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(plait_python NB_SUPPRESS_WARNINGS NB_DOMAIN plait
  bindings/arrays.cc
  bindings/creation.cc
  bindings/elementwise.cc
  bindings/finalization.cc
  bindings/interrupt.cc
  bindings/layers.cc
  bindings/meshes.cc
  bindings/module.cc
  bindings/numerics.cc
  bindings/reductions.cc
  bindings/shapes.cc
  bindings/tensor.cc
  bindings/transforms.cc bindings/watch.cc)
set_source_files_properties(bindings/module.cc PROPERTIES
  COMPILE_DEFINITIONS PLAIT_VERSION="${PROJECT_VERSION}")
target_include_directories(plait_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plait_python PRIVATE plait_lazy)
# Other extensions in the process have their own LLVM and Abseil, and must not bind to these.
target_link_options(plait_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/plait)
set_target_properties(plait_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS plait_python LIBRARY DESTINATION plait COMPONENT python EXCLUDE_FROM_ALL)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(source IN LISTS sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()

if(TARGET plait_pjrt)
  file(CREATE_LINK ../../lib/pjrt_plugin_plait.so ${package}/pjrt_plugin_plait.so SYMBOLIC)
  install(FILES $<TARGET_FILE:plait_pjrt> DESTINATION plait COMPONENT python EXCLUDE_FROM_ALL)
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

if(SKBUILD)
  # The wheel's plait-run finds the package scipy-openblas32 along its library search path.
  set(site lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
  set_target_properties(plait-run PROPERTIES INSTALL_RPATH $ORIGIN/../${site}/scipy_openblas32/lib)
endif()
