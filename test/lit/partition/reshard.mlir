// RUN: plait-opt %s --plait-partition | FileCheck %s \
// RUN:   --implicit-check-not=plait.all_ --implicit-check-not=plait.reduce_ --implicit-check-not=plait.collective_permute

#mesh = #sharding.mesh<["x"=2, "y"=4]>
#x_ = #sharding.spec<#mesh, [{"x"}, {}]>
#y_ = #sharding.spec<#mesh, [{"y"}, {}]>
#_y = #sharding.spec<#mesh, [{}, {"y"}]>
#xy = #sharding.spec<#mesh, [{"x"}, {"y"}]>
#yx = #sharding.spec<#mesh, [{"y"}, {"x"}]>
#both = #sharding.spec<#mesh, [{"x", "y"}, {}]>
#terms = #sharding.spec<#mesh, [{}, {}], unreduced={"y"}>
!t = tensor<8x8xf32>

module attributes {plait.devices = 8} {

// CHECK-LABEL: @slice(%arg0: tensor<4x8xf32>
// CHECK-SAME: plait.whole_type = tensor<8x8xf32>}) -> (tensor<4x2xf32>
// CHECK: plait.device_index
// CHECK: plait.dynamic_slice
func.func @slice(%a: !t {plait.sharding = #x_}) -> (!t {plait.sharding = #xy}) {
  return %a : !t
}

// CHECK-LABEL: @move_an_axis
// CHECK: plait.all_to_all %arg0 split = 1 join = 0 {{.*}}{"y"}
func.func @move_an_axis(%a: !t {plait.sharding = #y_}) -> (!t {plait.sharding = #_y}) {
  return %a : !t
}

// CHECK-LABEL: @slice_before_gathering
// CHECK: plait.all_gather {{.*}}(tensor<4x2xf32>) -> tensor<8x2xf32>
func.func @slice_before_gathering(%a: !t {plait.sharding = #x_}) -> (!t {plait.sharding = #_y}) {
  return %a : !t
}

// CHECK-LABEL: @swap_axes
// CHECK: plait.all_to_all {{.*}}{"y":(2)2}
// CHECK: plait.collective_permute
func.func @swap_axes(%a: !t {plait.sharding = #xy}) -> (!t {plait.sharding = #yx}) {
  return %a : !t
}

// CHECK-LABEL: @reduce_and_slice
// CHECK: plait.reduce_scatter add %arg0 dim = 0
func.func @reduce_and_slice(%a: !t {plait.sharding = #terms}) -> (!t {plait.sharding = #y_}) {
  return %a : !t
}

// Tiles of 5 rows become tiles of 8, so that each holds four tiles of 2.
// CHECK-LABEL: @uneven_tiles_do_not_nest
// CHECK: plait.collective_permute {{.*}} -> tensor<3x8xf32>
func.func @uneven_tiles_do_not_nest(%a: tensor<10x8xf32> {plait.sharding = #x_})
    -> (tensor<10x8xf32> {plait.sharding = #both}) {
  return %a : tensor<10x8xf32>
}

// CHECK-LABEL: @same_tiles_on_another_mesh
// CHECK-NEXT: return %arg0
func.func @same_tiles_on_another_mesh(%a: !t {plait.sharding = #both})
    -> (!t {plait.sharding = #sharding.spec<#sharding.mesh<["all"=8]>, [{"all"}, {}]>}) {
  return %a : !t
}

// CHECK-LABEL: @another_device_order
// CHECK: plait.collective_permute %arg0 pairs(dense<{{.}}[7, 0], [6, 1],
func.func @another_device_order(%a: !t {plait.sharding = #both}) -> (!t {plait.sharding =
    #sharding.spec<#sharding.mesh<["all"=8], device_ids=[7, 6, 5, 4, 3, 2, 1, 0]>, [{"all"}, {}]>}) {
  return %a : !t
}

}
