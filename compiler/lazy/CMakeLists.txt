# The bridge from graphs to MLIR. The rest of the folder includes none of it.
plait_mlir_library(plait_lazy_bridge emit.cc program.cc LINKS plait_compiler)

add_library(plait_lazy STATIC
  backlog.cc
  differences.cc
  errors.cc
  evaluation.cc
  export.cc
  graph.cc
  index_bounds.cc
  inspection.cc
  node.cc
  primitives.cc
  program_cache.cc
  queued_runs.cc
  safetensors.cc
  shared_file.cc
  sharding.cc
  tensor.cc
  trace.cc
  transforms.cc
  ops/arithmetic.cc
  ops/checks.cc
  ops/creation.cc
  ops/einsum.cc
  ops/indexing.cc
  ops/neural.cc
  ops/products.cc
  ops/random.cc
  ops/reductions.cc
  ops/shapes.cc)
target_compile_definitions(plait_lazy PRIVATE PLAIT_CALLER_FILE=nullptr)
target_link_libraries(plait_lazy
  PUBLIC plait_compiler absl::flat_hash_map absl::inlined_vector
  PRIVATE plait_lazy_bridge plait_mlir absl::str_format)
target_precompile_headers(plait_lazy PRIVATE
  <absl/container/flat_hash_map.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
  <absl/functional/function_ref.h> <absl/strings/str_cat.h>
  <algorithm> <chrono> <functional> <map> <mutex> <span> <stop_token> <variant>)
