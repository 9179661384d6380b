include "dialects/plait/base.td"

def Plait_ConstantOp : Plait_Primitive<"constant", [ConstantLike, AllTypesMatch<["value", "result"]>],
                                       Plait_PointwiseFormula> {
  let summary = "A tensor that is known at compile time";
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "attr-dict $value";
  let extraClassDeclaration = [{
    DenseElementsAttr getElements() { return cast<DenseElementsAttr>(getValue()); }
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Plait_IotaOp : Plait_Primitive<"iota", [], Plait_PointwiseFormula> {
  let summary = "Each element's position along one dimension";
  let arguments = (ins I64Attr:$dim);
  let assemblyFormat = "`dim` `=` $dim attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Plait_DeviceIndexOp : Plait_Op<"device_index", [Pure]> {
  let summary = "The number of the device that runs this program";
  let results = (outs 0DTensorOf<[I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}
