include "dialects/plait/base.td"

def Plait_PadOp : Plait_Primitive<"pad", [InferTypeOpAdaptor]> {
  let summary = "Puts a scalar between and around the elements; negative edges cut";
  let arguments = (ins Plait_Tensor:$operand, Plait_Tensor:$fill, DenseI64ArrayAttr:$low,
                       DenseI64ArrayAttr:$high, DenseI64ArrayAttr:$interior);
  let assemblyFormat = !strconcat(
      "$operand `,` $fill `low` $low `high` $high `interior` $interior", Plait_Signature);
  let hasFolder = 1;
}

def Plait_ConcatenateOp : Plait_Primitive<"concatenate", [InferTypeOpAdaptor, Plait_ReadsOnce]> {
  let summary = "Joins tensors along a dimension";
  let arguments = (ins Variadic<Plait_Tensor>:$inputs, I64Attr:$dim);
  let assemblyFormat = !strconcat("$inputs `dim` `=` $dim", Plait_Signature);
  let hasFolder = 1;
}
