"""Writes a module as a program for plait-run, plait-opt and plait-compile."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.export import Dim, ExportedProgram, default_decompositions
from torch.export.graph_signature import InputKind, OutputKind
from torch.fx import Node
from torch.utils._pytree import tree_leaves

import plait
from plait import _core
from plait.torch import _symbols
from plait.torch._decompositions import decompositions
from plait.torch._exchange import restore, share
from plait.torch._ops import RULES
from plait.torch._recording import Recording
from plait.torch._sides import is_recordable

Axes = Sequence[Mapping[int, str] | None]


def _trace(module: Any, args: Sequence[Any], dynamic: Axes, bounds: Mapping[str, int]) -> Any:
    names = {name for axes in dynamic for name in (axes or {}).values()}
    if lacking := sorted(names - set(bounds)):
        raise ValueError(f"export: the dimension {lacking[0]} needs an entry in `bounds`")
    dims = {name: Dim(name, min=1, max=bounds[name]) for name in names}
    shapes = [{axis: dims[name] for axis, name in (axes or {}).items()} or None for axes in dynamic]
    shapes += [None] * (len(args) - len(shapes))
    return torch.export.export(module, tuple(args), dynamic_shapes=shapes if names else None)


def _ranges(inputs: Sequence[Node], dynamic: Axes, bounds: Mapping[str, int]) -> dict[Any, Any]:
    places, ranges = _symbols.find_symbols(inputs), {}
    for symbol, environment in _symbols.free_symbols(inputs).items():
        if symbol not in places:
            raise ValueError(f"export: the size {symbol} is not the size of any input")
        node, axis = places[symbol]
        given = [*dynamic, *[None] * len(inputs)][inputs.index(node)] or {}
        names = {dim % len(_symbols.sizes_of(node)): name for dim, name in given.items()}
        name = names.get(axis, f"{node.name}_{axis}")
        _, least, bound, multiple = _symbols.range_of(name, symbol, environment)
        if (bound := min(bound, bounds.get(name, bound))) == _symbols.UNBOUNDED:
            raise ValueError(f"export: the dimension {name} needs an entry in `bounds`")
        # An exported graph holds for a size of 1, though PyTorch reasons as if there were none.
        ranges[symbol] = name, least if least > 2 else 1, bound, multiple
    return ranges


def export(
    model: Any,
    path: str | os.PathLike[str],
    args: Sequence[Any] = (),
    *,
    dynamic: Axes = (),
    bounds: Mapping[str, int] | None = None,
) -> None:
    """Writes `model`, a module or a program of torch.export, to an .mlir file.

    A module is traced on `args`. The program's arguments are the model's inputs and then its
    weights, each under its name. The weights go to a .safetensors file beside `path`. `dynamic` and
    `bounds` are as for plait.compile, and every dynamic dimension needs a bound.
    """
    bounds = bounds or {}
    program = model if isinstance(model, ExportedProgram) else _trace(model, args, dynamic, bounds)
    table = {op: rule for op, rule in default_decompositions().items() if op not in RULES}
    table |= {op: rule for op, rule in decompositions().items() if not op._schema.is_mutable}
    program = program.run_decompositions(table)
    signature, graph = program.graph_signature, program.graph
    for spec in signature.output_specs:
        if spec.kind != OutputKind.USER_OUTPUT:
            raise ValueError(f"export: the model changes {spec.target}, which a program cannot do")
    if lacking := sorted({str(node.target) for node in graph.nodes if not is_recordable(node)}):
        raise NotImplementedError(f"export: Plait lacks {', '.join(lacking)} for these operands")

    stored, placeholders = (
        program.state_dict | program.constants,
        graph.find_nodes(op="placeholder"),
    )
    names = {
        node: node.name if spec.kind == InputKind.USER_INPUT else spec.target
        for node, spec in zip(placeholders, signature.input_specs, strict=True)
        if isinstance(node.meta["val"], torch.Tensor)
    }
    inputs = [node for node in names if node.name in signature.user_inputs]
    used = [node for node in names if node not in inputs and node.users]
    weights = {}
    for node in used:
        weight = stored[names[node]].detach().resolve_conj().contiguous()
        weights[names[node]] = restore(share(weight), None, weight.dtype)
    ranges = _ranges(inputs, dynamic, bounds)

    def shapes_at(sizes: Sequence[int]) -> list[list[int]]:
        values = dict(zip(ranges, sizes, strict=True))
        return [[_symbols.evaluate(n, values) for n in _symbols.sizes_of(x)] for x in inputs + used]

    def record(tensors: Sequence[plait.Tensor], _: object) -> list[plait.Tensor]:
        given = dict(zip(inputs + used, tensors, strict=True))
        operands = [given.get(node, node.meta["val"]) for node in placeholders]
        results = Recording({}, {}, checks=False).add_graph(program.graph_module, operands)
        return [plait.tensor(result) for result in tree_leaves(results) if result is not None]

    blanks = [torch.zeros((), dtype=node.meta["val"].dtype) for node in inputs]
    examples = [restore(share(blank), None, blank.dtype) for blank in blanks]
    _core._export_sized(
        path,
        record,
        [*examples, *weights.values()],
        [names[node] for node in inputs + used],
        list(ranges.values()),
        shapes_at,
    )
    plait.save_safetensors(Path(path).with_suffix(".safetensors"), weights)
