"""Functions of functions: gradients, tracing once, and control flow inside the graph."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from plait import _core
from plait._core import Tensor, _flatten_tree, _Tree
from plait._nests import tree_map

P = ParamSpec("P")
T = TypeVar("T")


def _positions(argnums: int | Sequence[int], args: Sequence[object]) -> list[int]:
    numbers = [argnums] if isinstance(argnums, int) else argnums
    if any(not -len(args) <= n < len(args) for n in numbers):
        raise TypeError(f"argument numbers {argnums} do not fit {len(args)} positional arguments")
    positions = [n % len(args) for n in numbers]
    if len(set(positions)) < len(positions):
        raise TypeError(f"argument numbers {argnums} name an argument twice")
    return positions


def _replaced(args: Sequence[Any], positions: list[int], values: Sequence[Any]) -> list[Any]:
    fresh = dict(zip(positions, values, strict=True))
    return [fresh.get(i, arg) for i, arg in enumerate(args)]


def _flatten_state(nest: object) -> tuple[list[Tensor], _Tree]:
    """As _flatten_tree, for values that vary at run time, and so with booleans as tensors too."""
    return _flatten_tree(tree_map(lambda x: _core.tensor(x) if isinstance(x, bool) else x, nest))


def _check_statics(model: Any, nest: Any) -> None:
    """For nests of one structure."""
    if isinstance(model, dict):
        for key in model:
            _check_statics(model[key], nest[key])
    elif isinstance(model, list | tuple):
        for parts in zip(model, nest, strict=True):
            _check_statics(*parts)
    else:
        statics = [x for x in (model, nest) if not _flatten_state(x)[0]]
        if len(statics) == 1 or (statics and model != nest):
            names = [repr(x) if any(x is s for s in statics) else "a tensor" for x in (model, nest)]
            raise TypeError(f"only tensors and numbers can vary, but {names[0]} meets {names[1]}")


def _leaves_like(model: object, nest: object) -> list[Tensor]:
    """The tensors of `nest`, in the order of those of `model`, from which only they may differ."""
    ordered = tree_map(lambda _, leaf: leaf, model, nest)
    _check_statics(model, nest)
    return _flatten_state(ordered)[0]


def value_and_grad(
    function: Callable[P, Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[P, tuple[Any, Any]]:
    """A function that returns what `function` does, and its gradient by the arguments `argnums`.

    `function` returns a float scalar, or with `has_aux` a pair of that and any nest.
    """

    @functools.wraps(function)
    def differentiated(*args: P.args, **kwargs: P.kwargs) -> tuple[Any, Any]:
        positions = _positions(argnums, args)
        variables, tree = _flatten_tree(tuple(args[i] for i in positions))
        results = tree

        def on_leaves(leaves: Sequence[Tensor]) -> list[Tensor]:
            nonlocal results
            call: Callable[..., Any] = function
            result = call(*_replaced(args, positions, tree.rebuild(leaves)), **kwargs)
            is_pair = isinstance(result, tuple | list) and len(result) == 2
            if is_pair != has_aux or not isinstance(
                result[0] if is_pair else result, Tensor | float
            ):
                wanted = "a pair of a scalar tensor and a nest" if has_aux else "a scalar tensor"
                raise TypeError(f"grad: the function must return {wanted}, not {type(result)}")
            outputs, results = _flatten_tree(result)
            return outputs

        values, gradients = _core._value_and_grad(on_leaves, variables)
        nests = tree.rebuild(gradients)
        return results.rebuild(values), nests[0] if isinstance(argnums, int) else nests

    return differentiated


def grad(
    function: Callable[P, Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[P, Any]:
    """As value_and_grad, but returns the gradient alone, or with `has_aux` that and the nest."""
    both = value_and_grad(function, argnums, has_aux)

    @functools.wraps(function)
    def gradient(*args: P.args, **kwargs: P.kwargs) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return gradient


def compile(
    function: Callable[P, T],
    static_argnums: int | Sequence[int] = (),
    *,
    dynamic: Sequence[Mapping[int, str] | None] = (),
    bounds: Mapping[str, int] | None = None,
) -> Callable[P, T]:
    """A function that traces `function` once for each kind of arguments, and then replays that.

    Numbers are run-time arguments. Booleans, strings, None and the arguments `static_argnums` are
    not: another value is traced anew. What `function` captures is fixed when it is traced,
    and assigning a tensor to it is an error.

    `dynamic` names the axes whose sizes vary, in all tensors of each of the first arguments,
    as in [{0: "batch", 1: "length"}]. One program then serves a class of sizes, or all up to
    `bounds`, as in {"length": 512}. `function` is traced at several sizes, and must do the same at
    each.
    """
    replay, replay_dynamic = _core._Replays().call, _core._DynamicReplays().call_named
    call: Callable[..., T] = function
    if bounds and not dynamic:
        raise TypeError("compile: there are bounds, but no dynamic dimensions")

    @functools.wraps(function)
    def compiled(*args: P.args, **kwargs: P.kwargs) -> T:
        result: T
        positions: list[int] = []
        statics: tuple[object, ...] = ()
        traced: tuple[object, ...] = args
        if static_argnums != ():
            positions = _positions(static_argnums, args)
            statics = tuple(args[i] for i in positions)
            hash(statics)  # An object that can change would compare equal to its older self.
            traced = tuple(_replaced(args, positions, [None] * len(positions)))

        def on_nest(nest: Any, sizes: object = None) -> T:
            return call(*_replaced(nest[0], positions, statics), **nest[1])

        if dynamic:
            if len(dynamic) > len(args):
                raise TypeError(
                    f"compile: {len(dynamic)} arguments are dynamic, but got {len(args)}"
                )
            pairs = zip(dynamic, traced, strict=False)
            axes = [dict(names or {}) for names, arg in pairs for _ in _flatten_tree(arg)[0]]
            if outcome := replay_dynamic(
                on_nest, (traced, kwargs), statics, axes, dict(bounds or {})
            ):
                result = outcome[0]
                return result
        result = replay(on_nest, (traced, kwargs), statics)
        return result

    return compiled


def scan(
    step: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Runs `carry, y = step(carry, x)` for each row x of xs. Returns the carry and all y."""
    carry, carry_tree = _flatten_state(init)
    inputs, input_tree = _flatten_tree(xs)
    output_tree = input_tree

    def on_leaves(
        now: Sequence[Tensor], rows: Sequence[Tensor]
    ) -> tuple[list[Tensor], list[Tensor]]:
        nonlocal output_tree
        following, y = step(carry_tree.rebuild(now), input_tree.rebuild(rows))
        outputs, output_tree = _flatten_state(y)
        return _leaves_like(init, following), outputs

    last, stacks = _core._scan(on_leaves, carry, inputs, length, reverse)
    return carry_tree.rebuild(last), output_tree.rebuild(stacks)


def while_loop(condition: Callable[[Any], object], body: Callable[[Any], Any], init: Any) -> Any:
    """Runs `carry = body(carry)` while `condition(carry)` holds. It has no gradient."""
    carry, tree = _flatten_state(init)
    return tree.rebuild(
        _core._while_loop(
            lambda now: condition(tree.rebuild(now)),
            lambda now: _leaves_like(init, body(tree.rebuild(now))),
            carry,
        )
    )


def cond(
    condition: Tensor | bool,
    on_true: Callable[..., Any],
    on_false: Callable[..., Any],
    *operands: Any,
) -> Any:
    """Runs one of two branches on `operands`. Both give nests of the same types."""
    model = None

    # Each branch has tensors of its own, so that an update in place stays in that branch.
    def run(branch: Callable[..., Any]) -> Any:
        return branch(*tree_map(lambda x: x.copy() if isinstance(x, Tensor) else x, operands))

    def trace_true() -> list[Tensor]:
        nonlocal model
        leaves, tree = _flatten_state(run(on_true))
        # Only its structure is kept, since no tensor may outlive the branch.
        model = tree.rebuild([_core.zeros(())] * len(leaves))
        return leaves

    results = _core._cond(condition, trace_true, lambda: _leaves_like(model, run(on_false)))
    return _flatten_state(model)[1].rebuild(results)
