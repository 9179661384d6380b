"""Files in the safetensors format, alone or as the parts that an index lists."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from plait import _core, _structure
from plait._core import Sharding, Tensor

# The entry of the metadata that describes a nest. Callers never see it.
_STRUCTURE = "plait.structure"
_INDEX_SUFFIX = ".safetensors.index.json"
# A guess at a size that file hosts accept and that is still quick to fetch again.
_FILE_BYTES = 5_000_000_000

Chooser = Callable[[str, Sequence[int]], Sharding | None]


class Checkpoint(dict[Any, Any]):
    """A loaded dict of tensors or nests. `metadata` has the strings that the file holds too."""

    def __init__(self, tensors: Mapping[Any, Any], metadata: Mapping[str, str]) -> None:
        super().__init__(tensors)
        self.metadata = dict(metadata)


def load_safetensors(
    path: str | os.PathLike[str], sharding: Chooser | None = None, *, like: object = None
) -> Any:
    """Reads a file, or the files that an index (.json) lists, as the nest that was saved.

    A dict, and so any file from another library, comes as a Checkpoint. sharding(name, shape) says
    how to split each tensor. With a nest `like`, the result has its containers, and for each of its
    tensors the one of that name and shape. Other tensors are left out. A number, a string or
    None in `like` is replaced if the checkpoint has that name.
    """
    tensors: dict[str, Tensor] = {}
    metadata = _core._visit_safetensors(path, tensors.__setitem__, sharding)
    structure = metadata.pop(_STRUCTURE, None)
    nest = tensors if structure is None else _structure.put_together(structure, tensors)
    if like is not None:
        nest = _structure.rearrange(nest, like)
    return Checkpoint(nest, metadata) if isinstance(nest, dict) else nest


def visit_safetensors(
    path: str | os.PathLike[str],
    visit: Callable[[str, Tensor], None],
    sharding: Chooser | None = None,
) -> dict[str, str]:
    """Calls visit(name, tensor) for each tensor before the next is read. Returns the metadata."""
    metadata = _core._visit_safetensors(path, visit, sharding)
    metadata.pop(_STRUCTURE, None)
    return metadata


def _count_bytes(x: Tensor) -> int:
    return x.size * x.dtype.itemsize


def _parts_of(index: Path) -> set[str]:
    """The files that an existing index lists, and that are named after it."""
    stem = re.escape(index.name.removesuffix(_INDEX_SUFFIX))
    try:
        names = set(json.loads(index.read_bytes())["weight_map"].values())
        return {
            name for name in names if re.fullmatch(rf"{stem}-\d+-of-\d+(-b)?\.safetensors", name)
        }
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return set()  # There is no checkpoint to protect.


def _save_indexed(
    index: Path, tensors: Mapping[str, Tensor], metadata: Mapping[str, str], file_bytes: int
) -> None:
    groups: list[dict[str, Tensor]] = [{}]
    room = file_bytes
    for name, x in tensors.items():
        if _count_bytes(x) > room and groups[-1]:
            groups.append({})
            room = file_bytes
        groups[-1][name] = x
        room -= _count_bytes(x)
    _core._evaluate(list(tensors.values()))
    stem = index.name.removesuffix(_INDEX_SUFFIX)
    # The old checkpoint stays whole until the index is replaced, so names alternate.
    old = _parts_of(index)
    names = [f"{stem}-{n:05}-of-{len(groups):05}" for n in range(1, len(groups) + 1)]
    suffix = "-b" if any(f"{name}.safetensors" in old for name in names) else ""
    places: dict[str, str] = {}
    for name, group in zip(names, groups, strict=True):
        file = f"{name}{suffix}.safetensors"
        _core._save_safetensors(index.with_name(file), group, metadata)
        places |= dict.fromkeys(group, file)
    if _core.process_index() == 0:
        total = sum(map(_count_bytes, tensors.values()))
        text = json.dumps({"metadata": {"total_size": total}, "weight_map": places}, indent=2)
        unfinished = index.with_name(f".{index.name}.{os.getpid()}")
        try:
            with unfinished.open("w") as output:
                print(text, file=output, flush=True)
                os.fsync(output.fileno())
            unfinished.replace(index)
        finally:
            unfinished.unlink(missing_ok=True)
        for name in old - set(places.values()):
            index.with_name(name).unlink(missing_ok=True)
    _core.barrier()


def save_safetensors(
    path: str | os.PathLike[str],
    tensors: object,
    metadata: Mapping[str, str] | None = None,
    *,
    max_file_bytes: int | None = None,
) -> None:
    """Writes a nest of whole tensors, each named by its path, and replaces the file atomically.

    The nest may also hold NumPy arrays, and Python's numbers, strings and None. Without `metadata`,
    that of a loaded Checkpoint is kept, or else that of the replaced file.

    A path that ends in .safetensors.index.json becomes the index of files beside it, each with up
    to `max_file_bytes` of data (5 GB by default) or with one tensor.
    """
    is_index = os.fspath(path).endswith(_INDEX_SUFFIX)
    if max_file_bytes is not None and (not is_index or max_file_bytes < 1):
        raise ValueError(
            f"save_safetensors: max_file_bytes must be positive, and needs a path that ends in "
            f"{_INDEX_SUFFIX}"
        )
    named, structure = _structure.take_apart(tensors)
    if metadata is None:
        own = tensors.metadata if isinstance(tensors, Checkpoint) else None
        metadata = own or _core._read_metadata(path)
    strings = {key: text for key, text in metadata.items() if key != _STRUCTURE}
    if structure is not None:
        strings[_STRUCTURE] = structure
    if is_index:
        _save_indexed(Path(path), named, strings, max_file_bytes or _FILE_BYTES)
    else:
        _core._save_safetensors(path, named, strings)
