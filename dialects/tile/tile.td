include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::plait::tile";
  let summary = "A kernel's loops, buffers and blocks";
  let description = [{
    The dialect keeps what a kernel computes apart from how it does so. Tensors are written with
    `plait` ops, and are only formulas here: nothing is computed where such an op stands. The block
    ops, which are `compute`, `map`, `gemm` and `pack`, say which elements of a tensor are computed
    when, and into which buffer.

    Vectorization replaces the block ops by loops of loads, arithmetic and stores. Loops and branches
    are `scf` ops, which may carry state. Arithmetic is in the `llvm` dialect from the start, because
    converting it from `arith` and `vector` would add to every compilation.

    A buffer is a one-dimensional `memref`, in which an element takes whole bytes. Positions and sizes
    count elements. A range `%begin : %end` excludes its end, and may be known only at run time.
    This dialect is internal to one run of the compiler, and is not a format for storage.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect"];
  let useDefaultAttributePrinterParser = 1;
}

class Tile_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::plait::tile";
}

def Tile_Strategy : Tile_Enum<"Strategy", "how a product is computed", [
  // Blocks of rhs are packed, and shared microkernels run over them.
  ["Packed", "packed"],
  // For skinny and tiny products: rhs is read where it lies, by a register tile made for this shape.
  ["Direct", "direct"],
  // For skinny products whose operands both run along the depth: vectors do too.
  ["Dots", "dots"]]>;

def Tile_Packing : Tile_Enum<"Packing", "the direction in which an operand is read for packing", [
  ["None", "none"], ["AlongDepth", "along_depth"], ["AcrossDepth", "across_depth"]]>;

def Tile_PackedLayout : Tile_Enum<"PackedLayout", "the order of a packed block's elements", [
  ["Rows", "rows"], ["Strips", "strips"], ["Panels", "panels"]]>;

def Tile_TilingAttr : AttrDef<Tile_Dialect, "Tiling"> {
  let mnemonic = "tiling";
  let summary = "How a product is cut up";
  let description = [{
    A register tile is `rows` by `columns`. The result is cut into `row_blocks` by `column_blocks`
    independent blocks of whole register tiles, and the depth into K blocks of about `depth`.
  }];
  let parameters = (ins EnumParameter<Tile_Strategy>:$strategy, "int64_t":$rows, "int64_t":$columns,
                        "int64_t":$depth, "int64_t":$row_blocks, "int64_t":$column_blocks,
                        EnumParameter<Tile_Packing>:$pack_lhs,
                        EnumParameter<Tile_Packing>:$pack_rhs);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

defvar Tile_Buffer = StaticShapeMemRefOf<[AnySignlessInteger, F32, F64]>;
defvar Tile_Integers = SignlessIntegerLike;
defvar Tile_Matrices = 3DTensorOf<[AnyType]>;

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

// Structure.

def Tile_KernelOp : Tile_Op<"kernel", [Symbol, IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let summary = "A function on buffers: those of a launch's inputs, and then those of its outputs";
  let description = [{
    The runtime may run the body several times at once, for shares of up to `tasks` tasks. Only a
    `tile.parallel` does different work in each. The body writes none of the buffers in `read_only`.
    With `overwrites`, an output may have the same memory as an input, so no element may be computed
    twice.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, ConfinedAttr<I64Attr, [IntPositive]>:$tasks,
                       DenseI64ArrayAttr:$read_only, UnitAttr:$overwrites);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_ParallelOp : Tile_Op<"parallel", [NoTerminator, SingleBlock, RecursiveMemoryEffects]> {
  let summary = "A loop whose independent iterations are shared between the kernel's tasks";
  let description = "These loops do not nest, and no task waits for the others at the end of one.";
  let arguments = (ins I64:$count);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_AllocOp : Tile_Op<"alloc", [MemoryEffects<[MemAlloc]>]> {
  let summary = "Scratch memory of the running thread";
  let description = "Its contents are undefined at first. Each time, the op gives the same memory.";
  let results = (outs Tile_Buffer:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

// Index expressions.

def Tile_IndexOp : Tile_Op<"index", [Pure]> {
  let summary = "A constant plus multiples of integers";
  let description = "If a term is a vector, so is the result. Terms are converted to its type.";
  let arguments = (ins Variadic<Tile_Integers>:$terms, DenseI64ArrayAttr:$factors, I64Attr:$offset);
  let results = (outs Tile_Integers:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_LanesOp : Tile_Op<"lanes", [Pure]> {
  let summary = "The vector 0, 1, 2, ...";
  let results = (outs FixedVectorOfRankAndType<[1], [I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

class Tile_IndexTerm<string mnemonic>
    : Tile_Op<mnemonic, [Pure, AllTypesMatch<["operand", "result"]>]> {
  let results = (outs Tile_Integers:$result);
}

def Tile_QuotientOp : Tile_IndexTerm<"quotient"> {
  let summary = "An index divided by a constant, rounded down";
  let arguments = (ins Tile_Integers:$operand, ConfinedAttr<I64Attr, [IntPositive]>:$divisor);
  let assemblyFormat = "$operand `by` $divisor attr-dict `:` type($result)";
}

class Tile_RangeOp<string mnemonic> : Tile_IndexTerm<mnemonic> {
  let arguments = (ins Tile_Integers:$operand, I64Attr:$least, I64Attr:$greatest);
  let assemblyFormat = "$operand `in` ` ` `[` $least `,` $greatest `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_AssumeOp : Tile_RangeOp<"assume"> {
  let summary = "An integer that is promised to lie in a range, which includes both its ends";
  let description = "Knowing the ranges is what lets divisions and bounds checks be left out.";
}

def Tile_ClampOp : Tile_RangeOp<"clamp"> {
  let summary = "An index that is brought into a range, which includes both its ends";
}

// Blocks of tensors.

def Tile_TensorOp : Tile_Op<"tensor", [Pure]> {
  let summary = "A tensor whose elements lie in a buffer";
  let description = [{
    An element's position is `offset` plus the sum of its coordinates times `strides`. It is read
    when a block op needs it, and only those elements need be within the buffer. The tensor, or a
    transpose or reshape of it, is also how a block op is told where to write.
  }];
  let arguments = (ins Tile_Buffer:$buffer, I64:$offset, DenseI64ArrayAttr:$strides);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $buffer `[` $offset `]` `strides` $strides attr-dict `:` type($buffer) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_ComputeOp : Tile_Op<"compute", [SameVariadicOperandSize]> {
  let summary = "Computes `count` consecutive elements of an op's results, in row-major order";
  let description = [{
    Outside a `tile.parallel`, the work is shared between the kernel's tasks. An op that has no formula
    for single elements, such as a sort, is computed whole. An update or a scatter changes what its
    places hold already.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$values,
                       Variadic<AnyStaticShapeTensor>:$places, I64:$first, I64Attr:$count);
  let assemblyFormat = [{
    $values `from` $first `count` $count `into` $places attr-dict `:` type($values) `->` type($places)
  }];
  let hasVerifier = 1;
}

// In the following, a range begins at a multiple of its step. It ends at one, or at the tensor's end.

def Tile_MapOp : Tile_Op<"map", [AllTypesMatch<["value", "place"]>]> {
  let summary = "Computes some rows and columns of one matrix of a batch";
  let description = "The columns are taken `step` at a time.";
  let arguments = (ins Tile_Matrices:$value, Tile_Matrices:$place, I64:$batch, I64:$row_begin,
                       I64:$row_end, I64:$column_begin, I64:$column_end,
                       ConfinedAttr<I64Attr, [IntPositive]>:$step);
  let assemblyFormat = [{
    $value `[` $batch `,` $row_begin `:` $row_end `,` $column_begin `:` $column_end `]` `into` $place
    attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
}

def Tile_GemmOp : Tile_Op<"gemm"> {
  let summary = "One block of the product sums[b, m, n] = sum over k of lhs[b, m, k] * rhs[b, n, k]";
  let description = [{
    The ranges are of m, n and k. `steps` has their steps, and `extents` their greatest lengths. If
    `accumulate` holds, the product is added to the sums. With `padded`, the rows of `sums` have room
    for whole vectors beyond the last column. A packed product names its `microkernel`, and may
    prefetch a `stream`. With `shifts_lhs`, the bytes of lhs are not of the signedness that the
    microkernel takes, so they are moved by 128 and the sums are corrected.
  }];
  let arguments = (ins Tile_Matrices:$lhs, Tile_Matrices:$rhs, Tile_Matrices:$sums, I64:$batch,
                       I64:$row_begin, I64:$row_end, I64:$column_begin, I64:$column_end,
                       I64:$depth_begin, I64:$depth_end, I1:$accumulate, Optional<NoneType>:$stream,
                       Tile_TilingAttr:$tiling, DenseI64ArrayAttr:$steps, DenseI64ArrayAttr:$extents,
                       OptionalAttr<StrAttr>:$microkernel, UnitAttr:$padded,
                       UnitAttr:$shifts_lhs);
  let assemblyFormat = [{
    $lhs `,` $rhs `[` $batch `,` $row_begin `:` $row_end `,` $column_begin `:` $column_end `,`
    $depth_begin `:` $depth_end `]` `into` $sums `accumulate` $accumulate (`prefetch` $stream^)?
    attr-dict `:` type($lhs) `,` type($rhs) `->` type($sums)
  }];
  let hasVerifier = 1;
}

def Tile_PackOp : Tile_Op<"pack"> {
  let summary = "Copies a block of a matrix into a buffer, in the order in which a microkernel reads";
  let description = [{
    The ranges are of the rows and of the depth, and `steps` has their steps. Counted from the
    ranges' starts, element (i, k) goes to:

    | Layout | Position |
    |---|---|
    | `rows` | i * `stride` + k |
    | `strips`, `panels` | (i / `width`) * `stride` + k * `width` + i % `width` |

    A panel is whole vectors wide, and its width is the step. A strip is narrower, and up to a vector
    after each may be overwritten. Vectors are read `along_depth`, or else across it; rows are always
    read along it, and strips across. One element holds `group` steps of the depth.
  }];
  let arguments = (ins Tile_PackedLayout:$layout, Tile_Matrices:$source, I64:$batch, I64:$row_begin,
                       I64:$row_end, I64:$depth_begin, I64:$depth_end, Tile_Buffer:$buffer,
                       DenseI64ArrayAttr:$steps, I64Attr:$stride, I64Attr:$width,
                       UnitAttr:$along_depth, DefaultValuedAttr<I64Attr, "1">:$group);
  let assemblyFormat = [{
    $layout $source `[` $batch `,` $row_begin `:` $row_end `,` $depth_begin `:` $depth_end `]`
    `into` $buffer attr-dict `:` type($source) `->` type($buffer)
  }];
  let hasVerifier = 1;
}

// Microkernels.

def Tile_StreamOp : Tile_Op<"stream", [Pure, SameVariadicOperandSize]> {
  let summary = "Memory that a product prefetches between its multiplications";
  let description = [{
    In each buffer, it starts `skip` bytes after the position, and is rows of `width` bytes that lie
    `stride` apart. Each trip of the inner loop passes `step` bytes, and each further strip of a
    `tile.gemm` starts `advance` bytes later. The memory need not exist.
  }];
  let arguments = (ins Variadic<Tile_Buffer>:$buffers, Variadic<I64>:$positions, I64:$skip,
                       I64:$width, I64Attr:$stride, I64Attr:$step, I64Attr:$advance);
  let results = (outs NoneType:$result);
  let assemblyFormat = [{
    $buffers `[` $positions `]` `skip` $skip `width` $width attr-dict `:` type($buffers)
  }];
}

def Tile_MicrokernelOp : Tile_Op<"microkernel"> {
  let summary = "Multiplies `rows` rows of lhs by `panels` panels of rhs, each in one register tile";
  let description = [{
    `kind` names a row of the table of microkernels. Each operand is a buffer, a position and a
    stride, which is between the rows of lhs and of the sums, and between the panels of rhs. A step
    along the depth is `lhs_step` and `rhs_step` elements. A panel has `columns` columns, and can be
    read to the end of their last vector. `depth` is a multiple of `depth_unit`. With `corrected`,
    the step that ends a panel's stride holds a row that is subtracted from each row of products.
  }];
  let arguments = (ins Tile_Buffer:$lhs, I64:$lhs_position, I64:$lhs_stride,
                       Tile_Buffer:$rhs, I64:$rhs_position, I64:$rhs_stride,
                       Tile_Buffer:$sums, I64:$sums_position, I64:$sums_stride,
                       I64:$panels, I64:$depth, I1:$accumulate, Optional<NoneType>:$stream,
                       StrAttr:$kind, I64Attr:$rows, I64Attr:$columns, I64Attr:$lhs_step,
                       I64Attr:$rhs_step, I64Attr:$depth_unit, UnitAttr:$corrected);
  let assemblyFormat = [{
    $kind $lhs `[` $lhs_position `by` $lhs_stride `]` `,` $rhs `[` $rhs_position `by` $rhs_stride `]`
    `into` $sums `[` $sums_position `by` $sums_stride `]` `panels` $panels `depth` $depth
    `accumulate` $accumulate (`prefetch` $stream^)? attr-dict
    `:` type($lhs) `,` type($rhs) `->` type($sums)
  }];
  let hasVerifier = 1;
}

// Elements.

def Tile_LoadOp : Tile_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads the element at each lane's position, or consecutive ones from a scalar position";
  let description = "A lane whose `mask` is false may be out of bounds, and gets any value.";
  let arguments = (ins Tile_Buffer:$buffer, Tile_Integers:$position, Optional<BoolLike>:$mask);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $buffer `[` $position `:` type($position) `]` (`mask` $mask^ `:` type($mask))? attr-dict
    `:` type($buffer) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes the lanes in order, at positions as for `load`";
  let arguments = (ins AnyType:$value, Tile_Buffer:$buffer, Tile_Integers:$position);
  let assemblyFormat = [{
    $value `,` $buffer `[` $position `:` type($position) `]` attr-dict
    `:` type($value) `->` type($buffer)
  }];
  let hasVerifier = 1;
}

def Tile_PrefetchOp : Tile_Op<"prefetch"> {
  let summary = "Asks for the cache line that lies `skip` bytes after a position, and need not exist";
  let description = "With `far`, the line stops short of the L1 cache.";
  let arguments = (ins Tile_Buffer:$buffer, I64:$position, I64:$skip, UnitAttr:$far);
  let assemblyFormat = "$buffer `[` $position `]` `skip` $skip attr-dict `:` type($buffer)";
}
