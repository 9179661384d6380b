"""Tells whether a frozen weight has changed, without reading all of it.

PyTorch's count of changes, `_version`, misses fused optimizers, collectives, the statistics of
batch norm, and all that is written through `.data` or NumPy. Inference tensors have no count.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.dlpack import to_dlpack
from torch.utils.weak import WeakIdKeyDictionary

from plait import _core

# A guess: a sample this large misses a write to 1% of the elements once in 170 times.
_SAMPLE_SIZE = 512
# A guess: comparing this many adjacent elements costs about as much as a sample does.
_MOST_COMPARED_WHOLE = 8 * _SAMPLE_SIZE
_BITS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

# For the storage of each frozen weight, how often an optimizer has stepped it, in a list of
# one. A sample would miss the step of a sparse gradient.
_steps = WeakIdKeyDictionary()


def _count_step(optimizer: Any, *_: object) -> None:
    # PyTorch itself counts what a compiled step writes.
    if torch.compiler.is_compiling():
        return
    for group in optimizer.param_groups:
        for weight in group["params"]:
            is_stepped = weight.grad is not None and weight.layout == torch.strided
            if is_stepped and (storage := weight.untyped_storage()) in _steps:
                _steps[storage][0] += 1


@functools.cache
def _watch_optimizers() -> None:
    register_optimizer_step_post_hook(_count_step)


def _sample_of(weight: Any) -> Any:
    """A view of the bits of all of a small weight, or of some from all over a large one."""
    weight = weight.detach().resolve_neg().resolve_conj()
    parts = torch.view_as_real(weight) if weight.is_complex() else weight
    bits = parts.view(_BITS[parts.itemsize])
    if bits.numel() <= _MOST_COMPARED_WHOLE:
        return bits
    span = 1 + sum((n - 1) * stride for n, stride in zip(bits.shape, bits.stride(), strict=True))
    step = max(span // _SAMPLE_SIZE, 1)
    # With a factor of a size, the step would keep to a few columns.
    while math.gcd(step, bits.numel()) > 1:
        step += 1
    return bits.as_strided([(span - 1) // step + 1], [step])


class Snapshot:
    """The state of some weights at one time. It keeps their addresses from being used again."""

    def __init__(self, weights: Sequence[Any]) -> None:
        _watch_optimizers()
        self.storages = [weight.untyped_storage() for weight in weights]
        self.steps = [_steps.setdefault(storage, [0]) for storage in self.storages]
        self.counts = self._count(weights)
        self.watch = _core._Watch([to_dlpack(_sample_of(weight)) for weight in weights])

    def _count(self, weights: Sequence[Any]) -> object:
        return (
            [weight.data_ptr() for weight in weights],
            [weight._version for weight in weights if not weight.is_inference()],
            [steps[0] for steps in self.steps],
        )

    def matches(self, weights: Sequence[Any]) -> bool:
        # The addresses come first: a storage that was resized has left the watched memory.
        return self._count(weights) == self.counts and self.watch.is_unchanged()
