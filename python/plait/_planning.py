"""What programs are planned for: a mesh to shard them over, a memory limit, and links' speeds."""

import contextlib
from collections.abc import Iterator, Mapping

from plait import _core

# Bytes a second, or those and the latency in seconds.
Link = float | tuple[float, float]


def describe_planning(
    auto_shard: _core.Mesh | None = None,
    memory_limit: int | str | None = None,
    device_flops: float | None = None,
    links: Mapping[str, Link] | None = None,
) -> _core._Planning:
    """Checks the arguments of `planning`, and returns them in the form that the core takes."""
    if auto_shard is not None and not isinstance(auto_shard, _core.Mesh):
        raise TypeError(f"auto_shard must be a plait.Mesh, not {auto_shard!r}")
    spelled_links = ",".join(
        f"{axis}={link[0]}:{link[1]}" if isinstance(link, tuple) else f"{axis}={link}"
        for axis, link in (links or {}).items()
    )
    fields = {
        "memory-limit": memory_limit,
        "device-flops": device_flops,
        "links": spelled_links or None,
    }
    given = {name: str(value) for name, value in fields.items() if value is not None}
    return _core._Planning(auto_shard, list(given), list(given.values()))


@contextlib.contextmanager
def planning(
    *,
    auto_shard: _core.Mesh | None = None,
    memory_limit: int | str | None = None,
    device_flops: float | None = None,
    links: Mapping[str, Link] | None = None,
) -> Iterator[None]:
    """Sets how the tensors that this thread evaluates inside the `with` block are planned.

    With `auto_shard`, Plait chooses the shardings on that mesh that `mark_sharding` leaves open.
    `memory_limit` is the most to plan for one device, in bytes or as in "9GiB". `device_flops` and
    `links` describe the machines: `links` maps a mesh axis to its bytes a second, or to a pair of
    that and its latency in seconds.
    """
    outer = _core._set_planning(describe_planning(auto_shard, memory_limit, device_flops, links))
    try:
        yield
    finally:
        _core._set_planning(outer)
