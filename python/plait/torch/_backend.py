"""The entry point: from Dynamo's graph to ATen graphs, through AOTAutograd."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch._dynamo import config as dynamo_config
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import TracingContext
from torch._inductor import config as inductor_config

from plait import _core
from plait._planning import describe_planning
from plait.torch._decompositions import decompositions
from plait.torch._flex_attention import write_out_flex_attention
from plait.torch._program import Program
from plait.torch._random import keep_bernoulli_row_major, pin_draws

_MODES = {
    "default": False,
    "reduce-overhead": False,
    "max-autotune": True,
    "max-autotune-no-cudagraphs": True,
}


@dataclasses.dataclass(frozen=True)
class _Options:
    max_autotune: bool = False
    freeze: bool = False
    fallback: bool = True
    profile: bool = False
    planning: _core._Planning | None = None


_PLANNING = ("auto_shard", "memory_limit", "device_flops", "links")


def _read_options(mode: str, options: Mapping[str, object]) -> _Options:
    if mode not in _MODES:
        raise ValueError(f"Plait has no mode {mode!r}; its modes are {', '.join(_MODES)}")
    flags = [field.name for field in dataclasses.fields(_Options) if field.type is bool]
    names = [*flags, *_PLANNING]
    chosen: dict[str, Any] = {"max_autotune": _MODES[mode], **options}
    for name, value in options.items():
        if name not in names:
            raise ValueError(f"Plait has no option {name!r}; its options are {', '.join(names)}")
        if name in flags and not isinstance(value, bool):
            raise TypeError(f"the option {name} must be True or False, not {value!r}")
    if planned := {name: chosen.pop(name) for name in _PLANNING if name in chosen}:
        # Each rank of a PyTorch job has its own batch.
        if isinstance(mesh := planned.get("auto_shard"), _core.Mesh):
            planned["auto_shard"] = mesh.local()
        chosen["planning"] = describe_planning(**planned)
    return _Options(**chosen)


def _unchanged_weights() -> list[int]:
    """The positions of the parameters and buffers that the graph being compiled only reads."""
    facts = TracingContext.get().fw_metadata
    return [i for i in facts.static_input_indices if not facts.input_info[i].mutates_data]


def _partition(joint: Any, *args: Any, **options: Any) -> Any:
    pin_draws(joint.graph)
    return min_cut_rematerialization_partition(joint, *args, **options)


def backend(
    graph: Any,
    example_inputs: Sequence[Any],
    *,
    mode: str = "default",
    options: Mapping[str, object] | None = None,
    name: str | None = None,
) -> Any:
    """What torch.compile(backend="plait") calls."""
    chosen = _read_options(mode, options or {})
    keep_bernoulli_row_major(graph)
    write_out_flex_attention(graph)
    sizes_have_varied = dynamo_config.assume_static_by_default

    def compiler(freezes: bool = False, saves: bool = False) -> Callable[[Any, object], Program]:
        return lambda module, _: Program(
            module,
            frozen=_unchanged_weights() if freezes else [],
            returned=TracingContext.get().fw_metadata.num_forward if saves else None,
            max_autotune=chosen.max_autotune,
            profiles=chosen.profile,
            planning=chosen.planning,
            may_fall_back=chosen.fallback,
            sizes_have_varied=sizes_have_varied,
        )

    # Otherwise PyTorch drops a draw whose numbers are unused, which shifts all that follow.
    with inductor_config.patch(fallback_random=True):
        return aot_autograd(
            fw_compiler=compiler(saves=True),
            bw_compiler=compiler(),
            inference_compiler=compiler(freezes=chosen.freeze),
            partition_fn=_partition,
            decompositions=decompositions(),
            keep_inference_input_mutations=True,
        )(graph, example_inputs)
