#ifndef PLAIT_BASE_TD
#define PLAIT_BASE_TD

include "dialects/sharding/sharding.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Plait_Dialect : Dialect {
  let name = "plait";
  let cppNamespace = "::mlir::plait";
  let summary = "The tensor graph";
  let description = [{
    A few primitives on statically shaped tensors, inside `func.func`. Elements are `i1`, integers
    of 2 to 64 bits (signless means signed), or floats of 4 to 64 bits. Complex numbers are pairs of
    real tensors. Edge cases follow StableHLO wherever an op does not say otherwise.
  }];
  let dependentDialects = ["::mlir::plait::sharding::ShardingDialect", "::mlir::func::FuncDialect"];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
}

def Plait_Tensor : Type<CPred<"::mlir::plait::isGraphTensor($_self)">,
    "statically shaped tensor of booleans, integers or floats", "::mlir::RankedTensorType">;

// Bytecode stores a case by its number, so new ones go at the end.
class Plait_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::plait";
}

class Plait_Interface<string name> : OpInterface<name> {
  let cppNamespace = "::mlir::plait";
}

def Plait_HasFactors : Plait_Interface<"HasFactors"> {
  let description = "An op that shardings propagate through, and that can be split.";
  let methods = [InterfaceMethod<"", "::mlir::plait::sharding::FactorMap", "getFactors">];
}

def Plait_IsFusible : Plait_Interface<"IsFusible"> {
  let description = "An op that can be part of a kernel. Its methods are rough counts, for the cost model.";
  let methods = [
    InterfaceMethod<"How many elements of an operand go into one element of the result.",
                    "double", "countTerms", (ins), "", "return 1;">,
    InterfaceMethod<"The instructions for one element. By default, each term takes one, or the body.",
                    "double", "countInstructions", (ins), "",
                    "return ::mlir::plait::countPlainInstructions($_op);">
  ];
}

def Plait_HasFormula : Plait_Interface<"HasFormula"> {
  let description = "An op of which any element can be computed alone, and so inside any kernel.";
  let methods = [
    InterfaceMethod<"Emits each result's element at `index`. By default, it is the one that is read.",
                    "::mlir::plait::Elements", "emitElements",
                    (ins "::mlir::plait::ElementEmitter &":$emitter,
                         "const ::mlir::plait::Index &":$index),
                    "", "return ::mlir::plait::emitWhatIsRead($_op, emitter, index);">,
    InterfaceMethod<"Names the elements that this takes. By default, they are at the same index.",
                    "void", "visitReads",
                    (ins "::mlir::plait::ReadVisitor &":$visitor,
                         "const ::mlir::plait::Index &":$index),
                    "", "::mlir::plait::readAtSameIndex($_op, visitor, index);">
  ];
}

def Plait_IsProduct : Plait_Interface<"IsProduct"> {
  let description = "An op that is a batch of matrix products, given the right view of its operands.";
  let methods = [
    InterfaceMethod<"", "::mlir::plait::Product", "getProduct">,
    InterfaceMethod<"Without those on padding.", "double", "countMultiplyAdds">
  ];
}

def Plait_IsCollective : Plait_Interface<"IsCollective"> {
  let description = "An op in which devices exchange data. Result i belongs to operand i.";
  let methods = [
    InterfaceMethod<"", "::mlir::Attribute", "getGroups">,
    InterfaceMethod<"What one device sends, by the cost of a ring.", "double", "getBytesSent">
  ];
  let verify = [{ return ::mlir::plait::verifyCollective($_op); }];
  let extraSharedClassDeclaration = [{
    int64_t getGroupSize() { return ::mlir::plait::groupSizeOf($_op.getGroups()); }
    std::vector<std::vector<int64_t>> listGroups() {
      return ::mlir::plait::listGroupsOf($_op.getGroups());
    }
  }];
}

// Each element of the result depends on the operands' elements at the same index alone.
def Plait_Pointwise : NativeOpTrait<"Pointwise"> { let cppNamespace = "::mlir::plait"; }
// The result's elements are those of the first operand, at indices that are always in bounds.
def Plait_View : NativeOpTrait<"View"> { let cppNamespace = "::mlir::plait"; }

// Each element of each operand is read once, whatever the size of the result.
def Plait_ReadsOnce : NativeOpTrait<"ReadsOnce"> { let cppNamespace = "::mlir::plait"; }

// Result i is operand i with some elements changed, and so is best computed in that one's memory.
def Plait_Update : NativeOpTrait<"Update"> { let cppNamespace = "::mlir::plait"; }

defvar Plait_Terms = DeclareOpInterfaceMethods<Plait_IsFusible, ["countTerms"]>;
defvar Plait_Instructions = DeclareOpInterfaceMethods<Plait_IsFusible, ["countInstructions"]>;
defvar Plait_Factors = DeclareOpInterfaceMethods<Plait_HasFactors>;
defvar Plait_Formula = DeclareOpInterfaceMethods<Plait_HasFormula, ["emitElements", "visitReads"]>;
defvar Plait_PointwiseFormula = DeclareOpInterfaceMethods<Plait_HasFormula, ["emitElements"]>;
defvar Plait_ViewFormula = DeclareOpInterfaceMethods<Plait_HasFormula, ["visitReads"]>;

class Plait_Op<string mnemonic, list<Trait> traits = []> : Op<Plait_Dialect, mnemonic, traits>;

// An op with one result, factors and a formula.
class Plait_Primitive<string mnemonic, list<Trait> traits = [], Trait formula = Plait_Formula>
    : Plait_Op<mnemonic, traits # [Pure, Plait_Factors, Plait_IsFusible, formula]> {
  let results = (outs Plait_Tensor:$result);
}

// A sliding window, with an entry for each dimension that it slides along. See WindowDim.
defvar Plait_WindowAttributes = (ins DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$low,
    DenseI64ArrayAttr:$high, DenseI64ArrayAttr:$input_dilation, DenseI64ArrayAttr:$window_dilation);

defvar Plait_Signature = " attr-dict `:` functional-type(operands, results)";

#endif
