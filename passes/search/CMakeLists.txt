plait_pass_library(plait_search
  auto_shard.cc dimension_groups.cc estimate.cc propagate_shardings.cc report.cc search.cc space.cc
  LINKS plait_attention plait_partition plait_schedule)
