#include "compiler/backend/autotune.h"

#include "compiler/backend/build_plan.h"
#include "compiler/backend/disk_cache.h"

#include "dialects/plan/plan.h"
#include "passes/passes.h"
#include "passes/tile/tiling_variants.h"
#include "plait/executable.h"

#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <chrono>

namespace plait {
namespace {

namespace ir = mlir::plait;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using ir::plan::KernelOp;

/// Less of a gain than this is within the noise of timing.
constexpr double kLeastGain = 1.02;
/// A tiling that is not ahead after the first of these is timed no longer.
constexpr Seconds kTimeToScreen{0.003}, kTimePerSample{0.02};
constexpr int kRematches = 3;

/// A module whose function only calls a copy of `kernel`, tiled by one variant.
mlir::OwningOpRef<mlir::ModuleOp> isolate(KernelOp kernel, int64_t variant,
                                          const PipelineOptions &options) {
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(kernel.getLoc());
  auto b = mlir::ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), module->getBody());
  b.clone(*kernel);
  auto type =
      b.getFunctionType(kernel.getBody().getArgumentTypes(), kernel.getYielded().getTypes());
  mlir::Block *body = mlir::func::FuncOp::create(b, "main", type).addEntryBlock();
  b.setInsertionPointToEnd(body);
  auto call =
      ir::plan::CallOp::create(b, type.getResults(), kernel.getSymName(), body->getArguments());
  mlir::func::ReturnOp::create(b, call.getResults());
  mlir::PassManager manager(kernel.getContext());
  manager.addPass(ir::createPlanBuffers());
  manager.addPass(ir::createTileProducts({options.cpu, options.threads, variant}));
  return mlir::succeeded(manager.run(*module)) ? std::move(module) : nullptr;
}

llvm::SmallVector<mlir::Attribute> tilingsOf(mlir::ModuleOp module) {
  llvm::SmallVector<mlir::Attribute> tilings;
  module.walk([&](ir::IsProduct op) { tilings.push_back(op->getAttr(ir::plan::kTilingAttr)); });
  return tilings;
}

class Tuner {
public:
  Tuner(KernelOp kernel, const PipelineOptions &options, Clock::time_point deadline)
      : kernel(kernel), options(options), deadline(deadline) {
    this->options.maxAutotune = this->options.useCache = this->options.hurriesIfTiny = false;
  }

  /// The fastest variant. The default, 0, also where nothing can be measured.
  int64_t run() {
    std::optional<Executable> standard = build(0), best;
    double standardTime = standard ? time(*standard) : 0, bestTime = standardTime / kLeastGain;
    int64_t winner = 0;
    std::array<bool, std::size(ir::kTilingVariants)> lost{};
    for (int64_t variant = 1;
         standard && variant < std::ssize(ir::kTilingVariants) && Clock::now() < deadline;
         ++variant) {
      std::optional<Executable> candidate =
          lost[ir::kTilingVariants[variant].extends] ? std::nullopt : build(variant);
      if (!candidate)
        continue;
      double seconds = time(*candidate, bestTime * kLeastGain);
      lost[variant] = seconds * kLeastGain > standardTime;
      if (seconds < bestTime)
        std::tie(best, bestTime, winner) = std::tuple(candidate, seconds, variant);
    }
    for (int round = 0; best && round < kRematches; ++round)
      if (time(*best) * kLeastGain > (standardTime = std::min(standardTime, time(*standard))))
        return 0;
    return winner;
  }

private:
  /// Nothing for a variant that gives a tiling already tried.
  std::optional<Executable> build(int64_t variant) {
    mlir::OwningOpRef<mlir::ModuleOp> module = isolate(kernel, variant, options);
    if (!module || llvm::is_contained(tried, tilingsOf(*module)))
      return std::nullopt;
    tried.push_back(tilingsOf(*module));
    CompiledProgram program;
    if (mlir::failed(buildPlan(*module, options, program)))
      return std::nullopt;
    absl::StatusOr<Executable> executable = Executable::create(std::move(program.plan));
    while (executable.ok() && arguments.size() < executable->arguments().size()) {
      const ArrayType &type = executable->arguments()[arguments.size()].type;
      absl::StatusOr<Array> zeros = Array::create(type, [](std::span<std::byte> bytes) {
        std::ranges::fill(bytes, std::byte{});
        return absl::OkStatus();
      });
      absl::StatusOr<DeviceArray> placed =
          zeros.ok() ? executable->placeArgument(arguments.size(), *zeros) : zeros.status();
      if (!placed.ok())
        return std::nullopt;
      arguments.push_back(*placed);
    }
    return executable.ok() ? std::optional(*executable) : std::nullopt;
  }

  double time(const Executable &executable, double rival = INFINITY) const {
    Seconds least{INFINITY};
    Clock::time_point first = Clock::now();
    auto goesOn = [&](int runs) {
      Seconds spent = Clock::now() - first;
      return least.count() < rival ? runs < 2 || spent < kTimePerSample : spent < kTimeToScreen;
    };
    for (int runs = 0; runs == 0 || goesOn(runs); ++runs) {
      Clock::time_point start = Clock::now();
      if (!executable.run(mesh, arguments, {.threads = static_cast<int>(options.threads)}).ok())
        return INFINITY;
      least = std::min<Seconds>(least, Clock::now() - start);
    }
    return least.count();
  }

  KernelOp kernel;
  PipelineOptions options;
  Clock::time_point deadline;
  Mesh mesh;
  std::vector<DeviceArray> arguments;
  std::vector<llvm::SmallVector<mlir::Attribute>> tried;
};

} // namespace

mlir::LogicalResult autotune(mlir::ModuleOp module, const PipelineOptions &options,
                             const ir::simd::Cpu &cpu) {
  auto deadline =
      Clock::now() + std::chrono::duration_cast<Clock::duration>(Seconds(options.autotuneSeconds));
  auto kernels = llvm::filter_to_vector(
      module.getOps<KernelOp>(), [](KernelOp kernel) { return ir::plan::countFlops(kernel) > 0; });
  llvm::sort(kernels, [](KernelOp a, KernelOp b) {
    return ir::plan::countFlops(a) > ir::plan::countFlops(b);
  });
  DiskCache cache(cpu, options.useCache);
  for (auto [done, kernel] : llvm::enumerate(kernels)) {
    std::string key = cache.keyOf("variant of " + ir::plan::describeStructure(kernel));
    int64_t variant = 0;
    if (std::optional<DiskCache::Entry> known = cache.read(key)) {
      variant = std::stoll(known->front());
    } else if (Clock::now() < deadline) {
      if (options.progress)
        options.progress(
            llvm::formatv("tuning {0}, {1} of {2}", kernel.getSymName(), done + 1, kernels.size())
                .str());
      variant = Tuner(kernel, options, deadline).run();
      if (Clock::now() < deadline)
        cache.write(key, {std::to_string(variant)});
    }
    mlir::OwningOpRef<mlir::ModuleOp> tiled = isolate(kernel, variant, options);
    if (!tiled)
      return mlir::failure();
    kernel.getBody().takeBody((*tiled->getOps<KernelOp>().begin()).getBody());
  }
  return mlir::success();
}

} // namespace plait
