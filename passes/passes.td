// The passes, by folder. Each is defined in the file of its name; compiler/pipeline.cc orders them.
include "mlir/Pass/PassBase.td"

class Plait_Pass<string name> : Pass<"plait-" # name, "::mlir::ModuleOp">;

defvar Plait_CpuOption =
    Option<"cpu", "cpu", "std::string", [{"host"}], "host, avx2, avx512, neon or portable">;

defvar Plait_MemoryLimitOption =
    Option<"memoryLimit", "memory-limit", "int64_t", "0",
           "The most bytes to plan for one device. It is an error if no plan fits">;
defvar Plait_ProcessMemoryOption =
    Option<"processMemory", "process-memory", "int64_t", "0",
           "Without a limit, the bytes that the devices of one process should fit in together">;

class Plait_CpuPass<string name, list<Option> more = []> : Plait_Pass<name> {
  let options = [
    Plait_CpuOption,
    Option<"threads", "threads", "int64_t", "1", "How many threads to cut work for">] # more;
}

// import/

def Import : Plait_Pass<"import"> {
  let summary = "Turns a StableHLO or plait module into one function of plait ops";
  let description = [{
    Calls are inlined, tuples are flattened, complex tensors become pairs of real ones, and each
    StableHLO, CHLO and Shardy op becomes plait ops. Afterwards the module has one function, and
    every op satisfies its shape rule.

    For example, with types and details left out:

    ```mlir
    %y = stablehlo.tanh %x : tensor<8xf32>
    ```

    becomes:

    ```mlir
    %y = plait.unary tanh %x : tensor<8xf32>
    ```
  }];
  let options = [Option<"function", "function", "std::string", "\"main\"", "The function to keep">,
                 ListOption<"sizes", "sizes", "int64_t", "A size for each `?` of its arguments">,
                 Option<"keepAssertions", "keep-assertions", "bool", "false",
                        "Check shape assertions as the program runs, too">];
  let dependentDialects = ["::mlir::plait::PlaitDialect"];
}

def PadDynamicShapes : Plait_Pass<"pad-dynamic-shapes"> {
  let summary = "Imports a program with dynamic shapes as one static program for all of them";
  let description = [{
    Each entry of `dimensions` stands for one `?` of the arguments, in order. It is a number, or
    `NAME:BOUND[:LEAST[:MULTIPLE]]`, or a name that came before. The pass imports the program at
    several sizes, and finds a formula for every size and constant that differs between those
    instances. The result has each tensor at its bound, with undefined padding. Whatever would read
    padding is masked, and the true sizes are further arguments.

    For example, with `dimensions=n:8`, and with types and details left out:

    ```mlir
    %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    ```

    becomes:

    ```mlir
    %inside = plait.compare lt %iota, %n
    %masked = plait.select %inside, %x, %zeros
    %y = plait.reduce %masked init %zero dims = [0]
    ```
  }];
  let options = [Option<"function", "function", "std::string", "\"main\"", "The function to keep">,
                 ListOption<"dimensions", "dimensions", "std::string", "What each `?` is">];
  let dependentDialects = ["::mlir::plait::PlaitDialect"];
}

// autodiff/

def Differentiate : Plait_Pass<"differentiate"> {
  let summary = "Replaces each autodiff.gradient by the ops that compute it, in reverse mode";
  let description = [{
    The pass walks back from the differentiated value, and asks each op for its gradient. Forward
    values are reused. Each `autodiff.composite` is then decomposed. The pass runs before
    `plait-import`, which refuses the `autodiff` dialect.

    For example, with types and details left out:

    ```mlir
    %y = plait.unary exp %x
    %g = autodiff.gradient %y by %x
    ```

    becomes:

    ```mlir
    %y = plait.unary exp %x
    %g = plait.binary mul %one, %y
    ```
  }];
}

// interpret/

def Interpret : Plait_Pass<"interpret"> {
  let summary = "Replaces the body of each public function without arguments by its results";
  let description = [{
    This is for tests. The reference interpreter computes the results, which are whole tensors even
    if the program is sharded.

    For example, with types and details left out:

    ```mlir
    %i = plait.iota dim = 0 : tensor<3xi32>
    return %i
    ```

    becomes:

    ```mlir
    %i = plait.constant dense<[0, 1, 2]> : tensor<3xi32>
    return %i
    ```
  }];
  let options = [Option<"maxIterations", "max-iterations", "int64_t", "1000000",
                        "Bounds the iterations of all loops together">];
}

// simplify/

def Simplify : Plait_Pass<"simplify"> {
  let summary = "Removes needless work from the graph";
  let description = [{
    One forward walk applies algebraic rules, composes views and merges equal ops. One backward walk
    then removes what is unused, down to single carries of loops.

    For example, with types and details left out:

    ```mlir
    %t = plait.transpose %x dims = [1, 0]
    %u = plait.transpose %t dims = [1, 0]
    return %u
    ```

    becomes:

    ```mlir
    return %x
    ```
  }];
  let options = [Option<"fold", "fold", "bool", "true", "Evaluate small constant subgraphs">];
}

def UnrollLoops : Plait_Pass<"unroll-loops"> {
  let summary = "Unrolls short counted loops of pointwise work, so that it fuses";
  let description = [{
    Fusion then keeps in registers what each trip would have written to memory. The rounds of a
    random number generator are the usual case.

    For example, with types and details left out:

    ```mlir
    %y = plait.while(...) { ... } do { plait.unary tanh ... }   // two trips
    ```

    becomes:

    ```mlir
    %t = plait.unary tanh %x
    %y = plait.unary tanh %t
    ```
  }];
}

// propagate/

def RewriteForSharding : Plait_Pass<"rewrite-for-sharding"> {
  let summary = "Rewrites ops into forms that need less traffic when they are split";
  let description = [{
    A shifted slice of a padded or joined tensor reads that tensor's source, so that only a halo moves.
    An FFT along a split dimension becomes one-dimensional FFTs with transposes between them.

    For example, with types and details left out:

    ```mlir
    %p = plait.pad %u low [1] high [1]        // %u has 64 elements, and is split
    %left = plait.slice %p [0] to [64]
    ```

    becomes:

    ```mlir
    %left = plait.pad %u low [1] high [-1]
    ```
  }];
  let options = [
    Option<"everywhere", "everywhere", "bool", "false",
           "Take every dimension to be split, since no shardings have been chosen yet">
  ];
}

// search/

def PropagateShardings : Plait_Pass<"propagate-shardings"> {
  let summary = "Infers a sharding for every value from the annotated ones";
  let description = [{
    Shardings flow forwards and backwards along the factors that an op's operands and results share,
    in the order of their priorities. A value without a sharding is replicated.

    For example, with types and details left out:

    ```mlir
    %y = plait.unary neg %x   // %x is split along "x"
    ```

    becomes:

    ```mlir
    %y = plait.unary neg %x {plait.sharding = [#sharding.spec<#mesh, [{"x"}, ...]>]}
    ```
  }];
  let options = [
    Option<"evenBoundary", "even-boundary", "bool", "false",
           "Infer only even splits over whole axes for arguments and results">,
    Option<"recordOrigins", "record-origins", "bool", "false",
           "Record which annotations each sharding came from">,
    Option<"weigh", "weigh", "bool", "false",
           "Where shardings conflict, price the other ways to settle that, and take the cheapest">
  ];
}

def AutoShard : Plait_Pass<"auto-shard"> {
  let summary = "Chooses the shardings that the annotations leave open, for a mesh and a memory limit";
  let description = [{
    The search gives mesh axes to groups of dimensions that must agree, prices each plan with the cost
    model, and checks the memory of the best ones against their real schedules. It writes only
    annotations, and the module attribute `plait.search`, which says what it chose.

    For example, with types and details left out:

    ```mlir
    %y = plait.dot %x, %w   // with mesh=data=8
    ```

    becomes:

    ```mlir
    %y = plait.dot %x, %w {plait.sharding = [#sharding.spec<#mesh, [{"data"}, ...]>]}
    ```
  }];
  let options = [
    Option<"mesh", "mesh", "std::string", "", "The axes and their sizes, as in x=4,y=8">,
    Plait_MemoryLimitOption, Plait_ProcessMemoryOption,
    Option<"evenBoundary", "even-boundary", "bool", "false",
           "Choose only even splits over whole axes for arguments and results">
  ];
}

// partition/

def Partition : Plait_Pass<"partition"> {
  let summary = "Turns a program with shardings into one device's program, with collectives";
  let description = [{
    This runs `plait-choose-placements`, `plait-insert-reshards` and `plait-lower-shards`.

    For example, with types and details left out:

    ```mlir
    %sum = plait.reduce %x ... : tensor<8xf32> -> tensor<f32>   // %x is split in two
    ```

    becomes:

    ```mlir
    %part = plait.reduce %x ... : tensor<4xf32> -> tensor<f32>
    %sum = plait.all_reduce add %part over(...)
    ```
  }];
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Fail, rather than warn, where an op needs a split operand gathered">,
    Option<"recordReasons", "record-reasons", "bool", "false",
           "Record in each collective's location why it is needed">
  ];
}

def ChoosePlacements : Plait_Pass<"choose-placements"> {
  let summary = "Chooses the shardings in which each op takes its operands and gives its results";
  let description = [{
    Of the ways to split an op, it takes the one that costs the fewest seconds, with the reshards
    before and after it. A result may be left as partial sums.

    For example, with types and details left out:

    ```mlir
    %y = plait.dot %x, %w   // both are split along the contracted dimension
    ```

    becomes:

    ```mlir
    %y = plait.dot %x, %w {plait.placement = {operands = [#columns, #rows],
                                              results = [#partial]}}
    ```
  }];
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Fail, rather than warn, where an op needs a split operand gathered">
  ];
}

def InsertReshards : Plait_Pass<"insert-reshards"> {
  let summary = "Adds a `plait.shard` wherever a tensor is needed in another sharding than it has";
  let description = [{
    Afterwards each op states the sharding in which it computes its results, and each operand has the
    sharding that its op takes. Constants and views are repeated where that saves a reshard.

    For example, with types and details left out:

    ```mlir
    %y = plait.dot %x, %w {plait.placement = ...}
    return %y
    ```

    becomes:

    ```mlir
    %p = plait.dot %x, %w {plait.sharding = [#partial]}
    %y = plait.shard %p #whole
    return %y
    ```
  }];
  let options = [
    Option<"recordReasons", "record-reasons", "bool", "false",
           "Record in each reshard's location why it is needed">
  ];
}

def LowerShards : Plait_Pass<"lower-shards"> {
  let summary = "Turns tensors into one device's shards, and reshards into collectives";
  let description = [{
    A shard is padded if the split is uneven. An op that reads across the borders of shards gets the
    exchanges that its rule needs, such as those of a halo.

    For example, with types and details left out:

    ```mlir
    %y = plait.shard %p #whole   // %p is #partial along "x"
    ```

    becomes:

    ```mlir
    %y = plait.all_reduce add %p over(<{"x"}>)
    ```
  }];
}

def StartReductions : Plait_Pass<"start-reductions"> {
  let summary = "Moves large all-reduces and reduce-scatters up to where their operands are computed";
  let description = [{
    A partial gradient takes the memory of the whole weight until it is reduced, so it should not wait
    for the update at the end of the program.

    For example, with types and details left out:

    ```mlir
    %g = plait.dot %a, %b
    %h = plait.dot %c, %d
    %s = plait.reduce_scatter add %g
    ```

    becomes:

    ```mlir
    %g = plait.dot %a, %b
    %s = plait.reduce_scatter add %g
    %h = plait.dot %c, %d
    ```
  }];
}

def ChunkProducts : Plait_Pass<"chunk-products"> {
  let summary = "Cuts a product and the large collective beside it into chunks that can overlap";
  let description = [{
    While one chunk travels, the next is computed. The pipeline runs this pass for a job of several
    processes, and for an artifact.

    For example, with types and details left out:

    ```mlir
    %p = plait.dot %x, %w
    %y = plait.all_reduce add %p
    ```

    becomes:

    ```mlir
    %p0 = plait.dot %x0, %w
    %y0 = plait.all_reduce add %p0
    %p1 = plait.dot %x1, %w
    %y1 = plait.all_reduce add %p1
    %y = plait.concatenate %y0, %y1
    ```
  }];
}

def RenumberDevices : Plait_Pass<"renumber-devices"> {
  let summary = "Has other devices play the parts of a partitioned program";
  let description = [{
    The runtime deals consecutive devices to each process. This pass serves a framework that has
    placed them otherwise.

    For example, with types and details left out:

    ```mlir
    %y = plait.collective_permute %x pairs([[0, 1]])   // with order=0,2,1,3
    ```

    becomes:

    ```mlir
    %y = plait.collective_permute %x pairs([[0, 2]])
    ```
  }];
  let options = [
    ListOption<"order", "order", "int64_t", "For each device, the one whose part it plays">
  ];
}

def CombineCollectives : Plait_Pass<"combine-collectives"> {
  let summary = "Merges small, independent collectives of one kind";
  let description = [{
    Each collective costs a meeting of the devices, however little it moves.

    For example, with types and details left out:

    ```mlir
    %0 = plait.all_reduce add %a over(#all)
    %1 = plait.all_reduce add %b over(#all)
    ```

    becomes:

    ```mlir
    %0:2 = plait.all_reduce add %a, %b over(#all)
    ```
  }];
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

// arrange/

def ArrangeUpdates : Plait_Pass<"arrange-updates"> {
  let summary = "Rewrites updates so that their time follows the elements that they touch";
  let description = [{
    A `select` between a tensor and an update of it becomes a masked update. Adding an update of zeros
    to a tensor that a loop carries becomes an update of that tensor. A scatter that marks one element
    in each row of a constant becomes a comparison. What reads a tensor moves ahead of its update.

    For example, with types and details left out:

    ```mlir
    %new = plait.dynamic_update %x[%i], %v
    %y = plait.select %flag, %new, %x
    ```

    becomes:

    ```mlir
    %old = plait.dynamic_slice %x[%i]
    %either = plait.select %flag_at_i, %v, %old
    %y = plait.dynamic_update %x[%i], %either
    ```
  }];
}

def SwapDots : Plait_Pass<"swap-dots"> {
  let summary = "Computes a transposed product by swapping its operands";
  let description = [{
    The result is then written in order, and pointwise ops between the product and the transpose
    become its epilogue.

    For example, with types and details left out:

    ```mlir
    %c = plait.dot %a, %b batch [] x [] contract [1] x [0]
    %t = plait.transpose %c dims = [1, 0]
    ```

    becomes:

    ```mlir
    %t = plait.dot %b, %a batch [] x [] contract [0] x [1]
    ```
  }];
}

def ExpandFilterGradients : Plait_Pass<"expand-filter-gradients"> {
  let summary = "Turns a depthwise convolution's filter gradient into reductions that share a pass";
  let description = [{
    By its formula, each tap of the filter would make a pass of its own over both images. Here the
    images are cut into blocks, which threads share. The taps of one line of the filter become one
    reduction of several tensors, and the other lines follow while the block is in the cache.

    For example, with types and details left out:

    ```mlir
    %dw = plait.convolution %x, %dy ...   // one feature in each group, 3 x 3 taps
    ```

    becomes:

    ```mlir
    %taps:3 = plait.reduce ...
    %dw = plait.concatenate ...
    ```
  }];
}

def ArrangeConvolutions : Plait_Pass<"arrange-convolutions"> {
  let summary = "Chooses the algorithm of each convolution";
  let description = [{
    A convolution of a dilated input becomes dense ones, for the phases of its result. One with a
    window of 3 x 3 becomes Winograd's F(2x2, 3x3), if the cost model finds that faster.

    For example, with types and details left out:

    ```mlir
    %y = plait.convolution %x, %w {input_dilation = [2]}   // 4 taps, 8 features
    ```

    becomes:

    ```mlir
    %phases = plait.convolution %x, %taps {input_dilation = [1]}   // 2 taps, 2 x 8 features
    %y = plait.reshape %phases
    ```
  }];
  let options = [Plait_CpuOption,
                 Option<"winograd", "winograd", "bool", "true", "Whether to consider Winograd's">];
}

def ExpandFfts : Plait_Pass<"expand-ffts"> {
  let summary = "Replaces Fourier transforms by butterflies and pointwise ops";
  let description = [{
    Lines are packed side by side into panels, so that each lane of a vector transforms its own.
    A long line is cut into many short ones, a large prime factor becomes a convolution, and a real
    transform of even length is a complex one of half that.

    For example, with types and details left out:

    ```mlir
    %y:2 = plait.routine "fft"(%re, %im) [0, 64]   // 1000 lines
    ```

    becomes:

    ```mlir
    %first:2 = plan.butterfly %panels_re, %panels_im dim = 1 : tensor<125x8x8x8xf32>
    // A multiplication by twiddle factors, and a transpose
    %second:2 = plan.butterfly %turned_re, %turned_im dim = 1 : tensor<125x8x8x8xf32>
    ```
  }];
  let options = [Plait_CpuOption];
}

def ExpandSmallMatrices : Plait_Pass<"expand-small-matrices"> {
  let summary = "Replaces Cholesky and LU factors of small real matrices, and solves, by generated code";
  let description = [{
    Vectors run across the batch, or across a solve's right-hand sides.

    For example, with types and details left out:

    ```mlir
    %l = plait.routine "cholesky"(%a) : tensor<1000x6x6xf32>
    ```

    becomes:

    ```mlir
    %panels = plan.cholesky %packed : tensor<125x6x6x8xf32>
    ```
  }];
  let options = [Plait_CpuOption];
}

def ArrangeSorts : Plait_Pass<"arrange-sorts"> {
  let summary = "Selects where only the end of a sort is used, and shares long sorts between threads";
  let description = [{
    Both apply only to sorts that compare one key, whose result no method changes.

    For example, with types and details left out:

    ```mlir
    %sorted = plait.sort %x dim = 0 : tensor<50000xi32>
    %best = plait.slice %sorted [0] to [5]
    ```

    becomes:

    ```mlir
    %best = plan.top_k %x dim = 0 : tensor<50000xi32> -> tensor<5xi32>
    ```
  }];
  let options = [Option<"threads", "threads", "int64_t", "1", "How many threads to cut work for">];
}

def SeparateReductions : Plait_Pass<"separate-reductions"> {
  let summary = "Turns reductions and windows into simpler ones that take less time";
  let description = [{
    An argmax becomes a maximum, and the least position that holds it. Independent results of one
    reduction are found apart. Large windows are taken one dimension at a time, and long ones that
    overlap from running results, so that their time does not grow with their size.

    For example, with types and details left out:

    ```mlir
    %pooled = plait.reduce_window %x ... {sizes = [15, 15]}
    ```

    becomes:

    ```mlir
    %rows = plait.reduce_window %x ... {sizes = [15, 1]}
    %pooled = plait.reduce_window %rows ... {sizes = [1, 15]}
    ```
  }];
}

def NarrowFactors : Plait_Pass<"narrow-factors"> {
  let summary = "Lets each product read its operands in the types that they are stored in";
  let description = [{
    The product converts them as it reads them, and their types choose its microkernel.

    For example, with types and details left out:

    ```mlir
    %wide = plait.convert %w : tensor<64x64xi8> -> tensor<64x64xf32>
    %y = plait.dot %x, %wide : (tensor<8x64xf32>, tensor<64x64xf32>) -> tensor<8x64xf32>
    ```

    becomes:

    ```mlir
    %y = plait.dot %x, %w : (tensor<8x64xf32>, tensor<64x64xi8>) -> tensor<8x64xf32>
    ```
  }];
}

def SplitReductions : Plait_Pass<"split-reductions"> {
  let summary = "Cuts long reductions, scans and scatters into parts that threads can share";
  let description = [{
    The parts depend on the shape alone, so the result has the same bits for any number of threads.

    For example, with types and details left out:

    ```mlir
    %sum = plait.reduce %x ... : tensor<98304xf32> -> tensor<f32>
    ```

    becomes:

    ```mlir
    %parts = plait.reduce ... : tensor<6x16384xf32> -> tensor<6xf32>
    %sum = plait.reduce %parts ... : tensor<6xf32> -> tensor<f32>
    ```
  }];
}

// fuse/

def Fuse : Plait_Pass<"fuse"> {
  let summary = "Groups ops into kernels, and shares the kernels that are equal";
  let description = [{
    The pass first decides which tensors are stored, and marks their ops `plan.stage`. The others
    are computed where they are used. Stages that work row by row on each other's results then share
    a kernel.

    For example, with types and details left out:

    ```mlir
    %n = plait.unary neg %x
    %e = plait.unary exp %n
    ```

    becomes:

    ```mlir
    %e = plan.call @unary_0(%x)

    plan.kernel @unary_0 {
    ^bb0(%x: tensor<8xf32>):
      %n = plait.unary neg %x
      %e = plait.unary exp %n {plan.stage}
      plait.yield %e
    }
    ```
  }];
}

// schedule/

def OrderCalls : Plait_Pass<"order-calls"> {
  let summary = "Moves calls that free memory as early as they can go";
  let description = [{
    A call moves up only if it frees at least as much memory as it takes. A weight's update thus
    follows its gradient, and not the whole backward pass.

    For example, with types and details left out:

    ```mlir
    %a = plan.call @large(%x)
    %b = plan.call @large(%y)
    %c = plan.call @shrink(%a)
    ```

    becomes:

    ```mlir
    %a = plan.call @large(%x)
    %c = plan.call @shrink(%a)
    %b = plan.call @large(%y)
    ```
  }];
}

def OverlapCollectives : Plait_Pass<"overlap-collectives"> {
  let summary = "Starts collectives early and uses their results late, so that work hides them";
  let description = [{
    Of the ops between two collectives, only those that the second needs stay before it. The
    pipeline runs this pass for a job of several processes, and for an artifact.

    For example, with types and details left out:

    ```mlir
    %e = plait.unary exp %x
    %s = plait.unary sin %x
    %sum = plait.all_reduce add %e over(#all)
    ```

    becomes:

    ```mlir
    %e = plait.unary exp %x
    %sum = plait.all_reduce add %e over(#all)
    %s = plait.unary sin %x
    ```
  }];
}

def FitMemory : Plait_Pass<"fit-memory"> {
  let summary = "Gathers and computes tensors again, rather than keep them, until the program fits";
  let description = [{
    At the moment of the peak, it drops the idle tensors that cost the fewest seconds for each byte to
    get back. It repeats all-gathers and kernels without products, and nothing if the program fits.

    For example, with types and details left out:

    ```mlir
    %w = plait.all_gather %shard
    %y = plan.call @forward(%x, %w)
    ...
    %d = plan.call @backward(%g, %w)
    ```

    becomes:

    ```mlir
    %w = plait.all_gather %shard
    %y = plan.call @forward(%x, %w)
    ...
    %again = plait.all_gather %shard
    %d = plan.call @backward(%g, %again)
    ```
  }];
  let options = [
    Plait_MemoryLimitOption, Plait_ProcessMemoryOption
  ];
}

def PlanBuffers : Plait_Pass<"plan-buffers"> {
  let summary = "Gives every tensor a place in memory, and turns the function into a program";
  let description = [{
    Temporaries share one arena, by their lifetimes. Updates and loop carries are in place where
    nothing else needs the old value, and are copied otherwise.

    For example, with types and details left out:

    ```mlir
    %t = plan.call @f(%x)
    %y = plan.call @g(%t)
    ```

    becomes:

    ```mlir
    plan.launch @f [#plan.buffer<argument 0 : ...>] -> [#plan.buffer<arena 0 : ...>]
    plan.launch @g [#plan.buffer<arena 0 : ...>] -> [#plan.buffer<result 0 : ...>]
    ```
  }];
}

def MarkSteps : Plait_Pass<"mark-steps"> {
  let summary = "Tells a profile where each step of a native loop begins";
  let description = [{
    It runs only for a program that is compiled to be profiled.

    For example, with types and details left out:

    ```mlir
    plan.loop { ... } while %flag { plan.launch @dot_0 ... }
    ```

    becomes:

    ```mlir
    plan.loop { ... } while %flag { plan.invoke 0 [] -> []  plan.launch @dot_0 ... }
    plan.routine "mark:dot_0" [flops, bytes]
    ```
  }];
}

// tile/

def TileProducts : Plait_CpuPass<"tile-products", [
    Option<"variant", "variant", "int64_t", "0", "Which of the autotuner's variants to use">]> {
  let summary = "Chooses the strategy and the tiles of each matmul, bmm and convolution";
  let description = [{
    The choice follows from the product's sizes, from how access analysis finds its operands to lie
    in memory, and from the CPU. Only the numbers of blocks depend on the number of threads, so the
    result's bits do not. A product that has a tiling already keeps it.

    For example, with types and details left out:

    ```mlir
    %c = plait.dot %a, %b ... {plan.tiling}
    ```

    becomes:

    ```mlir
    %c = plait.dot %a, %b ... {plan.tiling = #tile.tiling<strategy = packed, rows = 6, columns = 16, ...>}
    ```
  }];
}

def TileKernels : Plait_CpuPass<"tile-kernels"> {
  let summary = "Turns each kernel into loops over blocks, with explicit buffers";
  let description = [{
    Arguments and results become buffers, and what lies between stages becomes scratch memory of one
    block's size. A product becomes loops over its blocks around a `tile.gemm` and a `tile.map` for
    its epilogue. Attention becomes its loops over queries and keys. Any other stage becomes a
    `tile.compute`. No block need divide its dimension.

    For example, with types and details left out:

    ```mlir
    plan.kernel @k {
    ^bb0(%x: tensor<8xf32>):
      %e = plait.unary exp %x {plan.stage}
      plait.yield %e
    }
    ```

    becomes:

    ```mlir
    tile.kernel @k(%in: memref<8xf32>, %out: memref<8xf32>) ... {
      %x = tile.tensor %in[%c0] strides [1]
      %place = tile.tensor %out[%c0] strides [1]
      %e = plait.unary exp %x
      tile.compute %e from %c0 count 8 into %place
    }
    ```
  }];
}

// pack/

def HoistPacking : Plait_CpuPass<"hoist-packing"> {
  let summary = "Packs a product's rhs ahead of a loop that does not change it. Runs before fusion";
  let description = [{
    A constant rhs becomes a `plan.packed_constant` instead, which is packed at compile time. Either
    happens only where the cost model expects a gain.

    The product reads the panels where they lie, through `plait.unpack`. An rhs that many threads
    would each pack for their own rows is packed once, for all of them.

    For example, with types and details left out:

    ```mlir
    plait.while(...) { ... plait.dot %h, %w ... }
    ```

    becomes:

    ```mlir
    %panels = plait.pack %w width = 16 {plan.stage}
    plait.while(...) { %same = plait.unpack %panels ... plait.dot %h, %same ... }
    ```
  }];
}

def PackOperands : Plait_Pass<"pack-operands"> {
  let options = [Plait_CpuOption];
  let summary = "Turns each packed product into packing and microkernels";
  let description = [{
    A block of rhs is packed into panels, ahead of the loop over the strips of lhs, unless it lies
    in panels already. A strip of lhs is packed only if the tiling says so. Ragged rows and columns
    get microkernels of their own.

    For example, with types and details left out:

    ```mlir
    scf.for %strip = ... {
      tile.gemm %lhs, %rhs[...] into %sums {microkernel = "avx2", ...}
    }
    ```

    becomes:

    ```mlir
    %panels = tile.alloc
    tile.pack panels %rhs[...] into %panels
    scf.for %strip = ... {
      tile.microkernel "avx2" %a[...], %panels[...] into %c[...]
    }
    ```
  }];
}

// vectorize/

def Vectorize : Plait_CpuPass<"vectorize"> {
  let summary = "Turns each block op into loops of loads, arithmetic and stores on vectors";
  let description = [{
    For each block op, access analysis prices the directions and widths in which vectors could run,
    and the cheapest is written by following the tensors' formulas. A product that is not packed
    becomes register tiles. No tensor remains afterwards.

    For example, with types and details left out:

    ```mlir
    %y = plait.unary neg %x
    tile.compute %y from %c0 count 1024 into %place
    ```

    becomes:

    ```mlir
    scf.for %i = %c0 to %c64 step %c1 {
      %at = tile.index 0 + 16 * %i
      %v = tile.load %in[%at : i64] -> vector<16xf32>
      %n = llvm.fneg %v
      tile.store %n, %out[%at : i64]
    }
    ```
  }];
}

// lower/

def LowerToLLVM : Plait_Pass<"lower-to-llvm"> {
  let options = [Plait_CpuOption];
  let summary = "Turns each vectorized kernel into a function with the runtime's kernel ABI";
  let description = [{
    Buffers become pointers, index expressions become arithmetic, and each `tile.parallel` becomes a
    loop over the calling task's share. A load becomes a plain one, a load and a shuffle, or a
    gather, as its lanes allow. Equal microkernels become one function of the module.

    For example, with types and details left out:

    ```mlir
    %v = tile.load %in[%at : i64] : memref<1024xf32> -> vector<16xf32>
    ```

    becomes:

    ```mlir
    %p = llvm.getelementptr %in[%at] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    %v = llvm.load %p : !llvm.ptr -> vector<16xf32>
    ```
  }];
}

def MergeKernels : Plait_Pass<"merge-kernels"> {
  let summary = "Makes kernels that differ only in their sizes share their code";
  let description = [{
    The shared function takes the sizes as arguments, so LLVM's time grows with the kinds of kernel
    and not with their number. Kernels in loops run often, and keep their own code.

    For example, with types and details left out:

    ```mlir
    llvm.func @a(...) { scf.for ... to %c64 ... }
    llvm.func @b(...) { scf.for ... to %c128 ... }
    ```

    becomes:

    ```mlir
    llvm.func @a_any_size(..., %n: i64) { scf.for ... to %n ... }
    llvm.func @a(...) { llvm.call @a_any_size(..., %c64) }
    llvm.func @b(...) { llvm.call @a_any_size(..., %c128) }
    ```
  }];
  let options = [Option<"minKernels", "min-kernels", "int64_t", "64",
                        "A program with fewer distinct kernels is left alone">];
}

def CompileLoops : Plait_Pass<"compile-loops"> {
  let summary = "Turns each loop without collectives into one native function";
  let description = [{
    A trip then costs no more than its kernels. Small kernels are inlined, small buffers become
    local variables, and the loop polls for cancellation.

    For example, with types and details left out:

    ```mlir
    plan.loop { plan.launch @test ... } while ... { plan.launch @step ... }
    ```

    becomes:

    ```mlir
    plan.launch @loop_0 ...

    llvm.func @loop_0(...) { scf.while { llvm.call @test ... } do { llvm.call @step ... } }
    ```
  }];
}

def LowerControlFlow : Plait_Pass<"lower-control-flow"> {
  let summary = "Replaces the structured loops and branches of generated code by jumps";
  let description = [{
    Afterwards all generated code is in the LLVM dialect. This is a direct rewrite, since dialect
    conversion takes many times as long.

    For example, with types and details left out:

    ```mlir
    scf.if %c { ... }
    ```

    becomes:

    ```mlir
      llvm.cond_br %c, ^then, ^after
    ^then:
      ...
      llvm.br ^after
    ^after:
    ```
  }];
}
