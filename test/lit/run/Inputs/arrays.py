"""Writes the inputs of arrays.mlir into the working folder, or checks its outputs there."""

import sys
from pathlib import Path

import numpy as np

numbers = [
    np.arange(6, dtype=np.float32).reshape(2, 3),
    np.array(-(2**40), np.int64),
    np.array([1 + 2j, 3 - 4j], np.complex64),
]
raw = [np.array([0x3F80, 0xC000], np.uint16).view("V2"), np.array([56, 184], np.uint8).view("V1")]
arrays = numbers + raw

if sys.argv[1] == "write":
    np.savez("plain.npz", *arrays)
    np.savez_compressed("compressed.npz", *arrays)
    np.savez(
        "foreign.npz", *(a.astype(a.dtype.newbyteorder(">"), order="F") for a in numbers), *raw
    )
    np.savez("named.npz", **dict(zip("edcba", arrays[::-1], strict=True)))
    np.savez("some.npz", e=arrays[4], b=arrays[1])
    np.savez("stranger.npz", **dict(zip("xbcde", arrays, strict=True)))
    np.savez("shuffled.npz", **{f"arr_{i}": arrays[i] for i in [3, 0, 4, 2, 1]})
    for number, array in enumerate(arrays):
        np.save(f"{number}.npy", array)
    np.savez("double.npz", arrays[0].astype(np.float64), *arrays[1:])
    np.savez("gap.npz", arr_0=arrays[0], arr_2=arrays[2])
else:
    paths = list(Path().glob("out.*.npz"))
    assert len(paths) == 7, paths
    for path in paths:
        results = np.load(path)
        assert results.files == [f"arr_{i}" for i in range(5)], path
        for got, given in zip(results.values(), arrays, strict=True):
            assert (got.dtype, got.shape) == (given.dtype, given.shape), path
            assert got.tobytes() == given.tobytes(), path
