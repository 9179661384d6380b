include "dialects/plait/base.td"

class Plait_ViewOp<string mnemonic, list<Trait> traits = []>
    : Plait_Primitive<mnemonic, traits # [Plait_View], Plait_ViewFormula> {
  let hasFolder = 1;
}

def Plait_BroadcastOp : Plait_ViewOp<"broadcast", [SameOperandsAndResultElementType]> {
  let summary = "Repeats a tensor";
  let description = "Operand dimension i becomes result dimension `dims[i]`, or has size 1.";
  let arguments = (ins Plait_Tensor:$operand, DenseI64ArrayAttr:$dims);
  let assemblyFormat = !strconcat("$operand `dims` `=` $dims", Plait_Signature);
  let hasVerifier = 1;
}

def Plait_TransposeOp : Plait_ViewOp<"transpose", [InferTypeOpAdaptor]> {
  let summary = "Result dimension i is operand dimension `dims[i]`";
  let arguments = (ins Plait_Tensor:$operand, DenseI64ArrayAttr:$dims);
  let assemblyFormat = !strconcat("$operand `dims` `=` $dims", Plait_Signature);
}

def Plait_ReshapeOp : Plait_ViewOp<"reshape", [SameOperandsAndResultElementType]> {
  let summary = "The same elements, in row-major order, in another shape";
  let arguments = (ins Plait_Tensor:$operand);
  let assemblyFormat = !strconcat("$operand", Plait_Signature);
  let hasVerifier = 1;
}

def Plait_SliceOp : Plait_ViewOp<"slice", [InferTypeOpAdaptor]> {
  let summary = "Every `strides`-th element from `starts` up to `limits`";
  let arguments = (ins Plait_Tensor:$operand, DenseI64ArrayAttr:$starts, DenseI64ArrayAttr:$limits,
                       DenseI64ArrayAttr:$strides);
  let assemblyFormat = !strconcat(
      "$operand $starts `to` $limits `step` $strides", Plait_Signature);
}

def Plait_ReverseOp : Plait_ViewOp<"reverse", [AllTypesMatch<["operand", "result"]>]> {
  let summary = "Reverses the order along some dimensions";
  let arguments = (ins Plait_Tensor:$operand, DenseI64ArrayAttr:$dims);
  let assemblyFormat = "$operand `dims` `=` $dims attr-dict `:` type($result)";
  let hasVerifier = 1;
}
