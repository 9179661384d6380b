# The folders here are projects of their own, which use an installed Plait.

add_executable(plait-run-artifact run_artifact.c)
target_link_libraries(plait-run-artifact PRIVATE plait_runtime)

add_executable(plait-embed embed.c)
target_link_libraries(plait-embed PRIVATE plait_runtime)
if(PLAIT_RUNTIME_ONLY)
  return()
endif()

add_executable(plait-demo demo.cc)
target_link_libraries(plait-demo PRIVATE plait_lazy)

add_executable(plait-train-transformer train_transformer.cc)
target_link_libraries(plait-train-transformer PRIVATE plait_lazy)
