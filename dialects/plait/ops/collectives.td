include "dialects/plait/base.td"

class Plait_Collective<string mnemonic, dag attributes, string format>
    : Plait_Op<mnemonic, [NoMemoryEffect, InferTypeOpAdaptor, Plait_Factors,
                          DeclareOpInterfaceMethods<Plait_IsCollective>]> {
  let description = [{
    `groups` is a `#sharding.groups`, or an `i64` matrix of device numbers with a row for each group.
    A combiner is `add`, `mul`, `min`, `max`, `and`, `or` or `xor`, on booleans, integers of 8 bits
    or more, and floats of 16 bits or more.
  }];
  let arguments = !con((ins Variadic<Plait_Tensor>:$inputs, AnyAttr:$groups), attributes);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let assemblyFormat = !strconcat(format, " `(` $groups `)`", Plait_Signature);
}

def Plait_AllReduceOp : Plait_Collective<"all_reduce", (ins Plait_BinaryKind:$combiner),
                                         "$combiner $inputs `over`"> {
  let summary = "Gives every member the combination of the members' operands";
}

def Plait_AllGatherOp : Plait_Collective<"all_gather", (ins I64Attr:$dim),
                                         "$inputs `dim` `=` $dim `over`"> {
  let summary = "Gives every member the members' operands, joined along `dim`";
}

def Plait_ReduceScatterOp : Plait_Collective<"reduce_scatter",
    (ins Plait_BinaryKind:$combiner, I64Attr:$dim), "$combiner $inputs `dim` `=` $dim `over`"> {
  let summary = "Gives member i the i-th part along `dim` of the members' combined operands";
}

def Plait_AllToAllOp : Plait_Collective<"all_to_all", (ins I64Attr:$split_dim, I64Attr:$join_dim),
    "$inputs `split` `=` $split_dim `join` `=` $join_dim `over`"> {
  let summary = "Sends part i along `split_dim` to member i, which joins them along `join_dim`";
}

def Plait_CollectivePermuteOp : Plait_Collective<"collective_permute", (ins), "$inputs `pairs`"> {
  let summary = "Sends along (source, target) pairs; a device that is no target gets zeros";
}
