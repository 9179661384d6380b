"""PyTorch's symbolic sizes, as the dynamic dimensions of Plait's programs."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy
import torch
from torch.fx import Graph, Node

# A dimension's name, its least size, its greatest, and what its sizes are multiples of.
Range = tuple[str, int, int, int]
Values = Mapping[sympy.Symbol, int]

UNBOUNDED = 2**31 - 1


def sizes_of(node: Node) -> list[Any]:
    """The sizes of a tensor, or an integer's own value, each a number or a SymInt."""
    example = node.meta.get("val")
    if isinstance(example, torch.Tensor):
        return list(example.shape)
    return [example] if isinstance(example, torch.SymInt) else []


def _formula(size: Any) -> Any:
    return size.node.expr if isinstance(size, torch.SymInt) else sympy.Integer(size)


def evaluate(size: Any, values: Values) -> int:
    if isinstance(size, int):
        return size
    return int(_formula(size).xreplace({s: sympy.Integer(n) for s, n in values.items()}))


def free_symbols(nodes: Iterable[Node]) -> dict[sympy.Symbol, Any]:
    """Each with the environment that knows its range."""
    sizes = [size for node in nodes for size in sizes_of(node) if isinstance(size, torch.SymInt)]
    return {s: x.node.shape_env for x in sizes for s in sorted(_formula(x).free_symbols, key=str)}


def find_symbols(nodes: Iterable[Node]) -> dict[sympy.Symbol, tuple[Node, int]]:
    """For each symbol that is a size of one of the nodes: that node, and which of its sizes."""
    places = [(_formula(x), (node, dim)) for node in nodes for dim, x in enumerate(sizes_of(node))]
    return {formula: place for formula, place in reversed(places) if formula.is_Symbol}


def read_size(value: Any, dim: int) -> int:
    size: int = value if isinstance(value, int) else value.shape[dim]
    return size


def range_of(name: str, symbol: sympy.Symbol, environment: Any) -> Range:
    known = environment.var_to_range[symbol]
    divisors = [x.args[1] for x in environment.divisible if x.args[0] == symbol]
    multiple = sympy.ilcm(1, 1, *(x for x in divisors if x.is_Integer))
    return name, int(max(known.lower, 0)), int(min(known.upper, UNBOUNDED)), int(multiple)


def take_sizes_from_inputs(graph: Graph) -> None:
    """Changes `graph`, so that no size has to wait for the tensor that it belongs to."""
    places = find_symbols(graph.find_nodes(op="placeholder"))

    def replace(node: Node, symbols: Sequence[sympy.Symbol]) -> None:
        size, dims = node.meta["val"], [places[symbol][1] for symbol in symbols]

        @functools.lru_cache(maxsize=256)
        def at(*values: int) -> int:
            return evaluate(size, dict(zip(symbols, values, strict=True)))

        node.target = lambda *inputs: at(*map(read_size, inputs, dims))
        node.args = tuple(places[symbol][0] for symbol in symbols)

    for node in list(graph.find_nodes(op="call_function", target=torch.ops.aten.sym_size.int)):
        symbols = list(free_symbols([node]))
        if node.args[0].op != "placeholder" and all(symbol in places for symbol in symbols):
            replace(node, symbols)


class Dimensions:
    """Learns from a segment's calls which of its symbols vary, and which vary together.

    PyTorch gives each layer's cache a symbol of its own, and with dynamic=True every size has one.
    A program is the better for each symbol that it need not follow.
    """

    def __init__(self, inputs: Sequence[Node], have_varied: bool) -> None:
        environments = free_symbols(inputs)
        self.ranges = {s: range_of(str(s), s, known) for s, known in environments.items()}
        found = find_symbols(inputs)
        # Anything else that is symbolic has no formula that a program could follow.
        examples = [node.meta.get("val") for node in inputs]
        is_followed = all(symbol in found for symbol in environments) and not any(
            isinstance(x, torch.SymFloat | torch.SymBool) for x in examples
        )
        self.places = {symbol: found[symbol] for symbol in environments if is_followed}
        self.integers = {x for x in inputs if isinstance(x.meta.get("val"), torch.SymInt)}
        self.groups = [list(self.places)] if self.places else []
        self.have_varied = have_varied
        self.first: Values | None = None
        self.varying: set[sympy.Symbol] = set()

    def observe(self, inputs: Mapping[Node, Any]) -> tuple[Values, list[list[sympy.Symbol]]]:
        """The symbols' values in this call, and the groups of equal ones that are dynamic."""
        values = {s: read_size(inputs[node], dim) for s, (node, dim) in self.places.items()}
        self.first = self.first or values
        parts: dict[tuple[int, int], list[sympy.Symbol]] = {}
        for i, group in enumerate(self.groups):
            for symbol in group:
                parts.setdefault((i, values[symbol]), []).append(symbol)
                if self.have_varied or values[symbol] != self.first[symbol]:
                    self.varying.add(symbol)
        self.groups = list(parts.values())
        return values, [g for g in self.groups if g[0] in self.varying and values[g[0]] > 1]
