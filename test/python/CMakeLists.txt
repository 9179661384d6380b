# The Python package's tests, on the copy in the build folder.

find_package(Python REQUIRED COMPONENTS Interpreter)
set(unittest ${CMAKE_COMMAND} -E env PLAIT_TOOLS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}
    ${Python_EXECUTABLE} -B -m unittest)

foreach(topic array_api checkpoints dynamic functions gradients indices meshes numerics planning programs
        ranges training vmap)
  plait_add_test(python.${topic} COMMAND ${unittest} test_${topic})
endforeach()
plait_add_test(python.cluster SLOW COMMAND ${unittest} test_cluster)
plait_add_test(python.from_git SLOW COMMAND ${unittest} test_installed.FromGit)
plait_add_test(python.wheel SLOW COMMAND ${unittest} test_installed.Wheel)

# framework_test(NAME TOPIC ENVIRONMENT DEVICES [SLOW]): runs test_TOPIC.py beside the packages that
# environments.txt lists for ENVIRONMENT.
function(framework_test name topic environment devices)
  plait_add_test(python.${name} ${ARGN} COMMAND ${CMAKE_COMMAND} -E env
    PLAIT_TOOLS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR} PLAIT_NUM_DEVICES=${devices}
    ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/in_environment.py ${environment}
    -m unittest test_${topic})
endfunction()

framework_test(torch torch torch 1)
foreach(topic attention edges numerics random serving weights)
  framework_test(torch.${topic} torch_${topic} torch 1)
endforeach()
framework_test(torch.ranks torch_ranks torch 1 SLOW)
framework_test(pretrained pretrained transformers 1 SLOW)
framework_test(trainer trainer transformers 1 SLOW)
if(PLAIT_BUILD_PJRT)
  framework_test(jax jax jax 8)
  framework_test(jax.attention jax_attention jax 4)
  framework_test(jax.ecosystem jax_ecosystem jax 8)
  framework_test(jax.linalg jax_linalg jax 8)
  framework_test(jax.newest.ecosystem jax_ecosystem newest-jax 8 SLOW)
  framework_test(jax.newest.linalg jax_linalg newest-jax 8 SLOW)
  framework_test(jax.one_device jax jax 1 SLOW)
  framework_test(jax.newest jax newest-jax 8 SLOW)
  framework_test(jax.newest.one_device jax newest-jax 1 SLOW)
  framework_test(flax flax flax 8 SLOW)
  framework_test(jax.ranks jax_ranks flax 1 SLOW)
  framework_test(torch_xla torch_xla torch-xla 8 SLOW)
endif()
