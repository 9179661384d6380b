plait_pass_library(plait_fuse demand.cc fuse.cc groups.cc overwrites.cc stages.cc LINKS plait_cost)
