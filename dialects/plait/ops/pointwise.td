include "dialects/plait/base.td"

def Plait_UnaryKind : Plait_Enum<"UnaryKind", "a function of one element", [
  ["Neg", "neg"], ["Abs", "abs"], ["Sign", "sign"],
  ["Not", "not"], ["Popcount", "popcount"], ["Clz", "clz"],
  ["Floor", "floor"], ["Ceil", "ceil"], ["RoundEven", "round_even"], ["RoundAway", "round_away"],
  ["Sqrt", "sqrt"], ["Rsqrt", "rsqrt"], ["Cbrt", "cbrt"],
  ["Exp", "exp"], ["Expm1", "expm1"], ["Log", "log"], ["Log1p", "log1p"], ["Logistic", "logistic"],
  ["Tanh", "tanh"], ["Sin", "sin"], ["Cos", "cos"], ["Tan", "tan"], ["Erf", "erf"],
  ["Log2", "log2"], ["Log10", "log10"]]>;

def Plait_BinaryKind : Plait_Enum<"BinaryKind", "a function of two elements", [
  ["Add", "add"], ["Mul", "mul"], ["Min", "min"], ["Max", "max"],
  ["And", "and"], ["Or", "or"], ["Xor", "xor"],
  ["Sub", "sub"], ["Div", "div"], ["Rem", "rem"], ["Pow", "pow"], ["Atan2", "atan2"],
  ["Shl", "shl"], ["ShrLogical", "shr_logical"], ["ShrArithmetic", "shr_arithmetic"]]>;

def Plait_Comparison : Plait_Enum<"Comparison", "a comparison", [
  ["Eq", "eq"], ["Ne", "ne"], ["Lt", "lt"], ["Le", "le"], ["Gt", "gt"], ["Ge", "ge"]]>;

class Plait_PointwiseOp<string mnemonic, list<Trait> traits = []>
    : Plait_Primitive<mnemonic, traits # [Plait_Pointwise], Plait_PointwiseFormula>;

def Plait_UnaryOp : Plait_PointwiseOp<"unary", [AllTypesMatch<["operand", "result"]>, Plait_Instructions]> {
  let summary = "A function of each element";
  let description = [{
    `neg`, `abs` and `sign` take numbers, `not` booleans and integers, `popcount` and `clz`
    integers, and the others floats. Floats narrower than `f32` are computed in it, then rounded.
  }];
  let arguments = (ins Plait_UnaryKind:$kind, Plait_Tensor:$operand);
  let assemblyFormat = "$kind $operand attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Plait_BinaryOp : Plait_PointwiseOp<"binary", [AllTypesMatch<["lhs", "rhs", "result"]>,
                                                  Plait_Instructions]> {
  let summary = "A function of each pair of elements";
  let description = [{
    Integers wrap. `x / 0` has all bits set and `x % 0` is `x`; the least integer divided by -1 is
    itself, with remainder 0. A shift by the width or more, or by a negative count, shifts every bit
    out. An integer to a negative power is 0, unless it is 1 or -1. `min` and `max` propagate NaN,
    and order -0 below +0. On booleans, `add` and `max` are `or`, and `mul` and `min` are `and`.
  }];
  let arguments = (ins Plait_BinaryKind:$kind, Plait_Tensor:$lhs, Plait_Tensor:$rhs);
  let assemblyFormat = "$kind $lhs `,` $rhs attr-dict `:` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Plait_CompareOp : Plait_PointwiseOp<"compare", [AllTypesMatch<["lhs", "rhs"]>,
    TypesMatchWith<"the result is boolean, of the operands' shape", "lhs", "result",
                   "::mlir::plait::booleansLike($_self)">]> {
  let summary = "Compares elements; with a NaN, only `ne` holds";
  let arguments = (ins Plait_Comparison:$kind, Plait_Tensor:$lhs, Plait_Tensor:$rhs);
  let assemblyFormat = "$kind $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def Plait_SelectOp : Plait_PointwiseOp<"select", [AllTypesMatch<["on_true", "on_false", "result"]>,
    TypesMatchWith<"the condition is boolean, of the result's shape", "result", "condition",
                   "::mlir::plait::booleansLike($_self)">]> {
  let summary = "Picks each element from one of two tensors";
  let arguments = (ins Plait_Tensor:$condition, Plait_Tensor:$on_true, Plait_Tensor:$on_false);
  let assemblyFormat = "operands attr-dict `:` type($result)";
  let hasFolder = 1;
}

class Plait_CastOp<string mnemonic> : Plait_PointwiseOp<mnemonic, [SameOperandsAndResultShape]> {
  let arguments = (ins Plait_Tensor:$operand);
  let assemblyFormat = "$operand attr-dict `:` type($operand) `->` type($result)";
  let hasFolder = 1;
}

def Plait_ConvertOp : Plait_CastOp<"convert"> {
  let summary = "The same values in another element type";
  let description = [{
    A float result is rounded to nearest, ties to even. Overflow gives infinity, else NaN, else the
    largest value, whichever the type has; a NaN gives zero in a type that has none. From float to
    integer, it truncates and saturates, and NaN gives 0. Between integers, it wraps. To boolean,
    it tests for nonzero.
  }];
}

def Plait_BitcastOp : Plait_CastOp<"bitcast"> {
  let summary = "The same bits as another element type of the same width";
  let hasVerifier = 1;
}
