"""A chat with a model of Llama's architecture, on one device or a mesh, with streamed text.

Needs the packages huggingface_hub and tokenizers. Without a prompt, it reads a line for each turn.
"""

import argparse
import functools
import json
import math
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from huggingface_hub import snapshot_download
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import plait
from plait import Quantized, Tensor

Matrix = Tensor | Quantized
Cache = list[tuple[Tensor, Tensor]]

# A prompt is read in pieces of this many tokens, so that one program serves any length.
PIECE = 128
# The cache grows to one of these lengths, and each has its own programs.
CAPACITIES = (512, 2048, 8192)
SYSTEM = "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n"


def find_model(name: str) -> Path:
    """A folder, or else a model of the Hugging Face hub."""
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=files))


def linear(x: Tensor, matrix: Matrix) -> Tensor:
    if isinstance(matrix, Quantized):
        return matrix.linear(x)
    # Products of two bfloat16 factors have instructions of their own.
    factor = x.astype(matrix.dtype) if len(x) > 1 else x
    return factor.astype("float32") @ matrix.T.astype("float32")


class Llama:
    def __init__(self, folder: Path, kind: str, devices: int) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        self.mesh = plait.Mesh((devices,), ("model",))
        self.groups: int = self.config["num_key_value_heads"]
        self.width: int = self.config["hidden_size"] // self.config["num_attention_heads"]
        self.norms: dict[str, Tensor] = {}
        self.matrices: dict[str, Matrix] = {}
        plait.visit_safetensors(folder / "model.safetensors", functools.partial(self._store, kind))
        self.advance = plait.compile(self._advance)

    def _store(self, kind: str, name: str, weight: Tensor) -> None:
        """Each device gets some of every matrix's outputs."""
        name = name.removeprefix("model.").removesuffix(".weight")
        if weight.ndim == 1:
            self.norms[name] = weight
            return
        if kind in ("int8", "int4"):
            matrix: Matrix = plait.quantize(weight, int(kind[-1]))
        else:
            matrix = weight.astype("float32" if kind == "f32" else "bfloat16")
        self.matrices[name] = matrix = plait.tree_map(self._split, matrix)
        plait.evaluate(matrix)

    def _split(self, x: Tensor) -> Tensor:
        return plait.mark_sharding(x, self.mesh, ["model", *[None] * (x.ndim - 1)])

    def _norm(self, name: str, x: Tensor) -> Tensor:
        return plait.rms_norm(x, eps=self.config["rms_norm_eps"]) * self.norms[name]

    def _heads(self, x: Tensor, name: str) -> Tensor:
        """The projection as [group, head of the group, token, feature]."""
        heads = linear(x, self.matrices[name]).reshape(len(x), self.groups, -1, self.width)
        return heads.transpose(1, 2, 0, 3)

    def hidden_states(self, tokens: Tensor, start: int, cache: Cache) -> tuple[Tensor, Cache]:
        """The last layer's output for `tokens`, which stand from position `start` on."""
        positions = start + plait.arange(len(tokens))
        is_visible = plait.arange(cache[0][0].shape[1]) <= positions[:, None]
        steps = plait.arange(0, self.width, 2, dtype="float32") / self.width
        angles = positions[:, None].astype("float32") / self.config["rope_theta"] ** steps
        cos, sin = plait.cos(angles), plait.sin(angles)

        def rotate(x: Tensor) -> Tensor:
            first, second = plait.split(x, 2, -1)
            return plait.concatenate([first * cos - second * sin, second * cos + first * sin], -1)

        table = self.matrices["embed_tokens"]
        x = table.take(tokens) if isinstance(table, Quantized) else table[tokens].astype("float32")
        updated = []
        for i, (keys, values) in enumerate(cache):
            y = self._norm(f"layers.{i}.input_layernorm", x)
            q, k, v = (self._heads(y, f"layers.{i}.self_attn.{part}_proj") for part in "qkv")
            keys = plait.dynamic_update_slice(keys, rotate(k)[:, 0], start, axis=1)
            values = plait.dynamic_update_slice(values, v[:, 0], start, axis=1)
            updated.append((keys, values))
            scores = plait.einsum("ghqf,gkf->ghqk", rotate(q), keys) / math.sqrt(self.width)
            weights = plait.softmax(plait.where(is_visible, scores, -math.inf))
            mixed = plait.einsum("ghqk,gkf->qghf", weights, values).reshape(x.shape)
            x = x + linear(mixed, self.matrices[f"layers.{i}.self_attn.o_proj"])
            y = self._norm(f"layers.{i}.post_attention_layernorm", x)
            gate, up, down = (
                self.matrices[f"layers.{i}.mlp.{n}_proj"] for n in ("gate", "up", "down")
            )
            x = x + linear(plait.silu(linear(y, gate)) * linear(y, up), down)
        return self._norm("norm", x), updated

    def logits(self, states: Tensor) -> Tensor:
        return linear(states, self.matrices.get("lm_head", self.matrices["embed_tokens"]))

    def _advance(self, tokens: Tensor, start: int, last: int, cache: Cache) -> tuple[Tensor, Cache]:
        """The likeliest token after number `last` of `tokens`. Any later ones are padding."""
        states, cache = self.hidden_states(tokens, start, cache)
        return self.logits(plait.dynamic_slice(states, last, 1, axis=0)).argmax(), cache

    def empty_cache(self, length: int) -> Cache:
        def empty() -> Tensor:
            return self._split(plait.zeros((self.groups, length, self.width)))

        return [(empty(), empty()) for _ in range(self.config["num_hidden_layers"])]


class Conversation:
    def __init__(self, model: Llama) -> None:
        self.model, self.length, self.cache = model, 0, model.empty_cache(CAPACITIES[0])

    def _make_room(self, count: int) -> None:
        capacity, needed = self.cache[0][0].shape[1], self.length + count
        if needed > CAPACITIES[-1]:
            raise SystemExit(f"the conversation is longer than {CAPACITIES[-1]} tokens")
        if needed > capacity:
            edges = [(0, 0), (0, min(n for n in CAPACITIES if n >= needed) - capacity), (0, 0)]
            self.cache = plait.tree_map(lambda x: plait.pad(x, edges), self.cache)

    def read(self, tokens: Sequence[int]) -> int:
        """Appends the tokens, and gives the likeliest next one."""
        size = PIECE if len(tokens) > 1 else 1
        for first in range(0, len(tokens), size):
            piece = list(tokens[first : first + size])
            self._make_room(size)
            padded = plait.tensor(piece + [0] * (size - len(piece)))
            following, self.cache = self.model.advance(
                padded, self.length, len(piece) - 1, self.cache
            )
            self.length += len(piece)
        return int(following.item())

    def answer(self, prompt: Sequence[int], most: int) -> Iterator[int]:
        token = self.read(prompt)
        for _ in range(most):
            if token == self.model.config["eos_token_id"]:
                return
            yield token
            token = self.read([token])


def perplexity(model: Llama, tokens: list[int]) -> float:
    states, _ = model.hidden_states(plait.tensor(tokens[:-1]), 0, model.empty_cache(len(tokens)))
    return math.exp(
        plait.cross_entropy(model.logits(states), plait.tensor(tokens[1:])).mean().item()
    )


def benchmark(model: Llama) -> None:
    """The best of several rounds, the first of which compiles."""
    reading, generating = [], []
    for _ in range(5):
        conversation, start = Conversation(model), time.perf_counter()
        token = conversation.read(range(256))
        middle = time.perf_counter()
        for _ in range(64):
            token = conversation.read([token])
        reading.append(256 / (middle - start))
        generating.append(64 / (time.perf_counter() - middle))
    size = sum(x.size * x.dtype.itemsize for x in plait.tree_leaves(model.matrices))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{size / 1e6:.0f} MB of weights, {peak / 1e6:.0f} MB at the peak")
    print(f"a prompt of 256: {max(reading):.1f} tokens/s")
    print(f"generating 64: {max(generating):.1f} tokens/s")


def chat(model: Llama, tokenizer: Tokenizer, questions: Iterator[str], most: int) -> None:
    conversation, opening = Conversation(model), SYSTEM
    for question in questions:
        text = f"{opening}<|im_start|>user\n{question.strip()}<|im_end|>\n<|im_start|>assistant\n"
        stream, times, opening = DecodeStream(skip_special_tokens=True), [], "<|im_end|>\n"
        for token in conversation.answer(tokenizer.encode(text).ids, most):
            print(stream.step(tokenizer, token) or "", end="", flush=True)
            times.append(time.perf_counter())
        print()
        if len(times) > 2:  # The first two tokens may each need a program compiled.
            print(f"{(len(times) - 2) / (times[-1] - times[1]):.1f} tokens/s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--weights", choices=["f32", "bf16", "int8", "int4"], default="bf16")
    parser.add_argument("--devices", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=256, help="the most in one answer")
    parser.add_argument("--perplexity", type=Path, metavar="TEXT", help="measure it on this file")
    parser.add_argument("--benchmark", action="store_true")
    options = parser.parse_args()

    folder = find_model(options.model)
    model = Llama(folder, options.weights, options.devices)
    if options.benchmark:
        return benchmark(model)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if options.perplexity:
        tokens = tokenizer.encode(options.perplexity.read_text()).ids[: CAPACITIES[0]]
        return print(f"perplexity {perplexity(model, tokens):.2f}")
    chat(model, tokenizer, iter([options.prompt]) if options.prompt else sys.stdin, options.tokens)


if __name__ == "__main__":
    main()
