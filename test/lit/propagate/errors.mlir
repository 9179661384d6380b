// RUN: plait-opt %s --split-input-file --verify-diagnostics --plait-propagate-shardings

#mesh = #sharding.mesh<["x"=2]>
module attributes {plait.devices = 4} {
  // expected-error @+1 {{sharding [{"x"}] is on a mesh of 2 devices, but the program runs on 4}}
  func.func @main(%a: tensor<4xf32> {plait.sharding = #sharding.spec<#mesh, [{"x"}]>}) {
    return
  }
}

// -----

func.func @main(%a: tensor<4xf32>, %b: tensor<2x2xf32>) {
  // expected-note @+1 {{its first member is here}}
  plait.sharding_group %a group = 7 : tensor<4xf32>
  // expected-error @+1 {{sharding group 7 has members of shapes 4 and 2x2}}
  plait.sharding_group %b group = 7 : tensor<2x2xf32>
  return
}

// -----

#whole = #sharding.spec<#sharding.mesh<["x"=1]>, [{}]>
func.func @main(%a: tensor<4xf32>) {
  // expected-note @+1 {{its first member is here}}
  plait.sharding_group %a group = 7 : tensor<4xf32>
  plait.manual(%a) in [#whole] out [] axes ["x"] : (tensor<4xf32>) -> () {
  ^bb0(%x: tensor<4xf32>):
    // expected-error @+1 {{sharding group 7 has members both inside and outside a manual region}}
    plait.sharding_group %x group = 7 : tensor<4xf32>
    plait.yield
  }
  return
}

// -----

#split = #sharding.spec<#sharding.mesh<["x"=2]>, [{"x"}]>
module attributes {plait.devices = 2} {
  func.func @main(%a: tensor<4xf32>) {
    // expected-note @+1 {{the manual region is here}}
    plait.manual(%a) in [#split] out [] axes ["x"] : (tensor<4xf32>) -> () {
    ^bb0(%x: tensor<2xf32>):
      // expected-error @+1 {{sharding [{"x"}] uses one of the axes {"x"}, which are manual here}}
      %y = plait.shard %x <#sharding.mesh<["x"=2]>, [{"x"}]> : tensor<2xf32>
      plait.yield
    }
    return
  }
}

// -----

#split = #sharding.spec<#sharding.mesh<["x"=2]>, [{"x"}]>
module attributes {plait.devices = 2} {
  func.func @main(%a: tensor<4xf32>) {
    // expected-note @+1 {{the manual region is here}}
    plait.manual(%a) in [#split] out [] axes ["x"] : (tensor<4xf32>) -> () {
    ^bb0(%x: tensor<2xf32>):
      // expected-error @+1 {{sharding [{"z"}] is on another mesh than the manual region around it}}
      %y = plait.shard %x <#sharding.mesh<["z"=2]>, [{"z"}]> : tensor<2xf32>
      plait.yield
    }
    return
  }
}

// -----

func.func @main(%a: tensor<4xf32>) {
  plait.sharding_group %a group = 0 : tensor<4xf32>
  // expected-error @+1 {{calls must be inlined before shardings are propagated}}
  func.call @main(%a) : (tensor<4xf32>) -> ()
  return
}

// -----

#a = #sharding.mesh<["a"=2, "b"=2, "x"=2]>
#b = #sharding.mesh<["x"=2, "y"=4]>
module attributes {plait.devices = 8} {
  func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
    // expected-error @+1 {{is on another mesh than the region's first sharding}}
    %0 = plait.manual(%x) in [#sharding.spec<#a, [{"x"}, {"a"}]>] out [#sharding.spec<#b, [{"x"}, {"y"}]>]
        axes ["x"] : (tensor<4x4xf32>) -> tensor<4x4xf32> {
    ^bb0(%shard: tensor<2x4xf32>):
      plait.yield %shard : tensor<2x4xf32>
    }
    return %0 : tensor<4x4xf32>
  }
}

// -----

module attributes {plait.devices = 2} {
  // expected-error @+1 {{@f must be one block that takes and gives only statically shaped tensors}}
  func.func @f(%a: i32, %b: tensor<4xf32> {plait.sharding = #sharding.spec<#sharding.mesh<["x"=2]>, [{"x"}]>}) {
    return
  }
}
