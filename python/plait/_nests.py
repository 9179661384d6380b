"""Functions on nests: tensors in lists, tuples and dicts, to any depth."""

import os
from collections.abc import Callable
from typing import Any

from plait import _core
from plait._core import Event, Tensor


def tree_leaves(nest: object) -> list[Tensor]:
    """The tensors of a nest, in order."""
    return _core._flatten_tree(nest)[0]


def _outline(nest: object) -> str:
    if isinstance(nest, dict):
        return f"a dict with the keys {list(nest)}"
    return f"a sequence of {len(nest)}" if isinstance(nest, list | tuple) else "a leaf"


def _parts(nest: object) -> object:
    if isinstance(nest, dict):
        return nest.keys()
    return len(nest) if isinstance(nest, list | tuple) else None


def tree_map(function: Callable[..., Any], nest: Any, *others: Any) -> Any:
    """A nest like the first, of `function` applied to the leaves at each place. None stays None."""
    for other in others:
        if _parts(other) != _parts(nest):
            raise ValueError(f"the nests differ: {_outline(nest)} meets {_outline(other)}")
    if isinstance(nest, dict):
        return {key: tree_map(function, nest[key], *(o[key] for o in others)) for key in nest}
    if isinstance(nest, list | tuple):
        items = [tree_map(function, *parts) for parts in zip(nest, *others, strict=True)]
        return getattr(nest, "_make", type(nest))(items)
    return None if nest is None else function(nest, *others)


def evaluate(*nests: object) -> None:
    """Computes the tensors together."""
    _core._evaluate(tree_leaves(nests))


def evaluate_async(*nests: object) -> Event:
    """Puts the work for the tensors into the queues of their meshes, and does not wait for it."""
    return _core._evaluate_async(tree_leaves(nests))


def explain(*nests: object) -> str:
    """The shardings, collectives and costs of the program that would compute the tensors, or did.

    Without tensors, of the last program that this thread ran. Nothing is evaluated.
    """
    return _core._explain(tree_leaves(nests))


def _named_leaves(nest: object, name: str = "") -> list[tuple[str, Tensor]]:
    """A leaf's name is its path from the outermost dict, as in "layers.0.weight"."""
    if isinstance(nest, dict):
        parts = [(f"{name}.{key}" if name else str(key), part) for key, part in nest.items()]
    elif isinstance(nest, list | tuple):
        parts = [(name and f"{name}.{i}", part) for i, part in enumerate(nest)]
    elif isinstance(nest, Tensor):
        return [(name, nest)]
    elif nest is None:
        return []
    else:
        raise TypeError(f"export: an argument must be a tensor, not {type(nest)}")
    return [leaf for path, part in parts for leaf in _named_leaves(part, path)]


def export_graph(
    path: str | os.PathLike[str], *nests: object, arguments: object = None
) -> list[Tensor]:
    """Writes the graph of tensors that are not yet evaluated, for plait-opt and plait-run.

    The module's function takes the tensors of the nest `arguments`, in order and named by their
    keys, and then the other evaluated tensors that it needs. Without `arguments`, it takes all
    that may be meant as an input. Returns the tensors that it takes.
    """
    named = None if arguments is None else _named_leaves(arguments)
    return _core._export(path, tree_leaves(nests), named)
