# Seeded property tests, declared with plait_gtest.

plait_mlir_library(plait_properties compiled.cc program.cc random_graph.cc value_pool.cc
                   LINKS plait_compiler GTest::gtest DEPENDS plait_passes_generated)

plait_gtest(property_test accuracy_test.cc algorithm_test.cc attention_test.cc
            auto_shard_test.cc compile_test.cc hazard_test.cc loop_test.cc partitioning_test.cc product_test.cc sharding_test.cc
            simplify_test.cc transform_test.cc window_test.cc
            MLIR SLOW LINKS plait_properties)
