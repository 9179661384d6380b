plait_pass_library(plait_partition
  combine_collectives.cc device_builder.cc exchange.cc halo.cc layout.cc partition.cc placement.cc
  reason.cc reshard.cc route.cc rule.cc shards.cc strategy.cc
  rules/indexing.cc rules/joins.cc rules/products.cc rules/reductions.cc rules/sources.cc
  rules/views.cc
  LINKS plait_cost plait_propagate)
