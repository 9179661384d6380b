"""A nest as named tensors, and a description in JSON from which it is built again.

A tensor's name is its path, as in "layers.0.weight". Python's numbers, strings and None are kept in
the description. Reading one runs no code and imports nothing that it names.
"""

import collections
import json
from collections.abc import Mapping
from typing import Any

import numpy

from plait import _core
from plait._core import Tensor
from plait._quantized import Quantized

_PLAIN = bool | int | float | str | None
# The name of a tensor that is the whole nest.
_ROOT = "tensor"


def _is_plain(nest: object) -> bool:
    return isinstance(nest, _PLAIN) and not isinstance(nest, numpy.generic)


def _children(nest: object) -> list[tuple[Any, Any]] | None:
    if isinstance(nest, Mapping):
        return list(nest.items())
    if isinstance(nest, list | tuple):
        return list(zip(getattr(nest, "_fields", range(len(nest))), nest, strict=True))
    return None


def _joined(path: str | None, key: object) -> str:
    return str(key) if path is None else f"{path}.{key}"


def _describe(nest: Any, path: str | None, tensors: dict[str, Tensor]) -> Any:
    name, children = _ROOT if path is None else path, _children(nest)
    if _is_plain(nest):
        return nest
    if children is None:
        if not hasattr(nest, "__array__") and not hasattr(nest, "__dlpack__"):
            raise TypeError(f'save_safetensors: "{name}" is a {type(nest)}, and not a tensor')
        if name in tensors:
            raise ValueError(f'save_safetensors: two tensors would be named "{name}"')
        tensors[name] = _core.tensor(nest)
        return {"tensor": name}
    for key, _ in children:
        if not isinstance(key, str | int):
            raise TypeError(f"save_safetensors: a key must be a string or an integer, not {key!r}")
    items = [[key, _describe(child, _joined(path, key), tensors)] for key, child in children]
    if isinstance(nest, Mapping):
        return {"dict": items}
    if hasattr(nest, "_fields"):
        return {"record": items, "name": type(nest).__name__}
    return {"list" if isinstance(nest, list) else "tuple": [item for _, item in items]}


def take_apart(nest: object) -> tuple[dict[str, Tensor], str | None]:
    """The tensors by name, and the description, which a plain dict of tensors does not need."""
    tensors: dict[str, Tensor] = {}
    description = _describe(nest, None, tensors)
    is_flat = description == {"dict": [[name, {"tensor": name}] for name in tensors]}
    return tensors, None if is_flat else json.dumps(description, separators=(",", ":"))


def _build(description: Any, unused: dict[str, Tensor]) -> Any:
    match description:
        case {"tensor": str(name)}:
            return unused.pop(name)
        case {"dict": list(items)}:
            return {key: _build(item, unused) for key, item in items}
        case {"list": list(items)}:
            return [_build(item, unused) for item in items]
        case {"tuple": list(items)}:
            return tuple(_build(item, unused) for item in items)
        case {"record": list(items), "name": str(name)}:
            fields = {key: _build(item, unused) for key, item in items}
            if (name, tuple(fields)) == (Quantized.__name__, Quantized._fields):
                return Quantized(**fields)
            record: Any = collections.namedtuple(name, fields, rename=True)  # type: ignore[misc]
            return record._make(fields.values())
    if not _is_plain(description):
        raise ValueError(f"{description} describes no nest")
    return description


def put_together(text: str, tensors: Mapping[str, Tensor]) -> Any:
    """The nest that `text` describes. If that is not one of exactly these tensors, as after another
    tool has changed the file and kept its metadata, the result is the dict of the tensors."""
    unused = dict(tensors)
    try:
        nest = _build(json.loads(text), unused)
    except (KeyError, RecursionError, TypeError, ValueError):
        return tensors
    return tensors if unused else nest


def _fill(model: Any, path: str | None, values: Mapping[str, Any]) -> Any:
    name, children = _ROOT if path is None else path, _children(model)
    if children is not None:
        items = {key: _fill(child, _joined(path, key), values) for key, child in children}
        if isinstance(model, Mapping):
            return items
        return getattr(model, "_make", type(model))(items.values())
    if _is_plain(model):
        return values.get(name, model)
    if not isinstance(values.get(name), Tensor):
        raise ValueError(f'load_safetensors: the checkpoint has no tensor named "{name}"')
    if tuple(getattr(model, "shape", values[name].shape)) != values[name].shape:
        raise ValueError(
            f'load_safetensors: "{name}" has the shape {values[name].shape}, not {model.shape}'
        )
    return values[name]


def _by_name(nest: object, path: str | None) -> dict[str, Any]:
    children = _children(nest)
    if children is None:
        return {_ROOT if path is None else path: nest}
    return {n: x for key, child in children for n, x in _by_name(child, _joined(path, key)).items()}


def rearrange(nest: object, model: object) -> Any:
    """A nest with the containers of `model`, and the leaves of `nest` that have the same names."""
    return _fill(model, None, _by_name(nest, None))
