plait_pass_library(plait_partition
  choose_placements.cc chunk_products.cc combine_collectives.cc device_builder.cc exchange.cc halo.cc
  holdings.cc insert_reshards.cc layout.cc lower_shards.cc partition.cc placement.cc planner.cc
  progress.cc reason.cc renumber_devices.cc reshard.cc route.cc rule.cc start_reductions.cc
  strategy.cc
  rules/indexing.cc rules/joins.cc rules/products.cc rules/reductions.cc rules/sorts.cc
  rules/sources.cc rules/views.cc
  LINKS plait_cost plait_propagate)
