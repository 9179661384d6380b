include "dialects/plait/base.td"

class Plait_ProductOp<string mnemonic>
    : Plait_Primitive<mnemonic, [InferTypeOpAdaptor, DeclareOpInterfaceMethods<Plait_IsProduct>]>;

def Plait_DotOp : Plait_ProductOp<"dot"> {
  let summary = "The general matrix product";
  let description = [{
    The result has the batch dimensions, then the others of `lhs`, then of `rhs`. All three have one
    element type, and floats narrower than `f32` accumulate in it.
  }];
  let arguments = (ins Plait_Tensor:$lhs, Plait_Tensor:$rhs,
                       DenseI64ArrayAttr:$lhs_batch, DenseI64ArrayAttr:$rhs_batch,
                       DenseI64ArrayAttr:$lhs_contracted, DenseI64ArrayAttr:$rhs_contracted);
  let assemblyFormat = !strconcat(
      "$lhs `,` $rhs `batch` $lhs_batch `x` $rhs_batch ",
      "`contract` $lhs_contracted `x` $rhs_contracted", Plait_Signature);
  let extraClassDeclaration = [{
    /// The dimensions that are neither batch nor contracted.
    SmallVector<int64_t> getLhsFree();
    SmallVector<int64_t> getRhsFree();
  }];
}

def Plait_ConvolutionOp : Plait_ProductOp<"convolution"> {
  let summary = "Grouped cross-correlation, padded with zeros";
  let description = [{
    `lhs` is [batch, spatial..., group, in], `rhs` is [window..., in, group, out], and the result is
    [batch, spatial..., group, out]. Other layouts, feature and batch groups and reversed windows
    are views of these, which cost nothing once they are fused into packing. Types are as in `dot`.
  }];
  let arguments = !con((ins Plait_Tensor:$lhs, Plait_Tensor:$rhs), Plait_WindowAttributes);
  let assemblyFormat = !strconcat("$lhs `,` $rhs", Plait_Signature);
  let extraClassDeclaration = [{
    /// One entry for each spatial dimension.
    SmallVector<WindowDim> getWindow();
  }];
}
