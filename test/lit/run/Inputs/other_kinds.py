"""Writes the outlines of files that are neither programs nor arrays."""

import gzip
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np

Path("model.onnx").write_bytes(b"\x08\x0a\x12\x07pytorch\x1a\x032.9\x3a\x00")
for name, members in {"model.pt": ["data.pkl"], "model.pt2": ["archive_format"]}.items():
    with zipfile.ZipFile(name, "w") as archive:
        for member in [*members, "version"]:
            archive.writestr(f"model/{member}", pickle.dumps({}, protocol=2))
Path("old.pth").write_bytes(pickle.dumps(1 << 70, protocol=2))
for extension in ("mlir", "npz", "safetensors"):
    Path(f"pointer.{extension}").write_text(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    )
Path("model.safetensors.index.json").write_text(
    json.dumps({"weight_map": {"x": "pointer.safetensors"}})
)
np.savez("arrays.npz", x=np.ones(2))
Path("model.mlir.gz").write_bytes(gzip.compress(b"module {}"))
