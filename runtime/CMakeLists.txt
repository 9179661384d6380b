# The kernel ABI alone, which is all that the compiler's passes may see of the runtime.
add_library(plait_abi INTERFACE)
target_include_directories(plait_abi INTERFACE include)

# Everything that running a compiled program needs. It links neither LLVM nor MLIR.
add_library(plait_runtime STATIC
  array.cc
  device_array.cc
  dimensions.cc
  environment.cc
  executable.cc
  machine_limits.cc
  mesh.cc
  placement.cc
  profile.cc
  ranks.cc
  steps.cc
  types.cc
  artifact/cpu_features.cc
  artifact/format.cc
  artifact/load.cc
  artifact/program.cc
  cluster/collectives.cc
  cluster/lockstep.cc
  cluster/meeting.cc
  cluster/network.cc
  cluster/open_mpi.cc
  cluster/redistribution.cc
  cluster/replicas.cc
  cluster/schedule.cc
  execution/dynamic_shapes.cc
  execution/exchange.cc
  execution/executor.cc
  execution/program.cc
  execution/queue.cc
  execution/step_timer.cc
  files/atomic_file.cc
  files/extension.cc
  files/mapping.cc
  files/other_kinds.cc
  files/safetensors.cc
  linalg/lapack.cc
  linalg/orthogonal.cc
  linalg/problem.cc
  linalg/spectral.cc
  linalg/triangular.cc
  memory/block.cc
  memory/box_copy.cc
  memory/combine.cc
  memory/pages.cc
  memory/sharded_storage.cc
  memory/tiling.cc
  routines/callback.cc
  routines/checks.cc
  routines/custom_calls.cc
  routines/fft.cc
  routines/routine.cc
  threads/crew.cc
  threads/job.cc
  threads/numa.cc
  threads/team.cc)
target_include_directories(plait_runtime PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plait_runtime
  PUBLIC plait_abi absl::function_ref absl::statusor absl::strings
  PRIVATE absl::cord absl::fixed_array absl::inlined_vector absl::str_format Eigen3::Eigen
          plait_json plait_gomp plait_hwloc Threads::Threads ${CMAKE_DL_LIBS})
# These mix all their inputs, so C's recovery of infinite complex products would save nothing.
set_source_files_properties(routines/fft.cc linalg/orthogonal.cc linalg/spectral.cc
  PROPERTIES COMPILE_OPTIONS -fcx-limited-range)

# The C API as a shared library, for the Python package.
if(PLAIT_BUILD_PYTHON)
  add_library(plait_c_runtime SHARED $<TARGET_OBJECTS:plait_runtime>)
  set_target_properties(plait_c_runtime PROPERTIES OUTPUT_NAME plait_runtime
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/plait/lib)
  target_link_libraries(plait_c_runtime PRIVATE plait_runtime)
  target_link_options(plait_c_runtime PRIVATE LINKER:--gc-sections,--as-needed,-z,nodelete,-z,defs)
  plait_export_only(plait_c_runtime c_api.map)
endif()

# Apart from plait_runtime, which should not need libzip.
add_library(plait_array_files STATIC files/array_files.cc files/npy.cc)
target_include_directories(plait_array_files PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(plait_array_files PUBLIC plait_runtime PRIVATE plait_zip)
