"""Files in the safetensors format."""

import os
from collections.abc import Callable, Mapping, Sequence

from plait import _core
from plait._core import Sharding, Tensor


class Checkpoint(dict[str, Tensor]):
    """A file's tensors by name. `metadata` has the strings that the file holds beside them."""

    def __init__(self, tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> None:
        super().__init__(tensors)
        self.metadata = dict(metadata)


def load_safetensors(
    path: str | os.PathLike[str],
    sharding: Callable[[str, Sequence[int]], Sharding | None] | None = None,
) -> Checkpoint:
    """Reads a file's tensors. sharding(name, shape) says how to split each."""
    tensors: dict[str, Tensor] = {}
    return Checkpoint(tensors, visit_safetensors(path, tensors.__setitem__, sharding))


def visit_safetensors(
    path: str | os.PathLike[str],
    visit: Callable[[str, Tensor], None],
    sharding: Callable[[str, Sequence[int]], Sharding | None] | None = None,
) -> dict[str, str]:
    """Calls visit(name, tensor) for each tensor before the next is read. Returns the metadata."""
    return _core._visit_safetensors(path, visit, sharding)


def save_safetensors(
    path: str | os.PathLike[str],
    tensors: Mapping[str, Tensor],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Writes whole tensors, and replaces the file atomically.

    Without `metadata`, that of a loaded Checkpoint is kept, or else that of the replaced file.
    """
    if metadata is None and isinstance(tensors, Checkpoint) and tensors.metadata:
        metadata = tensors.metadata
    _core._save_safetensors(path, tensors, metadata)
