plait_pass_library(plait_schedule
  arena.cc
  eviction.cc
  fit_memory.cc
  mark_steps.cc
  memory.cc
  order_calls.cc
  overlap_collectives.cc
  plan_buffers.cc
  storage.cc
  LINKS plait_fuse plait_abi)
