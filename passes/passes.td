// The passes, by folder. Each is defined in the file of its name; compiler/pipeline.cc orders them.
include "mlir/Pass/PassBase.td"

class Plait_Pass<string name> : Pass<"plait-" # name, "::mlir::ModuleOp">;

// import/

def Import : Plait_Pass<"import"> {
  let summary = "Turns a StableHLO or plait module into one function of plait ops";
  let options = [Option<"function", "function", "std::string", "\"main\"", "The function to keep">];
  let dependentDialects = ["::mlir::plait::PlaitDialect"];
}

// autodiff/

def Differentiate : Plait_Pass<"differentiate"> {
  let summary = "Replaces each autodiff.gradient by the ops that compute it, in reverse mode";
  let description = "Runs before `plait-import`, which refuses the `autodiff` dialect.";
}

// interpret/

def Interpret : Plait_Pass<"interpret"> {
  let summary = "Replaces the body of each public function without arguments by its results";
  let description = "For tests. The reference interpreter computes them; they are whole tensors.";
  let options = [Option<"maxIterations", "max-iterations", "int64_t", "1000000",
                        "Bounds the iterations of all loops together">];
}

// simplify/

def Simplify : Plait_Pass<"simplify"> {
  let summary = "Removes needless work from the graph";
  let options = [Option<"fold", "fold", "bool", "true", "Evaluate small constant subgraphs">];
}

def UnrollLoops : Plait_Pass<"unroll-loops"> {
  let summary = "Unrolls short counted loops of pointwise work, so that it fuses";
}

// propagate/

def PropagateShardings : Plait_Pass<"propagate-shardings"> {
  let summary = "Infers a sharding for every value from the annotated ones";
  let options = [
    Option<"evenBoundary", "even-boundary", "bool", "false",
           "Infer only even splits over whole axes for arguments and results">,
    Option<"recordOrigins", "record-origins", "bool", "false",
           "Record which annotations each sharding came from">
  ];
}

// partition/

def Partition : Plait_Pass<"partition"> {
  let summary = "Turns a program with shardings into one device's program, with collectives";
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Fail, rather than warn, where an op needs a split operand gathered">,
    Option<"recordReasons", "record-reasons", "bool", "false",
           "Record in each collective's location why it is needed">
  ];
}

def CombineCollectives : Plait_Pass<"combine-collectives"> {
  let summary = "Merges small, independent collectives of one kind";
}

// attention/

def ArrangeAttention : Plait_Pass<"arrange-attention"> {
  let summary = "Turns attention and its gradient into ops that never store the scores";
  let description = [{
    The pass starts from each exponential of a product of queries and keys, and follows every tensor
    of that size which pointwise ops and views make from the product. If all of them end in maxima,
    sums and products along the queries or the keys, then each maximum becomes a `plan.attention`,
    and the sums and products that remain become `plan.attention_backward` ops. Masks, biases and
    scales move into the ops' bodies, however they are spelled.

    For example, `softmax(where(mask, q @ k.T, -inf)) @ v` becomes:

    ```mlir
    %max, %sum, %out = plan.attention queries(%q) keys(%k) captures(%mask) values(%v) ... {
    ^bb0(%score: tensor<f32>, %visible: tensor<i1>):
      %hidden = plait.constant dense<0xFF800000> : tensor<f32>
      %0 = plait.select %visible, %score, %hidden : tensor<f32>
      plait.yield %0 : tensor<f32>
    }
    ```
  }];
  let options = [Option<"skipMasked", "skip-masked", "bool", "true",
                        "Leave out blocks whose weights are all zero, even if they hold NaN">];
}

// fuse/

def SwapDots : Plait_Pass<"swap-dots"> {
  let summary = "Computes a transposed product by swapping its operands";
}

def ExpandFilterGradients : Plait_Pass<"expand-filter-gradients"> {
  let summary = "Turns a depthwise convolution's filter gradient into reductions that share a pass";
}

def SplitReductions : Plait_Pass<"split-reductions"> {
  let summary = "Cuts long reductions into parts that threads can share";
}

def Fuse : Plait_Pass<"fuse"> {
  let summary = "Groups ops into kernels, and shares the kernels that are equal";
}

// schedule/

def OrderCalls : Plait_Pass<"order-calls"> {
  let summary = "Moves calls that free memory as early as they can go";
}

def OverlapCollectives : Plait_Pass<"overlap-collectives"> {
  let summary = "Starts collectives early and uses their results late, so that work hides them";
}

def PlanBuffers : Plait_Pass<"plan-buffers"> {
  let summary = "Gives every tensor a place in memory, and turns the function into a program";
}

// tile/

defvar Plait_CpuOption =
    Option<"cpu", "cpu", "std::string", [{"host"}], "host, avx2, avx512, neon or portable">;

class Plait_CpuPass<string name, list<Option> more = []> : Plait_Pass<name> {
  let options = [
    Plait_CpuOption,
    Option<"threads", "threads", "int64_t", "1", "How many threads to cut work for">] # more;
}

def TileProducts : Plait_CpuPass<"tile-products", [
    Option<"variant", "variant", "int64_t", "0", "Which of the autotuner's variants to use">]> {
  let summary = "Chooses the strategy and the tiles of each matmul, bmm and convolution";
}

def TileKernels : Plait_CpuPass<"tile-kernels"> {
  let summary = "Turns each kernel into loops over blocks, with explicit buffers";
}

// pack/

def HoistPacking : Plait_Pass<"hoist-packing"> {
  let options = [Plait_CpuOption];
  let summary = "Packs a product's rhs ahead of a loop that does not change it. Runs before fusion";
}

def PackOperands : Plait_Pass<"pack-operands"> {
  let options = [Plait_CpuOption];
  let summary = "Turns each packed product into packing and microkernels";
}

// vectorize/

def Vectorize : Plait_CpuPass<"vectorize"> {
  let summary = "Turns each block op into loops of loads, arithmetic and stores on vectors";
}

// lower/

def LowerToLLVM : Plait_Pass<"lower-to-llvm"> {
  let options = [Plait_CpuOption];
  let summary = "Turns each vectorized kernel into a function with the runtime's kernel ABI";
}

def MergeKernels : Plait_Pass<"merge-kernels"> {
  let summary = "Makes kernels that differ only in their sizes share their code";
  let options = [Option<"minKernels", "min-kernels", "int64_t", "64",
                        "A program with fewer distinct kernels is left alone">];
}

def CompileLoops : Plait_Pass<"compile-loops"> {
  let summary = "Turns each loop without collectives into one native function";
}

def LowerControlFlow : Plait_Pass<"lower-control-flow"> {
  let summary = "Replaces the structured loops and branches of generated code by jumps";
}
