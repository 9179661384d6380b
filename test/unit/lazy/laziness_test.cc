// Values, aliasing, the cache's keys, and when work is done.
#include "plait/memory.h"
#include "test/unit/lazy/fixtures.h"

#include <cfenv>
#include <pthread.h>
#include <thread>

namespace plait {
namespace {

TEST(Products, BatchTimesItself) {
  Tensor x = counting({2, 3, 3});
  EXPECT_THAT(read(matmul(x, x)), ElementsAre(15, 18, 21, 42, 54, 66, 69, 90, 111, 366, 396, 426,
                                              474, 513, 552, 582, 630, 678));
}

TEST(Aliasing, AnUpdateDoesNotReadItsOwnOutput) {
  Tensor x = astype(counting({8, 16}), DType::I32);
  sync();
  x += 1;
  x = update(x, {Slice{1, 8}}, index(x, {Slice{0, 7}}));
  x = reshape(x, {1, 8, 16});
  std::vector<int32_t> rows = x.values<int32_t>();
  for (int i = 0; i < 128; ++i)
    ASSERT_EQ(rows[i], (i < 16 ? i : i - 16) + 1) << i;
}

TEST(Aliasing, AMatrixPlusItsTransposeInPlace) {
  Meter meter;
  Tensor x = counting({67, 67});
  x += transpose(x);
  Floats sums = read(x);
  for (int i = 0; i < 67 * 67; ++i)
    ASSERT_EQ(sums[i], i + i % 67 * 67 + i / 67) << i;
  EXPECT_EQ(meter.donatedBytes(), 67 * 67 * 4);
}

TEST(Aliasing, LoopCarriesSwap) {
  auto swap = [](const Tensors &c, const Tensors &) { return ScanResult{{c[1], c[0]}}; };
  Tensors carry = scan(swap, {counting({3}), counting({3}, 10)}, {}, {.length = 5}).carry;
  EXPECT_THAT(read(carry[0]), ElementsAre(10, 11, 12));
  EXPECT_THAT(read(carry[1]), ElementsAre(0, 1, 2));
}

TEST(Donation, SparesWhatAPendingTensorReads) {
  Tensor a = counting({3}), b = counting({3}, 10), c = a + b;
  b += 1;
  EXPECT_THAT(read(b), ElementsAre(11, 12, 13));
  EXPECT_THAT(read(c), ElementsAre(10, 12, 14));
}

TEST(Donation, SparesLiveArgumentsOfAProgramThatDonates) {
  Function step = compile([](const Tensors &x) { return Tensors{flip(x[0]) * 2 + x[1]}; });
  Meter meter;
  Tensor result = step({counting({3}), counting({3})})[0];
  EXPECT_THAT(read(result), ElementsAre(4, 3, 2));
  EXPECT_EQ(meter.donatedBytes(), 12);

  Tensor twice = counting({3}), alive = counting({3}), exported = counting({3});
  Array view = exported.toHost();
  twice = step({twice, twice})[0];
  exported = step({exported, alive})[0];
  for (const Tensor &x : {twice, exported, step({alive, alive})[0]})
    EXPECT_THAT(read(x), ElementsAre(4, 3, 2));
  EXPECT_THAT(read(alive), ElementsAre(0, 1, 2));
  EXPECT_THAT(read(tensor(view)), ElementsAre(0, 1, 2));
  EXPECT_EQ(meter.compiles(), 1);
}

TEST(Donation, ACancelledRunGivesItsInputsBack) {
  Tensor x = counting({1, 1, 3}); // No other test's program serves this shape.
  x += 1;
  {
    std::stop_source stopped;
    stopped.request_stop();
    StopScope scope(stopped.get_token());
    EXPECT_THAT(errorOf([&] { evaluate({x}); }), HasSubstr("cancelled"));
  }
  Meter meter;
  EXPECT_THAT(x.values<float>(), ElementsAre(1, 2, 3));
  EXPECT_EQ(meter.donatedBytes(), 12);
}

TEST(FloatMode, NumbersFoldingAndKernelsIgnoreTheCallersMode) {
  volatile double third = 1.0 / 3;
  const auto nearest = static_cast<float>(third);
  Tensor one = counting({}, 1);
  Function folded = compile([](const Tensors &) { return Tensors{ones({}) / 3}; });
  std::fesetround(FE_DOWNWARD);
  std::vector<double> thirds{(one / 3).item(), (one * double{third}).item(), folded({})[0].item()};
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(thirds, testing::Each(nearest));
}

TEST(HostMemory, ImportsAreCopies) {
  for (int offset : {0, 1}) {
    alignas(64) float source[4097];
    std::iota(source + offset, source + offset + 4096, 0.0F);
    Tensor x = tensor(ArrayView{{DType::F32, {4096}}, source + offset});
    std::ranges::fill(source, -1);
    EXPECT_EQ(read(x), read(counting({4096})));
  }
}

TEST(HostMemory, ReversedAndBroadcastStrides) {
  float source[] = {1, 2, 3};
  EXPECT_THAT(read(tensor(ArrayView{{DType::F32, {2, 3}}, source + 2, {0, -4}})),
              ElementsAre(3, 2, 1, 3, 2, 1));
}

TEST(HostMemory, SharedMemoryIsNeverOverwritten) {
  Array source = counting({16}).toHost();
  Tensor x = tensor(source);
  EXPECT_EQ(x.toHost().data(), source.data());
  x += 1;
  EXPECT_EQ(read(x)[5], 6);
  EXPECT_EQ(source.values<float>()[5], 5);
}

TEST(HostMemory, AViewIsAValueBeforeAndAfterEvaluation) {
  for (bool evaluatesFirst : {false, true}) {
    Tensor x = counting({2, 2}), view = reshape(x, {4});
    if (evaluatesFirst)
      sync();
    x += 10;
    EXPECT_THAT(read(x), ElementsAre(10, 11, 12, 13));
    EXPECT_THAT(read(view), ElementsAre(0, 1, 2, 3));
  }
}

TEST(Keys, TellTheOrderOfOperandsApart) {
  Tensor a = counting({1, 2}, 2), b = counting({1, 2}, 5), c = counting({1, 2}, 9);
  for (bool swaps : {false, true}) {
    Tensors all{transpose(a), transpose(b), transpose(c), swaps ? a * c + b : a * b + c};
    evaluate(all);
    EXPECT_EQ(read(all[3]), (swaps ? Floats{23, 36} : Floats{19, 28}));
    EXPECT_EQ(read(all[1]), read(b));
  }
}

TEST(Keys, TellOneArgumentFromTwo) {
  Tensor x = counting({2}, 1), y = counting({2}, 5);
  EXPECT_THAT(read(x * x), ElementsAre(1, 4));
  EXPECT_THAT(read(x * y), ElementsAre(5, 12));
}

TEST(Keys, TellZerosApart) {
  for (double zero : {0.0, -0.0}) {
    Function divide = compile([&](const Tensors &x) { return Tensors{x[0] / zero}; });
    EXPECT_EQ(divide({counting({}, 1)})[0].item(), 1 / zero);
    EXPECT_EQ((counting({}, 1) / zero).item(), 1 / zero);
  }
}

TEST(Keys, NoFunctionGetsAnothersProgram) {
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t)
    threads.emplace_back([t] {
      for (int i = t; i < 1000; i += 4) {
        Function f = compile([&](const Tensors &x) { return Tensors{x[0] + i % 7}; });
        ASSERT_EQ(f({counting({}, 100)})[0].item(), 100 + i % 7);
      }
    });
}

TEST(Keys, NumbersSeedsAndOffsetsAreArguments) {
  Tensor data = counting({104}), weights = counting({4}), velocity = counting({4});
  Floats w{0, 1, 2, 3}, v = w;
  std::optional<Meter> meter;
  for (int step = 0; step < 100; ++step) {
    float rate = std::array{0.5F, 0.0F, 1.0F, 0.9F}[step % 4];
    manualSeed(step);
    velocity = 0.9 * velocity + index(data, {Slice{step, step + 4}}) + floor(rand({4}));
    weights -= rate * velocity;
    sync();
    for (int i = 0; i < 4; ++i)
      w[i] -= rate * (v[i] = 0.9F * v[i] + static_cast<float>(step + i));
    if (step == 0)
      meter.emplace();
  }
  EXPECT_EQ(meter->compiles(), 0) << explainLastCompile();
  EXPECT_THAT(read(weights), near(w, 0.1));
}

TEST(Keys, AMissNamesWhatChanged) {
  auto run = [](int64_t rows, int64_t axis) {
    evaluate({cummax(tanh(counting({rows, 13})), axis)});
  };
  std::string place = "laziness_test.cc:" + std::to_string(__LINE__ - 2) + ": ";
  run(3, 0);
  run(4, 0);
  EXPECT_THAT(explainLastCompile(),
              HasSubstr(place + "argument 0 was 3x13xf32, and is now 4x13xf32"));
  run(4, 1);
  EXPECT_THAT(explainLastCompile(), HasSubstr("and is now max scan(op 0) [1]"));
}

void runOnSmallStack(void (*work)()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread;
  auto start = [](void *function) -> void * {
    return reinterpret_cast<void (*)()>(function)(), nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, reinterpret_cast<void *>(work)), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(LongGraphs, AreEvaluatedInPieces) {
  runOnSmallStack([] {
    Meter meter;
    Tensor x = counting({2}), one = counting({}, 1);
    for (int i = 0; i < 200'000; ++i)
      x += one;
    EXPECT_THAT(read(x), ElementsAre(200'000, 200'001));
    EXPECT_LE(meter.compiles(), 3);
  });
}

TEST(LongGraphs, AreFreedWithoutRecursion) {
  // Inside a trace nothing is evaluated, so the chain has its whole length when it is dropped.
  runOnSmallStack([] {
    auto dropsAChain = [](const Tensors &x) {
      Tensor chain = x[0];
      for (int i = 0; i < 200'000; ++i)
        chain += x[0];
      return x;
    };
    EXPECT_EQ(compile(dropsAChain)({counting({}, 7)})[0].item(), 7);
  });
}

TEST(LongGraphs, AnUnreadRunningLossKeepsMemoryFlat) {
  Tensor total = zeros({}), weights = counting({256});
  int64_t base = memoryStatistics().liveBytes;
  std::array<int64_t, 2> peaks{}, compiles{};
  for (int step = 0; step < 10'000; ++step) {
    Tensor loss = sum(weights * counting({256}, 1) * 0) + 1;
    evaluate({loss});
    total += loss;
    peaks[step / 5000] = std::max(peaks[step / 5000], memoryStatistics().liveBytes - base);
    compiles[step / 5000] = metrics().compiles;
  }
  EXPECT_EQ(total.item(), 10'000);
  EXPECT_LE(peaks[1], peaks[0] * 1.1); // Steady growth would double it.
  EXPECT_EQ(compiles[1], compiles[0]);
}

TEST(LongGraphs, UnreadTrainingStepsAreNotUnrolled) {
  Tensor w = counting({5});
  Meter meter;
  for (int step = 0; step < 50; ++step)
    w -= 0.25 * grad([](const Tensors &x) { return sum(square(x[0] - 3)); }, {w})[0];
  EXPECT_THAT(read(w), near(Floats(5, 3)));
  EXPECT_EQ(meter.compiles(), 1);
}

TEST(Work, ReadingKeepsWhatOthersNeed) {
  Meter meter;
  Tensor x = counting({8, 8}), first, second;
  {
    Tensor product = matmul(x, x);
    first = sum(product);
    second = max(product);
  }
  EXPECT_EQ(first.shape(), Shape());
  EXPECT_FALSE(first.sharding());
  EXPECT_EQ(meter.executions(), 0);
  EXPECT_EQ(first.item(), first.item());
  EXPECT_EQ(second.item(), 16996);
  EXPECT_EQ(meter.flops(), 2 * 8 * 8 * 8);
}

TEST(Work, PrintingTheLossBeforeTheGradientRepeatsNoProduct) {
  Tensor x = counting({4, 8}) / 32, w = counting({8, 8}) / 512;
  sync();
  auto run = [&](bool prints) {
    Meter meter;
    double printed = 0;
    auto [values, gradients] = valueAndGrad(
        [&](const Tensors &p) {
          Tensor loss = sum(square(tanh(matmul(tanh(matmul(x, p[0])), p[0]))));
          printed = prints ? loss.item() : 0;
          return Tensors{loss};
        },
        {w});
    EXPECT_TRUE(values[0].item() == printed || !prints);
    Floats gradient = read(gradients[0]);
    return std::pair(gradient, meter.flops());
  };
  auto [plain, plainFlops] = run(false);
  auto [printed, printedFlops] = run(true);
  EXPECT_THAT(printed, near(plain));
  EXPECT_EQ(printedFlops, plainFlops);
  EXPECT_EQ(plainFlops, 5 * 2 * 4 * 8 * 8);
}

TEST(Work, ThreadsShareOneEvaluation) {
  Tensor x = counting({64, 64}), product = matmul(x, x);
  Meter meter;
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t)
    threads.emplace_back([=] { EXPECT_EQ(index(product + t, {0, 0}).item(), 5462016 + t); });
  threads.clear();
  EXPECT_EQ(meter.flops(), 2 * 64 * 64 * 64);
}

TEST(Work, SyncLeavesAloneWhatAnotherThreadIsEvaluating) {
  for (int round = 0; round < 200; ++round) {
    Tensor x = counting({1 << 16}) + 0;
    sync();
    Tensor y = (x + 1) * 2;
    x = {}; // Its memory goes to y, so x + 1 could not be computed again.
    std::jthread reader([&] { evaluate({y}); });
    std::this_thread::sleep_for(std::chrono::microseconds(round));
    sync();
    ASSERT_EQ(read(y)[3], 8);
  }
}

TEST(Errors, AShapeErrorNamesTheLineAndBothShapes) {
  std::string message = errorOf([] { matmul(zeros({8, 64}), zeros({32, 16})); });
  std::string place = "laziness_test.cc:" + std::to_string(__LINE__ - 1);
  EXPECT_THAT(
      message,
      HasSubstr(
          place +
          ": matmul: contracted sizes differ: lhs dim 1 is 64 (8x64), rhs dim 0 is 32 (32x16)"));
  EXPECT_THAT(errorOf([] { tensor(Floats(5), {2, 3}); }), HasSubstr("20 bytes"));
  EXPECT_THAT(errorOf([] { zeros({2, 3}) + zeros({4}); }), HasSubstr("add: the shapes 2x3 and 4"));
  EXPECT_THAT(errorOf([] { zeros({1 << 30, 1 << 30}); }), HasSubstr("elements"));
  EXPECT_THAT(errorOf([] { Tensor() + 1; }), HasSubstr("holds nothing"));
  EXPECT_THAT(errorOf([] { zeros({2}).values<double>(); }), HasSubstr("are f32, not f64"));
}

TEST(Errors, ALateErrorNamesTheLineThatRecordedTheOp) {
  auto halve = [](const Tensors &x) { return Tensors{x[0] / 2}; };
  auto f = [&](const Tensors &x) {
    return whileLoop([](const Tensors &c) { return c[0] > 1; }, halve, x)[0];
  };
  std::string place = "laziness_test.cc:" + std::to_string(__LINE__ - 2) + ":";
  Tensor gradient = grad(f, {counting({}, 9)})[0];
  EXPECT_THAT(errorOf([&] { gradient.item(); }), AllOf(HasSubstr(place), HasSubstr("Use a scan")));
}

TEST(Errors, ACachedProgramNamesTheLineOfEachRun) {
  Tensor x = counting({1});
  Tensor first = exp(broadcastTo(x, {int64_t{1} << 44}));
  Tensor second = exp(broadcastTo(x, {int64_t{1} << 44}));
  int line = __LINE__ - 2;
  for (const Tensor &huge : {first, second})
    EXPECT_THAT(errorOf([&] { huge.toDevices(); }),
                HasSubstr(".cc:" + std::to_string(line++) + ":"));
  EXPECT_THAT(errorOf(plait::sync), HasSubstr("memory"));
  Tensor next = x + 1;
  sync();
  EXPECT_EQ(next.item(), 1);
}

TEST(Errors, ATracedTensorHasNoValueAndCannotEscape) {
  Tensor escaped;
  Function leak = compile([&](const Tensors &x) {
    escaped = x[0] + 1;
    EXPECT_THAT(errorOf([&] { escaped.item(); }), HasSubstr("has none"));
    return x;
  });
  EXPECT_THAT(errorOf([&] { leak({counting({})}); }), HasSubstr("state that it captures"));
  EXPECT_THAT(errorOf([&] { escaped * 2; }), HasSubstr("which has returned"));
}

} // namespace
} // namespace plait
