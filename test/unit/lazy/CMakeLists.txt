plait_gtest(lazy_test laziness_test.cc meshes_test.cc numerics_test.cc LINKS plait_lazy)
