include "dialects/plait/base.td"

defvar Plait_ReductionRules = [{
    The body takes the accumulators and then the elements, as scalars, and yields the accumulators.
    It must be associative. Elements are combined in row-major order, after the initial value, which
    counts once. A body that is one commutative op may be applied in any order, and a sum or product
    of narrow floats is then accumulated in `f32`.
  }];

class Plait_Reduction<string mnemonic, list<Trait> traits = []>
    : Plait_Op<mnemonic, traits # [Pure, Plait_Factors, IsolatedFromAbove, SameVariadicOperandSize,
                                   InferTypeOpAdaptor]> {
  let description = Plait_ReductionRules;
  dag tensors = (ins Variadic<Plait_Tensor>:$inputs, Variadic<Plait_Tensor>:$inits);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasVerifier = 1;
}

def Plait_ReduceOp : Plait_Reduction<"reduce", [Plait_Formula, Plait_Terms]> {
  let summary = "Combines the elements along some dimensions, given in increasing order";
  let arguments = !con(tensors, (ins DenseI64ArrayAttr:$dims));
  let assemblyFormat = !strconcat(
      "$inputs `init` $inits `dims` `=` $dims", Plait_Signature, " $body");
}

def Plait_ReduceWindowOp : Plait_Reduction<"reduce_window", [Plait_Formula, Plait_Terms]> {
  let summary = "Combines the elements of each window";
  let description = "As `reduce`. Padding and the holes of `input_dilation` contribute nothing.";
  let arguments = !con(tensors, (ins DenseI64ArrayAttr:$sizes), Plait_WindowAttributes);
  let assemblyFormat = !strconcat("$inputs `init` $inits", Plait_Signature, " $body");
  let extraClassDeclaration = [{
    SmallVector<WindowDim> getWindow();
  }];
}

def Plait_ScanOp : Plait_Reduction<"scan", [Plait_Instructions]> {
  let summary = "Running results along a dimension, each including its own element";
  let arguments = !con(tensors, (ins I64Attr:$dim, UnitAttr:$reverse));
  let assemblyFormat = !strconcat(
      "$inputs `init` $inits `dim` `=` $dim (`reverse` $reverse^)?", Plait_Signature, " $body");
}

def Plait_SortOp : Plait_Op<"sort", [Pure, Plait_Factors, IsolatedFromAbove, InferTypeOpAdaptor,
                                     Plait_Instructions]> {
  let summary = "Sorts tensors together along a dimension, stably";
  let description = [{
    The body takes one element of each input at a first position, then one of each at a second, and
    yields whether the first must come before the second.
  }];
  let arguments = (ins Variadic<Plait_Tensor>:$inputs, I64Attr:$dim);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = !strconcat("$inputs `dim` `=` $dim", Plait_Signature, " $body");
  let hasVerifier = 1;
}
