plait_gtest(runtime_test
  array_test.cc cluster_test.cc environment_test.cc executor_test.cc files_test.cc mesh_test.cc routines_test.cc
  threads_test.cc
  LINKS plait_array_files)
