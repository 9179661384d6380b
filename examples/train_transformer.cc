// Trains a small transformer to sort digits, with its batch and its layers split over a mesh.
// train_transformer.py is the same program in Python, and prints the same losses.
#include "plait/lazy.h"

#include <absl/strings/numbers.h>

#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <sys/resource.h>

using namespace plait;

namespace {

constexpr int64_t kDigits = 10, kLength = 8, kBatch = 32;
constexpr int64_t kLayers = 2, kWidth = 64, kHeads = 4;
constexpr int64_t kHeadWidth = kWidth / kHeads, kHidden = 4 * kWidth;

/// The embeddings of tokens and positions, then four matrices for each layer.
Tensors makeWeights(const Mesh &mesh) {
  Tensors weights;
  auto add = [&](const Shape &shape, const PartitionSpec &spec) {
    weights.push_back(markSharding(0.05 * randn(shape), mesh, spec));
  };
  add({kDigits, kWidth}, {{}, {}});
  add({2 * kLength - 1, kWidth}, {{}, {}});
  for (int layer = 0; layer < kLayers; ++layer) {
    add({kWidth, 3, kHeads, kHeadWidth}, {{}, {}, "model", {}});
    add({kHeads, kHeadWidth, kWidth}, {"model", {}, {}});
    add({kWidth, kHidden}, {{}, "model"});
    add({kHidden, kWidth}, {"model", {}});
  }
  return weights;
}

Tensor attend(const Tensor &qkv, const Tensor &merge, const Tensor &x) {
  Tensor all = einsum("btw,wche->cbhte", {x, qkv});
  Tensor q = index(all, {0}), k = index(all, {1}), v = index(all, {2});
  Tensor isVisible = tril(ones({x.shape()[1], x.shape()[1]}, DType::Bool));
  Tensor scores =
      where(isVisible, matmul(q, swapaxes(k, -1, -2)) / std::sqrt(kHeadWidth), -INFINITY);
  return einsum("bhte,hew->btw", {matmul(softmax(scores), v), merge});
}

/// Each row of `text` is some digits, and then the same digits in order, which are predicted.
Tensor lossOf(const Tensors &w, const Tensor &text) {
  Tensor x = take(w[0], index(text, {Slice{}, Slice{.stop = -1}}), 0) + w[1];
  for (size_t i = 2; i < w.size(); i += 4) {
    x += attend(w[i], w[i + 1], layerNorm(x));
    x += matmul(gelu(matmul(layerNorm(x), w[i + 2])), w[i + 3]);
  }
  Tensor logits = matmul(layerNorm(index(x, {Slice{}, Slice{kLength - 1}})), transpose(w[0]));
  return mean(crossEntropy(logits, index(text, {Slice{}, Slice{kLength}})));
}

struct Trainer {
  explicit Trainer(Mesh grid) : mesh(std::move(grid)), weights(makeWeights(mesh)) {
    for (const Tensor &weight : weights) {
      means.push_back(0 * weight);
      powers.push_back(0 * weight);
    }
    plait::sync();
  }

  /// Records one step of Adam on a fresh batch. Every step has the same graph, numbers aside.
  Tensor step(int64_t number, double rate) {
    Tensor digits = randint(0, kDigits, {kBatch, kLength});
    Tensor text = markSharding(concatenate({digits, sort(digits)}, 1), mesh, {"data", {}});
    auto [loss, gradients] =
        valueAndGrad([&](const Tensors &w) { return Tensors{lossOf(w, text)}; }, weights);
    double size = rate * std::sqrt(1 - std::pow(0.99, number)) / (1 - std::pow(0.9, number));
    for (size_t i = 0; i < weights.size(); ++i) {
      means[i] = 0.9 * means[i] + 0.1 * gradients[i];
      powers[i] = 0.99 * powers[i] + 0.01 * gradients[i] * gradients[i];
      weights[i] -= size * means[i] / (sqrt(powers[i]) + 1e-8);
    }
    return loss[0];
  }

  Mesh mesh;
  Tensors weights, means, powers;
};

void train(const Mesh &mesh, int64_t steps) {
  manualSeed(0);
  auto start = std::chrono::steady_clock::now();
  Trainer trainer(mesh);
  for (int64_t step = 1; step <= steps; ++step) {
    manualSeed(step);
    Tensor loss =
        trainer.step(step, 2e-3 * (1 - static_cast<double>(step - 1) / static_cast<double>(steps)));
    plait::sync();
    if (step > 2 && step % 50 != 0 && step != steps)
      continue;
    double value = loss.item(); // On every rank, since reading may move data.
    if (processIndex() != 0)
      continue;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("step %5" PRId64 "  loss %.5f  %6.2f s  compiles %" PRId64 "  peak %.1f MiB\n",
                step, value,
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                metrics().compiles, static_cast<double>(usage.ru_maxrss) / 1024);
    std::fflush(stdout);
  }
}

} // namespace

int main(int count, char **arguments) {
  std::array<int64_t, 3> numbers{300, 2, 2};
  for (int i = 1; i < count; ++i) {
    if (i > std::ssize(numbers) || !absl::SimpleAtoi(arguments[i], &numbers[i - 1])) {
      std::fputs("usage: plait-train-transformer [STEPS [DATA_DEVICES [MODEL_DEVICES]]]\n", stderr);
      return 1;
    }
  }
  try {
    absl::StatusOr<Mesh> mesh = Mesh::create({numbers[1], numbers[2]}, {"data", "model"});
    train(mesh.ok() ? *mesh : throw Error(mesh.status()), numbers[0]);
  } catch (const Error &error) {
    std::fprintf(stderr, "plait-train-transformer: %s\n", error.what());
    return 1;
  }
}
