include "dialects/plait/base.td"

def Plait_DynamicSliceOp
    : Plait_Primitive<"dynamic_slice", [InferTypeOpAdaptor, Plait_View], Plait_ViewFormula> {
  let summary = "A block at a position that is known at run time";
  let description = "Each start is an integer scalar, clamped so that the block is in bounds.";
  let arguments = (ins Plait_Tensor:$operand, Variadic<Plait_Tensor>:$starts,
                       DenseI64ArrayAttr:$sizes);
  let assemblyFormat = !strconcat("$operand `[` $starts `]` `sizes` `=` $sizes", Plait_Signature);
  let hasFolder = 1;
}

def Plait_DynamicUpdateOp : Plait_Primitive<"dynamic_update", [AllTypesMatch<["operand", "result"]>,
                                                               Plait_Update, Plait_ReadsOnce]> {
  let summary = "Replaces a block, placed as in `dynamic_slice`";
  let arguments = (ins Plait_Tensor:$operand, Plait_Tensor:$update, Variadic<Plait_Tensor>:$starts);
  let assemblyFormat = !strconcat("$operand `[` $starts `]` `,` $update", Plait_Signature);
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Plait_GatherOp : Plait_Primitive<"gather", [InferTypeOpAdaptor, Plait_Instructions]> {
  let summary = "A block of the operand for each position of the indices";
  let description = [{
    There is at least one tensor of indices, and all have one shape, `B`. `indices[k]` gives the
    block's start in operand dimension `dims[k]`, clamped so that the block is in bounds. Other
    starts are 0. `batch[i]` is -1, or the operand dimension that runs in step with dimension i of
    `B`. `sizes` is the block's shape, over the operand dimensions that are not in `batch`. The
    result's shape is `B` followed by `sizes`.
  }];
  let arguments = (ins Plait_Tensor:$operand, Variadic<Plait_Tensor>:$indices,
                       DenseI64ArrayAttr:$dims, DenseI64ArrayAttr:$batch, DenseI64ArrayAttr:$sizes);
  let assemblyFormat = !strconcat(
      "$operand `[` $indices `]` `dims` `=` $dims `batch` `=` $batch `sizes` `=` $sizes",
      Plait_Signature);
  let extraClassDeclaration = [{
    /// The operand dimensions that the block spans, in order.
    SmallVector<int64_t> getBlockDims();
  }];
}

def Plait_ScatterOp : Plait_Op<"scatter", [Pure, Plait_Factors, IsolatedFromAbove,
                                           AttrSizedOperandSegments, Plait_IsFusible, Plait_Update,
                                           Plait_ReadsOnce]> {
  let summary = "Combines blocks of updates into tensors";
  let description = [{
    The mirror of `gather`: the updates have the shape of its result. Starts are not clamped, and
    each element that falls out of bounds is dropped. Updates apply in row-major order of `B`.
    The body takes the old elements and then the updates, as scalars, and yields the new elements.
  }];
  let arguments = (ins Variadic<Plait_Tensor>:$inputs, Variadic<Plait_Tensor>:$indices,
                       Variadic<Plait_Tensor>:$updates, DenseI64ArrayAttr:$dims,
                       DenseI64ArrayAttr:$batch);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = !strconcat(
      "$inputs `[` $indices `]` `,` $updates `dims` `=` $dims `batch` `=` $batch",
      Plait_Signature, " $body");
  let extraClassDeclaration = [{
    /// The input dimensions that a block spans, in order.
    SmallVector<int64_t> getBlockDims();
  }];
  let hasVerifier = 1;
}
