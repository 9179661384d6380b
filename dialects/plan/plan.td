include "dialects/plait/base.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Plan_Dialect : Dialect {
  let name = "plan";
  let cppNamespace = "::mlir::plait::plan";
  let summary = "Kernels, and the steps that run them";
  let description = [{
    Fusion turns a graph into `kernel`s and `call`s of them. Buffer planning then turns the function
    into a `program` of steps on buffers, which maps one to one onto the runtime's plan.
    This dialect is internal to one run of the compiler, and is not a format for storage.
  }];
  let dependentDialects = ["::mlir::plait::PlaitDialect"];
  let useDefaultAttributePrinterParser = 1;
}

class Plan_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::plait::plan";
}

def Plan_Space : Plan_Enum<"Space", "where a buffer lives", [
  ["Argument", "argument"], ["Result", "result"], ["Arena", "arena"], ["Constant", "constant"],
  ["DeviceIndex", "device_index"]]>;

def Plan_Exchange : Plan_Enum<"Exchange", "a kind of collective", [
  ["AllReduce", "all_reduce"], ["AllGather", "all_gather"], ["ReduceScatter", "reduce_scatter"],
  ["AllToAll", "all_to_all"], ["Permute", "permute"]]>;

class Plan_Attr<string name, string keyword> : AttrDef<Plan_Dialect, name> {
  let mnemonic = keyword;
}

def Plan_BufferAttr : Plan_Attr<"Buffer", "buffer"> {
  let summary = "A tensor's place: an argument's or result's number, or a byte offset";
  let parameters = (ins EnumParameter<Plan_Space>:$space, "int64_t":$position,
                        "RankedTensorType":$tensor);
  let assemblyFormat = "`<` $space $position `:` $tensor `>`";
}

def Plan_Buffers : TypedArrayAttrBase<Plan_BufferAttr, "buffers">;

class Plan_Op<string mnemonic, list<Trait> traits = []> : Op<Plan_Dialect, mnemonic, traits>;

def Plan_KernelOp : Plan_Op<"kernel", [Symbol, IsolatedFromAbove]> {
  let summary = "A part of the graph that becomes one function";
  let description = [{
    Each op marked `plan.stage` is stored in memory, in order. The others are recomputed wherever a
    stage needs them. The elements of every stage, in row-major order, make `rows` equal rows, such
    that a row needs only the same row of earlier stages. All the stages are computed for `block_rows`
    rows at a time, which need not divide `rows`, so what is not yielded never leaves the cache.

    Result i is computed in the buffer of argument `in_place[i]`, if there is such an entry.
    Some call lets the result overwrite the arguments in `overwritten`, element by element.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, DefaultValuedAttr<I64Attr, "1">:$rows,
                       DefaultValuedAttr<I64Attr, "1">:$block_rows,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$in_place,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$overwritten);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $body";
  let extraClassDeclaration = [{
    SmallVector<Operation *> getStages();
    OperandRange getYielded() { return getBody().front().getTerminator()->getOperands(); }
  }];
  let hasRegionVerifier = 1;
}

def Plan_WindowsOp : Plan_Op<"windows", [Pure, Plait_IsFusible, Plait_View, Plait_ViewFormula]> {
  let summary = "Each window of an image, as a view. It makes a convolution a product of matrices";
  let description = [{
    The operand is N x spatial x G x C, and the result is N x positions x window x G x C. Element j of
    window i is at i * `strides` + j * `dilations`, in each spatial dimension.
  }];
  let arguments = (ins AnyStaticShapeTensor:$operand, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$operand attr-dict `:` type($operand) `->` type($result)";
  let hasVerifier = 1;
}

// An op without a formula that a kernel can still compute block by block, along the leading
// dimensions that its factors share.
def Plan_Blockwise : NativeOpTrait<"Blockwise"> { let cppNamespace = "::mlir::plait::plan"; }

class Plan_BlockwiseOp<string mnemonic, list<Trait> traits = []>
    : Plan_Op<mnemonic, traits # [Pure, Plan_Blockwise, Plait_Factors, Plait_ReadsOnce,
                                  Plait_Instructions, SameOperandsAndResultElementType]> {
  let hasVerifier = 1;
}

def Plan_Floats : StaticShapeTensorOf<[F32, F64]>;

def Plan_PackedConstantOp : Plan_Op<"packed_constant", [Pure]> {
  let summary = "What `plait.pack` gives for a constant matrix, whose dimension `depth_dim` is contracted";
  let description = [{
    The panels are written only into the finished program, so that the compiler holds no second copy
    of the matrix.
  }];
  let arguments = (ins ElementsAttr:$value, I64Attr:$depth_dim);
  let results = (outs Plan_Floats:$result);
  let assemblyFormat = "`along` $depth_dim $value attr-dict `->` type($result)";
  let hasVerifier = 1;
}

def Plan_ButterflyOp : Plan_BlockwiseOp<"butterfly", [AllTypesMatch<["re", "im", "re_out", "im_out"]>]> {
  let summary = "The forward Fourier transform along a short dimension, which is not the last";
  let arguments = (ins Plan_Floats:$re, Plan_Floats:$im, I64Attr:$dim);
  let results = (outs Plan_Floats:$re_out, Plan_Floats:$im_out);
  let assemblyFormat = "$re `,` $im `dim` `=` $dim attr-dict `:` type($re)";
}

def Plan_CholeskyOp : Plan_BlockwiseOp<"cholesky", [AllTypesMatch<["operand", "result"]>]> {
  let summary = "As the library call, for panels x n x n x lanes";
  let arguments = (ins Plan_Floats:$operand);
  let results = (outs Plan_Floats:$result);
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}

def Plan_LuOp : Plan_BlockwiseOp<"lu"> {
  let summary = "As the library call, for panels x n x n x lanes";
  let description = "The result has two more rows, which hold the pivots and the permutation.";
  let arguments = (ins Plan_Floats:$operand);
  let results = (outs Plan_Floats:$result);
  let assemblyFormat = !strconcat("$operand", Plait_Signature);
}

def Plan_TriangularSolveOp : Plan_BlockwiseOp<"triangular_solve", [AllTypesMatch<["b", "result"]>]> {
  let summary = "The x of a x = b, for panels x n x n x lanes and panels x n x columns x lanes";
  let arguments = (ins Plan_Floats:$a, Plan_Floats:$b, UnitAttr:$lower, UnitAttr:$unit_diagonal);
  let results = (outs Plan_Floats:$result);
  let assemblyFormat = "$a `,` $b attr-dict `:` type($a) `,` type($b)";
}

def Plan_WinogradTransformOp : Plan_BlockwiseOp<"winograd_transform"> {
  let summary = "Multiplies by a small matrix along each of two dimensions";
  let description = [{
    `matrix` has, in row-major order, a row for each element of the result along either of `dims`, and
    a column for each of the operand. Its zeros are skipped, so they make no NaN of an infinity.
  }];
  let arguments = (ins RankedTensorOf<[F32, F64]>:$operand, DenseI64ArrayAttr:$dims,
                       DenseF64ArrayAttr:$matrix);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = !strconcat("$operand `dims` `=` $dims `by` $matrix", Plait_Signature);
}

class Plan_AlongOp<string mnemonic, list<Trait> traits = []>
    : Plan_Op<mnemonic, traits # [Pure, IsolatedFromAbove, Plait_Instructions]> {
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasVerifier = 1;
}

def Plan_TopKOp : Plan_AlongOp<"top_k", [Plait_ReadsOnce]> {
  let summary = "The first elements of what `plait.sort` would give, found without sorting the rest";
  let description = "The results' size along `dim` says how many. The body must compare one key.";
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, I64Attr:$dim);
  let assemblyFormat = !strconcat("$inputs `dim` `=` $dim", Plait_Signature, " $body");
}

class Plan_RunsOp<string mnemonic> : Plan_AlongOp<mnemonic> {
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, I64Attr:$dim,
                       ConfinedAttr<I64Attr, [IntPositive]>:$run);
  let assemblyFormat = !strconcat("$inputs `dim` `=` $dim `run` `=` $run", Plait_Signature, " $body");
}

def Plan_SortRunsOp : Plan_RunsOp<"sort_runs"> {
  let summary = "As `plait.sort`, for each run of `run` elements apart. The last run may be short";
}

def Plan_MergeRunsOp : Plan_RunsOp<"merge_runs"> {
  let summary = "Merges sorted runs in pairs, stably";
  let description = [{
    Threads share even one pair: each finds by bisection where its part of the result begins. So the
    body must compare one key.
  }];
}

def Plan_ScanRunsOp : Plan_AlongOp<"scan_runs", [SameVariadicOperandSize]> {
  let summary = "As `plait.scan`, for each run of `run` elements apart";
  let description = [{
    Runs are counted in the direction of the scan, and the last may be short. Each has initial values
    of its own, so `inits` have the inputs' shape, with the number of runs along `dim`. Those of a
    float sum may be `f64`.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs, Variadic<AnyStaticShapeTensor>:$inits,
                       I64Attr:$dim, ConfinedAttr<I64Attr, [IntPositive]>:$run, UnitAttr:$reverse);
  let assemblyFormat = !strconcat(
      "$inputs `init` $inits `dim` `=` $dim `run` `=` $run (`reverse` $reverse^)?", Plait_Signature,
      " $body");
}

class Plan_AttentionBase<string mnemonic, dag more>
    : Plan_Op<mnemonic, [Pure, IsolatedFromAbove, AttrSizedOperandSegments, Plait_Instructions,
                         Plait_ReadsOnce]> {
  let arguments = !con((ins Variadic<AnyStaticShapeTensor>:$queries,
                            Variadic<AnyStaticShapeTensor>:$keys,
                            Variadic<AnyStaticShapeTensor>:$captures,
                            Variadic<AnyStaticShapeTensor>:$values, UnitAttr:$skip_hidden), more);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  string operandsFormat = [{
    `queries` `(` $queries `)` `keys` `(` $keys `)` `captures` `(` $captures `)`
    `values` `(` $values `)`
  }];
  string tailFormat = " attr-dict `:` functional-type(operands, results) $body";
  let hasVerifier = 1;
}

def Plan_AttentionOp : Plan_AttentionBase<"attention", (ins)> {
  let summary = "The softmax of modified scores, times values, without storing the scores";
  let description = [{
    All operands have the same batch dimensions, B. Each pair of `queries` (B x Q x D) and `keys`
    (B x K x D) gives a B x Q x K tensor of products. `captures` have that shape too, but any of
    their dimensions may have size 1, and is then repeated.

    The body takes one element of each product and of each capture, and yields the score. It may
    yield a second scalar, by which the score's weight is multiplied after the softmax, as in dropout.

    The results are each query's greatest score m (B x Q), the sum of exp(score - m) (B x Q) and, if
    there are `values` (B x K x E), their weighted sum (B x Q x E). Where m is infinite, the sum is
    that of exp(score), and the weighted sum is NaN.

    With `skip_hidden`, a block whose weights are all certain to be zero is not computed, so a NaN
    or an infinity among its values does not reach the result.
  }];
  let assemblyFormat = !strconcat(operandsFormat, tailFormat);
}

def Plan_AttentionBackwardOp : Plan_AttentionBase<"attention_backward",
    (ins Variadic<AnyStaticShapeTensor>:$query_values)> {
  let summary = "Products with weights that are recomputed from queries and keys, block by block";
  let description = [{
    The operands and the body's arguments are as for `attention`. The body yields a weight for each
    of `values` (B x K x E), and then one for each of `query_values` (B x Q x E).

    The result for one of `values` is its weighted sum over the keys, B x Q x E. The result for one
    of `query_values` is its weighted sum over the queries, in P parts that different threads may
    compute and that are still to be added: P x B x K x E.

    For attention's gradient, the products are the scores and the gradient of the weights, and the
    results are the gradients of the queries, the keys and the values.
  }];
  let assemblyFormat =
      !strconcat(operandsFormat, "`query_values` `(` $query_values `)`", tailFormat);
}

def Plan_CallOp : Plan_Op<"call", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Applies a kernel to tensors";
  let arguments = (ins FlatSymbolRefAttr:$kernel, Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let assemblyFormat = "$kernel `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
}

def Plan_ProgramOp : Plan_Op<"program", [NoTerminator, SingleBlock, IsolatedFromAbove]> {
  let summary = "What each device does, with the signature and port attributes of the function";
  let description = "Result `donations[i]`, unless it is -1, starts with the data of argument i.";
  let arguments = (ins TypeAttrOf<FunctionType>:$signature, DictArrayAttr:$argument_attributes,
                       DictArrayAttr:$result_attributes, DenseI64ArrayAttr:$donations,
                       I64Attr:$arena_bytes);
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = "$signature attr-dict-with-keyword $steps";
}

def Plan_DataOp : Plan_Op<"data", [HasParent<"ProgramOp">]> {
  let summary = "The contents of a constant buffer";
  let description = "With `depth_dim`, it holds the panels of `value`, as `plan.packed_constant` does.";
  let arguments = (ins Plan_BufferAttr:$buffer, ElementsAttr:$value, OptionalAttr<I64Attr>:$depth_dim);
  let assemblyFormat = "qualified($buffer) `=` $value attr-dict";
}

def Plan_RoutineOp : Plan_Op<"routine", [HasParent<"ProgramOp">]> {
  let summary = "Declares a use of a runtime function; they are numbered in order";
  let arguments = (ins StrAttr:$callee, DenseF64ArrayAttr:$parameters,
                       TypeAttrOf<FunctionType>:$signature);
  let assemblyFormat = "$callee $parameters `:` $signature attr-dict";
}

def Plan_LaunchOp : Plan_Op<"launch"> {
  let summary = "Runs a kernel on its arguments' buffers followed by its results'";
  let arguments = (ins FlatSymbolRefAttr:$kernel, Plan_Buffers:$inputs, Plan_Buffers:$outputs);
  let assemblyFormat = "$kernel $inputs `->` $outputs attr-dict";
}

def Plan_InvokeOp : Plan_Op<"invoke"> {
  let summary = "Runs a declared routine";
  let arguments = (ins I64Attr:$routine, Plan_Buffers:$inputs, Plan_Buffers:$outputs);
  let assemblyFormat = "$routine $inputs `->` $outputs attr-dict";
}

def Plan_CopyOp : Plan_Op<"copy"> {
  let summary = "Copies a buffer";
  let description = [{
    With `may_swap`, both buffers belong to the enclosing loop for its whole length and the source
    is now dead, so the two may trade places instead.
  }];
  let arguments = (ins Plan_BufferAttr:$from, Plan_BufferAttr:$to, UnitAttr:$may_swap);
  let assemblyFormat = "qualified($from) `->` qualified($to) attr-dict";
  let hasVerifier = 1;
}

def Plan_ExchangeOp : Plan_Op<"exchange"> {
  let summary = "A collective. `combiner` is the number of a `plait.binary` kind";
  let arguments = (ins Plan_Exchange:$kind, Plan_Buffers:$inputs, Plan_Buffers:$outputs,
                       AnyAttr:$groups, I64Attr:$combiner, I64Attr:$split_dim, I64Attr:$join_dim);
  let assemblyFormat = "$kind $inputs `->` $outputs attr-dict";
}

def Plan_LoopOp : Plan_Op<"loop", [NoTerminator, SingleBlock]> {
  let summary = "Runs `condition`, and `body` if that left `flag` true, over and over";
  let arguments = (ins Plan_BufferAttr:$flag);
  let regions = (region SizedRegion<1>:$condition, SizedRegion<1>:$body);
  let assemblyFormat = "$condition `while` qualified($flag) $body attr-dict";
}

def Plan_SwitchOp : Plan_Op<"switch", [NoTerminator, SingleBlock]> {
  let summary = "Runs the branch that `selector` holds, or the last";
  let arguments = (ins Plan_BufferAttr:$selector);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = "qualified($selector) $branches attr-dict";
}
