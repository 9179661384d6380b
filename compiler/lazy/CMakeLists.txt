# The bridge from graphs to MLIR.
plait_mlir_library(plait_lazy_bridge emit.cc program.cc LINKS plait_compiler)

# The functions that record ops, with what each emits when its program is compiled.
add_library(plait_lazy_ops OBJECT
  complex.cc
  library_calls.cc
  packing.cc
  primitives.cc
  ops/arithmetic.cc
  ops/checks.cc
  ops/creation.cc
  ops/einsum.cc
  ops/fft.cc
  ops/indexing.cc
  ops/linalg.cc
  ops/neural.cc
  ops/products.cc
  ops/random.cc
  ops/reductions.cc
  ops/shapes.cc)
plait_use_mlir(plait_lazy_ops)
target_compile_definitions(plait_lazy_ops PRIVATE PLAIT_CALLER_FILE=nullptr)
target_link_libraries(plait_lazy_ops
  PRIVATE plait_compiler plait_decompose absl::flat_hash_map absl::inlined_vector absl::str_format)

# The core, which includes nothing of MLIR.
add_library(plait_lazy STATIC
  backlog.cc
  batching.cc
  batching_rules.cc
  differences.cc
  dynamic_replay.cc
  errors.cc
  evaluation.cc
  export.cc
  graph.cc
  index_bounds.cc
  inspection.cc
  job_planning.cc
  job_running.cc
  node.cc
  program_cache.cc
  queued_runs.cc
  ranges.cc
  safetensors.cc
  shared_file.cc
  sharding.cc
  tensor.cc
  thread_settings.cc
  trace.cc
  transforms.cc
  $<TARGET_OBJECTS:plait_lazy_ops>)
target_compile_definitions(plait_lazy PRIVATE PLAIT_CALLER_FILE=nullptr)
target_link_libraries(plait_lazy
  PUBLIC plait_compiler absl::flat_hash_map absl::inlined_vector
  PRIVATE plait_lazy_bridge plait_decompose plait_mlir absl::str_format)
target_precompile_headers(plait_lazy PRIVATE
  <absl/container/flat_hash_map.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
  <absl/functional/function_ref.h> <absl/strings/str_cat.h>
  <algorithm> <chrono> <functional> <map> <mutex> <span> <stop_token> <variant>)
