include "dialects/plait/base.td"

def Autodiff_Dialect : Dialect {
  let name = "autodiff";
  let cppNamespace = "::mlir::plait::autodiff";
  let summary = "Requests for gradients, which plait-differentiate turns into plait ops";
  let dependentDialects = ["::mlir::plait::PlaitDialect"];
}

def Autodiff_Differentiable : OpInterface<"Differentiable"> {
  let cppNamespace = "::mlir::plait::autodiff";
  let description = "An op that gradients flow through, from its results to what it uses.";
  let methods = [
    InterfaceMethod<"", "void", "emitGradient", (ins "::mlir::plait::autodiff::Backward &":$backward)>
  ];
}

def Autodiff_GradientOp : Op<Autodiff_Dialect, "gradient", [Pure]> {
  let summary = "The gradient of a float scalar with respect to values of the same block";
  let arguments = (ins Plait_Tensor:$objective, Variadic<Plait_Tensor>:$variables);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let assemblyFormat = !strconcat("$objective `by` $variables", Plait_Signature);
  let hasVerifier = 1;
}

class Autodiff_Marker<string mnemonic> : Op<Autodiff_Dialect, mnemonic, [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Plait_Tensor:$operand);
  let results = (outs Plait_Tensor:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def Autodiff_VariableOp : Autodiff_Marker<"variable"> {
  let summary = "The operand under a new name, to differentiate by some of its uses alone";
}

def Autodiff_StopOp : Autodiff_Marker<"stop"> {
  let summary = "The operand, with no gradient flowing through";
}

def Autodiff_KnownOp : Autodiff_Marker<"known"> {
  let summary = "Says that `value` equals the operand, which is then needed only for its gradient";
  let arguments = (ins Plait_Tensor:$operand, Plait_Tensor:$value);
}

def Autodiff_CompositeOp : Op<Autodiff_Dialect, "composite", [Pure]> {
  let summary = "A function that is differentiated as a whole, and only then decomposed";
  let description = [{
    The formulas of special and complex functions choose between cases, and their own gradients are
    wrong or NaN where those meet. Factorizations have cheaper gradients than their steps do. A
    complex tensor is two operands or results.
  }];
  let arguments = (ins StrAttr:$function, Variadic<Plait_Tensor>:$inputs);
  let results = (outs Variadic<Plait_Tensor>:$results);
  let assemblyFormat = !strconcat("$function `(` $inputs `)`", Plait_Signature);
  let hasVerifier = 1;
}
