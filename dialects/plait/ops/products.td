include "dialects/plait/base.td"

class Plait_ProductOp<string mnemonic>
    : Plait_Primitive<mnemonic, [InferTypeOpAdaptorWithIsCompatible, Plait_Terms,
                                 DeclareOpInterfaceMethods<Plait_IsProduct>]>;

def Plait_DotOp : Plait_ProductOp<"dot"> {
  let summary = "The general matrix product";
  let description = [{
    The result has the batch dimensions, then the others of `lhs`, then of `rhs`. Sums are taken
    in the result's element type, or in `f32` if that is a narrower float. An operand of another
    element type is converted to the result's as it is read, as by `plait.convert`.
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

defvar Plait_PanelLayout = [{
    Matrices of ... x depth x columns are kept as ... x panels x depth x width, so that column n is
    lane n % width of panel n / width. A GEMM reads its rhs in place if the panels are as wide as its
    register tile.
  }];

def Plait_PackOp : Plait_Primitive<"pack", [InferTypeOpAdaptor]> {
  let summary = "Cuts matrices into panels of columns, and fills the last with zeros";
  let description = Plait_PanelLayout;
  let arguments = (ins Plait_Tensor:$operand, I64Attr:$width);
  let assemblyFormat = !strconcat("$operand `width` `=` $width", Plait_Signature);
}

def Plait_UnpackOp : Plait_Primitive<"unpack", [InferTypeOpAdaptor, Plait_View], Plait_ViewFormula> {
  let summary = "The matrices that `pack` made these panels from, as a view";
  let arguments = (ins Plait_Tensor:$operand, I64Attr:$columns);
  let assemblyFormat = !strconcat("$operand `columns` `=` $columns", Plait_Signature);
}
