// A program that Plait has sharded by itself computes what the whole one does, within its memory.
#include "plait/compile.h"
#include "plait/memory.h"
#include "test/properties/random_graph.h"

#include <gmock/gmock.h>

namespace mlir::plait::properties {
namespace {

using ::plait::Compilation;
using ::plait::CompileOptions;
using reference::Literals;

struct Outcome {
  Literals results;
  /// The most that the pool held during the run, for arguments too, over the number of devices.
  int64_t measuredBytes = 0;
};

Outcome run(const Program &program, const Compilation &compilation) {
  const ::plait::Executable &executable = compilation.executable;
  ::plait::releaseCachedMemory();
  ::plait::MemoryStatistics before = ::plait::memoryStatistics();
  std::vector<::plait::DeviceArray> arguments;
  for (auto [port, value] : llvm::zip_equal(executable.arguments(), program.getArguments()))
    arguments.push_back(::plait::DeviceArray::fromHost(
                            ::plait::ArrayView{port.type, value.getBytes().data()}, port.placement)
                            .value());
  ::plait::RunResult run = executable.run(compilation.mesh, arguments, {.threads = 1}).value();
  // What the run has freed, the pool has kept.
  ::plait::MemoryStatistics after = ::plait::memoryStatistics();
  Outcome outcome{.measuredBytes = (after.liveBytes + after.cachedBytes - before.liveBytes) /
                                   executable.deviceCount()};
  for (auto [result, type] : llvm::zip_equal(run.results, program.getMain().getResultTypes()))
    outcome.results.emplace_back(type, result.toHost().value().data());
  return outcome;
}

/// One whose arguments outweigh the alignment of its shards.
Program makeLargeGraph(uint64_t seed) {
  for (Random random(seed);;) {
    Program program = makeRandomGraph(random.bits(), {.large = true});
    if (llvm::sum_of(llvm::map_range(program.getMain().getArgumentTypes(), bytesOf)) > 64 << 10)
      return program;
  }
}

TEST(AutoSharded, EqualsUnshardedAndFitsItsLimit) {
  int squeezed = 0, split = 0;
  for (uint64_t seed : seeds(24)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Program program = makeLargeGraph(seed);
    ::plait::Module module = ::plait::Module::parse(program.toString()).value();
    Random random(~seed);
    CompileOptions options{.threads = 1, .useCache = false};
    int64_t whole = compile(module, options).value().executable.peakBytes(1);
    options.planning.autoShard =
        ::plait::Mesh::create({random.between(2, 4), random.between(1, 3)}, {"x", "y"}).value();
    // Slow devices gain from a split of almost anything.
    options.planning.deviceFlops = random.among({1e8, 2e12});
    options.planning.memoryLimit = whole * random.between(5, 10) / 10;
    absl::StatusOr<Compilation> compilation = compile(module, options);
    if (compilation.ok()) {
      squeezed += options.planning.memoryLimit < whole ? 1 : 0;
    } else {
      ASSERT_THAT(std::string(compilation.status().message()),
                  testing::ContainsRegex("fits? the memory limit"));
      options.planning.memoryLimit = 2 * whole;
      compilation = compile(module, options);
      ASSERT_TRUE(compilation.ok()) << compilation.status();
    }
    int64_t limit = options.planning.memoryLimit, planned = compilation->executable.peakBytes(1);
    split += planned < whole ? 1 : 0;
    Outcome outcome = run(program, *compilation);
    ASSERT_TRUE(program.compare(outcome.results, program.interpret())) << program.toString();
    EXPECT_LE(planned, limit);
    EXPECT_LE(outcome.measuredBytes, limit);
  }
  EXPECT_GE(3 * squeezed, std::ssize(seeds(24)));
  EXPECT_GE(2 * split, std::ssize(seeds(24)));
}

} // namespace
} // namespace mlir::plait::properties
