#include "plait/compile.h"

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <thread>

namespace plait {
namespace {

using testing::ExitedWithCode;

constexpr std::string_view kSquare = R"(
  sdy.mesh @mesh = <["x"=2, "y"=1]>
  func.func @main(%a: tensor<512x512xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>})
      -> tensor<512x512xf32> {
    %0 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0]
        : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
    return %0 : tensor<512x512xf32>
  })";

/// Whether the square of a matrix of twos comes out right.
bool squaresTwos(const Compilation &compiled, int threads = 0) {
  float two = 2;
  Array twos = Array::copyOf({{DType::F32, {512, 512}}, &two, {0, 0}}).value();
  DeviceArray argument = compiled.executable.placeArgument(0, twos).value();
  RunResult run =
      compiled.executable.run(compiled.mesh, {&argument, 1}, {.threads = threads}).value();
  return std::ranges::count(run.results[0].toHost().value().values<float>(), 2048) == 512 * 512;
}

Compilation compileSquare(int threads = 0) {
  return compile(Module::parse(kSquare).value(), {.threads = threads}).value();
}

TEST(Compiling, GivesTheDeclaredMeshAndOutlivesTheModule) {
  Compilation compiled = compileSquare();
  EXPECT_EQ(compiled.mesh.toString(), R"(["x"=2, "y"=1])");
  EXPECT_TRUE(squaresTwos(compiled));
}

TEST(Compiling, LeavesTheModuleAsItWasForAnyThread) {
  Module module = Module::parse(kSquare).value();
  std::string before = module.toString();
  EXPECT_FALSE(compile(module, {.function = "absent"}).ok());
  auto use = [&] { EXPECT_TRUE(squaresTwos(compile(module).value())); };
  std::thread other(use);
  use();
  other.join();
  EXPECT_EQ(module.toString(), before);
}

// Each statement under EXPECT_EXIT runs in a forked child.

TEST(Compiling, PlansRoomForOnlyAFewOfManyTemporaries) {
  // Each histogram counts the bins of its own sorted million, and all the sorts come first.
  std::string sorts, counts;
  for (int i = 0; i < 36; ++i) {
    sorts += absl::Substitute(R"(
      %k$0 = plait.constant dense<$0> : !m
      %x$0 = plait.binary xor %x, %k$0 : !m
      %s$0 = plait.sort %x$0 dim = 0 : (!m) -> !m {
      ^bb0(%a: !e, %b: !e):
        %c = plait.compare lt %a, %b : !e
        plait.yield %c : tensor<i1>
      })",
                              i);
    counts += absl::Substitute(R"(
      %h$1 = plait.scatter %h$0[%s$0], %ones dims = [0] batch = [-1] : (!h, !m, !u) -> !h {
      ^bb0(%a: !e, %b: !e):
        %c = plait.binary add %a, %b : !e
        plait.yield %c : !e
      })",
                               i, i + 1);
  }
  Module module = Module::parse(R"(
    !e = tensor<i32> !m = tensor<1000000xi32> !u = tensor<1000000x1xi32> !h = tensor<64xi32>
    func.func @main(%x: !m, %h0: !h) -> !h {
      %ones = plait.constant dense<1> : !u)" +
                                sorts + counts + " return %h36 : !h }")
                      .value();
  // A radix sort's scratch holds the row, and two sets of keys and positions.
  constexpr int64_t kRowBytes = 4'000'000, kScratchBytes = 5 * kRowBytes;
  auto peakOn = [&](int threads) {
    return compile(module, {.threads = threads, .useCache = false}).value().executable.peakBytes();
  };
  EXPECT_LT(peakOn(1), 3 * kRowBytes + kScratchBytes);
  // Two threads sort a run each, and the runs take a row until they are merged.
  EXPECT_LT(peakOn(2), 4 * kRowBytes + kScratchBytes);
}

TEST(Compiling, ReleasesTheCodeOfDroppedPrograms) {
  Module module = Module::parse(kSquare).value();
  auto mappingsAfter = [&](int programs) {
    for (int i = 0; i < programs; ++i)
      EXPECT_TRUE(compile(module).ok());
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator(maps), {}, '\n');
  };
  int64_t warm = mappingsAfter(20);
  EXPECT_LT(mappingsAfter(300), warm + 20);
}

TEST(Compiling, WorksOnBothSidesOfAFork) {
  Compilation compiled = compileSquare();
  EXPECT_TRUE(squaresTwos(compiled));
  EXPECT_EXIT(_exit(squaresTwos(compiled) && squaresTwos(compileSquare())), ExitedWithCode(1), "");
  EXPECT_TRUE(squaresTwos(compiled));
}

TEST(Compiling, StartsNoThreadUnderALimitOfOne) {
  auto threadsAfterRun = [] {
    squaresTwos(compileSquare(1), 1);
    return int(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
  };
  EXPECT_EXIT(_exit(threadsAfterRun()), ExitedWithCode(1), "");
}

} // namespace
} // namespace plait
