// Generated kernels: products, the speed cliffs that other compilers have, and compile time.
#include "plait/compile.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>
#include <benchmark/benchmark.h>

#include <algorithm>

namespace plait {
namespace {

using absl::StrAppend;
using absl::Substitute;
using benchmark::State;

Compilation compileText(const std::string &text) {
  return compile(Module::parse(text).value(), {.useCache = false}).value();
}

void timeRuns(State &state, const std::string &text) {
  Compilation compiled = compileText(text);
  std::vector<DeviceArray> arguments;
  for (const Port &port : compiled.executable.arguments()) {
    // This byte repeated is a small, normal number in every float type.
    Array array = Array::create(port.type, [](std::span<std::byte> bytes) {
                    std::ranges::fill(bytes, std::byte{0x3c});
                    return absl::OkStatus();
                  }).value();
    arguments.push_back(compiled.executable.placeArgument(arguments.size(), array).value());
  }
  auto run = [&] {
    benchmark::DoNotOptimize(compiled.executable.run(compiled.mesh, arguments).value());
  };
  run();
  while (state.KeepRunning())
    run();
  if (int64_t flops = compiled.statistics.flopsPerDevice)
    state.counters["flops"] = {static_cast<double>(flops),
                               benchmark::Counter::kIsIterationInvariantRate};
}

/// The arguments are the batch, M, K and N. lhs and rhs are widened from `inputs` and `weights`.
void product(State &state, const char *element, const char *inputs, const char *weights) {
  timeRuns(state, Substitute(R"(
    !a = tensor<$0x$1x$2x$4>
    !b = tensor<$0x$2x$3x$4>
    !c = tensor<$0x$1x$3x$4>
    func.func @main(%x: tensor<$0x$1x$2x$6>, %w: tensor<$0x$2x$3x$5>) -> !c {
      %a = plait.convert %x : tensor<$0x$1x$2x$6> -> !a
      %b = plait.convert %w : tensor<$0x$2x$3x$5> -> !b
      %c = plait.dot %a, %b batch [0] x [0] contract [2] x [1] : (!a, !b) -> !c
      return %c : !c
    })",
                             state.range(0), state.range(1), state.range(2), state.range(3),
                             element, weights, inputs));
}
BENCHMARK_CAPTURE(product, f32, "f32", "f32", "f32")
    ->Args({1, 1000, 1000, 1000})
    ->Args({1, 100, 100, 100})
    ->Args({1, 1, 4096, 4096})
    ->Args({64, 96, 96, 96})
    ->Args({30000, 4, 4, 4})
    ->UseRealTime();
BENCHMARK_CAPTURE(product, f64, "f64", "f64", "f64")->Args({1, 1000, 1000, 1000})->UseRealTime();
BENCHMARK_CAPTURE(product, bf16_weights, "f32", "f32", "bf16")
    ->Args({1, 1, 4096, 4096})
    ->UseRealTime();
BENCHMARK_CAPTURE(product, int8_weights, "f32", "f32", "i8")
    ->Args({1, 1, 4096, 4096})
    ->UseRealTime();
BENCHMARK_CAPTURE(product, bf16, "f32", "bf16", "bf16")->Args({1, 1000, 1000, 1000})->UseRealTime();
BENCHMARK_CAPTURE(product, int8, "i32", "i8", "i8")->Args({1, 1000, 1000, 1000})->UseRealTime();

/// A function that carries `count` values of type !c, named %c0 and so on, through `trips` runs of
/// `body`. That may use the counter %i and the argument %y of type !y, and defines %d0 and so on.
std::string countedLoop(const std::string &aliases, int64_t count, int64_t trips,
                        const std::string &body) {
  std::string carried, names, next, types, results;
  for (int64_t i = 0; i < count; ++i) {
    const char *comma = i == 0 ? "" : ", ";
    StrAppend(&carried, comma, "%c", i, ": !c");
    StrAppend(&names, comma, "%x", i);
    StrAppend(&next, comma, "%d", i);
    StrAppend(&types, comma, "!c");
    StrAppend(&results, comma, "%end#", i + 1);
  }
  return aliases + Substitute(R"(
    !i = tensor<i32>
    func.func @main($8, %y: !y) -> ($3) {
      %zero = plait.constant dense<0> : !i
      %one = plait.constant dense<1> : !i
      %trips = plait.constant dense<$5> : !i
      %end:$6 = plait.while(%zero, $1) : (!i, $3) -> (!i, $3) {
      ^bb0(%i: !i, $0):
        %more = plait.compare lt %i, %trips : !i
        plait.yield %more : tensor<i1>
      } do {
      ^bb0(%i: !i, $0):
        %j = plait.binary add %i, %one : !i
        $7
        plait.yield %j, $2 : !i, $3
      }
      return $4 : $3
    })",
                              carried, names, next, types, results, trips, count + 1, body,
                              absl::StrReplaceAll(carried, {{"%c", "%x"}}));
}

/// 900 updates of eight elements, in a carried tensor of the given length.
void smallUpdates(State &state) {
  timeRuns(state,
           countedLoop(Substitute("!c = tensor<$0xf32> !y = tensor<8xf32>", state.range(0)), 1, 900,
                       "%d0 = plait.dynamic_update %c0[%i], %y : (!c, !y, !i) -> !c"));
}
BENCHMARK(smallUpdates)->Arg(1000)->Arg(100000)->UseRealTime();

/// 10,000 steps on sixty numbers, held in the given number of carried tensors.
void carries(State &state) {
  std::string body;
  for (int64_t i = 0; i < state.range(0); ++i)
    body += Substitute("%d$0 = plait.binary add %c$0, %y : !c\n", i);
  timeRuns(state, countedLoop(Substitute("!c = tensor<$0xf32> !y = !c", 60 / state.range(0)),
                              state.range(0), 10000, body));
}
BENCHMARK(carries)->Arg(1)->Arg(60)->UseRealTime();

/// A filter's gradient, once on its own or 20 times in a loop.
void convolutionGradient(State &state) {
  std::string aliases =
      "!c = tensor<32x32x32x1x8xf32> !y = tensor<32x32x8x1x32xf32> !g = tensor<32x3x3x1x32xf32>";
  std::string gradient =
      R"(%g = plait.convolution %c0, %y {low = array<i64: 1, 1>, high = array<i64: 1, 1>,
      strides = array<i64: 1, 1>, input_dilation = array<i64: 1, 1>, window_dilation = array<i64: 1, 1>}
      : (!c, !y) -> !g )";
  std::string feedBack =
      R"(%h = plait.slice %g [0, 0, 0, 0, 0] to [32, 3, 3, 1, 8] step [1, 1, 1, 1, 1]
      : (!g) -> tensor<32x3x3x1x8xf32>
      %d0 = plait.dynamic_update %c0[%i, %i, %i, %i, %i], %h : (!c, tensor<32x3x3x1x8xf32>, !i, !i, !i, !i, !i) -> !c)";
  timeRuns(state, state.range(0) == 1
                      ? aliases + " func.func @main(%c0: !c, %y: !y) -> !g {" + gradient +
                            "return %g : !g }"
                      : countedLoop(aliases, 1, state.range(0), gradient + feedBack));
}
BENCHMARK(convolutionGradient)->Arg(1)->Arg(20)->UseRealTime();

/// Compiles the given number of layers x = tanh(x @ w), with one width or with one for each layer.
void compileChain(State &state, bool varies) {
  auto width = [&](int64_t layer) { return varies ? 16 + layer * layer * 37 % 2503 % 240 : 64; };
  int64_t layers = state.range(0);
  std::string arguments = Substitute("%x0: tensor<32x$0xf32>", width(0)), body;
  for (int64_t i = 0; i < layers; ++i) {
    StrAppend(&arguments, Substitute(", %w$0: tensor<$1x$2xf32>", i, width(i), width(i + 1)));
    body += Substitute(R"(
      %y$0 = plait.dot %x$0, %w$0 batch [] x [] contract [1] x [0]
          : (tensor<32x$2xf32>, tensor<$2x$3xf32>) -> tensor<32x$3xf32>
      %x$1 = plait.unary tanh %y$0 : tensor<32x$3xf32>)",
                       i, i + 1, width(i), width(i + 1));
  }
  Module module =
      Module::parse(
          Substitute(
              "func.func @main($0) -> tensor<32x$1xf32> { $2 return %x$3 : tensor<32x$1xf32> }",
              arguments, width(layers), body, layers))
          .value();
  while (state.KeepRunning())
    state.counters["kernels"] =
        static_cast<double>(compile(module, {.useCache = false}).value().statistics.kernels);
}
BENCHMARK_CAPTURE(compileChain, equal, false)
    ->Arg(250)
    ->Arg(2500)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();
BENCHMARK_CAPTURE(compileChain, varying, true)
    ->Arg(250)
    ->Arg(2500)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

} // namespace
} // namespace plait
