"""Turning a function of one example into one of a batch."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from plait import _core
from plait._core import Tensor, _flatten_tree
from plait._nests import _outline, _parts, tree_leaves, tree_map


def _split_by_axes(role: str, axes: Any, nest: Any) -> list[tuple[Any, int | None]]:
    """The parts of `nest` in order, each with the one entry of `axes` that covers it."""
    if axes is None or (isinstance(axes, int) and not isinstance(axes, bool)):
        return [(nest, axes)]
    if not isinstance(axes, dict | list | tuple):
        raise TypeError(f"vmap: {role} must hold integers and None, not {axes!r}")
    if _parts(axes) != _parts(nest):
        raise ValueError(f"vmap: {role} has {_outline(axes)} where there is {_outline(nest)}")
    keys = nest if isinstance(nest, dict) else range(len(nest))
    return [pair for key in keys for pair in _split_by_axes(role, axes[key], nest[key])]


def _batch_first(leaf: Any, axis: int) -> Tensor:
    if not hasattr(leaf, "shape") or not -len(leaf.shape) <= axis < len(leaf.shape):
        what = f"a tensor of shape {leaf.shape}" if hasattr(leaf, "shape") else repr(leaf)
        raise ValueError(f"vmap: {what} has no axis {axis}. To share it, give None in in_axes")
    return _core.moveaxis(leaf, axis, 0)


def _batch_size(batches: Sequence[Tensor], axis_size: int | None) -> int:
    sizes = [len(batch) for batch in batches] + ([] if axis_size is None else [axis_size])
    if not sizes:
        raise ValueError("vmap: no argument is mapped, so give an axis_size")
    if len(set(sizes)) > 1 or sizes[0] < 0:
        raise ValueError(f"vmap: the mapped axes need one size of at least 0, but have {sizes}")
    return sizes[0]


def _place_batch(result: Tensor, is_batched: bool, axis: int | None, size: int) -> Tensor:
    if axis is None:
        if is_batched:
            raise ValueError("vmap: out_axes has None for a result that depends on the example")
        return result
    rows = result if is_batched else _core.broadcast_to(result, (size, *result.shape))
    if not -rows.ndim <= axis < rows.ndim:
        raise ValueError(f"vmap: out_axes has {axis} for a result with {rows.ndim} dimensions")
    return _core.moveaxis(rows, 0, axis)


def vmap(
    function: Callable[..., Any],
    in_axes: Any = 0,
    out_axes: Any = 0,
    *,
    axis_size: int | None = None,
) -> Callable[..., Any]:
    """A function that applies `function` to each slice of its arguments, and stacks the results.

    `in_axes` gives the axis to map for all positional arguments, or has an entry for each. An entry
    covers a whole nest, or is a nest itself. None passes an argument to every example as it is.
    Keyword arguments are mapped along axis 0. `out_axes` places the batch in the results likewise.
    `axis_size` is the number of examples, and is needed only if nothing is mapped.

    `function` is called once, and cannot read values that depend on the example. Its ops are
    then recorded for the whole batch. Each example draws random numbers of its own.
    """

    @functools.wraps(function)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves: list[Any] = []
        axes: list[int | None] = []
        for part, axis in [*_split_by_axes("in_axes", in_axes, args), (kwargs, 0)]:
            tree_map(leaves.append, part)
            axes += [axis] * (len(leaves) - len(axes))
        batches = [_batch_first(x, a) for x, a in zip(leaves, axes, strict=True) if a is not None]
        size = _batch_size(batches, axis_size)
        tree = _flatten_tree(None)[1]
        places: list[int | None] = []

        def on_example(rows: Sequence[Tensor]) -> list[Tensor]:
            nonlocal tree
            remaining, leaf_axes = iter(rows), iter(axes)

            # A shared tensor is copied, so that an update in place stays in the function.
            def argument(leaf: Any) -> Any:
                if next(leaf_axes) is not None:
                    return next(remaining)
                return leaf.copy() if isinstance(leaf, Tensor) else leaf

            positional, named = tree_map(argument, (args, kwargs))
            result = function(*positional, **named)
            for part, axis in _split_by_axes("out_axes", out_axes, result):
                places.extend([axis] * len(tree_leaves(part)))
            outputs, tree = _flatten_tree(result)
            return outputs

        results = _core._map_over_batch(on_example, batches, size)
        pairs = zip(results, places, strict=True)
        return tree.rebuild([_place_batch(*result, axis, size) for result, axis in pairs])

    return mapped
