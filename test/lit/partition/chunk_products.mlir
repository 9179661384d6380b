// RUN: plait-opt %s --plait-chunk-products | FileCheck %s

#all = #sharding.groups<#sharding.mesh<["x"=2]>, {"x"}>
!t = tensor<512x512xf32>
module attributes {plait.devices = 2} {
  // CHECK-LABEL: @reduce
  // CHECK: %[[P:.*]] = plait.dot {{.*}} -> tensor<256x512xf32>
  // CHECK-NEXT: %[[A:.*]] = plait.all_reduce add %[[P]]
  // CHECK: %[[Q:.*]] = plait.dot {{.*}} -> tensor<256x512xf32>
  // CHECK-NEXT: %[[B:.*]] = plait.all_reduce add %[[Q]]
  // CHECK-NEXT: plait.concatenate %[[A]], %[[B]] dim = 0
  func.func @reduce(%a: !t, %b: !t) -> !t {
    %0 = plait.dot %a, %b batch [] x [] contract [1] x [0] : (!t, !t) -> !t
    %1 = plait.all_reduce add %0 over(#all) : (!t) -> !t
    return %1 : !t
  }

  // The rows are gathered, so the columns are cut.
  // CHECK-LABEL: @gather
  // CHECK-COUNT-2: plait.all_gather {{.*}} -> tensor<1024x256xf32>
  // CHECK: plait.concatenate {{.*}} dim = 1
  func.func @gather(%a: tensor<8x1024xf32>, %b: !t) -> tensor<8x512xf32> {
    %0 = plait.all_gather %b dim = 0 over(#all) : (!t) -> tensor<1024x512xf32>
    %1 = plait.dot %a, %0 batch [] x [] contract [1] x [0] : (tensor<8x1024xf32>, tensor<1024x512xf32>) -> tensor<8x512xf32>
    return %1 : tensor<8x512xf32>
  }

  // CHECK-LABEL: @small
  // CHECK-NOT: plait.concatenate
  func.func @small(%a: tensor<128x128xf32>) -> tensor<128x128xf32> {
    %0 = plait.dot %a, %a batch [] x [] contract [1] x [0] : (tensor<128x128xf32>, tensor<128x128xf32>) -> tensor<128x128xf32>
    %1 = plait.all_reduce add %0 over(#all) : (tensor<128x128xf32>) -> tensor<128x128xf32>
    return %1 : tensor<128x128xf32>
  }
}
