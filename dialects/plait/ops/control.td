include "dialects/plait/base.td"

def Plait_YieldOp : Plait_Op<"yield", [Pure, Terminator]> {
  let summary = "Gives a region's values to the op that holds it";
  let arguments = (ins Variadic<Plait_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Plait_WhileOp : Plait_Op<"while", [RecursiveMemoryEffects]> {
  let summary = "Repeats `body` while `condition` yields true";
  let description = "Both regions take the carried values, and may use values from outside.";
  let arguments = (ins Variadic<Plait_Tensor>:$inits);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let regions = (region SizedRegion<1>:$condition, SizedRegion<1>:$body);
  let assemblyFormat = !strconcat("`(` $inits `)`", Plait_Signature, " $condition `do` $body");
  let hasVerifier = 1;
}

def Plait_CaseOp : Plait_Op<"case", [RecursiveMemoryEffects]> {
  let summary = "Runs the branch with the given number, or the last if there is none such";
  let description = "Branches take no arguments, and may use values from outside.";
  let arguments = (ins 0DTensorOf<[I32]>:$index);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let regions = (region VariadicRegion<SizedRegion<1>>:$branches);
  let assemblyFormat = !strconcat("$index", Plait_Signature, " $branches");
  let hasVerifier = 1;
}

def Plait_BarrierOp : Plait_Op<"barrier", [NoMemoryEffect]> {
  let summary = "The operands, once all of them have been computed";
  let description = [{
    No pass looks through it. Nothing is fused, contracted or shared between what computes an operand
    and what uses a result, and it stays in its loop. It moves no data.
  }];
  let arguments = (ins Variadic<Plait_Tensor>:$inputs);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let assemblyFormat = !strconcat("`(` $inputs `)`", Plait_Signature);
  let hasVerifier = 1;
}

def Plait_RoutineOp : Plait_Op<"routine", [Plait_Factors,
                                           DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Calls a function that the runtime provides";
  let description = [{
    The first `batch_rank` dimensions are common to all operands and results, and independent.
    A routine without results, and `callback`, run for their effect, in program order. A callee that
    starts with `@` is a user's custom call, whose `parameters` are the bytes of its configuration.
  }];
  let arguments = (ins StrAttr:$callee, Variadic<Plait_Tensor>:$inputs,
                       DenseF64ArrayAttr:$parameters, I64Attr:$batch_rank);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let assemblyFormat = !strconcat(
      "$callee `(` $inputs `)` $parameters `batch_rank` `=` $batch_rank", Plait_Signature);
  let hasVerifier = 1;
}
