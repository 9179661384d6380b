include "dialects/plait/base.td"

def Plait_ShardOp : Plait_Op<"shard", [Pure, AllTypesMatch<["operand", "result"]>]> {
  let summary = "The operand, with the given sharding";
  let arguments = (ins Plait_Tensor:$operand, Sharding_SpecAttr:$sharding);
  let results = (outs Plait_Tensor:$result);
  let assemblyFormat = "$operand $sharding attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Plait_ShardingGroupOp : Plait_Op<"sharding_group"> {
  let summary = "Gives one sharding to all the values that are marked with the same group";
  let arguments = (ins Plait_Tensor:$operand, I64Attr:$group);
  let assemblyFormat = "$operand `group` `=` $group attr-dict `:` type($operand)";
}

def Plait_ManualOp : Plait_Op<"manual", [IsolatedFromAbove, RecursiveMemoryEffects]> {
  let summary = "A region that is already partitioned along some axes";
  let description = [{
    The body sees each operand and result divided by the `manual_axes` in its sharding, which come
    first in their dimension and divide it evenly. Along other axes it is partitioned as usual.
  }];
  let arguments = (ins Variadic<Plait_Tensor>:$inputs,
                       TypedArrayAttrBase<Sharding_SpecAttr, "shardings">:$in_shardings,
                       TypedArrayAttrBase<Sharding_SpecAttr, "shardings">:$out_shardings,
                       StrArrayAttr:$manual_axes);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = !strconcat(
      "`(` $inputs `)` `in` $in_shardings `out` $out_shardings ",
      "`axes` $manual_axes", Plait_Signature, " $body");
  let hasVerifier = 1;
}
