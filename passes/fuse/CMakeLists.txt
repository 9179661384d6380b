plait_pass_library(plait_fuse fuse.cc groups.cc overwrites.cc stages.cc LINKS plait_cost)
